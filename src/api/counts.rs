//! Validates guides and counts that a caller holds in memory.

use super::error::Error;
use crate::model::limits::MAX_COUNT_VALUE;
use crate::model::{Guides, Sample, Targets};

/// One guide of a library.
#[derive(Debug, Clone, Copy)]
pub struct Guide<'a> {
    /// The gene or element that it targets, if any.
    pub target: Option<&'a str>,
    /// Whether it is a negative control.
    pub is_control: bool,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum CountsError {
    #[error("{sample} has {count_length} counts for {guide_count} guides")]
    #[diagnostic(code(api::count_length), help("Give one count per guide"))]
    WrongLength { sample: String, count_length: usize, guide_count: usize },
    #[error("{sample} has the count {count} at index {index}")]
    #[diagnostic(code(api::invalid_count), help("Give counts from 0 to {MAX_COUNT_VALUE:e}, or NaN for a missing one"))]
    InvalidCount { sample: String, index: usize, count: f64 },
    #[error("{sample} has no reads")]
    #[diagnostic(code(api::empty_sample), help("Leave that sample out"))]
    NoReads { sample: String },
}

pub(super) fn build_guides(guides: &[Guide]) -> Guides {
    let target_pairs = guides.iter().zip(0..).filter_map(|(guide, index)| Some((guide.target?, index)));
    let library = Guides {
        ids: (0..guides.len()).map(|index| index.to_string()).collect(),
        is_control: guides.iter().map(|guide| guide.is_control).collect(),
        positions: vec![None; guides.len()],
        targets: Targets::from_pairs(guides.len(), target_pairs),
        ..Guides::default()
    };
    library.compute_fingerprints()
}

pub(super) fn build_sample(name: String, counts: &[f64], guide_count: usize) -> Result<Sample, Error> {
    let invalid_index = counts.iter().position(|count| !count.is_nan() && !(0.0..=MAX_COUNT_VALUE).contains(count));
    let error = if counts.len() != guide_count {
        CountsError::WrongLength { sample: name, count_length: counts.len(), guide_count }
    } else if let Some(index) = invalid_index {
        CountsError::InvalidCount { sample: name, index, count: counts[index] }
    } else if !counts.iter().any(|&count| count > 0.0) {
        CountsError::NoReads { sample: name }
    } else {
        return Ok(Sample::new(name, counts));
    };
    Err(Error::from_problem(error))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_counts_are_refused_by_kind() {
        let get_code = |counts| build_sample("s".to_owned(), counts, 2).unwrap_err().problems[0].get_code().to_owned();
        assert_eq!(get_code(&[1.0]), "api::count_length");
        assert_eq!(get_code(&[1.0, -1.0]), "api::invalid_count");
        assert_eq!(get_code(&[1.0, f64::INFINITY]), "api::invalid_count");
        assert_eq!(get_code(&[0.0, f64::NAN]), "api::empty_sample");
    }
}
