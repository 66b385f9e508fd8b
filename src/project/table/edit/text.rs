//! Edits a text table line by line, keeping its encoding, separator, quoting, line endings and comments.

use std::ops::RangeInclusive;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::cell_edit::{CellEdit, EditError};
use crate::project::table::grid::CellGrid;
use crate::project::table::input_table::InputTable;
use crate::project::table::separator::Separator;

/// The lines of a file, which encode back to the same bytes.
struct TextFile {
    encoding: &'static Encoding,
    byte_order_mark: Vec<u8>,
    /// Each line's content and its terminator. Only the last terminator may be empty. UTF-16 is transcoded to UTF-8;
    /// any other content is kept as it is, even if it does not decode.
    lines: Vec<(Vec<u8>, &'static str)>,
}

impl TextFile {
    fn from_bytes(bytes: &[u8]) -> Result<Self, EditError> {
        let (encoding, mark_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let (byte_order_mark, mut remainder) = bytes.split_at(mark_length);
        let transcoded;
        if encoding != UTF_8 {
            transcoded = encoding
                .decode_without_bom_handling_and_without_replacement(remainder)
                .ok_or(EditError::UndecodableBytes)?;
            remainder = transcoded.as_bytes();
        }
        let mut lines = Vec::new();
        while !remainder.is_empty() {
            let (content, rest) =
                remainder.split_at(memchr::memchr2(b'\r', b'\n', remainder).unwrap_or(remainder.len()));
            let terminator =
                ["\r\n", "\n", "\r"].into_iter().find(|end| rest.starts_with(end.as_bytes())).unwrap_or_default();
            lines.push((content.to_owned(), terminator));
            remainder = &rest[terminator.len()..];
        }
        Ok(Self { encoding, byte_order_mark: byte_order_mark.to_vec(), lines })
    }

    /// `encoding_rs` has no UTF-16 encoder.
    fn into_bytes(self) -> Vec<u8> {
        let parts = self.lines.iter().flat_map(|(content, terminator)| [content.as_slice(), terminator.as_bytes()]);
        let body: Vec<u8> = parts.flatten().copied().collect();
        let mut bytes = self.byte_order_mark;
        if self.encoding == UTF_16LE {
            bytes.extend(String::from_utf8_lossy(&body).encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            bytes.extend(String::from_utf8_lossy(&body).encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            bytes.extend(body);
        }
        bytes
    }

    /// Inserts `rows` after the first `line_count` lines.
    fn insert_rows(&mut self, line_count: usize, rows: &[Vec<String>], separator: Separator) {
        let terminator = self.lines.iter().map(|line| line.1).find(|end| !end.is_empty()).unwrap_or("\n");
        if let Some((_, previous_terminator @ "")) = self.lines[..line_count].last_mut() {
            *previous_terminator = terminator;
        }
        self.lines.splice(
            line_count..line_count,
            rows.iter().map(|row| (format_row(row, separator).into_bytes(), terminator)),
        );
    }

    /// Replaces the lines of one record with `cells`, unless they have bytes that did not decode.
    fn replace_record(
        &mut self,
        line_indices: RangeInclusive<usize>,
        cells: &[String],
        separator: Separator,
    ) -> Result<(), EditError> {
        if self.lines[line_indices.clone()].iter().any(|(content, _)| str::from_utf8(content).is_err()) {
            return Err(EditError::UndecodableBytes);
        }
        let line = (format_row(cells, separator).into_bytes(), self.lines[*line_indices.end()].1);
        self.lines.splice(line_indices, [line]);
        Ok(())
    }

    /// Returns the line indices of row `row_index` of `grid`. A quoted field may span several lines.
    fn find_record_lines(&self, grid: &CellGrid, row_index: usize) -> Result<RangeInclusive<usize>, EditError> {
        let first_index = grid.get_line(row_index) as usize - 1;
        let delimiter = match grid.separator {
            Separator::Byte(delimiter) if self.lines[first_index].0.contains(&b'"') => delimiter,
            _ => return Ok(first_index..=first_index),
        };
        let end_index = if row_index + 1 < grid.len() { grid.get_line(row_index + 1) as usize - 1 } else { usize::MAX };
        let lines = self.lines.iter().take(end_index).skip(first_index);
        let text: Vec<u8> = lines.flat_map(|(content, _)| content.iter().chain(b"\n")).copied().collect();
        let mut record = csv::ByteRecord::new();
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(text.as_slice());
        reader.read_byte_record(&mut record)?;
        Ok(first_index..=first_index + memchr::memchr_iter(b'\n', record.as_slice()).count())
    }
}

fn format_row(cells: &[String], separator: Separator) -> String {
    let delimiter = if let Separator::Byte(byte) = separator { char::from(byte) } else { ' ' };
    let format_cell = |cell: &String| {
        // The reader infers the separator, so every candidate for one is quoted.
        let needs_quotes =
            cell.contains(['"', ',', ';', '|', '\t', '\r', '\n', delimiter]) || (cell.is_empty() && delimiter == ' ');
        if needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell.clone() }
    };
    cells.iter().map(format_cell).collect::<Vec<_>>().join(&delimiter.to_string())
}

/// Appends a header and rows to a file that has only blank lines and comments.
pub(super) fn append_table(bytes: &[u8], separator: Separator, edit: &CellEdit) -> Result<Vec<u8>, EditError> {
    let mut file = TextFile::from_bytes(bytes)?;
    file.insert_rows(file.lines.len(), std::slice::from_ref(&edit.header), separator);
    file.insert_rows(file.lines.len(), &edit.appended_rows, separator);
    Ok(file.into_bytes())
}

/// Applies `edit` to `bytes`, which `table` was read from.
pub(super) fn edit_table(bytes: &[u8], table: &InputTable, edit: &CellEdit) -> Result<Vec<u8>, EditError> {
    let (mut file, separator) = (TextFile::from_bytes(bytes)?, table.grid.separator);
    // Formats `cells` as the continuation of a record, with a leading separator.
    let format_suffix = |cells: &[String]| {
        let row = format_row(&[&["x".to_owned()], cells].concat(), separator);
        row[1..].to_owned()
    };
    let added_columns = &edit.header[table.get_header().len()..];

    // Lines are edited from the end of the file, so that the indices of earlier lines stay valid.
    if !edit.appended_rows.is_empty() {
        let last_lines = file.find_record_lines(&table.grid, table.grid.len() - 1)?;
        file.insert_rows(last_lines.end() + 1, &edit.appended_rows, separator);
    }
    for row_index in (0..table.len()).rev() {
        let is_removed = edit.removed_rows.contains(&row_index);
        let changed_cells = edit.changed_rows.get(&row_index);
        if !is_removed && changed_cells.is_none() && added_columns.is_empty() {
            continue;
        }
        let (first_index, last_index) =
            file.find_record_lines(&table.grid, table.data_row_indices[row_index] as usize)?.into_inner();
        if is_removed {
            file.lines.drain(first_index..=last_index);
        } else if let Some(cells) = changed_cells {
            let extra_cells =
                (cells.len()..table.get_row_width(row_index)).map(|index| table.get_cell(row_index, index));
            let cells: Vec<String> = cells.iter().cloned().chain(extra_cells.map(str::to_owned)).collect();
            file.replace_record(first_index..=last_index, &cells, separator)?;
        } else {
            let padding = vec![String::new(); edit.header.len().saturating_sub(table.get_row_width(row_index))];
            file.lines[last_index].0.extend(format_suffix(&padding).bytes());
        }
    }
    let (first_index, last_index) = file.find_record_lines(&table.grid, table.header_row_index)?.into_inner();
    if table.grid.get_row_width(table.header_row_index) == table.get_header().len() {
        file.lines[last_index].0.extend(format_suffix(added_columns).bytes());
    } else {
        // The reader inferred this header from the widths of the rows, which the edit changes: R omits the column of
        // row names, and a typed header may have spaces for tabs.
        file.replace_record(first_index..=last_index, &edit.header, separator)?;
    }
    Ok(file.into_bytes())
}
