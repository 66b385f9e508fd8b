//! The samples of one sort and sublibrary, weighted by effective cell count, and the fit of one guide to them.
//!
//! Counts are relative: 1 is the sample's mean count per guide. A guide of relative abundance `f` has a relative
//! count with variance `f * (1 / mean_reads + 1 / cells)`, and the sample's weight is the inverse of that sum.

use smallvec::SmallVec;

use crate::stats::maude::bins::Bin;
use crate::stats::maude::{BinCounts, Likelihood, MaximumSearch, SortCounts};
use crate::stats::numeric::{normal, summary};

/// The Fisher information of the pseudocount, in SD^-2. Near zero it equals a normal prior with an SD of 0.5, the
/// size of a strong real effect. It amounts to between 4 and 10 cells per guide for common bin layouts.
const PRIOR_INFORMATION: f64 = 4.0;
/// The largest pseudocount that overdispersion can cause, as a fraction of the mean guide abundance. Real effects
/// also widen the spread of the guides, so a library of mostly active guides would otherwise be shrunk without bound.
const MAX_CELL_PSEUDOCOUNT: f64 = 0.15;
/// The unsorted sample was handled apart from the bins, so it is weighted as a bin with this fraction of the cells.
const UNSORTED_CELL_FRACTION: f64 = 0.1;
/// Fixed-point iterations between the weights and the cell count, each of which depends on the other.
const WEIGHT_ITERATION_COUNT: usize = 3;
/// Samples with less information than this, in SD^-2 per unit of abundance, do not respond to an effect.
const MIN_INFORMATION: f64 = 1e-9;
/// Multiplies the totals of the likelihood's terms, which takes its negative binomial to the Poisson limit.
const POISSON_LIMIT_SCALE: f64 = 1e12;

/// One guide's effect in one replicate, in SDs of expression.
#[derive(Debug, Clone, Copy)]
pub struct GuideEstimate {
    pub effect: f32,
    /// The variance from read sampling, under no effect, with the pseudocount included in the guide's abundance.
    pub variance: f32,
    /// The fraction of a small true effect that remains in `effect` after the prior, in `(0, 1]`.
    pub retained_fraction: f32,
    /// The change in `effect` per SD of read noise in the unsorted sample. Its square is part of `variance`.
    pub unsorted_loading: f32,
}

impl GuideEstimate {
    pub const MISSING: Self =
        Self { effect: f32::NAN, variance: f32::NAN, retained_fraction: f32::NAN, unsorted_loading: f32::NAN };
}

/// Returns the bins of `sort`, followed by a bin of all cells if it has an unsorted sample.
pub fn list_bins(sort: &SortCounts) -> Vec<Bin> {
    let unsorted_bin = sort.unsorted.iter().map(|_| Bin::from_quantiles([0.0, 1.0]));
    sort.list_bins().into_iter().chain(unsorted_bin).collect()
}

struct WeightedSample<'a> {
    bin: Bin,
    counts: &'a [f64],
    is_unsorted: bool,
    /// The mean count per guide of the sublibrary.
    mean_reads: f64,
    cell_fraction: f64,
    /// The derivative of the bin's log enrichment with respect to the effect, at no effect.
    slope: f64,
    weight: f64,
}

impl WeightedSample<'_> {
    /// Returns NaN if the count is missing or the sublibrary has no read in this sample.
    fn get_relative_count(&self, guide: usize) -> f64 {
        self.counts[guide] / self.mean_reads
    }
}

/// The samples of one sort, with the weights that one sublibrary gives them.
pub struct WeightedSamples<'a> {
    /// In the order of `list_bins`.
    samples: Vec<WeightedSample<'a>>,
    /// The inverse of the effective number of sorted cells per guide. It is 0 if read sampling explains all noise.
    inverse_cell_count: f64,
    /// Whether all bins lie on one side of the mean, so that an effect can remove a guide from all of them.
    is_one_sided: bool,
}

/// The score for an effect, linearized at no effect. Variances and information are per unit of abundance.
#[derive(Default)]
struct NullScore {
    /// The weighted mean of the slopes. Subtracting it profiles out the abundance.
    mean_slope: f64,
    total_weight: f64,
    information: f64,
    read_variance: f64,
    /// The variance from cell sampling if one cell per guide were sorted.
    cell_variance: f64,
}

impl NullScore {
    fn from_samples<'a>(samples: impl Iterator<Item = &'a WeightedSample<'a>> + Clone) -> Self {
        let total_weight: f64 = samples.clone().map(|sample| sample.weight).sum();
        let mean_slope = samples.clone().map(|sample| sample.weight * sample.slope).sum::<f64>() / total_weight;
        let mut score = Self { mean_slope, total_weight, ..Self::default() };
        for sample in samples {
            let coefficient = score.get_coefficient(sample);
            score.information += coefficient * (sample.slope - mean_slope);
            score.read_variance += coefficient * coefficient / sample.mean_reads;
            score.cell_variance += coefficient * coefficient / sample.cell_fraction;
        }
        score
    }

    /// Returns the derivative of the score with respect to the relative count in `sample`.
    fn get_coefficient(&self, sample: &WeightedSample) -> f64 {
        sample.weight * (sample.slope - self.mean_slope)
    }
}

impl<'a> WeightedSamples<'a> {
    /// Scales the samples of `sort` by their totals over `guides`, and weights them by the noise of those guides.
    pub fn fit_weights(sort: &'a SortCounts, guides: &[usize]) -> Self {
        let inputs = sort.bins.iter().map(|sorted| &sorted.reads).chain(&sort.unsorted);
        let mut samples = Vec::new();
        for (index, (bin, input)) in list_bins(sort).into_iter().zip(inputs).enumerate() {
            let (counts, is_unsorted) = (&*input.sample.counts, index == sort.bins.len());
            let mean_reads = summary::compute_mean(guides.iter().map(|&guide| counts[guide]));
            let cell_fraction = if is_unsorted { UNSORTED_CELL_FRACTION } else { bin.cell_fraction };
            let [probability, derivative, _] = bin.compute_probability(0.0);
            let slope = derivative / probability;
            samples.push(WeightedSample { bin, counts, is_unsorted, mean_reads, cell_fraction, slope, weight: 0.0 });
        }
        let sorted_samples = &samples[..sort.bins.len()];
        let is_one_sided = sorted_samples.iter().all(|sample| sample.slope * sorted_samples[0].slope > 0.0);
        let mut fitted = Self { samples, inverse_cell_count: 0.0, is_one_sided };

        fitted.samples.iter_mut().for_each(|sample| sample.weight = sample.cell_fraction);
        let information_per_cell = fitted.compute_null_score().information;
        let max_inverse_cell_count = MAX_CELL_PSEUDOCOUNT * information_per_cell / PRIOR_INFORMATION;
        fitted.set_inverse_cell_count(max_inverse_cell_count);
        for _ in 0..WEIGHT_ITERATION_COUNT {
            fitted.set_inverse_cell_count(fitted.estimate_inverse_cell_count(guides).min(max_inverse_cell_count));
        }
        fitted
    }

    /// Returns the ratio of the total variance to the read-sampling variance, which is at least 1.
    pub fn get_overdispersion(&self) -> f64 {
        let score = self.compute_null_score();
        1.0 + self.inverse_cell_count * score.cell_variance / score.read_variance
    }

    fn iter_sequenced_samples(&self) -> impl Iterator<Item = &WeightedSample<'a>> + Clone {
        self.samples.iter().filter(|sample| sample.mean_reads > 0.0)
    }

    fn compute_null_score(&self) -> NullScore {
        NullScore::from_samples(self.iter_sequenced_samples())
    }

    fn set_inverse_cell_count(&mut self, inverse_cell_count: f64) {
        self.inverse_cell_count = inverse_cell_count;
        for sample in &mut self.samples {
            sample.weight = 1.0 / (1.0 / sample.mean_reads + inverse_cell_count / sample.cell_fraction);
        }
    }

    /// Attributes to cell sampling the robust variance of the scores of `guides` that read sampling does not explain.
    fn estimate_inverse_cell_count(&self, guides: &[usize]) -> f64 {
        let null_score = self.compute_null_score();
        let mut scores_and_abundances = Vec::with_capacity(guides.len());
        for &guide in guides {
            let (mut score, mut abundance) = (0.0, 0.0);
            for sample in self.iter_sequenced_samples() {
                let relative_count = sample.get_relative_count(guide);
                score += null_score.get_coefficient(sample) * relative_count;
                abundance += sample.weight * relative_count / null_score.total_weight;
            }
            if abundance > 0.0 {
                scores_and_abundances.push((score / abundance, abundance));
            }
        }
        let median_score = summary::compute_median(scores_and_abundances.iter().map(|(score, _)| *score));
        let deviations =
            scores_and_abundances.iter().map(|(score, abundance)| (score - median_score).abs() * abundance.sqrt());
        let variance = (summary::MAD_TO_SD * summary::compute_median(deviations)).powi(2);
        // `max` also maps NaN to 0, for a sublibrary in which no guide has all its counts.
        ((variance - null_score.read_variance) / null_score.cell_variance).max(0.0)
    }

    /// Returns the uncentered estimate for `guide`, or `GuideEstimate::MISSING` if its counts carry no information.
    pub fn estimate_guide(&self, guide: usize, search: &mut MaximumSearch) -> GuideEstimate {
        let observed: SmallVec<&WeightedSample, 8> =
            self.iter_sequenced_samples().filter(|sample| !sample.counts[guide].is_nan()).collect();
        let null_score = NullScore::from_samples(observed.iter().copied());
        // Absence from both tails is not evidence of a zero effect; absence from the only sorted tail is an effect.
        let has_reads =
            observed.iter().any(|sample| sample.counts[guide] > 0.0 && (self.is_one_sided || !sample.is_unsorted));
        if !has_reads || null_score.information < MIN_INFORMATION {
            return GuideEstimate::MISSING;
        }

        let pseudocount = PRIOR_INFORMATION / null_score.information;
        let terms = self.samples.iter().map(|sample| {
            let weighted_count = sample.weight * (sample.get_relative_count(guide) + pseudocount);
            BinCounts::new(weighted_count, sample.weight * POISSON_LIMIT_SCALE)
        });
        let Some(likelihood) = Likelihood::new(terms, None) else { return GuideEstimate::MISSING };
        let effect = search.find_maxima(&likelihood).best.mean;

        // An effect of either sign adds cells to a pair of tail bins, and dividing by the enrichment removes that from
        // the abundance. Averaging over both signs keeps the variance of a null guide uncorrelated with its effect.
        let (mut weighted_count, mut weighted_enrichment) = (0.0, 0.0);
        for sample in &observed {
            weighted_count += sample.weight * sample.get_relative_count(guide);
            let [lower, upper] = sample.bin.z_bounds;
            let [forward, mirrored] =
                [effect, -effect].map(|mean| normal::compute_interval_probability(lower - mean, upper - mean));
            weighted_enrichment += sample.weight * f64::midpoint(forward, mirrored) / sample.bin.cell_fraction;
        }
        let abundance = weighted_count / weighted_enrichment;
        let variance_scale = 1.0 / (null_score.information.powi(2) * (abundance + pseudocount));
        let unsorted_loading = (observed.iter().find(|sample| sample.is_unsorted))
            .map_or(0.0, |sample| null_score.get_coefficient(sample) * (variance_scale / sample.mean_reads).sqrt());
        GuideEstimate {
            effect: effect as f32,
            variance: (null_score.read_variance * variance_scale) as f32,
            retained_fraction: (abundance / (abundance + pseudocount)) as f32,
            unsorted_loading: unsorted_loading as f32,
        }
    }
}
