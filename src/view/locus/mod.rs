//! Guide effects and features along the genome.

mod browser;
mod interval;
mod signal;
mod tracks;

pub use browser::Locus;
pub use interval::parse_interval;
pub use signal::Signal;
pub use tracks::{FeatureTrack, TrackFeature};
