//! Guide effects in a growth screen: log fold changes, pooled within replicates and then combined by the design.

use rayon::prelude::*;

use super::effects::{GuideEffects, Series};
use super::growth_ratio::estimate_growth_ratio;
use super::pool::pool_replicates;
use super::size_factors::estimate_size_factors;
use crate::model::{DesignContrast, DesignMatrix, GrowthDesign, Guides, Sample};
use crate::stats::mle::copy_number;
use crate::stats::numeric::{linear, summary};

/// In normalized reads.
const PSEUDOCOUNT: f64 = 1.0;
/// The log of a small count has a long lower tail, which looks like an effect where only one side of a comparison is
/// shallow. Up to this many more reads are added, half of them at an expected count of `SHRINKAGE_HALF_COUNT`.
const SHRINKAGE_PSEUDOCOUNT: f64 = 2.0;
const SHRINKAGE_HALF_COUNT: f64 = 30.0;
/// In a normalized table, the smallest positive value is taken as one read if it lies between this and 1.
const MIN_READ_VALUE: f64 = 0.01;

struct ScaledSample<'a> {
    sample: &'a Sample,
    /// One per sub-library.
    size_factors: Vec<f64>,
    /// The value of one read in `sample`: 1, unless the table is normalized.
    read_value: f64,
}

/// The samples in groups of replicates, and each design column as a linear combination of the groups' log counts.
struct GroupedSamples<'a> {
    guides: &'a Guides,
    groups: Vec<Vec<ScaledSample<'a>>>,
    baseline_group: Option<usize>,
    coefficients_by_column: Vec<Vec<f64>>,
}

/// The two sides of a comparison of conditions, each over the baseline, as coefficients of the groups.
struct Arms {
    tested: Vec<f64>,
    reference: Vec<f64>,
}

/// Returns the effects of each of `estimands`, which is a prefix of `growth.design.list_estimands()`, in
/// natural log units.
pub fn estimate_effects(
    growth: &GrowthDesign,
    estimands: &[DesignContrast],
    samples: &[Sample],
    guides: &Guides,
    corrects_unequal_growth: bool,
) -> Vec<GuideEffects> {
    let grouped = GroupedSamples::new(&growth.design, samples, guides);
    let estimate_contrast = |estimand: &DesignContrast| {
        let arms = corrects_unequal_growth.then(|| grouped.find_arms(&estimand.weights)).flatten();
        grouped.estimate_contrast(estimand, arms)
    };
    let mut effects: Vec<GuideEffects> = estimands.par_iter().map(estimate_contrast).collect();
    correct_for_copy_number(&mut effects, estimands, growth, guides);
    effects
}

impl<'a> GroupedSamples<'a> {
    fn new(design: &DesignMatrix, samples: &'a [Sample], guides: &'a Guides) -> Self {
        let samples: Vec<&Sample> = design.sample_indices.iter().map(|&sample| &samples[sample]).collect();
        let size_factors = estimate_size_factors(&samples, guides);
        let scale_sample = |&row: &usize| {
            let smallest_count = samples[row].counts.iter().copied().filter(|&count| count > 0.0).fold(1.0, f64::min);
            let read_value = smallest_count.max(MIN_READ_VALUE);
            ScaledSample { sample: samples[row], size_factors: size_factors[row].clone(), read_value }
        };
        let rows_by_group = design.group_replicate_rows();
        let design_rows: Vec<Vec<f64>> = rows_by_group.iter().map(|rows| design.rows[rows[0]].clone()).collect();
        let group_sizes: Vec<f64> = rows_by_group.iter().map(|rows| rows.len() as f64).collect();
        Self {
            guides,
            groups: rows_by_group.iter().map(|rows| rows.iter().map(scale_sample).collect()).collect(),
            baseline_group: rows_by_group.iter().position(|rows| design.is_baseline_row(rows[0])),
            coefficients_by_column: linear::compute_regression_coefficients(&design_rows, &group_sizes),
        }
    }

    /// Returns the coefficient of each group in a weighted sum of design columns. Rounding residue becomes 0.
    fn compute_coefficients(&self, column_weights: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.groups.len()];
        for (column, weight) in self.coefficients_by_column.iter().zip(column_weights).filter(|term| term.1 != 0.0) {
            linear::add_scaled(&mut coefficients, weight, column);
        }
        let tolerance = 1e-9 * summary::compute_min_max(coefficients.iter().map(|value| value.abs()))[1];
        coefficients.into_iter().map(|value| if value.abs() > tolerance { value } else { 0.0 }).collect()
    }

    /// Returns the arms of a contrast that subtracts columns, or of a column that is the difference of two conditions.
    fn find_arms(&self, column_weights: &[f64]) -> Option<Arms> {
        let baseline = self.baseline_group?;
        let coefficients = self.compute_coefficients(column_weights.iter().copied());
        let used_count = coefficients.iter().filter(|&&value| value != 0.0).count();
        if used_count == 2 && coefficients[baseline] == 0.0 {
            let build_arm = |sign: f64| {
                let mut arm: Vec<f64> = coefficients.iter().map(|value| (sign * value).max(0.0)).collect();
                arm[baseline] = -arm.iter().sum::<f64>();
                arm
            };
            return Some(Arms { tested: build_arm(1.0), reference: build_arm(-1.0) });
        }
        let build_arm =
            |sign: f64| self.compute_coefficients(column_weights.iter().map(|weight| (sign * weight).max(0.0)));
        let has_both_signs =
            column_weights.iter().any(|&weight| weight > 0.0) && column_weights.iter().any(|&weight| weight < 0.0);
        has_both_signs.then(|| Arms { tested: build_arm(1.0), reference: build_arm(-1.0) })
    }

    fn estimate_contrast(&self, estimand: &DesignContrast, arms: Option<Arms>) -> GuideEffects {
        let Some(Arms { tested, reference }) = arms else {
            return self.combine_groups(&self.compute_coefficients(estimand.weights.iter().copied()));
        };
        let [tested_effects, reference_effects] = [&tested, &reference].map(|arm| self.combine_groups(arm).pooled);
        let growth_ratio = estimate_growth_ratio(&tested_effects, &reference_effects, self.guides);
        let mut coefficients = tested;
        linear::add_scaled(&mut coefficients, -growth_ratio.ratio, &reference);
        let mut effects = self.combine_groups(&coefficients);
        for (variance, added) in effects.pooled.variances.iter_mut().zip(growth_ratio.added_variances) {
            *variance += added;
        }
        GuideEffects { growth_ratio: Some(growth_ratio.ratio), ..effects }
    }

    /// Returns the sum of the groups' pooled log counts times `coefficients`. Its replicates are those of the group
    /// with the largest coefficient, each substituted for that group.
    fn combine_groups(&self, coefficients: &[f64]) -> GuideEffects {
        let terms = self.groups.iter().zip(coefficients).filter(|(_, coefficient)| **coefficient != 0.0);
        let (groups, coefficients): (Vec<&[ScaledSample]>, Vec<f64>) =
            terms.map(|(group, &coefficient)| (&group[..], coefficient)).unzip();
        let levels = self.estimate_levels(&groups, &coefficients);
        let pool_group = |group: &&[ScaledSample]| {
            pool_replicates(group.iter().map(|sample| self.compute_log_ratios(sample, &levels)).collect())
        };
        let pooled_groups: Vec<GuideEffects> = groups.par_iter().map(pool_group).collect();
        let lead_index = (0..groups.len()).max_by(|&a, &b| coefficients[a].total_cmp(&coefficients[b])).unwrap_or(0);
        let sum_groups = |lead_series: &Series| {
            let mut sum = Series::new(&lead_series.label, (vec![0.0; levels.len()], vec![0.0; levels.len()]));
            for (index, (group, &coefficient)) in pooled_groups.iter().zip(&coefficients).enumerate() {
                sum.add_scaled(coefficient as f32, if index == lead_index { lead_series } else { &group.pooled });
            }
            sum
        };
        let get_max_heterogeneity =
            |guide| pooled_groups.iter().map(|group| group.heterogeneity_z_scores[guide]).fold(0.0, f32::max);
        GuideEffects {
            replicates: pooled_groups[lead_index].replicates.iter().map(sum_groups).collect(),
            pooled: sum_groups(&pooled_groups[lead_index].pooled),
            heterogeneity_z_scores: (0..levels.len()).map(get_max_heterogeneity).collect(),
            growth_ratio: None,
        }
    }

    /// Returns each guide's normalized count if it had no effect: its highest among `groups`, so that depletion does
    /// not inflate its own variance. A group counts in proportion to its coefficient, and a shallow one is filled up
    /// with reads at the mean level, since one stray read there would be a high level.
    fn estimate_levels(&self, groups: &[&[ScaledSample]], coefficients: &[f64]) -> Vec<f64> {
        let max_coefficient = summary::compute_min_max(coefficients.iter().map(|value| value.abs()))[1];
        let estimate_level = |totals: &mut Vec<(f64, f64)>, guide: usize| {
            let pool_index = self.guides.sublibraries.get_pool_index(guide);
            let (mut max_size, mut all_reads, mut all_sizes) = (0.0_f64, 0.0, 0.0);
            totals.clear();
            for (group, coefficient) in groups.iter().zip(coefficients) {
                let (weight, mut reads, mut size) = (coefficient.abs() / max_coefficient, 0.0, 0.0);
                for scaled in group.iter().filter(|scaled| !scaled.sample.counts[guide].is_nan()) {
                    reads += weight * scaled.sample.counts[guide];
                    size += weight * scaled.size_factors[pool_index];
                    max_size = max_size.max(weight * scaled.size_factors[pool_index]);
                }
                totals.push((reads, size));
                all_reads += reads;
                all_sizes += size;
            }
            let mean_level = all_reads / all_sizes;
            let get_level =
                |&(reads, size): &(f64, f64)| (reads + (max_size - size).max(0.0) * mean_level) / max_size.max(size);
            totals.iter().map(get_level).fold(0.0, f64::max)
        };
        (0..self.guides.len()).into_par_iter().with_min_len(8192).map_init(Vec::new, estimate_level).collect()
    }

    /// Returns the log of each count over its expectation at `levels`, with the counting variance of that expectation.
    fn compute_log_ratios(&self, scaled: &ScaledSample, levels: &[f64]) -> Series {
        let compute_log_ratio = |(guide, level): (usize, &f64)| {
            let size = scaled.size_factors[self.guides.sublibraries.get_pool_index(guide)] / scaled.read_value;
            let (observed, expected) = (scaled.sample.counts[guide] / scaled.read_value, level * size);
            let shrinkage = SHRINKAGE_PSEUDOCOUNT / (1.0 + (expected / SHRINKAGE_HALF_COUNT).powi(2));
            let pseudocount = PSEUDOCOUNT * size * scaled.read_value + shrinkage;
            let ratio = if expected > 0.0 { (observed + pseudocount) / (expected + pseudocount) } else { f64::NAN };
            ((ratio as f32).ln(), (1.0 / (expected + pseudocount)) as f32)
        };
        Series::new(
            &scaled.sample.name,
            levels.par_iter().enumerate().with_min_len(8192).map(compute_log_ratio).unzip(),
        )
    }
}

/// `effects` has one entry per estimand, and so starts with the design's columns.
fn correct_for_copy_number(
    effects: &mut [GuideEffects],
    estimands: &[DesignContrast],
    growth: &GrowthDesign,
    guides: &Guides,
) {
    let fit_correction = |(effects, copy_numbers): (&GuideEffects, &Option<Vec<f64>>)| {
        let copy_numbers = copy_numbers.as_ref()?;
        let by_guide = guides
            .targets
            .target_index_by_guide
            .iter()
            .map(|gene| gene.map_or(f64::NAN, |gene| copy_numbers[gene as usize]));
        Some(copy_number::compute_corrections(
            &effects.pooled.iter().collect::<Vec<_>>(),
            &by_guide.collect::<Vec<_>>(),
        ))
    };
    let corrections_by_column: Vec<_> = effects.iter().zip(&growth.copy_numbers).map(fit_correction).collect();
    for (effects, estimand) in effects.iter_mut().zip(estimands) {
        let ratio = effects.growth_ratio.unwrap_or(1.0);
        let weights: Vec<f64> =
            estimand.weights.iter().map(|&weight| if weight < 0.0 { ratio * weight } else { weight }).collect();
        let Some(corrections) = copy_number::combine_corrections(&corrections_by_column, &weights) else { continue };
        for series in effects.replicates.iter_mut().chain([&mut effects.pooled]) {
            for (value, correction) in series.values.iter_mut().zip(&corrections) {
                *value += *correction as f32;
            }
        }
    }
}
