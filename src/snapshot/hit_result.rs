//! The hit caller's result for one contrast.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::target_scores::TargetScores;
use crate::stats::hits::outliers::Outlier;
use crate::stats::hits::{Calls, GuideEffects, Region};

/// The smallest change of a natural log p-value that is attributed to an exclusion. Excluding a guide of another
/// target or region moves a p-value by a few percent at most.
const MIN_LOG_P_CHANGE: f64 = 0.2;

/// The guide effects, calls and outliers of one contrast.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HitResult {
    /// The effect of each guide, per replicate and pooled.
    pub effects: Arc<GuideEffects>,
    /// The tests of targets and regions.
    pub calls: Arc<Calls>,
    /// `calls` without the user's exclusions, if there are any.
    pub calls_without_exclusions: Option<Arc<Calls>>,
    /// Sorted by guide index.
    pub outliers: Arc<Vec<Outlier>>,
}

impl HitResult {
    /// Returns the scores of the targets.
    #[must_use]
    pub fn get_target_scores(&self) -> TargetScores {
        TargetScores::from_target_calls(&self.calls)
    }

    /// Returns the scores of the called regions, in the order of `calls.regions`.
    #[must_use]
    pub fn get_region_scores(&self) -> TargetScores {
        TargetScores::from_region_calls(&self.calls)
    }

    /// Returns the pooled effect of `guide` and its standard error.
    #[must_use]
    pub fn get_guide_effect(&self, guide: usize) -> (f64, f64) {
        self.calls.get_guide_effect(&self.effects.pooled, guide)
    }

    /// Returns the outlier record of `guide`, if it is an outlier.
    #[must_use]
    pub fn find_outlier(&self, guide: usize) -> Option<&Outlier> {
        let index = self.outliers.binary_search_by_key(&guide, |outlier| outlier.guide as usize).ok()?;
        Some(&self.outliers[index])
    }

    /// Returns whether `target` is a hit at `max_fdr` only because of an exclusion that changed its own evidence. A
    /// call that crossed the threshold because other targets changed does not count.
    #[must_use]
    pub fn is_hit_by_exclusion(&self, target: usize, max_fdr: f64) -> bool {
        let Some(original_calls) = &self.calls_without_exclusions else { return false };
        let (call, original) = (&self.calls.targets[target], &original_calls.targets[target]);
        let has_changed = original.guide_count != call.guide_count || original.log_p - call.log_p > MIN_LOG_P_CHANGE;
        has_changed && call.is_hit(max_fdr) && !original.is_hit(max_fdr)
    }

    /// Returns whether `region` is called only because of an exclusion that strengthened its own evidence.
    #[must_use]
    pub fn is_region_by_exclusion(&self, region: &Region) -> bool {
        let Some(original_calls) = &self.calls_without_exclusions else { return false };
        let has_same_evidence = |peak: &&Region| peak.scan_log_p - region.scan_log_p <= MIN_LOG_P_CHANGE;
        let equivalent_peaks = original_calls.uncalled_peaks.iter().filter(has_same_evidence);
        !original_calls.regions.iter().chain(equivalent_peaks).any(|peak| peak.matches_region(region))
    }
}
