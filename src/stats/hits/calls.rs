//! The calls of one contrast.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::calibration::split_controls;
use super::call::Call;
use super::call_inputs::CallInputs;
use super::effects::Series;
use super::error::CallError;
use super::fdr::compute_false_discovery_rates;
use super::null_model::NullModel;
use super::regions::{self, Region};
use super::target_test::TargetTest;

/// The tests of all targets and regions of one contrast, with the null model that they share.
#[derive(Debug, Serialize, Deserialize)]
pub struct Calls {
    pub(super) null: NullModel,
    /// One per target.
    pub targets: Vec<Call>,
    /// The peaks that are hits, in genome order.
    pub regions: Vec<Region>,
    /// The other peaks with a p-value below the FDR threshold.
    pub uncalled_peaks: Vec<Region>,
}

impl Calls {
    /// Fits the null model to the usable guides, and tests every target and peak.
    ///
    /// # Errors
    /// If the null model cannot be fitted.
    pub fn new(inputs: &CallInputs) -> Result<Self, CallError> {
        let CallInputs { series, guides, windows, max_fdr, .. } = *inputs;
        let controls = split_controls(inputs);
        let null =
            NullModel::fit_series(series, &inputs.group_siblings(), &[controls.training, controls.held_out].concat())?;

        let members = inputs.group_by_target();
        let test_target = |target: usize| Call::from_guides(&null, series, &members[target]);
        let mut targets: Vec<Call> = (0..members.len()).into_par_iter().with_min_len(256).map(test_target).collect();
        let rates = compute_false_discovery_rates(&targets);
        for (call, rate) in targets.iter_mut().zip(rates) {
            call.fdr = rate;
        }
        let peaks = regions::test_peaks(&null, series, guides, windows, |guide| inputs.is_usable(guide), max_fdr);
        let (regions, uncalled_peaks) = peaks.into_iter().partition(|peak| peak.call.is_hit(max_fdr));
        Ok(Self { null, targets, regions, uncalled_peaks })
    }

    /// Returns a guide's effect and its standard error, in any series of this contrast.
    pub fn get_guide_effect(&self, series: &Series, guide: usize) -> (f64, f64) {
        self.null.get_guide_effect(series, guide)
    }

    /// Returns the standard error of a typical guide.
    pub fn get_typical_error(&self) -> f64 {
        self.null.typical_error
    }

    /// Returns how far the controls lie from the guides of targets that have no effect.
    pub fn get_control_shift(&self) -> f64 {
        self.null.control_shift
    }

    /// Returns the correlation between two guides of a target with no effect.
    pub fn get_sibling_correlation(&self) -> f64 {
        self.null.sibling_correlation
    }

    /// Returns the effect in one `replicate` of the target whose `guides` gave `call`, with the same guide weights.
    pub fn estimate_replicate_effect(&self, pooled: &Series, replicate: &Series, guides: &[u32], call: &Call) -> f64 {
        let values = guides.iter().map(|&guide| replicate.get_value(guide as usize) - self.null.center);
        TargetTest::new(&self.null, pooled, guides).average_values(call.effect, values)
    }

    /// Returns the call of a target with just `guides`, replacing `replaced_target`, under the same null model.
    pub fn call_guide_subset(
        &self,
        series: &Series,
        guides: impl Iterator<Item = usize>,
        replaced_target: Option<usize>,
    ) -> Call {
        let guides: Vec<u32> =
            guides.filter(|&guide| series.get_value(guide).is_finite()).map(|guide| guide as u32).collect();
        let call = Call::from_guides(&self.null, series, &guides);
        let others = self.targets.iter().enumerate().filter(|(target, _)| Some(*target) != replaced_target);
        let calls: Vec<Call> = [call].into_iter().chain(others.map(|(_, call)| *call)).collect();
        Call { fdr: compute_false_discovery_rates(&calls)[0], ..call }
    }
}
