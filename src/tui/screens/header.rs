//! The top row, with the project name, the tabs, the verdict and the engine status, and the alert below it.

use crate::model::Severity;
use crate::tui::state::State;
use crate::tui::widgets::{RenderContext, measure_width};
use crate::view::figure::{Line, StyleRole};
use crate::view::format::format_time_of_day;
use crate::view::run_verdict::get_run_status_style;
use crate::view::{Page, Tab, overview};

/// The spare width from which the project name is displayed.
const MIN_PROJECT_NAME_WIDTH: u16 = 8;
/// The most width that the project name takes, including its margins.
const MAX_PROJECT_NAME_WIDTH: u16 = 30;
/// The width of the longest status, `● provisional`.
const MAX_STATUS_WIDTH: u16 = 13;

fn get_engine_status(state: &State) -> (StyleRole, &'static str) {
    let snapshot = &state.snapshot;
    if state.pending_snapshot.is_some() {
        (StyleRole::Warning, "● frozen")
    } else if snapshot.is_stale {
        (StyleRole::Error, "● stale")
    } else if snapshot.is_provisional() {
        (StyleRole::Warning, "● provisional")
    } else if snapshot.is_busy {
        (StyleRole::Accent, "● working")
    } else if snapshot.is_follower {
        (StyleRole::Accent, "● following")
    } else if snapshot.analysis.is_none() {
        (StyleRole::Warning, "● waiting")
    } else {
        (StyleRole::Good, "● live")
    }
}

/// Draws the top row. As the width decreases, it omits the project name, the time, then the titles of inactive tabs.
/// The verdict is never omitted, so it may truncate the status.
pub fn draw_header(context: &mut RenderContext, state: &State) {
    let (theme, width) = (context.theme, context.area.width);
    let (tabs, current_tab) = (state.list_available_tabs(), state.navigation.location.tab);
    let has_problems = state.snapshot.collect_diagnostics().iter().any(|entry| entry.severity != Severity::Notice);
    let format_tab = |tab: Tab, includes_title: bool| {
        let (number, marker) = (tab as u8, if tab == Tab::Activity && has_problems { "!" } else { "" });
        if includes_title { format!("{number} {}{marker}", tab.get_title()) } else { format!("{number}{marker}") }
    };
    let (status_role, status) = get_engine_status(state);
    // The time of day, unlike an age, does not change, so an idle workbench writes nothing to the terminal.
    let status_with_time = match &state.snapshot.analysis {
        Some(analysis) => format!("{status} {}", format_time_of_day(analysis.time)),
        None => status.to_owned(),
    };
    let (verdict_role, verdict) = state.snapshot.get_verdict().map_or_default(|verdict| {
        (get_run_status_style(verdict.status), format!("{} ", verdict.status.get_label().to_uppercase()))
    });
    let verdict_width = measure_width(&verdict);
    let tabs_width: u16 = tabs.iter().map(|&tab| measure_width(&format_tab(tab, true)) + 1).sum();
    let spare_width = width.checked_sub(tabs_width + verdict_width + measure_width(&status_with_time));

    let mut x = 0;
    if let Some(spare_width @ MIN_PROJECT_NAME_WIDTH..) = spare_width {
        let max_width = spare_width.min(MAX_PROJECT_NAME_WIDTH) - 3;
        x = context.draw_styled_text(1, 0, &state.snapshot.name, max_width, theme.heading.0) + 1;
    }
    let padding = if spare_width.is_some_and(|spare_width| spare_width >= x + tabs.len() as u16) { " " } else { "" };
    let fits_all_titles = width >= tabs_width + MAX_STATUS_WIDTH;
    for tab in tabs {
        let style = if tab == current_tab { theme.tab.0 } else { theme.get_style(StyleRole::Faint) };
        let label = format_tab(tab, fits_all_titles || tab == current_tab);
        x = context.draw_styled_text(x, 0, &format!("{padding}{label} "), u16::MAX, style);
    }
    let status = if spare_width.is_some() { &status_with_time } else { status };
    let verdict_x = width.saturating_sub(verdict_width + measure_width(status)).max(x);
    context.draw_text(verdict_x, 0, &verdict, verdict_role);
    let status_x = verdict_x + verdict_width;
    context.draw_styled_text(status_x, 0, status, width.saturating_sub(status_x), theme.get_style(status_role));
}

/// Returns the first error or else the failed samples, unless the current page already lists them.
pub fn find_alert(state: &State) -> Option<Line> {
    if matches!(state.get_page(), Page::Samples | Page::Verdict | Page::Setup | Page::StageRuns | Page::Problems) {
        return None;
    }
    match state.snapshot.collect_diagnostics().iter().find(|diagnostic| diagnostic.is_error()) {
        Some(error) => Some(Line::new(StyleRole::Error, error.to_string())),
        None => overview::describe_qc_failures(state.snapshot.inputs.as_ref()?),
    }
}
