//! A column: a definition, bound to the data that it reads.

use std::borrow::Cow;

use super::cell::{Cell, ColumnFormat};
use super::column_id::{ColumnId, Destination};

/// A column id, and the function that computes the cell in a given row from a source of type `S`.
pub struct ColumnReader<S>(pub ColumnId, pub fn(&S, usize) -> Cell<'_>);

/// Identifies a column across rebuilds of its table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnKey {
    /// The definition, which the columns of all replicates or contrasts share.
    pub id: ColumnId,
    /// The replicate, contrast or sample of the column, or empty.
    qualifier: String,
}

/// Erases the source type of a column.
trait CellSource: Send + Sync {
    fn get_cell(&self, row: usize) -> Cell<'_>;
}

struct BoundReader<S> {
    source: S,
    read_cell: fn(&S, usize) -> Cell<'_>,
}

impl<S: Send + Sync> CellSource for BoundReader<S> {
    fn get_cell(&self, row: usize) -> Cell<'_> {
        (self.read_cell)(&self.source, row)
    }
}

/// One column of a table.
pub struct Column {
    /// Its identity.
    pub key: ColumnKey,
    /// The header.
    pub name: String,
    /// What the values mean.
    pub help: &'static str,
    /// How the cells are presented.
    pub format: ColumnFormat,
    cells: Box<dyn CellSource>,
}

impl Column {
    pub(super) fn new<S: Send + Sync + 'static>(
        destination: Destination,
        &ColumnReader(id, read_cell): &ColumnReader<S>,
        qualifier: &str,
        source: S,
    ) -> Self {
        let (name, format) = id.resolve_presentation(destination, qualifier);
        let key = ColumnKey { id, qualifier: qualifier.to_owned() };
        Self { key, name, help: id.get_help(), format, cells: Box::new(BoundReader { source, read_cell }) }
    }

    /// Computes the cell in `row`.
    #[inline]
    #[must_use]
    pub fn get_cell(&self, row: usize) -> Cell<'_> {
        self.cells.get_cell(row)
    }

    /// Returns the number in `row`, or NaN if the cell is not a number.
    #[inline]
    #[must_use]
    pub fn get_number(&self, row: usize) -> f64 {
        if let Cell::Number(value) = self.get_cell(row) { value } else { f64::NAN }
    }

    /// Returns the cell in `row` formatted for display, or an empty string for a chart.
    #[must_use]
    pub fn get_text(&self, row: usize) -> Cow<'_, str> {
        match self.get_cell(row) {
            Cell::Text(text) => text,
            Cell::Number(value) => self.format.format_value(value).into(),
            Cell::Values(_) => "".into(),
        }
    }

    /// Returns `rows` sorted by this column. The sort is stable, ignores ASCII case, and puts missing values last in
    /// either direction.
    #[must_use]
    pub fn sort_rows(&self, rows: &[u32], is_descending: bool) -> Vec<u32> {
        if self.format.is_text() {
            self.sort_rows_by_text(rows, is_descending)
        } else {
            self.sort_rows_by_number(rows, is_descending)
        }
    }

    fn sort_rows_by_text(&self, rows: &[u32], is_descending: bool) -> Vec<u32> {
        // The texts are concatenated and lowercased once, so that each comparison is one `memcmp`.
        let mut key_bytes = Vec::new();
        let mut keyed_rows = Vec::with_capacity(rows.len());
        for &row in rows {
            let start = key_bytes.len();
            key_bytes.extend_from_slice(self.get_text(row as usize).as_bytes());
            keyed_rows.push((start..key_bytes.len(), row));
        }
        key_bytes.make_ascii_lowercase();
        keyed_rows.sort_by(|(left, _), (right, _)| {
            let (left, right) = (&key_bytes[left.clone()], &key_bytes[right.clone()]);
            let ordering = if is_descending { right.cmp(left) } else { left.cmp(right) };
            left.is_empty().cmp(&right.is_empty()).then(ordering)
        });
        keyed_rows.into_iter().map(|(_, row)| row).collect()
    }

    fn sort_rows_by_number(&self, rows: &[u32], is_descending: bool) -> Vec<u32> {
        let sign = if is_descending { -1.0 } else { 1.0 };
        let compute_sort_key = |row: u32| {
            let key = sign * self.get_number(row as usize);
            // `total_cmp` orders a NaN by its sign bit, and only a positive one comes last.
            if key.is_nan() { f64::NAN } else { key }
        };
        let mut keyed_rows: Vec<(f64, u32)> = rows.iter().map(|&row| (compute_sort_key(row), row)).collect();
        keyed_rows.sort_by(|left, right| left.0.total_cmp(&right.0));
        keyed_rows.into_iter().map(|(_, row)| row).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_numbers_sort_last_in_both_directions() {
        let reader = ColumnReader::<[f64; 4]>(ColumnId::Effect, |values, row| values[row].into());
        let column = Column::new(Destination::Display, &reader, "", [-f64::NAN, 2.0, -1.0, 2.0]);
        assert_eq!(column.sort_rows(&[0, 1, 2, 3], false), [2, 1, 3, 0]);
        assert_eq!(column.sort_rows(&[0, 1, 2, 3], true), [1, 3, 2, 0]);
    }

    #[test]
    fn text_sorts_without_case_and_with_empty_cells_last() {
        let reader = ColumnReader::<[&str; 4]>(ColumnId::Gene, |names, row| names[row].into());
        let column = Column::new(Destination::Display, &reader, "", ["", "b", "C", "A"]);
        assert_eq!(column.sort_rows(&[0, 1, 2, 3], false), [3, 1, 2, 0]);
        assert_eq!(column.sort_rows(&[0, 1, 2, 3], true), [2, 1, 3, 0]);
    }
}
