//! Estimates each guide's efficiency: the probability that it is active. An inactive guide has betas of 0.

use super::profile::profile_guide_likelihood;
use super::solver::{FIT_TOLERANCE, Solver};

/// The prior efficiency of a guide with no predicted score.
pub const PRIOR_EFFICIENCY: f64 = 0.85;
/// The cap on a prior, which keeps its log odds finite.
const MAX_PRIOR_EFFICIENCY: f64 = 0.99;
/// The floor on a posterior, which keeps a gene's total weight positive.
const MIN_EFFICIENCY: f64 = 1e-3;
/// The iteration stops when no efficiency changes by this much.
const EFFICIENCY_TOLERANCE: f64 = 2e-3;
const MAX_ITERATIONS: usize = 30;

/// Maps a predicted score from `-1..=0.3` to an efficiency in `0.01..=1`, as MAGeCK does.
pub fn convert_score_to_efficiency(score: f64) -> f64 {
    ((score + 1.0) / 1.3).clamp(0.01, 1.0)
}

/// Runs expectation-maximization on the gene in lane 0 of `solver`, which must have been fitted to `guides`. The guide
/// weights are the priors on entry and the posteriors on return. Log-likelihoods are divided by `variance_inflation`,
/// the screen's variance over the model's.
pub fn estimate_efficiencies(solver: &mut Solver, guides: &[u32], variance_inflation: f64) {
    let data = solver.data;
    let compute_log_likelihood = |guide: u32, betas: &[f64]| {
        profile_guide_likelihood(data, guide as usize, betas).log_likelihood / variance_inflation
    };
    let zero_betas = vec![0.0; data.column_count];
    // Per guide, the log-likelihood of being inactive plus the prior log odds of that.
    let mut inactive_scores = Vec::with_capacity(guides.len());
    for (&guide, term) in guides.iter().zip(&solver.guides) {
        let prior = term.weight[0].min(MAX_PRIOR_EFFICIENCY);
        inactive_scores.push(compute_log_likelihood(guide, &zero_betas) + ((1.0 - prior) / prior).ln());
    }
    for _ in 0..MAX_ITERATIONS {
        let betas = solver.get_lane_betas(0);
        let mut max_change = 0.0_f64;
        for ((&guide, term), inactive_score) in guides.iter().zip(&mut solver.guides).zip(&inactive_scores) {
            let inactive_odds = (inactive_score - compute_log_likelihood(guide, &betas)).exp();
            let posterior = (1.0 / (1.0 + inactive_odds)).max(MIN_EFFICIENCY);
            max_change = max_change.max((posterior - term.weight[0]).abs());
            term.weight[0] = posterior;
        }
        solver.refit_genes(FIT_TOLERANCE);
        if max_change < EFFICIENCY_TOLERANCE {
            break;
        }
    }
}
