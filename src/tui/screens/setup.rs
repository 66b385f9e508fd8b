//! The Setup view: a summary above the sections, which flow into two panes on a wide terminal.

use ratatui::layout::Rect;
use ratatui::style::Modifier;

use crate::tui::state::{SetupState, State, Viewport};
use crate::tui::widgets::panels::split_into_columns;
use crate::tui::widgets::{RenderContext, measure_width, wrap_lines};
use crate::view::figure::{Line, StyleRole};
use crate::view::setup::{SetupRow, SetupSection, build_summary};

const MIN_WIDTH_FOR_TWO_PANES: u16 = 170;
const COLUMN_GAP: u16 = 2;
/// The width below which a column is not shrunk to make space for later ones.
const MIN_SHRUNK_WIDTH: u16 = 10;

/// One line of the scrolled area.
enum SetupLine<'a> {
    Blank,
    Heading(&'a SetupSection),
    /// The index counts the rows of all sections.
    Row(&'a SetupRow, usize),
}

/// Draws the view, or only its border until the directory has been read.
pub fn draw_setup(context: &mut RenderContext, state: &State) -> Option<Viewport> {
    let view = &state.views.setup;
    let interior = context.draw_border("Setup").area;
    let Some(setup) = &view.setup else {
        context.clip_to(interior).draw_text(1, 0, "Reading the directory...", StyleRole::Faint);
        return None;
    };
    let marks = if view.marked_samples.is_empty() {
        String::new()
    } else {
        format!("{} marked · ", view.marked_samples.len())
    };
    let position = format!(" {marks}{}/{} ", view.row_index + 1, view.iter_rows().count());
    context.add_margins(0, 1).draw_corner_label(&position, StyleRole::Faint);

    let mut context = context.clip_to(interior);
    let mut summary = build_summary(setup, &state.snapshot);
    if setup.has_proposal() && setup.save_error.is_none() {
        summary.insert(
            0,
            Line::new(StyleRole::Accent, "This setup is proposed. Press a to accept it, or Enter to correct a value."),
        );
    }
    let mut summary = wrap_lines(&summary, context.area.width.saturating_sub(2));
    let max_summary_height = usize::from(context.area.height) * 2 / 5;
    if summary.len() > max_summary_height {
        summary.truncate(max_summary_height);
        summary.push(Line::new(StyleRole::Faint, "…"));
    } else if !summary.is_empty() {
        summary.push(Line::new_plain(""));
    }
    context.add_margins(1, 1).draw_lines(&summary);
    Some(draw_sections(&mut context.skip_rows(summary.len() as u16), view))
}

/// Returns each line with the index of its section. Sections are separated only if all lines then fit `capacity`.
fn list_lines(view: &SetupState, capacity: usize) -> Vec<(usize, SetupLine<'_>)> {
    let is_spaced = view.iter_rows().count() + 2 * view.sections.len() <= capacity + 1;
    let (mut lines, mut row_indices) = (Vec::new(), 0..);
    for (section_index, section) in view.sections.iter().enumerate() {
        let blank = (is_spaced && section_index > 0).then_some(SetupLine::Blank);
        let rows = section.rows.iter().zip(&mut row_indices).map(|(row, index)| SetupLine::Row(row, index));
        let section_lines = blank.into_iter().chain([SetupLine::Heading(section)]).chain(rows);
        lines.extend(section_lines.map(|line| (section_index, line)));
    }
    lines
}

fn draw_sections(context: &mut RenderContext, view: &SetupState) -> Viewport {
    let pane_count = if context.area.width >= MIN_WIDTH_FOR_TWO_PANES { 2 } else { 1 };
    let pane_height = usize::from(context.area.height).max(1);
    let capacity = pane_count * pane_height;
    let lines = list_lines(view, capacity);
    let is_selected = |line: &SetupLine| matches!(line, SetupLine::Row(_, index) if *index == view.row_index);
    let cursor_line = lines.iter().position(|(_, line)| is_selected(line)).unwrap_or(0);
    let scroll_offset = (view.scroll_offset.min(cursor_line.saturating_sub(1)))
        .max((cursor_line + 1).saturating_sub(capacity))
        .min(lines.len().saturating_sub(capacity));

    let visible_lines = &lines[scroll_offset..];
    let panes = split_into_columns(context.area, if lines.len() > pane_height { pane_count } else { 1 }, 1);
    let widths: Vec<Vec<u16>> = view.sections.iter().map(|section| fit_widths(section, panes[0].width)).collect();
    for (pane_index, (area, pane_lines)) in panes.iter().zip(visible_lines.chunks(pane_height)).enumerate() {
        let mut pane = context.clip_to(*area);
        for (y, (section_index, line)) in (0..).zip(pane_lines) {
            let mut line_context = pane.select_region(0, y, area.width, 1);
            let widths = &widths[*section_index];
            match line {
                SetupLine::Blank => {}
                SetupLine::Heading(section) => draw_heading(&mut line_context, section, widths),
                // The heading of a section that has scrolled out of view replaces the first line.
                SetupLine::Row(..) if (pane_index, y) == (0, 0) && !is_selected(line) => {
                    draw_heading(&mut line_context, &view.sections[*section_index], widths);
                }
                SetupLine::Row(row, _) => draw_row(&mut line_context, view, row, widths, is_selected(line)),
            }
        }
    }
    Viewport::Setup { scroll_offset, row_count: capacity }
}

/// Returns the width of each column. The widest are shrunk until a quarter of `pane_width` is left for the last.
fn fit_widths(section: &SetupSection, pane_width: u16) -> Vec<u16> {
    let widths = section.compute_widths(|text| measure_width(text).min(pane_width).into());
    let mut widths: Vec<u16> = widths.into_iter().map(|width| width as u16).collect();
    while widths.iter().map(|width| width + COLUMN_GAP).sum::<u16>() > pane_width * 3 / 4
        && let Some(widest) = widths.iter_mut().max().filter(|width| **width > MIN_SHRUNK_WIDTH)
    {
        *widest -= 1;
    }
    widths
}

/// Yields the offset and the maximum width of each of `cell_count` cells. The last extends to the edge.
fn iter_cell_bounds(widths: &[u16], cell_count: usize) -> impl Iterator<Item = (u16, u16)> {
    (0..cell_count).map(move |index| {
        let x = 1 + widths[..index].iter().map(|width| width + COLUMN_GAP).sum::<u16>();
        (x, if index + 1 == cell_count { u16::MAX } else { widths[index] })
    })
}

fn draw_heading(context: &mut RenderContext, section: &SetupSection, widths: &[u16]) {
    let style = context.theme.get_style(StyleRole::Plain).patch(context.theme.heading.0);
    for (header, (x, max_width)) in section.headers.iter().zip(iter_cell_bounds(widths, section.headers.len())) {
        // The title is outdented, so that it differs from a row without colours too.
        let (x, max_width) = if x == 1 { (0, max_width.saturating_add(1)) } else { (x, max_width) };
        context.draw_styled_text(x, 0, header, max_width, style);
    }
}

/// The selected field is in brackets, which occupy the gaps beside it.
fn draw_row(context: &mut RenderContext, view: &SetupState, row: &SetupRow, widths: &[u16], is_selected: bool) {
    let selected_cell = view.get_selected_field().filter(|_| is_selected).map(|(cell_index, _)| *cell_index);
    for (index, (cell, (x, max_width))) in row.cells.iter().zip(iter_cell_bounds(widths, row.cells.len())).enumerate() {
        let mut style = context.theme.get_style(cell.style);
        if selected_cell == Some(index) {
            style = style.add_modifier(Modifier::UNDERLINED);
        }
        let end = context.draw_styled_text(x, 0, &cell.text, max_width, style);
        if selected_cell == Some(index) && index > 0 {
            context.draw_symbol(x - 1, 0, '[', StyleRole::Accent);
            context.draw_symbol(end, 0, ']', StyleRole::Accent);
        }
    }
    if is_selected {
        context.draw_symbol(0, 0, '▸', StyleRole::Accent);
        context.buffer.set_style(Rect { height: 1, ..context.area }, context.theme.cursor.0);
    }
    if row.get_sample_name().is_some_and(|name| view.marked_samples.contains(name)) {
        context.draw_symbol(0, 0, '●', StyleRole::Warning);
    }
}
