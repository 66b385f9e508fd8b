//! Renders figures as SVG. Lengths are in pixels.

mod charts;
mod document;
mod plot;
mod writer;

pub use document::render_svg;
