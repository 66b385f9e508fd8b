//! The information matrix of a batch of genes' betas, with the guides' baselines profiled out.
//!
//! It is `B - U C⁻¹ Uᵀ`. `B` is the information of the betas, which is as sparse as the design. `C` is that of the
//! baselines, which is diagonal. `U` couples the two, and has one column per guide. Eliminating the larger set of
//! parameters first leaves a dense Schur complement of the size of the smaller set.

use super::data::GrowthData;
use crate::stats::numeric::lanes::Lanes;
use crate::stats::numeric::linear::{Number, SymmetricMatrix, add_scaled, compute_dot_product};
use crate::stats::numeric::sparse::{SparseFactors, SparseVector};

/// The precision of the normal prior on every baseline and beta, as in MAGeCK. The penalty is half this times a square.
pub const RIDGE_PRECISION: f64 = 0.01;
/// Up to this many design columns, the indirection of the sparse factors costs more than it saves.
const MAX_NARROW_COLUMN_COUNT: usize = 8;

/// Which parameters are eliminated first. Both orders give the same solution, apart from rounding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EliminationOrder {
    /// The Schur complement is the matrix itself, with a row per design column.
    BaselinesFirst,
    /// With `B = L D Lᵀ` and `V = L⁻¹ U`, the Schur complement is `S = C - Vᵀ D⁻¹ V`, with a row per guide. By the
    /// Woodbury identity, the inverse of the matrix is `L⁻ᵀ (D⁻¹ + D⁻¹ V S⁻¹ Vᵀ D⁻¹) L⁻¹`.
    BetasFirst,
}

impl EliminationOrder {
    /// Returns the cheaper order for a gene of `guide_count` guides.
    pub fn select_cheaper(column_count: usize, guide_count: usize) -> Self {
        if column_count > guide_count.max(MAX_NARROW_COLUMN_COUNT) { Self::BetasFirst } else { Self::BaselinesFirst }
    }
}

/// A weighted sum of betas, prepared for one design.
pub struct Estimand {
    pub weights: SparseVector,
    /// The columns at which `L⁻¹ weights` can be non-zero.
    reachable_pivots: Vec<usize>,
}

impl Estimand {
    /// `weights` has one value per design column.
    pub fn new(data: &GrowthData, weights: &[f64]) -> Self {
        let weights = SparseVector::from_dense(weights);
        Self { reachable_pivots: data.pattern.list_reachable_pivots(&weights), weights }
    }
}

/// The factorized matrix. Its buffers are reused between fits.
#[derive(Debug)]
pub struct Information<'a> {
    data: &'a GrowthData,
    pub order: EliminationOrder,
    guide_count: usize,
    schur_complement: SymmetricMatrix<Lanes>,
    /// The factors of `B`, for `BetasFirst`.
    beta_factors: SparseFactors<'a, Lanes>,
    /// `V`, per design column and guide, for `BetasFirst`.
    couplings: Vec<Lanes>,
}

impl<'a> Information<'a> {
    /// Allocates nothing. `factorize_matrix` must precede every other call.
    pub fn new(data: &'a GrowthData) -> Self {
        Self {
            data,
            order: EliminationOrder::BaselinesFirst,
            guide_count: 0,
            schur_complement: SymmetricMatrix::new(0),
            beta_factors: SparseFactors::new(&data.pattern),
            couplings: Vec::new(),
        }
    }

    /// `group_curvatures` has the weight in `B` of each replicate group, `inverse_curvatures` is the diagonal of `C⁻¹`,
    /// and `cross_information` is `U`, per guide and design column.
    #[inline(always)]
    pub fn factorize_matrix(
        &mut self,
        group_curvatures: impl Iterator<Item = Lanes>,
        inverse_curvatures: impl ExactSizeIterator<Item = Lanes>,
        cross_information: &[Lanes],
    ) {
        let (column_count, guide_count) = (self.data.column_count, inverse_curvatures.len());
        self.guide_count = guide_count;
        match self.order {
            EliminationOrder::BaselinesFirst => {
                self.schur_complement.reset_to_identity(column_count, RIDGE_PRECISION);
                for (curvature, group) in group_curvatures.zip(&self.data.groups) {
                    self.schur_complement.add_sparse_outer_product(curvature, &group.design_row.terms);
                }
                for (inverse_curvature, row) in inverse_curvatures.zip(cross_information.chunks_exact(column_count)) {
                    self.schur_complement.add_outer_product(-inverse_curvature, row);
                }
            }
            EliminationOrder::BetasFirst => {
                self.beta_factors.factorize_matrix(group_curvatures, RIDGE_PRECISION);
                let mut couplings = std::mem::take(&mut self.couplings);
                self.transform_guide_vectors(cross_information, &mut couplings);
                self.couplings = couplings;
                self.schur_complement.reset_to_identity(guide_count, 0.0);
                for (guide, inverse_curvature) in inverse_curvatures.enumerate() {
                    self.schur_complement
                        .add_sparse_outer_product(inverse_curvature.compute_reciprocal(), &[(guide, 1.0)]);
                }
                for column in 0..column_count {
                    let row = &self.couplings[column * guide_count..][..guide_count];
                    self.schur_complement.add_outer_product(-self.beta_factors.get_inverse_pivot(column), row);
                }
            }
        }
        self.schur_complement.factorize_matrix();
    }

    /// Sets `output`, per design column and guide, to `L⁻¹` times each of `vectors`, which is per guide and column.
    #[inline(always)]
    fn transform_guide_vectors(&self, vectors: &[Lanes], output: &mut Vec<Lanes>) {
        output.resize(vectors.len(), Lanes::ZERO);
        for (guide, vector) in vectors.chunks_exact(self.data.column_count).enumerate() {
            for (column, &value) in vector.iter().enumerate() {
                output[column * self.guide_count + guide] = value;
            }
        }
        self.beta_factors.substitute_forward(&self.data.pattern.pivots, output, self.guide_count);
    }

    /// Sets `output` to `matrixᵀ D⁻¹ vector`. `matrix` is per design column and guide, and `vector` is zero outside
    /// `columns`.
    #[inline(always)]
    fn project_onto_guides(&self, matrix: &[Lanes], vector: &[Lanes], columns: &[usize], output: &mut Vec<Lanes>) {
        output.clear();
        output.resize(self.guide_count, Lanes::ZERO);
        for &column in columns {
            let factor = self.beta_factors.get_inverse_pivot(column) * vector[column];
            add_scaled(output, factor, &matrix[column * self.guide_count..][..self.guide_count]);
        }
    }

    /// Multiplies `vector`, which has one value per design column, by the inverse of the matrix.
    #[inline(always)]
    pub fn solve_system(&self, vector: &mut [Lanes]) {
        if self.order == EliminationOrder::BaselinesFirst {
            return self.schur_complement.solve_system(vector);
        }
        let (pivots, mut guide_values) = (&self.data.pattern.pivots, Vec::new());
        self.beta_factors.substitute_forward(pivots, vector, 1);
        self.project_onto_guides(&self.couplings, vector, pivots, &mut guide_values);
        self.schur_complement.solve_system(&mut guide_values);
        for (column, value) in vector.iter_mut().enumerate() {
            *value += compute_dot_product(&self.couplings[column * self.guide_count..], &guide_values);
        }
        self.beta_factors.substitute_backward(vector);
    }

    /// Returns, per estimand, its variance under the model and its sandwich variance, which is the sum over guides of
    /// the squared first-order change that the guide's score causes. `scores` is per guide and design column.
    #[inline(always)]
    pub fn compute_variances(&self, estimands: &[Estimand], scores: &[Lanes]) -> Vec<[Lanes; 2]> {
        match self.order {
            EliminationOrder::BaselinesFirst => self.compute_dense_variances(estimands, scores),
            EliminationOrder::BetasFirst => self.compute_sparse_variances(estimands, scores),
        }
    }

    #[inline(always)]
    fn compute_dense_variances(&self, estimands: &[Estimand], scores: &[Lanes]) -> Vec<[Lanes; 2]> {
        let (mut solution, mut variances) = (vec![Lanes::ZERO; self.data.column_count], Vec::new());
        for Estimand { weights, .. } in estimands {
            solution.fill(Lanes::ZERO);
            weights.scatter_terms(&mut solution);
            self.schur_complement.solve_system(&mut solution);
            let mut sandwich_variance = Lanes::ZERO;
            for guide_scores in scores.chunks_exact(solution.len()) {
                let influence = compute_dot_product(&solution, guide_scores);
                sandwich_variance += influence * influence;
            }
            variances.push([weights.compute_dot_product(&solution), sandwich_variance]);
        }
        variances
    }

    /// The cost of an estimand depends on its reachable pivots, and not on the number of design columns.
    #[inline(always)]
    fn compute_sparse_variances(&self, estimands: &[Estimand], scores: &[Lanes]) -> Vec<[Lanes; 2]> {
        let (guide_count, mut transformed_scores) = (self.guide_count, Vec::new());
        self.transform_guide_vectors(scores, &mut transformed_scores);
        // `Vᵀ D⁻¹ transformed_scores`, which carries a guide's score to an estimand through the baselines.
        let mut baseline_scores = vec![Lanes::ZERO; guide_count * guide_count];
        for column in 0..self.data.column_count {
            for guide in 0..guide_count {
                let factor = self.beta_factors.get_inverse_pivot(column) * self.couplings[column * guide_count + guide];
                let row = &mut baseline_scores[guide * guide_count..][..guide_count];
                add_scaled(row, factor, &transformed_scores[column * guide_count..]);
            }
        }

        let mut transformed_weights = vec![Lanes::ZERO; self.data.column_count];
        let (mut projection, mut solution, mut influences) = (Vec::new(), Vec::new(), Vec::new());
        let mut variances = Vec::with_capacity(estimands.len());
        for Estimand { weights, reachable_pivots } in estimands {
            weights.scatter_terms(&mut transformed_weights);
            self.beta_factors.substitute_forward(reachable_pivots, &mut transformed_weights, 1);
            self.project_onto_guides(&self.couplings, &transformed_weights, reachable_pivots, &mut projection);
            self.project_onto_guides(&transformed_scores, &transformed_weights, reachable_pivots, &mut influences);
            solution.clone_from(&projection);
            self.schur_complement.solve_system(&mut solution);
            for (guide, &factor) in solution.iter().enumerate() {
                add_scaled(&mut influences, factor, &baseline_scores[guide * guide_count..]);
            }
            let mut variance = compute_dot_product(&projection, &solution);
            for &column in reachable_pivots {
                let weight = std::mem::take(&mut transformed_weights[column]);
                variance += weight * weight * self.beta_factors.get_inverse_pivot(column);
            }
            variances.push([variance, compute_dot_product(&influences, &influences)]);
        }
        variances
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::model::settings::NormalizationMethod;
    use crate::model::{DesignMatrix, Sample};
    use crate::stats::mle::solver::Solver;
    use crate::stats::mle::wald::{BatchEstimate, UnscaledEstimate};

    const COLUMN_COUNT: usize = 12;
    const SAMPLE_COUNT: usize = 2 * (COLUMN_COUNT + 1);
    const GENES: [&[u32]; 4] = [&[0], &[1, 2], &[3, 4, 5, 6], &[7, 8, 9, 10, 11, 12, 13]];
    const GUIDE_COUNT: usize = 14;

    /// Generates two replicates of a baseline and of each condition. A condition's row also has values in earlier
    /// columns, at a density from none (independent conditions) to all (a dense design).
    fn generate_design() -> impl Strategy<Value = DesignMatrix> {
        let generate_values = |density| {
            prop::collection::vec((0.0..1.0, -1.0..1.0_f64), COLUMN_COUNT.pow(2)).prop_map(move |values| {
                values.into_iter().map(|(draw, value): (f64, f64)| if draw < density { value } else { 0.0 }).collect()
            })
        };
        prop::sample::select(vec![0.0, 0.05, 0.2, 1.0]).prop_flat_map(generate_values).prop_map(|values: Vec<f64>| {
            let mut rows = vec![vec![0.0; COLUMN_COUNT]];
            for (column, row) in values.chunks(COLUMN_COUNT).enumerate() {
                rows.push([&row[..column], &[1.0], &vec![0.0; COLUMN_COUNT - column - 1]].concat());
            }
            DesignMatrix {
                sample_indices: (0..SAMPLE_COUNT).collect(),
                column_names: vec![String::new(); COLUMN_COUNT],
                rows: [rows.clone(), rows].concat(),
                contrasts: Vec::new(),
            }
        })
    }

    /// Returns the estimate, the variance and the heterogeneity of each of `estimands` in each of `GENES`.
    fn fit_in_order(data: &GrowthData, estimands: &[Estimand], order: EliminationOrder) -> Vec<f64> {
        let mut solver = Solver::new(data);
        solver.load_genes(GENES.into_iter());
        solver.information.order = order;
        solver.refit_genes(1e-6);
        let mut values = Vec::new();
        for batch in BatchEstimate::from_solver(&solver, estimands) {
            for (lane, guides) in GENES.into_iter().enumerate() {
                let UnscaledEstimate { estimate, variance, heterogeneity } = batch.select_lane(lane, guides.len());
                values.extend([estimate, variance, heterogeneity]);
            }
        }
        values
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::with_cases(100) })]

        #[test]
        fn both_elimination_orders_give_the_same_estimates_and_variances(
            design in generate_design(),
            log_counts in prop::collection::vec(prop::option::weighted(0.95, -1.0..9.0_f64), SAMPLE_COUNT * GUIDE_COUNT),
            contrast in prop::collection::vec(prop::sample::select(vec![0.0, 0.0, 1.0, -0.5]), COLUMN_COUNT - 1),
        ) {
            let counts: Vec<f64> = log_counts.iter().map(|log| log.map_or(f64::NAN, f64::exp).floor()).collect();
            let samples: Vec<Sample> = counts.chunks(GUIDE_COUNT).map(|counts| Sample::new("", counts)).collect();
            let data = GrowthData::new(&design, &samples, NormalizationMethod::None, |_| true);
            let all_weights = design.list_estimands().into_iter().map(|estimand| estimand.weights);
            let all_weights = all_weights.chain([[contrast, vec![1.0]].concat()]);
            let estimands: Vec<Estimand> = all_weights.map(|weights| Estimand::new(&data, &weights)).collect();
            let expected = fit_in_order(&data, &estimands, EliminationOrder::BaselinesFirst);
            let actual = fit_in_order(&data, &estimands, EliminationOrder::BetasFirst);
            for (actual, expected) in actual.into_iter().zip(expected) {
                prop_assert!((actual - expected).abs() < 1e-6 * (1.0 + expected.abs()), "{actual} instead of {expected}");
            }
        }
    }
}
