//! The evidence for a proposed design and its open questions, with their messages.

use crate::model::setup::describe_possible_swap;
use crate::model::text::{NameList, format_count, format_name_list, quote_value};

/// One reason for a proposal. It displays as a clause.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Evidence {
    #[error("a growth screen with the conditions {conditions}")]
    Conditions { conditions: NameList },

    #[error("a sorting screen with the bins {bins}")]
    Bins { bins: NameList },

    #[error("the screens {screens}")]
    Screens { screens: NameList },

    #[error("the replicates {replicates}")]
    Replicates { replicates: NameList },

    #[error("the baseline is {conditions}")]
    Baseline { conditions: NameList },

    #[error("the contrast {}, because {} names a vehicle", quote_value(.formula), quote_value(.vehicle))]
    Contrast { formula: String, vehicle: String },

    #[error("{samples} correlate with the sorted samples more than those do with each other, as unsorted cells do")]
    UnsortedCorrelation { samples: NameList },

    #[error(
        "the samples' correlations favour this grouping over a swap in {agreeing_count} of {}",
        format_count(*.comparison_count, "comparison")
    )]
    ReplicateAgreement { agreeing_count: usize, comparison_count: usize },
}

/// What names and counts do not determine. It displays as a noun phrase for what the user must supply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum OpenQuestion {
    #[error("the baseline: in the sample sheet, set the condition of the initial samples to `day0`")]
    Baseline,

    #[error(
        "which of {} is the vehicle, if any: add `response = \"TREATED - VEHICLE\"` under [contrasts] in \
         guidewatch.toml. Until then, each is compared only with the baseline",
        format_name_list(.conditions)
    )]
    Vehicle { conditions: Vec<String> },

    #[error("each bin's quantiles in bins.tsv, such as 0 and 0.15 for the lowest 15% of cells")]
    BinBounds,

    #[error("`unsorted` as the bin of any unsorted sample in the sample sheet")]
    UnsortedSample,

    #[error("confirmation that {samples} are unsorted, as their names contain no bin; if not, edit samples.tsv")]
    AssumedUnsorted { samples: NameList },

    #[error("the bin of {samples} in samples.tsv, if a fit should use them")]
    UnassignedSamples { samples: NameList },

    #[error("confirmation that {screens} are separate screens; if they are replicates, edit samples.tsv")]
    ScreensOrReplicates { screens: NameList },

    #[error("{}", describe_possible_swap(.samples))]
    PossibleSwap { samples: [String; 2] },
}
