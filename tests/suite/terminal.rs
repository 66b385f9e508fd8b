//! Runs a process in a pseudo-terminal and parses its output. The benchmarks also use this module.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use rustix::event::{PollFd, PollFlags, Timespec};

const TEST_TIMEOUT: Duration = Duration::from_secs(120);
/// The escape sequence with which a program requests the cursor position.
pub const CURSOR_POSITION_QUERY: &str = "\x1b[6n";
/// A valid reply to [`CURSOR_POSITION_QUERY`].
pub const CURSOR_POSITION_REPLY: &str = "\x1b[1;1R";

/// A child process and its terminal. Dropping it kills the process.
pub struct Terminal {
    /// `None` after a hangup.
    master: Option<Pty>,
    pub child: Child,
    pub parser: vt100::Parser,
    /// Everything that the program has written.
    pub output_bytes: Vec<u8>,
}

fn to_non_zero(length: u16) -> NonZeroU16 {
    NonZeroU16::new(length).unwrap()
}

impl Terminal {
    pub fn start_program(directory: &Path, arguments: &[&str], size: [u16; 2]) -> Self {
        Self::start_with_environment(directory, arguments, size, &[])
    }

    /// Sets `SSH_CONNECTION`, so the workbench sends [`CURSOR_POSITION_QUERY`], to which the caller must reply.
    pub fn start_over_ssh(directory: &Path, size: [u16; 2]) -> Self {
        Self::start_with_environment(directory, &[], size, &[("SSH_CONNECTION", "a b c d")])
    }

    fn start_with_environment(
        directory: &Path,
        arguments: &[&str],
        size: [u16; 2],
        variables: &[(&str, &str)],
    ) -> Self {
        let command = Command::new(env!("CARGO_BIN_EXE_guidewatch")).args(arguments).env_clear();
        Self::spawn_command(command.envs(variables.iter().copied()), directory, size)
    }

    pub fn spawn_command(command: Command, directory: &Path, [column_count, row_count]: [u16; 2]) -> Self {
        let (master, slave) = pty_process::blocking::open().unwrap();
        master.resize(Size::new(row_count, column_count)).unwrap();
        let command = command.current_dir(directory).env("TERM", "xterm-256color").env("TMPDIR", directory);
        let child = command.spawn(slave).unwrap();
        Self {
            master: Some(master),
            child,
            parser: vt100::Parser::new(to_non_zero(row_count), to_non_zero(column_count), 0),
            output_bytes: Vec::new(),
        }
    }

    pub fn send_keys(&mut self, keys: &str) {
        self.master.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize_window(&mut self, [column_count, row_count]: [u16; 2]) {
        self.master.as_ref().unwrap().resize(Size::new(row_count, column_count)).unwrap();
        self.parser = vt100::Parser::new(to_non_zero(row_count), to_non_zero(column_count), 0);
    }

    /// Waits up to `timeout` for output and parses it. Returns whether there was any.
    pub fn read_output(&mut self, timeout: Duration) -> bool {
        let (master, mut buffer) = (self.master.as_mut().unwrap(), vec![0; 1 << 16]);
        let is_ready =
            rustix::event::poll(&mut [PollFd::new(master, PollFlags::IN)], Some(&Timespec::try_from(timeout).unwrap()))
                == Ok(1);
        let byte_count = if is_ready { master.read(&mut buffer).unwrap_or(0) } else { 0 };
        self.parser.process(&buffer[..byte_count]);
        self.output_bytes.extend(&buffer[..byte_count]);
        byte_count > 0
    }

    pub fn get_text(&self) -> String {
        self.parser.screen().contents()
    }

    #[track_caller]
    pub fn wait_until(&mut self, predicate: impl Fn(&str) -> bool) {
        let start = Instant::now();
        while !predicate(&self.get_text()) {
            assert!(
                start.elapsed() < TEST_TIMEOUT && self.child.try_wait().unwrap().is_none(),
                "the process exited or timed out before the condition held. Terminal contents:\n{}",
                self.get_text()
            );
            self.read_output(Duration::from_millis(100));
        }
    }

    #[track_caller]
    pub fn wait_for_text(&mut self, text: &str) {
        self.wait_until(|screen| screen.contains(text));
    }

    pub fn is_in_raw_mode(&self) -> bool {
        let modes = rustix::termios::tcgetattr(self.master.as_ref().unwrap()).unwrap();
        !modes.local_modes.contains(rustix::termios::LocalModes::ISIG)
    }

    pub fn get_foreground_group(&self) -> rustix::process::Pid {
        rustix::termios::tcgetpgrp(self.master.as_ref().unwrap()).unwrap()
    }

    pub fn hang_up(&mut self) {
        self.master = None;
    }

    /// Returns the exit code, or `None` if a signal terminated the process.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> Option<i32> {
        let start = Instant::now();
        loop {
            let status = self.child.try_wait().unwrap();
            while self.master.is_some() && self.read_output(Duration::from_millis(10)) {}
            if let Some(status) = status {
                return status.code();
            }
            assert!(start.elapsed() < TEST_TIMEOUT, "the process did not exit within {TEST_TIMEOUT:?}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Returns `field` of `/proc/PID/status`, such as `VmRSS`.
    pub fn read_memory_kilobytes(&self, field: &str) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        status
            .lines()
            .find(|line| line.starts_with(field))
            .and_then(|line| line.split_whitespace().nth(1)?.parse().ok())
            .unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
