//! Lists of guide indices in two allocations.

use std::ops::Index;

use serde::{Deserialize, Serialize};

/// Lists of guide indices, concatenated. Indexing returns one list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GuideGroups {
    guide_indices: Vec<u32>,
    /// The exclusive end of each group in `guide_indices`.
    end_offsets: Vec<usize>,
}

impl GuideGroups {
    /// Appends one group.
    pub fn push_group(&mut self, guide_indices: impl IntoIterator<Item = u32>) {
        self.guide_indices.extend(guide_indices);
        self.end_offsets.push(self.guide_indices.len());
    }

    /// Returns the number of groups.
    pub fn len(&self) -> usize {
        self.end_offsets.len()
    }

    /// Returns the same groups with only the guide indices that satisfy `predicate`. A group may become empty.
    #[must_use]
    pub fn filter_guides(&self, predicate: impl Fn(usize) -> bool) -> Self {
        let mut filtered = Self::default();
        for group in self.iter() {
            filtered.push_group(group.iter().copied().filter(|&guide_index| predicate(guide_index as usize)));
        }
        filtered
    }

    /// Yields the guide indices of each group.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        (0..self.len()).map(|group_index| &self[group_index])
    }
}

impl Index<usize> for GuideGroups {
    type Output = [u32];

    #[inline]
    fn index(&self, group_index: usize) -> &[u32] {
        let start = group_index.checked_sub(1).map_or(0, |previous_index| self.end_offsets[previous_index]);
        &self.guide_indices[start..self.end_offsets[group_index]]
    }
}
