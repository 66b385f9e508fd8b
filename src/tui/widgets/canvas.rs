//! Rasterizes the layers of a plot into Braille patterns, which have 2 × 4 dots per terminal cell.

use super::symbols::BRAILLE_BLOCK_START;
use crate::view::figure::{Layer, Plot, Shape, StyleRole};

/// The bit of each dot in a Braille pattern, indexed by column and then by row.
const DOT_BITS: [[u8; 4]; 2] = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]];
/// The bounds, in dots, to which the x of a line's endpoints is clamped. This limits the number of steps.
const MIN_LINE_X: f64 = -1e3;
const MAX_LINE_X: f64 = 1e4;

/// A line pattern, which distinguishes series without color.
#[derive(Clone, Copy)]
pub struct DashPattern {
    /// The number of dots drawn in each period.
    dash_length: usize,
    period: usize,
    pub legend_symbol: &'static str,
}

const SOLID_LINE: DashPattern = DashPattern { dash_length: 1, period: 1, legend_symbol: "──" };
const SERIES_PATTERNS: [DashPattern; 3] = [
    SOLID_LINE,
    DashPattern { dash_length: 3, period: 5, legend_symbol: "╌╌" },
    DashPattern { dash_length: 1, period: 3, legend_symbol: "··" },
];

/// Returns the pattern of a line with the style `role`.
pub fn get_dash_pattern(role: StyleRole) -> DashPattern {
    match role {
        StyleRole::Series(index) => SERIES_PATTERNS[index % SERIES_PATTERNS.len()],
        _ => SOLID_LINE,
    }
}

#[derive(Clone, Copy, Default)]
struct CanvasCell {
    dots: u8,
    /// A symbol that is displayed instead of `dots`.
    marker: Option<char>,
    role: StyleRole,
}

/// The data area of a plot. Dot coordinates start at the top left.
pub struct Canvas<'a> {
    plot: &'a Plot,
    width: usize,
    height: usize,
    /// In row-major order.
    cells: Vec<CanvasCell>,
}

impl<'a> Canvas<'a> {
    /// Rasterizes `plot`. `width` and `height` are in cells, and must not be 0.
    pub fn new(plot: &'a Plot, width: u16, height: u16) -> Self {
        let (width, height) = (usize::from(width), usize::from(height));
        let mut canvas = Self { plot, width, height, cells: vec![CanvasCell::default(); width * height] };
        for layer in &plot.layers {
            canvas.draw_layer(layer);
        }
        canvas
    }

    /// Returns the column, the row, the symbol and the style of each non-empty cell.
    pub fn iter_symbols(&self) -> impl Iterator<Item = (u16, u16, char, StyleRole)> {
        self.cells.iter().enumerate().filter_map(|(index, cell)| {
            let pattern = char::from_u32(BRAILLE_BLOCK_START + u32::from(cell.dots)).filter(|_| cell.dots != 0);
            Some(((index % self.width) as u16, (index / self.width) as u16, cell.marker.or(pattern)?, cell.role))
        })
    }

    /// Converts a data `point` to the column and the row of its cell.
    pub fn to_cell(&self, point: (f64, f64)) -> (u16, u16) {
        let (x, y) = self.to_dot(point);
        let (dot_column, dot_row) = (x + 0.5, y + 0.5);
        ((dot_column / 2.0) as u16, (dot_row / 4.0) as u16)
    }

    /// Converts a data point to dot coordinates.
    #[inline]
    fn to_dot(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (
            self.plot.x.to_fraction(x) * (2 * self.width - 1) as f64,
            (1.0 - self.plot.y.to_fraction(y)) * (4 * self.height - 1) as f64,
        )
    }

    /// Ignores a dot that is outside the canvas or has a NaN coordinate.
    #[inline]
    fn set_dot(&mut self, (x, y): (f64, f64), marker: Option<char>, role: StyleRole) {
        let (column, row) = ((x + 0.5) as usize, (y + 0.5) as usize);
        if x >= -0.5 && y >= -0.5 && column < 2 * self.width && row < 4 * self.height {
            let cell = &mut self.cells[row / 4 * self.width + column / 2];
            *cell = CanvasCell { dots: cell.dots | DOT_BITS[column % 2][row % 4], marker, role };
        }
    }

    fn draw_layer(&mut self, layer: &Layer) {
        match layer.shape {
            Shape::Dots => self.draw_points(layer, None),
            Shape::Marks(marker) => self.draw_points(layer, Some(marker)),
            Shape::Rules => self.draw_vertical_rules(layer),
            Shape::Line => self.draw_line(layer, get_dash_pattern(layer.style)),
            Shape::Segments => self.draw_line(layer, SOLID_LINE),
            Shape::Area => self.draw_area(layer),
        }
    }

    fn draw_points(&mut self, layer: &Layer, marker: Option<char>) {
        for &point in &layer.points {
            self.set_dot(self.to_dot(point), marker, layer.style);
        }
    }

    fn draw_vertical_rules(&mut self, layer: &Layer) {
        for &point in &layer.points {
            let column = usize::from(self.to_cell(point).0);
            if self.to_dot(point).0 >= -0.5 && column < self.width {
                for cell in self.cells.iter_mut().skip(column).step_by(self.width) {
                    *cell = CanvasCell { dots: 0, marker: Some('┊'), role: layer.style };
                }
            }
        }
    }

    fn draw_line(&mut self, layer: &Layer, pattern: DashPattern) {
        let mut visited_dot_count = 0;
        let mut previous_dot = None;
        for &segment in layer.points.array_windows() {
            for (x, y) in self.interpolate_segment(segment) {
                let dot = Some((x.round() as i64, y.round() as i64));
                visited_dot_count += usize::from(dot != previous_dot);
                previous_dot = dot;
                if visited_dot_count % pattern.period < pattern.dash_length {
                    self.set_dot((x, y), None, layer.style);
                }
            }
        }
    }

    /// Fills the area between the line and y = 0.
    fn draw_area(&mut self, layer: &Layer) {
        let baseline = self.to_dot((0.0, 0.0)).1.clamp(0.0, (4 * self.height) as f64);
        for &segment in layer.points.array_windows() {
            for (x, y) in self.interpolate_segment(segment).filter(|(_, y)| (baseline - y).abs() > 0.1) {
                for row in y.min(baseline).round() as usize..=y.max(baseline).round() as usize {
                    self.set_dot((x, row as f64), None, layer.style);
                }
            }
        }
    }

    /// Returns dot coordinates from one data point to another, at most one dot apart.
    fn interpolate_segment(&self, endpoints: [(f64, f64); 2]) -> impl Iterator<Item = (f64, f64)> + use<> {
        let dot_height = (4 * self.height) as f64;
        let [(start_x, start_y), (end_x, end_y)] = endpoints.map(|point| {
            let (x, y) = self.to_dot(point);
            (x.clamp(MIN_LINE_X, MAX_LINE_X), y.clamp(-dot_height, 2.0 * dot_height))
        });
        let (delta_x, delta_y) = (end_x - start_x, end_y - start_y);
        let step_count = delta_x.abs().max(delta_y.abs()).ceil().max(1.0);
        (0..=step_count as usize).map(move |step| {
            let fraction = step as f64 / step_count;
            (start_x + delta_x * fraction, start_y + delta_y * fraction)
        })
    }
}
