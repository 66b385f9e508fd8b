//! Pools replicates by precision, with their noise estimated from their differences.

use std::f64::consts::FRAC_1_SQRT_2;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::effects::{GuideEffects, Series};
use super::noise::{NoiseModel, Residual};
use crate::stats::numeric::{normal, summary};

/// With fewer differences between replicates, the counting variances are used as they are.
const MIN_DIFFERENCE_COUNT: usize = 8;
/// A replicate further than this many SDs from the median of three or more is weighted as if its SD were larger.
const MAX_REPLICATE_Z_SCORE: f64 = 3.0;
/// A guide's variance is inflated by as much as its replicates' chi-squared exceeds about this normal score.
const MAX_HETEROGENEITY_Z_SCORE: f64 = 2.5;
/// The weight, in guides, of the prior that all replicates are equally noisy.
const EQUAL_NOISE_PRIOR_GUIDE_COUNT: f64 = 200.0;
/// The limits on one replicate's variance relative to the noise model. The three-cornered hat can even be negative.
const MIN_RELATIVE_NOISE: f64 = 0.2;
const MAX_RELATIVE_NOISE: f64 = 100.0;

/// `replicates` must hold counting variances, and are returned with their estimated total variances. Each pooled
/// value is a weighted mean of its replicates' values.
pub fn pool_replicates(mut replicates: Vec<Series>) -> GuideEffects {
    if let Some(noise) = fit_replicate_noise(&replicates) {
        let estimate_multiplier = |index: usize| estimate_relative_noise(&replicates, noise, index);
        let multipliers: Vec<f64> = (0..replicates.len()).into_par_iter().map(estimate_multiplier).collect();
        for (series, multiplier) in replicates.iter_mut().zip(multipliers) {
            for variance in &mut series.variances {
                *variance = variance.max((multiplier * noise.get_variance(f64::from(*variance))) as f32);
            }
        }
    }
    let guides = (0..replicates[0].len()).into_par_iter().with_min_len(8192);
    let (pooled, heterogeneity_z_scores) = guides.map(|guide| pool_guide(&replicates, guide)).unzip();
    let pooled = Series::new(Series::POOLED, pooled);
    GuideEffects { pooled, replicates, heterogeneity_z_scores, growth_ratio: None }
}

fn fit_replicate_noise(replicates: &[Series]) -> Option<NoiseModel> {
    let mut differences = Vec::new();
    for [first, second] in replicates.array_windows() {
        let get_difference = |guide: usize| Residual {
            value: (first.get_value(guide) - second.get_value(guide)) * FRAC_1_SQRT_2,
            counting_variance: first.get_variance(guide).midpoint(second.get_variance(guide)),
        };
        let is_finite = |residual: &Residual| (residual.value + residual.counting_variance).is_finite();
        differences.extend((0..first.len()).map(get_difference).filter(is_finite));
    }
    (differences.len() >= MIN_DIFFERENCE_COUNT).then(|| NoiseModel::fit_residuals(&differences))
}

/// Returns how many times the variance of replicate `index` exceeds `noise`, by the three-cornered hat: the variances
/// of its differences from two other replicates, less that of their difference. With two replicates, the third is 0.
fn estimate_relative_noise(replicates: &[Series], noise: NoiseModel, index: usize) -> f64 {
    let get_replicate = |step: usize| &replicates[(index + step) % replicates.len()];
    let get_variance = |step: usize, guide: usize| noise.get_variance(get_replicate(step).get_variance(guide));
    let get_value =
        |step: usize, guide| if step < replicates.len() { get_replicate(step).get_value(guide) } else { 0.0 };
    let guides = 0..replicates[0].len();
    let pair_variances: Vec<f64> =
        guides.clone().map(|guide| get_variance(0, guide) + get_variance(1, guide)).collect();
    let estimate_difference_variance = |first: usize, second: usize| {
        let get_square = |guide| (get_value(first, guide) - get_value(second, guide)).powi(2) / pair_variances[guide];
        summary::compute_median(guides.clone().map(get_square)) * summary::MAD_TO_SD.powi(2)
    };
    let observed = 0.5
        * (estimate_difference_variance(0, 1) + estimate_difference_variance(0, 2)
            - estimate_difference_variance(1, 2));
    let expected = summary::compute_mean(guides.clone().map(|guide| get_variance(0, guide) / pair_variances[guide]));
    let data_weight = guides.len() as f64 / (guides.len() as f64 + EQUAL_NOISE_PRIOR_GUIDE_COUNT);
    let ratio = observed / expected;
    if ratio.is_finite() { ratio.clamp(MIN_RELATIVE_NOISE, MAX_RELATIVE_NOISE).powf(data_weight) } else { 1.0 }
}

/// Returns the weighted mean of `(value, precision)` pairs, its variance, and the chi-squared around it.
fn summarize_values(values: &[(f64, f64)]) -> (f64, f64, f64) {
    let total_precision: f64 = values.iter().map(|(_, precision)| precision).sum();
    let mean = values.iter().map(|(value, precision)| value * precision).sum::<f64>() / total_precision;
    let chi_squared = values.iter().map(|(value, precision)| precision * (value - mean).powi(2)).sum();
    (mean, 1.0 / total_precision, chi_squared)
}

/// Returns the pooled value with its variance, and the replicates' heterogeneity as a normal score.
fn pool_guide(replicates: &[Series], guide: usize) -> ((f32, f32), f32) {
    let all_values = replicates.iter().map(|series| (series.get_value(guide), 1.0 / series.get_variance(guide)));
    let mut values: SmallVec<(f64, f64), 8> = all_values.filter(|(value, _)| !value.is_nan()).collect();
    let (mut mean, mut variance, mut chi_squared) = summarize_values(&values);
    if values.len() < 2 {
        return ((mean as f32, variance as f32), 0.0);
    }
    let degrees_of_freedom = (values.len() - 1) as f64;
    let heterogeneity = normal::convert_chi_squared_to_z_score(chi_squared, degrees_of_freedom);
    if values.len() > 2 {
        values.sort_unstable_by(|first, second| first.0.total_cmp(&second.0));
        let median = values[(values.len() - 1) / 2].0.midpoint(values[values.len() / 2].0);
        for (value, precision) in &mut values {
            *precision = precision.min((MAX_REPLICATE_Z_SCORE / (*value - median)).powi(2));
        }
        (mean, variance, chi_squared) = summarize_values(&values);
    }
    let max_chi_squared = (degrees_of_freedom.sqrt() + MAX_HETEROGENEITY_Z_SCORE - 1.0).powi(2);
    variance *= (chi_squared / max_chi_squared).max(1.0);
    ((mean as f32, variance as f32), heterogeneity as f32)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::stats::numeric::random;

    /// Pools one guide, given as a `(value, variance)` per replicate. That is too little data to fit a noise model.
    fn pool_single_guide(replicates: &[(f32, f32)]) -> GuideEffects {
        pool_replicates(
            replicates.iter().map(|&(value, variance)| Series::new("", (vec![value], vec![variance]))).collect(),
        )
    }

    #[test]
    fn concordant_replicates_are_weighted_by_precision_and_missing_ones_are_skipped() {
        let pooled = pool_single_guide(&[(1.0, 1.0), (f32::NAN, 1.0), (2.0, 3.0)]).pooled;
        assert_eq!((pooled.values[0], pooled.variances[0]), (1.25, 0.75));
        assert!(pool_single_guide(&[(f32::NAN, 1.0); 2]).pooled.values[0].is_nan());
    }

    #[test]
    fn two_discordant_replicates_inflate_the_variance() {
        // The chi-squared is 50, which is 8 times the limit for 1 degree of freedom.
        let effects = pool_single_guide(&[(0.0, 1.0), (10.0, 1.0)]);
        assert_eq!((effects.pooled.values[0], effects.pooled.variances[0]), (5.0, 0.5 * 8.0));
        assert!((effects.heterogeneity_z_scores[0] - 50_f32.sqrt()).abs() < 1e-5);
    }

    #[test]
    fn outlier_among_three_replicates_is_downweighted() {
        let effects = pool_single_guide(&[(0.0, 1.0), (0.0, 1.0), (30.0, 1.0)]);
        assert!(effects.pooled.values[0] < 0.2 && effects.heterogeneity_z_scores[0] > 20.0, "{effects:?}");
    }

    #[test]
    fn estimates_the_variance_of_each_replicate_despite_shared_effects() {
        const GUIDE_COUNT: usize = 20_000;
        let mut rng = random::create_rng("replicate noise");
        let variances = [0.04, 0.04, 0.16_f32];
        let replicates = variances.map(|variance| {
            let draw_value = |guide: usize| (guide % 7) as f32 + variance.sqrt() * rng.sample::<f32, _>(StandardNormal);
            Series::new("", ((0..GUIDE_COUNT).map(draw_value).collect(), vec![0.01; GUIDE_COUNT]))
        });
        for (series, expected) in pool_replicates(replicates.into()).replicates.iter().zip(variances) {
            assert!(
                (series.variances[0] / expected - 1.0).abs() < 0.15,
                "{} instead of {expected}",
                series.variances[0]
            );
        }
    }
}
