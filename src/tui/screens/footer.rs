//! The bottom row, with the prompt or the key hints.

use ratatui::style::Modifier;

use crate::tui::commands::Action;
use crate::tui::state::{Mode, Prompt, State};
use crate::tui::widgets::{RenderContext, measure_width};
use crate::view::figure::StyleRole;
use crate::view::setup::SetupField;
use crate::view::{ItemKey, Page, PageBody};

/// The width reserved for `q quit`, which is displayed even if other hints do not fit.
const QUIT_HINT_WIDTH: u16 = 7;

/// Draws the label, the input field with its caret, and the completions.
pub fn draw_prompt(context: &mut RenderContext, prompt: &Prompt) {
    let field_end = draw_input_field(context, &prompt.label, &prompt.input);
    context.draw_text(field_end + 3, 0, &prompt.completions.join("  "), StyleRole::Faint);
}

/// Draws `label`, and `input` with its caret, on the first row. Returns the column after the text.
pub fn draw_input_field(context: &mut RenderContext, label: &str, input: &tui_input::Input) -> u16 {
    let width = context.area.width;
    let field_x = context.draw_truncated_text(0, 0, label, width * 2 / 3, StyleRole::Accent);
    let scroll_offset = input.visual_scroll(usize::from(width.saturating_sub(field_x + 2)));
    let visible_text: String = input.value().chars().skip(scroll_offset).collect();
    let field_end = context.draw_text(field_x, 0, &visible_text, StyleRole::Plain);
    let caret_offset = input.visual_cursor().saturating_sub(scroll_offset).min(width.into()) as u16;
    if let Some(cell) = context.buffer.cell_mut((context.area.x + field_x + caret_offset, context.area.y)) {
        cell.modifier.insert(Modifier::REVERSED);
    }
    field_end
}

/// Draws the key and the name of the most relevant commands that fit.
pub fn draw_key_hints(context: &mut RenderContext, state: &State) {
    let (actions, available_width) = match state.mode {
        Mode::Help { .. } => (vec![Action::Back, Action::Down, Action::Up], context.area.width),
        _ => (list_relevant_actions(state), context.area.width.saturating_sub(QUIT_HINT_WIDTH)),
    };
    let mut x = 1;
    for action in actions {
        let command = action.get_command();
        let key_name = command.keys.split(' ').next().unwrap_or_default();
        let name = get_hint_name(state, action);
        if action == Action::Quit || x + measure_width(key_name) + measure_width(name) + 2 <= available_width {
            x = context.draw_text(x, 0, key_name, StyleRole::Accent);
            x = context.draw_text(x + 1, 0, name, StyleRole::Faint) + 2;
        }
    }
}

/// Returns the command's name, or what it does in the Setup view if that differs.
fn get_hint_name(state: &State, action: Action) -> &'static str {
    match (state.get_page(), action) {
        (Page::Setup, Action::Inspect) => "change",
        (Page::Setup, Action::NextPage) => "section",
        (Page::Setup, Action::Exclude) => "remove",
        (Page::Setup, Action::Filter) => "mark by name",
        _ => action.get_command().name,
    }
}

fn list_setup_actions(state: &State) -> Vec<Action> {
    let view = &state.views.setup;
    let can_accept = view.setup.as_ref().is_some_and(|setup| {
        setup.has_proposal()
            || setup.questions.iter().any(|question| SetupField::from_question(setup, question).is_some())
    });
    let mut actions = vec![Action::Help];
    actions.extend(can_accept.then_some(Action::Accept));
    actions.extend([Action::Inspect, Action::NextPage, Action::Undo]);
    if view.get_selected_row().is_some_and(|row| row.get_sample_name().is_some()) {
        actions.extend([Action::Mark, Action::Filter]);
    }
    actions.extend([Action::Exclude, Action::Search, Action::Quit]);
    actions
}

/// Returns the actions to suggest, in order of priority.
fn list_relevant_actions(state: &State) -> Vec<Action> {
    if *state.get_page() == Page::Setup {
        return list_setup_actions(state);
    }
    let selected_key = state.get_selected_key();
    let mut actions = vec![Action::Help];
    if selected_key.as_ref().is_some_and(|key| state.is_failed_sample(key)) {
        actions.push(Action::Keep);
    }
    actions.extend(list_page_actions(state));

    let pages = state.navigation.location.tab.list_pages(&state.snapshot);
    let has_other_pages = state.get_detail_key().is_none() && pages.len() > 1 && pages.contains(state.get_page());
    for (action, is_applicable) in [
        (Action::Back, state.navigation.has_history()),
        (Action::NextPage, has_other_pages),
        (Action::NextOutlier, Page::Outliers.is_available(&state.snapshot)),
        (Action::Exclude, selected_key.as_ref().is_some_and(ItemKey::is_excludable)),
        (Action::Export, true),
        (Action::Freeze, true),
        (Action::Command, true),
        (Action::Quit, true),
    ] {
        if is_applicable && !actions.contains(&action) {
            actions.push(action);
        }
    }
    actions
}

/// Returns the actions that are specific to the content of the main area.
fn list_page_actions(state: &State) -> &'static [Action] {
    if state.get_detail_key().is_some() {
        let has_curve = state.get_inspection().is_some_and(|inspection| inspection.initial_probe.is_some());
        return if has_curve { &[Action::ProbeLeft, Action::ProbeRight, Action::Down] } else { &[Action::Down] };
    }
    match state.get_built_page().map(|page| &*page.body) {
        Some(PageBody::Locus(_)) => &[Action::ZoomIn, Action::ZoomOut, Action::NextMatch, Action::Inspect],
        Some(PageBody::Table(..)) => match state.get_page() {
            Page::Outliers => &[Action::NextOutlier, Action::Exclude, Action::Undo, Action::Inspect],
            Page::Exclusions => &[Action::Undo, Action::Inspect, Action::Search],
            Page::StageRuns => &[Action::Search, Action::Filter, Action::Sort],
            _ => &[Action::Inspect, Action::Search, Action::Filter, Action::Sort],
        },
        Some(PageBody::Scatter(..)) => &[Action::Inspect, Action::Search, Action::Filter],
        Some(PageBody::Panels(_)) | None => &[Action::Down, Action::Export],
    }
}
