//! The enrichment of each bin as a function of a guide's mean. This part of the likelihood is shared by all guides.

use super::bins::Bin;

/// The maximum distance between grid nodes, in SDs. Local maxima lie at least a bin's width apart, and the likelihood
/// has no finer detail than a normal density.
const GRID_STEP: f64 = 0.125;

/// The fraction of a guide's cells that lie in one bin, over the fraction of all cells that do.
#[derive(Debug, Clone, Copy)]
pub(super) struct Enrichment {
    pub ratio: f64,
    pub log_ratio: f64,
    /// The first derivative of `log_ratio` with respect to the mean.
    pub slope: f64,
    /// The second derivative of `log_ratio` with respect to the mean.
    pub second_derivative: f64,
}

impl Enrichment {
    fn from_mean(bin: &Bin, mean: f64) -> Self {
        let [probability, first_derivative, second_derivative] = bin.compute_probability(mean);
        let (ratio, slope) = (probability / bin.cell_fraction, first_derivative / probability);
        Self { ratio, log_ratio: ratio.ln(), slope, second_derivative: second_derivative / probability - slope * slope }
    }

    /// Evaluates a quintic for `log_ratio` at `x`. Its coefficients are in ascending order of degree.
    #[inline]
    fn from_polynomial(&[c0, c1, c2, c3, c4, c5]: &[f64; 6], x: f64) -> Self {
        let log_ratio = c0 + x * (c1 + x * (c2 + x * (c3 + x * (c4 + x * c5))));
        let slope = c1 + x * (2.0 * c2 + x * (3.0 * c3 + x * (4.0 * c4 + x * 5.0 * c5)));
        let second_derivative = 2.0 * c2 + x * (6.0 * c3 + x * (12.0 * c4 + x * 20.0 * c5));
        Self { ratio: log_ratio.exp(), log_ratio, slope, second_derivative }
    }
}

/// The enrichment of every bin at one mean.
#[derive(Debug, Clone, Default)]
pub struct BinEnrichments(Vec<Enrichment>);

impl BinEnrichments {
    /// Computes the exact enrichments for a guide with `mean`, in SDs of expression.
    pub fn from_mean(bins: &[Bin], mean: f64) -> Self {
        Self(bins.iter().map(|bin| Enrichment::from_mean(bin, mean)).collect())
    }

    #[inline]
    #[allow(clippy::iter_without_into_iter, reason = "it is only ever zipped or mapped")]
    pub(super) fn iter(&self) -> std::slice::Iter<'_, Enrichment> {
        self.0.iter()
    }
}

/// `BinEnrichments` at evenly spaced means, with polynomials that interpolate between them.
#[derive(Debug)]
pub struct EnrichmentGrid {
    pub(super) means: Vec<f64>,
    /// One entry per mean.
    pub(super) nodes: Vec<BinEnrichments>,
    /// The ratios and the slopes of `nodes`, transposed for vectorization: per bin, one value per node.
    pub(super) ratios: Vec<Vec<f64>>,
    pub(super) slopes: Vec<Vec<f64>>,
    /// Per grid step and bin, the log ratio as a polynomial in the distance from the lower node.
    polynomials: Vec<Vec<[f64; 6]>>,
    inverse_step: f64,
}

impl EnrichmentGrid {
    /// Builds the grid between two limits of the mean.
    pub fn new(bins: &[Bin], [min_mean, max_mean]: [f64; 2]) -> Self {
        let width = max_mean - min_mean;
        let step_count = (width / GRID_STEP).ceil();
        let step = width / step_count;
        let means: Vec<f64> =
            (0..=step_count as u32).map(|node| min_mean + width * f64::from(node) / step_count).collect();
        let nodes: Vec<BinEnrichments> = means.iter().map(|&mean| BinEnrichments::from_mean(bins, mean)).collect();
        let transpose = |get_field: fn(&Enrichment) -> f64| {
            (0..bins.len()).map(|bin| nodes.iter().map(|node| get_field(&node.0[bin])).collect()).collect()
        };
        let fit_polynomials = |[lower, upper]: &[BinEnrichments; 2]| {
            lower.iter().zip(upper.iter()).map(|(start, end)| fit_hermite_quintic(start, end, step)).collect()
        };
        Self {
            ratios: transpose(|enrichment| enrichment.ratio),
            slopes: transpose(|enrichment| enrichment.slope),
            polynomials: nodes.array_windows().map(fit_polynomials).collect(),
            inverse_step: 1.0 / step,
            means,
            nodes,
        }
    }

    /// Overwrites `output` with the enrichments at `mean`, which must lie within the limits. It agrees with
    /// `BinEnrichments::from_mean` to nine digits, and is several times faster.
    #[inline]
    pub(super) fn interpolate_enrichments(&self, mean: f64, output: &mut BinEnrichments) {
        let node = (((mean - self.means[0]) * self.inverse_step) as usize).min(self.polynomials.len() - 1);
        let offset = mean - self.means[node];
        output.0.clear();
        output
            .0
            .extend(self.polynomials[node].iter().map(|polynomial| Enrichment::from_polynomial(polynomial, offset)));
    }
}

/// Returns the quintic that has the log ratio and both derivatives of `start` at 0, and those of `end` at `width`.
fn fit_hermite_quintic(start: &Enrichment, end: &Enrichment, width: f64) -> [f64; 6] {
    // The errors at `width` of the quadratic Taylor expansion around 0, each scaled to a third derivative.
    let taylor_increase = width * (start.slope + 0.5 * width * start.second_derivative);
    let value_error = (end.log_ratio - start.log_ratio - taylor_increase) / width.powi(3);
    let slope_error = (end.slope - start.slope - width * start.second_derivative) / width.powi(2);
    let curvature_error = (end.second_derivative - start.second_derivative) / width;
    [
        start.log_ratio,
        start.slope,
        0.5 * start.second_derivative,
        10.0 * value_error - 4.0 * slope_error + 0.5 * curvature_error,
        (-15.0 * value_error + 7.0 * slope_error - curvature_error) / width,
        (6.0 * value_error - 3.0 * slope_error + 0.5 * curvature_error) / width.powi(2),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interpolation_agrees_with_the_exact_enrichments() {
        let bins = [[0.0, 0.001], [0.001, 0.2], [0.49, 0.5], [0.02, 0.98], [0.5, 1.0]].map(Bin::from_quantiles);
        let (grid, mut interpolated) = (EnrichmentGrid::new(&bins, [-10.0, 10.0]), BinEnrichments::default());
        for mean in (-1000..=1000).map(|step| f64::from(step) / 100.0) {
            grid.interpolate_enrichments(mean, &mut interpolated);
            for (actual, expected) in interpolated.iter().zip(BinEnrichments::from_mean(&bins, mean).iter()) {
                assert!((actual.log_ratio - expected.log_ratio).abs() < 1e-9, "mean {mean}");
                assert!((actual.slope - expected.slope).abs() < 1e-7, "mean {mean}");
            }
        }
    }
}
