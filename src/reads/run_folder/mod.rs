//! Counts guides in the base calls of an Illumina run folder, while the instrument writes them.
//!
//! | Step | Module |
//! |---|---|
//! | Finding the files that are usable | `listing`, `tile_store` |
//! | Decoding | `tile_reader`, with `filter`, `cycle_reader`, `cbcl`, `bgzf` and `byte_stream` |
//! | Transposing cycles to reads | `read_block` |
//! | Choosing the layout and the cycles to read | `planner`, `plan` |
//! | Counting and caching tiles | `pool_counter`, `tile_counts` |
//! | Progress and completion | `run_counter`, `completion` |

mod bgzf;
mod byte_stream;
mod cbcl;
mod completion;
mod cycle_reader;
mod error;
mod filter;
mod listing;
mod plan;
mod planner;
mod pool_counter;
mod read_block;
mod run_counter;
#[cfg(feature = "test-support")]
mod test_support;
mod tile_counts;
mod tile_reader;
mod tile_store;

pub use run_counter::RunCounter;
#[cfg(feature = "test-support")]
pub use test_support::{DecodedRead, decode_run_folder};
