//! Terminal I/O: modes, keyboard input, signals and job control.

mod job_control;
mod keyboard;
mod session;

pub use job_control::{FOREGROUND_POLL_INTERVAL, SuspendScope, can_suspend};
pub use session::{Session, TerminalRequests};
