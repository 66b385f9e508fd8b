//! Removes the rows of a count table that summarize reads instead of counting one guide.

use super::table::{Aliases, InputTable, is_missing, matches_alias};
use crate::model::Diagnostics;
use crate::model::text::{NameList, format_count};

/// The ids of such rows, as spreadsheets, read counters and `htseq-count` write them.
const SUMMARY_IDS: Aliases = &[
    "total",
    "totals",
    "sum",
    "grandtotal",
    "totalreads",
    "totalcounts",
    "unmapped",
    "unmappedreads",
    "unmatched",
    "unassigned",
    "nomatch",
    "nofeature",
    "ambiguous",
    "toolowaqual",
    "notaligned",
    "alignmentnotunique",
];
/// The id under which `samtools idxstats` lists unmapped reads.
const UNMAPPED_ID: &str = "*";
/// The number of rows that are examined at each end of the table.
const EDGE_ROW_COUNT: usize = 8;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("ignored {} of totals or unmatched reads: {ids}", format_count(.ids.len(), "row"))]
#[diagnostic(code(counts::totals_row), severity(Advice))]
struct SummaryRowsNotice {
    ids: NameList,
}

/// Removes the summary rows at the start and the end of `table`. A row that has a gene of another name is a guide,
/// unless it is the last row.
pub fn remove_summary_rows(
    table: &mut InputTable,
    id_column: usize,
    target_column: Option<usize>,
    diagnostics: &mut Diagnostics,
) {
    let is_summary_id = |cell: &str| cell == UNMAPPED_ID || matches_alias(cell, SUMMARY_IDS);
    let is_summary = |&row_index: &usize| {
        let target = target_column.map_or("", |index| table.get_cell(row_index, index));
        is_summary_id(table.get_cell(row_index, id_column))
            && (is_missing(target) || is_summary_id(target) || row_index + 1 == table.len())
    };
    let head_end = table.len().min(EDGE_ROW_COUNT);
    let tail_start = table.len().saturating_sub(EDGE_ROW_COUNT).max(head_end);
    let row_indices: Vec<usize> = (0..head_end).chain(tail_start..table.len()).filter(is_summary).collect();
    if let Some(&first_index) = row_indices.first() {
        let ids = row_indices.iter().map(|&row_index| table.get_cell(row_index, id_column)).collect();
        diagnostics.push(table.build_row_error(first_index, SummaryRowsNotice { ids }));
        table.remove_rows(&row_indices);
    }
}
