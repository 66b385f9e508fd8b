//! The parts of a likelihood plot and of a read comparison that both models share.

use crate::stats::numeric::solve::LOG_LIKELIHOOD_DROP_95;
use crate::view::figure::{Bar, BarChart, Figure, Layer, Panel, Shape, StyleRole};
use crate::view::format::{format_integer, format_signed};

/// The vertical axis extends this factor beyond the lowest value of interest.
pub const AXIS_MARGIN_FACTOR: f64 = 1.2;

/// Returns a vertical rule at `probe`, if it is set.
pub fn build_probe_layer(probe: Option<f64>) -> Option<Layer> {
    probe.map(|value| Layer::new_vertical_rule(StyleRole::Accent, value).with_label("probe"))
}

/// Returns a relative log-likelihood `curve`, a bar for its 95% `interval`, and a mark at its maximum `estimate`.
pub fn build_curve_layers(curve: Layer, interval: [f64; 2], estimate: f64) -> [Layer; 3] {
    let style = curve.style;
    [
        curve,
        Layer::new(Shape::Segments, style, interval.map(|limit| (limit, -LOG_LIKELIHOOD_DROP_95))),
        Layer::new(Shape::Marks('•'), style, [(estimate, 0.0)]),
    ]
}

/// Returns a bar of `observed` reads with a tick at the `expected` reads.
pub fn build_read_bar(label: String, observed: f64, expected: f64, style: StyleRole) -> Bar {
    let cells = vec![label, format_integer(observed), format_integer(expected)];
    Bar { cells, value: observed, expected: Some(expected), style }
}

/// Returns the chart of read `bars`, whose expected reads are at `probe` or else at the best value of `parameter`.
pub fn plot_read_bars(label_heading: &str, parameter: &str, probe: Option<f64>, bars: Vec<Bar>) -> Panel {
    let title = match probe {
        Some(value) => format!("Reads at {parameter} = {}", format_signed(value)),
        None => format!("Reads at the best {parameter}"),
    };
    Panel::new(title, Figure::BarChart(BarChart::new(&[label_heading, "reads", "expected"], bars)))
}
