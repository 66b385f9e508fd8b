//! One hit caller for both kinds of screen. `docs/methods.md` states the model, and `constants` its constants.

mod calibration;
mod call;
mod call_inputs;
mod calls;
mod constants;
mod effects;
mod error;
mod fdr;
pub mod growth;
mod growth_ratio;
pub mod jackpots;
mod noise;
mod normal_scores;
mod null_center;
mod null_model;
pub mod outliers;
mod peaks;
mod pool;
mod regions;
mod size_factors;
pub mod sorting;
mod target_test;

pub use calibration::Calibration;
pub use call::Call;
pub use call_inputs::CallInputs;
pub use calls::Calls;
pub use effects::{GuideEffects, Series};
pub use error::CallError;
pub use regions::Region;
