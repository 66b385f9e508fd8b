//! The counts of one experiment, summed per bin and with pseudocounts.

use serde::{Deserialize, Serialize};

use super::bins::{Bin, BinError, resolve_bounds};
use super::likelihood::{BinCounts, Likelihood};
use crate::model::{Experiment, Sample};

/// Why an experiment cannot be fitted. `experiment` is its label.
#[derive(Debug, Clone, PartialEq)]
pub enum SortError {
    /// The bounds of its bins cannot be converted to quantiles.
    InvalidBins { experiment: String, cause: BinError },
    /// Fewer than 2 of its bins and its unsorted sample have reads.
    TooFewSamples { experiment: String, sample_count: usize },
    /// The library has fewer than 2 guides.
    TooFewGuides { guide_count: usize },
}

/// The samples of an experiment that have a total count of 0, and that its fit omits.
#[derive(Debug, Clone, PartialEq)]
pub struct EmptySamplesWarning {
    pub experiment: String,
    pub sample_names: Vec<String>,
}

impl EmptySamplesWarning {
    /// Returns `None` if every sample has reads. `get_sample` is as for [`SortCounts::new`].
    pub fn check_experiment<'a>(
        experiment: &Experiment,
        get_sample: impl Fn(usize) -> Option<&'a Sample>,
    ) -> Option<Self> {
        let empty_samples =
            experiment.iter_sample_indices().filter_map(get_sample).filter(|sample| sample.total_count == 0.0);
        let sample_names: Vec<String> = empty_samples.map(|sample| sample.name.clone()).collect();
        (!sample_names.is_empty()).then(|| Self { experiment: experiment.format_label(), sample_names })
    }
}

/// A sample, and the pseudocount that is added to each of its counts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SampleWithPseudocount {
    pub sample: Sample,
    /// At least 1.
    pub pseudocount: f64,
    /// The total count, including the pseudocounts.
    pub total: f64,
}

impl SampleWithPseudocount {
    fn new(sample: Sample, pseudocount: f64) -> Self {
        let pseudocount = pseudocount.max(1.0);
        let non_missing_count = sample.counts.iter().filter(|count| !count.is_nan()).count();
        Self { total: sample.total_count + pseudocount * non_missing_count as f64, pseudocount, sample }
    }

    /// Returns the count of `guide` plus the pseudocount, or NaN if the count is missing.
    #[inline]
    pub fn get_count(&self, guide: usize) -> f64 {
        self.sample.counts[guide] + self.pseudocount
    }
}

/// One bin with its counts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SortedBin {
    /// Its index among the experiment's bins, in the order that the user listed them.
    pub index: usize,
    pub bin: Bin,
    pub reads: SampleWithPseudocount,
}

/// The input of a MAUDE fit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SortCounts {
    /// The bins that have reads, from low to high expression.
    pub bins: Vec<SortedBin>,
    pub unsorted: Option<SampleWithPseudocount>,
    /// The interval in which a guide's mean is searched, in SDs of expression.
    pub limits: [f64; 2],
}

impl SortCounts {
    /// Sums the samples of each bin. `get_sample` maps a sample index to its sample, or to `None` if it is excluded.
    /// As in R MAUDE, `pseudocount` is per million reads in a bin, and absolute in the unsorted sample.
    ///
    /// # Errors
    /// If the bin bounds are invalid, or fewer than 2 samples or 2 guides remain.
    pub fn new<'a>(
        experiment: &Experiment,
        get_sample: impl Fn(usize) -> Option<&'a Sample>,
        pseudocount: f64,
        limits: [f64; 2],
    ) -> Result<Self, SortError> {
        let all_bins = resolve_bounds(&experiment.bins)
            .map_err(|cause| SortError::InvalidBins { experiment: experiment.format_label(), cause })?;
        let sum_samples = |indices: &[usize]| {
            Sample::sum_samples(indices.iter().filter_map(|&index| get_sample(index)))
                .filter(|sum| sum.total_count > 0.0)
        };
        let mut bins = Vec::new();
        for (index, (bin, sample_indices)) in all_bins.into_iter().zip(&experiment.sample_indices_by_bin).enumerate() {
            if let Some(sample) = sum_samples(sample_indices) {
                let scaled_pseudocount = (pseudocount * sample.total_count / 1e6).round_ties_even();
                bins.push(SortedBin { index, bin, reads: SampleWithPseudocount::new(sample, scaled_pseudocount) });
            }
        }
        bins.sort_by(|first, second| {
            let (first, second) = (first.bin.z_bounds, second.bin.z_bounds);
            first[0].total_cmp(&second[0]).then(first[1].total_cmp(&second[1]))
        });
        let unsorted = sum_samples(&experiment.unsorted_sample_indices)
            .map(|sample| SampleWithPseudocount::new(sample, pseudocount));

        let sort = Self { bins, unsorted, limits };
        let sample_count = sort.iter_samples().count();
        if sample_count < 2 {
            return Err(SortError::TooFewSamples { experiment: experiment.format_label(), sample_count });
        }
        if sort.guide_count() < 2 {
            return Err(SortError::TooFewGuides { guide_count: sort.guide_count() });
        }
        Ok(sort)
    }

    /// Returns the number of guides in the library.
    pub fn guide_count(&self) -> usize {
        self.bins[0].reads.sample.counts.len()
    }

    /// Yields the sample of each bin, and then the unsorted sample.
    pub fn iter_samples(&self) -> impl Iterator<Item = &Sample> {
        self.bins.iter().map(|bin| &bin.reads).chain(&self.unsorted).map(|reads| &reads.sample)
    }

    /// Returns the likelihood of `guide`, or `None` if it has a count in fewer than 2 samples.
    #[inline]
    pub fn build_likelihood(&self, guide: usize) -> Option<Likelihood> {
        let bin_counts = self.bins.iter().map(|bin| BinCounts::new(bin.reads.get_count(guide), bin.reads.total));
        let abundance = self.unsorted.as_ref().map(|unsorted| unsorted.get_count(guide) / unsorted.total);
        Likelihood::new(bin_counts, abundance.filter(|abundance| !abundance.is_nan()))
    }

    /// Returns the bins without their counts.
    pub fn list_bins(&self) -> Vec<Bin> {
        self.bins.iter().map(|sorted| sorted.bin).collect()
    }

    /// Yields the fraction of each bin's reads that belong to `guide`, without pseudocounts.
    pub fn iter_read_fractions(&self, guide: usize) -> impl Iterator<Item = f64> {
        self.bins.iter().map(move |bin| bin.reads.sample.counts[guide] / bin.reads.sample.total_count)
    }
}
