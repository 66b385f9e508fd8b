//! Sparse vectors, and the `L D Lᵀ` factorization of a weighted sum of their outer products.
//!
//! For a design matrix of independent blocks and a few shared columns, every operation is linear in the number of
//! columns. A dense design is solved too, at the usual cubic cost.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::linear::Number;

/// The non-zero elements of a vector.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SparseVector {
    /// `(index, value)` pairs with distinct indices.
    pub terms: Vec<(usize, f64)>,
}

impl SparseVector {
    /// Collects the non-zero elements of `values`, in ascending order of index.
    pub fn from_dense(values: &[f64]) -> Self {
        Self { terms: values.iter().copied().enumerate().filter(|&(_, value)| value != 0.0).collect() }
    }

    /// Writes the non-zero elements to the dense `vector`.
    #[inline(always)]
    pub fn scatter_terms<T: Number>(&self, vector: &mut [T]) {
        for &(index, value) in &self.terms {
            vector[index] = value.into();
        }
    }

    /// Returns the dot product with the dense `vector`.
    #[inline(always)]
    pub fn compute_dot_product<T: Number>(&self, vector: &[T]) -> T {
        let mut sum = T::from(0.0);
        for &(index, value) in &self.terms {
            sum += vector[index] * value.into();
        }
        sum
    }
}

/// The rows of a matrix `X`, and the positions of the non-zero entries in the factors of `Xᵀ W X` for any diagonal `W`.
#[derive(Debug, Serialize, Deserialize)]
pub struct SparsityPattern {
    /// The rows of `X`, with their terms in elimination order.
    rows: Vec<SparseVector>,
    /// The columns in elimination order.
    pub pivots: Vec<usize>,
    /// Per column, its index in `pivots`.
    ranks: Vec<usize>,
    /// Per column, its entries: the diagonal, followed by the later columns that it is coupled to, in elimination order.
    entry_ranges: Vec<Range<usize>>,
    column_by_entry: Vec<usize>,
}

impl SparsityPattern {
    /// Eliminates columns in ascending order of a bound on their degree, so that a shared column causes no fill-in.
    pub fn new(mut rows: Vec<SparseVector>, column_count: usize) -> Self {
        let mut degree_bounds = vec![0; column_count];
        for row in &rows {
            for &(column, _) in &row.terms {
                degree_bounds[column] += row.terms.len();
            }
        }
        let mut pivots: Vec<usize> = (0..column_count).collect();
        pivots.sort_by_key(|&column| degree_bounds[column]);
        let mut ranks = vec![0; column_count];
        for (rank, &column) in pivots.iter().enumerate() {
            ranks[column] = rank;
        }

        // A row couples its first pivot to its other columns. Eliminating a pivot passes its couplings to the next.
        let mut coupled_ranks = vec![BTreeSet::new(); column_count];
        for row in &mut rows {
            row.terms.sort_by_key(|&(column, _)| ranks[column]);
            if let [(first_column, _), later_terms @ ..] = &row.terms[..] {
                coupled_ranks[ranks[*first_column]].extend(later_terms.iter().map(|&(column, _)| ranks[column]));
            }
        }
        let (mut entry_ranges, mut column_by_entry) = (vec![0..0; column_count], Vec::new());
        for (rank, &column) in pivots.iter().enumerate() {
            let (mut later_ranks, first_entry) = (std::mem::take(&mut coupled_ranks[rank]), column_by_entry.len());
            column_by_entry.push(column);
            column_by_entry.extend(later_ranks.iter().map(|&later_rank| pivots[later_rank]));
            entry_ranges[column] = first_entry..column_by_entry.len();
            if let Some(parent_rank) = later_ranks.pop_first() {
                coupled_ranks[parent_rank].extend(later_ranks);
            }
        }
        Self { rows, pivots, ranks, entry_ranges, column_by_entry }
    }

    /// Returns the columns at which `L⁻¹ vector` can be non-zero, in elimination order.
    pub fn list_reachable_pivots(&self, vector: &SparseVector) -> Vec<usize> {
        let get_parent =
            |&column: &usize| self.entry_ranges[column].clone().nth(1).map(|entry| self.column_by_entry[entry]);
        let ancestors = vector.terms.iter().flat_map(|&(column, _)| std::iter::successors(Some(column), get_parent));
        let ranks: BTreeSet<usize> = ancestors.map(|column| self.ranks[column]).collect();
        ranks.into_iter().map(|rank| self.pivots[rank]).collect()
    }

    /// Returns the number of multiplications that accumulate and factorize one matrix.
    pub fn count_operations(&self) -> usize {
        let lengths = self.rows.iter().map(|row| row.terms.len()).chain(self.entry_ranges.iter().map(Range::len));
        lengths.map(|length| length * (length + 1) / 2).sum()
    }

    /// Returns the first entry from `start_entry` that belongs to `column`. The factorization guarantees that it exists.
    #[inline(always)]
    fn find_entry(&self, mut start_entry: usize, column: usize) -> usize {
        while self.column_by_entry[start_entry] != column {
            start_entry += 1;
        }
        start_entry
    }
}

/// The factors of `Xᵀ W X + ridge * I`, where `L` has a unit diagonal.
#[derive(Debug)]
pub struct SparseFactors<'a, T> {
    pattern: &'a SparsityPattern,
    /// Per entry of `pattern`: an element of `D⁻¹` on the diagonal, and of `L` elsewhere.
    values: Vec<T>,
}

impl<'a, T: Number> SparseFactors<'a, T> {
    /// Allocates nothing. `factorize_matrix` must precede every other call.
    pub fn new(pattern: &'a SparsityPattern) -> Self {
        Self { pattern, values: Vec::new() }
    }

    /// Computes the factors for `row_weights`, which is the diagonal of `W`.
    #[inline(always)]
    pub fn factorize_matrix(&mut self, row_weights: impl Iterator<Item = T>, ridge: f64) {
        let (pattern, values) = (self.pattern, &mut self.values);
        values.clear();
        values.resize(pattern.column_by_entry.len(), 0.0.into());
        for entries in &pattern.entry_ranges {
            values[entries.start] = ridge.into();
        }
        for (row, weight) in pattern.rows.iter().zip(row_weights) {
            for (term_index, &(column, value)) in row.terms.iter().enumerate() {
                let (factor, mut target) = (weight * value.into(), pattern.entry_ranges[column].start);
                for &(other_column, other_value) in &row.terms[term_index..] {
                    target = pattern.find_entry(target, other_column);
                    values[target] += factor * other_value.into();
                }
            }
        }
        for &pivot in &pattern.pivots {
            let Range { start, end } = pattern.entry_ranges[pivot];
            values[start] = values[start].compute_reciprocal();
            for entry in start + 1..end {
                let multiplier = values[entry] * values[start];
                let mut target = pattern.entry_ranges[pattern.column_by_entry[entry]].start;
                for source in entry..end {
                    target = pattern.find_entry(target, pattern.column_by_entry[source]);
                    let update = -multiplier * values[source];
                    values[target] += update;
                }
                values[entry] = multiplier;
            }
        }
    }

    /// Returns the element of `D⁻¹` for `column`.
    #[inline(always)]
    pub fn get_inverse_pivot(&self, column: usize) -> T {
        self.values[self.pattern.entry_ranges[column].start]
    }

    /// Multiplies `matrix`, which has `width` consecutive values per column of `X`, by `L⁻¹`. The product must be zero
    /// outside `pivots`, which are in elimination order.
    #[inline(always)]
    pub fn substitute_forward(&self, pivots: &[usize], matrix: &mut [T], width: usize) {
        for &pivot in pivots {
            let Range { start, end } = self.pattern.entry_ranges[pivot];
            for entry in start + 1..end {
                for offset in 0..width {
                    let update = -self.values[entry] * matrix[pivot * width + offset];
                    matrix[self.pattern.column_by_entry[entry] * width + offset] += update;
                }
            }
        }
    }

    /// Multiplies `vector` by `L⁻ᵀ D⁻¹`. After `substitute_forward`, this completes a solution.
    #[inline(always)]
    pub fn substitute_backward(&self, vector: &mut [T]) {
        for &pivot in self.pattern.pivots.iter().rev() {
            let Range { start, end } = self.pattern.entry_ranges[pivot];
            let mut solution = vector[pivot] * self.values[start];
            for entry in start + 1..end {
                solution += -self.values[entry] * vector[self.pattern.column_by_entry[entry]];
            }
            vector[pivot] = solution;
        }
    }

    /// Sets `coefficients` to the least-squares fit of a response `y`, given `weighted_responses = W y`.
    pub fn solve_least_squares(&self, weighted_responses: impl Iterator<Item = T>, coefficients: &mut [T]) {
        coefficients.fill(0.0.into());
        for (row, response) in self.pattern.rows.iter().zip(weighted_responses) {
            for &(column, value) in &row.terms {
                coefficients[column] += response * value.into();
            }
        }
        self.substitute_forward(&self.pattern.pivots, coefficients, 1);
        self.substitute_backward(coefficients);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::stats::numeric::linear::{SymmetricMatrix, add_scaled};

    /// Returns the pattern of `block_count` blocks of two columns, all of which share column 0.
    fn build_block_pattern(block_count: usize) -> SparsityPattern {
        let build_rows = |block: usize| {
            let terms = [(0, 1.0), (2 * block + 1, 1.0), (2 * block + 2, 1.0)];
            [2, 3].map(|term_count| SparseVector { terms: terms[..term_count].to_vec() })
        };
        SparsityPattern::new((0..block_count).flat_map(build_rows).collect(), 2 * block_count + 1)
    }

    #[test]
    fn shared_column_keeps_the_cost_linear_in_the_blocks() {
        let [narrow, wide] = [20, 200].map(build_block_pattern);
        assert!(wide.count_operations() <= 10 * narrow.count_operations());
        assert_eq!(wide.list_reachable_pivots(&SparseVector { terms: vec![(8, 1.0)] }), [8, 7, 0]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::with_cases(200) })]

        #[test]
        fn least_squares_equals_the_dense_solution(
            values in prop::collection::vec(prop::option::weighted(0.2, -2.0..2.0_f64), 12 * 10),
            observations in prop::collection::vec((0.1..5.0_f64, -3.0..3.0_f64), 12),
        ) {
            let rows: Vec<Vec<f64>> =
                values.chunks(10).map(|row| row.iter().map(|value| value.unwrap_or(0.0)).collect()).collect();
            let (mut matrix, mut expected) = (SymmetricMatrix::new(10), [0.0; 10]);
            matrix.reset_to_identity(10, 0.1);
            for (row, &(weight, response)) in rows.iter().zip(&observations) {
                matrix.add_outer_product(weight, row);
                add_scaled(&mut expected, weight * response, row);
            }
            matrix.factorize_matrix();
            matrix.solve_system(&mut expected);

            let pattern = SparsityPattern::new(rows.iter().map(|row| SparseVector::from_dense(row)).collect(), 10);
            let (mut factors, mut actual) = (SparseFactors::new(&pattern), [0.0; 10]);
            factors.factorize_matrix(observations.iter().map(|&(weight, _)| weight), 0.1);
            factors.solve_least_squares(observations.iter().map(|(weight, response)| weight * response), &mut actual);
            for (actual, expected) in actual.into_iter().zip(expected) {
                prop_assert!((actual - expected).abs() < 1e-9, "{actual} instead of {expected}");
            }
        }
    }
}
