//! `--on-verdict`: runs a shell command when the verdict of a run changes.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Command, ExitStatus, Stdio};

use super::console::print_diagnostic;
use crate::engine::ProjectPaths;
use crate::model::Diagnostic;
use crate::model::text::replace_control_characters;
use crate::stats::qc::{RunStatus, RunVerdict};
use crate::view::run_verdict::describe_verdict;
use crate::worker::Worker;

/// Linux refuses to start a program with an environment variable of over 128 KiB.
const MAX_REASONS_BYTES: usize = 32 * 1024;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum VerdictCommandWarning {
    #[error("cannot start `sh` for --on-verdict: {source}")]
    #[diagnostic(code(cli::verdict_command_not_started), severity(Warning), help("Check that `sh` is on the PATH"))]
    NotStarted { source: io::Error },
    #[error("the --on-verdict command failed for the verdict {} ({exit_status})", status.get_label())]
    #[diagnostic(code(cli::verdict_command_failed), severity(Warning), help("It runs again at the next change"))]
    Failed { status: RunStatus, exit_status: ExitStatus },
}

/// Starts a thread that runs `script` for the first verdict that it receives, and for each with another status than
/// the previous one. Of the verdicts that arrive while `script` runs, only the newest is used.
pub fn spawn_command_worker(script: OsString, paths: ProjectPaths) -> Worker<RunVerdict> {
    let mut previous_status = None;
    Worker::spawn_thread(move |verdict: RunVerdict, _| {
        if previous_status != Some(verdict.status) {
            if let Err(warning) = run_script(&script, &paths, &verdict, previous_status) {
                print_diagnostic(&Diagnostic::from(warning));
            }
            previous_status = Some(verdict.status);
        }
    })
}

/// Values go only into the environment, because sample names and paths may contain shell syntax.
fn run_script(
    script: &OsStr,
    paths: &ProjectPaths,
    verdict: &RunVerdict,
    previous_status: Option<RunStatus>,
) -> Result<(), VerdictCommandWarning> {
    let lines = describe_verdict(verdict, None);
    let reasons = Vec::from_iter(lines.iter().map(|line| replace_control_characters(&line.text))).join("\n");
    let exit_status = Command::new("sh")
        .arg("-c")
        .arg(script)
        .env("GUIDEWATCH_VERDICT", verdict.status.get_label())
        .env("GUIDEWATCH_PREVIOUS_VERDICT", previous_status.map_or_default(RunStatus::get_label))
        .env("GUIDEWATCH_REASONS", &reasons[..reasons.floor_char_boundary(MAX_REASONS_BYTES)])
        .env("GUIDEWATCH_COMPLETE", verdict.is_complete.to_string())
        .env("GUIDEWATCH_PROJECT", &paths.project_directory)
        .env("GUIDEWATCH_RESULTS", paths.get_results_directory())
        .stdin(Stdio::null())
        .status()
        .map_err(|source| VerdictCommandWarning::NotStarted { source })?;
    if exit_status.success() {
        Ok(())
    } else {
        Err(VerdictCommandWarning::Failed { status: verdict.status, exit_status })
    }
}
