//! Bin layouts. A layout lists the start and end quantile of each bin, from low to high expression.

/// The bin widths of the MAUDE paper's layouts with equal bins, as fractions of all cells.
const EQUAL_WIDTHS: [f64; 6] = [0.05, 0.1, 0.125, 0.15, 0.25, 0.5];
/// Those of its layouts with unequal bins, from the tail inward.
const TAPERED_WIDTHS: [&[f64]; 5] =
    [&[0.1, 0.2], &[0.2, 0.1], &[0.05, 0.1, 0.2], &[0.2, 0.1, 0.05], &[0.02, 0.05, 0.1]];
/// With more than 3 bins per tail, a further layout divides this fraction of the cells equally among them.
const MANY_BIN_TAIL_FRACTION: f64 = 0.4;

/// Returns a symmetric layout with bins of `widths`, from each tail inward.
pub fn build_mirrored_bins(widths: &[f64]) -> Vec<[f64; 2]> {
    build_tail_bins(widths, 2 * widths.len())
}

/// Returns `bin_count` bins of `widths`, from each tail inward. For an odd count the lower tail omits the last width.
pub(super) fn build_tail_bins(widths: &[f64], bin_count: usize) -> Vec<[f64; 2]> {
    let (mut lower_bins, mut start) = (Vec::new(), 0.0);
    for width in widths {
        lower_bins.push([start, start + width]);
        start += width;
    }
    let upper_bins = lower_bins.iter().rev().map(|[start, end]| [1.0 - end, 1.0 - start]);
    lower_bins[..bin_count / 2].iter().copied().chain(upper_bins).collect()
}

/// Returns the MAUDE paper's kinds of layout with `bin_count` bins.
pub fn list_standard_layouts(bin_count: usize) -> Vec<Vec<[f64; 2]>> {
    let bins_per_tail = bin_count.div_ceil(2);
    let mut candidates: Vec<Vec<f64>> = EQUAL_WIDTHS.iter().map(|&width| vec![width; bins_per_tail]).collect();
    candidates.extend(TAPERED_WIDTHS.map(<[f64]>::to_vec));
    if bins_per_tail > 3 {
        candidates.push(vec![MANY_BIN_TAIL_FRACTION / bins_per_tail as f64; bins_per_tail]);
    }
    candidates.retain(|widths| widths.len() == bins_per_tail && widths.iter().sum::<f64>() <= 0.5);
    candidates.iter().map(|widths| build_tail_bins(widths, bin_count)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_bin_goes_to_the_upper_tail() {
        assert_eq!(build_tail_bins(&[0.125, 0.25], 3), [[0.0, 0.125], [0.625, 0.875], [0.875, 1.0]]);
    }
}
