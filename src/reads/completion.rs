//! Decides whether a file will receive more writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::source::SourceStatus;

/// A file is growing until it has been unmodified for this long.
pub const GROWING_TIMEOUT: Duration = Duration::from_secs(5);

/// `MinKNOW` writes batches as far apart as an hour, so the pause that ends its run must be well above that.
const NANOPORE_QUIET_TIMEOUT: Duration = Duration::from_hours(3);

/// The evidence that files are complete, apart from the files themselves.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Completion {
    /// Every file is final.
    AllFiles,
    /// These directories have a completion marker.
    MarkedDirectories(Vec<PathBuf>),
}

/// A [`Completion`], and when each of its markers was first observed.
#[derive(Default)]
pub struct CompletionTracker {
    are_all_files_final: bool,
    marker_time_by_directory: BTreeMap<PathBuf, Instant>,
}

impl CompletionTracker {
    pub fn set_completion(&mut self, completion: Completion, now: Instant) {
        self.are_all_files_final = completion == Completion::AllFiles;
        let previous_times = std::mem::take(&mut self.marker_time_by_directory);
        if let Completion::MarkedDirectories(directories) = completion {
            for directory in directories {
                let marker_time = previous_times.get(&directory).copied().unwrap_or(now);
                self.marker_time_by_directory.insert(directory, marker_time);
            }
        }
    }

    /// Returns the minimum idle time after which the Nanopore batch at `path` is complete: 0 once its run has a marker.
    pub fn get_batch_timeout(&self, path: &Path) -> Duration {
        let has_marker = self.marker_time_by_directory.keys().any(|directory| path.starts_with(directory));
        if has_marker { Duration::ZERO } else { NANOPORE_QUIET_TIMEOUT }
    }

    /// Returns whether the file at `path` is known to be complete. A transfer may copy a marker before the data, so the
    /// marker does not apply to a file that is growing, grew after it, or ends inside a record.
    pub fn is_complete(&self, path: &Path, status: &SourceStatus, now: Instant) -> bool {
        let confirms_file = |(directory, &marker_time): (&PathBuf, &Instant)| {
            let has_stopped_growing = |time| time + GROWING_TIMEOUT <= now && time <= marker_time + GROWING_TIMEOUT;
            path.starts_with(directory) && status.modified_at.is_none_or(has_stopped_growing)
        };
        let may_be_partial =
            status.size_bytes == 0 || (status.processed_bytes == status.size_bytes && !status.is_at_boundary);
        self.are_all_files_final || (!may_be_partial && self.marker_time_by_directory.iter().any(confirms_file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_takes_precedence_over_a_marker() {
        let start = Instant::now();
        let get_time = |seconds| start + Duration::from_secs(seconds);
        let mut tracker = CompletionTracker::default();
        for seconds in [100, 200] {
            tracker.set_completion(Completion::MarkedDirectories(vec!["run".into()]), get_time(seconds));
        }
        for (path, modified_seconds, is_at_boundary, now_seconds, expected) in [
            ("run/a.fq", 90, true, 101, true),
            ("other/a.fq", 90, true, 101, false),
            ("run/a.fq", 90, false, 101, false),
            ("run/a.fq", 99, true, 101, false),
            ("run/a.fq", 101, true, 110, true),
            ("run/a.fq", 150, true, 210, false),
        ] {
            let status = SourceStatus {
                cache_key: None,
                size_bytes: 1,
                processed_bytes: 1,
                modified_at: Some(get_time(modified_seconds)),
                needs_verification: false,
                is_at_boundary,
                has_buffers: false,
            };
            let is_complete = tracker.is_complete(Path::new(path), &status, get_time(now_seconds));
            assert_eq!(is_complete, expected, "{path} modified at {modified_seconds} s, at {now_seconds} s");
        }
    }
}
