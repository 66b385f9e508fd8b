//! Opens and edits the prompt, and completes commands.

use crossterm::event::{Event as TerminalEvent, KeyCode};
use tui_input::InputRequest;
use tui_input::backend::crossterm::EventHandler;

use super::edits::summarize_names;
use super::export::suggest_file_name;
use crate::tui::commands::{Action, COMMANDS};
use crate::tui::state::{Mode, Prompt, PromptKind, State};
use crate::tui::theme::list_built_in_themes;

const MAX_COMPLETION_COUNT: usize = 30;
const MAX_PASTED_CHARACTER_COUNT: usize = 1000;

/// The text that the user confirmed with Enter.
pub struct PromptSubmission {
    pub kind: PromptKind,
    pub text: String,
}

/// Switches to prompt mode, with the default text for `kind`.
pub fn open_prompt(state: &mut State, kind: PromptKind) {
    let (label, initial_text) = match &kind {
        PromptKind::Search => ("/".to_owned(), String::new()),
        PromptKind::Filter => ("&".to_owned(), state.get_table_state().query.filter.clone()),
        PromptKind::Command => (":".to_owned(), String::new()),
        PromptKind::ExportPath => ("Save as: ".to_owned(), suggest_file_name(state)),
        PromptKind::ExclusionReason(keys) => {
            (format!("Exclude {}, reason: ", summarize_names(keys.iter().map(|key| &key.name))), String::new())
        }
    };
    state.mode = Mode::Prompt(Prompt { kind, label, input: initial_text.into(), completions: Vec::new() });
}

/// Applies `input` to the open prompt. Esc and Enter close it, and Enter returns its text.
pub fn edit_prompt(state: &mut State, input: &TerminalEvent) -> Option<PromptSubmission> {
    let Mode::Prompt(mut prompt) = std::mem::replace(&mut state.mode, Mode::Browse) else { return None };
    match input.as_key_event().map(|key| key.code) {
        Some(KeyCode::Esc) => return None,
        Some(KeyCode::Enter) => {
            return Some(PromptSubmission { kind: prompt.kind, text: prompt.input.value().trim().to_owned() });
        }
        Some(KeyCode::Tab) if !prompt.completions.is_empty() => {
            prompt.input = prompt.completions[0].clone().into();
            prompt.completions.rotate_left(1);
        }
        _ => {
            edit_input_field(&mut prompt.input, input);
            if prompt.kind == PromptKind::Command {
                prompt.completions = list_completions(state, prompt.input.value());
            }
        }
    }
    state.mode = Mode::Prompt(prompt);
    None
}

/// Applies a key press or a paste to `field`.
pub fn edit_input_field(field: &mut tui_input::Input, input: &TerminalEvent) {
    if let TerminalEvent::Paste(text) = input {
        for character in text.chars().filter(|character| !character.is_control()).take(MAX_PASTED_CHARACTER_COUNT) {
            field.handle(InputRequest::InsertChar(character));
        }
    } else {
        field.handle_event(input);
    }
}

fn has_prefix_ignoring_case(text: &str, prefix: &str) -> bool {
    text.as_bytes().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
}

/// Completes the first word of `text` to a command or a target name, and the remainder to an argument.
fn list_completions(state: &State, text: &str) -> Vec<String> {
    if let Some((command_name, argument_prefix)) = text.split_once(' ') {
        let arguments = Action::from_command_name(command_name).map_or_default(|action| list_arguments(state, action));
        let matches = arguments.iter().filter(|argument| has_prefix_ignoring_case(argument, argument_prefix));
        return matches.map(|argument| format!("{command_name} {argument}")).collect();
    }
    let target_names = state.snapshot.analysis.iter().flat_map(|analysis| analysis.get_guides().targets.names.iter());
    let names = COMMANDS.iter().map(|command| command.name).chain(target_names);
    names.filter(|name| has_prefix_ignoring_case(name, text)).take(MAX_COMPLETION_COUNT).map(str::to_owned).collect()
}

fn list_arguments(state: &State, action: Action) -> Vec<String> {
    match action {
        Action::SetTheme => list_built_in_themes().map(str::to_owned).collect(),
        Action::SelectView => state.list_available_tabs().into_iter().map(|tab| tab.get_title().to_owned()).collect(),
        Action::SelectContrast => state.list_contrast_ids().iter().map(ToString::to_string).collect(),
        Action::Sort | Action::ReverseSort => {
            state.get_table().iter().flat_map(|table| &table.columns).map(|column| column.name.clone()).collect()
        }
        _ => Vec::new(),
    }
}
