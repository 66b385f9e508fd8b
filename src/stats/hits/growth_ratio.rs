//! How much further one arm of a growth screen grew than the other. In the arm that grew less, every essential gene
//! is less depleted, and would look like a resistance gene in their difference.

use super::constants::NOISE_DEGREES_OF_FREEDOM;
use super::effects::Series;
use crate::model::{GuideGroups, Guides};
use crate::stats::numeric::summary;

/// A target is depleted in the reference arm from about this many robust SDs of the targets' effects.
const DEPLETION_Z_SCORE: f64 = 3.0;
/// The weight, in depleted targets, of the prior that the arms grew equally.
const PRIOR_TARGET_COUNT: f64 = 5.0;
const ITERATION_COUNT: usize = 10;

#[derive(Debug, Clone)]
pub struct GrowthRatio {
    /// A depleted target's effect in the tested arm over its effect in the reference arm.
    pub ratio: f64,
    /// Per guide: the variance that targets' deviations from `ratio` add to the difference of the arms.
    pub added_variances: Vec<f32>,
}

/// A target's mean effects in the two arms.
struct TargetEffects {
    tested: f64,
    reference: f64,
    /// From 0 to 1: how clearly it is depleted in the reference arm.
    weight: f64,
}

/// `tested` and `reference` are the effects of the two arms over the baseline.
pub fn estimate_growth_ratio(tested: &Series, reference: &Series, guides: &Guides) -> GrowthRatio {
    let is_measured = |guide: usize| (tested.get_value(guide) + reference.get_value(guide)).is_finite();
    let mut groups: GuideGroups = guides.targets.guide_groups.filter_guides(is_measured);
    let has_no_target =
        |guide: &usize| guides.targets.target_index_by_guide[*guide].is_none() && !guides.is_control[*guide];
    for guide in (0..guides.len()).filter(has_no_target).filter(|&guide| is_measured(guide)) {
        groups.push_group([guide as u32]);
    }
    let average_group = |series: &Series, group: &[u32]| {
        summary::compute_mean(group.iter().map(|&guide| series.get_value(guide as usize)))
    };
    let mut targets: Vec<TargetEffects> = groups
        .iter()
        .map(|group| TargetEffects {
            tested: average_group(tested, group),
            reference: average_group(reference, group),
            weight: 0.0,
        })
        .collect();
    // The upper half of the effects holds few hits, so it measures the noise however many targets are depleted.
    let noise = summary::MAD_TO_SD
        * summary::compute_median(targets.iter().map(|target| target.reference).filter(|&effect| effect > 0.0));
    for target in &mut targets {
        let depletion = -target.reference / (DEPLETION_Z_SCORE * noise);
        target.weight = if depletion > 0.5 { (depletion - 0.5).min(1.0) } else { 0.0 };
    }
    let (ratio, relative_deviation) =
        fit_ratio(&targets.iter().filter(|target| target.weight > 0.0).collect::<Vec<_>>());

    let mut added_variances = vec![0.0; guides.len()];
    for (group, target) in groups.iter().zip(&targets) {
        // A deviation is shared by the target's guides, so it must not shrink when they are averaged.
        let [tested, reference] = [target.tested, target.reference].map(|effect| (-effect).max(0.0));
        // Depletion in both arms suggests that noise hides some of it in the reference arm.
        let shared_effect = reference.max((tested * reference).sqrt());
        let variance = group.len() as f64 * (relative_deviation * shared_effect).powi(2);
        for &guide in group {
            added_variances[guide as usize] = variance as f32;
        }
    }
    GrowthRatio { ratio, added_variances }
}

/// Returns the robust center of the ratios `tested / reference`, and their robust SD, each shrunk toward equal arms.
fn fit_ratio(depleted_targets: &[&TargetEffects]) -> (f64, f64) {
    let ratios = || depleted_targets.iter().map(|target| target.tested / target.reference);
    let (mut ratio, median_deviation) = summary::compute_median_and_mad(ratios());
    let deviation = summary::MAD_TO_SD * median_deviation;
    if depleted_targets.is_empty() || deviation == 0.0 {
        return (1.0, 0.0);
    }
    for _ in 0..ITERATION_COUNT {
        let (mut weighted_sum, mut total_weight) = (0.0, 0.0);
        for (target, target_ratio) in depleted_targets.iter().zip(ratios()) {
            let robust_weight = 1.0 / (NOISE_DEGREES_OF_FREEDOM + ((target_ratio - ratio) / deviation).powi(2));
            let weight = target.weight * target.reference.powi(2) * robust_weight;
            weighted_sum += weight * target_ratio;
            total_weight += weight;
        }
        ratio = weighted_sum / total_weight;
    }
    let target_count: f64 = depleted_targets.iter().map(|target| target.weight).sum();
    let data_weight = target_count.powi(2) / (target_count.powi(2) + PRIOR_TARGET_COUNT.powi(2));
    ((1.0 + data_weight * (ratio - 1.0)).max(0.0), data_weight * deviation)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Targets;

    /// Estimates the ratio from 200 guides without targets, whose `(tested, reference)` effects `get_effects` gives.
    fn estimate_from_effects(get_effects: impl Fn(u8, f32) -> (f32, f32)) -> GrowthRatio {
        let (tested, reference): (Vec<f32>, Vec<f32>) =
            (0..200).map(|index| get_effects(index, f32::from(index % 5) - 2.0)).unzip();
        let guides = Guides {
            ids: (0..200).map(|index| format!("g{index}")).collect(),
            is_control: vec![false; 200],
            targets: Targets::from_pairs(200, []),
            ..Guides::default()
        };
        let [tested, reference] = [tested, reference].map(|values| Series::new("", (values, vec![0.01; 200])));
        estimate_growth_ratio(&tested, &reference, &guides)
    }

    /// The first `depleted_count` guides have ratios around 0.5, and the others have no effect.
    fn estimate_with_depleted(depleted_count: u8) -> GrowthRatio {
        estimate_from_effects(|index, deviation| {
            if index < depleted_count { (-1.0 + 0.2 * deviation, -2.0) } else { (0.0, 0.05 * deviation) }
        })
    }

    #[test]
    fn only_depleted_targets_get_added_variance() {
        let GrowthRatio { ratio, added_variances } = estimate_from_effects(|index, deviation| match index {
            0 => (1.5, 0.0),
            1..=50 => (-1.0 + 0.2 * deviation, -2.0),
            _ => (0.0, 0.05 * deviation),
        });
        assert!((ratio - 0.5).abs() < 0.02, "{ratio}");
        assert!(added_variances[0] == 0.0 && added_variances[1] > 0.05, "{added_variances:?}");
    }

    #[test]
    fn ratio_is_shrunk_toward_one_with_few_depleted_targets() {
        for (depleted_count, expected) in [(0, 1.0), (5, 0.75), (100, 0.5)] {
            let ratio = estimate_with_depleted(depleted_count).ratio;
            assert!((ratio - expected).abs() < 0.005, "{depleted_count} depleted: {ratio}");
        }
    }

    #[test]
    fn synthetic_lethal_targets_do_not_shift_the_ratio() {
        let estimate = estimate_from_effects(|index, deviation| match index {
            0..10 => (-6.0, -2.0),
            10..70 => (-1.0 + 0.1 * deviation, -2.0),
            _ => (0.0, 0.05 * deviation),
        });
        // The mean of the ratios is 0.86.
        assert!((estimate.ratio - 0.5).abs() < 0.02, "{}", estimate.ratio);
    }
}
