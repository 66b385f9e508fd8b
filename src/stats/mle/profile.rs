//! The likelihood of a gene at given betas, with its guides' baselines profiled out.

use smallvec::SmallVec;

use super::data::GrowthData;
use super::information::{Information, RIDGE_PRECISION};
use super::solver::{FIT_TOLERANCE, MAX_STEP_LENGTH, Solver};
use crate::stats::numeric::lanes::Lanes;
use crate::stats::numeric::linear::{add_scaled, compute_dot_product};

/// Newton's method for a baseline stops at a step below this tolerance, in natural log units.
const BASELINE_TOLERANCE: f64 = 1e-4;
const MAX_BASELINE_ITERATIONS: usize = 100;
/// The number of rounds of alternating projections onto two or more constraints.
const PROJECTION_ROUND_COUNT: usize = 60;

/// One guide's likelihood at fixed betas, maximized over its baseline.
#[derive(Debug, Clone, Copy)]
pub struct GuideProfile {
    /// The log of the guide's normalized count in a baseline sample.
    pub baseline: f64,
    /// Penalized, and relative to the saturated model, so that large counts lose no precision.
    pub log_likelihood: f64,
}

/// Maximizes the likelihood of `guide` over its baseline, at `betas`.
pub fn profile_guide_likelihood(data: &GrowthData, guide: usize, betas: &[f64]) -> GuideProfile {
    let dispersion = f64::from(data.dispersions[guide]);
    // Each count that is not missing, with its expectation at a baseline of 0.
    let mut observations: SmallVec<(f64, f64), 16> = SmallVec::new();
    for group in &data.groups {
        let fold_change = group.compute_log_fold_change(betas).exp();
        for slot in group.slots.clone() {
            let count = f64::from(data.get_counts(guide)[slot]);
            if !count.is_nan() {
                observations.push((count, data.size_factors[slot] * fold_change));
            }
        }
    }

    let mut baseline = data.get_mean_log_count(guide) - compute_dot_product(&data.mean_row, betas);
    let (mut step, mut step_limit) = (0.0, MAX_STEP_LENGTH);
    for _ in 0..MAX_BASELINE_ITERATIONS {
        let abundance = baseline.exp();
        let (mut score, mut curvature) = (-RIDGE_PRECISION * baseline, RIDGE_PRECISION);
        for (count, scale) in &observations {
            let mean = scale * abundance;
            let damping = 1.0 / (1.0 + dispersion * mean);
            score += (count - mean) * damping;
            curvature += mean * (1.0 + dispersion * count) * damping * damping;
        }
        let has_overshot = score * step < 0.0;
        if has_overshot {
            step_limit *= 0.5;
        }
        step = (score / curvature).clamp(-step_limit, step_limit);
        baseline += step;
        if step.abs() < BASELINE_TOLERANCE {
            break;
        }
    }

    let abundance = baseline.exp();
    let compute_term = |&(count, scale): &(f64, f64)| {
        let mean = scale * abundance;
        let variance_ratio = (1.0 + dispersion * mean) / (1.0 + dispersion * count);
        count * (mean / count).ln() - (count + 1.0 / dispersion) * variance_ratio.ln()
    };
    let penalty = 0.5 * RIDGE_PRECISION * baseline * baseline;
    GuideProfile { baseline, log_likelihood: observations.iter().map(compute_term).sum::<f64>() - penalty }
}

/// A set of guides fitted as one gene, whose likelihood can be evaluated at other betas.
pub struct ProfileLikelihood<'a> {
    data: &'a GrowthData,
    guides: Vec<u32>,
    /// The maximum-likelihood estimates.
    pub betas: Vec<f64>,
    /// The factorized information matrix at `betas`, in lane 0.
    information: Information<'a>,
}

impl<'a> ProfileLikelihood<'a> {
    /// Fits `guides` as one gene.
    pub fn new(data: &'a GrowthData, guides: Vec<u32>) -> Self {
        let mut solver = Solver::new(data);
        solver.fit_genes(std::iter::once(guides.as_slice()), FIT_TOLERANCE);
        Self { data, guides, betas: solver.get_lane_betas(0), information: solver.information }
    }

    /// Returns the penalized log-likelihood at `betas`, with each guide weighted by its efficiency.
    pub fn compute_log_likelihood(&self, betas: &[f64]) -> f64 {
        let compute_term = |&guide: &u32| {
            let efficiency = f64::from(self.data.efficiencies[guide as usize]);
            efficiency * profile_guide_likelihood(self.data, guide as usize, betas).log_likelihood
        };
        self.guides.iter().map(compute_term).sum::<f64>() - 0.5 * RIDGE_PRECISION * compute_dot_product(betas, betas)
    }

    /// Returns the model's standard error of the sum of the betas times `weights`.
    pub fn compute_standard_error(&self, weights: &[f64]) -> f64 {
        compute_dot_product(weights, &self.solve_information(weights)).sqrt()
    }

    /// Returns the inverse of the information matrix times `weights`.
    fn solve_information(&self, weights: &[f64]) -> Vec<f64> {
        let mut solution: Vec<Lanes> = weights.iter().map(|&weight| weight.into()).collect();
        self.information.solve_system(&mut solution);
        solution.iter().map(|lanes| lanes[0]).collect()
    }

    /// Returns the betas that maximize the quadratic approximation of the likelihood, subject to `weights · betas = value`
    /// for each `(weights, value)` of `constraints`.
    pub fn constrain_betas(&self, constraints: &[(&[f64], f64)]) -> Vec<f64> {
        let directions: Vec<Vec<f64>> =
            constraints.iter().map(|(weights, _)| self.solve_information(weights)).collect();
        let round_count = if constraints.len() > 1 { PROJECTION_ROUND_COUNT } else { 1 };
        let mut betas = self.betas.clone();
        for _ in 0..round_count {
            for ((weights, value), direction) in constraints.iter().zip(&directions) {
                let residual = value - compute_dot_product(weights, &betas);
                add_scaled(&mut betas, residual / compute_dot_product(weights, direction), direction);
            }
        }
        betas
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::model::settings::NormalizationMethod;
    use crate::model::{DesignMatrix, Sample};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::with_cases(200) })]

        #[test]
        fn solver_reaches_the_maximum_for_extreme_counts_in_any_lane(
            log_counts in prop::collection::vec(prop::option::weighted(0.95, -2.0..14.0_f64), 4 * 15),
        ) {
            let counts: Vec<f64> = log_counts.iter().map(|log| log.map_or(f64::NAN, f64::exp).floor()).collect();
            let samples: Vec<Sample> = counts.chunks(15).map(|counts| Sample::new("", counts)).collect();
            let design = DesignMatrix {
                sample_indices: (0..4).collect(),
                column_names: vec![String::new(); 2],
                rows: [[0.0, 0.0], [1.0, 0.0], [1.0, 0.0], [1.0, 1.0]].map(Vec::from).into(),
                contrasts: Vec::new(),
            };
            let data = GrowthData::new(&design, &samples, NormalizationMethod::None, |_| true);
            let genes: [&[u32]; 5] = [&[0], &[1, 2], &[3, 4, 5], &[6, 7, 8, 9], &[10, 11, 12, 13, 14]];
            let mut solver = Solver::new(&data);
            solver.fit_genes(genes.into_iter(), FIT_TOLERANCE);
            for (lane, guides) in genes.into_iter().enumerate() {
                let (profile, betas) = (ProfileLikelihood::new(&data, guides.to_vec()), solver.get_lane_betas(lane));
                prop_assert_eq!(&profile.betas, &betas);
                let maximum = profile.compute_log_likelihood(&betas);
                for [x, y] in [[0.02, 0.0], [-0.02, 0.0], [0.0, 0.02], [0.0, -0.02]] {
                    prop_assert!(profile.compute_log_likelihood(&[betas[0] + x, betas[1] + y]) < maximum + 1e-6);
                }
            }
        }
    }
}
