//! Routes events to the controller, and requests the page and the inspection that the state needs.

use std::collections::VecDeque;

use crossbeam_channel::Sender;
use crossterm::event::Event as TerminalEvent;
use ratatui::buffer::Buffer;

use super::appearance::Appearance;
use super::commands::{Action, is_interrupt_key, is_suspend_key};
use super::controller::{Controller, ProjectCallbacks};
use super::event::Event;
use super::handlers::refresh;
use super::page_builder::{BuildResult, PageBuilder};
use super::screens;
use super::state::{Mode, State};
use super::terminal::{SuspendScope, TerminalRequests};
use crate::view::Page;

/// The workbench without a terminal: it consumes events and renders frames into a buffer.
pub struct App<'a> {
    controller: Controller<'a>,
    page_builder: PageBuilder,
    /// Input that waits for the page on which it operates.
    input_queue: VecDeque<TerminalEvent>,
    /// Whether the newest verdict is no-go, even while the display is frozen or stale.
    is_no_go: bool,
}

impl<'a> App<'a> {
    /// Starts the worker threads, which report to `event_sender`. Pass those events to [`Self::handle_event`].
    #[must_use]
    pub fn new(appearance: Appearance, event_sender: Sender<Event>, callbacks: ProjectCallbacks<'a>) -> Self {
        let build_sender = event_sender.clone();
        let mut app = Self {
            controller: Controller::new(State::new(appearance), callbacks, event_sender),
            page_builder: PageBuilder::new(move |result| _ = build_sender.send(Event::Built(Box::new(result)))),
            input_queue: VecDeque::new(),
            is_no_go: false,
        };
        app.request_builds();
        app
    }

    /// Returns false after a quit command or a termination signal.
    #[must_use]
    pub fn is_running(&self) -> bool {
        self.controller.is_running
    }

    /// Returns whether a requested page, inspection or setup has not arrived yet.
    #[must_use]
    pub fn has_pending_builds(&self) -> bool {
        let state = &self.controller.state;
        state.views.setup.pending_request_count > 0
            || self.page_builder.has_pending_builds(state.built_page.as_ref(), state.built_inspection.as_ref())
    }

    /// Blocks until every export thread has finished.
    pub fn wait_for_exports(&mut self) {
        self.controller.exporter.wait_for_exports();
    }

    /// Renders the current state into `buffer`, and records the resulting scroll offsets and sizes.
    pub fn render_frame(&mut self, buffer: &mut Buffer) {
        if let Some(viewport) = screens::render_frame(&self.controller.state, buffer) {
            self.controller.state.apply_viewport(viewport);
        }
    }

    /// Returns and clears the operations that are pending on the terminal.
    pub(super) fn take_terminal_requests(&mut self) -> TerminalRequests {
        std::mem::take(&mut self.controller.terminal_requests)
    }

    /// Applies `event`, then any queued input whose page is now available.
    pub fn handle_event(&mut self, event: Event) {
        let Controller { state, terminal_requests, is_running, setup_editor, .. } = &mut self.controller;
        match event {
            Event::Quit => *is_running = false,
            Event::Terminal(input) if is_interrupt_key(&input) => *is_running = false,
            Event::Terminal(input) if is_suspend_key(&input) => {
                terminal_requests.suspend_scope = Some(SuspendScope::ProcessGroup);
            }
            Event::Terminal(TerminalEvent::Resize(..)) => terminal_requests.needs_redraw = true,
            Event::Terminal(input) => self.input_queue.push_back(input),
            Event::Suspend => terminal_requests.suspend_scope = Some(SuspendScope::Process),
            Event::Resume => {
                terminal_requests.suspend_scope = None;
                terminal_requests.has_resumed = true;
            }
            Event::Snapshot(snapshot) => {
                if let Some(verdict) = snapshot.get_verdict() {
                    let was_no_go = std::mem::replace(&mut self.is_no_go, verdict.status.is_no_go());
                    terminal_requests.rings_bell |= self.is_no_go && !was_no_go;
                }
                refresh::receive_snapshot(state, snapshot);
            }
            Event::Built(result) => match *result {
                BuildResult::Page(page) => refresh::apply_built_page(state, page),
                BuildResult::Inspection(inspection) => state.built_inspection = Some(inspection),
            },
            Event::Setup(response) => setup_editor.apply_response(state, response),
            Event::StatusMessage(message) => state.status_message = Some(message),
        }
        self.request_builds();
        while let Some(input) = self.pop_ready_input() {
            self.controller.handle_input(&input);
            self.request_builds();
        }
    }

    /// Holds back input that operates on rows until the requested rows arrive. Otherwise `x` could exclude a guide of
    /// the previous page or sort order.
    fn pop_ready_input(&mut self) -> Option<TerminalEvent> {
        let state = &self.controller.state;
        let is_setup_pending = *state.get_page() == Page::Setup && state.views.setup.pending_request_count > 0;
        let is_ready = !matches!(state.mode, Mode::Browse) || (state.has_requested_rows() && !is_setup_pending);
        let ignores_rows = |action: Action| match action {
            // In Setup, this moves the cursor.
            Action::NextPage => !is_setup_pending,
            // A digit may begin the answer to the next question.
            Action::SelectView => !self.controller.setup_editor.is_asking_questions(),
            action => action.ignores_rows(),
        };
        self.input_queue.pop_front_if(|input| is_ready || Action::from_input(input).is_some_and(ignores_rows))
    }

    fn request_builds(&mut self) {
        self.controller.setup_editor.follow_state(&mut self.controller.state);
        self.page_builder.request_page(self.controller.state.build_page_request());
        self.page_builder.request_inspection(self.controller.state.build_inspection_request());
    }
}
