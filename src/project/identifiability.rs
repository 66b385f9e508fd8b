//! Checks that every column of a design matrix can be estimated.

use crate::model::{DesignMatrix, IdentifiabilityError, limits};

/// A unit column depends on the earlier columns if its residual has a smaller squared norm than this.
const SQUARED_RESIDUAL_TOLERANCE: f64 = 1e-14;
/// A column with a smaller absolute coefficient is not part of the dependency.
const COEFFICIENT_TOLERANCE: f64 = 1e-7;
/// A row proves a column independent only with at least this fraction of the column's squared norm.
const MIN_PIVOT_FRACTION: f64 = 1e-6;

/// Checks that `design` has full column rank and a baseline sample. Errors call the implicit column `baseline_name`.
pub fn check_identifiability(design: &DesignMatrix, baseline_name: &str) -> Result<(), IdentifiabilityError> {
    if design.column_names.is_empty() {
        return Err(IdentifiabilityError::NoConditions);
    }
    if design.column_names.len() > limits::MAX_CONDITIONS {
        return Err(IdentifiabilityError::TooManyConditions { max_conditions: limits::MAX_CONDITIONS });
    }
    if let Some(column_indices) = find_dependent_columns(design) {
        let get_name = |index: usize| if index == 0 { baseline_name } else { &design.column_names[index - 1] };
        return Err(match column_indices[..] {
            [index] => IdentifiabilityError::ZeroColumn { name: get_name(index).to_owned() },
            _ => IdentifiabilityError::DependentColumns { names: column_indices.into_iter().map(get_name).collect() },
        });
    }
    if !(0..design.rows.len()).any(|row_index| design.is_baseline_row(row_index)) {
        return Err(IdentifiabilityError::NoBaselineSample);
    }
    Ok(())
}

/// Returns the columns that could be part of a linear dependency, in ascending order. Index 0 is the baseline. A column
/// cannot be if some row is zero in every other candidate, which leaves none in a design of a baseline plus blocks.
fn list_candidate_columns(design: &DesignMatrix) -> Vec<usize> {
    let list_terms = |row: &Vec<f64>| {
        [1.0].iter().chain(row).map(|value| value * value).enumerate().filter(|&(_, square)| square != 0.0).collect()
    };
    let mut rows: Vec<Vec<(usize, f64)>> = design.rows.iter().map(list_terms).collect();
    let mut squared_norms = vec![0.0; design.column_names.len() + 1];
    for &(column_index, square) in rows.iter().flatten() {
        squared_norms[column_index] += square;
    }
    let (mut is_candidate, mut has_changed) = (vec![true; squared_norms.len()], true);
    while std::mem::take(&mut has_changed) {
        for terms in &mut rows {
            terms.retain(|&(column_index, _)| is_candidate[column_index]);
            if let [(column_index, square)] = terms[..]
                && square >= MIN_PIVOT_FRACTION * squared_norms[column_index]
            {
                (is_candidate[column_index], has_changed) = (false, true);
            }
        }
    }
    (0..is_candidate.len()).filter(|&column_index| is_candidate[column_index]).collect()
}

/// Returns the first linearly dependent set of columns, by Gram-Schmidt orthogonalization. Index 0 is the baseline.
fn find_dependent_columns(design: &DesignMatrix) -> Option<Vec<usize>> {
    let (row_count, column_count) = (design.rows.len(), design.column_names.len() + 1);
    let dot_product = |left: &[f64], right: &[f64]| (0..row_count).map(|index| left[index] * right[index]).sum::<f64>();
    // Each vector has `row_count` values, followed by the coefficient of each original column.
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for column_index in list_candidate_columns(design) {
        let mut vector: Vec<f64> =
            design.rows.iter().map(|row| if column_index == 0 { 1.0 } else { row[column_index - 1] }).collect();
        let norm = dot_product(&vector, &vector).sqrt().max(f64::MIN_POSITIVE);
        for value in &mut vector {
            *value /= norm;
        }
        vector.extend((0..column_count).map(|index| f64::from(u8::from(index == column_index))));
        for basis_vector in &basis {
            let projection = dot_product(&vector, basis_vector) / dot_product(basis_vector, basis_vector);
            for (value, basis_value) in vector.iter_mut().zip(basis_vector) {
                *value -= projection * basis_value;
            }
        }
        if dot_product(&vector, &vector) < SQUARED_RESIDUAL_TOLERANCE {
            let coefficients = &vector[row_count..];
            return Some(
                (0..column_count).filter(|&index| coefficients[index].abs() > COEFFICIENT_TOLERANCE).collect(),
            );
        }
        basis.push(vector);
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_rows<const N: usize>(rows: &[[u8; N]]) -> Result<(), IdentifiabilityError> {
        let design = DesignMatrix {
            sample_indices: (0..rows.len()).collect(),
            column_names: ["a", "b", "c"][..N].iter().map(ToString::to_string).collect(),
            rows: rows.iter().map(|row| row.map(f64::from).to_vec()).collect(),
            contrasts: Vec::new(),
        };
        check_identifiability(&design, "baseline")
    }

    #[test]
    fn only_columns_without_a_determining_row_are_orthogonalized() {
        let list_candidates = |rows: &[[f64; 3]]| {
            list_candidate_columns(&DesignMatrix {
                sample_indices: (0..rows.len()).collect(),
                column_names: vec![String::new(); 3],
                rows: rows.iter().map(Vec::from).collect(),
                contrasts: Vec::new(),
            })
        };
        assert_eq!(list_candidates(&[[1.0, 1.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0; 3]]), [0; 0]);
        assert_eq!(list_candidates(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 1.0], [0.0, 1e-9, 0.0]]), [2, 3]);
    }

    #[test]
    fn names_exactly_the_columns_that_cannot_be_estimated() {
        let expect_dependent =
            |names: &[&str]| Err(IdentifiabilityError::DependentColumns { names: names.iter().collect() });
        assert_eq!(check_rows(&[[0, 0], [1, 0], [1, 1]]), Ok(()));
        assert_eq!(check_rows(&[[], []]), Err(IdentifiabilityError::NoConditions));
        assert_eq!(check_rows(&[[0, 0], [1, 0]]), Err(IdentifiabilityError::ZeroColumn { name: "b".to_owned() }));
        assert_eq!(check_rows(&[[1, 0], [0, 1]]), expect_dependent(&["baseline", "a", "b"]));
        assert_eq!(check_rows(&[[0, 0, 0], [1, 0, 7], [0, 1, 0], [1, 1, 7]]), expect_dependent(&["a", "c"]));
        assert_eq!(check_rows(&[[1], [2]]), Err(IdentifiabilityError::NoBaselineSample));
    }
}
