//! The errors, warnings and notices of model fitting and hit calling.

use crate::model::IdentifiabilityError;
use crate::model::text::{format_count, format_name_list, quote_value};
use crate::snapshot::ContrastId;
use crate::stats::hits::CallError;
use crate::stats::maude::MIN_CONTROL_COUNT;

/// A problem that the fitter reports.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum FitDiagnostic {
    #[error("without the empty and excluded samples, {cause}")]
    #[diagnostic(code(fit::insufficient_samples), help("Restore an excluded sample, or check the counts"))]
    InsufficientSamples { cause: IdentifiabilityError },

    #[error("the MLE fit omits {}, whose total count is 0", format_name_list(.sample_names))]
    #[diagnostic(code(fit::empty_samples), severity(Warning), help("Check those counts"))]
    EmptySamples { sample_names: Vec<String> },

    #[error(
        "there is no data, and so no beta, for {}: {}",
        format_count(.gene_names.len(), "gene"),
        format_name_list(.gene_names)
    )]
    #[diagnostic(code(fit::genes_without_reads), severity(Advice))]
    GenesWithoutReads { gene_names: Vec<String> },

    #[error(
        "with fewer than {MIN_CONTROL_COUNT} controls, Z is centred on the median of all guides and scaled by their MAD"
    )]
    #[diagnostic(code(fit::too_few_controls), severity(Advice))]
    TooFewControls,

    /// Replaces an error or a warning while read files are incomplete, since more reads may resolve it.
    #[error("waiting for reads: {message}")]
    #[diagnostic(code(fit::waiting_for_reads), severity(Advice))]
    WaitingForReads { message: String },

    #[error("no hits are called in {}, because {cause}", quote_value(.contrast.as_str()))]
    #[diagnostic(code(hits::too_few_null_guides), severity(Advice))]
    TooFewNullGuides { contrast: ContrastId, cause: CallError },

    #[error("no hits are called in {}, because {cause}", quote_value(.contrast.as_str()))]
    #[diagnostic(
        code(hits::ambiguous_center),
        help("Name the control guides, or genes known to have no effect, under [controls]")
    )]
    AmbiguousCenter { contrast: ContrastId, cause: CallError },
}

impl FitDiagnostic {
    /// Reports that `cause` prevented hit calling in `contrast`.
    pub fn from_call_error(contrast: ContrastId, cause: CallError) -> Self {
        match cause {
            CallError::TooFewNullGuides => Self::TooFewNullGuides { contrast, cause },
            CallError::AmbiguousCenter { .. } => Self::AmbiguousCenter { contrast, cause },
        }
    }
}
