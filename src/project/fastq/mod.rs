//! Finds a project's read files, and groups them into samples.

mod discovery;
mod file_name;
mod grouping;
mod name_resolution;
mod nanopore_names;
mod pools;

pub use discovery::{DiscoveredReadFiles, discover_read_files, is_completion_marker};
pub use file_name::is_fastq_name;
pub use grouping::group_files;
pub use nanopore_names::is_nanopore_batch;
pub use pools::{pair_mate_paths, split_pools};
