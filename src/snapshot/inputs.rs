//! The validated inputs of a project, with their read statistics and quality control.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Fingerprint, PoolReads, Project, ReadState, Review, SampleReads, SequencingRun};
use crate::stats::qc::{Quality, RunVerdict};

/// An input table as it was read.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InputFile {
    /// The path as it is shown to the user.
    pub path: String,
    /// The size of the file.
    pub byte_count: u64,
    /// The XXH3 checksum of the content.
    pub checksum: Fingerprint,
}

/// The result of one successful load.
#[derive(Debug, Serialize, Deserialize)]
pub struct Inputs {
    /// The joined tables, with all exclusions applied.
    pub project: Project,
    /// `project` without the user's exclusions, if there are any. Samples that fail QC are still excluded.
    #[serde(skip)]
    pub project_without_exclusions: Option<Project>,
    /// One entry per sample, or empty if the counts come from a table.
    pub reads: Vec<SampleReads>,
    /// The undetermined reads of each multiplexed input.
    pub pools: Vec<PoolReads>,
    /// The progress of each run folder.
    pub runs: Vec<SequencingRun>,
    /// `None` if the command does not run quality control.
    pub quality: Option<Arc<Quality>>,
    /// The verdict of the run. `None` if `quality` is.
    pub verdict: Option<RunVerdict>,
    /// The rows of the reviews table.
    pub reviews: Vec<Review>,
    /// The tables that were read.
    pub files: Vec<InputFile>,
}

impl Inputs {
    /// Returns whether the counts come from reads of dual-guide constructs.
    #[must_use]
    pub fn has_construct_reads(&self) -> bool {
        !self.reads.is_empty() && self.project.guides.has_constructs()
    }

    /// Returns whether any sample has an incomplete read file.
    #[must_use]
    pub fn is_provisional(&self) -> bool {
        self.reads.iter().any(|reads| reads.state != ReadState::Complete)
    }
}
