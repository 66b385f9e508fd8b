//! Lays out the columns of a table, and draws its visible rows.

use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::context::{RenderContext, measure_width};
use super::table_cell::{draw_cell, measure_cell};
use crate::view::ItemKey;
use crate::view::figure::StyleRole;
use crate::view::query::Query;
use crate::view::table::{Column, ColumnFormat, ViewTable};

const COLUMN_GAP: u16 = 2;
const MAX_COLUMN_WIDTH: u16 = 200;
/// The width below which a text column is not shrunk to make space for others.
const MIN_SHRUNK_TEXT_WIDTH: u16 = 12;
/// The width from which a text column at the right edge is truncated instead of hidden.
const MIN_PARTIAL_TEXT_WIDTH: u16 = 6;
/// Column widths are measured on this many leading rows, and on as many evenly spaced rows.
const WIDTH_SAMPLE_SIZE: usize = 150;

/// Returns the preferred width of each column. A fixed sample of `rows` keeps the widths constant while scrolling.
pub fn compute_column_widths(table: &ViewTable, rows: &[u32]) -> Vec<u16> {
    let spaced_rows = rows.iter().rev().step_by(rows.len() / WIDTH_SAMPLE_SIZE + 1);
    let sampled_rows: Vec<u32> = rows.iter().take(WIDTH_SAMPLE_SIZE).chain(spaced_rows).copied().collect();
    let measure_column = |column: &Column| {
        let max_cell_width = sampled_rows.iter().map(|&row| measure_cell(column, row as usize)).max().unwrap_or(0);
        max_cell_width.max(measure_width(&column.name)).min(MAX_COLUMN_WIDTH)
    };
    table.columns.iter().map(measure_column).collect()
}

/// The scroll offsets of a table.
#[derive(Debug, Clone, Copy, Default)]
pub struct TableScroll {
    first_row_index: usize,
    /// The index of the column that follows column 0, which does not scroll.
    first_column_index: usize,
}

/// The horizontal position of a visible column.
struct ColumnLayout {
    index: usize,
    x: u16,
    width: u16,
}

/// A table with its cursor and its marks.
pub struct TableWidget<'a> {
    pub table: &'a ViewTable,
    /// The source rows after filtering and sorting.
    pub rows: &'a [u32],
    /// The result of [`compute_column_widths`].
    pub column_widths: &'a [u16],
    pub query: &'a Query,
    pub cursor_index: usize,
    pub column_index: usize,
    pub marked_keys: &'a [ItemKey],
}

impl TableWidget<'_> {
    /// Draws the table, changing `scroll` as little as possible to keep the cursor visible. Returns the new offsets
    /// and the number of rows that fit.
    pub fn draw_table(&self, context: &mut RenderContext, scroll: TableScroll) -> (TableScroll, usize) {
        let row_count = usize::from(context.area.height.saturating_sub(1)).max(1);
        let first_row_index = scroll
            .first_row_index
            .clamp((self.cursor_index + 1).saturating_sub(row_count), self.cursor_index)
            .min(self.rows.len().saturating_sub(row_count));
        let (first_column_index, columns) =
            self.scroll_to_selected_column(context.area.width.saturating_sub(1), scroll.first_column_index);

        self.draw_header(context, &columns, first_column_index);
        for (y, index) in (1..context.area.height).zip(first_row_index..self.rows.len()) {
            self.draw_row(context, y, index, &columns);
        }
        if self.rows.is_empty() {
            let has_filter = !self.query.filter.is_empty();
            let message = if has_filter { "No row matches the filter. Esc clears it." } else { "No rows." };
            context.draw_text(1, 1, message, StyleRole::Faint);
        }
        (TableScroll { first_row_index, first_column_index }, row_count)
    }

    /// A refresh can remove columns, so `column_index` may be out of range.
    fn get_selected_column_index(&self) -> usize {
        self.column_index.min(self.column_widths.len() - 1)
    }

    /// Returns the first scrolled column at which the selected column is visible, and the layout from there.
    fn scroll_to_selected_column(&self, available_width: u16, first_index: usize) -> (usize, Vec<ColumnLayout>) {
        let (widths, selected_index) = (self.shrink_text_columns(available_width), self.get_selected_column_index());
        let mut first_index = first_index.clamp(1, selected_index.max(1));
        loop {
            let columns = self.compute_layout(&widths, available_width, first_index);
            if first_index >= selected_index || columns.iter().any(|column| column.index == selected_index) {
                return (first_index, columns);
            }
            first_index += 1;
        }
    }

    /// Returns the column widths, with text columns limited to a fraction of `available_width` if the table is wider.
    fn shrink_text_columns(&self, available_width: u16) -> Vec<u16> {
        let total_width = self.column_widths.iter().fold(0_u16, |sum, width| sum.saturating_add(width + COLUMN_GAP));
        let mut widths = self.column_widths.to_vec();
        if total_width <= available_width {
            return widths;
        }
        for (index, (width, column)) in widths.iter_mut().zip(&self.table.columns).enumerate() {
            let max_width = match column.format {
                ColumnFormat::LongText => {
                    let unused_width = available_width.saturating_sub(total_width - *width);
                    let tenths = if index == 1 { 3 } else { 5 };
                    unused_width.max(available_width * tenths / 10)
                }
                ColumnFormat::Text => {
                    let tenths = if index == 0 { 3 } else { 2 };
                    (available_width * tenths / 10).max(MIN_SHRUNK_TEXT_WIDTH)
                }
                _ => continue,
            };
            *width = max_width.min(*width);
        }
        widths
    }

    /// Positions column 0, then the columns from `first_index` until one does not fit.
    fn compute_layout(&self, widths: &[u16], available_width: u16, first_index: usize) -> Vec<ColumnLayout> {
        let mut columns = Vec::new();
        let mut x: u16 = 1;
        for index in std::iter::once(0).chain(first_index..widths.len()) {
            let Some(remaining_width) = available_width.checked_sub(x) else { break };
            let can_truncate = self.table.columns[index].format.is_text() && remaining_width >= MIN_PARTIAL_TEXT_WIDTH;
            if widths[index] > remaining_width && !can_truncate {
                break;
            }
            columns.push(ColumnLayout { index, x, width: widths[index].min(remaining_width) });
            x = x.saturating_add(widths[index] + COLUMN_GAP);
        }
        columns
    }

    fn draw_header(&self, context: &mut RenderContext, columns: &[ColumnLayout], first_column_index: usize) {
        let theme = context.theme;
        let sort_order = self.query.sort_order.as_ref().or(self.table.sort_order.as_ref());
        for &ColumnLayout { index, x, width } in columns {
            let column = &self.table.columns[index];
            let style = if index == self.get_selected_column_index() {
                theme.get_style(StyleRole::Accent).add_modifier(Modifier::UNDERLINED)
            } else {
                theme.get_style(StyleRole::Plain)
            };
            let padding = if column.format.is_number() { width.saturating_sub(measure_width(&column.name)) } else { 0 };
            let end = context.draw_styled_text(x + padding, 0, &column.name, width, style.patch(theme.heading.0));
            if let Some(sort_order) = sort_order.filter(|sort_order| sort_order.column == column.key) {
                context.draw_symbol(end, 0, if sort_order.is_descending { '▼' } else { '▲' }, StyleRole::Accent);
            }
        }
        if columns.last().is_some_and(|column| column.index + 1 < self.column_widths.len()) {
            context.draw_symbol(context.area.width.saturating_sub(1), 0, '›', StyleRole::Accent);
        }
        if first_column_index > 1 {
            context.draw_symbol(0, 0, '‹', StyleRole::Accent);
        }
    }

    /// Draws `self.rows[index]` on row `y`, with an indicator in column 0 if it is excluded, selected or marked.
    fn draw_row(&self, context: &mut RenderContext, y: u16, index: usize, columns: &[ColumnLayout]) {
        let row = self.rows[index] as usize;
        let row_role = (self.table.row_style)(row);
        for layout in columns {
            let mut cell_context = context.select_region(layout.x, y, layout.width, 1);
            draw_cell(&mut cell_context, &self.table.columns[layout.index], row, row_role);
        }
        if row_role == StyleRole::Excluded {
            context.draw_symbol(0, y, '×', StyleRole::Warning);
        }
        if index == self.cursor_index {
            context.draw_symbol(0, y, '▸', StyleRole::Accent);
            context.buffer.set_style(Rect { y: context.area.y + y, height: 1, ..context.area }, context.theme.cursor.0);
        }
        if !self.marked_keys.is_empty() && self.marked_keys.contains(&(self.table.row_key)(row)) {
            context.draw_symbol(0, y, '●', StyleRole::Warning);
        }
    }
}
