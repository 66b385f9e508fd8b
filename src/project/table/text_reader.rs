//! Splits a text table into cells.

use std::io::Read;

use super::error::TableError;
use super::grid::CellGrid;
use super::separator::{Separator, infer_delimiter};
use crate::model::Diagnostic;
use crate::parallel;

/// The minimum size of the chunks that are parsed in parallel.
const CHUNK_BYTES: usize = 256 << 10;

/// How to split text in which no delimiter is found.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UndelimitedText {
    SplitAtSpaces,
    OneCellPerLine,
}

/// Parses `text`, which must have LF line terminators.
pub fn parse_text(text: &str, undelimited: UndelimitedText) -> Result<CellGrid, Diagnostic> {
    match (infer_delimiter(text), undelimited) {
        (Some(delimiter), _) if text.len() > CHUNK_BYTES && !text.contains('"') => parse_chunks(text, delimiter),
        (Some(delimiter), _) => parse_delimited(text, delimiter, 0),
        (None, UndelimitedText::SplitAtSpaces) => parse_space_separated(text),
        (None, UndelimitedText::OneCellPerLine) => parse_delimited(text, b'\t', 0),
    }
}

/// Parses chunks of `text` in parallel. `text` must contain no quotation marks, so that every LF ends a row.
fn parse_chunks(text: &str, delimiter: u8) -> Result<CellGrid, Diagnostic> {
    let (mut chunks, mut remainder, mut line_offset) = (Vec::new(), text, 0);
    while !remainder.is_empty() {
        let terminator_offset = remainder.as_bytes().get(CHUNK_BYTES..).and_then(|tail| memchr::memchr(b'\n', tail));
        let (chunk, rest) =
            remainder.split_at(terminator_offset.map_or(remainder.len(), |offset| CHUNK_BYTES + offset + 1));
        chunks.push((chunk, line_offset));
        line_offset += memchr::memchr_iter(b'\n', chunk.as_bytes()).count() as u64;
        remainder = rest;
    }
    let mut grid = CellGrid::new(Separator::Byte(delimiter));
    let parse_chunk = |&(chunk, line_offset): &(&str, u64)| parse_delimited(chunk, delimiter, line_offset);
    parallel::map_in_order(&chunks, parse_chunk, |chunk_grid| grid.append_grid(chunk_grid?))?;
    Ok(grid)
}

/// `line_offset` is the number of lines of the file that precede `text`.
fn parse_delimited(text: &str, delimiter: u8, line_offset: u64) -> Result<CellGrid, Diagnostic> {
    let mut grid = CellGrid::new(Separator::Byte(delimiter));
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    // The appended LF ensures that the reader's position is always one line past the record.
    let mut reader = builder.from_reader(text.as_bytes().chain(&b"\n"[..]));
    let mut record = csv::StringRecord::new();
    let has_quotes = text.contains('"');
    while reader.read_record(&mut record).map_err(TableError::InvalidRow)? {
        let mut line = line_offset + reader.position().line() - 1;
        if has_quotes {
            line -= record.as_slice().matches('\n').count() as u64;
            let contains_rows = |cell: &str| cell.contains('\n') && cell.contains(char::from(delimiter));
            let includes_terminator = record.as_slice().ends_with('\n');
            if includes_terminator || record.iter().any(contains_rows) {
                let start_line = line + u64::from(includes_terminator);
                return Err(Diagnostic::from(TableError::UnterminatedQuote).at_line(start_line));
            }
        }
        grid.push_row(line, record.iter())?;
    }
    Ok(grid)
}

/// Parses the format of R's `write.table`: white space separates cells, except between quotation marks.
fn parse_space_separated(text: &str) -> Result<CellGrid, Diagnostic> {
    let mut grid = CellGrid::new(Separator::Spaces);
    for (line, row) in (1..).zip(text.lines()) {
        let mut cells = Vec::new();
        for (index, part) in row.split('"').enumerate() {
            let is_quoted = index % 2 == 1;
            if is_quoted {
                cells.push(part);
            } else {
                cells.extend(part.split_whitespace());
            }
        }
        grid.push_row(line, cells.into_iter())?;
    }
    Ok(grid)
}
