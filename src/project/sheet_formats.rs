//! Recognizes the sample sheet layouts of JACKS and of Flow-FISH pipelines.

use foldhash::{HashMap, HashSet};

use super::aliases;
use super::table::{Aliases, InputTable};
use crate::model::Diagnostic;
use crate::model::text::{NameList, normalize_keyword, quote_value};

/// The column that marks a Flow-FISH sheet.
pub const PCR_REPLICATE: Aliases = &["pcrrep", "pcrreplicate"];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("sample {} has the replicate, bin and PCR replicate of an earlier sample", quote_value(.name))]
#[diagnostic(
    code(samples::ambiguous_experiment),
    help("Add a `screen` column that separates the experiments. The other columns are {other_columns}")
)]
struct AmbiguousExperimentError {
    name: String,
    other_columns: NameList,
}

/// The columns of a JACKS replicate map, in which `Replicate` names a count column and `Sample` its condition.
pub struct ReplicateMapColumns {
    pub name: usize,
    pub condition: usize,
    /// The condition that each row is compared with.
    pub control: Option<usize>,
}

/// Returns the columns if `table` has unique `Replicate` values, no column of another layout, and either a `Control`
/// column or a repeated `Sample`.
pub fn find_replicate_map_columns(table: &InputTable) -> Result<Option<ReplicateMapColumns>, Diagnostic> {
    let (Some(name), Some(condition)) = (table.find_column(&["replicate"])?, table.find_column(&["sample"])?) else {
        return Ok(None);
    };
    if table.find_column(&[aliases::FASTQ, aliases::BIN, aliases::CONDITION].concat())?.is_some() {
        return Ok(None);
    }
    let control = table.find_column(&["control"])?;
    let is_unique = |column_index| table.iter_column(column_index).collect::<HashSet<_>>().len() == table.len();
    let is_replicate_map = is_unique(name) && (control.is_some() || !is_unique(condition));
    Ok(is_replicate_map.then_some(ReplicateMapColumns { name, condition, control }))
}

/// Returns the columns such as `BioRep` and `FlowFISHRep`, whose values together label a replicate.
pub fn list_replicate_key_columns(table: &InputTable, pcr_column: usize) -> Vec<usize> {
    let is_key = |&index: &usize| {
        let header = normalize_keyword(&table.get_header()[index]);
        index != pcr_column && !header.ends_with("prep") && (header.ends_with("rep") || header.ends_with("replicate"))
    };
    (0..table.count_columns()).filter(is_key).collect()
}

/// Returns the column, such as `CellLine`, that separates the samples that have the same values in `key_columns`, or
/// `None` if there are no such samples. Each of its values must cover several bins, which an index sequence does not.
pub fn find_experiment_key_column(
    table: &InputTable,
    [name_column, bin_column]: [usize; 2],
    key_columns: &[usize],
) -> Result<Option<usize>, Diagnostic> {
    let rows = (0..table.len()).filter(|&row_index| {
        table.get_value(row_index, Some(bin_column)).is_some_and(|bin| !bin.eq_ignore_ascii_case("neg"))
    });
    let find_collision = |extra_column: Option<usize>| {
        let mut names_by_key = HashMap::default();
        rows.clone().find(|&row_index| {
            let columns = key_columns.iter().copied().chain([bin_column]).chain(extra_column);
            let key: Vec<&str> = columns.map(|column_index| table.get_cell(row_index, column_index)).collect();
            let name = table.get_cell(row_index, name_column);
            *names_by_key.entry(key).or_insert(name) != name
        })
    };
    let Some(row_index) = find_collision(None) else { return Ok(None) };
    let covers_several_bins = |column_index: usize| {
        let mut bins_by_value: HashMap<&str, HashSet<&str>> = HashMap::default();
        for row_index in rows.clone() {
            let bins = bins_by_value.entry(table.get_cell(row_index, column_index)).or_default();
            bins.insert(table.get_cell(row_index, bin_column));
        }
        bins_by_value.values().all(|bins| bins.len() > 1)
    };
    let other_columns = (0..table.count_columns())
        .filter(|index| ![name_column, bin_column].contains(index) && !key_columns.contains(index));
    let candidates: Vec<usize> = other_columns
        .clone()
        .filter(|&index| covers_several_bins(index) && find_collision(Some(index)).is_none())
        .collect();
    if let [column_index] = candidates[..] {
        return Ok(Some(column_index));
    }
    let name = table.get_cell(row_index, name_column).to_owned();
    let other_columns = other_columns.map(|index| &table.get_header()[index]).collect();
    Err(table.build_row_error(row_index, AmbiguousExperimentError { name, other_columns }))
}
