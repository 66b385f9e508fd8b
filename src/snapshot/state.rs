//! The published state of the engine: inputs, analysis, diagnostics and recent history.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::analysis::Analysis;
use super::contrast::ContrastId;
use super::inputs::Inputs;
use super::read_arrival::ReadArrival;
use crate::model::Diagnostics;
use crate::stats::qc::RunVerdict;

/// The state of a project at one moment.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[allow(clippy::struct_excessive_bools, reason = "the flags are independent")]
pub struct Snapshot {
    /// The name of the project directory.
    pub name: String,
    /// The newest inputs that loaded. While reads arrive, they are newer than the inputs of `analysis`.
    pub inputs: Option<Arc<Inputs>>,
    /// The newest analysis that was computed.
    pub analysis: Option<Arc<Analysis>>,
    /// The diagnostics of the last load, whether or not it succeeded.
    pub load_diagnostics: Diagnostics,
    /// The errors that prevent saving results or exclusions.
    pub save_diagnostics: Diagnostics,
    /// Whether the last load failed, so that `inputs` and `analysis` come from an earlier one.
    pub is_stale: bool,
    /// Whether a load, a fit or a permutation test is running.
    pub is_busy: bool,
    /// Whether another process computes the snapshots.
    pub is_follower: bool,
    /// Whether this is the progress of Slurm jobs, whose state a follower must query.
    pub is_slurm_progress: bool,
    /// The most recent stage runs, oldest first.
    pub stage_runs: Vec<StageRun>,
    /// Recent counting rates in reads per second, by sample name, oldest first.
    pub read_rates: BTreeMap<String, Vec<f32>>,
    /// The long-term rates, from which the remaining time is estimated.
    pub read_arrival: ReadArrival,
    /// The targets whose hit status changed recently.
    pub hit_transitions: Arc<HitTransitions>,
}

impl Snapshot {
    /// Returns `analysis`, unless the last load failed.
    #[must_use]
    pub fn get_current_analysis(&self) -> Option<&Arc<Analysis>> {
        self.analysis.as_ref().filter(|_| !self.is_stale)
    }

    /// Returns the verdict of the newest inputs, unless the last load failed.
    #[must_use]
    pub fn get_verdict(&self) -> Option<&RunVerdict> {
        self.inputs.as_ref().filter(|_| !self.is_stale)?.verdict.as_ref()
    }

    /// Returns whether no more reads are expected, and `analysis` is the finished analysis of all of them.
    #[must_use]
    pub fn has_complete_results(&self) -> bool {
        let has_finished_analysis =
            !self.is_busy && self.analysis.as_ref().is_some_and(|analysis| analysis.is_finished());
        has_finished_analysis && self.get_verdict().is_some_and(|verdict| verdict.is_complete)
    }

    /// Returns the diagnostics of loading, analysis and saving, most severe first.
    #[must_use]
    pub fn collect_diagnostics(&self) -> Diagnostics {
        let analysis_diagnostics = self.analysis.iter().flat_map(|analysis| analysis.diagnostics.iter());
        self.load_diagnostics.iter().chain(analysis_diagnostics).chain(self.save_diagnostics.iter()).cloned().collect()
    }

    /// Returns whether `inputs` or the inputs of `analysis` include an incomplete read file.
    #[must_use]
    pub fn is_provisional(&self) -> bool {
        let analyzed_inputs = self.analysis.iter().map(|analysis| &analysis.inputs);
        self.inputs.iter().chain(analyzed_inputs).any(|inputs| inputs.is_provisional())
    }
}

/// Hit transitions by contrast and target name.
pub type HitTransitions = BTreeMap<(ContrastId, String), HitTransition>;

/// A change of a target's hit status between two analyses.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct HitTransition {
    /// The status after the change.
    pub is_hit: bool,
    /// When the change was published.
    pub time: SystemTime,
}

/// One execution of an engine stage.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StageRun {
    /// When the stage finished.
    pub time: SystemTime,
    /// The name of the stage.
    pub stage: String,
    /// The file, experiment or contrast that it processed.
    pub subject: String,
    /// Why no cached value was used.
    pub reason: String,
    /// The elapsed time.
    pub duration: Duration,
}
