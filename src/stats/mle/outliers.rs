//! Finds the guides that `remove_outliers` omits from the fit.

use rayon::prelude::*;

use super::data::GrowthData;
use crate::model::GuideGroups;
use crate::stats::numeric::{normal, summary};

/// A guide is an outlier if one of its residuals exceeds this many robust SDs.
const MAX_RESIDUAL_Z_SCORE: f64 = 5.0;
/// The smallest gene with a median that resists an outlier. At most one in this many guides of a gene is an outlier.
const MIN_GUIDE_COUNT: usize = 3;

/// Returns the outliers in ascending order. Residuals are taken from each gene's median betas, which an outlier cannot
/// shift as it would the fitted ones.
pub fn find_outlier_guides(data: &GrowthData, genes: &GuideGroups) -> Vec<u32> {
    let residuals_by_gene: Vec<Vec<f64>> =
        (0..genes.len()).into_par_iter().map(|gene| compute_max_residuals(data, &genes[gene])).collect();
    let observed_median = summary::compute_median(residuals_by_gene.iter().flatten().copied());
    // The median of the largest absolute value among `slot_count` standard normal residuals.
    let expected_median = normal::compute_quantile(0.5 + 0.5 * 0.5_f64.powf(1.0 / data.slot_count() as f64));
    let threshold = MAX_RESIDUAL_Z_SCORE * (observed_median / expected_median).max(1.0);

    let mut outliers = Vec::new();
    for (guides, residuals) in genes.iter().zip(&residuals_by_gene) {
        let mut candidates: Vec<_> =
            residuals.iter().zip(guides).filter(|(residual, _)| **residual > threshold).collect();
        candidates.sort_by(|(first, _), (second, _)| second.total_cmp(first));
        outliers.extend(candidates.into_iter().take(guides.len() / MIN_GUIDE_COUNT).map(|(_, &guide)| guide));
    }
    outliers.sort_unstable();
    outliers
}

/// Returns the largest absolute standardized residual of each of one gene's `guides`, or nothing for a small gene.
fn compute_max_residuals(data: &GrowthData, guides: &[u32]) -> Vec<f64> {
    if guides.len() < MIN_GUIDE_COUNT {
        return Vec::new();
    }
    let compute_median_beta = |column: usize| {
        summary::compute_median(guides.iter().map(|&guide| data.get_guide_betas(guide as usize)[column].into()))
    };
    let betas: Vec<f64> = (0..data.column_count).map(compute_median_beta).collect();
    let log_fold_changes: Vec<f64> = (data.groups.iter())
        .flat_map(|group| std::iter::repeat_n(group.compute_log_fold_change(&betas), group.slots.len()))
        .collect();
    guides.iter().map(|&guide| compute_max_residual(data, guide as usize, &log_fold_changes)).collect()
}

/// `log_fold_changes` has the gene's expected value in each slot.
fn compute_max_residual(data: &GrowthData, guide: usize, log_fold_changes: &[f64]) -> f64 {
    let implied_baselines: Vec<f64> = (log_fold_changes.iter().enumerate())
        .map(|(slot, log_fold_change)| data.get_normalized_count(guide, slot).ln() - log_fold_change)
        .collect();
    let baseline = summary::compute_median(implied_baselines.iter().copied());
    let mut max_residual = 0.0_f64;
    for (slot, (implied_baseline, log_fold_change)) in implied_baselines.iter().zip(log_fold_changes).enumerate() {
        let expected_count = (baseline + log_fold_change).exp() * data.size_factors[slot];
        let smaller_count = f64::from(data.get_counts(guide)[slot]).min(expected_count);
        let variance = 1.0 / smaller_count + f64::from(data.dispersions[guide]);
        max_residual = max_residual.max((implied_baseline - baseline).abs() / variance.sqrt());
    }
    max_residual
}
