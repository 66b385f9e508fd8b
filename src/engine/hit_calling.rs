//! The stages that turn guide effects into calls and outliers.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::fit_diagnostics::FitDiagnostic;
use super::guide_effects::estimate_guide_effects;
use super::stage_cache::{Fingerprinted, StageCache};
use crate::model::{DesignMatrix, Diagnostics, Fingerprint, GrowthDesign, Project, ScreenDesign};
use crate::snapshot::{ContrastId, HitResult, Inputs, MaudeReplicateResult, ModelFit};
use crate::stats::hits::jackpots::JackpotFinder;
use crate::stats::hits::outliers::{Outlier, OutlierDetector};
use crate::stats::hits::{self, CallError, CallInputs, Calls, GuideEffects};
use crate::stats::maude::Windows;

/// Calls hits in all contrasts in parallel. A contrast that cannot be called adds to `diagnostics` and is omitted.
pub fn call_contrast_hits(
    cache: &StageCache,
    inputs: &Inputs,
    windows: &Fingerprinted<Windows>,
    model: &ModelFit,
    diagnostics: &mut Diagnostics,
) -> IndexMap<ContrastId, HitResult> {
    let project = &inputs.project;
    let all_effects = estimate_guide_effects(cache, project);
    let without_exclusions =
        inputs.project_without_exclusions.as_ref().map(|original| (original, estimate_guide_effects(cache, original)));
    let call_without_exclusions = |contrast: &ContrastId| {
        let (original_project, original_effects) = without_exclusions.as_ref()?;
        Some(call_hits(cache, original_project, contrast, original_effects.get(contrast)?, windows).ok()?.value)
    };
    // All contrasts of a growth screen search the same samples.
    let growth_jackpots = match &project.screen_design {
        ScreenDesign::Growth(growth) => Some(create_growth_jackpot_finder(project, &growth.design)),
        _ => None,
    };
    let call_contrast = |(contrast, effects): (&ContrastId, &Fingerprinted<GuideEffects>)| {
        let calls = call_hits(cache, project, contrast, effects, windows)?;
        let outlier_inputs = [("calls", calls.input_fingerprint)];
        let outliers = cache.get_or_compute(("find outliers", contrast.as_str()), &outlier_inputs, || {
            let sorts = list_contrast_sorts(project, model, contrast.as_str());
            match &growth_jackpots {
                Some(jackpots) => find_outliers(project, &sorts, jackpots, effects, &calls),
                None => find_outliers(project, &sorts, &create_sort_jackpot_finder(project, &sorts), effects, &calls),
            }
        });
        Ok(HitResult {
            effects: Arc::clone(&effects.value),
            calls: calls.value,
            calls_without_exclusions: call_without_exclusions(contrast),
            outliers: outliers.value,
        })
    };
    let results: Vec<Result<HitResult, CallError>> =
        Vec::from_iter(&all_effects).into_par_iter().map(call_contrast).collect();

    let mut hits_by_id = IndexMap::new();
    for (contrast, result) in all_effects.into_keys().zip(results) {
        match result {
            Ok(hits) => _ = hits_by_id.insert(contrast, hits),
            Err(error) => diagnostics.push(FitDiagnostic::from_call_error(contrast, error).into()),
        }
    }
    hits_by_id
}

/// Calls hits in the first design column alone, without the stage cache. Returns `None` if it cannot be called.
pub fn call_first_condition(
    project: &Project,
    growth: &GrowthDesign,
    windows: &Windows,
) -> Option<(ContrastId, HitResult)> {
    let (estimands, corrects_growth) = (growth.design.list_estimands(), project.settings.hits.correct_growth);
    let effects =
        hits::growth::estimate_effects(growth, estimands.get(..1)?, &project.samples, &project.guides, corrects_growth)
            .pop()?;
    let calls = Calls::new(&CallInputs::new(project, &effects.pooled, windows)).ok()?;
    let outliers =
        find_outliers(project, &[], &create_growth_jackpot_finder(project, &growth.design), &effects, &calls);
    let hits = HitResult {
        effects: Arc::new(effects),
        calls: Arc::new(calls),
        calls_without_exclusions: None,
        outliers: Arc::new(outliers),
    };
    Some((ContrastId::new(&estimands[0].name), hits))
}

fn call_hits(
    cache: &StageCache,
    project: &Project,
    contrast: &ContrastId,
    effects: &Fingerprinted<GuideEffects>,
    windows: &Fingerprinted<Windows>,
) -> Result<Fingerprinted<Calls>, CallError> {
    let (guides, max_fdr) = (&project.guides, project.settings.hits.fdr);
    let inputs = [
        ("guide effects", effects.input_fingerprint),
        ("targets", guides.fingerprints.targets),
        ("controls", Fingerprint::from_hashable(&(guides.fingerprints.controls, guides.fingerprints.ids))),
        ("exclusions", project.exclusions.guides_fingerprint),
        ("windows", windows.input_fingerprint),
        ("FDR", Fingerprint::from_hashable(&max_fdr.to_bits())),
    ];
    let result = cache.get_or_compute(("call hits", contrast.as_str()), &inputs, || {
        Calls::new(&CallInputs::new(project, &effects.pooled, windows)).map(Arc::new)
    });
    Ok(Fingerprinted { value: Result::clone(&result)?, input_fingerprint: result.input_fingerprint })
}

fn create_growth_jackpot_finder<'a>(project: &'a Project, design: &DesignMatrix) -> JackpotFinder<'a> {
    let shared_baseline = find_only_baseline(design).map(|index| project.samples[index].name.as_str());
    JackpotFinder::new(design.sample_indices.iter().map(|&index| &project.samples[index]).collect(), shared_baseline)
}

fn create_sort_jackpot_finder<'a>(project: &'a Project, sorts: &[&MaudeReplicateResult]) -> JackpotFinder<'a> {
    let sample_indices: IndexSet<usize> = sorts.iter().flat_map(|sort| sort.experiment.iter_sample_indices()).collect();
    let included_indices = sample_indices.into_iter().filter(|&index| !project.exclusions.is_sample_excluded[index]);
    JackpotFinder::new(included_indices.map(|index| &project.samples[index]).collect(), None)
}

fn find_outliers(
    project: &Project,
    sorts: &[&MaudeReplicateResult],
    jackpots: &JackpotFinder,
    effects: &GuideEffects,
    calls: &Calls,
) -> Vec<Outlier> {
    let find_misfit = |guide: usize| {
        let z_scores = sorts.iter().filter_map(|sort| Some((sort.fit.compute_poor_fit_z_score(guide)?, sort)));
        let (z_score, sort) = z_scores.max_by(|left, right| left.0.total_cmp(&right.0))?;
        Some((z_score, sort.experiment.format_label()))
    };
    let detector = OutlierDetector {
        guides: &project.guides,
        is_excluded: &project.exclusions.is_guide_excluded,
        effects,
        calls,
        max_fdr: project.settings.hits.fdr,
        jackpots,
        find_misfit: &find_misfit,
    };
    detector.find_outliers()
}

/// Returns the MAUDE replicates of the screen `contrast`, or of the screens that it combines.
fn list_contrast_sorts<'a>(project: &Project, model: &'a ModelFit, contrast: &str) -> Vec<&'a MaudeReplicateResult> {
    let terms = project.find_screen_contrast(contrast).map_or_default(|combination| combination.terms.as_slice());
    let is_used = |screen: &str| screen == contrast || terms.iter().any(|(term, _)| term == screen);
    model.get_maude_replicates().iter().filter(|replicate| is_used(&replicate.experiment.screen)).collect()
}

/// Returns the sample index of the baseline row of `design`, if it has exactly one.
fn find_only_baseline(design: &DesignMatrix) -> Option<usize> {
    let mut baseline_rows = (0..design.sample_indices.len()).filter(|&row| design.is_baseline_row(row));
    match (baseline_rows.next(), baseline_rows.next()) {
        (Some(row), None) => Some(design.sample_indices[row]),
        _ => None,
    }
}
