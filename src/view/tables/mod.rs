//! The tables of each kind of result. A column's reader is defined once, for the workbench and the result file.

pub mod exclusions;
mod flags;
pub mod genes;
mod guide_columns;
pub mod guides;
pub mod hits;
pub mod maude;
pub mod pathways;
pub mod reads;
pub mod rra;
pub mod samples;
pub mod stage_runs;
