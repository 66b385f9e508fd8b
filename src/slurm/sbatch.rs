//! Builds and runs the `sbatch` commands for the counting job and the fit job.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use super::job_id::JobId;
use super::options::SbatchOptions;
use super::output::join_output_lines;

/// Well under the default `MaxArraySize` of 1001. With more files, each task counts several.
const MAX_TASK_COUNT: usize = 200;
/// What sbatch prints for an array that exceeds `MaxArraySize` or `max_array_tasks`.
const INVALID_ARRAY_MESSAGE: &str = "Invalid job array specification";

/// A failure of one sbatch call.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum SubmitError {
    #[error("sbatch cannot be run: {0}")]
    #[diagnostic(code(slurm::sbatch_unavailable), help("Run this command on a host where sbatch works"))]
    Io(#[from] io::Error),
    #[error("the job script cannot be quoted: {0}")]
    #[diagnostic(code(slurm::unquotable_script), help("Remove the NUL bytes from the arguments"))]
    Quote(#[from] shlex::QuoteError),
    #[error("sbatch refused the job ({status}): {stderr}")]
    #[diagnostic(code(slurm::job_refused), help("Correct the sbatch options after `--`, and submit again"))]
    Refused { status: ExitStatus, stderr: String },
    #[error("sbatch returned no job id{}", format_detail(output))]
    #[diagnostic(
        code(slurm::missing_job_id),
        help("`--test-only` submits nothing, so remove it; otherwise check `squeue` before you submit again")
    )]
    NoJobId { output: String },
    #[error("Slurm job {job} was submitted, but sbatch then failed ({status}){}", format_detail(stderr))]
    #[diagnostic(code(slurm::failed_after_submission), help("See the job's log in .guidewatch/slurm"))]
    FailedAfterSubmission { job: JobId, status: ExitStatus, stderr: String },
}

/// Returns `output` after a colon, or nothing if it is empty.
fn format_detail(output: &str) -> String {
    if output.is_empty() { String::new() } else { format!(": {output}") }
}

/// The parameters that the counting job and the fit job share.
pub struct Sbatch<'a> {
    /// The user's options.
    pub options: &'a SbatchOptions,
    /// The default for `--cpus-per-task`.
    pub cpu_count: Option<u16>,
    /// The jobs' working directory, which receives their logs.
    pub log_directory: &'a Path,
    /// The program and its leading arguments.
    pub job_command: Vec<OsString>,
}

impl Sbatch<'_> {
    /// Submits the job that counts the `file_count` files in `list_path`. Returns its id and its task count.
    ///
    /// The array is halved until Slurm accepts it, because with several `--clusters` the limit that applies is not
    /// known in advance. A single task is not an array, so it also runs where `MaxArraySize` is 0.
    ///
    /// # Errors
    ///
    /// Fails if sbatch cannot be run, fails, or prints no job id.
    pub fn submit_count_job(&self, list_path: &Path, file_count: usize) -> Result<(JobId, usize), SubmitError> {
        let mut task_count = file_count.min(MAX_TASK_COUNT);
        loop {
            let mut command = self.build_command("guidewatch-count", None);
            command.env_remove("SBATCH_WAIT");
            let mut job_arguments: Vec<OsString> =
                vec!["--list".into(), list_path.into(), format!("--task-count={task_count}").into()];
            if task_count == 1 {
                command.args(build_output_arguments(self.log_directory, "count", "%j"));
                job_arguments.push("--index=0".into());
            } else {
                let throttle = self.options.array_throttle.map_or_default(|limit| format!("%{limit}"));
                command.arg(format!("--array=0-{}{throttle}", task_count - 1));
                command.args(build_output_arguments(self.log_directory, "count", "%A_%a"));
            }
            match self.run_command(command, &job_arguments, |_| {}) {
                Err(SubmitError::Refused { stderr, .. })
                    if task_count > 1 && stderr.contains(INVALID_ARRAY_MESSAGE) =>
                {
                    task_count = task_count.div_ceil(2);
                }
                result => return result.map(|job| (job, task_count)),
            }
        }
    }

    /// Submits the job that fits after `count_job` ends. `on_submitted` is called as soon as the id is known, which
    /// with `--wait` is long before this function returns.
    ///
    /// # Errors
    ///
    /// Fails if sbatch cannot be run, fails, or prints no job id.
    pub fn submit_fit_job(
        &self,
        count_job: Option<&JobId>,
        on_submitted: impl FnMut(&JobId),
    ) -> Result<JobId, SubmitError> {
        let mut command = self.build_command("guidewatch-fit", count_job);
        command.args(build_output_arguments(self.log_directory, "fit", "%j"));
        command.args(self.options.should_wait.then_some("--wait"));
        let job_argument = count_job.map(|job| format!("--count-job={}", job.format_parsable()).into());
        self.run_command(command, job_argument.as_slice(), on_submitted)
    }

    /// The first job gets the user's dependency and clusters. A job with a `predecessor` depends on that job alone, on
    /// its cluster: sbatch(1) cannot combine a dependency list that uses `?` with another condition.
    fn build_command(&self, default_name: &str, predecessor: Option<&JobId>) -> Command {
        let mut command = Command::new("sbatch");
        // `SbatchOptions` has the array's throttle. The CPU count is the submitting job's, which the new job would inherit.
        command.env_remove("SBATCH_ARRAY_INX").env_remove("SLURM_CPUS_PER_TASK");
        // The last occurrence of an option takes effect, so defaults come first.
        command.args(["--job-name", default_name]);
        command.args(self.cpu_count.map(|count| format!("--cpus-per-task={count}")));
        command.args(&self.options.shared_arguments);
        let dependency = predecessor.map(|job| format!("afterany:{}", job.number).into());
        let cluster = predecessor.and_then(|job| job.cluster.as_ref()).map(OsString::from);
        for (prefix, value) in [
            ("--dependency=", dependency.as_ref().or(self.options.dependency.as_ref())),
            ("--clusters=", cluster.as_ref().or(self.options.clusters.as_ref())),
        ] {
            command.args(value.map(|value| [OsStr::new(prefix), value].into_iter().collect::<OsString>()));
        }
        command.arg("--parsable").arg("--chdir").arg(self.log_directory);
        command
    }

    fn run_command(
        &self,
        mut command: Command,
        job_arguments: &[OsString],
        mut on_submitted: impl FnMut(&JobId),
    ) -> Result<JobId, SubmitError> {
        let words = self.job_command.iter().chain(job_arguments).map(|word| word.as_bytes());
        let script = shlex::bytes::try_join([b"exec".as_slice()].into_iter().chain(words))?;
        command.arg("--wrap").arg(OsString::from_vec(script));
        let ((stdout, stdout_writer), (mut stderr, stderr_writer)) = (io::pipe()?, io::pipe()?);
        let mut child = command.stdin(Stdio::null()).stdout(stdout_writer).stderr(stderr_writer).spawn()?;
        // The pipes reach end of file only after the write ends that `command` holds are closed.
        drop(command);
        let (mut job, mut stdout_text, mut stderr_bytes) = (None, String::new(), Vec::new());
        std::thread::scope(|scope| {
            scope.spawn(|| stderr.read_to_end(&mut stderr_bytes));
            // A site's wrapper or plugin may print other lines around the id.
            for line in BufReader::new(stdout).split(b'\n').map_while(Result::ok) {
                let line = String::from_utf8_lossy(&line);
                match line.trim().parse() {
                    Ok(id) => on_submitted(job.insert(id)),
                    Err(_) => stdout_text.extend([&line, "\n"]),
                }
            }
        });
        let (status, stderr) = (child.wait()?, join_output_lines(&stderr_bytes));
        match (job, status.success()) {
            (Some(job), true) => Ok(job),
            (Some(job), false) => Err(SubmitError::FailedAfterSubmission { job, status, stderr }),
            (None, true) => Err(SubmitError::NoJobId { output: join_output_lines((stdout_text + &stderr).as_bytes()) }),
            (None, false) => Err(SubmitError::Refused { status, stderr }),
        }
    }
}

/// Returns the arguments that send a job's output to `NAME-ID.log` in `directory`.
///
/// Slurm expands `%` in the whole path, including the working directory, and a job fails if it cannot open its log. A
/// backslash disables the expansion of `id_pattern` too, so the jobs then append to `NAME.log`.
fn build_output_arguments(directory: &Path, name: &str, id_pattern: &str) -> Vec<OsString> {
    let directory = directory.as_os_str().as_bytes();
    let build_argument = |escape_byte: u8, file_name: String| {
        let segments: Vec<&[u8]> = directory.split(|&byte| byte == escape_byte).collect();
        let escaped_directory = segments.join([escape_byte; 2].as_slice());
        OsString::from_vec([b"--output=".as_slice(), &escaped_directory, b"/", file_name.as_bytes()].concat())
    };
    if directory.contains(&b'\\') {
        vec![build_argument(b'\\', format!("{name}.log")), "--open-mode=append".into()]
    } else {
        vec![build_argument(b'%', format!("{name}-{id_pattern}.log"))]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_the_log_directory_for_the_filename_pattern() {
        let build_arguments = |directory| build_output_arguments(Path::new(directory), "fit", "%j");
        assert_eq!(build_arguments("/top 10%j"), ["--output=/top 10%%j/fit-%j.log"]);
        assert_eq!(build_arguments(r"/a\b%j"), [r"--output=/a\\b%j/fit.log", "--open-mode=append"]);
    }
}
