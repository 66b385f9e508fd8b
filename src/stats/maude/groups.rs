//! MAUDE's test of an element or a window: Stouffer's Z over its guides.

use serde::{Deserialize, Serialize};

use super::windows::Windows;
use super::z_scores::GuideZScores;
use crate::model::Guides;
use crate::model::settings::{ExpressionScale, Tails};
use crate::stats::numeric::{adjust, normal};

/// The test of one group of guides. Its statistics are NaN if the group has too few fitted guides.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct GroupTest {
    /// The number of guides that are fitted and not excluded.
    pub guide_count: u32,
    /// In SDs of expression.
    pub mean_z: f64,
    /// Stouffer's Z over the SD of null guides.
    pub significance_z: f64,
    pub p_value: f64,
    pub fdr: f64,
}

impl GroupTest {
    /// Returns the sum of the guides' Z over the square root of their number.
    pub fn compute_stouffer_z(&self) -> f64 {
        self.mean_z * f64::from(self.guide_count).sqrt()
    }
}

#[derive(Clone, Copy, Default)]
struct ZScoreSum {
    guide_count: u32,
    sum: f64,
}

impl ZScoreSum {
    /// Adds `guide` unless it is excluded or has no score.
    fn add_guide(self, guide: usize, scores: &GuideZScores, is_excluded: &[bool]) -> Self {
        let z_score = scores.z_scores[guide];
        if z_score.is_nan() || is_excluded[guide] {
            self
        } else {
            Self { guide_count: self.guide_count + 1, sum: self.sum + z_score }
        }
    }
}

/// Returns one test per target of `guides`.
pub fn test_elements(guides: &Guides, scores: &GuideZScores, is_excluded: &[bool], tails: Tails) -> Vec<GroupTest> {
    let sum_group = |group| {
        guides
            .filter_targeting(group)
            .fold(ZScoreSum::default(), |sum, guide| sum.add_guide(guide, scores, is_excluded))
    };
    test_groups(guides.targets.guide_groups.iter().map(sum_group), 1, scores.null_sd, tails)
}

/// Returns one test per window.
pub fn test_windows(windows: &Windows, scores: &GuideZScores, is_excluded: &[bool], tails: Tails) -> Vec<GroupTest> {
    let mut prefix_sums = vec![ZScoreSum::default()];
    for (index, &guide) in windows.tiled_guides.iter().enumerate() {
        prefix_sums.push(prefix_sums[index].add_guide(guide as usize, scores, is_excluded));
    }
    let sums = windows.guide_ranges.iter().map(|range| {
        let (start, end) = (prefix_sums[range.start as usize], prefix_sums[range.end as usize]);
        ZScoreSum { guide_count: end.guide_count - start.guide_count, sum: end.sum - start.sum }
    });
    test_groups(sums, windows.min_guides, scores.null_sd, tails)
}

fn test_groups(sums: impl Iterator<Item = ZScoreSum>, min_guides: u32, null_sd: f64, tails: Tails) -> Vec<GroupTest> {
    let test_group = |ZScoreSum { guide_count, sum }| {
        let mean_z = if guide_count >= min_guides { sum / f64::from(guide_count) } else { f64::NAN };
        let significance_z = if null_sd > 0.0 { mean_z * f64::from(guide_count).sqrt() / null_sd } else { f64::NAN };
        let p_value = normal::compute_p_value(significance_z, tails);
        GroupTest { guide_count, mean_z, significance_z, p_value, fdr: f64::NAN }
    };
    let mut tests: Vec<GroupTest> = sums.map(test_group).collect();
    let p_values: Vec<f64> = tests.iter().map(|test| test.p_value).collect();
    for (test, fdr) in tests.iter_mut().zip(adjust::adjust_benjamini_hochberg(&p_values)) {
        test.fdr = fdr;
    }
    tests
}

/// Applies the paper's replicate rule: the FDR is below `max_fdr` in every replicate, and all signs are equal.
pub fn is_reproducible<'a>(mut replicates: impl Iterator<Item = &'a GroupTest>, max_fdr: f64) -> bool {
    let Some(first) = replicates.next() else { return false };
    first.fdr < max_fdr && replicates.all(|test| test.fdr < max_fdr && (test.mean_z > 0.0) == (first.mean_z > 0.0))
}

/// Converts an effect in SDs to a linear percentage of wild-type expression. `scale` is in log10 fluorescence.
pub fn compute_percent_expression(z_score: f64, scale: ExpressionScale) -> f64 {
    let [observed, null, wild_type] =
        [scale.sd * z_score + scale.mean, scale.null, scale.wild_type].map(|exponent| 10_f64.powf(exponent));
    100.0 * (observed - null) / (wild_type - null)
}
