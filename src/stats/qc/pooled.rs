//! The quality of a run's reads before they can be assigned to samples.

use super::metrics::SampleMetrics;
use super::unmatched::{MIN_MAPPED_FRACTION, SequenceOrigin, classify_sequence, has_signature};
use crate::model::PooledReads;

/// Each fraction is of all reads.
#[derive(Debug, Clone, Copy)]
pub struct PooledQuality {
    pub mapped_fraction: f64,
    /// The reads with a sequencing adapter and no guide scaffold.
    pub dimer_fraction: f64,
    /// The reads with the scaffold or an uncut cloning site in place of the spacer.
    pub empty_vector_fraction: f64,
    /// The depth and the evenness of the guides.
    pub metrics: SampleMetrics,
}

impl PooledQuality {
    pub fn from_reads(reads: &PooledReads) -> Self {
        let (counts, unmatched_counts) = (reads.stats.mapping_counts, &reads.stats.unmatched_counts);
        let is_dimer = |read: &&String| {
            has_signature(read, SequenceOrigin::AdapterDimer) && !has_signature(read, SequenceOrigin::EmptyVector)
        };
        let is_empty_vector = |(sequence, _): &(&String, &u64)| {
            matches!(classify_sequence(sequence), SequenceOrigin::EmptyVector | SequenceOrigin::UncutCloningSite)
        };
        let empty_vector_count: u64 = unmatched_counts.iter().filter(is_empty_vector).map(|(_, count)| count).sum();
        let recorded_count: u64 = unmatched_counts.values().sum();
        let unmatched_fraction = (counts.unknown_guide + counts.no_guide) as f64 / counts.count_total() as f64;
        Self {
            mapped_fraction: counts.compute_mapped_fraction(),
            dimer_fraction: reads.first_reads.iter().filter(is_dimer).count() as f64 / reads.first_reads.len() as f64,
            empty_vector_fraction: unmatched_fraction * empty_vector_count as f64 / recorded_count.max(1) as f64,
            metrics: SampleMetrics::from_sample(&reads.guide_counts, reads.guide_counts.counts.len()),
        }
    }

    /// Returns whether too few reads map for a reason other than dimers and empty vector: the library is another one,
    /// or the lanes are shared with other projects.
    pub fn suggests_other_library(&self) -> bool {
        self.mapped_fraction < MIN_MAPPED_FRACTION * (1.0 - self.dimer_fraction - self.empty_vector_fraction)
    }
}
