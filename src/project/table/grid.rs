//! The cells of a file, before its header row is identified.

use super::separator::{SAMPLED_LINE_COUNT, Separator};
use super::size_limits::SizeLimitError;
use crate::model::{Diagnostic, StringArena, limits};

/// The number of leading rows that are searched for the header, which may follow titles and comments.
pub const HEADER_SEARCH_ROW_COUNT: usize = 50;
/// The maximum number of samples, plus 100 annotation columns.
pub const MAX_ROW_WIDTH: usize = limits::MAX_SAMPLES + 100;

/// The non-blank rows of a file, with trimmed cells.
#[derive(Debug)]
pub struct CellGrid {
    pub separator: Separator,
    /// Whether U+FFFD in a cell stands for bytes that did not decode.
    pub has_decoding_errors: bool,
    /// Whether a cell that is displayed as `15%` has the text `0.15`, as in an `.xls` workbook.
    pub lacks_number_formats: bool,
    /// The name of the sheet, if it was selected among several.
    pub inferred_sheet_name: Option<String>,
    /// In a transposed grid, the line of the file that each column is on. `lines` then has column numbers.
    pub line_by_column: Option<Vec<u64>>,
    cells: StringArena,
    /// Row `i` is `cells[row_starts[i]..row_starts[i + 1]]`.
    row_starts: Vec<u32>,
    /// The 1-based line number of each row.
    lines: Vec<u32>,
}

impl CellGrid {
    pub fn new(separator: Separator) -> Self {
        Self {
            separator,
            has_decoding_errors: false,
            lacks_number_formats: false,
            inferred_sheet_name: None,
            line_by_column: None,
            cells: StringArena::default(),
            row_starts: vec![0],
            lines: Vec::new(),
        }
    }

    /// Appends the row at `line`, unless all of its `cells` are blank.
    pub fn push_row<'a>(&mut self, line: u64, cells: impl Iterator<Item = &'a str> + Clone) -> Result<(), Diagnostic> {
        if cells.clone().all(|cell| cell.trim().is_empty()) {
            return Ok(());
        }
        cells.for_each(|cell| self.cells.push(trim_cell(cell)));
        self.row_starts.push(self.cells.len() as u32);
        self.lines.push(line as u32);
        self.check_limits()
    }

    /// Appends every row of `other`.
    pub fn append_grid(&mut self, other: Self) -> Result<(), Diagnostic> {
        let cell_offset = self.cells.len() as u32;
        self.row_starts.extend(other.row_starts[1..].iter().map(|start| start + cell_offset));
        self.cells.append(&other.cells);
        self.lines.extend(other.lines);
        self.check_limits()
    }

    fn check_limits(&self) -> Result<(), Diagnostic> {
        let Some(&line) = self.lines.last() else { return Ok(()) };
        let error = if self.get_row_width(self.len() - 1) > limits::MAX_GUIDES {
            SizeLimitError::TooManyColumns { max_samples: limits::MAX_SAMPLES }
        } else if self.len() > limits::MAX_GUIDES + HEADER_SEARCH_ROW_COUNT {
            SizeLimitError::TooManyRows { max_rows: limits::MAX_GUIDES }
        } else if self.count_cells() > limits::MAX_COUNT_CELLS + limits::MAX_GUIDES {
            SizeLimitError::TooManyCells { max_cells: limits::MAX_COUNT_CELLS }
        } else {
            return Ok(());
        };
        Err(Diagnostic::from(error).at_line(line.into()))
    }

    /// Checks that no row is wider than `MAX_ROW_WIDTH`, which applies once the grid has its final orientation.
    pub fn check_width(&self) -> Result<(), Diagnostic> {
        let Some(row_index) = (0..self.len()).find(|&index| self.get_row_width(index) > MAX_ROW_WIDTH) else {
            return Ok(());
        };
        let error = SizeLimitError::TooManyColumns { max_samples: limits::MAX_SAMPLES };
        Err(self.locate_error(error.into(), row_index, None))
    }

    /// Sets the line and the column of `error` to those that a row, or one of its cells, has in the file.
    pub fn locate_error(&self, error: Diagnostic, row_index: usize, column_index: Option<usize>) -> Diagnostic {
        let line = self.get_line(row_index);
        match (&self.line_by_column, column_index) {
            (Some(lines), _) => error.at_line(lines[column_index.unwrap_or(0)]).at_column(line as usize),
            (None, Some(index)) if self.separator != Separator::Fasta => error.at_line(line).at_column(index + 1),
            (None, _) => error.at_line(line),
        }
    }

    /// Returns whether `cell` contains bytes that did not decode.
    pub fn is_undecodable(&self, cell: &str) -> bool {
        self.has_decoding_errors && cell.contains(char::REPLACEMENT_CHARACTER)
    }

    /// Joins the cells with `,` and the rows with `/`.
    #[cfg(test)]
    pub fn format_rows(&self) -> String {
        Vec::from_iter((0..self.len()).map(|row_index| Vec::from_iter(self.iter_row(row_index)).join(","))).join("/")
    }

    /// Returns the number of rows.
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn count_cells(&self) -> usize {
        self.cells.len()
    }

    /// Returns the 1-based number of the line on which the row starts.
    pub fn get_line(&self, row_index: usize) -> u64 {
        self.lines[row_index].into()
    }

    #[inline]
    pub fn get_row_width(&self, row_index: usize) -> usize {
        (self.row_starts[row_index + 1] - self.row_starts[row_index]) as usize
    }

    /// Returns the width of the row without its trailing empty cells.
    pub fn get_filled_width(&self, row_index: usize) -> usize {
        let is_filled = |&column_index: &usize| !self.get_cell(row_index, column_index).is_empty();
        (0..self.get_row_width(row_index)).rfind(is_filled).map_or(0, |column_index| column_index + 1)
    }

    /// Returns the most frequent number of non-empty cells per row. Each frequency is weighted by `min(width, 3)`, so
    /// that titles do not determine the result. Comments count only if there is no other row.
    pub fn find_modal_width(&self) -> usize {
        let count_filled_cells = |row_index| self.iter_row(row_index).filter(|cell| !cell.is_empty()).count();
        let (comment_rows, other_rows): (Vec<usize>, Vec<usize>) =
            (0..self.len().min(SAMPLED_LINE_COUNT)).partition(|&index| self.get_cell(index, 0).starts_with('#'));
        let row_indices = if other_rows.is_empty() { comment_rows } else { other_rows };
        let widths: Vec<usize> = row_indices.into_iter().map(count_filled_cells).collect();
        let count_rows = |width: usize| widths.iter().filter(|&&other| other == width).count();
        widths.iter().copied().max_by_key(|&width| (count_rows(width) * width.min(3), width)).unwrap_or(0)
    }

    /// Returns the cell, or "" if the row ends before `column_index`.
    #[inline]
    pub fn get_cell(&self, row_index: usize, column_index: usize) -> &str {
        if column_index < self.get_row_width(row_index) {
            &self.cells[self.row_starts[row_index] as usize + column_index]
        } else {
            ""
        }
    }

    /// Prefetches the column's text 8 rows ahead and its offset 16 rows ahead. In a wide table, consecutive cells of a
    /// column are in different cache lines.
    #[inline]
    pub fn prefetch_column_cells(&self, row_index: usize, column_index: usize) {
        if let Some(starts) = self.row_starts.get(row_index..=row_index + 16) {
            self.cells.prefetch_string(starts[8] as usize + column_index, starts[16] as usize + column_index);
        }
    }

    pub fn iter_row(&self, row_index: usize) -> impl DoubleEndedIterator<Item = &str> {
        (0..self.get_row_width(row_index)).map(move |column_index| self.get_cell(row_index, column_index))
    }
}

/// Removes surrounding white space and zero-width characters, and the quotes of a field that starts with a space,
/// which the CSV reader does not unquote.
#[inline]
pub fn trim_cell(cell: &str) -> &str {
    let is_alphanumeric = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    if is_alphanumeric(cell.as_bytes().first()) && is_alphanumeric(cell.as_bytes().last()) {
        return cell;
    }
    let is_padding =
        |character: char| character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}' | '\u{1a}');
    let trimmed = cell.trim_matches(is_padding);
    let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| cell.starts_with(' ')).unwrap_or(trimmed)
}
