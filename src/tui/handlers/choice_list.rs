//! Searches a choice list, and moves its cursor.

use crossterm::event::{Event as TerminalEvent, KeyCode, MouseEventKind};

use super::prompt::edit_input_field;
use crate::tui::state::{ChoiceList, Mode, State};

/// The distance that Page Up and Page Down move.
const PAGE_STEP: isize = 10;

/// Applies `input` to the open list. Esc closes it. Enter closes it, and returns it with the selected value.
pub fn edit_choice_list(state: &mut State, input: &TerminalEvent) -> Option<(Box<ChoiceList>, String)> {
    let Mode::Choice(mut list) = std::mem::replace(&mut state.mode, Mode::Browse) else { return None };
    let step = match (input.as_key_event().map(|key| key.code), input.as_mouse_event().map(|mouse| mouse.kind)) {
        (Some(KeyCode::Esc), _) => return None,
        (Some(KeyCode::Enter), _) => match list.matches.get(list.cursor_index).map(|choice| choice.value.clone()) {
            Some(value) => return Some((list, value)),
            None => 0,
        },
        (Some(KeyCode::Up | KeyCode::BackTab), _) | (_, Some(MouseEventKind::ScrollUp)) => -1,
        (Some(KeyCode::Down | KeyCode::Tab), _) | (_, Some(MouseEventKind::ScrollDown)) => 1,
        (Some(KeyCode::PageUp), _) => -PAGE_STEP,
        (Some(KeyCode::PageDown), _) => PAGE_STEP,
        _ => {
            let previous_text = list.input.value().to_owned();
            edit_input_field(&mut list.input, input);
            if list.input.value() != previous_text {
                (list.matches, list.cursor_index, list.error) = (list.form.list_matches(list.input.value()), 0, None);
            }
            0
        }
    };
    list.cursor_index = list.cursor_index.saturating_add_signed(step).min(list.matches.len().saturating_sub(1));
    state.mode = Mode::Choice(list);
    None
}
