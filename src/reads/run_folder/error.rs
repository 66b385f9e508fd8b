//! The ways in which a file of a run folder can be unusable.

use std::io;
use std::sync::Arc;

const COPY_HELP: &str = "Wait until the file has been transferred, or copy it again from the instrument";
const CONVERT_HELP: &str = "Convert the run with Illumina's software, and count the FASTQ files";

/// A defect of one file. Except for an unsupported format, it may be due to a transfer that is in progress.
#[derive(Debug, Clone, thiserror::Error, miette::Diagnostic)]
pub enum BaseCallError {
    #[error("it cannot be read: {0}")]
    #[diagnostic(code(run_folder::unreadable), help("Check that the file exists and is readable"))]
    Unreadable(Arc<io::Error>),
    #[error("it ends before the data that its header declares")]
    #[diagnostic(code(run_folder::truncated), help("{COPY_HELP}"))]
    Truncated,
    #[error("it has more data than its header declares")]
    #[diagnostic(code(run_folder::trailing_data), help("{COPY_HELP}"))]
    TrailingData,
    #[error("its gzip data is corrupt: {0}")]
    #[diagnostic(code(run_folder::corrupt_gzip), help("{COPY_HELP}"))]
    CorruptGzip(sirocco::inflate::Error),
    #[error("there is no BGZF block at byte {offset}")]
    #[diagnostic(code(run_folder::invalid_block), help("{COPY_HELP}"))]
    InvalidBlock { offset: u64 },
    #[error("its {field} is {actual} (expected {expected})")]
    #[diagnostic(code(run_folder::inconsistent_header), help("{COPY_HELP}"))]
    InconsistentHeader { field: &'static str, actual: u64, expected: u64 },
    #[error("its {field} is {actual}, above the limit of {limit}")]
    #[diagnostic(code(run_folder::too_large), help("{COPY_HELP}"))]
    TooLarge { field: &'static str, actual: u64, limit: u64 },
    #[error("it has no record of tile {number}")]
    #[diagnostic(code(run_folder::missing_tile), help("{COPY_HELP}"))]
    MissingTile { number: u32 },
    #[error("{variant} is not supported")]
    #[diagnostic(code(run_folder::unsupported_format), help("{CONVERT_HELP}"))]
    UnsupportedFormat { variant: String },
}

impl BaseCallError {
    /// Returns whether the rest of a transfer cannot remove the defect.
    pub fn is_permanent(&self) -> bool {
        matches!(self, Self::UnsupportedFormat { .. })
    }
}

impl From<io::Error> for BaseCallError {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(Arc::new(error))
    }
}

impl From<sirocco::inflate::Error> for BaseCallError {
    fn from(error: sirocco::inflate::Error) -> Self {
        if error == sirocco::inflate::Error::Truncated { Self::Truncated } else { Self::CorruptGzip(error) }
    }
}

/// Fails unless the header field named `field` has the value `expected`.
pub fn check_field(field: &'static str, actual: u64, expected: u64) -> Result<(), BaseCallError> {
    if actual == expected { Ok(()) } else { Err(BaseCallError::InconsistentHeader { field, actual, expected }) }
}

/// Fails if the header field named `field` exceeds `limit`.
pub fn check_limit(field: &'static str, actual: u64, limit: u64) -> Result<(), BaseCallError> {
    if actual <= limit { Ok(()) } else { Err(BaseCallError::TooLarge { field, actual, limit }) }
}
