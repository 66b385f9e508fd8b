//! The false discovery rate of targets: Benjamini-Hochberg, adapted to the fraction of null targets and weighted by
//! direction, since most hits of a screen usually lie on one side.

use super::call::Call;
use super::constants::{MIN_DIRECTION_WEIGHT, PRIOR_HIT_COUNT};
use crate::stats::numeric::adjust;

/// The scale of the smooth threshold `exp(-p / scale)` that counts each direction's small p-values.
const SMALL_P_VALUE_SCALE: f64 = 0.05;

/// Returns the FDR of each call, which is never below its p-value, or NaN for a call with no guide.
pub fn compute_false_discovery_rates(calls: &[Call]) -> Vec<f64> {
    let p_values: Vec<f64> = calls.iter().map(Call::get_p_value).collect();
    let (mut test_count, mut large_p_value_weight, mut small_p_value_counts) = (0.0, 0.0, [0.0; 2]);
    for (call, p_value) in calls.iter().zip(&p_values).filter(|(call, _)| call.guide_count > 0) {
        test_count += 1.0;
        // Storey's estimate with a smooth threshold: the weight has mean 1 for a uniform p-value.
        large_p_value_weight += 2.0 * (2.0 * p_value - 0.5).clamp(0.0, 1.0);
        small_p_value_counts[call.get_direction_index()] += (-p_value / SMALL_P_VALUE_SCALE).exp();
    }
    let null_count = (large_p_value_weight + 2.0).min(test_count);
    let hit_counts =
        small_p_value_counts.map(|count| (count - 0.5 * null_count * SMALL_P_VALUE_SCALE).max(0.0) + PRIOR_HIT_COUNT);
    let direction_weights = hit_counts
        .map(|count| (count / (hit_counts[0] + hit_counts[1])).clamp(MIN_DIRECTION_WEIGHT, 1.0 - MIN_DIRECTION_WEIGHT));
    let weigh_p_value = |(call, p_value): (&Call, &f64)| {
        0.5 * p_value / direction_weights[call.get_direction_index()] * null_count / test_count
    };
    let rates = adjust::adjust_benjamini_hochberg(&calls.iter().zip(&p_values).map(weigh_p_value).collect::<Vec<_>>());
    rates.into_iter().zip(p_values).map(|(rate, p_value)| rate.max(p_value)).collect()
}

/// Returns the largest p-value among `targets` that is a hit at `max_fdr`, for a negative and for a positive effect. It
/// is at least the Bonferroni threshold.
pub fn find_p_value_thresholds(targets: &[Call], max_fdr: f64) -> [f64; 2] {
    let mut thresholds = [max_fdr / (targets.len() + 1) as f64; 2];
    for call in targets.iter().filter(|call| call.is_hit(max_fdr)) {
        let threshold = &mut thresholds[call.get_direction_index()];
        *threshold = threshold.max(call.get_p_value());
    }
    thresholds
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_call(effect: f64, p_value: f64) -> Call {
        Call { guide_count: 4, effect, log_p: p_value.ln(), ..Call::NONE }
    }

    #[test]
    fn direction_with_more_hits_gets_the_lower_rate() {
        let nulls = (0..1000).map(|rank| build_call(f64::from(rank % 2) - 0.5, (f64::from(rank) + 0.5) / 1000.0));
        let mut calls = vec![build_call(-1.0, 2e-4), build_call(1.0, 2e-4), Call::NONE];
        calls.extend(nulls);
        let balanced = compute_false_discovery_rates(&calls);
        assert!((balanced[0] - 0.1).abs() < 0.01 && balanced[0] == balanced[1] && balanced[2].is_nan(), "{balanced:?}");
        calls.extend([build_call(-1.0, 1e-9); 200]);
        let skewed = compute_false_discovery_rates(&calls);
        assert!(5.0 * skewed[0] < skewed[1]);
    }
}
