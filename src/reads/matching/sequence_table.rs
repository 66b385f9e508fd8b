//! A set of distinct sequences, indexed for lookups with at most one edit.

use super::hash_tables::{BucketTable, Entry, SlotTable};
use super::outcome::{MatchKind, MatchOutcome};
use super::packed::PackedSequence;

/// The library sequences that differ from a query by one edit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OneEditLookup {
    NotFound,
    Unique { sequence_index: u32 },
    Ambiguous,
}

impl OneEditLookup {
    /// Returns the union of two lookups.
    #[inline(always)]
    pub fn merge_with(self, other: Self) -> Self {
        match (self, other) {
            (Self::NotFound, result) | (result, Self::NotFound) => result,
            _ if self == other => self,
            _ => Self::Ambiguous,
        }
    }

    /// Returns `None` for `NotFound`.
    #[inline(always)]
    pub fn to_outcome(self, kind: MatchKind, offset: usize) -> Option<MatchOutcome> {
        match self {
            Self::NotFound => None,
            Self::Unique { sequence_index } => Some(MatchOutcome::Mapped { sequence_index, offset, kind }),
            Self::Ambiguous => Some(MatchOutcome::Ambiguous),
        }
    }
}

impl From<Option<u32>> for OneEditLookup {
    fn from(sequence_index: Option<u32>) -> Self {
        sequence_index.map_or(Self::NotFound, |sequence_index| Self::Unique { sequence_index })
    }
}

/// Maps sequences to their sequence indices.
#[derive(Debug)]
pub struct SequenceTable {
    exact_table: SlotTable,
    /// One table for each key of [`PackedSequence::to_half_keys`].
    half_tables: [BucketTable; 2],
    /// The distinct lengths, in descending order.
    guide_lengths: Vec<usize>,
    chance_probability: f64,
}

impl SequenceTable {
    /// `exact_table` must have exactly the keys and sequence indices of `entries`, whose sequences are distinct.
    pub(super) fn new(exact_table: SlotTable, entries: &[(PackedSequence, u32)]) -> Self {
        let build_half_table = |half_index: usize| {
            BucketTable::new(entries.iter().map(|&(sequence, sequence_index)| {
                (sequence.to_half_keys()[half_index], Entry { key: sequence.to_key(), sequence_index })
            }))
        };
        let (mut guide_lengths, mut chance_probability) = (Vec::new(), 0.0);
        for length in entries.iter().map(|(sequence, _)| sequence.get_length()) {
            chance_probability += 1.0 / (1_u64 << (2 * length)) as f64;
            if !guide_lengths.contains(&length) {
                guide_lengths.push(length);
            }
        }
        guide_lengths.sort_unstable_by_key(|&length| std::cmp::Reverse(length));
        Self { exact_table, half_tables: [0, 1].map(build_half_table), guide_lengths, chance_probability }
    }

    /// Returns the expected number of matches at one position of a random read.
    pub fn get_chance_probability(&self) -> f64 {
        self.chance_probability
    }

    /// Returns the distinct guide lengths, in descending order.
    #[inline(always)]
    pub fn get_guide_lengths(&self) -> &[usize] {
        &self.guide_lengths
    }

    pub fn get_min_guide_length(&self) -> usize {
        self.guide_lengths[self.guide_lengths.len() - 1]
    }

    /// Returns the sequence index of `sequence`.
    #[inline(always)]
    pub fn find_exact(&self, sequence: PackedSequence) -> Option<u32> {
        self.exact_table.get_sequence_index(sequence.to_key()).filter(|_| !sequence.has_unknown_bases())
    }

    /// Prefetches the memory that `find_exact` reads for `sequence`.
    #[inline(always)]
    pub(super) fn prefetch_exact_entry(&self, sequence: PackedSequence) {
        self.exact_table.prefetch_slot(sequence.to_key());
    }

    #[inline(always)]
    pub(super) fn find_one_mismatch(&self, sequence: PackedSequence) -> OneEditLookup {
        let mut result = OneEditLookup::NotFound;
        for (table, half_key) in self.half_tables.iter().zip(sequence.to_half_keys()) {
            for entry in table.get_bucket(half_key).iter().filter(|entry| sequence.has_one_mismatch(entry.key)) {
                result = result.merge_with(OneEditLookup::Unique { sequence_index: entry.sequence_index });
            }
        }
        result
    }

    /// Prefetches the memory that `find_one_mismatch` reads for `sequence`.
    #[inline(always)]
    pub(super) fn prefetch_mismatch_buckets(&self, sequence: PackedSequence) {
        for (table, half_key) in self.half_tables.iter().zip(sequence.to_half_keys()) {
            table.prefetch_bucket(half_key);
        }
    }

    /// Looks up the sequences from which `sequence` results by one insertion or deletion.
    pub(super) fn find_one_indel(&self, sequence: PackedSequence) -> OneEditLookup {
        let length = sequence.get_length();
        let mut result = OneEditLookup::NotFound;
        let mut add_variant = |variant| result = result.merge_with(self.find_exact(variant).into());
        if self.guide_lengths.contains(&(length - 1)) {
            (0..length).for_each(|index| add_variant(sequence.remove_base(index)));
        }
        if self.guide_lengths.contains(&(length + 1)) {
            for index in 0..=length {
                (0..4).for_each(|base_code| add_variant(sequence.insert_base(index, base_code)));
            }
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::model::LibraryTrim;
    use crate::reads::test_support::build_index;

    #[test]
    fn lookups_equal_an_edit_distance_scan() {
        let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        // Short sequences over two letters make exact, unique and ambiguous results all frequent.
        let mut generate_sequence = |alphabet: &[u8]| -> String {
            let length = rng.random_range(8..=9);
            (0..length).map(|_| char::from(alphabet[rng.random_range(0..alphabet.len())])).collect()
        };
        let library: indexmap::IndexSet<String> = (0..80).map(|_| generate_sequence(b"AG")).collect();
        let index = build_index(&library.iter().map(String::as_str).collect::<Vec<_>>());
        let table = index.get_table(LibraryTrim::default());
        let mut observed_kinds = [false; 3];
        for _ in 0..3000 {
            let query = generate_sequence(b"AAAAAAGGGGGGCTN");
            let is_neighbor = |bases: &String| {
                bases.len() == query.len() && bases.bytes().zip(query.bytes()).filter(|(a, b)| a != b).count() == 1
            };
            let neighbors: Vec<usize> = (0..library.len()).filter(|&index| is_neighbor(&library[index])).collect();
            let expected = match neighbors[..] {
                [] => OneEditLookup::NotFound,
                [index] => OneEditLookup::Unique { sequence_index: index as u32 },
                _ => OneEditLookup::Ambiguous,
            };
            observed_kinds[neighbors.len().min(2)] = true;
            let sequence = PackedSequence::new(query.as_bytes(), query.len());
            assert_eq!(table.find_one_mismatch(sequence), expected, "{query}");
            let has_one_indel = |bases: &String| bases.len() != query.len() && strsim::levenshtein(bases, &query) == 1;
            let indel_lookups = (0..).zip(&library).map(|(index, bases)| has_one_indel(bases).then_some(index).into());
            let expected = indel_lookups.fold(OneEditLookup::NotFound, OneEditLookup::merge_with);
            assert_eq!(table.find_one_indel(sequence), expected, "{query}");
            assert_eq!(table.find_exact(sequence).map(|index| index as usize), library.get_index_of(&query), "{query}");
        }
        assert_eq!(observed_kinds, [true; 3]);
    }
}
