//! Measures and draws one table cell: text, a number or a chart.

use super::context::{RenderContext, measure_width};
use super::symbols::{LOWER_BLOCKS, get_shade_symbol};
use crate::view::figure::{StyleRole, compute_shade};
use crate::view::table::{Cell, Column, ColumnFormat};

const STRIP_PLOT_WIDTH: u16 = 17;
const SHADE_WIDTH: u16 = 8;
/// The width reserved for a probability, or for the number beside a shade.
const NUMBER_WIDTH: u16 = 6;
/// The cell width from which a long identifier is truncated in the middle.
const MIN_MIDDLE_TRUNCATION_WIDTH: u16 = 12;
/// A signed number below this magnitude is displayed as 0.00, and is not colored.
const MIN_COLORED_MAGNITUDE: f64 = 0.005;

/// Returns the width that the cell of `column` in `row` needs.
pub fn measure_cell(column: &Column, row: usize) -> u16 {
    match (column.format, column.get_cell(row)) {
        (ColumnFormat::Strip(_), _) => STRIP_PLOT_WIDTH,
        (ColumnFormat::Heat(_), _) => SHADE_WIDTH + NUMBER_WIDTH,
        (_, Cell::Values(values)) => values.len() as u16,
        (ColumnFormat::Probability, _) => NUMBER_WIDTH,
        _ => measure_width(&column.get_text(row)),
    }
}

/// Draws the cell of `column` in `row`. A `row_role` other than `Plain` overrides the style of the value.
pub fn draw_cell(context: &mut RenderContext, column: &Column, row: usize, row_role: StyleRole) {
    match (column.get_cell(row), column.format) {
        (Cell::Text(text), _) => draw_text_cell(context, &text, row_role),
        (Cell::Number(value), format) => draw_number_cell(context, value, format, row_role),
        (Cell::Values(values), ColumnFormat::Strip(max_abs_value)) => {
            draw_strip_plot(context, &values, max_abs_value, row_role);
        }
        (Cell::Values(values), _) => draw_sparkline(context, &values, resolve_role(row_role, StyleRole::Accent)),
    }
}

fn resolve_role(row_role: StyleRole, value_role: StyleRole) -> StyleRole {
    if row_role == StyleRole::Plain { value_role } else { row_role }
}

/// Truncates an identifier in the middle, because identifiers differ in their suffixes, and other text at the end.
fn draw_text_cell(context: &mut RenderContext, text: &str, role: StyleRole) {
    let width = context.area.width;
    if measure_width(text) > width && width >= MIN_MIDDLE_TRUNCATION_WIDTH && !text.contains(' ') {
        let prefix_width = context.draw_truncated_text(0, 0, text, width / 3, role);
        let skipped_count = text.chars().count().saturating_sub(usize::from(width - prefix_width));
        context.draw_text(prefix_width, 0, &text.chars().skip(skipped_count).collect::<String>(), role);
    } else {
        context.draw_text(0, 0, text, role);
    }
}

fn draw_number_cell(context: &mut RenderContext, value: f64, format: ColumnFormat, row_role: StyleRole) {
    let value_role = match format {
        ColumnFormat::Signed if value.abs() >= MIN_COLORED_MAGNITUDE => StyleRole::from_sign(value),
        ColumnFormat::Heat(max_abs_value) => {
            let (intensity, role) = compute_shade(value, [-max_abs_value, max_abs_value]);
            for x in 0..context.area.width.saturating_sub(NUMBER_WIDTH) {
                context.draw_symbol(x, 0, get_shade_symbol(intensity), role);
            }
            role
        }
        _ => StyleRole::Plain,
    };
    context.draw_text_ending_at(context.area.width, 0, &format.format_value(value), resolve_role(row_role, value_role));
}

/// Draws `values` as points on an axis from `-max_abs_value` to `max_abs_value`. Coincident points are larger.
fn draw_strip_plot(context: &mut RenderContext, values: &[f32], max_abs_value: f64, row_role: StyleRole) {
    let center = STRIP_PLOT_WIDTH / 2;
    context.draw_symbol(center, 0, '┊', StyleRole::Faint);
    let mut point_counts = [0_u32; STRIP_PLOT_WIDTH as usize];
    for &value in values.iter().filter(|value| !value.is_nan()) {
        let scaled_value = (f64::from(value) / max_abs_value).clamp(-1.0, 1.0);
        point_counts[(f64::from(center) * (1.0 + scaled_value)).round() as usize] += 1;
    }
    for (x, point_count) in (0..).zip(point_counts).filter(|&(_, point_count)| point_count > 0) {
        let value_role =
            if x == center { StyleRole::Faint } else { StyleRole::from_sign(f64::from(x) - f64::from(center)) };
        context.draw_symbol(x, 0, if point_count > 1 { '●' } else { '•' }, resolve_role(row_role, value_role));
    }
}

fn draw_sparkline(context: &mut RenderContext, values: &[f32], role: StyleRole) {
    let max_value = values.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    for (x, value) in (0..).zip(values) {
        let eighths = ((8.0 * value / max_value).round() as usize).clamp(1, 8);
        context.draw_symbol(x, 0, LOWER_BLOCKS[eighths], role);
    }
}
