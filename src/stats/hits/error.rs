//! The reasons why a contrast cannot be tested.

/// Why no target of a contrast is tested.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CallError {
    /// The controls and the inactive targets are too few to estimate the null distribution.
    TooFewNullGuides,
    /// There are no controls, and the targets form two modes, `distance` apart, of which either could be the null.
    AmbiguousCenter { distance: f64 },
}
