//! Detects swapped bins in a sorting screen.
//!
//! A guide that is enriched in the high bins of one replicate should be enriched in those of every other replicate.

use rayon::prelude::*;

use super::evidence::{Covariance, MAX_COMPARED_GUIDES, MIN_SWAP_Z_SCORE, flag_swapped_pair};
use crate::model::{Experiment, Project, Sample};
use crate::stats::maude::bins::{Bin, resolve_bounds};
use crate::stats::numeric::summary;
use crate::stats::qc::finding::SwapFinding;
use crate::stats::qc::pairs::{compute_centered_logs, compute_matched_pseudocounts};

/// The maximum number of other replicates that one replicate is compared with.
const MAX_PEER_COUNT: usize = 4;
/// An inversion is reported only if its covariance is at least this fraction of the largest concordant one.
const MIN_INVERSION_FRACTION: f64 = 0.2;

/// Returns one entry per sample of `project`.
pub fn detect_swapped_bins(
    project: &Project,
    samples: &[Sample],
    experiments: &[Experiment],
) -> Vec<Option<SwapFinding>> {
    let profiles: Vec<OrderedBinProfile> =
        experiments.par_iter().filter_map(|experiment| OrderedBinProfile::new(project, samples, experiment)).collect();
    let mut findings = vec![None; samples.len()];
    for profile in &profiles {
        let experiment = profile.experiment;
        let peers: Vec<_> = profiles.iter().filter(|other| profile.has_peer(other)).take(MAX_PEER_COUNT).collect();
        if let Some(sample_indices) = find_by_majority(&peers, |peer| profile.find_unsorted_swap(peer)) {
            flag_swapped_pair(samples, sample_indices, &mut findings);
        } else if let Some(ranks) = find_by_majority(&peers, |peer| profile.find_inversion(peer)) {
            let bin_indices = ranks.map(|rank| profile.bin_indices[rank]);
            let [low_bin, high_bin] = bin_indices.map(|index| experiment.bins.names[index].clone());
            let finding = SwapFinding::Bins {
                screen: experiment.screen.clone(),
                experiment: experiment.format_label(),
                low_bin,
                high_bin,
                alternative_experiment: (peers.len() == 1).then(|| peers[0].experiment.format_label()),
            };
            for &sample_index in bin_indices.iter().flat_map(|&index| &experiment.sample_indices_by_bin[index]) {
                findings[sample_index] = Some(finding.clone());
            }
        }
    }
    findings
}

/// Returns the first pair that `find_pair` reports, if it reports one for more than half of `peers`.
fn find_by_majority(
    peers: &[&OrderedBinProfile],
    find_pair: impl Fn(&OrderedBinProfile) -> Option<[usize; 2]>,
) -> Option<[usize; 2]> {
    let pairs: Vec<[usize; 2]> = peers.iter().filter_map(|peer| find_pair(peer)).collect();
    pairs.first().copied().filter(|_| 2 * pairs.len() > peers.len())
}

/// One replicate's usable bins. A bin's rank is its index in the order from low to high expression.
struct OrderedBinProfile<'a> {
    experiment: &'a Experiment,
    /// Per rank, the bin's index in `experiment`.
    bin_indices: Vec<usize>,
    /// Per rank, the mean expression of the bin's cells, in SDs from that of all cells.
    mean_expressions: Vec<f64>,
    /// Per rank, the centered log count of each compared guide.
    log_counts: Vec<Vec<f32>>,
    /// Per compared guide, the unscaled slope of its log count on the bins' mean expression.
    trends: Vec<f32>,
    /// The index and the centered log counts of the unsorted sample.
    unsorted: Option<(usize, Vec<f32>)>,
}

impl<'a> OrderedBinProfile<'a> {
    /// Returns `None` if the bounds are invalid or no bin is usable.
    fn new(project: &Project, samples: &[Sample], experiment: &'a Experiment) -> Option<Self> {
        let all_means: Vec<f64> =
            resolve_bounds(&experiment.bins).ok()?.iter().map(Bin::compute_mean_expression).collect();
        let is_usable =
            |index: &usize| !project.exclusions.is_sample_excluded[*index] && project.samples[*index].total_count > 0.0;
        let mut bin_indices: Vec<usize> = (0..all_means.len())
            .filter(|&bin_index| experiment.sample_indices_by_bin[bin_index].first().is_some_and(is_usable))
            .collect();
        bin_indices.sort_by(|&first, &second| all_means[first].total_cmp(&all_means[second]));
        let mean_expressions: Vec<f64> = bin_indices.iter().map(|&bin_index| all_means[bin_index]).collect();

        let unsorted_index = experiment.unsorted_sample_indices.first().copied().filter(is_usable);
        let sorted_indices = bin_indices.iter().map(|&bin_index| experiment.sample_indices_by_bin[bin_index][0]);
        let samples: Vec<&Sample> = sorted_indices.chain(unsorted_index).map(|index| &samples[index]).collect();
        let compared_guides = summary::subsample_indices(project.guides.len(), MAX_COMPARED_GUIDES);
        let mut log_counts: Vec<Vec<f32>> = (samples.iter().zip(compute_matched_pseudocounts(&samples)))
            .map(|(sample, pseudocount)| compute_centered_logs(sample, pseudocount, compared_guides.clone()))
            .collect();
        let unsorted = unsorted_index.and_then(|index| Some((index, log_counts.pop()?)));

        let center = summary::compute_mean(mean_expressions.iter().copied());
        let compute_trend = |guide: usize| {
            mean_expressions.iter().zip(&log_counts).map(|(mean, logs)| (mean - center) as f32 * logs[guide]).sum()
        };
        let trends = (0..log_counts.first()?.len()).map(compute_trend).collect();
        Some(Self { experiment, bin_indices, mean_expressions, log_counts, trends, unsorted })
    }

    /// Returns whether `other` is another replicate of the same screen, with at least two bins.
    fn has_peer(&self, other: &Self) -> bool {
        other.experiment.screen == self.experiment.screen
            && other.experiment.replicate != self.experiment.replicate
            && other.bin_indices.len() > 1
    }

    /// Returns the covariance of `high - low`, two samples' log counts, with this replicate's trends. It is positive
    /// if `high` has the higher expression.
    fn compute_concordance(&self, low: &[f32], high: &[f32]) -> Covariance {
        Covariance::from_products(
            high.iter().zip(low).zip(&self.trends).map(|((high, low), trend)| (high - low) * trend),
        )
    }

    fn compare_ranks(&self, [low, high]: [usize; 2], peer: &Self) -> Covariance {
        peer.compute_concordance(&self.log_counts[low], &self.log_counts[high])
    }

    /// Returns the ranks of the two bins that most contradict `peer`, if that is significant.
    fn find_inversion(&self, peer: &Self) -> Option<[usize; 2]> {
        let rank_pairs = (0..self.bin_indices.len()).flat_map(|high| (0..high).map(move |low| [low, high]));
        let concordances: Vec<_> = rank_pairs.map(|ranks| (ranks, self.compare_ranks(ranks, peer))).collect();
        let [min_value, max_value] =
            summary::compute_min_max(concordances.iter().map(|(_, covariance)| covariance.value));
        let is_inversion = |covariance: &Covariance| {
            covariance.value <= min_value
                && covariance.z_score < -MIN_SWAP_Z_SCORE
                && -min_value > MIN_INVERSION_FRACTION * max_value
        };
        concordances.into_iter().find(|(_, covariance)| is_inversion(covariance)).map(|(ranks, _)| ranks)
    }

    /// Returns the sample indices of the unsorted sample and an outermost bin, if they contradict `peer` more than any
    /// two bins do. Unsorted cells are often collected on another day, so the bin must also be inverted relative to
    /// its neighbor.
    fn find_unsorted_swap(&self, peer: &Self) -> Option<[usize; 2]> {
        let (unsorted_index, unsorted_logs) = self.unsorted.as_ref()?;
        let last_rank = self.bin_indices.len().checked_sub(1).filter(|&rank| rank > 0)?;
        let compute_bin_inversion =
            || self.find_inversion(peer).map_or(0.0, |ranks| self.compare_ranks(ranks, peer).value);
        for (outer_rank, inner_rank, sign) in [(0, 1, -1.0), (last_rank, last_rank - 1, 1.0)] {
            let concordance = peer.compute_concordance(unsorted_logs, &self.log_counts[outer_rank]);
            if sign * self.mean_expressions[outer_rank] > 0.0
                && sign * concordance.z_score < -MIN_SWAP_Z_SCORE
                && sign * concordance.value < compute_bin_inversion()
                && sign * self.compare_ranks([inner_rank, outer_rank], peer).value < 0.0
            {
                return Some([*unsorted_index, self.experiment.sample_indices_by_bin[self.bin_indices[outer_rank]][0]]);
            }
        }
        None
    }
}
