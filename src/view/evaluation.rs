//! The evaluation criteria of the MAUDE paper for one sorting screen, as text.

use super::figure::{Line, StyleRole};
use super::format::{format_decimal, format_integer, format_probability};
use super::locus::parse_interval;
use crate::model::text::{format_count, format_name_list};
use crate::model::{GenomicInterval, Guides};
use crate::snapshot::{ContrastResults, GuideScoring};

/// Returns whether each guide is named by one of `entries`, and the entries that name no guide. An entry is a target
/// name, a guide id or an interval, tried in that order.
#[must_use]
pub fn mark_positive_guides<'a>(guides: &Guides, entries: &'a [String]) -> (Vec<bool>, Vec<&'a String>) {
    let mut is_positive = vec![false; guides.len()];
    let mut unmatched_entries = Vec::new();
    for entry in entries {
        let members = find_named_guides(guides, entry);
        if members.is_empty() {
            unmatched_entries.push(entry);
        }
        for guide in members {
            is_positive[guide as usize] = true;
        }
    }
    (is_positive, unmatched_entries)
}

fn find_named_guides(guides: &Guides, entry: &str) -> Vec<u32> {
    if let Some(target) = guides.targets.names.find_index(entry) {
        guides.targets.guide_groups[target].to_vec()
    } else if let Some(guide) = guides.ids.find_index(entry) {
        vec![guide as u32]
    } else {
        parse_interval(entry, guides).map_or_default(|interval| guides.find_in_interval(interval).to_vec())
    }
}

fn get_scoring_label(scoring: GuideScoring) -> &'static str {
    match scoring {
        GuideScoring::HighOverUnsorted => "log(high/unsorted)",
        GuideScoring::HighOverLow => "log(high/low)",
        GuideScoring::MaudeZ => "MAUDE Z",
        GuideScoring::GuideEffect => "guide effect",
    }
}

fn format_row(method: &str, [correlation, adjacent_auroc, positive_auroc]: [impl std::fmt::Display; 3]) -> String {
    format!("{method:<20}{correlation:>12}{adjacent_auroc:>16}{positive_auroc:>16}")
}

/// Returns a table of the criteria for `screen` with the known `positives`, then its proximity to each track.
#[must_use]
pub fn describe_evaluation(screen: &ContrastResults, positives: &[String]) -> Vec<Line> {
    let (is_positive, unmatched_entries) = mark_positive_guides(screen.get_guides(), positives);
    let header = format_row("method", ["replicate r", "adjacent AUROC", "positive AUROC"]);
    let mut lines = vec![Line::new(StyleRole::Accent, header)];
    for (scoring, criteria) in screen.evaluate_scorings(&is_positive) {
        let values = [criteria.replicate_correlation, criteria.adjacent_auroc, criteria.positive_auroc];
        lines.push(Line::new_plain(format_row(
            get_scoring_label(scoring),
            values.map(|value| format_decimal(value, 3)),
        )));
    }
    lines.push(Line::new_plain(""));
    lines.push(Line::new(
        StyleRole::Faint,
        "Higher is better, and an AUROC of 0.5 is chance. Adjacent: neighbouring against random pairs of guides. \
         Positive: known positives against other guides.",
    ));
    if positives.is_empty() {
        lines.push(Line::new(
            StyleRole::Faint,
            "Name a known region, element or guide in `positives` under [evaluate] for the last column.",
        ));
    } else if !unmatched_entries.is_empty() {
        lines.push(Line::new(StyleRole::Warning, format!("No guide matches {}.", format_name_list(unmatched_entries))));
    }
    lines.extend(describe_track_proximity(screen));
    lines
}

fn describe_track_proximity(screen: &ContrastResults) -> Vec<Line> {
    let (mut activating, mut repressing) = (Vec::<GenomicInterval>::new(), Vec::new());
    for (interval, mean_z) in screen.list_reproducible_windows() {
        if mean_z > 0.0 { &mut activating } else { &mut repressing }.push(interval);
    }
    let mut lines = Vec::new();
    for track in &screen.get_project().tracks {
        for (noun, windows) in [("activating window", &activating), ("repressing window", &repressing)] {
            let Some(test) = screen.test_track_proximity(windows, track) else { continue };
            let [observed, random] = [test.observed_distance, test.random_distance].map(format_integer);
            lines.push(Line::new_plain(""));
            lines.push(Line::new_plain(format!(
                "{}: typically {observed} bp from `{}`, against {random} bp at random (p = {}).",
                format_count(test.window_count, noun),
                track.name,
                format_probability(test.p_value)
            )));
        }
    }
    lines
}
