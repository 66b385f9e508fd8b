//! Tests whether the genes of each set are concentrated at the top of a ranking.

mod null;
mod running_sum;
mod set_test;

pub use set_test::{EnrichmentMethod, SetResult, test_gene_sets};
