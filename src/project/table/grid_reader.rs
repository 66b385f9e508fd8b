//! Detects the format of a file and reads its cells.

use super::content::FileContent;
use super::decode::{DecodedText, decode_text, decompress_if_gzipped};
use super::fasta_reader::{is_fasta, parse_fasta};
use super::grid::{CellGrid, MAX_ROW_WIDTH};
use super::header::Aliases;
use super::sheet_selection::select_sheet;
use super::sheet_tables::read_sheet_tables;
use super::size_limits::check_line_lengths;
use super::text_reader::{UndelimitedText, parse_text};
use super::transposition::{find_transposed_header, transpose_grid};
use super::workbook_reader::is_workbook;
use crate::model::{Diagnostic, limits};

/// What a file is expected to contain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    /// One value per line.
    List,
    Table,
    /// A table of guides, which may be transposed or in FASTA format.
    GuideTable,
}

/// Reads the cells of `content`. `known_columns` identify the sheet and the orientation.
pub fn read_grid(content: FileContent, kind: TableKind, known_columns: &[Aliases]) -> Result<CellGrid, Diagnostic> {
    let bytes = decompress_if_gzipped(content.bytes)?;
    let mut line_length_result = Ok(());
    let grid = if is_workbook(&bytes) {
        let tables = read_sheet_tables(&bytes, content.bytes.len(), content.sheet_name)?;
        select_sheet(tables, known_columns, kind == TableKind::Table)?
    } else {
        let DecodedText { text, has_errors } = decode_text(&bytes)?;
        line_length_result = check_line_lengths(&text, limits::MAX_LINE_BYTES);
        if let Err(error) = &line_length_result {
            let line_count = text.lines().take(MAX_ROW_WIDTH + 1).count();
            if kind != TableKind::GuideTable || !(3..=MAX_ROW_WIDTH).contains(&line_count) {
                return Err(error.clone());
            }
            check_line_lengths(&text, limits::MAX_TRANSPOSED_LINE_BYTES)?;
        }
        let mut grid = match kind {
            TableKind::GuideTable if is_fasta(&text) => parse_fasta(&text)?,
            TableKind::List => parse_text(&text, UndelimitedText::OneCellPerLine)?,
            _ => parse_text(&text, UndelimitedText::SplitAtSpaces)?,
        };
        grid.has_decoding_errors = has_errors;
        grid
    };
    if kind == TableKind::GuideTable
        && let Some(header_index) = find_transposed_header(&grid, known_columns)
    {
        return transpose_grid(&grid, header_index);
    }
    line_length_result.map(|()| grid)
}

/// Returns the names of the tables on the visible sheets of a workbook, as `[sheets]` accepts them.
pub fn list_visible_sheets(content: FileContent) -> Result<Vec<String>, Diagnostic> {
    let sheets = read_sheet_tables(&decompress_if_gzipped(content.bytes)?, content.bytes.len(), None)?;
    Ok(sheets.into_iter().map(|(name, _)| name).collect())
}
