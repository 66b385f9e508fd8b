//! One interface to the per-target results of every method.

use std::sync::Arc;

use crate::stats::hits::{Call, Calls};
use crate::stats::maude::GroupTest;
use crate::stats::mle::{GrowthFit, PermutationTest};
use crate::stats::numeric::normal::Z_95;
use crate::stats::numeric::summary::compute_ordinal_ranks;
use crate::stats::rra::{DirectionResult, GeneResults};

/// The effect and significance of each target, by one method in one contrast. A target is a gene, an element, a
/// window or a region. Missing values are NaN. Cloning copies no scores.
#[derive(Debug, Clone)]
pub struct TargetScores(ScoreSource);

#[derive(Debug, Clone)]
enum ScoreSource {
    Calls { calls: Arc<Calls>, is_regions: bool },
    GroupTests(Arc<Vec<GroupTest>>),
    Betas { fit: Arc<GrowthFit>, estimate_index: usize, test: BetaTest },
    RankAggregation(Arc<GeneResults>),
}

#[derive(Debug, Clone)]
enum BetaTest {
    Wald,
    /// `None` until the permutations finish.
    Permutation(Option<Arc<Vec<PermutationTest>>>),
}

#[inline]
fn select_call(calls: &Calls, is_regions: bool, target: usize) -> &Call {
    if is_regions { &calls.regions[target].call } else { &calls.targets[target] }
}

/// Returns a value of the two-sided test of `target`, or NaN if it was not tested.
fn read_two_sided_test(results: &GeneResults, target: usize, get_value: fn(DirectionResult) -> f64) -> f64 {
    results[target].map_or(f64::NAN, |result| get_value(result.combine_directions()))
}

impl TargetScores {
    pub(super) fn from_rank_aggregation(results: Arc<GeneResults>) -> Self {
        Self(ScoreSource::RankAggregation(results))
    }

    pub(super) fn from_target_calls(calls: &Arc<Calls>) -> Self {
        Self(ScoreSource::Calls { calls: Arc::clone(calls), is_regions: false })
    }

    pub(super) fn from_region_calls(calls: &Arc<Calls>) -> Self {
        Self(ScoreSource::Calls { calls: Arc::clone(calls), is_regions: true })
    }

    pub(super) fn from_group_tests(tests: &Arc<Vec<GroupTest>>) -> Self {
        Self(ScoreSource::GroupTests(Arc::clone(tests)))
    }

    pub(super) fn from_wald_test(fit: &Arc<GrowthFit>, estimate_index: usize) -> Self {
        Self(ScoreSource::Betas { fit: Arc::clone(fit), estimate_index, test: BetaTest::Wald })
    }

    pub(super) fn from_permutation_test(
        fit: &Arc<GrowthFit>,
        tests: Option<&Arc<Vec<PermutationTest>>>,
        estimate_index: usize,
    ) -> Self {
        Self(ScoreSource::Betas { fit: Arc::clone(fit), estimate_index, test: BetaTest::Permutation(tests.cloned()) })
    }

    /// Returns the number of targets, tested or not.
    #[must_use]
    pub fn count_targets(&self) -> usize {
        match &self.0 {
            ScoreSource::Calls { calls, is_regions: true } => calls.regions.len(),
            ScoreSource::Calls { calls, is_regions: false } => calls.targets.len(),
            ScoreSource::GroupTests(tests) => tests.len(),
            ScoreSource::Betas { fit, .. } => fit.genes.len(),
            ScoreSource::RankAggregation(results) => results.len(),
        }
    }

    /// Returns the number of guides that the method used for `target`.
    #[must_use]
    pub fn count_guides(&self, target: usize) -> u32 {
        match &self.0 {
            ScoreSource::Calls { calls, is_regions } => select_call(calls, *is_regions, target).guide_count,
            ScoreSource::GroupTests(tests) => tests[target].guide_count,
            ScoreSource::Betas { fit, .. } => fit.genes[target].len() as u32,
            ScoreSource::RankAggregation(results) => results[target].map_or(0, |result| result.guide_count),
        }
    }

    /// Returns the effect of `target`: the hit caller's effect, MAUDE's mean Z, MAGeCK-MLE's beta, or RRA's fold
    /// change as a natural logarithm.
    #[must_use]
    pub fn get_effect(&self, target: usize) -> f64 {
        match &self.0 {
            ScoreSource::Calls { calls, is_regions } => select_call(calls, *is_regions, target).effect,
            ScoreSource::GroupTests(tests) => tests[target].mean_z,
            ScoreSource::RankAggregation(results) => {
                read_two_sided_test(results, target, |test| test.log2_fold_change * std::f64::consts::LN_2)
            }
            ScoreSource::Betas { fit, estimate_index, .. } => fit.estimates[*estimate_index].betas[target],
        }
    }

    /// Returns the standard error of the effect of `target`. MAUDE and RRA report none.
    #[must_use]
    pub fn get_standard_error(&self, target: usize) -> f64 {
        match &self.0 {
            ScoreSource::Calls { calls, is_regions } => select_call(calls, *is_regions, target).standard_error,
            ScoreSource::GroupTests(_) | ScoreSource::RankAggregation(_) => f64::NAN,
            ScoreSource::Betas { fit, estimate_index, .. } => fit.estimates[*estimate_index].standard_errors[target],
        }
    }

    /// Returns the effect of `target` in log2 units, for a method whose effects are natural log fold changes.
    #[must_use]
    pub fn compute_log2_fold_change(&self, target: usize) -> f64 {
        self.get_effect(target) / std::f64::consts::LN_2
    }

    /// Returns the effect of `target` divided by its standard error.
    #[must_use]
    pub fn compute_z_score(&self, target: usize) -> f64 {
        self.get_effect(target) / self.get_standard_error(target)
    }

    /// Returns the 1-based rank of each target by ascending effect, or NaN if it has no effect. Ties keep their order.
    #[must_use]
    pub fn rank_effects(&self) -> Vec<f64> {
        compute_ordinal_ranks(&self.iter_effects().collect::<Vec<_>>())
    }

    /// Returns the 95% confidence interval of the effect of `target`.
    #[must_use]
    pub fn compute_confidence_interval(&self, target: usize) -> [f64; 2] {
        let (effect, half_width) = (self.get_effect(target), Z_95 * self.get_standard_error(target));
        [effect - half_width, effect + half_width]
    }

    /// Returns the p-value of `target`.
    #[must_use]
    pub fn get_p_value(&self, target: usize) -> f64 {
        match &self.0 {
            ScoreSource::Calls { calls, is_regions } => select_call(calls, *is_regions, target).get_p_value(),
            ScoreSource::GroupTests(tests) => tests[target].p_value,
            ScoreSource::RankAggregation(results) => read_two_sided_test(results, target, |test| test.p_value),
            ScoreSource::Betas { fit, estimate_index, test: BetaTest::Wald } => {
                fit.estimates[*estimate_index].wald_p[target]
            }
            ScoreSource::Betas { estimate_index, test: BetaTest::Permutation(tests), .. } => {
                tests.as_ref().map_or(f64::NAN, |tests| tests[*estimate_index].p_values[target])
            }
        }
    }

    /// Returns `-log10` of the p-value of `target`. For the hit caller it is exact even where the p-value underflows.
    #[must_use]
    pub fn get_negative_log10_p(&self, target: usize) -> f64 {
        match &self.0 {
            ScoreSource::Calls { calls, is_regions } => {
                -select_call(calls, *is_regions, target).log_p / std::f64::consts::LN_10
            }
            _ => -self.get_p_value(target).log10(),
        }
    }

    /// Returns the false discovery rate of `target`.
    #[must_use]
    pub fn get_fdr(&self, target: usize) -> f64 {
        match &self.0 {
            ScoreSource::Calls { calls, is_regions } => select_call(calls, *is_regions, target).fdr,
            ScoreSource::GroupTests(tests) => tests[target].fdr,
            ScoreSource::RankAggregation(results) => read_two_sided_test(results, target, |test| test.fdr),
            ScoreSource::Betas { fit, estimate_index, test: BetaTest::Wald } => {
                fit.estimates[*estimate_index].wald_fdr[target]
            }
            ScoreSource::Betas { estimate_index, test: BetaTest::Permutation(tests), .. } => {
                tests.as_ref().map_or(f64::NAN, |tests| tests[*estimate_index].fdr[target])
            }
        }
    }

    /// Iterates over the effects of all targets.
    pub fn iter_effects(&self) -> impl Iterator<Item = f64> + Clone {
        (0..self.count_targets()).map(|target| self.get_effect(target))
    }
}
