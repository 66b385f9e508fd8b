//! Splits a worksheet into the tables that empty columns or empty rows separate.

use std::ops::Range;

use foldhash::HashSet;
use rust_xlsxwriter::utility::column_number_to_name;

use super::error::TableError;
use super::grid::{CellGrid, HEADER_SEARCH_ROW_COUNT};
use super::header::{Aliases, matches_alias};
use super::separator::Separator;
use super::workbook_reader::read_sheets;
use crate::model::Diagnostic;

/// Below an empty row, a row of text with one of these cells is the header of another table.
const KEY_HEADERS: Aliases = &[
    "guide",
    "guideid",
    "sgrna",
    "sgrnaid",
    "grna",
    "id",
    "name",
    "gene",
    "sequence",
    "sample",
    "samples",
    "sampleid",
    "samplename",
    "bin",
];
/// A sheet with more groups of columns is not split between them. Each table keeps its column indices, so its size
/// grows with its offset.
const MAX_COLUMN_GROUP_COUNT: usize = 16;
/// Adjacent groups of columns are one table if their row counts differ by at most this fraction.
const MAX_ROW_COUNT_DIFFERENCE: f64 = 0.1;

/// Returns the name and the cells of each table that `reference` selects: a sheet, a table as in `Sheet1!G1`, or with
/// `None` every visible sheet. A table is named after its sheet and, if the sheet has several, its top left cell.
pub fn read_sheet_tables(
    bytes: &[u8],
    file_size: usize,
    reference: Option<&str>,
) -> Result<Vec<(String, CellGrid)>, Diagnostic> {
    let cell_reference = reference.and_then(split_cell_reference);
    let mut tables = Vec::new();
    for (sheet_name, grid) in read_sheets(bytes, file_size, cell_reference.map(|(sheet, _)| sheet).or(reference))? {
        let grids = split_sheet(grid)?;
        let names_cells = grids.len() > 1 || cell_reference.is_some();
        let format_name = |grid: &CellGrid| format!("{sheet_name}!{}", format_top_left_cell(grid));
        tables.extend(
            grids.into_iter().map(|grid| (if names_cells { format_name(&grid) } else { sheet_name.clone() }, grid)),
        );
    }
    let Some((_, cell)) = cell_reference else { return Ok(tables) };
    match tables.iter().position(|(_, grid)| format_top_left_cell(grid).eq_ignore_ascii_case(cell)) {
        Some(index) => Ok(vec![tables.swap_remove(index)]),
        None => Err(TableError::UnknownSheetTable {
            cell: cell.to_owned(),
            table_names: tables.iter().map(|(name, _)| name).collect(),
        }
        .into()),
    }
}

/// Splits `Sheet1!G1` into the sheet name and the cell.
fn split_cell_reference(reference: &str) -> Option<(&str, &str)> {
    let (sheet_name, cell) = reference.rsplit_once('!')?;
    let letters = cell.trim_end_matches(|character: char| character.is_ascii_digit());
    let is_cell = (1..cell.len()).contains(&letters.len()) && letters.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_cell.then_some((sheet_name, cell))
}

/// The workbook reader formats numbers without regard to a locale.
fn is_numeric_cell(cell: &str) -> bool {
    cell.parse().is_ok_and(f64::is_finite)
}

/// `grid` must have a row.
fn format_top_left_cell(grid: &CellGrid) -> String {
    let find_first_column = |row_index| grid.iter_row(row_index).position(|cell| !cell.is_empty());
    let column_index = (0..grid.len().min(HEADER_SEARCH_ROW_COUNT)).filter_map(find_first_column).min();
    format!("{}{}", column_number_to_name(column_index.unwrap_or_default() as u16), grid.get_line(0))
}

/// Returns the non-empty tables of `grid`. Their cells keep their line numbers and column indices.
fn split_sheet(grid: CellGrid) -> Result<Vec<CellGrid>, Diagnostic> {
    let mut tables = Vec::new();
    let column_ranges = find_column_ranges(&grid);
    let row_count = grid.len();
    for part in extract_regions(grid, column_ranges.into_iter().map(|columns| (0..row_count, columns)).collect())? {
        let row_ranges = find_row_ranges(&part);
        tables.extend(extract_regions(part, row_ranges.into_iter().map(|rows| (rows, 0..usize::MAX)).collect())?);
    }
    tables.retain(|table| table.len() > 0);
    Ok(tables)
}

/// Each of `regions` is a range of row indices and a range of column indices. A single region is all of `grid`.
fn extract_regions(grid: CellGrid, regions: Vec<(Range<usize>, Range<usize>)>) -> Result<Vec<CellGrid>, Diagnostic> {
    if regions.len() <= 1 {
        return Ok(vec![grid]);
    }
    let extract_region = |(rows, columns): (Range<usize>, Range<usize>)| {
        let mut region = CellGrid::new(Separator::Workbook);
        region.lacks_number_formats = grid.lacks_number_formats;
        for row_index in rows {
            let get_cell = |index| if index < columns.start { "" } else { grid.get_cell(row_index, index) };
            region.push_row(
                grid.get_line(row_index),
                (0..columns.end.min(grid.get_row_width(row_index))).map(get_cell),
            )?;
        }
        Ok(region)
    };
    regions.into_iter().map(extract_region).collect()
}

/// Returns the columns of each table. An empty column is only a spacer, unless the columns after it repeat a header
/// or have another number of rows.
fn find_column_ranges(grid: &CellGrid) -> Vec<Range<usize>> {
    let mut is_filled = Vec::new();
    for row_index in 0..grid.len() {
        is_filled.resize(is_filled.len().max(grid.get_row_width(row_index)), false);
        is_filled.iter_mut().zip(grid.iter_row(row_index)).for_each(|(flag, cell)| *flag |= !cell.is_empty());
    }
    let filled_columns: Vec<usize> = (0..is_filled.len()).filter(|&index| is_filled[index]).collect();
    let groups: Vec<&[usize]> = filled_columns.chunk_by(|left, right| left + 1 == *right).collect();
    if !(2..=MAX_COLUMN_GROUP_COUNT).contains(&groups.len()) {
        return Vec::new();
    }
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for group in groups {
        let columns = group[0]..group[0] + group.len();
        match ranges.last_mut() {
            Some(previous) if !is_separate_table(grid, previous, &columns) => previous.end = columns.end,
            _ => ranges.push(columns),
        }
    }
    ranges
}

/// A single column is never a table, because a column of flags or notes has few filled cells.
fn is_separate_table(grid: &CellGrid, left_columns: &Range<usize>, right_columns: &Range<usize>) -> bool {
    let summarize_columns = |columns: &Range<usize>| {
        let iter_cells =
            |row_index| grid.iter_row(row_index).take(columns.end).skip(columns.start).filter(|cell| !cell.is_empty());
        let header_index = (0..grid.len()).find(|&row_index| iter_cells(row_index).count() > 1)?;
        let header: HashSet<&str> = iter_cells(header_index).filter(|cell| !is_numeric_cell(cell)).collect();
        let last_index = (0..grid.len()).rfind(|&row_index| iter_cells(row_index).next().is_some())?;
        Some((header, (last_index + 1 - header_index) as f64))
    };
    let (Some((left_header, left_row_count)), Some((right_header, right_row_count))) =
        (summarize_columns(left_columns), summarize_columns(right_columns))
    else {
        return false;
    };
    !left_header.is_disjoint(&right_header)
        || (left_row_count - right_row_count).abs() > MAX_ROW_COUNT_DIFFERENCE * left_row_count.max(right_row_count)
}

/// Returns the rows of each table. A table starts below an empty row, at its header or at a title above its header.
fn find_row_ranges(grid: &CellGrid) -> Vec<Range<usize>> {
    let count_filled_cells = |row_index| grid.iter_row(row_index).filter(|cell| !cell.is_empty()).count();
    let is_header = |row_index: usize| {
        row_index + 1 < grid.len()
            && count_filled_cells(row_index) > 1
            && !grid.iter_row(row_index).any(is_numeric_cell)
            && grid.iter_row(row_index).any(|cell| matches_alias(cell, KEY_HEADERS))
    };
    let has_equal_cells = |first_index, second_index| grid.iter_row(first_index).eq(grid.iter_row(second_index));
    let mut start_indices = vec![0];
    // The first of the consecutive rows that have one cell, and the header of the current table.
    let (mut title_index, mut header_index) = (None, None);
    for row_index in 0..grid.len() {
        let follows_gap = row_index == 0 || grid.get_line(row_index) > grid.get_line(row_index - 1) + 1;
        if !follows_gap && title_index.is_none() {
            continue;
        }
        if count_filled_cells(row_index) == 1 {
            title_index.get_or_insert(row_index);
            continue;
        }
        let start_index = title_index.take().unwrap_or(row_index);
        // A table that was pasted twice is one table, whose identical rows count once.
        let is_copy = |index: usize| has_equal_cells(index, row_index) && has_equal_cells(index + 1, row_index + 1);
        if is_header(row_index) && !header_index.is_some_and(is_copy) {
            header_index = Some(row_index);
            start_indices.extend((start_index > 0).then_some(start_index));
        }
    }
    start_indices.push(grid.len());
    start_indices.array_windows().map(|&[start, end]| start..end).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `rows` has `/` between rows and `,` between cells. Returns each table's top left cell and rows.
    fn format_tables(rows: &str) -> String {
        let mut grid = CellGrid::new(Separator::Workbook);
        for (line, row) in (1..).zip(rows.split('/')) {
            grid.push_row(line, row.split(',')).unwrap();
        }
        let format_table = |table: &CellGrid| format!("{}:{}", format_top_left_cell(table), table.format_rows());
        Vec::from_iter(split_sheet(grid).unwrap().iter().map(format_table)).join(" ")
    }

    #[test]
    fn splits_tables_beside_and_below_each_other() {
        for (rows, expected) in [
            ("id,a,,bin,b/g,1,,x,2/h,3", "A1:id,a/g,1/h,3 D1:,,,bin,b/,,,x,2"),
            ("id,a,,id,b/g,1,,g,2", "A1:id,a/g,1 D1:,,,id,b/,,,g,2"),
            ("id,a/g,1//Design/sample,b/a,1", "A1:id,a/g,1 A4:Design/sample,b/a,1"),
            ("id,a/g,1//id,a/g,2", "A1:id,a/g,1 A4:id,a/g,2"),
        ] {
            assert_eq!(format_tables(rows), expected);
        }
    }

    #[test]
    fn keeps_spacers_titles_and_pasted_copies_in_one_table() {
        for rows in [
            "id,gene,,a,b/g,A,,1,2/h,A,,3,4",
            "id,a,,control/g,1,,x/h,2/i,3",
            "Title//id,a/g,1//Controls/h,2/i,3",
            "sample,condition/a,drug//b,day0/c,day0",
            "id,a/g,1//id,a/g,1",
        ] {
            assert_eq!(format_tables(rows), format!("A1:{}", rows.replace("//", "/")));
        }
    }

    #[test]
    fn a_cell_reference_needs_a_column_and_a_row() {
        let references = ["Sheet 1!G12", "final!", "new!B", "old!2", "T0"];
        assert_eq!(references.map(split_cell_reference), [Some(("Sheet 1", "G12")), None, None, None, None]);
    }
}
