//! Configures the terminal, writes frames to it, and restores it on exit, suspend and panic.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;

use crossbeam_channel::Sender;
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture};
use crossterm::style::Print;
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use rustix::event::{PollFd, PollFlags};
use rustix::io::retry_on_intr;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

use super::job_control::{self, SuspendScope};
use super::keyboard;
use crate::tui::event::Event;

const BELL: char = '\x07';
const OUTPUT_BUFFER_BYTES: usize = 1 << 16;
/// The exit code that the Rust runtime uses after a panic in the main thread.
const PANIC_EXIT_CODE: i32 = 101;

/// The terminal operations that were requested since the last frame.
#[derive(Default)]
pub struct TerminalRequests {
    /// Text to copy to the clipboard with OSC 52.
    pub clipboard_text: Option<String>,
    /// Whether to write every cell, including those that are unchanged.
    pub needs_redraw: bool,
    pub rings_bell: bool,
    pub suspend_scope: Option<SuspendScope>,
    /// Whether SIGCONT arrived.
    pub has_resumed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum SessionState {
    /// The terminal is in raw mode and shows the alternate screen.
    Active,
    /// The terminal is restored, and SIGCONT has not arrived yet.
    Suspended,
    /// The terminal is restored, and is configured again once the process is in the foreground.
    AwaitingForeground,
}

/// Exclusive use of the terminal. Dropping the session restores the terminal.
pub struct Session {
    /// Never dropped: its `drop` prints on failure, which panics after a hangup.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    last_frame: Buffer,
    uses_mouse: bool,
    state: SessionState,
}

fn restore_terminal() {
    _ = execute!(io::stdout(), DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
    // In the background, the shell has set its own modes, and changing them would raise SIGTTOU.
    if !job_control::is_in_background() {
        _ = crossterm::terminal::disable_raw_mode();
    }
}

/// Makes a panic on any thread exit the process. Otherwise the workbench would keep showing outdated results.
fn install_panic_hook() {
    let previous_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic_info| {
        restore_terminal();
        previous_hook(panic_info);
        std::process::exit(PANIC_EXIT_CODE);
    }));
}

/// Starts the threads that report signals, input and a hangup to `event_sender`.
fn spawn_event_threads(mut signals: Signals, event_sender: &Sender<Event>) {
    let [signal_sender, input_sender, hangup_sender] = std::array::from_fn(|_| event_sender.clone());
    std::thread::spawn(move || {
        for signal in signals.forever() {
            _ = signal_sender.send(match signal {
                SIGTSTP => Event::Suspend,
                SIGCONT => Event::Resume,
                _ => Event::Quit,
            });
        }
    });
    std::thread::spawn(move || {
        _ = keyboard::forward_input(&input_sender);
        _ = input_sender.send(Event::Quit);
    });
    // crossterm's reader can busy-loop after a hangup, and a process under nohup receives no SIGHUP.
    std::thread::spawn(move || {
        _ = retry_on_intr(|| rustix::event::poll(&mut [PollFd::new(&io::stdin(), PollFlags::empty())], None));
        _ = hangup_sender.send(Event::Quit);
    });
}

impl Session {
    /// Configures the terminal, and starts sending its events to `event_sender`.
    pub fn start_session(uses_mouse: bool, event_sender: &Sender<Event>) -> io::Result<Self> {
        let signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT])?;
        install_panic_hook();
        let backend = CrosstermBackend::new(BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, io::stdout()));
        let mut session = Self {
            terminal: ManuallyDrop::new(Terminal::new(backend)?),
            last_frame: Buffer::empty(Rect::ZERO),
            uses_mouse,
            state: SessionState::AwaitingForeground,
        };
        session.configure_terminal()?;
        spawn_event_threads(signals, event_sender);
        Ok(session)
    }

    fn configure_terminal(&mut self) -> io::Result<()> {
        // In the background this blocks on SIGTTOU, so the modes saved below are never those of a shell's line editor.
        retry_on_intr(|| rustix::termios::tcdrain(io::stdin()))?;
        self.state = SessionState::Active;
        // crossterm skips `enable_raw_mode` while it holds saved modes, as it does after a restore in the background.
        crossterm::terminal::disable_raw_mode()?;
        crossterm::terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        if self.uses_mouse {
            execute!(io::stdout(), EnableMouseCapture)?;
        }
        Ok(())
    }

    fn release_terminal(&mut self, next_state: SessionState) {
        if std::mem::replace(&mut self.state, next_state) == SessionState::Active {
            restore_terminal();
        }
    }

    /// Restores the terminal and stops the processes in `scope`.
    pub fn suspend_process(&mut self, scope: SuspendScope) -> io::Result<()> {
        // A repeated Ctrl-Z that was queued before the stop must not suspend the resumed process.
        if scope == SuspendScope::ProcessGroup && self.state != SessionState::Active {
            return Ok(());
        }
        self.release_terminal(SessionState::Suspended);
        job_control::stop_processes(scope)
    }

    /// Also resets an active session: after SIGSTOP, which has no handler, the shell changed the modes and the screen.
    pub fn handle_resume(&mut self) {
        self.release_terminal(SessionState::AwaitingForeground);
    }

    /// Returns whether the process has resumed but has not configured the terminal again.
    pub fn is_awaiting_foreground(&self) -> bool {
        self.state == SessionState::AwaitingForeground
    }

    /// Writes the frame that `render_frame` produces. Writes nothing if the frame is unchanged, or if the process is
    /// suspended or in the background.
    pub fn draw_frame(&mut self, requests: TerminalRequests, render_frame: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        let has_regained_foreground = self.is_awaiting_foreground() && !job_control::is_in_background();
        if has_regained_foreground {
            self.configure_terminal()?;
        }
        if self.state != SessionState::Active {
            return Ok(());
        }
        // The keyboard thread writes cursor position queries, which must not be interleaved with a frame.
        let _stdout_lock = io::stdout().lock();
        if let Some(text) = requests.clipboard_text {
            execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?;
        }
        if requests.rings_bell {
            execute!(io::stdout(), Print(BELL))?;
        }
        let size = self.terminal.backend().size()?;
        let mut buffer = Buffer::empty(Rect::new(0, 0, size.width, size.height));
        render_frame(&mut buffer);
        if requests.needs_redraw || has_regained_foreground {
            self.terminal.resize(buffer.area)?;
        } else if buffer == self.last_frame {
            return Ok(());
        }
        self.terminal.draw(|frame| {
            // If the terminal was resized during rendering, the resize event triggers another frame.
            if frame.area() == buffer.area {
                frame.buffer_mut().clone_from(&buffer);
            }
        })?;
        self.last_frame = buffer;
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.release_terminal(SessionState::Suspended);
    }
}
