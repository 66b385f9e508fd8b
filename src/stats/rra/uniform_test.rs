//! Rank aggregation of any items, such as the genes of a set, against uniform percentiles.

use super::binomial::Binomial;
use super::null_distribution::NullDistribution;

/// As in MAGeCK, more items are tested against the null distribution of this many, whose cost is quadratic.
const MAX_NULL_ITEM_COUNT: usize = 100;

/// Tests groups of percentiles.
pub struct UniformRankTest {
    binomial: Binomial,
    alpha: f64,
}

/// The test of one group.
pub struct RankTestResult {
    pub score: f64,
    pub p_value: f64,
    /// The number of percentiles that are at most alpha.
    pub good_count: usize,
}

impl UniformRankTest {
    /// Supports groups of up to `max_item_count` percentiles.
    pub fn new(max_item_count: usize, alpha: f64) -> Self {
        Self { binomial: Binomial::new(max_item_count), alpha }
    }

    /// `sorted_percentiles` must not be empty.
    pub fn test_percentiles(&self, sorted_percentiles: &[f64]) -> RankTestResult {
        let null = NullDistribution { binomial: &self.binomial, alpha: self.alpha, control_percentiles: None };
        let (log_score, good_count) = null.compute_log_score(sorted_percentiles);
        let p_value = null.compute_p_value(log_score, sorted_percentiles.len().min(MAX_NULL_ITEM_COUNT));
        RankTestResult { score: log_score.exp().max(f64::MIN_POSITIVE), p_value, good_count }
    }
}
