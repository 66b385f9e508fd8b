//! Moves the cursor within a page, and marks rows.

use super::probe::move_probe;
use crate::tui::commands::Action;
use crate::tui::state::State;
use crate::view::figure::StyleRole;
use crate::view::{ItemKey, PageBody};

/// Applies a movement `action` to the visible page, or to the full-screen inspector.
pub fn move_cursor(state: &mut State, action: Action) {
    let horizontal_step = i8::from(action == Action::Right) - i8::from(action == Action::Left);
    let upward_step = i8::from(action == Action::Up) - i8::from(action == Action::Down);
    let cursor_index = state.get_table_state().cursor_index;
    match state.get_visible_page().map(|page| (&*page.body, &page.query_result.rows)) {
        Some((PageBody::Scatter(scatter, _), rows)) if horizontal_step != 0 || upward_step != 0 => {
            let direction = [horizontal_step, upward_step].map(f64::from);
            let neighbor_index = scatter.find_neighbor(rows, cursor_index, direction);
            select_row(state, neighbor_index.unwrap_or(cursor_index));
        }
        Some((PageBody::Panels(_), _)) => {
            let panel_offset = &mut state.navigation.location.panel_offset;
            *panel_offset = action.apply_to_offset(*panel_offset, state.visible_row_count).unwrap_or(*panel_offset);
        }
        Some((PageBody::Table(_, table), _)) if horizontal_step != 0 => {
            let unclamped_index = state.get_table_state().column_index.saturating_add_signed(horizontal_step.into());
            let column_index = unclamped_index.min(table.columns.len() - 1);
            let column = &table.columns[column_index];
            let description = format!("{}: {}", column.name, column.help);
            state.get_table_state_mut().column_index = column_index;
            state.set_status_message(StyleRole::Faint, description);
        }
        None if horizontal_step != 0 => move_probe(state, horizontal_step.into()),
        _ => select_row(state, action.apply_to_offset(cursor_index, state.visible_row_count).unwrap_or(cursor_index)),
    }
}

/// Moves the cursor to `index`, clamped to the last row. The full-screen inspector follows the cursor.
pub fn select_row(state: &mut State, index: usize) {
    let row_count = state.get_built_page().map_or(0, |page| page.query_result.rows.len());
    let Some(last_index) = row_count.checked_sub(1) else { return };
    state.get_table_state_mut().cursor_index = index.min(last_index);
    let key = state.get_selected_row().map(|(table, row)| (table.row_key)(row));
    if state.get_detail_key().is_some() {
        state.navigation.location.detail_key.clone_from(&key);
    }
    state.get_table_state_mut().cursor_key = key;
}

/// Moves the cursor by `step` rows.
pub fn select_relative_row(state: &mut State, step: isize) {
    select_row(state, state.get_table_state().cursor_index.saturating_add_signed(step));
}

/// Marks or unmarks the selected item, then moves the cursor to the next row.
pub fn toggle_mark(state: &mut State) {
    let Some(key) = state.get_selected_key().filter(ItemKey::is_excludable) else {
        return state.set_status_message(StyleRole::Faint, "Only guides and samples can be marked");
    };
    match state.marked_keys.iter().position(|marked_key| *marked_key == key) {
        Some(index) => _ = state.marked_keys.remove(index),
        None => state.marked_keys.push(key),
    }
    select_relative_row(state, 1);
}
