//! The details of the guide, target, interval or sample under the cursor.

mod group;
mod growth;
mod guide;
mod inspection;
mod item;
mod likelihood_plot;
mod sample;
mod sorting;

pub use inspection::Inspection;
pub use item::{describe_finding, inspect_item};
pub use sample::describe_file;
