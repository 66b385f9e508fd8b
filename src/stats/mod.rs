//! The statistics, as pure functions of their inputs. They do no I/O, and return typed values instead of text.

pub mod enrichment;
pub mod evaluate;
pub mod exploration;
pub mod hits;
pub mod maude;
pub mod mle;
pub mod numeric;
pub mod qc;
pub mod rra;
