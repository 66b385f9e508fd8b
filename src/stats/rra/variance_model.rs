//! MAGeCK's regression of a guide's variance on its mean count.

/// A guide is omitted from the regression if its mean is this many SDs above the median of all means.
const MAX_MEAN_Z_SCORE: f64 = 4.0;
/// With fewer overdispersed guides, the regression uses all guides.
const MIN_OVERDISPERSED_COUNT: usize = 10;
/// The lower limit of `variance - mean` in a regression on all guides.
const MIN_EXCESS_VARIANCE: f64 = 0.01;

/// The location and spread of one row's counts. MAGeCK's "mean" is the median, and its variance is about that median.
#[derive(Debug, Clone, Copy)]
pub struct Moments {
    pub mean: f64,
    pub variance: f64,
}

impl Moments {
    /// Summarizes `values`, which must not be empty, and reorders them.
    pub fn from_values(values: &mut [f64]) -> Self {
        let mean = select_median(values);
        let sum_of_squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self { mean, variance: sum_of_squares / (values.len() - 1).max(1) as f64 }
    }
}

/// Returns the median of `values`, which must not be empty, and reorders them. It does not allocate.
pub fn select_median(values: &mut [f64]) -> f64 {
    let (count, upper_index) = (values.len(), values.len() / 2);
    let (smaller_values, &mut upper, _) = values.select_nth_unstable_by(upper_index, f64::total_cmp);
    if count % 2 == 1 { upper } else { (smaller_values.iter().copied().fold(f64::MIN, f64::max) + upper) / 2.0 }
}

/// The model `variance = mean + scale * mean^exponent`.
#[derive(Debug, Clone, Copy)]
pub struct VarianceModel {
    pub exponent: f64,
    pub scale: f64,
    /// Whether too few guides vary more than Poisson counts, which suggests that the replicates are technical.
    pub is_underdispersed: bool,
}

impl VarianceModel {
    /// Fits the model to `moments`, which must not be empty. `exponent` and `scale` are at least 1.
    pub(super) fn fit_moments(moments: &[Moments]) -> Self {
        let max_mean = if moments.len() > MIN_OVERDISPERSED_COUNT {
            let overall = Moments::from_values(&mut Vec::from_iter(moments.iter().map(|row| row.mean)));
            overall.mean + MAX_MEAN_Z_SCORE * overall.variance.sqrt()
        } else {
            f64::INFINITY
        };
        let overdispersed = moments.iter().filter(|row| row.mean < row.variance && row.mean < max_mean);
        let is_underdispersed = overdispersed.clone().nth(MIN_OVERDISPERSED_COUNT - 1).is_none();
        let (slope, intercept) = if is_underdispersed {
            regress_logarithms(moments.iter().map(|row| (row.mean, (row.variance - row.mean).max(MIN_EXCESS_VARIANCE))))
        } else {
            regress_logarithms(overdispersed.map(|row| (row.mean, row.variance - row.mean)))
        };
        Self { exponent: slope.max(1.0), scale: intercept.max(0.0).exp2(), is_underdispersed }
    }

    pub(super) fn predict_variance(self, mean: f64) -> f64 {
        mean + self.scale * mean.powf(self.exponent)
    }
}

/// Returns the slope and intercept of `log2(excess_variance + 1)` on `log2(mean + 1)`, weighted by `mean`. Both are 0
/// if all means are equal.
fn regress_logarithms(points: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    /// Below this relative variance of `x`, the determinant is rounding error.
    const MIN_RELATIVE_VARIANCE: f64 = 1e-10;
    let [mut sum_weights, mut sum_x, mut sum_y, mut sum_xx, mut sum_xy] = [0.0; 5];
    for (mean, excess_variance) in points {
        let (x, y) = ((mean + 1.0).log2(), (excess_variance + 1.0).log2());
        sum_weights += mean;
        sum_x += mean * x;
        sum_y += mean * y;
        sum_xx += mean * x * x;
        sum_xy += mean * x * y;
    }
    let determinant = sum_weights * sum_xx - sum_x * sum_x;
    if determinant <= MIN_RELATIVE_VARIANCE * sum_x * sum_x {
        return (0.0, 0.0);
    }
    ((sum_weights * sum_xy - sum_x * sum_y) / determinant, (sum_y * sum_xx - sum_x * sum_xy) / determinant)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_a_power_law() {
        let build_moments = |mean: f64| Moments { mean, variance: mean + 4.0 * (mean + 1.0).powf(1.5) - 1.0 };
        let model = VarianceModel::fit_moments(&Vec::from_iter((1..200).map(f64::from).map(build_moments)));
        assert!((model.exponent - 1.5).abs() < 1e-9 && (model.scale - 4.0).abs() < 1e-7, "{model:?}");
    }

    #[test]
    fn constant_counts_give_the_minimum_model() {
        let model = VarianceModel::fit_moments(&[Moments { mean: 77.7, variance: 0.0 }; 30]);
        assert_eq!((model.predict_variance(10.0), model.is_underdispersed), (20.0, true));
    }
}
