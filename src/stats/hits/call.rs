//! The result of testing one set of guides.

use serde::{Deserialize, Serialize};

use super::effects::Series;
use super::null_model::NullModel;
use super::target_test::TargetTest;
use crate::stats::numeric::normal;

/// The natural log of the smallest p-value that is returned exactly, which is about 1e-200.
const MIN_EXACT_LOG_P: f64 = -460.0;
/// The range of log p-values below that into which smaller ones are compressed. It ends above `f64::MIN_POSITIVE`.
const COMPRESSED_LOG_P_RANGE: f64 = 240.0;

/// The test of one target. Its statistics are NaN if the target has no usable guide.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Call {
    pub guide_count: u32,
    /// The number of guides that lie at least `MIN_SUPPORTING_Z_SCORE` errors out, in the direction of `effect`.
    pub supporting_guide_count: u32,
    pub effect: f64,
    pub standard_error: f64,
    /// The natural log of the two-sided p-value.
    pub log_p: f64,
    pub fdr: f64,
}

impl Call {
    pub(super) const NONE: Self = Self {
        guide_count: 0,
        supporting_guide_count: 0,
        effect: f64::NAN,
        standard_error: f64::NAN,
        log_p: f64::NAN,
        fdr: f64::NAN,
    };

    /// Tests `guides`, which must have finite values, as one target. The FDR is NaN.
    pub(super) fn from_guides(null: &NullModel, series: &Series, guides: &[u32]) -> Self {
        if guides.is_empty() {
            return Self::NONE;
        }
        let result = TargetTest::new(null, series, guides).compute_result();
        Self {
            guide_count: guides.len() as u32,
            supporting_guide_count: result.supporting_guide_count,
            effect: result.effect,
            standard_error: result.standard_error,
            log_p: normal::compute_two_sided_log_p(result.z_score),
            fdr: f64::NAN,
        }
    }

    /// Returns 1 for a positive effect and otherwise 0, to index a pair of values by direction.
    pub(super) fn get_direction_index(&self) -> usize {
        usize::from(self.effect > 0.0)
    }

    /// Returns whether the p-value is at most the entry of `thresholds` for the direction of the effect.
    pub(super) fn meets_threshold(&self, thresholds: [f64; 2]) -> bool {
        self.get_p_value() <= thresholds[self.get_direction_index()]
    }

    /// Returns whether the FDR is below `max_fdr`.
    pub fn is_hit(&self, max_fdr: f64) -> bool {
        self.fdr < max_fdr
    }

    /// Returns the p-value, which is never zero: p-values below 1e-200 are compressed into the range of a float, and keep their order.
    pub fn get_p_value(&self) -> f64 {
        let excess = MIN_EXACT_LOG_P - self.log_p;
        if excess > 0.0 {
            (MIN_EXACT_LOG_P - COMPRESSED_LOG_P_RANGE * excess / (excess + COMPRESSED_LOG_P_RANGE)).exp()
        } else {
            self.log_p.exp()
        }
    }
}
