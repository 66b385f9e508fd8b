//! Measures selection in each sample of a growth screen, and compares it between replicates.
//!
//! The measure is the covariance of log fold changes between the guides of one gene. Counting noise, bottlenecks and
//! the baseline's noise are independent between guides, so they do not bias it, and it needs no gene names.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::finding::{QcFinding, QcStatus, Verdict};
use super::metrics::compute_nnmd;
use super::pairs::{MIN_PSEUDOCOUNT, compute_capped_depth};
use super::roles::SampleRole;
use crate::model::{GuideGroups, Project, ReferenceGenes, Sample};
use crate::stats::numeric::summary;

/// Reads per guide below which a sample is not assessed.
const MIN_DEPTH: f64 = 10.0;
/// Reads per guide below which the absence of selection is not reported, because noise could hide it.
const MIN_DEPTH_FOR_ABSENCE: f64 = 30.0;
/// The number of genes with two or more guides below which no sample is assessed.
const MIN_GENE_COUNT: usize = 20;
/// The maximum number of replicates that one sample is compared with.
const MAX_PEER_COUNT: usize = 8;
/// The minimum pseudocount, relative to the mean count. It bounds the log fold change of a guide with no read.
const MIN_RELATIVE_PSEUDOCOUNT: f64 = 0.1;
/// The SD of gene effects, in natural log units, and its z-score, from which a sample shows selection.
const MIN_SELECTION_SD: f64 = 0.05;
const MIN_SELECTION_Z_SCORE: f64 = 4.0;
/// The SD of gene effects that must be ruled out before the absence of selection is reported.
const STRONG_SELECTION_SD: f64 = 0.15;
/// The distance, in robust SDs of all guides, that most guides of a gene exceed if it is an isolated hit.
const MIN_ISOLATED_HIT_Z_SCORE: f64 = 4.0;
/// Limits on a sample's SD of gene effects over a replicate's. Usable published replicates are above 0.8, and a sample
/// with a fraction `f` of baseline DNA is at or below about `1 - f`.
const FAILURE_SD_RATIO: f64 = 0.4;
const WARNING_SD_RATIO: f64 = 0.6;
/// The number of standard errors by which a sample must be below those limits.
const MIN_DEFICIT_Z_SCORE: f64 = 3.0;
/// Baseline DNA scales gene effects down and keeps their pattern. A lower correlation has another cause.
const MIN_DILUTION_CORRELATION: f64 = 0.7;
/// Published screens that failed their own QC are above this NNMD, and those that passed are below -2.
const MAX_DROPOUT_NNMD: f64 = -1.5;
/// The size from which a list of essential or non-essential genes is used.
const MIN_REFERENCE_GENE_COUNT: usize = 10;

/// Returns a verdict for each sample with too little selection. Samples with `is_swapped` are ignored.
pub fn assess_selection(
    project: &Project,
    samples: &[Sample],
    roles: &[SampleRole],
    is_swapped: &[bool],
) -> Vec<Option<Verdict>> {
    let mut verdicts = vec![None; roles.len()];
    let (mut baselines, mut conditions) = (Vec::new(), IndexMap::<&str, Vec<usize>>::new());
    for (index, role) in roles.iter().enumerate().filter(|(index, _)| !is_swapped[*index]) {
        match role {
            SampleRole::Baseline => baselines.push(&samples[index]),
            SampleRole::Condition(name) => conditions.entry(name).or_default().push(index),
            _ => {}
        }
    }
    let Some(baseline) = Sample::sum_samples(baselines) else { return verdicts };
    let genes = project.guides.targets.guide_groups.filter_guides(|guide| !project.guides.is_control[guide]);
    let indices_by_condition: Vec<Vec<usize>> = conditions.into_values().collect();
    let assess_replicates = |indices: &Vec<usize>| {
        let replicates: Vec<&Sample> = indices.iter().map(|&index| &samples[index]).collect();
        assess_condition(&baseline, &replicates, &genes, &project.reference_genes)
    };
    let results: Vec<Option<Verdict>> = indices_by_condition.par_iter().flat_map_iter(assess_replicates).collect();
    for (&index, verdict) in indices_by_condition.iter().flatten().zip(results) {
        verdicts[index] = verdict;
    }
    verdicts
}

/// Returns one entry per replicate.
fn assess_condition(
    baseline: &Sample,
    replicates: &[&Sample],
    genes: &GuideGroups,
    reference: &ReferenceGenes,
) -> Vec<Option<Verdict>> {
    let mut verdicts = vec![None; replicates.len()];
    let baseline_depth = compute_capped_depth(baseline);
    let depths: Vec<f64> = replicates.iter().map(|sample| compute_capped_depth(sample)).collect();
    let indices: Vec<usize> = (0..replicates.len()).filter(|&index| depths[index] >= MIN_DEPTH).collect();
    if baseline_depth < MIN_DEPTH || genes.iter().filter(|guides| guides.len() > 1).count() < MIN_GENE_COUNT {
        return verdicts;
    }
    // One relative pseudocount for all, so that a shallow replicate is not compressed more than a deep one.
    let min_depth = indices.iter().map(|&index| depths[index]).fold(baseline_depth, f64::min);
    let pseudocount = (MIN_PSEUDOCOUNT / min_depth).max(MIN_RELATIVE_PSEUDOCOUNT);
    let build_profile = |&index: &usize| {
        let compute_log = |count: f64, depth: f64| (1.0 + pseudocount) * (count / depth + pseudocount).ln();
        let counts = replicates[index].counts.iter().zip(baseline.counts.iter());
        let changes =
            counts.map(|(&late, &early)| compute_log(late, depths[index]) - compute_log(early, baseline_depth));
        SelectionProfile::new(changes.collect(), genes)
    };
    let profiles: Vec<SelectionProfile> = indices.par_iter().map(build_profile).collect();
    let absence = (min_depth >= MIN_DEPTH_FOR_ABSENCE).then(|| check_absence(&profiles, genes, reference)).flatten();
    for (profile_index, &index) in indices.iter().enumerate() {
        let others = profiles.iter().enumerate().filter(|(other_index, _)| *other_index != profile_index);
        let peers = others.map(|(_, peer)| peer).filter(|peer| peer.shows_selection());
        let peers: Vec<&SelectionProfile> = peers.take(MAX_PEER_COUNT).collect();
        verdicts[index] = profiles[profile_index]
            .compare_with_peers(&peers, genes)
            .or_else(|| absence.clone().map(|finding| Verdict::new(QcStatus::Warning, finding)));
    }
    verdicts
}

/// Returns a finding if no replicate shows selection.
fn check_absence(profiles: &[SelectionProfile], genes: &GuideGroups, reference: &ReferenceGenes) -> Option<QcFinding> {
    if profiles.iter().any(SelectionProfile::is_strong_selection_plausible) {
        None
    } else if reference.essential.len() >= MIN_REFERENCE_GENE_COUNT {
        let is_selected = |profile: &SelectionProfile| profile.compute_nnmd(genes, reference) < MAX_DROPOUT_NNMD;
        (!profiles.iter().any(is_selected)).then_some(QcFinding::NoEssentialDropout)
    } else {
        (!profiles.iter().any(SelectionProfile::shows_any_effect)).then_some(QcFinding::NoSelection)
    }
}

/// Returns the sum of `values` over its standard error under the null hypothesis of a zero mean.
fn compute_z_score(values: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut sum_of_squares) = (0.0, 0.0_f64);
    for value in values.filter(|value| !value.is_nan()) {
        sum += value;
        sum_of_squares += value * value;
    }
    sum / sum_of_squares.sqrt()
}

/// Returns, per gene, the mean of `first[i] * second[j]` over its pairs of distinct guides, or NaN if it has none.
fn compute_sibling_products(first: &[f64], second: &[f64], genes: &GuideGroups) -> Vec<f64> {
    let compute_product = |guides: &[u32]| {
        let [mut count, mut first_sum, mut second_sum, mut diagonal] = [0.0; 4];
        let pairs = guides.iter().map(|&guide| (first[guide as usize], second[guide as usize]));
        for (x, y) in pairs.filter(|(x, y)| !(x + y).is_nan()) {
            count += 1.0;
            first_sum += x;
            second_sum += y;
            diagonal += x * y;
        }
        if count < 2.0 { f64::NAN } else { (first_sum * second_sum - diagonal) / (count * (count - 1.0)) }
    };
    genes.iter().map(compute_product).collect()
}

/// One sample's changes from the baseline.
struct SelectionProfile {
    /// Per guide, centred on the mean gene.
    log_fold_changes: Vec<f64>,
    /// Per gene, an unbiased estimate of its squared effect.
    squared_effects: Vec<f64>,
    /// The SD of gene effects, and the z-score of its square.
    effect_sd: f64,
    z_score: f64,
    has_isolated_hit: bool,
}

impl SelectionProfile {
    fn new(mut log_fold_changes: Vec<f64>, genes: &GuideGroups) -> Self {
        let center = summary::compute_mean(genes.iter().map(|guides| compute_gene_mean(&log_fold_changes, guides)));
        for change in &mut log_fold_changes {
            *change -= center;
        }
        let squared_effects = compute_sibling_products(&log_fold_changes, &log_fold_changes, genes);
        let (median, mad) = summary::compute_median_and_mad(log_fold_changes.iter().copied());
        let is_isolated_hit = |guides: &[u32]| {
            [-1.0, 1.0].into_iter().any(|sign: f64| {
                let is_extreme = |guide: &&u32| {
                    sign * (log_fold_changes[**guide as usize] - median)
                        > MIN_ISOLATED_HIT_Z_SCORE * summary::MAD_TO_SD * mad
                };
                guides.iter().filter(is_extreme).count() > (guides.len() / 2).max(1)
            })
        };
        Self {
            effect_sd: summary::compute_mean(squared_effects.iter().copied()).max(0.0).sqrt(),
            z_score: compute_z_score(squared_effects.iter().copied()),
            has_isolated_hit: genes.iter().any(is_isolated_hit),
            log_fold_changes,
            squared_effects,
        }
    }

    fn shows_selection(&self) -> bool {
        self.effect_sd >= MIN_SELECTION_SD && self.z_score >= MIN_SELECTION_Z_SCORE
    }

    /// Returns whether `STRONG_SELECTION_SD` is not ruled out, as in a selected sample or a very noisy one.
    fn is_strong_selection_plausible(&self) -> bool {
        let deficits = self.squared_effects.iter().map(|square| STRONG_SELECTION_SD.powi(2) - square);
        compute_z_score(deficits) < MIN_DEFICIT_Z_SCORE
    }

    fn shows_any_effect(&self) -> bool {
        self.shows_selection() || self.has_isolated_hit
    }

    /// Compares essential genes with non-essential ones or, if those are too few, with all other genes.
    fn compute_nnmd(&self, genes: &GuideGroups, reference: &ReferenceGenes) -> f64 {
        let compute_effect = |gene: u32| compute_gene_mean(&self.log_fold_changes, &genes[gene as usize]);
        let null_genes: Vec<u32> = if reference.nonessential.len() >= MIN_REFERENCE_GENE_COUNT {
            reference.nonessential.clone()
        } else {
            (0..genes.len() as u32).filter(|gene| reference.essential.binary_search(gene).is_err()).collect()
        };
        compute_nnmd(
            reference.essential.iter().copied().map(compute_effect),
            null_genes.into_iter().map(compute_effect),
        )
    }

    /// Returns whether `effect_sd` is significantly below `ratio` times that of `peer`.
    fn is_weaker_than(&self, peer: &Self, ratio: f64) -> bool {
        let pairs = peer.squared_effects.iter().zip(&self.squared_effects);
        compute_z_score(pairs.map(|(peer_square, square)| ratio * ratio * peer_square - square)) > MIN_DEFICIT_Z_SCORE
    }

    /// Returns whether the sample has no effects, or only those of `peer` scaled down.
    fn is_dilution_of(&self, peer: &Self, genes: &GuideGroups) -> bool {
        let covariance =
            summary::compute_mean(compute_sibling_products(&self.log_fold_changes, &peer.log_fold_changes, genes));
        !self.shows_any_effect() || covariance > MIN_DILUTION_CORRELATION * self.effect_sd * peer.effect_sd
    }

    /// `peers` are the other replicates that show selection. A failure needs a strict majority of them.
    fn compare_with_peers(&self, peers: &[&Self], genes: &GuideGroups) -> Option<Verdict> {
        let is_diluted =
            |peer: &&&Self| self.is_weaker_than(peer, FAILURE_SD_RATIO) && self.is_dilution_of(peer, genes);
        let stronger_count = peers.iter().filter(|peer| self.is_weaker_than(peer, WARNING_SD_RATIO)).count();
        let selection_ratio = self.effect_sd / summary::compute_median(peers.iter().map(|peer| peer.effect_sd));
        if 2 * peers.iter().filter(is_diluted).count() > peers.len() {
            Some(Verdict::new(QcStatus::Failure, QcFinding::BaselineContamination { selection_ratio }))
        } else if stronger_count > 0 && 2 * stronger_count >= peers.len() {
            Some(Verdict::new(QcStatus::Warning, QcFinding::WeakSelection { selection_ratio }))
        } else {
            None
        }
    }
}

fn compute_gene_mean(log_fold_changes: &[f64], guides: &[u32]) -> f64 {
    summary::compute_mean(guides.iter().map(|&guide| log_fold_changes[guide as usize]))
}

#[cfg(test)]
mod tests;
