//! Draws a horizontal bar chart with text columns on its left.

use super::context::{RenderContext, measure_width};
use crate::view::figure::{Bar, BarChart, StyleRole};

/// Returns the number of rows of `chart`, including its header.
pub fn count_rows(chart: &BarChart) -> usize {
    chart.rows.len() + usize::from(!chart.headings.is_empty())
}

/// Draws `chart` without its first `scroll_offset` bars.
pub fn draw_bar_chart(context: &mut RenderContext, chart: &BarChart, scroll_offset: usize) {
    let bars = &chart.rows[scroll_offset.min(chart.rows.len())..];
    let header_height = u16::from(!chart.headings.is_empty());
    let left = draw_text_columns(context, &chart.headings, bars);

    let [min_value, max_value] = chart.compute_range();
    let bar_width = f64::from(context.area.width.saturating_sub(left + 1));
    let to_column = |value: f64| left + (bar_width * (value - min_value) / (max_value - min_value)).round() as u16;
    let has_zero_line = min_value < 0.0;
    for (y, bar) in (header_height..context.area.height).zip(bars) {
        // A positive bar starts to the right of the zero line.
        let shift = u16::from(has_zero_line && bar.value > 0.0);
        for x in to_column(bar.value.min(0.0))..to_column(bar.value.max(0.0)) {
            context.draw_symbol(x + shift, y, '▬', bar.style);
        }
        if let Some(marker_value) = bar.expected.or(has_zero_line.then_some(0.0)) {
            context.draw_symbol(to_column(marker_value), y, '│', StyleRole::Plain);
        }
    }
    context.draw_overflow_label(bars.len() + usize::from(header_height));
}

/// Left-aligns the first column and right-aligns the others. Returns the column at which the bars start.
fn draw_text_columns(context: &mut RenderContext, headings: &[String], bars: &[Bar]) -> u16 {
    let header = (!headings.is_empty()).then_some((headings, StyleRole::Faint));
    let body = bars.iter().map(|bar| (bar.cells.as_slice(), StyleRole::Plain));
    let rows: Vec<(&[String], StyleRole)> = header.into_iter().chain(body).take(context.area.height.into()).collect();
    let column_count = rows.iter().map(|(cells, _)| cells.len()).max().unwrap_or(0);
    let max_column_width = context.area.width * 2 / 5;

    let mut left = 0;
    for column_index in 0..column_count {
        let cell_widths = rows.iter().filter_map(|(cells, _)| cells.get(column_index)).map(|text| measure_width(text));
        let column_width = cell_widths.max().unwrap_or(0).min(max_column_width);
        if column_width == 0 {
            continue;
        }
        for (y, (cells, role)) in (0..).zip(&rows) {
            let Some(text) = cells.get(column_index) else { continue };
            let x = if column_index == 0 { 0 } else { left + column_width.saturating_sub(measure_width(text)) };
            context.draw_truncated_text(x, y, text, column_width, *role);
        }
        left += column_width + 1;
    }
    left
}
