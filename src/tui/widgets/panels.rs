//! Arranges several panels in a stack, in columns or in a grid.

use std::rc::Rc;

use ratatui::layout::{Constraint, Layout, Rect};

use super::context::RenderContext;
use super::figure::{HeightRange, compute_height_range, draw_figure};
use crate::view::figure::{Panel, StyleRole};

/// The minimum width of a panel without a border.
pub const MIN_PANEL_WIDTH: u16 = 38;
const MIN_GRID_CELL_WIDTH: u16 = 39;
const MIN_GRID_CELL_HEIGHT: u16 = 8;

/// Splits `area` into `count` columns of equal width that are `spacing` apart.
pub fn split_into_columns(area: Rect, count: usize, spacing: u16) -> Rc<[Rect]> {
    Layout::horizontal(vec![Constraint::Fill(1); count]).spacing(spacing).split(area)
}

/// Draws `panel` below its title, without a border. Returns the clamped `scroll_offset`.
fn draw_panel(context: &mut RenderContext, panel: &Panel, scroll_offset: usize) -> usize {
    context.draw_heading(0, &panel.title);
    draw_figure(&mut context.skip_rows(u16::from(!panel.title.is_empty())), &panel.figure, scroll_offset)
}

/// Returns the heights of the leading panels that fit in `available_height`, which include at least the first.
/// Spare rows are distributed evenly, up to each panel's maximum plus one blank row.
fn allocate_heights(ranges: &[HeightRange], available_height: u16) -> Vec<u16> {
    let mut heights: Vec<u16> = Vec::new();
    let mut total_height = 0;
    for range in ranges {
        if !heights.is_empty() && total_height + range.min > available_height {
            break;
        }
        heights.push(range.min);
        total_height += range.min;
    }
    loop {
        let previous_total_height = total_height;
        for (height, range) in heights.iter_mut().zip(ranges) {
            if *height <= range.max && total_height < available_height {
                *height += 1;
                total_height += 1;
            }
        }
        if total_height == previous_total_height {
            return heights;
        }
    }
}

/// Draws the leading panels that fit, one below another. Returns their number.
pub fn draw_panel_stack(context: &mut RenderContext, panels: &[Panel]) -> usize {
    let width = context.area.width;
    let measure_with_title = |panel: &Panel| {
        let range = compute_height_range(&panel.figure, width);
        HeightRange { min: range.min + 1, max: range.max + 1 }
    };
    let ranges: Vec<HeightRange> = panels.iter().map(measure_with_title).collect();
    let heights = allocate_heights(&ranges, context.area.height);
    let mut y = 0;
    for ((panel, range), &height) in panels.iter().zip(&ranges).zip(&heights) {
        draw_panel(&mut context.select_region(0, y, width, height.min(range.max)), panel, 0);
        y += height;
    }
    heights.len()
}

/// Draws a page of panels in one or two columns, and returns the clamped `scroll_offset`. The offset counts panels,
/// or rows if there is only one panel.
pub fn draw_panel_page(context: &mut RenderContext, panels: &[Panel], scroll_offset: usize) -> usize {
    let mut context = context.add_margins(1, 1);
    if let [panel] = panels {
        return draw_panel(&mut context, panel, scroll_offset);
    }
    let scroll_offset = scroll_offset.min(panels.len().saturating_sub(1));
    let mut remaining_panels = &panels[scroll_offset..];
    let column_count = if context.area.width >= 3 * MIN_PANEL_WIDTH { 2 } else { 1 };
    for (column_index, area) in split_into_columns(context.area, column_count, 3).iter().enumerate() {
        let panel_count = remaining_panels.len().div_ceil(column_count - column_index);
        let drawn_count = draw_panel_stack(&mut context.clip_to(*area), &remaining_panels[..panel_count]);
        remaining_panels = &remaining_panels[drawn_count..];
    }
    if !remaining_panels.is_empty() {
        context.draw_corner_label(&format!(" ↓ {} more", remaining_panels.len()), StyleRole::Accent);
    }
    scroll_offset
}

/// Draws one page of a grid of bordered panels, and returns the page count. `page_index` wraps around.
pub fn draw_panel_grid(context: &mut RenderContext, panels: &[Panel], page_index: usize) -> usize {
    let max_column_count = if panels.len() > 4 { 3 } else { 2 };
    let column_count = usize::from(context.area.width / MIN_GRID_CELL_WIDTH).clamp(1, max_column_count);
    let panels_per_page = column_count * usize::from(context.area.height / MIN_GRID_CELL_HEIGHT).max(1);
    let page_count = panels.len().div_ceil(panels_per_page);
    let Some(page) = panels.chunks(panels_per_page).nth(page_index % page_count.max(1)) else { return 0 };
    let rows = page.chunks(column_count);
    let row_areas = Layout::vertical(vec![Constraint::Fill(1); rows.len()]).split(context.area);
    for (row, row_area) in rows.zip(row_areas.iter()) {
        for (panel, area) in row.iter().zip(split_into_columns(*row_area, row.len(), 0).iter()) {
            draw_figure(&mut context.clip_to(*area).draw_border(&panel.title), &panel.figure, 0);
        }
    }
    page_count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocates_spare_rows_evenly_to_the_panels_that_fit() {
        let ranges = [HeightRange { min: 3, max: 3 }, HeightRange { min: 8, max: 15 }, HeightRange { min: 8, max: 15 }];
        assert_eq!(allocate_heights(&ranges, 2), [3]);
        assert_eq!(allocate_heights(&ranges, 18), [4, 14]);
        assert_eq!(allocate_heights(&ranges, 25), [4, 11, 10]);
        assert_eq!(allocate_heights(&ranges, 100), [4, 16, 16]);
    }
}
