//! Ranks the genes, and scores and tests each set.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::null::draw_distributions;
use super::running_sum::{compute_order_probability, find_peak};
use crate::model::StringArena;
use crate::stats::numeric::adjust::adjust_benjamini_hochberg;
use crate::stats::rra::UniformRankTest;

/// The statistic of a set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum EnrichmentMethod {
    /// GSEA's running sum, tested against `draw_count` random sets of each size. Larger scores are more significant.
    RunningSum { draw_count: usize },
    /// Robust rank aggregation of the members whose percentile is at most `alpha`. Smaller scores are more significant.
    RankAggregation { alpha: f64 },
}

/// The test of one set in one ranking.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SetResult {
    pub score: f64,
    /// The probability of the rank of the member that determines `score`, uncorrected for the choice of that member.
    pub order_probability: f64,
    pub p_value: f64,
    /// Adjusted over the sets that the method ranks.
    pub fdr: f64,
    /// The 1-based rank among the sets. It is 0 for a set without members, which rank aggregation does not test.
    pub rank: u32,
    /// The number of members before the one at the peak of the running sum, or within `alpha`.
    pub leading_count: u32,
}

const UNTESTED: SetResult =
    SetResult { score: 0.0, order_probability: 1.0, p_value: 1.0, fdr: 1.0, rank: 0, leading_count: 0 };

/// Returns one result per set for each of `rankings`, which have a score for each of `genes`, smallest first. `sets`
/// have distinct indices in `genes`. The result is deterministic, and a set's p-value does not depend on the others.
pub fn test_gene_sets(
    genes: &StringArena,
    rankings: &[Vec<f64>],
    sets: &[Vec<u32>],
    method: EnrichmentMethod,
) -> Vec<Vec<SetResult>> {
    match method {
        EnrichmentMethod::RunningSum { draw_count } => test_running_sums(genes, rankings, sets, draw_count),
        EnrichmentMethod::RankAggregation { alpha } => {
            rankings.iter().map(|scores| aggregate_ranks(genes, scores, sets, alpha)).collect()
        }
    }
}

/// Returns the gene indices by ascending score. Names break ties, so the order of the rows has no effect.
fn sort_genes(genes: &StringArena, scores: &[f64]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..genes.len());
    // Adding 0 converts -0 to +0, which `total_cmp` would otherwise distinguish.
    order.sort_by(|&a, &b| (scores[a] + 0.0).total_cmp(&(scores[b] + 0.0)).then_with(|| genes[a].cmp(&genes[b])));
    order
}

fn test_running_sums(
    genes: &StringArena,
    rankings: &[Vec<f64>],
    sets: &[Vec<u32>],
    draw_count: usize,
) -> Vec<Vec<SetResult>> {
    let gene_count = genes.len();
    let sizes = Vec::from_iter(sets.iter().map(Vec::len).collect::<BTreeSet<_>>());
    let null_by_size = draw_distributions(&sizes, gene_count, draw_count);
    let test_ranking = |scores: &Vec<f64>| {
        let mut rank_by_gene = vec![0; gene_count];
        for (gene, rank) in sort_genes(genes, scores).into_iter().zip(0..) {
            rank_by_gene[gene] = rank;
        }
        let test_set = |members: &Vec<u32>| {
            let mut ranks: Vec<u32> = members.iter().map(|&gene| rank_by_gene[gene as usize]).collect();
            ranks.sort_unstable();
            find_peak(&ranks, gene_count).map_or(UNTESTED, |peak| SetResult {
                score: peak.score,
                order_probability: compute_order_probability(&ranks, peak.member_index, gene_count),
                p_value: null_by_size[&ranks.len()].compute_p_value(peak.score),
                leading_count: peak.member_index as u32,
                ..UNTESTED
            })
        };
        let mut results: Vec<SetResult> = sets.par_iter().map(test_set).collect();
        let mut ranked = Vec::from_iter(&mut results);
        ranked.sort_by(|a, b| a.p_value.total_cmp(&b.p_value).then(b.score.total_cmp(&a.score)));
        assign_ranks_and_fdrs(ranked);
        results
    };
    rankings.iter().map(test_ranking).collect()
}

fn aggregate_ranks(genes: &StringArena, scores: &[f64], sets: &[Vec<u32>], alpha: f64) -> Vec<SetResult> {
    let (mut percentiles, mut preceding_count) = (vec![0.0; genes.len()], 0);
    for tied_genes in sort_genes(genes, scores).chunk_by(|&a, &b| scores[a] == scores[b]) {
        for &gene in tied_genes {
            percentiles[gene] = (2 * preceding_count + tied_genes.len()) as f64 / (2 * genes.len()) as f64;
        }
        preceding_count += tied_genes.len();
    }
    let test = UniformRankTest::new(sets.iter().map(Vec::len).max().unwrap_or(0), alpha);
    let test_set = |members: &Vec<u32>| {
        if members.is_empty() {
            return UNTESTED;
        }
        let mut member_percentiles: Vec<f64> = members.iter().map(|&gene| percentiles[gene as usize]).collect();
        member_percentiles.sort_unstable_by(f64::total_cmp);
        let result = test.test_percentiles(&member_percentiles);
        let (score, p_value, leading_count) = (result.score, result.p_value, result.good_count as u32);
        SetResult { score, order_probability: score, p_value, leading_count, ..UNTESTED }
    };
    let mut results: Vec<SetResult> = sets.par_iter().map(test_set).collect();
    let tested_results = results.iter_mut().zip(sets).filter(|(_, members)| !members.is_empty());
    let mut ranked: Vec<&mut SetResult> = tested_results.map(|(result, _)| result).collect();
    ranked.sort_by(|a, b| a.score.total_cmp(&b.score));
    assign_ranks_and_fdrs(ranked);
    results
}

fn assign_ranks_and_fdrs(ranked: Vec<&mut SetResult>) {
    let fdrs = adjust_benjamini_hochberg(&Vec::from_iter(ranked.iter().map(|result| result.p_value)));
    for ((result, fdr), rank) in ranked.into_iter().zip(fdrs).zip(1..) {
        (result.fdr, result.rank) = (fdr, rank);
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::index::sample;

    use super::*;
    use crate::stats::numeric::random::create_rng;

    #[test]
    fn one_enriched_set_is_called_among_calibrated_random_sets() {
        const GENE_COUNT: usize = 3000;
        const SET_COUNT: usize = 2000;
        let names = Vec::from_iter((0..GENE_COUNT).map(|index| format!("G{index}")));
        let genes: StringArena = names.iter().map(String::as_str).collect();
        let rankings = [Vec::from_iter((0..GENE_COUNT).map(|index| index as f64))];
        let mut rng = create_rng("random gene sets");
        let draw_set =
            |index| sample(&mut rng, GENE_COUNT, 5 + index % 40).into_iter().map(|gene| gene as u32).collect();
        let mut sets: Vec<Vec<u32>> = (0..SET_COUNT).map(draw_set).collect();
        sets[0] = (0..300).step_by(10).collect();
        for method in
            [EnrichmentMethod::RunningSum { draw_count: 1000 }, EnrichmentMethod::RankAggregation { alpha: 0.25 }]
        {
            let results = test_gene_sets(&genes, &rankings, &sets, method).remove(0);
            assert!(results[0].rank == 1 && results[0].fdr < 0.01, "{method:?}: {:?}", results[0]);
            assert!(results[1..].iter().all(|result| result.fdr > 0.05), "{method:?}");
            let significant_count = results.iter().filter(|result| result.p_value < 0.05).count();
            assert!((60..=140).contains(&significant_count), "{method:?}: {significant_count} of {SET_COUNT}");
        }
    }
}
