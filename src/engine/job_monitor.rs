//! Polls Slurm for a follower. A job that is cancelled or killed cannot report that itself.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::model::Diagnostic;
use crate::slurm::{JobId, JobStates, QueryError, Submission};

/// squeue(1) asks programs to limit their calls, so the interval doubles after each one, up to the maximum.
const MIN_POLL_INTERVAL: Duration = Duration::from_secs(5);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum MonitorProblem {
    #[error("the state of the Slurm jobs is unknown, because {0}")]
    #[diagnostic(code(slurm::state_unknown), severity(Warning), help("Use --follow on a host where squeue works"))]
    StateUnknown(QueryError),
    #[error("Slurm job {job} ended without saving results, and Slurm no longer records why")]
    #[diagnostic(code(slurm::job_purged), help("See the logs in .guidewatch/slurm, and submit again"))]
    JobPurged { job: JobId },
    #[error("Slurm does not list job {job}: it ended without saving results, or `PrivateData` hides it")]
    #[diagnostic(code(slurm::job_not_listed), severity(Warning), help("Ask the user who submitted it"))]
    JobNotListed { job: JobId },
    #[error("the counting job ended, and no fit job was submitted")]
    #[diagnostic(code(slurm::missing_fit_job), help("Submit again"))]
    MissingFitJob,
}

/// The state of a submission, as a follower shows it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct JobReport {
    pub diagnostics: Vec<Diagnostic>,
    /// Whether no job of the submission can produce results any more.
    pub has_ended: bool,
}

/// Monitors one submission.
pub struct JobMonitor {
    pub submission: Submission,
    report: JobReport,
    states: JobStates,
    /// Runs on its own thread, because squeue blocks for a long time when the controller is down.
    running_query: Option<JoinHandle<Result<JobStates, QueryError>>>,
    next_poll_time: Instant,
    poll_interval: Duration,
}

impl JobMonitor {
    pub fn new(submission: Submission) -> Self {
        let has_ended = submission.error.is_some() && submission.count_job.is_none();
        Self {
            report: JobReport { diagnostics: submission.error.iter().cloned().collect(), has_ended },
            submission,
            states: JobStates::default(),
            running_query: None,
            next_poll_time: Instant::now(),
            poll_interval: MIN_POLL_INTERVAL,
        }
    }

    /// Collects the result of a finished query, and starts the next one when it is due. Never blocks.
    pub fn poll_jobs(&mut self) -> &JobReport {
        if let Some(Ok(result)) = self.running_query.take_if(|query| query.is_finished()).map(JoinHandle::join) {
            let query_error = result.map(|states| self.states = states).err();
            self.report = self.build_report(query_error);
            self.next_poll_time = Instant::now() + self.poll_interval;
            self.poll_interval = (self.poll_interval * 2).min(MAX_POLL_INTERVAL);
        }
        let is_due = self.running_query.is_none() && Instant::now() >= self.next_poll_time;
        if is_due && !self.report.has_ended && !self.submission.list_jobs().is_empty() {
            let (submission, mut states) = (self.submission.clone(), self.states.clone());
            self.running_query =
                Some(std::thread::spawn(move || states.refresh_states(&submission.list_jobs()).map(|()| states)));
        }
        &self.report
    }

    fn build_report(&self, query_error: Option<QueryError>) -> JobReport {
        let mut diagnostics = self.states.build_diagnostics();
        diagnostics.extend(self.submission.error.clone());
        if let Some(error) = query_error {
            diagnostics.push(MonitorProblem::StateUnknown(error).into());
            return JobReport { diagnostics, has_ended: false };
        }
        let jobs = self.submission.list_jobs();
        let has_ended = !jobs.iter().any(|job| self.states.is_queued(job));
        let problem = match self.submission.fit_job.clone() {
            Some(job) if self.states.is_known(&job) => None,
            Some(job) if self.submission.is_by_current_user() => Some(MonitorProblem::JobPurged { job }),
            Some(job) => Some(MonitorProblem::JobNotListed { job }),
            None => (has_ended && self.submission.error.is_none()).then_some(MonitorProblem::MissingFitJob),
        };
        diagnostics.extend(problem.map(Diagnostic::from));
        JobReport { diagnostics, has_ended }
    }
}
