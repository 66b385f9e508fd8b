//! Reads input files from disk.

use std::io::{self, Read};
use std::path::Path;

use super::aliases;
use super::table::{FileContent, InputTable, check_table_size};
use crate::disk::FileMetadata;
use crate::model::Diagnostic;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("the file cannot be read: {0}")]
#[diagnostic(code(files::unreadable_file), help("Check its path and permissions"))]
struct UnreadableFileError(io::Error);

/// Returns the content of the file at `path`. A file above the size limit for tables is rejected before it is read.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let (mut file, metadata) = FileMetadata::open_file(path).map_err(UnreadableFileError)?;
    check_table_size(metadata.size)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(UnreadableFileError)?;
    Ok(bytes)
}

/// Reads the file at `path` and passes it to `parse`.
pub fn read_file<T>(path: &Path, parse: impl FnOnce(FileContent) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    read_sheet(path, None, parse)
}

/// As [`read_file`]. If the file is a workbook, `sheet_name` selects its table.
pub fn read_sheet<T>(
    path: &Path,
    sheet_name: Option<&str>,
    parse: impl FnOnce(FileContent) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let name = path.to_string_lossy();
    let bytes = read_bytes(path).map_err(|error| error.in_file(&name))?;
    parse(FileContent { name: &name, bytes: &bytes, sheet_name })
}

/// Parses a list of guide ids or gene names.
pub fn read_name_list(content: FileContent) -> Result<Vec<String>, Diagnostic> {
    InputTable::read_list(content, &[aliases::GUIDE, aliases::TARGET])
}
