//! Finds the contrasts of a design that compare exactly two groups of replicates.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::counts::SampleGroups;
use crate::model::DesignMatrix;

/// The column index and the bits of each non-zero value of a design row, by ascending index.
type SparseRow = Vec<(usize, u64)>;

fn collect_nonzero_values(values: impl IntoIterator<Item = (usize, f64)>) -> SparseRow {
    values.into_iter().filter(|(_, value)| *value != 0.0).map(|(column, value)| (column, value.to_bits())).collect()
}

/// Returns `row + sign * weights`.
fn add_weights(row: &SparseRow, weights: &SparseRow, sign: f64) -> SparseRow {
    let mut sums: BTreeMap<usize, f64> = row.iter().map(|&(column, bits)| (column, f64::from_bits(bits))).collect();
    for &(column, bits) in weights {
        *sums.entry(column).or_default() += sign * f64::from_bits(bits);
    }
    collect_nonzero_values(sums)
}

/// Returns one entry per estimand of `design`: the two groups of replicates whose rows differ by its weights, or `None`
/// unless there is exactly one such pair.
pub fn find_sample_groups(design: &DesignMatrix) -> Vec<Option<SampleGroups>> {
    let mut samples_by_row: HashMap<SparseRow, Vec<usize>> = HashMap::default();
    for (values, &sample_index) in design.rows.iter().zip(&design.sample_indices) {
        samples_by_row
            .entry(collect_nonzero_values(values.iter().copied().enumerate()))
            .or_default()
            .push(sample_index);
    }
    let mut rows_by_column: Vec<Vec<&SparseRow>> = vec![Vec::new(); design.column_names.len()];
    for row in samples_by_row.keys() {
        for &(column, _) in row {
            rows_by_column[column].push(row);
        }
    }

    let find_only_pair = |weights: &SparseRow| {
        // Two rows that differ by `weights` cannot both be zero in a column that has a weight.
        let candidates = weights.iter().map(|&(column, _)| &rows_by_column[column]).min_by_key(|rows| rows.len())?;
        let mut pairs = Vec::new();
        for &row in candidates {
            let samples = &samples_by_row[row];
            pairs.extend(samples_by_row.get(&add_weights(row, weights, -1.0)).map(|control| (control, samples)));
            pairs.extend(samples_by_row.get(&add_weights(row, weights, 1.0)).map(|treatment| (samples, treatment)));
        }
        let &(control, treatment) = pairs.first().filter(|&first| pairs.iter().all(|pair| pair == first))?;
        Some(SampleGroups { control: control.clone(), treatment: treatment.clone(), variance: Vec::new() })
    };
    let estimands = design.list_estimands().into_iter();
    estimands.map(|estimand| find_only_pair(&collect_nonzero_values((0..).zip(estimand.weights)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::DesignContrast;

    /// Formats the groups of both columns and of the contrast with `weights`. Sample indices start at 10.
    fn format_groups(rows: &[[f64; 2]], weights: [f64; 2]) -> Vec<String> {
        let design = DesignMatrix {
            sample_indices: (10..10 + rows.len()).collect(),
            column_names: vec!["a".to_owned(), "b".to_owned()],
            rows: rows.iter().map(|row| row.to_vec()).collect(),
            contrasts: vec![DesignContrast { name: "c".to_owned(), weights: weights.to_vec() }],
        };
        let format_pair = |groups: SampleGroups| format!("{:?} vs {:?}", groups.treatment, groups.control);
        find_sample_groups(&design).into_iter().map(|groups| groups.map_or_default(format_pair)).collect()
    }

    #[test]
    fn finds_conditions_their_differences_and_nested_treatments() {
        let rows = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 0.0]];
        assert_eq!(format_groups(&rows, [-1.0, 1.0]), ["[11, 13] vs [10]", "[12] vs [10]", "[12] vs [11, 13]"]);
        let nested_rows = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]];
        assert_eq!(format_groups(&nested_rows, [1.0, 1.0]), ["[11] vs [10]", "[12] vs [11]", "[12] vs [10]"]);
    }

    #[test]
    fn rejects_factorial_effects_averages_and_time_courses() {
        assert_eq!(format_groups(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]], [0.5, 0.5]), ["", "", ""]);
        assert_eq!(format_groups(&[[0.0, 0.0], [1.0, 0.0], [2.0, 0.0], [0.0, 7.0]], [0.0, 0.0]), ["", "", ""]);
    }
}
