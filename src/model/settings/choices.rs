//! The settings whose value is one of a fixed set of keywords.

use serde::{Deserialize, Serialize};

/// The statistic of the control guides that MAUDE subtracts from each guide's mean.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CenterStatistic {
    /// The arithmetic mean, as in R MAUDE.
    #[default]
    Mean,
    /// The median, which is robust to outliers.
    Median,
}

impl CenterStatistic {
    /// Returns the keyword of the setting and the flag.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Median => "median",
        }
    }
}

/// The alternative hypothesis of a test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tails {
    /// The effect is not zero.
    #[default]
    Both,
    /// The effect is positive.
    Upper,
    /// The effect is negative.
    Lower,
}

impl Tails {
    /// Returns the keyword of the setting and the flag.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Both => "both",
            Self::Upper => "upper",
            Self::Lower => "lower",
        }
    }
}

/// How each sample's size factor is computed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NormalizationMethod {
    /// The median ratio over all guides.
    #[default]
    Median,
    /// The median ratio over the control guides.
    Control,
    /// The total count.
    Total,
    /// Every size factor is 1.
    None,
}

impl NormalizationMethod {
    /// Returns the keyword of the setting and the flag.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Median => "median",
            Self::Control => "control",
            Self::Total => "total",
            Self::None => "none",
        }
    }
}

/// The correction of p-values for multiple testing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AdjustmentMethod {
    /// Benjamini and Hochberg's false discovery rate.
    #[default]
    Fdr,
    /// Holm's family-wise error rate.
    Holm,
    /// The false discovery rate, scaled by Pounds and Cheng's estimate of the fraction of true nulls.
    Pounds,
}

impl AdjustmentMethod {
    /// Returns the keyword of the setting and the flag.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Fdr => "fdr",
            Self::Holm => "holm",
            Self::Pounds => "pounds",
        }
    }
}

/// The orientation of the guide in a read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Strand {
    /// The read contains the library's sequence.
    Forward,
    /// The read contains its reverse complement.
    Reverse,
}

impl Strand {
    /// Returns the keyword of the setting.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::Reverse => "reverse",
        }
    }
}
