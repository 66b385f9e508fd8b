//! The multiple testing corrections of `mageck test`. Its Holm and Pounds corrections differ from the standard ones.

use crate::model::settings::AdjustmentMethod;
use crate::stats::numeric::adjust::adjust_benjamini_hochberg;

/// Returns each of `p_values` adjusted by `method`. A NaN does not count as a test, and its result is NaN.
pub(super) fn adjust_as_mageck(p_values: &[f64], method: AdjustmentMethod) -> Vec<f64> {
    let adjust_sorted = match method {
        AdjustmentMethod::Fdr => return adjust_benjamini_hochberg(p_values),
        AdjustmentMethod::Holm => scale_by_remaining_tests,
        AdjustmentMethod::Pounds => adjust_one_sided_pounds,
    };
    let mut indices: Vec<usize> = (0..p_values.len()).filter(|&index| !p_values[index].is_nan()).collect();
    indices.sort_by(|&left, &right| p_values[left].total_cmp(&p_values[right]));
    let sorted_p_values: Vec<f64> = indices.iter().map(|&index| p_values[index]).collect();
    let mut adjusted = vec![f64::NAN; p_values.len()];
    for (index, value) in indices.into_iter().zip(adjust_sorted(&sorted_p_values)) {
        adjusted[index] = value.min(1.0);
    }
    adjusted
}

/// Holm's multipliers, without the running maximum of his step-down procedure.
fn scale_by_remaining_tests(sorted_p_values: &[f64]) -> Vec<f64> {
    let remaining_counts = (1..=sorted_p_values.len()).rev();
    sorted_p_values.iter().zip(remaining_counts).map(|(p_value, count)| p_value * count as f64).collect()
}

/// Pounds and Cheng's FDR for one-sided tests, in which every p-value above 0.5 counts as a true null.
fn adjust_one_sided_pounds(sorted_p_values: &[f64]) -> Vec<f64> {
    let test_count = sorted_p_values.len() as f64;
    let folded_sum: f64 = sorted_p_values.iter().map(|p_value| p_value.min(1.0 - p_value)).sum();
    let null_fraction = (4.0 * folded_sum / test_count).min(1.0);
    let compute_cdf = |limit: f64| sorted_p_values.partition_point(|&p_value| p_value <= limit) as f64 / test_count;
    let (mut adjusted, mut running_min) = (sorted_p_values.to_vec(), 1.0_f64);
    for value in adjusted.iter_mut().rev() {
        let rejected_fraction = compute_cdf(*value);
        let false_fraction = null_fraction * value.min(0.5) + (rejected_fraction - compute_cdf(0.5)).max(0.0);
        running_min = running_min.min(false_fraction / rejected_fraction);
        *value = running_min;
    }
    adjusted
}
