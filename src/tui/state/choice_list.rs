//! The state of a searchable list of choices, which is a text prompt if it has none.

use crate::view::choice::{Choice, ChoiceForm};
use crate::view::setup::SetupField;

/// What the answer to a choice list is used for.
#[derive(Debug, Clone, PartialEq)]
pub enum ChoicePurpose {
    SetupField(SetupField),
    /// The answer is the index of the Setup row to select.
    SetupRow,
    /// The answer is a part of the names of the samples to mark.
    SampleMarks,
}

/// A form in a window over the page.
pub struct ChoiceList {
    pub purpose: ChoicePurpose,
    pub form: ChoiceForm,
    pub input: tui_input::Input,
    /// The entries that `input` selects.
    pub matches: Vec<Choice>,
    pub cursor_index: usize,
    /// Why the last answer was refused.
    pub error: Option<String>,
}

impl ChoiceList {
    /// Starts with the cursor on the current value or, in a text prompt, with that value as the text.
    pub fn new(purpose: ChoicePurpose, form: ChoiceForm) -> Self {
        let text = if form.choices.is_empty() { form.current_value.clone() } else { String::new() };
        let matches = form.list_matches(&text);
        let cursor_index = matches.iter().position(|choice| choice.value == form.current_value).unwrap_or(0);
        Self { purpose, form, input: text.into(), matches, cursor_index, error: None }
    }
}
