//! Looks up the sample of each read, given the barcodes' layout.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::layout::BarcodeLayout;
use crate::model::{Barcode, PoolBarcodes};
use crate::reads::batch::ReadBatch;
use crate::reads::matching::PackedSequence;

/// One listed barcode, as the reads have it.
#[derive(Clone, Copy)]
struct Entry {
    /// The packed `index` and `index2`. The key of an absent index is 0.
    keys: [u64; 2],
    sample_index: u32,
}

/// The barcodes whose indexes have the same lengths. Most pools have one such group.
#[derive(Default)]
struct LengthGroup {
    /// The value is `None` if several samples have the keys.
    sample_by_keys: HashMap<[u64; 2], Option<u32>>,
    /// Maps a key to the entries whose `index` differs from it at no more than one position.
    entries_by_neighbor: HashMap<u64, Vec<Entry>>,
}

impl LengthGroup {
    fn insert_entry(&mut self, index: &str, entry: Entry) {
        let sample_index = self.sample_by_keys.entry(entry.keys).or_insert(Some(entry.sample_index));
        sample_index.take_if(|sample_index| *sample_index != entry.sample_index);
        self.entries_by_neighbor.entry(entry.keys[0]).or_default().push(entry);
        for (position, listed_base) in index.bytes().enumerate() {
            let mut neighbor = index.as_bytes().to_vec();
            for &base in b"ACGT".iter().filter(|&&base| base != listed_base) {
                neighbor[position] = base;
                self.entries_by_neighbor.entry(pack_key(&neighbor)).or_default().push(entry);
            }
        }
    }
}

pub(super) fn pack_key(bases: &[u8]) -> u64 {
    PackedSequence::new(bases, bases.len()).to_key()
}

/// The `index` of a read, and its `index2` if the length group has one.
type ObservedIndexes = (PackedSequence, Option<PackedSequence>);

/// Assigns reads to the samples of a pool. An exact match takes precedence. Otherwise the barcode with the fewest
/// mismatches, at most one per index, decides, unless a barcode of another sample has as few.
pub struct Demultiplexer {
    layout: BarcodeLayout,
    /// The lengths of both indexes and their barcodes, the longest first. An absent index has length 0.
    groups: Vec<([usize; 2], LengthGroup)>,
    allows_mismatch: [bool; 2],
}

impl Demultiplexer {
    pub fn new(barcodes: &PoolBarcodes, layout: BarcodeLayout) -> Self {
        let sample_names = barcodes.list_sample_names();
        let mut group_by_lengths: BTreeMap<[usize; 2], LengthGroup> = BTreeMap::new();
        for entry in &barcodes.entries {
            let indexes = layout.convert_to_sequenced(&entry.barcode);
            let (Some(index), Some(sample_index)) = (&indexes[0], sample_names.get_index_of(&*entry.sample_name))
            else {
                continue;
            };
            let lengths = indexes.each_ref().map(|bases| bases.as_ref().map_or(0, String::len));
            let keys = indexes.each_ref().map(|bases| bases.as_ref().map_or(0, |bases| pack_key(bases.as_bytes())));
            let entry = Entry { keys, sample_index: sample_index as u32 };
            group_by_lengths.entry(lengths).or_default().insert_entry(index, entry);
        }
        let mut groups = Vec::from_iter(group_by_lengths);
        groups.sort_by_key(|(lengths, _)| Reverse(lengths[0] + lengths[1]));
        Self { layout, groups, allows_mismatch: barcodes.allows_mismatch }
    }

    /// Returns the index of a read's sample in [`PoolBarcodes::list_sample_names`], or `None` if it is undetermined.
    #[inline(always)]
    pub fn find_sample(&self, batch: &ReadBatch, read_index: usize) -> Option<u32> {
        for (lengths, group) in &self.groups {
            if let Some((index, index2)) = self.pack_indexes(batch, read_index, *lengths)
                && !index.has_unknown_bases()
                && !index2.is_some_and(PackedSequence::has_unknown_bases)
                && let Some(&sample_index) =
                    group.sample_by_keys.get(&[index.to_key(), index2.map_or(0, PackedSequence::to_key)])
            {
                return sample_index;
            }
        }
        self.find_nearest_sample(batch, read_index)
    }

    #[inline(always)]
    fn pack_indexes(&self, batch: &ReadBatch, read_index: usize, lengths: [usize; 2]) -> Option<ObservedIndexes> {
        let [location, location2] = &self.layout.locations;
        let index = PackedSequence::new(location.as_ref()?.find_index(batch, read_index, lengths[0])?, lengths[0]);
        if lengths[1] == 0 {
            return Some((index, None));
        }
        let index2 = PackedSequence::new(location2.as_ref()?.find_index(batch, read_index, lengths[1])?, lengths[1]);
        Some((index, Some(index2)))
    }

    fn find_nearest_sample(&self, batch: &ReadBatch, read_index: usize) -> Option<u32> {
        let (mut min_mismatch_count, mut nearest_sample) = (u8::MAX, None);
        for (lengths, group) in &self.groups {
            let Some(observed) = self.pack_indexes(batch, read_index, *lengths) else { continue };
            // An unknown base is packed as `A`, so the key is still a neighbor of the listed index.
            for entry in group.entries_by_neighbor.get(&observed.0.to_key()).into_iter().flatten() {
                let Some(mismatch_count) = self.count_mismatches(observed, entry) else { continue };
                if mismatch_count < min_mismatch_count {
                    (min_mismatch_count, nearest_sample) = (mismatch_count, Some(entry.sample_index));
                } else if mismatch_count == min_mismatch_count && nearest_sample != Some(entry.sample_index) {
                    nearest_sample = None;
                }
            }
        }
        nearest_sample
    }

    /// Returns the sum over both indexes, or `None` if either has more mismatches than are allowed.
    fn count_mismatches(&self, (index, index2): ObservedIndexes, entry: &Entry) -> Option<u8> {
        let count_in_part = |observed: PackedSequence, part_index: usize| {
            let key = entry.keys[part_index];
            if observed.to_key() == key && !observed.has_unknown_bases() {
                return Some(0);
            }
            (self.allows_mismatch[part_index] && observed.has_one_mismatch(key)).then_some(1)
        };
        Some(count_in_part(index, 0)? + index2.map_or(Some(0), |index2| count_in_part(index2, 1))?)
    }

    /// Returns the bases at the barcode's position in a read, in the orientation of the listed barcodes.
    pub fn extract_barcode(&self, batch: &ReadBatch, read_index: usize) -> Option<Barcode> {
        let (lengths, _) = self.groups.first()?;
        let [index, index2] = [0, 1].map(|part_index| {
            let (location, length) = (self.layout.locations[part_index]?, lengths[part_index]);
            let bases = &location.find_index(batch, read_index, length).filter(|_| length > 0)?[..length];
            let replace_invalid = |base: &u8| if b"ACGTacgt".contains(base) { char::from(*base) } else { 'N' };
            Some(location.orient_bases(&bases.iter().map(replace_invalid).collect::<String>()))
        });
        Some(Barcode { index: index?, index2 })
    }
}
