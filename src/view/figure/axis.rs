//! The range, label and ticks of a plot axis.

use crate::stats::exploration::to_log_count;
use crate::stats::numeric::summary::compute_min_max;
use crate::view::format::{compute_tick_values, format_compact, format_trimmed};

/// The margin on each side of the data, as a fraction of their range.
const MARGIN_FRACTION: f64 = 0.04;
/// Tick values from this size are abbreviated, as in `10k`.
const MIN_COMPACT_TICK: f64 = 1e4;
const MAX_TICK_EXPONENT: i32 = 15;

/// One axis of a plot.
#[derive(Debug, Clone)]
pub struct Axis {
    /// The quantity and its unit.
    pub label: String,
    /// The minimum and the maximum, which differ.
    pub range: [f64; 2],
    /// Whether coordinates are [`to_log_count`] of a count, and ticks are labeled with the count.
    pub is_logarithmic: bool,
}

impl Axis {
    /// Creates a linear axis. An empty or undefined range is widened.
    pub fn new(label: impl Into<String>, [min, max]: [f64; 2]) -> Self {
        let range = if max > min {
            [min, max]
        } else if min.is_finite() {
            [min - 1.0, min + 1.0]
        } else {
            [0.0, 1.0]
        };
        Self { label: label.into(), range, is_logarithmic: false }
    }

    /// Creates a linear axis that covers `values` with a margin.
    pub fn from_values(label: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let [min, max] = compute_min_max(values);
        let margin = MARGIN_FRACTION * (max - min);
        Self::new(label, [min - margin, max + margin])
    }

    /// Maps `value` linearly so that `range` becomes 0 to 1.
    #[inline]
    #[must_use]
    pub fn to_fraction(&self, value: f64) -> f64 {
        (value - self.range[0]) / (self.range[1] - self.range[0])
    }

    /// Returns the coordinate and the label of each tick, with about `max_count` at most.
    #[must_use]
    pub fn compute_ticks(&self, max_count: usize) -> Vec<(f64, String)> {
        if self.is_logarithmic {
            return self.compute_logarithmic_ticks(max_count);
        }
        let format_tick =
            |value: f64| if value.abs() >= MIN_COMPACT_TICK { format_compact(value) } else { format_trimmed(value, 4) };
        compute_tick_values(self.range, max_count).into_iter().map(|value| (value, format_tick(value))).collect()
    }

    fn compute_logarithmic_ticks(&self, max_count: usize) -> Vec<(f64, String)> {
        let decades_per_tick = ((self.range[1] - self.range[0]) / max_count.max(1) as f64).ceil().max(1.0) as usize;
        let powers = (1..=MAX_TICK_EXPONENT).step_by(decades_per_tick).map(|exponent| 10_f64.powi(exponent));
        let ticks = std::iter::once(0.0).chain(powers).map(|count| (to_log_count(count), format_compact(count)));
        ticks.filter(|(coordinate, _)| (0.0..=1.0).contains(&self.to_fraction(*coordinate))).collect()
    }
}
