//! The fields of an alignment record that counting uses.

use std::io;

use noodles_sam::alignment::record::Flags;
use noodles_sam::alignment::record::data::field::{Tag, Value};

/// Dorado's duplex status.
const DUPLEX_TAG: Tag = Tag::new(b'd', b'x');
/// The duplex status of a simplex read that is also part of a duplex read.
const DUPLEX_PARENT: i64 = -1;
const PHRED_OFFSET: u8 = b'!';
const MAX_PHRED_SCORE: u8 = 93;
/// Replaces missing scores, as in `samtools fastq`.
const DEFAULT_PHRED_SCORE: u8 = 1;

/// One sequenced segment, in the orientation in which it was sequenced.
#[derive(Default)]
pub struct SequencedRead {
    /// Has only printable characters, and no space.
    pub name: Vec<u8>,
    pub flags: Flags,
    /// The value of the `BC` tag, with the same restriction as `name`.
    pub barcode: Vec<u8>,
    pub bases: Vec<u8>,
    /// One Phred+33 score per base.
    pub qualities: Vec<u8>,
}

impl SequencedRead {
    /// Returns `None` for a record that repeats another's read, or that failed the sequencer's filter.
    pub fn from_record(record: &impl noodles_sam::alignment::Record) -> io::Result<Option<Self>> {
        let flags = record.flags()?;
        if flags.intersects(Flags::SECONDARY | Flags::SUPPLEMENTARY | Flags::QC_FAIL) {
            return Ok(None);
        }
        let mut barcode = Vec::new();
        for field in record.data().iter() {
            match field? {
                (DUPLEX_TAG, value) if value.as_int() == Some(DUPLEX_PARENT) => return Ok(None),
                (Tag::SAMPLE_BARCODE_SEQUENCE, Value::String(value)) => barcode = replace_unprintable_bytes(value),
                _ => {}
            }
        }
        let is_reversed = flags.is_reverse_complemented();
        let restore_base = |base: u8| {
            let index = b"ACGT".iter().position(|&other| other == base.to_ascii_uppercase());
            index.map_or(b'N', |index| if is_reversed { b"TGCA"[index] } else { b"ACGT"[index] })
        };
        let mut bases: Vec<u8> = record.sequence().iter().map(restore_base).collect();
        let mut scores: Vec<u8> = record.quality_scores().iter().collect::<io::Result<_>>()?;
        if scores.is_empty() {
            scores.resize(bases.len(), DEFAULT_PHRED_SCORE);
        } else if scores.len() != bases.len() {
            return Err(io::Error::other(format!("{} bases, but {} quality scores", bases.len(), scores.len())));
        }
        if is_reversed {
            bases.reverse();
            scores.reverse();
        }
        let qualities = scores.into_iter().map(|score| score.min(MAX_PHRED_SCORE) + PHRED_OFFSET).collect();
        let name = record.name().map_or_else(|| b"*".to_vec(), |name| replace_unprintable_bytes(name));
        Ok(Some(Self { name, flags, barcode, bases, qualities }))
    }

    /// Returns 1 for the second mate of a pair, and otherwise 0.
    pub fn get_mate_index(&self) -> usize {
        usize::from(self.flags.contains(Flags::SEGMENTED | Flags::LAST_SEGMENT))
    }
}

fn replace_unprintable_bytes(text: &[u8]) -> Vec<u8> {
    text.iter().map(|&byte| if byte.is_ascii_graphic() { byte } else { b'_' }).collect()
}
