//! The FASTQ files of a sample, and the statistics of counting them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Fingerprint, GuideLayout, PoolBarcodes, SettingConflict};

/// The files with the segments of the same reads, from one sequencing lane or batch.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct ReadUnit {
    /// The name of the sample or, if there are `barcodes`, of the pool.
    pub sample_name: String,
    pub first_path: PathBuf,
    pub second_path: Option<PathBuf>,
    /// `a_1` and `a_2` may be mates or two samples. These sample names apply if their reads are not paired.
    pub names_if_unpaired: Option<[String; 2]>,
    /// The I1 and I2 files of a pool, in that order.
    pub index_paths: Vec<PathBuf>,
    /// `None` unless the files are a pool, which must be demultiplexed.
    pub barcodes: Option<PoolBarcodes>,
    /// Whether a demultiplexer assigned the reads to no sample. `sample_name` is then the name of their pool.
    pub is_unassigned: bool,
    /// Whether `MinKNOW` wrote the file, so that another batch may follow after a long pause.
    pub is_nanopore_batch: bool,
}

impl ReadUnit {
    /// Yields `first_path`, `second_path` and `index_paths`.
    pub fn iter_paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.first_path].into_iter().chain(&self.second_path).chain(&self.index_paths)
    }
}

/// The number of reads with each match outcome. The fields sum to the total read count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MappingCounts {
    pub exact: u64,
    pub one_mismatch: u64,
    /// One base of the guide is inserted or deleted.
    pub one_indel: u64,
    pub ambiguous: u64,
    pub too_short: u64,
    /// The flanks match, but the sequence between them is not in the library.
    pub unknown_guide: u64,
    pub no_guide: u64,
    /// Both spacers are in a dual-guide library, but in no construct together.
    pub recombined: u64,
}

impl MappingCounts {
    /// Returns the display label and the read count of each outcome. `recombined` is omitted if it is 0.
    pub fn list_labeled_counts(&self) -> Vec<(&'static str, u64)> {
        let mut counts = vec![
            ("exact match", self.exact),
            ("one mismatch", self.one_mismatch),
            ("one indel", self.one_indel),
            ("ambiguous", self.ambiguous),
            ("too short", self.too_short),
            ("not in library", self.unknown_guide),
            ("no guide found", self.no_guide),
        ];
        counts.extend((self.recombined > 0).then_some(("recombined", self.recombined)));
        counts
    }

    /// Returns the number of reads.
    pub fn count_total(&self) -> u64 {
        self.count_mapped() + self.ambiguous + self.too_short + self.unknown_guide + self.no_guide + self.recombined
    }

    /// Returns the number of reads that were assigned to a guide.
    pub fn count_mapped(&self) -> u64 {
        self.exact + self.one_mismatch + self.one_indel
    }

    /// Returns the fraction of the reads with two known spacers that are no construct, or NaN if there are none.
    pub fn compute_recombination_rate(&self) -> f64 {
        self.recombined as f64 / (self.recombined + self.count_mapped()) as f64
    }

    /// Returns mapped reads divided by all reads, or NaN if there are none.
    pub fn compute_mapped_fraction(&self) -> f64 {
        self.count_mapped() as f64 / self.count_total() as f64
    }
}

/// The statistics of a set of reads.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReadStats {
    pub mapping_counts: MappingCounts,
    /// The last entry includes all larger offsets.
    pub mapped_counts_by_offset: Vec<u64>,
    /// The sum and the number of the Phred scores at each cycle, from a subsample of the reads.
    pub quality_sums_by_cycle: Vec<[u64; 2]>,
    /// The read count of each sequence at the guide's position, among the first unmatched reads.
    pub unmatched_counts: BTreeMap<String, u64>,
    /// The read count of each pair of sequence indices, with `count --pairguide`. That command has no cache.
    #[serde(skip)]
    pub pair_counts: BTreeMap<[u32; 2], u64>,
}

impl ReadStats {
    /// Adds the statistics of `other`.
    pub fn merge_from(&mut self, other: &Self) {
        let (totals, counts) = (&mut self.mapping_counts, other.mapping_counts);
        totals.exact += counts.exact;
        totals.one_mismatch += counts.one_mismatch;
        totals.one_indel += counts.one_indel;
        totals.ambiguous += counts.ambiguous;
        totals.too_short += counts.too_short;
        totals.unknown_guide += counts.unknown_guide;
        totals.no_guide += counts.no_guide;
        totals.recombined += counts.recombined;
        merge_elementwise(&mut self.mapped_counts_by_offset, &other.mapped_counts_by_offset, |total, count| {
            total + count
        });
        merge_elementwise(&mut self.quality_sums_by_cycle, &other.quality_sums_by_cycle, |total, sums| {
            [total[0] + sums[0], total[1] + sums[1]]
        });
        for (&pair, read_count) in &other.pair_counts {
            *self.pair_counts.entry(pair).or_default() += read_count;
        }
        for (sequence, read_count) in &other.unmatched_counts {
            *self.unmatched_counts.entry(sequence.clone()).or_default() += read_count;
        }
    }

    /// Returns `unmatched_counts` in descending order of read count.
    pub fn sort_unmatched_by_count(&self) -> Vec<(&str, u64)> {
        let mut entries: Vec<_> =
            self.unmatched_counts.iter().map(|(sequence, &read_count)| (sequence.as_str(), read_count)).collect();
        entries.sort_by_key(|&(_, read_count)| Reverse(read_count));
        entries
    }
}

/// Adds each of `values` to the entry of `totals` with the same index, extending `totals` with zeros if it is shorter.
fn merge_elementwise<T: Copy + Default>(totals: &mut Vec<T>, values: &[T], add: impl Fn(T, T) -> T) {
    totals.resize(totals.len().max(values.len()), T::default());
    for (total, &value) in totals.iter_mut().zip(values) {
        *total = add(*total, value);
    }
}

/// The state of a FASTQ file. Variants are ordered so that a sample's state is the maximum over its files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ReadState {
    Complete,
    Quiet,
    Waiting,
    Growing,
    Damaged,
}

impl ReadState {
    /// Returns whether no more reads are expected.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Complete | Self::Damaged)
    }

    /// Returns the name that views and `run.json` show.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Quiet => "quiet",
            Self::Waiting => "waiting",
            Self::Growing => "growing",
            Self::Damaged => "damaged",
        }
    }
}

/// The counting status of one FASTQ file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadFile {
    pub path: String,
    pub state: ReadState,
    pub size_bytes: u64,
    pub read_count: u64,
    pub counts_checksum: Fingerprint,
    pub layouts: Vec<GuideLayout>,
    pub setting_conflict: Option<SettingConflict>,
    /// Why the file's reads are omitted from the counts, or `None` if they are included.
    pub skip_reason: Option<String>,
}

/// The FASTQ files of one sample, and their combined statistics.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SampleReads {
    pub sample_name: String,
    pub state: ReadState,
    pub files: Vec<ReadFile>,
    pub stats: ReadStats,
}
