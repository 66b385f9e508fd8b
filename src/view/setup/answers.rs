//! Validates the answer to a form, and converts it to an edit.

use super::field::SetupField;
use super::forms::{COLUMN_ROLES, FILE_ROLES, get_screen_type_label};
use super::quantiles::{QuantileError, parse_quantile_range};
use crate::model::setup::{SampleAttribute, ScreenType, Setup, SetupEdit};
use crate::model::text::quote_value;

/// What follows an answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FormStep {
    /// The answer completes this edit.
    Edit(SetupEdit),
    /// The edit needs this further value.
    Ask(SetupField),
}

/// Why an answer is refused. The form stays open.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum AnswerError {
    #[error("Enter a value, or press Esc")]
    Empty,
    #[error("{} is not one of the choices", quote_value(.0))]
    UnknownChoice(String),
    #[error("There is already a contrast named {}", quote_value(.0))]
    DuplicateContrast(String),
    #[error("Expected {expected_count} values, but found {count}")]
    WrongValueCount { expected_count: usize, count: usize },
    #[error(transparent)]
    Quantiles(#[from] QuantileError),
}

fn split_list(text: &str) -> Vec<String> {
    text.split([',', ';']).map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn build_difference(first_term: &str, reference: &str) -> (String, String) {
    (format!("{first_term}_vs_{reference}"), format!("{first_term} - {reference}"))
}

/// Returns what follows from `answer`, which is the value of a choice or typed text.
///
/// # Errors
///
/// Fails if `answer` is invalid for `field`.
pub fn resolve_answer(setup: &Setup, field: &SetupField, answer: &str) -> Result<FormStep, AnswerError> {
    let require_text = || if answer.is_empty() { Err(AnswerError::Empty) } else { Ok(answer.to_owned()) };
    let edit = match field.clone() {
        SetupField::NewFile => return Ok(FormStep::Ask(SetupField::FileRole { path: require_text()? })),
        SetupField::NewContrast => {
            return Ok(FormStep::Ask(SetupField::ContrastReference { first_term: require_text()? }));
        }
        SetupField::FileRole { path } => SetupEdit::SetFileRole {
            path,
            role: FILE_ROLES.iter().map(|entry| entry.0).find(|role| role.get_key() == answer),
        },
        SetupField::FileForRole(role) => SetupEdit::SetFileRole { path: require_text()?, role: Some(role) },
        SetupField::Sheet(role) => SetupEdit::SetSheet { role, sheet_name: require_text()? },
        SetupField::ColumnRole { table_index, column_index } => {
            let role = COLUMN_ROLES.into_iter().find(|role| role.get_label() == answer);
            let role = role.ok_or_else(|| AnswerError::UnknownChoice(answer.to_owned()))?;
            SetupEdit::SetColumnRole { table_index, column_index, role }
        }
        SetupField::ControlTargets => SetupEdit::ToggleControlTarget { name: require_text()? },
        SetupField::ControlList(list) => SetupEdit::SetControlList { list, values: split_list(answer) },
        SetupField::ScreenType => {
            let is_growth = answer == get_screen_type_label(ScreenType::Growth);
            SetupEdit::SetScreenType(if is_growth { ScreenType::Growth } else { ScreenType::Sorting })
        }
        SetupField::Baseline => SetupEdit::SetBaseline { conditions: parse_conditions(setup, &require_text()?)? },
        SetupField::SampleLabel { sample_names, attribute } => {
            let label =
                if attribute == SampleAttribute::Screen { split_list(answer).join(",") } else { answer.to_owned() };
            SetupEdit::SetSampleLabel { sample_names, attribute, label }
        }
        SetupField::BinBounds(key) => SetupEdit::SetBinBounds { key, bounds: parse_bounds(setup, answer)? },
        SetupField::Vehicle { conditions } => {
            let treated = conditions.iter().filter(|condition| !answer.is_empty() && *condition != answer);
            let added = treated.map(|condition| build_difference(condition, answer)).collect();
            SetupEdit::ChangeContrasts { removed_name: None, added }
        }
        SetupField::ContrastReference { first_term } => {
            let contrast = build_difference(&first_term, answer);
            check_new_contrast_name(setup, &contrast.0)?;
            SetupEdit::ChangeContrasts { removed_name: None, added: vec![contrast] }
        }
        SetupField::ContrastName { name } => {
            let formula = setup.contrasts.get(&name).cloned().unwrap_or_default();
            let removed_name = Some(name).filter(|name| name != answer);
            if removed_name.is_some() {
                check_new_contrast_name(setup, answer)?;
            }
            SetupEdit::ChangeContrasts { removed_name, added: vec![(require_text()?, formula)] }
        }
        SetupField::ContrastFormula { name } => {
            SetupEdit::ChangeContrasts { removed_name: None, added: vec![(name, require_text()?)] }
        }
    };
    Ok(FormStep::Edit(edit))
}

fn check_new_contrast_name(setup: &Setup, name: &str) -> Result<(), AnswerError> {
    if setup.contrasts.contains_key(name) { Err(AnswerError::DuplicateContrast(name.to_owned())) } else { Ok(()) }
}

/// Parses one condition, or a list of them.
fn parse_conditions(setup: &Setup, text: &str) -> Result<Vec<String>, AnswerError> {
    let known_conditions = setup.list_labels(SampleAttribute::Condition);
    let conditions = if known_conditions.contains(text) { vec![text.to_owned()] } else { split_list(text) };
    match conditions.iter().find(|condition| !known_conditions.contains(condition.as_str())) {
        Some(condition) => Err(AnswerError::UnknownChoice(condition.clone())),
        None => Ok(conditions),
    }
}

/// Returns one cell per bound column. Loading validates the forms other than quantiles.
fn parse_bounds(setup: &Setup, text: &str) -> Result<Vec<String>, AnswerError> {
    let values: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
    match setup.bins.bound_names.len() {
        0 => Ok(parse_quantile_range(text)?.to_vec()),
        expected_count if expected_count == values.len() => Ok(values),
        expected_count => Err(AnswerError::WrongValueCount { expected_count, count: values.len() }),
    }
}
