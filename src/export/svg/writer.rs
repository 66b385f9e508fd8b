//! The SVG primitives: colors, text and rectangles.

use std::fmt::Write;

use crate::export::markup::escape_markup;
use crate::view::figure::StyleRole;

pub const LINE_HEIGHT: f64 = 18.0;
/// An estimate, since the viewer chooses the font.
pub const CHARACTER_WIDTH: f64 = 7.0;
pub const LEFT_MARGIN: f64 = 8.0;
pub const RIGHT_MARGIN: f64 = 20.0;

const SERIES_COLORS: [&str; 6] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];

/// Returns a gray or a color of the Okabe-Ito palette, which stays distinguishable under color blindness.
pub fn get_color(style: StyleRole) -> &'static str {
    match style {
        StyleRole::Plain => "#333333",
        StyleRole::Faint | StyleRole::Excluded => "#999999",
        StyleRole::Accent | StyleRole::Down => "#0072b2",
        StyleRole::Up | StyleRole::Error => "#d55e00",
        StyleRole::Good => "#009e73",
        StyleRole::Warning => "#e69f00",
        StyleRole::Series(index) => SERIES_COLORS[index % SERIES_COLORS.len()],
    }
}

/// The alignment and weight of text.
#[derive(Debug, Clone, Copy)]
pub enum TextLayout {
    Start,
    Middle,
    End,
    /// Like `Start`, in bold.
    Title,
}

/// The elements of a document. The y coordinates of its methods are relative to `top`.
pub struct SvgWriter {
    pub markup: String,
    pub width: f64,
    /// The y coordinate of the current figure.
    pub top: f64,
}

impl SvgWriter {
    /// Draws `text` with its anchor on the baseline at `(x, y)`.
    pub fn draw_text(&mut self, (x, y): (f64, f64), layout: TextLayout, style: StyleRole, text: &str) {
        let attributes = match layout {
            TextLayout::Start => r#"text-anchor="start""#,
            TextLayout::Middle => r#"text-anchor="middle""#,
            TextLayout::End => r#"text-anchor="end""#,
            TextLayout::Title => r#"text-anchor="start" font-weight="bold""#,
        };
        let (y, color, text) = (y + self.top, get_color(style), escape_markup(text));
        _ = writeln!(self.markup, r#"<text x="{x:.1}" y="{y:.1}" {attributes} fill="{color}">{text}</text>"#);
    }

    /// Draws `text` in [`StyleRole::Plain`].
    pub fn draw_label(&mut self, position: (f64, f64), layout: TextLayout, text: &str) {
        self.draw_text(position, layout, StyleRole::Plain, text);
    }

    pub fn draw_rectangle(&mut self, [x, y, width, height]: [f64; 4], style: StyleRole, opacity: f64) {
        let (y, color) = (y + self.top, get_color(style));
        _ = writeln!(
            self.markup,
            "<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"{color}\" \
             opacity=\"{opacity:.2}\"/>"
        );
    }
}
