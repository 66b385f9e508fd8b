//! A vector of eight `f64` from independent problems, in loops that the compiler vectorizes. No operation is fused or
//! crosses lanes, so a result is identical in any lane and on any processor.

use std::f64::consts::{LN_2, LOG2_E};
use std::ops::{Add, AddAssign, Div, Index, IndexMut, Mul, Neg, Sub};

/// The number of `f64` in one AVX-512 register.
pub const LANE_COUNT: usize = 8;

/// One value per lane. Arithmetic is elementwise, and a scalar operand applies to every lane.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub struct Lanes([f64; LANE_COUNT]);

impl Lanes {
    /// Zero in every lane.
    pub const ZERO: Self = Self([0.0; LANE_COUNT]);

    /// Calls `get_value` with each lane index.
    #[inline(always)]
    pub fn from_fn(mut get_value: impl FnMut(usize) -> f64) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..LANE_COUNT {
            lanes[lane] = get_value(lane);
        }
        lanes
    }

    /// Returns `self` in the lanes where `condition` is positive, and `other` in the others.
    #[inline(always)]
    pub fn select_if_positive(self, condition: Self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self::from_fn(|lane| if condition[lane] > 0.0 { self[lane] } else { other[lane] })
    }

    /// Returns whether any lane is positive, without branching.
    #[inline(always)]
    #[allow(clippy::needless_bitwise_bool, reason = "a short circuit prevents vectorization")]
    pub fn has_positive_lane(self) -> bool {
        self.0.iter().fold(false, |any, &value| any | (value > 0.0))
    }

    /// Returns the elementwise absolute value.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::from_fn(|lane| self[lane].abs())
    }

    /// Returns the elementwise maximum, or `other` where either is NaN.
    #[inline(always)]
    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self::from_fn(|lane| if self[lane] > other[lane] { self[lane] } else { other[lane] })
    }

    /// Returns the elementwise exponential, with a relative error below 2e-11. The argument is clamped to ±700.
    #[inline(always)]
    pub fn exp(self) -> Self {
        const MAX_ARGUMENT: f64 = 700.0;
        /// Adding this constant rounds a small number to an integer, which it leaves in the low bits of the mantissa.
        const ROUNDING_OFFSET: f64 = (3_u64 << 51) as f64;
        /// Pairs of `[(2k + 1)!, (2k)!]`, for `k` from 4 down to 0.
        const FACTORIALS: [[f64; 2]; 5] =
            [[362_880.0, 40_320.0], [5040.0, 720.0], [120.0, 24.0], [6.0, 2.0], [1.0, 1.0]];
        // exp(x) = 2^n * exp(remainder), for the integer n nearest to x / ln(2).
        let x = -(-self.max(-MAX_ARGUMENT)).max(-MAX_ARGUMENT);
        let shifted = x * LOG2_E + ROUNDING_OFFSET;
        let remainder = x - (shifted - ROUNDING_OFFSET) * LN_2;
        let (square, mut series) = (remainder * remainder, Self::ZERO);
        for [odd, even] in FACTORIALS {
            series = series * square + (remainder * (1.0 / odd) + 1.0 / even);
        }
        // Adding n to the exponent bits multiplies by 2^n.
        Self::from_fn(|lane| f64::from_bits(series[lane].to_bits().wrapping_add(shifted[lane].to_bits() << 52)))
    }
}

impl From<f64> for Lanes {
    #[inline(always)]
    fn from(value: f64) -> Self {
        Self([value; LANE_COUNT])
    }
}

impl Index<usize> for Lanes {
    type Output = f64;

    #[inline(always)]
    fn index(&self, lane: usize) -> &f64 {
        &self.0[lane]
    }
}

impl IndexMut<usize> for Lanes {
    #[inline(always)]
    fn index_mut(&mut self, lane: usize) -> &mut f64 {
        &mut self.0[lane]
    }
}

macro_rules! impl_elementwise_operators {
    ($($operation:ident $method:ident),*) => {$(
        impl<T: Into<Lanes>> $operation<T> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                let other = other.into();
                Self::from_fn(|lane| self[lane].$method(other[lane]))
            }
        }
    )*};
}

impl_elementwise_operators!(Add add, Sub sub, Mul mul, Div div);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Lanes {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_fn(|lane| -self[lane])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_agrees_with_the_standard_library() {
        for start in -690..690 {
            let x = Lanes::from_fn(|lane| f64::from(start) + 0.137 * lane as f64);
            (0..LANE_COUNT)
                .for_each(|lane| assert!((x.exp()[lane] / x[lane].exp() - 1.0).abs() < 2e-11, "{}", x[lane]));
        }
    }
}
