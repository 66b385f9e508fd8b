//! Finds the global maximum of a guide's likelihood. A scan of the slope over a grid brackets every local maximum, and
//! Newton's method refines each.

use fearless_simd::{Level, dispatch};

use super::enrichment::{BinEnrichments, EnrichmentGrid};
use super::likelihood::{BinCounts, Likelihood, LikelihoodPoint, MIN_COMPLEMENT};

/// Below this fraction of a bin's reads, the Poisson approximation brackets a maximum to within one grid step.
const MAX_POISSON_FRACTION: f64 = 0.01;
/// A Newton step shorter than this, in SDs, is taken without another evaluation. Its error is about its square.
const FINAL_STEP_TOLERANCE: f64 = 2e-4;
/// Near a mean at which the model is undefined, Newton steps vanish. Below this length, in SDs, bisection is used.
const MIN_NEWTON_STEP: f64 = 1e-7;
/// Bisection stops at an interval of this width, in SDs.
const MIN_BRACKET_WIDTH: f64 = 1e-10;

/// The two highest local maxima of a likelihood.
#[derive(Debug, Clone, Copy)]
pub struct LikelihoodMaxima {
    pub best: LikelihoodPoint,
    pub secondary: Option<LikelihoodPoint>,
}

/// The buffers of the search, which are reused between guides.
pub struct MaximumSearch<'a> {
    grid: &'a EnrichmentGrid,
    /// The enrichments within `FINAL_STEP_TOLERANCE` of the last guide's best mean.
    pub(super) best_enrichments: BinEnrichments,
    /// The enrichments at the mean that was evaluated last.
    enrichments: BinEnrichments,
    /// The slope of the log-likelihood at each grid node.
    slopes: Vec<f64>,
    /// Two accumulators per grid node, for `scan_multinomial`.
    scratch_sums: Vec<f64>,
}

impl<'a> MaximumSearch<'a> {
    /// Allocates the buffers for `grid`.
    pub fn new(grid: &'a EnrichmentGrid) -> Self {
        let node_count = grid.means.len();
        Self {
            grid,
            best_enrichments: BinEnrichments::default(),
            enrichments: BinEnrichments::default(),
            slopes: vec![0.0; node_count],
            scratch_sums: vec![0.0; 2 * node_count],
        }
    }

    /// Searches within the grid's limits. A limit counts as a local maximum if the likelihood increases toward it.
    pub fn find_maxima(&mut self, likelihood: &Likelihood) -> LikelihoodMaxima {
        self.scan_slopes(likelihood);
        let means = &self.grid.means;
        let last_node = means.len() - 1;
        let mut maxima = None;
        if self.slopes[0] <= 0.0 {
            let point = self.evaluate_point(likelihood, means[0]);
            maxima = Some(self.record_maximum(maxima, point));
        }
        let mut start = 0;
        while let Some(offset) = self.slopes[start..].windows(2).position(|pair| pair[0] > 0.0 && pair[1] <= 0.0) {
            let point = self.refine_maximum(likelihood, start + offset);
            maxima = Some(self.record_maximum(maxima, point));
            start += offset + 1;
        }
        if self.slopes[last_node] > 0.0 {
            let point = self.evaluate_point(likelihood, means[last_node]);
            maxima = Some(self.record_maximum(maxima, point));
        }
        // Only NaN slopes leave no maximum.
        maxima.unwrap_or_else(|| {
            let midpoint = self.evaluate_point(likelihood, means[last_node / 2]);
            self.record_maximum(None, midpoint)
        })
    }

    #[inline]
    fn evaluate_point(&mut self, likelihood: &Likelihood, mean: f64) -> LikelihoodPoint {
        self.grid.interpolate_enrichments(mean, &mut self.enrichments);
        likelihood.evaluate_point(&self.enrichments, mean)
    }

    /// Merges `point`, which must be the one evaluated last, into `maxima`.
    fn record_maximum(&mut self, maxima: Option<LikelihoodMaxima>, point: LikelihoodPoint) -> LikelihoodMaxima {
        match maxima {
            Some(LikelihoodMaxima { best, secondary }) if point.value <= best.value => {
                let secondary = secondary.filter(|secondary| secondary.value >= point.value).or(Some(point));
                LikelihoodMaxima { best, secondary }
            }
            _ => {
                std::mem::swap(&mut self.enrichments, &mut self.best_enrichments);
                LikelihoodMaxima { best: point, secondary: maxima.map(|maxima| maxima.best) }
            }
        }
    }

    fn scan_slopes(&mut self, likelihood: &Likelihood) {
        let (bin_counts, grid, slopes) = (&likelihood.bin_counts, self.grid, &mut self.slopes);
        let read_sum: f64 = bin_counts.iter().map(|counts| counts.reads).sum();
        let is_poisson = |counts: &BinCounts| counts.total == 0.0 || read_sum < MAX_POISSON_FRACTION * counts.total;
        slopes.fill(0.0);
        if let Some(abundance) = likelihood.abundance {
            dispatch!(Level::new(), _ => scan_with_abundance(bin_counts, abundance, grid, slopes));
        } else if bin_counts.iter().all(is_poisson) {
            self.scratch_sums.fill(0.0);
            dispatch!(Level::new(), _ => scan_multinomial(bin_counts, read_sum, grid, slopes, &mut self.scratch_sums));
        } else {
            for ((slope, enrichments), &mean) in slopes.iter_mut().zip(&grid.nodes).zip(&grid.means) {
                *slope = likelihood.evaluate_point(enrichments, mean).slope;
            }
        }
    }

    /// Finds the maximum between `node` and the next by Newton's method, safeguarded by bisection.
    fn refine_maximum(&mut self, likelihood: &Likelihood, node: usize) -> LikelihoodPoint {
        let means = &self.grid.means;
        // The multinomial scan is approximate, so its bracket is widened by one node on each side.
        let margin = usize::from(likelihood.abundance.is_none());
        let mut lower_bound = means[node.saturating_sub(margin)];
        let mut upper_bound = means[(node + 1 + margin).min(means.len() - 1)];
        let mut mean = means[node] + (means[node + 1] - means[node]) * interpolate_zero_crossing(&self.slopes, node);
        loop {
            let point = self.evaluate_point(likelihood, mean);
            let step = -point.slope / point.second_derivative;
            let (next_mean, is_concave) = (mean + step, point.second_derivative < 0.0);
            if is_concave
                && step.abs() < FINAL_STEP_TOLERANCE
                && (lower_bound..=upper_bound).contains(&next_mean)
                && step.abs() * point.slope.abs() < 1.0
            {
                let value = point.value + 0.5 * step * point.slope;
                return LikelihoodPoint { mean: next_mean, value, slope: 0.0, ..point };
            }
            if upper_bound - lower_bound < MIN_BRACKET_WIDTH {
                return point;
            }
            if point.slope > 0.0 {
                lower_bound = mean;
            } else {
                upper_bound = mean;
            }
            let is_valid_step =
                is_concave && step.abs() > MIN_NEWTON_STEP && next_mean > lower_bound && next_mean < upper_bound;
            mean = if is_valid_step { next_mean } else { 0.5 * (lower_bound + upper_bound) };
        }
    }
}

/// Returns where the slope crosses zero, as a fraction of the grid step after `node`. It takes one Newton step from the
/// secant estimate on the cubic through four nodes, after which one exact evaluation usually completes the fit.
fn interpolate_zero_crossing(slopes: &[f64], node: usize) -> f64 {
    let secant = slopes[node] / (slopes[node] - slopes[node + 1]);
    let Some(&[before, start, end, after]) = node.checked_sub(1).and_then(|first| slopes.get(first..first + 4)) else {
        return secant;
    };
    let cubic = (after - before) / 6.0 + (start - end) / 2.0;
    let quadratic = (before + end) / 2.0 - start;
    let linear = end - start - quadratic - cubic;
    let value = start + secant * (linear + secant * (quadratic + secant * cubic));
    let derivative = linear + secant * (2.0 * quadratic + 3.0 * secant * cubic);
    let crossing = secant - value / derivative;
    if (0.0..=1.0).contains(&crossing) { crossing } else { secant }
}

/// Adds the exact slope at each grid node to `slopes`, for a measured `abundance`.
#[inline(always)]
fn scan_with_abundance(bin_counts: &[BinCounts], abundance: f64, grid: &EnrichmentGrid, slopes: &mut [f64]) {
    for ((counts, ratios), bin_slopes) in bin_counts.iter().zip(&grid.ratios).zip(&grid.slopes) {
        for ((slope, ratio), bin_slope) in slopes.iter_mut().zip(ratios).zip(bin_slopes) {
            let fraction = abundance * ratio;
            *slope += (counts.reads - counts.total * fraction / (1.0 - fraction).max(MIN_COMPLEMENT)) * bin_slope;
        }
    }
}

/// Adds the slope at each grid node to `slopes`, for Poisson counts with the abundance profiled out. That likelihood
/// is multinomial given `read_sum`. `scratch_sums` must be zero.
#[inline(always)]
fn scan_multinomial(
    bin_counts: &[BinCounts],
    read_sum: f64,
    grid: &EnrichmentGrid,
    slopes: &mut [f64],
    scratch_sums: &mut [f64],
) {
    let (weights, weighted_slopes) = scratch_sums.split_at_mut(slopes.len());
    for ((counts, ratios), bin_slopes) in bin_counts.iter().zip(&grid.ratios).zip(&grid.slopes) {
        let sums = slopes.iter_mut().zip(weights.iter_mut().zip(weighted_slopes.iter_mut()));
        for ((slope, (weight, weighted_slope)), (ratio, bin_slope)) in sums.zip(ratios.iter().zip(bin_slopes)) {
            *slope += counts.reads * bin_slope;
            *weight += counts.total * ratio;
            *weighted_slope += counts.total * ratio * bin_slope;
        }
    }
    for (slope, (weight, weighted_slope)) in slopes.iter_mut().zip(weights.iter().zip(weighted_slopes.iter())) {
        *slope -= read_sum * weighted_slope / weight;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::stats::maude::bins::Bin;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::with_cases(300) })]

        #[test]
        fn no_mean_on_a_fine_grid_exceeds_the_maximum(
            log_reads in prop::collection::vec(0.0..12.0_f64, 4),
            log_other_reads in 6.0..18.0_f64,
            log_abundance in prop::option::of(-14.0..-0.05_f64),
            tail in prop::sample::select(vec![0.0, 0.001, 0.05]),
        ) {
            let bins = [[tail, 0.2], [0.2, 0.4], [0.6, 0.9], [0.85, 1.0 - tail]].map(Bin::from_quantiles);
            let bin_counts = log_reads.iter().map(|log| BinCounts::new(log.exp(), log.exp() + log_other_reads.exp()));
            let likelihood = Likelihood::new(bin_counts, log_abundance.map(f64::exp)).unwrap();
            let best = MaximumSearch::new(&EnrichmentGrid::new(&bins, [-4.0, 4.0])).find_maxima(&likelihood).best;
            let compute_value = |mean| likelihood.compute_value(&BinEnrichments::from_mean(&bins, mean));
            let tolerance = 1e-4 + 1e-9 * best.value.abs();
            prop_assert!((compute_value(best.mean) - best.value).abs() < tolerance);
            for mean in (-400..=400).map(|step| f64::from(step) / 100.0) {
                prop_assert!(compute_value(mean) < best.value + tolerance, "mean {mean} exceeds {best:?}");
            }
        }
    }
}
