//! Reads the rows of a bin table that may be incomplete, and changes their bounds.

use super::directory::SetupDirectory;
use crate::model::settings::ColumnSettings;
use crate::model::setup::{BinKey, SetupBin, SetupBins};
use crate::model::{Diagnostic, InputFileRole};
use crate::project::bin_bounds::{END_Q, START_Q, list_bound_columns};
use crate::project::bins::{NAME, find_experiment_columns, read_bin_cells};
use crate::project::table::{Column, FileContent, InputTable, Presence, is_missing};

const BIN_COLUMNS: [Column; 3] = [
    Column { name: "Bin", aliases: NAME, presence: Presence::Required },
    Column { name: "binStartQ", aliases: START_Q, presence: Presence::Default },
    Column { name: "binEndQ", aliases: END_Q, presence: Presence::Default },
];

/// The columns of a [`BinKey`].
struct KeyColumns {
    name: usize,
    screens: Vec<usize>,
    replicate: Option<usize>,
}

impl KeyColumns {
    fn find_columns(table: &InputTable, settings: &ColumnSettings) -> Result<Self, Diagnostic> {
        let name = table.require_column("Bin", NAME)?;
        let (screens, replicate) = find_experiment_columns(table, name, settings)?;
        Ok(Self { name, screens, replicate })
    }

    fn read_key(&self, table: &InputTable, row_index: usize) -> BinKey {
        let screen_labels = self.screens.iter().filter_map(|&index| table.get_value(row_index, Some(index)));
        BinKey {
            name: table.get_cell(row_index, self.name).to_owned(),
            screen: Vec::from_iter(screen_labels).join("_"),
            replicate: table.get_value(row_index, self.replicate).unwrap_or_default().to_owned(),
        }
    }
}

/// Returns the rows as they are written. A quantile range with an empty cell has no bounds.
pub fn read_bin_rows(content: FileContent, settings: &ColumnSettings) -> Result<SetupBins, Diagnostic> {
    let table = &read_bin_cells(content)?;
    let (key_columns, bound_columns) = (KeyColumns::find_columns(table, settings)?, list_bound_columns(table));
    let has_quantiles = bound_columns.first().copied() == table.find_column(START_Q)?;
    let read_row = |row_index| {
        let mut bounds: Vec<String> =
            bound_columns.iter().map(|&index| table.get_cell(row_index, index).to_owned()).collect();
        let missing_count = bounds.iter().filter(|cell| is_missing(cell)).count();
        if missing_count == bounds.len() || (has_quantiles && missing_count > 0) {
            bounds.clear();
        }
        SetupBin { key: key_columns.read_key(table, row_index), bounds }
    };
    let bound_names = bound_columns.iter().filter(|_| !has_quantiles).map(|&index| table.get_header()[index].clone());
    Ok(SetupBins { bound_names: bound_names.collect(), rows: (0..table.len()).map(read_row).collect() })
}

/// Creates a bin table without rows, unless the project has one.
pub fn create_bin_table(directory: &mut SetupDirectory) -> Result<(), Diagnostic> {
    match directory.files.get_path(InputFileRole::Bins) {
        Some(_) => Ok(()),
        None => directory.edit_table(InputFileRole::Bins, &BIN_COLUMNS, |_, _| Ok(())),
    }
}

/// Sets the bound cells of the row `key`, which is appended if it is missing. `None` removes the row.
pub fn store_bounds(directory: &mut SetupDirectory, key: &BinKey, bounds: Option<&[String]>) -> Result<(), Diagnostic> {
    let settings = directory.settings.columns.clone();
    directory.edit_table(InputFileRole::Bins, &BIN_COLUMNS, |table, draft| {
        let key_columns = KeyColumns::find_columns(table, &settings)?;
        let has_key = |row_index| key_columns.read_key(table, row_index) == *key;
        let Some(bounds) = bounds else {
            draft.remove_rows(has_key);
            return Ok(());
        };
        let row_index = (0..table.len()).find(|&row_index| has_key(row_index)).unwrap_or_else(|| {
            let row_index = draft.append_row();
            draft.set_cell(row_index, key_columns.name, &key.name);
            let is_same_experiment = |&other_row: &usize| {
                BinKey { name: key.name.clone(), ..key_columns.read_key(table, other_row) } == *key
            };
            if let Some(other_row) = (0..table.len()).find(is_same_experiment) {
                for &column_index in key_columns.screens.iter().chain(&key_columns.replicate) {
                    draft.set_cell(row_index, column_index, table.get_cell(other_row, column_index));
                }
            }
            row_index
        });
        let mut bound_columns = list_bound_columns(table);
        if bound_columns.is_empty() {
            bound_columns.extend(BIN_COLUMNS[1..].iter().map(|column| draft.find_or_append_column(column.name)));
        }
        for (column_index, bound) in bound_columns.into_iter().zip(bounds) {
            draft.set_cell(row_index, column_index, bound);
        }
        Ok(())
    })
}
