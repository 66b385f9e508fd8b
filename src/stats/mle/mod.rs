//! MAGeCK-MLE (Li et al. 2015): each gene's effect on growth, from a negative binomial model of its guides.

pub mod copy_number;
mod data;
mod dispersion;
mod efficiency;
mod fit;
mod information;
pub mod normalization;
mod outliers;
mod permutation;
mod profile;
mod solver;
mod wald;

pub use fit::{Estimates, GrowthFit};
pub use permutation::{PermutationTest, run_permutation_tests};
pub use profile::{ProfileLikelihood, profile_guide_likelihood};
