//! The errors that end a command. A usage error exits with code 2, and any other error with code 1.

use std::io;
use std::path::Path;

use crate::disk::OverwriteError;
use crate::model::text::{format_count, format_thousands};
use crate::model::{Diagnostic, Diagnostics, limits};

/// The result of a command, or of a step of one.
pub type CommandResult<T = ()> = Result<T, CommandError>;

/// The reason why a command stopped.
pub enum CommandError {
    /// The arguments are invalid, whatever the files contain.
    Usage(UsageError),
    /// The diagnostics that have not been printed yet, which may be none.
    Failed(Vec<Diagnostic>),
}

impl<E: Into<Diagnostic>> From<E> for CommandError {
    fn from(error: E) -> Self {
        Self::Failed(vec![error.into()])
    }
}

impl From<UsageError> for CommandError {
    fn from(error: UsageError) -> Self {
        Self::Usage(error)
    }
}

/// An invalid combination of arguments that clap cannot detect.
#[derive(Debug, thiserror::Error)]
pub enum UsageError {
    #[error("the directory and the options of a command go after its name, as in `guidewatch run DIR --out OUT`")]
    ArgumentBeforeCommand,
    #[error("the value for `{key}` must be {expected}")]
    SettingOutOfRange { key: String, expected: String },
    #[error("--sample-label requires {}, one for each sample of --fastq", format_count(*sample_count, "distinct name"))]
    InvalidSampleLabels { sample_count: usize },
    #[error("--fastq-2 requires one mate for each file of --fastq, with the same grouping into samples")]
    MismatchedMates,
    #[error("--pairguide requires the library of the second guides, as --list-seq-2")]
    MissingSecondLibrary,
    #[error("--pairguide requires the position of the second guide, with 0 <= {start_flag} < {end_flag} <= 65535")]
    InvalidPairWindow { start_flag: &'static str, end_flag: &'static str },
    #[error("--umi {mode} is not supported: counting of UMIs is not implemented")]
    UnsupportedUmiMode { mode: String },
    #[error("`plot` is not supported: use `test --pdf-report` or `guidewatch report` for figures")]
    UnsupportedPlot,
    #[error(
        "a screen of {} and {} exceeds the limits of {} guides, {} samples or {} counts",
        format_count(*guide_count, "guide"),
        format_count(*sample_count, "sample"),
        format_thousands(limits::MAX_GUIDES as u64),
        format_thousands(limits::MAX_SAMPLES as u64),
        format_thousands(limits::MAX_COUNT_CELLS as u64)
    )]
    SimulationTooLarge { guide_count: usize, sample_count: usize },
    #[error(
        "the screen has {} reads to write, and the maximum is {}; reduce --reads",
        format_thousands(*read_count),
        format_thousands(*max_read_count)
    )]
    TooManyReads { read_count: u64, max_read_count: u64 },
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum OutputError {
    #[error("cannot be written: {source}")]
    #[diagnostic(
        code(cli::write_failed),
        help("Check the permissions and the free disk space, or choose another path")
    )]
    WriteFailed { source: io::Error },
    #[error("{source}")]
    #[diagnostic(code(cli::protected_output), help("Nothing was written. Choose another output with {flag}"))]
    ProtectedPath { source: OverwriteError, flag: &'static str },
}

/// Returns the error for a failed write to `path`.
pub fn build_write_error(path: &Path, source: io::Error) -> CommandError {
    Diagnostic::from(OutputError::WriteFailed { source }).in_file(&path.to_string_lossy()).into()
}

/// Returns the error for an output that must not be replaced. `flag` is the option that selected it.
pub fn build_overwrite_error(source: OverwriteError, flag: &'static str) -> CommandError {
    OutputError::ProtectedPath { source, flag }.into()
}

/// Returns `value`, or fails with `diagnostics`, which explain its absence.
pub fn require_value<T>(value: Option<T>, diagnostics: &Diagnostics) -> CommandResult<T> {
    value.ok_or_else(|| CommandError::Failed(diagnostics.iter().cloned().collect()))
}
