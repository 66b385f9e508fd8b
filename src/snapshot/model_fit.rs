//! The fit of the published model: MAUDE for a sorting screen, MAGeCK-MLE for a growth screen.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::target_scores::TargetScores;
use crate::model::Experiment;
use crate::stats::maude::{GroupTest, GuideZScores, SortFit};
use crate::stats::mle::{Estimates, GrowthFit, PermutationTest};

/// The model of a whole project. Contrasts refer to it by index, so that a stored snapshot holds it once.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum ModelFit {
    /// The project has no design, or too few samples for it.
    Unfitted,
    /// One result per experiment that could be fitted, in the project's order.
    Maude(Vec<MaudeReplicateResult>),
    /// The fit of a growth screen is running, and only its first condition has hits.
    MlePending,
    /// One joint fit of all design columns.
    Mle(MleResult),
}

impl ModelFit {
    /// Returns MAUDE's results for all screens, or none for a growth screen.
    #[must_use]
    pub fn get_maude_replicates(&self) -> &[MaudeReplicateResult] {
        if let Self::Maude(replicates) = self { replicates } else { &[] }
    }
}

/// The groups of guides that MAUDE tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GuideGrouping {
    /// The guides of each target.
    Elements,
    /// The guides in each sliding window.
    Windows,
}

/// MAUDE's results for one replicate of one screen.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MaudeReplicateResult {
    /// The screen, replicate and bins that were fitted.
    pub experiment: Experiment,
    /// The maximum-likelihood mean of each guide.
    pub fit: Arc<SortFit>,
    /// Those means, centered on the controls.
    pub z_scores: Arc<GuideZScores>,
    /// One test per target.
    pub element_tests: Arc<Vec<GroupTest>>,
    /// One test per window.
    pub window_tests: Arc<Vec<GroupTest>>,
}

impl MaudeReplicateResult {
    /// Returns one test per group of `grouping`.
    #[must_use]
    pub fn get_tests(&self, grouping: GuideGrouping) -> &Arc<Vec<GroupTest>> {
        match grouping {
            GuideGrouping::Elements => &self.element_tests,
            GuideGrouping::Windows => &self.window_tests,
        }
    }

    /// Returns the scores of the groups of `grouping`.
    #[must_use]
    pub fn get_scores(&self, grouping: GuideGrouping) -> TargetScores {
        TargetScores::from_group_tests(self.get_tests(grouping))
    }
}

/// MAGeCK-MLE's results for all contrasts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct MleResult {
    /// The betas and their Wald tests.
    pub fit: Arc<GrowthFit>,
    /// One test per entry of `fit.estimates`, or `None` until the permutations finish.
    pub permutations: Option<Arc<Vec<PermutationTest>>>,
}

impl MleResult {
    /// Returns the part of this result that belongs to entry `estimate_index` of `fit.estimates`.
    #[must_use]
    pub fn select_estimates(&self, estimate_index: usize) -> MleEstimates<'_> {
        MleEstimates { result: self, estimate_index }
    }

    /// Returns whether the fit removed `guide` from its gene as an outlier.
    #[must_use]
    pub fn is_removed_outlier(&self, guide: usize) -> bool {
        self.fit.outlier_guides.binary_search(&(guide as u32)).is_ok()
    }

    /// Iterates over the estimates of all contrasts, starting at `first_index` and wrapping around.
    pub fn iter_estimates_from(&self, first_index: usize) -> impl Iterator<Item = MleEstimates<'_>> {
        (first_index..self.fit.estimates.len()).chain(0..first_index).map(|index| self.select_estimates(index))
    }
}

/// MAGeCK-MLE's result for one contrast.
#[derive(Debug, Clone, Copy)]
pub struct MleEstimates<'a> {
    /// The joint result that it is part of.
    pub result: &'a MleResult,
    /// Its index in `result.fit.estimates`.
    pub estimate_index: usize,
}

impl<'a> MleEstimates<'a> {
    /// Returns the betas, with their standard errors and copy-number corrections.
    #[must_use]
    pub fn get_values(self) -> &'a Estimates {
        &self.result.fit.estimates[self.estimate_index]
    }

    /// Returns the name of the contrast.
    #[must_use]
    pub fn get_name(self) -> &'a str {
        &self.get_values().estimand.name
    }

    /// Returns the betas with the Wald test.
    #[must_use]
    pub fn get_wald_scores(self) -> TargetScores {
        TargetScores::from_wald_test(&self.result.fit, self.estimate_index)
    }

    /// Returns the betas with the permutation test, whose p-values are NaN until it finishes.
    #[must_use]
    pub fn get_permutation_scores(self) -> TargetScores {
        TargetScores::from_permutation_test(&self.result.fit, self.result.permutations.as_ref(), self.estimate_index)
    }
}
