//! The input modes, which determine how a key is interpreted.

use super::choice_list::ChoiceList;
use crate::view::ItemKey;

/// The component that receives input.
pub enum Mode {
    /// Keys trigger commands on the current page.
    Browse,
    /// The help covers the page. Movement keys scroll it, and any other command closes it.
    Help { scroll_offset: usize },
    /// Keys edit a line of text in the footer.
    Prompt(Prompt),
    /// Keys search a list of choices in a window over the page, and select one.
    Choice(Box<ChoiceList>),
}

/// The meaning of the text entered at a prompt.
#[derive(Debug, Clone, PartialEq)]
pub enum PromptKind {
    Search,
    Filter,
    Command,
    ExportPath,
    /// The reason for excluding these items.
    ExclusionReason(Vec<ItemKey>),
}

/// A line editor in the footer.
pub struct Prompt {
    pub kind: PromptKind,
    /// The text before the input field.
    pub label: String,
    pub input: tui_input::Input,
    /// The candidates that Tab cycles through, starting with the first.
    pub completions: Vec<String>,
}
