//! The inspector, docked next to a page or full-screen.

use ratatui::layout::{Constraint, Layout};

use crate::tui::widgets::panels::{MIN_PANEL_WIDTH, draw_panel_grid, draw_panel_stack, split_into_columns};
use crate::tui::widgets::{RenderContext, wrap_lines};
use crate::view::figure::{Figure, Panel, StyleRole};
use crate::view::inspect::Inspection;

const MAX_COLUMN_COUNT: usize = 4;
const COLUMN_SPACING: u16 = 2;
/// The height from which the text and the panels are side by side.
const MIN_SIDE_BY_SIDE_HEIGHT: u16 = 5;
/// The most rows that the text takes above the panels.
const MAX_TEXT_HEIGHT: usize = 12;
const MIN_PANEL_COLUMN_HEIGHT: u16 = 4;
/// The height from which a column of panels takes one panel more than an even distribution would give it.
const TALL_COLUMN_HEIGHT: u16 = 21;

/// Draws `inspection` in a border: its text, then the panels that fit beside or below it.
pub fn draw_docked(context: &mut RenderContext, inspection: Option<&Inspection>) {
    let mut interior = context.draw_border(inspection.map_or("", |inspection| &inspection.title));
    let Some(Inspection { lines, panels, .. }) = inspection else { return };
    let mut context = interior.add_margins(1, 1);
    let area = context.area;
    let column_count = usize::from(area.width / (MIN_PANEL_WIDTH - 1)).min(1 + panels.len()).min(MAX_COLUMN_COUNT);
    let panel_column_count = column_count.saturating_sub(1).max(1);
    let [text_area, panel_area] = if column_count >= 2 && area.height >= MIN_SIDE_BY_SIDE_HEIGHT {
        let widths = [Constraint::Fill(1), Constraint::Fill(panel_column_count as u16)];
        Layout::horizontal(widths).spacing(COLUMN_SPACING).areas(area)
    } else {
        let text_height = wrap_lines(lines, area.width).len().min(MAX_TEXT_HEIGHT) as u16;
        Layout::vertical([Constraint::Length(text_height + 1), Constraint::Fill(1)]).areas(area)
    };
    context.clip_to(text_area).draw_lines(&wrap_lines(lines, text_area.width));
    if panel_area.height < MIN_PANEL_COLUMN_HEIGHT {
        return;
    }

    let extra_panel_count = usize::from(panel_area.height >= TALL_COLUMN_HEIGHT);
    let mut remaining_panels = panels.as_slice();
    for column_area in split_into_columns(panel_area, panel_column_count, COLUMN_SPACING).iter() {
        let max_panel_count = remaining_panels.len().div_ceil(panel_column_count) + extra_panel_count;
        let column_panels = &remaining_panels[..max_panel_count.min(remaining_panels.len())];
        let drawn_count = draw_panel_stack(&mut context.clip_to(*column_area), column_panels);
        remaining_panels = &remaining_panels[drawn_count..];
    }
}

/// Draws the title and the text of `inspection` above page `page_index` of its panels.
pub fn draw_full_screen(context: &mut RenderContext, inspection: &Inspection, page_index: usize) {
    context.draw_heading(1, &inspection.title);
    let width = context.area.width.saturating_sub(2);
    let has_short_lines = inspection.lines.iter().all(|line| line.text.chars().count() < usize::from(width));
    let column_count: u16 = if has_short_lines && width >= 2 * MIN_PANEL_WIDTH { 2 } else { 1 };
    let column_width = width / column_count;
    let lines = wrap_lines(&inspection.lines, column_width - (column_count - 1));
    let required_height = lines.len().div_ceil(column_count.into());
    let max_height = usize::from((context.area.height / 4).max(2));
    let text_height = required_height.clamp(1, max_height) as u16;
    for (column_index, column_lines) in (0..column_count).zip(lines.chunks(text_height.into())) {
        context.select_region(1 + column_index * column_width, 1, column_width, text_height).draw_lines(column_lines);
    }

    let mut panels = inspection.panels.clone();
    if required_height > max_height {
        panels.push(Panel::new("Full text", Figure::Text(inspection.lines.clone())));
    }
    let page_count = draw_panel_grid(&mut context.skip_rows(text_height + 1), &panels, page_index);
    if page_count > 1 {
        let hint = format!(" v: more panels ({}/{page_count}) ", page_index % page_count + 1);
        context.draw_text_ending_at(context.area.width, 0, &hint, StyleRole::Accent);
    }
}
