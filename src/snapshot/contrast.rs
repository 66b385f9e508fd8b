//! A contrast: one quantity that is estimated for every target, in either kind of screen.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::hit_result::HitResult;

/// Identifies a contrast across snapshots. It wraps the user's name for it, which is unique within a project.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ContrastId(Arc<str>);

impl ContrastId {
    /// Creates the id of the contrast named `name`.
    #[must_use]
    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    /// Returns the name.
    #[must_use]
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for ContrastId {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for ContrastId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// What a contrast estimates, and where the [`ModelFit`](super::ModelFit) holds its results.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ContrastKind {
    /// The shift in expression in one sorting screen.
    Screen {
        /// The indices of its MAUDE replicates.
        replicate_indices: Vec<usize>,
    },
    /// A weighted sum of sorting screens. MAUDE does not fit it.
    ScreenCombination {
        /// The screens with a non-zero weight.
        terms: Vec<ContrastId>,
    },
    /// One column of a growth screen's design matrix.
    DesignColumn {
        /// The index of its MAGeCK-MLE estimates.
        estimate_index: usize,
    },
    /// A weighted sum of design columns.
    DesignCombination {
        /// The index of its MAGeCK-MLE estimates.
        estimate_index: usize,
    },
}

/// A contrast, with the results that are computed for it alone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Contrast {
    /// Its identity across snapshots.
    pub id: ContrastId,
    /// What it estimates.
    pub kind: ContrastKind,
    /// `None` if the hit caller did not run, or could not estimate a null distribution.
    pub hits: Option<HitResult>,
}
