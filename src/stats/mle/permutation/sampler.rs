//! Draws pseudo-genes, prefilters them by an approximate estimate, and fits those that pass.

use prefetch_index::prefetch_index;
use rayon::prelude::*;

use crate::model::GuideGroups;
use crate::stats::mle::fit::GrowthFit;
use crate::stats::mle::solver::{PERMUTATION_TOLERANCE, Solver};
use crate::stats::numeric::lanes::LANE_COUNT;
use crate::stats::numeric::random;
use crate::stats::numeric::sparse::SparseVector;

/// The number of pseudo-genes that share one seed and one parallel task. Changing it changes the p-values.
const DRAWS_PER_TASK: usize = 1024;
/// The number of drawn guides by which prefetching precedes the weighted sums.
const PREFETCH_DISTANCE: usize = 32;

/// The pseudo-genes of one parallel task that passed the prefilter.
pub struct BatchPart {
    /// Per pseudo-gene, one value per estimand.
    pub approximate_estimates: Vec<f32>,
    /// Per estimand, one value per pseudo-gene.
    pub fitted_estimates: Vec<f32>,
}

/// Draws guides with replacement from a pool.
pub struct PseudoGeneSampler<'a> {
    pub fit: &'a GrowthFit,
    pub is_cancelled: &'a (dyn Fn() -> bool + Sync),
    estimand_weights: Vec<SparseVector>,
    guide_pool: Vec<u32>,
    /// Per guide of the pool: its weight, and then that weight times its least-squares value of each estimand.
    weighted_estimates: Vec<f32>,
    seed: u64,
}

impl<'a> PseudoGeneSampler<'a> {
    pub fn new(
        fit: &'a GrowthFit,
        guide_pool: Vec<u32>,
        seed: u64,
        is_cancelled: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        let estimand_weights: Vec<SparseVector> =
            fit.estimates.iter().map(|estimates| SparseVector::from_dense(&estimates.estimand.weights)).collect();
        let stride = fit.estimates.len() + 1;
        let mut weighted_estimates = vec![0.0; guide_pool.len() * stride];
        weighted_estimates.par_chunks_mut(stride).zip(&guide_pool).for_each_init(Vec::new, |betas, (row, &guide)| {
            let guide = guide as usize;
            let weight = f64::from(fit.data.efficiencies[guide]) / fit.data.compute_log_count_variance(guide);
            betas.clear();
            betas.extend(fit.data.get_guide_betas(guide).iter().map(|&beta| f64::from(beta)));
            row[0] = weight as f32;
            for (value, weights) in row[1..].iter_mut().zip(&estimand_weights) {
                *value = (weight * weights.compute_dot_product::<f64>(betas)) as f32;
            }
        });
        Self { fit, is_cancelled, estimand_weights, guide_pool, weighted_estimates, seed }
    }

    /// Draws `draw_count` pseudo-genes, numbered from `first_index`, whose sizes cycle through `sizes`. Fits those
    /// whose approximate estimates satisfy `predicate`.
    pub fn draw_batch(
        &self,
        sizes: &[usize],
        first_index: usize,
        draw_count: usize,
        predicate: impl Fn(&[f32]) -> bool + Sync,
    ) -> Vec<BatchPart> {
        let run_task = |offset: usize| {
            let start_index = first_index + offset;
            let mut rng = random::create_rng(("permutation", self.seed, sizes[0], start_index));
            let task_size = if (self.is_cancelled)() { 0 } else { DRAWS_PER_TASK.min(draw_count - offset) };
            let task_sizes = sizes[start_index % sizes.len()..].iter().chain(sizes.iter().cycle()).take(task_size);
            let pool_indices: Vec<u32> = (0..task_sizes.clone().sum())
                .map(|_| random::draw_index(&mut rng, self.guide_pool.len()) as u32)
                .collect();
            let (approximate_estimates, genes) = self.prefilter_genes(&pool_indices, task_sizes, &predicate);
            BatchPart { approximate_estimates, fitted_estimates: self.fit_genes(&genes) }
        };
        (0..draw_count).into_par_iter().step_by(DRAWS_PER_TASK).with_max_len(1).map(run_task).collect()
    }

    /// Splits `pool_indices` into pseudo-genes of `sizes`. Returns the approximate estimates and the guides of those
    /// that satisfy `predicate`.
    fn prefilter_genes<'s>(
        &self,
        mut pool_indices: &[u32],
        sizes: impl Iterator<Item = &'s usize>,
        predicate: impl Fn(&[f32]) -> bool,
    ) -> (Vec<f32>, GuideGroups) {
        let stride = self.fit.estimates.len() + 1;
        let (mut selected_estimates, mut selected_genes) = (Vec::new(), GuideGroups::default());
        let mut estimates = vec![0.0_f32; stride - 1];
        for &size in sizes {
            for &index in pool_indices.get(PREFETCH_DISTANCE..PREFETCH_DISTANCE + size).unwrap_or_default() {
                prefetch_index(&self.weighted_estimates, index as usize * stride);
            }
            let gene_indices = pool_indices.split_off(..size).unwrap_or_default();
            let sum_column = |column: usize| {
                gene_indices.iter().map(|&index| self.weighted_estimates[index as usize * stride + column]).sum::<f32>()
            };
            let inverse_weight = 1.0 / sum_column(0);
            for (estimate, column) in estimates.iter_mut().zip(1..) {
                *estimate = sum_column(column) * inverse_weight;
            }
            if predicate(&estimates) {
                selected_genes.push_group(gene_indices.iter().map(|&index| self.guide_pool[index as usize]));
                selected_estimates.extend(&estimates);
            }
        }
        (selected_estimates, selected_genes)
    }

    /// Returns, per estimand, its maximum-likelihood value in each of `genes`.
    fn fit_genes(&self, genes: &GuideGroups) -> Vec<f32> {
        let mut solver = Solver::new(&self.fit.data);
        let mut fitted_estimates = vec![0.0; genes.len() * self.estimand_weights.len()];
        for first_gene in (0..genes.len()).step_by(LANE_COUNT) {
            let next_genes = (first_gene + LANE_COUNT..genes.len()).take(LANE_COUNT);
            next_genes.flat_map(|gene| &genes[gene]).for_each(|&guide| self.fit.data.prefetch_guide(guide as usize));
            let gene_indices = first_gene..genes.len().min(first_gene + LANE_COUNT);
            solver.fit_genes(gene_indices.clone().map(|gene| &genes[gene]), PERMUTATION_TOLERANCE);
            for (weights, outputs) in self.estimand_weights.iter().zip(fitted_estimates.chunks_mut(genes.len())) {
                let values = weights.compute_dot_product(&solver.betas);
                for (lane, output) in outputs[gene_indices.clone()].iter_mut().enumerate() {
                    *output = values[lane] as f32;
                }
            }
        }
        fitted_estimates
    }
}
