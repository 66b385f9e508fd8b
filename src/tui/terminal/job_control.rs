//! Queries the shell's job control state, and stops the process.

use std::io;
use std::time::Duration;

use nix::unistd::{getpgrp, getsid, tcgetpgrp};
use rustix::process::{Signal, getpid, kill_current_process_group, kill_process};

/// No signal reports `fg` after `bg`, so the terminal's foreground process group is polled.
pub const FOREGROUND_POLL_INTERVAL: Duration = Duration::from_millis(200);

/// The processes that a suspend stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SuspendScope {
    /// For SIGTSTP, whose sender chose the recipients.
    Process,
    /// For Ctrl-Z: the shell regains the terminal only if a wrapper script stops too.
    ProcessGroup,
}

/// Returns false in the session leader's process group, as under `ssh -t HOST guidewatch`: no shell could resume it.
pub fn can_suspend() -> bool {
    getsid(None).is_ok_and(|session_id| session_id != getpgrp())
}

/// Returns whether another process group owns the terminal.
pub fn is_in_background() -> bool {
    tcgetpgrp(io::stdin()).is_ok_and(|foreground_group| foreground_group != getpgrp())
}

/// Sends SIGSTOP, because SIGTSTP has a handler.
pub fn stop_processes(scope: SuspendScope) -> io::Result<()> {
    match scope {
        SuspendScope::Process => Ok(kill_process(getpid(), Signal::STOP)?),
        SuspendScope::ProcessGroup => Ok(kill_current_process_group(Signal::STOP)?),
    }
}
