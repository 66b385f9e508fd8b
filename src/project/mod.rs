//! Finds, reads and validates a project's inputs. Knows nothing of statistics or of the screen.

mod aliases;
mod annotation;
mod assembly;
pub mod bed;
pub mod bins;
mod contrast;
mod controls;
pub mod counts;
pub mod design;
pub mod exclusions;
mod experiments;
mod failed_samples;
pub mod fastq;
pub mod guides;
pub mod input_files;
pub mod library;
pub mod reviews;
mod sample_names;
mod sample_selector;
pub mod sample_sheet;
pub mod scaffold;
pub mod scores;
pub mod settings;
pub mod table;

use std::io::Read;
use std::path::Path;

pub use assembly::{ProjectSources, assemble_project};

use crate::disk::FileMetadata;
use crate::model::Diagnostic;
use table::{FileContent, InputTable};

/// A list of guide ids or gene names.
pub fn read_name_list(source: FileContent) -> Result<Vec<String>, Diagnostic> {
    InputTable::read_list(source, &[aliases::GUIDE, aliases::TARGET])
}

/// A table's content.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let unreadable =
        |error| Diagnostic::error(format!("the file cannot be read: {error}"), "Check its path and permissions");
    let (mut file, stamp) = FileMetadata::open_file(path).map_err(unreadable)?;
    table::check_table_size(stamp.size)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    Ok(bytes)
}

/// Reads and parses one file.
pub fn read_file<T>(path: &Path, parse: impl FnOnce(FileContent) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    let name = path.to_string_lossy();
    parse(FileContent { name: &name, bytes: &read_bytes(path).map_err(|error| error.in_file(&name))? })
}
