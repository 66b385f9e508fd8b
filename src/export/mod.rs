//! Writes tables and figures to files. Independent of the terminal.

mod error;
mod file_name;
mod manifest;
mod markup;
mod multiqc;
pub mod output_files;
pub mod report;
pub mod results;
pub mod results_directory;
pub mod rra;
pub mod svg;
mod tracks;
pub mod tsv;
pub mod workbook;

pub use error::SaveError;
pub use file_name::sanitize_file_stem;
