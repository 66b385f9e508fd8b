//! Guides and samples that are excluded from the analysis, by the user or by quality control.

use serde::{Deserialize, Serialize};

use super::{Diagnostic, Fingerprint, GuideIdentity, Guides};

/// The kind of item that an exclusion names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExclusionKind {
    Guide,
    Sample,
}

impl ExclusionKind {
    /// Returns the value of the `kind` column.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Guide => "guide",
            Self::Sample => "sample",
        }
    }
}

/// One row of the exclusions table.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Exclusion {
    pub kind: ExclusionKind,
    pub name: String,
    /// The 1-based number among the guides with this id, when the row was written. `None` selects all of them.
    pub copy: Option<u32>,
    /// Identifies the guide that `copy` selected, in any row order.
    pub identity: GuideIdentity,
    pub reason: String,
    pub time: String,
    /// The file that the row was read from, or `None` if it is not stored yet.
    pub file: Option<String>,
}

impl Exclusion {
    /// Returns an exclusion of every guide or sample called `name`, with no reason or time.
    pub fn new(kind: ExclusionKind, name: &str) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            copy: None,
            identity: GuideIdentity::default(),
            reason: String::new(),
            time: String::new(),
            file: None,
        }
    }

    /// Returns whether `self` excludes everything that `other` does.
    pub fn covers_entry(&self, other: &Self) -> bool {
        let is_same_copy = self.copy == other.copy && self.identity == other.identity;
        self.kind == other.kind && self.name == other.name && (self.copy.is_none() || is_same_copy)
    }
}

/// A sample that is excluded because it failed quality control and has no `keep` review.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FailedSample {
    pub name: String,
    pub reason: String,
    /// Whether two replicates of a sort contradict each other, and either could be the mislabelled one.
    pub has_unresolved_swap: bool,
}

/// Which of the guides that share an id is selected, in the current row order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CopySelection {
    /// Everything with the name.
    All,
    /// The guide with this 1-based copy number.
    Numbered(u32),
    /// No guide: the copy that `entries[entry_index]` of the [`ResolvedExclusions`] describes no longer exists.
    Missing { entry_index: usize },
}

impl CopySelection {
    /// Returns the selection of exactly the guide at index `guide`.
    pub fn from_guide(guides: &Guides, guide: usize) -> Self {
        guides.copy_by_guide.get(&(guide as u32)).map_or(Self::All, |&number| Self::Numbered(number))
    }

    /// Returns whether `self` selects everything that `other` does.
    pub fn covers_selection(self, other: Self) -> bool {
        self == Self::All || self == other
    }
}

/// The exclusions, matched to a project's guides and samples.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct ResolvedExclusions {
    pub entries: Vec<Exclusion>,
    /// For each entry, the copy that it selects.
    pub current_copies: Vec<CopySelection>,
    pub is_guide_excluded: Vec<bool>,
    /// Per sample, whether `entries` or `failed_samples` names it.
    pub is_sample_excluded: Vec<bool>,
    pub failed_samples: Vec<FailedSample>,
    /// The contrasts and replicates that cannot be fitted without `failed_samples`.
    pub failure_diagnostics: Vec<Diagnostic>,
    /// The hash of `is_guide_excluded`.
    pub guides_fingerprint: Fingerprint,
}

impl ResolvedExclusions {
    /// Returns the entry of `failed_samples` for `sample_name`.
    pub fn find_failure(&self, sample_name: &str) -> Option<&FailedSample> {
        self.failed_samples.iter().find(|failure| failure.name == sample_name)
    }

    /// Returns the entries that exclude `copy` of `name`.
    pub fn find_entries(&self, kind: ExclusionKind, name: &str, copy: CopySelection) -> Vec<&Exclusion> {
        let is_match = |(entry, current_copy): &(&Exclusion, &CopySelection)| {
            entry.kind == kind && entry.name == name && current_copy.covers_selection(copy)
        };
        self.entries.iter().zip(&self.current_copies).filter(is_match).map(|(entry, _)| entry).collect()
    }
}
