//! MAUDE's likelihood of one guide in one replicate, as a function of its mean expression.

use smallvec::SmallVec;

use crate::stats::maude::bins::Bin;
use crate::stats::maude::{BinEnrichments, Likelihood, SortFit};
use crate::stats::numeric::normal::compute_density;
use crate::stats::numeric::solve::find_likelihood_interval;

/// A guide's reads in one bin, without the pseudocount.
#[derive(Debug, Clone, Copy)]
pub struct BinReads {
    /// The index of the bin in the experiment's bin set.
    pub bin_index: usize,
    /// NaN if the count is missing.
    pub observed: f64,
    /// What the model predicts.
    pub expected: f64,
}

/// The log-likelihood of one guide along its mean.
pub struct MeanProfile<'a> {
    fit: &'a SortFit,
    likelihood: Likelihood,
    max_log_likelihood: f64,
    /// The bins that were fitted.
    pub bins: Vec<Bin>,
    /// The maximum-likelihood mean, in SDs of expression.
    pub best_mean: f64,
    /// The 95% likelihood interval of the mean.
    pub interval: [f64; 2],
}

impl<'a> MeanProfile<'a> {
    /// Returns `None` if `guide` has no likelihood in `fit`.
    #[must_use]
    pub fn new(fit: &'a SortFit, guide: usize) -> Option<Self> {
        let mut profile = Self {
            fit,
            likelihood: fit.sort.build_likelihood(guide)?,
            max_log_likelihood: fit.guides[guide].log_likelihood,
            bins: fit.sort.list_bins(),
            best_mean: fit.guides[guide].mean,
            interval: fit.sort.limits,
        };
        let compute_value = |mean| profile.compute_relative_log_likelihood(mean);
        profile.interval = find_likelihood_interval(compute_value, profile.best_mean, fit.sort.limits);
        Some(profile)
    }

    /// Returns the log-likelihood at `mean`, minus its maximum.
    #[must_use]
    pub fn compute_relative_log_likelihood(&self, mean: f64) -> f64 {
        self.likelihood.compute_value(&BinEnrichments::from_mean(&self.bins, mean)) - self.max_log_likelihood
    }

    /// Returns the density at `expression` of cells whose mean expression is `mean`, both in SDs.
    #[must_use]
    pub fn compute_cell_density(mean: f64, expression: f64) -> f64 {
        compute_density(expression - mean)
    }

    /// Returns the observed reads of each bin, and those expected at `mean`.
    #[must_use]
    pub fn compare_reads(&self, mean: f64) -> Vec<BinReads> {
        let enrichments = BinEnrichments::from_mean(&self.bins, mean);
        let mut reads = Vec::new();
        for (bin, (observed, expected)) in
            self.fit.sort.bins.iter().zip(self.likelihood.iter_observed_and_expected(&enrichments))
        {
            let pseudocount = bin.reads.pseudocount;
            reads.push(BinReads {
                bin_index: bin.index,
                observed: if observed > 0.0 { observed - pseudocount } else { f64::NAN },
                expected: expected.max(pseudocount) - pseudocount,
            });
        }
        reads
    }
}

/// Sums the fraction of each bin's reads that belongs to `guide`, over those of `fits` that have the most bins.
pub fn sum_read_fractions<'a>(fits: impl Iterator<Item = &'a SortFit> + Clone, guide: usize) -> SmallVec<f32, 16> {
    let bin_count = fits.clone().map(|fit| fit.sort.bins.len()).max().unwrap_or(0);
    let mut sums: SmallVec<f32, 16> = smallvec::from_elem(0.0, bin_count);
    for fit in fits.filter(|fit| fit.sort.bins.len() == bin_count) {
        for (sum, fraction) in sums.iter_mut().zip(fit.sort.iter_read_fractions(guide)) {
            *sum += fraction.max(0.0) as f32;
        }
    }
    sums
}
