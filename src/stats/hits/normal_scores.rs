//! Maps a standardized residual to the normal score of its rank among null guides.
//!
//! The null distribution is empirical, so off-target effects of any size and sign count as often as they occur.

use std::f64::consts::FRAC_1_PI;

use serde::{Deserialize, Serialize};

use super::constants::{MAX_CONTAMINATION_FRACTION, RESIDUAL_COMPRESSION_SCALE, TAIL_PRIOR_GUIDE_COUNT};
use crate::stats::numeric::normal;

/// The grid covers compressed residuals within `±GRID_LIMIT`, which is about ±400 errors.
const GRID_LIMIT: f64 = 12.0;
const GRID_STEP: f64 = 0.05;
const GRID_SIZE: usize = 481;
/// The SD of the Gaussian kernel that smooths the distribution, and its half-width, in grid steps.
const KERNEL_SD: f64 = 3.0;
const KERNEL_RADIUS: usize = 18;

/// Returns a value that is about `residual` within `RESIDUAL_COMPRESSION_SCALE`, and logarithmic beyond.
#[inline]
pub fn compress_residual(residual: f64) -> f64 {
    let magnitude = residual.abs() / RESIDUAL_COMPRESSION_SCALE;
    // This is `asinh`, whose library form costs three times as much.
    (RESIDUAL_COMPRESSION_SCALE * (magnitude + (magnitude * magnitude + 1.0).sqrt()).ln()).copysign(residual)
}

/// Returns the lower grid index for `residual` and its distance from there in steps, which is outside `0..=1` only
/// beyond the grid.
#[inline]
fn locate_on_grid(residual: f64) -> (usize, f64) {
    let position = (compress_residual(residual) + GRID_LIMIT) / GRID_STEP;
    let index = (position as usize).min(GRID_SIZE - 2);
    (index, position - index as f64)
}

/// The prior: a Cauchy distribution with the quartiles of a standard normal. Its tails keep one guide beyond all
/// others from being proof on its own.
fn compute_prior_lower_tail(grid_index: usize) -> f64 {
    const SCALE: f64 = 0.6745;
    let compressed = grid_index as f64 * GRID_STEP - GRID_LIMIT;
    let x = RESIDUAL_COMPRESSION_SCALE * (compressed / RESIDUAL_COMPRESSION_SCALE).sinh() / SCALE;
    0.5 + FRAC_1_PI * x.atan()
}

/// Returns the density of weighted residuals on the grid, by linear binning and a Gaussian kernel.
fn estimate_density(weighted_residuals: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
    let mut histogram = vec![0.0; GRID_SIZE];
    for (weight, residual) in weighted_residuals {
        let (index, fraction) = locate_on_grid(residual);
        let upper_weight = weight * fraction.clamp(0.0, 1.0);
        histogram[index] += weight - upper_weight;
        histogram[index + 1] += upper_weight;
    }
    let kernel: [f64; KERNEL_RADIUS + 1] =
        std::array::from_fn(|distance| normal::compute_density(distance as f64 / KERNEL_SD) / KERNEL_SD);
    let smooth_bin = |index: usize| {
        let neighbours = index.saturating_sub(KERNEL_RADIUS)..(index + KERNEL_RADIUS + 1).min(GRID_SIZE);
        neighbours.map(|other| histogram[other] * kernel[index.abs_diff(other)]).sum()
    };
    (0..GRID_SIZE).map(smooth_bin).collect()
}

/// Returns the fraction of `density` and of the prior that lies below each grid point.
fn compute_lower_tails(density: &[f64]) -> Vec<f64> {
    let total_weight = density.iter().sum::<f64>() + TAIL_PRIOR_GUIDE_COUNT;
    let (mut weight_below, mut tails) = (0.0, Vec::with_capacity(GRID_SIZE));
    for (index, weight) in density.iter().enumerate() {
        tails.push(
            (weight_below + 0.5 * weight + TAIL_PRIOR_GUIDE_COUNT * compute_prior_lower_tail(index)) / total_weight,
        );
        weight_below += weight;
    }
    tails
}

/// A continuous, strictly increasing function of the standardized residual.
#[derive(Debug, Serialize, Deserialize)]
pub struct NormalScores {
    scores: Vec<f64>,
}

impl NormalScores {
    /// Builds the function from `(weight, standardized residual)` pairs. `contamination` estimates the part of
    /// `apparent_nulls` that belongs to active targets, and is subtracted.
    pub fn from_residuals(
        apparent_nulls: impl Iterator<Item = (f64, f64)>,
        contamination: impl Iterator<Item = (f64, f64)>,
    ) -> Self {
        let mut density = estimate_density(apparent_nulls);
        for (weight, contaminating_weight) in density.iter_mut().zip(estimate_density(contamination)) {
            *weight -= contaminating_weight.min(MAX_CONTAMINATION_FRACTION * *weight);
        }
        let lower_tails = compute_lower_tails(&density);
        density.reverse();
        let upper_tails = compute_lower_tails(&density).into_iter().rev();
        // The smaller tail is used, because the larger one has lost its digits.
        let get_score = |(lower, upper): (f64, f64)| {
            if lower < upper { normal::compute_quantile(lower) } else { -normal::compute_quantile(upper) }
        };
        Self { scores: lower_tails.into_iter().zip(upper_tails).map(get_score).collect() }
    }

    #[inline]
    pub fn get_score(&self, residual: f64) -> f64 {
        let (index, fraction) = locate_on_grid(residual);
        self.scores[index] + fraction * (self.scores[index + 1] - self.scores[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_follow_a_one_sided_off_target_rate_and_always_increase() {
        let core = (0..9700).map(|rank| normal::compute_quantile((f64::from(rank) + 0.5) / 9700.0));
        let apparent_nulls = core.chain([-20.0; 400]).map(|residual| (1.0, residual));
        let scores = NormalScores::from_residuals(apparent_nulls, [(100.0, -20.0)].into_iter());
        assert!((normal::compute_cdf(scores.get_score(-10.0)) - 0.03).abs() < 0.001);
        assert!(scores.get_score(10.0) > 3.8);
        let samples: Vec<f64> = (-20_000..20_000).map(|step| scores.get_score(f64::from(step) / 20.0)).collect();
        assert!(samples.array_windows().all(|[lower, upper]| lower < upper));
    }
}
