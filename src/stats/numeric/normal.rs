//! The standard normal distribution. Tails come from libm, whose `erfc` keeps six more digits than statrs's.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use statrs::distribution::{ContinuousCDF, Normal};

use crate::model::settings::Tails;

/// Half the width of a 95% interval, in standard errors.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// Returns the probability density at `z`.
#[inline]
pub fn compute_density(z: f64) -> f64 {
    (-0.5 * z * z).exp() / (2.0 * PI).sqrt()
}

/// Returns the probability of a value above `z`.
#[inline]
pub fn compute_upper_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

/// Returns the probability of a value below `z`.
#[inline]
pub fn compute_cdf(z: f64) -> f64 {
    compute_upper_tail(-z)
}

/// Returns the probability of an interval. It is computed from the nearer tail, to avoid cancellation.
#[inline]
pub fn compute_interval_probability(lower: f64, upper: f64) -> f64 {
    if lower > -upper {
        compute_upper_tail(lower) - compute_upper_tail(upper)
    } else {
        compute_cdf(upper) - compute_cdf(lower)
    }
}

/// Returns the inverse of the CDF at `probability`, which is clamped to `0..=1`.
pub fn compute_quantile(probability: f64) -> f64 {
    Normal::standard().inverse_cdf(probability.clamp(0.0, 1.0))
}

/// Returns the p-value of `z`. It is never zero, so that its logarithm is finite.
pub fn compute_p_value(z: f64, tails: Tails) -> f64 {
    let p_value = match tails {
        Tails::Both => 2.0 * compute_upper_tail(z.abs()),
        Tails::Upper => compute_upper_tail(z),
        Tails::Lower => compute_cdf(z),
    };
    p_value.clamp(f64::MIN_POSITIVE, 1.0)
}

/// Returns the natural log of the two-sided p-value of `z`, also where that p-value underflows.
pub fn compute_two_sided_log_p(z: f64) -> f64 {
    /// The tail probability here is about 1e-299, near the smallest normal `f64`.
    const MAX_DIRECT_Z: f64 = 37.0;
    let z = z.abs();
    if z < MAX_DIRECT_Z {
        (2.0 * compute_upper_tail(z)).ln()
    } else {
        // The asymptotic series of the tail.
        -0.5 * z * z - (z * (0.5 * PI).sqrt()).ln() - 1.0 / (z * z)
    }
}

/// Returns the z-score with about the same two-sided p-value as `chi_squared`. It is exact for 1 degree of freedom.
pub fn convert_chi_squared_to_z_score(chi_squared: f64, degrees_of_freedom: f64) -> f64 {
    // An approximation of the amount by which the upper quantiles of chi exceed those for 1 degree of freedom.
    let linear_shift = 0.8 * (degrees_of_freedom.sqrt() - 1.0);
    let constant_shift = 0.1 * (degrees_of_freedom - 1.0).min(1.0);
    (chi_squared.sqrt() - linear_shift - constant_shift).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interval_probability_is_accurate_in_both_far_tails() {
        // From tables: Q(10) = 7.619853024160527e-24.
        for probability in
            [compute_interval_probability(10.0, f64::INFINITY), compute_interval_probability(f64::NEG_INFINITY, -10.0)]
        {
            assert!((probability / 7.619_853_024_160_527e-24 - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn log_p_is_continuous_at_the_switch_to_the_series() {
        assert!((compute_two_sided_log_p(37.0 - 1e-9) - compute_two_sided_log_p(37.0)).abs() < 1e-5);
    }

    #[test]
    fn two_sided_p_value_is_twice_the_smaller_tail() {
        assert!((compute_p_value(-Z_95, Tails::Both) - 0.05).abs() < 1e-12);
        assert!((compute_p_value(-Z_95, Tails::Lower) - 0.025).abs() < 1e-12);
        assert!((compute_p_value(-Z_95, Tails::Upper) - 0.975).abs() < 1e-12);
    }
}
