//! Finds the columns, other than `screen` and `replicate`, that separate the experiments of a bin table.

use foldhash::HashSet;

use super::aliases;
use super::table::{InputTable, matches_alias};

/// Returns the `candidates` that are needed, after `key_columns`, to distinguish rows. A condition column is tried
/// first. A label applies to several bins, so a column with more distinct values than half of the rows is no label.
pub fn find_separating_columns(table: &InputTable, key_columns: &[usize], mut candidates: Vec<usize>) -> Vec<usize> {
    let count_keys = |columns: &[usize]| {
        let build_key = |row_index| Vec::from_iter(columns.iter().map(|&index| table.get_cell(row_index, index)));
        (0..table.len()).map(build_key).collect::<HashSet<_>>().len()
    };
    candidates.retain(|&index| !key_columns.contains(&index) && 2 * count_keys(&[index]) <= table.len());
    candidates.sort_by_key(|&index| !matches_alias(&table.get_header()[index], aliases::CONDITION));
    let (mut columns, mut key_count) = (key_columns.to_vec(), count_keys(key_columns));
    for index in candidates {
        let extended_key_count = count_keys(&[&columns[..], &[index]].concat());
        if extended_key_count > key_count {
            columns.push(index);
            key_count = extended_key_count;
        }
    }
    let mut separating_columns = columns.split_off(key_columns.len());
    separating_columns.sort_unstable();
    separating_columns
}
