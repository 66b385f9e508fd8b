//! The position and orientation of the barcodes in the reads of a pool.

use serde::{Deserialize, Serialize};

use crate::model::Barcode;
use crate::reads::batch::{ReadBatch, SegmentKind};
use crate::reads::matching::reverse_complement;

pub const FLANK_LENGTH: usize = 8;

/// The part of a read that contains one index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum BarcodeField {
    Segment {
        segment_index: usize,
    },
    /// The header of segment 0 ends with `INDEX` or `INDEX+INDEX2`. `part_index` selects one of the two.
    Header {
        part_index: usize,
    },
}

impl BarcodeField {
    /// Returns the field's bases, which arbitrary bytes may follow, and their number.
    #[inline(always)]
    pub(super) fn get_padded_bases<'a>(self, batch: &ReadBatch<'a>, read_index: usize) -> (&'a [u8], usize) {
        match self {
            Self::Segment { segment_index } => {
                let segment = &batch.get_segments(segment_index)[read_index];
                (segment.padded_bases, segment.length)
            }
            Self::Header { part_index } => {
                let bases = find_header_index(batch.get_segments(0)[read_index].header, part_index).unwrap_or_default();
                (bases, bases.len())
            }
        }
    }
}

/// Returns the indexes at the end of a FASTQ `header`.
pub fn parse_header_barcode(header: &[u8]) -> Option<Barcode> {
    let parse_index = |part_index| {
        let bases = find_header_index(header, part_index).filter(|bases| !bases.is_empty())?;
        Some(String::from_utf8_lossy(bases).into_owned())
    };
    Some(Barcode { index: parse_index(0)?, index2: parse_index(1) })
}

/// Returns one index of a header that ends with `:INDEX+INDEX2` or, before CASAVA 1.8, with `#INDEX/1`.
fn find_header_index(header: &[u8], part_index: usize) -> Option<&[u8]> {
    let last_field = header[memchr::memrchr2(b':', b'#', header)? + 1..].trim_ascii_end();
    let indexes = last_field.split(|&byte| byte == b'/').next()?;
    let bases = indexes.split(|&byte| byte == b'+').nth(part_index)?;
    bases.iter().all(|base| b"ACGTN".contains(base)).then_some(bases)
}

/// How an index is located in its field.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum BarcodeAnchor {
    /// It follows this many bases.
    Offset(usize),
    /// It precedes these constant bases, because staggered primers vary its offset.
    BeforeFlank([u8; FLANK_LENGTH]),
}

/// Where one index is in each read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct BarcodeLocation {
    pub field: BarcodeField,
    pub anchor: BarcodeAnchor,
    /// Whether the reads have the reverse complement of the listed index.
    pub is_reverse_complement: bool,
    /// The length of the field. Only this many bases of a longer index were sequenced.
    pub max_length: usize,
}

impl BarcodeLocation {
    /// Returns a `listed_index` as it appears in the reads.
    pub fn convert_to_sequenced(&self, listed_index: &str) -> String {
        let mut bases = self.orient_bases(listed_index);
        bases.truncate(self.max_length);
        bases
    }

    /// Converts between the listed and the sequenced orientation.
    pub(super) fn orient_bases(&self, bases: &str) -> String {
        if self.is_reverse_complement { reverse_complement(bases) } else { bases.to_ascii_uppercase() }
    }

    /// Returns the text that starts with a read's index of `length` bases, or `None` if the read does not cover it.
    #[inline(always)]
    pub(super) fn find_index<'a>(&self, batch: &ReadBatch<'a>, read_index: usize, length: usize) -> Option<&'a [u8]> {
        let (padded_bases, field_length) = self.field.get_padded_bases(batch, read_index);
        let start = match self.anchor {
            BarcodeAnchor::Offset(offset) => offset,
            BarcodeAnchor::BeforeFlank(flank) => find_flank(padded_bases[..field_length].get(length..)?, flank)?,
        };
        (start + length <= field_length).then(|| &padded_bases[start..])
    }
}

/// Returns the first offset of `flank` in `bases` or, without an exact occurrence, the first with one mismatch.
fn find_flank(bases: &[u8], flank: [u8; FLANK_LENGTH]) -> Option<usize> {
    let has_one_mismatch =
        |window: &[u8; FLANK_LENGTH]| window.iter().zip(flank).filter(|(a, b)| **a != *b).count() == 1;
    let exact_offset = bases.array_windows().position(|window| *window == flank);
    exact_offset.or_else(|| bases.array_windows().position(has_one_mismatch))
}

/// Where the barcodes of a pool are. The default has no location, so that every read is undetermined.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BarcodeLayout {
    /// The locations of `index` and `index2`. If only the second is `None`, `index` alone assigns the reads.
    pub locations: [Option<BarcodeLocation>; 2],
}

impl BarcodeLayout {
    /// Returns those indexes of `barcode` that have a location, as they appear in the reads.
    pub fn convert_to_sequenced(&self, barcode: &Barcode) -> [Option<String>; 2] {
        [0, 1].map(|part_index| Some(self.locations[part_index]?.convert_to_sequenced(barcode.get_part(part_index)?)))
    }

    /// Describes each location for the user. `kinds` has one entry per segment.
    pub fn describe_locations(&self, kinds: &[SegmentKind]) -> Vec<String> {
        let describe_location = |(name, location): (&str, Option<BarcodeLocation>)| {
            let BarcodeLocation { field, anchor, is_reverse_complement, .. } = location?;
            let field_name = match field {
                BarcodeField::Header { part_index } => format!("header index {}", part_index + 1),
                BarcodeField::Segment { segment_index } => {
                    let kind = kinds[segment_index];
                    let number = kinds[..=segment_index].iter().filter(|&&other| other == kind).count();
                    format!("{}{number}", if kind == SegmentKind::Index { 'I' } else { 'R' })
                }
            };
            let position = match anchor {
                BarcodeAnchor::Offset(offset) => format!("at offset {offset} of"),
                BarcodeAnchor::BeforeFlank(flank) => format!("before {} in", flank.escape_ascii()),
            };
            let orientation = if is_reverse_complement { ", reverse complement" } else { "" };
            Some(format!("{name} {position} {field_name}{orientation}"))
        };
        ["index", "index2"].into_iter().zip(self.locations).filter_map(describe_location).collect()
    }

    /// Returns whether demultiplexing reads segment `segment_index`.
    pub fn uses_segment(&self, segment_index: usize) -> bool {
        self.locations.iter().flatten().any(|location| match location.field {
            BarcodeField::Segment { segment_index: used_index } => used_index == segment_index,
            BarcodeField::Header { .. } => segment_index == 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_indexes_of_a_header() {
        for (header, expected) in [
            ("@m:1:2 1:N:0:ACGT+TTNA\r", [Some("ACGT"), Some("TTNA")]),
            ("@m:1:2#ACGT/1", [Some("ACGT"), None]),
            ("@m:1:2 1:N:0:7", [None, None]),
            ("@ACGT", [None, None]),
        ] {
            let indexes = [0, 1].map(|part_index| find_header_index(header.as_bytes(), part_index));
            assert_eq!(indexes, expected.map(|bases| bases.map(str::as_bytes)), "{header}");
        }
    }
}
