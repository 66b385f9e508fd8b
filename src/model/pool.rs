//! Multiplexed inputs: the barcodes of their samples, and the reads that belong to no sample.

use std::fmt;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

/// The bases that identify a sample in a pool, in uppercase. They are inline or in index reads.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Barcode {
    /// The i7 index, or the only barcode.
    pub index: String,
    /// The i5 index.
    pub index2: Option<String>,
}

impl Barcode {
    /// The supported numbers of bases of one index.
    pub const LENGTH_RANGE: std::ops::RangeInclusive<usize> = 3..=31;

    /// Returns whether `bases` can be listed as one index: A, C, G and T only, with a length in `LENGTH_RANGE`.
    pub fn is_valid_index(bases: &str) -> bool {
        Self::LENGTH_RANGE.contains(&bases.len()) && bases.bytes().all(|base| b"ACGT".contains(&base))
    }

    /// Returns `index` for `part_index` 0, and otherwise `index2`.
    pub fn get_part(&self, part_index: usize) -> Option<&str> {
        if part_index == 0 { Some(&self.index) } else { self.index2.as_deref() }
    }
}

impl fmt::Display for Barcode {
    /// Joins the indexes with `+`, as Illumina's FASTQ headers do.
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.index2 {
            Some(index2) => write!(formatter, "{}+{index2}", self.index),
            None => formatter.write_str(&self.index),
        }
    }
}

/// One barcode of a sample. A sample may have several.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SampleBarcode {
    pub sample_name: String,
    pub barcode: Barcode,
}

/// The barcodes by which one pool is demultiplexed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PoolBarcodes {
    /// Not empty. Each index satisfies [`Barcode::is_valid_index`].
    pub entries: Vec<SampleBarcode>,
    /// Whether `index` and `index2`, respectively, may have one mismatch.
    pub allows_mismatch: [bool; 2],
}

impl PoolBarcodes {
    /// Allows one mismatch in each index.
    pub fn new(entries: Vec<SampleBarcode>) -> Self {
        Self { entries, allows_mismatch: [true; 2] }
    }

    /// Returns the distinct sample names in order of first occurrence, which defines the pool's sample indices.
    pub fn list_sample_names(&self) -> IndexSet<&str> {
        self.entries.iter().map(|entry| entry.sample_name.as_str()).collect()
    }
}

/// A barcode that was observed in undetermined reads.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct UnknownIndex {
    /// In the orientation of the listed barcodes, if that is known. It may contain `N`.
    pub barcode: Barcode,
    /// Exact for a pool with few undetermined reads, and otherwise estimated from a uniform sample of them.
    pub read_count: u64,
}

/// The read totals of one multiplexed input, or of one group of files with undetermined reads.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PoolReads {
    pub name: String,
    /// The number of reads that belong to no sample.
    pub undetermined_count: u64,
    /// The number of reads that belong to a sample. `None` if another program demultiplexed the pool.
    pub assigned_count: Option<u64>,
    /// Whether a file of undetermined reads from another program may still grow, or is not counted to its end.
    pub has_open_file: bool,
    /// The listed barcodes. Empty if they are unknown.
    pub barcodes: Vec<SampleBarcode>,
    /// Where the indexes were found, such as `index2 at offset 0 of I2, reverse complement`.
    pub barcode_locations: Vec<String>,
    /// The most frequent barcodes of the undetermined reads, in descending order of read count.
    pub unknown_indexes: Vec<UnknownIndex>,
}
