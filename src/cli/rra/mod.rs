//! `guidewatch test`, with the flags and the output files of `mageck test`.

mod arguments;
mod command;
mod comparisons;
mod extra_parameters;

pub use arguments::{TestArgs, UNSUPPORTED_FLAGS};
