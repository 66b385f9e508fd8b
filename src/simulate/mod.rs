//! Synthetic screens with known effects, and the comparison of bin layouts.

mod cells;
pub mod demo;
pub mod design;
pub mod fastq;
pub mod files;
mod layouts;
pub mod run_folder;
mod screen;
mod spec;

#[cfg(feature = "test-support")]
pub use screen::GuideArtifact;
pub use screen::SimulatedScreen;
pub use spec::{EffectModel, ScreenKind, ScreenSpec};
