//! The events that other threads send to the user interface.

use std::sync::Arc;

use super::page_builder::BuildResult;
use crate::model::setup::SetupResponse;
use crate::snapshot::Snapshot;
use crate::view::figure::Line;

/// An input to the event loop.
pub enum Event {
    /// A key press, a paste, a mouse event or a resize.
    Terminal(crossterm::event::Event),
    /// The engine published a snapshot.
    Snapshot(Arc<Snapshot>),
    /// A worker thread built a page or an inspection.
    Built(Box<BuildResult>),
    /// The setup was read, after a request or a change on disk.
    Setup(SetupResponse),
    /// A background task finished, with this status message.
    StatusMessage(Line),
    /// SIGTSTP arrived.
    Suspend,
    /// SIGCONT arrived.
    Resume,
    /// A termination signal arrived, or the terminal hung up.
    Quit,
}
