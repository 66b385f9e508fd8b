//! Derivative-free root finding and minimization, with argmin.

use argmin::core::{CostFunction, Error, Executor, State, TerminationReason};
use argmin::solver::brent::BrentRoot;
use argmin::solver::neldermead::NelderMead;

/// The decrease in log-likelihood at the ends of a 95% interval: half the 95% quantile of chi-squared with 1 degree
/// of freedom.
pub const LOG_LIKELIHOOD_DROP_95: f64 = 1.920_729_410_347_062;

const ROOT_TOLERANCE: f64 = 1e-8;
const MAX_ROOT_ITERATIONS: u64 = 200;
const MAX_SIMPLEX_ITERATIONS: u64 = 5000;
/// The search for an interval's end starts at `2^-BRACKET_DOUBLING_COUNT` of the distance to the limit.
const BRACKET_DOUBLING_COUNT: u32 = 10;

struct ScalarCost<F>(F);

impl<F: Fn(f64) -> f64> CostFunction for ScalarCost<F> {
    type Param = f64;
    type Output = f64;

    fn cost(&self, x: &f64) -> Result<f64, Error> {
        Ok(self.0(*x))
    }
}

struct VectorCost<F>(F);

impl<F: Fn(&[f64]) -> f64> CostFunction for VectorCost<F> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, x: &Vec<f64>) -> Result<f64, Error> {
        let cost = self.0(x);
        // argmin cannot order a NaN.
        Ok(if cost.is_nan() { f64::MAX } else { cost })
    }
}

/// Returns a root of `function` between `start` and `end` by Brent's method, if its signs there differ.
fn find_root(function: impl Fn(f64) -> f64, start: f64, end: f64) -> Option<f64> {
    let solver = BrentRoot::new(start.min(end), start.max(end), ROOT_TOLERANCE);
    let executor = Executor::new(ScalarCost(function), solver).configure(|state| state.max_iters(MAX_ROOT_ITERATIONS));
    let state = executor.run().ok()?.state;
    state.get_param().copied().filter(|_| has_converged(&state))
}

/// Returns a local minimum near `start` by the Nelder-Mead method, or `None` if it does not converge. The initial
/// simplex extends `step` along each axis, and the search stops when the SD of its costs is below `tolerance`.
pub fn find_minimum(function: impl Fn(&[f64]) -> f64, start: &[f64], step: f64, tolerance: f64) -> Option<Vec<f64>> {
    let mut simplex = vec![start.to_vec(); start.len() + 1];
    for (axis, vertex) in simplex[..start.len()].iter_mut().enumerate() {
        vertex[axis] += step;
    }
    let solver = NelderMead::new(simplex).with_sd_tolerance(tolerance).ok()?;
    let executor =
        Executor::new(VectorCost(function), solver).configure(|state| state.max_iters(MAX_SIMPLEX_ITERATIONS));
    let state = executor.run().ok()?.state;
    state.get_best_param().cloned().filter(|_| has_converged(&state))
}

/// argmin also returns `Ok` when it reaches the iteration limit.
fn has_converged(state: &impl State) -> bool {
    state.get_termination_reason() == Some(&TerminationReason::SolverConverged)
}

/// Returns the 95% profile likelihood interval around the maximum at `estimate`. An end that lies beyond `limits` is
/// replaced by that limit.
pub fn find_likelihood_interval(log_likelihood: impl Fn(f64) -> f64, estimate: f64, limits: [f64; 2]) -> [f64; 2] {
    let threshold = log_likelihood(estimate) - LOG_LIKELIHOOD_DROP_95;
    let compute_excess = |x| log_likelihood(x) - threshold;
    limits.map(|limit| {
        // A bimodal likelihood crosses the threshold several times. Doubling the distance brackets the nearest crossing.
        let mut candidates =
            (0..=BRACKET_DOUBLING_COUNT).rev().map(|exponent| estimate + (limit - estimate) / f64::from(1 << exponent));
        let outside = candidates.find(|&x| compute_excess(x) < 0.0);
        outside.and_then(|outside| find_root(compute_excess, estimate, outside)).unwrap_or(limit)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::numeric::normal::Z_95;

    #[test]
    fn interval_of_a_normal_likelihood_equals_the_wald_interval_within_the_limits() {
        let [lower, upper] = find_likelihood_interval(|x| -0.5 * ((x - 1.0) / 0.1).powi(2), 1.0, [-4.0, 1.1]);
        assert!((lower - (1.0 - 0.1 * Z_95)).abs() < 1e-6, "{lower}");
        assert_eq!(upper, 1.1);
    }

    #[test]
    fn finds_the_minimum_of_a_quadratic() {
        let compute_cost = |x: &[f64]| (x[0] - 2.0).powi(2) + 3.0 * (x[1] + 1.0).powi(2);
        let minimum = find_minimum(compute_cost, &[0.0, 0.0], 0.5, 1e-12).unwrap();
        assert!((minimum[0] - 2.0).abs() < 1e-4 && (minimum[1] + 1.0).abs() < 1e-4, "{minimum:?}");
    }
}
