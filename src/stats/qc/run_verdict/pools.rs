//! The rules for the reads that belong to no sample.

use super::finding::{DepthBasis, RunFinding, RunReason, RunStatus};
use super::index_origin::{IndexOrigin, classify_index, has_no_signal};
use super::input::{RunQcInput, count_sample_reads};
use crate::model::PoolReads;

/// The read count from which an incomplete pool is assessed. The standard error of a fraction is then at most 1.6%.
pub const MIN_ASSESSED_READ_COUNT: u64 = 1000;
/// Limits on the undetermined fraction. Sequencing errors in the indexes explain up to about 10%. Above one half, the
/// samples would have at least twice their depth with a correct sheet.
const WARNING_UNDETERMINED_FRACTION: f64 = 0.2;
const FAILURE_UNDETERMINED_FRACTION: f64 = 0.5;
/// An unknown index is reported from this fraction of the mean read count of a sample, which index hopping, at up to
/// 2% of a sample, does not reach. It also needs `MIN_UNKNOWN_INDEX_READ_COUNT` reads.
const MIN_UNKNOWN_INDEX_RATIO: f64 = 0.1;
const MIN_UNKNOWN_INDEX_READ_COUNT: u64 = 10;
/// The number of unknown indexes that are reported per pool.
const MAX_REPORTED_INDEXES: usize = 5;

/// A pool with the totals that its rules need.
struct PoolTotals<'a> {
    pool: &'a PoolReads,
    assigned_count: f64,
    /// Whether `assigned_count` and the undetermined count cover the same reads. The files that another program
    /// demultiplexed arrive in any order.
    is_synchronized: bool,
}

/// Returns the undetermined fraction and the frequent unknown indexes of each pool.
pub fn check_pools(input: &RunQcInput) -> Vec<RunReason> {
    let total_count: u64 = input.reads.iter().map(|reads| reads.stats.mapping_counts.count_total()).sum();
    let external_count = total_count.saturating_sub(input.pools.iter().filter_map(|pool| pool.assigned_count).sum());
    let external_pools = input.pools.iter().filter(|pool| pool.assigned_count.is_none());
    let external_undetermined_count: u64 = external_pools.map(|pool| pool.undetermined_count).sum();
    let mut reasons = Vec::new();
    for pool in input.pools.iter().filter(|pool| pool.undetermined_count > 0) {
        // It is not known which samples another program took from which pool, so those pools get the overall fraction.
        let external_fraction = pool.undetermined_count as f64 / external_undetermined_count as f64;
        let assigned_count =
            pool.assigned_count.map_or(external_fraction * external_count as f64, |count| count as f64);
        let totals = PoolTotals { pool, assigned_count, is_synchronized: pool.assigned_count.is_some() };
        if input.is_complete() || (totals.is_synchronized && totals.count_reads() >= MIN_ASSESSED_READ_COUNT as f64) {
            reasons.push(totals.check_undetermined_fraction(input));
            reasons.extend(totals.check_unknown_indexes(input));
        }
    }
    reasons
}

impl PoolTotals<'_> {
    fn count_reads(&self) -> f64 {
        self.assigned_count + self.pool.undetermined_count as f64
    }

    /// Reads without an index are not held against the run, because amplicons need a large `PhiX` spike-in. Other
    /// undetermined reads fail it only if a sample lacks reads: a shared lane also has other projects' samples.
    fn check_undetermined_fraction(&self, input: &RunQcInput) -> RunReason {
        let unindexed_entries = self.pool.unknown_indexes.iter().filter(|entry| has_no_signal(&entry.barcode));
        let unindexed_count: u64 = unindexed_entries.map(|entry| entry.read_count).sum();
        let read_fraction = self.pool.undetermined_count as f64 / self.count_reads();
        let unindexed_fraction = (unindexed_count as f64 / self.count_reads()).min(read_fraction);
        let lacks_reads = input.depth_basis != DepthBasis::Partial
            && input.samples.iter().any(|sample| sample.depth < input.target_depth);
        let status = if read_fraction > FAILURE_UNDETERMINED_FRACTION && (lacks_reads || self.assigned_count == 0.0) {
            RunStatus::NoGo
        } else if read_fraction - unindexed_fraction > WARNING_UNDETERMINED_FRACTION
            || read_fraction > FAILURE_UNDETERMINED_FRACTION
        {
            RunStatus::Warn
        } else {
            RunStatus::Go
        };
        let finding = RunFinding::Undetermined { pool_name: self.pool.name.clone(), read_fraction, unindexed_fraction };
        RunReason { status, finding }
    }

    fn check_unknown_indexes(&self, input: &RunQcInput) -> Vec<RunReason> {
        let barcode_count = if self.pool.barcodes.is_empty() { input.reads.len() } else { self.pool.barcodes.len() };
        let mean_read_count = self.count_reads() / barcode_count.max(1) as f64;
        let min_read_count = (MIN_UNKNOWN_INDEX_RATIO * mean_read_count).max(MIN_UNKNOWN_INDEX_READ_COUNT as f64);
        let frequent_entries = (self.pool.unknown_indexes.iter())
            .filter(|entry| entry.read_count as f64 >= min_read_count && !has_no_signal(&entry.barcode));
        let mut reasons = Vec::new();
        for entry in frequent_entries.take(MAX_REPORTED_INDEXES) {
            let lacks_reads =
                |name: &str| count_sample_reads(input.reads, name).is_some_and(|count| count < entry.read_count);
            let origin = classify_index(&entry.barcode, &self.pool.barcodes, lacks_reads);
            // An index that resembles no listed one concerns this project only if one of its samples may be that index.
            let status =
                if origin == IndexOrigin::Unlisted && !input.samples.iter().any(|sample| lacks_reads(sample.name)) {
                    RunStatus::Go
                } else {
                    RunStatus::Warn
                };
            let read_fraction = entry.read_count as f64 / self.count_reads();
            let finding = RunFinding::UnknownIndex { barcode: entry.barcode.clone(), read_fraction, origin };
            reasons.push(RunReason { status, finding });
        }
        reasons
    }
}
