//! Compares bin layouts by their Fisher information and by simulated screens.

use rayon::prelude::*;

use super::layouts::build_tail_bins;
pub use super::layouts::{build_mirrored_bins, list_standard_layouts};
use super::screen::SimulatedScreen;
use super::spec::{DEFAULT_READS_PER_CELL, ScreenSpec};
use crate::model::settings::{MaudeSettings, Tails};
use crate::model::{BinBounds, BinSet, Experiment};
use crate::stats::maude::bins::Bin;
use crate::stats::maude::{self, GuideZScores, SortCounts, SortFit};
use crate::stats::numeric::{solve, summary};

/// The FDR at which the MAUDE paper compares layouts.
pub const FDR: f64 = 0.01;
/// Optimized widths are rounded to a multiple of the reciprocal of this number, which is half a percent of the cells.
const WIDTH_STEP_COUNT: f64 = 200.0;

/// Returns the Fisher information about a small shift per sorted cell. Measuring its expression exactly would give 1.
pub fn compute_fisher_information(bins: &[[f64; 2]]) -> f64 {
    let (mut information, mut derivative_sum, mut sorted_fraction) = (0.0, 0.0, 0.0);
    for &bin in bins {
        let [probability, derivative, _] = Bin::from_quantiles(bin).compute_probability(0.0);
        information += derivative * derivative / probability;
        derivative_sum += derivative;
        sorted_fraction += probability;
    }
    // The guide's abundance is estimated from the bins and an unsorted sample, at a cost in an asymmetric layout.
    information - derivative_sum * derivative_sum / (1.0 + sorted_fraction)
}

/// Predicts the root mean square error of a guide's Z, averaged over replicates, from each bin's cells and reads.
pub fn predict_guide_error(spec: &ScreenSpec) -> f64 {
    let mut information = 0.0;
    for &[start, end] in &spec.bins {
        let [probability, derivative, _] = Bin::from_quantiles([start, end]).compute_probability(0.0);
        let cell_count = spec.cells_per_guide * (end - start);
        let read_count = spec.reads_per_guide.unwrap_or(DEFAULT_READS_PER_CELL * cell_count);
        information += (derivative / probability).powi(2) / (1.0 / cell_count + 1.0 / read_count);
    }
    let standard_error = (information * spec.replicate_count as f64).sqrt().recip();
    // MAUDE's pseudocounts shrink every mean toward zero, which reduces the variance and adds bias.
    let retained_fraction = 1.0 / (1.0 + MaudeSettings::default().pseudocount * spec.guide_count() as f64 / 1e6);
    let active_fraction = spec.hit_fraction * (1.0 - spec.control_count as f64 / spec.guide_count() as f64);
    // The effects are uniform up to `max_effect`, so their mean square is a third of its square.
    let bias = (1.0 - retained_fraction) * spec.max_effect * (active_fraction / 3.0).sqrt();
    (retained_fraction * standard_error).hypot(bias)
}

/// Returns the layout of `bin_count` bins with the smallest predicted error, or `None` if the search does not converge.
pub fn optimize_layout(spec: &ScreenSpec, bin_count: usize) -> Option<Vec<[f64; 2]>> {
    // A softmax, whose remaining class is the unsorted middle, maps any parameters to widths that sum to less than 0.5.
    let compute_widths = |logits: &[f64]| -> Vec<f64> {
        let denominator = 1.0 + logits.iter().map(|logit| logit.exp()).sum::<f64>();
        logits.iter().map(|logit| 0.5 * logit.exp() / denominator).collect()
    };
    let compute_cost = |logits: &[f64]| {
        predict_guide_error(&ScreenSpec { bins: build_tail_bins(&compute_widths(logits), bin_count), ..spec.clone() })
            .ln()
    };
    let mut widths = compute_widths(&solve::find_minimum(compute_cost, &vec![0.0; bin_count.div_ceil(2)], 0.5, 1e-10)?);
    for width in &mut widths {
        *width = (*width * WIDTH_STEP_COUNT).round().max(1.0) / WIDTH_STEP_COUNT;
    }
    Some(build_tail_bins(&widths, bin_count))
}

/// A mean over simulated screens.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub mean: f64,
    pub standard_error: f64,
}

impl Estimate {
    fn from_values(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self {
            mean: summary::compute_mean(values.clone()),
            standard_error: summary::compute_sd(values.clone()) / (values.count() as f64).sqrt(),
        }
    }

    /// Returns whether the means differ by less than twice the standard error of their difference.
    pub fn is_tied_with(self, other: Self) -> bool {
        (self.mean - other.mean).abs() < 2.0 * self.standard_error.hypot(other.standard_error)
    }
}

/// MAUDE's performance on repeated simulations of one screen.
pub struct LayoutEvaluation {
    /// The root mean square error of a guide's Z.
    pub guide_error: Estimate,
    /// Pearson's r between the true and the estimated effects of the active elements.
    pub correlation: Estimate,
    pub true_positives: Estimate,
    #[allow(dead_code, reason = "only the test of the paper's simulation reads it")]
    pub false_positives: Estimate,
    /// The active elements of all runs, in ascending order of effect.
    active_elements: Vec<ActiveElement>,
}

#[derive(Clone, Copy)]
struct ActiveElement {
    true_effect: f64,
    estimated_effect: f64,
    is_called: bool,
}

/// The result of one simulated screen.
struct RunResult {
    guide_error: f64,
    correlation: f64,
    true_positive_count: usize,
    false_positive_count: usize,
    active_elements: Vec<ActiveElement>,
}

impl LayoutEvaluation {
    /// Simulates and fits `run_count` screens, with consecutive seeds from `spec.seed`.
    pub fn new(spec: &ScreenSpec, run_count: u64) -> Self {
        let results: Vec<RunResult> = ((0..run_count).into_par_iter())
            .filter_map(|run| {
                evaluate_screen(&SimulatedScreen::new(ScreenSpec { seed: spec.seed.wrapping_add(run), ..spec.clone() }))
            })
            .collect();
        let mut active_elements: Vec<_> = results.iter().flat_map(|result| &result.active_elements).copied().collect();
        active_elements.sort_by(|first, second| first.true_effect.total_cmp(&second.true_effect));
        let average_runs = |get_value: fn(&RunResult) -> f64| Estimate::from_values(results.iter().map(get_value));
        Self {
            guide_error: average_runs(|result| result.guide_error),
            correlation: average_runs(|result| result.correlation),
            true_positives: average_runs(|result| result.true_positive_count as f64),
            false_positives: average_runs(|result| result.false_positive_count as f64),
            active_elements,
        }
    }

    /// Divides the active elements by effect into `group_count` groups. Returns each one's mean effect and power.
    pub fn compute_power_curve(&self, group_count: usize) -> Vec<(f64, f64)> {
        let summarize_group = |elements: &[ActiveElement]| {
            let mean_effect = summary::compute_mean(elements.iter().map(|element| element.true_effect));
            (mean_effect, elements.iter().filter(|element| element.is_called).count() as f64 / elements.len() as f64)
        };
        let group_size = self.active_elements.len().div_ceil(group_count).max(1);
        self.active_elements.chunks(group_size).map(summarize_group).collect()
    }
}

/// Fits one replicate with MAUDE's default settings. Returns `None` if too few of its samples have reads.
fn fit_replicate(screen: &SimulatedScreen, replicate: usize, is_excluded: &[bool]) -> Option<GuideZScores> {
    let (settings, bin_count) = (MaudeSettings::default(), screen.spec.bins.len());
    let first_sample = replicate * (bin_count + 1);
    let experiment = Experiment {
        screen: String::new(),
        replicate: String::new(),
        bins: BinSet { names: vec![String::new(); bin_count], bounds: BinBounds::Quantiles(screen.spec.bins.clone()) },
        sample_indices_by_bin: (first_sample..first_sample + bin_count).map(|index| vec![index]).collect(),
        unsorted_sample_indices: vec![first_sample + bin_count],
    };
    let sort =
        SortCounts::new(&experiment, |index| screen.samples.get(index), settings.pseudocount, settings.limits).ok()?;
    Some(GuideZScores::new(&SortFit::new(sort), &screen.guides.is_control, is_excluded, settings.centre))
}

/// Averages each guide's Z over the replicates, and tests the elements in the upper tail.
fn evaluate_screen(screen: &SimulatedScreen) -> Option<RunResult> {
    let guides = &screen.guides;
    let is_excluded = vec![false; guides.len()];
    let mut replicates: Vec<GuideZScores> = (0..screen.spec.replicate_count)
        .map(|replicate| fit_replicate(screen, replicate, &is_excluded))
        .collect::<Option<_>>()?;
    let average_guide = |guide: usize| summary::compute_mean(replicates.iter().map(|scores| scores.z_scores[guide]));
    let z_scores: Vec<f64> = (0..guides.len()).map(average_guide).collect();
    let squared_errors =
        z_scores.iter().zip(&screen.guide_effects[0]).map(|(z_score, effect)| (z_score - effect).powi(2));
    let guide_error = summary::compute_mean(squared_errors).sqrt();
    let null_sd =
        summary::compute_sd((0..guides.len()).filter(|&guide| guides.is_control[guide]).map(|guide| z_scores[guide]));
    let averaged_scores = GuideZScores { null_sd, z_scores, ..replicates.pop()? };
    let tests = maude::test_elements(guides, &averaged_scores, &is_excluded, Tails::Upper);

    let active_elements: Vec<ActiveElement> = (screen.target_effects[0].iter().zip(&tests))
        .filter(|(effect, _)| **effect != 0.0)
        .map(|(&true_effect, test)| ActiveElement {
            true_effect,
            estimated_effect: test.mean_z,
            is_called: test.fdr < FDR,
        })
        .collect();
    let true_positive_count = active_elements.iter().filter(|element| element.is_called).count();
    let effect_pairs = active_elements.iter().map(|element| (element.true_effect, element.estimated_effect));
    Some(RunResult {
        guide_error,
        correlation: summary::compute_correlation(effect_pairs),
        true_positive_count,
        false_positive_count: tests.iter().filter(|test| test.fdr < FDR).count() - true_positive_count,
        active_elements,
    })
}
