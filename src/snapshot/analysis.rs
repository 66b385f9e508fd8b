//! All results that are computed from one set of inputs.

use std::sync::Arc;
use std::time::SystemTime;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::contrast::{Contrast, ContrastId, ContrastKind};
use super::hit_result::HitResult;
use super::inputs::Inputs;
use super::model_fit::{MaudeReplicateResult, MleResult, ModelFit};
use super::rank_aggregation::RraCache;
use crate::model::{Diagnostics, Guides, Project, ScreenDesign};
use crate::stats::maude::Windows;

/// The model fit and the per-contrast results of one set of inputs.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Analysis {
    /// What was analyzed.
    pub inputs: Arc<Inputs>,
    /// When the fit finished.
    pub time: SystemTime,
    /// The sliding windows over the guide positions. Empty unless the library is tiled.
    pub windows: Arc<Windows>,
    /// The fit that the contrasts share.
    pub model: ModelFit,
    /// The screens or design columns, followed by the user's named contrasts.
    pub contrasts: Vec<Contrast>,
    /// The problems that fitting and hit calling found.
    pub diagnostics: Diagnostics,
    #[serde(skip)]
    pub(super) rra_cache: RraCache,
}

impl Analysis {
    /// Lists the contrasts of `model`, and assigns each of `hits_by_id` to its contrast. A combination of sorting
    /// screens is listed only if it has a hit result, because no other method estimates it.
    #[must_use]
    pub fn new(
        inputs: Arc<Inputs>,
        windows: Arc<Windows>,
        model: ModelFit,
        mut hits_by_id: IndexMap<ContrastId, HitResult>,
        diagnostics: Diagnostics,
    ) -> Self {
        let mut contrasts = Vec::new();
        for (id, kind) in list_fitted_contrasts(&inputs.project, &model) {
            contrasts.push(Contrast { hits: hits_by_id.swap_remove(&id), id, kind });
        }
        for combination in &inputs.project.screen_contrasts {
            let id = ContrastId::new(&combination.name);
            if let Some(hits) = hits_by_id.swap_remove(&id) {
                let terms = combination.terms.iter().map(|(screen, _)| ContrastId::new(screen)).collect();
                contrasts.push(Contrast { id, kind: ContrastKind::ScreenCombination { terms }, hits: Some(hits) });
            }
        }
        Self { inputs, time: SystemTime::now(), windows, model, contrasts, diagnostics, rra_cache: RraCache::default() }
    }

    /// Returns the project that was analyzed.
    #[must_use]
    pub fn get_project(&self) -> &Project {
        &self.inputs.project
    }

    /// Returns the guide library.
    #[must_use]
    pub fn get_guides(&self) -> &Guides {
        &self.get_project().guides
    }

    /// Returns the FDR below which a target is a hit.
    #[must_use]
    pub fn get_fdr_threshold(&self) -> f64 {
        self.get_project().settings.hits.fdr
    }

    /// Returns `false` while the fit or the permutation tests of a growth screen are pending.
    #[must_use]
    pub fn is_finished(&self) -> bool {
        !matches!(self.model, ModelFit::MlePending | ModelFit::Mle(MleResult { permutations: None, .. }))
    }

    /// Returns MAUDE's results for all screens, or none for a growth screen.
    #[must_use]
    pub fn get_maude_replicates(&self) -> &[MaudeReplicateResult] {
        self.model.get_maude_replicates()
    }

    /// Returns MAGeCK-MLE's results, or `None` for a sorting screen.
    #[must_use]
    pub fn get_mle_result(&self) -> Option<&MleResult> {
        if let ModelFit::Mle(result) = &self.model { Some(result) } else { None }
    }

    /// Returns the ids of `contrasts`.
    #[must_use]
    pub fn list_contrast_ids(&self) -> Vec<ContrastId> {
        self.contrasts.iter().map(|contrast| contrast.id.clone()).collect()
    }

    /// Returns the hit result of each contrast that has one.
    #[must_use]
    pub fn list_hit_results(&self) -> Vec<&HitResult> {
        self.contrasts.iter().filter_map(|contrast| contrast.hits.as_ref()).collect()
    }

    /// Returns the hit result of the contrast `id`, if it exists and has one.
    #[must_use]
    pub fn find_hit_result(&self, id: &ContrastId) -> Option<&HitResult> {
        self.contrasts.iter().find(|contrast| contrast.id == *id)?.hits.as_ref()
    }
}

/// Returns the contrasts that `model` estimates, in order of first appearance.
fn list_fitted_contrasts(project: &Project, model: &ModelFit) -> Vec<(ContrastId, ContrastKind)> {
    match model {
        ModelFit::Unfitted => Vec::new(),
        ModelFit::Maude(replicates) => {
            let mut indices_by_screen: IndexMap<&str, Vec<usize>> = IndexMap::new();
            for (index, replicate) in replicates.iter().enumerate() {
                indices_by_screen.entry(&replicate.experiment.screen).or_default().push(index);
            }
            indices_by_screen
                .into_iter()
                .map(|(screen, replicate_indices)| {
                    (ContrastId::new(screen), ContrastKind::Screen { replicate_indices })
                })
                .collect()
        }
        ModelFit::MlePending | ModelFit::Mle(_) => {
            let ScreenDesign::Growth(growth) = &project.screen_design else { return Vec::new() };
            let mut contrasts = Vec::new();
            for (estimate_index, estimand) in growth.design.list_estimands().iter().enumerate() {
                let kind = if estimate_index < growth.design.column_names.len() {
                    ContrastKind::DesignColumn { estimate_index }
                } else {
                    ContrastKind::DesignCombination { estimate_index }
                };
                contrasts.push((ContrastId::new(&estimand.name), kind));
            }
            contrasts
        }
    }
}
