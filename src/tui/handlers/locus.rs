//! Pans and zooms the Locus view, and moves its cursor.

use crate::model::{GenomicInterval, GenomicPosition};
use crate::tui::commands::Action;
use crate::tui::state::{LocusViewport, LocusWindow, State};
use crate::view::locus::{Locus, TrackFeature};

/// Applies `action` to the locus. Returns false if no locus is visible or if it does not handle `action`.
pub fn handle_action(state: &mut State, action: Action) -> bool {
    let Some(locus) = state.get_locus().filter(|_| state.get_detail_key().is_none()) else { return false };
    let Some(viewport) = compute_next_viewport(state.views.locus, locus, action) else { return false };
    state.views.locus = viewport;
    true
}

fn compute_next_viewport(mut viewport: LocusViewport, locus: &Locus, action: Action) -> Option<LocusViewport> {
    let window = viewport.get_window()?;
    let LocusWindow { interval, cursor_coordinate, column_count } = window;
    let half_length = (interval.get_length() / 2) as u32;
    let half_column_length = ((interval.get_length() / column_count).max(1) as u32).div_ceil(2);
    let cursor_interval = window.get_cursor_interval();
    let extent = locus.get_chromosome_extent(interval.chromosome_index);

    let to_position = |coordinate: u32| GenomicPosition { chromosome_index: interval.chromosome_index, coordinate };
    // The interval is unchanged if it contains the new position, and is centered on it otherwise.
    let move_cursor_to = |position: Option<GenomicPosition>| {
        let Some(position) = position else { return (interval, cursor_coordinate) };
        let point = GenomicInterval::from_endpoints(position, position);
        (if point.overlaps_interval(&interval) { interval } else { point.expand_by(half_length) }, position.coordinate)
    };
    let pan_by = |offset: i64| {
        let shift_coordinate = |coordinate: u32| (i64::from(coordinate) + offset) as u32;
        let (start, end) = (shift_coordinate(interval.start), shift_coordinate(interval.end));
        (GenomicInterval { start, end, ..interval }, shift_coordinate(cursor_coordinate))
    };
    let zoom_to = |radius: u32| {
        let point = GenomicInterval { start: cursor_coordinate, end: cursor_coordinate, ..interval };
        (point.expand_by(radius), cursor_coordinate)
    };

    let (next_interval, next_coordinate) = match action {
        Action::Left => move_cursor_to(Some(to_position(cursor_interval.start.saturating_sub(half_column_length)))),
        Action::Right => move_cursor_to(Some(to_position(cursor_interval.end.saturating_add(half_column_length)))),
        Action::Up => move_cursor_to(locus.find_next_position(cursor_interval, false)),
        Action::Down => move_cursor_to(locus.find_next_position(cursor_interval, true)),
        Action::First => move_cursor_to(extent.map(|extent| to_position(extent.start))),
        Action::Last => move_cursor_to(extent.map(|extent| to_position(extent.end))),
        Action::NextMatch => {
            let summits = list_feature_summits(locus);
            let next = summits.iter().find(|&&summit| summit > to_position(cursor_interval.end));
            move_cursor_to(next.or(summits.first()).copied())
        }
        Action::PreviousMatch => {
            let summits = list_feature_summits(locus);
            let previous = summits.iter().rfind(|&&summit| summit < to_position(cursor_interval.start));
            move_cursor_to(previous.or(summits.last()).copied())
        }
        Action::PageUp => pan_by(-i64::from(half_length.min(interval.start))),
        Action::PageDown => pan_by(half_length.min(u32::MAX - interval.end).into()),
        Action::ZoomIn => zoom_to((half_length / 2).max(column_count as u32 / 2)),
        Action::ZoomOut => zoom_to(half_length.saturating_mul(2)),
        _ => return None,
    };
    viewport.set_position(next_interval, next_coordinate);
    viewport.clamp_to_locus(locus);
    Some(viewport)
}

/// Returns the summit, or else the midpoint, of each feature in the first non-empty track. That track holds the hit
/// regions if there are any.
fn list_feature_summits(locus: &Locus) -> Vec<GenomicPosition> {
    let Some(track) = locus.tracks.iter().find(|track| !track.features.is_empty()) else { return Vec::new() };
    let find_summit = |TrackFeature { interval, summit, .. }: &TrackFeature| GenomicPosition {
        chromosome_index: interval.chromosome_index,
        coordinate: summit.unwrap_or(interval.start.midpoint(interval.end)),
    };
    track.features.iter().map(find_summit).collect()
}
