//! Summarizes the values of each column on a bounded sample of rows.

use foldhash::HashMap;
use indexmap::IndexSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::project::table::{InputTable, is_finite_number, is_missing};

/// In a table of a million rows with four guides per gene, this many rows contain about 25 pairs with the same gene.
const MAX_SAMPLED_ROW_COUNT: usize = 4096;
/// The number of non-missing cells that determine a `ValueKind`.
const MAX_CLASSIFIED_CELL_COUNT: usize = 100;
/// A shorter string of bases could be a name.
const MIN_SEQUENCE_LENGTH: usize = 12;
/// A column with fewer values is too short to be called constant or a row number.
const MIN_PATTERN_LENGTH: usize = 10;
/// A category, such as the source library of a guide, has at most this many values.
const MAX_CATEGORY_COUNT: usize = 12;
/// A category has more rows per value than a gene has guides.
const MIN_ROWS_PER_CATEGORY: usize = 20;
/// The fraction of another column's distinct values that a guide id may lack.
const MAX_REPEAT_FRACTION: f64 = 0.3;

/// The type of most of a column's non-missing values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    Missing,
    Number,
    Sequence,
    Text,
}

/// A table and a deterministic pseudo-random sample of its rows, which is representative in any row order.
pub struct TableProfile<'a> {
    pub table: &'a InputTable,
    pub row_indices: Vec<usize>,
    /// One per column.
    pub kinds: Vec<ValueKind>,
}

impl<'a> TableProfile<'a> {
    pub fn new(table: &'a InputTable) -> Self {
        let row_indices = if table.len() <= MAX_SAMPLED_ROW_COUNT {
            Vec::from_iter(0..table.len())
        } else {
            let draw_row = |draw_index: u64| (xxh3_64(&draw_index.to_le_bytes()) % table.len() as u64) as usize;
            Vec::from_iter((0..MAX_SAMPLED_ROW_COUNT as u64).map(draw_row).collect::<IndexSet<_>>())
        };
        let mut profile = Self { table, row_indices, kinds: Vec::new() };
        profile.kinds = (0..table.count_columns()).map(|index| profile.classify_column(index)).collect();
        profile
    }

    /// Yields the sampled cells that are not missing.
    pub fn iter_values(&self, column_index: usize) -> impl Iterator<Item = &'a str> + Clone {
        self.row_indices.iter().filter_map(move |&row_index| self.table.get_value(row_index, Some(column_index)))
    }

    /// Returns whether more than half of the sampled values satisfy `predicate`.
    pub fn has_majority(&self, column_index: usize, predicate: impl Fn(&str) -> bool) -> bool {
        let values = self.iter_values(column_index);
        2 * values.clone().filter(|value| predicate(value)).count() > values.count()
    }

    pub fn count_distinct_values(&self, column_index: usize) -> usize {
        self.count_rows_by_value(column_index).len()
    }

    /// Markers of missing values count as values here, because `-` is also a strand.
    pub fn is_constant(&self, column_index: usize) -> bool {
        let cells = self.row_indices.iter().map(|&row_index| self.table.get_cell(row_index, column_index));
        let mut values = cells.filter(|cell| !cell.is_empty());
        let first_value = values.next();
        values.clone().all(|value| Some(value) == first_value) && values.count() + 1 >= MIN_PATTERN_LENGTH
    }

    /// Returns whether the column has few distinct values, with many rows each.
    pub fn is_category(&self, column_index: usize) -> bool {
        let distinct_count = self.count_distinct_values(column_index);
        distinct_count <= MAX_CATEGORY_COUNT && self.row_indices.len() > MIN_ROWS_PER_CATEGORY * distinct_count
    }

    /// Returns whether the column starts with consecutive integers from 0 or 1.
    pub fn has_row_numbers(&self, column_index: usize) -> bool {
        let numbers = self.table.iter_column(column_index).take(MIN_PATTERN_LENGTH).map(|cell| cell.parse().ok());
        [0, 1].into_iter().any(|start| numbers.clone().eq((start..start + MIN_PATTERN_LENGTH).map(Some)))
    }

    /// Returns the `candidates` that distinguish nearly as many rows as the best of them. The comparison is relative
    /// because every id repeats in R MAUDE's layout.
    pub fn filter_most_distinct(&self, candidates: &[usize]) -> Vec<usize> {
        let key_counts: Vec<usize> = candidates.iter().map(|&index| self.count_keys(index)).collect();
        let min_count = self.compute_min_key_count(key_counts.iter().copied().max().unwrap_or_default());
        candidates.iter().zip(key_counts).filter(|&(_, count)| count >= min_count).map(|(&index, _)| index).collect()
    }

    /// Returns whether the column distinguishes nearly all sampled rows.
    pub fn is_nearly_unique(&self, column_index: usize) -> bool {
        self.count_keys(column_index) >= self.compute_min_key_count(self.row_indices.len())
    }

    /// Returns the key count that is nearly as large as `max_count`.
    fn compute_min_key_count(&self, max_count: usize) -> usize {
        // The probability of sampling a row's duplicate is the sampled fraction.
        let sampled_fraction = self.row_indices.len() as f64 / self.table.len() as f64;
        (max_count as f64 * (1.0 - MAX_REPEAT_FRACTION * sampled_fraction)).floor() as usize
    }

    /// Returns whether, in most sampled rows, the cell of `outer_column` contains that of `inner_column`.
    pub fn is_substring_column(&self, inner_column: usize, outer_column: usize) -> bool {
        let is_substring = |&&row_index: &&usize| {
            let inner = self.table.get_value(row_index, Some(inner_column));
            inner.is_some_and(|inner| self.table.get_cell(row_index, outer_column).contains(inner))
        };
        2 * self.row_indices.iter().filter(is_substring).count() > self.row_indices.len()
    }

    /// Counts the distinct cells. If a minority of rows share the most frequent one, as controls may, each counts.
    fn count_keys(&self, column_index: usize) -> usize {
        let row_counts = self.count_rows_by_value(column_index);
        let missing_count = self.row_indices.len() - row_counts.values().sum::<usize>();
        let shared_count = row_counts.values().max().map_or(0, |count| count - 1) + missing_count;
        let is_minority = shared_count >= MIN_PATTERN_LENGTH && 3 * shared_count < self.row_indices.len();
        row_counts.len() + if is_minority { shared_count } else { 0 }
    }

    fn count_rows_by_value(&self, column_index: usize) -> HashMap<&'a str, usize> {
        let mut row_counts = HashMap::default();
        self.iter_values(column_index).for_each(|value| *row_counts.entry(value).or_default() += 1);
        row_counts
    }

    fn classify_column(&self, column_index: usize) -> ValueKind {
        let mut values: Vec<&str> = self.iter_values(column_index).take(MAX_CLASSIFIED_CELL_COUNT).collect();
        if values.is_empty() {
            // A sparse column, such as a flag, may have no value in the sample.
            values.extend(self.table.iter_column(column_index).find(|cell| !is_missing(cell)));
        }
        let count_matches = |predicate: fn(&str) -> bool| values.iter().filter(|value| predicate(value)).count();
        if values.is_empty() {
            ValueKind::Missing
        } else if 2 * count_matches(is_finite_number) >= values.len() {
            ValueKind::Number
        } else if 2 * count_matches(is_sequence) > values.len() {
            ValueKind::Sequence
        } else {
            ValueKind::Text
        }
    }
}

/// Returns whether `cell` has at least `MIN_SEQUENCE_LENGTH` bases. PoolQ joins the guides of a construct with `;`.
pub fn is_sequence(cell: &str) -> bool {
    cell.len() >= MIN_SEQUENCE_LENGTH && cell.bytes().all(|base| b"ACGTUN;".contains(&base.to_ascii_uppercase()))
}
