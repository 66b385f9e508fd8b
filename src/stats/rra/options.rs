//! The parameters of a comparison, with MAGeCK's defaults.

use crate::model::settings::{AdjustmentMethod, NormalizationMethod};

/// The upper limit of [`RraOptions::max_null_guide_count`]. The cost of a p-value is quadratic in that parameter.
pub const MAX_NULL_GUIDE_COUNT: u32 = 1000;

/// The groups in which a median count of zero removes a guide from the ranking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ZeroFilter {
    None,
    Control,
    Treatment,
    Both,
    Any,
}

impl ZeroFilter {
    /// Returns the keyword of the flag.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Control => "control",
            Self::Treatment => "treatment",
            Self::Both => "both",
            Self::Any => "any",
        }
    }

    pub(super) fn removes_guide(self, is_control_zero: bool, is_treatment_zero: bool) -> bool {
        match self {
            Self::None => false,
            Self::Control => is_control_zero,
            Self::Treatment => is_treatment_zero,
            Self::Both => is_control_zero && is_treatment_zero,
            Self::Any => is_control_zero || is_treatment_zero,
        }
    }
}

/// The statistic that summarizes the log fold changes of a gene's guides.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FoldChangeMethod {
    Median,
    /// The median of the guides that pass the p-value threshold.
    AlphaMedian,
    Mean,
    /// The mean of the guides that pass the p-value threshold.
    AlphaMean,
    /// The second most extreme value in the direction of the test.
    SecondBest,
}

impl FoldChangeMethod {
    /// Returns the keyword of the flag.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Median => "median",
            Self::AlphaMedian => "alphamedian",
            Self::Mean => "mean",
            Self::AlphaMean => "alphamean",
            Self::SecondBest => "secondbest",
        }
    }
}

/// The parameters of a comparison.
#[derive(Debug, Clone)]
pub struct RraOptions {
    pub norm_method: NormalizationMethod,
    /// Whether each pair of a control and a treatment sample is ranked as a separate guide.
    pub is_paired: bool,
    pub zero_filter: ZeroFilter,
    /// The largest median normalized count that `zero_filter` treats as zero.
    pub zero_threshold: f64,
    /// The fraction of guides with a p-value up to this threshold is alpha, the largest percentile that is scored.
    pub p_value_threshold: f64,
    /// Replaces the alpha that `p_value_threshold` implies.
    pub alpha: Option<f64>,
    pub fold_change_method: FoldChangeMethod,
    pub adjust_method: AdjustmentMethod,
    /// Whether the null distribution is that of the control guides' percentiles, instead of uniform.
    pub has_control_null: bool,
    /// A gene with more guides is tested against the null distribution for this number.
    pub max_null_guide_count: u32,
    /// A gene with fewer guides within alpha gets no FDR.
    pub min_good_guide_count: u32,
    /// A gene with a smaller fraction of its guides within alpha gets no FDR.
    pub min_good_guide_fraction: f64,
}

impl Default for RraOptions {
    fn default() -> Self {
        Self {
            norm_method: NormalizationMethod::Median,
            is_paired: false,
            zero_filter: ZeroFilter::Both,
            zero_threshold: 0.0,
            p_value_threshold: 0.25,
            alpha: None,
            fold_change_method: FoldChangeMethod::Median,
            adjust_method: AdjustmentMethod::Fdr,
            has_control_null: false,
            max_null_guide_count: 100,
            min_good_guide_count: 0,
            min_good_guide_fraction: 0.0,
        }
    }
}
