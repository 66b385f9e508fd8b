//! The text that summarizes a project: its design, diagnostics, QC verdicts and hit counts.

use std::fmt::Write;
use std::sync::Arc;

use super::figure::{Line, StyleRole};
use super::run_verdict::build_verdict_summary;
use super::screen_terms::ScreenTerms;
use super::sequencing_run::describe_run;
use crate::model::text::{format_count, format_thousands};
use crate::model::{Diagnostic, Project, Severity};
use crate::snapshot::{Analysis, ContrastResults, HitResult, Inputs, Snapshot};
use crate::stats::qc::QcStatus;

const MAX_SUMMARY_CONTRASTS: usize = 3;
const MAX_SUMMARY_DIAGNOSTICS: usize = 3;

pub(super) fn describe_diagnostic(diagnostic: &Diagnostic) -> Line {
    let style = match diagnostic.severity {
        Severity::Error => StyleRole::Error,
        Severity::Warning => StyleRole::Warning,
        Severity::Notice => StyleRole::Faint,
    };
    Line::new(style, format!("{}: {diagnostic}", diagnostic.severity.get_label()))
}

/// Returns one line per diagnostic of `snapshot`, most severe first.
#[must_use]
pub fn list_diagnostic_lines(snapshot: &Snapshot) -> Vec<Line> {
    snapshot.collect_diagnostics().iter().map(describe_diagnostic).collect()
}

/// Returns the kind of screen and its numbers of guides, targets, samples and sorts or conditions.
#[must_use]
pub fn describe_screen(inputs: &Inputs) -> String {
    let Project { guides, samples, .. } = &inputs.project;
    let terms = ScreenTerms::from_project(&inputs.project);
    let has_targeting_guide = |members: &&[u32]| guides.filter_targeting(members).next().is_some();
    format!(
        "{}: {} ({}), {}, {}, {}",
        terms.title,
        format_count(guides.len(), "guide"),
        format_count(guides.count_controls(), "control"),
        format_count(guides.targets.guide_groups.iter().filter(has_targeting_guide).count(), terms.target_noun),
        format_count(samples.len(), "sample"),
        terms.design_size.map_or_else(|| "no fit".to_owned(), |(count, noun)| format_count(count, noun)),
    )
}

/// Returns the verdict, the design, the first hit counts, and the first errors and warnings. Without inputs, returns all
/// diagnostics.
#[must_use]
pub fn build_summary(snapshot: &Snapshot) -> Vec<Line> {
    let Some(inputs) = &snapshot.inputs else {
        let status = if snapshot.is_busy {
            "Reading the project..."
        } else {
            "The project loads automatically once its files are present and valid."
        };
        let mut lines = list_diagnostic_lines(snapshot);
        lines.extend([Line::new_plain(""), Line::new_plain(status)]);
        return lines;
    };
    let mut lines =
        snapshot.get_verdict().map_or_default(|verdict| build_verdict_summary(verdict, &snapshot.read_arrival));
    lines.push(Line::new_plain(describe_screen(inputs)));
    lines.extend(inputs.runs.iter().flat_map(describe_run));
    let contrasts = snapshot.analysis.iter().flat_map(Analysis::iter_called_contrasts).take(MAX_SUMMARY_CONTRASTS);
    lines.extend(contrasts.map(|(contrast, hits)| describe_hit_count(snapshot, &contrast, hits)));
    let diagnostics = snapshot.collect_diagnostics();
    let problems = diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Notice);
    lines.extend(problems.take(MAX_SUMMARY_DIAGNOSTICS).map(describe_diagnostic));
    lines
}

/// Returns the index and a verdict line of each sample whose status is `min_status` or worse.
#[must_use]
pub fn list_verdicts(inputs: &Inputs, min_status: QcStatus) -> Vec<(usize, String)> {
    let Project { samples, exclusions, .. } = &inputs.project;
    let verdicts = inputs.quality.iter().flat_map(|quality| &quality.samples).map(|sample| &sample.verdict);
    let mut lines = Vec::new();
    for (index, verdict) in verdicts.enumerate().filter(|(_, verdict)| verdict.status >= min_status) {
        let usage = match (exclusions.is_sample_excluded[index], verdict.status) {
            (true, _) => " (excluded)",
            (false, QcStatus::Failure) => " (kept)",
            (false, _) => "",
        };
        lines.push((
            index,
            format!("{} {}{usage}: {}", verdict.status.get_label(), samples[index].name, verdict.finding),
        ));
    }
    lines
}

/// Returns a line to show beside the results if a sample failed QC, unless the user has excluded it.
#[must_use]
pub fn describe_qc_failures(inputs: &Inputs) -> Option<Line> {
    let Project { samples, exclusions, .. } = &inputs.project;
    let is_excluded_by_user =
        |index: usize| exclusions.is_sample_excluded[index] && exclusions.find_failure(&samples[index].name).is_none();
    let mut failures =
        list_verdicts(inputs, QcStatus::Failure).into_iter().filter(|&(index, _)| !is_excluded_by_user(index));
    let (_, first_verdict) = failures.next()?;
    let text = match failures.count() {
        0 => first_verdict,
        other_count => format!("{first_verdict} (and {})", format_count(other_count, "more sample")),
    };
    Some(Line::new(StyleRole::Error, text))
}

/// Returns the hit count of each contrast that has a hit result.
#[must_use]
pub fn describe_hit_counts(snapshot: &Snapshot, analysis: &Arc<Analysis>) -> Vec<Line> {
    analysis.iter_called_contrasts().map(|(contrast, hits)| describe_hit_count(snapshot, &contrast, hits)).collect()
}

/// Returns the numbers of targets and regions among `hits` of `contrast`, and how they changed recently.
#[must_use]
pub fn describe_hit_count(snapshot: &Snapshot, contrast: &ContrastResults, hits: &HitResult) -> Line {
    let (analysis, project) = (contrast.get_analysis(), contrast.get_project());
    let mut counts = Vec::new();
    if !project.guides.targets.is_empty() {
        let hit_counts = hits.count_hits(project, 0..project.guides.targets.len());
        let total = format_count(hit_counts.count_total(), ScreenTerms::from_project(project).target_noun);
        let [up, down] = [hit_counts.up_count, hit_counts.down_count].map(|count| format_thousands(count as u64));
        counts.push(format!("{total} ({up} up, {down} down)"));
    }
    if !analysis.windows.is_empty() {
        counts.push(format_count(hits.calls.regions.len(), "region"));
    }

    let mut text = if analysis.inputs.is_provisional() { "Provisional hits" } else { "Hits" }.to_owned();
    if analysis.contrasts.len() > 1 {
        _ = write!(text, " in {}", contrast.get_id());
    }
    let counts = if counts.is_empty() { "nothing to test".to_owned() } else { counts.join(", ") };
    _ = write!(text, " at FDR {}: {counts}", analysis.get_fdr_threshold());
    let transitions = snapshot.hit_transitions.iter().filter(|((id, _), _)| id == contrast.get_id());
    let new_count = transitions.clone().filter(|(_, transition)| transition.is_hit).count();
    let gone_count = transitions.count() - new_count;
    if new_count + gone_count > 0 {
        _ = write!(text, "; {new_count} new, {gone_count} gone");
    }
    if let Some(ratio) = hits.effects.growth_ratio {
        _ = write!(text, "; growth factor {ratio:.2}");
    }
    Line::new(StyleRole::Accent, text)
}
