//! Interprets a project directory that may not load, and plans the file changes that correct it. Writes nothing.

mod bin_rows;
mod contrast_renaming;
mod design_matrix;
mod design_reader;
mod directory;
mod edits;
mod error;
mod guide_reader;
mod loaded_tables;
mod reader;
mod sample_rows;
mod settings_document;

pub use directory::FileChange;
pub use edits::plan_edit;
pub use loaded_tables::LoadedTables;
pub use reader::read_setup;
