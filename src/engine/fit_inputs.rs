//! The fingerprinted inputs that the model fits and the guide effects share.

use std::sync::Arc;

use super::stage_cache::{Fingerprinted, StageInput};
use crate::model::{Diagnostic, Diagnostics, Experiment, Fingerprint, GrowthDesign, Project};
use crate::stats::maude::{EmptySamplesWarning, SortCounts};

/// Returns the fingerprint of the names and counts of the samples at `sample_indices`.
fn fingerprint_counts(project: &Project, sample_indices: impl Iterator<Item = usize>) -> Fingerprint {
    let samples = sample_indices.map(|index| &project.samples[index]);
    Fingerprint::from_hashable(&samples.map(|sample| (&sample.name, sample.fingerprint)).collect::<Vec<_>>())
}

/// Returns the inputs that every stage of a growth screen depends on.
pub fn list_growth_inputs(project: &Project, growth: &GrowthDesign) -> Vec<StageInput> {
    let design = &growth.design;
    let covariates = growth.copy_numbers.iter().chain([&growth.guide_scores]);
    let covariate_fingerprints: Vec<Option<Fingerprint>> = covariates
        .map(|values| values.as_ref().map(|values| Fingerprint::from_bytes(bytemuck::cast_slice(values))))
        .collect();
    vec![
        ("counts", fingerprint_counts(project, design.sample_indices.iter().copied())),
        ("design", Fingerprint::from_debug(&(&design.column_names, &design.rows, &design.contrasts))),
        ("genes", project.guides.fingerprints.targets),
        ("copy numbers or scores", Fingerprint::from_hashable(&covariate_fingerprints)),
    ]
}

/// Sums the included samples of each bin of `experiment`. Returns `None`, with the error in `diagnostics`, if the
/// experiment cannot be fitted.
pub fn prepare_sort_counts(
    project: &Project,
    experiment: &Experiment,
    diagnostics: &mut Diagnostics,
) -> Option<Fingerprinted<SortCounts>> {
    let settings = &project.settings.maude;
    let is_included = |index: &usize| !project.exclusions.is_sample_excluded[*index];
    let get_included_sample = |index: usize| is_included(&index).then(|| &project.samples[index]);
    diagnostics.extend(EmptySamplesWarning::check_experiment(experiment, get_included_sample).map(Diagnostic::from));
    let sort = SortCounts::new(experiment, get_included_sample, settings.pseudocount, settings.limits);
    let sort = diagnostics.record_error(sort.map_err(Diagnostic::from))?;

    let bins = experiment.sample_indices_by_bin.iter().chain([&experiment.unsorted_sample_indices]);
    let count_fingerprints: Vec<Fingerprint> =
        bins.map(|indices| fingerprint_counts(project, indices.iter().copied().filter(is_included))).collect();
    let input_fingerprint =
        Fingerprint::from_debug(&(count_fingerprints, &experiment.bins, settings.pseudocount, settings.limits));
    Some(Fingerprinted { value: Arc::new(sort), input_fingerprint })
}
