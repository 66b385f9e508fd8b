//! GSEA's running-sum statistic, with MAGeCK's weights, which depend only on a gene's rank.

use statrs::function::beta::beta_reg;

/// The maximum of the running sum of one set.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Peak {
    /// From -1 to 1. A set at the top of the ranking scores 1.
    pub score: f64,
    /// The index, among the set's members in rank order, of the first at which the sum is maximal.
    pub member_index: usize,
}

/// Returns `|2 * rank / (gene_count + 1) - 1|`, multiplied by `gene_count + 1`.
#[inline(always)]
fn compute_weight(rank: u32, gene_count: usize) -> i64 {
    (2 * i64::from(rank) - (gene_count as i64 + 1)).abs()
}

/// Yields the running sum at each of the ascending `ranks`, and returns its denominator. Integers make ties exact.
#[inline(always)]
fn iter_scaled_sums(ranks: &[u32], gene_count: usize) -> (impl Iterator<Item = i64>, i64) {
    let total_weight: i64 = ranks.iter().map(|&rank| compute_weight(rank, gene_count)).sum();
    let other_count = (gene_count - ranks.len()) as i64;
    let mut weight_sum = 0;
    let sums = ranks.iter().zip(0..).map(move |(&rank, member_index)| {
        weight_sum += compute_weight(rank, gene_count);
        weight_sum * other_count - (i64::from(rank) - member_index) * total_weight
    });
    (sums, total_weight * other_count)
}

/// Returns the score of the set with the ascending, 0-based `ranks`, or `None` if it has no weight or every gene.
pub fn compute_score(ranks: &[u32], gene_count: usize) -> Option<f64> {
    let (sums, denominator) = iter_scaled_sums(ranks, gene_count);
    (denominator > 0).then(|| sums.fold(i64::MIN, i64::max) as f64 / denominator as f64)
}

/// As [`compute_score`], with the position of the maximum.
pub fn find_peak(ranks: &[u32], gene_count: usize) -> Option<Peak> {
    let score = compute_score(ranks, gene_count)?;
    let (member_index, _) = iter_scaled_sums(ranks, gene_count).0.enumerate().min_by_key(|&(_, sum)| -sum)?;
    Some(Peak { score, member_index })
}

/// Returns the probability that the member at `member_index` of a random set has at most its rank in `ranks`.
pub fn compute_order_probability(ranks: &[u32], member_index: usize, gene_count: usize) -> f64 {
    let percentile = f64::from(ranks[member_index]) / gene_count as f64;
    beta_reg((member_index + 1) as f64, (ranks.len() - member_index) as f64, percentile)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_maximum_of_the_running_sum() {
        // The weights are 8, 4 and 6 tenths. The sums are 8/18 - 1/6, 12/18 - 2/6 and 1 - 6/6.
        assert_eq!(find_peak(&[1, 3, 8], 9), Some(Peak { score: 1.0 / 3.0, member_index: 1 }));
        assert_eq!(compute_score(&[0, 1, 2], 9), Some(1.0));
    }

    #[test]
    fn degenerate_sets_have_no_score() {
        for ranks in [&[][..], &[2], &[0, 1, 2]] {
            assert_eq!(find_peak(ranks, 3), None, "{ranks:?}");
        }
    }
}
