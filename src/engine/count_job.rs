//! The description of what to count, which the loader hands to whichever command counts.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use crate::model::{Fingerprint, ReadUnit, RunFolder};
use crate::reads::{Completion, CountCache, CountConfig, CountResult, ReadCounter};

/// How long counting runs between two progress reports.
pub(super) const ROUND_DURATION: Duration = Duration::from_millis(400);

/// A set of read files and the parameters for counting them.
#[derive(Debug, Clone)]
pub struct CountJob {
    /// The library index, the settings and the limits.
    pub config: CountConfig,
    /// The files, grouped into pairs and assigned to samples.
    pub units: Vec<ReadUnit>,
    /// Which files receive no more writes.
    pub completion: Completion,
    /// The run folders, whose base calls are counted.
    pub run_folders: Vec<RunFolder>,
    /// The samples that the sample sheet and the design name.
    pub expected_samples: Vec<String>,
}

impl CountJob {
    pub(super) fn compute_fingerprint(&self) -> Fingerprint {
        Fingerprint::from_hashable(&(
            self.config.compute_fingerprint(),
            &self.config.settings,
            &self.units,
            &self.completion,
            &self.run_folders,
            &self.expected_samples,
        ))
    }

    /// Treats every file as complete, so that one that ends inside a record is an error.
    pub(super) fn mark_files_complete(&mut self) {
        self.completion = Completion::AllFiles;
    }

    /// Applies this job to `counter`, which is created if it is `None`, and reads the files' metadata. An existing
    /// counter keeps the counts of the files that remain.
    pub(super) fn configure_counter<'a>(
        &self,
        counter: &'a mut Option<ReadCounter>,
        root_directory: &Path,
        cache: &CountCache,
    ) -> &'a mut ReadCounter {
        let counter =
            counter.get_or_insert_with(|| ReadCounter::new(root_directory, self.config.clone(), cache.clone()));
        counter.set_config(self.config.clone());
        counter.set_files(self.units.clone(), self.completion.clone());
        counter.set_run_folders(&self.run_folders, &self.completion);
        counter.refresh_metadata(true);
        counter
    }

    /// Counts complete files, relative to the working directory, until the end or the first error.
    /// `on_progress` receives the processed and the total number of bytes.
    pub fn count_without_cache(mut self, mut on_progress: impl FnMut((u64, u64))) -> CountResult {
        self.mark_files_complete();
        let mut counter = None;
        let counter = self.configure_counter(&mut counter, Path::new(""), &CountCache::default());
        if !counter.has_errors() {
            let report_progress = |counter: &ReadCounter| {
                on_progress(counter.get_byte_progress());
                if counter.has_errors() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            };
            counter.count_files(ROUND_DURATION, |_| true, report_progress);
        }
        counter.build_result(&self.expected_samples)
    }
}
