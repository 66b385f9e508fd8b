//! The design table of a growth screen, from a MAGeCK-MLE design matrix or from each sample's condition.

use indexmap::{IndexMap, IndexSet};

use super::aliases;
use super::sample_names::{is_baseline_word, is_control_word, is_vehicle_word, split_words};
use super::sample_sheet::SampleSheet;
use super::table::{Aliases, FileContent, InputTable, Quantity, is_finite_number, matches_alias};
use crate::model::Diagnostic;
use crate::model::text::{NameList, format_thousands, quote_value};

const BASELINE_COLUMN: Aliases = &["baseline"];
const MAX_ABSOLUTE_VALUE: f64 = 1e6;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum DesignTableError {
    #[error("this table is not a design matrix")]
    #[diagnostic(
        code(design::not_a_matrix),
        help("Provide one row per sample, with its name, a baseline column of 1s and one column per condition")
    )]
    NotAMatrix,

    #[error("the first column, {}, is not 1 for {}", quote_value(.column_name), quote_value(.sample_name))]
    #[diagnostic(
        code(design::invalid_baseline_column),
        help("Start with a baseline column that is 1 for every sample")
    )]
    InvalidBaselineColumn { column_name: String, sample_name: String },

    #[error(
        "a value of sample {} exceeds the limit of {} in magnitude",
        quote_value(.sample_name),
        format_thousands(MAX_ABSOLUTE_VALUE as u64)
    )]
    #[diagnostic(code(design::value_too_large), help("Use a larger unit"))]
    ValueTooLarge { sample_name: String },

    #[error("the column name {} is empty or repeated", quote_value(.name))]
    #[diagnostic(code(design::invalid_column_name), help("Use a distinct name for each column"))]
    InvalidColumnName { name: String },

    #[error("none of the conditions {conditions} is the baseline")]
    #[diagnostic(
        code(design::no_baseline_condition),
        help("Rename one to `day0`, or list it in `baseline` under [mle] in guidewatch.toml")
    )]
    NoBaselineCondition { conditions: NameList },

    #[error("the control of {} is not a condition that is its own control", quote_value(.name))]
    #[diagnostic(
        code(design::invalid_control),
        help("In the `Control` column, name one control per `Sample`, and repeat a control's own name")
    )]
    InvalidControl { name: String },
}

/// A design before its sample names are matched to the count table.
#[derive(Debug, Clone, Default)]
pub struct DesignTable {
    /// The file or the flag that diagnostics name.
    pub file: String,
    /// The name of the baseline column, followed by one name per entry of [`DesignRow::values`].
    pub column_names: Vec<String>,
    pub rows: Vec<DesignRow>,
}

/// One sample of a design table.
#[derive(Debug, Clone)]
pub struct DesignRow {
    /// `None` unless the row was read from a design file.
    pub line: Option<u64>,
    pub sample_name: String,
    /// In a [`DesignTable`], the values without the baseline column.
    pub values: Vec<f64>,
}

/// Parses a MAGeCK-MLE design matrix. A column that contains no number is ignored.
pub fn read_design_table(content: FileContent) -> Result<DesignTable, Diagnostic> {
    let table = InputTable::read(content, &[aliases::SAMPLE, BASELINE_COLUMN])?;
    let first_column = table.count_row_number_columns();
    let sample_column = table.find_column(aliases::SAMPLE)?.unwrap_or(first_column);
    table.check_column_encoding(sample_column)?;
    let baseline_column = table.find_column(BASELINE_COLUMN)?;
    let mut value_columns: Vec<usize> = (first_column..table.count_columns())
        .filter(|&index| index != sample_column && table.iter_column(index).any(is_finite_number))
        .collect();
    // The column named `baseline` moves to the front.
    value_columns.sort_by_key(|&index| Some(index) != baseline_column);
    if table.is_empty() || value_columns.len() < 2 {
        return Err(table.build_header_error(DesignTableError::NotAMatrix));
    }
    let values_by_column: Vec<Vec<f64>> = value_columns
        .iter()
        .map(|&index| table.parse_required_numbers(index, Quantity::Real))
        .collect::<Result<_, _>>()?;
    let build_row = |row_index| DesignRow {
        line: Some(table.get_line(row_index)),
        sample_name: table.get_cell(row_index, sample_column).to_owned(),
        values: values_by_column.iter().map(|values| values[row_index]).collect(),
    };
    let column_names = value_columns.iter().map(|&index| table.get_header()[index].clone()).collect();
    DesignTable::from_matrix_with_baseline(content.name, column_names, (0..table.len()).map(build_row).collect())
}

impl DesignTable {
    /// Validates `rows`, whose first value is the baseline column, and removes that value.
    pub fn from_matrix_with_baseline(
        file: &str,
        column_names: Vec<String>,
        rows: Vec<DesignRow>,
    ) -> Result<Self, Diagnostic> {
        let mut table = Self { file: file.to_owned(), column_names, rows };
        if let Some(row) = table.rows.iter().find(|row| row.values[0].total_cmp(&1.0).is_ne()) {
            let (column_name, sample_name) = (table.column_names[0].clone(), row.sample_name.clone());
            return Err(
                table.build_row_error(row, DesignTableError::InvalidBaselineColumn { column_name, sample_name })
            );
        }
        let is_in_range = |value: &f64| value.abs() <= MAX_ABSOLUTE_VALUE;
        if let Some(row) = table.rows.iter().find(|row| !row.values.iter().all(is_in_range)) {
            return Err(
                table.build_row_error(row, DesignTableError::ValueTooLarge { sample_name: row.sample_name.clone() })
            );
        }
        for row in &mut table.rows {
            row.values.remove(0);
        }
        table.check_distinct_columns()
    }

    /// Returns `self`, or an error if the name of a column other than the baseline is empty or repeated.
    pub fn check_distinct_columns(self) -> Result<Self, Diagnostic> {
        let mut names = IndexSet::new();
        if let Some(name) = self.column_names[1..].iter().find(|name| name.is_empty() || !names.insert(*name)) {
            return Err(
                Diagnostic::from(DesignTableError::InvalidColumnName { name: name.clone() }).in_file(&self.file)
            );
        }
        Ok(self)
    }

    /// Builds one indicator column per condition that is not a baseline. `samples` has each name with its condition.
    pub fn from_conditions(file: &str, samples: &[(&str, &str)], is_baseline: impl Fn(&str) -> bool) -> Self {
        let conditions: IndexSet<&str> =
            samples.iter().map(|&(_, condition)| condition).filter(|condition| !is_baseline(condition)).collect();
        let build_row = |&(sample_name, condition): &(&str, &str)| DesignRow {
            line: None,
            sample_name: sample_name.to_owned(),
            values: conditions.iter().map(|&other| f64::from(u8::from(other == condition))).collect(),
        };
        let column_names = ["baseline"].into_iter().chain(conditions.iter().copied()).map(str::to_owned).collect();
        Self { file: file.to_owned(), column_names, rows: samples.iter().map(build_row).collect() }
    }

    /// Builds the design from the `condition` column of `sheet`, or returns `None` if no row has a condition. If
    /// `baseline_conditions` is empty, the baseline is from the sheet's controls, or else recognized by name: the
    /// initial conditions or, with none, the only vehicle.
    pub fn from_sample_sheet(sheet: &SampleSheet, baseline_conditions: &[String]) -> Result<Option<Self>, Diagnostic> {
        let pairs = sheet.rows.iter().filter_map(|row| Some((row.name.as_str(), row.condition.as_deref()?)));
        let samples = Vec::from_iter(pairs.collect::<IndexSet<_>>());
        if samples.is_empty() {
            return Ok(None);
        }
        if baseline_conditions.is_empty() && sheet.rows.iter().any(|row| row.control_condition.is_some()) {
            return Self::from_matched_controls(sheet, &samples).map(Some);
        }
        let conditions: IndexSet<&str> = samples.iter().map(|&(_, condition)| condition).collect();
        let select_conditions =
            |predicate: fn(&str) -> bool| Vec::from_iter(conditions.iter().copied().filter(|name| predicate(name)));
        let vehicles = select_conditions(is_vehicle_name);
        let mut initial_conditions = select_conditions(is_baseline_name);
        if initial_conditions.is_empty() {
            initial_conditions =
                select_conditions(|name| matches!(&split_words(name)[..], [word] if is_baseline_word(word)));
        }
        let is_baseline = |condition: &str| match baseline_conditions {
            [] if !initial_conditions.is_empty() => initial_conditions.contains(&condition),
            [] => vehicles == [condition],
            names => names.iter().any(|name| name.eq_ignore_ascii_case(condition)),
        };
        if !conditions.iter().any(|condition| is_baseline(condition)) {
            let error = DesignTableError::NoBaselineCondition { conditions: conditions.into_iter().collect() };
            return Err(Diagnostic::from(error).in_file(&sheet.file));
        }
        Ok(Some(Self::from_conditions(&sheet.file, &samples, is_baseline)))
    }

    /// Builds the design of a JACKS replicate map. The first control is the baseline. The column of any other control
    /// is also 1 for the samples that it controls, so that each condition is estimated against its own control.
    fn from_matched_controls(sheet: &SampleSheet, samples: &[(&str, &str)]) -> Result<Self, Diagnostic> {
        let controls: IndexMap<&str, &str> = (sheet.rows.iter())
            .filter_map(|row| row.condition.as_deref().zip(row.control_condition.as_deref()))
            .collect();
        for row in &sheet.rows {
            let Some(condition) = row.condition.as_deref() else { continue };
            let is_valid = row.control_condition.as_deref().is_some_and(|control| {
                controls.get(condition) == Some(&control) && controls.get(control) == Some(&control)
            });
            if !is_valid {
                return Err(sheet.build_row_error(row, DesignTableError::InvalidControl { name: row.name.clone() }));
            }
        }
        let mut table = Self::from_conditions(&sheet.file, samples, |condition| condition == controls[0]);
        for (row, (_, condition)) in table.rows.iter_mut().zip(samples) {
            if let Some(index) = table.column_names[1..].iter().position(|name| name == controls[condition]) {
                row.values[index] = 1.0;
            }
        }
        Ok(table)
    }

    /// Returns `error` with the file and line of `row`, unless it already has them.
    pub(super) fn build_row_error(&self, row: &DesignRow, error: impl Into<Diagnostic>) -> Diagnostic {
        let error = error.into();
        Diagnostic { line: error.line.or(row.line), ..error.in_file(&self.file) }
    }
}

/// Returns whether `name` conventionally denotes the initial condition, as `day0` and `plasmid` do.
fn is_baseline_name(name: &str) -> bool {
    matches_alias(name, aliases::BASELINE)
}

/// Returns whether `name` denotes an untreated arm, as `no drug` and `vehicle control` do.
fn is_vehicle_name(name: &str) -> bool {
    let is_untreated = |word: &str| is_vehicle_word(word) || is_control_word(word);
    is_untreated(name)
        || matches!(&split_words(name)[..], [first, second] if is_untreated(first) && is_untreated(second))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::sample_sheet::read_sample_sheet;

    fn list_values(table: &DesignTable) -> Vec<&[f64]> {
        table.rows.iter().map(|row| row.values.as_slice()).collect()
    }

    #[test]
    fn moves_the_baseline_column_first_and_ignores_text_columns() {
        let text = "Samples,drug,note,baseline\nd0,0,x,1\nd7,0.5,y,1\n";
        let table = read_design_table(FileContent::from_text(text)).unwrap();
        assert_eq!(table.column_names, ["baseline", "drug"]);
        assert_eq!(list_values(&table), [[0.0], [0.5]]);
    }

    #[test]
    fn rejects_invalid_matrices() {
        for (text, expected_code, expected_line) in [
            ("Samples,baseline\nd0,1\n", "design::not_a_matrix", Some(1)),
            ("Samples,baseline,a\nd0,1,0\nd7,0,1\n", "design::invalid_baseline_column", Some(3)),
            ("Samples,baseline,a\nd0,1,0\nd7,1,-1e7\n", "design::value_too_large", Some(3)),
            ("Samples,baseline,a\nd0,1,0\nd7,1,\n", "table::missing_number", Some(3)),
            ("Samples,baseline,a,a\nd0,1,0,0\n", "design::invalid_column_name", None),
        ] {
            let error = read_design_table(FileContent::from_text(text)).unwrap_err();
            assert_eq!((&*error.code, error.line), (expected_code, expected_line), "{text}");
        }
    }

    #[test]
    fn derives_a_design_from_conditions() {
        let derive_design = |text, baseline_conditions: &[String]| {
            DesignTable::from_sample_sheet(
                &read_sample_sheet(FileContent::from_text(text)).unwrap(),
                baseline_conditions,
            )
        };
        let table = derive_design("sample,condition\na,T0\nb,drug\nc,drug\n", &[]).unwrap().unwrap();
        assert_eq!(list_values(&table), [[0.0], [1.0], [1.0]]);
        for (text, expected_columns) in [
            ("sample,condition\na,drug\nb,Untreated\n", &["baseline", "drug"][..]),
            ("sample,condition\na,drug\nb,Vehicle control\n", &["baseline", "drug"]),
            ("sample,condition\na,48h\nb,0h\nc,Week 0\n", &["baseline", "48h"]),
            ("sample,condition\na,day0\nb,DMSO\n", &["baseline", "DMSO"]),
        ] {
            assert_eq!(derive_design(text, &[]).unwrap().unwrap().column_names, expected_columns);
        }
        let table = derive_design("Replicate,Sample,Control\na,P,P\nb,X,P\nc,Q,Q\nd,Y,Q\n", &[]).unwrap().unwrap();
        assert_eq!(list_values(&table), [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 1.0]]);
        let error = derive_design("Replicate,Sample,Control\na,P,P\nb,X,Q\n", &[]).unwrap_err();
        assert_eq!((&*error.code, error.line), ("design::invalid_control", Some(3)));
        let text = "sample,condition\na,dmso\nb,control\n";
        assert_eq!(derive_design(text, &[]).unwrap_err().code, "design::no_baseline_condition");
        assert_eq!(derive_design(text, &["DMSO".to_owned()]).unwrap().unwrap().column_names, ["baseline", "control"]);
        assert!(derive_design("sample,bin\na,low\n", &[]).unwrap().is_none());
    }
}
