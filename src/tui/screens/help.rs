//! The help, which describes the columns of the current table and every command.

use crate::tui::commands::COMMANDS;
use crate::tui::state::{State, Viewport};
use crate::tui::widgets::RenderContext;
use crate::tui::widgets::figure::draw_figure;
use crate::view::figure::{Figure, Line, StyleRole};
use crate::view::table::Column;

/// The width of the column with the keys and the column names.
const TERM_WIDTH: usize = 15;
const MIN_LINE_WIDTH: usize = 30;

/// Draws the help, scrolled by `scroll_offset` rows.
pub fn draw_help(context: &mut RenderContext, state: &State, scroll_offset: usize) -> Viewport {
    let mut context = context.draw_border("Help");
    let line_width = usize::from(context.area.width).max(MIN_LINE_WIDTH);
    let mut lines = Vec::new();
    if let Some(table) = state.get_table() {
        lines.push(Line::new(StyleRole::Accent, " Columns"));
        // A column that is repeated for each replicate is described once.
        let mut columns: Vec<&Column> = table.columns.iter().collect();
        columns.dedup_by_key(|column| column.key.id);
        for column in columns {
            lines.extend(format_entry(&column.name, column.help, line_width));
        }
        lines.push(Line::new_plain(""));
    }
    lines.push(Line::new(StyleRole::Accent, " Keys"));
    for command in COMMANDS {
        let term = if command.keys.is_empty() { format!(":{}", command.name) } else { command.keys.to_owned() };
        lines.extend(format_entry(&term, command.help, line_width));
    }
    let scroll_offset = draw_figure(&mut context, &Figure::Text(lines), scroll_offset);
    Viewport::Help { scroll_offset, row_count: context.area.height.into() }
}

/// Formats `term` and its `description` with a hanging indent.
fn format_entry(term: &str, description: &str, line_width: usize) -> Vec<Line> {
    let (text, indent) = (format!(" {term:<TERM_WIDTH$} {description}"), " ".repeat(TERM_WIDTH + 2));
    let options = textwrap::Options::new(line_width).subsequent_indent(&indent);
    textwrap::wrap(&text, options).into_iter().map(Line::new_plain).collect()
}
