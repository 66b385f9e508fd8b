//! A rank-sum test for the depletion of essential genes between the baseline and a later sample.

use crate::model::settings::Tails;
use crate::model::{GuideGroups, Sample};
use crate::stats::numeric::{adjust, normal, summary};

/// The test of one sample. The default value stands for a sample that is not tested.
#[derive(Debug, Clone, Copy)]
pub struct DepletionTest {
    /// `2 * AUROC - 1`: 0 for no depletion, and 1 if every essential gene ranks below every other gene.
    pub score: f64,
    /// One-sided, by the normal approximation.
    pub p_value: f64,
    /// Adjusted over the tested samples.
    pub fdr: f64,
    /// The number of essential genes.
    pub gene_count: usize,
}

impl Default for DepletionTest {
    fn default() -> Self {
        Self { score: 0.0, p_value: 1.0, fdr: 1.0, gene_count: 0 }
    }
}

/// Tests each of `samples` against the sum of those at `baseline_indices`. `essential_genes` must be sorted.
pub fn test_essential_depletion(
    samples: &[Sample],
    baseline_indices: &[usize],
    genes: &GuideGroups,
    essential_genes: &[u32],
) -> Vec<DepletionTest> {
    let mut tests = vec![DepletionTest::default(); samples.len()];
    let has_both_classes = !essential_genes.is_empty() && essential_genes.len() < genes.len();
    let baseline = Sample::sum_samples(baseline_indices.iter().map(|&index| &samples[index]));
    let Some(baseline) = baseline.filter(|_| has_both_classes) else { return tests };
    let tested_indices: Vec<usize> = (0..samples.len()).filter(|index| !baseline_indices.contains(index)).collect();
    for &index in &tested_indices {
        tests[index] = test_sample(&samples[index], &baseline, genes, essential_genes);
    }
    let p_values: Vec<f64> = tested_indices.iter().map(|&index| tests[index].p_value).collect();
    for (index, fdr) in tested_indices.into_iter().zip(adjust::adjust_benjamini_hochberg(&p_values)) {
        tests[index].fdr = fdr;
    }
    tests
}

fn test_sample(sample: &Sample, baseline: &Sample, genes: &GuideGroups, essential_genes: &[u32]) -> DepletionTest {
    let compute_log_fold_change =
        |&guide: &u32| ((sample.counts[guide as usize] + 1.0) / (baseline.counts[guide as usize] + 1.0)).ln();
    let (mut essential_effects, mut other_effects) = (Vec::new(), Vec::new());
    for (gene, guides) in (0..).zip(genes.iter()) {
        let effects =
            if essential_genes.binary_search(&gene).is_ok() { &mut essential_effects } else { &mut other_effects };
        effects.push(summary::compute_mean(guides.iter().map(compute_log_fold_change)));
    }
    let auroc = summary::compute_auroc(other_effects, essential_effects);
    let (essential_count, other_count) = (essential_genes.len() as f64, (genes.len() - essential_genes.len()) as f64);
    let null_variance = (essential_count + other_count + 1.0) / (12.0 * essential_count * other_count);
    let p_value = normal::compute_p_value((auroc - 0.5) / null_variance.sqrt(), Tails::Upper);
    DepletionTest { score: 2.0 * auroc - 1.0, p_value, fdr: 1.0, gene_count: essential_genes.len() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complete_separation_matches_the_rank_sum_formula() {
        let mut genes = GuideGroups::default();
        for guide in 0..8 {
            genes.push_group([guide]);
        }
        let samples =
            [[100.0; 8], [1.0, 2.0, 3.0, 90.0, 95.0, 100.0, 105.0, 110.0]].map(|counts| Sample::new("", counts));
        let tests = test_essential_depletion(&samples, &[0], &genes, &[0, 1, 2]);
        assert_eq!([tests[0].score, tests[0].p_value, tests[1].score], [0.0, 1.0, 1.0]);
        // U = 15 with mean 7.5 and variance 11.25, so z = sqrt(5).
        assert!((tests[1].p_value - 0.012_674).abs() < 1e-6, "{:?}", tests[1]);
    }
}
