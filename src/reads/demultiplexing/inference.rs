//! Infers the position and orientation of a pool's barcodes from its first reads.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use super::layout::{BarcodeAnchor, BarcodeField, BarcodeLayout, BarcodeLocation};
use super::lookup::pack_key;
use crate::model::{Barcode, PoolBarcodes};
use crate::reads::batch::{ReadBatch, SegmentKind};
use crate::reads::matching::PackedSequence;

/// A barcode is searched for at offsets up to this one.
const MAX_BARCODE_OFFSET: usize = 300;
/// A location replaces a more conventional one only if its match count is larger by this factor.
const MIN_MATCH_RATIO: f64 = 1.1;
/// An inferred location must match at least this fraction of the reads.
const MIN_MATCHED_FRACTION: f64 = 0.01;
/// Its match count must also exceed twice the expectation for random bases by this many standard deviations.
const MIN_Z_SCORE: f64 = 5.0;

/// Infers the layout from the first `read_count` reads of `batch`. `kinds` has one entry per segment. An index that is
/// found nowhere is located at the start of its index read, if there is one, so that its unknown values are reported.
pub fn infer_barcode_layout(
    batch: &ReadBatch,
    read_count: usize,
    kinds: &[SegmentKind],
    barcodes: &PoolBarcodes,
) -> BarcodeLayout {
    let mut search = IndexSearch { batch, read_count, kinds, barcodes, part_index: 0, entries_by_read: None };
    let Some(location) = search.find_location() else { return BarcodeLayout::default() };
    // `index2` matches only together with its `index`, which decides its orientation even if both are listed.
    search.entries_by_read = Some(search.list_matching_entries(location));
    search.part_index = 1;
    BarcodeLayout { locations: [Some(location), search.find_location()] }
}

/// The listed values of one index, as a location would have them.
struct ExpectedIndexes {
    /// The values are indices into [`PoolBarcodes::entries`].
    entries_by_key: HashMap<u64, Vec<usize>>,
    lengths: BTreeSet<usize>,
}

impl ExpectedIndexes {
    /// Returns the key and the entries of the first `length` bytes of `text`, if they are listed.
    fn find_entries(&self, text: &[u8], length: usize) -> Option<(u64, &[usize])> {
        let sequence = Some(PackedSequence::new(text, length)).filter(|sequence| !sequence.has_unknown_bases())?;
        Some((sequence.to_key(), self.entries_by_key.get(&sequence.to_key())?))
    }
}

/// The search for `index` or `index2`.
struct IndexSearch<'a> {
    batch: &'a ReadBatch<'a>,
    read_count: usize,
    kinds: &'a [SegmentKind],
    barcodes: &'a PoolBarcodes,
    part_index: usize,
    /// In the search for `index2`, the entries whose `index` each read has.
    entries_by_read: Option<Vec<Vec<usize>>>,
}

impl IndexSearch<'_> {
    fn find_location(&self) -> Option<BarcodeLocation> {
        self.barcodes.entries.iter().find_map(|entry| entry.barcode.get_part(self.part_index))?;
        let (mut best_location, mut best_count) = (None, 0);
        for (field, is_conventional) in self.list_fields() {
            let lengths = (0..self.read_count).map(|read_index| field.get_padded_bases(self.batch, read_index).1);
            let Some(max_length) = lengths.max().filter(|length| length >= Barcode::LENGTH_RANGE.start()) else {
                continue;
            };
            for is_reverse_complement in [false, true] {
                let start =
                    BarcodeLocation { field, anchor: BarcodeAnchor::Offset(0), is_reverse_complement, max_length };
                if is_conventional {
                    best_location.get_or_insert(start);
                }
                for (anchor, match_count) in self.count_matches_by_anchor(start, is_conventional) {
                    if match_count as f64 > MIN_MATCH_RATIO * best_count as f64 {
                        (best_location, best_count) = (Some(BarcodeLocation { anchor, ..start }), match_count);
                    }
                }
            }
        }
        best_location
    }

    /// Returns the fields in order of preference, and whether each is where sequencers put the index.
    fn list_fields(&self) -> Vec<(BarcodeField, bool)> {
        let list_segments = |kind: SegmentKind| {
            let segment_indices = (0..self.kinds.len()).filter(move |&index| self.kinds[index] == kind);
            segment_indices.map(|segment_index| BarcodeField::Segment { segment_index })
        };
        let header_fields = [0, 1].map(|part_index| BarcodeField::Header { part_index });
        let numbered_fields =
            list_segments(SegmentKind::Index).enumerate().chain(header_fields.into_iter().enumerate());
        let mut fields: Vec<_> = numbered_fields.map(|(number, field)| (field, number == self.part_index)).collect();
        fields.extend(list_segments(SegmentKind::Template).map(|field| (field, false)));
        fields.sort_by_key(|&(_, is_conventional)| !is_conventional);
        fields
    }

    fn build_expected_indexes(&self, location: BarcodeLocation) -> ExpectedIndexes {
        let mut expected = ExpectedIndexes { entries_by_key: HashMap::default(), lengths: BTreeSet::new() };
        for (entry_index, entry) in self.barcodes.entries.iter().enumerate() {
            if let Some(listed_index) = entry.barcode.get_part(self.part_index) {
                let bases = location.convert_to_sequenced(listed_index);
                expected.entries_by_key.entry(pack_key(bases.as_bytes())).or_default().push(entry_index);
                expected.lengths.insert(bases.len());
            }
        }
        expected
    }

    /// Returns the match count of each anchor that chance does not explain, in the field and orientation of `location`.
    fn count_matches_by_anchor(&self, location: BarcodeLocation, is_conventional: bool) -> Vec<(BarcodeAnchor, usize)> {
        let expected = self.build_expected_indexes(location);
        let mut counts_by_anchor: BTreeMap<BarcodeAnchor, HashMap<u64, usize>> = BTreeMap::new();
        for read_index in 0..self.read_count {
            let (padded_bases, field_length) = location.field.get_padded_bases(self.batch, read_index);
            let allowed_entries = self.entries_by_read.as_ref().map(|entries| &entries[read_index]);
            for &length in &expected.lengths {
                for offset in 0..(field_length + 1).saturating_sub(length).min(MAX_BARCODE_OFFSET + 1) {
                    let Some((key, entries)) = expected.find_entries(&padded_bases[offset..], length) else { continue };
                    if allowed_entries.is_none_or(|allowed| allowed.iter().any(|entry| entries.contains(entry))) {
                        let flank = padded_bases[offset + length..field_length].first_chunk().copied();
                        for anchor in
                            flank.map(BarcodeAnchor::BeforeFlank).into_iter().chain([BarcodeAnchor::Offset(offset)])
                        {
                            *counts_by_anchor.entry(anchor).or_default().entry(key).or_default() += 1;
                        }
                    }
                }
            }
        }

        let min_length = expected.lengths.first().map_or(0, |&length| length as i32);
        let chance_count = (self.read_count * expected.entries_by_key.len()) as f64 / 4_f64.powi(min_length);
        let threshold =
            (2.0 * chance_count + MIN_Z_SCORE * chance_count.sqrt()).max(MIN_MATCHED_FRACTION * self.read_count as f64);
        let evaluate_anchor = |(anchor, count_by_key): (BarcodeAnchor, HashMap<u64, usize>)| {
            let match_count: usize = count_by_key.values().sum();
            let is_at_start = anchor == BarcodeAnchor::Offset(0);
            // One barcode may equal a part of the vector, so inside a read only the other barcodes are evidence.
            let ignores_top_barcode = !is_at_start && expected.entries_by_key.len() > 1;
            let ignored_count = count_by_key.into_values().max().filter(|_| ignores_top_barcode).unwrap_or(0);
            let is_accepted = (is_conventional && is_at_start) || (match_count - ignored_count) as f64 > threshold;
            is_accepted.then_some((anchor, match_count))
        };
        counts_by_anchor.into_iter().filter_map(evaluate_anchor).collect()
    }

    /// Returns, for each read, the entries whose index it has exactly at `location`.
    fn list_matching_entries(&self, location: BarcodeLocation) -> Vec<Vec<usize>> {
        let expected = self.build_expected_indexes(location);
        let list_entries = |read_index| {
            let matches = expected.lengths.iter().filter_map(|&length| {
                expected.find_entries(location.find_index(self.batch, read_index, length)?, length)
            });
            matches.flat_map(|(_, entries)| entries).copied().collect()
        };
        (0..self.read_count).map(list_entries).collect()
    }
}
