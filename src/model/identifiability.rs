//! The reasons why a design matrix cannot be fitted.

use serde::{Deserialize, Serialize};

use super::text::{NameList, quote_value};

/// Why some column of a design matrix cannot be estimated.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, miette::Diagnostic)]
pub enum IdentifiabilityError {
    #[error("every sample is a baseline")]
    #[diagnostic(code(design::no_conditions), help("Assign a condition to at least one sample"))]
    NoConditions,

    #[error("the design exceeds the limit of {max_conditions} conditions")]
    #[diagnostic(code(design::too_many_conditions), help("Split the project"))]
    TooManyConditions { max_conditions: usize },

    #[error("column {} is 0 for every sample", quote_value(.name))]
    #[diagnostic(code(design::zero_column), help("Remove it, or set it to 1 for its samples"))]
    ZeroColumn { name: String },

    #[error("the columns {names} are linearly dependent, so their effects cannot be estimated separately")]
    #[diagnostic(
        code(design::dependent_columns),
        help("Remove one of those conditions, which makes its samples the baseline, or add a baseline sample")
    )]
    DependentColumns { names: NameList },

    #[error("no sample is a baseline")]
    #[diagnostic(
        code(design::no_baseline_sample),
        help("Add a row, such as day 0 or the plasmid, that is 0 in every column except the baseline")
    )]
    NoBaselineSample,
}
