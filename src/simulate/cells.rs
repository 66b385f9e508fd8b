//! Simulates the growth, sorting and sequencing of cells.

use rand::RngExt;
use rand_distr::{Binomial, Gamma, Poisson, StandardNormal};
use rayon::prelude::*;

use super::spec::{DEFAULT_READS_PER_CELL, EffectModel, ScreenKind, ScreenSpec};
use crate::model::Sample;
use crate::stats::numeric::normal;
use crate::stats::numeric::random::{self, SeededRng};

/// The variance of a clone's size relative to the mean size.
const CLONAL_VARIANCE: f64 = 3.0;
/// The cap on a guide's fraction of a sample's cells, which keeps its odds finite.
const MAX_CELL_FRACTION: f64 = 0.99;

/// Returns 0 if `mean` is 0.
pub fn draw_poisson(rng: &mut SeededRng, mean: f64) -> f64 {
    Poisson::new(mean).map_or(0.0, |distribution| rng.sample(distribution))
}

/// Returns 0 if `shape` or `scale` is 0.
fn draw_gamma(rng: &mut SeededRng, shape: f64, scale: f64) -> f64 {
    Gamma::new(shape, scale).map_or(0.0, |distribution| rng.sample(distribution))
}

/// Returns all samples of the screen. `guide_effects` has, per contrast, one value per guide.
pub fn simulate_samples(spec: &ScreenSpec, guide_effects: &[Vec<f64>]) -> Vec<Sample> {
    let mut rng = random::create_rng(("abundance", spec.seed));
    let sd = spec.log_abundance_sd;
    let draw_cell_count = |_| {
        let relative_abundance = (sd * rng.sample::<f64, _>(StandardNormal) - 0.5 * sd * sd).exp();
        draw_poisson(&mut rng, spec.cells_per_guide * relative_abundance)
    };
    let library_cells: Vec<f64> = (0..guide_effects[0].len()).map(draw_cell_count).collect();
    if spec.kind == ScreenKind::Growth {
        simulate_growth(spec, &library_cells, guide_effects)
    } else {
        let replicates = (1..=spec.replicate_count).into_par_iter();
        replicates
            .flat_map_iter(|replicate| simulate_sort(spec, &library_cells, &guide_effects[0], replicate))
            .collect()
    }
}

/// Returns the baseline, and then the replicates of each condition.
fn simulate_growth(spec: &ScreenSpec, library_cells: &[f64], guide_effects: &[Vec<f64>]) -> Vec<Sample> {
    let simulate_culture = |index: usize| {
        let (condition, replicate) = (index / spec.replicate_count, index % spec.replicate_count);
        let name = format!("cond{}_rep{}", condition + 1, replicate + 1);
        let mut rng = random::create_rng(("growth", spec.seed, &name));
        let grow_guide = |(&cell_count, effect): (&f64, &f64)| {
            let founder_count = draw_poisson(&mut rng, cell_count);
            draw_gamma(&mut rng, founder_count / CLONAL_VARIANCE, CLONAL_VARIANCE) * effect.exp()
        };
        let cell_counts: Vec<f64> = library_cells.iter().zip(&guide_effects[condition]).map(grow_guide).collect();
        simulate_sequencing(spec, name, &cell_counts)
    };
    let mut samples = vec![simulate_sequencing(spec, "day0".to_owned(), library_cells)];
    samples.par_extend((0..guide_effects.len() * spec.replicate_count).into_par_iter().map(simulate_culture));
    samples
}

/// Returns each bin of one replicate, and then its unsorted sample. A guide's cells are multinomial over the bins,
/// which is drawn as one binomial per bin from the cells that remain.
fn simulate_sort(spec: &ScreenSpec, library_cells: &[f64], effects: &[f64], replicate: usize) -> Vec<Sample> {
    let mut rng = random::create_rng(("sort", spec.seed, replicate));
    let z_bounds: Vec<[f64; 2]> = spec.bins.iter().map(|bin| bin.map(normal::compute_quantile)).collect();
    let input_cells: Vec<f64> = library_cells.iter().map(|&cell_count| draw_poisson(&mut rng, cell_count)).collect();
    let mut cells_by_bin = vec![Vec::with_capacity(library_cells.len()); z_bounds.len()];
    for (&cell_count, &effect) in input_cells.iter().zip(effects) {
        let (mut remaining_count, mut remaining_probability) = (cell_count as u64, 1.0_f64);
        for (&bounds, bin_cells) in z_bounds.iter().zip(&mut cells_by_bin) {
            let probability = compute_bin_probability(bounds, effect, spec.effect_model);
            let conditional_probability = (probability / remaining_probability).clamp(0.0, 1.0);
            let sorted_count = Binomial::new(remaining_count, conditional_probability)
                .map_or(0, |distribution| rng.sample(distribution));
            bin_cells.push(sorted_count as f64);
            remaining_count -= sorted_count;
            remaining_probability -= probability;
        }
    }
    let bins = cells_by_bin.iter().enumerate().map(|(index, cell_counts)| (spec.format_bin_name(index), cell_counts));
    (bins.chain([("unsorted".to_owned(), &input_cells)]))
        .map(|(bin_name, cell_counts)| simulate_sequencing(spec, format!("rep{replicate}_{bin_name}"), cell_counts))
        .collect()
}

/// Returns the probability that a cell of a guide with `effect` lies between two z-scores of expression.
fn compute_bin_probability([lower, upper]: [f64; 2], effect: f64, model: EffectModel) -> f64 {
    let compute_at_mean = |mean: f64| normal::compute_interval_probability(lower - mean, upper - mean);
    match model {
        EffectModel::Mean => compute_at_mean(effect),
        EffectModel::Proportion => {
            let responding_fraction = effect.abs().min(1.0);
            (1.0 - responding_fraction) * compute_at_mean(0.0) + responding_fraction * compute_at_mean(effect.signum())
        }
    }
}

/// Draws each guide's reads from a negative binomial, as a gamma-Poisson mixture. Its size is the sample's read count,
/// and its probability is the guide's fraction of the cells.
fn simulate_sequencing(spec: &ScreenSpec, name: String, cell_counts: &[f64]) -> Sample {
    let mut rng = random::create_rng(("reads", spec.seed, &name));
    let total_cell_count: f64 = cell_counts.iter().sum();
    let read_count = spec
        .reads_per_guide
        .map_or(DEFAULT_READS_PER_CELL * total_cell_count, |depth| depth * cell_counts.len() as f64);
    let draw_reads = |&cell_count: &f64| {
        let fraction = (cell_count / total_cell_count).min(MAX_CELL_FRACTION);
        let mut mean = draw_gamma(&mut rng, read_count, fraction / (1.0 - fraction));
        if spec.amplification_noise > 0.0 {
            mean *= draw_gamma(&mut rng, 1.0 / spec.amplification_noise, spec.amplification_noise);
        }
        draw_poisson(&mut rng, mean)
    };
    Sample::new(name, cell_counts.iter().map(draw_reads).collect::<Vec<_>>())
}
