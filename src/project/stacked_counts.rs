//! Indexes a count table in R MAUDE's layout, which has one row per guide and experiment.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::table::{CellValue, InputTable};
use crate::model::text::{format_count, format_thousands, quote_value};
use crate::model::{Diagnostic, limits};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum StackedCountsError {
    #[error("{0} is not an experiment label")]
    #[diagnostic(code(counts::missing_experiment), help("Enter the label of this row's experiment"))]
    MissingExperiment(CellValue),

    #[error(
        "{} exceed the limit of {} samples or {} counts",
        format_count(*.experiment_count, "experiment"),
        format_thousands(limits::MAX_SAMPLES as u64),
        format_thousands(limits::MAX_COUNT_CELLS as u64)
    )]
    #[diagnostic(
        code(counts::too_many_experiments),
        help("Check that column {} contains experiment labels", quote_value(column_name))
    )]
    TooManyExperiments { experiment_count: usize, column_name: String },
}

/// Maps each row to its experiment and its guide.
pub struct StackedRows<'a> {
    /// The parts of the screen label and the replicate label, in order of first appearance.
    pub experiments: IndexSet<(Vec<&'a str>, Option<&'a str>)>,
    pub first_row_by_guide: Vec<usize>,
    /// The experiment index and the guide index of each row.
    indices_by_row: Vec<(usize, usize)>,
}

impl<'a> StackedRows<'a> {
    /// Each experiment has `bin_count` samples.
    pub fn new(
        table: &'a InputTable,
        guide_column: usize,
        screen_columns: &[usize],
        replicate_column: Option<usize>,
        bin_count: usize,
    ) -> Result<Self, Diagnostic> {
        let (mut experiments, mut first_row_by_guide, mut indices_by_row) = (IndexSet::new(), Vec::new(), Vec::new());
        let mut last_copy_indices: HashMap<(usize, &str), u32> = HashMap::default();
        let mut guide_indices: HashMap<(&str, u32), usize> = HashMap::default();
        for row_index in 0..table.len() {
            let get_cell = |column_index| table.get_cell(row_index, column_index);
            if let Some(column_index) =
                screen_columns.iter().copied().chain(replicate_column).find(|&index| get_cell(index).is_empty())
            {
                return Err(table.build_cell_error(row_index, column_index, StackedCountsError::MissingExperiment));
            }
            let screen_parts = Vec::from_iter(screen_columns.iter().copied().map(get_cell));
            let (experiment_index, _) = experiments.insert_full((screen_parts, replicate_column.map(get_cell)));
            // The nth row with an id is the same guide in every experiment.
            let id = get_cell(guide_column);
            let copy_index =
                *last_copy_indices.entry((experiment_index, id)).and_modify(|index| *index += 1).or_default();
            let guide_index = *guide_indices.entry((id, copy_index)).or_insert_with(|| {
                first_row_by_guide.push(row_index);
                first_row_by_guide.len() - 1
            });
            indices_by_row.push((experiment_index, guide_index));

            let sample_count = experiments.len() * bin_count;
            if sample_count > limits::MAX_SAMPLES || sample_count * first_row_by_guide.len() > limits::MAX_COUNT_CELLS {
                let screen_column = screen_columns.last().copied();
                let column_name =
                    table.get_header()[replicate_column.or(screen_column).unwrap_or(guide_column)].clone();
                let error = StackedCountsError::TooManyExperiments { experiment_count: experiments.len(), column_name };
                return Err(table.build_row_error(row_index, error));
            }
        }
        Ok(Self { experiments, first_row_by_guide, indices_by_row })
    }

    /// Converts one value per row to one vector per experiment, indexed by guide. A guide without a row is NaN.
    pub fn split_by_experiment(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let mut values_by_experiment = vec![vec![f64::NAN; self.first_row_by_guide.len()]; self.experiments.len()];
        for (&(experiment_index, guide_index), &value) in self.indices_by_row.iter().zip(values) {
            values_by_experiment[experiment_index][guide_index] = value;
        }
        values_by_experiment
    }
}
