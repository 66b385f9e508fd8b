//! Parses the quantile range of a bin as a user types it.

use crate::model::text::quote_value;
use crate::view::format::format_trimmed;

/// Removes the rounding error of `1 - 0.15`.
const MAX_DECIMAL_COUNT: usize = 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum QuantileError {
    #[error("Expected a start and an end, or `bottom` or `top` and a fraction")]
    WrongValueCount,
    #[error("{} is not a number", quote_value(.0))]
    NotANumber(String),
    #[error("{} is not from 0 to 1; a percentage needs a % sign", quote_value(.0))]
    OutOfRange(String),
    #[error("The start must be below the end")]
    EmptyRange,
}

/// Parses `0 0.15`, `85-100%`, `bottom 15%` or `top 0.15`. A `%` sign applies to both numbers.
pub fn parse_quantile_range(text: &str) -> Result<[String; 2], QuantileError> {
    let divisor = if text.contains('%') { 100.0 } else { 1.0 };
    let parse_quantile = |word: &str| match word.parse::<f64>().map(|value| value / divisor) {
        Ok(quantile) if (0.0..=1.0).contains(&quantile) => Ok(quantile),
        Ok(_) => Err(QuantileError::OutOfRange(word.to_owned())),
        Err(_) => Err(QuantileError::NotANumber(word.to_owned())),
    };
    if text.starts_with('-') {
        return Err(QuantileError::OutOfRange(text.to_owned()));
    }
    let lowercase_text = text.to_lowercase();
    let words = lowercase_text.split([' ', '-', '\u{2013}', '%']).filter(|word| !["", "to"].contains(word));
    let [start, end] = match Vec::from_iter(words.map(|word| word.trim_end_matches(',')))[..] {
        ["bottom", fraction] => [0.0, parse_quantile(fraction)?],
        ["top", fraction] => [1.0 - parse_quantile(fraction)?, 1.0],
        [start, end] => [parse_quantile(start)?, parse_quantile(end)?],
        _ => return Err(QuantileError::WrongValueCount),
    };
    if start >= end {
        return Err(QuantileError::EmptyRange);
    }
    Ok([start, end].map(|quantile| format_trimmed(quantile, MAX_DECIMAL_COUNT)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_quantiles_percentages_and_tails() {
        for (text, expected) in [
            ("0 0.15", ["0", "0.15"]),
            ("0.9, 0.97", ["0.9", "0.97"]),
            ("90-97%", ["0.9", "0.97"]),
            ("0.5% to 1%", ["0.005", "0.01"]),
            ("Bottom 15%", ["0", "0.15"]),
            ("top 0.7", ["0.3", "1"]),
        ] {
            assert_eq!(parse_quantile_range(text), Ok(expected.map(str::to_owned)), "{text}");
        }
    }

    #[test]
    fn rejects_incomplete_and_invalid_ranges() {
        for (text, expected) in [
            ("15%", QuantileError::WrongValueCount),
            ("0 15", QuantileError::OutOfRange("15".to_owned())),
            ("0 nan", QuantileError::OutOfRange("nan".to_owned())),
            ("-0.1 0.5", QuantileError::OutOfRange("-0.1 0.5".to_owned())),
            ("0 0,15", QuantileError::NotANumber("0,15".to_owned())),
            ("0.5 0.5", QuantileError::EmptyRange),
            ("top 0%", QuantileError::EmptyRange),
        ] {
            assert_eq!(parse_quantile_range(text), Err(expected), "{text}");
        }
    }
}
