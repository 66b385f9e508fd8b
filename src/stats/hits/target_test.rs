//! Combines the guides of one target into an effect, a standard error and a z-score that agree with each other.

use smallvec::SmallVec;

use super::constants::{
    FAR_TAIL_SLOPE, FAR_TAIL_Z_SCORE, LANCASTER_SHAPE, MIN_SUPPORTING_Z_SCORE, SHIFT_COVARIANCE_FRACTION,
};
use super::effects::Series;
use super::normal_scores::compress_residual;
use super::null_model::NullModel;

/// The target offsets, in standard deviations, over which the test is minimized.
const OFFSET_Z_SCORES: [f64; 11] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0];
const MAX_EFFECT_ITERATIONS: usize = 50;
/// In errors of a typical guide.
const EFFECT_TOLERANCE: f64 = 1e-5;

#[derive(Debug, Clone, Copy)]
pub struct TargetResult {
    pub effect: f64,
    pub standard_error: f64,
    /// Standard normal for a null target, with the sign of `effect`.
    pub z_score: f64,
    pub supporting_guide_count: u32,
}

#[derive(Clone, Copy)]
struct WeightedGuide {
    effect: f64,
    /// The inverse of the guide's standard deviation.
    inverse_error: f64,
    /// The weights of a target sum to 1.
    weight: f64,
}

impl WeightedGuide {
    /// Returns this guide's weight in the M-estimate `target_effect`.
    fn compute_robust_weight(&self, target_effect: f64) -> f64 {
        let residual = (self.effect - target_effect) * self.inverse_error;
        let attenuation = if residual.abs() < 1e-4 { 1.0 } else { compress_residual(residual) / residual };
        self.weight * self.inverse_error * attenuation
    }
}

fn discount_far_tail(z_score: f64) -> f64 {
    let trusted_part = z_score.clamp(-FAR_TAIL_Z_SCORE, FAR_TAIL_Z_SCORE);
    trusted_part + FAR_TAIL_SLOPE * (z_score - trusted_part)
}

/// The guides of one target, under a null model.
pub struct TargetTest<'a> {
    null: &'a NullModel,
    guides: SmallVec<WeightedGuide, 12>,
    /// The number of equally weighted guides that would be as precise.
    effective_count: f64,
}

impl<'a> TargetTest<'a> {
    /// `guides` must not be empty, and each must have a finite value in `series`.
    pub fn new(null: &'a NullModel, series: &Series, guides: &[u32]) -> Self {
        let weigh_guide = |&guide: &u32| {
            let (effect, error) = null.get_guide_effect(series, guide as usize);
            // A precise guide can still be inactive or off target, so its weight is bounded.
            let weight = 1.0 / (error.powi(2) + null.typical_error.powi(2)).sqrt();
            WeightedGuide { effect, inverse_error: 1.0 / error, weight }
        };
        let mut guides: SmallVec<WeightedGuide, 12> = guides.iter().map(weigh_guide).collect();
        let total_weight: f64 = guides.iter().map(|guide| guide.weight).sum();
        for guide in &mut guides {
            guide.weight /= total_weight;
        }
        let effective_count = 1.0 / guides.iter().map(|guide| guide.weight.powi(2)).sum::<f64>();
        Self { null, guides, effective_count }
    }

    /// The z-score and the effect are continuous and non-decreasing in every guide's effect.
    pub fn compute_result(&self) -> TargetResult {
        let effect = self.estimate_effect();
        let null_error = self.compute_null_error();
        // A target whose guides cancel to an effect near 0 is not significant, however extreme some of them are.
        let effect_limit = 2.0 * effect / null_error;
        let z_score = discount_far_tail(self.test_direction(1.0) - self.test_direction(-1.0));
        let z_score = z_score.clamp(effect_limit.min(0.0), effect_limit.max(0.0));
        // The test-based error `effect / z_score`, which becomes `null_error` where both are near 0.
        let null_weight = (1.0 - z_score.powi(2)).max(0.0);
        let variance = (effect.powi(2) + null_weight * null_error.powi(2)) / (z_score.powi(2) + null_weight);
        let is_supporting =
            |guide: &&WeightedGuide| effect.signum() * guide.effect * guide.inverse_error >= MIN_SUPPORTING_Z_SCORE;
        let supporting_guide_count = self.guides.iter().filter(is_supporting).count() as u32;
        TargetResult { effect, standard_error: variance.sqrt(), z_score, supporting_guide_count }
    }

    /// Averages one value per guide, with the weights that give `target_effect` from the pooled effects. NaN is skipped.
    pub fn average_values(&self, target_effect: f64, values: impl Iterator<Item = f64>) -> f64 {
        let (mut weighted_sum, mut total_weight) = (0.0, 0.0);
        for (guide, value) in self.guides.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
            let weight = guide.compute_robust_weight(target_effect);
            weighted_sum += weight * value;
            total_weight += weight;
        }
        weighted_sum / total_weight
    }

    /// Solves `Σ weight * compress_residual((effect - θ) / error) = 0` for `θ`, by iterated weighted means.
    fn estimate_effect(&self) -> f64 {
        let mut estimate: f64 = self.guides.iter().map(|guide| guide.weight * guide.effect).sum();
        for _ in 0..MAX_EFFECT_ITERATIONS {
            let previous = estimate;
            estimate = self.average_values(previous, self.guides.iter().map(|guide| guide.effect));
            if (estimate - previous).abs() < EFFECT_TOLERANCE * self.null.typical_error {
                break;
            }
        }
        estimate
    }

    /// Returns the standard deviation of a null target's effect.
    fn compute_null_error(&self) -> f64 {
        let correlation = self.null.sibling_correlation;
        let mean_inverse_error: f64 = self.guides.iter().map(|guide| guide.weight * guide.inverse_error).sum();
        ((1.0 - correlation) / self.effective_count + correlation).sqrt() / mean_inverse_error
    }

    /// Returns the non-negative z-score for an effect with the sign of `direction`. It is the smallest that any
    /// offset of the target leaves, where the offset's own z-score adds in quadrature.
    fn test_direction(&self, direction: f64) -> f64 {
        let null = self.null;
        let offset_sd = null.typical_error * (SHIFT_COVARIANCE_FRACTION * null.sibling_correlation).sqrt();
        // A hit must also differ from the controls.
        let control_margin = (direction * null.significant_control_shift).max(0.0);
        let mut min_squared_score = f64::INFINITY;
        for offset_z_score in OFFSET_Z_SCORES {
            if offset_z_score.powi(2) >= min_squared_score {
                break;
            }
            let z_score = self.combine_guides(direction, control_margin + offset_z_score * offset_sd).max(0.0);
            min_squared_score = min_squared_score.min(z_score.powi(2) + offset_z_score.powi(2));
        }
        min_squared_score.sqrt()
    }

    /// Lancaster's method: each guide's normal score becomes a gamma variate, and their weighted mean a normal score
    /// again, both by the Wilson-Hilferty cube root. The guides are first moved `offset` toward the center.
    fn combine_guides(&self, direction: f64, offset: f64) -> f64 {
        let mut mean_gamma = 0.0;
        for guide in &self.guides {
            let residual = (guide.effect - direction * offset) * guide.inverse_error;
            let score = direction * self.null.normal_scores.get_score(residual);
            let cube_root = 1.0 - 1.0 / (9.0 * LANCASTER_SHAPE) + score / (3.0 * LANCASTER_SHAPE.sqrt());
            mean_gamma += guide.weight * cube_root.max(0.0).powi(3);
        }
        let shape = LANCASTER_SHAPE * self.effective_count;
        let z_score = (mean_gamma.cbrt() - 1.0 + 1.0 / (9.0 * shape)) * 3.0 * shape.sqrt();
        let correlation = self.null.sibling_correlation;
        let unshifted_correlation = (1.0 - SHIFT_COVARIANCE_FRACTION) * correlation;
        z_score / (1.0 - correlation + unshifted_correlation * self.effective_count).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::model::GuideGroups;
    use crate::stats::numeric::normal::Z_95;
    use crate::stats::numeric::random;

    /// Fitted to unit noise with a sibling correlation of 0.1, and 3% of guides off target on the negative side.
    static NULL_MODEL: LazyLock<NullModel> = LazyLock::new(|| {
        let (mut random, mut groups, mut values) =
            (random::create_rng("null targets"), GuideGroups::default(), Vec::new());
        for target in 0..3000 {
            groups.push_group(4 * target..4 * target + 4);
            let offset = random.sample::<f32, _>(StandardNormal) / 3.0;
            for _ in 0..4 {
                let off_target = if random.random_bool(0.03) { random.random_range(-15.0..-3.0) } else { 0.0 };
                values.push(offset + off_target + random.sample::<f32, _>(StandardNormal));
            }
        }
        NullModel::fit_series(&Series::new("", (values, vec![1.0; 12_000])), &groups, &[]).unwrap()
    });

    fn test_guides(guides: &[(f32, f32)]) -> TargetResult {
        let indices: Vec<u32> = (0..guides.len() as u32).collect();
        TargetTest::new(&NULL_MODEL, &Series::new("", guides.iter().copied().unzip()), &indices).compute_result()
    }

    #[test]
    fn null_model_recovers_the_sibling_correlation() {
        assert!((NULL_MODEL.sibling_correlation - 0.09).abs() < 0.04, "{}", NULL_MODEL.sibling_correlation);
    }

    #[test]
    fn one_strong_guide_is_weak_evidence_and_three_are_strong() {
        let single = test_guides(&[(-12.0, 1.0), (0.0, 1.0), (0.0, 1.0), (0.0, 1.0)]);
        let triple = test_guides(&[(-12.0, 1.0), (-12.0, 1.0), (-12.0, 1.0), (0.0, 1.0)]);
        assert!(single.z_score > -Z_95 && single.supporting_guide_count == 1, "{single:?}");
        assert!(triple.z_score < -3.3 && triple.supporting_guide_count == 3 && triple.effect < -9.0, "{triple:?}");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(2000) })]

        #[test]
        fn result_is_monotone_in_each_guide_and_consistent(
            cube_roots in prop::collection::vec((-4.0..4.0_f32, 0.3..5.0_f32), 1..9),
            increase in 0.0..20.0_f32,
        ) {
            let mut guides: Vec<(f32, f32)> = cube_roots.iter().map(|&(root, variance)| (root.powi(3), variance)).collect();
            let before = test_guides(&guides);
            guides[0].0 += increase;
            let after = test_guides(&guides);
            prop_assert!(after.z_score >= before.z_score - 0.01 && after.effect >= before.effect - 0.01, "{before:?} {after:?}");
            prop_assert_eq!(after.effect.abs() > Z_95 * after.standard_error, after.z_score.abs() > Z_95);
        }
    }
}
