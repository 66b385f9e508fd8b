//! The genes or elements that guides target.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{GuideGroups, StringArena};

/// Genes or elements, in order of first appearance in the input.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Targets {
    pub names: StringArena,
    /// The ascending guide indices of each target, including any controls that the input assigns to it.
    pub guide_groups: GuideGroups,
    /// For a guide in several overlapping BED elements, the first of them.
    pub target_index_by_guide: Vec<Option<u32>>,
}

impl Targets {
    /// Groups `pairs` of a target name and a guide index below `guide_count`.
    pub fn from_pairs<'a>(guide_count: usize, pairs: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        let mut guides_by_name: IndexMap<&str, Vec<u32>, foldhash::fast::RandomState> = IndexMap::default();
        let mut target_index_by_guide = vec![None; guide_count];
        for (name, guide_index) in pairs {
            let entry = guides_by_name.entry(name);
            target_index_by_guide[guide_index as usize].get_or_insert(entry.index() as u32);
            entry.or_default().push(guide_index);
        }
        let names = guides_by_name.keys().collect();
        let mut guide_groups = GuideGroups::default();
        for mut group in guides_by_name.into_values() {
            group.sort_unstable();
            group.dedup();
            guide_groups.push_group(group);
        }
        Self { names, guide_groups, target_index_by_guide }
    }

    /// Returns the number of targets.
    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Returns whether no guide has a target.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Returns the entry of `values_by_target` for each guide's target, or NaN for a guide without one.
    pub fn map_to_guides(&self, values_by_target: &[f64]) -> Vec<f64> {
        let get_value = |target: &Option<u32>| target.map_or(f64::NAN, |index| values_by_target[index as usize]);
        self.target_index_by_guide.iter().map(get_value).collect()
    }

    /// Returns the name of the guide's target, if it has one.
    pub fn get_name_for_guide(&self, guide_index: usize) -> Option<&str> {
        self.target_index_by_guide[guide_index].map(|target_index| &self.names[target_index as usize])
    }
}
