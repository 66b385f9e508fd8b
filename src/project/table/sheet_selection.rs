//! Selects the sheet of a workbook that contains the table.

use std::cmp::Ordering;

use super::error::TableError;
use super::grid::CellGrid;
use super::header::{Aliases, count_known_names, find_header};
use super::separator::Separator;

/// A sheet with this many times fewer rows than the largest is a legend or a summary.
const LEGEND_ROW_RATIO: usize = 10;
/// One known name, such as `sample`, occurs in tables of several kinds.
const MIN_IDENTIFYING_NAME_COUNT: usize = 2;

/// Returns the largest of `sheets`. It is an error if another could also be a table with `known_columns`. If
/// `prefers_known_header`, a sheet whose header identifies it takes precedence over larger ones.
pub fn select_sheet(
    mut sheets: Vec<(String, CellGrid)>,
    known_columns: &[Aliases],
    prefers_known_header: bool,
) -> Result<CellGrid, TableError> {
    sheets.retain(|(_, grid)| grid.len() > 0);
    let has_several_sheets = sheets.len() > 1;
    let count_names = |grid: &CellGrid| {
        find_header(grid, known_columns).map_or(0, |(_, cells)| count_known_names(&cells, known_columns))
    };
    // A single column of prose is not a table, however long it is.
    let is_table = |grid: &CellGrid| grid.len() > 1 && (grid.find_modal_width() > 1 || count_names(grid) > 0);
    if sheets.iter().any(|(_, grid)| is_table(grid) && count_names(grid) > 0) {
        sheets.retain(|(_, grid)| is_table(grid));
    }
    let has_known_header = |(_, grid): &(String, CellGrid)| count_names(grid) >= MIN_IDENTIFYING_NAME_COUNT;
    if prefers_known_header && sheets.iter().any(has_known_header) {
        sheets.retain(has_known_header);
    }
    let Some((_, largest)) = sheets.iter().max_by_key(|(_, grid)| grid.count_cells()) else {
        return Ok(CellGrid::new(Separator::Workbook));
    };
    let (name_count, row_count, cell_count) = (count_names(largest), largest.len(), largest.count_cells());
    sheets.retain(|(_, grid)| {
        2 * grid.count_cells() > cell_count
            || match count_names(grid).cmp(&name_count) {
                Ordering::Greater => true,
                Ordering::Equal if name_count > 0 => LEGEND_ROW_RATIO * grid.len() >= row_count,
                _ => grid.len() >= row_count,
            }
    });
    if sheets.len() > 1 {
        return Err(TableError::AmbiguousSheet { sheet_names: sheets.iter().map(|(name, _)| name).collect() });
    }
    let (name, mut grid) = sheets.remove(0);
    grid.inferred_sheet_name = has_several_sheets.then_some(name);
    Ok(grid)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each sheet is a header and a row count. Returns the header of the selected sheet.
    fn select_header(sheets: &[(&str, usize)]) -> Option<String> {
        let build_sheet = |&(header, row_count): &(&str, usize)| {
            let mut grid = CellGrid::new(Separator::Workbook);
            grid.push_row(1, header.split(',')).unwrap();
            for line in 0..row_count {
                grid.push_row(line as u64 + 2, header.split(',').map(|_| "1")).unwrap();
            }
            (header.to_owned(), grid)
        };
        select_sheet(sheets.iter().map(build_sheet).collect(), &[&["guide"], &["gene"]], false)
            .ok()?
            .inferred_sheet_name
    }

    #[test]
    fn ignores_notes_legends_and_summaries() {
        for other in [("notes", 900), ("guide,gene", 5), ("gene,score", 25), ("sample,condition", 4)] {
            assert_eq!(select_header(&[other, ("guide,gene,a", 100)]).unwrap(), "guide,gene,a", "{other:?}");
        }
    }

    #[test]
    fn rejects_a_smaller_sheet_that_could_be_the_table() {
        for header in ["guide,gene,a", "guide,a", "oligo,a"] {
            assert_eq!(select_header(&[(header, 100), ("guide,gene,a,b,c,d,e,f,g", 100)]), None, "{header}");
        }
    }
}
