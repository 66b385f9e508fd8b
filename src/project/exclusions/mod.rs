//! The guides and samples that the user excluded.

mod matching;
mod rows;

pub use matching::match_entries;
pub use rows::{edit_entries, read_exclusions};
