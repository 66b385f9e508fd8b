//! Determines which contrasts and sorts remain once the samples that failed quality control are excluded.

use std::fmt;

use indexmap::IndexSet;

use crate::model::text::{NameList, quote_value};
use crate::model::{DesignMatrix, Diagnostic, Experiment, FailedSample, ResolvedExclusions, Sample, ScreenContrast};

const KEEP_HELP: &str = "To use a failed sample, record `keep` for it in reviews.tsv, or press K on it";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum FailureDiagnostic {
    #[error("no calls for {contrasts}, because {failures}")]
    #[diagnostic(code(failed_samples::lost_contrasts), help("{}", KEEP_HELP))]
    LostContrasts { contrasts: NameList, failures: FailureSummary },

    #[error("no calls for {contrasts}, because {failures}")]
    #[diagnostic(
        code(failed_samples::unresolved_swap),
        help("Correct the labels, or record `keep` in reviews.tsv for the correctly labelled samples")
    )]
    UnresolvedSwap { contrasts: NameList, failures: FailureSummary },

    #[error("replicate {} is not fitted, because {failures}", quote_value(.label))]
    #[diagnostic(code(failed_samples::lost_replicate), severity(Warning), help("{}", KEEP_HELP))]
    LostReplicate { label: String, failures: FailureSummary },
}

/// The names of failed samples, and the reason of the first.
#[derive(Debug)]
struct FailureSummary {
    sample_names: NameList,
    /// Starts with the name of the first sample if the others have different reasons.
    reason: String,
}

impl FailureSummary {
    fn new(failures: &[&FailedSample]) -> Self {
        let reason = match failures {
            [] => String::new(),
            [first, others @ ..] if others.iter().all(|other| other.reason == first.reason) => first.reason.clone(),
            [first, ..] => format!("{}: {}", first.name, first.reason),
        };
        Self { sample_names: failures.iter().map(|failure| &failure.name).collect(), reason }
    }
}

impl fmt::Display for FailureSummary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} failed QC ({})", self.sample_names, self.reason)
    }
}

/// Returns an error if `planned` has a condition or contrast that `remaining` lacks. `remaining` is the design without
/// `failures`, or `None` if that cannot be fitted.
pub(super) fn report_lost_contrasts(
    planned: &DesignMatrix,
    remaining: Option<&DesignMatrix>,
    failures: &[FailedSample],
) -> Option<Diagnostic> {
    let (planned, remaining) = (planned.list_estimands(), remaining.map_or_default(DesignMatrix::list_estimands));
    let remaining_names: IndexSet<&str> = remaining.iter().map(|contrast| contrast.name.as_str()).collect();
    let is_lost = |name: &&str| !remaining_names.contains(name);
    let contrasts: NameList = planned.iter().map(|contrast| contrast.name.as_str()).filter(is_lost).collect();
    let failures = FailureSummary::new(&Vec::from_iter(failures));
    (!contrasts.is_empty()).then(|| FailureDiagnostic::LostContrasts { contrasts, failures }.into())
}

/// Removes each experiment that its failed samples leave with fewer than two bins, the unsorted sample included, and
/// every experiment of a screen with an unresolved swap. Removes the `contrasts` of each lost screen.
/// Returns a diagnostic for each loss.
pub(super) fn remove_lost_experiments(
    experiments: &mut Vec<Experiment>,
    contrasts: &mut Vec<ScreenContrast>,
    samples: &[Sample],
    excluded: &ResolvedExclusions,
) -> Vec<Diagnostic> {
    let list_failures = |experiment: &Experiment| -> Vec<&FailedSample> {
        experiment.iter_sample_indices().filter_map(|index| excluded.find_failure(&samples[index].name)).collect()
    };
    let is_lost = |experiment: &Experiment| {
        let is_usable = |&index: &usize| !excluded.is_sample_excluded[index] && samples[index].total_count > 0.0;
        let bins = experiment.sample_indices_by_bin.iter().chain([&experiment.unsorted_sample_indices]);
        bins.filter(|bin| bin.iter().any(is_usable)).count() < 2 && !list_failures(experiment).is_empty()
    };
    let (mut diagnostics, mut lost_screens) = (Vec::new(), Vec::new());
    for screen in experiments.iter().map(|experiment| experiment.screen.as_str()).collect::<IndexSet<_>>() {
        let replicates = || experiments.iter().filter(|experiment| experiment.screen == screen);
        let failures = Vec::from_iter(replicates().flat_map(list_failures).collect::<IndexSet<_>>());
        let swapped: Vec<_> = failures.iter().copied().filter(|failure| failure.has_unresolved_swap).collect();
        let dependents = contrasts.iter().filter(|contrast| contrast.terms.iter().any(|(name, _)| name == screen));
        let contrasts: NameList =
            [screen].into_iter().chain(dependents.map(|contrast| contrast.name.as_str())).collect();
        if !swapped.is_empty() {
            diagnostics.push(FailureDiagnostic::UnresolvedSwap { contrasts, failures: FailureSummary::new(&swapped) });
            lost_screens.push(screen.to_owned());
        } else if replicates().all(is_lost) {
            diagnostics.push(FailureDiagnostic::LostContrasts { contrasts, failures: FailureSummary::new(&failures) });
            lost_screens.push(screen.to_owned());
        } else {
            for experiment in replicates().filter(|experiment| is_lost(experiment)) {
                let failures = FailureSummary::new(&list_failures(experiment));
                diagnostics.push(FailureDiagnostic::LostReplicate { label: experiment.format_label(), failures });
            }
        }
    }
    contrasts.retain(|contrast| !contrast.terms.iter().any(|(name, _)| lost_screens.contains(name)));
    experiments.retain(|experiment| !lost_screens.contains(&experiment.screen) && !is_lost(experiment));
    diagnostics.into_iter().map(Diagnostic::from).collect()
}
