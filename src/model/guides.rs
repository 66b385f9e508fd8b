//! The guides of a project.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Fingerprint, GenomicInterval, GenomicPosition, StringArena, Sublibraries, Targets};

/// Joins the two spacers of a dual-guide construct in its sequence.
pub const SPACER_SEPARATOR: char = ';';

/// For each id with identical rows: the index of each of its rows' guide, among the guides with that id. The `copy` of
/// an exclusion counts the rows of the file, so it does not change when identical rows are merged.
pub type MergedCopies = BTreeMap<String, Vec<u32>>;

/// The annotation of every guide, stored by column. A guide's index is its row in the input.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Guides {
    /// Not necessarily unique: rows with the same id are separate guides.
    pub ids: StringArena,
    /// Maps the index of each guide whose id is not unique to its 1-based number among the rows with that id.
    pub copy_by_guide: HashMap<u32, u32>,
    pub merged_copies: MergedCopies,
    pub sequences: Option<StringArena>,
    /// The ascending indices of the guides whose sequence is not unique.
    pub duplicate_sequence_indices: Vec<u32>,
    pub is_control: Vec<bool>,
    pub chromosomes: StringArena,
    pub positions: Vec<Option<GenomicPosition>>,
    /// The indices of the guides that have a position, sorted by position.
    pub indices_by_position: Vec<u32>,
    pub targets: Targets,
    pub sublibraries: Sublibraries,
    pub fingerprints: GuideFingerprints,
}

/// One fingerprint per property, so that a stage is recomputed only if a property that it uses changes.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub struct GuideFingerprints {
    pub ids: Fingerprint,
    pub controls: Fingerprint,
    pub positions: Fingerprint,
    pub targets: Fingerprint,
    pub sublibraries: Fingerprint,
}

impl Guides {
    /// Sets `fingerprints`. Every other field must be final.
    #[must_use]
    pub fn compute_fingerprints(mut self) -> Self {
        self.fingerprints = GuideFingerprints {
            ids: Fingerprint::from_hashable(&self.ids),
            controls: Fingerprint::from_hashable(&self.is_control),
            positions: Fingerprint::from_hashable(&(&self.chromosomes, &self.positions)),
            targets: Fingerprint::from_hashable(&self.targets),
            sublibraries: Fingerprint::from_hashable(&self.sublibraries),
        };
        self
    }

    /// Returns the number of guides.
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// Returns whether the library has dual-guide constructs.
    pub fn has_constructs(&self) -> bool {
        self.sequences.iter().flat_map(StringArena::iter).any(|sequence| sequence.contains(SPACER_SEPARATOR))
    }

    /// Returns whether another guide has the same sequence.
    pub fn has_duplicate_sequence(&self, guide_index: usize) -> bool {
        self.duplicate_sequence_indices.binary_search(&(guide_index as u32)).is_ok()
    }

    /// Returns the number of negative control guides.
    pub fn count_controls(&self) -> usize {
        self.is_control.iter().filter(|&&is_control| is_control).count()
    }

    /// Returns the indices of the guides inside `interval`, sorted by position.
    pub fn find_in_interval(&self, interval: GenomicInterval) -> &[u32] {
        let GenomicInterval { chromosome_index, start, end } = interval;
        let [start, end] = [start, end].map(|coordinate| Some(GenomicPosition { chromosome_index, coordinate }));
        let first_index = self.indices_by_position.partition_point(|&index| self.positions[index as usize] < start);
        let candidates = &self.indices_by_position[first_index..];
        &candidates[..candidates.partition_point(|&index| self.positions[index as usize] <= end)]
    }

    /// Yields those of `guide_indices` that are not controls.
    pub fn filter_targeting<'a>(&'a self, guide_indices: &'a [u32]) -> impl Iterator<Item = usize> + Clone + 'a {
        guide_indices.iter().map(|&index| index as usize).filter(|&index| !self.is_control[index])
    }
}
