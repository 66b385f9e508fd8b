//! Permutation p-values, which compare each gene with pseudo-genes of equally many randomly drawn guides.
//!
//! Small p-values need millions of pseudo-genes, nearly all of which lie far from the tails. So only the first batch
//! is fitted completely. In later batches, a weighted mean of per-guide betas selects the pseudo-genes that may lie
//! in a tail, and only those are fitted. The first batch represents the others, which keeps the estimate unbiased
//! even where the weighted mean is inaccurate.

mod budget;
mod null_distribution;
mod sampler;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::fit::GrowthFit;
use crate::model::settings::{AdjustmentMethod, PermutationSettings};
use crate::stats::numeric::adjust;
use budget::CostModel;
use null_distribution::NullDistribution;
use sampler::PseudoGeneSampler;

/// The first batch is the draw limit over this divisor, and at least `MIN_FIRST_BATCH_SIZE` pseudo-genes.
const FIRST_BATCH_DIVISOR: usize = 100;
const MIN_FIRST_BATCH_SIZE: usize = 4096;
/// Each later batch is this many times the number of pseudo-genes drawn so far.
const BATCH_GROWTH_FACTOR: usize = 7;
/// A p-value with this many pseudo-genes in its tail has a relative standard error of 3%, and needs no more draws.
const SUFFICIENT_TAIL_COUNT: f64 = 1000.0;
/// A p-value with this fraction of the pseudo-genes in its tail is at least 0.02, and needs no more draws.
const SUFFICIENT_TAIL_FRACTION: f64 = 0.01;

/// The permutation test of one estimand. Each vector has a value per gene, NaN if it has no reads.
#[derive(Debug, Serialize, Deserialize)]
pub struct PermutationTest {
    /// Two-sided, and never 0.
    pub p_values: Vec<f64>,
    pub fdr: Vec<f64>,
}

/// The genes that share one null distribution.
#[derive(Default)]
struct SizeClass {
    genes: Vec<usize>,
    /// The number of guides of each gene, capped at `max_guides`. Pseudo-genes cycle through these sizes.
    sizes: Vec<usize>,
}

/// Returns one test per entry of `fit.estimates`, or `None` once `is_cancelled` returns true.
pub fn run_permutation_tests(
    fit: &GrowthFit,
    is_control: &[bool],
    settings: PermutationSettings,
    adjustment: AdjustmentMethod,
    is_cancelled: &(dyn Fn() -> bool + Sync),
) -> Option<Vec<PermutationTest>> {
    let fitted_genes: Vec<usize> = (0..fit.genes.len()).filter(|&gene| fit.has_data(gene)).collect();
    let (mut classes, mut guide_count) = (BTreeMap::<Option<usize>, SizeClass>::new(), 0);
    for &gene in &fitted_genes {
        let size = fit.genes[gene].len().min(settings.max_guides as usize);
        let class = classes.entry(settings.by_size.then_some(size)).or_default();
        class.genes.push(gene);
        class.sizes.push(size);
        guide_count += size;
    }
    let guide_pool: Vec<u32> = if settings.from_controls {
        let is_usable = |guide: &u32| is_control[*guide as usize] && fit.outlier_guides.binary_search(guide).is_err();
        (0..is_control.len() as u32).filter(is_usable).collect()
    } else {
        fitted_genes.iter().flat_map(|&gene| &fit.genes[gene]).copied().collect()
    };
    if guide_pool.is_empty() {
        classes.clear();
    }

    let sampler = PseudoGeneSampler::new(fit, guide_pool, settings.seed, is_cancelled);
    let cost_model = CostModel::new(fit);
    let mut p_values_by_estimand = vec![vec![f64::NAN; fit.genes.len()]; fit.estimates.len()];
    for class in classes.values() {
        let null = if let Some(round_count) = settings.rounds {
            NullDistribution::draw_fixed(&sampler, &class.sizes, round_count as usize * fitted_genes.len())
        } else {
            let class_guide_count: usize = class.sizes.iter().sum();
            // Half of the budget is divided in proportion to the classes' guides, and half equally.
            let budget_fraction =
                f64::midpoint(class_guide_count as f64 / guide_count as f64, 1.0 / classes.len() as f64);
            let budget = cost_model.compute_budget(guide_count, class_guide_count / class.sizes.len());
            let budgeted_draw_count = (budget * budget_fraction) as usize * class.sizes.len() / class_guide_count;
            draw_adaptive_null(&sampler, class, budgeted_draw_count, fitted_genes.len())
        };
        for (index, (p_values, estimates)) in p_values_by_estimand.iter_mut().zip(&fit.estimates).enumerate() {
            let class_p_values: Vec<f64> =
                class.genes.par_iter().map(|&gene| null.compute_p_value(index, estimates.betas[gene])).collect();
            for (&gene, p_value) in class.genes.iter().zip(class_p_values) {
                p_values[gene] = p_value;
            }
        }
    }
    let build_test =
        |p_values: Vec<f64>| PermutationTest { fdr: adjust::adjust_p_values(&p_values, adjustment), p_values };
    (!is_cancelled()).then(|| p_values_by_estimand.into_par_iter().map(build_test).collect())
}

/// Draws batches until every p-value of `class` is large or precise, or the draw limit is reached.
fn draw_adaptive_null(
    sampler: &PseudoGeneSampler,
    class: &SizeClass,
    budgeted_draw_count: usize,
    total_gene_count: usize,
) -> NullDistribution {
    let first_batch_size = (budgeted_draw_count / FIRST_BATCH_DIVISOR).max(MIN_FIRST_BATCH_SIZE);
    let mut null = NullDistribution::draw_first_batch(sampler, &class.sizes, first_batch_size);
    let needs_more_draws = |null: &NullDistribution| {
        let sufficient_count = SUFFICIENT_TAIL_COUNT.min(SUFFICIENT_TAIL_FRACTION * null.draw_count as f64);
        sampler.fit.estimates.iter().enumerate().any(|(index, estimates)| {
            class.genes.iter().any(|&gene| null.count_tail(index, estimates.betas[gene]) < sufficient_count)
        })
    };
    // The smallest p-value must allow a single strong gene to pass the FDR correction, which takes 10 draws per gene
    // of the screen. For a small class that is limited to 500 draws per gene of the class, or 10,000.
    let min_draw_limit = 10 * total_gene_count.min(50 * class.genes.len().max(20));
    let draw_limit = budgeted_draw_count.max(min_draw_limit);
    while null.draw_count < draw_limit && needs_more_draws(&null) && !(sampler.is_cancelled)() {
        let batch_size = (BATCH_GROWTH_FACTOR * null.draw_count).min(draw_limit - null.draw_count);
        null.draw_next_batch(sampler, &class.sizes, batch_size);
    }
    null
}
