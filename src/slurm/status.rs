//! Queries the state of jobs with `squeue` and `sacct`.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use super::job_id::JobId;
use super::output::join_output_lines;
use crate::model::Diagnostic;
use crate::model::text::format_name_list;

/// What squeue prints when the only requested job has been purged, `MinJobAge` seconds after it ended.
const UNKNOWN_JOB_MESSAGE: &str = "Invalid job id specified";

/// A failure of squeue or sacct.
#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    #[error("{program} cannot be run: {source}")]
    Io { program: &'static str, source: io::Error },
    #[error("{program} failed: {stderr}")]
    Failed { program: &'static str, stderr: String },
}

/// The state of a job or an array task. The names are those under JOB STATE CODES in squeue(1).
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum TaskState {
    Pending {
        reason: String,
    },
    /// Running, suspended, requeued, or any other state that is not final.
    Active,
    Completed,
    Failed(FailureKind),
}

/// The final state of an unsuccessful task. It displays as a predicate for the subject "job".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
enum FailureKind {
    #[error("ended in a node failure")]
    NodeFailure,
    #[error("failed")]
    NonzeroExit,
    #[error("missed its deadline")]
    Deadline,
    #[error("ran out of memory")]
    OutOfMemory,
    #[error("timed out")]
    Timeout,
    #[error("was cancelled")]
    Cancelled,
    #[error("was preempted")]
    Preempted,
}

impl FailureKind {
    fn get_help(self) -> &'static str {
        match self {
            Self::NodeFailure | Self::Cancelled | Self::Preempted => "Submit again",
            Self::NonzeroExit => "See the log in .guidewatch/slurm, and submit again",
            Self::Deadline => "Submit again with a later `--deadline`",
            Self::OutOfMemory => "Submit again with a larger `--mem`",
            Self::Timeout => "Submit again with a longer `--time`",
        }
    }
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum TaskProblem {
    #[error("Slurm job {} {kind}", format_name_list(task_ids))]
    #[diagnostic(code(slurm::job_failed), help("{}", kind.get_help()))]
    Failed { task_ids: Vec<String>, kind: FailureKind },
    #[error("Slurm job {} will never start, because its `--dependency` failed", format_name_list(task_ids))]
    #[diagnostic(code(slurm::dependency_failed), help("Cancel it with scancel, and submit again"))]
    DependencyFailed { task_ids: Vec<String> },
    #[error("Slurm job {} is pending ({reason})", format_name_list(task_ids))]
    #[diagnostic(code(slurm::job_pending), severity(Advice))]
    Pending { task_ids: Vec<String>, reason: String },
}

impl TaskState {
    fn parse_state(state: &str, reason: &str) -> Self {
        // sacct prints `CANCELLED by UID`.
        match state.split(' ').next().unwrap_or_default() {
            "PENDING" => Self::Pending { reason: reason.to_owned() },
            "COMPLETED" => Self::Completed,
            "CANCELLED" => Self::Failed(FailureKind::Cancelled),
            "TIMEOUT" => Self::Failed(FailureKind::Timeout),
            "DEADLINE" => Self::Failed(FailureKind::Deadline),
            "OUT_OF_MEMORY" => Self::Failed(FailureKind::OutOfMemory),
            "PREEMPTED" => Self::Failed(FailureKind::Preempted),
            "NODE_FAIL" | "BOOT_FAIL" => Self::Failed(FailureKind::NodeFailure),
            "FAILED" => Self::Failed(FailureKind::NonzeroExit),
            _ => Self::Active,
        }
    }

    fn is_final(&self) -> bool {
        matches!(self, Self::Completed | Self::Failed(_))
    }
}

/// The last known states of some jobs on one cluster.
#[derive(Debug, Clone, Default)]
pub struct JobStates {
    /// The keys are `12` for a job, `12_3` for an array task, and `12_[4-9]` for tasks that never started.
    state_by_task: BTreeMap<String, TaskState>,
}

impl JobStates {
    /// Queries `jobs`. A final state is kept after the controller purges its job.
    ///
    /// sacct knows purged jobs, but only where accounting is enabled, so its failure is ignored. It is run on the first
    /// refresh, and for a job that was purged before its final state was seen.
    ///
    /// # Errors
    ///
    /// Fails if squeue does, and leaves the states unchanged.
    pub fn refresh_states(&mut self, jobs: &[&JobId]) -> Result<(), QueryError> {
        let queued = match run_query("squeue", &["--states=all", "--format=%i|%T|%r"], jobs) {
            Err(QueryError::Failed { stderr, .. }) if stderr.contains(UNKNOWN_JOB_MESSAGE) => BTreeMap::new(),
            result => result?,
        };
        let is_first_refresh = self.state_by_task.is_empty();
        self.state_by_task.retain(|_, state| state.is_final());
        self.state_by_task.extend(queued);
        if is_first_refresh || jobs.iter().any(|job| !self.is_known(job)) {
            let accounted = run_query("sacct", &["--allocations", "--parsable2", "--format=JobID,State"], jobs);
            for (task, state) in accounted.into_iter().flatten().filter(|(_, state)| state.is_final()) {
                self.state_by_task.entry(task).or_insert(state);
            }
        }
        Ok(())
    }

    fn iterate_task_states(&self, job: &JobId) -> impl Iterator<Item = &TaskState> {
        let number = job.number.to_string();
        self.state_by_task
            .iter()
            .filter(move |(task, _)| task.split('_').next() == Some(&number))
            .map(|(_, state)| state)
    }

    /// Returns whether any task of `job` has a recorded state.
    pub fn is_known(&self, job: &JobId) -> bool {
        self.iterate_task_states(job).next().is_some()
    }

    /// Returns whether any task of `job` is pending or active.
    pub fn is_queued(&self, job: &JobId) -> bool {
        self.iterate_task_states(job).any(|state| !state.is_final())
    }

    /// Returns one diagnostic per kind of failure, and one per reason for which tasks are pending.
    pub fn build_diagnostics(&self) -> Vec<Diagnostic> {
        let mut tasks_by_state = BTreeMap::<_, Vec<_>>::new();
        for (task, state) in &self.state_by_task {
            tasks_by_state.entry(state).or_default().push(task.clone());
        }
        let find_problem = |(state, task_ids): (&TaskState, Vec<String>)| match state {
            TaskState::Failed(kind) => Some(TaskProblem::Failed { task_ids, kind: *kind }),
            TaskState::Pending { reason } if reason == "DependencyNeverSatisfied" => {
                Some(TaskProblem::DependencyFailed { task_ids })
            }
            TaskState::Pending { reason } => Some(TaskProblem::Pending { task_ids, reason: reason.clone() }),
            TaskState::Active | TaskState::Completed => None,
        };
        tasks_by_state.into_iter().filter_map(find_problem).map(Diagnostic::from).collect()
    }
}

/// Runs `program`, whose `arguments` must select lines of the form `ID|STATE` or `ID|STATE|REASON`.
fn run_query(
    program: &'static str,
    arguments: &[&str],
    jobs: &[&JobId],
) -> Result<BTreeMap<String, TaskState>, QueryError> {
    let numbers: Vec<String> = jobs.iter().map(|job| job.number.to_string()).collect();
    let mut command = Command::new(program);
    command.arg("--noheader").args(arguments).arg(format!("--jobs={}", numbers.join(",")));
    command.args(jobs.iter().find_map(|job| job.cluster.as_ref()).map(|cluster| format!("--clusters={cluster}")));
    // Variables such as `SQUEUE_PARTITION` are filters that would hide a running job. `SLURM_CLUSTERS` would redirect the
    // query of a job that has no cluster name, and is therefore local.
    for (name, _) in std::env::vars_os() {
        if name.as_bytes().starts_with(b"SQUEUE_") || name == "SLURM_CLUSTERS" {
            command.env_remove(name);
        }
    }
    let output = command.output().map_err(|source| QueryError::Io { program, source })?;
    if !output.status.success() {
        return Err(QueryError::Failed { program, stderr: join_output_lines(&output.stderr) });
    }
    // With `--clusters`, squeue also prints a line `CLUSTER: NAME`.
    let parse_line = |line: &str| {
        let mut fields = line.trim().splitn(3, '|');
        let (task, state) = (fields.next()?, fields.next()?);
        Some((task.to_owned(), TaskState::parse_state(state, fields.next().unwrap_or_default())))
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse_line).collect())
}
