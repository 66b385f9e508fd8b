//! The errors and warnings of saving outputs.

use std::io;
use std::path::PathBuf;

use crate::disk::OverwriteError;

/// Why outputs were not written.
#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    /// An output would replace a file that must be kept.
    #[error(transparent)]
    Refused(#[from] OverwriteError),
    /// A file operation failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A result file that the user edited was renamed instead of replaced.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("its content differs from what run.json records, so it is kept as {}", .backup_path.display())]
#[diagnostic(code(export::edited_result), severity(Warning), help("Edit a copy, since each run replaces the results"))]
pub(super) struct EditedResultWarning {
    pub(super) backup_path: PathBuf,
}
