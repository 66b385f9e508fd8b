//! A proposed design as plain values, which a caller may edit before they are written.

use super::findings::{Evidence, OpenQuestion};

/// A design, the evidence for it, and what the user must still supply or confirm.
#[derive(Debug, Clone, PartialEq)]
pub struct DesignProposal {
    pub design: ProposedDesign,
    pub evidence: Vec<Evidence>,
    pub open_questions: Vec<OpenQuestion>,
}

/// The design of one kind of screen.
#[derive(Debug, Clone, PartialEq)]
pub enum ProposedDesign {
    Growth(GrowthProposal),
    Sorting(SortingProposal),
}

/// The conditions and contrasts of a growth screen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GrowthProposal {
    pub samples: Vec<GrowthSample>,
    /// Empty if the baseline is unknown.
    pub baseline_conditions: Vec<String>,
    pub contrasts: Vec<ProposedContrast>,
}

/// One sample of a growth screen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct GrowthSample {
    pub name: String,
    pub condition: String,
    pub replicate: Option<String>,
}

/// The difference between two conditions.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProposedContrast {
    pub treated: String,
    pub vehicle: String,
}

impl ProposedContrast {
    /// Returns the key under `[contrasts]`.
    pub fn format_name(&self) -> String {
        format!("{}_vs_{}", self.treated, self.vehicle)
    }

    /// Returns the value under `[contrasts]`.
    pub fn format_formula(&self) -> String {
        format!("{} - {}", self.treated, self.vehicle)
    }
}

/// The experiments and bins of a sorting screen.
#[derive(Debug, Clone, PartialEq)]
pub struct SortingProposal {
    pub samples: Vec<SortingSample>,
    /// The sorted bins, in order of increasing expression as far as their names determine it.
    pub bins: Vec<ProposedBin>,
}

/// One sample of a sorting screen.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SortingSample {
    pub name: String,
    /// Empty means the default screen or, for an unsorted sample, every screen.
    pub screens: Vec<String>,
    pub replicate: Option<String>,
    /// `None` if no fit uses the sample.
    pub bin: Option<String>,
}

/// One sorted bin.
#[derive(Debug, Clone, PartialEq)]
pub struct ProposedBin {
    pub name: String,
    /// The start and the end, from 0 to 1. `None` until the user supplies them, because counts do not determine them.
    pub quantiles: Option<[f64; 2]>,
}
