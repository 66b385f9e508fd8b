//! A read count per library sequence, compact for both small and large inputs.

use std::collections::BTreeMap;

use prefetch_index::prefetch_index;
use serde::{Deserialize, Serialize};

/// A sparse entry takes about as much memory as this many dense counters.
const DENSE_COUNTERS_PER_SPARSE_ENTRY: usize = 12;

/// The count of a sequence is the sum of its entries in `dense` and `sparse`. The 16-bit counters keep the counts of a
/// whole pool in the CPU cache. The sparse ones take their overflow, and keep thousands of small files small.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SequenceCounts {
    /// Empty, or one counter per sequence.
    dense: Vec<u16>,
    sparse: BTreeMap<u32, u64>,
}

impl SequenceCounts {
    /// Must precede `increment_count`.
    pub fn allocate_counters(&mut self, sequence_count: usize) {
        self.dense.resize(sequence_count, 0);
    }

    #[inline(always)]
    pub fn prefetch_counter(&self, sequence_index: u32) {
        prefetch_index(&self.dense, sequence_index as usize);
    }

    #[inline(always)]
    pub fn increment_count(&mut self, sequence_index: u32) {
        let counter = &mut self.dense[sequence_index as usize];
        *counter = counter.wrapping_add(1);
        if *counter == 0 {
            self.add_sparse_count(sequence_index, 1 << u16::BITS);
        }
    }

    #[cold]
    fn add_sparse_count(&mut self, sequence_index: u32, read_count: u64) {
        *self.sparse.entry(sequence_index).or_default() += read_count;
    }

    /// Frees the dense counters if `total_count`, the sum of all counts, is too small to justify them.
    pub fn shrink_counters(&mut self, total_count: u64) {
        if total_count < (self.dense.len() / DENSE_COUNTERS_PER_SPARSE_ENTRY) as u64 {
            *self = Self { dense: Vec::new(), sparse: self.list_nonzero().into_iter().collect() };
        }
    }

    /// Adds the counts of `other`, which must be of the same library.
    pub fn merge_from(&mut self, other: &Self) {
        self.dense.resize(self.dense.len().max(other.dense.len()), 0);
        for (sequence_index, read_count) in other.iter_addends() {
            let mut carry = read_count;
            if let Some(counter) = self.dense.get_mut(sequence_index as usize) {
                let sum = read_count + u64::from(*counter);
                *counter = sum as u16;
                carry = sum - u64::from(*counter);
            }
            if carry > 0 {
                self.add_sparse_count(sequence_index, carry);
            }
        }
    }

    /// Yields nonzero `(sequence_index, read_count)` pairs. A sequence's count is the sum of its pairs.
    pub fn iter_addends(&self) -> impl Iterator<Item = (u32, u64)> {
        let dense_addends = (0..).zip(&self.dense).filter(|(_, count)| **count > 0);
        let sparse_addends = self.sparse.iter().map(|(&sequence_index, &count)| (sequence_index, count));
        dense_addends.map(|(sequence_index, &count)| (sequence_index, count.into())).chain(sparse_addends)
    }

    /// Returns `(sequence_index, read_count)` for each nonzero count, in index order.
    pub fn list_nonzero(&self) -> Vec<(u32, u64)> {
        let mut addends = Vec::from_iter(self.iter_addends());
        addends.sort_by_key(|&(sequence_index, _)| sequence_index);
        let sum_addends = |chunk: &[(u32, u64)]| (chunk[0].0, chunk.iter().map(|(_, count)| count).sum());
        addends.chunk_by(|a, b| a.0 == b.0).map(sum_addends).collect()
    }
}

impl PartialEq for SequenceCounts {
    fn eq(&self, other: &Self) -> bool {
        self.list_nonzero() == other.list_nonzero()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_increments(sequence_indices: impl Iterator<Item = u32>) -> SequenceCounts {
        let mut counts = SequenceCounts::default();
        counts.allocate_counters(100);
        sequence_indices.for_each(|sequence_index| counts.increment_count(sequence_index));
        counts
    }

    #[test]
    fn counts_exceed_16_and_32_bits() {
        let mut counts = count_increments(std::iter::repeat_n(7, 100_003).chain([2]));
        assert_eq!(counts.list_nonzero(), [(2, 1), (7, 100_003)]);
        for _ in 0..17 {
            counts.merge_from(&counts.clone());
        }
        counts.increment_count(7);
        assert_eq!(counts.list_nonzero(), [(2, 1 << 17), (7, (100_003 << 17) + 1)]);
    }

    #[test]
    fn shrinking_preserves_the_counts() {
        let mut counts = count_increments([5, 1, 5].into_iter());
        counts.shrink_counters(3);
        assert_eq!(counts.dense.capacity(), 0);
        counts.allocate_counters(100);
        counts.increment_count(5);
        assert_eq!(counts.list_nonzero(), [(1, 1), (5, 3)]);
    }
}
