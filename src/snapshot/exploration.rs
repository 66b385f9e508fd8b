//! Statistics that are computed on demand from a snapshot, for one page or one file.

use smallvec::SmallVec;

use super::contrast_results::ContrastResults;
use super::hit_result::HitResult;
use super::inputs::Inputs;
use super::model_fit::{MaudeReplicateResult, MleResult};
use crate::model::settings::NormalizationMethod;
use crate::model::{Project, ReadStats, Sample};
use crate::stats::exploration::{
    self, BetaClusters, CountSummary, DepthForecast, EssentialSeparation, GuideGroupProfile, Histogram, MeanProfile,
    NormalizedCounts, ReadProfile, ReplicateComparison,
};
use crate::stats::hits::{Calibration, Call, CallInputs, Series};
use crate::stats::mle::normalization::compute_size_factors;
use crate::stats::numeric::summary::compute_mean;
use crate::stats::qc::{self, DepletionTest, SampleRole};

impl Inputs {
    /// Returns the counts of each sample, normalized by `method`.
    #[must_use]
    pub fn normalize_counts(&self, method: NormalizationMethod) -> Vec<NormalizedCounts> {
        let samples: Vec<&Sample> = self.project.samples.iter().collect();
        let is_used = |guide: usize| method != NormalizationMethod::Control || self.project.guides.is_control[guide];
        let size_factors = compute_size_factors(&samples, method, 0.0, is_used);
        samples.into_iter().zip(size_factors).map(|(sample, factor)| NormalizedCounts::new(sample, factor)).collect()
    }

    /// Returns the count statistics of the sample at `sample_index`.
    #[must_use]
    pub fn summarize_counts(&self, sample_index: usize) -> CountSummary {
        CountSummary::new(&self.project.samples[sample_index], self.reads.get(sample_index))
    }

    /// Returns the histogram of `log10(count + 1)` in the sample at `sample_index`.
    #[must_use]
    pub fn build_count_histogram(&self, sample_index: usize, bin_count: usize) -> Histogram {
        let counts = self.project.samples[sample_index].counts.iter().copied();
        Histogram::new(counts.map(exploration::to_log_count), bin_count)
    }

    /// Returns the read statistics of the sample at `sample_index`, or `None` if no read of it was counted.
    #[must_use]
    pub fn profile_reads(&self, sample_index: usize) -> Option<ReadProfile<'_>> {
        ReadProfile::new(&self.reads.get(sample_index)?.stats)
    }

    /// Returns the read statistics of all samples together.
    #[must_use]
    pub fn merge_read_stats(&self) -> ReadStats {
        let mut merged_stats = ReadStats::default();
        for reads in &self.reads {
            merged_stats.merge_from(&reads.stats);
        }
        merged_stats
    }

    /// Tests each sample for depletion of essential genes against the samples named in `baseline_names`.
    #[must_use]
    pub fn test_essential_depletion(&self, baseline_names: &[String]) -> Vec<DepletionTest> {
        let Project { samples, guides, reference_genes, .. } = &self.project;
        let baseline_indices: Vec<usize> =
            (0..samples.len()).filter(|&index| baseline_names.contains(&samples[index].name)).collect();
        qc::test_essential_depletion(
            samples,
            &baseline_indices,
            &guides.targets.guide_groups,
            &reference_genes.essential,
        )
    }

    /// Returns the mean correlation of log counts between replicates, for each label that `format_label` gives.
    pub fn average_correlation_by_role(&self, format_label: impl Fn(&SampleRole) -> String) -> Vec<(String, f64)> {
        self.quality.as_ref().map_or_default(|quality| exploration::average_correlation_by_role(quality, format_label))
    }

    /// Returns the extrapolation of a sample to other depths, or `None` if it has no reads or no quality metrics.
    #[must_use]
    pub fn forecast_depth(&self, sample_index: usize) -> Option<DepthForecast<'_>> {
        let (sample, quality) = (&self.project.samples[sample_index], &self.quality.as_ref()?.samples[sample_index]);
        (sample.total_count > 0.0).then(|| DepthForecast::new(sample, quality))
    }
}

/// One guide's likelihood in the replicates of a sorting screen.
pub struct GuideProfiles<'a> {
    /// Each replicate in which the guide has data, with its likelihood there. Never empty.
    pub profiles: Vec<(&'a MaudeReplicateResult, MeanProfile<'a>)>,
    /// The guide's maximum-likelihood mean, averaged over those replicates.
    pub guide_mean: f64,
    /// The center of the controls, averaged over those replicates.
    pub control_mean: f64,
}

impl MleResult {
    /// Refits `guide` alone, or returns `None` if it has no reads.
    #[must_use]
    pub fn profile_guide(&self, guide: usize) -> Option<GuideGroupProfile<'_>> {
        self.fit.data.has_reads(guide).then(|| GuideGroupProfile::new(&self.fit, vec![guide as u32]))
    }

    /// Refits the included guides of `gene`, or returns `None` if they have no reads.
    #[must_use]
    pub fn profile_gene(&self, gene: usize) -> Option<GuideGroupProfile<'_>> {
        self.fit.has_data(gene).then(|| GuideGroupProfile::new(&self.fit, self.fit.genes[gene].to_vec()))
    }

    /// Clusters the `max_gene_count` most significant genes by their betas.
    #[must_use]
    pub fn cluster_top_genes(&self, max_gene_count: usize) -> BetaClusters {
        BetaClusters::new(&self.fit, max_gene_count)
    }
}

/// The number of a group's tested targets, and of the hits among them.
#[derive(Debug, Clone, Copy)]
#[allow(clippy::struct_field_names, reason = "`up` alone would not read as a number")]
pub struct HitCounts {
    /// The targets with at least one usable guide.
    pub tested_count: usize,
    /// The hits with an effect of 0 or more.
    pub up_count: usize,
    /// The hits with a negative effect.
    pub down_count: usize,
}

impl HitCounts {
    /// Returns the number of hits in either direction.
    #[must_use]
    pub fn count_total(self) -> usize {
        self.up_count + self.down_count
    }

    /// Returns the fraction of the tested targets that are hits, or `None` if none was tested.
    #[must_use]
    pub fn compute_hit_fraction(self) -> Option<f64> {
        (self.tested_count > 0).then(|| self.count_total() as f64 / self.tested_count as f64)
    }
}

/// In each method, `project` is the project that the result was computed from.
impl HitResult {
    /// Counts the hits among `targets`.
    pub fn count_hits(&self, project: &Project, targets: impl Iterator<Item = usize>) -> HitCounts {
        let mut counts = HitCounts { tested_count: 0, up_count: 0, down_count: 0 };
        for call in targets.map(|target| &self.calls.targets[target]) {
            counts.tested_count += usize::from(call.guide_count > 0);
            if call.is_hit(project.settings.hits.fdr) {
                *if call.effect < 0.0 { &mut counts.down_count } else { &mut counts.up_count } += 1;
            }
        }
        counts
    }

    /// Returns the mean correlation of guide effects between consecutive replicates, or NaN for one replicate.
    #[must_use]
    pub fn average_replicate_correlation(&self) -> f64 {
        exploration::average_effect_correlation(&self.effects)
    }

    /// Iterates over the pairs of consecutive replicates, and compares each.
    pub fn compare_replicates(&self, project: &Project) -> impl Iterator<Item = (&[Series; 2], ReplicateComparison)> {
        let is_excluded = &project.exclusions.is_guide_excluded;
        let pairs = self.effects.replicates.array_windows();
        pairs.map(move |pair| (pair, ReplicateComparison::new(&project.guides, is_excluded, pair)))
    }

    /// Returns the mean pooled effect of `guides`, or NaN if none has one.
    pub fn average_guide_effects(&self, guides: impl Iterator<Item = usize>) -> f64 {
        compute_mean(guides.map(|guide| self.get_guide_effect(guide).0))
    }

    /// Compares the project's essential and non-essential genes, or returns `None` if too few were measured.
    #[must_use]
    pub fn measure_essential_separation(&self, project: &Project) -> Option<EssentialSeparation> {
        let average_gene = |&gene: &u32| {
            let guides = &project.guides.targets.guide_groups[gene as usize];
            self.average_guide_effects(guides.iter().map(|&guide| guide as usize))
        };
        let reference = &project.reference_genes;
        EssentialSeparation::new(
            reference.essential.iter().map(average_gene),
            reference.nonessential.iter().map(average_gene),
        )
    }

    /// Returns the effect of `target` in one replicate, with the guide weights of its pooled call.
    #[must_use]
    pub fn estimate_replicate_effect(&self, project: &Project, target: usize, replicate_index: usize) -> f64 {
        let pooled = &self.effects.pooled;
        let is_used =
            |&guide: &usize| !project.exclusions.is_guide_excluded[guide] && pooled.get_value(guide).is_finite();
        let used_guides = project.guides.filter_targeting(&project.guides.targets.guide_groups[target]).filter(is_used);
        let guides: SmallVec<u32, 12> = used_guides.map(|guide| guide as u32).collect();
        let replicate = &self.effects.replicates[replicate_index];
        self.calls.estimate_replicate_effect(pooled, replicate, &guides, &self.calls.targets[target])
    }
}

impl ContrastResults {
    /// Tests held-out controls, or returns `None` without a hit result or with too few controls. It fits a second null
    /// model, which every exclusion changes and no call depends on, so it is not a stage.
    #[must_use]
    pub fn measure_calibration(&self) -> Option<Calibration> {
        let hits = self.get_hits()?;
        let inputs = CallInputs::new(self.get_project(), &hits.effects.pooled, &self.get_analysis().windows);
        Calibration::test_controls(&inputs, &hits.calls.targets)
    }

    /// Returns the likelihood of `guide` in the first `max_count` replicates in which it has data, if there are any.
    #[must_use]
    pub fn profile_guide(&self, guide: usize, max_count: usize) -> Option<GuideProfiles<'_>> {
        let profiles: Vec<_> = (self.iter_maude_replicates())
            .filter_map(|replicate| Some((replicate, MeanProfile::new(&replicate.fit, guide)?)))
            .take(max_count)
            .collect();
        let guide_mean = compute_mean(profiles.iter().map(|(_, profile)| profile.best_mean));
        let control_mean = compute_mean(profiles.iter().map(|(replicate, _)| replicate.z_scores.center));
        (!profiles.is_empty()).then_some(GuideProfiles { profiles, guide_mean, control_mean })
    }

    /// Returns the fraction of each bin's reads that belongs to `guide`, summed over the replicates with the most bins.
    #[must_use]
    pub fn sum_read_fractions(&self, guide: usize) -> SmallVec<f32, 16> {
        exploration::sum_read_fractions(self.iter_maude_replicates().map(|replicate| &*replicate.fit), guide)
    }

    /// Returns the call of `peers` with `guide` and the call without it, or `None` if the contrast has no hit result.
    /// `peers` includes `guide`, and is the guides of its target if it has one.
    #[must_use]
    pub fn call_with_and_without(&self, guide: usize, peers: &[u32]) -> Option<[Call; 2]> {
        let (hits, guides) = (self.get_hits()?, self.get_guides());
        let is_excluded = &self.get_project().exclusions.is_guide_excluded;
        let target = guides.targets.target_index_by_guide[guide].map(|target| target as usize);
        Some([true, false].map(|includes_guide| match target {
            // This is the state in which the target was called.
            Some(target) if includes_guide != is_excluded[guide] => hits.calls.targets[target],
            _ => {
                let is_used = |&peer: &usize| if peer == guide { includes_guide } else { !is_excluded[peer] };
                let used_guides = guides.filter_targeting(peers).filter(is_used);
                hits.calls.call_guide_subset(&hits.effects.pooled, used_guides, target)
            }
        }))
    }
}
