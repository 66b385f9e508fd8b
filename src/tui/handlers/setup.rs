//! Opens the forms of the Setup view, sends their edits to be stored, and applies the responses.

use super::setup_cursor;
use crate::model::setup::{SetupEdit, SetupOutcome, SetupRequest, SetupResponse};
use crate::tui::commands::Action;
use crate::tui::state::{ChoiceList, ChoicePurpose, Mode, State};
use crate::view::Page;
use crate::view::figure::StyleRole;
use crate::view::setup::{FormStep, SetupField, build_form, resolve_answer};

/// Queues a request without waiting. Its response arrives as an event.
pub type SendSetupRequest<'a> = Box<dyn Fn(SetupRequest) + 'a>;

/// The workbench's end of the thread that reads and stores the setup.
pub struct SetupEditor<'a> {
    send_request: SendSetupRequest<'a>,
    is_watching: bool,
    /// Whether each saved edit is followed by the form of the next open question.
    is_asking_questions: bool,
    /// The last response, while a form that refers to the displayed setup is open.
    deferred_response: Option<SetupResponse>,
}

impl<'a> SetupEditor<'a> {
    pub fn new(send_request: SendSetupRequest<'a>) -> Self {
        Self { send_request, is_watching: false, is_asking_questions: false, deferred_response: None }
    }

    /// Returns whether a pending request may open a form, which must receive the keys that are typed meanwhile.
    pub fn is_asking_questions(&self) -> bool {
        self.is_asking_questions
    }

    /// Watches the files only while the view is open, and applies a deferred response once the form has closed.
    pub fn follow_state(&mut self, state: &mut State) {
        let is_visible = *state.get_page() == Page::Setup;
        match (std::mem::replace(&mut self.is_watching, is_visible), is_visible) {
            (false, true) => self.submit_request(state, SetupRequest::StartWatching),
            (true, false) => (self.send_request)(SetupRequest::StopWatching),
            _ => {}
        }
        if !matches!(state.mode, Mode::Choice(_)) {
            self.is_asking_questions &= is_visible && state.views.setup.pending_request_count > 0;
            if let Some(response) = self.deferred_response.take() {
                state.views.setup.replace_setup(response.setup);
            }
        }
    }

    fn submit_request(&self, state: &mut State, request: SetupRequest) {
        state.views.setup.pending_request_count += 1;
        (self.send_request)(request);
    }

    fn submit_edit(&self, state: &mut State, edit: SetupEdit) {
        if let Some(setup) = state.views.setup.setup.clone() {
            self.submit_request(state, SetupRequest::Edit(setup, edit));
        }
    }

    /// Applies `action` if the Setup view is open and has a use for it. Returns whether it did.
    pub fn handle_action(&mut self, state: &mut State, action: Action) -> bool {
        if *state.get_page() != Page::Setup {
            return false;
        }
        let save_error = state.views.setup.setup.as_ref().and_then(|setup| setup.save_error.clone());
        match (action, save_error) {
            (Action::Inspect | Action::Exclude | Action::Accept, Some(error)) => {
                state.set_status_message(StyleRole::Error, error.to_string());
            }
            (Action::Inspect, _) => match find_selected_field(state) {
                Some(field) => open_form(state, field),
                None => state.set_status_message(StyleRole::Faint, "This row has nothing to change"),
            },
            (Action::Exclude, _) => match find_selected_field(state).and_then(SetupField::build_removal) {
                Some(edit) => self.submit_edit(state, edit),
                None => state.set_status_message(StyleRole::Faint, "This row cannot be removed; Enter changes it"),
            },
            (Action::Accept, _) => self.accept_proposal(state),
            (Action::Undo, _) => self.submit_request(state, SetupRequest::Undo),
            (Action::Export | Action::Copy | Action::Sort | Action::ReverseSort | Action::Keep, _) => {
                state
                    .set_status_message(StyleRole::Faint, "That does not apply to Setup; `guidewatch check` prints it");
            }
            _ => return setup_cursor::handle_action(state, action),
        }
        true
    }

    fn accept_proposal(&mut self, state: &mut State) {
        self.is_asking_questions = true;
        if state.views.setup.setup.as_ref().is_some_and(|setup| setup.has_proposal()) {
            self.submit_edit(state, SetupEdit::AcceptProposal);
        } else if !open_next_question(state) {
            state.set_status_message(StyleRole::Faint, "Nothing is proposed; Enter changes the selected value");
        }
    }

    /// Applies the `answer` to `list`, or reopens the list with the reason that it is invalid.
    pub fn submit_answer(&mut self, state: &mut State, mut list: Box<ChoiceList>, answer: &str) {
        let Some(setup) = state.views.setup.setup.clone() else { return };
        match &list.purpose {
            ChoicePurpose::SetupRow => state.views.setup.select_row(answer.parse().unwrap_or_default()),
            ChoicePurpose::SampleMarks => setup_cursor::mark_matching_samples(state, answer),
            ChoicePurpose::SetupField(field) => match resolve_answer(&setup, field, answer) {
                Ok(FormStep::Edit(edit)) => self.submit_edit(state, edit),
                Ok(FormStep::Ask(field)) => open_form(state, field),
                Err(error) => {
                    list.error = Some(error.to_string());
                    state.mode = Mode::Choice(list);
                }
            },
        }
    }

    /// Displays the setup of `response`, and reports its outcome.
    pub fn apply_response(&mut self, state: &mut State, response: SetupResponse) {
        if response.outcome != SetupOutcome::Changed {
            state.views.setup.pending_request_count -= 1;
        } else if matches!(state.mode, Mode::Choice(_)) {
            self.deferred_response = Some(response);
            return;
        }
        let SetupResponse { setup, outcome } = response;
        // A new proposal is displayed before any of its questions is asked, because an answer would store it.
        let asks_next_question = self.is_asking_questions && !setup.has_proposal();
        state.views.setup.replace_setup(setup);
        let (style, message) = match outcome {
            SetupOutcome::Changed | SetupOutcome::Read => return,
            SetupOutcome::Saved(paths) if paths.is_empty() => (StyleRole::Faint, "Nothing changed".to_owned()),
            SetupOutcome::Saved(paths) => {
                state.views.setup.marked_samples.clear();
                if asks_next_question {
                    open_next_question(state);
                }
                (StyleRole::Good, format!("Saved {}; u undoes it", paths.join(", ")))
            }
            SetupOutcome::Reverted(paths) if paths.is_empty() => (StyleRole::Faint, "Nothing to undo".to_owned()),
            SetupOutcome::Reverted(paths) => (StyleRole::Good, format!("Reverted {}", paths.join(", "))),
            SetupOutcome::Failed(error) => (StyleRole::Error, error.to_string()),
        };
        state.set_status_message(style, message);
    }
}

/// Returns the field under the cursor. A sample's field applies to the marked samples, if there are any.
fn find_selected_field(state: &State) -> Option<SetupField> {
    let view = &state.views.setup;
    let mut field = view.get_selected_field()?.1.clone();
    if let SetupField::SampleLabel { sample_names, .. } = &mut field
        && !view.marked_samples.is_empty()
    {
        sample_names.clone_from(&view.marked_samples);
    }
    Some(field)
}

fn open_form(state: &mut State, field: SetupField) {
    if let Some(setup) = &state.views.setup.setup {
        let form = build_form(setup, &field);
        state.mode = Mode::Choice(Box::new(ChoiceList::new(ChoicePurpose::SetupField(field), form)));
    }
}

/// Opens the form of the first question that has one. Returns whether there is such a question.
fn open_next_question(state: &mut State) -> bool {
    let Some(setup) = &state.views.setup.setup else { return false };
    let field = setup.questions.iter().find_map(|question| SetupField::from_question(setup, question));
    field.map(|field| open_form(state, field)).is_some()
}
