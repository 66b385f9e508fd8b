//! Jumps to a target, a guide, a sample, a feature or a genomic interval by name.

use super::refresh::restore_cursor;
use crate::model::text::quote_value;
use crate::model::{GenomicInterval, Project, StringArena};
use crate::tui::state::State;
use crate::view::figure::StyleRole;
use crate::view::locus::parse_interval;
use crate::view::{ItemKey, Page, Subject, Tab};

/// Opens the item or the interval called `name`. In the Locus view, an item with a position is shown on the locus.
pub fn jump_to_name(state: &mut State, name: &str) {
    let Some(analysis) = state.snapshot.analysis.clone() else {
        return state.set_status_message(StyleRole::Warning, "There are no results yet");
    };
    let project = analysis.get_project();
    if let Some(key) = find_item(project, name) {
        match key.compute_interval(project) {
            Some(interval) if *state.get_page() == Page::Locus => {
                state.views.locus.show_with_margin(interval);
                state.navigation.push_location(Tab::Locus, Page::Locus);
            }
            _ => select_item(state, key, analysis.get_mle_result().is_some()),
        }
    } else if let Some(interval) = parse_interval(name, &project.guides).or_else(|| find_feature(project, name)) {
        state.views.locus.show_interval(interval);
        state.navigation.push_location(Tab::Locus, Page::Locus);
    } else {
        let message = format!("{} is not a command, a name or a genomic interval in this project", quote_value(name));
        return state.set_status_message(StyleRole::Warning, message);
    }
    // If the page request is unchanged, no new page arrives to move the cursor.
    restore_cursor(state);
}

/// Searches the targets, then the guides, then the samples.
fn find_item(project: &Project, name: &str) -> Option<ItemKey> {
    let guides = &project.guides;
    if let Some(target_index) = find_name(&guides.targets.names, name) {
        Some(ItemKey::from_target(guides, target_index))
    } else if let Some(guide_index) = find_name(&guides.ids, name) {
        Some(ItemKey::from_guide(guides, guide_index))
    } else {
        Some(ItemKey::new(Subject::Sample, name, 0)).filter(|key| key.find_index(project).is_some())
    }
}

/// Prefers an exact match to a case-insensitive one.
fn find_name(names: &StringArena, name: &str) -> Option<usize> {
    names.find_index(name).or_else(|| names.iter().position(|candidate| candidate.eq_ignore_ascii_case(name)))
}

fn find_feature(project: &Project, name: &str) -> Option<GenomicInterval> {
    let mut features = project.tracks.iter().flat_map(|track| track.resolve_features(&project.guides.chromosomes));
    features.find(|(_, feature)| feature.name.eq_ignore_ascii_case(name)).map(|(interval, _)| interval)
}

/// Selects `key` in the current table, or else in the default table for its subject, and clears the filter.
fn select_item(state: &mut State, key: ItemKey, has_mle_fit: bool) {
    let is_in_current_table = state
        .get_table()
        .is_some_and(|table| table.find_row(&key).is_some_and(|row| table.rows.contains(&(row as u32))));
    let navigation = &mut state.navigation;
    match key.subject {
        _ if is_in_current_table => navigation.location.detail_key = None,
        Subject::Target if has_mle_fit => navigation.push_location(Tab::Genes, Page::Genes),
        Subject::Target => navigation.push_location(Tab::Hits, Page::Hits),
        Subject::Sample => navigation.push_location(Tab::Overview, Page::Samples),
        _ => navigation.push_location(Tab::Guides, Page::Guides),
    }
    let table_state = state.get_table_state_mut();
    table_state.cursor_key = Some(key);
    table_state.query.filter.clear();
}
