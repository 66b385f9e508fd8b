//! MAUDE (de Boer et al. 2020): each guide's mean expression, from its reads in the bins of a sort.

pub mod bins;
mod enrichment;
mod fit;
mod groups;
mod likelihood;
mod search;
mod sort;
mod windows;
mod z_scores;

pub use enrichment::{BinEnrichments, EnrichmentGrid};
pub use fit::{Flags, SortFit};
pub use groups::{GroupTest, compute_percent_expression, is_reproducible, test_elements, test_windows};
pub use likelihood::{BinCounts, Likelihood};
pub use search::MaximumSearch;
pub use sort::{EmptySamplesWarning, SortCounts, SortError};
pub use windows::Windows;
pub use z_scores::{GuideZScores, MIN_CONTROL_COUNT};
