//! Simulates an Illumina run folder, cycle by cycle.

mod clusters;
mod formats;
mod writer;

pub use writer::{RUN_DIRECTORY, RunSpec, SimulatedRun};
