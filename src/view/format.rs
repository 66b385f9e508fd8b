//! Formats numbers for display. NaN is a missing value, and becomes `-`.

use std::time::SystemTime;

use crate::model::text::format_thousands;

fn format_unless_missing(value: f64, format: impl FnOnce() -> String) -> String {
    if value.is_nan() { "-".to_owned() } else { format() }
}

/// Formats `value` with `decimal_count` decimals.
#[must_use]
pub fn format_decimal(value: f64, decimal_count: usize) -> String {
    format_unless_missing(value, || format!("{value:.decimal_count$}"))
}

/// Formats `value` with two decimals and, unless it rounds to zero, its sign.
#[must_use]
pub fn format_signed(value: f64) -> String {
    format_unless_missing(value, || if value.abs() < 0.005 { "0.00".to_owned() } else { format!("{value:+.2}") })
}

/// Formats `value` with three decimals or, below 0.001, with one digit and an exponent.
#[must_use]
pub fn format_probability(value: f64) -> String {
    format_unless_missing(value, || if value >= 0.001 { format!("{value:.3}") } else { format!("{value:.0e}") })
}

/// Formats `fraction` as a percentage with one decimal.
#[must_use]
pub fn format_percent(fraction: f64) -> String {
    format_unless_missing(fraction, || format!("{:.1}%", 100.0 * fraction))
}

/// Rounds a non-negative `value` and formats it with thousands separators.
#[must_use]
pub fn format_integer(value: f64) -> String {
    format_unless_missing(value, || format_thousands(value.round() as u64))
}

/// Formats `value` with an SI suffix: `950`, `12.3k`, `4.5M`.
#[must_use]
pub fn format_compact(value: f64) -> String {
    const UNITS: [(f64, &str); 3] = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (divisor, suffix) = UNITS.into_iter().find(|(divisor, _)| value.abs() >= *divisor).unwrap_or((1.0, ""));
    let scaled = value / divisor;
    let decimal_count = usize::from(scaled < 100.0);
    format_unless_missing(value, || format!("{}{suffix}", format_trimmed(scaled, decimal_count)))
}

/// Formats `value` with at most `max_decimal_count` decimals, without trailing zeros or a negative zero.
#[must_use]
pub fn format_trimmed(value: f64, max_decimal_count: usize) -> String {
    let text = format!("{value:.max_decimal_count$}");
    let text = if max_decimal_count > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
    if text == "-0" { "0" } else { text }.to_owned()
}

/// Formats a duration in `seconds` with one unit: `40 s`, `12 min`, `3.5 h`.
#[must_use]
pub fn format_duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{seconds:.0} s"),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// Formats `time` as `HH:MM:SS` in the local time zone.
#[must_use]
pub fn format_time_of_day(time: SystemTime) -> String {
    jiff::ZonedDateTime::try_from(time).map_or_default(|time| time.strftime("%H:%M:%S").to_string())
}

/// Returns the multiples of a step within a range. The step is the smallest 1, 2 or 5 times a power of ten that
/// divides the range into at most `max_step_count` steps.
#[must_use]
pub fn compute_tick_values([min, max]: [f64; 2], max_step_count: usize) -> Vec<f64> {
    let min_step = (max - min) / max_step_count.max(1) as f64;
    let power = 10_f64.powf(min_step.log10().floor());
    let candidates = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * power);
    let Some(step) = candidates.into_iter().find(|&step| step >= min_step && step > 0.0 && step.is_finite()) else {
        return Vec::new();
    };
    ((min / step).ceil() as i64..=(max / step).floor() as i64).map(|index| index as f64 * step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_rounding_boundaries_and_missing_values() {
        assert_eq!([-0.004, 0.256, f64::NAN].map(format_signed), ["0.00", "+0.26", "-"]);
        assert_eq!([0.001, 0.0004].map(format_probability), ["0.001", "4e-4"]);
        assert_eq!([950.0, 12_345.0, 4.5e6, 2e9].map(format_compact), ["950", "12.3k", "4.5M", "2G"]);
        assert_eq!(
            [format_trimmed(-0.001, 2), format_trimmed(100.0, 0), format_trimmed(100.0, 2)],
            ["0", "100", "100"]
        );
    }

    #[test]
    fn ticks_are_round_and_absent_for_an_empty_range() {
        assert_eq!(compute_tick_values([-3.0, 7.0], 4), [0.0, 5.0]);
        assert_eq!(compute_tick_values([1.0, 1.0], 4), [0.0; 0]);
        assert_eq!(compute_tick_values([f64::NAN, 1.0], 4), [0.0; 0]);
    }
}
