//! The counts of a growth screen, stored guide by guide for the solver.
//!
//! Samples are reordered so that replicates are adjacent. A sample's index in that order is its slot.

use std::cell::LazyCell;
use std::ops::Range;

use prefetch_index::prefetch_index;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::normalization::compute_size_factors;
use crate::model::settings::NormalizationMethod;
use crate::model::{DesignMatrix, Sample};
use crate::stats::numeric::linear::{Number, compute_dot_product};
use crate::stats::numeric::sparse::{SparseFactors, SparseVector, SparsityPattern};
use crate::stats::numeric::summary;

/// The negative binomial dispersion that MAGeCK uses when it fits no trend.
const DEFAULT_DISPERSION: f64 = 0.01;
/// The reads that MAGeCK adds to every count.
const PSEUDOCOUNT: f64 = 1.0;

/// The samples that share one design row.
#[derive(Debug, Serialize, Deserialize)]
pub struct ReplicateGroup {
    pub design_row: SparseVector,
    pub slots: Range<usize>,
}

impl ReplicateGroup {
    /// Returns the log fold change of these samples over the baseline, for a gene with `betas`.
    #[inline(always)]
    pub fn compute_log_fold_change<T: Number>(&self, betas: &[T]) -> T {
        self.design_row.compute_dot_product(betas)
    }
}

/// The input of a MAGeCK-MLE fit.
#[derive(Debug, Serialize, Deserialize)]
pub struct GrowthData {
    /// The number of design columns, without the baseline.
    pub column_count: usize,
    pub groups: Vec<ReplicateGroup>,
    /// The structure of the design rows of `groups`.
    pub pattern: SparsityPattern,
    /// The index of each slot's row in the design matrix.
    pub row_by_slot: Vec<usize>,
    /// One per slot.
    pub size_factors: Vec<f64>,
    /// Per guide and slot, the count plus `PSEUDOCOUNT`, or NaN if it is missing.
    counts: Vec<f32>,
    /// Per guide, its mean log count and then the least-squares betas of its log counts. They initialize the solver.
    per_guide_fits: Vec<f32>,
    /// The mean of the design rows.
    pub mean_row: Vec<f64>,
    /// One per guide.
    pub dispersions: Vec<f32>,
    /// Per guide, the probability that it is active.
    pub efficiencies: Vec<f32>,
}

impl GrowthData {
    /// The size factors are estimated from the guides that satisfy `is_normalization_guide`.
    pub fn new(
        design: &DesignMatrix,
        samples: &[Sample],
        method: NormalizationMethod,
        is_normalization_guide: impl Fn(usize) -> bool + Sync,
    ) -> Self {
        let (mut groups, mut row_by_slot) = (Vec::new(), Vec::new());
        for rows in design.group_replicate_rows() {
            let design_row = SparseVector::from_dense(&design.rows[rows[0]]);
            let slots = row_by_slot.len()..row_by_slot.len() + rows.len();
            groups.push(ReplicateGroup { design_row, slots });
            row_by_slot.extend(rows);
        }
        let samples: Vec<&Sample> = row_by_slot.iter().map(|&row| &samples[design.sample_indices[row]]).collect();
        let (guide_count, column_count) = (samples[0].counts.len(), design.column_names.len());
        let mut counts = vec![0.0; guide_count * samples.len()];
        counts.par_chunks_mut(samples.len()).with_min_len(4096).enumerate().for_each(|(guide, guide_counts)| {
            for (count, sample) in guide_counts.iter_mut().zip(&samples) {
                *count = (sample.counts[guide] + PSEUDOCOUNT) as f32;
            }
        });
        let compute_column_mean =
            |column| design.rows.iter().map(|row| row[column]).sum::<f64>() / samples.len() as f64;
        let mut data = Self {
            column_count,
            pattern: SparsityPattern::new(groups.iter().map(|group| group.design_row.clone()).collect(), column_count),
            groups,
            row_by_slot,
            size_factors: compute_size_factors(&samples, method, PSEUDOCOUNT, is_normalization_guide),
            counts,
            per_guide_fits: Vec::new(),
            mean_row: (0..column_count).map(compute_column_mean).collect(),
            dispersions: vec![DEFAULT_DISPERSION as f32; guide_count],
            efficiencies: vec![1.0; guide_count],
        };
        data.per_guide_fits = data.fit_each_guide();
        data
    }

    fn fit_each_guide(&self) -> Vec<f32> {
        let group_sizes: Vec<f64> = self.groups.iter().map(|group| group.slots.len() as f64).collect();
        // The intercept is the last column.
        let add_intercept = |group: &ReplicateGroup| SparseVector {
            terms: [&group.design_row.terms[..], &[(self.column_count, 1.0)]].concat(),
        };
        let pattern = SparsityPattern::new(self.groups.iter().map(add_intercept).collect(), self.column_count + 1);
        let mut factors = SparseFactors::new(&pattern);
        factors.factorize_matrix(group_sizes.iter().copied(), 0.0);

        let mut fits = vec![0.0; self.guide_count() * (self.column_count + 1)];
        let chunks = fits.par_chunks_mut(self.column_count + 1).with_min_len(4096).enumerate();
        let create_buffers = || (Vec::new(), vec![0.0; self.column_count + 1]);
        chunks.for_each_init(create_buffers, |(log_means, coefficients), (guide, fit)| {
            self.compute_group_log_means(guide, log_means);
            fit[0] = (compute_dot_product(log_means, &group_sizes) / self.slot_count() as f64) as f32;
            factors
                .solve_least_squares(log_means.iter().zip(&group_sizes).map(|(mean, size)| mean * size), coefficients);
            for (beta, &coefficient) in fit[1..].iter_mut().zip(&*coefficients) {
                *beta = coefficient as f32;
            }
        });
        fits
    }

    /// Sets `log_means` to the log of the guide's mean normalized count in each group, or in all samples for a group
    /// that has no count.
    fn compute_group_log_means(&self, guide: usize, log_means: &mut Vec<f64>) {
        let compute_log_mean =
            |slots: Range<usize>| summary::compute_mean(slots.map(|slot| self.get_normalized_count(guide, slot))).ln();
        let overall_log_mean = LazyCell::new(|| compute_log_mean(0..self.slot_count()).max(0.0));
        log_means.clear();
        for group in &self.groups {
            let log_mean = compute_log_mean(group.slots.clone());
            log_means.push(if log_mean.is_nan() { *overall_log_mean } else { log_mean });
        }
    }

    /// Returns the number of guides in the library.
    pub fn guide_count(&self) -> usize {
        self.dispersions.len()
    }

    /// Returns the number of samples.
    #[inline(always)]
    pub fn slot_count(&self) -> usize {
        self.row_by_slot.len()
    }

    /// Returns the guide's count in each slot, including the pseudocount.
    #[inline(always)]
    pub fn get_counts(&self, guide: usize) -> &[f32] {
        &self.counts[guide * self.slot_count()..][..self.slot_count()]
    }

    /// Returns a count, including the pseudocount, over its sample's size factor.
    #[inline(always)]
    pub fn get_normalized_count(&self, guide: usize, slot: usize) -> f64 {
        f64::from(self.get_counts(guide)[slot]) / self.size_factors[slot]
    }

    /// Prefetches everything that the solver reads for `guide`.
    #[inline(always)]
    pub fn prefetch_guide(&self, guide: usize) {
        prefetch_index(&self.counts, guide * self.slot_count());
        prefetch_index(&self.per_guide_fits, guide * (self.column_count + 1));
        prefetch_index(&self.dispersions, guide);
        prefetch_index(&self.efficiencies, guide);
    }

    /// Returns whether `guide` has a read in any sample.
    pub fn has_reads(&self, guide: usize) -> bool {
        self.get_counts(guide).iter().any(|&count| f64::from(count) > PSEUDOCOUNT)
    }

    /// Returns the guide's mean log normalized count.
    #[inline(always)]
    pub fn get_mean_log_count(&self, guide: usize) -> f64 {
        self.per_guide_fits[guide * (self.column_count + 1)].into()
    }

    /// Returns the least-squares betas of this guide alone.
    #[inline(always)]
    pub fn get_guide_betas(&self, guide: usize) -> &[f32] {
        &self.per_guide_fits[guide * (self.column_count + 1) + 1..][..self.column_count]
    }

    /// Returns the variance of one of the guide's log counts under the model, by the delta method.
    pub fn compute_log_count_variance(&self, guide: usize) -> f64 {
        (-self.get_mean_log_count(guide)).exp() + f64::from(self.dispersions[guide])
    }
}
