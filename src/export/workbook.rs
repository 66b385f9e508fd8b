//! A table as an Excel workbook, in which names such as `MARCH1` stay text.

use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::tsv::iter_exported_columns;
use crate::model::text::replace_control_characters;
use crate::view::table::{Cell, ViewTable};

/// Returns an `.xlsx` file with `rows` of `table`. A missing value is an empty cell.
///
/// # Errors
///
/// Fails if the table exceeds a limit of the format.
pub fn render_workbook(table: &ViewTable, rows: &[u32]) -> Result<Vec<u8>, XlsxError> {
    let (header_format, text_format) = (Format::new().set_bold(), Format::new().set_num_format("@"));
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_freeze_panes(1, 1)?;
    for (sheet_column, column) in (0..).zip(iter_exported_columns(table)) {
        sheet.write_string_with_format(0, sheet_column, replace_control_characters(&column.name), &header_format)?;
        for (sheet_row, &row) in (1..).zip(rows) {
            match column.get_cell(row as usize) {
                Cell::Text(text) => {
                    let text = replace_control_characters(&text);
                    sheet.write_string_with_format(sheet_row, sheet_column, text, &text_format)?;
                }
                Cell::Number(value) if value.is_finite() => {
                    sheet.write_number(sheet_row, sheet_column, value)?;
                }
                Cell::Number(_) | Cell::Values(_) => {}
            }
        }
    }
    workbook.save_to_buffer()
}
