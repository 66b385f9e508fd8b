//! The text above a setup: what is needed, what is wrong, and the results that follow from it.

use crate::model::setup::Setup;
use crate::model::{Diagnostics, Severity};
use crate::snapshot::Snapshot;
use crate::view::figure::{Line, StyleRole};
use crate::view::overview::{describe_diagnostic, describe_hit_counts, describe_screen};

/// The codes with which the loader reports that a project has no design.
const MISSING_DESIGN_CODES: [&str; 2] = ["engine::missing_design", "engine::counts_only"];

/// Returns one line per open question, then one with the evidence for the proposed samples.
#[must_use]
pub fn describe_questions(setup: &Setup) -> Vec<Line> {
    let questions =
        setup.questions.iter().map(|question| Line::new(StyleRole::Warning, format!("Needed: {question}.")));
    let evidence = (!setup.evidence.is_empty()).then(|| format!("Inferred: {}.", setup.evidence.join("; ")));
    questions.chain(evidence.map(|text| Line::new(StyleRole::Faint, text))).collect()
}

/// Returns the errors, the questions, the results and the warnings, in that order. While `setup` is incomplete, the
/// diagnostics and results of `snapshot` describe other files than the displayed ones, and are omitted.
#[must_use]
pub fn build_summary(setup: &Setup, snapshot: &Snapshot) -> Vec<Line> {
    let mut diagnostics: Diagnostics = setup.save_error.iter().chain(setup.errors.iter()).cloned().collect();
    let mut result_lines = Vec::new();
    if !setup.is_incomplete() {
        // The loader reports the same errors, some with the location of their setting.
        let reported = snapshot.collect_diagnostics();
        let unreported = diagnostics.iter().filter(|error| reported.iter().all(|other| other.message != error.message));
        // A design that was just saved is displayed before the loader has read it.
        let has_design = !setup.list_labels(setup.screen_type.get_group_attribute()).is_empty();
        let current = reported.iter().filter(|entry| !(has_design && MISSING_DESIGN_CODES.contains(&&*entry.code)));
        diagnostics = unreported.chain(current).cloned().collect();
        if let Some(inputs) = snapshot.inputs.as_ref().filter(|_| !snapshot.is_stale) {
            // The hits of earlier tables are withheld until the new ones are fitted.
            let analysis = snapshot.analysis.iter().filter(|analysis| analysis.inputs.files == inputs.files);
            result_lines.extend(analysis.flat_map(|analysis| describe_hit_counts(snapshot, analysis)));
            result_lines.push(Line::new_plain(describe_screen(inputs)));
        }
    }
    let describe_all =
        |severity| diagnostics.iter().filter(move |entry| entry.severity == severity).map(describe_diagnostic);
    let lines = describe_all(Severity::Error).chain(describe_questions(setup)).chain(result_lines);
    lines.chain(describe_all(Severity::Warning)).collect()
}
