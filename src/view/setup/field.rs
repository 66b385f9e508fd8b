//! The values of a setup that the user can change.

use crate::model::setup::{BinKey, ControlList, SampleAttribute, Setup, SetupEdit, SetupQuestion};
use crate::model::{ColumnRole, InputFileRole};

/// One value to ask for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SetupField {
    FileRole {
        path: String,
    },
    /// The path of a file that is not listed. Its role is asked for next.
    NewFile,
    FileForRole(InputFileRole),
    Sheet(InputFileRole),
    ColumnRole {
        table_index: usize,
        column_index: usize,
    },
    ControlTargets,
    ControlList(ControlList),
    ScreenType,
    Baseline,
    SampleLabel {
        sample_names: Vec<String>,
        attribute: SampleAttribute,
    },
    BinBounds(BinKey),
    Vehicle {
        conditions: Vec<String>,
    },
    /// The first term of a new contrast. Its reference is asked for next.
    NewContrast,
    ContrastReference {
        first_term: String,
    },
    ContrastName {
        name: String,
    },
    ContrastFormula {
        name: String,
    },
}

impl SetupField {
    /// Returns the field that answers `question`, or `None` if it only asks for a confirmation.
    #[must_use]
    pub fn from_question(setup: &Setup, question: &SetupQuestion) -> Option<Self> {
        match question {
            SetupQuestion::CountTable => Some(Self::FileForRole(InputFileRole::Counts)),
            SetupQuestion::Library => Some(Self::FileForRole(InputFileRole::Library)),
            SetupQuestion::Baseline => Some(Self::Baseline),
            SetupQuestion::Vehicle { conditions } => Some(Self::Vehicle { conditions: conditions.clone() }),
            SetupQuestion::BinBounds { .. } => {
                setup.bins.rows.iter().find(|bin| bin.bounds.is_empty()).map(|bin| Self::BinBounds(bin.key.clone()))
            }
            _ => None,
        }
    }

    /// Returns the edit that removes this field's row from the analysis, if there is one.
    #[must_use]
    pub fn build_removal(self) -> Option<SetupEdit> {
        Some(match self {
            Self::FileRole { path } => SetupEdit::SetFileRole { path, role: None },
            Self::ColumnRole { table_index, column_index } => {
                SetupEdit::SetColumnRole { table_index, column_index, role: ColumnRole::Ignored }
            }
            Self::ControlList(list) => SetupEdit::SetControlList { list, values: Vec::new() },
            Self::SampleLabel { sample_names, .. } => SetupEdit::RemoveSamples { sample_names },
            Self::BinBounds(key) => SetupEdit::RemoveBin(key),
            Self::ContrastName { name } | Self::ContrastFormula { name } => {
                SetupEdit::ChangeContrasts { removed_name: Some(name), added: Vec::new() }
            }
            _ => return None,
        })
    }
}
