//! Corrections for multiple testing. A NaN p-value does not count as a test, and its result is NaN.

use crate::model::settings::AdjustmentMethod;

/// Returns the Benjamini-Hochberg FDR of each p-value.
pub fn adjust_benjamini_hochberg(p_values: &[f64]) -> Vec<f64> {
    adjust_p_values(p_values, AdjustmentMethod::Fdr)
}

/// Returns each p-value adjusted by `method`.
pub fn adjust_p_values(p_values: &[f64], method: AdjustmentMethod) -> Vec<f64> {
    let mut ranked: Vec<(f64, usize)> =
        p_values.iter().copied().zip(0..).filter(|(p_value, _)| !p_value.is_nan()).collect();
    // Non-negative floats sort as their bits do.
    ranked.sort_unstable_by_key(|(p_value, _)| p_value.to_bits());
    let test_count = ranked.len() as f64;
    let mut adjusted = vec![f64::NAN; p_values.len()];
    if method == AdjustmentMethod::Holm {
        let mut running_max = 0.0_f64;
        for (rank, &(p_value, index)) in ranked.iter().enumerate() {
            running_max = running_max.max(p_value * (test_count - rank as f64)).min(1.0);
            adjusted[index] = running_max;
        }
    } else {
        let mean_p_value = ranked.iter().map(|(p_value, _)| p_value).sum::<f64>() / test_count;
        let null_fraction = if method == AdjustmentMethod::Pounds { (2.0 * mean_p_value).min(1.0) } else { 1.0 };
        let mut running_min = 1.0_f64;
        for (rank, &(p_value, index)) in ranked.iter().enumerate().rev() {
            running_min = running_min.min(p_value * null_fraction * test_count / (rank + 1) as f64);
            adjusted[index] = running_min;
        }
    }
    adjusted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fdr_and_holm_match_p_adjust_in_r() {
        let p_values = [0.01, 0.04, f64::NAN, 0.03, 0.5];
        let format_adjusted =
            |method| Vec::from_iter(adjust_p_values(&p_values, method).iter().map(|value| format!("{value:.4}")));
        assert_eq!(format_adjusted(AdjustmentMethod::Fdr), ["0.0400", "0.0533", "NaN", "0.0533", "0.5000"]);
        assert_eq!(format_adjusted(AdjustmentMethod::Holm), ["0.0400", "0.0900", "NaN", "0.0900", "0.5000"]);
    }
}
