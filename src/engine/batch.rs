//! Runs the engine's stages once, to completion.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexSet;

use super::analysis::fit_and_permute;
use super::count_job::{CountJob, ROUND_DURATION};
use super::fitter::Fitter;
use super::loader::Loader;
use super::project_paths::ProjectPaths;
use super::scope::AnalysisScope;
use crate::model::setup::Setup;
use crate::model::text::format_name_list;
use crate::model::{Diagnostic, Diagnostics};
use crate::project::fastq::DiscoveredReadFiles;
use crate::reads::{CountCache, CountResult, ReadCounter};
use crate::snapshot::{Inputs, Snapshot};

const PREVIEW_READ_LIMIT: u64 = 10_000;
/// How often the inputs are reloaded with the partial counts during a long count.
const RELOAD_INTERVAL: Duration = Duration::from_secs(5);
/// How many times a run starts if its tables keep changing, and the delay between the attempts.
const MAX_ATTEMPT_COUNT: usize = 100;
const RETRY_DELAY: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("there is no FASTQ file for {}", format_name_list(sample_names))]
#[diagnostic(
    code(engine::sample_without_reads),
    help(
        "Name its files in the `fastq` column of samples.tsv; the file names give the samples {}",
        format_name_list(names_from_files)
    )
)]
struct MissingReadsError {
    sample_names: Vec<String>,
    names_from_files: IndexSet<String>,
}

/// How much of each FASTQ file a run counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CountMode {
    /// The first 10,000 reads, without the cache.
    Preview,
    /// Every read, with the project's cache.
    Cached,
}

/// Computes a project whose input files are complete.
pub struct BatchRunner {
    paths: ProjectPaths,
    count_mode: CountMode,
    loader: Loader,
    /// `None` for a project with a count table.
    counter: Option<ReadCounter>,
    /// The state after the last step.
    pub snapshot: Snapshot,
}

impl BatchRunner {
    /// Creates a runner. No input is read yet.
    pub fn new(paths: &ProjectPaths, count_mode: CountMode) -> Self {
        Self {
            paths: paths.clone(),
            count_mode,
            loader: Loader::new(paths.clone(), AnalysisScope::Full),
            counter: None,
            snapshot: Snapshot { name: paths.get_project_name(), ..Snapshot::default() },
        }
    }

    /// Loads the project with the reads counted so far. It reads only enough of each pair of files to select the mate,
    /// so that errors in the tables are found before a long count. After `None`, `snapshot` has the errors.
    pub fn load_inputs(&mut self) -> Option<Arc<Inputs>> {
        let counts_reads = self.loader.list_watched_inputs().counts_reads;
        let read_files = if counts_reads { self.paths.find_read_files() } else { DiscoveredReadFiles::default() };
        let (mut diagnostics, mut count_diagnostics) = (Diagnostics::default(), Diagnostics::default());
        let mut get_counts = |mut job: CountJob| {
            job.mark_files_complete();
            let cache = match self.count_mode {
                CountMode::Cached => self.paths.open_count_cache(),
                CountMode::Preview => {
                    job.config.read_limit = PREVIEW_READ_LIMIT;
                    CountCache::default()
                }
            };
            let counter = job.configure_counter(&mut self.counter, &self.paths.project_directory, &cache);
            counter.prune_cache();
            counter.infer_mate_selections();
            let result = counter.build_result(&job.expected_samples);
            count_diagnostics.record_error(check_samples_have_files(&result, &job));
            (!count_diagnostics.has_errors() || has_only_expected_files(&result, &job)).then(|| Arc::new(result))
        };
        let inputs = self.loader.load_directory(&read_files, &mut get_counts, &mut diagnostics);
        diagnostics.extend(count_diagnostics.iter().cloned());
        self.snapshot.append_stage_runs(self.loader.take_stage_runs());
        self.snapshot.load_diagnostics = diagnostics;
        self.snapshot.inputs.clone_from(&inputs);
        self.snapshot.is_busy = inputs.is_some();
        inputs
    }

    /// Returns how the project directory is interpreted, reusing the tables of the last load.
    pub fn read_setup(&self) -> Setup {
        self.paths.complete_setup(self.loader.loaded_tables.clone())
    }

    /// Returns the counter of the last load, or `None` if that counted no reads.
    #[cfg(feature = "test-support")]
    pub fn get_counter(&mut self) -> Option<&mut ReadCounter> {
        self.counter.as_mut()
    }

    /// Returns the read files of the last load that still have bytes to count or verify.
    pub fn list_unfinished_files(&self) -> Vec<PathBuf> {
        self.counter.as_ref().map_or_default(ReadCounter::list_unfinished_files)
    }

    /// Counts only `paths` among the read files of the last load, into the cache. Does not reload.
    pub fn count_selected_files(&mut self, paths: &[&Path]) {
        if let Some(counter) = &mut self.counter {
            counter.count_files(ROUND_DURATION, |path| paths.contains(&path), |_| ControlFlow::Continue(()));
        }
    }

    /// Loads the project and counts every file. `on_progress` receives the processed and the total number of bytes
    /// after each round, and every `RELOAD_INTERVAL` a snapshot with the partial counts.
    pub fn count_reads(&mut self, mut on_progress: impl FnMut((u64, u64), Option<&Snapshot>)) -> Option<Arc<Inputs>> {
        let mut inputs = self.load_inputs()?;
        while let Some(counter) = self.counter.as_mut().filter(|counter| counter.has_pending_work()) {
            let reload_time = Instant::now() + RELOAD_INTERVAL;
            let report_progress = |counter: &ReadCounter| {
                on_progress(counter.get_byte_progress(), None);
                if Instant::now() < reload_time { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            };
            counter.count_files(ROUND_DURATION, |_| true, report_progress);
            let (byte_progress, is_partial) = (counter.get_byte_progress(), counter.has_pending_work());
            inputs = self.load_inputs()?;
            if is_partial {
                on_progress(byte_progress, Some(&self.snapshot));
            }
        }
        Some(inputs)
    }

    /// Counts, fits and permutes. Restarts if a table was modified meanwhile, because a partly written table can parse
    /// without an error. `on_progress` is as for `count_reads`.
    pub fn run_to_completion(mut self, mut on_progress: impl FnMut((u64, u64), Option<&Snapshot>)) -> Snapshot {
        let mut fitter = Fitter::new(AnalysisScope::Full);
        for _ in 0..MAX_ATTEMPT_COUNT {
            let inputs = self.count_reads(&mut on_progress);
            self.snapshot.analysis =
                inputs.map(|inputs| Arc::new(fit_and_permute(&mut fitter, inputs, &|| false, |_, _| {})));
            self.snapshot.append_stage_runs(fitter.take_stage_runs());
            if !self.loader.is_outdated() {
                break;
            }
            std::thread::sleep(RETRY_DELAY);
        }
        Snapshot { is_busy: false, ..self.snapshot }
    }
}

/// Returns whether there are files, and each belongs to an expected sample. A sample without files was then lost in
/// sequencing, so the others are counted for the verdict. Otherwise its name may be misspelled, and nothing is counted.
fn has_only_expected_files(result: &CountResult, job: &CountJob) -> bool {
    let mut samples_with_files = result.reads.iter().filter(|reads| !reads.files.is_empty()).peekable();
    samples_with_files.peek().is_some()
        && samples_with_files.all(|reads| job.expected_samples.contains(&reads.sample_name))
}

/// A batch run cannot wait for the files of an expected sample.
fn check_samples_have_files(result: &CountResult, job: &CountJob) -> Result<(), Diagnostic> {
    let samples_without_files = result.reads.iter().filter(|reads| reads.files.is_empty());
    let sample_names: Vec<String> = samples_without_files.map(|reads| reads.sample_name.clone()).collect();
    if sample_names.is_empty() {
        return Ok(());
    }
    let names_from_files = job.units.iter().map(|unit| unit.sample_name.clone()).collect();
    Err(MissingReadsError { sample_names, names_from_files }.into())
}
