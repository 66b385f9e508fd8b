//! Runs the steps of column inference, from the strongest evidence to the weakest.

use super::assignment::{Assignment, TableKind};
use super::declared_samples::DeclaredSamples;
use super::experiment_labels::{assign_separating_columns, is_label_column};
use super::identifiers::{assign_guide_id, assign_sequence, assign_target};
use super::mageck_order::assign_mageck_order;
use super::profile::ValueKind;
use super::spacer_pairs::assign_spacer_pair;
use crate::model::settings::ColumnSettings;
use crate::model::text::{NameList, normalize_keyword, quote_value};
use crate::model::{ColumnEvidence, ColumnInterpretation, ColumnRole, Diagnostic, Diagnostics, TableInterpretation};
use crate::project::aliases;
use crate::project::coordinates::parse_coordinate;
use crate::project::table::{InputTable, matches_alias};

/// The number of cells that a `ColumnInterpretation` stores.
pub const FIRST_VALUE_COUNT: usize = 3;
/// A library with more guides has two on one chromosome.
const MAX_CHROMOSOME_COUNT: usize = 100;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum InferenceDiagnostic {
    #[error("there are no guides below the header")]
    #[diagnostic(code(annotation::no_rows), help("Add one row per guide"))]
    NoRows,

    #[error("none of the columns {header} contains guide ids")]
    #[diagnostic(
        code(annotation::no_guide_column),
        help("Rename one to `guide`, or set `guide` under [columns] in guidewatch.toml")
    )]
    NoGuideColumn { header: NameList },

    #[error("using column {} as the {role}; set `{key}` under [columns] to select another", quote_value(.name))]
    #[diagnostic(code(annotation::inferred_column), severity(Advice))]
    InferredColumn { name: String, role: &'static str, key: &'static str },
}

/// Returns the role of every column. The result has a guide id column or a sequence column.
pub fn infer_columns(
    table: &InputTable,
    kind: TableKind,
    settings: &ColumnSettings,
    declared_samples: &DeclaredSamples,
    diagnostics: &mut Diagnostics,
) -> Result<TableInterpretation, Diagnostic> {
    if table.is_empty() {
        return Err(table.build_header_error(InferenceDiagnostic::NoRows));
    }
    let header = table.get_header();
    let state = &mut Assignment::new(table, kind);
    assign_configured_columns(state, settings)?;
    for index in state.list_unassigned(|_| true) {
        let is_missing = state.has_kind(index, ValueKind::Missing);
        if (is_missing || state.has_kind(index, ValueKind::Number))
            && declared_samples.contains_column(&header[index], header)
        {
            state.set_role(index, ColumnRole::Sample, ColumnEvidence::DeclaredSample);
        } else if is_missing && !state.has_alias(index, aliases::GUIDE) {
            state.set_role(index, ColumnRole::Ignored, ColumnEvidence::OnlyMissingValues);
        }
    }
    if settings.expects_mageck_order {
        assign_mageck_order(state)?;
    }
    if kind == TableKind::Counts {
        state.assign_named(ColumnRole::Screen, aliases::SCREEN, is_label_column)?;
        state.assign_named(ColumnRole::Replicate, aliases::REPLICATE, is_label_column)?;
    }
    state.assign_named(ColumnRole::ControlFlag, aliases::CONTROL, |state, index| !is_count_column(state, index))?;
    state.assign_named(ColumnRole::Sublibrary, aliases::SUBLIBRARY, |_, _| true)?;
    ignore_reference_columns(state);
    state.assign_named(ColumnRole::Chromosome, aliases::CHROMOSOME, |_, _| true)?;
    assign_spacer_pair(state);
    assign_sequence(state)?;
    assign_guide_id(state)?;
    state.assign_named(ColumnRole::Position, aliases::POSITION, is_position_column)?;
    let Some(id_column) = state.find_column(ColumnRole::GuideId).or(state.find_column(ColumnRole::Sequence)) else {
        return Err(table.build_header_error(InferenceDiagnostic::NoGuideColumn { header: header.iter().collect() }));
    };
    if kind == TableKind::Counts {
        assign_separating_columns(state, id_column, !declared_samples.bin_names.is_empty());
    }
    assign_target(state)?;
    assign_control_labels(state);

    let build_column = |index: usize| {
        let (role, evidence) = state.roles[index].unwrap_or_else(|| classify_remaining_column(state, index));
        let first_values = table.iter_column(index).take(FIRST_VALUE_COUNT).map(str::to_owned).collect();
        ColumnInterpretation { name: header[index].clone(), role, evidence, first_values }
    };
    let columns: Vec<_> = (0..header.len()).map(build_column).collect();
    for column in columns.iter().filter(|column| column.evidence == ColumnEvidence::Values && !column.name.is_empty()) {
        if let (ColumnRole::GuideId | ColumnRole::Target, Some(key)) = (column.role, column.role.get_setting_key()) {
            let (name, role) = (column.name.clone(), column.role.get_label());
            let notice = InferenceDiagnostic::InferredColumn { name, role, key };
            diagnostics.push(Diagnostic::from(notice).in_file(table.get_file_name()));
        }
    }
    Ok(TableInterpretation { file: table.get_file_name().to_owned(), columns })
}

/// Applies `settings`. A header that this table lacks may be in the other table.
fn assign_configured_columns(state: &mut Assignment, settings: &ColumnSettings) -> Result<(), Diagnostic> {
    for (role, name) in settings.iter_roles() {
        let is_label = matches!(role, ColumnRole::Screen | ColumnRole::Replicate);
        if name.is_empty() {
            state.disabled_roles.push(role);
        } else if let Some(index) = state.profile.table.find_column(&[&normalize_keyword(name)])?
            && (!is_label || state.kind == TableKind::Counts)
        {
            state.set_role(index, role, ColumnEvidence::Setting);
        }
    }
    Ok(())
}

/// Selects a column such as `guide_type` that labels a minority of the guides as controls.
fn assign_control_labels(state: &mut Assignment) {
    let is_control_label = |value: &str| matches_alias(value, aliases::CONTROL_LABELS);
    let has_control_labels = |index| {
        state.has_alias(index, aliases::GUIDE_CATEGORY) && {
            let label_count = state.profile.iter_values(index).filter(|value| is_control_label(value)).count();
            (1..state.profile.row_indices.len().div_ceil(2)).contains(&label_count)
        }
    };
    if state.needs_role(ColumnRole::ControlFlag)
        && let Some(&index) = state.list_unassigned(has_control_labels).first()
    {
        state.set_role(index, ColumnRole::ControlFlag, ColumnEvidence::Values);
    }
}

/// Ignores the interval columns of a table in which each guide is its own reference sequence, as featureCounts
/// writes it after an alignment to the library.
fn ignore_reference_columns(state: &mut Assignment) {
    let row_count = state.profile.row_indices.len();
    let is_reference_column = |index| {
        state.has_alias(index, aliases::CHROMOSOME)
            && row_count > MAX_CHROMOSOME_COUNT
            && state.profile.count_distinct_values(index) == row_count
    };
    let reference_columns = state.list_unassigned(is_reference_column);
    if !reference_columns.is_empty() {
        let interval_columns = state.list_unassigned(|index| state.has_alias(index, aliases::INTERVAL));
        for index in reference_columns.into_iter().chain(interval_columns) {
            state.set_role(index, ColumnRole::Ignored, ColumnEvidence::UnusedAnnotation);
        }
    }
}

/// Returns whether the column is numeric and has a value above 1, so that it cannot be a 0/1 flag.
fn is_count_column(state: &Assignment, index: usize) -> bool {
    state.has_kind(index, ValueKind::Number)
        && state.profile.iter_values(index).any(|cell| cell.parse().is_ok_and(|value: f64| value > 1.0))
}

/// Without a chromosome column, `start` is a sample, and so is `pos` beside `neg`.
fn is_position_column(state: &Assignment, index: usize) -> bool {
    if !state.has_kind(index, ValueKind::Number) {
        return state.profile.has_majority(index, |value| parse_coordinate(value).is_some());
    }
    state.find_column(ColumnRole::Chromosome).is_some()
        || match state.keywords[index].as_str() {
            "start" => false,
            "pos" => !state.keywords.iter().any(|keyword| keyword == "neg"),
            _ => true,
        }
}

/// A numeric column of a count table is a sample, unless it is a row number, a gene id or an interval bound.
fn classify_remaining_column(state: &Assignment, index: usize) -> (ColumnRole, ColumnEvidence) {
    let is_numeric = state.has_kind(index, ValueKind::Number);
    let is_annotation = state.keywords[index].is_empty()
        || state.has_fragment(index, &["geneid", "entrez"])
        || state.has_alias(index, aliases::GUIDE)
        || (state.find_column(ColumnRole::Chromosome).is_some() && state.has_alias(index, aliases::INTERVAL));
    if is_numeric && index == 0 && (state.profile.has_row_numbers(index) || state.keywords[index] == "unnamed0") {
        (ColumnRole::Ignored, ColumnEvidence::RowNumbers)
    } else if is_numeric && state.kind == TableKind::Counts && !is_annotation {
        (ColumnRole::Sample, ColumnEvidence::Values)
    } else if state.profile.is_constant(index) {
        (ColumnRole::Ignored, ColumnEvidence::ConstantValue)
    } else {
        (ColumnRole::Ignored, ColumnEvidence::UnusedAnnotation)
    }
}
