//! Draws a plot with its axes, its legend and a highlighted point.

use super::canvas::{Canvas, get_dash_pattern};
use super::context::{RenderContext, measure_width};
use crate::view::figure::{Plot, Shape, StyleRole};

const ROWS_PER_Y_TICK: u16 = 2;
const COLUMNS_PER_X_TICK: u16 = 9;
/// The height from which a row is reserved for the legend.
const MIN_HEIGHT_WITH_LEGEND: u16 = 5;

/// A data point to mark and to label.
pub struct HighlightedPoint {
    pub point: (f64, f64),
    pub label: String,
}

/// Draws `plot`, or nothing if there is no space for its data area.
pub fn draw_plot(context: &mut RenderContext, plot: &Plot, highlight: Option<&HighlightedPoint>) {
    let has_labels = !plot.y.label.is_empty() || plot.layers.iter().any(|layer| !layer.label.is_empty());
    let has_legend = has_labels && context.area.height >= MIN_HEIGHT_WITH_LEGEND;
    let top = u16::from(has_legend);
    let height = context.area.height.saturating_sub(top + 1);
    let y_ticks = plot.y.compute_ticks(usize::from(height / ROWS_PER_Y_TICK).clamp(2, 6));
    let tick_label_width = y_ticks.iter().map(|(_, label)| measure_width(label)).max().unwrap_or(0);
    let left = tick_label_width + 1;
    let width = context.area.width.saturating_sub(left);
    if width == 0 || height == 0 {
        return;
    }

    let canvas = Canvas::new(plot, width, height);
    for (column, row, symbol, role) in canvas.iter_symbols() {
        context.draw_symbol(left + column, top + row, symbol, role);
    }
    for y in top..top + height {
        context.draw_symbol(left - 1, y, '│', StyleRole::Faint);
    }
    for (value, label) in &y_ticks {
        let text = format!("{label:>0$}┤", usize::from(tick_label_width));
        context.draw_text(0, top + canvas.to_cell((0.0, *value)).1, &text, StyleRole::Faint);
    }
    draw_x_axis(&mut context.skip_rows(top + height), plot, &canvas, left);
    if has_legend {
        draw_legend(context, plot);
    }
    if let Some(HighlightedPoint { point, label }) = highlight
        && (point.0 + point.1).is_finite()
    {
        let (column, row) = canvas.to_cell(*point);
        draw_highlight(context, left + column, top + row, label);
    }
}

/// Draws a marker at (`x`, `y`), with `label` on its right if it fits and on its left otherwise.
fn draw_highlight(context: &mut RenderContext, x: u16, y: u16, label: &str) {
    let label_width = measure_width(label);
    let (start, text) = if x + label_width + 2 < context.area.width {
        (x, format!("◆ {label}"))
    } else {
        (x.saturating_sub(label_width + 1), format!("{label} ◆"))
    };
    context.draw_styled_text(start, y, &text, u16::MAX, context.theme.tab.0);
}

/// Draws the axis line, the tick labels and the axis label on one row. The data area starts at column `left`.
fn draw_x_axis(context: &mut RenderContext, plot: &Plot, canvas: &Canvas, left: u16) {
    context.draw_symbol(left - 1, 0, '└', StyleRole::Faint);
    for x in left..context.area.width {
        context.draw_symbol(x, 0, '─', StyleRole::Faint);
    }
    let axis_label = format!(" {}", plot.x.label);
    let axis_label_x = context.area.width.saturating_sub(measure_width(&axis_label));
    context.draw_text(axis_label_x, 0, &axis_label, StyleRole::Plain);
    let mut next_free_x = 0;
    for (value, label) in plot.x.compute_ticks(usize::from(context.area.width / COLUMNS_PER_X_TICK).clamp(2, 10)) {
        let x = left + canvas.to_cell((value, 0.0)).0;
        if x >= next_free_x && x + measure_width(&label) < axis_label_x {
            next_free_x = context.draw_text(x, 0, &format!("┴{label}"), StyleRole::Faint) + 1;
        }
    }
}

/// Draws the y axis label on the left of the first row, and the legend entries that fit on its right.
fn draw_legend(context: &mut RenderContext, plot: &Plot) {
    let start = context.draw_text(0, 0, &plot.y.label, StyleRole::Plain);
    let mut end = context.area.width;
    for layer in plot.layers.iter().rev().filter(|layer| !layer.label.is_empty()) {
        let symbol = match layer.shape {
            Shape::Marks(marker) => marker.to_string(),
            Shape::Rules => "┊".to_owned(),
            _ => get_dash_pattern(layer.style).legend_symbol.to_owned(),
        };
        let entry = format!(" {symbol} {}", layer.label);
        if start + measure_width(&entry) <= end {
            context.draw_text_ending_at(end, 0, &entry, layer.style);
            end = end.saturating_sub(measure_width(&entry) + 1);
        }
    }
}
