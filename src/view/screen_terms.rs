//! The terms that differ between sorting and growth screens.

use super::table::ColumnId;
use crate::model::{Project, ScreenDesign};

/// What one kind of screen calls itself and its parts.
pub struct ScreenTerms {
    /// The kind of screen, capitalized.
    pub title: &'static str,
    /// The singular noun for a target.
    pub target_noun: &'static str,
    /// The workbench column that holds target names.
    pub target_column: ColumnId,
    /// The number of sorts or conditions and their singular noun, or `None` if there is no fit.
    pub design_size: Option<(usize, &'static str)>,
}

impl ScreenTerms {
    /// Returns the terms for the design of `project`.
    pub fn from_project(project: &Project) -> Self {
        match &project.screen_design {
            ScreenDesign::Sorting(experiments) => Self {
                title: "Sorting screen",
                target_noun: "element",
                target_column: ColumnId::Element,
                design_size: Some((experiments.len(), "sort")),
            },
            ScreenDesign::Growth(growth) => Self {
                title: "Growth screen",
                target_noun: "gene",
                target_column: ColumnId::Gene,
                design_size: Some((growth.design.column_names.len(), "condition")),
            },
            ScreenDesign::InsufficientSamples(_) | ScreenDesign::Unspecified => {
                Self { title: "Screen", target_noun: "target", target_column: ColumnId::Gene, design_size: None }
            }
        }
    }
}
