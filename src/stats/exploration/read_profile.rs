//! The fractions and means of one sample's read statistics.

use crate::model::ReadStats;
use crate::stats::qc::unmatched::{SequenceOrigin, classify_sequence};

/// A sequence that occurs more than once among the sampled unmatched reads.
#[derive(Debug)]
pub struct RepeatedSequence<'a> {
    pub sequence: &'a str,
    /// Its percentage of the sampled unmatched reads.
    pub percent: f64,
    pub origin: SequenceOrigin,
}

/// The read statistics of a sample that has at least one read.
#[derive(Debug, Clone, Copy)]
pub struct ReadProfile<'a> {
    pub stats: &'a ReadStats,
}

impl<'a> ReadProfile<'a> {
    /// Returns `None` if `stats` has no reads.
    #[must_use]
    pub fn new(stats: &'a ReadStats) -> Option<Self> {
        (stats.mapping_counts.count_total() > 0).then_some(Self { stats })
    }

    /// Returns `read_count` as a fraction of all reads.
    #[must_use]
    pub fn compute_read_fraction(self, read_count: u64) -> f64 {
        read_count as f64 / self.stats.mapping_counts.count_total() as f64
    }

    /// Yields the repeated unmatched sequences, by descending read count.
    pub fn iter_repeated_sequences(self) -> impl Iterator<Item = RepeatedSequence<'a>> {
        let sampled_count = self.stats.unmatched_counts.values().sum::<u64>() as f64;
        let repeated = self.stats.sort_unmatched_by_count().into_iter().filter(|&(_, count)| count > 1);
        repeated.map(move |(sequence, count)| RepeatedSequence {
            sequence,
            percent: 100.0 * count as f64 / sampled_count,
            origin: classify_sequence(sequence),
        })
    }

    /// Yields the mean Phred score at each cycle.
    pub fn iter_mean_qualities(self) -> impl Iterator<Item = f64> {
        self.stats.quality_sums_by_cycle.iter().map(|&[score_sum, base_count]| score_sum as f64 / base_count as f64)
    }
}
