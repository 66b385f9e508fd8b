//! Compares the samples' depths with the target and with each other.

use super::finding::{DepthBasis, DepthShortfall, RunFinding, RunReason, RunStatus};
use super::input::{RunQcInput, RunSample};
use crate::stats::qc::rules::get_min_usable_depth;

/// The ratio of the highest depth to the lowest from which a run is imbalanced. Among the selected samples of one
/// published dropout screen it is at most 2.7; sorted bins and shared plasmid references differ more.
const MIN_IMBALANCE_RATIO: f64 = 5.0;

/// Returns the usable samples in ascending order of depth.
fn sort_usable_samples<'a>(input: &'a RunQcInput) -> Vec<&'a RunSample<'a>> {
    let mut samples = Vec::from_iter(input.samples.iter().filter(|sample| sample.is_usable()));
    samples.sort_by(|left, right| left.depth.total_cmp(&right.depth));
    samples
}

fn classify_depth(input: &RunQcInput, sample: &RunSample) -> RunStatus {
    let min_depth = get_min_usable_depth(input.target_depth);
    // A narrow bin holds few cells, so a published sort has 5 reads per guide in one bin and 6,000 in another.
    let is_minor_bin =
        || sample.is_sorted_bin && input.samples.iter().any(|other| other.is_sorted_bin && other.depth >= min_depth);
    if sample.depth >= input.target_depth {
        RunStatus::Go
    } else if input.depth_basis == DepthBasis::Partial {
        RunStatus::Pending
    } else if sample.depth >= min_depth || sample.is_kept || is_minor_bin() {
        RunStatus::Warn
    } else {
        RunStatus::NoGo
    }
}

fn compute_shortfall(input: &RunQcInput, sample: &RunSample) -> DepthShortfall {
    // With no mapped read, the mapped fraction is unknown, and the result is a lower bound.
    let reads_per_unit_depth =
        if sample.depth > 0.0 { sample.read_count / sample.depth } else { input.guide_count as f64 };
    DepthShortfall {
        sample_name: sample.name.to_owned(),
        depth: sample.depth,
        missing_read_count: ((input.target_depth - sample.depth) * reads_per_unit_depth).ceil(),
    }
}

/// Returns one reason for the samples below the target with each status.
pub fn check_depths(input: &RunQcInput) -> Vec<RunReason> {
    let samples = sort_usable_samples(input);
    let (target_depth, basis) = (input.target_depth, input.depth_basis);
    let mut reasons = Vec::new();
    for status in [RunStatus::NoGo, RunStatus::Warn, RunStatus::Pending] {
        let matching_samples = samples.iter().filter(|sample| classify_depth(input, sample) == status);
        let shortfalls = Vec::from_iter(matching_samples.map(|sample| compute_shortfall(input, sample)));
        if !shortfalls.is_empty() {
            reasons.push(RunReason { status, finding: RunFinding::LowDepth { shortfalls, target_depth, basis } });
        }
    }
    reasons
}

/// An imbalance needs an action only if it leaves a sample below the target. While files arrive, it may only reflect
/// their order.
pub fn check_balance(input: &RunQcInput) -> Option<RunReason> {
    let samples = sort_usable_samples(input);
    let (shallowest, deepest) = (samples.iter().find(|sample| sample.depth > 0.0)?, samples.last()?);
    let depth_ratio = deepest.depth / shallowest.depth;
    (depth_ratio >= MIN_IMBALANCE_RATIO).then(|| RunReason {
        status: classify_depth(input, shallowest).min(RunStatus::Warn),
        finding: RunFinding::Imbalance {
            deepest_sample: deepest.name.to_owned(),
            shallowest_sample: shallowest.name.to_owned(),
            depth_ratio,
        },
    })
}
