//! MAGeCK-MLE's likelihood of one guide or gene, as a function of one or two betas.

use crate::stats::mle::{GrowthFit, ProfileLikelihood, profile_guide_likelihood};
use crate::stats::numeric::linear::compute_dot_product;
use crate::stats::numeric::solve::find_likelihood_interval;
use crate::stats::numeric::summary::compute_min_max;

/// The fit adds this to every count.
const PSEUDOCOUNT: f64 = 1.0;
/// The half-width of a curve's range, in standard errors.
const RANGE_STANDARD_ERRORS: f64 = 4.0;

/// A group of guides, refitted as one gene.
pub struct GuideGroupProfile<'a> {
    fit: &'a GrowthFit,
    likelihood: ProfileLikelihood<'a>,
}

impl<'a> GuideGroupProfile<'a> {
    /// Fits `guides` with the size factors, dispersions and efficiencies of `fit`.
    #[must_use]
    pub fn new(fit: &'a GrowthFit, guides: Vec<u32>) -> Self {
        Self { fit, likelihood: ProfileLikelihood::new(&fit.data, guides) }
    }

    /// Returns the likelihood as a function of the beta of entry `estimate_index` of `fit.estimates`.
    #[must_use]
    pub fn build_curve(&self, estimate_index: usize) -> BetaCurve<'_> {
        let likelihood = &self.likelihood;
        let weights = &self.fit.estimates[estimate_index].estimand.weights;
        let best_beta = compute_dot_product(weights, &likelihood.betas);
        let half_width = RANGE_STANDARD_ERRORS * likelihood.compute_standard_error(weights);
        let max_log_likelihood =
            likelihood.compute_log_likelihood(&likelihood.constrain_betas(&[(weights, best_beta)]));
        let range = [best_beta - half_width, best_beta + half_width];
        BetaCurve { likelihood, weights, max_log_likelihood, best_beta, range }
    }

    /// Returns the observed and the expected reads of `guide` in each sample slot. `fixed_beta` holds an estimate
    /// index and a value for its beta; without it, all betas are at their maximum.
    #[must_use]
    pub fn compare_reads(&self, guide: usize, fixed_beta: Option<(usize, f64)>) -> Vec<(f64, f64)> {
        let data = &self.fit.data;
        let betas = match fixed_beta {
            Some((index, beta)) => {
                self.likelihood.constrain_betas(&[(&self.fit.estimates[index].estimand.weights, beta)])
            }
            None => self.likelihood.betas.clone(),
        };
        let log_baseline = profile_guide_likelihood(data, guide, &betas).baseline;
        let mut reads = Vec::new();
        for group in &data.groups {
            let abundance = (log_baseline + group.compute_log_fold_change(&betas)).exp();
            for slot in group.slots.clone() {
                let observed = f64::from(data.get_counts(guide)[slot]) - PSEUDOCOUNT;
                let expected = (abundance * data.size_factors[slot] - PSEUDOCOUNT).max(0.0);
                reads.push((observed, expected));
            }
        }
        reads
    }

    /// Yields the observed and the fitted reads of `guide` in each sample slot, divided by the slot's size factor.
    pub fn compare_normalized_counts(&self, guide: usize) -> impl Iterator<Item = (f64, f64)> {
        let slots = self.compare_reads(guide, None).into_iter().zip(&self.fit.data.size_factors);
        slots.map(|((observed, expected), size_factor)| (observed / size_factor, expected / size_factor))
    }
}

/// The log-likelihood along one beta. The other betas follow the ridge of the likelihood at its maximum.
pub struct BetaCurve<'a> {
    likelihood: &'a ProfileLikelihood<'a>,
    weights: &'a [f64],
    max_log_likelihood: f64,
    /// The maximum-likelihood estimate.
    pub best_beta: f64,
    /// The betas within 4 standard errors of `best_beta`.
    pub range: [f64; 2],
}

impl BetaCurve<'_> {
    /// Returns the log-likelihood at `beta`, minus its maximum.
    #[must_use]
    pub fn compute_relative_log_likelihood(&self, beta: f64) -> f64 {
        let betas = self.likelihood.constrain_betas(&[(self.weights, beta)]);
        self.likelihood.compute_log_likelihood(&betas) - self.max_log_likelihood
    }

    /// Returns the 95% likelihood interval, limited to `range`.
    #[must_use]
    pub fn find_interval(&self) -> [f64; 2] {
        find_likelihood_interval(|beta| self.compute_relative_log_likelihood(beta), self.best_beta, self.range)
    }

    fn list_grid_betas(&self, point_count: usize) -> Vec<f64> {
        let [min, max] = self.range;
        (0..point_count).map(|index| min + (max - min) * index as f64 / (point_count - 1) as f64).collect()
    }
}

/// The log-likelihood on a grid of two betas.
#[derive(Debug)]
pub struct LikelihoodSurface {
    /// The beta of each column, ascending.
    pub x_betas: Vec<f64>,
    /// The beta of each row, descending.
    pub y_betas: Vec<f64>,
    /// The log-likelihood minus the grid's maximum, by row and column.
    pub values: Vec<Vec<f64>>,
}

impl BetaCurve<'_> {
    /// Evaluates `grid_size` by `grid_size` points over the ranges of this curve and `y_curve`, which must come from
    /// the same [`GuideGroupProfile`].
    #[must_use]
    pub fn compute_surface(&self, y_curve: &Self, grid_size: usize) -> LikelihoodSurface {
        let x_betas = self.list_grid_betas(grid_size);
        let mut y_betas = y_curve.list_grid_betas(grid_size);
        y_betas.reverse();
        let likelihood = self.likelihood;
        let evaluate_point = |x_beta: f64, y_beta: f64| {
            let betas = likelihood.constrain_betas(&[(self.weights, x_beta), (y_curve.weights, y_beta)]);
            likelihood.compute_log_likelihood(&betas)
        };
        let evaluate_row = |&y_beta: &f64| x_betas.iter().map(|&x_beta| evaluate_point(x_beta, y_beta)).collect();
        let mut values: Vec<Vec<f64>> = y_betas.iter().map(evaluate_row).collect();
        let [_, max_value] = compute_min_max(values.iter().flatten().copied());
        for value in values.iter_mut().flatten() {
            *value -= max_value;
        }
        LikelihoodSurface { x_betas, y_betas, values }
    }
}
