//! Reads terminal input, and limits the frame rate of a held key over SSH.

use std::io;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use crossterm::{cursor, event};

use super::job_control::{FOREGROUND_POLL_INTERVAL, is_in_background};
use crate::tui::commands::is_suspend_key;
use crate::tui::event::Event;

/// Two identical events within this interval are treated as a held key.
const KEY_REPEAT_INTERVAL: Duration = Duration::from_millis(150);

/// Reads only in the foreground: a read in the background raises SIGTTIN, which stops the process.
fn read_foreground_event() -> io::Result<event::Event> {
    loop {
        if is_in_background() {
            std::thread::sleep(FOREGROUND_POLL_INTERVAL);
        } else if event::poll(FOREGROUND_POLL_INTERVAL)? {
            return event::read();
        }
    }
}

/// Sends terminal input to `event_sender` until reading or sending fails.
///
/// SSH buffers megabytes, so writing a frame never blocks and frames would accumulate in the connection. A repeated key
/// therefore waits for the reply to a cursor position query, which proves that the terminal has processed all earlier
/// frames. Repeats that arrive meanwhile are sent as one batch and produce one frame.
pub fn forward_input(event_sender: &Sender<Event>) -> io::Result<()> {
    let mut uses_flow_control = std::env::var_os("SSH_CONNECTION").is_some();
    let mut has_received_reply = false;
    let mut previous_input = None;
    let mut previous_time = Instant::now();
    loop {
        let input = read_foreground_event()?;
        let is_repeat = previous_input.as_ref() == Some(&input) && previous_time.elapsed() < KEY_REPEAT_INTERVAL;
        // After a suspend, the shell would receive the terminal's reply.
        if uses_flow_control && is_repeat && !is_suspend_key(&input) {
            has_received_reply |= cursor::position().is_ok();
            // A terminal that ignores the first query is not queried again.
            uses_flow_control = has_received_reply;
        }
        let mut batch = vec![input];
        while event::poll(Duration::ZERO)? {
            batch.push(event::read()?);
        }
        previous_input = batch.last().cloned();
        previous_time = Instant::now();
        for input in batch {
            event_sender.send(Event::Terminal(input)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        }
    }
}
