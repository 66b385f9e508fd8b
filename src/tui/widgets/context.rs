//! Clipped drawing of text and borders. Control characters in user text are replaced here.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};
use unicode_width::UnicodeWidthStr;

use crate::model::text::replace_control_characters;
use crate::tui::theme::Theme;
use crate::view::figure::{Line, StyleRole};

/// The upper bound of a measured width, which keeps sums of widths within `u16`.
const MAX_TEXT_WIDTH: usize = 4096;
const MIN_WRAP_WIDTH: u16 = 8;

/// Returns the number of terminal columns that `text` occupies.
pub fn measure_width(text: &str) -> u16 {
    replace_control_characters(text).width().min(MAX_TEXT_WIDTH) as u16
}

/// Wraps each of `lines` to `width` columns.
pub fn wrap_lines(lines: &[Line], width: u16) -> Vec<Line> {
    let mut wrapped_lines = Vec::new();
    for line in lines {
        let text = replace_control_characters(&line.text);
        let fragments = textwrap::wrap(&text, usize::from(width.max(MIN_WRAP_WIDTH)));
        wrapped_lines.extend(fragments.into_iter().map(|fragment| Line::new(line.style, fragment)));
    }
    wrapped_lines
}

/// A rectangle of a buffer. Coordinates are relative to its top left corner, and drawing is clipped to it.
pub struct RenderContext<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
    pub area: Rect,
}

impl<'a> RenderContext<'a> {
    /// Returns a context for all of `buffer`.
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme) -> Self {
        Self { area: buffer.area, buffer, theme }
    }

    /// Returns a context for the intersection with `area`, which is in buffer coordinates.
    pub fn clip_to(&mut self, area: Rect) -> RenderContext<'_> {
        RenderContext { buffer: self.buffer, theme: self.theme, area: area.intersection(self.area) }
    }

    /// Returns a context for a rectangle in relative coordinates.
    pub fn select_region(&mut self, x: u16, y: u16, width: u16, height: u16) -> RenderContext<'_> {
        self.clip_to(Rect::new(self.area.x + x, self.area.y + y, width, height))
    }

    /// Returns a context without the first `row_count` rows.
    pub fn skip_rows(&mut self, row_count: u16) -> RenderContext<'_> {
        let row_count = row_count.min(self.area.height);
        self.select_region(0, row_count, self.area.width, self.area.height - row_count)
    }

    /// Returns a context without the first `left` and the last `right` columns.
    pub fn add_margins(&mut self, left: u16, right: u16) -> RenderContext<'_> {
        self.select_region(left, 0, self.area.width.saturating_sub(left + right), self.area.height)
    }

    /// Draws one single-width character.
    pub fn draw_symbol(&mut self, x: u16, y: u16, symbol: char, role: StyleRole) {
        if x < self.area.width && y < self.area.height {
            self.buffer[(self.area.x + x, self.area.y + y)].set_char(symbol).set_style(self.theme.get_style(role));
        }
    }

    /// Draws `text`, truncated with an ellipsis to `max_width`. Returns the column after its end.
    pub fn draw_styled_text(&mut self, x: u16, y: u16, text: &str, max_width: u16, style: Style) -> u16 {
        let available_width = max_width.min(self.area.width.saturating_sub(x));
        if y >= self.area.height || available_width == 0 {
            return x;
        }
        let is_truncated = measure_width(text) > available_width;
        let text_width = usize::from(available_width - u16::from(is_truncated));
        let (left, top) = (self.area.x + x, self.area.y + y);
        let (mut end, _) = self.buffer.set_stringn(left, top, replace_control_characters(text), text_width, style);
        if is_truncated {
            (end, _) = self.buffer.set_stringn(end, top, "…", 1, style);
        }
        end - self.area.x
    }

    /// Draws `text`, truncated to `max_width`. Returns the column after its end.
    pub fn draw_truncated_text(&mut self, x: u16, y: u16, text: &str, max_width: u16, role: StyleRole) -> u16 {
        self.draw_styled_text(x, y, text, max_width, self.theme.get_style(role))
    }

    /// Draws `text`. Returns the column after its end.
    pub fn draw_text(&mut self, x: u16, y: u16, text: &str, role: StyleRole) -> u16 {
        self.draw_truncated_text(x, y, text, u16::MAX, role)
    }

    /// Draws `text` in the heading style on the first row. Returns the column after its end.
    pub fn draw_heading(&mut self, x: u16, text: &str) -> u16 {
        self.draw_styled_text(x, 0, text, u16::MAX, self.theme.heading.0)
    }

    /// Draws `text` so that it ends before column `end`.
    pub fn draw_text_ending_at(&mut self, end: u16, y: u16, text: &str, role: StyleRole) {
        self.draw_truncated_text(end.saturating_sub(measure_width(text)), y, text, end, role);
    }

    /// Draws `text` in the bottom right corner.
    pub fn draw_corner_label(&mut self, text: &str, role: StyleRole) {
        self.draw_text_ending_at(self.area.width, self.area.height.saturating_sub(1), text, role);
    }

    /// Draws the number of rows that do not fit, if `row_count` exceeds the height.
    pub fn draw_overflow_label(&mut self, row_count: usize) {
        if let hidden_count @ 1.. = row_count.saturating_sub(self.area.height.into()) {
            self.draw_corner_label(&format!(" +{hidden_count}"), StyleRole::Faint);
        }
    }

    /// Draws one line per row, from the top.
    pub fn draw_lines(&mut self, lines: &[Line]) {
        for (y, line) in (0..self.area.height).zip(lines) {
            self.draw_text(0, y, &line.text, line.style);
        }
    }

    /// Draws a border with an optional `title`, and returns a context for its interior.
    pub fn draw_border(&mut self, title: &str) -> RenderContext<'_> {
        let block = Block::bordered().border_type(BorderType::Rounded).border_style(self.theme.border.0);
        let interior = block.inner(self.area);
        block.render(self.area, self.buffer);
        if !title.is_empty() {
            // An explicit foreground color prevents the title from inheriting the border's.
            let text_style = self.theme.get_style(StyleRole::Plain);
            let title_style = text_style.patch(self.theme.heading.0).fg(text_style.fg.unwrap_or_default());
            self.draw_styled_text(1, 0, &format!(" {title} "), self.area.width.saturating_sub(2), title_style);
        }
        self.clip_to(interior)
    }
}
