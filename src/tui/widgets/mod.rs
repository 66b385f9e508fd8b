//! Widgets, which draw tables and figures and do not depend on the workbench state.

mod bar_chart;
mod canvas;
mod context;
pub mod figure;
mod heat_map;
pub mod panels;
pub mod plot;
mod symbols;
pub mod table;
mod table_cell;

pub use context::{RenderContext, measure_width, wrap_lines};
pub use symbols::{BRAILLE_BLOCK_START, LOWER_BLOCKS, UPPER_BLOCKS};
