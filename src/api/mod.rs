//! The public API: plain values in and out, with no internal type exposed.

mod counts;
mod error;
mod maude;
mod mle;
mod project;

pub use counts::Guide;
pub use error::{Error, Problem};
pub use maude::{BinCounts, GuideMean, fit_maude};
pub use mle::{GeneBeta, GrowthSample, fit_mle};
pub use project::{Project, Results, TargetCall};
