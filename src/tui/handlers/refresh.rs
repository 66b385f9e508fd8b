//! Applies new snapshots and built pages, and keeps the cursor on its item.

use std::sync::Arc;

use super::navigation::open_tab;
use super::query::{MatchTarget, go_to_match};
use crate::model::ScreenDesign;
use crate::snapshot::Snapshot;
use crate::tui::page_builder::BuiltPage;
use crate::tui::state::State;
use crate::view::figure::StyleRole;
use crate::view::{PageBody, Tab};

/// Displays `snapshot`, or stores it as pending if the display is frozen.
pub fn receive_snapshot(state: &mut State, snapshot: Arc<Snapshot>) {
    match &mut state.pending_snapshot {
        Some(pending_snapshot) => *pending_snapshot = snapshot,
        None => apply_snapshot(state, snapshot),
    }
}

/// Freezes the display, or unfreezes it and displays the newest snapshot.
pub fn toggle_freeze(state: &mut State) {
    match state.pending_snapshot.take() {
        Some(snapshot) => apply_snapshot(state, snapshot),
        None => state.pending_snapshot = Some(Arc::clone(&state.snapshot)),
    }
}

/// Displays `snapshot`, and leaves a contrast or a page that it no longer has.
fn apply_snapshot(state: &mut State, snapshot: Arc<Snapshot>) {
    state.snapshot = snapshot;
    select_initial_tab(state);
    let contrast_ids = state.list_contrast_ids();
    if state.contrast.as_ref().is_none_or(|id| !contrast_ids.contains(id)) {
        state.contrast = contrast_ids.first().cloned();
    }
    if !state.get_page().is_available(&state.snapshot) {
        let tab = state.navigation.location.tab;
        open_tab(state, if tab.list_pages(&state.snapshot).is_empty() { Tab::Overview } else { tab });
    }
}

/// Opens Setup if the first load fails or has no design, unless the user has already pressed a key.
fn select_initial_tab(state: &mut State) {
    let has_failed = state.snapshot.load_diagnostics.has_errors();
    // Setup does not list the samples of a run folder, so it has no design to propose for one.
    let lacks_design = state.snapshot.inputs.as_ref().is_some_and(|inputs| {
        matches!(inputs.project.screen_design, ScreenDesign::Unspecified) && inputs.runs.is_empty()
    });
    if (has_failed || lacks_design) && state.is_initial_tab_pending {
        open_tab(state, Tab::Setup);
    }
    state.is_initial_tab_pending &= !has_failed && state.snapshot.inputs.is_none();
}

/// Displays `page`, unless the user has navigated to another page since it was requested.
pub fn apply_built_page(state: &mut State, page: BuiltPage) {
    if page.request.page != *state.get_page() {
        return;
    }
    let has_current_query = page.request.query == state.get_table_state().query;
    if has_current_query && let Some(error) = &page.query_result.filter_error {
        state.set_status_message(StyleRole::Error, format!("Filter: {error}"));
    }
    state.built_page = Some(page);
    restore_cursor(state);
    if has_current_query && std::mem::take(&mut state.get_table_state_mut().is_search_pending) {
        go_to_match(state, MatchTarget::CurrentOrNext);
    }
}

/// Moves the cursor to the row of `cursor_key` if the built page has it, and clamps the cursor to the content.
pub fn restore_cursor(state: &mut State) {
    let Some(page) = state.get_built_page() else { return };
    let (body, query_result) = (Arc::clone(&page.body), Arc::clone(&page.query_result));
    if let PageBody::Locus(locus) = &*body {
        state.views.locus.clamp_to_locus(locus);
    }
    let table_state = state.get_table_state_mut();
    let source_row = table_state.cursor_key.as_ref().and_then(|key| body.get_table()?.find_row(key));
    let cursor_index = source_row.and_then(|row| query_result.find_row_index(row)).unwrap_or(table_state.cursor_index);
    table_state.cursor_index = cursor_index.min(query_result.rows.len().saturating_sub(1));
}
