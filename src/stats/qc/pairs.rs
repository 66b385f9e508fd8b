//! The correlation and the noise of pairs of samples. Depths are in reads per guide.

use rayon::prelude::*;

use super::peers::MAX_EXHAUSTIVE_SAMPLE_COUNT;
use crate::model::Sample;
use crate::stats::numeric::summary::{self, subsample_indices};

/// The limit on `sample_count^2 * guide_count`, above which the guides are subsampled.
const MAX_PRODUCT_COUNT: usize = 100_000_000;
/// The number of guides that are compared however many samples there are.
const MIN_COMPARED_GUIDES: usize = 500;
/// The maximum number of guides from which a depth or a noise is estimated.
const MAX_NOISE_GUIDES: usize = 5000;
/// Below this depth, counting noise hides all other noise.
const MIN_NOISE_DEPTH: f64 = 10.0;
/// In reads of the shallowest sample compared. It limits the bias of a log count from counting noise to 0.025.
pub const MIN_PSEUDOCOUNT: f64 = 5.0;

/// Returns the number of guides over which all pairs of `sample_count` samples are compared.
pub fn compute_matrix_guide_limit(sample_count: usize) -> usize {
    (MAX_PRODUCT_COUNT / sample_count.pow(2).max(1)).max(MIN_COMPARED_GUIDES)
}

/// Returns the number of guides over which each of `sample_count` samples is compared with its peers.
pub fn compute_guide_limit(sample_count: usize) -> usize {
    compute_matrix_guide_limit(sample_count.min(MAX_EXHAUSTIVE_SAMPLE_COUNT))
}

/// Returns the mean count with each count capped at the 99th percentile, so that a jackpot does not dominate it.
pub fn compute_capped_depth(sample: &Sample) -> f64 {
    let counts = subsample_indices(sample.counts.len(), MAX_NOISE_GUIDES).map(|guide| sample.counts[guide]);
    let max_count = summary::compute_quantile(counts.clone(), 0.99).max(MIN_NOISE_DEPTH);
    summary::compute_mean(counts.filter(|count| !count.is_nan()).map(|count| count.min(max_count)))
}

/// Returns a pseudocount for each of `samples` in proportion to its depth, so that all logs are compressed equally.
pub fn compute_matched_pseudocounts(samples: &[&Sample]) -> Vec<f64> {
    let depths: Vec<f64> = samples.par_iter().map(|sample| compute_capped_depth(sample)).collect();
    let [min_depth, _] = summary::compute_min_max(depths.iter().copied().filter(|&depth| depth > 0.0));
    depths.iter().map(|depth| MIN_PSEUDOCOUNT * (depth / min_depth).max(1.0)).collect()
}

/// Returns the log counts of `guides` less their mean. A missing count becomes 0, which adds to no covariance.
pub fn compute_centered_logs(sample: &Sample, pseudocount: f64, guides: impl Iterator<Item = usize>) -> Vec<f32> {
    let logs: Vec<f32> = guides.map(|guide| ((sample.counts[guide] / pseudocount) as f32).ln_1p()).collect();
    let mean = summary::compute_mean(logs.iter().map(|&log| log.into())) as f32;
    logs.into_iter().map(|log| if log.is_nan() { 0.0 } else { log - mean }).collect()
}

/// The centered log counts of one sample.
struct LogProfile {
    logs: Vec<f32>,
    norm: f64,
}

impl LogProfile {
    fn new(sample: &Sample, guide_limit: usize) -> Self {
        let logs = compute_centered_logs(sample, 1.0, subsample_indices(sample.counts.len(), guide_limit));
        Self { norm: sum_products(&logs, &logs).sqrt(), logs }
    }

    /// Returns Pearson's r.
    fn compute_correlation(&self, other: &Self) -> f32 {
        (sum_products(&self.logs, &other.logs) / (self.norm * other.norm)) as f32
    }

    fn compute_variance(&self) -> f64 {
        self.norm * self.norm / self.logs.len() as f64
    }
}

fn sum_products(first: &[f32], second: &[f32]) -> f64 {
    first.iter().zip(second).map(|(x, y)| f64::from(x * y)).sum()
}

/// Returns Pearson's r of the log counts of every pair of `samples`. The cost is quadratic in their number.
pub fn compute_correlation_matrix(samples: &[Sample]) -> Vec<Vec<f32>> {
    let guide_limit = compute_matrix_guide_limit(samples.len());
    let profiles: Vec<LogProfile> = samples.par_iter().map(|sample| LogProfile::new(sample, guide_limit)).collect();
    let compute_row =
        |row: usize| profiles[..=row].iter().map(|other| profiles[row].compute_correlation(other)).collect();
    let lower_triangle: Vec<Vec<f32>> = (0..samples.len()).into_par_iter().map(compute_row).collect();
    let build_row =
        |row: usize| (0..samples.len()).map(|column| lower_triangle[row.max(column)][row.min(column)]).collect();
    (0..samples.len()).map(build_row).collect()
}

/// The counts of one sample from which its noise is estimated.
struct NoiseProfile {
    depth: f64,
    /// The counts over `depth`.
    abundances: Vec<f64>,
    /// The part of the variance of the log counts that counting noise explains.
    counting_variance: f64,
}

impl NoiseProfile {
    fn new(sample: &Sample, guide_limit: usize) -> Self {
        let guides = subsample_indices(sample.counts.len(), guide_limit.min(MAX_NOISE_GUIDES));
        let (counts, depth) = (guides.map(|guide| sample.counts[guide]), compute_capped_depth(sample));
        Self {
            depth,
            abundances: counts.clone().map(|count| count / depth).collect(),
            counting_variance: summary::compute_mean(counts.map(|count| count / (count + 1.0).powi(2))),
        }
    }

    /// Returns the squared coefficient of variation between two samples, less counting noise. It is NaN if either depth
    /// is below `MIN_NOISE_DEPTH`.
    fn estimate_pair_noise(&self, other: &Self) -> f64 {
        let counting_factor = 1.0 / self.depth + 1.0 / other.depth;
        let (mut excess_variance, mut squared_abundance) = (0.0, 0.0);
        for (&first, &second) in self.abundances.iter().zip(&other.abundances) {
            let abundance = (first + second) / 2.0;
            if abundance > 0.0 {
                let counting_variance = abundance * counting_factor;
                let weight = 1.0 / (counting_variance + abundance * abundance);
                excess_variance += weight * ((first - second).powi(2) - counting_variance);
                squared_abundance += weight * abundance * abundance;
            }
        }
        if self.depth.min(other.depth) >= MIN_NOISE_DEPTH {
            (excess_variance / squared_abundance).max(0.0)
        } else {
            f64::NAN
        }
    }
}

/// The comparison of a sample with one other.
#[derive(Clone, Copy)]
pub struct PeerComparison {
    /// The index of the other sample.
    pub peer: usize,
    /// Pearson's r of log counts.
    pub correlation: f32,
    /// See `NoiseProfile::estimate_pair_noise`.
    noise: f64,
}

/// The comparisons of each sample with its peers. Each vector has one entry per sample.
pub struct PairwiseStatistics {
    pub comparisons: Vec<Vec<PeerComparison>>,
    log_variances: Vec<f64>,
    /// The part of `log_variances` that counting noise explains.
    counting_variances: Vec<f64>,
    compared_guide_count: f64,
}

impl PairwiseStatistics {
    /// Compares the two samples of each of `pairs`, which are indices into `samples`.
    pub fn new(samples: &[Sample], pairs: &[[usize; 2]]) -> Self {
        let guide_limit = compute_guide_limit(samples.len());
        let build_profiles = |sample| (LogProfile::new(sample, guide_limit), NoiseProfile::new(sample, guide_limit));
        let (logs, noises): (Vec<LogProfile>, Vec<NoiseProfile>) = samples.par_iter().map(build_profiles).unzip();
        let compare_pair = |&[sample, peer]: &[usize; 2]| PeerComparison {
            peer,
            correlation: logs[sample].compute_correlation(&logs[peer]),
            noise: noises[sample].estimate_pair_noise(&noises[peer]),
        };
        let results: Vec<PeerComparison> = pairs.par_iter().map(compare_pair).collect();
        let mut comparisons = vec![Vec::new(); samples.len()];
        for (&[sample, peer], comparison) in pairs.iter().zip(results) {
            comparisons[sample].push(comparison);
            comparisons[peer].push(PeerComparison { peer: sample, ..comparison });
        }
        Self {
            comparisons,
            log_variances: logs.iter().map(LogProfile::compute_variance).collect(),
            counting_variances: noises.iter().map(|profile| profile.counting_variance).collect(),
            compared_guide_count: logs.first().map_or(0, |profile| profile.logs.len()) as f64,
        }
    }

    /// Returns the noise between sample `index` and its most similar peer.
    pub fn get_min_noise(&self, index: usize) -> f64 {
        summary::compute_min_max(self.comparisons[index].iter().map(|comparison| comparison.noise))[0]
    }

    /// Returns a lower confidence bound on the noise of the unselected sample `index`. Samples grown or sorted from it
    /// inherit its real abundances, so regardless of selection, only its noise is absent from their covariance with it.
    pub fn estimate_uninherited_noise(&self, index: usize) -> f64 {
        let variance = self.log_variances[index];
        let compute_lower_bound = |comparison: &PeerComparison| {
            let other_variance = self.log_variances[comparison.peer];
            let covariance = f64::from(comparison.correlation) * (variance * other_variance).sqrt();
            let difference_variance = (variance + other_variance - 2.0 * covariance).max(0.0);
            let standard_error = (variance * difference_variance / self.compared_guide_count).sqrt();
            variance - covariance - self.counting_variances[index] - 2.0 * standard_error
        };
        summary::compute_min_max(self.comparisons[index].iter().map(compute_lower_bound))[0].max(0.0)
    }
}
