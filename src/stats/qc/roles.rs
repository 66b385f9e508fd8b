//! The role of each sample in its screen, which selects the rules that apply to it.

use serde::{Deserialize, Serialize};

use crate::model::{Project, ScreenDesign};

/// The role of a sample. Samples with equal roles are replicates.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SampleRole {
    /// The starting population of a growth screen.
    Baseline,
    /// A later sample of a growth screen, with the label of its design row.
    Condition(String),
    /// The input population of a sort.
    Unsorted,
    /// One bin of a sort.
    Bin { screen: String, name: String },
    /// A sample that the design does not use.
    Unknown,
}

impl SampleRole {
    /// Returns whether the sample should represent the whole library evenly.
    pub fn is_unselected(&self) -> bool {
        matches!(self, Self::Baseline | Self::Unsorted)
    }
}

/// Returns the role of each sample of `project`.
pub fn assign_roles(project: &Project) -> Vec<SampleRole> {
    let mut roles = vec![SampleRole::Unknown; project.samples.len()];
    match &project.screen_design {
        ScreenDesign::Sorting(experiments) => {
            for experiment in experiments {
                for &index in &experiment.unsorted_sample_indices {
                    roles[index] = SampleRole::Unsorted;
                }
                for (name, indices) in experiment.bins.names.iter().zip(&experiment.sample_indices_by_bin) {
                    for &index in indices {
                        roles[index] = SampleRole::Bin { screen: experiment.screen.clone(), name: name.clone() };
                    }
                }
            }
        }
        ScreenDesign::Growth(growth) => {
            for (row, &index) in growth.design.sample_indices.iter().enumerate() {
                roles[index] = if growth.design.is_baseline_row(row) {
                    SampleRole::Baseline
                } else {
                    SampleRole::Condition(growth.design.format_row_label(row))
                };
            }
        }
        ScreenDesign::InsufficientSamples(_) | ScreenDesign::Unspecified => {}
    }
    roles
}
