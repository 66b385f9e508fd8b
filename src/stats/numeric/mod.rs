//! Numerical routines that the statistical methods share.

pub mod adjust;
pub mod cluster;
pub mod lanes;
pub mod linear;
pub mod normal;
pub mod random;
pub mod solve;
pub mod sparse;
pub mod summary;
