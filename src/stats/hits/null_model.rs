//! Fits the distribution of guides whose target has no effect.
//!
//! A guide counts as null to the degree that its siblings show no effect. Its own value has no part in that weight,
//! so the tails that off-target guides form are not truncated, and a lone hit is not part of its own null.

use serde::{Deserialize, Serialize};

use super::constants::{
    CONTROL_HALF_WEIGHT_GUIDE_COUNT, INACTIVE_GUIDE_FRACTION, MIN_NULL_GUIDE_COUNT, PRIOR_GUIDE_COUNT,
    PRIOR_SIBLING_CORRELATION, SIBLING_KERNEL_WIDTH,
};
use super::effects::Series;
use super::error::CallError;
use super::noise::{NoiseModel, Residual};
use super::normal_scores::NormalScores;
use super::null_center::{TargetSummary, find_null_center};
use crate::model::GuideGroups;
use crate::stats::maude::MIN_CONTROL_COUNT;
use crate::stats::numeric::summary;

/// A fixed number of iterations keeps the fit a continuous function of the data.
const ITERATION_COUNT: usize = 10;

#[derive(Debug, Serialize, Deserialize)]
pub struct NullModel {
    pub center: f64,
    pub noise: NoiseModel,
    pub normal_scores: NormalScores,
    /// The correlation of the normal scores of two guides of one null target.
    pub sibling_correlation: f64,
    /// The standard deviation of a guide with the median counting variance.
    pub typical_error: f64,
    /// The controls' median less `center`. Guides that do not cut differ from guides that do.
    pub control_shift: f64,
    /// The part of `control_shift` that exceeds twice its standard error.
    pub significant_control_shift: f64,
}

/// A guide's value, with the weight of the evidence that it is null.
#[derive(Clone, Copy)]
struct Observation {
    value: f64,
    counting_variance: f64,
    weight: f64,
}

impl Observation {
    fn get_residual(&self, center: f64) -> Residual {
        Residual { value: self.value - center, counting_variance: self.counting_variance }
    }

    fn standardize_value(&self, center: f64, noise: NoiseModel) -> f64 {
        (self.value - center) / noise.get_variance(self.counting_variance).sqrt()
    }
}

/// The guides that the null model is fitted to.
struct TrainingSet {
    /// The guides that have siblings, one group after another.
    siblings: Vec<Observation>,
    group_ranges: Vec<std::ops::Range<usize>>,
    /// Empty if there are fewer than `FEWEST_CONTROLS`.
    controls: Vec<Observation>,
    control_median: f64,
}

impl NullModel {
    /// Every guide in `sibling_groups` and `controls` must have a finite value in `series`.
    pub fn fit_series(series: &Series, sibling_groups: &GuideGroups, controls: &[u32]) -> Result<Self, CallError> {
        let mut training = TrainingSet::new(series, sibling_groups, controls);
        let median_variance = summary::compute_median(training.iter_guides().map(|guide| guide.counting_variance));
        let (mut center, mut noise) = training.initialize_model(median_variance)?;
        for _ in 0..ITERATION_COUNT {
            training.update_weights(center, noise);
            center = training.refit_center(center, noise);
            noise = noise.refit_once(training.iter_residuals(center));
        }
        if training.iter_guides().map(|guide| guide.weight).sum::<f64>() < MIN_NULL_GUIDE_COUNT {
            return Err(CallError::TooFewNullGuides);
        }
        let standardize_residual = |(weight, residual): (f64, Residual)| {
            (weight, residual.value / noise.get_variance(residual.counting_variance).sqrt())
        };
        let normal_scores = NormalScores::from_residuals(
            training.iter_residuals(center).map(standardize_residual),
            training.iter_contamination(center).map(standardize_residual),
        );
        let typical_error = noise.get_variance(median_variance).sqrt();
        let control_shift = if training.controls.is_empty() { 0.0 } else { training.control_median - center };
        let shift_error = typical_error / (training.controls.len() as f64).sqrt();
        Ok(Self {
            sibling_correlation: training.estimate_sibling_correlation(center, noise, &normal_scores),
            significant_control_shift: (control_shift.abs() - 2.0 * shift_error).max(0.0).copysign(control_shift),
            center,
            noise,
            normal_scores,
            typical_error,
            control_shift,
        })
    }

    /// Returns the distance of `guide` from the center and its standard deviation, or NaN twice if it has no value.
    #[inline]
    pub fn get_guide_effect(&self, series: &Series, guide: usize) -> (f64, f64) {
        let effect = series.get_value(guide) - self.center;
        (effect, if effect.is_nan() { f64::NAN } else { self.noise.get_variance(series.get_variance(guide)).sqrt() })
    }
}

impl TrainingSet {
    fn new(series: &Series, sibling_groups: &GuideGroups, controls: &[u32]) -> Self {
        let observe_guide = |guide: u32, weight: f64| Observation {
            value: series.get_value(guide as usize),
            counting_variance: series.get_variance(guide as usize),
            weight,
        };
        let (mut siblings, mut group_ranges) = (Vec::new(), Vec::new());
        for group in sibling_groups.iter().filter(|group| group.len() > 1) {
            group_ranges.push(siblings.len()..siblings.len() + group.len());
            siblings.extend(group.iter().map(|&guide| observe_guide(guide, 1.0)));
        }
        let control_weight = 1.0 / (1.0 + siblings.len() as f64 / CONTROL_HALF_WEIGHT_GUIDE_COUNT);
        let controls = if controls.len() < MIN_CONTROL_COUNT { &[] } else { controls };
        let controls: Vec<Observation> = controls.iter().map(|&guide| observe_guide(guide, control_weight)).collect();
        let control_median = summary::compute_median(controls.iter().map(|guide| guide.value));
        Self { siblings, group_ranges, controls, control_median }
    }

    fn iter_guides(&self) -> impl Iterator<Item = &Observation> {
        self.siblings.iter().chain(&self.controls)
    }

    /// Yields each guide's weight and residual. Controls are measured from their own median.
    fn iter_residuals(&self, center: f64) -> impl Iterator<Item = (f64, Residual)> {
        let siblings = self.siblings.iter().map(move |guide| (guide.weight, guide.get_residual(center)));
        siblings.chain(self.controls.iter().map(|guide| (guide.weight, guide.get_residual(self.control_median))))
    }

    /// A guide of an active target looks null if all its siblings are inactive. Yields each guide with active siblings,
    /// weighted by the odds of that, as an estimate of those guides.
    fn iter_contamination(&self, center: f64) -> impl Iterator<Item = (f64, Residual)> {
        self.group_ranges.iter().flat_map(move |range| {
            let probability = INACTIVE_GUIDE_FRACTION.powf(range.len() as f64 - 1.0);
            let odds = probability / (1.0 - probability);
            self.siblings[range.clone()]
                .iter()
                .map(move |guide| (odds * (1.0 - guide.weight), guide.get_residual(center)))
        })
    }

    /// Starts from the controls, so that the iteration finds the mode of the targets nearest to them.
    fn initialize_model(&self, median_variance: f64) -> Result<(f64, NoiseModel), CallError> {
        if !self.controls.is_empty() {
            let residuals: Vec<_> = self.controls.iter().map(|guide| guide.get_residual(self.control_median)).collect();
            return Ok((self.control_median, NoiseModel::fit_residuals(&residuals)));
        }
        if self.siblings.is_empty() {
            return Err(CallError::TooFewNullGuides);
        }
        let summarize_group = |range: &std::ops::Range<usize>| {
            let values = self.siblings[range.clone()].iter().map(|guide| guide.value);
            TargetSummary { mean: summary::compute_mean(values.clone()), spread: summary::compute_sd(values) }
        };
        let targets: Vec<TargetSummary> = self.group_ranges.iter().map(summarize_group).collect();
        // The lower quartile of the spreads comes from null targets even if most targets are active.
        let spread = summary::compute_quantile(targets.iter().map(|target| target.spread), 0.25);
        let noise = NoiseModel::from_variance(spread.powi(2), median_variance);
        Ok((find_null_center(targets, noise.get_variance(median_variance).sqrt())?, noise))
    }

    fn update_weights(&mut self, center: f64, noise: NoiseModel) {
        let mut residuals = Vec::new();
        for range in &self.group_ranges {
            let group = &mut self.siblings[range.clone()];
            residuals.clear();
            residuals.extend(group.iter().map(|guide| guide.standardize_value(center, noise)));
            let sum: f64 = residuals.iter().sum();
            for (guide, residual) in group.iter_mut().zip(&residuals) {
                let sibling_mean = (sum - residual) / (residuals.len() - 1) as f64;
                guide.weight = (-0.5 * (sibling_mean / SIBLING_KERNEL_WIDTH).powi(4)).exp();
            }
        }
    }

    /// Returns the robustly weighted mean of the null guides, with the controls' median as a prior.
    fn refit_center(&self, center: f64, noise: NoiseModel) -> f64 {
        let (mut weighted_sum, mut total_precision) = (0.0, f64::MIN_POSITIVE);
        for guide in &self.siblings {
            let robust_weight = noise.compute_robust_weight(guide.get_residual(center));
            let precision = guide.weight * robust_weight / noise.get_variance(guide.counting_variance);
            weighted_sum += precision * (guide.value - center);
            total_precision += precision;
        }
        if !self.controls.is_empty() {
            let precisions = self.controls.iter().map(|guide| 1.0 / noise.get_variance(guide.counting_variance));
            let prior_precision = PRIOR_GUIDE_COUNT * summary::compute_mean(precisions);
            weighted_sum += prior_precision * (self.control_median - center);
            total_precision += prior_precision;
        }
        center + weighted_sum / total_precision
    }

    /// Regresses each guide's normal score on the sum `s` of its `k` siblings' scores. At correlation `ρ` its
    /// expectation is `ρ s / (1 + (k - 1) ρ)`, and weights that depend only on the siblings do not bias the slope.
    fn estimate_sibling_correlation(&self, center: f64, noise: NoiseModel, normal_scores: &NormalScores) -> f64 {
        let summarize_group = |range: &std::ops::Range<usize>| {
            let group = &self.siblings[range.clone()];
            let scores: Vec<f64> =
                group.iter().map(|guide| normal_scores.get_score(guide.standardize_value(center, noise))).collect();
            let sum: f64 = scores.iter().sum();
            let (mut cross_product, mut square) = (0.0, 0.0);
            for (guide, score) in group.iter().zip(&scores) {
                cross_product += guide.weight * score * (sum - score);
                square += guide.weight * (sum - score).powi(2);
            }
            (group.len() as f64 - 1.0, cross_product, square)
        };
        let groups: Vec<(f64, f64, f64)> = self.group_ranges.iter().map(summarize_group).collect();
        let mut correlation = PRIOR_SIBLING_CORRELATION;
        for _ in 0..ITERATION_COUNT {
            let (mut numerator, mut denominator) = (PRIOR_GUIDE_COUNT * PRIOR_SIBLING_CORRELATION, PRIOR_GUIDE_COUNT);
            for &(sibling_count, cross_product, square) in &groups {
                let design_effect = 1.0 + (sibling_count - 1.0) * correlation;
                numerator += cross_product / design_effect;
                denominator += square / design_effect.powi(2);
            }
            correlation = (numerator / denominator).clamp(0.0, 1.0);
        }
        correlation
    }
}
