//! Dual-guide constructs, whose two spacers are in one read or in two mates.

mod index;
mod inference;

pub use index::{ConstructIndex, LibraryIndex};
pub use inference::infer_spacer_layouts;
