//! Finds the columns that separate the experiments of a table in R MAUDE's layout.

use foldhash::{HashMap, HashSet};

use super::assignment::Assignment;
use super::identifiers::is_gene_header;
use super::profile::ValueKind;
use crate::model::{ColumnEvidence, ColumnRole};
use crate::project::aliases;

/// A numeric column with more distinct values contains counts, not labels.
const MAX_NUMERIC_LABEL_COUNT: usize = 24;
/// The number of guides whose rows are compared.
const PROBED_GUIDE_COUNT: usize = 32;

/// Returns whether the column can contain labels, as opposed to the counts of a sample named `experiment`.
pub fn is_label_column(state: &Assignment, column_index: usize) -> bool {
    !state.has_kind(column_index, ValueKind::Number) || {
        let distinct_count = state.profile.count_distinct_values(column_index);
        distinct_count <= MAX_NUMERIC_LABEL_COUNT && 2 * distinct_count <= state.profile.row_indices.len()
    }
}

/// Adds to the screen label each column that distinguishes rows with the same guide and the same other labels. Unless
/// the table has labels or `has_bins`, only a condition column qualifies: repeated ids may be different guides.
pub fn assign_separating_columns(state: &mut Assignment, id_column: usize, has_bins: bool) {
    let mut label_columns = Vec::from_iter(
        [ColumnRole::Screen, ColumnRole::Replicate].into_iter().filter_map(|role| state.find_column(role)),
    );
    let is_stacked = has_bins || !label_columns.is_empty();
    if state.profile.count_distinct_values(id_column) == state.profile.row_indices.len() {
        return;
    }
    let mut candidates = state.list_unassigned(|index| {
        (is_stacked || state.has_alias(index, aliases::CONDITION))
            && !state.keywords[index].is_empty()
            && !is_gene_header(state, index)
            && is_label_column(state, index)
    });
    if candidates.is_empty() {
        return;
    }
    candidates.sort_by_key(|&index| !state.has_alias(index, aliases::CONDITION));
    let table = state.profile.table;
    let step = state.profile.row_indices.len().div_ceil(PROBED_GUIDE_COUNT);
    let mut rows_by_id: HashMap<&str, Vec<usize>> =
        state.profile.iter_values(id_column).step_by(step).map(|id| (id, Vec::new())).collect();
    for (row_index, id) in table.iter_column(id_column).enumerate() {
        if let Some(row_indices) = rows_by_id.get_mut(id) {
            row_indices.push(row_index);
        }
    }
    let count_labels = |row_indices: &[usize], columns: &[usize]| {
        let get_label =
            |&row_index: &usize| Vec::from_iter(columns.iter().map(|&index| table.get_cell(row_index, index)));
        row_indices.iter().map(get_label).collect::<HashSet<_>>().len()
    };
    for index in candidates {
        let extended_columns = [&label_columns[..], &[index]].concat();
        let distinct_count = state.profile.count_distinct_values(index);
        // A guide occurs with most values of a label, but with few values of a score or a count.
        let is_separated = |rows: &&Vec<usize>| {
            count_labels(rows, &extended_columns) > count_labels(rows, &label_columns)
                && 2 * count_labels(rows, &[index]) > distinct_count
        };
        if 2 * rows_by_id.values().filter(is_separated).count() > rows_by_id.len() {
            state.set_role(index, ColumnRole::Screen, ColumnEvidence::SeparatesExperiments);
            label_columns = extended_columns;
        }
    }
}
