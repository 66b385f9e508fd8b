//! Reads a project's setup, stores corrections durably under a lock, and reverts them.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::project_paths::ProjectPaths;
use super::read_sources::ReadSourceQuery;
use super::run_folders::RunFolderLoader;
use super::scaffold::compute_correlations;
use super::stage_cache::StageCache;
use super::tables::{LoadManifest, TableReader};
use crate::disk::{self, FileLock};
use crate::model::setup::{Setup, SetupEdit, SetupOutcome, SetupReads, SetupRequest, SetupResponse};
use crate::model::text::quote_value;
use crate::model::{Diagnostic, Diagnostics, Fingerprint, RUN_INFO_FILE, Settings};
use crate::project::design::DesignTable;
use crate::project::input_files::{self, RESULTS_DIRECTORY};
use crate::project::sample_sheet::SampleSheet;
use crate::project::setup::{FileChange, LoadedTables, plan_edit, read_setup};
use crate::project::{self, fastq};

/// How often the files are checked for changes while the setup is displayed.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SetupStoreError {
    #[error("the setup cannot be saved, because the project directory is read-only")]
    #[diagnostic(
        code(setup::read_only),
        help("Ask its owner to run `chmod -R g+w` on it, or open a directory of your own with links to its files")
    )]
    ReadOnly,

    #[error("{} cannot be saved: {source}", quote_value(path))]
    #[diagnostic(code(setup::write_failed), help("Check the free space, and the permissions of its directory"))]
    WriteFailed { path: String, source: io::Error },

    #[error("nothing was changed, because {} was modified by another program or user", quote_value(path))]
    #[diagnostic(code(setup::modified), help("Correct the value that is displayed now"))]
    Modified { path: String },
}

fn format_path(change: &FileChange) -> String {
    change.path.to_string_lossy().into_owned()
}

fn reverse_change(change: &FileChange) -> FileChange {
    FileChange { path: change.path.clone(), before: change.after.clone(), after: change.before.clone() }
}

impl ProjectPaths {
    /// Returns how the project directory is interpreted, whether or not it loads. Writes nothing.
    pub fn read_setup(&self) -> Setup {
        self.complete_setup(LoadedTables::default())
    }

    /// Like `read_setup`, but does not parse the tables in `loaded` again.
    pub(super) fn complete_setup(&self, loaded: LoadedTables) -> Setup {
        let mut setup = read_setup(&self.project_directory, loaded, compute_correlations, |settings, sheet, design| {
            self.list_setup_reads(settings, sheet, design)
        });
        if self.require_project().is_ok() && !disk::is_writable_directory(&self.project_directory) {
            setup.save_error.get_or_insert(SetupStoreError::ReadOnly.into());
        }
        setup
    }

    /// Returns the reads that a load would count with these tables. Their problems are left for the load to report.
    pub(super) fn list_setup_reads(
        &self,
        settings: &Settings,
        sample_sheet: Option<&SampleSheet>,
        design: Option<&DesignTable>,
    ) -> SetupReads {
        let read_files = &self.find_read_files();
        let state_directory = &self.get_state_directory();
        let query = ReadSourceQuery { read_files, sample_sheet, design, given_units: None, state_directory };
        let mut manifest = LoadManifest::default();
        let mut reader = TableReader {
            directory: &self.project_directory,
            settings,
            stage_cache: &StageCache::default(),
            manifest: &mut manifest,
            diagnostics: &mut Diagnostics::default(),
        };
        let sources = query.resolve_sources(&mut RunFolderLoader::default(), &mut reader).unwrap_or_default();
        let sheet_paths =
            manifest.files.into_iter().map(|file| file.path).filter(|path| !path.ends_with(RUN_INFO_FILE));
        SetupReads {
            file_count: if sources.units.is_empty() && !sources.run_folders.is_empty() {
                0
            } else {
                read_files.paths.len()
            },
            run_folder_paths: sources.run_folders.iter().map(|run| run.path.to_string_lossy().into_owned()).collect(),
            index_sheet_paths: sheet_paths.collect(),
            sample_names: sources.list_sample_names(),
        }
    }

    fn acquire_setup_lock(&self) -> Result<FileLock, Diagnostic> {
        if !disk::is_writable_directory(&self.project_directory) {
            return Err(SetupStoreError::ReadOnly.into());
        }
        let path = self.project_directory.to_string_lossy().into_owned();
        let lock = self.acquire_lock(&self.project_directory, "setup.lock");
        Ok(lock.map_err(|source| SetupStoreError::WriteFailed { path, source })?)
    }

    /// Applies `edit` to the `setup` that the user saw. Returns the changes once they are durable.
    ///
    /// # Errors
    ///
    /// Fails, with no file changed, if the edit is invalid or cannot be written.
    pub fn edit_setup(&self, setup: &Setup, edit: &SetupEdit) -> Result<Vec<FileChange>, Diagnostic> {
        let _lock = self.acquire_setup_lock()?;
        let changes = plan_edit(&self.project_directory, setup, edit)?;
        self.apply_changes(&changes).map(|()| changes)
    }

    /// Restores the bytes from before `changes`, and removes the files that they created.
    ///
    /// # Errors
    ///
    /// Fails, with no file changed, if one of the files has been modified since.
    pub fn revert_setup(&self, changes: &[FileChange]) -> Result<(), Diagnostic> {
        let _lock = self.acquire_setup_lock()?;
        self.apply_changes(&changes.iter().rev().map(reverse_change).collect::<Vec<_>>())
    }

    /// Applies all of `changes` if every file has its `before` content. After a failed write, restores the others.
    fn apply_changes(&self, changes: &[FileChange]) -> Result<(), Diagnostic> {
        for change in changes {
            let path = self.project_directory.join(&change.path);
            let content = path.symlink_metadata().is_ok().then(|| project::read_bytes(&path)).transpose();
            if content.map_err(|error| error.in_file(&format_path(change)))? != change.before {
                return Err(SetupStoreError::Modified { path: format_path(change) }.into());
            }
        }
        for (index, change) in changes.iter().enumerate() {
            if let Err(source) = self.write_change(change) {
                for written in &changes[..index] {
                    _ = self.write_change(&reverse_change(written));
                }
                return Err(SetupStoreError::WriteFailed { path: format_path(change), source }.into());
            }
        }
        Ok(())
    }

    /// Follows a symbolic link, so that its target is replaced and the link is kept.
    fn write_change(&self, change: &FileChange) -> io::Result<()> {
        let path = self.project_directory.join(&change.path);
        match &change.after {
            Some(bytes) => disk::write_durably(&disk::resolve_path(&path), bytes),
            None => std::fs::remove_file(path),
        }
    }

    /// Hashes the names of the directory's entries, and the metadata of those that can change `setup`.
    fn compute_setup_fingerprint(&self, setup: &Setup) -> Fingerprint {
        let mut names = input_files::list_file_names(&self.project_directory).unwrap_or_default();
        names.retain(|name| name != RESULTS_DIRECTORY);
        let paths = names.iter().chain(setup.files.iter().map(|file| &file.path)).chain(&setup.reads.index_sheet_paths);
        let read_version = |name: &String| {
            let metadata = self.project_directory.join(name).metadata().ok()?;
            Some((metadata.len(), metadata.modified().ok()?))
        };
        let versions: Vec<_> = paths.filter(|name| !fastq::is_fastq_name(name)).map(read_version).collect();
        Fingerprint::from_hashable(&(names, versions))
    }

    /// Answers `requests` through `on_response`, and calls `on_saved` as soon as files have changed. Returns when the
    /// channel is disconnected.
    pub fn serve_setup_requests(
        &self,
        requests: &Receiver<SetupRequest>,
        on_saved: impl Fn(),
        on_response: impl Fn(SetupResponse),
    ) {
        let (mut undo_stack, mut is_watching) = (Vec::new(), false);
        let (mut setup, mut fingerprint) = (Arc::new(Setup::default()), Fingerprint::default());
        loop {
            let result = match requests.recv_timeout(if is_watching { POLL_INTERVAL } else { Duration::MAX }) {
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) if fingerprint == self.compute_setup_fingerprint(&setup) => continue,
                Err(RecvTimeoutError::Timeout) => Ok(SetupOutcome::Changed),
                Ok(SetupRequest::StopWatching) => {
                    is_watching = false;
                    continue;
                }
                Ok(SetupRequest::StartWatching) => {
                    is_watching = true;
                    Ok(SetupOutcome::Read)
                }
                Ok(SetupRequest::Edit(displayed, edit)) => self.edit_setup(&displayed, &edit).map(|changes| {
                    let paths = changes.iter().map(format_path).collect();
                    undo_stack.extend((!changes.is_empty()).then_some(changes));
                    SetupOutcome::Saved(paths)
                }),
                Ok(SetupRequest::Undo) => (undo_stack.last().map_or(Ok(()), |changes| self.revert_setup(changes)))
                    .map(|()| SetupOutcome::Reverted(undo_stack.pop().iter().flatten().map(format_path).collect())),
            };
            let outcome = result.unwrap_or_else(SetupOutcome::Failed);
            if matches!(outcome, SetupOutcome::Saved(_) | SetupOutcome::Reverted(_)) {
                on_saved();
            }
            // The fingerprint precedes the read, so that a write during the read causes another one.
            fingerprint = self.compute_setup_fingerprint(&setup);
            let previous = std::mem::replace(&mut setup, Arc::new(self.read_setup()));
            if outcome != SetupOutcome::Changed || setup != previous {
                on_response(SetupResponse { setup: Arc::clone(&setup), outcome });
            }
        }
    }
}
