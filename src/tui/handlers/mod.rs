//! The implementations of the commands, grouped by the part of the state that they modify.

pub mod choice_list;
pub mod cursor;
pub mod edits;
pub mod export;
pub mod jump;
pub mod locus;
pub mod navigation;
pub mod probe;
pub mod prompt;
pub mod query;
pub mod refresh;
pub mod setup;
mod setup_cursor;
