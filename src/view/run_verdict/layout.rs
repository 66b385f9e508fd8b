//! Arranges the reasons of a verdict as lines, in full or as a summary.

use super::reasons::{ReasonText, describe_reasons};
use crate::model::text::format_count;
use crate::snapshot::ReadArrival;
use crate::stats::qc::{RunStatus, RunVerdict};
use crate::view::figure::{Line, StyleRole};

/// With more reasons that need attention, the summary omits the later ones.
const MAX_SUMMARY_REASONS: usize = 3;

/// Returns the style of text that reports `status`.
#[must_use]
pub fn get_run_status_style(status: RunStatus) -> StyleRole {
    match status {
        RunStatus::Go => StyleRole::Good,
        RunStatus::Pending => StyleRole::Accent,
        RunStatus::Warn => StyleRole::Warning,
        RunStatus::NoGo => StyleRole::Error,
    }
}

/// The first reason has the status of the run, in upper case. A later one that needs no action is only a note.
fn describe_reason(index: usize, reason: &ReasonText) -> Line {
    let (style, label) = match (index, reason.status) {
        (0, status) => (get_run_status_style(status), status.get_label().to_uppercase()),
        (_, RunStatus::Go) => (StyleRole::Faint, "note".to_owned()),
        (_, status) => (get_run_status_style(status), status.get_label().to_owned()),
    };
    Line::new(style, format!("{label}: {}", reason.message))
}

fn describe_action(reason: &ReasonText) -> Option<Line> {
    reason.action.as_ref().map(|action| Line::new_plain(format!("  {action}")))
}

/// Returns every reason, each followed by its action. `arrival` adds the remaining time of a live run.
#[must_use]
pub fn describe_verdict(verdict: &RunVerdict, arrival: Option<&ReadArrival>) -> Vec<Line> {
    let mut lines = Vec::new();
    for (index, reason) in describe_reasons(verdict, arrival).iter().enumerate() {
        lines.push(describe_reason(index, reason));
        lines.extend(describe_action(reason));
    }
    lines
}

/// Returns the first reason with its action, and the next reasons that need attention.
#[must_use]
pub fn build_verdict_summary(verdict: &RunVerdict, arrival: &ReadArrival) -> Vec<Line> {
    let reasons = describe_reasons(verdict, Some(arrival));
    let relevant_count = reasons.iter().filter(|reason| reason.status != RunStatus::Go).count().max(1);
    let shown_count = if relevant_count > MAX_SUMMARY_REASONS { MAX_SUMMARY_REASONS - 1 } else { relevant_count };
    let mut lines = Vec::new();
    for (index, reason) in reasons.iter().take(shown_count).enumerate() {
        lines.push(describe_reason(index, reason));
        lines.extend(describe_action(reason).filter(|_| index == 0));
    }
    if relevant_count > shown_count {
        let omitted = format_count(relevant_count - shown_count, "more reason");
        lines.push(Line::new(StyleRole::Faint, format!("{omitted} on the Verdict page")));
    }
    lines
}
