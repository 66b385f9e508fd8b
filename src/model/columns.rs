//! How the columns of a count table or a library were interpreted.

use serde::{Deserialize, Serialize};

/// The interpretation of every column of one file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TableInterpretation {
    pub file: String,
    /// In the order of the file.
    pub columns: Vec<ColumnInterpretation>,
}

impl TableInterpretation {
    /// Yields the index of each column that has `role`.
    pub fn iter_indices(&self, role: ColumnRole) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(move |&index| self.columns[index].role == role)
    }
}

/// The role of one column, and the evidence for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnInterpretation {
    /// Empty if the column has no header.
    pub name: String,
    pub role: ColumnRole,
    pub evidence: ColumnEvidence,
    pub first_values: Vec<String>,
}

/// What a column is used for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnRole {
    /// The guide id. A table without such a column uses its sequences as ids.
    GuideId,
    Sequence,
    /// The second spacer of a dual-guide construct.
    SecondSequence,
    /// The gene or element.
    Target,
    ControlFlag,
    Chromosome,
    Position,
    Sublibrary,
    /// In R MAUDE's layout, one part of the screen label. Several columns may have this role.
    Screen,
    /// In R MAUDE's layout, the replicate label.
    Replicate,
    /// Counts.
    Sample,
    Ignored,
}

impl ColumnRole {
    /// Returns the name that is displayed.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::GuideId => "guide id",
            Self::Sequence => "sequence",
            Self::SecondSequence => "second spacer",
            Self::Target => "gene or element",
            Self::ControlFlag => "control flag",
            Self::Chromosome => "chromosome",
            Self::Position => "position",
            Self::Sublibrary => "sub-library",
            Self::Screen => "screen",
            Self::Replicate => "replicate",
            Self::Sample => "sample",
            Self::Ignored => "ignored",
        }
    }

    /// Returns the key under `[columns]` that assigns this role, if there is one.
    pub fn get_setting_key(self) -> Option<&'static str> {
        match self {
            Self::GuideId => Some("guide"),
            Self::Sequence => Some("sequence"),
            Self::SecondSequence => Some("sequence2"),
            Self::Target => Some("element"),
            Self::ControlFlag => Some("control"),
            Self::Chromosome => Some("chrom"),
            Self::Position => Some("pos"),
            Self::Screen => Some("screen"),
            Self::Replicate => Some("replicate"),
            Self::Sublibrary | Self::Sample | Self::Ignored => None,
        }
    }
}

/// Why a column has its role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ColumnEvidence {
    Setting,
    DeclaredSample,
    HeaderAndValues,
    Values,
    SeparatesExperiments,
    OnlyMissingValues,
    ConstantValue,
    RowNumbers,
    RepeatedValues,
    FewValues,
    UnusedAnnotation,
    ColumnOrder,
}

impl ColumnEvidence {
    /// Returns the phrase that is displayed.
    pub fn get_description(self) -> &'static str {
        match self {
            Self::Setting => "set under [columns]",
            Self::DeclaredSample => "named in the bins, design or samples",
            Self::HeaderAndValues => "header and values",
            Self::Values => "values",
            Self::SeparatesExperiments => "each guide occurs with each value",
            Self::OnlyMissingValues => "every value is missing",
            Self::ConstantValue => "constant value",
            Self::RowNumbers => "row numbers",
            Self::RepeatedValues => "too many repeats for a guide id",
            Self::FewValues => "too few distinct values for a gene",
            Self::UnusedAnnotation => "unused annotation",
            Self::ColumnOrder => "MAGeCK's column order",
        }
    }
}
