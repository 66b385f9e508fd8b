//! Sample quality control. It reads only counts and read statistics, so it is available before any fit.

mod essential_depletion;
mod finding;
mod metrics;
mod pairs;
mod peers;
mod pooled;
mod quality;
mod roles;
mod rules;
mod run_verdict;
mod selection_strength;
mod sublibraries;
mod swaps;
pub mod unmatched;

pub use essential_depletion::{DepletionTest, test_essential_depletion};
pub use finding::{QcFinding, QcStatus, SwapFinding};
pub use metrics::{compute_gini_index, compute_nnmd, estimate_detected_guides};
pub(crate) use pairs::{compute_correlation_matrix, compute_matrix_guide_limit};
pub use pooled::PooledQuality;
pub use quality::{Quality, SampleQuality};
pub use roles::SampleRole;
pub use run_verdict::{
    DepthBasis, DepthShortfall, IndexOrigin, IndexTransform, Orientation, RunFinding, RunQcInput, RunReason, RunStatus,
    RunVerdict,
};
