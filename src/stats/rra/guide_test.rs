//! Tests each guide's treatment count against a normal distribution about its control count, truncated at zero.

use std::ops::RangeInclusive;

use super::counts::NormalizedCounts;
use super::error::RraError;
use super::options::RraOptions;
use super::variance_model::{Moments, VarianceModel};
use crate::stats::numeric::normal::{compute_cdf, compute_quantile, compute_upper_tail};

/// The lower-tail p-values that MAGeCK converts to normal quantiles: `exp(-24)` to `exp(-0.001)`.
const CONVERTED_P_VALUES: RangeInclusive<f64> = 3.775_134_544_279_098e-11..=0.999_000_499_833_375;

/// The statistics of one row of a comparison.
#[derive(Debug, Clone, Copy)]
pub struct GuideResult {
    /// The median control count, or the smallest positive median of any row if that is larger.
    pub control_mean: f64,
    /// The median treatment count.
    pub treatment_mean: f64,
    pub observed_variance: f64,
    pub model_variance: f64,
    pub log2_fold_change: f64,
    /// The signed z-score that rows are ranked by.
    pub score: f64,
    pub lower_p_value: f64,
    pub upper_p_value: f64,
    /// Whether the row passes the zero filter.
    pub is_ranked: bool,
}

impl GuideResult {
    /// Returns twice the smaller one-sided p-value.
    pub fn compute_two_sided_p_value(&self) -> f64 {
        2.0 * self.lower_p_value.min(self.upper_p_value)
    }
}

/// Returns one result per row of `counts`, and the variance model.
pub(super) fn test_guides(
    counts: &NormalizedCounts,
    options: &RraOptions,
) -> Result<(Vec<GuideResult>, VarianceModel), RraError> {
    let control_moments = summarize_rows(counts, |row, buffer| counts.get_control_counts(row).clone_into(buffer));
    let treatment_moments = summarize_rows(counts, |row, buffer| counts.get_treatment_counts(row).clone_into(buffer));
    let min_control_mean = find_min_positive_mean(&control_moments).ok_or(RraError::EmptyControlGroup)?;
    let min_treatment_mean = find_min_positive_mean(&treatment_moments).ok_or(RraError::EmptyTreatmentGroup)?;

    let model_moments = summarize_rows(counts, |row, buffer| counts.copy_variance_counts(row, buffer));
    let model = VarianceModel::fit_moments(&model_moments);
    let has_only_treatment_replicates = counts.has_pooled_variance() && counts.get_treatment_counts(0).len() > 1;
    let reported_moments = if has_only_treatment_replicates { &treatment_moments } else { &model_moments };

    let test_row = |row: usize| {
        let (control_median, treatment_mean) = (control_moments[row].mean, treatment_moments[row].mean);
        let control_mean = control_median.max(min_control_mean);
        let model_variance = model.predict_variance(control_mean);
        let standardize_count = |count: f64| (count - control_mean) / model_variance.sqrt();

        let truncated_mass = compute_cdf(standardize_count(0.0));
        let z_score = standardize_count(treatment_mean.max(min_treatment_mean));
        let lower_p_value = (compute_cdf(z_score) - truncated_mass) / (1.0 - truncated_mass);
        // Truncation limits the z-score of a depleted guide, so its score is the quantile of its p-value instead.
        let is_converted = treatment_mean < control_mean && CONVERTED_P_VALUES.contains(&lower_p_value);
        let [is_control_zero, is_treatment_zero] =
            [control_median, treatment_mean].map(|median| median <= options.zero_threshold);
        GuideResult {
            control_mean,
            treatment_mean,
            observed_variance: reported_moments[row].variance,
            model_variance,
            log2_fold_change: ((treatment_mean + 1.0) / (control_mean + 1.0)).log2(),
            score: if is_converted { compute_quantile(lower_p_value) } else { standardize_count(treatment_mean) },
            lower_p_value,
            upper_p_value: compute_upper_tail(z_score) / (1.0 - truncated_mass),
            is_ranked: !options.zero_filter.removes_guide(is_control_zero, is_treatment_zero),
        }
    };
    Ok(((0..counts.count_rows()).map(test_row).collect(), model))
}

/// Returns the moments of the values that `copy_values` writes to its buffer for each row.
fn summarize_rows(counts: &NormalizedCounts, copy_values: impl Fn(usize, &mut Vec<f64>)) -> Vec<Moments> {
    let mut buffer = Vec::new();
    let summarize_row = |row| {
        copy_values(row, &mut buffer);
        Moments::from_values(&mut buffer)
    };
    (0..counts.count_rows()).map(summarize_row).collect()
}

fn find_min_positive_mean(moments: &[Moments]) -> Option<f64> {
    moments.iter().map(|row| row.mean).filter(|&mean| mean > 0.0).reduce(f64::min)
}
