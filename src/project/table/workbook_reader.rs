//! Reads the cells of an `.xlsx` or `.xls` workbook as a spreadsheet program displays them.

use std::io::Cursor;

use calamine::{Data, DataRef, Dimensions, Reader, Sheet, SheetType, SheetVisible, Style, Xls, Xlsx};

use super::error::TableError;
use super::grid::CellGrid;
use super::separator::Separator;
use super::size_limits::ExpansionBudget;
use crate::model::Diagnostic;

const XLSX_MAGIC: &[u8] = b"PK\x03\x04";
/// The signature of a compound file (MS-CFB), the container of an `.xls` workbook.
pub const XLS_MAGIC: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
/// The number of columns of an Excel worksheet.
const MAX_SHEET_WIDTH: usize = 16_384;

pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(XLSX_MAGIC) || bytes.starts_with(XLS_MAGIC)
}

/// Returns the name and the cells of the worksheet `requested_name`, or else of every visible worksheet. `file_size`
/// is the size of the workbook on disk.
pub fn read_sheets(
    bytes: &[u8],
    file_size: usize,
    requested_name: Option<&str>,
) -> Result<Vec<(String, CellGrid)>, Diagnostic> {
    // Shared strings and omitted empty cells make the cells larger than the XML, so they have a separate budget.
    let budget = &mut ExpansionBudget::new(file_size);
    let mut sheets = Vec::new();
    if bytes.starts_with(XLS_MAGIC) {
        let mut workbook = Xls::new(Cursor::new(bytes)).map_err(convert_error)?;
        for name in list_sheet_names(workbook.sheets_metadata(), requested_name)? {
            let grid = read_xls_sheet(&mut workbook, &name, budget)?;
            sheets.push((name, grid));
        }
    } else {
        ExpansionBudget::new(file_size).add_archive(bytes)?;
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(convert_error)?;
        for name in list_sheet_names(workbook.sheets_metadata(), requested_name)? {
            let grid = read_xlsx_sheet(&mut workbook, &name, budget)?;
            sheets.push((name, grid));
        }
    }
    Ok(sheets)
}

fn convert_error(error: impl Into<calamine::Error>) -> TableError {
    TableError::InvalidWorkbook(error.into())
}

fn list_sheet_names(sheets: &[Sheet], requested_name: Option<&str>) -> Result<Vec<String>, TableError> {
    let worksheets = sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let Some(name) = requested_name else {
        let visible_sheets = worksheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
        return Ok(visible_sheets.map(|sheet| sheet.name.clone()).collect());
    };
    let mut names = worksheets.clone().map(|sheet| &sheet.name);
    match names.find(|other| other.trim().eq_ignore_ascii_case(name.trim())) {
        Some(name) => Ok(vec![name.clone()]),
        None => Err(TableError::UnknownSheet {
            name: name.to_owned(),
            sheet_names: worksheets.map(|sheet| &sheet.name).collect(),
        }),
    }
}

fn read_xlsx_sheet(
    workbook: &mut Xlsx<Cursor<&[u8]>>,
    name: &str,
    budget: &mut ExpansionBudget,
) -> Result<CellGrid, Diagnostic> {
    let mut builder = GridBuilder::new(budget);
    // Cells are streamed, because a dense range would extend to any stray cell far below the table.
    let mut reader = workbook.worksheet_cells_reader(name).map_err(convert_error)?;
    let is_percentage_style: Vec<bool> = reader.styles().iter().map(has_percentage_format).collect();
    while let Some((cell, style_index)) = reader.next_cell_with_style_id().map_err(convert_error)? {
        let text = match cell.get_value() {
            DataRef::Float(value) if is_percentage_style.get(style_index) == Some(&true) => format_percentage(*value),
            value => Data::from(value.clone()).to_string(),
        };
        builder.push_cell(cell.get_position(), text)?;
    }
    drop(reader);
    let grid = builder.into_grid()?;
    // Listing the merged ranges parses the sheet again.
    if !has_vertical_gap(&grid) {
        return Ok(grid);
    }
    fill_merged_cells(grid, &workbook.merge_cells_by_sheet_name(name).map_err(convert_error)?, budget)
}

fn read_xls_sheet(
    workbook: &mut Xls<Cursor<&[u8]>>,
    name: &str,
    budget: &mut ExpansionBudget,
) -> Result<CellGrid, Diagnostic> {
    let mut builder = GridBuilder::new(budget);
    let range = workbook.worksheet_range(name).map_err(convert_error)?;
    let (row_offset, column_offset) = range.start().unwrap_or_default();
    for (row_index, column_index, value) in range.used_cells() {
        builder.push_cell((row_offset + row_index as u32, column_offset + column_index as u32), value.to_string())?;
    }
    let grid = builder.into_grid()?;
    let mut grid = fill_merged_cells(grid, &workbook.merge_cells_by_sheet_name(name).map_err(convert_error)?, budget)?;
    grid.lacks_number_formats = true;
    Ok(grid)
}

/// Returns whether the number format multiplies by 100. A `%` that is quoted or escaped is only a suffix.
fn has_percentage_format(style: &Style) -> bool {
    style.number_format.as_ref().is_some_and(|format| {
        format
            .format_code
            .split('"')
            .step_by(2)
            .any(|part| part.match_indices('%').any(|(offset, _)| !part[..offset].ends_with(['\\', '_', '*'])))
    })
}

/// Shifts the decimal exponent, because multiplication would turn 0.07 into `7.000000000000001%`.
fn format_percentage(fraction: f64) -> String {
    format!("{}%", format!("{fraction}e2").parse().unwrap_or(fraction))
}

/// Collects cells in row-major order.
struct GridBuilder<'a> {
    grid: CellGrid,
    row_index: u32,
    row: Vec<String>,
    budget: &'a mut ExpansionBudget,
}

impl<'a> GridBuilder<'a> {
    fn new(budget: &'a mut ExpansionBudget) -> Self {
        Self { grid: CellGrid::new(Separator::Workbook), row_index: 0, row: Vec::new(), budget }
    }

    fn push_cell(&mut self, (row_index, column_index): (u32, u32), text: String) -> Result<(), Diagnostic> {
        if row_index != self.row_index {
            self.flush_row()?;
            self.row_index = row_index;
        }
        if !text.is_empty() {
            let column_index = (column_index as usize).min(MAX_SHEET_WIDTH);
            self.budget.add_bytes((column_index.saturating_sub(self.row.len()) + text.len()) as u64)?;
            self.row.resize(column_index, String::new());
            self.row.push(text);
        }
        Ok(())
    }

    fn flush_row(&mut self) -> Result<(), Diagnostic> {
        self.grid.push_row(u64::from(self.row_index) + 1, self.row.iter().map(String::as_str))?;
        self.row.clear();
        Ok(())
    }

    fn into_grid(mut self) -> Result<CellGrid, Diagnostic> {
        self.flush_row()?;
        Ok(self.grid)
    }
}

/// Returns whether an empty cell is below a filled one, as in a range that is merged across rows.
fn has_vertical_gap(grid: &CellGrid) -> bool {
    (1..grid.len()).any(|row_index| {
        let mut cells_above = grid.iter_row(row_index - 1).enumerate();
        cells_above.any(|(column_index, cell)| !cell.is_empty() && grid.get_cell(row_index, column_index).is_empty())
    })
}

/// Repeats the value of each of `merged_ranges` in every row of its first column. The other columns stay empty, so
/// that a merged title is not a candidate for the header.
fn fill_merged_cells(
    grid: CellGrid,
    merged_ranges: &[Dimensions],
    budget: &mut ExpansionBudget,
) -> Result<CellGrid, Diagnostic> {
    let last_line_by_origin: foldhash::HashMap<(u64, usize), u64> = merged_ranges
        .iter()
        .filter(|range| range.end.0 > range.start.0)
        .map(|range| ((u64::from(range.start.0) + 1, range.start.1 as usize), u64::from(range.end.0) + 1))
        .collect();
    if last_line_by_origin.is_empty() {
        return Ok(grid);
    }
    let mut filled_grid = CellGrid::new(Separator::Workbook);
    // The column index, last line and value of each range that includes the current line.
    let mut open_ranges: Vec<(usize, u64, &str)> = Vec::new();
    for row_index in 0..grid.len() {
        let line = grid.get_line(row_index);
        let mut row: Vec<&str> = grid.iter_row(row_index).collect();
        open_ranges.retain(|&(_, last_line, _)| line <= last_line);
        for &(column_index, _, value) in &open_ranges {
            budget.add_bytes((column_index.saturating_sub(row.len()) + value.len() + 1) as u64)?;
            row.resize(row.len().max(column_index + 1), "");
            row[column_index] = value;
        }
        open_ranges.extend(row.iter().enumerate().filter_map(|(column_index, &value)| {
            Some((column_index, *last_line_by_origin.get(&(line, column_index))?, value))
        }));
        filled_grid.push_row(line, row.into_iter())?;
    }
    Ok(filled_grid)
}

#[cfg(test)]
mod tests {
    use rust_xlsxwriter::{Chart, ChartType, Format, Workbook};

    use super::*;

    fn format_sheets(bytes: &[u8], requested_name: Option<&str>) -> Vec<String> {
        let format_sheet = |(name, grid): &(String, CellGrid)| format!("{name}: {}", grid.format_rows());
        read_sheets(bytes, bytes.len(), requested_name).unwrap().iter().map(format_sheet).collect()
    }

    #[test]
    fn skips_chart_sheets_and_hidden_sheets_unless_requested() {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().set_name("new").unwrap().write(0, 0, 1).unwrap();
        workbook.add_worksheet().set_name("old").unwrap().set_hidden(true).write(0, 0, 2).unwrap();
        let mut chart = Chart::new(ChartType::Bar);
        chart.add_series().set_values("new!$A$1:$A$1");
        workbook.add_chartsheet().insert_chart(0, 0, &chart).unwrap();
        let bytes = workbook.save_to_buffer().unwrap();
        assert_eq!(format_sheets(&bytes, None), ["new: 1"]);
        assert_eq!(format_sheets(&bytes, Some("Old")), ["old: 2"]);
        assert_eq!(read_sheets(&bytes, bytes.len(), Some("absent")).unwrap_err().code, "table::unknown_sheet");
    }

    #[test]
    fn reads_percentages_as_displayed() {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.write_with_format(0, 0, 0.15, &Format::new().set_num_format_index(9)).unwrap();
        for (column_index, code) in (1..).zip(["0.0%", "0.00\"%\"", "0.00\\%", "0.00"]) {
            sheet.write_with_format(0, column_index, 0.07, &Format::new().set_num_format(code)).unwrap();
        }
        assert_eq!(format_sheets(&workbook.save_to_buffer().unwrap(), None), ["Sheet1: 15%,7%,0.07,0.07,0.07"]);
    }

    #[test]
    fn repeats_a_merged_value_in_each_row_of_its_range() {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        sheet.merge_range(0, 0, 0, 1, "Title", &Format::new()).unwrap();
        sheet.write_column(1, 0, ["g1", "g2", "g3"]).unwrap().merge_range(1, 1, 2, 1, "A", &Format::new()).unwrap();
        assert_eq!(format_sheets(&workbook.save_to_buffer().unwrap(), None), ["Sheet1: Title/g1,A/g2,A/g3"]);
    }

    /// The workbook has a hidden sheet, and a table at B2 in which the gene is merged across two rows.
    #[test]
    fn reads_an_xls_workbook() {
        let bytes = include_bytes!("../../../tests/fixtures/counts.xls");
        assert_eq!(format_sheets(bytes, None), ["counts: ,guide,gene,day0/,g1,A,10/,g2,A,20.5"]);
    }
}
