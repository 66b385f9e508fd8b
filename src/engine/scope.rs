//! Which stages a run includes.

/// How much of the analysis is computed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AnalysisScope {
    /// Quality control, MAUDE or MAGeCK-MLE, and hit calls.
    Full,
    /// Only MAUDE or MAGeCK-MLE.
    PublishedMethod,
}
