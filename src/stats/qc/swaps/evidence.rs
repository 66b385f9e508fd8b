//! The test statistic and the thresholds that both swap detectors use.

use crate::model::Sample;
use crate::stats::qc::finding::SwapFinding;

/// The z-score that evidence of a swap must exceed. Its one-sided p-value is 3e-7, which allows for many sample pairs.
pub const MIN_SWAP_Z_SCORE: f64 = 5.0;
/// The maximum number of guides, or of guide pairs, that are compared. Larger libraries are subsampled.
pub const MAX_COMPARED_GUIDES: usize = 30_000;

/// The mean of per-guide products, which estimates a covariance.
#[derive(Clone, Copy)]
pub struct Covariance {
    pub value: f64,
    /// `value` over its standard error under the null hypothesis of zero.
    pub z_score: f64,
}

impl Covariance {
    pub fn from_products(products: impl Iterator<Item = f32>) -> Self {
        let (mut count, mut sum, mut sum_of_squares) = (0.0, 0.0, 0.0_f64);
        for product in products {
            count += 1.0;
            sum += f64::from(product);
            sum_of_squares += f64::from(product * product);
        }
        Self { value: sum / count, z_score: sum / sum_of_squares.sqrt() }
    }
}

/// Records that two samples are swapped with each other. An earlier finding of either is kept.
pub fn flag_swapped_pair(samples: &[Sample], [first, second]: [usize; 2], findings: &mut [Option<SwapFinding>]) {
    for (index, other_index) in [(first, second), (second, first)] {
        findings[index].get_or_insert_with(|| SwapFinding::Samples { other_sample: samples[other_index].name.clone() });
    }
}
