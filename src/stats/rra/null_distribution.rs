//! The RRA score of a gene, and its exact null distribution.
//!
//! The score of `n` sorted percentiles is the smallest probability that the k-th of `n` uniform values is at most the
//! k-th percentile, over `k = 1` and every `k` whose percentile is at most alpha. A score is therefore at most `s` if
//! and only if some k-th percentile is at most a bound that `s` determines. MAGeCK estimates the probability of that
//! event from random draws. Here a recursion over the order statistics computes it.

use super::binomial::Binomial;

/// Log scores that differ by less than this relative amount are tied.
const TIE_TOLERANCE: f64 = 1e-9;
/// Scales the lower limit of a p-value from the controls. It is about the resolution of MAGeCK's permutation test.
const CONTROL_TAIL_SCALE: f64 = 1e-6;

/// The distribution of the score of guides with independent percentiles.
pub(super) struct NullDistribution<'a> {
    pub binomial: &'a Binomial,
    pub alpha: f64,
    /// The sorted percentiles that guides are drawn from with replacement, or `None` for the uniform distribution.
    pub control_percentiles: Option<Vec<f64>>,
}

impl NullDistribution<'_> {
    /// Returns the logarithm of the score of `sorted_percentiles`, and the number of them that are at most alpha.
    pub fn compute_log_score(&self, sorted_percentiles: &[f64]) -> (f64, usize) {
        let good_count = sorted_percentiles.partition_point(|&percentile| percentile <= self.alpha);
        let compute_log_tail =
            |k: usize| self.binomial.compute_log_tail(k, sorted_percentiles.len(), sorted_percentiles[k - 1]);
        ((1..=good_count.max(1)).map(compute_log_tail).fold(0.0, f64::min), good_count)
    }

    /// Returns the probability that `guide_count` null guides have a smaller score, plus half that of an equal score.
    pub fn compute_p_value(&self, log_score: f64, guide_count: usize) -> f64 {
        let compute_uniform_p_value =
            || self.compute_crossing_probability(&self.compute_bounds(log_score, guide_count));
        let Some(controls) = &self.control_percentiles else { return compute_uniform_p_value() };

        let compute_control_probability = |scale: f64| {
            let mut bounds = self.compute_bounds(log_score * scale, guide_count);
            for bound in &mut bounds {
                *bound = controls.partition_point(|percentile| *percentile <= *bound) as f64 / controls.len() as f64;
            }
            self.compute_crossing_probability(&bounds)
        };
        let p_value =
            (compute_control_probability(1.0 - TIE_TOLERANCE) + compute_control_probability(1.0 + TIE_TOLERANCE)) / 2.0;
        if p_value >= CONTROL_TAIL_SCALE {
            return p_value;
        }
        // A finite set of controls gives a probability of 0 to every score below its own minimum. This limit keeps
        // those p-values positive and increasing in the score.
        let uniform_p_value = compute_uniform_p_value();
        p_value.max(uniform_p_value.min(CONTROL_TAIL_SCALE * uniform_p_value.sqrt()))
    }

    /// Returns, for each `k`, the largest k-th percentile that gives at most the score. The bounds do not decrease.
    fn compute_bounds(&self, log_score: f64, guide_count: usize) -> Vec<f64> {
        let log_complement = if log_score < -1.0 { (-log_score.exp()).ln_1p() } else { (-log_score.exp_m1()).ln() };
        let mut bound = -(log_complement / guide_count as f64).exp_m1();
        let mut bounds = Vec::with_capacity(guide_count);
        bounds.push(bound);
        for k in 2..=guide_count {
            if bound < self.alpha {
                bound = self.binomial.invert_tail(k, guide_count, log_score, self.alpha).max(bound);
            }
            bounds.push(bound);
        }
        bounds
    }

    /// Returns the probability that, for some `k`, the k-th smallest of `bounds.len()` uniform values is at most the
    /// k-th of `bounds`. It sums over the last such `k`, at which exactly `k` values are within the bound. Every term
    /// is positive, so small probabilities keep their relative precision.
    fn compute_crossing_probability(&self, bounds: &[f64]) -> f64 {
        let n = bounds.len();
        // Entry `k - 1` is the probability of no later crossing, given exactly `k` values within the k-th bound.
        let mut last_crossing_probabilities = vec![1.0; n];
        let sum_later_crossings = |k: usize, bound: f64, last_crossing_probabilities: &[f64]| -> f64 {
            let compute_term = |j: usize| {
                let probability = (bounds[j - 1] - bound) / (1.0 - bound);
                self.binomial.compute_log_mass(j - k, n - k, probability).exp() * last_crossing_probabilities[j - 1]
            };
            (k + 1..=n).filter(|&j| bounds[j - 1] > bound).map(compute_term).sum()
        };
        for k in (1..n).rev() {
            last_crossing_probabilities[k - 1] -= sum_later_crossings(k, bounds[k - 1], &last_crossing_probabilities);
        }
        sum_later_crossings(0, 0.0, &last_crossing_probabilities).clamp(f64::MIN_POSITIVE, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::stats::numeric::random::create_rng;

    fn score_percentiles(null: &NullDistribution, percentiles: impl Iterator<Item = f64>) -> f64 {
        let mut percentiles: Vec<f64> = percentiles.collect();
        percentiles.sort_by(f64::total_cmp);
        null.compute_log_score(&percentiles).0
    }

    #[test]
    fn uniform_p_values_match_simulated_quantiles() {
        const DRAW_COUNT: usize = 10_000;
        let (binomial, mut rng) = (Binomial::new(100), create_rng("uniform null"));
        for (guide_count, alpha) in [(1, 0.25), (4, 0.0), (4, 0.25), (10, 1.0), (100, 0.3)] {
            let null = NullDistribution { binomial: &binomial, alpha, control_percentiles: None };
            let draw_score = |_| score_percentiles(&null, (0..guide_count).map(|_| rng.random()));
            let mut log_scores: Vec<f64> = (0..DRAW_COUNT).map(draw_score).collect();
            log_scores.sort_by(f64::total_cmp);
            for expected in [0.005, 0.05, 0.3, 0.9] {
                let actual = null.compute_p_value(log_scores[(expected * DRAW_COUNT as f64) as usize], guide_count);
                let standard_error = (expected * (1.0 - expected) / DRAW_COUNT as f64).sqrt();
                assert!((actual - expected).abs() < 4.0 * standard_error, "{guide_count} guides: {actual}, {expected}");
            }
        }
    }

    #[test]
    fn control_p_values_equal_a_complete_enumeration() {
        let (binomial, controls) = (Binomial::new(3), [0.013, 0.11, 0.11, 0.3, 0.47, 0.83]);
        let null = NullDistribution { binomial: &binomial, alpha: 0.3, control_percentiles: Some(controls.to_vec()) };
        let score_draw =
            |draw: usize| score_percentiles(&null, [1, 6, 36].iter().map(|base| controls[draw / base % 6]));
        let log_scores: Vec<f64> = (0..216).map(score_draw).collect();
        for &log_score in &log_scores {
            let smaller_count = log_scores.iter().filter(|&&other| other < log_score).count();
            let equal_count = log_scores.iter().filter(|&&other| other == log_score).count();
            let expected = (2 * smaller_count + equal_count) as f64 / 432.0;
            assert!((null.compute_p_value(log_score, 3) - expected).abs() < 1e-12, "log score {log_score}");
        }
    }

    #[test]
    fn extreme_scores_have_distinct_p_values_within_the_union_bound() {
        let binomial = Binomial::new(1000);
        for (guide_count, control_percentiles) in [(4, None), (1000, None), (4, Some(vec![0.2, 0.6]))] {
            let null = NullDistribution { binomial: &binomial, alpha: 0.25, control_percentiles };
            for log_score in [-600.0, -100.0, -40.0] {
                let ratio = null.compute_p_value(log_score, guide_count) / log_score.exp();
                assert!(ratio > 1.0 && ratio < guide_count as f64 + 1e-6, "{guide_count} guides: {ratio}");
            }
        }
    }
}
