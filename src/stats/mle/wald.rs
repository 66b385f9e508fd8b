//! Standard errors for the Wald test. Those of the model are too small for real screens, so each estimand's are scaled
//! by the heterogeneity between the guides of a gene, pooled over genes.

use fearless_simd::{Level, dispatch};

use super::information::Estimand;
use super::solver::Solver;
use crate::stats::numeric::lanes::Lanes;

/// With fewer degrees of freedom in all genes together, the model's variance is used unscaled.
const MIN_DEGREES_OF_FREEDOM: f64 = 10.0;
/// The cap on one gene's weight, in degrees of freedom, so that a large group such as the controls does not dominate.
const MAX_GENE_WEIGHT: usize = 20;
/// A hit with an inactive guide is extremely heterogeneous, so each gene's chi-squared per degree of freedom is
/// winsorized at this multiple of the inflation.
const WINSORIZATION_FACTOR: f64 = 8.0;
/// The number of fixed-point iterations between the inflation and that limit.
const ITERATION_COUNT: usize = 8;
/// The floor on the inflation, which keeps standard errors positive if all guides agree exactly.
const MIN_VARIANCE_INFLATION: f64 = 1e-3;

/// One estimand of one gene, before the variance is inflated.
#[derive(Debug, Clone, Copy)]
pub struct UnscaledEstimate {
    pub estimate: f64,
    pub variance: f64,
    /// The chi-squared statistic of the differences between the gene's guides.
    pub heterogeneity: f64,
}

impl UnscaledEstimate {
    pub const NO_DATA: Self = Self { estimate: f64::NAN, variance: f64::NAN, heterogeneity: f64::NAN };
}

/// One estimand of the genes that a solver has fitted, one gene per lane.
pub struct BatchEstimate {
    estimate: Lanes,
    variance: Lanes,
    sandwich_variance: Lanes,
}

impl BatchEstimate {
    /// Returns one entry per element of `estimands`.
    pub fn from_solver(solver: &Solver, estimands: &[Estimand]) -> Vec<Self> {
        let variances = dispatch!(Level::new(), _ => solver.information.compute_variances(estimands, &solver.compute_guide_scores()));
        let build_estimate = |(estimand, [variance, sandwich_variance]): (&Estimand, [Lanes; 2])| Self {
            estimate: estimand.weights.compute_dot_product(&solver.betas),
            variance,
            sandwich_variance,
        };
        estimands.iter().zip(variances).map(build_estimate).collect()
    }

    /// Returns the estimate of the gene in `lane`, which has `guide_count` guides.
    pub fn select_lane(&self, lane: usize, guide_count: usize) -> UnscaledEstimate {
        UnscaledEstimate {
            estimate: self.estimate[lane],
            variance: self.variance[lane],
            heterogeneity: self.sandwich_variance[lane] / self.variance[lane] * guide_count as f64,
        }
    }
}

/// Returns the observed variance over the model's, from the `(heterogeneity, guide_count)` of each gene.
pub fn estimate_variance_inflation(genes: impl Iterator<Item = (f64, usize)>) -> f64 {
    let informative_genes = genes.filter(|(heterogeneity, guide_count)| *guide_count > 1 && heterogeneity.is_finite());
    let weighted_ratios = informative_genes.map(|(heterogeneity, guide_count)| {
        let degrees_of_freedom = guide_count - 1;
        (degrees_of_freedom.min(MAX_GENE_WEIGHT) as f64, heterogeneity / degrees_of_freedom as f64)
    });
    let weighted_ratios: Vec<(f64, f64)> = weighted_ratios.collect();
    let total_weight: f64 = weighted_ratios.iter().map(|(weight, _)| weight).sum();
    if total_weight < MIN_DEGREES_OF_FREEDOM {
        return 1.0;
    }
    let mut inflation = f64::INFINITY;
    for _ in 0..ITERATION_COUNT {
        let max_ratio = WINSORIZATION_FACTOR * inflation;
        inflation =
            weighted_ratios.iter().map(|(weight, ratio)| weight * ratio.min(max_ratio)).sum::<f64>() / total_weight;
    }
    inflation.max(MIN_VARIANCE_INFLATION)
}
