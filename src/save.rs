//! Saves the results directory, and the snapshot that other processes follow.

use crate::disk::{OverwriteError, OverwriteGuard};
use crate::engine::ProjectPaths;
use crate::export::SaveError;
use crate::export::results_directory::{ReportPolicy, mark_results_stale, save_results};
use crate::model::{Diagnostic, Diagnostics};
use crate::snapshot::Snapshot;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("results cannot be saved: {source}")]
#[diagnostic(code(save::protected_result), help("Move that file, or give another directory with --out"))]
struct ProtectedResultError {
    source: OverwriteError,
}

/// Saves the results and the snapshot, and returns any warnings. After a failure, outdated results are marked stale.
pub fn save_snapshot(
    paths: &ProjectPaths,
    snapshot: &Snapshot,
    report_policy: ReportPolicy,
) -> Result<Diagnostics, Diagnostic> {
    let directory = paths.get_results_directory();
    // With nothing computed and nothing to mark stale, a mistyped project path is left unchanged.
    if snapshot.analysis.is_none() && !directory.exists() {
        return Ok(Diagnostics::default());
    }
    let (_save_lock, result) = match paths.acquire_save_lock() {
        Ok(lock) => (Some(lock), write_results_and_snapshot(paths, snapshot, report_policy)),
        Err(error) => (None, Err(error.into())),
    };
    result.map_err(|error| {
        let diagnostic = match error {
            SaveError::Io(error) => paths.build_save_error("results", &directory, &error),
            SaveError::Refused(source) => ProtectedResultError { source }.into(),
        };
        _ = mark_results_stale(&directory, snapshot, Some(&diagnostic));
        diagnostic
    })
}

fn write_results_and_snapshot(
    paths: &ProjectPaths,
    snapshot: &Snapshot,
    report_policy: ReportPolicy,
) -> Result<Diagnostics, SaveError> {
    paths.maintain_state_directories();
    let (save_result, store_result) =
        rayon::join(|| update_results(paths, snapshot, report_policy), || paths.store_snapshot(snapshot));
    let warnings = save_result?;
    store_result?;
    Ok(warnings)
}

/// Replaces the results or, if `snapshot` has no current analysis, marks them stale.
fn update_results(
    paths: &ProjectPaths,
    snapshot: &Snapshot,
    report_policy: ReportPolicy,
) -> Result<Diagnostics, SaveError> {
    let directory = paths.get_results_directory();
    let Some(analysis) = snapshot.get_current_analysis() else {
        mark_results_stale(&directory, snapshot, None)?;
        return Ok(Diagnostics::default());
    };
    let guard = OverwriteGuard::new(paths.list_input_paths(snapshot));
    save_results(&directory, snapshot, analysis, &guard, report_policy)
}
