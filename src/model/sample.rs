//! One sequenced sample.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Fingerprint;

/// The name and the guide counts of a sample.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Sample {
    pub name: String,
    /// One per guide. NaN is a missing value, which is not zero.
    pub counts: Arc<[f64]>,
    /// The sum of the non-missing counts.
    pub total_count: f64,
    /// The hash of `counts` only, so that renaming a sample causes no refit.
    pub fingerprint: Fingerprint,
}

impl Sample {
    /// Computes the total and the fingerprint of `counts`.
    pub fn new(name: impl Into<String>, counts: impl Into<Arc<[f64]>>) -> Self {
        let counts: Arc<[f64]> = counts.into();
        Self {
            name: name.into(),
            total_count: counts.iter().filter(|count| !count.is_nan()).sum(),
            fingerprint: Fingerprint::from_bytes(bytemuck::cast_slice(&counts)),
            counts,
        }
    }

    /// Sums the counts of technical replicates and joins their names with `+`. Returns `None` if `samples` is empty.
    pub fn sum_samples<'a>(samples: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        samples.into_iter().cloned().reduce(|sum, next| {
            let counts: Vec<f64> =
                sum.counts.iter().zip(next.counts.iter()).map(|(total, count)| total + count).collect();
            Self::new(format!("{}+{}", sum.name, next.name), counts)
        })
    }
}
