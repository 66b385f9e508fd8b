//! Counts guides in sequencing reads, incrementally while the input files grow. Independent of statistics.
//!
//! Each step has its own module, and `source_counter` runs them in order for one source:
//!
//! | Step | Module |
//! |---|---|
//! | Change detection | `tracked_file` |
//! | Decompression and parsing | `fastq` and `alignment`, behind the trait in `source` |
//! | Joining mates and index reads | `synchronized` |
//! | Layout inference | `read_layout`, which combines `layout_inference`, `constructs` and `demultiplexing` |
//! | Demultiplexing, matching and counting | `accumulator`, with `demultiplexing`, `read_matcher` and `matching` |
//! | Caching | `cache` |
//!
//! `counter` schedules all sources, `mates` selects those of a pair, and `samples` and `pools` combine their counts.
//! `run_folder` replaces the first three steps and the cache for Illumina's base calls.

mod accumulator;
mod alignment;
mod batch;
mod cache;
mod checksum;
mod completion;
mod config;
mod constructs;
mod counted_source;
mod counter;
mod counts;
mod demultiplexing;
mod fastq;
mod layout_inference;
mod matching;
mod mates;
mod pools;
mod read_layout;
mod read_matcher;
mod run_folder;
mod samples;
mod second_guide;
mod sequence_counts;
mod source;
mod source_counter;
mod synchronized;
#[cfg(test)]
mod test_support;
mod tracked_file;
mod trim_notice;

pub use cache::CountCache;
pub use completion::Completion;
pub use config::CountConfig;
pub use constructs::LibraryIndex;
pub use counter::{ReadCounter, read_first_header};
pub use matching::GuideIndex;
#[cfg(feature = "test-support")]
pub use matching::reverse_complement;
#[cfg(feature = "test-support")]
pub use run_folder::{DecodedRead, decode_run_folder};
pub use samples::CountResult;
pub use second_guide::{SecondGuide, WindowOrigin};
