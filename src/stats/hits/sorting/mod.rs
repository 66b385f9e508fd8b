//! Guide effects in a sorting screen, in SDs of expression.
//!
//! MAUDE weights a bin by its reads, although a rare bin that was sequenced deeply contains few cells. Here each
//! sample is weighted by its effective cell count, the guide's abundance is profiled out, and a pseudocount acts as
//! a prior of no effect. `docs/methods.md` states the model.

mod contrast;
mod replicate;
mod sample_weights;
#[cfg(test)]
mod tests;

pub use contrast::combine_replicates;
pub use replicate::{Replicate, pool_screen};
