//! Converts the bounds of a sort's bins to the standard normal scale of expression.

use serde::{Deserialize, Serialize};

use crate::model::{BinBounds, BinSet, Gate};
use crate::stats::numeric::{normal, solve, summary};

/// The floor on a probability, which keeps its logarithm and its reciprocal finite.
const MIN_PROBABILITY: f64 = 1e-200;
/// Without a total, two gates are adjacent if the upper one starts within this factor of the lower one's end.
const MAX_ADJACENT_GATE_RATIO: f64 = 1.1;
/// With a total, gates that contain at least this fraction of the cells are taken to have no gaps.
const MIN_EXHAUSTIVE_FRACTION: f64 = 0.999;
/// A quantile this close to 1 is rounding error, and becomes 1.
const QUANTILE_TOLERANCE: f64 = 1e-9;

/// One bin of a sort.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Bin {
    /// The lower and the upper bound, in SDs of expression. Either may be infinite.
    pub z_bounds: [f64; 2],
    /// The fraction of all cells that lie in the bin.
    pub cell_fraction: f64,
}

/// Why the bounds of a sort's bins cannot be converted.
#[derive(Debug, Clone, PartialEq)]
pub enum BinError {
    /// The bin `name` has no cells or no width.
    EmptyBin { name: String, cell_fraction: f64 },
    /// The gates leave gaps, and are too few to determine the two parameters of a log-normal distribution.
    TooFewGates { gate_count: usize },
    /// The fit of a log-normal distribution to the gates did not converge.
    GateFitFailed,
}

impl Bin {
    /// Returns the bin between two quantiles of expression.
    pub fn from_quantiles([start, end]: [f64; 2]) -> Self {
        Self { z_bounds: [start, end].map(normal::compute_quantile), cell_fraction: end - start }
    }

    fn from_z_bounds(z_bounds: [f64; 2]) -> Self {
        Self { z_bounds, cell_fraction: normal::compute_interval_probability(z_bounds[0], z_bounds[1]) }
    }

    /// Returns the mean expression of the cells in the bin, in SDs.
    pub fn compute_mean_expression(&self) -> f64 {
        let [lower_density, upper_density] = self.z_bounds.map(normal::compute_density);
        (lower_density - upper_density) / self.cell_fraction
    }

    /// Returns the probability that a cell of a guide with `mean` lies in the bin, and its first two derivatives with
    /// respect to `mean`.
    #[inline]
    pub fn compute_probability(&self, mean: f64) -> [f64; 3] {
        let [lower, upper] = self.z_bounds.map(|bound| bound - mean);
        let compute_density_and_moment = |bound: f64| {
            if bound.is_finite() {
                let density = normal::compute_density(bound);
                (density, density * bound)
            } else {
                (0.0, 0.0)
            }
        };
        let (lower_density, lower_moment) = compute_density_and_moment(lower);
        let (upper_density, upper_moment) = compute_density_and_moment(upper);
        let probability = normal::compute_interval_probability(lower, upper).max(MIN_PROBABILITY);
        [probability, lower_density - upper_density, lower_moment - upper_moment]
    }
}

/// Returns one bin per name in `bin_set`.
///
/// # Errors
/// If a bin is empty, or if the gaps between gates cannot be estimated.
pub fn resolve_bounds(bin_set: &BinSet) -> Result<Vec<Bin>, BinError> {
    let bins: Vec<Bin> = match &bin_set.bounds {
        BinBounds::Quantiles(ranges) => ranges.iter().copied().map(Bin::from_quantiles).collect(),
        BinBounds::ZScores(ranges) => ranges.iter().copied().map(Bin::from_z_bounds).collect(),
        BinBounds::Gates { gates, total_cell_count } => {
            compute_gate_quantiles(gates, *total_cell_count)?.into_iter().map(Bin::from_quantiles).collect()
        }
    };
    for (bin, name) in bins.iter().zip(&bin_set.names) {
        let is_valid = bin.cell_fraction > 0.0 && bin.z_bounds[0] < bin.z_bounds[1];
        if !is_valid {
            return Err(BinError::EmptyBin { name: name.clone(), cell_fraction: bin.cell_fraction });
        }
    }
    Ok(bins)
}

/// Each gate keeps its measured fraction of the cells. A fitted log-normal distributes the other cells over the gaps.
fn compute_gate_quantiles(gates: &[Gate], total_cell_count: Option<f64>) -> Result<Vec<[f64; 2]>, BinError> {
    let mut order: Vec<usize> = (0..gates.len()).collect();
    order.sort_by(|&first, &second| gates[first].min.total_cmp(&gates[second].min));
    let gated_count: f64 = gates.iter().map(|gate| gate.cell_count).sum();
    let has_gaps =
        order.array_windows().any(|&[lower, upper]| gates[upper].min > MAX_ADJACENT_GATE_RATIO * gates[lower].max);
    let is_exhaustive = total_cell_count.map_or(!has_gaps, |total| gated_count >= MIN_EXHAUSTIVE_FRACTION * total);

    // The fraction of the cells below each gate in `order` and above the previous one, and then above the last.
    let mut gap_fractions = vec![0.0; gates.len() + 1];
    let mut cell_count = gated_count;
    if !is_exhaustive {
        let compute_cdf = fit_log_normal(gates, total_cell_count)?;
        let mut covered_quantile = 0.0_f64;
        for (gap_fraction, &index) in gap_fractions.iter_mut().zip(&order) {
            *gap_fraction = (compute_cdf(gates[index].min) - covered_quantile).max(0.0);
            covered_quantile = covered_quantile.max(compute_cdf(gates[index].max));
        }
        gap_fractions[gates.len()] = 1.0 - covered_quantile;
        let fitted_ungated_fraction = gap_fractions.iter().sum::<f64>().max(1e-12);
        cell_count = total_cell_count.unwrap_or(gated_count / (1.0 - fitted_ungated_fraction));
        for gap_fraction in &mut gap_fractions {
            *gap_fraction *= (1.0 - gated_count / cell_count) / fitted_ungated_fraction;
        }
    }

    let mut quantiles = vec![[0.0; 2]; gates.len()];
    let mut end = 0.0;
    for (&index, gap_fraction) in order.iter().zip(gap_fractions) {
        let start = end + gap_fraction;
        end = start + gates[index].cell_count / cell_count;
        quantiles[index] = [start, if end > 1.0 - QUANTILE_TOLERANCE { 1.0 } else { end }];
    }
    Ok(quantiles)
}

/// Returns the CDF of the log-normal fluorescence that maximizes the multinomial likelihood of the gates' cell counts.
fn fit_log_normal(gates: &[Gate], total_cell_count: Option<f64>) -> Result<impl Fn(f64) -> f64, BinError> {
    // Two parameters need two free proportions.
    if gates.len() + usize::from(total_cell_count.is_some()) < 3 {
        return Err(BinError::TooFewGates { gate_count: gates.len() });
    }
    // The parameters are the mean and the log SD of log fluorescence.
    let standardize =
        |fluorescence: f64, parameters: &[f64]| (fluorescence.max(0.0).ln() - parameters[0]) / parameters[1].exp();
    let gated_count: f64 = gates.iter().map(|gate| gate.cell_count).sum();
    let compute_cost = |parameters: &[f64]| {
        let (mut gated_probability, mut log_likelihood) = (0.0, 0.0);
        for gate in gates {
            let [lower, upper] = [gate.min, gate.max].map(|bound| standardize(bound, parameters));
            let probability = normal::compute_interval_probability(lower, upper).max(MIN_PROBABILITY);
            gated_probability += probability;
            log_likelihood += gate.cell_count * probability.ln();
        }
        log_likelihood += match total_cell_count {
            Some(total) => (total - gated_count) * (1.0 - gated_probability).max(MIN_PROBABILITY).ln(),
            None => -gated_count * gated_probability.ln(),
        };
        -log_likelihood / gated_count
    };
    let log_bounds = gates.iter().flat_map(|gate| [gate.min, gate.max]).map(f64::ln).filter(|bound| bound.is_finite());
    let (median, mad) = summary::compute_median_and_mad(log_bounds);
    let parameters =
        solve::find_minimum(compute_cost, &[median, mad.max(0.1).ln()], 0.3, 1e-12).ok_or(BinError::GateFitFailed)?;
    Ok(move |fluorescence| normal::compute_cdf(standardize(fluorescence, &parameters)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_gates(quantiles: &[[f64; 2]]) -> Vec<Gate> {
        let to_fluorescence = |quantile| (6.0 + 0.8 * normal::compute_quantile(quantile)).exp();
        let build_gate = |&[start, end]: &[f64; 2]| Gate {
            cell_count: 1e6 * (end - start),
            min: to_fluorescence(start),
            max: to_fluorescence(end),
        };
        quantiles.iter().map(build_gate).collect()
    }

    #[test]
    fn recovers_the_quantiles_of_gates_with_gaps() {
        let expected = [[0.8, 0.97], [0.02, 0.12], [0.3, 0.55]];
        for total_cell_count in [Some(1e6), None] {
            let actual = compute_gate_quantiles(&build_gates(&expected), total_cell_count).unwrap();
            let mut pairs = actual.iter().flatten().zip(expected.iter().flatten());
            assert!(pairs.all(|(actual, expected)| (actual - expected).abs() < 1e-3), "{actual:?}");
        }
    }

    #[test]
    fn two_gates_with_a_gap_need_a_total() {
        let gates = build_gates(&[[0.01, 0.2], [0.8, 0.99]]);
        assert_eq!(compute_gate_quantiles(&gates, None), Err(BinError::TooFewGates { gate_count: 2 }));
    }

    #[test]
    fn empty_bin_is_reported_by_name() {
        let bounds = BinBounds::Quantiles(vec![[0.0, 0.2], [0.9, 0.9]]);
        let bin_set = BinSet { names: vec!["low".to_owned(), "high".to_owned()], bounds };
        assert_eq!(resolve_bounds(&bin_set), Err(BinError::EmptyBin { name: "high".to_owned(), cell_fraction: 0.0 }));
    }
}
