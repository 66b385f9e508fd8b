//! The errors and warnings of the public API.

use std::fmt;

use crate::model::{Diagnostic, Diagnostics};

/// One error, warning or note. Its `Display` form names the file and line if there is one, the cause and the fix.
#[derive(Debug, Clone)]
pub struct Problem(pub(super) Diagnostic);

impl Problem {
    /// Returns a code that identifies the kind of problem whatever its wording, as `area::name`.
    #[must_use]
    pub fn get_code(&self) -> &str {
        &self.0.code
    }

    /// Returns whether it prevented some or all of the results.
    #[must_use]
    pub fn is_error(&self) -> bool {
        self.0.is_error()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Why a call gave no result.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{}", problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n"))]
#[non_exhaustive]
pub struct Error {
    /// Every error that was found.
    pub problems: Vec<Problem>,
}

impl Error {
    pub(super) fn from_problem(problem: impl Into<Diagnostic>) -> Self {
        Self { problems: vec![Problem(problem.into())] }
    }

    pub(super) fn from_diagnostics(diagnostics: &Diagnostics) -> Self {
        Self { problems: diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).cloned().map(Problem).collect() }
    }
}
