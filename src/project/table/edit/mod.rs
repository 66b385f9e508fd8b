//! Appends and removes rows of a user's table in its own format, and leaves the rest of the file unchanged.

mod cell_edit;
mod draft;
mod editable_table;
#[cfg(test)]
mod tests;
mod text;
mod workbook;

pub use draft::TableDraft;
pub use editable_table::{Column, EditableTable, NewRow, Presence};
