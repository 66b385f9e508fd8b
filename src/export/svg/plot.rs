//! Draws a plot: its axes, legend and layers.

use std::fmt::Write;

use super::writer::{CHARACTER_WIDTH, LEFT_MARGIN, LINE_HEIGHT, RIGHT_MARGIN, SvgWriter, TextLayout, get_color};
use crate::view::figure::{Layer, Plot, Shape, StyleRole};

const PLOT_HEIGHT: f64 = 320.0;
/// The limits of the area within the axes. Its right limit depends on the document's width.
const AREA_LEFT: f64 = 60.0;
const AREA_TOP: f64 = LINE_HEIGHT + 4.0;
const AREA_BOTTOM: f64 = PLOT_HEIGHT - 50.0;
/// The baseline of the y axis label and of the legend.
const HEADER_BASELINE: f64 = 10.0;
/// Layers are clipped this far outside the axes, so that a point on an axis is drawn whole.
const CLIP_MARGIN: f64 = 4.0;
/// Moves a baseline so that the text is centered vertically.
const TEXT_CENTER_OFFSET: f64 = 4.0;
/// Pixel coordinates are limited to this, so that a curve that leaves the plot has short, finite coordinates.
const MAX_ABS_Y: f64 = 1e4;
const GRID_OPACITY: f64 = 0.2;

/// Maps data coordinates to pixels.
struct PlotArea<'a> {
    plot: &'a Plot,
    right: f64,
}

impl PlotArea<'_> {
    fn to_pixel_x(&self, x: f64) -> f64 {
        AREA_LEFT + (self.right - AREA_LEFT) * self.plot.x.to_fraction(x)
    }

    fn to_pixel_y(&self, y: f64) -> f64 {
        AREA_BOTTOM - (AREA_BOTTOM - AREA_TOP) * self.plot.y.to_fraction(y)
    }
}

/// Draws `plot` and returns its height.
pub fn draw_plot(writer: &mut SvgWriter, plot: &Plot) -> f64 {
    let area = PlotArea { plot, right: writer.width - RIGHT_MARGIN };
    draw_axes(writer, &area);
    draw_legend(writer, &area);
    // A nested `svg` element clips its content. Its `viewBox` makes coordinates relative to the figure's top.
    let (x, y) = (AREA_LEFT - CLIP_MARGIN, AREA_TOP - CLIP_MARGIN);
    let (width, height) = (area.right + CLIP_MARGIN - x, AREA_BOTTOM + CLIP_MARGIN - y);
    let document_y = writer.top + y;
    _ = writeln!(
        writer.markup,
        r#"<svg x="{x}" y="{document_y}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}">"#
    );
    for layer in &plot.layers {
        draw_layer(&mut writer.markup, &area, layer);
    }
    writer.markup.push_str("</svg>\n");
    PLOT_HEIGHT
}

fn draw_axes(writer: &mut SvgWriter, area: &PlotArea) {
    for (value, label) in area.plot.x.compute_ticks(8) {
        let x = area.to_pixel_x(value);
        writer.draw_rectangle([x, AREA_TOP, 1.0, AREA_BOTTOM - AREA_TOP], StyleRole::Faint, GRID_OPACITY);
        writer.draw_label((x, AREA_BOTTOM + 16.0), TextLayout::Middle, &label);
    }
    for (value, label) in area.plot.y.compute_ticks(6) {
        let y = area.to_pixel_y(value);
        writer.draw_rectangle([AREA_LEFT, y, area.right - AREA_LEFT, 1.0], StyleRole::Faint, GRID_OPACITY);
        writer.draw_label((AREA_LEFT - 6.0, y + TEXT_CENTER_OFFSET), TextLayout::End, &label);
    }
    writer.draw_label((AREA_LEFT.midpoint(area.right), AREA_BOTTOM + 34.0), TextLayout::Middle, &area.plot.x.label);
    writer.draw_label((LEFT_MARGIN, HEADER_BASELINE), TextLayout::Start, &area.plot.y.label);
}

/// Draws the labeled layers' entries from right to left.
fn draw_legend(writer: &mut SvgWriter, area: &PlotArea) {
    let mut right = area.right;
    for layer in area.plot.layers.iter().rev().filter(|layer| !layer.label.is_empty()) {
        let symbol = if let Shape::Marks(mark) = layer.shape { mark } else { '■' };
        writer.draw_text((right, HEADER_BASELINE), TextLayout::End, layer.style, &format!("{symbol} {}", layer.label));
        right -= CHARACTER_WIDTH * (layer.label.chars().count() + 4) as f64;
    }
}

fn draw_layer(markup: &mut String, area: &PlotArea, layer: &Layer) {
    let color = get_color(layer.style);
    let pixels =
        layer.points.iter().map(|&(x, y)| (area.to_pixel_x(x), area.to_pixel_y(y).clamp(-MAX_ABS_Y, MAX_ABS_Y)));
    let mut path = String::new();
    match layer.shape {
        Shape::Rules => {
            for (x, _) in pixels.filter(|(x, _)| x.is_finite()) {
                _ = write!(path, "M{x:.1} {AREA_TOP}V{AREA_BOTTOM}");
            }
        }
        Shape::Marks(mark) if mark.is_alphanumeric() || mark == '×' => {
            for (x, y) in deduplicate_pixels(pixels) {
                let y = y + TEXT_CENTER_OFFSET;
                _ = writeln!(
                    markup,
                    r#"<text x="{x:.1}" y="{y:.1}" text-anchor="middle" fill="{color}">{mark}</text>"#
                );
            }
        }
        // A short segment with round caps is a dot.
        Shape::Dots | Shape::Marks(_) => {
            for (x, y) in deduplicate_pixels(pixels) {
                _ = write!(path, "M{x:.0} {y:.0}h.1");
            }
        }
        Shape::Line | Shape::Segments => path = build_line_path(pixels, None),
        Shape::Area => path = build_line_path(pixels, Some(area.to_pixel_y(0.0))),
    }
    let format_stroke =
        |width: f64| format!(r#"fill="none" stroke="{color}" stroke-width="{width}" stroke-linecap="round""#);
    let attributes = match layer.shape {
        Shape::Area => format!(r#"fill="{color}" opacity=".6""#),
        Shape::Line => format_stroke(1.8),
        Shape::Rules => format_stroke(1.0) + r#" stroke-dasharray="4 3""#,
        Shape::Dots => format_stroke(3.0) + r#" opacity=".6""#,
        Shape::Marks(_) | Shape::Segments => format_stroke(5.0),
    };
    _ = writeln!(markup, r#"<path d="{path}" {attributes}/>"#);
}

/// Keeps the first finite point in each pixel, which bounds the size of a genome-wide plot.
fn deduplicate_pixels(pixels: impl Iterator<Item = (f64, f64)>) -> impl Iterator<Item = (f64, f64)> {
    let mut occupied_pixels = foldhash::HashSet::default();
    pixels.filter(move |&(x, y)| (x + y).is_finite() && occupied_pixels.insert((x as i32, y as i32)))
}

/// Returns path data that joins `pixels` and restarts after a non-finite one. With a `baseline_y`, the path starts and
/// ends on it.
fn build_line_path(pixels: impl Iterator<Item = (f64, f64)>, baseline_y: Option<f64>) -> String {
    let mut path = String::new();
    let mut is_connected = false;
    for (x, y) in pixels {
        let is_finite = (x + y).is_finite();
        if is_finite {
            _ = match baseline_y {
                _ if is_connected => write!(path, "L{x:.1} {y:.1}"),
                Some(baseline_y) => write!(path, "M{x:.1} {baseline_y:.1}V{y:.1}"),
                None => write!(path, "M{x:.1} {y:.1}"),
            };
        }
        is_connected = is_finite;
    }
    if let Some(baseline_y) = baseline_y.filter(|_| is_connected) {
        _ = write!(path, "V{baseline_y:.1}Z");
    }
    path
}
