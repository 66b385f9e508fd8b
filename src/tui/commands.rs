//! The command table, which defines the key bindings, the footer, the help, the `:` prompt and `docs/keys.md`.

use crossterm::event::{Event as TerminalEvent, KeyCode, KeyEvent, KeyModifiers};

/// An operation that a key or a command triggers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "`COMMANDS` describes each variant")]
pub enum Action {
    Up,
    Down,
    Left,
    Right,
    PageUp,
    PageDown,
    First,
    Last,
    NextView,
    PreviousView,
    SelectView,
    NextPage,
    PreviousPage,
    SelectContrast,
    Inspect,
    Back,
    Sort,
    ReverseSort,
    Search,
    NextMatch,
    PreviousMatch,
    Filter,
    Command,
    ZoomIn,
    ZoomOut,
    ProbeLeft,
    ProbeRight,
    ProbeOff,
    ToggleInspector,
    NextOutlier,
    PreviousOutlier,
    Mark,
    Exclude,
    Keep,
    Accept,
    Undo,
    Freeze,
    Copy,
    Export,
    SetTheme,
    ToggleAscii,
    Redraw,
    Suspend,
    Help,
    Quit,
}

/// A row of the command table.
pub struct Command {
    /// The operation to perform.
    pub action: Action,
    /// The name that the `:` prompt accepts.
    pub name: &'static str,
    /// The names of the bound keys, separated by spaces.
    pub keys: &'static str,
    /// A one-line description.
    pub help: &'static str,
}

const fn define_command(action: Action, name: &'static str, keys: &'static str, help: &'static str) -> Command {
    Command { action, name, keys, help }
}

/// Every command, in the order that the help lists them.
#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    define_command(Action::Up, "up", "k Up", "Move up; in Locus, to the previous guide"),
    define_command(Action::Down, "down", "j Down", "Move down; in Locus, to the next guide"),
    define_command(Action::Left, "left", "h Left", "Move left; on a full-screen guide, move the probe"),
    define_command(Action::Right, "right", "l Right", "Move right; on a full-screen guide, move the probe"),
    define_command(Action::PageUp, "page-up", "PgUp Ctrl-b", "Scroll up one page; in Locus, pan left"),
    define_command(Action::PageDown, "page-down", "PgDn Ctrl-f", "Scroll down one page; in Locus, pan right"),
    define_command(Action::First, "first", "g Home", "Go to the start"),
    define_command(Action::Last, "last", "G End", "Go to the end"),
    define_command(Action::NextView, "next-view", "Tab", "Go to the next view"),
    define_command(Action::PreviousView, "previous-view", "Shift-Tab", "Go to the previous view"),
    define_command(Action::SelectView, "view", "1 2 3 4 5 6 7 8", "Go to the view with that number"),
    define_command(Action::NextPage, "page", "v", "Go to the next page of the view or of the inspector; in Setup, to the next section"),
    define_command(Action::PreviousPage, "previous-page", "V", "Go to the previous page"),
    define_command(Action::SelectContrast, "contrast", "c", "Select the next screen, condition or contrast"),
    define_command(Action::Inspect, "inspect", "Enter", "Open the row: a hit's guides, a guide, then its locus; in Setup, change the value"),
    define_command(Action::Back, "back", "Esc Backspace", "Go back, or clear the search, the filter and the marks"),
    define_command(Action::Sort, "sort", "s", "Sort by the selected column"),
    define_command(Action::ReverseSort, "reverse", "S", "Sort in the reverse order"),
    define_command(Action::Search, "search", "/", "Search the table"),
    define_command(Action::NextMatch, "next", "n", "Go to the next match; in Locus, to the next region"),
    define_command(Action::PreviousMatch, "previous", "N", "Go to the previous match or region"),
    define_command(Action::Filter, "filter", "&", "Filter the rows, as in FDR<0.05 effect>0 !control; in Setup, mark samples by name"),
    define_command(Action::Command, "command", ":", "Enter a command, a name or an interval such as chr12:9,912,000-9,914,000"),
    define_command(Action::ZoomIn, "zoom-in", "+ =", "Zoom in on the locus"),
    define_command(Action::ZoomOut, "zoom-out", "- _", "Zoom out of the locus"),
    define_command(Action::ProbeLeft, "probe-left", ",", "Move the probe left on the guide's likelihood curve"),
    define_command(Action::ProbeRight, "probe-right", ".", "Move the probe right on the likelihood curve"),
    define_command(Action::ProbeOff, "probe-off", "0", "Remove the probe"),
    define_command(Action::ToggleInspector, "inspector", "i", "Show or hide the inspector"),
    define_command(Action::NextOutlier, "outlier", "o", "Go to the next outlier guide"),
    define_command(Action::PreviousOutlier, "previous-outlier", "O", "Go to the previous outlier guide"),
    define_command(Action::Mark, "mark", "Space", "Mark or unmark a guide or a sample"),
    define_command(Action::Exclude, "exclude", "x", "Exclude the marked rows or the selected row, with a reason; in Setup, stop using the row"),
    define_command(Action::Keep, "keep", "K", "Keep the marked or selected samples that failed QC"),
    define_command(Action::Accept, "accept", "a", "In Setup, save the proposal and answer its open questions"),
    define_command(Action::Undo, "undo", "u", "Undo the selected row's exclusion or keep, or else the last edit"),
    define_command(Action::Freeze, "freeze", "f", "Pause or resume display updates"),
    define_command(Action::Copy, "copy", "y", "Copy the selected row to the terminal's clipboard"),
    define_command(Action::Export, "export", "e", "Export the table as .tsv or .xlsx, or the plot as .svg"),
    define_command(Action::SetTheme, "theme", "", "Change the theme"),
    define_command(Action::ToggleAscii, "ascii", "", "Switch between Unicode and ASCII"),
    define_command(Action::Redraw, "redraw", "Ctrl-l", "Redraw the terminal"),
    define_command(Action::Suspend, "suspend", "Ctrl-z", "Suspend to the shell; fg resumes"),
    define_command(Action::Help, "help", "?", "Show the keys and the column descriptions"),
    define_command(Action::Quit, "quit", "q Ctrl-c", "Quit"),
];

impl Action {
    pub(super) fn get_command(self) -> &'static Command {
        COMMANDS.iter().find(|command| command.action == self).expect("COMMANDS has a row for every action")
    }

    pub(super) fn from_key_name(key_name: &str) -> Option<Self> {
        let command = COMMANDS.iter().find(|command| command.keys.split_whitespace().any(|key| key == key_name))?;
        Some(command.action)
    }

    /// Returns the action that is bound to `input`, if it is a key event.
    pub(super) fn from_input(input: &TerminalEvent) -> Option<Self> {
        Self::from_key_name(&format_key_name(input.as_key_event()?))
    }

    /// Also accepts `q` for `quit`, as vi does.
    pub(super) fn from_command_name(name: &str) -> Option<Self> {
        let name = if name == "q" { "quit" } else { name };
        COMMANDS.iter().find(|command| command.name == name).map(|command| command.action)
    }

    /// Returns whether the action can run before the rows of the current page are built.
    pub(super) fn ignores_rows(self) -> bool {
        matches!(
            self,
            Self::SelectView | Self::NextView | Self::PreviousView | Self::NextPage | Self::Help | Self::Quit
        )
    }

    /// Returns `offset` after a vertical movement, or `None` if the action is not one. The result has no upper bound.
    pub(super) fn apply_to_offset(self, offset: usize, visible_row_count: usize) -> Option<usize> {
        match self {
            Self::Up => Some(offset.saturating_sub(1)),
            Self::Down => Some(offset.saturating_add(1)),
            Self::PageUp => Some(offset.saturating_sub(visible_row_count)),
            // Space scrolls the help, as in a pager.
            Self::PageDown | Self::Mark => Some(offset.saturating_add(visible_row_count)),
            Self::First => Some(0),
            Self::Last => Some(usize::MAX),
            _ => None,
        }
    }
}

/// Returns whether `input` is Ctrl-C, which quits in every mode.
pub(super) fn is_interrupt_key(input: &TerminalEvent) -> bool {
    input.as_key_event().is_some_and(|key| format_key_name(key) == "Ctrl-c")
}

/// Returns whether `input` is the key that suspends in every mode.
pub(super) fn is_suspend_key(input: &TerminalEvent) -> bool {
    Action::from_input(input) == Some(Action::Suspend)
}

/// Returns the name of `key` in the notation of [`COMMANDS`].
pub(super) fn format_key_name(key: KeyEvent) -> String {
    match key.code {
        KeyCode::Char(character) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("Ctrl-{character}"),
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(character) => character.to_string(),
        KeyCode::PageUp => "PgUp".to_owned(),
        KeyCode::PageDown => "PgDn".to_owned(),
        KeyCode::BackTab => "Shift-Tab".to_owned(),
        code => format!("{code:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bound_key_name_is_produced_by_a_key_event() {
        use KeyCode::{BackTab, Backspace, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
        let special_codes = [BackTab, Backspace, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up];
        let unmodified_keys = (' '..='~').map(KeyCode::Char).chain(special_codes).map(KeyEvent::from);
        let control_keys = ('a'..='z').map(|letter| KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL));
        let key_names: Vec<String> = unmodified_keys.chain(control_keys).map(format_key_name).collect();
        for command in COMMANDS {
            assert_eq!(Action::from_command_name(command.name), Some(command.action));
            for key_name in command.keys.split_whitespace() {
                assert!(key_names.iter().any(|name| name == key_name), "no key event is named {key_name}");
                assert_eq!(Action::from_key_name(key_name), Some(command.action));
            }
        }
    }
}
