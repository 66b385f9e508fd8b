//! Fits the mean of every guide in one experiment, and flags unreliable fits.

use bitflags::bitflags;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::enrichment::EnrichmentGrid;
use super::search::{LikelihoodMaxima, MaximumSearch};
use super::sort::SortCounts;
use crate::stats::numeric::{normal, summary};

/// With fewer reads in all bins together, or in the unsorted sample, the default pseudocounts dominate a guide's fit.
const MIN_SORTED_READS: f64 = 30.0;
const MIN_UNSORTED_READS: f64 = 10.0;
/// The squared coefficient of variation that the goodness-of-fit test allows a bin, beyond counting noise.
const BIN_OVERDISPERSION: f64 = 0.02;
/// The significance level of that test: the fraction of well-fitted guides that get `Flags::POOR_FIT`.
const POOR_FIT_RATE: f64 = 1e-4;
/// A guide is dominant above this fraction of a sample's reads, unless the library has at most
/// `MAX_SMALL_LIBRARY_SIZE` guides.
const DOMINANT_READ_FRACTION: f64 = 0.25;
const MAX_SMALL_LIBRARY_SIZE: usize = 20;
/// A mean within this many SDs of a limit of the search is at that limit.
const BOUND_TOLERANCE: f64 = 1e-6;
/// The log-likelihood difference between two maxima that is attributed to sampling noise.
const SECONDARY_MAXIMUM_MARGIN: f64 = 5.0;

bitflags! {
    /// Reasons to distrust a guide's fit.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Flags: u8 {
        /// The mean is at a limit of the search.
        const BOUND = 1;
        /// The likelihood has a competing local maximum.
        const TWO_MODES = 1 << 1;
        /// The pseudocounts dominate the fit.
        const FEW_READS = 1 << 2;
        /// The goodness-of-fit test rejects the model.
        const POOR_FIT = 1 << 3;
        /// The guide has over a quarter of a sample's reads.
        const DOMINANT = 1 << 4;
        /// A count is missing.
        const MISSING = 1 << 5;
    }
}

/// The maximum-likelihood fit of one guide. Its numbers are NaN if it has a count in fewer than 2 samples.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GuideFit {
    /// In SDs of expression.
    pub mean: f64,
    /// At `mean`, up to a constant.
    pub log_likelihood: f64,
    /// The goodness-of-fit statistic of the bin counts, scaled by that of the experiment's median guide.
    pub chi_squared: f32,
    pub flags: Flags,
}

/// One experiment's counts, with the fit of each guide.
#[derive(Debug, Serialize, Deserialize)]
pub struct SortFit {
    pub sort: SortCounts,
    pub guides: Vec<GuideFit>,
}

impl SortFit {
    /// Fits every guide of `sort`.
    pub fn new(sort: SortCounts) -> Self {
        let grid = EnrichmentGrid::new(&sort.list_bins(), sort.limits);
        let mut guides: Vec<GuideFit> = ((0..sort.guide_count()).into_par_iter().with_min_len(1024))
            .map_init(|| MaximumSearch::new(&grid), |search, guide| fit_guide(&sort, guide, search))
            .collect();
        // With 2 samples the model is saturated, and has no goodness-of-fit test.
        if let Ok(null_distribution) = ChiSquared::new(count_degrees_of_freedom(&sort)) {
            let median = summary::compute_median(guides.iter().map(|fit| f64::from(fit.chi_squared)));
            // The scale is at least 1, so that data with less noise than `BIN_OVERDISPERSION` inflate no statistic.
            let scale = (median / null_distribution.inverse_cdf(0.5)).max(1.0) as f32;
            let critical_value = null_distribution.inverse_cdf(1.0 - POOR_FIT_RATE) as f32;
            for fit in &mut guides {
                fit.chi_squared /= scale;
                fit.flags.set(Flags::POOR_FIT, fit.chi_squared > critical_value);
            }
        }
        Self { sort, guides }
    }

    /// Returns the goodness-of-fit statistic of `guide` as a z-score, if it has `Flags::POOR_FIT`.
    pub fn compute_poor_fit_z_score(&self, guide: usize) -> Option<f64> {
        let fit = self.guides[guide];
        (fit.flags.contains(Flags::POOR_FIT)).then(|| {
            normal::convert_chi_squared_to_z_score(fit.chi_squared.into(), count_degrees_of_freedom(&self.sort))
        })
    }
}

/// One per sample, less the mean and the abundance.
fn count_degrees_of_freedom(sort: &SortCounts) -> f64 {
    sort.iter_samples().count() as f64 - 2.0
}

fn fit_guide(sort: &SortCounts, guide: usize, search: &mut MaximumSearch) -> GuideFit {
    let Some(likelihood) = sort.build_likelihood(guide) else {
        return GuideFit { mean: f64::NAN, log_likelihood: f64::NAN, chi_squared: f32::NAN, flags: Flags::MISSING };
    };
    let maxima = search.find_maxima(&likelihood);
    let fitted_counts = likelihood.iter_observed_and_expected(&search.best_enrichments);

    let sorted_reads: f64 = sort.bins.iter().map(|bin| bin.reads.sample.counts[guide].max(0.0)).sum();
    let has_few_unsorted_reads =
        sort.unsorted.as_ref().is_some_and(|unsorted| unsorted.sample.counts[guide] < MIN_UNSORTED_READS);
    let is_dominant = sort.guide_count() > MAX_SMALL_LIBRARY_SIZE
        && sort.iter_samples().any(|sample| sample.counts[guide] > DOMINANT_READ_FRACTION * sample.total_count);
    let mut flags = Flags::empty();
    flags.set(Flags::BOUND, sort.limits.iter().any(|limit| (limit - maxima.best.mean).abs() < BOUND_TOLERANCE));
    flags.set(Flags::TWO_MODES, has_close_secondary_maximum(&maxima, fitted_counts.clone()));
    flags.set(Flags::FEW_READS, sorted_reads < MIN_SORTED_READS || has_few_unsorted_reads);
    flags.set(Flags::DOMINANT, is_dominant);
    flags.set(Flags::MISSING, likelihood.count_observations() < sort.iter_samples().count());

    let mut chi_squared = 0.0;
    for (observed, expected) in fitted_counts {
        let geometric_mean = (observed * expected).sqrt().max(1.0);
        let variance = geometric_mean + BIN_OVERDISPERSION * geometric_mean * geometric_mean;
        chi_squared += (observed - expected).powi(2) / variance;
    }
    GuideFit { mean: maxima.best.mean, log_likelihood: maxima.best.value, chi_squared: chi_squared as f32, flags }
}

/// Nearly every likelihood has a distant, negligible local maximum. One competes if it is nearer to 0 than the best, or
/// if it is no further below the best than the best is below the saturated model, plus `SECONDARY_MAXIMUM_MARGIN`.
fn has_close_secondary_maximum(maxima: &LikelihoodMaxima, fitted_counts: impl Iterator<Item = (f64, f64)>) -> bool {
    let Some(secondary) = maxima.secondary else { return false };
    let mut half_deviance = 0.0;
    for (observed, expected) in fitted_counts.filter(|(observed, _)| *observed > 0.0) {
        half_deviance += observed * (observed / expected).ln() - observed + expected;
    }
    maxima.best.mean.abs() > secondary.mean.abs()
        || maxima.best.value - secondary.value < half_deviance + SECONDARY_MAXIMUM_MARGIN
}
