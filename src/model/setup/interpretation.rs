//! The stored and the proposed interpretation of a project directory, as plain values.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::question::SetupQuestion;
use crate::model::settings::ControlSettings;
use crate::model::{ColumnEvidence, ColumnRole, Diagnostic, Diagnostics, InputFileRole};

/// The reads that a load would count.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SetupReads {
    pub file_count: usize,
    pub run_folder_paths: Vec<String>,
    /// The `SampleSheet.csv` files that give the indexes of the run folders.
    pub index_sheet_paths: IndexSet<String>,
    pub sample_names: Vec<String>,
}

/// What the setup files specify, completed with a proposal for what they lack.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setup {
    pub files: Vec<SetupFile>,
    /// Empty if there is a count table, because reads are then not counted.
    pub reads: SetupReads,
    /// The count table and the library.
    pub tables: Vec<SetupTable>,
    /// `None` if the guides cannot be read.
    pub controls: Option<SetupControls>,
    pub screen_type: ScreenType,
    pub sample_source: SampleSource,
    pub samples: Vec<SetupSample>,
    /// Empty if it is unknown, or if a design matrix determines it.
    pub baseline_conditions: Vec<String>,
    pub bins: SetupBins,
    /// The formula of each contrast, by name.
    pub contrasts: BTreeMap<String, String>,
    pub are_contrasts_proposed: bool,
    /// The screens or design columns that a formula may use.
    pub contrast_terms: Vec<String>,
    /// One clause per reason for the proposed samples.
    pub evidence: Vec<String>,
    pub questions: Vec<SetupQuestion>,
    /// The errors in the files that this interpretation uses.
    pub errors: Diagnostics,
    /// Why no edit can be saved.
    pub save_error: Option<Diagnostic>,
}

impl Setup {
    /// Returns whether a part of the interpretation is not in the setup files yet.
    pub fn has_proposal(&self) -> bool {
        self.has_proposed_inputs() || self.are_contrasts_proposed
    }

    /// Returns whether the stored project fails to load for a reason that the proposal or a question covers.
    pub fn is_incomplete(&self) -> bool {
        self.has_proposed_inputs() || self.questions.iter().any(SetupQuestion::is_blocking)
    }

    fn has_proposed_inputs(&self) -> bool {
        self.sample_source == SampleSource::Proposal
            || self.files.iter().any(|file| file.evidence == FileEvidence::Content)
    }

    /// Returns the distinct non-empty values of `attribute`, in the order of the samples.
    pub fn list_labels(&self, attribute: SampleAttribute) -> IndexSet<&str> {
        self.samples.iter().map(|sample| sample.get_label(attribute)).filter(|label| !label.is_empty()).collect()
    }
}

/// A table in the project directory, or a file that the settings name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetupFile {
    pub path: String,
    pub role: Option<InputFileRole>,
    pub evidence: FileEvidence,
    /// The visible sheets, if the file is a workbook that has a role.
    pub sheet_names: Vec<String>,
    /// The sheet that `[sheets]` selects.
    pub selected_sheet: Option<String>,
}

/// Why a file has its role.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileEvidence {
    Name,
    Setting,
    /// The role is only proposed.
    Content,
    /// The file has no role, but is displayed in the locus view.
    Track,
    Unused,
}

/// The columns of a count table or a library.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetupTable {
    pub file: String,
    pub columns: Vec<SetupColumn>,
}

/// One column of a count table or a library.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetupColumn {
    /// Empty if the column has no header.
    pub name: String,
    /// `None` if inference failed for the table.
    pub assignment: Option<(ColumnRole, ColumnEvidence)>,
    pub first_values: Vec<String>,
}

/// The negative controls.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SetupControls {
    pub settings: ControlSettings,
    /// Whether neither a column nor a setting selects controls, so that they are recognized by name.
    pub is_by_name: bool,
    pub guide_count: usize,
    pub targets: Vec<SetupTarget>,
    /// The controls that are not part of a target with `is_control`.
    pub other_guide_ids: Vec<String>,
}

/// A gene or an element.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetupTarget {
    pub name: String,
    pub guide_count: usize,
    /// Whether all of its guides are controls.
    pub is_control: bool,
}

/// The model that the samples are fitted with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ScreenType {
    #[default]
    Growth,
    Sorting,
}

impl ScreenType {
    /// Returns the labels that a sample of such a screen has.
    pub fn list_attributes(self) -> &'static [SampleAttribute] {
        match self {
            Self::Growth => &[SampleAttribute::Condition, SampleAttribute::Replicate],
            Self::Sorting => &[SampleAttribute::Screen, SampleAttribute::Replicate, SampleAttribute::Bin],
        }
    }

    /// Returns the label without which no fit uses a sample.
    pub fn get_group_attribute(self) -> SampleAttribute {
        match self {
            Self::Growth => SampleAttribute::Condition,
            Self::Sorting => SampleAttribute::Bin,
        }
    }
}

/// Where the samples' conditions or bins come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SampleSource {
    #[default]
    SampleSheet,
    DesignMatrix,
    /// The loader derives them from the count table and the bin names.
    CountTable,
    /// They are inferred from the sample names, and not stored.
    Proposal,
}

/// A column of the sample sheet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SampleAttribute {
    Condition,
    Screen,
    Replicate,
    Bin,
}

impl SampleAttribute {
    pub fn get_header(self) -> &'static str {
        match self {
            Self::Condition => "condition",
            Self::Screen => "screen",
            Self::Replicate => "replicate",
            Self::Bin => "bin",
        }
    }
}

/// The labels of one sample. An unset label is empty, and several values are separated by commas.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SetupSample {
    pub name: String,
    pub condition: String,
    pub screen: String,
    pub replicate: String,
    pub bin: String,
    /// Whether a setup file names the sample, but no count column or read file has that name.
    pub is_missing: bool,
}

impl SetupSample {
    pub fn get_label(&self, attribute: SampleAttribute) -> &str {
        match attribute {
            SampleAttribute::Condition => &self.condition,
            SampleAttribute::Screen => &self.screen,
            SampleAttribute::Replicate => &self.replicate,
            SampleAttribute::Bin => &self.bin,
        }
    }
}

/// The rows of the bin table, followed by the bins that only the samples name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SetupBins {
    /// The headers of the bound columns. Empty if the bounds are quantiles.
    pub bound_names: Vec<String>,
    pub rows: Vec<SetupBin>,
}

/// Identifies a row of the bin table. An empty `screen` or `replicate` matches every experiment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BinKey {
    pub name: String,
    pub screen: String,
    pub replicate: String,
}

impl BinKey {
    /// Returns the non-empty parts, separated by spaces.
    pub fn format_label(&self) -> String {
        let parts = [&self.screen, &self.replicate, &self.name].map(String::as_str);
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// One sorted bin.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SetupBin {
    pub key: BinKey,
    /// The cells of the bound columns as written. Empty if the bounds are unknown.
    pub bounds: Vec<String>,
}
