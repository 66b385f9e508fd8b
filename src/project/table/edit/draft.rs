//! A copy of a table's cells that a caller changes before it is encoded.

use crate::model::text::escape_formula;
use crate::project::table::grid::trim_cell;
use crate::project::table::input_table::InputTable;

/// The rows of a table, followed by the appended ones. A removed row keeps its index.
pub struct TableDraft {
    pub(super) header: Vec<String>,
    /// Each has one cell per column of `header`.
    pub(super) rows: Vec<Vec<String>>,
    pub(super) removed_rows: Vec<usize>,
    original_row_count: usize,
}

impl TableDraft {
    pub fn from_table(table: &InputTable) -> Self {
        let header = table.get_header().to_vec();
        let copy_row = |row_index| (0..header.len()).map(|index| table.get_cell(row_index, index).to_owned()).collect();
        let rows = (0..table.len()).map(copy_row).collect();
        Self { header, rows, removed_rows: Vec::new(), original_row_count: table.len() }
    }

    pub fn get_cell(&self, row_index: usize, column_index: usize) -> &str {
        &self.rows[row_index][column_index]
    }

    /// Stores `value`, escaped if a spreadsheet would evaluate it.
    pub fn set_cell(&mut self, row_index: usize, column_index: usize, value: &str) {
        self.rows[row_index][column_index] = escape_formula(trim_cell(value)).into_owned();
    }

    /// Appends an empty row, and returns its index.
    pub fn append_row(&mut self) -> usize {
        self.rows.push(vec![String::new(); self.header.len()]);
        self.rows.len() - 1
    }

    /// Appends an empty column, and returns its index.
    pub fn append_column(&mut self, name: &str) -> usize {
        self.header.push(escape_formula(name).into_owned());
        for row in &mut self.rows {
            row.push(String::new());
        }
        self.header.len() - 1
    }

    pub fn find_or_append_column(&mut self, name: &str) -> usize {
        self.header.iter().position(|other| other == name).unwrap_or_else(|| self.append_column(name))
    }

    /// Returns the rows that have `key` in the column `column_index`. If there is none, appends one.
    pub fn find_or_append_rows(&mut self, column_index: usize, key: &str) -> Vec<usize> {
        let mut row_indices: Vec<usize> =
            (0..self.rows.len()).filter(|&row_index| self.get_cell(row_index, column_index) == key).collect();
        if row_indices.is_empty() {
            row_indices.push(self.append_row());
            self.set_cell(row_indices[0], column_index, key);
        }
        row_indices
    }

    /// Removes the original rows whose index satisfies `predicate`.
    pub fn remove_rows(&mut self, predicate: impl Fn(usize) -> bool) {
        self.removed_rows.extend((0..self.original_row_count).filter(|&row_index| predicate(row_index)));
    }
}
