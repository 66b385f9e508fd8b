//! `guidewatch slurm-task`: the hidden command that the Slurm jobs run.

use std::ffi::OsStr;
use std::io;
use std::num::NonZero;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clap::Args;

use super::error::{CommandResult, build_write_error, require_value};
use super::fail_on::FailureThreshold;
use super::project_args::ProjectArgs;
use super::{batch, console};
use crate::disk;
use crate::engine::{BatchRunner, CountMode, ProjectPaths};
use crate::export::results_directory::ReportPolicy;
use crate::model::text::{format_count, format_name_list};
use crate::model::{Diagnostic, Fingerprint};
use crate::save::save_snapshot;
use crate::slurm::{JobId, JobStates};
use crate::snapshot::Snapshot;

/// The separator of the paths in a file list.
const PATH_SEPARATOR: u8 = 0;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum TaskError {
    #[error("cannot read the list of files to count: {source}")]
    #[diagnostic(code(cli::unreadable_file_list), help("Submit the run again"))]
    UnreadableFileList { source: io::Error },
    #[error(
        "the counting job left {} uncounted: {}",
        format_count(files.len(), "file"),
        format_name_list(files.iter().map(|path| path.to_string_lossy()))
    )]
    #[diagnostic(
        code(cli::uncounted_files),
        help("See the logs in {}, and submit again to count only those files", log_directory.display())
    )]
    UncountedFiles { files: Vec<PathBuf>, log_directory: PathBuf },
}

/// The arguments of `guidewatch slurm-task`.
#[derive(Args)]
pub struct SlurmTaskArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// List of files to count. Without it, this is the fit job
    #[arg(long, requires_all = ["index", "task_count"])]
    list: Option<PathBuf>,
    /// Index of this task in the job array
    #[arg(long, env = "SLURM_ARRAY_TASK_ID")]
    index: Option<usize>,
    /// Number of tasks that share the list
    #[arg(long)]
    task_count: Option<NonZero<usize>>,
    /// Job that this fit job depends on
    #[arg(long)]
    count_job: Option<JobId>,
    /// Verdict from which the fit job fails
    #[arg(long)]
    fail_on: Option<FailureThreshold>,
}

impl SlurmTaskArgs {
    /// Runs one task of the counting job, or the fit job.
    pub fn run_command(self) -> CommandResult {
        let paths = self.project.to_project_paths();
        match (self.list, self.index, self.task_count) {
            (Some(list_path), Some(index), Some(task_count)) => run_count_task(&paths, &list_path, index, task_count),
            _ => run_fit_job(&paths, self.count_job.as_ref(), self.fail_on),
        }
    }
}

/// Loads the project with the cached counts. Also returns the files that remain to be counted.
pub fn load_project(paths: &ProjectPaths) -> CommandResult<(BatchRunner, Vec<PathBuf>)> {
    let mut runner = BatchRunner::new(paths, CountMode::Cached);
    require_value(runner.load_inputs(), &runner.snapshot.collect_diagnostics())?;
    let uncounted_files = runner.list_unfinished_files();
    Ok((runner, uncounted_files))
}

/// Stores `snapshot` for followers.
pub fn store_progress(paths: &ProjectPaths, snapshot: &Snapshot) -> CommandResult {
    let result = paths.acquire_save_lock().and_then(|_lock| paths.store_snapshot(snapshot));
    result.map_err(|error| paths.build_save_error("progress", &paths.get_state_directory(), &error).into())
}

/// Writes the file that `--list` names into `directory`, and returns its path.
pub fn write_file_list(directory: &Path, files: &[PathBuf]) -> CommandResult<PathBuf> {
    let list_path = directory.join(format!("{}.files", Fingerprint::from_hashable(&files)));
    let encoded_paths: Vec<&[u8]> = files.iter().map(|path| path.as_os_str().as_bytes()).collect();
    disk::write_atomically(&list_path, &encoded_paths.join(&PATH_SEPARATOR))
        .map_err(|error| build_write_error(&list_path, error))?;
    Ok(list_path)
}

/// Counts every `task_count`-th file of `list_path`, starting at `index`.
fn run_count_task(paths: &ProjectPaths, list_path: &Path, index: usize, task_count: NonZero<usize>) -> CommandResult {
    let (mut runner, _) = load_project(paths)?;
    let list = std::fs::read(list_path).map_err(|source| {
        Diagnostic::from(TaskError::UnreadableFileList { source }).in_file(&list_path.to_string_lossy())
    })?;
    let files = list.split(|&byte| byte == PATH_SEPARATOR).map(|path| Path::new(OsStr::from_bytes(path)));
    let assigned_files: Vec<&Path> = files.skip(index).step_by(task_count.get()).collect();
    runner.count_selected_files(&assigned_files);
    runner.load_inputs();
    // A new runner includes the files that other tasks have counted meanwhile.
    let (reloaded_runner, _) = load_project(paths)?;
    store_progress(paths, &Snapshot { is_slurm_progress: true, ..reloaded_runner.snapshot })?;
    console::report_diagnostics(&runner.snapshot.collect_diagnostics())
}

/// Fits, or reports the files that `count_job` did not count and how its tasks ended.
fn run_fit_job(
    paths: &ProjectPaths,
    count_job: Option<&JobId>,
    failure_threshold: Option<FailureThreshold>,
) -> CommandResult {
    let (BatchRunner { mut snapshot, .. }, uncounted_files) = load_project(paths)?;
    if uncounted_files.is_empty() {
        return batch::compute_and_save_results(paths, failure_threshold);
    }
    let mut job_states = JobStates::default();
    if let Some(count_job) = count_job {
        // Not every compute node can run squeue. The error below is complete without the task states.
        _ = job_states.refresh_states(&[count_job]);
    }
    snapshot.load_diagnostics.extend(job_states.build_diagnostics());
    let error = TaskError::UncountedFiles { files: uncounted_files, log_directory: paths.get_slurm_directory() };
    snapshot.load_diagnostics.push(error.into());
    snapshot.is_busy = false;
    save_snapshot(paths, &snapshot, ReportPolicy::RefreshExisting)?;
    store_progress(paths, &snapshot)?;
    console::report_diagnostics(&snapshot.collect_diagnostics())
}
