//! A figure of any kind, with its title.

use super::charts::{BarChart, HeatMap};
use super::plot::Plot;
use super::style::Line;

/// The content of a panel.
#[derive(Debug, Clone)]
pub enum Figure {
    /// Paragraphs of text.
    Text(Vec<Line>),
    /// Layers on two axes.
    Plot(Plot),
    /// Horizontal bars.
    BarChart(BarChart),
    /// A shaded matrix.
    HeatMap(HeatMap),
}

/// A titled figure.
#[derive(Debug, Clone)]
pub struct Panel {
    /// May be empty.
    pub title: String,
    /// The content.
    pub figure: Figure,
}

impl Panel {
    /// Creates a panel that shows `figure`.
    pub fn new(title: impl Into<String>, figure: Figure) -> Self {
        Self { title: title.into(), figure }
    }
}

impl Plot {
    /// Wraps the plot in a panel with `title`.
    pub fn into_panel(self, title: impl Into<String>) -> Panel {
        Panel::new(title, Figure::Plot(self))
    }
}
