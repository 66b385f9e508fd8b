//! Finds the header row of a grid.

use std::cmp::Reverse;

use super::grid::{CellGrid, HEADER_SEARCH_ROW_COUNT};
use super::separator::Separator;
use crate::model::text::normalize_keyword;

/// The recognized headers of one column, in order of precedence, as [`normalize_keyword`] returns them.
pub type Aliases = &'static [&'static str];

/// Returns whether `name` is one of `aliases`, ignoring letter case, spaces and punctuation.
pub fn matches_alias(name: &str, aliases: Aliases) -> bool {
    aliases.contains(&normalize_keyword(name).as_str())
}

/// Returns whether `name` is an alias of one of `known_columns`.
pub fn is_known_name(name: &str, known_columns: &[Aliases]) -> bool {
    let keyword = normalize_keyword(name);
    known_columns.iter().any(|aliases| aliases.contains(&keyword.as_str()))
}

pub fn count_known_names(cells: &[String], known_columns: &[Aliases]) -> usize {
    cells.iter().filter(|cell| is_known_name(cell, known_columns)).count()
}

/// Returns the index and the cells of the header row. A tie selects a row that is not a comment, then the first row.
pub fn find_header(grid: &CellGrid, known_columns: &[Aliases]) -> Option<(usize, Vec<String>)> {
    let modal_width = grid.find_modal_width();
    (0..grid.len().min(HEADER_SEARCH_ROW_COUNT))
        .map(|row_index| (row_index, split_header_cells(grid, row_index, modal_width)))
        .filter(|(_, cells)| 2 * cells.iter().filter(|cell| !cell.is_empty()).count() > modal_width)
        .min_by_key(|(row_index, cells)| {
            let is_comment = cells[0].starts_with('#') && !is_commented_header(grid, *row_index, cells);
            (Reverse(count_known_names(cells, known_columns)), is_comment, *row_index)
        })
}

/// Returns whether `cells` name the columns of the next row: they are as many, and only that row has numbers.
fn is_commented_header(grid: &CellGrid, row_index: usize, cells: &[String]) -> bool {
    let is_number = |cell: &str| cell.parse().is_ok_and(f64::is_finite);
    row_index + 1 < grid.len()
        && grid.get_row_width(row_index + 1) == cells.len()
        && !grid.get_cell(row_index + 1, 0).starts_with('#')
        && grid.iter_row(row_index + 1).next_back().is_some_and(is_number)
        && !cells.iter().any(|cell| is_number(cell))
}

/// Returns the cells of a candidate header. In a tab-separated table, a short row is split at spaces if that gives
/// `modal_width` cells, because a manually typed header often has spaces instead of tabs.
fn split_header_cells(grid: &CellGrid, row_index: usize, modal_width: usize) -> Vec<String> {
    let may_split = match grid.separator {
        Separator::Byte(b'\t') => grid.get_filled_width(row_index) < modal_width,
        Separator::Spaces => grid.get_row_width(row_index) > modal_width,
        _ => false,
    };
    // Two spaces separate names that contain one.
    for delimiter in [" ", "  "].into_iter().filter(|_| may_split) {
        let parts = grid.iter_row(row_index).flat_map(|cell| cell.split(delimiter)).map(str::trim);
        let mut names: Vec<String> = parts.filter(|part| !part.is_empty()).map(str::to_owned).collect();
        if names.len() == modal_width + 1 && names[0] == "#" {
            names.remove(0);
            names[0].insert(0, '#');
        }
        if names.len() == modal_width {
            return names;
        }
    }
    grid.iter_row(row_index).map(str::to_owned).collect()
}
