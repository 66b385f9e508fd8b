//! Reads the labels of a sample sheet that may be invalid, and changes them.

use indexmap::{IndexMap, IndexSet};

use super::directory::SetupDirectory;
use super::error::SetupEditError;
use crate::model::setup::{SampleAttribute, SetupSample};
use crate::model::{Diagnostic, InputFileRole};
use crate::project::aliases;
use crate::project::sample_sheet::{KNOWN_COLUMNS, SampleRow, SampleSheet, SheetColumns, read_sample_sheet};
use crate::project::table::{Column, FileContent, InputTable, Presence, TableDraft};

const SHEET_COLUMNS: [Column; 1] = [Column { name: "sample", aliases: aliases::SAMPLE, presence: Presence::Required }];

/// A sample name, one of its attributes and the new label.
pub type LabelChange<'a> = (&'a str, SampleAttribute, &'a str);

/// Parses a sample sheet without checking the spelling of its labels, so that they can be corrected.
pub fn read_unchecked_sheet(content: FileContent) -> Result<SampleSheet, Diagnostic> {
    let table = InputTable::read(content, &KNOWN_COLUMNS)?;
    Ok(SampleSheet { file: content.name.to_owned(), rows: SheetColumns::find_columns(&table)?.read_rows(&table)? })
}

fn format_label(row: &SampleRow, attribute: SampleAttribute) -> String {
    match attribute {
        SampleAttribute::Condition => row.condition.clone().unwrap_or_default(),
        SampleAttribute::Screen => row.screens.join(","),
        SampleAttribute::Replicate => row.replicate.clone().unwrap_or_default(),
        SampleAttribute::Bin => row.bin.clone().unwrap_or_default(),
    }
}

/// Returns one sample per name in `rows`, with the distinct labels of its rows.
pub fn merge_rows(rows: &[SampleRow]) -> Vec<SetupSample> {
    let mut rows_by_name: IndexMap<&str, Vec<&SampleRow>> = IndexMap::new();
    for row in rows {
        rows_by_name.entry(&row.name).or_default().push(row);
    }
    let build_sample = |(name, rows): (&str, Vec<&SampleRow>)| {
        let join_labels = |attribute| {
            let labels = rows.iter().map(|row| format_label(row, attribute)).filter(|label| !label.is_empty());
            Vec::from_iter(labels.collect::<IndexSet<_>>()).join(",")
        };
        SetupSample {
            name: name.to_owned(),
            condition: join_labels(SampleAttribute::Condition),
            screen: join_labels(SampleAttribute::Screen),
            replicate: join_labels(SampleAttribute::Replicate),
            bin: join_labels(SampleAttribute::Bin),
            is_missing: false,
        }
    };
    rows_by_name.into_iter().map(build_sample).collect()
}

/// Returns the column that alone holds `attribute`.
fn find_label_column(columns: &SheetColumns, attribute: SampleAttribute) -> Option<usize> {
    match attribute {
        SampleAttribute::Condition => columns.condition,
        SampleAttribute::Screen => columns.screen,
        SampleAttribute::Replicate => columns.replicates.first().copied().filter(|_| columns.replicates.len() == 1),
        SampleAttribute::Bin => columns.bin,
    }
}

fn apply_label_changes(table: &InputTable, draft: &mut TableDraft, changes: &[LabelChange]) -> Result<(), Diagnostic> {
    let mut columns = SheetColumns::find_columns(table)?;
    let rows = columns.read_rows(table)?;
    if rows.iter().zip(0..).any(|(row, index)| row.condition.as_deref() != table.get_value(index, columns.condition)) {
        columns.condition = None;
    }
    let mut added_columns = IndexMap::new();
    for &(sample_name, attribute, label) in changes {
        let column_index = find_label_column(&columns, attribute).unwrap_or_else(|| {
            *added_columns.entry(attribute.get_header()).or_insert_with(|| {
                // A sheet may derive a label from several columns, which the new column overrides.
                let column_index = draft.append_column(attribute.get_header());
                for (row_index, row) in rows.iter().enumerate() {
                    draft.set_cell(row_index, column_index, &format_label(row, attribute));
                }
                column_index
            })
        });
        for row_index in draft.find_or_append_rows(columns.name, sample_name) {
            draft.set_cell(row_index, column_index, label);
        }
    }
    Ok(())
}

/// Applies `changes`, which name each label at most once. Fails unless the sheet is then read with those labels, or if
/// they make a valid sheet invalid.
pub fn store_labels(directory: &mut SetupDirectory, changes: &[LabelChange]) -> Result<(), Diagnostic> {
    let was_valid = directory.parse_table(InputFileRole::Samples, read_sample_sheet).is_ok();
    directory.edit_table(InputFileRole::Samples, &SHEET_COLUMNS, |table, draft| {
        apply_label_changes(table, draft, changes)
    })?;
    let read_sheet = if was_valid { read_sample_sheet } else { read_unchecked_sheet };
    let samples =
        directory.parse_table(InputFileRole::Samples, read_sheet)?.map_or_default(|sheet| merge_rows(&sheet.rows));
    for &(sample_name, attribute, label) in changes {
        if !samples.iter().any(|sample| sample.name == sample_name && sample.get_label(attribute) == label) {
            let (sample_name, label) = (sample_name.to_owned(), label.to_owned());
            return Err(SetupEditError::UnreadableLabel { sample_name, header: attribute.get_header(), label }.into());
        }
    }
    Ok(())
}

/// Removes the rows of `sample_names` from the sample sheet, if there is one.
pub fn remove_sheet_rows(directory: &mut SetupDirectory, sample_names: &[&str]) -> Result<(), Diagnostic> {
    if sample_names.is_empty() || directory.files.get_path(InputFileRole::Samples).is_none() {
        return Ok(());
    }
    directory.edit_table(InputFileRole::Samples, &SHEET_COLUMNS, |table, draft| {
        let name_column = SheetColumns::find_columns(table)?.name;
        draft.remove_rows(|row_index| sample_names.contains(&table.get_cell(row_index, name_column)));
        Ok(())
    })
}
