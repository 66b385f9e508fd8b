//! Detects samples and bins whose labels are exchanged.

mod bins;
mod conditions;
mod evidence;

use super::finding::SwapFinding;
use super::roles::SampleRole;
use crate::model::{Project, Sample, ScreenDesign};

/// Returns one entry per sample. Samples that the user excluded are not compared.
pub fn detect_swaps(project: &Project, scaled_samples: &[Sample], roles: &[SampleRole]) -> Vec<Option<SwapFinding>> {
    match &project.screen_design {
        ScreenDesign::Sorting(experiments) => bins::detect_swapped_bins(project, scaled_samples, experiments),
        ScreenDesign::Growth(_) => conditions::detect_swapped_conditions(&project.guides, scaled_samples, roles),
        ScreenDesign::InsufficientSamples(_) | ScreenDesign::Unspecified => vec![None; roles.len()],
    }
}
