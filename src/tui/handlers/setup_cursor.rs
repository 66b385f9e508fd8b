//! Moves the cursor of the Setup view, and marks samples.

use crate::model::text::{format_count, quote_value};
use crate::tui::commands::Action;
use crate::tui::state::{ChoiceList, ChoicePurpose, Mode, SetupState, State};
use crate::view::choice::{Choice, ChoiceForm};
use crate::view::figure::StyleRole;

/// Applies `action` if it only moves the cursor, searches or marks. Returns whether it did.
pub fn handle_action(state: &mut State, action: Action) -> bool {
    let view = &mut state.views.setup;
    match action {
        Action::Mark => toggle_mark(state),
        Action::Back if !view.marked_samples.is_empty() => view.marked_samples.clear(),
        Action::Left | Action::Right => {
            let last_index = view.get_selected_row().map_or(0, |row| row.fields.len().saturating_sub(1));
            let step = if action == Action::Left { -1 } else { 1 };
            view.field_index = view.field_index.min(last_index).saturating_add_signed(step).min(last_index);
        }
        Action::NextPage | Action::PreviousPage => step_through_sections(view, action == Action::NextPage),
        Action::Search => {
            let choices = view.iter_rows().enumerate().map(|(index, (section, row))| Choice {
                value: index.to_string(),
                ..Choice::new(&row.cells[0].text, &section.headers[0])
            });
            let form =
                ChoiceForm { title: "Go to a row".to_owned(), choices: choices.collect(), ..ChoiceForm::default() };
            state.mode = Mode::Choice(Box::new(ChoiceList::new(ChoicePurpose::SetupRow, form)));
        }
        Action::Filter => {
            let title = "Mark the samples whose name contains".to_owned();
            let form = ChoiceForm { title, accepts_text: true, ..ChoiceForm::default() };
            state.mode = Mode::Choice(Box::new(ChoiceList::new(ChoicePurpose::SampleMarks, form)));
        }
        _ => match action.apply_to_offset(view.row_index, state.visible_row_count) {
            Some(row_index) => view.select_row(row_index),
            None => return false,
        },
    }
    true
}

/// Moves the cursor to the first row of the next or the previous section, wrapping around.
fn step_through_sections(view: &mut SetupState, is_forward: bool) {
    let mut first_rows = vec![0];
    for section in &view.sections {
        first_rows.push(first_rows[first_rows.len() - 1] + section.rows.len());
    }
    let section_count = view.sections.len().max(1);
    let section_index = first_rows.partition_point(|&first_row| first_row <= view.row_index) - 1;
    let step = if is_forward { 1 } else { section_count - 1 };
    view.select_row(first_rows[(section_index + step) % section_count]);
    view.field_index = 0;
}

fn toggle_mark(state: &mut State) {
    let view = &mut state.views.setup;
    let Some(name) = view.get_selected_row().and_then(|row| row.get_sample_name()).cloned() else {
        return state.set_status_message(StyleRole::Faint, "Only the rows under Samples can be marked");
    };
    match view.marked_samples.iter().position(|marked_name| *marked_name == name) {
        Some(index) => _ = view.marked_samples.remove(index),
        None => view.marked_samples.push(name),
    }
    // The cursor stays among the samples, so that Enter applies to the marks.
    if view.iter_rows().nth(view.row_index + 1).is_some_and(|(_, row)| row.get_sample_name().is_some()) {
        view.row_index += 1;
    }
}

/// Marks exactly the samples whose name contains `text`, ignoring letter case, and selects the first.
pub fn mark_matching_samples(state: &mut State, text: &str) {
    let (view, lowercase_text) = (&mut state.views.setup, text.to_lowercase());
    let samples =
        view.iter_rows().enumerate().filter_map(|(index, (_, row))| Some((index, row.get_sample_name()?.clone())));
    let (row_indices, names): (Vec<usize>, Vec<String>) =
        samples.filter(|(_, name)| name.to_lowercase().contains(&lowercase_text)).unzip();
    view.marked_samples = names;
    if let Some(&row_index) = row_indices.first() {
        view.select_row(row_index);
        let message = format!("Marked {}; Enter changes all of them", format_count(row_indices.len(), "sample"));
        state.set_status_message(StyleRole::Faint, message);
    } else {
        state.set_status_message(StyleRole::Warning, format!("No sample name contains {}", quote_value(text)));
    }
}
