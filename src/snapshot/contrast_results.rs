//! Access to the result of each method for one contrast, whatever the kind of screen.

use std::sync::Arc;

use rayon::prelude::*;

use super::analysis::Analysis;
use super::contrast::{Contrast, ContrastId, ContrastKind};
use super::hit_result::HitResult;
use super::model_fit::{MaudeReplicateResult, MleEstimates};
use super::target_scores::TargetScores;
use crate::model::{Guides, Project};
use crate::stats::rra::GeneResults;

/// A method that gives each target one score per contrast. MAUDE is not one: it scores each replicate separately.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// The hit caller, which applies to every kind of contrast.
    HitCaller,
    /// MAGeCK-MLE's betas with the Wald test.
    MleWald,
    /// MAGeCK's robust rank aggregation, for a contrast of a growth screen that compares two groups of samples.
    Rra,
}

/// A shared handle to one contrast of one analysis. Cloning copies no results.
#[derive(Debug, Clone)]
pub struct ContrastResults {
    analysis: Arc<Analysis>,
    contrast_index: usize,
}

impl Analysis {
    /// Iterates over handles to all contrasts.
    pub fn iter_contrasts(self: &Arc<Self>) -> impl Iterator<Item = ContrastResults> {
        (0..self.contrasts.len()).map(|contrast_index| ContrastResults { analysis: Arc::clone(self), contrast_index })
    }

    /// Iterates over handles to the contrasts that have a hit result, each with that result.
    pub fn iter_called_contrasts(self: &Arc<Self>) -> impl Iterator<Item = (ContrastResults, &HitResult)> {
        let contrasts = self.iter_contrasts().zip(&self.contrasts);
        contrasts.filter_map(|(results, contrast)| Some((results, contrast.hits.as_ref()?)))
    }

    /// Returns the name and RRA's results of each contrast that has them.
    #[must_use]
    pub fn compute_all_rra_results(&self) -> Vec<(&str, Arc<GeneResults>)> {
        let estimates = self.get_mle_result().map_or_default(|mle| mle.fit.estimates.as_slice());
        estimates
            .par_iter()
            .enumerate()
            .filter_map(|(index, estimates)| {
                Some((estimates.estimand.name.as_str(), self.rra_cache.get_or_compute(self.get_project(), index)?))
            })
            .collect()
    }

    /// Returns a handle to the contrast `id`, if this analysis has it.
    #[must_use]
    pub fn find_contrast(self: &Arc<Self>, id: &ContrastId) -> Option<ContrastResults> {
        let contrast_index = self.contrasts.iter().position(|contrast| contrast.id == *id)?;
        Some(ContrastResults { analysis: Arc::clone(self), contrast_index })
    }
}

impl ContrastResults {
    fn get_contrast(&self) -> &Contrast {
        &self.analysis.contrasts[self.contrast_index]
    }

    /// Returns the analysis that the contrast belongs to.
    #[must_use]
    pub fn get_analysis(&self) -> &Arc<Analysis> {
        &self.analysis
    }

    /// Returns the project that was analyzed.
    #[must_use]
    pub fn get_project(&self) -> &Project {
        self.analysis.get_project()
    }

    /// Returns the guide library.
    #[must_use]
    pub fn get_guides(&self) -> &Guides {
        self.analysis.get_guides()
    }

    /// Returns the id of the contrast.
    #[must_use]
    pub fn get_id(&self) -> &ContrastId {
        &self.get_contrast().id
    }

    /// Returns what the contrast estimates.
    #[must_use]
    pub fn get_kind(&self) -> &ContrastKind {
        &self.get_contrast().kind
    }

    /// Returns whether the contrast is a single sorting screen, which MAUDE fits.
    #[must_use]
    pub fn is_screen(&self) -> bool {
        matches!(self.get_kind(), ContrastKind::Screen { .. })
    }

    /// Returns whether the contrast belongs to a growth screen, so that its effects are natural log fold changes.
    #[must_use]
    pub fn is_growth(&self) -> bool {
        matches!(self.get_kind(), ContrastKind::DesignColumn { .. } | ContrastKind::DesignCombination { .. })
    }

    /// Returns the hit caller's result, if it has one.
    #[must_use]
    pub fn get_hits(&self) -> Option<&HitResult> {
        self.get_contrast().hits.as_ref()
    }

    /// Iterates over MAUDE's result for each replicate. Empty unless [`Self::is_screen`].
    pub fn iter_maude_replicates(&self) -> impl Iterator<Item = &MaudeReplicateResult> + Clone {
        let indices: &[usize] =
            if let ContrastKind::Screen { replicate_indices } = self.get_kind() { replicate_indices } else { &[] };
        indices.iter().map(|&index| &self.analysis.get_maude_replicates()[index])
    }

    /// Returns MAGeCK-MLE's result, or `None` in a sorting screen and until the fit finishes.
    #[must_use]
    pub fn get_mle_estimates(&self) -> Option<MleEstimates<'_>> {
        match *self.get_kind() {
            ContrastKind::DesignColumn { estimate_index } | ContrastKind::DesignCombination { estimate_index } => {
                Some(self.analysis.get_mle_result()?.select_estimates(estimate_index))
            }
            ContrastKind::Screen { .. } | ContrastKind::ScreenCombination { .. } => None,
        }
    }

    /// Returns the results of robust rank aggregation, or `None` unless the contrast compares two groups of samples.
    #[must_use]
    pub fn compute_rra_results(&self) -> Option<Arc<GeneResults>> {
        self.analysis.rra_cache.get_or_compute(self.get_project(), self.get_mle_estimates()?.estimate_index)
    }

    /// Returns the scores by `method`, or `None` if it has no result for this contrast.
    #[must_use]
    pub fn get_target_scores(&self, method: Method) -> Option<TargetScores> {
        match method {
            Method::HitCaller => self.get_hits().map(HitResult::get_target_scores),
            Method::MleWald => self.get_mle_estimates().map(MleEstimates::get_wald_scores),
            Method::Rra => self.compute_rra_results().map(TargetScores::from_rank_aggregation),
        }
    }

    /// Iterates over the hit results of the screens that a [`ContrastKind::ScreenCombination`] sums. Empty for any
    /// other kind.
    pub fn iter_term_hits(&self) -> impl Iterator<Item = (&ContrastId, &HitResult)> {
        let terms: &[ContrastId] =
            if let ContrastKind::ScreenCombination { terms } = self.get_kind() { terms } else { &[] };
        terms.iter().filter_map(|id| Some((id, self.analysis.find_hit_result(id)?)))
    }

    /// Returns whether `target` is a hit at the project's FDR threshold.
    #[must_use]
    pub fn is_hit(&self, target: usize) -> bool {
        self.get_hits().is_some_and(|hits| hits.calls.targets[target].is_hit(self.analysis.get_fdr_threshold()))
    }

    /// Returns whether `target` is a hit only because of an exclusion that changed its own evidence.
    #[must_use]
    pub fn is_hit_by_exclusion(&self, target: usize) -> bool {
        self.get_hits().is_some_and(|hits| hits.is_hit_by_exclusion(target, self.analysis.get_fdr_threshold()))
    }
}
