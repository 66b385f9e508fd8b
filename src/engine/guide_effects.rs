//! The stages that estimate each guide's effect per contrast. Later stages do not depend on the kind of screen.

use std::sync::Arc;

use indexmap::IndexMap;

use super::fit_inputs::{list_growth_inputs, prepare_sort_counts};
use super::stage_cache::{Fingerprinted, StageCache};
use crate::model::{Diagnostics, Experiment, Fingerprint, GrowthDesign, Project, ScreenDesign};
use crate::snapshot::ContrastId;
use crate::stats::hits::sorting::{self, Replicate};
use crate::stats::hits::{self, GuideEffects};

type EffectsByContrast = IndexMap<ContrastId, Fingerprinted<GuideEffects>>;

/// Returns the guide effects of each screen or design column, followed by those of each named contrast.
pub fn estimate_guide_effects(cache: &StageCache, project: &Project) -> EffectsByContrast {
    match &project.screen_design {
        ScreenDesign::Sorting(experiments) => estimate_sorting_effects(cache, project, experiments),
        ScreenDesign::Growth(growth) => estimate_growth_effects(cache, project, growth),
        ScreenDesign::InsufficientSamples(_) | ScreenDesign::Unspecified => IndexMap::new(),
    }
}

fn estimate_growth_effects(cache: &StageCache, project: &Project, growth: &GrowthDesign) -> EffectsByContrast {
    let (guides, corrects_growth) = (&project.guides, project.settings.hits.correct_growth);
    let mut inputs = list_growth_inputs(project, growth);
    inputs.extend([
        ("controls", guides.fingerprints.controls),
        ("sub-libraries", guides.fingerprints.sublibraries),
        ("growth correction", Fingerprint::from_hashable(&corrects_growth)),
    ]);
    let estimands = growth.design.list_estimands();
    let all_effects = cache.get_or_compute(("guide effects", "conditions"), &inputs, || {
        let effects = hits::growth::estimate_effects(growth, &estimands, &project.samples, guides, corrects_growth);
        effects.into_iter().map(Arc::new).collect::<Vec<_>>()
    });
    let input_fingerprint = all_effects.input_fingerprint;
    let ids = estimands.iter().map(|estimand| ContrastId::new(&estimand.name));
    ids.zip(all_effects.iter().map(|effects| Fingerprinted { value: Arc::clone(effects), input_fingerprint })).collect()
}

fn estimate_sorting_effects(cache: &StageCache, project: &Project, experiments: &[Experiment]) -> EffectsByContrast {
    let guides = &project.guides;
    let (mut fitted_experiments, mut replicates) = (Vec::new(), Vec::new());
    let mut indices_by_screen: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for experiment in experiments {
        // The MAUDE stage reports the diagnostics of the same call.
        let Some(sort) = prepare_sort_counts(project, experiment, &mut Diagnostics::default()) else { continue };
        let inputs = [("counts or bins", sort.input_fingerprint), ("sub-libraries", guides.fingerprints.sublibraries)];
        indices_by_screen.entry(&experiment.screen).or_default().push(replicates.len());
        fitted_experiments.push(experiment);
        replicates.push(cache.get_or_compute(("guide effects", &experiment.format_label()), &inputs, || {
            Replicate::estimate_effects(&experiment.replicate, &sort, &guides.sublibraries)
        }));
    }
    let select_replicates = |indices: &[usize]| indices.iter().map(|&index| &*replicates[index]).collect::<Vec<_>>();
    let fingerprint_replicates = |indices: &[usize]| {
        let fingerprints: Vec<Fingerprint> = indices.iter().map(|&index| replicates[index].input_fingerprint).collect();
        Fingerprint::from_hashable(&fingerprints)
    };

    let mut effects = IndexMap::new();
    for (screen, indices) in indices_by_screen {
        let inputs = [("guide effects", fingerprint_replicates(&indices))];
        let pool_screen = || sorting::pool_screen(&select_replicates(&indices));
        effects.insert(ContrastId::new(screen), cache.get_or_compute(("pool", screen), &inputs, pool_screen));
    }
    for contrast in &project.screen_contrasts {
        let matches = contrast.match_replicates(&fitted_experiments);
        if matches.is_empty() {
            continue;
        }
        let weights: Vec<f64> = contrast.terms.iter().map(|(_, weight)| *weight).collect();
        let inputs = [
            ("guide effects", fingerprint_replicates(&matches.concat())),
            ("weights", Fingerprint::from_debug(&weights)),
        ];
        let pooled = cache.get_or_compute(("pool", &contrast.name), &inputs, || {
            let matched_replicates: Vec<_> = matches.iter().map(|indices| select_replicates(indices)).collect();
            sorting::combine_replicates(&weights, &matched_replicates)
        });
        effects.insert(ContrastId::new(&contrast.name), pooled);
    }
    effects
}
