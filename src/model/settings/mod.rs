//! The content of `guidewatch.toml`. `docs/settings.md` describes each key.

mod choices;
mod key;
mod ranges;
mod schema;

pub use choices::{AdjustmentMethod, CenterStatistic, NormalizationMethod, Strand, Tails};
pub use key::SettingKey;
pub use ranges::RangeViolation;
pub use schema::*;
