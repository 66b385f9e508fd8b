//! The rules for run folders whose reads cannot be assigned to samples yet.

use super::finding::{RunFinding, RunReason, RunStatus};
use super::input::RunQcInput;
use super::pools::MIN_ASSESSED_READ_COUNT;
use crate::model::{RunStage, SequencingRun};
use crate::stats::qc::pooled::PooledQuality;
use crate::stats::qc::rules::{get_min_usable_depth, has_excess_zero_counts};
use crate::stats::qc::unmatched::MIN_MAPPED_FRACTION;

/// The fraction of dimers and empty vector that is a warning. With a `PhiX` spike-in of 15%, it leaves the mapped
/// fraction at which a sample gets a warning.
const WARNING_ARTIFACT_FRACTION: f64 = 0.2;

/// Returns the runs whose samples are not counted yet.
pub fn iterate_waiting_runs<'a>(input: &RunQcInput<'a>) -> impl Iterator<Item = &'a SequencingRun> {
    let is_complete = input.is_complete();
    input.runs.iter().filter(move |run| !is_complete && run.stage < RunStage::Demultiplexed)
}

/// Returns the pooled findings of each waiting run, and the cycle that it waits for.
pub fn check_waiting_runs(input: &RunQcInput) -> Vec<RunReason> {
    let mut reasons = Vec::new();
    for run in iterate_waiting_runs(input) {
        let pooled_reads = run.pooled_reads.as_ref();
        let quality = pooled_reads
            .filter(|reads| reads.stats.mapping_counts.count_total() >= MIN_ASSESSED_READ_COUNT)
            .map(PooledQuality::from_reads);
        let mean_depth = quality.map(|quality| project_mean_depth(input, run, &quality));
        if let Some((quality, mean_depth)) = quality.zip(mean_depth) {
            reasons.extend(check_pooled_reads(input, &quality, mean_depth));
        }
        let finding = RunFinding::AwaitingCycles { samples_cycle: run.samples_cycle, mean_depth };
        reasons.push(RunReason { status: RunStatus::Pending, finding });
    }
    reasons
}

/// Returns the mean final depth of a sample: its reads from other sources, and an equal part of all tiles of `run`.
fn project_mean_depth(input: &RunQcInput, run: &SequencingRun, quality: &PooledQuality) -> f64 {
    let run_depth = quality.metrics.depth * run.tile_count as f64 / run.counted_tile_count.max(1) as f64;
    let existing_depth: f64 = input.samples.iter().map(|sample| sample.depth).sum();
    (run_depth + existing_depth) / input.samples.len().max(1) as f64
}

/// The pooled reads include `PhiX` and other projects, so low mapping fails the run only if too few reads remain.
fn check_pooled_reads(input: &RunQcInput, quality: &PooledQuality, mean_depth: f64) -> Vec<RunReason> {
    let PooledQuality { mapped_fraction, dimer_fraction, empty_vector_fraction, metrics } = *quality;
    // Another waiting run may supply the missing reads.
    let is_only_run = iterate_waiting_runs(input).count() == 1;
    let is_unusable = is_only_run && mean_depth < get_min_usable_depth(input.target_depth);
    let build_reason =
        |is_failure, finding| RunReason { status: if is_failure { RunStatus::NoGo } else { RunStatus::Warn }, finding };
    let mut reasons = Vec::new();
    let has_low_mapping = mapped_fraction < MIN_MAPPED_FRACTION;
    if has_low_mapping || dimer_fraction + empty_vector_fraction > WARNING_ARTIFACT_FRACTION {
        let finding = RunFinding::PooledMapping {
            mapped_fraction,
            dimer_fraction,
            empty_vector_fraction,
            suggests_other_library: quality.suggests_other_library(),
        };
        reasons.push(build_reason(has_low_mapping && is_unusable, finding));
    }
    if is_only_run && mean_depth < input.target_depth {
        reasons
            .push(build_reason(is_unusable, RunFinding::PooledDepth { mean_depth, target_depth: input.target_depth }));
    }
    if has_excess_zero_counts(&metrics) {
        reasons.push(build_reason(false, RunFinding::PooledZeroCounts { zero_fraction: metrics.zero_fraction }));
    }
    reasons
}
