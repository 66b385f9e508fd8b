//! `guidewatch run --slurm`: submits a job array that counts, and a dependent job that fits.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use super::console::{self, print_line};
use super::error::{CommandError, CommandResult, build_write_error};
use super::fail_on::FailureThreshold;
use super::slurm_task::{load_project, store_progress, write_file_list};
use crate::disk;
use crate::engine::ProjectPaths;
use crate::model::Diagnostic;
use crate::model::text::format_count;
use crate::slurm::{JobId, Sbatch, SbatchOptions, Submission};
use crate::snapshot::Snapshot;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SubmitError {
    #[error("cannot determine the path of this executable: {source}")]
    #[diagnostic(code(cli::unknown_executable), help("Run guidewatch by its absolute path"))]
    UnknownExecutable { source: io::Error },
    #[error("no fit job was submitted: {reason}")]
    #[diagnostic(
        code(cli::fit_job_not_submitted),
        help("Job {count_job} still counts the files. When it ends, submit again to fit them")
    )]
    FitJobNotSubmitted { reason: String, count_job: JobId },
}

/// The record of the submitted jobs, which followers read from `directory`.
struct SubmissionLog<'a> {
    submission: Submission,
    directory: &'a Path,
    /// A dry run stores nothing, so followers keep the previous results and jobs.
    is_dry_run: bool,
}

impl SubmissionLog<'_> {
    fn store_submission(&self) -> CommandResult {
        if self.is_dry_run {
            return Ok(());
        }
        self.submission.store_in(self.directory).map_err(|error| build_write_error(self.directory, error))
    }

    /// Returns `error` even if it cannot be stored.
    fn record_error(&mut self, error: Diagnostic) -> CommandError {
        self.submission.error = Some(error.clone());
        _ = self.store_submission();
        error.into()
    }
}

/// Submits the jobs. `thread_count` is the value of `--threads`. The fit job applies `failure_threshold`.
pub fn submit_jobs(
    paths: &ProjectPaths,
    sbatch_arguments: &[OsString],
    thread_count: Option<u16>,
    failure_threshold: Option<FailureThreshold>,
) -> CommandResult {
    let options = SbatchOptions::parse_arguments(sbatch_arguments, std::env::var_os("SBATCH_ARRAY_INX"))?;
    let paths = make_paths_absolute(paths)?;
    let (runner, uncounted_files) = load_project(&paths)?;
    console::report_diagnostics(&runner.snapshot.collect_diagnostics())?;
    let log_directory = &paths.get_slurm_directory();
    disk::create_directory(log_directory).map_err(|error| build_write_error(log_directory, error))?;
    let mut job_command = build_job_command(&paths, thread_count)?;
    job_command.extend(failure_threshold.map(|threshold| format!("--fail-on={}", threshold.get_label()).into()));
    let sbatch = Sbatch { options: &options, cpu_count: thread_count, log_directory, job_command };

    let submission = Submission::for_current_user();
    let mut log = SubmissionLog { submission, directory: log_directory, is_dry_run: options.is_test_only };
    log.store_submission()?;
    if !log.is_dry_run {
        store_progress(&paths, &Snapshot { is_slurm_progress: true, ..runner.snapshot })?;
    }
    if !uncounted_files.is_empty() {
        let list_path = write_file_list(log_directory, &uncounted_files)?;
        let (job, task_count) = sbatch
            .submit_count_job(&list_path, uncounted_files.len())
            .map_err(|error| log.record_error(error.into()))?;
        let (tasks, files) = (format_count(task_count, "task"), format_count(uncounted_files.len(), "uncounted file"));
        print_line(format!("Submitted job {job}: {tasks} for {files}"));
        log.submission.count_job = Some(job);
        log.store_submission()?;
    }
    submit_fit_job(&sbatch, &mut log)
}

fn submit_fit_job(sbatch: &Sbatch, log: &mut SubmissionLog) -> CommandResult {
    let count_job = log.submission.count_job.clone();
    let mut store_result = Ok(());
    let submit_result = sbatch.submit_fit_job(count_job.as_ref(), |job| {
        log.submission.fit_job = Some(job.clone());
        store_result = log.store_submission();
        print_line(format!("Submitted job {job}: the fits"));
        print_line(format!("Logs are in {}. Run `guidewatch DIR --follow` to monitor it.", log.directory.display()));
    });
    match (submit_result.map_err(Diagnostic::from), count_job) {
        (Ok(_), _) => store_result,
        // The job was submitted, so followers obtain its state from Slurm.
        (Err(error), _) if log.submission.fit_job.is_some() => Err(error.into()),
        (Err(error), None) => Err(log.record_error(error)),
        (Err(error), Some(count_job)) => {
            Err(log.record_error(SubmitError::FitJobNotSubmitted { reason: error.message, count_job }.into()))
        }
    }
}

/// The jobs may start in another working directory.
fn make_paths_absolute(paths: &ProjectPaths) -> CommandResult<ProjectPaths> {
    let make_absolute = |path: &Path| std::path::absolute(path).map_err(|error| build_write_error(path, error));
    Ok(ProjectPaths {
        project_directory: make_absolute(&paths.project_directory)?,
        output_directory: paths.output_directory.as_deref().map(make_absolute).transpose()?,
    })
}

/// Returns the program and the arguments that both jobs share.
fn build_job_command(paths: &ProjectPaths, thread_count: Option<u16>) -> CommandResult<Vec<OsString>> {
    let program = std::env::current_exe().map_err(|source| SubmitError::UnknownExecutable { source })?;
    let mut arguments = vec![program.into(), "slurm-task".into(), paths.project_directory.clone().into()];
    if let Some(directory) = &paths.output_directory {
        arguments.extend(["--out".into(), directory.into()]);
    }
    if let Some(thread_count) = thread_count {
        arguments.push(format!("--threads={thread_count}").into());
    }
    Ok(arguments)
}
