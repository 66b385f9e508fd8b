//! Edits the files that hold a project's reviews.

use std::path::PathBuf;

use super::project_paths::ProjectPaths;
use super::table_store::StoredTable;
use crate::model::{Diagnostic, Review};
use crate::project::input_files::{InputFileRole, InputFiles};
use crate::project::reviews::edit_reviews;

pub(super) const REVIEWS: StoredTable = StoredTable { role: InputFileRole::Reviews, stem: "reviews" };

impl ProjectPaths {
    /// Returns the reviews file in the `--out` directory, which applies in addition to the one in `project_files`.
    pub(super) fn find_output_reviews(&self, project_files: &InputFiles) -> Result<Option<PathBuf>, Diagnostic> {
        self.find_output_table(REVIEWS, project_files.get_path(InputFileRole::Reviews))
    }

    /// Adds and removes reviews. Returns the entries of `added` that were new, once the edit is durable.
    ///
    /// # Errors
    ///
    /// Fails if a file cannot be parsed or replaced, or is also another input.
    pub fn edit_reviews(&self, added: &[Review], removed: &[Review]) -> Result<Vec<Review>, Diagnostic> {
        self.edit_table(REVIEWS, added, removed, edit_reviews)
    }
}
