//! The values that the rules of a run read.

use super::finding::DepthBasis;
use crate::model::{PoolReads, Project, ReadFile, SampleReads, SequencingRun};
use crate::stats::qc::finding::{QcStatus, Verdict};
use crate::stats::qc::quality::Quality;
use crate::stats::qc::roles::SampleRole;

/// A sample that the design uses and that the user has not excluded.
#[derive(Debug, Clone)]
pub(super) struct RunSample<'a> {
    pub name: &'a str,
    pub verdict: &'a Verdict,
    /// Mapped reads per guide. Like `read_count`, it is extrapolated if the basis is `DepthBasis::Projected`.
    pub depth: f64,
    /// Mapped and unmapped reads.
    pub read_count: f64,
    pub is_sorted_bin: bool,
    /// Whether the sample fails, and is used because the user kept it.
    pub is_kept: bool,
}

impl RunSample<'_> {
    /// Returns whether the sample is fitted. More reads would not make any other sample usable.
    pub fn is_usable(&self) -> bool {
        self.read_count > 0.0 && (self.verdict.status != QcStatus::Failure || self.is_kept)
    }
}

/// Everything that determines the verdict of a run.
#[derive(Debug, Clone)]
pub struct RunQcInput<'a> {
    pub(super) samples: Vec<RunSample<'a>>,
    /// Includes the samples that are excluded or that the design does not use. Empty for a count table.
    pub(super) reads: &'a [SampleReads],
    pub(super) pools: &'a [PoolReads],
    pub(super) runs: &'a [SequencingRun],
    /// The samples of the sheet that the design does not use and that have no file.
    pub(super) unused_missing_names: Vec<&'a str>,
    pub(super) depth_basis: DepthBasis,
    pub(super) guide_count: usize,
    pub(super) target_depth: f64,
}

impl<'a> RunQcInput<'a> {
    /// `reads` has every counted sample, in any order. For a count table, the three slices are empty.
    pub fn new(
        project: &'a Project,
        quality: &'a Quality,
        reads: &'a [SampleReads],
        pools: &'a [PoolReads],
        runs: &'a [SequencingRun],
    ) -> Self {
        let depth_basis =
            if project.samples.is_empty() { DepthBasis::Partial } else { select_depth_basis(reads, pools, runs) };
        let mut samples = Vec::new();
        for (index, (sample, quality)) in project.samples.iter().zip(&quality.samples).enumerate() {
            let is_excluded = project.exclusions.is_sample_excluded[index];
            if is_excluded && project.exclusions.find_failure(&sample.name).is_none() {
                continue;
            }
            let sample_reads = reads.iter().find(|reads| reads.sample_name == sample.name);
            let factor = sample_reads
                .filter(|_| depth_basis == DepthBasis::Projected)
                .map_or(1.0, |reads| compute_projection_factor(reads, runs));
            let read_count =
                sample_reads.map_or(sample.total_count, |reads| reads.stats.mapping_counts.count_total() as f64);
            samples.push(RunSample {
                name: &sample.name,
                verdict: &quality.verdict,
                depth: factor * quality.metrics.depth,
                read_count: factor * read_count,
                is_sorted_bin: matches!(quality.role, SampleRole::Bin { .. }),
                is_kept: quality.verdict.status == QcStatus::Failure && !is_excluded,
            });
        }
        let absent_names = reads.iter().filter(|reads| reads.files.is_empty()).map(|reads| reads.sample_name.as_str());
        let is_unused = |name: &&str| project.samples.iter().all(|sample| sample.name != *name);
        Self {
            samples,
            reads,
            pools,
            runs,
            unused_missing_names: absent_names.filter(is_unused).collect(),
            depth_basis,
            guide_count: project.guides.len(),
            target_depth: project.settings.qc.target_depth,
        }
    }

    /// Returns whether no more reads are expected.
    pub(super) fn is_complete(&self) -> bool {
        self.depth_basis == DepthBasis::Final
    }
}

/// Returns the fraction of the tiles of `file` that are counted, or `None` unless it is a run folder with any.
fn find_counted_fraction(reads: &SampleReads, file: &ReadFile, runs: &[SequencingRun]) -> Option<f64> {
    runs.iter().find(|run| run.path == file.path)?.counted_fraction_by_sample.get(&reads.sample_name).copied()
}

/// A run is final once it has a file and every file is final: a sample without a file does not keep it open.
pub(super) fn select_depth_basis(reads: &[SampleReads], pools: &[PoolReads], runs: &[SequencingRun]) -> DepthBasis {
    let files = Vec::from_iter(reads.iter().flat_map(|reads| reads.files.iter().map(move |file| (reads, file))));
    let mut open_files = files.iter().filter(|(_, file)| !file.state.is_final()).peekable();
    if (files.is_empty() && !reads.is_empty()) || pools.iter().any(|pool| pool.has_open_file) {
        DepthBasis::Partial
    } else if open_files.peek().is_none() {
        DepthBasis::Final
    } else if open_files.all(|(reads, file)| find_counted_fraction(reads, file, runs).is_some()) {
        DepthBasis::Projected
    } else {
        DepthBasis::Partial
    }
}

/// Returns the sample's expected final read count over its read count so far.
fn compute_projection_factor(reads: &SampleReads, runs: &[SequencingRun]) -> f64 {
    let mut missing_count = 0.0;
    // A run folder is listed once for each of its pools that has the sample, with the reads of that pool.
    for file in reads.files.iter().filter(|file| file.skip_reason.is_none()) {
        let counted_fraction = find_counted_fraction(reads, file, runs).unwrap_or(1.0);
        missing_count += file.read_count as f64 * (1.0 / counted_fraction - 1.0);
    }
    1.0 + missing_count / reads.stats.mapping_counts.count_total().max(1) as f64
}

/// Returns the mapped and unmapped reads of `sample_name`, or `None` if `reads` has no such sample.
pub(super) fn count_sample_reads(reads: &[SampleReads], sample_name: &str) -> Option<u64> {
    reads.iter().find(|reads| reads.sample_name == sample_name).map(|reads| reads.stats.mapping_counts.count_total())
}
