//! Summaries and transformations of one sample's counts.

use std::sync::Arc;

use crate::model::{Sample, SampleReads};
use crate::stats::qc::compute_gini_index;

/// The statistics of one sample in MAGeCK's count summary.
#[derive(Debug, Clone, Copy)]
pub struct CountSummary {
    pub read_count: f64,
    pub mapped_count: f64,
    /// 0 if there are no reads.
    pub mapped_fraction: f64,
    /// The number of guides whose count is 0.
    pub zero_count: u32,
    /// The Gini index of the log counts.
    pub gini_index: f64,
}

impl CountSummary {
    /// Summarizes `sample`. One from a count table has no `reads`, and all its reads count as mapped.
    #[must_use]
    pub fn new(sample: &Sample, reads: Option<&SampleReads>) -> Self {
        let mapping_counts = reads.map(|reads| &reads.stats.mapping_counts);
        let read_count = mapping_counts.map_or(sample.total_count, |counts| counts.count_total() as f64);
        let mapped_count = mapping_counts.map_or(sample.total_count, |counts| counts.count_mapped() as f64);
        Self {
            read_count,
            mapped_count,
            mapped_fraction: mapped_count / read_count.max(1.0),
            zero_count: sample.counts.iter().filter(|&&count| count == 0.0).count() as u32,
            gini_index: compute_gini_index(sample),
        }
    }
}

/// A sample's counts divided by its size factor. Neither creating nor cloning it copies the counts.
#[derive(Debug, Clone)]
pub struct NormalizedCounts {
    counts: Arc<[f64]>,
    size_factor: f64,
}

impl NormalizedCounts {
    /// Normalizes `sample` by `size_factor`.
    #[must_use]
    pub fn new(sample: &Sample, size_factor: f64) -> Self {
        Self { counts: Arc::clone(&sample.counts), size_factor }
    }

    /// Returns the normalized count of `guide`.
    #[must_use]
    pub fn get_count(&self, guide: usize) -> f64 {
        self.counts[guide] / self.size_factor
    }
}

/// Returns `log10(count + 1)`, which is also the coordinate of `count` on a logarithmic axis.
#[must_use]
pub fn to_log_count(count: f64) -> f64 {
    (count + 1.0).log10()
}
