//! Limits the number of pseudo-genes by their cost, which grows with the samples, design columns and estimands.
//!
//! The unit of cost is the prefilter's work for one drawn guide and one estimand.

use super::null_distribution::compute_tail_fraction;
use crate::stats::mle::fit::GrowthFit;

/// The budget, in guides drawn per guide of the screen, and its limits in guides drawn for the whole screen.
const BUDGET_PER_GUIDE: usize = 600;
const MIN_BUDGET: usize = 8_000_000;
const MAX_BUDGET: usize = 100_000_000;
/// The cost of a drawn guide above which the budget is reduced in proportion. About 60 conditions in triplicate reach it.
const MAX_COST_PER_GUIDE: f64 = 250.0;
/// The costs, in a fitted pseudo-gene, of one count, of storing and ranking one estimate, and of one multiplication in
/// each Newton step's linear solve.
const COST_PER_COUNT: f64 = 2.5;
const COST_PER_ESTIMATE: f64 = 16.0;
const COST_PER_SOLVER_OPERATION: f64 = 0.4;

/// The dimensions of a fit that determine the cost of a pseudo-gene.
pub struct CostModel {
    samples: usize,
    columns: usize,
    estimands: usize,
    /// The multiplications that factorize the design's part of the information matrix.
    design_operations: usize,
}

impl CostModel {
    pub fn new(fit: &GrowthFit) -> Self {
        Self {
            samples: fit.data.slot_count(),
            columns: fit.data.column_count,
            estimands: fit.estimates.len(),
            design_operations: fit.data.pattern.count_operations(),
        }
    }

    /// Returns how many guides may be drawn for a screen of `guide_count` guides, in pseudo-genes of `gene_size`.
    pub fn compute_budget(&self, guide_count: usize, gene_size: usize) -> f64 {
        let budget = (BUDGET_PER_GUIDE * guide_count / self.estimands.isqrt()).clamp(MIN_BUDGET, MAX_BUDGET);
        budget as f64 * (MAX_COST_PER_GUIDE / self.estimate_guide_cost(gene_size)).min(1.0)
    }

    /// Returns the mean cost of one guide of a drawn pseudo-gene of `gene_size` guides.
    fn estimate_guide_cost(&self, gene_size: usize) -> f64 {
        let solver_operations = self.design_operations + gene_size * self.columns * gene_size.min(self.columns) / 2;
        let fit_cost = COST_PER_COUNT * (gene_size * self.samples) as f64
            + COST_PER_ESTIMATE * self.estimands as f64
            + COST_PER_SOLVER_OPERATION * solver_operations as f64;
        let fitted_fraction = (2.0 * compute_tail_fraction(self.estimands) * self.estimands as f64).min(1.0);
        self.estimands as f64 + fitted_fraction * fit_cost / gene_size as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_triplicate_model(condition_count: usize) -> CostModel {
        CostModel {
            samples: 3 * condition_count + 1,
            columns: condition_count,
            estimands: condition_count,
            design_operations: 2 * condition_count,
        }
    }

    #[test]
    fn narrow_design_keeps_the_whole_budget() {
        assert_eq!(build_triplicate_model(1).compute_budget(20_000, 4), 12e6);
        assert_eq!(build_triplicate_model(33).compute_budget(20_000, 40), 8e6);
    }

    #[test]
    fn budget_falls_with_samples_contrasts_and_design_density() {
        let base_budget = build_triplicate_model(100).compute_budget(20_000, 4);
        assert!(base_budget < 8e6);
        for model in [
            CostModel { samples: 3000, ..build_triplicate_model(100) },
            CostModel { estimands: 1000, ..build_triplicate_model(100) },
            CostModel { design_operations: 700_000, ..build_triplicate_model(100) },
        ] {
            assert!(model.compute_budget(20_000, 4) < base_budget / 4.0);
        }
    }
}
