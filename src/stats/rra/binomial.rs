//! The distribution of the k-th smallest of n uniform values, whose CDF is the upper tail of a binomial distribution.

/// A series stops when a term is below this fraction of its sum.
const SERIES_TOLERANCE: f64 = 1e-17;
/// Newton's method converges quadratically, so the error after a step of this size is near the rounding error.
const NEWTON_TOLERANCE: f64 = 1e-7;
const MAX_NEWTON_ITERATIONS: usize = 100;

/// Binomial probabilities, in logarithms because the score of a gene with many guides can underflow.
pub(super) struct Binomial {
    log_factorials: Vec<f64>,
}

impl Binomial {
    /// Supports up to `max_trial_count` trials.
    pub fn new(max_trial_count: usize) -> Self {
        Self { log_factorials: (0..=max_trial_count).map(|count| libm::lgamma(count as f64 + 1.0)).collect() }
    }

    fn get_log_coefficient(&self, k: usize, n: usize) -> f64 {
        self.log_factorials[n] - self.log_factorials[k] - self.log_factorials[n - k]
    }

    /// Returns the log probability of exactly `k >= 1` successes in `n` trials.
    pub fn compute_log_mass(&self, k: usize, n: usize, probability: f64) -> f64 {
        let log_failures = if k == n { 0.0 } else { (n - k) as f64 * (-probability).ln_1p() };
        self.get_log_coefficient(k, n) + k as f64 * probability.ln() + log_failures
    }

    /// Returns the log probability of at least `k >= 1` successes in `n` trials, for `0 < probability < 1`.
    pub fn compute_log_tail(&self, k: usize, n: usize, probability: f64) -> f64 {
        self.compute_log_tail_and_slope(k, n, probability).0
    }

    /// Also returns the derivative with respect to the logarithm of `probability`.
    fn compute_log_tail_and_slope(&self, k: usize, n: usize, probability: f64) -> (f64, f64) {
        let (log_mass, odds) = (self.compute_log_mass(k, n, probability), probability / (1.0 - probability));
        // Each series starts at `k` and moves away from the mode, so its terms decrease.
        if k as f64 > n as f64 * probability {
            let tail_over_mass = 1.0 + sum_products((k..n).map(|j| odds * (n - j) as f64 / (j + 1) as f64));
            (log_mass + tail_over_mass.ln(), k as f64 / tail_over_mass)
        } else {
            let mass = log_mass.exp();
            let complement = mass * sum_products((1..=k).rev().map(|j| j as f64 / (odds * (n - j + 1) as f64)));
            ((-complement).ln_1p(), k as f64 * mass / (1.0 - complement))
        }
    }

    /// Returns the probability at which [`Self::compute_log_tail`] equals `log_tail`, or `upper_limit` if that is less.
    pub fn invert_tail(&self, k: usize, n: usize, log_tail: f64, upper_limit: f64) -> f64 {
        // The tail is at most `coefficient * probability^k`, and its logarithm is concave in that of the probability.
        // So the first iterate is below the root, and the iterates increase monotonically.
        let mut log_probability = (log_tail - self.get_log_coefficient(k, n)) / k as f64;
        let mut probability = log_probability.exp();
        for _ in 0..MAX_NEWTON_ITERATIONS {
            if k == n || probability == 0.0 || probability >= upper_limit {
                break;
            }
            let (value, slope) = self.compute_log_tail_and_slope(k, n, probability);
            let step = (log_tail - value) / slope;
            log_probability += step;
            probability = log_probability.exp();
            if step < NEWTON_TOLERANCE {
                break;
            }
        }
        probability.min(upper_limit)
    }
}

/// Returns `r1 + r1 * r2 + ...` for `ratios` of at most 1.
fn sum_products(ratios: impl Iterator<Item = f64>) -> f64 {
    let (mut term, mut sum) = (1.0, 0.0);
    for ratio in ratios {
        term *= ratio;
        sum += term;
        if term < SERIES_TOLERANCE * sum {
            break;
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use statrs::function::beta::beta_reg;

    use super::*;

    #[test]
    fn tail_equals_the_incomplete_beta_function_and_inverts() {
        let binomial = Binomial::new(100);
        for (k, n) in [(1, 1), (1, 4), (2, 4), (4, 4), (3, 10), (20, 100), (99, 100)] {
            for probability in [0.001, 0.05, 0.2, 0.3] {
                let log_tail = binomial.compute_log_tail(k, n, probability);
                let expected = beta_reg(k as f64, (n - k + 1) as f64, probability).ln();
                assert!((log_tail - expected).abs() < 1e-10, "k {k}, n {n}, probability {probability}");
                let inverse = binomial.invert_tail(k, n, log_tail, 1.0);
                assert!((inverse / probability - 1.0).abs() < 1e-10, "k {k}, n {n}: {inverse} for {probability}");
            }
        }
    }
}
