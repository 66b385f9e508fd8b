//! Detects and transposes a table that has one column per guide.

use super::grid::{CellGrid, HEADER_SEARCH_ROW_COUNT};
use super::header::{Aliases, is_known_name};
use crate::model::Diagnostic;

/// A matrix without annotation is transposed only if it has at least this many columns.
const MIN_MATRIX_WIDTH: usize = 100;
/// It must also have this many times more columns than rows, which no screen has samples per guide.
const MIN_MATRIX_ASPECT_RATIO: usize = 20;
/// The number of leading cells of a row that are examined.
const SAMPLED_CELL_COUNT: usize = 50;

/// Returns the index of the row of guide ids, or `None` if the guides of `grid` are its rows.
pub fn find_transposed_header(grid: &CellGrid, known_columns: &[Aliases]) -> Option<usize> {
    let sampled_rows = 0..grid.len().min(HEADER_SEARCH_ROW_COUNT);
    let width = sampled_rows.clone().map(|row_index| grid.get_filled_width(row_index)).max()?;
    let header_index = sampled_rows.clone().find(|&row_index| 2 * grid.get_filled_width(row_index) > width)?;
    let row_count = grid.len() - header_index - 1;
    if row_count < 2 || width <= row_count + 1 {
        return None;
    }
    let iter_values = |row_index| grid.iter_row(row_index).skip(1).take(SAMPLED_CELL_COUNT);
    let is_text =
        |cell: &str| cell.len() > 2 && cell.starts_with(char::is_alphabetic) || cell.ends_with(char::is_alphabetic);
    let is_text_row =
        |row_index| 2 * iter_values(row_index).filter(|cell| is_text(cell)).count() > iter_values(row_index).count();
    let has_known_label = |row_index| is_known_name(grid.get_cell(row_index, 0), known_columns);
    // An annotation column would be named in the header. An id such as `control` can match one name by chance.
    let known_name_count = iter_values(header_index).filter(|cell| is_known_name(cell, known_columns)).count();
    let mut data_rows = header_index + 1..sampled_rows.end;
    let is_transposed = if data_rows.clone().any(|row_index| has_known_label(row_index) && is_text_row(row_index)) {
        // A header below a title is also a row of text with a known label, but its first name is that of the ids.
        let labels_ids = |row_index| is_known_name(grid.get_cell(row_index, 0), &known_columns[..1]);
        known_name_count <= 1 && !data_rows.any(labels_ids) && is_id_row(grid, header_index, width)
    } else {
        known_name_count == 0
            && width > MIN_MATRIX_WIDTH.max(MIN_MATRIX_ASPECT_RATIO * row_count)
            && !data_rows.all(|row_index| is_text(grid.get_cell(row_index, 1)))
    };
    is_transposed.then_some(header_index)
}

/// Returns whether the row has an id in each of `width` columns, apart from the first. A row of group titles has gaps.
fn is_id_row(grid: &CellGrid, row_index: usize, width: usize) -> bool {
    grid.iter_row(row_index).filter(|cell| !cell.is_empty()).count() + 1 >= width
}

/// Returns the rows of `grid` from `header_index` on as columns, without its comments.
pub fn transpose_grid(grid: &CellGrid, header_index: usize) -> Result<CellGrid, Diagnostic> {
    let is_comment = |index: usize| grid.get_cell(index, 0).starts_with('#') && grid.get_filled_width(index) == 1;
    let row_indices: Vec<usize> = (header_index..grid.len()).filter(|&index| !is_comment(index)).collect();
    let width = row_indices.iter().map(|&index| grid.get_filled_width(index)).max().unwrap_or(0);
    // R's `write.table` omits the first cell of the header.
    let header_offset = usize::from(grid.get_row_width(header_index) + 1 == width);
    let mut transposed = CellGrid::new(grid.separator);
    for column_index in 0..width {
        let get_cell = |&row_index: &usize| {
            let offset = if row_index == header_index { header_offset } else { 0 };
            column_index.checked_sub(offset).map_or("", |index| grid.get_cell(row_index, index))
        };
        transposed.push_row(column_index as u64 + 1, row_indices.iter().map(get_cell))?;
    }
    transposed.line_by_column = Some(row_indices.iter().map(|&index| grid.get_line(index)).collect());
    transposed.has_decoding_errors = grid.has_decoding_errors;
    transposed.inferred_sheet_name.clone_from(&grid.inferred_sheet_name);
    Ok(transposed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::table::text_reader::{UndelimitedText, parse_text};

    fn transpose_text(text: &str) -> Option<String> {
        let grid = parse_text(text, UndelimitedText::SplitAtSpaces).unwrap();
        let header_index = find_transposed_header(&grid, &[&["guide"], &["gene"], &["control"]])?;
        Some(transpose_grid(&grid, header_index).unwrap().format_rows())
    }

    #[test]
    fn transposes_a_table_with_a_row_of_genes() {
        for prefix in [",", "", "Title\n,"] {
            let rows = transpose_text(&format!("{prefix}g1,g2,g3\nGene,TP53,TP53,MYC\nday0,1,2,3\n"));
            assert_eq!(rows.unwrap(), ",Gene,day0/g1,TP53,1/g2,TP53,2/g3,MYC,3", "{prefix}");
        }
    }

    #[test]
    fn transposes_a_bare_matrix_only_if_it_is_far_wider_than_long() {
        let build_matrix = |row_count, width| {
            format!("id{}\n{}", ",name".repeat(width), format!("label{}\n", ",7".repeat(width)).repeat(row_count))
        };
        assert!(transpose_text(&build_matrix(4, 200)).unwrap().starts_with("id,label,label,label,label/name,7,"));
        assert_eq!(transpose_text(&build_matrix(60, 384)), None);
        assert_eq!(transpose_text(&build_matrix(2, 12)), None);
    }

    #[test]
    fn keeps_a_short_table_with_guides_as_rows() {
        for text in [
            "guide,gene,a,b,c\ncontrol,NTC,1,2,3\ng2,MYC,1,2,3\n",
            "about,this,screen,of,mine\nguide,gene,a,b,c\ng2,MYC,1,2,3\n",
        ] {
            assert_eq!(transpose_text(text), None, "{text}");
        }
    }
}
