//! Locates the files of a table that records the user's decisions, and replaces them durably under a lock.

use std::io;
use std::path::{Path, PathBuf};

use super::project_paths::ProjectPaths;
use crate::disk::{self, OverwriteError, OverwriteGuard};
use crate::model::{Diagnostic, Diagnostics, Settings};
use crate::project::input_files::{self, InputFileRole, InputFiles};
use crate::project::{self, table::FileContent};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum TableStoreError {
    #[error("{stem} cannot be saved: {refusal}")]
    #[diagnostic(code(engine::table_overwrites_input), help("Keep the {stem} in a separate file"))]
    OverwritesInput { stem: &'static str, refusal: OverwriteError },
    #[error("{stem} cannot be saved: the file does not exist")]
    #[diagnostic(code(engine::table_file_missing), help("Create it, or correct the link or the path under [files]"))]
    MissingFile { stem: &'static str },
}

/// A table that is stored in the project and, where that is read-only, in the `--out` directory. Both files apply.
#[derive(Debug, Clone, Copy)]
pub(super) struct StoredTable {
    pub role: InputFileRole,
    /// The file name without its extension.
    pub stem: &'static str,
}

impl StoredTable {
    /// Returns whether a file called `name` is this table in a directory that has no settings.
    pub(super) fn matches_file_name(self, name: &str) -> bool {
        let files = InputFiles::assign_roles(&[name.to_owned()], &Settings::default(), &mut Diagnostics::default());
        files.get_path(self.role).is_some()
    }

    /// Returns the table's path relative to `directory`, or `None` if no file has its role.
    fn find_file(self, directory: &Path, settings: &Settings) -> Result<Option<PathBuf>, Diagnostic> {
        let mut names = input_files::list_file_names(directory)?;
        names.retain(|name| input_files::split_extension(name).is_some_and(|(stem, _)| stem == self.stem));
        let mut diagnostics = Diagnostics::default();
        let path = InputFiles::assign_roles(&names, settings, &mut diagnostics).paths_by_role.remove(&self.role);
        match diagnostics.iter().next() {
            Some(error) if path.is_none() => Err(error.clone().in_file(&directory.to_string_lossy())),
            _ => Ok(path),
        }
    }
}

/// One file of a [`StoredTable`], which may not exist yet.
pub(super) struct TableFile<'a> {
    paths: &'a ProjectPaths,
    table: StoredTable,
    /// The path as the project names it, which may be a symbolic link.
    path: PathBuf,
    /// Whether `[files]` or a directory entry names `path`. Otherwise a missing file is an empty table.
    is_named: bool,
    guard: OverwriteGuard,
}

impl ProjectPaths {
    /// Returns the absolute path of the table's file in the `--out` directory, unless that is `project_file` too.
    pub(super) fn find_output_table(
        &self,
        table: StoredTable,
        project_file: Option<&Path>,
    ) -> Result<Option<PathBuf>, Diagnostic> {
        let resolve_path = |path: &Path| path.canonicalize().ok();
        let output_directory = self.output_directory.as_deref().and_then(resolve_path);
        let is_separate = |directory: &PathBuf| Some(directory) != resolve_path(&self.project_directory).as_ref();
        let Some(directory) = output_directory.filter(is_separate).filter(|directory| directory.is_dir()) else {
            return Ok(None);
        };
        let project_file = project_file.and_then(|path| resolve_path(&self.project_directory.join(path)));
        let path = table.find_file(&directory, &Settings::default())?.map(|name| directory.join(name));
        Ok(path.filter(|path| project_file.is_none() || resolve_path(path) != project_file))
    }

    /// Adds `added` to the table's first file and removes `removed` from every file, by calling `edit_rows` on the
    /// current content of each. Returns the entries that `edit_rows` reports as new.
    pub(super) fn edit_table<T>(
        &self,
        table: StoredTable,
        added: &[T],
        removed: &[T],
        edit_rows: impl Fn(FileContent, &[T], &[T]) -> Result<(Option<Vec<u8>>, Vec<T>), Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut new_entries = Vec::new();
        for (file_index, file) in self.list_table_files(table)?.iter().enumerate() {
            let added = if file_index == 0 { added } else { &[] };
            if !added.is_empty() || !removed.is_empty() {
                new_entries.extend(file.edit_content(|content| edit_rows(content, added, removed))?);
            }
        }
        Ok(new_entries)
    }

    /// Returns the table's files as the project names them now. New rows go to the first.
    pub(super) fn list_table_files(&self, table: StoredTable) -> Result<Vec<TableFile<'_>>, Diagnostic> {
        self.require_project().map_err(|error| self.build_save_error(table.stem, &self.project_directory, &error))?;
        let names = input_files::list_file_names(&self.project_directory)?;
        let settings_file = input_files::find_settings_file(&names)?;
        let read_settings =
            |name| project::read_file(&self.project_directory.join(name), project::settings::read_settings);
        let settings = settings_file.map(read_settings).transpose()?.unwrap_or_default();

        let mut other_inputs = InputFiles::assign_roles(&names, &settings, &mut Diagnostics::default());
        other_inputs.paths_by_role.remove(&table.role);
        let read_files = self.find_read_files().paths;
        let input_paths = other_inputs.iter_paths().chain(settings_file).chain(read_files.iter().map(PathBuf::as_path));
        let guard = OverwriteGuard::new(input_paths.map(|path| self.project_directory.join(path)));

        let build_file = |directory: &Path, named_path: Option<PathBuf>| {
            let is_named = named_path.is_some();
            let path = named_path.unwrap_or_else(|| directory.join(format!("{}.tsv", table.stem)));
            TableFile { paths: self, table, path, is_named, guard: guard.clone() }
        };
        let project_name = table.find_file(&self.project_directory, &settings)?;
        let output_path = self.find_output_table(table, project_name.as_deref())?;
        let project_file =
            build_file(&self.project_directory, project_name.map(|name| self.project_directory.join(name)));
        let project_path = project_file.resolve_path();
        let directory = disk::get_parent_directory(&project_path);
        let is_writable = disk::is_writable_directory(directory) && !project::illumina::is_run_folder(directory);
        Ok(match &self.output_directory {
            Some(directory) if !is_writable => vec![build_file(directory, output_path), project_file],
            Some(directory) if output_path.is_some() => vec![project_file, build_file(directory, output_path)],
            _ => vec![project_file],
        })
    }
}

impl TableFile<'_> {
    /// Follows symbolic links, so that the target is replaced and the link is kept.
    fn resolve_path(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| self.path.clone())
    }

    /// Passes the file's current content to `edit`, and replaces it with the bytes that `edit` returns, if any.
    /// Returns once those are on stable storage.
    pub(super) fn edit_content<T>(
        &self,
        edit: impl FnOnce(FileContent) -> Result<(Option<Vec<u8>>, T), Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let (name, stem) = (self.path.to_string_lossy(), self.table.stem);
        self.guard.check_output(&self.path).map_err(|refusal| TableStoreError::OverwritesInput { stem, refusal })?;
        let target_path = self.resolve_path();
        let directory = disk::get_parent_directory(&target_path);
        if self.is_named && !target_path.exists() {
            return Err(Diagnostic::from(TableStoreError::MissingFile { stem }).in_file(&name));
        }
        // The lock is beside the target, because several projects may share one file. A failure to acquire it is
        // reported only if there is something to write.
        let lock = self.paths.acquire_lock(directory, &format!("{stem}.lock"));
        let is_new = !self.is_named && !target_path.exists();
        let original = if is_new {
            Vec::new()
        } else {
            project::read_bytes(&target_path).map_err(|error| error.in_file(&name))?
        };
        let (edited, result) = edit(FileContent::new(&name, &original))?;
        let Some(bytes) = edited else { return Ok(result) };
        let write_file = || -> io::Result<()> {
            let _lock = lock?;
            disk::write_durably(&target_path, &bytes)?;
            // The `--out` directory may be as new as the file.
            if is_new { disk::sync_ancestor_directories(directory) } else { Ok(()) }
        };
        write_file().map(|()| result).map_err(|error| {
            self.paths.build_save_error(stem, directory, &self.paths.require_project().err().unwrap_or(error))
        })
    }
}
