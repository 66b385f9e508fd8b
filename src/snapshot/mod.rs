//! The immutable state of a project at one moment. The workbench and the result files read the same [`Snapshot`].
//!
//! Results that only one page needs, such as a likelihood profile, are methods that call `stats` on demand.

mod analysis;
mod contrast;
mod contrast_results;
mod exploration;
mod hit_result;
mod inputs;
mod maude_screen;
mod model_fit;
mod rank_aggregation;
mod read_arrival;
mod state;
mod target_scores;

pub use analysis::Analysis;
pub use contrast::{ContrastId, ContrastKind};
pub use contrast_results::{ContrastResults, Method};
pub use exploration::GuideProfiles;
pub use hit_result::HitResult;
pub use inputs::{InputFile, Inputs};
pub use maude_screen::GuideScoring;
pub use model_fit::{GuideGrouping, MaudeReplicateResult, MleEstimates, MleResult, ModelFit};
pub use read_arrival::ReadArrival;
pub use state::{HitTransition, HitTransitions, Snapshot, StageRun};
pub use target_scores::TargetScores;
