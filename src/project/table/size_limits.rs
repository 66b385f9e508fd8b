//! Checks the size of a table before memory is allocated for it.

use std::io::{self, Cursor, Read};

use crate::model::text::format_thousands;
use crate::model::{Diagnostic, limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum SizeLimitError {
    #[error("the table exceeds the limit of {} GiB", .max_bytes >> 30)]
    #[diagnostic(code(table::too_large), help("Check that this file is a table, or split the project"))]
    TooLarge { max_bytes: u64 },

    #[error(
        "the file's {} bytes decompress past the limit of {max_ratio} times that size",
        format_thousands(*.compressed_bytes)
    )]
    #[diagnostic(
        code(table::expansion_too_high),
        help("Check that this file is a table, or save it as uncompressed text")
    )]
    ExpansionTooHigh { compressed_bytes: u64, max_ratio: u64 },

    #[error("the table exceeds the limit of {} lines, including blank lines", format_thousands(*.max_lines as u64))]
    #[diagnostic(code(table::too_many_lines), help("Check that this file is a table"))]
    TooManyLines { max_lines: usize },

    #[error("the line exceeds the limit of {} bytes", format_thousands(*.max_bytes as u64))]
    #[diagnostic(code(table::line_too_long), help("Check that this file is a table"))]
    LineTooLong { max_bytes: usize },

    #[error("the table exceeds the limit of {} samples", format_thousands(*.max_samples as u64))]
    #[diagnostic(code(table::too_many_columns), help("Split the project"))]
    TooManyColumns { max_samples: usize },

    #[error("the table exceeds the limit of {} rows", format_thousands(*.max_rows as u64))]
    #[diagnostic(code(table::too_many_rows), help("Split the project"))]
    TooManyRows { max_rows: usize },

    #[error("the table exceeds the limit of {} cells", format_thousands(*.max_cells as u64))]
    #[diagnostic(code(table::too_many_cells), help("Split the project"))]
    TooManyCells { max_cells: usize },

    #[error("cannot allocate {} bytes for the decompressed table", format_thousands(*.requested_bytes))]
    #[diagnostic(code(table::out_of_memory), help("Check that this file is a table, or raise the memory limit"))]
    OutOfMemory { requested_bytes: u64 },
}

/// Checks the size of a file or of its decompressed content.
pub fn check_table_size(byte_count: u64) -> Result<(), SizeLimitError> {
    if byte_count > limits::MAX_TABLE_BYTES {
        return Err(SizeLimitError::TooLarge { max_bytes: limits::MAX_TABLE_BYTES });
    }
    Ok(())
}

/// Accumulates the decompressed size of a file, and fails once it exceeds the limit for the file's compressed size.
#[derive(Debug, Clone, Copy)]
pub struct ExpansionBudget {
    compressed_bytes: u64,
    decompressed_bytes: u64,
}

impl ExpansionBudget {
    pub fn new(compressed_bytes: usize) -> Self {
        Self { compressed_bytes: compressed_bytes as u64, decompressed_bytes: 0 }
    }

    fn get_max_bytes(&self) -> u64 {
        (self.compressed_bytes * limits::MAX_TABLE_EXPANSION_RATIO)
            .clamp(limits::TABLE_EXPANSION_EXEMPT_BYTES, limits::MAX_TABLE_BYTES)
    }

    pub fn add_bytes(&mut self, byte_count: u64) -> Result<(), SizeLimitError> {
        self.decompressed_bytes += byte_count;
        check_table_size(self.decompressed_bytes)?;
        if self.decompressed_bytes > self.get_max_bytes() {
            let (compressed_bytes, max_ratio) = (self.compressed_bytes, limits::MAX_TABLE_EXPANSION_RATIO);
            return Err(SizeLimitError::ExpansionTooHigh { compressed_bytes, max_ratio });
        }
        Ok(())
    }

    /// Returns the length of the output of `decoder` without storing it. Stops one byte past the remaining budget.
    pub fn measure_output(&self, decoder: impl Read) -> io::Result<u64> {
        io::copy(&mut decoder.take(self.get_max_bytes() - self.decompressed_bytes + 1), &mut io::sink())
    }

    /// Adds every member of a ZIP archive, by decompressing it: the declared sizes can be wrong. Damaged data is
    /// skipped, because the workbook reader reports it for the members that it needs.
    pub fn add_archive(&mut self, bytes: &[u8]) -> Result<(), SizeLimitError> {
        let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else { return Ok(()) };
        for index in 0..archive.len() {
            if let Ok(member) = archive.by_index(index) {
                self.add_bytes(self.measure_output(member).unwrap_or_default())?;
            }
        }
        Ok(())
    }
}

/// Accepts LF, CRLF or CR as the line terminator, in UTF-8 or UTF-16.
pub fn check_line_count(bytes: &[u8]) -> Result<(), SizeLimitError> {
    let is_past_limit = |terminator| memchr::memchr_iter(terminator, bytes).count() > limits::MAX_TABLE_LINES;
    if bytes.len() > limits::MAX_TABLE_LINES && (is_past_limit(b'\n') || is_past_limit(b'\r')) {
        return Err(SizeLimitError::TooManyLines { max_lines: limits::MAX_TABLE_LINES });
    }
    Ok(())
}

/// Expects LF as the line terminator.
pub fn check_line_lengths(text: &str, max_bytes: usize) -> Result<(), Diagnostic> {
    // Each iteration advances to the last terminator within the limit, which skips nearly all of `text`.
    let mut start = 0;
    while let Some(window) = text.as_bytes().get(start..=start + max_bytes) {
        let Some(end) = memchr::memrchr(b'\n', window) else {
            let line = 1 + text[..start].lines().count() as u64;
            return Err(Diagnostic::from(SizeLimitError::LineTooLong { max_bytes }).at_line(line));
        };
        start += end + 1;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expansion_limit_depends_on_compressed_size() {
        let build_ratio_error =
            |compressed_bytes| SizeLimitError::ExpansionTooHigh { compressed_bytes, max_ratio: 100 };
        for (compressed_bytes, max_bytes, expected_error) in [
            (1000, 128 << 20, build_ratio_error(1000)),
            (5_000_000, 500_000_000, build_ratio_error(5_000_000)),
            (100_000_000, 2 << 30, SizeLimitError::TooLarge { max_bytes: 2 << 30 }),
        ] {
            let mut budget = ExpansionBudget::new(compressed_bytes);
            assert_eq!(budget.add_bytes(max_bytes), Ok(()));
            assert_eq!(budget.measure_output(io::repeat(b'\n')).unwrap(), 1);
            assert_eq!(budget.add_bytes(1), Err(expected_error));
        }
    }

    #[test]
    fn line_count_limit_applies_to_every_terminator() {
        for terminator in ["\n", "\r", "\r\n"] {
            assert_eq!(check_line_count(terminator.repeat(limits::MAX_TABLE_LINES).as_bytes()), Ok(()));
            assert_eq!(
                check_line_count(terminator.repeat(limits::MAX_TABLE_LINES + 1).as_bytes()),
                Err(SizeLimitError::TooManyLines { max_lines: limits::MAX_TABLE_LINES })
            );
        }
    }
}
