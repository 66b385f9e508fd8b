//! Makes the enums of the settings usable as flag values.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::model::BaseCallFormat;
use crate::model::settings::{AdjustmentMethod, CenterStatistic, NormalizationMethod, Tails};
use crate::stats::rra::{Direction, FoldChangeMethod, ZeroFilter};

/// Implements `ValueEnum` with the labels of `guidewatch.toml`. Each variant may have a help text.
macro_rules! implement_value_enum {
    ($name:ty: $($variant:ident $(=> $help:literal)?),+) => {
        impl ValueEnum for $name {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                let value = PossibleValue::new(self.get_label());
                Some(match self {
                    $(Self::$variant => value$(.help($help))?),+
                })
            }
        }
    };
}

implement_value_enum!(CenterStatistic: Mean, Median);
implement_value_enum!(BaseCallFormat:
    Cbcl => "NovaSeq, NextSeq 1000 and 2000",
    Bgzf => "NextSeq 500 and 550, MiniSeq, iSeq",
    Bcl => "MiSeq",
    GzippedBcl => "HiSeq"
);
implement_value_enum!(Tails: Both, Upper, Lower);
implement_value_enum!(NormalizationMethod: Median, Control, Total, None);
implement_value_enum!(Direction: Negative, Positive);
implement_value_enum!(ZeroFilter: None, Control, Treatment, Both, Any);
implement_value_enum!(FoldChangeMethod: Median, AlphaMedian, Mean, AlphaMean, SecondBest);
implement_value_enum!(AdjustmentMethod:
    Fdr => "Benjamini and Hochberg's false discovery rate",
    Holm => "Holm's family-wise error rate",
    Pounds => "The false discovery rate, scaled by Pounds and Cheng's estimate of the fraction of true nulls"
);
