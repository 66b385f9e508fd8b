//! Presents each row of a design matrix as a condition, and changes it.

use super::directory::SetupDirectory;
use crate::model::{DesignMatrix, Diagnostic, InputFileRole};
use crate::project::aliases;
use crate::project::design::{DesignTable, read_design_table};
use crate::project::table::{Column, InputTable, Presence, TableDraft};

const DESIGN_COLUMNS: [Column; 2] = [
    Column { name: "Samples", aliases: aliases::SAMPLE, presence: Presence::Default },
    Column { name: "baseline", aliases: &["baseline"], presence: Presence::Default },
];

/// Returns each sample's name, and its row in the form `baseline`, `drug` or `drug + day=7`.
pub fn list_conditions(table: &DesignTable) -> Vec<(&str, String)> {
    let matrix = DesignMatrix {
        sample_indices: Vec::new(),
        column_names: table.column_names[1..].to_vec(),
        rows: table.rows.iter().map(|row| row.values.clone()).collect(),
        contrasts: Vec::new(),
    };
    table.rows.iter().zip(0..).map(|(row, index)| (row.sample_name.as_str(), matrix.format_row_label(index))).collect()
}

/// Returns the name and the value of each non-zero column of a `condition` in the form of `list_conditions`.
fn parse_condition(condition: &str) -> Vec<(&str, f64)> {
    let terms = condition.split(" + ").map(str::trim).filter(|term| !["", "baseline"].contains(term));
    terms
        .map(|term| {
            let valued_term = term.rsplit_once('=').and_then(|(name, value)| Some((name, value.parse().ok()?)));
            valued_term.unwrap_or((term, 1.0))
        })
        .collect()
}

fn apply_condition(
    design: &DesignTable,
    table: &InputTable,
    draft: &mut TableDraft,
    sample_names: &[String],
    condition: &str,
) -> Result<(), Diagnostic> {
    let sample_column = table.find_column(aliases::SAMPLE)?.unwrap_or(table.count_row_number_columns());
    let terms = parse_condition(condition);
    let mut column_names: Vec<&str> = design.column_names[1..].iter().map(String::as_str).collect();
    column_names
        .extend(terms.iter().map(|term| term.0).filter(|name| !design.column_names.iter().any(|old| old == name)));

    let is_changed = |name: &str| sample_names.iter().any(|other| other == name);
    let mut changed_rows = Vec::new();
    if condition.is_empty() {
        draft.remove_rows(|row_index| is_changed(table.get_cell(row_index, sample_column)));
    } else {
        changed_rows.extend(sample_names.iter().flat_map(|name| draft.find_or_append_rows(sample_column, name)));
    }
    let baseline_column = draft.find_or_append_column(&design.column_names[0]);
    for &row_index in changed_rows.iter().filter(|&&row_index| row_index >= table.len()) {
        draft.set_cell(row_index, baseline_column, "1");
    }
    for (value_index, name) in column_names.into_iter().enumerate() {
        let column_index = draft.find_or_append_column(name);
        let new_value = terms.iter().find(|term| term.0 == name).map_or(0.0, |term| term.1);
        let kept_rows = design.rows.iter().enumerate().filter(|(_, row)| !is_changed(&row.sample_name));
        let values: Vec<(usize, f64)> = kept_rows
            .map(|(row_index, row)| (row_index, row.values.get(value_index).copied().unwrap_or(0.0)))
            .chain(changed_rows.iter().map(|&row_index| (row_index, new_value)))
            .collect();
        // A column of zeros cannot be estimated, and the reader ignores an empty one.
        let is_unused = values.iter().all(|&(_, value)| value == 0.0);
        for (row_index, value) in values {
            if is_unused {
                draft.set_cell(row_index, column_index, "");
            } else if draft.get_cell(row_index, column_index).parse() != Ok(value) {
                draft.set_cell(row_index, column_index, &value.to_string());
            }
        }
    }
    Ok(())
}

/// Gives `sample_names` the row that `condition` denotes, or removes their rows if it is empty. Fails unless the
/// result is a design matrix.
pub fn store_condition(
    directory: &mut SetupDirectory,
    sample_names: &[String],
    condition: &str,
) -> Result<(), Diagnostic> {
    let Some(design) = directory.parse_table(InputFileRole::Design, read_design_table)? else { return Ok(()) };
    directory.edit_table(InputFileRole::Design, &DESIGN_COLUMNS, |table, draft| {
        apply_condition(&design, table, draft, sample_names, condition)
    })?;
    directory.parse_table(InputFileRole::Design, read_design_table).map(drop)
}
