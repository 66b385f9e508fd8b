//! The form in which every kind of source passes its results to `samples` and `pools`.

use super::alignment::strip_kit_name;
use super::counts::SourceCounts;
use super::read_layout::{HeaderRole, ReadLayout};
use crate::model::{Diagnostic, PoolBarcodes, ReadFile, ReadState};

/// The results of one source: a sample's files of one lane, or a pool.
pub struct CountedSource<'a> {
    /// The name of the sample or, if there are `barcodes`, of the pool.
    pub name: &'a str,
    pub barcodes: Option<&'a PoolBarcodes>,
    pub layout: &'a ReadLayout,
    pub counts: &'a SourceCounts,
    pub state: ReadState,
    /// Not empty. `read_count` and `counts_checksum` are replaced by those of each sample.
    pub files: Vec<ReadFile>,
    /// Why the state is `Damaged` or, for a run folder, any other problem.
    pub error: Option<Diagnostic>,
    /// Whether the source is skipped, because the other mate holds the guides.
    pub is_unused_mate: bool,
}

impl CountedSource<'_> {
    /// Returns whether another program assigned the reads to no sample.
    pub fn is_unassigned(&self) -> bool {
        self.layout.header_role == HeaderRole::UnknownIndex
    }

    /// Returns whether the barcode names in the headers divide the reads into samples. They do not if all reads have the
    /// same one, or if the source is itself one of `expected_samples`.
    pub fn is_split_by_barcode_names(&self, expected_samples: &[String]) -> bool {
        let nonempty_count = || self.counts.samples.iter().filter(|counts| counts.get_read_count() > 0).count();
        let is_one_sample = || match &self.counts.barcode_names[..] {
            [barcode_name] if nonempty_count() == 1 => {
                !expected_samples.iter().any(|name| name == strip_kit_name(barcode_name))
            }
            _ => false,
        };
        !self.counts.barcode_names.is_empty()
            && !expected_samples.iter().any(|name| name == self.name)
            && !is_one_sample()
    }
}
