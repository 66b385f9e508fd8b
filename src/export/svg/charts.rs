//! Draws bar charts and heat maps.

use super::writer::{CHARACTER_WIDTH, LEFT_MARGIN, LINE_HEIGHT, RIGHT_MARGIN, SvgWriter, TextLayout};
use crate::view::figure::{BarChart, HeatMap, StyleRole, compute_shade};
use crate::view::format::format_decimal;

/// The baseline of text within a row of `LINE_HEIGHT`.
const TEXT_BASELINE: f64 = 12.0;
const MIN_BAR_AREA_WIDTH: f64 = 20.0;
const BAR_HEIGHT: f64 = 12.0;
const BAR_OPACITY: f64 = 0.8;
const MAX_ROW_LABEL_LENGTH: usize = 30;
const MAX_CELL_WIDTH: f64 = 90.0;
/// A heat map cell shows its value only if it is wider than this.
const MIN_LABELED_CELL_WIDTH: f64 = 30.0;
/// Keeps the text on a cell legible.
const MAX_LABELED_CELL_OPACITY: f64 = 0.65;

fn measure_longest<'a>(texts: impl IntoIterator<Item = &'a String>) -> usize {
    texts.into_iter().map(|text| text.chars().count()).max().unwrap_or(0)
}

/// Draws `chart` and returns its height.
pub fn draw_bar_chart(writer: &mut SvgWriter, chart: &BarChart) -> f64 {
    let text_rows: Vec<&Vec<String>> =
        std::iter::once(&chart.headings).chain(chart.rows.iter().map(|bar| &bar.cells)).collect();
    let mut left = LEFT_MARGIN;
    for column in 0..text_rows.iter().map(|cells| cells.len()).max().unwrap_or(0) {
        for (row, cells) in text_rows.iter().enumerate() {
            let text = cells.get(column).map_or("", String::as_str);
            writer.draw_label((left, LINE_HEIGHT * row as f64 + TEXT_BASELINE), TextLayout::Start, text);
        }
        left += CHARACTER_WIDTH * (measure_longest(text_rows.iter().filter_map(|cells| cells.get(column))) + 2) as f64;
    }

    let [min, max] = chart.compute_range();
    let area_width = (writer.width - left - RIGHT_MARGIN).max(MIN_BAR_AREA_WIDTH);
    let to_pixel_x = |value: f64| left + area_width * (value - min) / (max - min);
    for (row, bar) in chart.rows.iter().enumerate().filter(|(_, bar)| bar.value.is_finite()) {
        let y = LINE_HEIGHT * (row + 1) as f64;
        let length = (to_pixel_x(bar.value) - to_pixel_x(0.0)).abs();
        writer.draw_rectangle([to_pixel_x(bar.value.min(0.0)), y + 2.0, length, BAR_HEIGHT], bar.style, BAR_OPACITY);
        if let Some(expected) = bar.expected {
            writer.draw_rectangle([to_pixel_x(expected) - 1.0, y, 2.0, BAR_HEIGHT + 4.0], StyleRole::Plain, 1.0);
        }
    }
    LINE_HEIGHT * (chart.rows.len() + 2) as f64
}

/// Draws `heat_map` and returns its height.
pub fn draw_heat_map(writer: &mut SvgWriter, heat_map: &HeatMap) -> f64 {
    let HeatMap { row_labels, column_labels, values, range, is_surface } = heat_map;
    let left = CHARACTER_WIDTH * (measure_longest(row_labels).min(MAX_ROW_LABEL_LENGTH) + 2) as f64;
    let cell_width = ((writer.width - left - RIGHT_MARGIN) / column_labels.len().max(1) as f64).min(MAX_CELL_WIDTH);
    let label_width = CHARACTER_WIDTH * (measure_longest(column_labels) + 1) as f64;
    let columns_per_label = ((label_width / cell_width).ceil() as usize).max(1);
    for (column, label) in column_labels.iter().enumerate().step_by(columns_per_label) {
        writer.draw_label((left + cell_width * (column as f64 + 0.5), TEXT_BASELINE), TextLayout::Middle, label);
    }
    let max_opacity = if *is_surface { 1.0 } else { MAX_LABELED_CELL_OPACITY };
    for (row, (label, row_values)) in row_labels.iter().zip(values).enumerate() {
        let y = LINE_HEIGHT * (row + 1) as f64;
        let baseline = y + TEXT_BASELINE + 1.0;
        writer.draw_label((left - 6.0, baseline), TextLayout::End, label);
        for (column, &value) in row_values.iter().enumerate() {
            let x = left + cell_width * column as f64;
            let (intensity, style) = compute_shade(value, *range);
            writer.draw_rectangle([x, y, cell_width, LINE_HEIGHT], style, max_opacity * intensity);
            if !is_surface && cell_width > MIN_LABELED_CELL_WIDTH {
                writer.draw_label((x + cell_width / 2.0, baseline), TextLayout::Middle, &format_decimal(value, 2));
            }
        }
    }
    LINE_HEIGHT * (row_labels.len() + 2) as f64
}
