//! Histograms with bins of equal width.

use crate::stats::numeric::summary::compute_min_max;

/// The number of finite values in each bin of their range.
#[derive(Debug)]
pub struct Histogram {
    range: [f64; 2],
    counts: Vec<u32>,
}

impl Histogram {
    /// Divides the range of `values` into `bin_count` bins. If they are all equal, the range extends 1 on each side.
    pub fn new(values: impl Iterator<Item = f64> + Clone, bin_count: usize) -> Self {
        let [min, max] = match compute_min_max(values.clone()) {
            [min, max] if max > min => [min, max],
            [value, _] if value.is_finite() => [value - 1.0, value + 1.0],
            _ => [0.0, 1.0],
        };
        let mut counts = vec![0; bin_count];
        for value in values.filter(|value| value.is_finite()) {
            let bin = ((value - min) / (max - min) * bin_count as f64) as usize;
            counts[bin.min(bin_count - 1)] += 1;
        }
        Self { range: [min, max], counts }
    }

    /// Yields the edges and the count of each bin, in ascending order.
    pub fn iter_bins(&self) -> impl Iterator<Item = ([f64; 2], u32)> {
        let [min, max] = self.range;
        let compute_edge = move |bin: usize| min + (max - min) * bin as f64 / self.counts.len() as f64;
        self.counts.iter().enumerate().map(move |(bin, &count)| ([bin, bin + 1].map(compute_edge), count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_two_bins(values: &[f64]) -> Vec<([f64; 2], u32)> {
        Histogram::new(values.iter().copied(), 2).iter_bins().collect()
    }

    #[test]
    fn last_bin_includes_the_maximum_and_non_finite_values_are_ignored() {
        assert_eq!(list_two_bins(&[0.0, 2.0, 4.0, f64::NAN, f64::INFINITY]), [([0.0, 2.0], 1), ([2.0, 4.0], 2)]);
    }

    #[test]
    fn empty_range_is_widened() {
        assert_eq!(list_two_bins(&[3.0, 3.0]), [([2.0, 3.0], 0), ([3.0, 4.0], 2)]);
        assert_eq!(list_two_bins(&[]), [([0.0, 0.5], 0), ([0.5, 1.0], 0)]);
    }
}
