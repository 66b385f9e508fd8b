//! Selects the columns of a count table that the screen design uses as samples.

use super::counts::CountTable;
use crate::model::text::{NameList, find_closest_name, format_count, quote_value};
use crate::model::{Diagnostic, Diagnostics, Sample};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SampleDiagnostic {
    #[error("sample {} is not in {file}", quote_value(.name))]
    #[diagnostic(code(samples::unknown_sample), help("Use one of {candidates}"))]
    UnknownSample { name: String, file: String, candidates: NameList },

    #[error("sample {} is not in {file}", quote_value(.name))]
    #[diagnostic(
        code(samples::misspelled_sample),
        help("Correct the name: the closest is {}", quote_value(closest_name))
    )]
    MisspelledSample { name: String, file: String, closest_name: String },

    #[error("no fit uses {}: {names}", format_count(.names.len(), "column"))]
    #[diagnostic(
        code(samples::unused_columns),
        severity(Warning),
        help("If they are samples of this screen, check their names or list them in samples.tsv")
    )]
    UnusedColumns { names: NameList },

    #[error("{} has no count for {}: {guide_ids}", quote_value(.name), format_count(.guide_ids.len(), "guide"))]
    #[diagnostic(
        code(samples::missing_counts),
        severity(Warning),
        help("They are fitted without this sample where the model allows; write 0 if there were no reads")
    )]
    MissingCounts { name: String, guide_ids: NameList },
}

/// Accumulates the project's samples, in the order in which they are first selected.
pub struct SampleSelector<'a> {
    table: &'a CountTable,
    /// The column index of each of `samples`.
    column_indices: Vec<usize>,
    samples: Vec<Sample>,
}

impl<'a> SampleSelector<'a> {
    pub fn new(table: &'a CountTable) -> Self {
        Self { table, column_indices: Vec::new(), samples: Vec::new() }
    }

    /// Yields the names of the columns that could be samples.
    pub fn iter_column_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.table.columns.iter().map(|column| column.name.as_str())
    }

    /// Returns the index of the column named `name`, or else of the only one that differs from it in letter case.
    pub fn find_column(&self, name: &str) -> Result<usize, Diagnostic> {
        if let Some(column_index) = self.iter_column_names().position(|other| other == name) {
            return Ok(column_index);
        }
        let mut matches = self.iter_column_names().enumerate().filter(|(_, other)| other.eq_ignore_ascii_case(name));
        if let (Some((column_index, _)), None) = (matches.next(), matches.next()) {
            return Ok(column_index);
        }
        let closest_name = find_closest_name(name, self.iter_column_names()).map(str::to_owned);
        let (name, file) = (name.to_owned(), self.table.file.clone());
        Err(Diagnostic::from(match closest_name {
            Some(closest_name) => SampleDiagnostic::MisspelledSample { name, file, closest_name },
            None => SampleDiagnostic::UnknownSample { name, file, candidates: self.iter_column_names().collect() },
        }))
    }

    /// Returns the project's index of the sample `name`, adding the sample if it is not selected yet.
    pub fn select_sample(&mut self, name: &str) -> Result<usize, Diagnostic> {
        let column_index = self.find_column(name)?;
        if let Some(sample_index) = self.column_indices.iter().position(|&other| other == column_index) {
            return Ok(sample_index);
        }
        self.samples.push(self.table.columns[column_index].sample.clone()?);
        self.column_indices.push(column_index);
        Ok(self.samples.len() - 1)
    }

    pub fn select_numeric_columns(&mut self, diagnostics: &mut Diagnostics) {
        for column in self.table.columns.iter().filter(|column| column.is_numeric) {
            diagnostics.record_error(self.select_sample(&column.name));
        }
    }

    pub fn get_selected_samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Returns the selected samples, and warns of unselected numeric columns and of missing counts.
    pub fn into_samples(self, diagnostics: &mut Diagnostics) -> Vec<Sample> {
        let mut add_warning =
            |warning: SampleDiagnostic| diagnostics.push(Diagnostic::from(warning).in_file(&self.table.file));
        let names: NameList = (self.table.columns.iter().enumerate())
            .filter(|(index, column)| column.is_numeric && !self.column_indices.contains(index))
            .map(|(_, column)| &column.name)
            .collect();
        if !names.is_empty() {
            add_warning(SampleDiagnostic::UnusedColumns { names });
        }
        for sample in self.samples.iter().filter(|sample| sample.counts.iter().any(|count| count.is_nan())) {
            let counts = sample.counts.iter().zip(self.table.annotation.ids.iter());
            let guide_ids = counts.filter(|(count, _)| count.is_nan()).map(|(_, id)| id).collect();
            add_warning(SampleDiagnostic::MissingCounts { name: sample.name.clone(), guide_ids });
        }
        self.samples
    }
}
