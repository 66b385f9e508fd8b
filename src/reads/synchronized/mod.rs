//! Reads the files of one source in step (R1, R2, I1 and I2, or interleaved mates), while they grow at different rates.

mod member;
mod names;
mod queue;
mod source;

pub use member::Member;
pub use source::{SynchronizedCheckpoint, SynchronizedSource};
