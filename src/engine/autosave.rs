//! Saves a live engine's results on a background thread, with rate limiting and retries.

use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::{Duration, Instant, SystemTime};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::live::{LiveEngine, LiveOptions};
use super::project_paths::ProjectPaths;
use super::publisher::Publisher;
use crate::model::{Diagnostic, Diagnostics};
use crate::snapshot::Snapshot;
use crate::worker::{Worker, lock_mutex};

/// While reads arrive, each save is followed by a pause this many times as long, up to `MAX_SAVE_INTERVAL`.
const PROVISIONAL_PAUSE_RATIO: u32 = 10;
const MAX_SAVE_INTERVAL: Duration = Duration::from_secs(10);
/// The delay before a failed save is retried. It doubles with each failure, up to `MAX_SAVE_INTERVAL`.
const INITIAL_RETRY_DELAY: Duration = Duration::from_millis(500);
/// How often a pending retry checks for a newer snapshot.
const RETRY_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Saves a snapshot's results, and returns any warnings.
type SaveSnapshot = Box<dyn Fn(&ProjectPaths, &Snapshot) -> Result<Diagnostics, Diagnostic> + Send>;

/// The parts of a snapshot that change what is saved.
#[derive(PartialEq)]
struct SnapshotVersion {
    analysis_time: Option<SystemTime>,
    is_stale: bool,
    load_diagnostics: Diagnostics,
}

/// The state of the thread that saves.
struct Saver {
    paths: ProjectPaths,
    publisher: Arc<OnceLock<Weak<Publisher>>>,
    save_snapshot: SaveSnapshot,
    /// Disconnected when the engine stops, which ends any pause.
    shutdown: Receiver<()>,
    saved_version: Option<SnapshotVersion>,
    /// Warnings stay for the life of the process, since a later save does not repeat them.
    warnings: Diagnostics,
    published_diagnostics: Diagnostics,
    last_error: Arc<Mutex<Option<Diagnostic>>>,
}

impl Saver {
    /// Retries until `snapshot` is saved, a newer one is waiting, or a last attempt at shutdown has failed.
    fn save_with_retries(&mut self, snapshot: &Snapshot, is_superseded: &dyn Fn() -> bool) {
        let version = SnapshotVersion {
            analysis_time: snapshot.analysis.as_ref().map(|analysis| analysis.time),
            is_stale: snapshot.is_stale,
            load_diagnostics: snapshot.load_diagnostics.clone(),
        };
        if self.saved_version.as_ref() == Some(&version) {
            return;
        }
        self.saved_version = None;
        let (mut retry_delay, mut is_last_attempt) = (INITIAL_RETRY_DELAY, false);
        loop {
            let start = Instant::now();
            if self.attempt_save(snapshot) {
                self.saved_version = Some(version);
                if snapshot.is_provisional() {
                    self.pause_for((start.elapsed() * PROVISIONAL_PAUSE_RATIO).min(MAX_SAVE_INTERVAL));
                }
                return;
            }
            if is_last_attempt {
                return;
            }
            let retry_time = Instant::now() + retry_delay;
            while !is_last_attempt && Instant::now() < retry_time {
                is_last_attempt = self.pause_for(RETRY_POLL_INTERVAL);
                if is_superseded() {
                    return;
                }
            }
            retry_delay = (retry_delay * 2).min(MAX_SAVE_INTERVAL);
        }
    }

    /// Returns whether the save succeeded.
    fn attempt_save(&mut self, snapshot: &Snapshot) -> bool {
        let error = match (self.save_snapshot)(&self.paths, snapshot) {
            Ok(warnings) => {
                self.warnings.extend(warnings.iter().cloned());
                None
            }
            Err(error) => Some(error),
        };
        let diagnostics: Diagnostics = self.warnings.iter().chain(&error).cloned().collect();
        let is_saved = error.is_none();
        *lock_mutex(&self.last_error) = error;
        if diagnostics != self.published_diagnostics
            && let Some(publisher) = self.publisher.wait().upgrade()
        {
            self.published_diagnostics = diagnostics.clone();
            publisher.update_snapshot(|snapshot| snapshot.save_diagnostics = diagnostics);
        }
        is_saved
    }

    /// Returns whether the engine is shutting down.
    fn pause_for(&self, duration: Duration) -> bool {
        self.shutdown.recv_timeout(duration) == Err(RecvTimeoutError::Disconnected)
    }
}

/// Returns whether `snapshot` was computed by this process, and is final or is a finished provisional result.
fn is_ready_to_save(snapshot: &Snapshot) -> bool {
    let is_complete = match &snapshot.analysis {
        Some(analysis) => analysis.is_finished() || snapshot.is_stale,
        None => !snapshot.is_busy,
    };
    !snapshot.is_follower && is_complete && (!snapshot.is_busy || snapshot.is_provisional())
}

/// A running engine whose results are saved as they are computed.
pub struct AutosaveEngine {
    engine: LiveEngine,
    worker: Arc<Mutex<Option<Worker<Arc<Snapshot>>>>>,
    shutdown: Sender<()>,
    last_error: Arc<Mutex<Option<Diagnostic>>>,
}

impl AutosaveEngine {
    /// Starts the engine. `on_snapshot` receives every snapshot. `save_snapshot` is called for those that are ready to
    /// be saved, and returns any warnings.
    pub fn start_threads(
        paths: &ProjectPaths,
        options: LiveOptions,
        on_snapshot: impl Fn(Arc<Snapshot>) + Send + Sync + 'static,
        save_snapshot: impl Fn(&ProjectPaths, &Snapshot) -> Result<Diagnostics, Diagnostic> + Send + 'static,
    ) -> Self {
        let (publisher, last_error) = (Arc::new(OnceLock::new()), Arc::default());
        let (shutdown, shutdown_receiver) = crossbeam_channel::bounded(0);
        let mut saver = Saver {
            paths: paths.resolve_project_path(),
            publisher: Arc::clone(&publisher),
            save_snapshot: Box::new(save_snapshot),
            shutdown: shutdown_receiver,
            saved_version: None,
            warnings: Diagnostics::default(),
            published_diagnostics: Diagnostics::default(),
            last_error: Arc::clone(&last_error),
        };
        let worker = Worker::spawn_thread(move |snapshot: Arc<Snapshot>, is_superseded| {
            saver.save_with_retries(&snapshot, is_superseded);
        });
        let worker = Arc::new(Mutex::new(Some(worker)));
        let queue = Arc::clone(&worker);
        let engine = LiveEngine::start_threads(paths, options, move |snapshot| {
            if is_ready_to_save(&snapshot)
                && let Some(worker) = &*lock_mutex(&queue)
            {
                worker.submit_job(Arc::clone(&snapshot));
            }
            on_snapshot(snapshot);
        });
        _ = publisher.set(Arc::downgrade(&engine.publisher));
        Self { engine, worker, shutdown, last_error }
    }

    /// See [`LiveEngine::request_reload`].
    pub fn request_reload(&self) {
        self.engine.request_reload();
    }

    /// Stops the engine and waits for the last save.
    ///
    /// # Errors
    ///
    /// Returns the error of the last save, if that failed.
    pub fn stop_threads(self) -> Result<(), Diagnostic> {
        drop(self.shutdown);
        self.engine.stop_threads();
        let worker = lock_mutex(&self.worker).take();
        if let Some(worker) = worker {
            worker.join_thread();
        }
        lock_mutex(&self.last_error).take().map_or(Ok(()), Err)
    }
}
