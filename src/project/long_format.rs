//! Rejects a count table in long format, whose samples would otherwise be read as repeated guides of one sample.

use foldhash::HashSet;

use super::table::{InputTable, matches_alias};
use crate::model::text::quote_value;
use crate::model::{ColumnEvidence, ColumnRole, Diagnostic, TableInterpretation};

const COUNT_HEADERS: &[&str] = &["count", "counts", "reads", "readcount", "readcounts", "n", "value"];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error(
    "the table is in long format: each guide has one row per {}, with its count in {}",
    quote_value(.label_header),
    quote_value(.count_header)
)]
#[diagnostic(
    code(counts::long_format),
    help(
        "Pivot it to one column per sample with tidyr's `pivot_wider`, pandas' `pivot` or a PivotTable, taking the \
         names from {} and the values from {}. Fill absent rows with 0 if they mean no reads",
        quote_value(label_header),
        quote_value(count_header)
    )
)]
struct LongFormatError {
    label_header: String,
    count_header: String,
}

/// Fails if `table` has one column of counts, and a column of labels that separates the rows of each guide.
pub fn reject_long_format(
    table: &InputTable,
    interpretation: &TableInterpretation,
    guide_column: usize,
) -> Result<(), Diagnostic> {
    let header = table.get_header();
    let sample_columns = Vec::from_iter(interpretation.iter_indices(ColumnRole::Sample));
    let named_column = sample_columns.iter().find(|&&index| matches_alias(&header[index], COUNT_HEADERS));
    let Some(&count_column) = named_column.or(sample_columns.first().filter(|_| sample_columns.len() == 1)) else {
        return Ok(());
    };
    let count_distinct_values = |index| table.iter_column(index).collect::<HashSet<_>>().len();
    let guide_count = count_distinct_values(guide_column);
    // Guides without reads may lack a row, so the table need not have every combination.
    let is_label_column = |&index: &usize| {
        let pairs = table.iter_column(guide_column).zip(table.iter_column(index));
        index != count_column
            && guide_count * count_distinct_values(index) <= 2 * table.len()
            && pairs.collect::<HashSet<_>>().len() == table.len()
    };
    if 2 * table.len() <= 3 * guide_count {
        return Ok(());
    }
    // Without a gene column, inference may take the labels for genes.
    let inferred_targets = interpretation
        .iter_indices(ColumnRole::Target)
        .filter(|&index| interpretation.columns[index].evidence == ColumnEvidence::Values);
    let mut candidates =
        interpretation.iter_indices(ColumnRole::Ignored).chain(inferred_targets).chain(sample_columns.iter().copied());
    let Some(label_column) = candidates.find(is_label_column) else { return Ok(()) };
    let error =
        LongFormatError { label_header: header[label_column].clone(), count_header: header[count_column].clone() };
    Err(table.build_header_error(error).at_column(label_column + 1))
}
