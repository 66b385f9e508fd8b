//! The event loop, which alternates between drawing a frame and handling events.

use std::io;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::app::App;
use super::appearance::Appearance;
use super::controller::ProjectCallbacks;
use super::event::Event;
use super::terminal::{FOREGROUND_POLL_INTERVAL, Session, TerminalRequests, can_suspend};
use crate::view::figure::{Line, StyleRole};

/// Timeout for a pending page build, during which no frame is drawn. This avoids a flicker of the previous page.
const PAGE_BUILD_TIMEOUT: Duration = Duration::from_millis(5);

/// Runs the workbench until the user quits or the terminal hangs up.
///
/// # Errors
///
/// Fails if the terminal cannot be configured or the process cannot be suspended.
pub fn run_workbench(
    appearance: Appearance,
    event_sender: Sender<Event>,
    event_receiver: &Receiver<Event>,
    callbacks: ProjectCallbacks,
) -> io::Result<()> {
    let mut session = Session::start_session(appearance.uses_mouse, &event_sender)?;
    let mut app = App::new(appearance, event_sender, callbacks);
    while app.is_running() {
        let requests = app.take_terminal_requests();
        apply_job_control(&mut session, &mut app, &requests)?;
        // A write error means that the terminal has hung up.
        if session.draw_frame(requests, |buffer| app.render_frame(buffer)).is_err() {
            break;
        }
        let timeout = if session.is_awaiting_foreground() { FOREGROUND_POLL_INTERVAL } else { Duration::MAX };
        match event_receiver.recv_timeout(timeout) {
            Ok(event) => app.handle_event(event),
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
        }
        handle_queued_events(&mut app, event_receiver);
    }
    drop(session);
    app.wait_for_exports();
    Ok(())
}

/// Handles every queued event before the next frame, so that frames do not accumulate on a slow connection.
fn handle_queued_events(app: &mut App, event_receiver: &Receiver<Event>) {
    for event in event_receiver.try_iter() {
        app.handle_event(event);
    }
    let deadline = Instant::now() + PAGE_BUILD_TIMEOUT;
    while app.has_pending_builds()
        && let Ok(event) = event_receiver.recv_deadline(deadline)
    {
        app.handle_event(event);
    }
}

/// Resumes or suspends `session` as `requests` specify.
fn apply_job_control(session: &mut Session, app: &mut App, requests: &TerminalRequests) -> io::Result<()> {
    if requests.has_resumed {
        session.handle_resume();
    }
    match requests.suspend_scope {
        Some(scope) if can_suspend() => session.suspend_process(scope)?,
        Some(_) => {
            let message = "Cannot suspend: this process was not started by a shell with job control";
            app.handle_event(Event::StatusMessage(Line::new(StyleRole::Faint, message)));
        }
        None => {}
    }
    Ok(())
}
