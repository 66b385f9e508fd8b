//! The state of the Setup view.

use std::sync::Arc;

use crate::model::setup::Setup;
use crate::view::setup::{SetupField, SetupRow, SetupSection, build_sections};

/// The displayed setup, with its cursor and its marks.
#[derive(Default)]
pub struct SetupState {
    /// `None` until the view is first opened and the directory has been read.
    pub setup: Option<Arc<Setup>>,
    pub sections: Vec<SetupSection>,
    /// An index into the rows of all sections.
    pub row_index: usize,
    /// An index into the fields of a row, which is clamped for each row.
    pub field_index: usize,
    /// The index of the first visible line, counting headings.
    pub scroll_offset: usize,
    pub marked_samples: Vec<String>,
    /// The number of requests without a response.
    pub pending_request_count: usize,
}

impl SetupState {
    /// Yields each row with its section.
    pub fn iter_rows(&self) -> impl Iterator<Item = (&SetupSection, &SetupRow)> {
        self.sections.iter().flat_map(|section| section.rows.iter().map(move |row| (section, row)))
    }

    pub fn get_selected_row(&self) -> Option<&SetupRow> {
        self.iter_rows().nth(self.row_index).map(|(_, row)| row)
    }

    /// Returns the cell index and the field under the cursor.
    pub fn get_selected_field(&self) -> Option<&(usize, SetupField)> {
        let fields = &self.get_selected_row()?.fields;
        fields.get(self.field_index).or(fields.last())
    }

    /// Moves the cursor to `row_index`, clamped to the last row.
    pub fn select_row(&mut self, row_index: usize) {
        self.row_index = row_index.min(self.iter_rows().count().saturating_sub(1));
    }

    /// Displays `setup`. The cursor stays on its row or, at first, goes to the first row that needs a value.
    pub fn replace_setup(&mut self, setup: Arc<Setup>) {
        let get_row_key =
            |(section, row): (&SetupSection, &SetupRow)| (section.headers[0].clone(), row.cells[0].text.clone());
        let selected_key = self.iter_rows().nth(self.row_index).map(get_row_key);
        self.sections = build_sections(&setup);
        let row_index = match selected_key {
            Some(key) => {
                // The count table and the library may have columns with the same name.
                let matches = self.iter_rows().enumerate().filter(|(_, entry)| get_row_key(*entry) == key);
                matches.map(|(index, _)| index).min_by_key(|index| index.abs_diff(self.row_index))
            }
            None => self.iter_rows().position(|(_, row)| row.needs_value()),
        };
        self.select_row(row_index.unwrap_or(self.row_index));
        self.marked_samples.retain(|name| setup.samples.iter().any(|sample| sample.name == *name));
        self.setup = Some(setup);
    }
}
