//! The result of `guidewatch init`.

use crate::project::proposal::DesignProposal;

/// The generated files, and what the user must verify or add.
#[derive(Debug, Default)]
pub struct ProjectScaffold {
    /// The name and the content of each file.
    pub files: Vec<(&'static str, Vec<u8>)>,
    /// `None` if the directory has no samples or already has a design table.
    pub proposal: Option<DesignProposal>,
    /// One clause per inference, including the evidence of `proposal`.
    pub inferences: Vec<String>,
    /// One noun phrase per input that the project still lacks, including the open questions of `proposal`.
    pub missing_inputs: Vec<String>,
}
