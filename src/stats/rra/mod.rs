//! MAGeCK's robust rank aggregation (Li et al. 2014): compares two groups of samples guide by guide, and scores each
//! gene by the ranks of its guides.

mod adjustment;
mod binomial;
mod comparison;
mod copy_number;
mod counts;
mod design_groups;
mod error;
mod gene_test;
mod guide_test;
mod null_distribution;
mod options;
mod ranking;
mod uniform_test;
mod variance_model;

pub use comparison::{Comparison, ComparisonInputs};
pub use counts::SampleGroups;
pub use design_groups::find_sample_groups;
pub use error::RraError;
pub use gene_test::{DirectionResult, GeneResults};
pub use guide_test::GuideResult;
pub use options::{FoldChangeMethod, MAX_NULL_GUIDE_COUNT, RraOptions, ZeroFilter};
pub use ranking::Direction;
pub use uniform_test::UniformRankTest;
