//! Splits decompressed BAM data, which may end at any byte, into its header fields and records.

use super::error::AlignmentError;
use super::record::SequencedRead;
use crate::model::limits::{MAX_BAM_HEADER_BYTES, MAX_GUIDES, MAX_RECORD_BYTES};

const SIGNATURE: [u8; 4] = *b"BAM\x01";
/// The size of the signature, and of each length or count.
const FIELD_BYTES: usize = 4;
const MAX_REFERENCE_NAME_BYTES: usize = 64 << 10;

/// The next field, by its name in section 4.2 of the SAM specification.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Magic,
    LText,
    NRef,
    LName { remaining_reference_count: usize },
    BlockSize,
}

/// Skips the header without storing it, since counting uses no reference sequence.
pub struct BamParser {
    next_field: Field,
    /// The header bytes that precede `next_field`.
    skipped_bytes: usize,
    record: noodles_bam::Record,
    record_count: u64,
}

impl BamParser {
    /// Unless `is_at_start`, the input must start at a record.
    pub fn new(is_at_start: bool) -> Self {
        let next_field = if is_at_start { Field::Magic } else { Field::BlockSize };
        Self { next_field, skipped_bytes: 0, record: noodles_bam::Record::default(), record_count: 0 }
    }

    pub fn is_past_header(&self) -> bool {
        self.next_field == Field::BlockSize && self.skipped_bytes == 0
    }

    /// Advances `input` past the next record that is counted, and returns it. Returns `None` if that is incomplete.
    pub fn parse_next_read(&mut self, input: &mut &[u8]) -> Result<Option<SequencedRead>, AlignmentError> {
        loop {
            let available_bytes = self.skipped_bytes.min(input.len());
            self.skipped_bytes -= available_bytes;
            *input = &input[available_bytes..];
            let Some((&field_bytes, rest)) = input.split_first_chunk::<FIELD_BYTES>() else { return Ok(None) };
            let value = u32::from_le_bytes(field_bytes) as usize;
            let check_limit = |field, max_value| {
                if value <= max_value {
                    Ok(value)
                } else {
                    Err(AlignmentError::FieldTooLarge { field, value, max_value })
                }
            };
            let expect_references = |remaining_reference_count| match remaining_reference_count {
                0 => Field::BlockSize,
                _ => Field::LName { remaining_reference_count },
            };
            (self.next_field, self.skipped_bytes) = match self.next_field {
                Field::Magic if field_bytes == SIGNATURE => (Field::LText, 0),
                Field::Magic => return Err(AlignmentError::MissingSignature),
                Field::LText => (Field::NRef, check_limit("l_text", MAX_BAM_HEADER_BYTES)?),
                Field::NRef => (expect_references(check_limit("n_ref", MAX_GUIDES)?), 0),
                Field::LName { remaining_reference_count } => {
                    let name_bytes = check_limit("l_name", MAX_REFERENCE_NAME_BYTES)?;
                    (expect_references(remaining_reference_count - 1), name_bytes + FIELD_BYTES)
                }
                Field::BlockSize => {
                    let length = FIELD_BYTES + check_limit("block_size", MAX_RECORD_BYTES)?;
                    let Some(record_bytes) = input.split_off(..length) else { return Ok(None) };
                    match self.decode_record(record_bytes)? {
                        Some(read) => return Ok(Some(read)),
                        None => continue,
                    }
                }
            };
            *input = rest;
        }
    }

    fn decode_record(&mut self, record_bytes: &[u8]) -> Result<Option<SequencedRead>, AlignmentError> {
        self.record_count += 1;
        noodles_bam::io::Reader::from(record_bytes)
            .read_record(&mut self.record)
            .and_then(|_| SequencedRead::from_record(&self.record))
            .map_err(|source| AlignmentError::InvalidRecord {
                location: format!("record {}", self.record_count),
                source,
            })
    }
}
