//! The sub-libraries of a guide library.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::StringArena;

/// The partition of the guides into pools that were sequenced separately. The default is one pool of all guides.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sublibraries {
    /// Sorted, so that indices do not depend on row order. Unlabelled guides form the pool with the empty name.
    names: StringArena,
    index_by_guide: Vec<u32>,
}

impl Sublibraries {
    /// Builds the partition from one label per guide.
    pub fn from_labels<'a>(labels: impl Iterator<Item = &'a str> + Clone) -> Self {
        let names: Vec<&str> = labels.clone().collect::<BTreeSet<_>>().into_iter().collect();
        let index_by_guide = labels.map(|label| names.partition_point(|name| *name < label) as u32).collect();
        Self { names: names.into_iter().collect(), index_by_guide }
    }

    /// Returns the number of pools, which is at least 1.
    pub fn count_pools(&self) -> usize {
        self.names.len().max(1)
    }

    /// Returns the index of the pool that contains `guide_index`, in `0..count_pools()`.
    #[inline]
    pub fn get_pool_index(&self, guide_index: usize) -> usize {
        self.index_by_guide.get(guide_index).map_or(0, |&index| index as usize)
    }

    /// Returns the pool names in index order, or none if the input has no `sublibrary` column.
    pub fn get_names(&self) -> &StringArena {
        &self.names
    }

    /// Returns the guide indices of each pool, for a library of `guide_count` guides.
    pub fn group_guides(&self, guide_count: usize) -> Vec<Vec<usize>> {
        let mut pools = vec![Vec::new(); self.count_pools()];
        (0..guide_count).for_each(|guide_index| pools[self.get_pool_index(guide_index)].push(guide_index));
        pools
    }
}
