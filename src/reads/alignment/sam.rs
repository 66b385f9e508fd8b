//! Splits SAM text, which may end at any byte, into records.

use super::error::AlignmentError;
use super::record::SequencedRead;
use crate::model::limits::MAX_RECORD_BYTES;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Skips the header lines, since counting uses no reference sequence.
#[derive(Default)]
pub struct SamParser {
    record: noodles_sam::Record,
    line_count: u64,
}

impl SamParser {
    /// Advances `input` past the next record that is counted, and returns it. Returns `None` if that has no terminator.
    pub fn parse_next_read(&mut self, input: &mut &[u8]) -> Result<Option<SequencedRead>, AlignmentError> {
        loop {
            let line_end = memchr::memchr(b'\n', input);
            if line_end.unwrap_or(input.len()) > MAX_RECORD_BYTES {
                return Err(AlignmentError::LineTooLong { max_bytes: MAX_RECORD_BYTES });
            }
            let Some(line) = line_end.and_then(|line_end| input.split_off(..=line_end)) else { return Ok(None) };
            let read = self.parse_line(line)?;
            self.line_count += 1;
            if read.is_some() {
                return Ok(read);
            }
        }
    }

    /// Returns `None` for a header line, a blank line or a record that is not counted.
    pub fn parse_line(&mut self, line: &[u8]) -> Result<Option<SequencedRead>, AlignmentError> {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii_end();
        // With bare CR terminators, the whole file would pass for one header line.
        if line.is_empty() || (line.starts_with(b"@") && !line.contains(&b'\r')) {
            return Ok(None);
        }
        noodles_sam::io::Reader::new(line)
            .read_record(&mut self.record)
            .and_then(|_| SequencedRead::from_record(&self.record))
            .map_err(|source| AlignmentError::InvalidRecord {
                location: format!("line {}", self.line_count + 1),
                source,
            })
    }
}
