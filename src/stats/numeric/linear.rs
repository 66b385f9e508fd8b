//! Small symmetric positive-definite systems, solved in place. Millions are solved per run, so nothing allocates.

use std::ops::{AddAssign, Mul, Neg};

use super::lanes::Lanes;

/// A scalar, or a vector of scalars with elementwise arithmetic.
pub trait Number: Copy + From<f64> + AddAssign + Neg<Output = Self> + Mul<Output = Self> {
    /// Returns the reciprocal of a positive number. It is finite even if rounding has made the number zero.
    fn compute_reciprocal(self) -> Self;
}

/// The floor on the argument of `Number::compute_reciprocal`.
const MIN_PIVOT: f64 = 1e-100;

impl Number for f64 {
    #[inline(always)]
    fn compute_reciprocal(self) -> Self {
        1.0 / self.max(MIN_PIVOT)
    }
}

impl Number for Lanes {
    #[inline(always)]
    fn compute_reciprocal(self) -> Self {
        Self::from(1.0) / self.max(MIN_PIVOT)
    }
}

/// Returns the sum of the elementwise products, accumulated in index order.
#[inline(always)]
pub fn compute_dot_product<T: Number>(left: &[impl Copy + Into<T>], right: &[T]) -> T {
    let mut sum = T::from(0.0);
    for (&x, &y) in left.iter().zip(right) {
        sum += x.into() * y;
    }
    sum
}

/// Computes `sum += factor * values`, elementwise.
#[inline(always)]
pub fn add_scaled<T: Number>(sum: &mut [T], factor: T, values: &[impl Copy + Into<T>]) {
    for (sum, &value) in sum.iter_mut().zip(values) {
        *sum += factor * value.into();
        // This stops the compiler from also vectorizing across iterations, which for `Lanes` needs slow gathers.
        std::hint::black_box(());
    }
}

/// A symmetric matrix in row-major order, of which only the upper triangle is used.
#[derive(Debug, Clone)]
pub struct SymmetricMatrix<T> {
    size: usize,
    values: Vec<T>,
}

impl<T: Number> SymmetricMatrix<T> {
    /// Returns the zero matrix with `size` rows.
    pub fn new(size: usize) -> Self {
        Self { size, values: vec![0.0.into(); size * size] }
    }

    /// Sets the matrix to the identity of `size` rows times `diagonal`, and keeps its allocation.
    #[inline(always)]
    pub fn reset_to_identity(&mut self, size: usize, diagonal: f64) {
        self.size = size;
        self.values.resize(size * size, 0.0.into());
        for index in 0..self.size {
            let row = self.get_upper_row(index);
            row.fill(0.0.into());
            row[0] = diagonal.into();
        }
    }

    /// Returns the part of row `index` that starts at the diagonal.
    #[inline(always)]
    fn get_upper_row(&mut self, index: usize) -> &mut [T] {
        &mut self.values[index * self.size + index..(index + 1) * self.size]
    }

    /// Adds `weight` times the outer product of `vector` with itself.
    #[inline(always)]
    pub fn add_outer_product(&mut self, weight: T, vector: &[impl Copy + Into<T>]) {
        for index in 0..self.size {
            add_scaled(self.get_upper_row(index), weight * vector[index].into(), &vector[index..]);
        }
    }

    /// As `add_outer_product`, for a vector of `(index, value)` `terms` in ascending order of index.
    #[inline(always)]
    pub fn add_sparse_outer_product(&mut self, weight: T, terms: &[(usize, f64)]) {
        for (term_index, &(row, row_value)) in terms.iter().enumerate() {
            for &(column, value) in &terms[term_index..] {
                self.values[row * self.size + column] += weight * row_value.into() * value.into();
            }
        }
    }

    /// Runs Gaussian elimination and stores the reciprocals of the pivots on the diagonal, for `solve_system`.
    #[inline(always)]
    pub fn factorize_matrix(&mut self) {
        let size = self.size;
        for pivot in 0..size {
            let (upper_rows, lower_rows) = self.values.split_at_mut((pivot + 1) * size);
            let row = &mut upper_rows[pivot * size..];
            row[pivot] = row[pivot].compute_reciprocal();
            for row_index in pivot + 1..size {
                let target = &mut lower_rows[(row_index - pivot - 1) * size..][row_index..size];
                add_scaled(target, -row[row_index] * row[pivot], &row[row_index..]);
            }
        }
    }

    /// Replaces the right-hand side `vector` with the solution. The matrix must be factorized.
    #[inline(always)]
    pub fn solve_system(&self, vector: &mut [T]) {
        let get_row = |index: usize| &self.values[index * self.size..][..self.size];
        for pivot in 0..self.size {
            let (eliminated, remaining) = vector.split_at_mut(pivot + 1);
            add_scaled(remaining, -eliminated[pivot] * get_row(pivot)[pivot], &get_row(pivot)[pivot + 1..]);
        }
        for pivot in (0..self.size).rev() {
            let solved_sum = compute_dot_product(&get_row(pivot)[pivot + 1..], &vector[pivot + 1..]);
            vector[pivot] += -solved_sum;
            vector[pivot] = vector[pivot] * get_row(pivot)[pivot];
        }
    }
}

/// Solves the weighted least-squares regression on an intercept and `rows` for any response `y`. Returns, per column of
/// `rows`, the coefficients whose dot product with `y` is that column's slope.
pub fn compute_regression_coefficients(rows: &[Vec<f64>], weights: &[f64]) -> Vec<Vec<f64>> {
    let mut design_rows: Vec<Vec<f64>> = rows.iter().map(|row| [&[1.0], &row[..]].concat()).collect();
    let size = design_rows.first().map_or(1, Vec::len);
    let mut normal_matrix = SymmetricMatrix::new(size);
    for (row, &weight) in design_rows.iter().zip(weights) {
        normal_matrix.add_outer_product(weight, row);
    }
    normal_matrix.factorize_matrix();
    for row in &mut design_rows {
        normal_matrix.solve_system(row);
    }
    (1..size)
        .map(|column| design_rows.iter().zip(weights).map(|(row, weight)| row[column] * weight).collect())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regression_recovers_a_plane() {
        let rows = [[0.0, 0.0], [1.0, 0.0], [1.0, 2.0], [3.0, 1.0]].map(Vec::from);
        let y: Vec<f64> = rows.iter().map(|row| 5.0 + 2.0 * row[0] - 0.5 * row[1]).collect();
        let slopes: Vec<f64> = compute_regression_coefficients(&rows, &[1.0, 2.0, 0.5, 4.0])
            .iter()
            .map(|coefficients| compute_dot_product(coefficients, &y))
            .collect();
        assert!((slopes[0] - 2.0).abs() < 1e-12 && (slopes[1] + 0.5).abs() < 1e-12, "{slopes:?}");
    }
}
