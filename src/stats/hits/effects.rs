//! Per-guide effects and their variances, which are the input of the hit caller for both kinds of screen.

use serde::{Deserialize, Serialize};

/// A value per guide, NaN where the guide was not measured, and its variance.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Series {
    pub label: String,
    pub values: Vec<f32>,
    pub variances: Vec<f32>,
}

impl Series {
    /// The label of the series that pools the replicates.
    pub const POOLED: &str = "pooled";

    pub(super) fn new(label: &str, (values, variances): (Vec<f32>, Vec<f32>)) -> Self {
        Self { label: label.to_owned(), values, variances }
    }

    /// Returns the number of guides.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Returns the value of `guide`, or NaN if it was not measured.
    #[inline]
    pub fn get_value(&self, guide: usize) -> f64 {
        self.values[guide].into()
    }

    /// Returns the variance of the value of `guide`.
    #[inline]
    pub fn get_variance(&self, guide: usize) -> f64 {
        self.variances[guide].into()
    }

    /// Yields the value of each guide.
    pub fn iter(&self) -> impl Iterator<Item = f64> + Clone {
        self.values.iter().map(|&value| value.into())
    }

    /// Adds `factor` times `other`, whose errors must be independent of this series'.
    pub(super) fn add_scaled(&mut self, factor: f32, other: &Self) {
        for (value, other_value) in self.values.iter_mut().zip(&other.values) {
            *value += factor * other_value;
        }
        for (variance, other_variance) in self.variances.iter_mut().zip(&other.variances) {
            *variance += factor * factor * other_variance;
        }
    }
}

/// The guides' effects in one screen, condition or named contrast.
#[derive(Debug, Serialize, Deserialize)]
pub struct GuideEffects {
    pub replicates: Vec<Series>,
    pub pooled: Series,
    /// Per guide, the chi-squared statistic of the differences between its replicates, as a z-score.
    pub heterogeneity_z_scores: Vec<f32>,
    /// In a comparison of two arms: the factor on the reference arm that allows for unequal growth.
    pub growth_ratio: Option<f64>,
}
