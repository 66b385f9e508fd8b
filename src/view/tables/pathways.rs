//! The tables of `mageck pathway`.

use std::sync::Arc;

use crate::stats::enrichment::{EnrichmentMethod, SetResult};
use crate::stats::rra::Direction;
use crate::view::table::{ColumnId, ColumnReader, Destination, ViewTable};

/// The results of one ranking, with one entry per set.
pub type SetResults = Arc<[SetResult]>;

/// The columns that do not depend on the ranking.
pub struct SetLabel {
    pub name: String,
    pub size: u32,
}

const RESULT_COLUMNS: [ColumnReader<SetResults>; 7] = [
    ColumnReader(ColumnId::SetScore, |results, set| results[set].score.into()),
    ColumnReader(ColumnId::SetOrderProbability, |results, set| results[set].order_probability.into()),
    ColumnReader(ColumnId::SetPValue, |results, set| results[set].p_value.into()),
    ColumnReader(ColumnId::SetFdr, |results, set| results[set].fdr.into()),
    ColumnReader(ColumnId::SetRank, |results, set| results[set].rank.into()),
    ColumnReader(ColumnId::SetLeadingCount, |results, set| results[set].leading_count.into()),
    ColumnReader(ColumnId::SetFoldChange, |_, _| 0.0_f64.into()),
];

/// Returns `pathway_summary.txt` for the results of each of [`Direction::ALL`], by rank in `sort_direction`.
#[must_use]
pub fn build_summary_table(
    labels: &Arc<[SetLabel]>,
    results: [&SetResults; 2],
    method: EnrichmentMethod,
    sort_direction: Direction,
) -> ViewTable {
    let headers = match method {
        EnrichmentMethod::RunningSum { .. } => ["score", "rra", "p-value", "fdr", "rank", "goodgene", "lfc"],
        EnrichmentMethod::RankAggregation { .. } => ["score", "", "p-value", "fdr", "rank", "goodsgrna", "lfc"],
    };
    let mut table = create_table(labels, ["id", "num"], results[sort_direction as usize]);
    for (direction, results) in Direction::ALL.into_iter().zip(results) {
        add_result_columns(&mut table, &format!("{}|", direction.get_label()), headers, results);
    }
    table
}

/// Returns the table of one ranking, in the layout of MAGeCK's `mageckGSEA` or `RRA` program.
#[must_use]
pub fn build_single_table(labels: &Arc<[SetLabel]>, results: &SetResults, method: EnrichmentMethod) -> ViewTable {
    let (label_headers, headers) = match method {
        EnrichmentMethod::RunningSum { .. } => {
            (["Pathway", "Size"], ["ES", "p", "p_permutation", "FDR", "Ranking", "Hits", "LFC"])
        }
        EnrichmentMethod::RankAggregation { .. } => {
            (["group_id", "items_in_group"], ["lo_value", "", "p", "FDR", "", "goodsgrna", ""])
        }
    };
    let mut table = create_table(labels, label_headers, results);
    add_result_columns(&mut table, "", headers, results);
    table
}

/// Returns the label columns of the sets that have a rank in `results`, in that order.
fn create_table(labels: &Arc<[SetLabel]>, [name_header, size_header]: [&str; 2], results: &[SetResult]) -> ViewTable {
    const NAME: ColumnReader<Arc<[SetLabel]>> =
        ColumnReader(ColumnId::SetName, |labels, set| labels[set].name.as_str().into());
    const SIZE: ColumnReader<Arc<[SetLabel]>> = ColumnReader(ColumnId::SetSize, |labels, set| labels[set].size.into());
    let mut table = ViewTable::new(Destination::File, labels.len());
    table.add_qualified_columns(name_header, labels, &[NAME]);
    table.add_qualified_columns(size_header, labels, &[SIZE]);
    let mut rows: Vec<u32> = (0..labels.len() as u32).filter(|&set| results[set as usize].rank > 0).collect();
    rows.sort_by_key(|&set| results[set as usize].rank);
    table.rows = rows;
    table
}

/// `headers` has one entry for each of `RESULT_COLUMNS`. An empty one omits the column.
fn add_result_columns(table: &mut ViewTable, prefix: &str, headers: [&str; 7], results: &SetResults) {
    for (header, column) in headers.into_iter().zip(RESULT_COLUMNS).filter(|(header, _)| !header.is_empty()) {
        table.add_qualified_columns(&format!("{prefix}{header}"), results, &[column]);
    }
}
