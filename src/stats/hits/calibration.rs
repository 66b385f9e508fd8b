//! Tests pseudo-targets made of controls against a null model that was fitted without them.

use rand::seq::SliceRandom;

use super::call::Call;
use super::call_inputs::CallInputs;
use super::constants::TILED_RUN_LENGTH;
use super::fdr::find_p_value_thresholds;
use super::null_model::NullModel;
use crate::model::Fingerprint;
use crate::stats::numeric::{random, summary};

/// With at least this many controls, a third are held out.
const MIN_CONTROLS_TO_SPLIT: usize = 60;
/// The number of pseudo-targets, which share controls.
const PSEUDO_TARGET_COUNT: usize = 1000;
/// A pseudo-target has at most one in this many of the held-out controls, which limits the overlap between them.
const MIN_DISJOINT_TARGET_COUNT: usize = 5;

/// The results of the pseudo-targets, whose p-values are uniform if the null model is correct.
#[derive(Debug)]
pub struct Calibration {
    /// The number of held-out controls.
    pub control_count: usize,
    pub guides_per_target: usize,
    /// Sorted.
    pub p_values: Vec<f64>,
    /// The fraction of the pseudo-targets that would be hits.
    pub hit_fraction: f64,
}

/// The usable controls, divided into those that the calibration's null model is fitted to and those that it tests.
pub struct ControlSplit {
    pub training: Vec<u32>,
    pub held_out: Vec<u32>,
}

/// The split depends on guide ids only, so that it changes neither with row order nor with an exclusion.
pub fn split_controls(inputs: &CallInputs) -> ControlSplit {
    let guides = inputs.guides;
    let mut controls: Vec<u32> = (0..guides.len() as u32).filter(|&guide| guides.is_control[guide as usize]).collect();
    controls.sort_by_cached_key(|&guide| Fingerprint::from_bytes(guides.ids[guide as usize].as_bytes()).to_bits());
    let held_out_count = if controls.len() < MIN_CONTROLS_TO_SPLIT { 0 } else { controls.len() / 3 };
    let (held_out, training) = controls.split_at(held_out_count);
    let keep_usable = |part: &[u32]| part.iter().copied().filter(|&guide| inputs.is_usable(guide as usize)).collect();
    ControlSplit { training: keep_usable(training), held_out: keep_usable(held_out) }
}

impl Calibration {
    /// Fits a second null model without the held-out controls, and tests them at the thresholds of `targets`. Returns
    /// `None` if they are too few for a pseudo-target, or if that model cannot be fitted.
    pub fn test_controls(inputs: &CallInputs, targets: &[Call]) -> Option<Self> {
        let ControlSplit { training, held_out: mut controls } = split_controls(inputs);
        let sizes = targets.iter().filter(|call| call.guide_count > 0).map(|call| f64::from(call.guide_count));
        let typical_size = summary::compute_median(sizes.chain([TILED_RUN_LENGTH as f64])) as usize;
        let guides_per_target =
            Some(typical_size.min(controls.len() / MIN_DISJOINT_TARGET_COUNT)).filter(|&size| size > 0)?;
        let null = NullModel::fit_series(inputs.series, &inputs.group_siblings(), &training).ok()?;
        let mut rng = random::create_rng("held-out controls");
        let test_pseudo_target =
            |_| Call::from_guides(&null, inputs.series, controls.partial_shuffle(&mut rng, guides_per_target).0);
        let pseudo_targets: Vec<Call> = (0..PSEUDO_TARGET_COUNT).map(test_pseudo_target).collect();
        let thresholds = find_p_value_thresholds(targets, inputs.max_fdr);
        let is_hit = |call: &&Call| call.meets_threshold(thresholds);
        let hit_fraction = pseudo_targets.iter().filter(is_hit).count() as f64 / PSEUDO_TARGET_COUNT as f64;
        let mut p_values: Vec<f64> = pseudo_targets.iter().map(Call::get_p_value).collect();
        p_values.sort_unstable_by(f64::total_cmp);
        Some(Self { control_count: controls.len(), guides_per_target, p_values, hit_fraction })
    }

    /// Returns the fraction of the p-values that are below `level`.
    pub fn compute_fraction_below(&self, level: f64) -> f64 {
        self.p_values.partition_point(|&p_value| p_value < level) as f64 / self.p_values.len() as f64
    }

    /// Yields the uniform quantile and the p-value of each rank, both as `-log10 p`.
    pub fn iter_quantile_pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.p_values.iter().enumerate().map(|(rank, observed)| {
            let expected = (rank as f64 + 0.5) / self.p_values.len() as f64;
            (-expected.log10(), -observed.log10())
        })
    }
}
