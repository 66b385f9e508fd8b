//! Parses four-line FASTQ records from text that may end at any byte.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::error::FormatError;
use crate::model::limits;
use crate::reads::batch::Segment;

const LINES_PER_RECORD: u64 = 4;
/// A longer header may be many records with CR terminators, to which a file with LF terminators was appended.
const MAX_UNCHECKED_HEADER_BYTES: usize = 1024;
/// Replaces the remainder if the last record has all its scores but no line terminator. When more text is appended,
/// the parser skips from this byte to the end of the line.
const OPEN_LINE_MARKER: u8 = 1;
const OPEN_LINE_REMAINDER: &[u8] = &[OPEN_LINE_MARKER];

/// Returns the 1-based number of the first line after `record_count` records. Blank lines are not counted.
pub fn get_next_line_number(record_count: u64) -> u64 {
    LINES_PER_RECORD * record_count + 1
}

/// An iterator over the complete records of a text. It ends at an incomplete record or at the first error.
pub struct RecordParser<'a> {
    remainder: &'a [u8],
    error: Option<FormatError>,
}

impl<'a> RecordParser<'a> {
    /// `text` must start at a record, or with the remainder of the previous text.
    pub fn new(text: &'a [u8]) -> Self {
        Self { remainder: text, error: None }
    }

    /// Returns the bytes that must precede the next text.
    pub fn get_remainder(&self) -> &'a [u8] {
        self.remainder
    }

    /// Returns whether unparsed bytes of a record remain.
    pub fn is_inside_record(&self) -> bool {
        !self.remainder.is_empty() && self.remainder != OPEN_LINE_REMAINDER
    }

    /// Returns the error that ended the iteration, and its line number in a file with `record_count` records before it.
    pub fn get_error(&self, record_count: u64) -> Option<(FormatError, u64)> {
        let line_index = if self.error? == FormatError::MissingSeparator { 2 } else { 0 };
        Some((self.error?, get_next_line_number(record_count) + line_index))
    }

    /// Returns the number of the line in which the text ends, in a file with `record_count` records before the remainder.
    pub fn get_last_line_number(&self, record_count: u64) -> u64 {
        let terminated_line_count = memchr::memchr_iter(b'\n', self.remainder).count() as u64;
        get_next_line_number(record_count) + terminated_line_count - u64::from(self.remainder == OPEN_LINE_REMAINDER)
    }

    #[cold]
    fn stop_with_error(&mut self, error: FormatError) -> Option<Segment<'a>> {
        self.error = Some(error);
        None
    }

    #[cold]
    fn stop_at_incomplete_record(&mut self) -> Option<Segment<'a>> {
        if has_bare_carriage_returns(self.remainder) {
            self.error = Some(FormatError::BareCarriageReturn);
        } else if self.remainder.len() > limits::MAX_RECORD_BYTES {
            self.error = Some(FormatError::RecordTooLong { max_bytes: limits::MAX_RECORD_BYTES });
        }
        None
    }

    /// Skips blank lines and the rest of an open line. Returns `None` if that line still has no terminator.
    #[inline(always)]
    fn skip_to_record(&mut self) -> Option<&'a [u8]> {
        loop {
            self.remainder = match self.remainder {
                [b'\n' | b'\r' | b' ' | b'\t', rest @ ..] => rest,
                [OPEN_LINE_MARKER, rest @ ..] => {
                    let Some(line_end) = find_line_end(rest, 0) else {
                        self.remainder = OPEN_LINE_REMAINDER;
                        return None;
                    };
                    &rest[line_end..]
                }
                text => return Some(text),
            };
        }
    }
}

/// Returns whether the first line of `text` contains a record's separator line after a CR.
#[cold]
fn has_bare_carriage_returns(text: &[u8]) -> bool {
    memchr::memmem::find(&text[..find_line_end(text, 0).unwrap_or(text.len())], b"\r+").is_some()
}

/// Returns the index of the first `\n` at or after `start`. Lines are short, so the search is inlined: a call to
/// `memchr` would cost more than the comparison.
#[inline(always)]
fn find_line_end(text: &[u8], mut start: usize) -> Option<usize> {
    while let Some(&block) = text.get(start..)?.first_chunk::<64>() {
        match dispatch!(Level::baseline(), simd => u8x64::load_array(simd, block).simd_eq(b'\n').to_bitmask()) {
            0 => start += 64,
            newline_bits => return Some(start + newline_bits.trailing_zeros() as usize),
        }
    }
    memchr::memchr(b'\n', &text[start..]).map(|index| start + index)
}

impl<'a> Iterator for RecordParser<'a> {
    type Item = Segment<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Segment<'a>> {
        let text = self.skip_to_record()?;
        if *text.first()? != b'@' {
            return self.stop_with_error(FormatError::MissingHeader);
        }
        let Some(header_end) = find_line_end(text, 0) else { return self.stop_at_incomplete_record() };
        if header_end > MAX_UNCHECKED_HEADER_BYTES && has_bare_carriage_returns(text) {
            return self.stop_with_error(FormatError::BareCarriageReturn);
        }
        let Some(bases_end) = find_line_end(text, header_end + 1) else { return self.stop_at_incomplete_record() };
        let separator_end = match &text[bases_end + 1..] {
            [b'+', b'\n', ..] => Some(bases_end + 2),
            [b'+', ..] | [] => find_line_end(text, bases_end + 1),
            _ => return self.stop_with_error(FormatError::MissingSeparator),
        };
        let Some(separator_end) = separator_end else { return self.stop_at_incomplete_record() };
        let length = bases_end - header_end - 1 - usize::from(text[bases_end - 1] == b'\r');

        // The score line may have another length, because some trimmers cut only the bases. It may also lack a
        // terminator at the end of the file.
        let scores = &text[separator_end + 1..];
        let has_expected_length = scores.get(length..length + 2) == Some(b"\n@");
        let scores_end = if has_expected_length { Some(length) } else { find_line_end(scores, 0) };
        if scores_end.is_none() && scores.len() < length {
            return self.stop_at_incomplete_record();
        }
        let qualities = &scores[..scores_end.unwrap_or(length).min(length)];
        self.remainder = scores_end.map_or(OPEN_LINE_REMAINDER, |end| &scores[end + 1..]);
        Some(Segment { header: &text[..header_end], padded_bases: &text[header_end + 1..], length, qualities })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parses `text` in chunks of `chunk_length`. Returns the bases and scores of each record, and whether the text ends
    /// inside a record.
    fn parse_in_chunks(text: &str, chunk_length: usize) -> (Vec<String>, bool) {
        let (mut records, mut buffer, mut is_inside_record) = (Vec::new(), Vec::new(), false);
        for chunk in text.as_bytes().chunks(chunk_length) {
            buffer.extend_from_slice(chunk);
            let mut parser = RecordParser::new(&buffer);
            for segment in parser.by_ref() {
                records.push(String::from_utf8([segment.get_bases(), b" ", segment.qualities].concat()).unwrap());
            }
            assert_eq!(parser.get_error(0), None);
            is_inside_record = parser.is_inside_record();
            buffer = parser.get_remainder().to_vec();
        }
        (records, is_inside_record)
    }

    #[test]
    fn records_do_not_depend_on_chunk_boundaries() {
        let long_record = format!("@long\n{}\n+\n{}\n", "A".repeat(130), "I".repeat(130));
        let text = [
            "@scores_start_with_at\nACGT\n+\n@III\n",
            "@crlf\r\nAC\r\n+crlf\r\n+I\r\n\r\n\n",
            "@empty\n\n+\n\n \t\n",
            "@trimmed_bases\nAC\n+\nIJKLM\n",
            "@trimmed_scores\nACGTAC\n+\nIJ\n",
            &long_record,
            "@no_terminator\nGG\n+\nII",
        ]
        .concat();
        let long_expected = format!("{} {}", "A".repeat(130), "I".repeat(130));
        let expected = ["ACGT @III", "AC +I", " ", "AC IJ", "ACGTAC IJ", &long_expected, "GG II"].map(String::from);
        for chunk_length in 1..=text.len() {
            assert_eq!(parse_in_chunks(&text, chunk_length), (expected.to_vec(), false), "{chunk_length}");
        }
    }

    #[test]
    fn truncated_record_is_not_yielded() {
        let record = "@read\nACGT\n+\nIIII";
        for length in 1..record.len() {
            assert_eq!(parse_in_chunks(&record[..length], usize::MAX), (Vec::new(), true), "{length}");
        }
    }

    #[test]
    fn errors_have_their_kind_and_line_number() {
        let max_bytes = limits::MAX_RECORD_BYTES;
        for (malformed_text, expected) in [
            (">read\nACGT\n", (FormatError::MissingHeader, 5)),
            ("@read\nACGT\nACGT\n+\n", (FormatError::MissingSeparator, 7)),
            ("@read\rACGT\r+\rIIII\r", (FormatError::BareCarriageReturn, 5)),
            ("@read\rACGT\r+\rIIII\n", (FormatError::BareCarriageReturn, 5)),
            (&("@read\rAC\r+\rII\r".repeat(100) + "@read\nAC\n+\nII\n"), (FormatError::BareCarriageReturn, 5)),
            (&"@".repeat(max_bytes + 1), (FormatError::RecordTooLong { max_bytes }, 5)),
        ] {
            let text = format!("@read\nAC\n+\nII\n{malformed_text}");
            let mut parser = RecordParser::new(text.as_bytes());
            let record_count = parser.by_ref().count() as u64;
            assert_eq!(parser.get_error(record_count), Some(expected));
        }
    }
}
