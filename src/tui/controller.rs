//! Interprets input according to the mode, and dispatches each action to its handler.

use crossbeam_channel::Sender;
use crossterm::event::{Event as TerminalEvent, MouseEventKind};

use super::commands::{Action, format_key_name};
use super::event::Event;
use super::handlers::edits::{EditTable, ProjectEditor};
use super::handlers::export::{self, CheckExportPath, Exporter};
use super::handlers::prompt::{self, PromptSubmission};
use super::handlers::setup::{SendSetupRequest, SetupEditor};
use super::handlers::{choice_list, cursor, jump, locus, navigation, probe, query, refresh};
use super::state::{Mode, PromptKind, State};
use super::terminal::{SuspendScope, TerminalRequests};
use super::theme::Theme;
use crate::model::{Exclusion, Review};
use crate::view::ItemKey;
use crate::view::figure::StyleRole;

/// The operations on the project directory that the workbench delegates to its caller.
pub struct ProjectCallbacks<'a> {
    /// Adds and removes rows of the exclusions table, and returns the added rows that were not present.
    pub edit_exclusions: EditTable<'a, Exclusion>,
    /// Adds and removes rows of the reviews table, and returns the added rows that were not present.
    pub edit_reviews: EditTable<'a, Review>,
    /// Rejects an export path that is an input of the project, or that would become one.
    pub check_export_path: CheckExportPath,
    /// Queues a request to read or change the setup. Pass each response as an [`Event::Setup`].
    pub send_setup_request: SendSetupRequest<'a>,
}

/// Owns the state and the handlers that have side effects.
pub struct Controller<'a> {
    pub state: State,
    pub exporter: Exporter,
    pub terminal_requests: TerminalRequests,
    pub is_running: bool,
    pub setup_editor: SetupEditor<'a>,
    editor: ProjectEditor<'a>,
}

impl<'a> Controller<'a> {
    /// Export threads report their results to `event_sender`.
    pub fn new(state: State, callbacks: ProjectCallbacks<'a>, event_sender: Sender<Event>) -> Self {
        Self {
            state,
            exporter: Exporter::new(callbacks.check_export_path, event_sender),
            terminal_requests: TerminalRequests::default(),
            is_running: true,
            setup_editor: SetupEditor::new(callbacks.send_setup_request),
            editor: ProjectEditor::new(callbacks.edit_exclusions, callbacks.edit_reviews),
        }
    }

    /// Applies a key press, a paste or a mouse event.
    pub fn handle_input(&mut self, input: &TerminalEvent) {
        if input.is_key_release() {
            return;
        }
        match (&self.state.mode, input) {
            (Mode::Prompt(_), _) => {
                if let Some(submission) = prompt::edit_prompt(&mut self.state, input) {
                    self.submit_prompt(submission);
                }
            }
            (Mode::Choice(_), _) => {
                if let Some((list, answer)) = choice_list::edit_choice_list(&mut self.state, input) {
                    self.state.status_message = None;
                    self.setup_editor.submit_answer(&mut self.state, list, &answer);
                }
            }
            (_, TerminalEvent::Key(key)) => {
                self.state.is_initial_tab_pending = false;
                self.state.status_message = None;
                let key_name = format_key_name(*key);
                match Action::from_key_name(&key_name) {
                    Some(Action::SelectView) => self.dispatch_action(Action::SelectView, &key_name),
                    Some(action) => self.dispatch_action(action, ""),
                    None => {}
                }
            }
            (_, TerminalEvent::Mouse(mouse)) => match mouse.kind {
                MouseEventKind::ScrollUp => self.dispatch_action(Action::Up, ""),
                MouseEventKind::ScrollDown => self.dispatch_action(Action::Down, ""),
                _ => {}
            },
            _ => {}
        }
    }

    /// `argument` is the text after the command name at the `:` prompt, and is empty if there is none.
    fn dispatch_action(&mut self, action: Action, argument: &str) {
        if let Mode::Help { scroll_offset } = self.state.mode {
            // Any action that does not scroll closes the help.
            let next_offset = action.apply_to_offset(scroll_offset, self.state.visible_row_count);
            self.state.mode = next_offset.map_or(Mode::Browse, |scroll_offset| Mode::Help { scroll_offset });
        } else if !self.setup_editor.handle_action(&mut self.state, action)
            && !locus::handle_action(&mut self.state, action)
        {
            self.dispatch_page_action(action, argument);
        }
    }

    fn dispatch_page_action(&mut self, action: Action, argument: &str) {
        let state = &mut self.state;
        match action {
            Action::Up
            | Action::Down
            | Action::Left
            | Action::Right
            | Action::PageUp
            | Action::PageDown
            | Action::First
            | Action::Last => cursor::move_cursor(state, action),
            Action::NextView => navigation::cycle_tab(state, 1),
            Action::PreviousView => navigation::cycle_tab(state, -1),
            Action::SelectView => navigation::open_named_tab(state, argument),
            Action::NextPage => navigation::cycle_page(state, 1),
            Action::PreviousPage => navigation::cycle_page(state, -1),
            Action::SelectContrast => navigation::select_contrast(state, argument),
            Action::Inspect => navigation::open_selected_item(state),
            Action::Back => navigation::go_back(state),
            Action::NextOutlier => navigation::step_through_outliers(state, 1),
            Action::PreviousOutlier => navigation::step_through_outliers(state, -1),
            Action::Sort => query::sort_table(state, argument, false),
            Action::ReverseSort => query::sort_table(state, argument, true),
            Action::NextMatch => query::go_to_match(state, query::MatchTarget::Next),
            Action::PreviousMatch => query::go_to_match(state, query::MatchTarget::Previous),
            // Without a table there are no rows to query, so the text is interpreted as a name to jump to.
            Action::Search | Action::Filter if state.get_table().is_none() => {
                self.request_text(PromptKind::Command, argument);
            }
            Action::Search => self.request_text(PromptKind::Search, argument),
            Action::Filter => self.request_text(PromptKind::Filter, argument),
            Action::Command => self.request_text(PromptKind::Command, argument),
            Action::Export => self.request_text(PromptKind::ExportPath, argument),
            Action::Exclude => self.request_exclusion_reason(argument),
            Action::ZoomIn | Action::ZoomOut => {
                state.set_status_message(StyleRole::Faint, "Zoom applies only to the Locus view");
            }
            Action::ProbeLeft => probe::move_probe(state, -1.0),
            Action::ProbeRight => probe::move_probe(state, 1.0),
            Action::ProbeOff => state.views.inspector.probe = None,
            Action::ToggleInspector => state.views.inspector.is_visible = !state.views.inspector.is_visible,
            Action::Mark => cursor::toggle_mark(state),
            Action::Keep => self.editor.keep_samples(state, argument),
            Action::Accept => {
                state.set_status_message(StyleRole::Faint, "Only the Setup view has a proposal to accept");
            }
            Action::Undo => self.editor.undo_edit(state),
            Action::Freeze => refresh::toggle_freeze(state),
            Action::Copy => self.terminal_requests.clipboard_text = export::copy_selected_row(state),
            Action::SetTheme => match Theme::load_by_name(argument) {
                Ok(theme) => state.appearance.theme = theme,
                Err(error) => state.set_status_message(StyleRole::Error, error.to_string()),
            },
            Action::ToggleAscii => state.appearance.is_ascii = !state.appearance.is_ascii,
            Action::Redraw => self.terminal_requests.needs_redraw = true,
            Action::Suspend => self.terminal_requests.suspend_scope = Some(SuspendScope::ProcessGroup),
            Action::Help => state.mode = Mode::Help { scroll_offset: 0 },
            Action::Quit => self.is_running = false,
        }
    }

    fn request_exclusion_reason(&mut self, argument: &str) {
        let mut keys = self.state.list_marked_or_selected_keys();
        keys.retain(ItemKey::is_excludable);
        if keys.is_empty() {
            let message = "Select a guide or a sample to exclude; Enter lists the guides of a target";
            self.state.set_status_message(StyleRole::Warning, message);
        } else {
            self.request_text(PromptKind::ExclusionReason(keys), argument);
        }
    }

    /// Opens a prompt, unless `argument` already provides the text.
    fn request_text(&mut self, kind: PromptKind, argument: &str) {
        if argument.is_empty() {
            prompt::open_prompt(&mut self.state, kind);
        } else {
            self.submit_prompt(PromptSubmission { kind, text: argument.to_owned() });
        }
    }

    fn submit_prompt(&mut self, PromptSubmission { kind, text }: PromptSubmission) {
        match kind {
            PromptKind::Search => query::set_search(&mut self.state, text),
            PromptKind::Filter => query::set_filter(&mut self.state, text),
            PromptKind::ExclusionReason(keys) => self.editor.exclude_items(&mut self.state, &keys, &text),
            PromptKind::ExportPath | PromptKind::Command if text.is_empty() => {}
            PromptKind::ExportPath => self.exporter.start_export(&self.state, &text),
            PromptKind::Command => {
                let (command_name, argument) = text.split_once(' ').unwrap_or((&text, ""));
                match Action::from_command_name(command_name) {
                    Some(action) => self.dispatch_action(action, argument.trim()),
                    None => jump::jump_to_name(&mut self.state, &text),
                }
            }
        }
    }
}
