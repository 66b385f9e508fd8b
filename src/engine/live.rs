//! The long-running engine. It computes a project as the leader, or follows the process that does.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::job_monitor::{JobMonitor, JobReport};
use super::leader::{Leader, LeaderMessage};
use super::project_paths::ProjectPaths;
use super::publisher::Publisher;
use crate::disk::{FileMetadata, LockAttempt};
use crate::model::Diagnostic;
use crate::slurm::Submission;
use crate::snapshot::Snapshot;

/// How often a follower checks the stored snapshot and the leader lock.
const FOLLOW_POLL_INTERVAL: Duration = Duration::from_millis(300);

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("waiting for another guidewatch process of this version to compute this project")]
#[diagnostic(code(engine::waiting_for_leader), severity(Advice))]
struct WaitingForLeader;

/// The options of a [`LiveEngine`].
#[derive(Debug, Clone, Copy, Default)]
pub struct LiveOptions {
    /// Never become the leader, even if there is none.
    pub is_follower_only: bool,
    /// Detect changes by polling alone, without file system events.
    pub ignores_events: bool,
}

/// A handle to the threads that keep a project's snapshot current.
pub struct LiveEngine {
    messages: Sender<LeaderMessage>,
    thread: JoinHandle<()>,
    pub(super) publisher: Arc<Publisher>,
}

impl LiveEngine {
    /// Starts the engine. `on_snapshot` receives every new snapshot, on any of the engine's threads.
    pub fn start_threads(
        paths: &ProjectPaths,
        options: LiveOptions,
        on_snapshot: impl Fn(Arc<Snapshot>) + Send + Sync + 'static,
    ) -> Self {
        let (messages, receiver) = unbounded();
        let initial_snapshot = Snapshot { name: paths.get_project_name(), is_busy: true, ..Snapshot::default() };
        let publisher = Arc::new(Publisher::new(initial_snapshot, on_snapshot));
        let thread = std::thread::spawn({
            let (paths, publisher, messages) = (paths.resolve_project_path(), Arc::clone(&publisher), messages.clone());
            move || {
                let Some(_leader_lock) = follow_leader(&paths, options, &publisher, &receiver) else { return };
                let mut leader = Leader::new(paths, !options.ignores_events, publisher, messages);
                // With a pool of its own, quality control never queues behind a fit.
                match rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build() {
                    Ok(pool) => pool.install(|| leader.run_until_stopped(&receiver)),
                    Err(_) => leader.run_until_stopped(&receiver),
                }
                leader.join_counting_thread();
            }
        });
        Self { messages, thread, publisher }
    }

    /// Reloads the inputs without debouncing, after the caller has written one in full.
    pub fn request_reload(&self) {
        _ = self.messages.send(LeaderMessage::Reload);
    }

    /// Stops the engine. Waits for the threads that may be writing to the cache, but not for a running fit.
    pub fn stop_threads(self) {
        _ = self.messages.send(LeaderMessage::Stop);
        _ = self.thread.join();
    }
}

/// Publishes the snapshots that another process stores, until no other process holds the leader lock.
/// Returns `None` if `messages` delivers `Stop` first.
fn follow_leader(
    paths: &ProjectPaths,
    options: LiveOptions,
    publisher: &Publisher,
    messages: &Receiver<LeaderMessage>,
) -> Option<LockAttempt> {
    let (mut published_metadata, mut published_report) = (None, JobReport::default());
    let (mut stored_snapshot, mut monitor) = (Snapshot::default(), None::<JobMonitor>);
    loop {
        match (!options.is_follower_only).then(|| paths.try_acquire_leader_lock()) {
            None | Some(LockAttempt::HeldByAnotherProcess) => {}
            attempt => return attempt,
        }
        let metadata = FileMetadata::from_path(&paths.get_snapshot_path());
        let is_snapshot_new = published_metadata.replace(metadata) != Some(metadata);
        if is_snapshot_new {
            stored_snapshot = paths.load_snapshot().unwrap_or_else(|| Snapshot {
                name: paths.get_project_name(),
                load_diagnostics: [Diagnostic::from(WaitingForLeader)].into_iter().collect(),
                ..Snapshot::default()
            });
        }
        let submission = stored_snapshot.is_slurm_progress.then(|| Submission::load_from(&paths.get_slurm_directory()));
        monitor = submission.flatten().map(|submission| {
            monitor.filter(|monitor| monitor.submission == submission).unwrap_or_else(|| JobMonitor::new(submission))
        });
        let report = monitor.as_mut().map(JobMonitor::poll_jobs).cloned().unwrap_or_default();
        if is_snapshot_new || report != published_report {
            // `is_slurm_progress` is cleared because this process stores the snapshot if it becomes the leader.
            let mut snapshot = Snapshot { is_follower: true, is_slurm_progress: false, ..stored_snapshot.clone() };
            snapshot.load_diagnostics.extend(report.diagnostics.iter().cloned());
            snapshot.is_busy &= !report.has_ended;
            publisher.update_snapshot(|current| *current = snapshot);
            published_report = report;
        }
        if let Ok(LeaderMessage::Stop) = messages.recv_timeout(FOLLOW_POLL_INTERVAL) {
            return None;
        }
    }
}
