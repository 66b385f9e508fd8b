//! Detects swapped samples in a growth screen.
//!
//! The distance between two samples is the covariance of their differences between sibling guides. Noise is
//! independent between guides, so it adds nothing to the distance, and a noisy sample is not reported as swapped.

use std::ops::Range;

use rayon::prelude::*;

use super::evidence::{Covariance, MAX_COMPARED_GUIDES, MIN_SWAP_Z_SCORE, flag_swapped_pair};
use crate::model::{Guides, Sample};
use crate::stats::numeric::summary;
use crate::stats::qc::finding::SwapFinding;
use crate::stats::qc::pairs::{compute_centered_logs, compute_guide_limit, compute_matched_pseudocounts};
use crate::stats::qc::peers::{MAX_EXHAUSTIVE_SAMPLE_COUNT, ReplicateSets};
use crate::stats::qc::roles::SampleRole;

/// Below this median count, as in a shallow run or after strong positive selection, log counts are mostly constant.
const MIN_MEDIAN_COUNT: f64 = 10.0;
/// The z-score from which a single baseline is accepted as earlier than another sample.
const MIN_DIRECTION_Z_SCORE: f64 = 2.0;
/// A sample must be this many times further from its replicates than the sample that it is swapped with. Distances are
/// variances, so this is a factor of 2 in SD.
const MIN_DISTANCE_RATIO: f64 = 4.0;
/// The fraction of the distance between two samples that lies in the later one. It is 1 if the earlier one is
/// unselected, and the range allows a factor of 4/3 either way.
const LATER_SAMPLE_FRACTION_RANGE: Range<f64> = 0.75..1.33;

/// Returns one entry per sample.
pub fn detect_swapped_conditions(
    guides: &Guides,
    samples: &[Sample],
    roles: &[SampleRole],
) -> Vec<Option<SwapFinding>> {
    let is_comparable = |index: &usize| {
        roles[*index] != SampleRole::Unknown
            && summary::compute_median(samples[*index].counts.iter().copied()) >= MIN_MEDIAN_COUNT
    };
    let sample_indices: Vec<usize> = (0..roles.len()).into_par_iter().filter(is_comparable).collect();
    let comparison = SiblingComparison::new(guides, samples, roles, &sample_indices);
    let mut findings = vec![None; samples.len()];
    for first in comparison.list_discordant_samples() {
        let is_swapped = |&second: &usize| comparison.is_swapped_pair(first, second);
        for second in comparison.iter_samples().into_par_iter().filter(is_swapped).collect::<Vec<_>>() {
            flag_swapped_pair(samples, [sample_indices[first], sample_indices[second]], &mut findings);
            // The only other replicate matches the single sample `second`, so it could equally be the mislabeled one.
            if !comparison.has_replicates(second)
                && *comparison.roles[second] != SampleRole::Baseline
                && let [replicate] = comparison.iter_replicates(first).collect::<Vec<_>>()[..]
            {
                findings[sample_indices[replicate]].get_or_insert_with(|| SwapFinding::Mislabeled {
                    matching_sample: samples[sample_indices[second]].name.clone(),
                    replicate: samples[sample_indices[first]].name.clone(),
                });
            }
        }
    }
    for baseline in comparison.iter_unreplicated().filter(|&index| *comparison.roles[index] == SampleRole::Baseline) {
        if let Some(true_baseline) = comparison.find_true_baseline(baseline) {
            flag_swapped_pair(samples, [sample_indices[baseline], sample_indices[true_baseline]], &mut findings);
        }
    }
    findings
}

/// The comparable samples. Its methods take indices among those, not among the project's samples.
struct SiblingComparison<'a> {
    roles: Vec<&'a SampleRole>,
    /// Per sample, the centered log counts of pairs of sibling guides, concatenated.
    log_counts: Vec<Vec<f32>>,
    replicates: ReplicateSets,
    /// Per sample, its distance from each of `iter_replicates`, or `None` if one of those is not significant.
    replicate_distances: Vec<Option<Vec<f64>>>,
}

impl<'a> SiblingComparison<'a> {
    fn new(guides: &Guides, samples: &[Sample], roles: &'a [SampleRole], sample_indices: &[usize]) -> Self {
        let samples: Vec<&Sample> = sample_indices.iter().map(|&index| &samples[index]).collect();
        let adjacent_pairs = guides.targets.guide_groups.iter().flat_map(|group| group.windows(2));
        let sibling_pairs: Vec<&[u32]> = adjacent_pairs.filter(|pair| !guides.is_control[pair[0] as usize]).collect();
        let max_pair_count = compute_guide_limit(samples.len()).min(MAX_COMPARED_GUIDES);
        let compared_guides = summary::subsample_indices(sibling_pairs.len(), max_pair_count)
            .flat_map(|pair_index| sibling_pairs[pair_index])
            .map(|&guide| guide as usize);
        let log_counts = (samples.par_iter().zip(compute_matched_pseudocounts(&samples)))
            .map(|(sample, pseudocount)| compute_centered_logs(sample, pseudocount, compared_guides.clone()))
            .collect();
        let roles: Vec<&SampleRole> = sample_indices.iter().map(|&index| &roles[index]).collect();
        let replicates = ReplicateSets::new(roles.iter().copied());
        let mut comparison = Self { roles, log_counts, replicates, replicate_distances: Vec::new() };
        let measure_replicates = |index: usize| {
            let distances = comparison.iter_replicates(index).map(|other| comparison.compute_distance(index, other));
            distances.map(|distance| (distance.z_score > MIN_SWAP_Z_SCORE).then_some(distance.value)).collect()
        };
        comparison.replicate_distances = comparison.iter_samples().into_par_iter().map(measure_replicates).collect();
        comparison
    }

    /// Returns the replicated samples that differ from all their replicates, in ascending order. Each is compared with
    /// every sample, so only the `MAX_EXHAUSTIVE_SAMPLE_COUNT` most distant are returned.
    fn list_discordant_samples(&self) -> Vec<usize> {
        let get_min_distance =
            |index: usize| Some((self.replicate_distances[index].as_ref()?.iter().copied().reduce(f64::min)?, index));
        let mut candidates: Vec<(f64, usize)> = self.iter_samples().filter_map(get_min_distance).collect();
        candidates.sort_by(|(first, _), (second, _)| second.total_cmp(first));
        let mut indices: Vec<usize> =
            candidates.iter().take(MAX_EXHAUSTIVE_SAMPLE_COUNT).map(|&(_, index)| index).collect();
        indices.sort_unstable();
        indices
    }

    /// Averages `multiply` over sibling pairs. It receives a pair's log counts in sample `first`, then in `second`.
    fn average_products(
        &self,
        first: usize,
        second: usize,
        multiply: impl Fn([f32; 2], [f32; 2]) -> f32,
    ) -> Covariance {
        let [first_pairs, second_pairs] = [first, second].map(|index| self.log_counts[index].as_chunks::<2>().0);
        Covariance::from_products(first_pairs.iter().zip(second_pairs).map(|(&x, &y)| multiply(x, y)))
    }

    fn compute_distance(&self, first: usize, second: usize) -> Covariance {
        self.average_products(first, second, |x, y| (x[0] - y[0]) * (x[1] - y[1]))
    }

    fn iter_samples(&self) -> Range<usize> {
        0..self.roles.len()
    }

    fn iter_replicates(&self, index: usize) -> impl Iterator<Item = usize> {
        self.replicates.iter_replicates(index).take(MAX_EXHAUSTIVE_SAMPLE_COUNT)
    }

    fn has_replicates(&self, index: usize) -> bool {
        self.iter_replicates(index).next().is_some()
    }

    fn iter_unreplicated(&self) -> impl Iterator<Item = usize> {
        self.iter_samples().filter(|&index| !self.has_replicates(index))
    }

    /// Returns whether `candidate` is much closer than `index` to every replicate of `index`, or there is none.
    fn is_better_replicate(&self, candidate: usize, index: usize) -> bool {
        self.replicate_distances[index].as_ref().is_some_and(|distances| {
            (self.iter_replicates(index).zip(distances)).all(|(replicate, &distance)| {
                distance > MIN_DISTANCE_RATIO * self.compute_distance(candidate, replicate).value
            })
        })
    }

    /// Selection only adds covariance between sibling guides, so the earlier of two samples has less of it.
    fn is_earlier(&self, first: usize, second: usize) -> bool {
        self.average_products(first, second, |x, y| y[0] * y[1] - x[0] * x[1]).z_score > MIN_DIRECTION_Z_SCORE
    }

    /// Returns whether each of the two samples fits the other's replicates better.
    fn is_swapped_pair(&self, first: usize, second: usize) -> bool {
        // If a single baseline is the earlier sample, the labels are correct and the other replicates lack selection.
        let is_confirmed_baseline = || {
            *self.roles[second] == SampleRole::Baseline
                && !self.has_replicates(second)
                && self.is_earlier(second, first)
        };
        !self.replicates.is_same_set(first, second)
            && self.replicate_distances[second].is_some()
            && self.is_better_replicate(second, first)
            && self.is_better_replicate(first, second)
            && !is_confirmed_baseline()
    }

    /// Returns the most distant unreplicated sample that `labeled_baseline` appears to be grown from. Without
    /// replicates only the direction is evidence: a later sample has all of an earlier one's gene effects, and more.
    fn find_true_baseline(&self, labeled_baseline: usize) -> Option<usize> {
        let get_distance = |other: usize| self.compute_distance(labeled_baseline, other);
        let is_ancestor = |other: &usize| {
            let distance = get_distance(*other);
            let later_part = self
                .average_products(labeled_baseline, *other, |x, y| 0.5 * ((x[0] - y[0]) * x[1] + (x[1] - y[1]) * x[0]));
            distance.z_score.min(later_part.z_score) > MIN_SWAP_Z_SCORE
                && LATER_SAMPLE_FRACTION_RANGE.contains(&(later_part.value / distance.value))
        };
        (self.iter_unreplicated().filter(is_ancestor))
            .max_by(|&first, &second| get_distance(first).value.total_cmp(&get_distance(second).value))
    }
}
