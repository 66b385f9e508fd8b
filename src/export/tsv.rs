//! Tab-separated text with one header line and no comments.

use core::fmt::NumBuffer;
use std::io::{self, Write};

use crate::model::text::{escape_formula, is_formula, replace_control_characters};
use crate::parallel;
use crate::project::table::encode_tsv;
use crate::view::table::{Cell, Column, ColumnFormat, ViewTable};

/// A task formats whole rows with about this many cells, so that its buffer does not grow with the columns.
const CELLS_PER_TASK: usize = 20_000;
/// Sizes the buffer of a task.
const ESTIMATED_CELL_BYTES: usize = 16;

/// One file, made of tables that have the same columns.
pub struct Tsv {
    parts: Vec<ViewTable>,
    missing_value: &'static str,
}

impl Tsv {
    /// Concatenates `parts`, with `NA` for a missing value.
    pub fn new(parts: impl IntoIterator<Item = ViewTable>) -> Self {
        Self { parts: parts.into_iter().collect(), missing_value: "NA" }
    }

    /// Writes a missing value as `NaN`. MAGeCK's files have none, and every reader parses this spelling as a number.
    #[must_use]
    pub fn for_mageck(table: ViewTable) -> Self {
        Self { parts: vec![table], missing_value: "NaN" }
    }

    /// Returns whether there is no table, and so no header.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Writes the header of the first part and the rows of all parts.
    ///
    /// # Errors
    ///
    /// Returns the first error of `writer`.
    pub fn write_to(&self, writer: &mut dyn Write) -> io::Result<()> {
        for (index, part) in self.parts.iter().enumerate() {
            write_rows(part, &part.rows, index == 0, self.missing_value, writer)?;
        }
        Ok(())
    }
}

/// Iterates over the columns that a file can hold, which are all but the charts.
pub fn iter_exported_columns(table: &ViewTable) -> impl Iterator<Item = &Column> {
    table.columns.iter().filter(|column| !column.format.is_chart())
}

/// Formats `rows` of `table` in parallel, and writes them in order. A non-finite number becomes `missing_value`.
///
/// # Errors
///
/// Returns the first error of `writer`.
pub fn write_rows(
    table: &ViewTable,
    rows: &[u32],
    has_header: bool,
    missing_value: &str,
    writer: &mut dyn Write,
) -> io::Result<()> {
    let columns: Vec<&Column> = iter_exported_columns(table).collect();
    if has_header {
        writer.write_all(&encode_tsv([columns.iter().map(|column| sanitize_text(&column.name))]))?;
    }
    let chunks: Vec<&[u32]> = rows.chunks(CELLS_PER_TASK.div_ceil(columns.len().max(1))).collect();
    parallel::map_in_order(
        &chunks,
        |chunk| format_rows(&columns, chunk, missing_value),
        |bytes| writer.write_all(&bytes),
    )
}

fn format_rows(columns: &[&Column], rows: &[u32], missing_value: &str) -> Vec<u8> {
    let mut buffer = Vec::with_capacity(ESTIMATED_CELL_BYTES * rows.len() * columns.len());
    for &row in rows {
        for column in columns {
            match column.get_cell(row as usize) {
                Cell::Text(text) => push_text(&mut buffer, &text),
                Cell::Number(value) if value.is_finite() => push_number(&mut buffer, value, column.format),
                Cell::Number(_) | Cell::Values(_) => buffer.extend_from_slice(missing_value.as_bytes()),
            }
            buffer.push(b'\t');
        }
        buffer.pop();
        buffer.push(b'\n');
    }
    buffer
}

/// Neutralizes control characters and spreadsheet formulas.
fn sanitize_text(text: &str) -> String {
    escape_formula(&replace_control_characters(text)).into_owned()
}

/// Nearly every cell needs no escaping, and bypassing the CSV writer for those halves the time.
#[inline]
fn push_text(buffer: &mut Vec<u8>, text: &str) {
    if !is_formula(text) && text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'"') {
        buffer.extend_from_slice(text.as_bytes());
    } else {
        buffer.extend_from_slice(encode_tsv([[sanitize_text(text)]]).trim_ascii_end());
    }
}

/// Writes about 7 significant digits, which exceeds the precision of every estimate. Counts are written in full.
#[inline]
#[allow(clippy::float_cmp, reason = "only exact integers are written without decimals")]
fn push_number(buffer: &mut Vec<u8>, value: f64, format: ColumnFormat) {
    if value == 0.0 || value == 1.0 || (format == ColumnFormat::Integer && value.fract() == 0.0) {
        buffer.extend_from_slice((value as i64).format_into(&mut NumBuffer::new()).as_bytes());
    } else if (value as f32).is_normal() {
        buffer.extend_from_slice(zmij::Buffer::new().format_finite(value as f32).as_bytes());
    } else {
        buffer.extend_from_slice(format!("{value:.6e}").as_bytes());
    }
}
