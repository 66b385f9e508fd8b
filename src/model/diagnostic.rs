//! Errors, warnings and notices for the user, each with a stable code, a location, a message and a fix.
//!
//! Each layer declares its own as an enum that derives `thiserror::Error` and `miette::Diagnostic`, with the parameters
//! as fields. [`Diagnostic::from`] renders one for display and storage.

use std::fmt;
use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::settings::SettingKey;
use super::text::replace_control_characters;

/// Ordered from most to least severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Some or all results could not be computed.
    Error,
    /// The results were computed, but may be affected.
    Warning,
    /// An inference that the user may want to verify.
    Notice,
}

impl Severity {
    /// Returns the prefix of a printed diagnostic.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Notice => "note",
        }
    }
}

/// A rendered error, warning or notice. `file`, `line` and `column` are its span in the inputs, as far as it is known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Whether results are affected.
    pub severity: Severity,
    /// Identifies the kind of problem independently of its wording, as `area::name`.
    pub code: String,
    /// The path of the input, or the name of a flag.
    pub file: Option<String>,
    /// The 1-based line number, or the row number in a workbook.
    pub line: Option<u64>,
    /// The 1-based number of the cell in a table row, or of the character in a line of the settings.
    pub column: Option<NonZeroU32>,
    /// The setting that causes the problem. Cached stages report it instead of a line, which an edited comment changes.
    pub setting: Option<Box<SettingKey>>,
    /// The problem, without a final period.
    pub message: String,
    /// How to fix the problem, without a final period.
    pub help: Option<Box<str>>,
}

impl Diagnostic {
    /// Sets `file`, unless it is already set.
    #[must_use]
    pub fn in_file(mut self, file: &str) -> Self {
        self.file.get_or_insert_with(|| file.to_owned());
        self
    }

    /// Sets the 1-based line number.
    #[must_use]
    pub fn at_line(mut self, line: u64) -> Self {
        self.line = Some(line);
        self
    }

    /// Sets the 1-based column number.
    #[must_use]
    pub fn at_column(mut self, column: usize) -> Self {
        self.column = u32::try_from(column).ok().and_then(NonZeroU32::new);
        self
    }

    /// Sets the setting that causes the problem.
    #[must_use]
    pub fn with_setting(mut self, key: SettingKey) -> Self {
        self.setting = Some(Box::new(key));
        self
    }

    /// Returns whether the severity is [`Severity::Error`].
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Renders a type that declares its `code`, `help` and `severity`. `severity(Advice)` is a notice.
impl<E: miette::Diagnostic> From<E> for Diagnostic {
    fn from(error: E) -> Self {
        let severity = match error.severity().unwrap_or_default() {
            miette::Severity::Error => Severity::Error,
            miette::Severity::Warning => Severity::Warning,
            miette::Severity::Advice => Severity::Notice,
        };
        let code = error.code().map_or_default(|code| code.to_string());
        let help = error.help().map(|help| help.to_string().into());
        Self { severity, code, file: None, line: None, column: None, setting: None, message: error.to_string(), help }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            formatter.write_str(&replace_control_characters(file))?;
            if let Some(line) = self.line {
                write!(formatter, ", line {line}")?;
            }
            if let Some(column) = self.column {
                write!(formatter, ", column {column}")?;
            }
            formatter.write_str(": ")?;
        }
        write!(formatter, "{}.", replace_control_characters(&self.message))?;
        if let Some(help) = &self.help {
            write!(formatter, " {}.", replace_control_characters(help))?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// The distinct diagnostics of one pass, so that the user can fix all problems at once.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Diagnostics(Vec<Diagnostic>);

impl Diagnostics {
    /// Inserts `diagnostic` after those that are at least as severe, unless it is already present.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if !self.0.contains(&diagnostic) {
            let index = self.0.partition_point(|other| other.severity <= diagnostic.severity);
            self.0.insert(index, diagnostic);
        }
    }

    /// Returns the value of `result`, or records its error and returns `None`.
    pub fn record_error<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    /// Yields the diagnostics from most to least severe.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter()
    }

    /// Returns the number of diagnostics that have `severity`.
    pub fn count_with_severity(&self, severity: Severity) -> usize {
        self.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    /// Returns whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.iter().any(Diagnostic::is_error)
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        for diagnostic in diagnostics {
            self.push(diagnostic);
        }
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let mut all = Self::default();
        all.extend(diagnostics);
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, thiserror::Error, miette::Diagnostic)]
    enum ExampleError {
        #[error("sample {name} has {count} reads")]
        #[diagnostic(code(example::shallow_sample), severity(Warning), help("Sequence {name} again"))]
        ShallowSample { name: String, count: u64 },
    }

    #[test]
    fn typed_error_keeps_its_code_severity_and_help() {
        let diagnostic = Diagnostic::from(ExampleError::ShallowSample { name: "day0".to_owned(), count: 3 });
        assert_eq!((diagnostic.code.as_str(), diagnostic.severity), ("example::shallow_sample", Severity::Warning));
        assert_eq!(diagnostic.to_string(), "sample day0 has 3 reads. Sequence day0 again.");
    }
}
