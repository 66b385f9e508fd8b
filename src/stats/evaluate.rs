//! The MAUDE paper's criteria for a method of scoring guides, and a test of proximity to annotated features.

use rand::RngExt;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::maude::SortCounts;
use super::numeric::random::{self, SeededRng};
use super::numeric::summary;
use crate::model::{GenomicInterval, Guides, Sample};

/// The range of the number of permutations, which gives smallest p-values of 0.005 and 0.0001.
const MIN_PERMUTATION_COUNT: usize = 199;
const MAX_PERMUTATION_COUNT: usize = 9999;
/// Within that range, the limit on `permutation_count * (window_count + feature_count)`.
const MAX_PERMUTATION_WORK: usize = 20_000_000;
/// The guides are repeated up to `MAX_REPEAT_COUNT` times to reach about `RANDOM_PAIR_COUNT` random pairs.
const RANDOM_PAIR_COUNT: usize = 100_000;
const MAX_REPEAT_COUNT: usize = 10;

/// The quality of one method's guide scores. A criterion is NaN if the project lacks its input.
#[derive(Debug, Clone, Copy)]
pub struct EvaluationCriteria {
    /// The largest Pearson correlation between two replicates.
    pub replicate_correlation: f64,
    /// The probability that two adjacent guides differ less than two random ones.
    pub adjacent_auroc: f64,
    /// The probability that a known positive outscores another guide, in the direction of the positives.
    pub positive_auroc: f64,
}

/// Evaluates `replicates`, each of which has one score per guide.
pub fn compute_criteria(replicates: &[Vec<f64>], guides: &Guides, is_positive: &[bool]) -> EvaluationCriteria {
    let mut correlations = Vec::new();
    for (index, first) in replicates.iter().enumerate() {
        for second in &replicates[..index] {
            correlations.push(summary::compute_correlation(first.iter().copied().zip(second.iter().copied())));
        }
    }

    let compute_mean_score = |guide: usize| summary::compute_mean(replicates.iter().map(|scores| scores[guide]));
    let mean_scores: Vec<f64> = (0..guides.len()).map(compute_mean_score).collect();
    let compute_differences = |order: &[u32]| -> Vec<f64> {
        let pairs = order.array_windows();
        pairs.map(|&[first, second]| (mean_scores[first as usize] - mean_scores[second as usize]).abs()).collect()
    };
    let genome_order = &guides.indices_by_position;
    let repeat_count = (RANDOM_PAIR_COUNT / genome_order.len().max(1)).clamp(1, MAX_REPEAT_COUNT);
    let mut random_order = genome_order.repeat(repeat_count);
    random_order.shuffle(&mut random::create_rng("random pairs"));

    let select_scores = |class: bool| {
        mean_scores.iter().zip(is_positive).filter(move |(_, label)| **label == class).map(|(&score, _)| score)
    };
    let upper_auroc = summary::compute_auroc(select_scores(true), select_scores(false));
    EvaluationCriteria {
        replicate_correlation: summary::compute_min_max(correlations)[1],
        adjacent_auroc: summary::compute_auroc(compute_differences(&random_order), compute_differences(genome_order)),
        positive_auroc: 0.5 + (upper_auroc - 0.5).abs(),
    }
}

/// Returns the paper's two baseline scores: the log2 ratio of the highest bin to the unsorted sample, and to the
/// lowest bin. A score is `None` if the sort lacks its denominator.
pub fn compute_fold_changes(sort: &SortCounts) -> [Option<Vec<f64>>; 2] {
    let highest_bin = &sort.bins[sort.bins.len() - 1].reads.sample;
    let compute_log_cpm =
        |sample: &Sample, guide: usize| (1e6 * sample.counts[guide] / sample.total_count + 1.0).log2();
    let compute_log_ratios = |reference: &Sample| {
        (0..sort.guide_count())
            .map(|guide| compute_log_cpm(highest_bin, guide) - compute_log_cpm(reference, guide))
            .collect()
    };
    [
        sort.unsorted.as_ref().map(|unsorted| compute_log_ratios(&unsorted.sample)),
        (sort.bins.len() > 1).then(|| compute_log_ratios(&sort.bins[0].reads.sample)),
    ]
}

/// A permutation test of whether windows lie closer to features than chance predicts.
#[derive(Debug, Clone, Copy)]
pub struct ProximityTest {
    /// The number of windows on chromosomes that have a feature.
    pub window_count: usize,
    /// The geometric mean over windows of `1 + distance`, minus 1, for the distance in bases to the nearest feature.
    pub observed_distance: f64,
    /// The median of that statistic over the permutations.
    pub random_distance: f64,
    /// The fraction of permutations, including the observed one, whose statistic is at most `observed_distance`.
    pub p_value: f64,
}

/// Tests `windows`, which must be grouped by chromosome. Returns `None` if no feature overlaps their tiled intervals.
///
/// Overlapping windows are strongly dependent, so the windows stay fixed and the features are permuted: within the
/// tiled interval of each chromosome, with their widths, and without overlaps.
pub fn test_feature_proximity(
    windows: &[GenomicInterval],
    features: &[GenomicInterval],
    guides: &Guides,
) -> Option<ProximityTest> {
    let by_chromosome = windows.chunk_by(|first, second| first.chromosome_index == second.chromosome_index);
    let loci: Vec<Locus> = by_chromosome.filter_map(|windows| Locus::new(windows, features, guides)).collect();
    if loci.is_empty() {
        return None;
    }
    let window_count: usize = loci.iter().map(|locus| locus.windows.len()).sum();
    let feature_count: usize = loci.iter().map(|locus| locus.features.len()).sum();
    let permutation_count =
        (MAX_PERMUTATION_WORK / (window_count + feature_count)).clamp(MIN_PERMUTATION_COUNT, MAX_PERMUTATION_COUNT);

    let observed_sum: f64 = loci.iter().map(|locus| locus.sum_log_distances(&locus.features)).sum();
    let observed_mean = observed_sum / window_count as f64;
    let compute_permuted_mean = |index: usize| {
        let mut rng = random::create_rng(("placement", index));
        let sum: f64 = loci.iter().map(|locus| locus.sum_log_distances(&locus.permute_features(&mut rng))).sum();
        sum / window_count as f64
    };
    let permuted_means: Vec<f64> = (0..permutation_count).into_par_iter().map(compute_permuted_mean).collect();
    let extreme_count = permuted_means.iter().filter(|&&mean| mean <= observed_mean).count();
    Some(ProximityTest {
        window_count,
        observed_distance: observed_mean.exp() - 1.0,
        random_distance: summary::compute_median(permuted_means).exp() - 1.0,
        p_value: (1 + extreme_count) as f64 / (1 + permutation_count) as f64,
    })
}

/// The windows and the features of one chromosome.
struct Locus {
    /// Sorted by start.
    windows: Vec<GenomicInterval>,
    /// From the first to the last guide of the chromosome.
    tiled_interval: GenomicInterval,
    /// Inclusive `[start, end]` coordinates: clipped to `tiled_interval`, sorted and disjoint.
    features: Vec<[u32; 2]>,
}

impl Locus {
    /// Returns `None` if none of `all_features` overlaps the tiled interval.
    fn new(windows: &[GenomicInterval], all_features: &[GenomicInterval], guides: &Guides) -> Option<Self> {
        let tiled_guides = guides.find_in_interval(GenomicInterval { start: 0, end: u32::MAX, ..windows[0] });
        let get_position = |guide: &u32| guides.positions[*guide as usize];
        let tiled_interval =
            GenomicInterval::from_endpoints(get_position(tiled_guides.first()?)?, get_position(tiled_guides.last()?)?);
        let mut features: Vec<[u32; 2]> = (all_features.iter())
            .filter(|feature| feature.overlaps_interval(&tiled_interval))
            .map(|feature| [feature.start.max(tiled_interval.start), feature.end.min(tiled_interval.end)])
            .collect();
        features.sort_unstable();
        features.dedup_by(|[start, end], [_, previous_end]| {
            let overlaps_previous = *start <= *previous_end;
            if overlaps_previous {
                *previous_end = (*previous_end).max(*end);
            }
            overlaps_previous
        });
        let mut windows = windows.to_vec();
        windows.sort_by_key(|window| window.start);
        (!features.is_empty()).then_some(Self { windows, tiled_interval, features })
    }

    /// Returns the features at random disjoint positions, in ascending order.
    fn permute_features(&self, rng: &mut SeededRng) -> Vec<[u32; 2]> {
        let mut widths: Vec<u32> =
            self.features.iter().map(|[start, end]| (end + 1).saturating_sub(*start).max(1)).collect();
        widths.shuffle(rng);
        let uncovered_length =
            (self.tiled_interval.end - self.tiled_interval.start + 1).saturating_sub(widths.iter().sum());
        // Per feature, the number of uncovered bases that precede it.
        let mut offsets: Vec<u32> = widths.iter().map(|_| rng.random_range(0..=uncovered_length)).collect();
        offsets.sort_unstable();
        let (mut features, mut packed_start) = (Vec::with_capacity(widths.len()), self.tiled_interval.start);
        for (offset, width) in offsets.into_iter().zip(widths) {
            features.push([packed_start + offset, packed_start + offset + width - 1]);
            packed_start += width;
        }
        features
    }

    /// Sums `ln(1 + distance)` from each window to the nearest of `features`, which must be sorted and disjoint.
    fn sum_log_distances(&self, features: &[[u32; 2]]) -> f64 {
        let mut next_index = 0;
        let compute_log_distance = |window: &GenomicInterval| {
            while features.get(next_index).is_some_and(|[_, end]| *end < window.start) {
                next_index += 1;
            }
            let distance_to_next = features.get(next_index).map(|[start, _]| start.saturating_sub(window.end));
            let distance_to_previous = next_index.checked_sub(1).map(|index| window.start - features[index][1]);
            f64::from(distance_to_next.into_iter().chain(distance_to_previous).min().unwrap_or(0)).ln_1p()
        };
        self.windows.iter().map(compute_log_distance).sum()
    }
}
