//! The outcomes of the quality control rules, with the values that triggered them.

use serde::{Deserialize, Serialize};

use super::unmatched::LowMappingCause;

/// The severity of a finding, in increasing order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum QcStatus {
    /// No rule was triggered.
    Good,
    /// The sample has too few reads so far to be assessed.
    Pending,
    /// The sample is suspect, and is still used.
    Warning,
    /// The sample is excluded unless the user keeps it.
    Failure,
}

/// A finding with its severity.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub status: QcStatus,
    pub finding: QcFinding,
}

impl Verdict {
    pub(super) fn new(status: QcStatus, finding: QcFinding) -> Self {
        Self { status, finding }
    }
}

/// What a rule found in one sample. Depths are in reads per guide.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum QcFinding {
    /// No rule was triggered, and all reads are counted.
    Passed,
    /// No rule was triggered, but the final depth is below the target.
    PassedAtLowDepth { depth: f64 },
    /// No rule was triggered, and more reads are expected.
    PassedSoFar,
    /// No other rule was triggered, but the depth is too low to rely on the sample.
    InsufficientDepth { depth: f64, is_complete: bool },
    /// The sample has no reads.
    NoReads { is_complete: bool },
    /// A read file is truncated or is not FASTQ.
    DamagedFile { path: String },
    /// A complete read file has no reads, although the sample has some.
    EmptyFile { path: String },
    /// Few reads match a guide.
    LowMapping { cause: LowMappingCause, mapped_fraction: f64 },
    /// The sample's label contradicts its counts.
    Swap(SwapFinding),
    /// The sample is a dilution of its replicates. `selection_ratio` is its SD of gene effects over theirs.
    BaselineContamination { selection_ratio: f64 },
    /// The sample shows less selection than its replicates. `selection_ratio` is its SD of gene effects over theirs.
    WeakSelection { selection_ratio: f64 },
    /// Essential genes are depleted in no replicate of the sample's condition.
    NoEssentialDropout,
    /// No replicate of the sample's condition shows a gene effect.
    NoSelection,
    /// The noise is `noise_ratio` times that of the sample's peers, as sampling `cells_per_guide` cells would cause.
    Bottleneck { noise_ratio: f64, cells_per_guide: f64 },
    /// The sample lacks many guides that other samples have. `expected_fraction` is what its depth explains.
    LostGuides { zero_fraction: f64, expected_fraction: f64 },
    /// More guides have no read than the `expected_fraction` that the depth explains.
    ExcessZeroCounts { zero_fraction: f64, expected_fraction: f64 },
    /// One guide has `read_fraction` of an unselected sample's reads.
    DominantGuide { read_fraction: f64 },
    /// The 90th percentile of an unselected sample's counts is `skew` times the 10th.
    HighSkew { skew: f64 },
}

/// Evidence that a sample has another sample's label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum SwapFinding {
    /// The sample and `other_sample` each fit the other's label.
    Samples { other_sample: String },
    /// The sample resembles `matching_sample` of another condition instead of `replicate`, its only replicate.
    Mislabeled { matching_sample: String, replicate: String },
    /// Two bins of `experiment` are in the reverse order of its replicates.
    Bins {
        screen: String,
        experiment: String,
        low_bin: String,
        high_bin: String,
        /// The only other replicate, if there is just one. The swap could then be in either.
        alternative_experiment: Option<String>,
    },
}

impl SwapFinding {
    /// Returns the screen whose two replicates contradict each other, if either could be the mislabeled one.
    pub(super) fn get_ambiguous_screen(&self) -> Option<&str> {
        match self {
            Self::Bins { screen, alternative_experiment: Some(_), .. } => Some(screen),
            _ => None,
        }
    }
}
