//! Runs sample quality control, and assembles the project without the samples that fail it.

use std::sync::Arc;

use super::stage_cache::StageCache;
use crate::model::{
    Diagnostics, Exclusion, FailedSample, Fingerprint, Project, Review, SampleBarcode, SampleReads, ScreenDesign,
};
use crate::reads::CountResult;
use crate::stats::qc::{QcStatus, Quality, RunQcInput, RunVerdict};

/// Assembles the project with the given exclusions and failed samples.
pub type AssembleProject<'a> = &'a dyn Fn(&[Exclusion], &[FailedSample], &mut Diagnostics) -> Option<Project>;

/// A project without its excluded and failed samples, and the quality control of every sample.
pub struct CheckedProject {
    pub project: Project,
    pub quality: Arc<Quality>,
    /// The project without the user's exclusions. `None` if there are none, or if that project is invalid.
    pub project_without_exclusions: Option<Project>,
}

/// The inputs of sample quality control.
pub struct SampleQc<'a> {
    pub stage_cache: &'a StageCache,
    pub count_result: Option<&'a CountResult>,
    /// The barcodes of the pools that another program demultiplexed.
    pub external_barcodes: &'a [SampleBarcode],
    pub reviews: &'a [Review],
    pub assemble_project: AssembleProject<'a>,
}

/// Returns the reads of each of the project's samples, or nothing for a count table.
pub fn list_sample_reads(project: &Project, count_result: Option<&CountResult>) -> Vec<SampleReads> {
    let find_reads = |name: &str| count_result?.reads.iter().find(|reads| reads.sample_name == name).cloned();
    project.samples.iter().filter_map(|sample| find_reads(&sample.name)).collect()
}

impl SampleQc<'_> {
    /// Runs quality control with and without `exclusions`. Failed samples are removed from both projects, so that the
    /// calls of the two differ only by the user's exclusions.
    pub fn check_project(&self, exclusions: &[Exclusion], diagnostics: &mut Diagnostics) -> Option<CheckedProject> {
        let unexcluded =
            if exclusions.is_empty() { None } else { self.assemble_checked_project(&[], &mut Diagnostics::default()) };
        let (project, mut quality) = self.assemble_checked_project(exclusions, diagnostics)?;
        if let Some((_, unexcluded_quality)) = &unexcluded {
            // A sample that the user excluded keeps the role and the verdict that it has when it is included.
            for (index, sample) in project.samples.iter().enumerate() {
                if project.exclusions.is_sample_excluded[index]
                    && project.exclusions.find_failure(&sample.name).is_none()
                {
                    Arc::make_mut(&mut quality).samples[index] = unexcluded_quality.samples[index].clone();
                }
            }
        }
        Some(CheckedProject { project, quality, project_without_exclusions: unexcluded.map(|(project, _)| project) })
    }

    /// Returns the verdict of the run.
    pub fn assess_run(&self, project: &Project, quality: &Quality) -> RunVerdict {
        let no_reads = CountResult::default();
        let CountResult { reads, pools, runs, .. } = self.count_result.unwrap_or(&no_reads);
        let mut pools = pools.clone();
        for pool in pools.iter_mut().filter(|pool| pool.barcodes.is_empty()) {
            pool.barcodes = self.external_barcodes.to_vec();
        }
        RunQcInput::new(project, quality, reads, &pools, runs).compute_verdict()
    }

    /// Returns the project without `exclusions` and without the samples that then fail, and the verdicts.
    fn assemble_checked_project(
        &self,
        exclusions: &[Exclusion],
        diagnostics: &mut Diagnostics,
    ) -> Option<(Project, Arc<Quality>)> {
        let project = (self.assemble_project)(exclusions, &[], diagnostics)?;
        let quality = self.assess_quality(&project);
        let failures = self.list_failures(&project, &quality);
        let project =
            if failures.is_empty() { project } else { (self.assemble_project)(exclusions, &failures, diagnostics)? };
        Some((project, quality))
    }

    fn assess_quality(&self, project: &Project) -> Arc<Quality> {
        let samples: Vec<_> = project.samples.iter().map(|sample| (&sample.name, sample.fingerprint)).collect();
        let design_fingerprint = match &project.screen_design {
            ScreenDesign::Growth(growth) => Fingerprint::from_debug(&growth.design),
            other => Fingerprint::from_debug(other),
        };
        let fingerprints = &project.guides.fingerprints;
        let inputs = [
            ("counts", Fingerprint::from_hashable(&samples)),
            ("layout", design_fingerprint),
            ("reads", self.count_result.map_or_default(CountResult::compute_fingerprint)),
            (
                "targets",
                Fingerprint::from_hashable(&(fingerprints.targets, fingerprints.controls, fingerprints.sublibraries)),
            ),
            ("target depth", Fingerprint::from_debug(&project.settings.qc)),
            ("reference genes", Fingerprint::from_hashable(&project.reference_genes)),
            ("excluded samples", Fingerprint::from_hashable(&project.exclusions.is_sample_excluded)),
        ];
        let compute_quality = || Quality::new(project, &list_sample_reads(project, self.count_result));
        self.stage_cache.get_or_compute(("quality", "samples"), &inputs, compute_quality).value
    }

    /// Returns the failing samples that the user has neither excluded nor kept.
    fn list_failures(&self, project: &Project, quality: &Quality) -> Vec<FailedSample> {
        let iterate_indices = || 0..project.samples.len();
        let is_kept = |index: usize| self.reviews.iter().any(|row| row.keeps_sample(&project.samples[index].name));
        let get_swap_screen = |index: usize| quality.samples[index].ambiguous_swap_screen.as_ref();
        // Keeping one side of an ambiguous swap states its direction.
        let is_unresolved =
            |screen| !iterate_indices().any(|other| get_swap_screen(other) == Some(screen) && is_kept(other));
        let is_failed = |&index: &usize| {
            quality.samples[index].verdict.status == QcStatus::Failure
                && !project.exclusions.is_sample_excluded[index]
                && !is_kept(index)
        };
        let build_failure = |index: usize| FailedSample {
            name: project.samples[index].name.clone(),
            reason: quality.samples[index].verdict.finding.to_string(),
            has_unresolved_swap: get_swap_screen(index).is_some_and(is_unresolved),
        };
        iterate_indices().filter(is_failed).map(build_failure).collect()
    }
}
