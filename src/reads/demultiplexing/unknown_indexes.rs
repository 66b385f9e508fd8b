//! Finds the most frequent barcodes of undetermined reads in bounded memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Barcode, UnknownIndex};

/// With this many sampled reads, a barcode with 5% of the undetermined reads has a relative standard error of 7%.
const SAMPLE_SIZE: usize = 4096;
const MAX_LISTED_INDEXES: usize = 20;

/// A bottom-k sample of undetermined reads. A read's priority is the hash of its ordinal in its file or tile, so the
/// sample depends neither on batch boundaries nor on the order of merging.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnknownIndexSample {
    read_count: u64,
    /// The priority and the barcode of each sampled read. A read may be too short to have a barcode.
    entries: Vec<(u64, Option<Barcode>)>,
    /// No read with a larger priority can enter the sample.
    max_priority: Option<u64>,
}

impl UnknownIndexSample {
    /// Records one undetermined read. `extract_barcode` is called only if the read enters the sample.
    #[inline]
    pub fn record_read(&mut self, extract_barcode: impl FnOnce() -> Option<Barcode>) {
        let priority = xxh3_64(&self.read_count.to_le_bytes());
        self.read_count += 1;
        if self.max_priority.is_none_or(|max_priority| priority <= max_priority) {
            self.entries.push((priority, extract_barcode()));
            if self.entries.len() >= 2 * SAMPLE_SIZE {
                self.truncate_entries();
            }
        }
    }

    /// Adds the reads of `other`. This is commutative and associative.
    pub fn merge_from(&mut self, other: &Self) {
        self.read_count += other.read_count;
        self.entries.extend_from_slice(&other.entries);
        self.truncate_entries();
    }

    /// Keeps the `SAMPLE_SIZE` smallest priorities and all ties, since breaking ties would favor some barcodes.
    fn truncate_entries(&mut self) {
        self.entries.sort();
        self.max_priority = self.entries.get(SAMPLE_SIZE - 1).map(|(priority, _)| *priority);
        if let Some(max_priority) = self.max_priority {
            self.entries.retain(|(priority, _)| *priority <= max_priority);
        }
    }

    /// Returns the most frequent barcodes, with their counts scaled from the sample to all recorded reads.
    pub fn list_most_frequent(&self) -> Vec<UnknownIndex> {
        let mut count_by_barcode: BTreeMap<&Barcode, u64> = BTreeMap::new();
        for barcode in self.entries.iter().filter_map(|(_, barcode)| barcode.as_ref()) {
            *count_by_barcode.entry(barcode).or_default() += 1;
        }
        let mut counts = Vec::from_iter(count_by_barcode);
        counts.sort_by_key(|&(_, sampled_count)| Reverse(sampled_count));
        let scale = self.read_count as f64 / self.entries.len() as f64;
        let build_entry = |(barcode, sampled_count): (&Barcode, u64)| UnknownIndex {
            barcode: barcode.clone(),
            read_count: (sampled_count as f64 * scale).round() as u64,
        };
        counts.into_iter().take(MAX_LISTED_INDEXES).map(build_entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every fourth read has the barcode `GGGG`, and each other read has a barcode of its own.
    fn record_reads(ordinals: std::ops::Range<u64>) -> UnknownIndexSample {
        let mut sample = UnknownIndexSample::default();
        for ordinal in ordinals {
            let index = if ordinal % 4 == 0 { "GGGG".to_owned() } else { ordinal.to_string() };
            sample.record_read(|| Some(Barcode { index, index2: None }));
        }
        sample
    }

    #[test]
    fn counts_are_exact_below_the_sample_size() {
        let indexes = record_reads(0..4000).list_most_frequent();
        assert_eq!((indexes[0].barcode.to_string(), indexes[0].read_count), ("GGGG".to_owned(), 1000));
        assert_eq!((indexes.len(), indexes[1].read_count), (MAX_LISTED_INDEXES, 1));
    }

    #[test]
    fn merged_sample_is_bounded_and_independent_of_order() {
        let parts = [0..100, 100..150_000, 150_000..400_000].map(record_reads);
        let [forward, backward] = [[0, 1, 2], [2, 0, 1]].map(|order| {
            let mut merged = UnknownIndexSample::default();
            for part_index in order {
                merged.merge_from(&parts[part_index]);
            }
            merged
        });
        assert_eq!(forward, backward);
        assert!(forward.entries.len() < SAMPLE_SIZE + parts.len());
        assert!(forward.list_most_frequent()[0].read_count.abs_diff(100_000) < 10_000);
    }
}
