//! The counts and read statistics of one source, per sample.

use serde::{Deserialize, Serialize};

use super::demultiplexing::UnknownIndexSample;
use super::sequence_counts::SequenceCounts;
use crate::model::ReadStats;

const SKETCH_SIZE: usize = 256;
/// The minimum number of hashes on which a containment test is based.
const MIN_COMPARED_HASHES: usize = 3;
/// The percentage of a sketch's comparable hashes that a containing sketch must have.
const MIN_CONTAINED_PERCENT: usize = 95;

/// The results for the reads of one sample in one source.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SampleCounts {
    pub sequence_counts: SequenceCounts,
    pub stats: ReadStats,
    /// A bottom-k `MinHash` sketch of the mapped reads, in ascending order, which detects duplicated files.
    sketch: Vec<u64>,
}

impl SampleCounts {
    pub fn get_read_count(&self) -> u64 {
        self.stats.mapping_counts.count_total()
    }

    /// Adds the reads of `other`.
    pub fn merge_from(&mut self, other: &Self) {
        self.sequence_counts.merge_from(&other.sequence_counts);
        self.stats.merge_from(&other.stats);
        for &hash in &other.sketch {
            self.insert_hash(hash);
        }
    }

    /// Inserts `hash` into the sketch if it is among the `SKETCH_SIZE` smallest distinct hashes.
    #[inline(always)]
    pub fn insert_hash(&mut self, hash: u64) {
        if self.sketch.get(SKETCH_SIZE - 1).is_none_or(|&hash_threshold| hash < hash_threshold)
            && let Err(index) = self.sketch.binary_search(&hash)
        {
            self.sketch.insert(index, hash);
            self.sketch.truncate(SKETCH_SIZE);
        }
    }

    /// Returns whether the sketches show that nearly all reads of `self` are also in `other`.
    pub fn is_contained_in(&self, other: &Self) -> bool {
        let hash_threshold = other.sketch.get(SKETCH_SIZE - 1).copied().unwrap_or(u64::MAX);
        let comparable_hashes = &self.sketch[..self.sketch.partition_point(|&hash| hash <= hash_threshold)];
        let shared_count = comparable_hashes.iter().filter(|hash| other.sketch.binary_search(hash).is_ok()).count();
        comparable_hashes.len() >= MIN_COMPARED_HASHES
            && 100 * shared_count >= MIN_CONTAINED_PERCENT * comparable_hashes.len()
    }
}

/// The results for the reads of one source. The default has no reads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceCounts {
    /// Empty before the first read. A pool has one entry per sample and then one for the undetermined reads. Any other
    /// source has one entry, and then one for each of `barcode_names`.
    pub samples: Vec<SampleCounts>,
    /// The barcode names in the read headers, in order of first occurrence.
    pub barcode_names: Vec<String>,
    pub unknown_indexes: UnknownIndexSample,
}

impl SourceCounts {
    /// Returns the number of reads, including undetermined ones.
    pub fn get_read_count(&self) -> u64 {
        self.samples.iter().map(SampleCounts::get_read_count).sum()
    }

    /// Adds the reads of `other`, which must have the same library and barcodes. This is commutative and associative.
    pub fn merge_from(&mut self, other: &Self) {
        self.samples.resize_with(self.samples.len().max(other.samples.len()), SampleCounts::default);
        for (total, counts) in self.samples.iter_mut().zip(&other.samples) {
            total.merge_from(counts);
        }
        self.unknown_indexes.merge_from(&other.unknown_indexes);
    }
}
