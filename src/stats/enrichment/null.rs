//! The null distribution of the running-sum score, for each set size.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::running_sum::compute_score;
use crate::stats::numeric::random::{create_rng, draw_index};

/// The number of largest draws to which the tail is fitted.
const TAIL_DRAW_COUNT: usize = 100;
/// Up to this many new members are inserted one by one. More are sorted and merged.
const MAX_INSERTED_MEMBER_COUNT: usize = 16;
const DRAWS_PER_TASK: usize = 64;

/// The ascending scores of random sets of one size.
pub struct NullDistribution(Vec<f32>);

impl NullDistribution {
    /// Returns the fraction of the draws that exceed `score`, with the tested set as one more such draw. If none does,
    /// the p-value decays exponentially in the squared score, as that of a Kolmogorov-Smirnov statistic does.
    pub fn compute_p_value(&self, score: f64) -> f64 {
        let scores = &self.0;
        let exceeding_count = scores.len() - scores.partition_point(|&other| other <= score as f32);
        let p_value = (exceeding_count + 1) as f64 / (scores.len() + 1) as f64;
        if exceeding_count > 0 || scores.len() < 5 * TAIL_DRAW_COUNT {
            return p_value;
        }
        let square_score = |score: f32| f64::from(score.max(0.0)).powi(2);
        let tail_start = scores.len() - TAIL_DRAW_COUNT;
        let threshold = square_score(scores[tail_start - 1]);
        let excess_sum: f64 = scores[tail_start..].iter().map(|&other| square_score(other) - threshold).sum();
        if excess_sum == 0.0 {
            return p_value;
        }
        let decay = (square_score(score as f32) - threshold) * TAIL_DRAW_COUNT as f64 / excess_sum;
        (TAIL_DRAW_COUNT as f64 / scores.len() as f64 * (-decay).exp()).clamp(f64::MIN_POSITIVE, p_value)
    }
}

/// Returns the distribution for each of the distinct, ascending `sizes`, which must not exceed `gene_count`.
/// A distribution does not depend on the other sizes.
pub fn draw_distributions(sizes: &[usize], gene_count: usize, draw_count: usize) -> BTreeMap<usize, NullDistribution> {
    if sizes.is_empty() {
        return BTreeMap::new();
    }
    let mut scores = vec![0.0; sizes.len() * draw_count];
    scores.par_chunks_mut(sizes.len()).enumerate().with_min_len(DRAWS_PER_TASK).for_each_init(
        || vec![false; gene_count],
        |is_member, (draw_index, scores)| score_nested_sets(draw_index, sizes, is_member, scores),
    );
    let collect_distribution = |(size_index, &size): (usize, &usize)| {
        let mut size_scores: Vec<f32> = scores.iter().copied().skip(size_index).step_by(sizes.len()).collect();
        size_scores.sort_unstable_by(f32::total_cmp);
        (size, NullDistribution(size_scores))
    };
    sizes.par_iter().enumerate().map(collect_distribution).collect()
}

/// Grows one random set through `sizes`, and writes its score at each. `is_member` is all false before and after.
fn score_nested_sets(number: usize, sizes: &[usize], is_member: &mut [bool], scores: &mut [f32]) {
    let gene_count = is_member.len();
    let mut rng = create_rng(("gene set null", number as u64));
    let mut draw_new_rank = || loop {
        let rank = draw_index(&mut rng, gene_count);
        if !std::mem::replace(&mut is_member[rank], true) {
            return rank as u32;
        }
    };
    let mut ranks: Vec<u32> = Vec::new();
    for (&size, score) in sizes.iter().zip(scores) {
        let new_count = size - ranks.len();
        let new_ranks = std::iter::repeat_with(&mut draw_new_rank).take(new_count);
        if new_count <= MAX_INSERTED_MEMBER_COUNT {
            for rank in new_ranks {
                ranks.insert(ranks.partition_point(|&other| other < rank), rank);
            }
        } else {
            ranks.extend(new_ranks);
            #[allow(clippy::stable_sort_primitive, reason = "the stable sort reuses the sorted prefix")]
            ranks.sort();
        }
        *score = compute_score(&ranks, gene_count).unwrap_or(0.0) as f32;
    }
    for rank in ranks {
        is_member[rank as usize] = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distribution_is_independent_of_the_other_sizes() {
        let [alone, shared] = [&[40][..], &[3, 5, 30, 40, 90]].map(|sizes| draw_distributions(sizes, 500, 200));
        assert_eq!(alone[&40].0, shared[&40].0);
    }

    #[test]
    fn extrapolated_tail_is_close_to_a_larger_sample() {
        let sizes = [10, 30, 100];
        let [small, large] = [1000, 100_000].map(|draw_count| draw_distributions(&sizes, 5000, draw_count));
        for size in sizes {
            // 10 of the 100,000 draws reach this score.
            let p_value = small[&size].compute_p_value(large[&size].0[99_990].into());
            assert!((2.5e-5..2e-3).contains(&p_value), "size {size}: {p_value}");
        }
        let [first, second] = [0.7, 0.8].map(|score| small[&100].compute_p_value(score));
        assert!(0.0 < second && second < first && first < 1e-6, "{first}, {second}");
    }
}
