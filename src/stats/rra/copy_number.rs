//! The copy number correction of `mageck test`.
//!
//! Its model is a regression line through the guides up to a breakpoint, continued as a constant above it. Unlike in
//! the correction of the betas, the guides above the breakpoint do not affect the line, and the breakpoint is bounded.

use crate::stats::numeric::summary::compute_quantile;

/// The breakpoint is at most this quantile of the guides' copy numbers.
const MAX_BREAKPOINT_QUANTILE: f64 = 0.999;
/// A breakpoint is skipped if the copy numbers up to it have a smaller sum of squares.
const MIN_SUM_OF_SQUARES: f64 = 1e-9;

/// Returns the value to add to each of `scores`, which moves it to a copy number of 1. It is 0 where the copy number is
/// missing, and everywhere if no breakpoint has distinct copy numbers below it.
pub(super) fn compute_score_corrections(scores: &[f64], copy_numbers: &[f64]) -> Vec<f64> {
    let mut points: Vec<(f64, f64)> = copy_numbers.iter().copied().zip(scores.iter().copied()).collect();
    points.retain(|(copy_number, _)| copy_number.is_finite());
    points.sort_by(|left, right| left.0.total_cmp(&right.0));
    let (breakpoint, slope) = find_breakpoint(&points);
    let compute_correction =
        |&copy_number: &f64| if copy_number.is_finite() { slope * (1.0 - copy_number.min(breakpoint)) } else { 0.0 };
    copy_numbers.iter().map(compute_correction).collect()
}

/// Returns the breakpoint, of at least 1, and the slope with the least squared error for `points`, sorted by `x`.
fn find_breakpoint(points: &[(f64, f64)]) -> (f64, f64) {
    let max_breakpoint = compute_quantile(points.iter().map(|(x, _)| *x), MAX_BREAKPOINT_QUANTILE).max(1.0);
    let total_y: f64 = points.iter().map(|(_, y)| y).sum();
    let (mut best_fit, mut max_explained) = ((1.0, 0.0), f64::NEG_INFINITY);
    let [mut count, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy] = [0.0; 5];
    for (index, &(x, y)) in points.iter().enumerate() {
        count += 1.0;
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_xy += x * y;
        // Every breakpoint from `x` up to `next_x` has the same regression line.
        let next_x = points.get(index + 1).map_or(f64::INFINITY, |point| point.0);
        let sum_of_squares = sum_xx - sum_x * sum_x / count;
        if next_x <= x.max(1.0) || x > max_breakpoint || sum_of_squares < MIN_SUM_OF_SQUARES {
            continue;
        }
        let slope = (sum_xy - sum_x * sum_y / count) / sum_of_squares;
        let intercept = (sum_y - slope * sum_x) / count;
        let (upper_count, upper_sum) = (points.len() as f64 - count, total_y - sum_y);
        // `max` replaces the NaN that results if no point is above `x`.
        let breakpoint =
            ((upper_sum / upper_count - intercept) / slope).max(x.max(1.0)).min(next_x.min(max_breakpoint));
        let level = intercept + slope * breakpoint;
        let explained = intercept * sum_y + slope * sum_xy + level * (2.0 * upper_sum - upper_count * level);
        if explained > max_explained {
            (best_fit, max_explained) = ((breakpoint, slope), explained);
        }
    }
    best_fit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flattens_a_saturating_effect_and_ignores_constant_copy_numbers() {
        let copy_numbers: Vec<f64> = (2..30).map(|step| f64::from(step) / 4.0).collect();
        let scores: Vec<f64> = copy_numbers.iter().map(|copy_number| 2.0 - 0.5 * copy_number.min(3.1)).collect();
        for (score, correction) in scores.iter().zip(compute_score_corrections(&scores, &copy_numbers)) {
            assert!((score + correction - 1.5).abs() < 1e-9, "score {score}, correction {correction}");
        }
        assert_eq!(compute_score_corrections(&[1.0, 5.0, 3.0], &[2.0, 2.0, f64::NAN]), [0.0; 3]);
    }
}
