//! `guidewatch run --watch`: keeps a project's results current until a signal arrives or the inputs are complete.

use std::ffi::OsString;
use std::io;
use std::sync::{Arc, Mutex};

use crossbeam_channel::{Sender, unbounded};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::batch;
use super::console::{print_diagnostic, print_line};
use super::error::{CommandError, CommandResult};
use super::fail_on::FailureThreshold;
use super::verdict_command::spawn_command_worker;
use crate::engine::{AutosaveEngine, LiveOptions, ProjectPaths};
use crate::export::results_directory::ReportPolicy;
use crate::project::input_files;
use crate::save::save_snapshot;
use crate::snapshot::Snapshot;
use crate::stats::qc::RunVerdict;
use crate::worker::{Worker, lock_mutex};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum WatchError {
    #[error("cannot install the signal handlers: {source}")]
    #[diagnostic(code(cli::signal_handlers), help("Check the limit on open files with `ulimit -n`"))]
    SignalHandlers { source: io::Error },
    #[error("a signal ended --until-complete before the results were complete")]
    #[diagnostic(code(cli::interrupted), help("Run the command again. The counts so far are cached"))]
    Interrupted,
}

/// The flags that apply to `--watch`.
pub struct WatchOptions {
    pub live_options: LiveOptions,
    pub exits_when_complete: bool,
    /// The shell command of `--on-verdict`.
    pub verdict_script: Option<OsString>,
    pub failure_threshold: Option<FailureThreshold>,
}

/// What the main thread waits for.
#[derive(PartialEq)]
enum WatchEvent {
    Signal,
    ResultsComplete,
    VerdictCommandFinished,
}

/// Reacts to each snapshot. It runs on the engine's threads, so it waits for nothing.
struct SnapshotObserver {
    last_snapshot: Arc<Snapshot>,
    command_worker: Option<Worker<RunVerdict>>,
    /// Receives one `ResultsComplete`. `None` without `--until-complete`.
    completion_sender: Option<Sender<WatchEvent>>,
}

impl SnapshotObserver {
    fn handle_snapshot(&mut self, snapshot: Arc<Snapshot>) {
        self.print_changes(&snapshot);
        if let Some((worker, verdict)) = self.command_worker.as_ref().zip(snapshot.get_verdict()) {
            worker.submit_job(verdict.clone());
        }
        if let Some(sender) = self.completion_sender.take_if(|_| snapshot.has_complete_results()) {
            _ = sender.send(WatchEvent::ResultsComplete);
        }
        self.last_snapshot = snapshot;
    }

    fn print_changes(&self, snapshot: &Snapshot) {
        if snapshot.is_follower && !self.last_snapshot.is_follower {
            print_line("Another process is computing this project. This process continues when that one exits.");
        }
        let printed_diagnostics = self.last_snapshot.collect_diagnostics();
        for diagnostic in snapshot.collect_diagnostics().iter() {
            if printed_diagnostics.iter().all(|printed| printed != diagnostic) {
                print_diagnostic(diagnostic);
            }
        }
    }
}

fn forward_signals(sender: Sender<WatchEvent>) -> Result<(), WatchError> {
    let mut signals =
        Signals::new([SIGINT, SIGTERM, SIGHUP]).map_err(|source| WatchError::SignalHandlers { source })?;
    std::thread::spawn(move || {
        for _ in signals.forever() {
            _ = sender.send(WatchEvent::Signal);
        }
    });
    Ok(())
}

fn start_engine(paths: &ProjectPaths, options: LiveOptions, observer: Arc<Mutex<SnapshotObserver>>) -> AutosaveEngine {
    let on_snapshot = move |snapshot| lock_mutex(&observer).handle_snapshot(snapshot);
    let displayed_paths = paths.clone();
    let save_and_summarize = move |resolved_paths: &ProjectPaths, snapshot: &Snapshot| {
        let warnings = save_snapshot(resolved_paths, snapshot, ReportPolicy::RefreshExisting)?;
        if !snapshot.is_stale {
            batch::print_summary(&displayed_paths, snapshot);
        }
        Ok(warnings)
    };
    AutosaveEngine::start_threads(paths, options, on_snapshot, save_and_summarize)
}

/// Keeps the results current until a termination signal arrives or, with `exits_when_complete`, until they are final.
pub fn watch_project(paths: &ProjectPaths, options: WatchOptions) -> CommandResult {
    // An unreadable project directory is an error now, instead of a diagnostic that the engine keeps retrying.
    input_files::list_file_names(&paths.project_directory)?;
    let (sender, events) = unbounded();
    forward_signals(sender.clone())?;
    let observer = Arc::new(Mutex::new(SnapshotObserver {
        last_snapshot: Arc::default(),
        command_worker: options.verdict_script.map(|script| spawn_command_worker(script, paths.clone())),
        completion_sender: options.exits_when_complete.then(|| sender.clone()),
    }));
    let engine = start_engine(paths, options.live_options, Arc::clone(&observer));
    let is_complete = events.recv() == Ok(WatchEvent::ResultsComplete);
    let snapshot = Arc::clone(&lock_mutex(&observer).last_snapshot);
    let save_result = engine.stop_threads();

    let command_worker = lock_mutex(&observer).command_worker.take();
    if let Some(worker) = command_worker.filter(|_| is_complete) {
        // Joining on another thread lets a signal end the wait for a command that does not exit.
        std::thread::spawn(move || {
            worker.join_thread();
            _ = sender.send(WatchEvent::VerdictCommandFinished);
        });
        _ = events.recv();
    }
    save_result?;
    if options.exits_when_complete && !is_complete {
        return Err(WatchError::Interrupted.into());
    }
    if is_complete && snapshot.collect_diagnostics().has_errors() {
        return Err(CommandError::Failed(Vec::new()));
    }
    options.failure_threshold.map_or(Ok(()), |threshold| threshold.check_verdict(&snapshot))
}
