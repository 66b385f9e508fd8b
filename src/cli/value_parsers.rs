//! Parses and validates the numeric arguments of the simulation commands.

use clap::builder::RangedU64ValueParser;

use super::error::UsageError;
use crate::model::limits;
use crate::simulate::design::build_mirrored_bins;
use crate::simulate::{ScreenKind, ScreenSpec};

/// The most cells that the bins of one side can take, with a tolerance for rounding.
const MAX_SIDE_FRACTION: f64 = 0.500_001;

/// An invalid argument value. clap adds the flag and the value to the message.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ValueError {
    #[error("expected a number from {min} to {max}")]
    OutOfRange { min: f64, max: f64 },
    #[error("the bin widths of one side must sum to at most 50%")]
    BinsTooWide,
    #[error("expected at most {} bins on each side", limits::MAX_BINS / 2)]
    TooManyBins,
}

/// The quantile bounds of each bin, from low to high expression.
#[derive(Clone)]
pub struct BinLayout(pub Vec<[f64; 2]>);

/// Parses bin widths in percent, such as `5/10/20`, which apply from each end of the distribution inward.
pub fn parse_bin_layout(text: &str) -> Result<BinLayout, ValueError> {
    let parse_percent = build_range_parser(0.01, 50.0);
    let mut widths = Vec::new();
    for percent in text.split(['/', ',']) {
        widths.push(parse_percent(percent.trim_end_matches('%'))? / 100.0);
    }
    if widths.iter().sum::<f64>() > MAX_SIDE_FRACTION {
        return Err(ValueError::BinsTooWide);
    }
    if 2 * widths.len() > limits::MAX_BINS {
        return Err(ValueError::TooManyBins);
    }
    Ok(BinLayout(build_mirrored_bins(&widths)))
}

/// Returns a parser for numbers in `min..=max`.
pub fn build_range_parser(min: f64, max: f64) -> impl Fn(&str) -> Result<f64, ValueError> + Clone {
    move |text| {
        let value = text.trim().parse().ok();
        value.filter(|value| (min..=max).contains(value)).ok_or(ValueError::OutOfRange { min, max })
    }
}

/// Returns a parser for integers in `1..=max`.
pub fn build_count_parser(max: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=max)
}

/// Rejects a screen that exceeds the limits on input size.
pub fn validate_simulation_size(spec: &ScreenSpec) -> Result<(), UsageError> {
    let samples_per_replicate =
        if spec.kind == ScreenKind::Growth { spec.condition_count } else { spec.bins.len() + 1 };
    let (guide_count, sample_count) = (spec.guide_count(), spec.replicate_count * samples_per_replicate);
    // A growth screen has one more sample, the baseline.
    let has_too_many_samples = sample_count >= limits::MAX_SAMPLES;
    if guide_count > limits::MAX_GUIDES || has_too_many_samples || guide_count * sample_count > limits::MAX_COUNT_CELLS
    {
        return Err(UsageError::SimulationTooLarge { guide_count, sample_count });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validates_bin_layouts() {
        assert_eq!(parse_bin_layout("25%/25").unwrap().0, [[0.0, 0.25], [0.25, 0.5], [0.5, 0.75], [0.75, 1.0]]);
        assert_eq!(parse_bin_layout("30,21").err(), Some(ValueError::BinsTooWide));
        assert_eq!(parse_bin_layout("NaN").err(), Some(ValueError::OutOfRange { min: 0.01, max: 50.0 }));
        assert_eq!(parse_bin_layout(&["0.01"; limits::MAX_BINS].join("/")).err(), Some(ValueError::TooManyBins));
    }
}
