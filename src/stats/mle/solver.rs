//! Maximizes the penalized likelihood of up to `LANE_COUNT` genes at once, one per lane, by Newton's method.
//!
//! `information.rs` solves the linear system of each step.
//!
//! Conditions are `Lanes` too: a lane is true if its value is positive.

use fearless_simd::{Level, dispatch};

use super::data::GrowthData;
use super::information::{EliminationOrder, Information, RIDGE_PRECISION};
use crate::stats::numeric::lanes::{LANE_COUNT, Lanes};
use crate::stats::numeric::linear::{Number, add_scaled, compute_dot_product};

/// The largest change in a log mean in one step. Far from its maximum the log-likelihood is nearly linear, and an
/// unlimited Newton step would diverge.
pub const MAX_STEP_LENGTH: f64 = 1.5;
const MAX_ITERATIONS: usize = 200;
/// A step is halved if the slope along it ends below minus this fraction of its initial value.
const MAX_SLOPE_REVERSAL: f64 = 0.6;

/// The step length at which a fit stops, in natural log units. The remaining error is about its square.
pub const FIT_TOLERANCE: f64 = 1e-3;
/// The same for a pseudo-gene, which is only ranked.
pub const PERMUTATION_TOLERANCE: f64 = 3e-2;

/// The state of the guide at one index within each lane's gene. The weight is 0 where a gene has fewer guides.
#[derive(Debug, Clone, Copy, Default)]
pub struct GuideTerm {
    /// The guide's efficiency.
    pub weight: Lanes,
    dispersion: Lanes,
    baseline: Lanes,
    /// `exp(baseline)`.
    abundance: Lanes,
    /// The derivative of the log-likelihood with respect to `baseline`.
    gradient: Lanes,
    /// The reciprocal of minus its second derivative.
    inverse_curvature: Lanes,
    /// The Newton step of `baseline`.
    step: Lanes,
}

/// The state of one replicate group.
#[derive(Debug, Clone, Copy, Default)]
struct GroupTerm {
    fold_change: Lanes,
    /// Summed over the group's samples and all guides.
    curvature: Lanes,
}

/// Buffers that are reused between fits. After a fit, the public fields describe its genes.
#[derive(Debug)]
pub struct Solver<'a> {
    pub data: &'a GrowthData,
    /// One per design column.
    pub betas: Vec<Lanes>,
    pub guides: Vec<GuideTerm>,
    /// The factorized information matrix of the betas, with the baselines profiled out.
    pub information: Information<'a>,
    /// Per guide and slot. NaN is missing.
    counts: Vec<[f32; LANE_COUNT]>,
    /// Per guide and design column, the information between the guide's baseline and that beta.
    cross_information: Vec<Lanes>,
    /// Per guide and design column, the guide's term of `beta_gradient`.
    guide_gradients: Vec<Lanes>,
    beta_gradient: Vec<Lanes>,
    /// The Newton step of the betas that each lane is following.
    beta_step: Vec<Lanes>,
    /// The Newton step from the current betas, which lanes that overshot do not adopt.
    candidate_step: Vec<Lanes>,
    groups: Vec<GroupTerm>,
}

impl<'a> Solver<'a> {
    pub fn new(data: &'a GrowthData) -> Self {
        let zeros = vec![Lanes::ZERO; data.column_count];
        Self {
            data,
            betas: zeros.clone(),
            guides: Vec::new(),
            information: Information::new(data),
            counts: Vec::new(),
            cross_information: Vec::new(),
            guide_gradients: Vec::new(),
            beta_gradient: zeros.clone(),
            beta_step: zeros.clone(),
            candidate_step: zeros,
            groups: vec![GroupTerm::default(); data.groups.len()],
        }
    }

    /// Fits up to `LANE_COUNT` genes, starting from the weighted mean of their guides' least-squares betas. The cost
    /// is proportional to the size of the largest gene.
    pub fn fit_genes<'g>(&mut self, genes: impl Iterator<Item = &'g [u32]> + Clone, tolerance: f64) {
        self.load_genes(genes);
        self.refit_genes(tolerance);
    }

    /// Copies the counts of `genes` into the lanes, and sets the initial estimates and the elimination order.
    pub fn load_genes<'g>(&mut self, genes: impl Iterator<Item = &'g [u32]> + Clone) {
        let (data, slot_count) = (self.data, self.data.slot_count());
        let max_guide_count = genes.clone().map(<[_]>::len).max().unwrap_or(0);
        self.information.order = EliminationOrder::select_cheaper(data.column_count, max_guide_count);
        reset_buffer(&mut self.guides, max_guide_count, GuideTerm::default());
        reset_buffer(&mut self.counts, max_guide_count * slot_count, [f32::NAN; LANE_COUNT]);
        self.betas.fill(Lanes::ZERO);
        for (lane, guides) in genes.enumerate() {
            for ((&guide, term), counts) in
                guides.iter().zip(&mut self.guides).zip(self.counts.chunks_exact_mut(slot_count))
            {
                let guide = guide as usize;
                let weight = f64::from(data.efficiencies[guide]);
                term.weight[lane] = weight;
                term.baseline[lane] = data.get_mean_log_count(guide);
                term.dispersion[lane] = data.dispersions[guide].into();
                for (lanes, &count) in counts.iter_mut().zip(data.get_counts(guide)) {
                    lanes[lane] = count;
                }
                for (beta, &guide_beta) in self.betas.iter_mut().zip(data.get_guide_betas(guide)) {
                    beta[lane] += weight * f64::from(guide_beta);
                }
            }
        }
        let inverse_weight = self.guides.iter().fold(Lanes::ZERO, |sum, term| sum + term.weight).compute_reciprocal();
        for beta in &mut self.betas {
            *beta = *beta * inverse_weight;
        }
        let mean_log_fold_change = compute_dot_product(&data.mean_row, &self.betas);
        for term in &mut self.guides {
            term.baseline += -mean_log_fold_change;
        }
    }

    /// Continues from the current estimates, with the current guide weights.
    pub fn refit_genes(&mut self, tolerance: f64) {
        self.cross_information.resize(self.guides.len() * self.data.column_count, Lanes::ZERO);
        self.guide_gradients.resize(self.guides.len() * self.data.column_count, Lanes::ZERO);
        dispatch!(Level::new(), _ => self.maximize_likelihood(tolerance));
    }

    /// A converged lane defers its final step until all lanes have converged, so no result depends on another lane.
    #[inline(always)]
    fn maximize_likelihood(&mut self, tolerance: f64) {
        // The fraction of the current Newton step that is applied, and the slope along that step at its start.
        let (mut step_fraction, mut initial_slope) = (Lanes::ZERO, Lanes::ZERO);
        let mut is_active = Lanes::from(1.0);
        for _ in 0..MAX_ITERATIONS {
            self.compute_derivatives();
            let excess_reversal = initial_slope * -MAX_SLOPE_REVERSAL - self.compute_directional_derivative();
            let has_overshot = excess_reversal.select_if_positive(step_fraction * is_active, 0.0);
            let step_length = self.compute_newton_step(has_overshot);
            let limited_fraction = (step_length / MAX_STEP_LENGTH).max(1.0).compute_reciprocal();
            step_fraction = (step_fraction * 0.5).select_if_positive(has_overshot, limited_fraction);
            initial_slope = initial_slope.select_if_positive(has_overshot, self.compute_directional_derivative());
            is_active = is_active.select_if_positive(has_overshot.max(step_length - tolerance), 0.0);
            if !is_active.has_positive_lane() {
                break;
            }
            // A lane that overshot retracts half of its step.
            self.apply_step((-step_fraction).select_if_positive(has_overshot, step_fraction) * is_active);
        }
        self.apply_step(Lanes::ZERO.select_if_positive(is_active, step_fraction));
    }

    #[inline(always)]
    fn compute_derivatives(&mut self) {
        let data = self.data;
        for (term, group) in self.groups.iter_mut().zip(&data.groups) {
            let is_baseline = group.design_row.terms.is_empty();
            let fold_change = if is_baseline { 1.0.into() } else { group.compute_log_fold_change(&self.betas).exp() };
            *term = GroupTerm { fold_change, curvature: Lanes::ZERO };
        }
        for (gradient, &beta) in self.beta_gradient.iter_mut().zip(&self.betas) {
            *gradient = beta * -RIDGE_PRECISION;
        }
        // In a separate loop, the processor overlaps the latencies of these exponentials.
        for term in &mut self.guides {
            term.abundance = term.baseline.exp();
        }
        self.cross_information.fill(Lanes::ZERO);
        self.guide_gradients.fill(Lanes::ZERO);
        for (index, term) in self.guides.iter_mut().enumerate() {
            let counts = &self.counts[index * data.slot_count()..][..data.slot_count()];
            let cross_information = &mut self.cross_information[index * data.column_count..][..data.column_count];
            let guide_gradient = &mut self.guide_gradients[index * data.column_count..][..data.column_count];

            let mut baseline_gradient = term.weight * term.baseline * -RIDGE_PRECISION;
            let mut baseline_curvature = term.weight * RIDGE_PRECISION;
            for (group_term, group) in self.groups.iter_mut().zip(&data.groups) {
                let normalized_mean = term.abundance * group_term.fold_change;
                let (mut score, mut curvature) = (Lanes::ZERO, Lanes::ZERO);
                for (count, &size_factor) in
                    counts[group.slots.clone()].iter().zip(&data.size_factors[group.slots.clone()])
                {
                    let (count, mean) = (Lanes::from_fn(|lane| count[lane].into()), normalized_mean * size_factor);
                    let damping = Lanes::from(1.0) / (term.dispersion * mean + 1.0);
                    // Every count includes the pseudocount, so only a missing one is not positive.
                    score += ((count - mean) * damping).select_if_positive(count, 0.0);
                    curvature +=
                        (mean * (term.dispersion * count + 1.0) * damping * damping).select_if_positive(count, 0.0);
                }
                let (score, curvature) = (term.weight * score, term.weight * curvature);
                baseline_gradient += score;
                baseline_curvature += curvature;
                group_term.curvature += curvature;
                for &(column, value) in &group.design_row.terms {
                    guide_gradient[column] += score * value;
                    cross_information[column] += curvature * value;
                }
            }
            add_scaled(&mut self.beta_gradient, 1.0.into(), guide_gradient);
            term.gradient = baseline_gradient;
            term.inverse_curvature = baseline_curvature.compute_reciprocal();
        }
    }

    /// Replaces the step in each lane without `has_overshot`. Returns the step length: the largest change in a baseline
    /// or in a group's log fold change.
    #[inline(always)]
    fn compute_newton_step(&mut self, has_overshot: Lanes) -> Lanes {
        let (column_count, step) = (self.data.column_count, &mut self.candidate_step[..]);
        self.information.factorize_matrix(
            self.groups.iter().map(|term| term.curvature),
            self.guides.iter().map(|term| term.inverse_curvature),
            &self.cross_information,
        );
        step.copy_from_slice(&self.beta_gradient);
        for (term, cross_information) in self.guides.iter().zip(self.cross_information.chunks_exact(column_count)) {
            add_scaled(step, -term.inverse_curvature * term.gradient, cross_information);
        }
        self.information.solve_system(step);

        let mut step_length = Lanes::ZERO;
        for group in &self.data.groups {
            step_length = step_length.max(group.compute_log_fold_change(step).abs());
        }
        for (term, cross_information) in self.guides.iter_mut().zip(self.cross_information.chunks_exact(column_count)) {
            let baseline_step = term.inverse_curvature * (term.gradient - compute_dot_product(cross_information, step));
            term.step = term.step.select_if_positive(has_overshot, baseline_step);
            step_length = step_length.max(term.step.abs());
        }
        for (current, &candidate) in self.beta_step.iter_mut().zip(&*step) {
            *current = current.select_if_positive(has_overshot, candidate);
        }
        step_length
    }

    /// Returns the slope of the log-likelihood along the current step.
    #[inline(always)]
    fn compute_directional_derivative(&self) -> Lanes {
        let mut slope = compute_dot_product(&self.beta_gradient, &self.beta_step);
        for term in &self.guides {
            slope += term.gradient * term.step;
        }
        slope
    }

    #[inline(always)]
    fn apply_step(&mut self, step_fraction: Lanes) {
        add_scaled(&mut self.betas, step_fraction, &self.beta_step);
        for term in &mut self.guides {
            term.baseline += step_fraction * term.step;
        }
    }

    /// Returns, per guide and design column, the guide's term of the betas' gradient with its baseline profiled out.
    #[inline(always)]
    pub fn compute_guide_scores(&self) -> Vec<Lanes> {
        let (column_count, mut scores) = (self.data.column_count, self.guide_gradients.clone());
        let rows = scores.chunks_exact_mut(column_count).zip(self.cross_information.chunks_exact(column_count));
        for (term, (guide_scores, cross_information)) in self.guides.iter().zip(rows) {
            add_scaled(guide_scores, -term.inverse_curvature * term.gradient, cross_information);
        }
        scores
    }

    /// Returns the betas of the gene in `lane`.
    pub fn get_lane_betas(&self, lane: usize) -> Vec<f64> {
        self.betas.iter().map(|beta| beta[lane]).collect()
    }
}

/// Sets `buffer` to `length` copies of `value`, and keeps its allocation.
fn reset_buffer<T: Clone>(buffer: &mut Vec<T>, length: usize, value: T) {
    buffer.clear();
    buffer.resize(length, value);
}
