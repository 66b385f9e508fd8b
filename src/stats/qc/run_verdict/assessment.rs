//! Collects the reasons of a run, and applies the rules that read the samples' own verdicts.

use std::cmp::Reverse;
use std::mem::discriminant;

use indexmap::IndexMap;

use super::finding::{DepthBasis, RunFinding, RunReason, RunStatus, RunVerdict};
use super::input::{RunQcInput, RunSample};
use super::{depth, pools, sequencing};
use crate::stats::qc::finding::{QcFinding, QcStatus};

impl RunQcInput<'_> {
    /// Applies every rule. Among equally severe reasons, that of the earlier rule comes first.
    pub fn compute_verdict(&self) -> RunVerdict {
        let mut reasons = sequencing::check_waiting_runs(self);
        reasons.extend(self.check_arrival());
        reasons.extend(self.group_sample_findings());
        reasons.extend(pools::check_pools(self));
        reasons.extend(depth::check_depths(self));
        reasons.extend(depth::check_balance(self));
        reasons.sort_by_key(|reason| Reverse(reason.status));
        if reasons.iter().all(|reason| reason.status == RunStatus::Go) {
            reasons.insert(0, self.summarize_passing_samples());
        }
        RunVerdict { status: reasons[0].status, reasons, is_complete: self.is_complete() }
    }

    fn summarize_passing_samples(&self) -> RunReason {
        let min_depth = self.samples.iter().map(|sample| sample.depth).fold(f64::INFINITY, f64::min);
        if self.samples.iter().any(|sample| sample.verdict.status == QcStatus::Pending) {
            return RunReason { status: RunStatus::Pending, finding: RunFinding::AwaitingTiles { min_depth } };
        }
        let finding = RunFinding::Passed { sample_count: self.samples.len(), min_depth, basis: self.depth_basis };
        RunReason { status: RunStatus::Go, finding }
    }

    fn check_arrival(&self) -> Option<RunReason> {
        if sequencing::iterate_waiting_runs(self).next().is_some() {
            return None;
        }
        let status = if self.depth_basis == DepthBasis::Partial { RunStatus::Pending } else { RunStatus::NoGo };
        if self.samples.is_empty() {
            return Some(RunReason { status, finding: RunFinding::NoSamples });
        }
        let missing_samples = self.samples.iter().filter(|sample| sample.read_count == 0.0 && !is_damaged(sample));
        let names = missing_samples.map(|sample| sample.name).chain(self.unused_missing_names.iter().copied());
        let sample_names = Vec::from_iter(names.map(str::to_owned));
        (!sample_names.is_empty()).then_some(RunReason { status, finding: RunFinding::MissingSamples { sample_names } })
    }

    /// Returns one reason for the samples with each kind of warning or failure, except those that other rules report.
    fn group_sample_findings(&self) -> impl Iterator<Item = RunReason> {
        let mut groups: IndexMap<_, Vec<&RunSample>> = IndexMap::new();
        for sample in &self.samples {
            let finding = &sample.verdict.finding;
            let has_own_rule = matches!(finding, QcFinding::NoReads { .. } | QcFinding::InsufficientDepth { .. });
            if sample.verdict.status >= QcStatus::Warning && !has_own_rule {
                let is_failure = sample.verdict.status == QcStatus::Failure;
                groups.entry((discriminant(finding), is_failure, sample.is_kept)).or_default().push(sample);
            }
        }
        groups.into_iter().map(|((_, is_failure, is_kept), samples)| RunReason {
            status: if is_failure && !is_kept { RunStatus::NoGo } else { RunStatus::Warn },
            finding: RunFinding::SampleFindings {
                sample_names: samples.iter().map(|sample| sample.name.to_owned()).collect(),
                finding: samples[0].verdict.finding.clone(),
                is_kept,
            },
        })
    }
}

fn is_damaged(sample: &RunSample) -> bool {
    matches!(sample.verdict.finding, QcFinding::DamagedFile { .. })
}
