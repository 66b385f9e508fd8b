//! Draws a figure of any kind, and reports the height that it needs.

use super::context::{RenderContext, wrap_lines};
use super::{bar_chart, heat_map, plot};
use crate::view::figure::{Figure, HeatMap};

const PLOT_HEIGHT: HeightRange = HeightRange { min: 7, max: 14 };
/// Caps on the heights that text and bar charts request, however many rows they have.
const LIST_HEIGHT_CAP: HeightRange = HeightRange { min: 9, max: 40 };
/// Caps on the heights that a matrix requests.
const MATRIX_HEIGHT_CAP: HeightRange = HeightRange { min: 17, max: 40 };

/// The number of rows that a figure requires, and the number that it can use.
#[derive(Debug, Clone, Copy)]
pub struct HeightRange {
    pub min: u16,
    pub max: u16,
}

/// Returns the heights of `figure` at the given `width`.
pub fn compute_height_range(figure: &Figure, width: u16) -> HeightRange {
    let (row_count, cap) = match figure {
        Figure::Plot(_) | Figure::HeatMap(HeatMap { is_surface: true, .. }) => return PLOT_HEIGHT,
        Figure::Text(lines) => (wrap_lines(lines, width).len(), LIST_HEIGHT_CAP),
        Figure::BarChart(chart) => (bar_chart::count_rows(chart), LIST_HEIGHT_CAP),
        Figure::HeatMap(heat_map) => (heat_map::count_rows(heat_map), MATRIX_HEIGHT_CAP),
    };
    let row_count = u16::try_from(row_count).unwrap_or(u16::MAX);
    HeightRange { min: row_count.min(cap.min), max: row_count.min(cap.max) }
}

/// Draws `figure`, scrolled by `scroll_offset` rows. Returns the offset after clamping it to the content.
pub fn draw_figure(context: &mut RenderContext, figure: &Figure, scroll_offset: usize) -> usize {
    let height = usize::from(context.area.height);
    let clamp_offset = |row_count: usize| scroll_offset.min(row_count.saturating_sub(height));
    match figure {
        Figure::Plot(plot) => {
            plot::draw_plot(context, plot, None);
            0
        }
        Figure::Text(lines) => {
            let lines = wrap_lines(lines, context.area.width);
            let offset = clamp_offset(lines.len());
            context.draw_lines(&lines[offset..]);
            offset
        }
        Figure::BarChart(chart) => {
            let offset = clamp_offset(bar_chart::count_rows(chart));
            bar_chart::draw_bar_chart(context, chart, offset);
            offset
        }
        Figure::HeatMap(heat_map) => {
            let offset = clamp_offset(heat_map::count_rows(heat_map));
            heat_map::draw_heat_map(context, heat_map, offset);
            offset
        }
    }
}
