//! The guide effects of one replicate of a sort.

use rayon::prelude::*;

use super::sample_weights::{self, GuideEstimate, WeightedSamples};
use crate::model::{Fingerprint, Sublibraries};
use crate::stats::hits::effects::{GuideEffects, Series};
use crate::stats::hits::pool::pool_replicates;
use crate::stats::maude::{EnrichmentGrid, MaximumSearch, SortCounts};

/// Halvings of the search interval for the center. They reduce the default interval of 8 SDs to 5e-7 SDs.
const CENTER_BISECTION_COUNT: usize = 24;

/// The guide effects of one replicate. Each uses only its own guide's counts and the statistics of its sublibrary.
#[derive(Debug, Clone)]
pub struct Replicate {
    pub(super) label: String,
    pub(super) estimates: Vec<GuideEstimate>,
    /// Identifies the counts of the unsorted sample, which other sorts may share.
    pub(super) unsorted_fingerprint: Option<Fingerprint>,
}

impl Replicate {
    /// Estimates every guide's effect in `sort`. Each of `sublibraries` is scaled and centered separately.
    pub fn estimate_effects(label: &str, sort: &SortCounts, sublibraries: &Sublibraries) -> Self {
        let grid = EnrichmentGrid::new(&sample_weights::list_bins(sort), sort.limits);
        let mut estimates = vec![GuideEstimate::MISSING; sort.guide_count()];
        for guides in sublibraries.group_guides(sort.guide_count()) {
            let samples = WeightedSamples::fit_weights(sort, &guides);
            let uncentered: Vec<GuideEstimate> = (guides.par_iter().with_min_len(1024))
                .map_init(|| MaximumSearch::new(&grid), |search, &guide| samples.estimate_guide(guide, search))
                .collect();
            let center = estimate_center(&uncentered, samples.get_overdispersion(), sort.limits) as f32;
            for (guide, estimate) in guides.into_iter().zip(uncentered) {
                let effect = estimate.effect - center * estimate.retained_fraction;
                estimates[guide] = GuideEstimate { effect, ..estimate };
            }
        }
        let unsorted_fingerprint = sort.unsorted.as_ref().map(|unsorted| unsorted.sample.fingerprint);
        Self { label: label.to_owned(), estimates, unsorted_fingerprint }
    }

    /// Returns the effects with their read-sampling variances.
    pub fn to_series(&self) -> Series {
        Series::new(&self.label, self.estimates.iter().map(|estimate| (estimate.effect, estimate.variance)).unzip())
    }
}

/// Pools the replicates of one screen.
pub fn pool_screen(replicates: &[&Replicate]) -> GuideEffects {
    pool_replicates(replicates.iter().map(|replicate| replicate.to_series()).collect())
}

/// Returns the `center` within `limits` that minimizes the pseudo-Huber loss of the standardized residuals
/// `effect - center * retained_fraction`.
///
/// At high depth this resists real effects, as a median does. At low depth the effects are discrete and skewed, which
/// biases a median. So the loss is quadratic up to `1 / retained_fraction` standard errors, and tends to that of a mean.
fn estimate_center(estimates: &[GuideEstimate], overdispersion: f64, limits: [f64; 2]) -> f64 {
    let observations: Vec<[f64; 3]> = (estimates.iter().filter(|estimate| !estimate.effect.is_nan()))
        .map(|estimate| {
            let precision = 1.0 / (overdispersion * f64::from(estimate.variance));
            [estimate.effect.into(), estimate.retained_fraction.into(), precision]
        })
        .collect();
    let [mut lower_bound, mut upper_bound] = limits;
    for _ in 0..CENTER_BISECTION_COUNT {
        let center = f64::midpoint(lower_bound, upper_bound);
        let mut score = 0.0;
        for [effect, retained_fraction, precision] in &observations {
            let scaled_residual = retained_fraction * (effect - center * retained_fraction);
            score += precision * scaled_residual / (1.0 + precision * scaled_residual * scaled_residual).sqrt();
        }
        if score > 0.0 {
            lower_bound = center;
        } else {
            upper_bound = center;
        }
    }
    f64::midpoint(lower_bound, upper_bound)
}
