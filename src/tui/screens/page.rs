//! The current page in its border, with the docked inspector.

use ratatui::layout::{Constraint, Layout, Rect};

use super::{inspector, locus};
use crate::model::text::format_thousands;
use crate::tui::page_builder::BuiltPage;
use crate::tui::state::{State, Viewport};
use crate::tui::widgets::panels::draw_panel_page;
use crate::tui::widgets::plot::{HighlightedPoint, draw_plot};
use crate::tui::widgets::table::TableWidget;
use crate::tui::widgets::{RenderContext, measure_width, wrap_lines};
use crate::view::figure::{Line, StyleRole};
use crate::view::table::ViewTable;
use crate::view::{Page, PageBody, Subject};

/// The height below which the inspector is hidden.
const MIN_HEIGHT_WITH_INSPECTOR: u16 = 18;
/// The width from which the inspector is docked on the right instead of at the bottom.
const MIN_WIDTH_FOR_SIDE_INSPECTOR: u16 = 120;
const MIN_INSPECTOR_WIDTH: u16 = 44;
const MAX_INSPECTOR_WIDTH: u16 = 70;
const MIN_INSPECTOR_HEIGHT: u16 = 9;
const MIN_INSPECTOR_HEIGHT_BELOW_LOCUS: u16 = 7;
const MIN_INSPECTOR_HEIGHT_BELOW_SAMPLES: u16 = 3;
/// The rows of a table page that hold the two borders and the header.
const TABLE_OVERHEAD_HEIGHT: usize = 3;

/// Draws the current page, or only its border until it is built.
pub fn draw_page(context: &mut RenderContext, state: &State) -> Option<Viewport> {
    let Some(page) = state.get_built_page() else {
        draw_page_border(context, state, 0);
        return None;
    };
    let [page_area, inspector_area] = split_main_area(context.area, state, page);
    inspector::draw_docked(&mut context.clip_to(inspector_area), state.get_inspection());
    let mut page_context = context.clip_to(page_area);
    let mut context = draw_page_border(&mut page_context, state, page.query_result.rows.len());
    match &*page.body {
        PageBody::Table(summary, table) => Some(draw_table_page(&mut context, state, page, summary, table)),
        PageBody::Scatter(scatter, _) => {
            let highlight = state
                .get_selected_row()
                .map(|(table, row)| HighlightedPoint { point: scatter.points[row], label: (table.row_key)(row).name });
            draw_plot(&mut context, page.scatter_plot.as_ref()?, highlight.as_ref());
            None
        }
        PageBody::Panels(panels) => {
            let scroll_offset = draw_panel_page(&mut context, panels, state.navigation.location.panel_offset);
            Some(Viewport::Panels { scroll_offset, row_count: context.area.height.into() })
        }
        PageBody::Locus(locus) => Some(locus::draw_locus(&mut context, locus, &state.views.locus)),
    }
}

/// Returns the areas of the page and of the inspector. The second is empty if the inspector is hidden.
fn split_main_area(area: Rect, state: &State, page: &BuiltPage) -> [Rect; 2] {
    let has_inspectable_item = matches!(*page.body, PageBody::Locus(_))
        || state.get_selected_key().is_some_and(|key| key.subject != Subject::Row);
    let shows_inspector =
        state.views.inspector.is_visible && has_inspectable_item && area.height >= MIN_HEIGHT_WITH_INSPECTOR;
    let inspector_height = match &*page.body {
        _ if !shows_inspector => 0,
        // The sample table is short and wide, and is used to monitor a live run, so it has priority.
        PageBody::Table(summary, _) if *state.get_page() == Page::Samples => {
            let summary_height = wrap_lines(summary, area.width.saturating_sub(3)).len();
            let page_height = summary_height + page.query_result.rows.len() + TABLE_OVERHEAD_HEIGHT;
            (usize::from(area.height).saturating_sub(page_height) as u16).max(MIN_INSPECTOR_HEIGHT_BELOW_SAMPLES)
        }
        PageBody::Locus(_) => (area.height / 3).max(MIN_INSPECTOR_HEIGHT_BELOW_LOCUS),
        _ if area.width >= MIN_WIDTH_FOR_SIDE_INSPECTOR => {
            let inspector_width = (area.width / 3).clamp(MIN_INSPECTOR_WIDTH, MAX_INSPECTOR_WIDTH);
            return Layout::horizontal([Constraint::Fill(1), Constraint::Length(inspector_width)]).areas(area);
        }
        _ => (area.height / 3).max(MIN_INSPECTOR_HEIGHT),
    };
    Layout::vertical([Constraint::Fill(1), Constraint::Length(inspector_height)]).areas(area)
}

/// Draws `summary` above `table`. The summary takes up to half of the height, or all that the table leaves unused.
fn draw_table_page(
    context: &mut RenderContext,
    state: &State,
    page: &BuiltPage,
    summary: &[Line],
    table: &ViewTable,
) -> Viewport {
    let (rows, table_state) = (&page.query_result.rows, state.get_table_state());
    let height = usize::from(context.area.height);
    let table_height = rows.len().max(1) + 1;
    let mut summary_lines = wrap_lines(summary, context.area.width.saturating_sub(1));
    summary_lines.truncate((height / 2).max(height.saturating_sub(table_height)));
    context.add_margins(1, 0).draw_lines(&summary_lines);

    let widget = TableWidget {
        table,
        rows,
        column_widths: &page.column_widths,
        query: &table_state.query,
        cursor_index: table_state.cursor_index,
        column_index: table_state.column_index,
        marked_keys: &state.marked_keys,
    };
    let (scroll, row_count) = widget.draw_table(&mut context.skip_rows(summary_lines.len() as u16), table_state.scroll);
    Viewport::Table { scroll, row_count }
}

/// Draws the border with its labels, and returns a context for its interior.
fn draw_page_border<'a>(context: &'a mut RenderContext, state: &State, row_count: usize) -> RenderContext<'a> {
    let interior = context.draw_border("").area;
    let mut border = context.add_margins(0, 1);
    let titles_end = draw_page_titles(&mut border, state);
    if state.is_contrast_specific() {
        let label = format!(" c: {} ", state.get_contrast_name());
        let x = border.area.width.saturating_sub(measure_width(&label)).max(titles_end);
        border.draw_text(x, 0, &label, StyleRole::Accent);
    }
    let status_labels = list_status_labels(state, row_count);
    if !status_labels.is_empty() {
        border.draw_corner_label(&format!(" {} ", status_labels.join(" · ")), StyleRole::Faint);
    }
    context.clip_to(interior)
}

/// Draws the titles of the tab's pages, or only the current title on a per-item page. Returns the end column.
fn draw_page_titles(context: &mut RenderContext, state: &State) -> u16 {
    let (theme, current_page) = (context.theme, state.get_page());
    let mut pages = state.navigation.location.tab.list_pages(&state.snapshot);
    if !pages.contains(current_page) {
        pages = vec![current_page.clone()];
    }
    let mut x = 1;
    for page in &pages {
        let (title, style) = if page == current_page {
            (format!("[{}]", page.get_title()), theme.get_style(StyleRole::Accent).patch(theme.heading.0))
        } else {
            (format!(" {} ", page.get_title()), theme.get_style(StyleRole::Faint))
        };
        x = context.draw_styled_text(x, 0, &title, u16::MAX, style);
    }
    x
}

/// Returns the filter, the number of marks and the cursor position, where they apply.
fn list_status_labels(state: &State, row_count: usize) -> Vec<String> {
    let table_state = state.get_table_state();
    let mut labels = Vec::new();
    if !table_state.query.filter.is_empty() {
        labels.push(format!("& {}", table_state.query.filter));
    }
    if !state.marked_keys.is_empty() {
        labels.push(format!("{} marked", state.marked_keys.len()));
    }
    if row_count > 0 {
        let row_number = table_state.cursor_index as u64 + 1;
        labels.push(format!("{}/{}", format_thousands(row_number), format_thousands(row_count as u64)));
    }
    labels
}
