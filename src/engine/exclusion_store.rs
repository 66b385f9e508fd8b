//! Edits the files that hold a project's exclusions.

use std::path::PathBuf;

use super::project_paths::ProjectPaths;
use super::table_store::StoredTable;
use crate::model::{Diagnostic, Exclusion};
use crate::project::exclusions::edit_entries;
use crate::project::input_files::{InputFileRole, InputFiles};

pub(super) const EXCLUSIONS: StoredTable = StoredTable { role: InputFileRole::Exclusions, stem: "exclusions" };

impl ProjectPaths {
    /// Returns the exclusions file in the `--out` directory, which applies in addition to the one in `project_files`.
    pub(super) fn find_output_exclusions(&self, project_files: &InputFiles) -> Result<Option<PathBuf>, Diagnostic> {
        self.find_output_table(EXCLUSIONS, project_files.get_path(InputFileRole::Exclusions))
    }

    /// Adds and removes exclusions in the current content of the files, so that concurrent edits are kept.
    /// Returns the entries of `added` that were new, once the edit is durable.
    ///
    /// # Errors
    ///
    /// Fails if a file cannot be parsed or replaced, or is also another input.
    pub fn edit_exclusions(&self, added: &[Exclusion], removed: &[Exclusion]) -> Result<Vec<Exclusion>, Diagnostic> {
        self.edit_table(EXCLUSIONS, added, removed, |source, added, removed| {
            edit_entries(source, added, removed).map(|edit| (edit.bytes, edit.added))
        })
    }
}
