//! Draws a heat map: a matrix with one row per entry, or a surface that is scaled to the available area.

use super::context::{RenderContext, measure_width};
use super::symbols::get_shade_symbol;
use crate::view::figure::{HeatMap, StyleRole, compute_shade};
use crate::view::format::format_decimal;

const MAX_CELL_WIDTH: usize = 5;
/// The cell width from which a matrix prints its values.
const MIN_LABELED_CELL_WIDTH: usize = 4;

/// Returns the number of rows of `heat_map`, including its header.
pub fn count_rows(heat_map: &HeatMap) -> usize {
    heat_map.row_labels.len() + 1
}

/// Draws `heat_map`. A matrix skips its first `scroll_offset` rows.
pub fn draw_heat_map(context: &mut RenderContext, heat_map: &HeatMap, scroll_offset: usize) {
    let HeatMap { row_labels, column_labels, is_surface, .. } = heat_map;
    let max_label_width = row_labels.iter().map(|label| measure_width(label)).max().unwrap_or(0);
    let left = max_label_width.min(context.area.width / 3) + 1;
    let available_width = usize::from(context.area.width.saturating_sub(left));
    let height = usize::from(context.area.height.saturating_sub(1));
    let cell_width = (available_width / column_labels.len().max(1)).clamp(1, MAX_CELL_WIDTH);
    let width = if *is_surface { available_width } else { available_width.min(cell_width * column_labels.len()) };
    let to_column_index = |x: usize| x * column_labels.len() / width;

    let mut next_free_x = 0;
    for x in (0..width).filter(|&x| x == 0 || to_column_index(x) != to_column_index(x - 1)) {
        let (label, start) = (&column_labels[to_column_index(x)], left + x as u16);
        if start >= next_free_x && start + measure_width(label) <= context.area.width {
            next_free_x = context.draw_text(start, 0, label, StyleRole::Faint) + 1;
        }
    }

    let prints_values = !is_surface && cell_width >= MIN_LABELED_CELL_WIDTH;
    for offset in 0..height {
        // A surface is sampled at the center of each terminal row.
        let row_index =
            if *is_surface { (2 * offset + 1) * row_labels.len() / (2 * height) } else { offset + scroll_offset };
        let Some((label, values)) = row_labels.get(row_index).zip(heat_map.values.get(row_index)) else { continue };
        let y = offset as u16 + 1;
        context.draw_truncated_text(0, y, label, left - 1, StyleRole::Plain);
        for x in 0..width {
            let (value, index_in_cell) = (values[to_column_index(x)], x % cell_width);
            // The last column of a cell always shows the shade.
            let is_digit_column = prints_values && index_in_cell + 1 < cell_width;
            if is_digit_column && let Some(digit) = format_cell_value(value).chars().nth(index_in_cell) {
                context.draw_symbol(left + x as u16, y, digit, StyleRole::Plain);
            } else {
                let (intensity, role) = compute_shade(value, heat_map.range);
                context.draw_symbol(left + x as u16, y, get_shade_symbol(intensity), role);
            }
        }
    }
    if !is_surface {
        context.draw_overflow_label(count_rows(heat_map) - scroll_offset);
    }
}

/// Formats a correlation without its leading zero.
fn format_cell_value(value: f64) -> String {
    if value >= 0.995 { "1.0".to_owned() } else { format_decimal(value, 2).replace("0.", ".") }
}
