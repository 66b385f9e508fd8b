//! Matches reads against the library's sequences, with at most one mismatch, insertion or deletion.

mod flank;
mod hash_tables;
mod indel_matcher;
mod index;
mod library_trims;
mod matcher;
mod outcome;
mod packed;
mod sequence_table;

pub use flank::MAX_FLANK_LENGTH;
pub use indel_matcher::IndelMatcher;
pub use index::GuideIndex;
pub use matcher::Matcher;
pub use outcome::{MatchKind, MatchOutcome};
pub use packed::{PackedSequence, reverse_complement};
pub use sequence_table::SequenceTable;
