//! Drafts a project's setup files, with the sample correlations that `project` cannot compute.

use std::path::Path;

use super::project_paths::ProjectPaths;
use crate::model::{Diagnostic, Sample};
use crate::project::proposal::SampleCorrelations;
use crate::project::scaffold::{ProjectScaffold, build_scaffold};
use crate::stats::qc::{compute_correlation_matrix, compute_matrix_guide_limit};

/// Returns the setup files that `directory` lacks, and the proposed design that they encode. Writes nothing.
pub fn draft_project(directory: &Path) -> Result<ProjectScaffold, Diagnostic> {
    let paths = ProjectPaths::new(directory.to_owned(), None);
    build_scaffold(directory, compute_correlations, |settings, sheet| paths.list_setup_reads(settings, sheet, None))
}

pub(super) fn compute_correlations(samples: &[Sample]) -> SampleCorrelations {
    let guide_count = samples.first().map_or(0, |sample| sample.counts.len());
    SampleCorrelations {
        matrix: compute_correlation_matrix(samples),
        guide_count: guide_count.min(compute_matrix_guide_limit(samples.len())),
    }
}
