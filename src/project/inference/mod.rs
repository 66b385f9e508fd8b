//! Assigns a role to each column of a count table or a library, from its header and a bounded sample of its values.

mod assignment;
mod declared_samples;
mod experiment_labels;
mod identifiers;
mod mageck_order;
mod profile;
mod roles;
mod spacer_pairs;
#[cfg(test)]
mod tests;

pub use assignment::TableKind;
pub use declared_samples::DeclaredSamples;
pub use profile::is_sequence;
pub use roles::{FIRST_VALUE_COUNT, infer_columns};
