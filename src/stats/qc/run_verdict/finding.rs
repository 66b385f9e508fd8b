//! The verdict of a run, with the values that determined it.

use serde::{Deserialize, Serialize};

use super::index_origin::IndexOrigin;
use crate::model::Barcode;
use crate::stats::qc::finding::QcFinding;

/// The severity of a reason or of a run, in increasing order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum RunStatus {
    /// No action is needed.
    Go,
    /// The outcome depends on reads that have not arrived.
    Pending,
    /// The results are usable, with a limitation.
    Warn,
    /// A sample is missing or unusable.
    NoGo,
}

impl RunStatus {
    /// Returns whether this is the most severe status.
    pub fn is_no_go(self) -> bool {
        self == Self::NoGo
    }
}

/// The assessment of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunVerdict {
    /// The most severe status of `reasons`.
    pub status: RunStatus,
    /// Not empty, and in descending order of severity.
    pub reasons: Vec<RunReason>,
    /// Whether no more reads are expected. `status` is then not `Pending`.
    pub is_complete: bool,
}

/// A finding with its severity.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunReason {
    pub status: RunStatus,
    pub finding: RunFinding,
}

/// What a rule found in a run. Depths are in mapped reads per guide.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum RunFinding {
    /// The project has no sample, apart from those that the user excluded.
    NoSamples,
    /// These samples have no reads.
    MissingSamples { sample_names: Vec<String> },
    /// These samples have the same kind of finding. `finding` is that of the first.
    SampleFindings { sample_names: Vec<String>, finding: QcFinding, is_kept: bool },
    /// `shortfalls` is not empty, and is in ascending order of depth.
    LowDepth { shortfalls: Vec<DepthShortfall>, target_depth: f64, basis: DepthBasis },
    /// `sample_count` samples passed their own rules, and the shallowest has `min_depth`, which meets the target.
    Passed { sample_count: usize, min_depth: f64, basis: DepthBasis },
    /// The projected depths meet the target, but the counted tiles are too few for the rules of some samples.
    AwaitingTiles { min_depth: f64 },
    /// A run folder has its samples at `samples_cycle`. Their projected `mean_depth` is known once guides are counted.
    AwaitingCycles { samples_cycle: u16, mean_depth: Option<f64> },
    /// Before the index cycles, few reads map or many are artifacts. Each fraction is of all reads.
    PooledMapping {
        mapped_fraction: f64,
        dimer_fraction: f64,
        empty_vector_fraction: f64,
        suggests_other_library: bool,
    },
    /// Before the index cycles, the projected mean depth of a sample is below the target.
    PooledDepth { mean_depth: f64, target_depth: f64 },
    /// Before the index cycles, more guides have no read than the depth explains.
    PooledZeroCounts { zero_fraction: f64 },
    /// The deepest sample has `depth_ratio` times the depth of the shallowest.
    Imbalance { deepest_sample: String, shallowest_sample: String, depth_ratio: f64 },
    /// `read_fraction` of a pool's reads belong to no sample. It includes `unindexed_fraction`, which have no index.
    Undetermined { pool_name: String, read_fraction: f64, unindexed_fraction: f64 },
    /// `read_fraction` of a pool's reads have `barcode`, which is not listed.
    UnknownIndex { barcode: Barcode, read_fraction: f64, origin: IndexOrigin },
}

/// The reads that a depth refers to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DepthBasis {
    /// All reads of the run.
    Final,
    /// All reads of the run, extrapolated from the counted tiles.
    Projected,
    /// The reads so far.
    Partial,
}

/// A sample below the target depth.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DepthShortfall {
    pub sample_name: String,
    pub depth: f64,
    /// The further reads, including unmapped ones at the sample's rate, with which it reaches the target.
    pub missing_read_count: f64,
}
