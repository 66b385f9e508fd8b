//! Correlations between replicates.

use indexmap::IndexMap;

use crate::model::Guides;
use crate::stats::hits::{GuideEffects, Series};
use crate::stats::numeric::summary::{compute_correlation, compute_mean};
use crate::stats::qc::{Quality, SampleRole};

/// With fewer targets than this, replicates are compared guide by guide.
const MIN_COMPARED_TARGET_COUNT: usize = 50;

/// Returns the mean correlation of guide effects between consecutive replicates, or NaN for one replicate.
#[must_use]
pub fn average_effect_correlation(effects: &GuideEffects) -> f64 {
    let pairs = effects.replicates.array_windows();
    compute_mean(pairs.map(|[first, second]| compute_correlation(first.iter().zip(second.iter()))))
}

/// Returns the mean replicate correlation of the samples that share a label, in order of first appearance. Samples
/// without a role or a replicate are omitted.
pub fn average_correlation_by_role(
    quality: &Quality,
    format_label: impl Fn(&SampleRole) -> String,
) -> Vec<(String, f64)> {
    let mut correlations_by_label: IndexMap<String, Vec<f64>> = IndexMap::new();
    for sample in &quality.samples {
        if sample.role != SampleRole::Unknown && !sample.replicate_correlation.is_nan() {
            correlations_by_label.entry(format_label(&sample.role)).or_default().push(sample.replicate_correlation);
        }
    }
    correlations_by_label.into_iter().map(|(label, correlations)| (label, compute_mean(correlations))).collect()
}

/// The effects in two replicates.
#[derive(Debug)]
pub struct ReplicateComparison {
    /// Whether `points` has one entry per target instead of one per guide.
    pub is_per_target: bool,
    /// The effect in the first and in the second replicate.
    pub points: Vec<(f64, f64)>,
    /// Pearson's correlation of `points`.
    pub correlation: f64,
}

impl ReplicateComparison {
    /// Compares the mean effect of each target's included guides, or the guides themselves if targets are few.
    #[must_use]
    pub fn new(guides: &Guides, is_excluded: &[bool], [first, second]: &[Series; 2]) -> Self {
        let average_guides = |series: &Series, members: &[u32]| {
            let included_guides = guides.filter_targeting(members).filter(|&guide| !is_excluded[guide]);
            compute_mean(included_guides.map(|guide| series.get_value(guide)))
        };
        let is_per_target = guides.targets.len() >= MIN_COMPARED_TARGET_COUNT;
        let points: Vec<(f64, f64)> = if is_per_target {
            let groups = guides.targets.guide_groups.iter();
            groups.map(|members| (average_guides(first, members), average_guides(second, members))).collect()
        } else {
            first.iter().zip(second.iter()).collect()
        };
        Self { is_per_target, correlation: compute_correlation(points.iter().copied()), points }
    }
}
