//! Applies the user's filter, sort and search to a table.

use super::filter::{Condition, FilterError, parse_filter};
use super::table::{SortOrder, ViewTable};

/// Marks a row that is not in the result.
const ABSENT_INDEX: u32 = u32::MAX;

/// What the user asked of a table.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Query {
    /// `None`, or a column that the table lacks, keeps the default order.
    pub sort_order: Option<SortOrder>,
    /// The filter as typed.
    pub filter: String,
    /// The substring to find in the text columns.
    pub search: String,
}

/// The rows that a [`Query`] selects.
#[derive(Debug, Default)]
pub struct QueryResult {
    /// The rows that pass the filter, in order.
    pub rows: Vec<u32>,
    /// For each source row, its index in `rows` or `ABSENT_INDEX`.
    index_by_row: Vec<u32>,
    /// The indices in `rows` that match the search, ascending.
    pub match_indices: Vec<u32>,
    /// Set if the filter is invalid, in which case no row is filtered out.
    pub filter_error: Option<FilterError>,
}

impl QueryResult {
    /// Applies `query` to `table`.
    #[must_use]
    pub fn new(table: &ViewTable, query: &Query) -> Self {
        let mut rows = table.rows.clone();
        let conditions = parse_filter(table, &query.filter);
        for condition in conditions.iter().flatten() {
            rows.retain(|&row| condition.matches_row(row as usize));
        }
        if let Some(order) = &query.sort_order
            && let Some(column) = table.columns.iter().find(|column| column.key == order.column)
        {
            rows = column.sort_rows(&rows, order.is_descending);
        }

        let search = (!query.search.is_empty()).then(|| Condition::from_substring(table, &query.search));
        let mut index_by_row = vec![ABSENT_INDEX; table.source_row_count];
        let mut match_indices = Vec::new();
        for (index, &row) in (0..).zip(&rows) {
            index_by_row[row as usize] = index;
            if search.as_ref().is_some_and(|search| search.matches_row(row as usize)) {
                match_indices.push(index);
            }
        }
        Self { rows, index_by_row, match_indices, filter_error: conditions.err() }
    }

    /// Returns the index of `row` in `rows`, if it passed the filter.
    #[must_use]
    pub fn find_row_index(&self, row: usize) -> Option<usize> {
        self.index_by_row.get(row).filter(|&&index| index != ABSENT_INDEX).map(|&index| index as usize)
    }
}
