//! Scores and tests each gene in both directions.

use rayon::prelude::*;

use super::adjustment::adjust_as_mageck;
use super::binomial::Binomial;
use super::guide_test::GuideResult;
use super::null_distribution::NullDistribution;
use super::options::{FoldChangeMethod, RraOptions};
use super::ranking::{Direction, Ranking, rank_rows};
use super::variance_model::select_median;
use crate::model::GuideGroups;
use crate::model::settings::AdjustmentMethod;
use crate::stats::numeric::summary::{compute_mean, compute_ordinal_ranks};

const MIN_GENES_PER_TASK: usize = 1024;

/// A gene's test in one direction.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DirectionResult {
    /// The RRA score. Smaller values are more significant.
    pub score: f64,
    pub p_value: f64,
    /// NaN if the gene has too few guides within alpha.
    pub fdr: f64,
    pub log2_fold_change: f64,
    /// The 1-based rank by score. Ties keep the order of the genes.
    pub rank: u32,
    /// The number of guides whose percentile is at most alpha.
    pub good_guide_count: u32,
}

/// A gene's tests in both directions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct GeneResult {
    /// The number of ranked rows.
    pub guide_count: u32,
    directions: [DirectionResult; 2],
}

/// One entry per gene. It is `None` if the gene has no ranked guide, or only guides that form the null distribution.
pub type GeneResults = Vec<Option<GeneResult>>;

impl GeneResult {
    /// Returns the test in `direction`.
    pub fn get_direction(&self, direction: Direction) -> &DirectionResult {
        &self.directions[direction as usize]
    }

    /// Returns the test with the smaller p-value, with its p-value and FDR doubled for the choice of direction.
    pub fn combine_directions(&self) -> DirectionResult {
        let [negative, positive] = self.directions;
        let result = if positive.p_value < negative.p_value { positive } else { negative };
        let [p_value, fdr] = [result.p_value, result.fdr].map(|value| (2.0 * value).clamp(0.0, 1.0));
        DirectionResult { p_value, fdr, ..result }
    }
}

/// The inputs of the gene tests of one comparison.
pub(super) struct GeneTester<'a> {
    pub rows: &'a [GuideResult],
    /// The indices of each gene's ranked rows.
    pub rows_by_gene: GuideGroups,
    /// The ascending indices of the ranked rows that form the null distribution, or none if it is uniform.
    pub control_rows: Vec<u32>,
    /// The genes that get a p-value of 1.
    pub skipped_genes: &'a [usize],
    pub options: &'a RraOptions,
}

impl GeneTester<'_> {
    pub fn test_genes(&self) -> GeneResults {
        let binomial = Binomial::new(self.rows_by_gene.iter().map(<[u32]>::len).max().unwrap_or(0));
        let [negative, positive] =
            rank_rows(self.rows, self.options).map(|ranking| self.test_direction(&ranking, &binomial));
        let combine_results = |(gene, rows): (usize, &[u32])| {
            let directions = [negative[gene]?, positive[gene]?];
            (!self.is_control_gene(gene)).then_some(GeneResult { guide_count: rows.len() as u32, directions })
        };
        self.rows_by_gene.iter().enumerate().map(combine_results).collect()
    }

    fn is_control_gene(&self, gene: usize) -> bool {
        self.rows_by_gene[gene].iter().all(|row| self.control_rows.binary_search(row).is_ok())
    }

    fn test_direction(&self, ranking: &Ranking, binomial: &Binomial) -> Vec<Option<DirectionResult>> {
        let copy_sorted_percentiles = |rows: &[u32], buffer: &mut Vec<f64>| {
            buffer.clear();
            buffer.extend(rows.iter().map(|&row| ranking.percentiles[row as usize]));
            buffer.sort_unstable_by(f64::total_cmp);
        };
        let mut controls = Vec::new();
        copy_sorted_percentiles(&self.control_rows, &mut controls);
        let control_percentiles = (!controls.is_empty()).then_some(controls);
        let null = NullDistribution { binomial, alpha: ranking.alpha, control_percentiles };

        let test_gene = |buffer: &mut Vec<f64>, gene: usize| {
            let rows = &self.rows_by_gene[gene];
            if rows.is_empty() {
                return (None, f64::NAN);
            }
            copy_sorted_percentiles(rows, buffer);
            let (log_score, good_guide_count) = null.compute_log_score(buffer);
            let is_control = self.is_control_gene(gene);
            let p_value = if is_control || self.skipped_genes.contains(&gene) {
                1.0
            } else {
                null.compute_p_value(log_score, rows.len().min(self.options.max_null_guide_count as usize))
            };
            let result = DirectionResult {
                score: log_score.exp().max(f64::MIN_POSITIVE),
                p_value,
                fdr: f64::NAN,
                log2_fold_change: self.summarize_fold_changes(rows, ranking, buffer),
                rank: 0,
                good_guide_count: good_guide_count as u32,
            };
            (Some(result), if is_control { f64::NAN } else { log_score })
        };
        let genes = (0..self.rows_by_gene.len()).into_par_iter().with_min_len(MIN_GENES_PER_TASK);
        let (mut results, log_scores): (Vec<_>, Vec<_>) = genes.map_init(Vec::new, test_gene).unzip();

        let (fdrs, ranks) = (self.adjust_p_values(&results), compute_ordinal_ranks(&log_scores));
        for (gene, result) in results.iter_mut().enumerate() {
            if let Some(result) = result {
                (result.fdr, result.rank) = (fdrs[gene], ranks[gene] as u32);
            }
        }
        results
    }

    /// Returns each gene's adjusted p-value. As in MAGeCK, only the FDR method counts control genes as tests.
    fn adjust_p_values(&self, results: &[Option<DirectionResult>]) -> Vec<f64> {
        let RraOptions { adjust_method, min_good_guide_count, min_good_guide_fraction, .. } = *self.options;
        let get_p_value = |(gene, result): (usize, &Option<DirectionResult>)| {
            let Some(result) = result else { return f64::NAN };
            let good_fraction = f64::from(result.good_guide_count) / self.rows_by_gene[gene].len() as f64;
            let is_test = result.good_guide_count >= min_good_guide_count
                && good_fraction >= min_good_guide_fraction
                && (adjust_method == AdjustmentMethod::Fdr || !self.is_control_gene(gene));
            if is_test { result.p_value } else { f64::NAN }
        };
        adjust_as_mageck(&Vec::from_iter(results.iter().enumerate().map(get_p_value)), adjust_method)
    }

    /// Returns the log fold change of the gene with `rows`, or 0 if the method has too few values.
    fn summarize_fold_changes(&self, rows: &[u32], ranking: &Ranking, buffer: &mut Vec<f64>) -> f64 {
        use FoldChangeMethod::{AlphaMean, AlphaMedian, Mean, Median, SecondBest};
        let method = self.options.fold_change_method;
        let is_used = |&row: &usize| !matches!(method, AlphaMedian | AlphaMean) || ranking.is_selected[row];
        buffer.clear();
        buffer.extend(rows.iter().map(|&row| row as usize).filter(is_used).map(|row| self.rows[row].log2_fold_change));
        match (method, buffer.len()) {
            (_, 0) | (SecondBest, 1) => 0.0,
            (Median | AlphaMedian, _) => select_median(buffer),
            (Mean | AlphaMean, _) => compute_mean(buffer.iter().copied()),
            (SecondBest, count) => {
                let index = if ranking.direction == Direction::Negative { 1 } else { count - 2 };
                *buffer.select_nth_unstable_by(index, f64::total_cmp).1
            }
        }
    }
}
