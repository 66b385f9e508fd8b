//! The Locus view: signal tracks, feature tracks and a coordinate axis.

use crate::model::text::{format_count, format_thousands};
use crate::tui::state::{LocusViewport, LocusWindow, Viewport};
use crate::tui::widgets::{LOWER_BLOCKS, RenderContext, UPPER_BLOCKS, measure_width};
use crate::view::figure::StyleRole;
use crate::view::format::{compute_tick_values, format_signed};
use crate::view::locus::{FeatureTrack, Locus, Signal};

/// The width of the track labels on the left.
const LABEL_WIDTH: u16 = 9;
/// The most rows on each side of zero in the first signal track.
const MAX_PRIMARY_HALF_HEIGHT: u16 = 8;
/// The most rows on each side of zero in the other signal tracks.
const MAX_SECONDARY_HALF_HEIGHT: u16 = 5;
/// A value below this fraction of the track's range is drawn faint.
const FAINT_VALUE_FRACTION: f64 = 0.25;
const MAX_TITLE_FEATURE_COUNT: usize = 3;
const COLUMNS_PER_TICK: usize = 14;

/// Draws the interval of `viewport` at the width of `context`.
pub fn draw_locus(context: &mut RenderContext, locus: &Locus, viewport: &LocusViewport) -> Viewport {
    let column_count = u64::from(context.area.width.saturating_sub(LABEL_WIDTH + 1).max(1));
    if let Some(window) = viewport.get_window() {
        let window = LocusWindow { column_count, ..window };
        draw_title(context, locus, &window);
        let axis_y = draw_tracks(context, locus, &window);
        draw_axis(&mut context.skip_rows(axis_y), &window);
        draw_cursor_line(&mut context.select_region(to_x(window.get_cursor_column()), 1, 1, axis_y - 1));
    }
    Viewport::Locus { column_count }
}

/// Converts a track column to a column of the page.
fn to_x(column: u64) -> u16 {
    LABEL_WIDTH + column as u16
}

/// Draws the interval, and the guide count and the feature names at the cursor.
fn draw_title(context: &mut RenderContext, locus: &Locus, window: &LocusWindow) {
    let (interval, cursor_interval) = (window.interval, window.get_cursor_interval());
    let chromosome = &locus.guides.chromosomes[interval.chromosome_index as usize];
    let [start, end] = [interval.start, interval.end].map(|coordinate| format_thousands(coordinate.into()));
    let title_end = context.draw_heading(1, &format!("{chromosome}:{start}-{end}"));

    let features = locus.tracks.iter().flat_map(|track| &track.features);
    let named_features =
        features.filter(|feature| feature.interval.overlaps_interval(&cursor_interval) && !feature.name.is_empty());
    let mut labels = vec![format_count(locus.guides.find_in_interval(cursor_interval).len(), "guide")];
    labels.extend(named_features.take(MAX_TITLE_FEATURE_COUNT).map(|feature| feature.name.clone()));
    context.draw_text(title_end + 2, 0, &format!("▲ {}", labels.join(", ")), StyleRole::Accent);
}

/// Draws the tracks that fit between the title and the axis. Returns the row after the last track.
fn draw_tracks(context: &mut RenderContext, locus: &Locus, window: &LocusWindow) -> u16 {
    let feature_track_count = locus.tracks.len().min(usize::from(context.area.height / 4)) as u16;
    // A signal track has equally many rows above and below zero, so heights are allocated in pairs of rows.
    let pair_count = context.area.height.saturating_sub(feature_track_count + 2) / 2;
    let signal_count = locus.signals.len().min(pair_count.into()) as u16;
    let secondary_half_height = (pair_count / signal_count.max(1)).min(MAX_SECONDARY_HALF_HEIGHT);
    let remaining_pair_count = pair_count - secondary_half_height * signal_count.saturating_sub(1);
    let primary_half_height = remaining_pair_count.min(MAX_PRIMARY_HALF_HEIGHT);

    let mut y = 1;
    for (index, signal) in (0..signal_count).zip(&locus.signals) {
        let height = 2 * if index == 0 { primary_half_height } else { secondary_half_height };
        draw_signal_track(&mut context.select_region(0, y, context.area.width, height), locus, signal, window);
        y += height;
    }
    for track in locus.tracks.iter().take(feature_track_count.into()) {
        draw_feature_track(&mut context.skip_rows(y), track, window);
        y += 1;
    }
    y
}

/// Draws the maximum of each column upward from zero, and the minimum downward.
fn draw_signal_track(context: &mut RenderContext, locus: &Locus, signal: &Signal, window: &LocusWindow) {
    let half_height = context.area.height / 2;
    if half_height > 1 {
        context.draw_text_ending_at(LABEL_WIDTH - 1, 0, &format_signed(locus.max_abs_effect), StyleRole::Faint);
    }
    context.draw_truncated_text(1, half_height.saturating_sub(1), &signal.label, LABEL_WIDTH - 2, StyleRole::Plain);

    // How many eighths of the cell that is `distance` rows from zero a bar of height `value` fills.
    let count_eighths = |value: f32, distance: u16| {
        let total_eighths = (f64::from(value) / locus.max_abs_effect * f64::from(8 * half_height)).round();
        (total_eighths - f64::from(8 * distance)).clamp(0.0, 8.0) as usize
    };
    let get_role = |value: f32| {
        let is_small = f64::from(value.abs()) < FAINT_VALUE_FRACTION * locus.max_abs_effect;
        if is_small { StyleRole::Faint } else { StyleRole::from_sign(value.into()) }
    };
    for column in 0..window.column_count {
        let Some([min, max]) = locus.compute_min_max(signal, window.get_column_interval(column)) else { continue };
        for distance in 0..half_height {
            let downward_eighths = count_eighths(-min, distance);
            // A guide without an effect is still drawn, as the lowest block.
            let min_upward_eighths = usize::from(distance == 0 && downward_eighths == 0);
            let upward_eighths = count_eighths(max, distance).max(min_upward_eighths);
            context.draw_symbol(to_x(column), half_height - 1 - distance, LOWER_BLOCKS[upward_eighths], get_role(max));
            context.draw_symbol(to_x(column), half_height + distance, UPPER_BLOCKS[downward_eighths], get_role(min));
        }
    }
}

fn draw_feature_track(context: &mut RenderContext, track: &FeatureTrack, window: &LocusWindow) {
    context.draw_truncated_text(1, 0, &track.label, LABEL_WIDTH - 1, StyleRole::Plain);
    for feature in track.features.iter().filter(|feature| feature.interval.overlaps_interval(&window.interval)) {
        let symbol = match feature.style {
            StyleRole::Up => '▴',
            StyleRole::Down => '▾',
            StyleRole::Warning => '×',
            _ => '▬',
        };
        let (first_column, last_column) =
            (window.get_column(feature.interval.start), window.get_column(feature.interval.end));
        for column in first_column..=last_column {
            context.draw_symbol(to_x(column), 0, symbol, feature.style);
        }
        // A region of 1 or 2 columns has no summit marker, which would hide its direction.
        if let Some(summit) = feature.summit
            && last_column > first_column + 1
            && (window.interval.start..=window.interval.end).contains(&summit)
        {
            context.draw_symbol(to_x(window.get_column(summit)), 0, '│', feature.style);
        }
    }
}

/// Draws the axis, omitting tick labels that would overlap each other or the cursor.
fn draw_axis(context: &mut RenderContext, window: &LocusWindow) {
    for column in 0..window.column_count {
        context.draw_symbol(to_x(column), 0, '─', StyleRole::Faint);
    }
    let cursor_x = to_x(window.get_cursor_column());
    let range = [window.interval.start, window.interval.end].map(f64::from);
    let mut next_free_x = 0;
    for coordinate in compute_tick_values(range, (window.column_count as usize / COLUMNS_PER_TICK).max(1)) {
        let label = format!("┴{}", format_thousands(coordinate as u64));
        let x = to_x(window.get_column(coordinate as u32));
        let end = x + measure_width(&label);
        if x >= next_free_x && end <= context.area.width && !(x + 1..end).contains(&cursor_x) {
            next_free_x = context.draw_text(x, 0, &label, StyleRole::Faint) + 1;
        }
    }
    context.draw_symbol(cursor_x, 0, '▲', StyleRole::Accent);
}

/// Draws a vertical line in the blank cells of `context`.
fn draw_cursor_line(context: &mut RenderContext) {
    for position in context.area.positions() {
        let cell = &mut context.buffer[position];
        if cell.symbol() == " " {
            cell.set_char('┊').set_style(context.theme.get_style(StyleRole::Accent));
        }
    }
}
