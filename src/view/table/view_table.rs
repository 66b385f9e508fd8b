//! A table: columns, a selection of rows, and each row's key and style.

use super::cell::ColumnFormat;
use super::column::{Column, ColumnKey, ColumnReader};
use super::column_id::{ColumnId, Destination};
use crate::view::figure::StyleRole;
use crate::view::key::{ItemKey, Subject};

/// A sort by one column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SortOrder {
    /// The column to sort by.
    pub column: ColumnKey,
    /// Whether the largest value comes first.
    pub is_descending: bool,
}

type RowFunction<T> = Box<dyn Fn(usize) -> T + Send + Sync>;

/// A table over indexed data. A row is an index into that data, such as a guide index.
pub struct ViewTable {
    destination: Destination,
    /// The columns, most important first.
    pub columns: Vec<Column>,
    /// The rows to present, in their default order. Each is below `source_row_count`.
    pub rows: Vec<u32>,
    /// The number of rows in the data.
    pub source_row_count: usize,
    /// Returns the item that a row describes.
    pub row_key: RowFunction<ItemKey>,
    /// Returns the style of a row.
    pub row_style: RowFunction<StyleRole>,
    /// The sort that gave the default order, if any.
    pub sort_order: Option<SortOrder>,
}

impl ViewTable {
    /// Creates a table with no columns that presents all `row_count` rows in index order.
    #[must_use]
    pub fn new(destination: Destination, row_count: usize) -> Self {
        Self {
            destination,
            columns: Vec::new(),
            rows: (0..row_count as u32).collect(),
            source_row_count: row_count,
            row_key: Box::new(|row| ItemKey::new(Subject::Row, &row.to_string(), row)),
            row_style: Box::new(|_| StyleRole::Plain),
            sort_order: None,
        }
    }

    /// Appends a column per reader. Each keeps a clone of `source`, which should be a shared handle.
    pub fn add_columns<S: Clone + Send + Sync + 'static>(&mut self, source: &S, readers: &[ColumnReader<S>]) {
        self.add_qualified_columns("", source, readers);
    }

    /// Like [`Self::add_columns`], for columns that exist once per replicate, contrast or sample `qualifier`.
    pub fn add_qualified_columns<S: Clone + Send + Sync + 'static>(
        &mut self,
        qualifier: &str,
        source: &S,
        readers: &[ColumnReader<S>],
    ) {
        for reader in readers {
            self.columns.push(Column::new(self.destination, reader, qualifier, source.clone()));
        }
    }

    /// Sets the absolute value at which the shaded columns and the strip charts saturate.
    pub fn set_chart_scale(&mut self, max_abs_value: f64) {
        for column in &mut self.columns {
            if let ColumnFormat::Heat(scale) | ColumnFormat::Strip(scale) = &mut column.format {
                *scale = max_abs_value;
            }
        }
    }

    /// Sets `row_key` to `build_key` over a clone of `source`.
    pub fn set_row_key<S: Clone + Send + Sync + 'static>(&mut self, source: &S, build_key: fn(&S, usize) -> ItemKey) {
        let source = source.clone();
        self.row_key = Box::new(move |row| build_key(&source, row));
    }

    /// Sets `row_style` to `get_style` over a clone of `source`.
    pub fn set_row_style<S: Clone + Send + Sync + 'static>(
        &mut self,
        source: &S,
        get_style: fn(&S, usize) -> StyleRole,
    ) {
        let source = source.clone();
        self.row_style = Box::new(move |row| get_style(&source, row));
    }

    /// Keeps only the rows for which `predicate` holds.
    pub fn retain_rows(&mut self, predicate: impl Fn(usize) -> bool) {
        self.rows.retain(|&row| predicate(row as usize));
    }

    /// Sorts the rows stably by the first column with `id`, and makes that the default order.
    ///
    /// # Panics
    ///
    /// If no column with `id` was added.
    pub fn sort_by_column(&mut self, id: ColumnId, is_descending: bool) {
        let column = self.columns.iter().find(|column| column.key.id == id).expect("the sort column is in the table");
        self.rows = column.sort_rows(&self.rows, is_descending);
        self.sort_order = Some(SortOrder { column: column.key.clone(), is_descending });
    }

    /// Returns the row that describes `key`, whether or not it is in `rows`.
    #[must_use]
    pub fn find_row(&self, key: &ItemKey) -> Option<usize> {
        key.search_from_hint(self.source_row_count, |row| (self.row_key)(row) == *key)
    }
}
