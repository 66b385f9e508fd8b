//! Robust rank aggregation for the two-group contrasts of a growth screen. No call depends on it, so it runs on demand.

use std::sync::{Arc, OnceLock};

use crate::model::{GrowthDesign, Project, ScreenDesign};
use crate::stats::rra::{ComparisonInputs, GeneResults, RraOptions, SampleGroups, find_sample_groups};

/// One entry per estimand of the design, which is `None` unless it compares two groups. Empty until the first use.
#[derive(Debug, Clone, Default)]
pub(super) struct RraCache(Arc<OnceLock<Vec<Option<CachedComparison>>>>);

#[derive(Debug)]
struct CachedComparison {
    groups: SampleGroups,
    results: OnceLock<Option<Arc<GeneResults>>>,
}

impl RraCache {
    /// Returns RRA's results for the estimand at `estimate_index`, or `None` unless it compares two groups with reads.
    /// Every call must pass the same `project`.
    pub fn get_or_compute(&self, project: &Project, estimate_index: usize) -> Option<Arc<GeneResults>> {
        let ScreenDesign::Growth(growth) = &project.screen_design else { return None };
        let comparisons = self.0.get_or_init(|| {
            let create_entry = |groups| CachedComparison { groups, results: OnceLock::new() };
            find_sample_groups(&growth.design).into_iter().map(|groups| groups.map(create_entry)).collect()
        });
        let CachedComparison { groups, results } = comparisons.get(estimate_index)?.as_ref()?;
        // Inside `get_or_init`, a rayon worker could steal a task that waits for the same cell, and deadlock.
        if results.get().is_none() {
            _ = results.set(compare_groups(project, growth, estimate_index, groups).map(Arc::new));
        }
        results.get()?.clone()
    }
}

fn compare_groups(
    project: &Project,
    growth: &GrowthDesign,
    estimate_index: usize,
    groups: &SampleGroups,
) -> Option<GeneResults> {
    let (guides, settings) = (&project.guides, &project.settings.mle);
    // The design's columns are the first estimands, and only they have copy numbers.
    let copy_numbers = growth.copy_numbers.get(estimate_index).and_then(Option::as_deref);
    let inputs = ComparisonInputs {
        samples: &project.samples,
        genes: &guides.targets.guide_groups,
        skipped_genes: &[],
        is_excluded: &project.exclusions.is_guide_excluded,
        is_control: &guides.is_control,
        copy_numbers: copy_numbers.map(|values| guides.targets.map_to_guides(values)),
        options: RraOptions {
            norm_method: settings.norm_method,
            adjust_method: settings.adjust_method,
            has_control_null: settings.permutation.from_controls,
            ..RraOptions::default()
        },
    };
    inputs.compare_groups(groups).ok().map(|(_, genes)| genes)
}
