//! Figures as data, which the terminal and the SVG writer both draw.

mod axis;
mod charts;
mod panel;
mod plot;
mod style;

pub use axis::Axis;
pub use charts::{Bar, BarChart, HeatMap, compute_shade};
pub use panel::{Figure, Panel};
pub use plot::{Layer, Plot, Shape};
pub use style::{Line, StyleRole};
