//! A project directory with pending changes, which later reads observe.

use std::path::{Path, PathBuf};

use super::error::SetupEditError;
use super::settings_document::SettingsDocument;
use crate::disk::OverwriteGuard;
use crate::model::{Diagnostic, Diagnostics, InputFileRole, Settings};
use crate::project::file_reader::read_bytes;
use crate::project::input_files::{self, InputFiles, SETTINGS_FILE};
use crate::project::settings::read_settings;
use crate::project::table::{Column, EditableTable, FileContent, InputTable, TableDraft};

/// The content of a file before and after an edit. `None` means that the file does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    /// Relative to the project directory, unless it is absolute.
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// The files of a project as they would be after `changes`.
pub struct SetupDirectory<'a> {
    pub root: &'a Path,
    pub file_names: Vec<String>,
    /// The defaults until `load_settings` succeeds.
    pub settings: Settings,
    pub files: InputFiles,
    changes: Vec<FileChange>,
}

impl<'a> SetupDirectory<'a> {
    /// Lists `root`, and assigns roles by name.
    pub fn list_files(root: &'a Path) -> Result<Self, Diagnostic> {
        let file_names = input_files::list_file_names(root)?;
        let (settings, files) = Default::default();
        let mut directory = Self { root, file_names, settings, files, changes: Vec::new() };
        directory.assign_roles();
        Ok(directory)
    }

    fn assign_roles(&mut self) {
        self.files = InputFiles::assign_roles(&self.file_names, &self.settings, &mut Diagnostics::default());
    }

    /// Returns the path of the settings file and its content, which is empty if there is none.
    fn read_settings_file(&self) -> Result<(PathBuf, Vec<u8>), Diagnostic> {
        Ok(match input_files::find_settings_file(&self.file_names)? {
            Some(path) => (path.to_owned(), self.read_file(path)?),
            None => (SETTINGS_FILE.into(), Vec::new()),
        })
    }

    /// Parses the settings file, and assigns the roles again.
    pub fn load_settings(&mut self) -> Result<(), Diagnostic> {
        let (path, bytes) = self.read_settings_file()?;
        self.settings = read_settings(FileContent::new(&path.to_string_lossy(), &bytes))?;
        self.assign_roles();
        Ok(())
    }

    pub fn read_settings_document(&self) -> Result<SettingsDocument, Diagnostic> {
        let (path, bytes) = self.read_settings_file()?;
        SettingsDocument::read_content(FileContent::new(&path.to_string_lossy(), &bytes))
    }

    fn read_file(&self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        match self.changes.iter().find(|change| change.path == path) {
            Some(change) => Ok(change.after.clone().unwrap_or_default()),
            None => read_bytes(&self.root.join(path)).map_err(|error| error.in_file(&path.to_string_lossy())),
        }
    }

    /// Passes the file that has `role` to `parse`. Returns `None` if there is no such file.
    pub fn parse_table<T>(
        &self,
        role: InputFileRole,
        parse: impl FnOnce(FileContent) -> Result<T, Diagnostic>,
    ) -> Result<Option<T>, Diagnostic> {
        let Some(path) = self.files.get_path(role) else { return Ok(None) };
        let (name, bytes) = (path.to_string_lossy(), self.read_file(path)?);
        parse(FileContent { name: &name, bytes: &bytes, sheet_name: role.get_sheet_name(&self.settings) }).map(Some)
    }

    /// Records that `edited` replaces `original`, which is empty if the file is new.
    fn record_change(&mut self, path: PathBuf, original: Vec<u8>, edited: Vec<u8>) {
        if let Some(change) = self.changes.iter_mut().find(|change| change.path == path) {
            change.after = Some(edited);
        } else if edited != original {
            let before = self.root.join(&path).exists().then_some(original);
            self.file_names.extend(before.is_none().then(|| path.to_string_lossy().into_owned()));
            self.changes.push(FileChange { path, before, after: Some(edited) });
        }
        self.assign_roles();
    }

    /// Applies `edit` to the settings file, which is created if needed. Fails unless the result is valid.
    pub fn edit_settings(
        &mut self,
        edit: impl FnOnce(&mut SettingsDocument) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (path, original) = self.read_settings_file()?;
        let mut document = SettingsDocument::read_content(FileContent::new(&path.to_string_lossy(), &original))?;
        edit(&mut document)?;
        self.record_change(path, original, document.encode_bytes());
        self.load_settings()
    }

    /// Applies `edit` to the table that has `role`. Without one, it starts from a new `.tsv` file with `columns`.
    pub fn edit_table(
        &mut self,
        role: InputFileRole,
        columns: &[Column],
        edit: impl FnOnce(&InputTable, &mut TableDraft) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let key = role.get_key();
        let (path, original) = match self.files.get_path(role) {
            Some(path) => (path.to_owned(), self.read_file(path)?),
            None => (self.reserve_default_path(role)?, Vec::new()),
        };
        let other_inputs = self.files.paths_by_role.iter().filter(|(other, _)| **other != role);
        OverwriteGuard::new(other_inputs.map(|(_, path)| self.root.join(path)))
            .check_output(&self.root.join(&path))
            .map_err(|refusal| SetupEditError::OverwritesInput { key, refusal })?;
        let name = path.to_string_lossy().into_owned();
        let content = FileContent { name: &name, bytes: &original, sheet_name: role.get_sheet_name(&self.settings) };
        let table = EditableTable::read(content, columns)?;
        let mut draft = TableDraft::from_table(table.get_table());
        edit(table.get_table(), &mut draft)?;
        let edited = table.encode_draft(draft)?;
        self.record_change(path, original, edited);
        Ok(())
    }

    /// Returns the name of a new file for `role`, and removes a setting that disables the role. Fails if an existing
    /// file would then have or contest the role.
    fn reserve_default_path(&mut self, role: InputFileRole) -> Result<PathBuf, Diagnostic> {
        let key = role.get_key();
        if let Some(name) = self.file_names.iter().find(|name| role.matches_name(name)) {
            return Err(SetupEditError::UnassignedFile { path: name.clone(), key }.into());
        }
        self.remove_setting("files", key)?;
        Ok(format!("{key}.tsv").into())
    }

    pub fn remove_setting(&mut self, table: &str, key: &str) -> Result<(), Diagnostic> {
        self.edit_settings(|document| {
            document.remove_key(table, key);
            Ok(())
        })
    }

    pub fn into_changes(mut self) -> Vec<FileChange> {
        self.changes.retain(|change| change.before != change.after);
        self.changes
    }
}
