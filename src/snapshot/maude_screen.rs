//! MAUDE's results across the replicates of one screen, and the evaluation criteria of the MAUDE paper.

use super::contrast_results::ContrastResults;
use super::model_fit::GuideGrouping;
use crate::model::{GenomicInterval, Track};
use crate::stats::evaluate::{self, EvaluationCriteria, ProximityTest};
use crate::stats::maude::{self, Flags};
use crate::stats::numeric::summary::compute_mean;

/// A way of scoring guides that the evaluation compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GuideScoring {
    /// The log fold change of the highest bin over the unsorted sample.
    HighOverUnsorted,
    /// The log fold change of the highest bin over the lowest.
    HighOverLow,
    /// MAUDE's Z score.
    MaudeZ,
    /// The guide effect of the hit caller.
    GuideEffect,
}

/// These apply to a contrast for which [`ContrastResults::is_screen`] holds.
impl ContrastResults {
    /// Returns whether a group is significant in every replicate, with one sign: the paper's replicate rule.
    #[must_use]
    pub fn is_reproducible(&self, grouping: GuideGrouping, group_index: usize) -> bool {
        let tests = self.iter_maude_replicates().map(|replicate| &replicate.get_tests(grouping)[group_index]);
        maude::is_reproducible(tests, self.get_project().settings.maude.replicate_fdr)
    }

    /// Returns the mean Z of a group, averaged over replicates.
    #[must_use]
    pub fn average_mean_z(&self, grouping: GuideGrouping, group_index: usize) -> f64 {
        compute_mean(self.iter_maude_replicates().map(|replicate| replicate.get_tests(grouping)[group_index].mean_z))
    }

    /// Returns the flags that the fit of `guide` has in any replicate.
    #[must_use]
    pub fn merge_fit_flags(&self, guide: usize) -> Flags {
        self.iter_maude_replicates().map(|replicate| replicate.fit.guides[guide].flags).collect()
    }

    /// Converts `z_score` to a percentage of normal expression, or to NaN if the project sets no expression scale.
    #[must_use]
    pub fn convert_to_percent_expression(&self, z_score: f64) -> f64 {
        let scale = self.get_project().settings.maude.expression;
        scale.map_or(f64::NAN, |scale| maude::compute_percent_expression(z_score, scale))
    }

    /// Returns the interval and the mean Z of each reproducible window.
    #[must_use]
    pub fn list_reproducible_windows(&self) -> Vec<(GenomicInterval, f64)> {
        let intervals = self.get_analysis().windows.intervals.iter().enumerate();
        intervals
            .filter(|&(index, _)| self.is_reproducible(GuideGrouping::Windows, index))
            .map(|(index, &interval)| (interval, self.average_mean_z(GuideGrouping::Windows, index)))
            .collect()
    }

    /// Returns the paper's criteria for each scoring that the screen has data for. `is_positive` has one entry per
    /// guide.
    #[must_use]
    pub fn evaluate_scorings(&self, is_positive: &[bool]) -> Vec<(GuideScoring, EvaluationCriteria)> {
        let (mut over_unsorted, mut over_low, mut z_scores) = (Vec::new(), Vec::new(), Vec::new());
        for replicate in self.iter_maude_replicates() {
            let [high_over_unsorted, high_over_low] = evaluate::compute_fold_changes(&replicate.fit.sort);
            over_unsorted.extend(high_over_unsorted);
            over_low.extend(high_over_low);
            z_scores.push(replicate.z_scores.z_scores.clone());
        }
        let effect_series = self.get_hits().into_iter().flat_map(|hits| &hits.effects.replicates);
        let scorings = [
            (GuideScoring::HighOverUnsorted, over_unsorted),
            (GuideScoring::HighOverLow, over_low),
            (GuideScoring::MaudeZ, z_scores),
            (GuideScoring::GuideEffect, effect_series.map(|series| series.iter().collect()).collect()),
        ];
        scorings
            .into_iter()
            .filter(|(_, replicates)| !replicates.is_empty())
            .map(|(scoring, replicates)| {
                (scoring, evaluate::compute_criteria(&replicates, self.get_guides(), is_positive))
            })
            .collect()
    }

    /// Tests by permutation whether `windows` lie closer to the features of `track` than expected by chance. Returns
    /// `None` if no window shares a tiled chromosome with a feature.
    #[must_use]
    pub fn test_track_proximity(&self, windows: &[GenomicInterval], track: &Track) -> Option<ProximityTest> {
        let guides = self.get_guides();
        let features: Vec<GenomicInterval> =
            track.resolve_features(&guides.chromosomes).map(|(interval, _)| interval).collect();
        evaluate::test_feature_proximity(windows, &features, guides)
    }
}
