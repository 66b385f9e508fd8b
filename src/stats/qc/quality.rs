//! Computes the statistics that compare samples, and applies the rules to each sample.

use std::sync::OnceLock;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::finding::{SwapFinding, Verdict};
use super::metrics::SampleMetrics;
use super::pairs::{PairwiseStatistics, compute_correlation_matrix};
use super::peers::{ReplicateSets, list_compared_pairs};
use super::roles::{SampleRole, assign_roles};
use super::rules::SampleQcInput;
use super::selection_strength::assess_selection;
use super::sublibraries::equalize_pool_depths;
use super::swaps::detect_swaps;
use crate::model::{Project, SampleReads};
use crate::stats::numeric::summary;

/// The quality control results of one sample.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SampleQuality {
    pub role: SampleRole,
    pub metrics: SampleMetrics,
    /// The mean correlation of its log counts with those of its replicates.
    pub replicate_correlation: f64,
    /// Its squared coefficient of variation against the most similar sample, less counting noise.
    pub noise: f64,
    pub verdict: Verdict,
    /// The sorting screen in which either this replicate or the only other one has swapped bins.
    pub ambiguous_swap_screen: Option<String>,
}

/// The quality control results of a project, in the order of its samples.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Quality {
    pub samples: Vec<SampleQuality>,
    /// The cached result of [`Self::get_correlations`].
    #[serde(skip)]
    correlations: OnceLock<Vec<Vec<f32>>>,
}

impl Quality {
    /// Assesses every sample. `reads` has one entry per sample, or is empty for a count table.
    pub fn new(project: &Project, reads: &[SampleReads]) -> Self {
        let comparison = SampleComparison::new(project);
        let assess_sample = |index: usize| comparison.assess_sample(index, reads.get(index));
        let samples = (0..project.samples.len()).into_par_iter().map(assess_sample).collect();
        Self { samples, correlations: OnceLock::new() }
    }

    /// Returns the correlation of log counts for each pair of samples of `project`, which must be the one that was
    /// assessed. No verdict needs the whole matrix, so the first call computes it.
    pub fn get_correlations(&self, project: &Project) -> &[Vec<f32>] {
        if let Some(correlations) = self.correlations.get() {
            return correlations;
        }
        // A thread that waits for parallel tasks runs others, so it must not hold the lock of `correlations`.
        let matrix = compute_correlation_matrix(&equalize_pool_depths(&project.samples, &project.guides.sublibraries));
        self.correlations.get_or_init(|| matrix)
    }
}

/// The results that need all samples. Each vector has one entry per sample.
struct SampleComparison<'a> {
    project: &'a Project,
    roles: Vec<SampleRole>,
    replicates: ReplicateSets,
    pairs: PairwiseStatistics,
    min_noises: Vec<f64>,
    swaps: Vec<Option<SwapFinding>>,
    selection_verdicts: Vec<Option<Verdict>>,
    undetected_fraction: f64,
}

impl<'a> SampleComparison<'a> {
    fn new(project: &'a Project) -> Self {
        let roles = assign_roles(project);
        let scaled_samples = equalize_pool_depths(&project.samples, &project.guides.sublibraries);
        let replicates = ReplicateSets::new(&roles);
        let pairs = PairwiseStatistics::new(&scaled_samples, &list_compared_pairs(&roles, &replicates));
        let swaps = detect_swaps(project, &scaled_samples, &roles);
        let is_swapped: Vec<bool> = swaps.iter().map(Option::is_some).collect();
        let is_detected = |guide: &usize| project.samples.iter().any(|sample| sample.counts[*guide] > 0.0);
        let detected_count = (0..project.guides.len()).filter(is_detected).count();
        Self {
            min_noises: (0..roles.len()).map(|index| pairs.get_min_noise(index)).collect(),
            selection_verdicts: assess_selection(project, &scaled_samples, &roles, &is_swapped),
            undetected_fraction: 1.0 - detected_count as f64 / project.guides.len() as f64,
            project,
            roles,
            replicates,
            pairs,
            swaps,
        }
    }

    fn iter_other_samples(&self, index: usize) -> impl Iterator<Item = usize> {
        (0..self.roles.len()).filter(move |&other| other != index)
    }

    /// Returns the median noise of the `candidates` that sample `index` can be compared with.
    fn compute_peer_noise(&self, index: usize, candidates: impl Iterator<Item = usize>) -> f64 {
        // A sample with little selection resembles the baseline, so its low noise is no reference for a selected one.
        let lacks_selection = |sample: usize| self.selection_verdicts[sample].is_some();
        let peers = candidates.filter(|&other| !lacks_selection(other) || lacks_selection(index));
        summary::compute_median(peers.map(|other| self.min_noises[other]))
    }

    fn assess_sample(&self, index: usize, reads: Option<&SampleReads>) -> SampleQuality {
        let (role, swap) = (&self.roles[index], self.swaps[index].as_ref());
        let mut noise = self.min_noises[index];
        let mut peer_noise = self.compute_peer_noise(index, self.replicates.iter_replicates(index));
        if peer_noise.is_nan() && role.is_unselected() {
            // Without a replicate, its difference from the other samples includes their selection.
            noise = noise.clamp(0.0, self.pairs.estimate_uninherited_noise(index));
            peer_noise = self.compute_peer_noise(index, self.iter_other_samples(index));
        }
        let metrics = SampleMetrics::from_sample(&self.project.samples[index], self.project.guides.len());
        let input = SampleQcInput {
            role,
            metrics,
            reads,
            noise,
            peer_noise,
            swap,
            selection_verdict: self.selection_verdicts[index].as_ref(),
            undetected_fraction: self.undetected_fraction,
            target_depth: self.project.settings.qc.target_depth,
        };
        let comparisons =
            self.pairs.comparisons[index].iter().filter(|pair| self.replicates.is_same_set(index, pair.peer));
        let correlations = comparisons.map(|pair| pair.correlation.into());
        SampleQuality {
            role: role.clone(),
            metrics,
            replicate_correlation: summary::compute_mean(correlations),
            noise,
            verdict: input.compute_verdict(),
            ambiguous_swap_screen: swap.and_then(SwapFinding::get_ambiguous_screen).map(str::to_owned),
        }
    }
}
