//! The errors of a comparison.

/// The reason why a comparison has no result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RraError {
    /// No guide has a positive median count in the control samples.
    EmptyControlGroup,
    /// No guide has a positive median count in the treatment samples.
    EmptyTreatmentGroup,
    /// The zero filter removes every guide.
    NoRankedGuides,
    /// The null distribution is that of the control guides, and none of them is ranked.
    NoRankedControls,
}
