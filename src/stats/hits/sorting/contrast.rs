//! Weighted sums of sorts.

use indexmap::IndexSet;
use smallvec::SmallVec;

use super::replicate::Replicate;
use crate::stats::hits::effects::{GuideEffects, Series};
use crate::stats::hits::pool::pool_replicates;

/// Pools a contrast between screens. Each entry of `matched_replicates` has one replicate per entry of `weights`.
pub fn combine_replicates(weights: &[f64], matched_replicates: &[Vec<&Replicate>]) -> GuideEffects {
    pool_replicates(matched_replicates.iter().map(|replicates| sum_replicates(weights, replicates)).collect())
}

/// Returns the weighted sum of `replicates`. A guide that is missing from any of them is missing from the sum.
///
/// The prior shrinks a noisier sort more, so equal true effects would leave a difference. Every term is therefore
/// rescaled to the guide's smallest `retained_fraction`. The noise of a shared unsorted sample enters once, with the
/// sum of its loadings.
pub(super) fn sum_replicates(weights: &[f64], replicates: &[&Replicate]) -> Series {
    let unsorted_samples: IndexSet<_> = replicates.iter().map(|replicate| replicate.unsorted_fingerprint).collect();
    let unsorted_indices: Vec<usize> = replicates
        .iter()
        .filter_map(|replicate| unsorted_samples.get_index_of(&replicate.unsorted_fingerprint))
        .collect();
    let sum_guide = |guide: usize| {
        let estimates = replicates.iter().map(|replicate| replicate.estimates[guide]);
        let min_retained_fraction = estimates.clone().map(|estimate| estimate.retained_fraction).fold(1.0, f32::min);
        let (mut effect, mut variance) = (0.0, 0.0);
        let mut unsorted_loadings: SmallVec<f32, 4> = smallvec::from_elem(0.0, unsorted_samples.len());
        for ((estimate, &weight), &unsorted_index) in estimates.zip(weights).zip(&unsorted_indices) {
            let factor = weight as f32 * min_retained_fraction / estimate.retained_fraction;
            effect += factor * estimate.effect;
            variance += factor * factor * (estimate.variance - estimate.unsorted_loading.powi(2));
            unsorted_loadings[unsorted_index] += factor * estimate.unsorted_loading;
        }
        (effect, variance + unsorted_loadings.iter().map(|loading| loading * loading).sum::<f32>())
    };
    let labels: IndexSet<&str> = replicates.iter().map(|replicate| replicate.label.as_str()).collect();
    Series::new(&Vec::from_iter(labels).join("/"), (0..replicates[0].estimates.len()).map(sum_guide).unzip())
}
