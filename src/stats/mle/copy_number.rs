//! Corrects effects for copy number: cutting an amplified gene many times reduces growth, whatever its function.

/// A breakpoint is skipped if it leaves a smaller sum of squares in the capped copy numbers.
const MIN_SUM_OF_SQUARES: f64 = 1e-9;

/// The model `effect = intercept + slope * min(copy_number, breakpoint)`.
#[derive(Clone, Copy)]
struct Hinge {
    breakpoint: f64,
    slope: f64,
}

/// Returns the value to add to each of `effects`, which moves it to a copy number of 1 along the fitted hinge. It is 0
/// where the copy number is missing.
pub fn compute_corrections(effects: &[f64], copy_numbers: &[f64]) -> Vec<f64> {
    let mut points: Vec<(f64, f64)> = copy_numbers.iter().copied().zip(effects.iter().copied()).collect();
    points.retain(|(copy_number, effect)| (copy_number + effect).is_finite());
    points.sort_by(|first, second| first.0.total_cmp(&second.0));
    let Hinge { breakpoint, slope } = fit_hinge(&points);
    let compute_correction = |&copy_number: &f64| {
        if copy_number.is_finite() { slope * (breakpoint.min(1.0) - breakpoint.min(copy_number)) } else { 0.0 }
    };
    copy_numbers.iter().map(compute_correction).collect()
}

/// Fits `(x, y)` points, sorted by `x`, by least squares. The optimal breakpoint is either at a point, or where the
/// regression line of the points below it meets the mean of those above, so prefix sums find it exactly.
fn fit_hinge(points: &[(f64, f64)]) -> Hinge {
    let point_count = points.len() as f64;
    let mean_y = points.iter().map(|(_, y)| y).sum::<f64>() / point_count;
    let (mut best_hinge, mut max_explained) = (Hinge { breakpoint: 1.0, slope: 0.0 }, 0.0);
    // Sums over the points up to the current one. `y` is centered, so the points above have the sum `-sum_y`.
    let [mut lower_count, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy] = [0.0; 5];
    for (index, &(x, y)) in points.iter().enumerate() {
        let y = y - mean_y;
        lower_count += 1.0;
        sum_x += x;
        sum_y += y;
        sum_xx += x * x;
        sum_xy += x * y;
        let upper_count = point_count - lower_count;
        let next_x = points.get(index + 1).map_or(x, |point| point.0);
        let lower_slope = (sum_xy - sum_x * sum_y / lower_count) / (sum_xx - sum_x * sum_x / lower_count);
        let intersection = sum_x / lower_count + (-sum_y / upper_count - sum_y / lower_count) / lower_slope;
        for breakpoint in [x, intersection].into_iter().filter(|candidate| (x..=next_x).contains(candidate)) {
            let capped_sum = sum_x + upper_count * breakpoint;
            let sum_of_squares = sum_xx + upper_count * breakpoint * breakpoint - capped_sum * capped_sum / point_count;
            let cross_product = sum_xy - sum_y * breakpoint;
            let explained = cross_product * cross_product / sum_of_squares;
            if sum_of_squares > MIN_SUM_OF_SQUARES && explained > max_explained {
                best_hinge = Hinge { breakpoint, slope: cross_product / sum_of_squares };
                max_explained = explained;
            }
        }
    }
    best_hinge
}

/// Returns the corrections of a weighted sum of design columns, or `None` if no column with a weight has any.
pub fn combine_corrections(corrections_by_column: &[Option<Vec<f64>>], weights: &[f64]) -> Option<Vec<f64>> {
    let mut terms = (corrections_by_column.iter().zip(weights))
        .filter(|(_, weight)| **weight != 0.0)
        .filter_map(|(corrections, weight)| Some((corrections.as_ref()?, weight)));
    let (first_corrections, first_weight) = terms.next()?;
    let mut sums: Vec<f64> = first_corrections.iter().map(|correction| first_weight * correction).collect();
    for (corrections, weight) in terms {
        for (sum, correction) in sums.iter_mut().zip(corrections) {
            *sum += weight * correction;
        }
    }
    Some(sums)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removes_a_pure_copy_number_effect() {
        let copy_numbers: Vec<f64> = (1..40).map(|step| f64::from(step) / 5.0).collect();
        let betas: Vec<f64> = copy_numbers.iter().map(|copy_number| 0.3 - 0.2 * copy_number.min(4.55)).collect();
        for (beta, correction) in betas.iter().zip(compute_corrections(&betas, &copy_numbers)) {
            assert!((beta + correction - 0.1).abs() < 1e-9, "beta {beta}, correction {correction}");
        }
    }
}
