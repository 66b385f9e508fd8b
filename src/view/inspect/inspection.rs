//! The content of the inspector.

use crate::view::figure::{Line, Panel};

/// The text and figures about one item.
#[derive(Debug, Clone, Default)]
pub struct Inspection {
    /// The item's name and context.
    pub title: String,
    /// Most important first, since a small terminal truncates them.
    pub lines: Vec<Line>,
    /// Most important first.
    pub panels: Vec<Panel>,
    /// The mean or beta at which the probe starts, if there is a likelihood curve.
    pub initial_probe: Option<f64>,
}
