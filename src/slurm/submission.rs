//! The record of a project's latest submission, which tells a follower which jobs to query.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::job_id::JobId;
use crate::disk;
use crate::model::{Diagnostic, Fingerprint};

const FILE_NAME: &str = "submission";

/// The jobs of one `run --slurm`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    /// `None` if every file was already counted, or before the job is submitted.
    pub count_job: Option<JobId>,
    /// `None` until the job is submitted.
    pub fit_job: Option<JobId>,
    /// Why a job could not be submitted.
    pub error: Option<Diagnostic>,
    /// The real user id of the submitter.
    pub user_id: u32,
}

impl Submission {
    /// Returns a submission by the current user that has no jobs yet.
    pub fn for_current_user() -> Self {
        Self { count_job: None, fit_job: None, error: None, user_id: rustix::process::getuid().as_raw() }
    }

    /// Returns whether this process's user submitted the jobs, so that `PrivateData` cannot hide them.
    pub fn is_by_current_user(&self) -> bool {
        self.user_id == rustix::process::getuid().as_raw()
    }

    /// Returns the submitted jobs, in order of submission.
    pub fn list_jobs(&self) -> Vec<&JobId> {
        self.count_job.iter().chain(&self.fit_job).collect()
    }

    /// Replaces the record in `directory`.
    ///
    /// # Errors
    ///
    /// Fails if `directory` is missing or not writable.
    pub fn store_in(&self, directory: &Path) -> io::Result<()> {
        disk::store_cache_file(&directory.join(FILE_NAME), Fingerprint::default(), self)
    }

    /// Returns the record in `directory`, or `None` if it is missing or damaged.
    pub fn load_from(directory: &Path) -> Option<Self> {
        disk::load_cache_file(&directory.join(FILE_NAME), Fingerprint::default())
    }
}
