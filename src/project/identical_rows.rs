//! Removes the rows that repeat an earlier row, as in a table that was pasted twice.

use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::table::InputTable;
use crate::model::text::{NameList, format_count};
use crate::model::{ColumnEvidence, Diagnostics, MergedCopies, TableInterpretation};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("ignored {} identical to an earlier row: {ids}", format_count(.ids.len(), "row"))]
#[diagnostic(code(annotation::identical_rows), severity(Warning), help("Remove the duplicates from the file"))]
struct IdenticalRowsWarning {
    ids: NameList,
}

/// Removes each row that equals the header or an earlier row, in every column except row numbers.
pub fn remove_identical_rows(
    table: &mut InputTable,
    interpretation: &TableInterpretation,
    id_column: usize,
    diagnostics: &mut Diagnostics,
) -> MergedCopies {
    let hash_id = |row_index| xxh3_64(table.get_cell(row_index, id_column).as_bytes());
    let header_hash = xxh3_64(table.get_header()[id_column].as_bytes());
    let mut hashes: Vec<u64> = (0..table.len()).into_par_iter().map(hash_id).chain([header_hash]).collect();
    hashes.par_sort_unstable();
    let repeated_hashes: HashSet<u64> =
        hashes.array_windows().filter(|[left, right]| left == right).map(|&[hash, _]| hash).collect();
    if repeated_hashes.is_empty() {
        return MergedCopies::new();
    }
    let columns: Vec<usize> = (0..table.count_columns())
        .filter(|&index| interpretation.columns[index].evidence != ColumnEvidence::RowNumbers)
        .collect();
    let mut rows_by_id: HashMap<&str, (IndexSet<Vec<&str>>, Vec<u32>)> = HashMap::default();
    let mut removed_rows = Vec::new();
    for row_index in (0..table.len()).filter(|&row_index| repeated_hashes.contains(&hash_id(row_index))) {
        let cells: Vec<&str> = columns.iter().map(|&index| table.get_cell(row_index, index)).collect();
        if columns.iter().zip(&cells).all(|(&index, cell)| table.get_header()[index] == *cell) {
            removed_rows.push(row_index);
            continue;
        }
        let (distinct_rows, copy_indices) = rows_by_id.entry(table.get_cell(row_index, id_column)).or_default();
        let (copy_index, is_new) = distinct_rows.insert_full(cells);
        copy_indices.push(copy_index as u32);
        removed_rows.extend((!is_new).then_some(row_index));
    }
    let merged_copies = (rows_by_id.into_iter())
        .filter(|(_, (distinct_rows, copy_indices))| distinct_rows.len() < copy_indices.len())
        .map(|(id, (_, copy_indices))| (id.to_owned(), copy_indices))
        .collect();
    if let Some(&first_row) = removed_rows.first() {
        let ids = removed_rows.iter().map(|&row_index| table.get_cell(row_index, id_column)).collect();
        diagnostics.push(table.build_row_error(first_row, IdenticalRowsWarning { ids }));
        table.remove_rows(&removed_rows);
    }
    merged_copies
}
