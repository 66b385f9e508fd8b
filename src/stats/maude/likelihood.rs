//! The negative binomial log-likelihood of one guide's bin counts, as a function of its mean expression.
//!
//! A guide with library abundance `f` has the expected fraction `P = f * ratio` of a bin's reads, where `ratio` is the
//! bin's enrichment at that mean. The bin contributes `reads * ln(P) + total * ln(1 - P)`.

use smallvec::SmallVec;

use super::enrichment::{BinEnrichments, Enrichment};

/// The floor on `1 - P`, which applies where a mean would give the guide more than all of a bin's reads. The
/// log-likelihood then stays finite, and its slope points back to where the model is defined.
pub(super) const MIN_COMPLEMENT: f64 = 1e-100;
/// Newton's method for the abundance stops at a relative step below this tolerance.
const ABUNDANCE_TOLERANCE: f64 = 1e-6;
const MAX_ABUNDANCE_ITERATIONS: usize = 50;
/// Below this `P`, five terms of the series of `ln(1 - P)` are exact to double precision.
const MAX_SERIES_FRACTION: f64 = 1e-3;

/// A guide's reads in one bin, and the bin's total.
#[derive(Debug, Clone, Copy)]
pub struct BinCounts {
    pub(super) reads: f64,
    pub(super) total: f64,
}

impl BinCounts {
    /// If `reads` is NaN, both counts become 0, so that the bin contributes nothing.
    #[inline]
    pub fn new(reads: f64, total: f64) -> Self {
        if reads.is_nan() { Self { reads: 0.0, total: 0.0 } } else { Self { reads, total } }
    }

    /// Returns the expected reads, `total * P / (1 - P)`, and their derivative with respect to `ln(P)`.
    #[inline]
    fn compute_expectation(&self, abundance: f64, enrichment: &Enrichment) -> (f64, f64) {
        let inverse_complement = 1.0 / (1.0 - abundance * enrichment.ratio).max(MIN_COMPLEMENT);
        let expected = self.total * abundance * enrichment.ratio * inverse_complement;
        (expected, expected * inverse_complement)
    }
}

/// The log-likelihood and its derivatives at one mean.
#[derive(Debug, Clone, Copy)]
pub struct LikelihoodPoint {
    pub mean: f64,
    pub value: f64,
    pub slope: f64,
    pub second_derivative: f64,
}

/// The counts of one guide. Methods take the `BinEnrichments` of the mean at which to evaluate them.
#[derive(Debug, Clone)]
pub struct Likelihood {
    pub(super) bin_counts: SmallVec<BinCounts, 8>,
    /// The guide's fraction of the unsorted reads. If it is `None`, it is profiled out.
    pub(super) abundance: Option<f64>,
}

impl Likelihood {
    /// Returns `None` if fewer than 2 samples have a count.
    #[inline]
    pub fn new(bin_counts: impl Iterator<Item = BinCounts>, abundance: Option<f64>) -> Option<Self> {
        let likelihood = Self { bin_counts: bin_counts.collect(), abundance };
        (likelihood.count_observations() >= 2).then_some(likelihood)
    }

    /// Returns the number of samples that have a count, including the unsorted one.
    pub fn count_observations(&self) -> usize {
        self.bin_counts.iter().filter(|counts| counts.total > 0.0).count() + usize::from(self.abundance.is_some())
    }

    /// Yields the observed and the expected reads of each bin, both including pseudocounts.
    pub fn iter_observed_and_expected<'a>(
        &'a self,
        enrichments: &'a BinEnrichments,
    ) -> impl Iterator<Item = (f64, f64)> + Clone {
        let abundance = self.estimate_abundance(enrichments);
        (self.zip_enrichments(enrichments))
            .map(move |(counts, bin)| (counts.reads, counts.total * (abundance * bin.ratio).min(1.0)))
    }

    #[inline]
    fn zip_enrichments<'a>(
        &'a self,
        enrichments: &'a BinEnrichments,
    ) -> impl Iterator<Item = (&'a BinCounts, &'a Enrichment)> + Clone {
        self.bin_counts.iter().zip(enrichments.iter())
    }

    /// Returns the measured abundance, or else the one at which the expected reads sum to the observed reads.
    #[inline]
    fn estimate_abundance(&self, enrichments: &BinEnrichments) -> f64 {
        if let Some(abundance) = self.abundance {
            return abundance;
        }
        let observed_bins = self.zip_enrichments(enrichments).filter(|(counts, _)| counts.total > 0.0);
        let read_sum: f64 = self.bin_counts.iter().map(|counts| counts.reads).sum();
        // The expected reads are convex in the abundance, so Newton's method never overshoots from an upper bound.
        // The Poisson estimate is one, and so is each abundance at which a single bin would have all the reads.
        let poisson_estimate =
            read_sum / observed_bins.clone().map(|(counts, bin)| counts.total * bin.ratio).sum::<f64>();
        let single_bin_estimates =
            observed_bins.clone().map(|(counts, bin)| read_sum / (read_sum + counts.total) / bin.ratio);
        let mut abundance = single_bin_estimates.fold(poisson_estimate, f64::min);
        for _ in 0..MAX_ABUNDANCE_ITERATIONS {
            let (mut expected_sum, mut derivative_sum) = (0.0, 0.0);
            for (counts, bin) in observed_bins.clone() {
                let (expected, derivative) = counts.compute_expectation(abundance, bin);
                expected_sum += expected;
                derivative_sum += derivative;
            }
            let relative_step = (expected_sum - read_sum) / derivative_sum;
            abundance *= 1.0 - relative_step;
            if relative_step.abs() < ABUNDANCE_TOLERANCE {
                break;
            }
        }
        abundance
    }

    /// Returns the log-likelihood, up to a constant.
    #[inline]
    pub fn compute_value(&self, enrichments: &BinEnrichments) -> f64 {
        self.compute_value_at_abundance(enrichments, self.estimate_abundance(enrichments))
    }

    #[inline]
    fn compute_value_at_abundance(&self, enrichments: &BinEnrichments, abundance: f64) -> f64 {
        // A measured abundance only adds a constant.
        let log_abundance = if self.abundance.is_some() { 0.0 } else { abundance.ln() };
        let compute_term = |(counts, bin): (&BinCounts, &Enrichment)| {
            counts.reads * (bin.log_ratio + log_abundance)
                + counts.total * compute_log_complement(abundance * bin.ratio)
        };
        self.zip_enrichments(enrichments).map(compute_term).sum()
    }

    #[inline]
    pub(super) fn evaluate_point(&self, enrichments: &BinEnrichments, mean: f64) -> LikelihoodPoint {
        let abundance = self.estimate_abundance(enrichments);
        let (mut slope, mut second_derivative) = (0.0, 0.0);
        // The information of the log abundance, and its cross term with the mean.
        let (mut abundance_information, mut cross_information) = (0.0, 0.0);
        for (counts, bin) in self.zip_enrichments(enrichments) {
            let (expected, weight) = counts.compute_expectation(abundance, bin);
            let residual = counts.reads - expected;
            slope += residual * bin.slope;
            second_derivative += residual * bin.second_derivative - weight * bin.slope * bin.slope;
            cross_information += weight * bin.slope;
            abundance_information += weight;
        }
        if self.abundance.is_none() {
            second_derivative += cross_information * cross_information / abundance_information;
        }
        LikelihoodPoint {
            mean,
            value: self.compute_value_at_abundance(enrichments, abundance),
            slope,
            second_derivative,
        }
    }
}

/// Returns `ln(1 - x)`. Nearly every `x` is small enough for the series, which is several times faster.
#[inline]
fn compute_log_complement(x: f64) -> f64 {
    if x < MAX_SERIES_FRACTION {
        -x * (1.0 + x * (1.0 / 2.0 + x * (1.0 / 3.0 + x * (1.0 / 4.0 + x / 5.0))))
    } else {
        (1.0 - x).max(MIN_COMPLEMENT).ln()
    }
}
