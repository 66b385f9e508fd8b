//! The inputs of the hit caller for one contrast, and the groups of guides that it tests and trains on.

use super::constants::TILED_RUN_LENGTH;
use super::effects::Series;
use crate::model::{GuideGroups, Guides, Project};
use crate::stats::maude::Windows;

/// The pooled effects of one contrast, with the parts of the project that determine its calls.
pub struct CallInputs<'a> {
    pub(super) series: &'a Series,
    pub(super) guides: &'a Guides,
    pub(super) windows: &'a Windows,
    pub(super) max_fdr: f64,
    is_excluded: &'a [bool],
}

impl<'a> CallInputs<'a> {
    /// Takes the guides, the exclusions and the FDR threshold from `project`.
    pub fn new(project: &'a Project, series: &'a Series, windows: &'a Windows) -> Self {
        let (max_fdr, is_excluded) = (project.settings.hits.fdr, &project.exclusions.is_guide_excluded);
        Self { series, guides: &project.guides, windows, max_fdr, is_excluded }
    }

    /// Returns whether `guide` is included and has a finite value.
    pub(super) fn is_usable(&self, guide: usize) -> bool {
        !self.is_excluded[guide] && self.series.get_value(guide).is_finite()
    }

    /// Returns the usable guides of each target, without controls.
    pub(super) fn group_by_target(&self) -> GuideGroups {
        self.guides.targets.guide_groups.filter_guides(|guide| self.is_usable(guide) && !self.guides.is_control[guide])
    }

    /// Returns the groups of `group_by_target`, followed by runs of the usable tiled guides that have no target.
    pub(super) fn group_siblings(&self) -> GuideGroups {
        let mut groups = self.group_by_target();
        let has_no_target = |guide: &u32| self.guides.targets.target_index_by_guide[*guide as usize].is_none();
        let unassigned: Vec<u32> = self.windows.tiled_guides.iter().copied().filter(has_no_target).collect();
        for run in unassigned.chunks(TILED_RUN_LENGTH) {
            groups.push_group(run.iter().copied().filter(|&guide| self.is_usable(guide as usize)));
        }
        groups
    }
}
