//! Plots: layers of points on two axes.

use super::axis::Axis;
use super::style::StyleRole;
use crate::stats::exploration::Histogram;

/// How the points of a layer are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A thin line, interrupted at a NaN.
    Line,
    /// A thick line, interrupted at a NaN.
    Segments,
    /// A dot per point.
    Dots,
    /// This character at each point.
    Marks(char),
    /// A line, filled down to 0.
    Area,
    /// A vertical rule at each point's x.
    Rules,
}

/// Points that share a shape and a style.
#[derive(Debug, Clone)]
pub struct Layer {
    /// The legend entry, or empty for none.
    pub label: String,
    /// How the points are drawn.
    pub shape: Shape,
    /// Their style.
    pub style: StyleRole,
    /// Their x and y coordinates.
    pub points: Vec<(f64, f64)>,
}

impl Layer {
    /// Creates a layer without a legend entry.
    pub fn new(shape: Shape, style: StyleRole, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { label: String::new(), shape, style, points: points.into_iter().collect() }
    }

    /// Creates a line that samples `function` over a range of x, in about `step_count` equal steps.
    pub fn from_function(
        style: StyleRole,
        [min, max]: [f64; 2],
        step_count: usize,
        function: impl Fn(f64) -> f64,
    ) -> Self {
        // With an odd count, no point lies exactly between two pixels, where rounding error would decide its pixel.
        let step_count = step_count | 1;
        let x_values = (0..=step_count).map(|step| min + (max - min) * step as f64 / step_count as f64);
        Self::new(Shape::Line, style, x_values.map(|x| (x, function(x))))
    }

    /// Creates the outline of `histogram`, through the top corners of its bars.
    #[must_use]
    pub fn from_histogram(shape: Shape, style: StyleRole, histogram: &Histogram) -> Self {
        let corners = histogram.iter_bins().flat_map(|(edges, count)| edges.map(|edge| (edge, f64::from(count))));
        Self::new(shape, style, corners)
    }

    /// Creates a vertical rule at `x`.
    #[must_use]
    pub fn new_vertical_rule(style: StyleRole, x: f64) -> Self {
        Self::new(Shape::Rules, style, [(x, 0.0)])
    }

    /// Sets the legend entry.
    #[must_use]
    pub fn with_label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }
}

/// Layers on two axes.
#[derive(Debug, Clone)]
pub struct Plot {
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// In drawing order, so that later layers cover earlier ones.
    pub layers: Vec<Layer>,
}

impl Plot {
    /// Creates a plot whose axes cover every point, apart from those of rules.
    #[must_use]
    pub fn from_layers(x_label: &str, y_label: &str, layers: Vec<Layer>) -> Self {
        let points = layers.iter().filter(|layer| layer.shape != Shape::Rules).flat_map(|layer| &layer.points);
        let area_baseline = layers.iter().any(|layer| layer.shape == Shape::Area).then_some(0.0);
        Self {
            x: Axis::from_values(x_label, points.clone().map(|point| point.0)),
            y: Axis::from_values(y_label, points.map(|point| point.1).chain(area_baseline)),
            layers,
        }
    }
}
