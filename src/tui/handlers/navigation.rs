//! Switches between views, pages and contrasts, and opens and closes items.

use super::cursor::select_relative_row;
use crate::model::text::{format_name_list, quote_value};
use crate::tui::state::State;
use crate::view::figure::StyleRole;
use crate::view::{ItemKey, Page, Subject, Tab};

/// Returns the item `step` positions from `current`, wrapping around, or the first item if `current` is absent.
fn find_cyclic_neighbor<T: PartialEq + Clone>(items: &[T], current: &T, step: isize) -> Option<T> {
    let index = match items.iter().position(|item| item == current) {
        Some(index) => (index + items.len()).strict_add_signed(step) % items.len(),
        None => 0,
    };
    items.get(index).cloned()
}

/// Opens the last used page of `tab`, or else its first page, and clears the history.
pub fn open_tab(state: &mut State, tab: Tab) {
    let pages = tab.list_pages(&state.snapshot);
    let last_page = state.navigation.last_page_by_tab.get(&tab).filter(|page| pages.contains(page));
    let Some(page) = last_page.or(pages.first()).cloned() else {
        let message = format!("This project has no data for the {} view", tab.get_title());
        return state.set_status_message(StyleRole::Faint, message);
    };
    state.navigation.reset_location(tab, page);
    state.views.discard_item_pages();
}

/// Opens the tab whose number or title is `name`.
pub fn open_named_tab(state: &mut State, name: &str) {
    let has_name = |&tab: &Tab| (tab as u8).to_string() == name || tab.get_title().eq_ignore_ascii_case(name);
    if let Some(tab) = Tab::ALL.into_iter().find(has_name) {
        open_tab(state, tab);
    } else {
        let titles = format_name_list(Tab::ALL.map(Tab::get_title));
        state.set_status_message(StyleRole::Warning, format!("Unknown view {}; expected {titles}", quote_value(name)));
    }
}

/// Opens the available tab that is `step` positions from the current one.
pub fn cycle_tab(state: &mut State, step: isize) {
    if let Some(tab) = find_cyclic_neighbor(&state.list_available_tabs(), &state.navigation.location.tab, step) {
        open_tab(state, tab);
    }
}

/// Moves by `step` pages within the current tab or within the full-screen inspector.
pub fn cycle_page(state: &mut State, step: isize) {
    let location = &mut state.navigation.location;
    let tab = location.tab;
    if location.detail_key.is_some() {
        location.panel_offset = location.panel_offset.wrapping_add_signed(step);
    } else if let Some(page) = find_cyclic_neighbor(&tab.list_pages(&state.snapshot), &location.page, step) {
        state.navigation.last_page_by_tab.insert(tab, page);
        open_tab(state, tab);
    }
}

/// Selects the contrast called `name`, or the next contrast if `name` is empty.
pub fn select_contrast(state: &mut State, name: &str) {
    let contrast_ids = state.list_contrast_ids();
    let selected_id = if name.is_empty() {
        state.contrast.as_ref().and_then(|current_id| find_cyclic_neighbor(&contrast_ids, current_id, 1))
    } else {
        contrast_ids.iter().find(|id| id.as_str().eq_ignore_ascii_case(name)).cloned()
    };
    match selected_id {
        Some(id) if contrast_ids.len() > 1 => state.contrast = Some(id),
        _ if contrast_ids.is_empty() => state.set_status_message(StyleRole::Faint, "There are no results yet"),
        _ => {
            let message = format!("This project has only {}", format_name_list(contrast_ids));
            state.set_status_message(StyleRole::Faint, message);
        }
    }
}

/// Opens the next level of detail: the guides of a target or an interval, the full-screen inspector, or the locus.
pub fn open_selected_item(state: &mut State) {
    let Some(key) = state.get_selected_key().filter(|key| key.subject != Subject::Row) else { return };
    let tab = state.navigation.location.tab;
    let is_detail_open = state.get_detail_key().is_some();
    let is_guide_group = matches!(key.subject, Subject::Target | Subject::Interval(_));
    if !is_detail_open && let Some((locus, window)) = state.get_locus().zip(state.views.locus.get_window()) {
        let interval_key = ItemKey::from_interval(&locus.guides, window.get_cursor_interval(), 0);
        state.navigation.push_location(Tab::Locus, Page::GuidesOf(interval_key));
        state.get_table_state_mut().cursor_key = Some(key);
    } else if is_guide_group && (is_detail_open || tab != Tab::Genes) {
        state.navigation.push_location(tab, Page::GuidesOf(key));
    } else if !is_detail_open {
        state.navigation.push_location(tab, state.get_page().clone());
        state.navigation.location.detail_key = Some(key.clone());
        state.get_table_state_mut().cursor_key = Some(key);
    } else if let Some(analysis) = &state.snapshot.analysis
        && let Some(interval) = key.compute_interval(analysis.get_project())
    {
        state.views.locus.show_with_margin(interval);
        state.navigation.push_location(Tab::Locus, Page::Locus);
    }
}

/// Performs the first step that applies: clear the search and the filter, restore the previous location, or unmark.
pub fn go_back(state: &mut State) {
    let is_page_visible = state.get_detail_key().is_none();
    let query = &mut state.get_table_state_mut().query;
    if is_page_visible && !(query.search.is_empty() && query.filter.is_empty()) {
        query.search.clear();
        query.filter.clear();
    } else if !state.navigation.pop_location() {
        state.marked_keys.clear();
    }
}

/// Opens the Outliers page, or moves the cursor by `step` rows if it is already open.
pub fn step_through_outliers(state: &mut State, step: isize) {
    if !Page::Outliers.is_available(&state.snapshot) {
        return state.set_status_message(StyleRole::Faint, "Outliers are not available until hits have been called");
    }
    state.views.inspector.is_visible = true;
    if *state.get_page() == Page::Outliers {
        select_relative_row(state, step);
    } else {
        state.navigation.push_location(Tab::Guides, Page::Outliers);
    }
}
