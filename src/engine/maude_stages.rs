//! The stages of MAUDE: windows, guide fits, Z scores, and tests of elements and windows.

use super::fit_diagnostics::FitDiagnostic;
use super::fit_inputs::prepare_sort_counts;
use super::stage_cache::{Fingerprinted, StageCache, StageInput};
use crate::model::{Diagnostics, Experiment, Fingerprint, Project};
use crate::snapshot::MaudeReplicateResult;
use crate::stats::maude::{self, GuideZScores, SortCounts, SortFit, Windows};

/// Returns the sliding windows over the guide positions, which the hit caller uses too.
pub fn build_windows(cache: &StageCache, project: &Project) -> Fingerprinted<Windows> {
    let (guides, settings) = (&project.guides, &project.settings.maude);
    let inputs = [
        ("positions", Fingerprint::from_hashable(&(guides.fingerprints.positions, guides.fingerprints.controls))),
        ("window size", Fingerprint::from_hashable(&(settings.window, settings.min_guides))),
    ];
    cache.get_or_compute(("build windows", "locus"), &inputs, || {
        Windows::new(guides, settings.window, settings.min_guides)
    })
}

/// Fits and tests one `experiment`. Returns `None`, with the error in `diagnostics`, if it cannot be fitted.
pub fn fit_maude(
    cache: &StageCache,
    project: &Project,
    experiment: &Experiment,
    windows: &Fingerprinted<Windows>,
    diagnostics: &mut Diagnostics,
) -> Option<MaudeReplicateResult> {
    let (guides, settings) = (&project.guides, &project.settings.maude);
    let is_excluded = &project.exclusions.is_guide_excluded;
    let label = experiment.format_label();

    let sort = prepare_sort_counts(project, experiment, diagnostics)?;
    let fit_inputs = [("counts or bins", sort.input_fingerprint)];
    let fit = cache.get_or_compute(("fit guides", &label), &fit_inputs, || SortFit::new(SortCounts::clone(&sort)));

    let z_score_inputs = [
        ("guide fits", fit.input_fingerprint),
        ("controls", guides.fingerprints.controls),
        ("exclusions", project.exclusions.guides_fingerprint),
        ("centre", Fingerprint::from_hashable(&settings.centre)),
    ];
    let z_scores = cache.get_or_compute(("compute Z scores", &label), &z_score_inputs, || {
        GuideZScores::new(&fit, &guides.is_control, is_excluded, settings.centre)
    });
    if !z_scores.uses_controls {
        diagnostics.push(FitDiagnostic::TooFewControls.into());
    }

    let list_test_inputs = |groups: StageInput| {
        [&z_score_inputs[..], &[("tails", Fingerprint::from_hashable(&settings.tails)), groups]].concat()
    };
    let element_inputs = list_test_inputs(("elements", guides.fingerprints.targets));
    let element_tests = cache.get_or_compute(("test elements", &label), &element_inputs, || {
        maude::test_elements(guides, &z_scores, is_excluded, settings.tails)
    });
    let window_inputs = list_test_inputs(("windows", windows.input_fingerprint));
    let window_tests = cache.get_or_compute(("test windows", &label), &window_inputs, || {
        maude::test_windows(windows, &z_scores, is_excluded, settings.tails)
    });
    Some(MaudeReplicateResult {
        experiment: experiment.clone(),
        fit: fit.value,
        z_scores: z_scores.value,
        element_tests: element_tests.value,
        window_tests: window_tests.value,
    })
}
