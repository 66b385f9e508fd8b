//! Summary statistics of one sample's counts.

use serde::{Deserialize, Serialize};

use crate::model::Sample;
use crate::stats::numeric::summary;

/// A guide with this many reads is taken as detected at any depth, which also avoids large powers.
const ALWAYS_DETECTED_COUNT: f64 = 200.0;

/// The depth and the evenness of one sample. Missing counts are skipped.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SampleMetrics {
    /// Reads per guide.
    pub depth: f64,
    pub zero_guide_count: usize,
    pub zero_fraction: f64,
    /// See [`compute_gini_index`].
    pub gini: f64,
    /// The 90th percentile of the counts over the 10th, or NaN if the 10th is 0.
    pub skew: f64,
    pub median_count: f64,
    pub max_count: f64,
    /// `max_count` over the total count.
    pub max_read_fraction: f64,
}

impl SampleMetrics {
    /// Summarizes a sample of a library with `guide_count` guides.
    pub fn from_sample(sample: &Sample, guide_count: usize) -> Self {
        let sorted_counts = sort_counts(sample);
        let [lower_decile, median_count, upper_decile, max_count] = [0.1, 0.5, 0.9, 1.0].map(|probability: f64| {
            let rank = (probability * sorted_counts.len().saturating_sub(1) as f64).round() as usize;
            sorted_counts.get(rank).copied().unwrap_or(f64::NAN)
        });
        let zero_guide_count = sorted_counts.partition_point(|&count| count == 0.0);
        Self {
            depth: sample.total_count / guide_count as f64,
            zero_guide_count,
            zero_fraction: zero_guide_count as f64 / sorted_counts.len() as f64,
            gini: compute_gini_from_sorted(&sorted_counts),
            skew: if lower_decile > 0.0 { upper_decile / lower_decile } else { f64::NAN },
            median_count,
            max_count,
            max_read_fraction: max_count / sample.total_count,
        }
    }
}

fn sort_counts(sample: &Sample) -> Vec<f64> {
    // Non-negative floats sort as their bits do, and `abs` makes -0.0 one of them.
    let mut counts = summary::drop_nan_values(sample.counts.iter().map(|count| count.abs()));
    counts.sort_unstable_by_key(|count| count.to_bits());
    counts
}

/// Returns the Gini index of `ln(count + 1)`, as MAGeCK defines it.
pub fn compute_gini_index(sample: &Sample) -> f64 {
    compute_gini_from_sorted(&sort_counts(sample))
}

fn compute_gini_from_sorted(sorted_counts: &[f64]) -> f64 {
    let (mut guide_count, mut log_sum, mut rank_weighted_sum) = (0.0, 0.0, 0.0);
    for tied_counts in sorted_counts.chunk_by(|first, second| first.to_bits() == second.to_bits()) {
        let (log_count, tie_count) = (tied_counts[0].ln_1p(), tied_counts.len() as f64);
        let mean_rank = guide_count + f64::midpoint(tie_count, 1.0);
        log_sum += tie_count * log_count;
        rank_weighted_sum += tie_count * log_count * mean_rank;
        guide_count += tie_count;
    }
    1.0 - 2.0 * (guide_count - rank_weighted_sum / log_sum) / (guide_count - 1.0)
}

/// Returns the expected number of guides with a read at `depth_factor` times the sample's depth. For a factor above 1
/// this is the Good-Toulmin estimator, which is stable up to 2.
pub fn estimate_detected_guides(sample: &Sample, depth_factor: f64) -> f64 {
    let compute_detection = |&count: &f64| {
        if count < ALWAYS_DETECTED_COUNT { 1.0 - (1.0 - depth_factor).powi(count.round() as i32) } else { 1.0 }
    };
    sample.counts.iter().filter(|count| !count.is_nan()).map(compute_detection).sum()
}

/// Returns the null-normalized median difference (NNMD) between the effects of essential and non-essential genes.
pub fn compute_nnmd(essential: impl Iterator<Item = f64>, nonessential: impl Iterator<Item = f64>) -> f64 {
    let (null_median, null_mad) = summary::compute_median_and_mad(nonessential);
    (summary::compute_median(essential) - null_median) / null_mad
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gini_index_equals_the_normalized_mean_difference_of_logs() {
        let counts = [0.0, 7.0, 7.0, 120.0, 3.0, 0.0, 45.0];
        let logs = counts.map(f64::ln_1p);
        let difference_sum: f64 = logs.iter().flat_map(|x| logs.map(|y| (x - y).abs())).sum();
        let expected = difference_sum / (2.0 * 6.0 * logs.iter().sum::<f64>());
        assert!((compute_gini_index(&Sample::new("", counts)) - expected).abs() < 1e-12);
    }

    #[test]
    fn detected_guides_follow_binomial_subsampling() {
        let sample = Sample::new("", [0.0, 1.0, 2.0, 500.0, f64::NAN]);
        let estimates = [0.5, 1.0, 2.0].map(|depth_factor| estimate_detected_guides(&sample, depth_factor));
        assert_eq!(estimates, [0.5 + 0.75 + 1.0, 3.0, 2.0 + 0.0 + 1.0]);
    }
}
