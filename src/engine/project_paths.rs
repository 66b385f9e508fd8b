//! The paths of a project's inputs, results and cache, and the locks that serialize writes to them.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk::{self, FileLock, LockAttempt};
use crate::model::{Diagnostic, Fingerprint};
use crate::project::fastq::{self, DiscoveredReadFiles};
use crate::project::illumina;
use crate::project::input_files::RESULTS_DIRECTORY;
use crate::reads::CountCache;
use crate::snapshot::Snapshot;

const STATE_DIRECTORY: &str = ".guidewatch";
const READ_CACHE_DIRECTORY: &str = "reads";

/// A failed write. `reason` is the message of the I/O error.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{subject} cannot be saved: {reason}")]
enum SaveError {
    #[diagnostic(code(engine::storage_full), help("Free some space, or give another directory with --out"))]
    StorageFull { subject: String, reason: String },
    #[diagnostic(code(engine::project_missing), help("Move it back, or open it at its new path"))]
    ProjectMissing { subject: String, reason: String },
    #[diagnostic(
        code(engine::not_writable),
        help("Give a writable directory with --out, or ask the project's owner to run `chmod -R g+w` on it")
    )]
    NotWritable { subject: String, reason: String },
}

/// The directories that a project is read from and written to.
#[derive(Debug, Clone)]
pub struct ProjectPaths {
    /// The directory of the input files.
    pub project_directory: PathBuf,
    /// The value of `--out`, which receives the results and the cache instead of the project directory.
    pub output_directory: Option<PathBuf>,
}

impl ProjectPaths {
    /// If the project is itself a run folder, which is never written to, `output_directory` defaults to a directory
    /// beside it.
    pub fn new(project_directory: PathBuf, output_directory: Option<PathBuf>) -> Self {
        let find_default = || {
            let is_run_folder = illumina::is_run_folder(&project_directory);
            is_run_folder.then(|| disk::resolve_path(&project_directory).with_added_extension("guidewatch"))
        };
        Self { output_directory: output_directory.or_else(find_default), project_directory }
    }

    /// Returns the last component of the project's canonical path.
    pub fn get_project_name(&self) -> String {
        let directory = self.resolve_project_path().project_directory;
        directory.file_name().unwrap_or(directory.as_os_str()).to_string_lossy().into_owned()
    }

    /// Resolves the project path once, for a long-running process. File events name real paths, and a relative path
    /// would follow the working directory if the project were moved.
    #[must_use]
    pub fn resolve_project_path(&self) -> Self {
        Self {
            project_directory: self.project_directory.canonicalize().unwrap_or_else(|_| self.project_directory.clone()),
            output_directory: self.output_directory.clone(),
        }
    }

    /// Returns `--out` if it is given, and otherwise `DIR/results`.
    pub fn get_results_directory(&self) -> PathBuf {
        self.output_directory.clone().unwrap_or_else(|| self.get_default_results_directory())
    }

    /// Returns `DIR/results`, the only directory below a project that is not scanned for reads.
    pub fn get_default_results_directory(&self) -> PathBuf {
        self.project_directory.join(RESULTS_DIRECTORY)
    }

    /// Returns the directory that holds the state directory: `--out` if it is given, and otherwise the project.
    fn get_output_root(&self) -> &Path {
        self.output_directory.as_ref().unwrap_or(&self.project_directory)
    }

    /// Returns the directory of the cache, the locks and the stored snapshot.
    pub fn get_state_directory(&self) -> PathBuf {
        self.get_output_root().join(STATE_DIRECTORY)
    }

    /// Returns the directory of the Slurm jobs' logs, file lists and submission record.
    pub fn get_slurm_directory(&self) -> PathBuf {
        self.get_state_directory().join("slurm")
    }

    /// Fails if the project directory no longer exists.
    pub(super) fn require_project(&self) -> io::Result<()> {
        if self.project_directory.is_dir() {
            return Ok(());
        }
        let message = format!("the project {} was moved or deleted", self.project_directory.display());
        Err(io::Error::new(io::ErrorKind::NotFound, message))
    }

    /// Creates the state directory in `root`, which is the project or `--out`. Never creates the project.
    fn create_state_directory_in(&self, root: &Path) -> io::Result<PathBuf> {
        self.require_project()?;
        if root != self.project_directory || illumina::is_run_folder(root) {
            illumina::check_outside_run_folder(root).map_err(io::Error::other)?;
        }
        if root != self.project_directory {
            disk::create_directory_tree(root)?;
        }
        let directory = root.join(STATE_DIRECTORY);
        disk::create_directory(&directory)?;
        Ok(directory)
    }

    /// Returns the cache of read counts. It stores nothing if the state directory cannot be created.
    pub fn open_count_cache(&self) -> CountCache {
        _ = self.create_state_directory_in(self.get_output_root());
        CountCache::new(self.get_state_directory().join(READ_CACHE_DIRECTORY))
    }

    /// Returns every read file below the project, including those that are not counted.
    pub fn find_read_files(&self) -> DiscoveredReadFiles {
        fastq::discover_read_files(&self.project_directory, &self.get_default_results_directory())
    }

    /// Describes the `error` of saving `subject`, such as "results", in `directory`, with the fix for its cause.
    pub fn build_save_error(&self, subject: &str, directory: &Path, error: &io::Error) -> Diagnostic {
        let (subject, reason) = (subject.to_owned(), error.to_string());
        let save_error = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => SaveError::StorageFull { subject, reason },
            _ if self.require_project().is_err() => SaveError::ProjectMissing { subject, reason },
            _ => SaveError::NotWritable { subject, reason },
        };
        Diagnostic::from(save_error).in_file(&directory.to_string_lossy())
    }

    /// Tries to become the process that computes the project, which the others follow.
    pub fn try_acquire_leader_lock(&self) -> LockAttempt {
        _ = self.create_state_directory_in(self.get_output_root());
        FileLock::try_acquire(&self.get_state_directory().join("computing.lock"))
    }

    /// Blocks until the lock `name` in the state directory of `root` is acquired.
    pub(super) fn acquire_lock(&self, root: &Path, name: &str) -> io::Result<FileLock> {
        FileLock::acquire_blocking(&self.create_state_directory_in(root)?.join(name))
    }

    /// Blocks until no other process is saving results or a snapshot.
    ///
    /// # Errors
    ///
    /// Fails if the state directory or the lock file cannot be created.
    pub fn acquire_save_lock(&self) -> io::Result<FileLock> {
        self.acquire_lock(self.get_output_root(), "saving.lock")
    }

    /// Removes the temporaries that killed processes left in the project and state directories, and shares the state
    /// directories with the group, in case the project became group-writable after they were created.
    pub fn maintain_state_directories(&self) {
        for directory in [
            self.get_state_directory(),
            self.get_state_directory().join(READ_CACHE_DIRECTORY),
            self.get_slurm_directory(),
        ] {
            disk::share_with_group(&directory);
            disk::remove_orphaned_temporaries(&directory);
        }
        disk::remove_orphaned_temporaries(&self.project_directory);
    }

    /// Returns the path of the snapshot that followers read.
    pub fn get_snapshot_path(&self) -> PathBuf {
        self.get_state_directory().join("snapshot")
    }

    /// Stores `snapshot` for followers. Inputs that its analysis also holds are stored only once.
    ///
    /// # Errors
    ///
    /// Fails if the state directory is missing or not writable.
    pub fn store_snapshot(&self, snapshot: &Snapshot) -> io::Result<()> {
        let mut stored_snapshot = snapshot.clone();
        if let Some(analysis) = &snapshot.analysis {
            stored_snapshot.inputs.take_if(|inputs| Arc::ptr_eq(inputs, &analysis.inputs));
        }
        disk::store_cache_file(&self.get_snapshot_path(), Fingerprint::default(), &stored_snapshot)
    }

    /// Returns the stored snapshot, or `None` if it is missing, damaged or from another version.
    pub fn load_snapshot(&self) -> Option<Snapshot> {
        let mut snapshot: Snapshot = disk::load_cache_file(&self.get_snapshot_path(), Fingerprint::default())?;
        if snapshot.inputs.is_none() {
            snapshot.inputs = snapshot.analysis.as_ref().map(|analysis| Arc::clone(&analysis.inputs));
        }
        Some(snapshot)
    }
}
