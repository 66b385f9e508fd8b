//! Sorts, filters and searches the current table.

use super::cursor::select_row;
use crate::model::text::{normalize_keyword, quote_value};
use crate::tui::state::State;
use crate::view::figure::StyleRole;
use crate::view::table::{ColumnFormat, SortOrder};

/// A search match, relative to the cursor. The search wraps around at both ends.
#[derive(Debug, Clone, Copy)]
pub enum MatchTarget {
    CurrentOrNext,
    Next,
    Previous,
}

/// Sorts by `column_name`, or by the selected column if it is empty.
///
/// Text and probabilities sort ascending and other numbers descending, unless `is_reversed`. Sorting by the current
/// sort column toggles the direction.
pub fn sort_table(state: &mut State, column_name: &str, is_reversed: bool) {
    let Some(table) = state.get_table() else { return };
    let table_state = state.get_table_state();
    let requested_index = if column_name.is_empty() {
        Some(table_state.column_index)
    } else {
        table.columns.iter().position(|column| normalize_keyword(&column.name) == normalize_keyword(column_name))
    };
    let is_sortable = |&index: &usize| table.columns.get(index).is_some_and(|column| !column.format.is_chart());
    let Some(column_index) = requested_index.filter(is_sortable) else {
        return state.set_status_message(StyleRole::Warning, "Select a text or numeric column with h and l");
    };
    let column = &table.columns[column_index];
    // The first column is selected by default, so `S` on it reverses the current order instead of sorting by name.
    let reverses_current_order = is_reversed && column_name.is_empty() && column_index == 0;
    let sort_order = match table_state.query.sort_order.as_ref().or(table.sort_order.as_ref()) {
        Some(current) if current.column == column.key || reverses_current_order => {
            SortOrder { column: current.column.clone(), is_descending: !current.is_descending }
        }
        _ => {
            let is_ascending_by_default = column.format.is_text() || column.format == ColumnFormat::Probability;
            SortOrder { column: column.key.clone(), is_descending: is_ascending_by_default == is_reversed }
        }
    };
    let table_state = state.get_table_state_mut();
    table_state.query.sort_order = Some(sort_order);
    table_state.column_index = column_index;
    table_state.cursor_key = None;
    table_state.cursor_index = 0;
}

/// Replaces the filter expression.
pub fn set_filter(state: &mut State, filter: String) {
    let table_state = state.get_table_state_mut();
    table_state.query.filter = filter;
    table_state.cursor_index = 0;
}

/// Replaces the search text. Repeating the current text goes to the next match.
pub fn set_search(state: &mut State, search: String) {
    let table_state = state.get_table_state_mut();
    let is_repeated = table_state.query.search == search;
    table_state.is_search_pending = !is_repeated && !search.is_empty();
    table_state.query.search = search;
    if is_repeated {
        go_to_match(state, MatchTarget::Next);
    }
}

/// Moves the cursor to a row that matches the search text.
pub fn go_to_match(state: &mut State, target: MatchTarget) {
    let Some(page) = state.get_built_page() else { return };
    let (match_indices, table_state) = (&page.query_result.match_indices, state.get_table_state());
    let match_count = match_indices.len();
    if match_count == 0 {
        let message = match table_state.query.search.as_str() {
            "" => "There is no search text; press / to enter one".to_owned(),
            search => format!("No row contains {}", quote_value(search)),
        };
        return state.set_status_message(StyleRole::Warning, message);
    }
    let count_matches_before = |row_index: usize| match_indices.partition_point(|&index| (index as usize) < row_index);
    let match_number = match target {
        MatchTarget::CurrentOrNext => count_matches_before(table_state.cursor_index),
        MatchTarget::Next => count_matches_before(table_state.cursor_index + 1),
        MatchTarget::Previous => count_matches_before(table_state.cursor_index) + match_count - 1,
    } % match_count;
    select_row(state, match_indices[match_number] as usize);
    state.set_status_message(StyleRole::Faint, format!("Match {} of {match_count}", match_number + 1));
}
