//! Stacks panels into one SVG document.

use super::charts::{draw_bar_chart, draw_heat_map};
use super::plot::draw_plot;
use super::writer::{CHARACTER_WIDTH, LEFT_MARGIN, LINE_HEIGHT, SvgWriter, TextLayout};
use crate::view::figure::{Figure, Line, Panel};

const TITLE_HEIGHT: f64 = 28.0;

/// Returns an SVG document of `width` pixels with `panels` from top to bottom.
#[must_use]
pub fn render_svg(panels: &[Panel], width: f64) -> String {
    let mut writer = SvgWriter { markup: String::new(), width, top: 0.0 };
    for panel in panels {
        writer.draw_label((LEFT_MARGIN, LINE_HEIGHT), TextLayout::Title, &panel.title);
        writer.top += TITLE_HEIGHT;
        writer.top += match &panel.figure {
            Figure::Plot(plot) => draw_plot(&mut writer, plot),
            Figure::BarChart(chart) => draw_bar_chart(&mut writer, chart),
            Figure::HeatMap(heat_map) => draw_heat_map(&mut writer, heat_map),
            Figure::Text(lines) => draw_lines(&mut writer, lines),
        };
    }
    let SvgWriter { markup, top: height, .. } = writer;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" \
         height=\"{height}\" font-family=\"sans-serif\" font-size=\"12\" role=\"img\">\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{markup}</svg>\n"
    )
}

/// Draws `lines` wrapped to the width of the document, and returns their height.
fn draw_lines(writer: &mut SvgWriter, lines: &[Line]) -> f64 {
    let mut row_count = 0.0;
    for line in lines {
        for text in textwrap::wrap(&line.text, (writer.width / CHARACTER_WIDTH) as usize) {
            writer.draw_text((LEFT_MARGIN, LINE_HEIGHT * (row_count + 0.7)), TextLayout::Start, line.style, &text);
            row_count += 1.0;
        }
    }
    LINE_HEIGHT * (row_count + 1.0)
}
