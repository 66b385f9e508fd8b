//! The null distribution of each estimand, as a stratified sample of pseudo-genes.

use rayon::prelude::*;

use super::sampler::{BatchPart, PseudoGeneSampler};
use crate::stats::numeric::summary;

/// The fraction of the pseudo-genes that pass the prefilter for one estimand, in both tails together. With several
/// estimands the fraction of each is reduced, so that the total grows more slowly than their number.
const PREFILTER_FRACTION: f64 = 0.05;

/// Returns the fraction of the pseudo-genes that pass the prefilter in one tail of one of `estimand_count` estimands.
pub fn compute_tail_fraction(estimand_count: usize) -> f64 {
    PREFILTER_FRACTION / (2 * estimand_count.isqrt() * estimand_count.isqrt().min(2)) as f64
}

/// Each field with an outer vector has one entry per estimand.
pub struct NullDistribution {
    /// A pseudo-gene passes the prefilter if one of its approximate estimates lies outside these bounds.
    prefilter_bounds: Vec<[f32; 2]>,
    /// The sorted fitted estimates of the pseudo-genes that passed, from all batches.
    tail_estimates: Vec<Vec<f32>>,
    /// The sorted fitted estimates of the other pseudo-genes, from the first batch only.
    central_estimates: Vec<Vec<f32>>,
    first_batch_size: usize,
    /// The number of pseudo-genes in all batches.
    pub draw_count: usize,
}

impl NullDistribution {
    /// Fits all of `draw_count` pseudo-genes, for a distribution that gets no further batch.
    pub fn draw_fixed(sampler: &PseudoGeneSampler, sizes: &[usize], draw_count: usize) -> Self {
        let prefilter_bounds = vec![[f32::NEG_INFINITY, f32::INFINITY]; sampler.fit.estimates.len()];
        Self::from_first_batch(sampler.draw_batch(sizes, 0, draw_count, |_| true), draw_count, prefilter_bounds)
    }

    /// Fits all of `draw_count` pseudo-genes, and sets the prefilter from the quantiles of their approximate estimates.
    pub fn draw_first_batch(sampler: &PseudoGeneSampler, sizes: &[usize], draw_count: usize) -> Self {
        let batch = sampler.draw_batch(sizes, 0, draw_count, |_| true);
        let estimand_count = sampler.fit.estimates.len();
        let tail_fraction = compute_tail_fraction(estimand_count);
        let compute_bounds = |index: usize| {
            let values =
                batch.iter().flat_map(|part| part.approximate_estimates.iter().skip(index).step_by(estimand_count));
            let values: Vec<f64> = values.map(|&value| value.into()).collect();
            [tail_fraction, 1.0 - tail_fraction]
                .map(|probability| summary::compute_quantile(values.iter().copied(), probability) as f32)
        };
        let prefilter_bounds = (0..estimand_count).into_par_iter().map(compute_bounds).collect();
        Self::from_first_batch(batch, draw_count, prefilter_bounds)
    }

    fn from_first_batch(batch: Vec<BatchPart>, draw_count: usize, prefilter_bounds: Vec<[f32; 2]>) -> Self {
        let mut null = Self {
            tail_estimates: vec![Vec::new(); prefilter_bounds.len()],
            central_estimates: vec![Vec::new(); prefilter_bounds.len()],
            prefilter_bounds,
            first_batch_size: draw_count,
            draw_count,
        };
        null.insert_batch(batch);
        null
    }

    /// Draws `draw_count` more pseudo-genes, and fits those that pass the prefilter.
    pub fn draw_next_batch(&mut self, sampler: &PseudoGeneSampler, sizes: &[usize], draw_count: usize) {
        let batch =
            sampler.draw_batch(sizes, self.draw_count, draw_count, |estimates| self.passes_prefilter(estimates));
        self.draw_count += draw_count;
        self.insert_batch(batch);
    }

    #[inline]
    fn passes_prefilter(&self, approximate_estimates: &[f32]) -> bool {
        approximate_estimates
            .iter()
            .zip(&self.prefilter_bounds)
            .any(|(value, [lower, upper])| value < lower || value > upper)
    }

    fn insert_batch(&mut self, batch: Vec<BatchPart>) {
        let classify_genes = |part: BatchPart| {
            let genes = part.approximate_estimates.chunks(self.prefilter_bounds.len());
            (genes.map(|estimates| self.passes_prefilter(estimates)).collect(), part.fitted_estimates)
        };
        let parts: Vec<(Vec<bool>, Vec<f32>)> = batch.into_par_iter().map(classify_genes).collect();
        let strata = self.tail_estimates.par_iter_mut().zip(&mut self.central_estimates);
        strata.enumerate().for_each(|(estimand_index, (tail, central))| {
            for (has_passed, fitted_estimates) in &parts {
                for (&is_tail, &value) in has_passed.iter().zip(&fitted_estimates[estimand_index * has_passed.len()..])
                {
                    if is_tail { &mut *tail } else { &mut *central }.push(value);
                }
            }
            tail.sort_unstable_by(f32::total_cmp);
            central.sort_unstable_by(f32::total_cmp);
        });
    }

    /// Estimates how many of all pseudo-genes lie below `value` or above it, whichever is fewer.
    pub fn count_tail(&self, estimand_index: usize, value: f64) -> f64 {
        let count_below = |values: &[f32]| values.partition_point(|&other| f64::from(other) < value) as f64;
        let (tail, central) = (&self.tail_estimates[estimand_index], &self.central_estimates[estimand_index]);
        let central_weight = self.draw_count as f64 / self.first_batch_size as f64;
        let lower_count = count_below(tail) + central_weight * count_below(central);
        let total_count = tail.len() as f64 + central_weight * central.len() as f64;
        lower_count.min(total_count - lower_count).max(0.0)
    }

    /// Returns the two-sided p-value of `value`. The gene counts as one more draw, so it is never 0.
    pub fn compute_p_value(&self, estimand_index: usize, value: f64) -> f64 {
        (2.0 * (self.count_tail(estimand_index, value) + 1.0) / (self.draw_count + 1) as f64).min(1.0)
    }
}
