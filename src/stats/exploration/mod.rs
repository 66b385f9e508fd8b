//! Statistics that describe a finished fit. No call depends on them, so they are computed only when requested.

mod agreement;
mod beta_clusters;
mod beta_profile;
mod counts;
mod essential_separation;
mod histogram;
mod mean_profile;
mod read_profile;
mod sequencing_depth;

pub use agreement::{ReplicateComparison, average_correlation_by_role, average_effect_correlation};
pub use beta_clusters::BetaClusters;
pub use beta_profile::{BetaCurve, GuideGroupProfile};
pub use counts::{CountSummary, NormalizedCounts, to_log_count};
pub use essential_separation::{EssentialSeparation, SeparationGrade};
pub use histogram::Histogram;
pub use mean_profile::{MeanProfile, sum_read_fractions};
pub use read_profile::ReadProfile;
pub use sequencing_depth::DepthForecast;
