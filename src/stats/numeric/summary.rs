//! Summary statistics. Each skips NaN values, and returns NaN if no value remains.

/// The factor that converts a median absolute deviation to the SD of a normal distribution.
pub const MAD_TO_SD: f64 = 1.482_602_218_505_602;

/// Collects the values that are not NaN.
pub fn drop_nan_values(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    values.into_iter().filter(|value| !value.is_nan()).collect()
}

/// Returns the arithmetic mean.
pub fn compute_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    // `fold` is faster than a `for` loop over the flattened iterators that many callers pass.
    let non_missing = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = non_missing.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Returns the sample standard deviation.
pub fn compute_sd(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = drop_nan_values(values);
    let mean = compute_mean(values.iter().copied());
    let mean_square = compute_mean(values.iter().map(|value| (value - mean).powi(2)));
    (mean_square * values.len() as f64 / (values.len() as f64 - 1.0)).sqrt()
}

/// Returns the quantile at `probability`, interpolated linearly between order statistics as R does by default.
pub fn compute_quantile(values: impl IntoIterator<Item = f64>, probability: f64) -> f64 {
    let mut values = drop_nan_values(values);
    let Some(last_index) = values.len().checked_sub(1) else { return f64::NAN };
    let rank = probability * last_index as f64;
    let (_, &mut lower, larger_values) = values.select_nth_unstable_by(rank as usize, f64::total_cmp);
    let upper = larger_values.iter().copied().reduce(f64::min).unwrap_or(lower);
    if rank.fract() == 0.0 { lower } else { lower + rank.fract() * (upper - lower) }
}

/// Returns the median.
pub fn compute_median(values: impl IntoIterator<Item = f64>) -> f64 {
    compute_quantile(values, 0.5)
}

/// Returns the median, and the unscaled median absolute deviation from it.
pub fn compute_median_and_mad(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let values = drop_nan_values(values);
    let median = compute_median(values.iter().copied());
    (median, compute_median(values.iter().map(|value| (value - median).abs())))
}

/// Returns the smallest and the largest finite value.
pub fn compute_min_max(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite_values = values.into_iter().filter(|value| value.is_finite());
    finite_values.fold([f64::NAN; 2], |[min, max], value| [min.min(value), max.max(value)])
}

/// Returns the 1-based rank of each of `values` in ascending order, or NaN for NaN. Ties keep their order.
pub fn compute_ordinal_ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted_indices: Vec<usize> = (0..values.len()).filter(|&index| !values[index].is_nan()).collect();
    sorted_indices.sort_by(|&left, &right| values[left].total_cmp(&values[right]));
    let mut ranks = vec![f64::NAN; values.len()];
    for (rank, index) in (1_u32..).zip(sorted_indices) {
        ranks[index] = rank.into();
    }
    ranks
}

/// Returns Pearson's r over the pairs that have both values.
pub fn compute_correlation(pairs: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let pairs = pairs.filter(|(x, y)| !(x + y).is_nan());
    let mean_x = compute_mean(pairs.clone().map(|(x, _)| x));
    let mean_y = compute_mean(pairs.clone().map(|(_, y)| y));
    let [mut sum_xy, mut sum_xx, mut sum_yy] = [0.0; 3];
    for (x, y) in pairs.map(|(x, y)| (x - mean_x, y - mean_y)) {
        sum_xy += x * y;
        sum_xx += x * x;
        sum_yy += y * y;
    }
    sum_xy / (sum_xx * sum_yy).sqrt()
}

/// Returns the probability that a value of `positives` exceeds a value of `negatives`. A tie counts as one half.
pub fn compute_auroc(positives: impl IntoIterator<Item = f64>, negatives: impl IntoIterator<Item = f64>) -> f64 {
    let mut negatives = drop_nan_values(negatives);
    negatives.sort_unstable_by(f64::total_cmp);
    let compute_relative_rank = |value: f64| {
        let smaller_count = negatives.partition_point(|&other| other < value);
        let smaller_or_equal_count = negatives.partition_point(|&other| other <= value);
        (smaller_count + smaller_or_equal_count) as f64 / (2 * negatives.len()) as f64
    };
    compute_mean(drop_nan_values(positives).into_iter().map(compute_relative_rank))
}

/// Yields at most `max_count` evenly spaced indices from `0..count`.
pub fn subsample_indices(count: usize, max_count: usize) -> impl Iterator<Item = usize> + Clone {
    // An odd stride avoids aliasing with libraries that list an even number of guides per gene.
    (0..count).step_by(count.div_ceil(max_count).max(1) | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skips_missing_values() {
        let values = [4.0, f64::NAN, 1.0, 3.0, 2.0];
        assert_eq!((compute_mean(values), compute_median(values), compute_quantile(values, 0.25)), (2.5, 2.5, 1.75));
        assert_eq!(compute_median_and_mad(values), (2.5, 1.0));
        assert!((compute_sd(values) - (5.0_f64 / 3.0).sqrt()).abs() < 1e-12);
        assert!(compute_median([f64::NAN]).is_nan());
    }

    #[test]
    fn auroc_counts_ties_as_half() {
        assert_eq!(compute_auroc([2.0, 3.0], [1.0, 2.0]), 0.875);
    }
}
