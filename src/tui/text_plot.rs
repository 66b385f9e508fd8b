//! Renders a plot as lines of text, for commands that print to standard output.

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;

use super::appearance::Appearance;
use super::ascii::convert_to_ascii;
use super::widgets::{RenderContext, plot};
use crate::view::figure::Plot;

/// Returns `height` unstyled lines of at most `width` columns, in ASCII if the environment requires it.
#[must_use]
pub fn render_plot_as_text(plot: &Plot, width: u16, height: u16) -> Vec<String> {
    let Ok(appearance) = Appearance::from_environment(Some("mono"), false, false) else { return Vec::new() };
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    plot::draw_plot(&mut RenderContext::new(&mut buffer, &appearance.theme), plot, None);
    if appearance.is_ascii {
        convert_to_ascii(&mut buffer);
    }
    let format_row = |cells: &[Cell]| cells.iter().map(Cell::symbol).collect::<String>().trim_end().to_owned();
    buffer.content.chunks(width.into()).map(format_row).collect()
}
