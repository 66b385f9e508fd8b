//! Computes a project's results once, for the non-interactive commands.

use std::sync::Arc;

use super::console::{self, print_line};
use super::error::{CommandResult, require_value};
use super::fail_on::FailureThreshold;
use crate::disk::LockAttempt;
use crate::engine::{BatchRunner, CountMode, ProjectPaths};
use crate::export::results_directory::ReportPolicy;
use crate::save::save_snapshot;
use crate::snapshot::{Analysis, Snapshot};
use crate::stats::qc::QcStatus;
use crate::view::sequencing_run::describe_run;
use crate::view::{overview, run_verdict};

/// Computes and saves the results, then prints a summary and the diagnostics. Fails on an error, or on a verdict that
/// reaches `failure_threshold`.
pub fn compute_and_save_results(paths: &ProjectPaths, failure_threshold: Option<FailureThreshold>) -> CommandResult {
    let leader_lock = paths.try_acquire_leader_lock();
    let is_leader = matches!(leader_lock, LockAttempt::Acquired(_));
    let mut report_progress = console::create_progress_reporter();
    let snapshot = BatchRunner::new(paths, CountMode::Cached).run_to_completion(|byte_progress, partial_snapshot| {
        report_progress(byte_progress);
        // Followers display the partial snapshot. A write error is reported by the final save.
        if is_leader && let Some(partial_snapshot) = partial_snapshot {
            _ = paths.store_snapshot(partial_snapshot);
        }
    });
    let mut diagnostics = snapshot.collect_diagnostics();
    if let Some(warnings) = diagnostics.record_error(save_snapshot(paths, &snapshot, ReportPolicy::RefreshExisting)) {
        diagnostics.extend(warnings.iter().cloned());
        print_summary(paths, &snapshot);
    }
    console::report_diagnostics(&diagnostics)?;
    failure_threshold.map_or(Ok(()), |threshold| threshold.check_verdict(&snapshot))
}

/// Computes the results without saving them. Fails if there is no analysis.
pub fn compute_analysis(paths: &ProjectPaths) -> CommandResult<(Snapshot, Arc<Analysis>)> {
    let mut report_progress = console::create_progress_reporter();
    let snapshot =
        BatchRunner::new(paths, CountMode::Cached).run_to_completion(|byte_progress, _| report_progress(byte_progress));
    let analysis = require_value(snapshot.analysis.clone(), &snapshot.collect_diagnostics())?;
    Ok((snapshot, analysis))
}

/// Prints the verdict, the screen's description, the QC warnings, the hit counts and the results directory.
pub fn print_summary(paths: &ProjectPaths, snapshot: &Snapshot) {
    let Some(analysis) = &snapshot.analysis else { return };
    let describe_verdict = |verdict| run_verdict::describe_verdict(verdict, Some(&snapshot.read_arrival));
    for line in analysis.inputs.verdict.iter().flat_map(describe_verdict) {
        print_line(line.text);
    }
    print_line(overview::describe_screen(&analysis.inputs));
    for line in analysis.inputs.runs.iter().flat_map(describe_run) {
        print_line(line.text);
    }
    for (_, verdict) in overview::list_verdicts(&analysis.inputs, QcStatus::Warning) {
        print_line(verdict);
    }
    if !analysis.get_project().exclusions.failed_samples.is_empty() {
        print_line("Failed samples are excluded until reviews.tsv records `keep` for them (K in the workbench)");
    }
    for line in overview::describe_hit_counts(snapshot, analysis) {
        print_line(line.text);
    }
    print_line(format!("Results are in {}", paths.get_results_directory().display()));
}
