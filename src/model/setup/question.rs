//! What a directory's files do not determine.

use crate::model::text::{NameList, format_name_list, quote_value};

/// An open question. It displays as a noun phrase for what the user must supply or confirm.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SetupQuestion {
    #[error("the count table, or FASTQ files and a library")]
    CountTable,

    #[error("the guide library to count the reads with")]
    Library,

    #[error("the role of the ambiguous columns of {}", quote_value(.file))]
    ColumnRoles { file: String },

    #[error("the baseline condition")]
    Baseline,

    #[error("which of {} is the vehicle, if any; each is compared only with the baseline", format_name_list(.conditions))]
    Vehicle { conditions: Vec<String> },

    #[error("the bounds of {bins}, which counts do not determine")]
    BinBounds { bins: NameList },

    #[error("the unsorted sample, if one was sequenced")]
    UnsortedSample,

    #[error("confirmation that {samples} are unsorted, as their names contain no bin")]
    AssumedUnsorted { samples: NameList },

    #[error("the bin of {samples}, if a fit should use them")]
    UnassignedSamples { samples: NameList },

    #[error("confirmation that {screens} are separate screens, and not replicates")]
    ScreensOrReplicates { screens: NameList },

    #[error("{}", describe_possible_swap(.samples))]
    PossibleSwap { samples: [String; 2] },
}

/// Returns the noun phrase that asks for a check of two `samples` whose labels may be swapped.
pub fn describe_possible_swap(samples: &[String; 2]) -> String {
    let [first, second] = samples.each_ref().map(|name| quote_value(name));
    format!(
        "a check of the labels of {first} and {second}: their correlations with the other replicates are higher if \
         swapped"
    )
}

impl SetupQuestion {
    /// Returns whether the project cannot be fitted without an answer.
    pub fn is_blocking(&self) -> bool {
        matches!(
            self,
            Self::CountTable | Self::Library | Self::ColumnRoles { .. } | Self::Baseline | Self::BinBounds { .. }
        )
    }
}
