use rand::RngExt;
use rand_distr::{LogNormal, Poisson};

use super::contrast::sum_replicates;
use super::*;
use crate::model::{BinBounds, BinSet, Experiment, Sample, Sublibraries};
use crate::stats::hits::effects::Series;
use crate::stats::maude::SortCounts;
use crate::stats::maude::bins::Bin;
use crate::stats::numeric::{random, summary};

const BOTH_TAILS: &[[f64; 2]] = &[[0.0, 0.15], [0.85, 1.0]];
const UPPER_TAIL: &[[f64; 2]] = &[[0.85, 1.0]];
const RARE_UPPER_BINS: &[[f64; 2]] = &[[0.0, 0.9], [0.9, 0.97], [0.97, 0.99], [0.99, 1.0]];
const GUIDE_COUNT: usize = 4000;
const ACTIVE_GUIDE_COUNT: usize = 40;

/// Simulates the counts of each bin and then of the unsorted sample. `cell_count` and `depth` are per guide, and the
/// first `ACTIVE_GUIDE_COUNT` guides have `effect`. The guide abundances are the same for every `seed`.
fn simulate_counts(bins: &[[f64; 2]], effect: f64, cell_count: f64, depth: f64, seed: u64) -> Vec<Vec<f64>> {
    let (mut library_rng, mut rng) = (random::create_rng("library"), random::create_rng(seed));
    let abundances: Vec<f64> =
        (0..GUIDE_COUNT).map(|_| library_rng.sample(LogNormal::new(-0.125, 0.5).unwrap())).collect();
    let mut draw_poisson = |mean: f64| Poisson::new(mean).map_or(0.0, |distribution| rng.sample(distribution));
    let mut columns = Vec::new();
    for bin in bins.iter().copied().chain([[0.0, 1.0]]).map(Bin::from_quantiles) {
        let draw_count = |(guide, abundance): (usize, &f64)| {
            let probability = bin.compute_probability(if guide < ACTIVE_GUIDE_COUNT { effect } else { 0.0 })[0];
            let cells = draw_poisson(abundance * cell_count * probability);
            draw_poisson(depth * cells / (cell_count * bin.cell_fraction))
        };
        columns.push(abundances.iter().enumerate().map(draw_count).collect());
    }
    columns
}

fn fit_with_sublibraries(bins: &[[f64; 2]], columns: &[Vec<f64>], sublibraries: &Sublibraries) -> Replicate {
    let samples: Vec<Sample> = columns.iter().map(|counts| Sample::new("sample", counts.as_slice())).collect();
    let experiment = Experiment {
        screen: "screen".to_owned(),
        replicate: "1".to_owned(),
        bins: BinSet { names: vec![String::new(); bins.len()], bounds: BinBounds::Quantiles(bins.to_vec()) },
        sample_indices_by_bin: (0..bins.len()).map(|index| vec![index]).collect(),
        unsorted_sample_indices: vec![bins.len()],
    };
    let sort = SortCounts::new(&experiment, |index| samples.get(index), 10.0, [-4.0, 4.0]);
    Replicate::estimate_effects("1", &sort.unwrap(), sublibraries)
}

fn fit_counts(bins: &[[f64; 2]], columns: &[Vec<f64>]) -> Replicate {
    fit_with_sublibraries(bins, columns, &Sublibraries::default())
}

fn compute_z_scores(series: &Series) -> Vec<f64> {
    summary::drop_nan_values((0..series.len()).map(|guide| series.get_value(guide) / series.get_variance(guide).sqrt()))
}

fn compute_mean_square(values: &[f64]) -> f64 {
    summary::compute_mean(values.iter().map(|value| value * value))
}

fn average_active_guides(series: &Series) -> f64 {
    summary::compute_mean(series.iter().take(ACTIVE_GUIDE_COUNT))
}

#[test]
fn null_effects_are_centered_and_within_their_variance_at_any_depth() {
    for bins in [BOTH_TAILS, UPPER_TAIL, RARE_UPPER_BINS] {
        for depth in [0.05, 0.3, 1.0, 3.0, 10.0, 30.0, 1000.0] {
            let z_scores = compute_z_scores(&fit_counts(bins, &simulate_counts(bins, 0.0, 1e9, depth, 1)).to_series());
            let (mean, mean_square) = (summary::compute_mean(z_scores.iter().copied()), compute_mean_square(&z_scores));
            // The standard errors are 0.016 for `mean` and 0.022 for `mean_square`.
            assert!(mean.abs() < 0.06, "bins {bins:?}, depth {depth}: mean {mean}");
            assert!(mean_square < 1.07, "bins {bins:?}, depth {depth}: mean square {mean_square}");
            assert!(depth < 1000.0 || mean_square > 0.93, "bins {bins:?}: mean square {mean_square}");
        }
    }
}

#[test]
fn strong_effects_in_a_clean_sort_are_nearly_unbiased_and_keep_the_null_variance() {
    for (effect, tolerance) in [(-2.0, 0.12), (-1.0, 0.04), (0.5, 0.04), (1.0, 0.04)] {
        let fit_effect = |effect| fit_counts(BOTH_TAILS, &simulate_counts(BOTH_TAILS, effect, 1000.0, 1000.0, 2));
        let [active, null] = [effect, 0.0].map(|effect| fit_effect(effect).to_series());
        let estimate = average_active_guides(&active);
        assert!((estimate / effect - 1.0).abs() < tolerance, "effect {effect}: estimate {estimate}");
        let ratio = summary::compute_mean(
            (0..ACTIVE_GUIDE_COUNT).map(|guide| active.get_variance(guide) / null.get_variance(guide)),
        );
        assert!((ratio - 1.0).abs() < 0.15, "effect {effect}: variance ratio {ratio}");
    }
}

#[test]
fn empty_rare_bins_are_limited_by_cells_at_any_depth() {
    for depth in [300.0, 30_000.0] {
        let columns = simulate_counts(RARE_UPPER_BINS, 0.0, 30.0, depth, 3);
        let empty_count = (0..GUIDE_COUNT).filter(|&guide| (1..4).all(|bin| columns[bin][guide] == 0.0)).count();
        assert!(empty_count > GUIDE_COUNT / 20);
        let [min_effect, _] = summary::compute_min_max(fit_counts(RARE_UPPER_BINS, &columns).to_series().iter());
        assert!(min_effect > -1.25, "depth {depth}: minimum effect {min_effect}");
    }
}

#[test]
fn effects_do_not_depend_on_row_order() {
    let mut columns = simulate_counts(RARE_UPPER_BINS, 1.0, 100.0, 50.0, 4);
    let forward = fit_counts(RARE_UPPER_BINS, &columns).to_series();
    for counts in &mut columns {
        counts.reverse();
    }
    let reversed = fit_counts(RARE_UPPER_BINS, &columns).to_series();
    assert!(forward.values.iter().zip(reversed.values.iter().rev()).all(|(a, b)| (a - b).abs() < 1e-5));
}

#[test]
fn absence_from_all_bins_is_an_effect_only_in_a_one_sided_sort() {
    let fit_absent_guide = |bins: &[[f64; 2]]| {
        let mut columns = simulate_counts(bins, 0.0, 1000.0, 300.0, 5);
        columns[..bins.len()].iter_mut().for_each(|counts| counts[0] = 0.0);
        fit_counts(bins, &columns).to_series().get_value(0)
    };
    assert!(fit_absent_guide(UPPER_TAIL) < -1.0);
    assert!(fit_absent_guide(BOTH_TAILS).is_nan());
}

#[test]
fn each_sublibrary_is_fitted_as_if_it_were_alone() {
    let first_pool = simulate_counts(BOTH_TAILS, 1.0, 500.0, 300.0, 6);
    for (sample_index, depth_factor) in [(0, 0.1), (1, 5.0), (2, 0.0)] {
        let mut second_pool = simulate_counts(BOTH_TAILS, -1.0, 500.0, 300.0, 7);
        second_pool[sample_index].iter_mut().for_each(|count| *count = (*count * depth_factor).round());
        let columns: Vec<Vec<f64>> = first_pool.iter().zip(&second_pool).map(|(a, b)| [&a[..], b].concat()).collect();
        let labels = (0..2 * GUIDE_COUNT).map(|guide| if guide < GUIDE_COUNT { "b" } else { "a" });
        let joint = fit_with_sublibraries(BOTH_TAILS, &columns, &Sublibraries::from_labels(labels)).to_series();
        let separate = [&first_pool, &second_pool].map(|columns| fit_counts(BOTH_TAILS, columns).to_series().values);
        assert!(joint.values.iter().zip(separate.concat()).all(|(a, b)| (a - b).abs() < 1e-4), "sample {sample_index}");
    }
}

#[test]
fn contrast_variance_accounts_for_a_shared_unsorted_sample() {
    for (shares_unsorted, weights) in [(true, [1.0, -1.0]), (false, [1.0, -1.0]), (true, [0.5, 0.5])] {
        let [first, mut second] = [8, 9].map(|seed| simulate_counts(UPPER_TAIL, 0.0, 1e9, 1000.0, seed));
        if shares_unsorted {
            second[1].clone_from(&first[1]);
        }
        let sum = sum_replicates(&weights, &[&fit_counts(UPPER_TAIL, &first), &fit_counts(UPPER_TAIL, &second)]);
        let mean_square = compute_mean_square(&compute_z_scores(&sum));
        assert!((mean_square - 1.0).abs() < 0.08, "shared {shares_unsorted}, weights {weights:?}: {mean_square}");
    }
}

#[test]
fn equal_effects_cancel_between_sorts_of_unequal_depth() {
    let [deep, shallow] =
        [1000.0, 4.0].map(|depth| fit_counts(BOTH_TAILS, &simulate_counts(BOTH_TAILS, 0.6, 1e9, depth, 10)));
    let uncorrected = average_active_guides(&deep.to_series()) - average_active_guides(&shallow.to_series());
    let corrected = average_active_guides(&sum_replicates(&[1.0, -1.0], &[&deep, &shallow]));
    // The standard error of both is 0.03.
    assert!(uncorrected > 0.08 && corrected.abs() < 0.07, "uncorrected {uncorrected}, corrected {corrected}");
}
