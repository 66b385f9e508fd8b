//! The variance of a guide's effect. It exceeds the counting variance, because cells and not reads are the bottleneck.

use serde::{Deserialize, Serialize};

use super::constants::NOISE_DEGREES_OF_FREEDOM;
use crate::stats::numeric::summary;

/// The squared scale that the t likelihood fits to standard normal data.
const NORMAL_SQUARED_SCALE: f64 = 0.6906;
const ITERATION_COUNT: usize = 6;

/// `variance = factor * counting_variance + constant`, with `factor >= 1`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct NoiseModel {
    factor: f64,
    constant: f64,
}

/// A value's distance from its expectation.
#[derive(Debug, Clone, Copy)]
pub struct Residual {
    pub value: f64,
    pub counting_variance: f64,
}

impl NoiseModel {
    /// Returns a starting model that gives about `variance` at `counting_variance`, half of it from each term.
    pub fn from_variance(variance: f64, counting_variance: f64) -> Self {
        Self { factor: (0.5 * variance / counting_variance).max(1.0), constant: 0.5 * variance }
    }

    /// Fits the model to `residuals`, which must be finite, by the t likelihood.
    pub fn fit_residuals(residuals: &[Residual]) -> Self {
        let deviation =
            summary::compute_median(residuals.iter().map(|residual| residual.value.abs())) * summary::MAD_TO_SD;
        let counting_variance = summary::compute_median(residuals.iter().map(|residual| residual.counting_variance));
        let mut model = Self::from_variance(deviation.powi(2), counting_variance);
        for _ in 0..ITERATION_COUNT {
            model = model.refit_once(residuals.iter().map(|&residual| (1.0, residual)));
        }
        model
    }

    #[inline]
    pub fn get_variance(self, counting_variance: f64) -> f64 {
        self.factor * counting_variance + self.constant
    }

    /// Returns the weight that the t likelihood gives `residual`.
    #[inline]
    pub fn compute_robust_weight(self, residual: Residual) -> f64 {
        let squared_scale = NORMAL_SQUARED_SCALE * self.get_variance(residual.counting_variance);
        (NOISE_DEGREES_OF_FREEDOM + 1.0) / (NOISE_DEGREES_OF_FREEDOM + residual.value.powi(2) / squared_scale)
    }

    /// Takes one EM step: a weighted regression of the robustly weighted squared residuals on the counting variance.
    pub fn refit_once(self, weighted_residuals: impl Iterator<Item = (f64, Residual)>) -> Self {
        let [mut total, mut sum_x, mut sum_xx, mut sum_y, mut sum_xy] = [0.0; 5];
        for (weight, residual) in weighted_residuals {
            let x = residual.counting_variance;
            let y = self.compute_robust_weight(residual) * residual.value.powi(2) / NORMAL_SQUARED_SCALE;
            let precision = weight / self.get_variance(x).powi(2);
            total += precision;
            sum_x += precision * x;
            sum_xx += precision * x * x;
            sum_y += precision * y;
            sum_xy += precision * x * y;
        }
        let slope = (total * sum_xy - sum_x * sum_y) / (total * sum_xx - sum_x * sum_x);
        // `min` and `max` also replace a NaN slope, which equal counting variances give.
        let factor = slope.min(sum_y / sum_x).max(1.0);
        Self { factor, constant: ((sum_y - factor * sum_x) / total).max(0.0) }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::stats::numeric::random;

    #[test]
    fn fit_recovers_both_terms_of_normal_noise() {
        let mut random = random::create_rng("noise model");
        let draw_residual = |_| {
            let counting_variance = 1.0 / random.random_range(20.0..500.0_f64);
            let value = random.sample::<f64, _>(StandardNormal) * (5.0 * counting_variance + 0.02).sqrt();
            Residual { value, counting_variance }
        };
        let model = NoiseModel::fit_residuals(&(0..40_000).map(draw_residual).collect::<Vec<_>>());
        assert!((model.factor / 5.0 - 1.0).abs() < 0.08 && (model.constant / 0.02 - 1.0).abs() < 0.08, "{model:?}");
    }

    #[test]
    fn tied_values_keep_the_counting_variance() {
        let model = NoiseModel::fit_residuals(&[Residual { value: 0.0, counting_variance: 0.25 }; 100]);
        assert_eq!(model.get_variance(0.25), 0.25);
    }
}
