//! The event loop of the one process that computes a project. It watches and loads the inputs, and dispatches work to
//! the counting thread and the fitting thread.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::analysis::fit_and_permute;
use super::count_job::CountJob;
use super::counting::{CounterCommand, IDLE_INTERVAL_RATIO, run_counting_thread};
use super::fitter::Fitter;
use super::loader::Loader;
use super::project_paths::ProjectPaths;
use super::publisher::Publisher;
use super::scope::AnalysisScope;
use super::watcher::{ChangeState, TableWatcher};
use crate::model::{Diagnostics, Fingerprint};
use crate::project::fastq::{self, DiscoveredReadFiles};
use crate::reads::CountResult;
use crate::snapshot::{Analysis, Inputs};
use crate::worker::Worker;

/// The bounds of the interval between two searches for read files, without file system events.
const MIN_DISCOVERY_INTERVAL: Duration = Duration::from_secs(1);
const MAX_DISCOVERY_INTERVAL: Duration = Duration::from_secs(30);
/// After an event, the minimum ratio of the interval between two searches to a search's duration.
const EVENT_DISCOVERY_RATIO: u32 = 20;
/// The events of read files are coalesced for this long, because a growing file sends them continuously.
const READ_EVENT_DELAY: Duration = Duration::from_millis(100);

/// An input to the leader's event loop.
pub enum LeaderMessage {
    FileEvent(notify::Event),
    /// The counts for the job with this fingerprint.
    Counted(Fingerprint, Arc<CountResult>),
    /// A table has been written in full, so it can be loaded without debouncing.
    Reload,
    Stop,
}

/// What the messages since the last load require.
#[derive(Default)]
struct PendingReload {
    /// An input changed. The load waits until no table is being written.
    has_changed_input: bool,
    /// A load was requested. It does not wait.
    is_requested: bool,
}

/// The state of the leader's event loop.
pub struct Leader {
    paths: ProjectPaths,
    publisher: Arc<Publisher>,
    loader: Loader,
    watcher: TableWatcher,
    fit_worker: Worker<Arc<Inputs>>,
    counter_commands: Sender<CounterCommand>,
    counting_thread: JoinHandle<()>,
    read_files: DiscoveredReadFiles,
    /// When the directories are next searched for read files.
    next_discovery_time: Instant,
    /// The earliest time to which an event can advance `next_discovery_time`.
    earliest_discovery_time: Instant,
    /// The fingerprint of the job that was last sent to the counting thread.
    job_fingerprint: Option<Fingerprint>,
    /// The latest counts, with the fingerprint of their job.
    count_result: Option<(Fingerprint, Arc<CountResult>)>,
    /// The outcome of the load that was last published, and its time.
    published_load: Option<(Option<Arc<Inputs>>, Diagnostics)>,
    published_at: Instant,
}

impl Leader {
    /// Starts the counting and fitting threads. File events and counts are sent to `messages`.
    pub fn new(
        paths: ProjectPaths,
        uses_events: bool,
        publisher: Arc<Publisher>,
        messages: Sender<LeaderMessage>,
    ) -> Self {
        let (counter_commands, command_receiver) = unbounded();
        let (root_directory, cache) = (paths.project_directory.clone(), paths.open_count_cache());
        let result_sender = messages.clone();
        let counting_thread = std::thread::spawn(move || {
            run_counting_thread(&root_directory, &cache, &command_receiver, |job_fingerprint, result| {
                _ = result_sender.send(LeaderMessage::Counted(job_fingerprint, result));
            });
        });
        let on_event = move |event| _ = messages.send(LeaderMessage::FileEvent(event));
        Self {
            loader: Loader::new(paths.clone(), AnalysisScope::Full),
            watcher: TableWatcher::new(uses_events.then_some(on_event)),
            fit_worker: spawn_fit_worker(Arc::clone(&publisher)),
            read_files: DiscoveredReadFiles::default(),
            next_discovery_time: Instant::now(),
            earliest_discovery_time: Instant::now(),
            job_fingerprint: None,
            count_result: None,
            published_load: None,
            published_at: Instant::now(),
            paths,
            publisher,
            counter_commands,
            counting_thread,
        }
    }

    /// Runs the event loop until `messages` delivers `Stop`.
    pub fn run_until_stopped(&mut self, messages: &Receiver<LeaderMessage>) {
        let mut pending = PendingReload::default();
        loop {
            self.watcher.watch_directory(&self.paths.project_directory);
            let watched = self.loader.list_watched_inputs();
            if watched.counts_reads && Instant::now() >= self.next_discovery_time {
                pending.has_changed_input |= self.discover_read_files();
            }
            let change_state = self.watcher.scan_tables(&watched.table_paths);
            let is_table_changing = change_state == ChangeState::InProgress;
            pending.has_changed_input |= change_state == ChangeState::Settled;
            if pending.is_requested || (pending.has_changed_input && !is_table_changing) {
                pending = PendingReload { has_changed_input: !self.reload_inputs(), is_requested: false };
            }

            let mut deadline = Instant::now() + self.watcher.get_next_scan_delay();
            if watched.counts_reads {
                deadline = deadline.min(self.next_discovery_time);
            }
            if self.receive_messages(messages, deadline, &mut pending).is_break() {
                return;
            }
            pending.is_requested &= !is_table_changing;
        }
    }

    /// Waits for the counting thread, which may be writing to the cache.
    pub fn join_counting_thread(self) {
        drop(self.counter_commands);
        _ = self.counting_thread.join();
    }

    /// Handles messages until `deadline`, which each relevant message advances. Breaks on `Stop`.
    fn receive_messages(
        &mut self,
        messages: &Receiver<LeaderMessage>,
        mut deadline: Instant,
        pending: &mut PendingReload,
    ) -> ControlFlow<()> {
        let mut has_read_event = false;
        while let Ok(message) = messages.recv_deadline(deadline) {
            let mut delay = Duration::ZERO;
            match message {
                LeaderMessage::Stop => return ControlFlow::Break(()),
                LeaderMessage::Reload => pending.is_requested = true,
                LeaderMessage::Counted(job_fingerprint, result) => {
                    self.count_result = Some((job_fingerprint, result));
                    pending.has_changed_input = true;
                }
                LeaderMessage::FileEvent(event) => {
                    let is_read_file = event.paths.iter().any(|path| fastq::is_fastq_name(&path.to_string_lossy()));
                    let is_write =
                        if is_read_file { !event.kind.is_access() } else { self.watcher.record_event(&event) };
                    if !is_write {
                        continue;
                    }
                    self.next_discovery_time = self.earliest_discovery_time;
                    if is_read_file {
                        has_read_event = true;
                        delay = READ_EVENT_DELAY;
                    }
                }
            }
            deadline = deadline.min(Instant::now() + delay);
        }
        if has_read_event {
            _ = self.counter_commands.send(CounterCommand::Rescan);
        }
        ControlFlow::Continue(())
    }

    /// Searches the project for read files, and returns whether the result changed.
    fn discover_read_files(&mut self) -> bool {
        let start_time = Instant::now();
        let read_files = self.paths.find_read_files();
        let duration = start_time.elapsed();
        self.next_discovery_time =
            start_time + (duration * IDLE_INTERVAL_RATIO).clamp(MIN_DISCOVERY_INTERVAL, MAX_DISCOVERY_INTERVAL);
        self.earliest_discovery_time = start_time + duration * EVENT_DISCOVERY_RATIO;
        if read_files == self.read_files {
            return false;
        }
        for directory in read_files.paths.iter().filter_map(|path| path.parent()) {
            self.watcher.watch_directory(&self.paths.project_directory.join(directory));
        }
        self.read_files = read_files;
        true
    }

    /// Loads the inputs, and publishes and fits them if they changed. Returns `false` if a table was modified while it
    /// was read, in which case the load is discarded.
    fn reload_inputs(&mut self) -> bool {
        let mut get_counts = |job: CountJob| {
            let fingerprint = job.compute_fingerprint();
            if self.job_fingerprint.replace(fingerprint) != Some(fingerprint) {
                _ = self.counter_commands.send(CounterCommand::Count(Box::new(job)));
            }
            let (result_fingerprint, result) = self.count_result.as_ref()?;
            (*result_fingerprint == fingerprint).then(|| Arc::clone(result))
        };
        let mut diagnostics = Diagnostics::default();
        let inputs = self.loader.load_directory(&self.read_files, &mut get_counts, &mut diagnostics);
        if !self
            .loader
            .get_file_metadata()
            .iter()
            .all(|(path, metadata)| self.watcher.matches_last_scan(path, *metadata))
        {
            return false;
        }
        let is_awaiting_counts = inputs.is_none() && !diagnostics.has_errors();
        if !is_awaiting_counts && !self.is_published(inputs.as_ref(), &diagnostics) {
            self.publish_load(inputs, diagnostics);
        }
        true
    }

    /// The loader returns the same allocation for unchanged inputs, so they are compared by address.
    fn is_published(&self, inputs: Option<&Arc<Inputs>>, diagnostics: &Diagnostics) -> bool {
        self.published_load.as_ref().is_some_and(|(published_inputs, published_diagnostics)| {
            published_inputs.as_ref().map(Arc::as_ptr) == inputs.map(Arc::as_ptr)
                && published_diagnostics == diagnostics
        })
    }

    fn publish_load(&mut self, inputs: Option<Arc<Inputs>>, diagnostics: Diagnostics) {
        self.published_load = Some((inputs.clone(), diagnostics.clone()));
        let elapsed = std::mem::replace(&mut self.published_at, Instant::now()).elapsed();
        self.publisher.update_snapshot(|snapshot| {
            snapshot.append_stage_runs(self.loader.take_stage_runs());
            snapshot.load_diagnostics = diagnostics;
            snapshot.is_follower = false;
            snapshot.is_stale = inputs.is_none() && snapshot.inputs.is_some();
            snapshot.is_busy = inputs.is_some();
            if let Some(inputs) = &inputs {
                snapshot.set_inputs(Arc::clone(inputs), elapsed);
            }
        });
        if let Some(inputs) = inputs {
            self.fit_worker.submit_job(inputs);
        }
    }
}

/// Starts the thread that analyzes the newest inputs. A running fit always finishes, and so do the permutations of
/// provisional inputs: if each new batch of reads cancelled them, none would ever finish.
fn spawn_fit_worker(publisher: Arc<Publisher>) -> Worker<Arc<Inputs>> {
    let mut fitter = Fitter::new(AnalysisScope::Full);
    let publish_analysis = move |fitter: &Fitter, analysis: &Analysis| {
        publisher.update_snapshot(|snapshot| {
            snapshot.append_stage_runs(fitter.take_stage_runs());
            snapshot.set_analysis(analysis.clone());
            let is_current = snapshot.inputs.as_ref().is_some_and(|inputs| Arc::ptr_eq(inputs, &analysis.inputs));
            snapshot.is_busy = !(analysis.is_finished() && is_current);
        });
    };
    let mut has_contrasts = false;
    Worker::spawn_thread(move |inputs: Arc<Inputs>, is_superseded| {
        // Once there are results, they stay on display until the next analysis is complete.
        if !has_contrasts && let Some(preview) = fitter.compute_preview(&inputs) {
            publish_analysis(&fitter, &preview);
        }
        let is_provisional = inputs.is_provisional();
        let analysis = fit_and_permute(&mut fitter, inputs, &|| !is_provisional && is_superseded(), &publish_analysis);
        has_contrasts = !analysis.contrasts.is_empty();
        publish_analysis(&fitter, &analysis);
    })
}
