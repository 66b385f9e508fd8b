//! The question and the choices for each field.

use indexmap::IndexSet;

use super::field::SetupField;
use crate::model::setup::{BinKey, ControlList, SampleAttribute, SampleSource, ScreenType, Setup};
use crate::model::text::{format_count, format_name_list, quote_value};
use crate::model::{ColumnRole, InputFileRole};
use crate::view::choice::{Choice, ChoiceForm};

/// The roles that a file can be given, with what such a file contains.
pub const FILE_ROLES: [(InputFileRole, &str); 11] = [
    (InputFileRole::Counts, "one row per guide and one column per sample"),
    (InputFileRole::Library, "guide ids, sequences and genes"),
    (InputFileRole::Samples, "each sample's condition, replicate and bin"),
    (InputFileRole::Bins, "the bin bounds of a sorting screen"),
    (InputFileRole::Design, "the design matrix of a growth screen"),
    (InputFileRole::Controls, "a list of control guides or genes"),
    (InputFileRole::Elements, "the BED intervals to test"),
    (InputFileRole::CopyNumbers, "log2 copy numbers"),
    (InputFileRole::Efficiency, "predicted guide scores"),
    (InputFileRole::Essential, "a list of essential genes"),
    (InputFileRole::Nonessential, "a list of non-essential genes"),
];
/// The roles that a column can be given. The last three apply only to a count table.
pub const COLUMN_ROLES: [ColumnRole; 11] = [
    ColumnRole::GuideId,
    ColumnRole::Sequence,
    ColumnRole::SecondSequence,
    ColumnRole::Target,
    ColumnRole::ControlFlag,
    ColumnRole::Chromosome,
    ColumnRole::Position,
    ColumnRole::Ignored,
    ColumnRole::Sample,
    ColumnRole::Screen,
    ColumnRole::Replicate,
];
const LIBRARY_ROLE_COUNT: usize = COLUMN_ROLES.len() - 3;
const PATH_HELP: &str = "Enter an absolute path, or one relative to the project directory.";

pub fn get_screen_type_label(screen_type: ScreenType) -> &'static str {
    match screen_type {
        ScreenType::Growth => "growth",
        ScreenType::Sorting => "sorting",
    }
}

pub fn get_control_list(setup: &Setup, list: ControlList) -> &[String] {
    setup.controls.as_ref().map_or(&[], |controls| match list {
        ControlList::Prefixes => &controls.settings.prefixes,
        ControlList::Guides => &controls.settings.guides,
    })
}

fn build_selection(title: String, help: &str, choices: impl IntoIterator<Item = Choice>) -> ChoiceForm {
    ChoiceForm { title, help: help.to_owned(), choices: choices.into_iter().collect(), ..ChoiceForm::default() }
}

fn build_text_prompt(title: String, help: &str, current_value: String) -> ChoiceForm {
    ChoiceForm { accepts_text: true, current_value, ..build_selection(title, help, []) }
}

/// Returns the form that asks for `field`.
#[must_use]
pub fn build_form(setup: &Setup, field: &SetupField) -> ChoiceForm {
    let list_terms = |excluded_term: &str| -> Vec<Choice> {
        let terms = setup.contrast_terms.iter().filter(|term| *term != excluded_term);
        terms.map(|term| build_label_choice(setup, SampleAttribute::Condition, term)).collect()
    };
    match field {
        SetupField::FileRole { path } => build_file_role_form(setup, path),
        SetupField::NewFile => build_text_prompt("Path of the file".to_owned(), PATH_HELP, String::new()),
        SetupField::FileForRole(role) => {
            let choices = setup.files.iter().filter(|file| file.role.is_none()).map(|file| Choice::new(&file.path, ""));
            let title = format!("Which file is the {} table?", role.get_key());
            ChoiceForm { accepts_text: true, ..build_selection(title, PATH_HELP, choices) }
        }
        SetupField::Sheet(role) => {
            let file = setup.files.iter().find(|file| file.role == Some(*role));
            let choices = file.iter().flat_map(|file| &file.sheet_names).map(|name| Choice::new(name, ""));
            let current_value = file.and_then(|file| file.selected_sheet.clone()).unwrap_or_default();
            ChoiceForm {
                current_value,
                ..build_selection(format!("Sheet of the {} table", role.get_key()), "", choices)
            }
        }
        &SetupField::ColumnRole { table_index, column_index } => build_column_form(setup, table_index, column_index),
        SetupField::ControlTargets => build_control_form(setup),
        SetupField::ControlList(list) => {
            let subject = if *list == ControlList::Prefixes { "Prefixes of the names" } else { "Guide ids" };
            let help = "Separate them with commas. Any such setting replaces recognition by name.";
            build_text_prompt(format!("{subject} of the controls"), help, get_control_list(setup, *list).join(", "))
        }
        SetupField::ScreenType => {
            let choices = [
                Choice::new(get_screen_type_label(ScreenType::Growth), "conditions are compared with a baseline"),
                Choice::new(get_screen_type_label(ScreenType::Sorting), "cells were sorted into bins"),
            ];
            let current_value = get_screen_type_label(setup.screen_type).to_owned();
            ChoiceForm { current_value, ..build_selection("Type of screen".to_owned(), "", choices) }
        }
        SetupField::Baseline => {
            let conditions = setup.list_labels(SampleAttribute::Condition).into_iter();
            let choices = conditions.map(|condition| build_label_choice(setup, SampleAttribute::Condition, condition));
            let help = "The plasmid or day 0 samples, or else the untreated ones. Separate several with commas.";
            let form = build_selection("Which condition is the baseline?".to_owned(), help, choices);
            ChoiceForm { accepts_text: true, current_value: setup.baseline_conditions.join(","), ..form }
        }
        SetupField::SampleLabel { sample_names, attribute } => build_label_form(setup, sample_names, *attribute),
        SetupField::BinBounds(key) => build_bounds_form(setup, key),
        SetupField::Vehicle { conditions } => {
            let choices = conditions.iter().map(|name| build_label_choice(setup, SampleAttribute::Condition, name));
            let choices = choices.chain([Choice::new_empty("none", "compare each only with the baseline")]);
            build_selection("Which condition is the vehicle?".to_owned(), "The others are compared with it.", choices)
        }
        SetupField::NewContrast => {
            let help = "A contrast is the difference between two conditions other than the baseline, or two screens.";
            build_selection("New contrast: which is compared?".to_owned(), help, list_terms(""))
        }
        SetupField::ContrastReference { first_term } => {
            build_selection(format!("Compare {} with which?", quote_value(first_term)), "", list_terms(first_term))
        }
        SetupField::ContrastName { name } => build_text_prompt("Name of the contrast".to_owned(), "", name.clone()),
        SetupField::ContrastFormula { name } => {
            let help =
                format!("A weighted sum of {}, as in `0.5*a + 0.5*b - c`.", format_name_list(&setup.contrast_terms));
            let formula = setup.contrasts.get(name).cloned().unwrap_or_default();
            build_text_prompt(format!("Formula of {}", quote_value(name)), &help, formula)
        }
    }
}

fn build_file_role_form(setup: &Setup, path: &str) -> ChoiceForm {
    let choices = FILE_ROLES.iter().map(|&(role, description)| Choice::new(role.get_key(), description));
    let choices = choices.chain([Choice::new_empty("unused", "")]);
    let role =
        setup.files.iter().find(|file| file.path == path).map(|file| file.role.map_or("", InputFileRole::get_key));
    let current_value = role.unwrap_or(InputFileRole::Counts.get_key()).to_owned();
    ChoiceForm { current_value, ..build_selection(format!("Role of {}", quote_value(path)), "", choices) }
}

fn build_column_form(setup: &Setup, table_index: usize, column_index: usize) -> ChoiceForm {
    let table = &setup.tables[table_index];
    let column = &table.columns[column_index];
    let is_count_table =
        setup.files.iter().any(|file| file.path == table.file && file.role == Some(InputFileRole::Counts));
    let roles = if is_count_table { &COLUMN_ROLES } else { &COLUMN_ROLES[..LIBRARY_ROLE_COUNT] };
    let build_choice = |role: &ColumnRole| {
        let holder =
            table.columns.iter().find(|other| other.assignment.is_some_and(|(other_role, _)| other_role == *role));
        let holder = holder.filter(|_| role.get_setting_key().is_some());
        Choice::new(role.get_label(), holder.map_or_default(|holder| format!("now {}", quote_value(&holder.name))))
    };
    let help = format!("Its first values are {}.", format_name_list(&column.first_values));
    let form =
        build_selection(format!("Role of column {}", quote_value(&column.name)), &help, roles.iter().map(build_choice));
    ChoiceForm { current_value: column.assignment.map_or("", |(role, _)| role.get_label()).to_owned(), ..form }
}

/// Lists the controls first, including listed names that match no target, then the targets with the most guides.
fn build_control_form(setup: &Setup) -> ChoiceForm {
    let mut choices = Vec::new();
    if let Some(controls) = &setup.controls {
        let is_unmatched = |name: &&String| controls.targets.iter().all(|target| target.name != **name);
        choices.extend(controls.settings.genes.iter().filter(is_unmatched).map(|name| Choice::new(name, "listed")));
        let mut targets = Vec::from_iter(&controls.targets);
        targets.sort_by_key(|target| std::cmp::Reverse((target.is_control, target.guide_count)));
        choices.extend(targets.into_iter().map(|target| {
            let noun = if target.is_control { "control guide" } else { "guide" };
            Choice::new(&target.name, format_count(target.guide_count, noun))
        }));
    }
    build_selection(
        "Negative controls".to_owned(),
        "Select a gene to add it to the controls, or to remove it.",
        choices,
    )
}

/// Returns `label` with the names of the samples that have it.
fn build_label_choice(setup: &Setup, attribute: SampleAttribute, label: &str) -> Choice {
    let members = setup.samples.iter().filter(|sample| sample.get_label(attribute) == label);
    Choice::new(label, members.map(|sample| sample.name.as_str()).collect::<Vec<_>>().join(", "))
}

fn build_label_form(setup: &Setup, sample_names: &[String], attribute: SampleAttribute) -> ChoiceForm {
    let mut labels: IndexSet<&str> = setup.list_labels(attribute);
    let (help, empty_note) = match attribute {
        SampleAttribute::Condition if setup.sample_source == SampleSource::DesignMatrix => {
            labels.extend(["baseline"].into_iter().chain(setup.contrast_terms.iter().map(String::as_str)));
            ("Select or type a row of the design matrix, such as `drug` or `drug + day=7`.", "no fit uses the sample")
        }
        SampleAttribute::Bin => {
            labels.extend(setup.bins.rows.iter().map(|bin| bin.key.name.as_str()).chain(["unsorted"]));
            ("Select a bin, or type a new one.", "no fit uses the sample")
        }
        SampleAttribute::Condition => ("Select a condition, or type a new one.", "no fit uses the sample"),
        SampleAttribute::Screen => {
            ("Select a screen, or type one or several with commas.", "if it is unsorted, every screen uses it")
        }
        SampleAttribute::Replicate => {
            ("Select a replicate, or type a new one.", "if it is unsorted, every replicate uses it")
        }
    };
    let choices = labels.into_iter().map(|label| build_label_choice(setup, attribute, label));
    let subject = match sample_names {
        [name] => quote_value(name),
        names => format_count(names.len(), "sample"),
    };
    let title = format!("The {} of {subject}", attribute.get_header());
    let sample = setup.samples.iter().find(|sample| sample_names.contains(&sample.name));
    let current_value = sample.map_or("", |sample| sample.get_label(attribute)).to_owned();
    let form = build_selection(title, help, choices.chain([Choice::new_empty("(none)", empty_note)]));
    ChoiceForm { accepts_text: true, current_value, ..form }
}

fn build_bounds_form(setup: &Setup, key: &BinKey) -> ChoiceForm {
    let help = match &setup.bins.bound_names[..] {
        [] => "Its range of the cells, from low to high expression: `bottom 15%`, `top 15%`, `90-97%` or `0.9 0.97`. \
               The sorter's report has the gates' percentages."
            .to_owned(),
        names => format!("One value for each of {}, separated by spaces.", format_name_list(names)),
    };
    let bounds = setup.bins.rows.iter().find(|bin| bin.key == *key).map_or_default(|bin| bin.bounds.join(" "));
    build_text_prompt(format!("Bounds of bin {}", quote_value(&key.format_label())), &help, bounds)
}
