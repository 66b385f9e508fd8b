//! The live engine's counting thread, whose pool has a lower priority than fitting and rendering.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::count_job::{CountJob, ROUND_DURATION};
use crate::model::{Fingerprint, ReadState};
use crate::reads::{CountCache, CountResult};

/// The ratio of the interval between idle scans to a scan's duration, which limits the load on a shared file system.
pub const IDLE_INTERVAL_RATIO: u32 = 500;
/// The same ratio while a file is growing.
const GROWING_INTERVAL_RATIO: u32 = 10;
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(10);
/// The bounds of the interval between scans that include the complete files.
const MIN_FULL_SCAN_INTERVAL: Duration = Duration::from_secs(1);
const MAX_FULL_SCAN_INTERVAL: Duration = Duration::from_secs(60);
/// Without this minimum, a file that grows continuously would be reported every few bytes.
const MIN_REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// The increment for nice(2) in the counting threads.
const NICE_INCREMENT: i32 = 5;

/// A request to the counting thread.
pub enum CounterCommand {
    /// Replaces the current job.
    Count(Box<CountJob>),
    /// Checks every file, because a file system event named one.
    Rescan,
}

/// Counts until `commands` is disconnected. Calls `on_result` with the job's fingerprint after each change.
pub fn run_counting_thread(
    root_directory: &Path,
    cache: &CountCache,
    commands: &Receiver<CounterCommand>,
    on_result: impl Fn(Fingerprint, Arc<CountResult>),
) {
    let pool_builder = rayon::ThreadPoolBuilder::new()
        .num_threads(rayon::current_num_threads())
        .start_handler(|_| _ = rustix::process::nice(NICE_INCREMENT));
    let Ok(pool) = pool_builder.build() else { return };
    let (mut counter, mut job, mut previous_states) = (None, None, Vec::new());
    let (mut timeout, mut next_full_scan_time) = (MAX_POLL_INTERVAL, Instant::now());
    loop {
        let first_command = match commands.recv_timeout(timeout) {
            Err(RecvTimeoutError::Disconnected) => return,
            result => result.ok(),
        };
        let start_time = Instant::now();
        let is_full_scan_due = first_command.is_some() || start_time >= next_full_scan_time;
        let new_job = find_newest_job(first_command.into_iter().chain(commands.try_iter()));
        let has_new_job = new_job.is_some();
        if let Some(new_job) = new_job {
            job.insert(new_job).configure_counter(&mut counter, root_directory, cache).prune_cache();
        }
        let (Some(counter), Some(job)) = (&mut counter, &job) else { continue };

        // Configuring the counter has already scanned every file.
        let is_full_scan = is_full_scan_due && !has_new_job;
        let mut has_changed = counter.refresh_metadata(is_full_scan) || has_new_job;
        let scan_duration = start_time.elapsed();
        if is_full_scan {
            let interval = (scan_duration * IDLE_INTERVAL_RATIO).clamp(MIN_FULL_SCAN_INTERVAL, MAX_FULL_SCAN_INTERVAL);
            next_full_scan_time = start_time + interval;
        }

        // Commands and file changes are handled after each round.
        let stop_after_round = |_: &_| {
            has_changed = true;
            ControlFlow::Break(())
        };
        pool.install(|| counter.count_files(ROUND_DURATION, |_| true, stop_after_round));

        let (states, has_pending_work) = (counter.list_file_states(), counter.has_pending_work());
        if has_changed || states != previous_states {
            counter.save_checkpoints();
            on_result(job.compute_fingerprint(), Arc::new(counter.build_result(&job.expected_samples)));
            if !has_pending_work {
                std::thread::sleep(MIN_REPORT_INTERVAL.saturating_sub(start_time.elapsed()));
            }
        }
        timeout = if has_pending_work { Duration::ZERO } else { compute_poll_interval(&states, scan_duration) };
        previous_states = states;
    }
}

fn find_newest_job(commands: impl Iterator<Item = CounterCommand>) -> Option<Box<CountJob>> {
    let jobs = commands.filter_map(|command| match command {
        CounterCommand::Count(job) => Some(job),
        CounterCommand::Rescan => None,
    });
    jobs.last()
}

fn compute_poll_interval(states: &[ReadState], scan_duration: Duration) -> Duration {
    let ratio = if states.contains(&ReadState::Growing) { GROWING_INTERVAL_RATIO } else { IDLE_INTERVAL_RATIO };
    (scan_duration * ratio).clamp(ROUND_DURATION, MAX_POLL_INTERVAL)
}
