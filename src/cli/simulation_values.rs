//! The command-line names of the simulator's options.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::simulate::{EffectModel, ScreenKind};

impl ValueEnum for ScreenKind {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Sorting, Self::Tiling, Self::Growth]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Sorting => PossibleValue::new("sorting").help("A sorting screen whose guides name their elements"),
            Self::Tiling => PossibleValue::new("tiling").help("A sorting screen across one locus"),
            Self::Growth => PossibleValue::new("growth").help("A dropout screen"),
        })
    }
}

impl ValueEnum for EffectModel {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::Mean, Self::Proportion]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            Self::Mean => PossibleValue::new("mean").help("Every cell shifts by the effect"),
            Self::Proportion => {
                PossibleValue::new("proportion").help("A fraction of cells equal to the effect shifts by 1 SD")
            }
        })
    }
}
