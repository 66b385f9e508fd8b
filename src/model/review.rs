//! The user's decisions other than exclusion.

use serde::{Deserialize, Serialize};

/// The kind of item that a review names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ReviewKind {
    Sample,
}

impl ReviewKind {
    /// Returns the value of the `kind` column.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Sample => "sample",
        }
    }
}

/// The decision that a review records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ReviewDecision {
    /// The item is used even if it fails quality control.
    Keep,
    /// The item is marked for follow-up, which changes no result.
    Flag,
}

impl ReviewDecision {
    /// Returns the value of the `decision` column.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Keep => "keep",
            Self::Flag => "flag",
        }
    }
}

/// One row of the reviews table.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Review {
    pub kind: ReviewKind,
    pub name: String,
    pub decision: ReviewDecision,
    pub note: String,
    pub time: String,
    /// The file that the row was read from, or `None` if it is not stored yet.
    pub file: Option<String>,
}

impl Review {
    /// Returns a review with no note or time.
    pub fn new(kind: ReviewKind, name: &str, decision: ReviewDecision) -> Self {
        Self { kind, name: name.to_owned(), decision, note: String::new(), time: String::new(), file: None }
    }

    /// Returns whether both record the same decision on the same item.
    pub fn is_same_decision(&self, other: &Self) -> bool {
        (self.kind, &self.name, self.decision) == (other.kind, &other.name, other.decision)
    }

    /// Returns whether this is a `keep` decision on the sample `sample_name`.
    pub fn keeps_sample(&self, sample_name: &str) -> bool {
        (self.kind, self.name.as_str(), self.decision) == (ReviewKind::Sample, sample_name, ReviewDecision::Keep)
    }
}
