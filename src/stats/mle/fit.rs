//! Fits every gene of a growth screen.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::data::GrowthData;
use super::information::Estimand;
use super::solver::{FIT_TOLERANCE, Solver};
use super::wald::{self, BatchEstimate, UnscaledEstimate};
use super::{copy_number, dispersion, efficiency, outliers};
use crate::model::settings::{AdjustmentMethod, MleSettings, NormalizationMethod, Tails};
use crate::model::{DesignContrast, GrowthDesign, GuideGroups, Guides, Sample};
use crate::stats::numeric::lanes::LANE_COUNT;
use crate::stats::numeric::{adjust, normal, summary};

/// The number of genes in one parallel task.
const GENES_PER_TASK: usize = 256;

/// The results for one design column or named contrast. Each vector has a value per gene, NaN if it has no reads.
#[derive(Debug, Serialize, Deserialize)]
pub struct Estimates {
    pub estimand: DesignContrast,
    /// Natural log fold changes, including `corrections`.
    pub betas: Vec<f64>,
    /// Including `variance_inflation`.
    pub standard_errors: Vec<f64>,
    pub wald_p: Vec<f64>,
    pub wald_fdr: Vec<f64>,
    /// The variance of the betas in this screen over their variance under the model.
    pub variance_inflation: f64,
    /// The copy-number correction of each beta, if copy numbers are given.
    pub corrections: Option<Vec<f64>>,
}

/// The MAGeCK-MLE fit of a growth screen.
#[derive(Debug, Serialize, Deserialize)]
pub struct GrowthFit {
    pub data: GrowthData,
    /// Each gene's guides, without excluded guides and `outlier_guides`.
    pub genes: GuideGroups,
    /// The guides that `remove_outliers` removed, sorted.
    pub outlier_guides: Vec<u32>,
    /// One per design column, and then one per named contrast.
    pub estimates: Vec<Estimates>,
}

impl GrowthFit {
    /// Fits the targets of `guides`, without the guides that have `is_excluded`.
    pub fn new(
        growth: &GrowthDesign,
        samples: &[Sample],
        guides: &Guides,
        is_excluded: &[bool],
        settings: &MleSettings,
    ) -> Self {
        let uses_controls = settings.norm_method == NormalizationMethod::Control;
        let is_normalization_guide = |guide: usize| !is_excluded[guide] && (!uses_controls || guides.is_control[guide]);
        let mut data = GrowthData::new(&growth.design, samples, settings.norm_method, is_normalization_guide);
        let mut genes = guides.targets.guide_groups.filter_guides(|guide| !is_excluded[guide]);
        let mut outlier_guides = Vec::new();
        if settings.remove_outliers {
            outlier_guides = outliers::find_outlier_guides(&data, &genes);
            genes = genes.filter_guides(|guide| outlier_guides.binary_search(&(guide as u32)).is_err());
        }
        let default_efficiency = if settings.update_efficiency { efficiency::PRIOR_EFFICIENCY } else { 1.0 };
        for (guide, prior) in data.efficiencies.iter_mut().enumerate() {
            let score = growth.guide_scores.as_ref().map(|scores| scores[guide]).filter(|score| !score.is_nan());
            *prior = score.map_or(default_efficiency, efficiency::convert_score_to_efficiency) as f32;
        }

        let estimands = growth.design.list_estimands();
        let mut pass = FitPass::fit_genes(&data, &genes, &estimands, None);
        if settings.dispersion_trend {
            let betas = pass.list_column_betas(data.column_count);
            dispersion::fit_trend(&mut data, &genes, &betas);
            pass = FitPass::fit_genes(&data, &genes, &estimands, None);
        }
        // This precedes the efficiencies, which reduce the heterogeneity by downweighting discordant guides.
        let inflations: Vec<f64> =
            (0..estimands.len()).into_par_iter().map(|index| pass.estimate_variance_inflation(index, &genes)).collect();
        if settings.update_efficiency {
            let mean_inflation = summary::compute_mean(inflations[..data.column_count].iter().copied()).max(1.0);
            pass = FitPass::fit_genes(&data, &genes, &estimands, Some(mean_inflation));
            for &(guide, posterior) in &pass.efficiencies {
                data.efficiencies[guide as usize] = posterior;
            }
        }

        let correct_column = |(column, copy_numbers): (usize, &Option<Vec<f64>>)| {
            copy_numbers
                .as_ref()
                .map(|copy_numbers| copy_number::compute_corrections(&pass.list_betas(column), copy_numbers))
        };
        let corrections_by_column: Vec<_> = growth.copy_numbers.iter().enumerate().map(correct_column).collect();
        let build_estimates = |(index, estimand): (usize, DesignContrast)| {
            let corrections = copy_number::combine_corrections(&corrections_by_column, &estimand.weights);
            pass.build_estimates(index, estimand, inflations[index], corrections, settings.adjust_method)
        };
        let estimates = estimands.into_par_iter().enumerate().map(build_estimates).collect();
        Self { data, genes, outlier_guides, estimates }
    }

    /// Returns whether `gene` was fitted, which requires a read in one of its guides.
    pub fn has_data(&self, gene: usize) -> bool {
        !self.estimates[0].betas[gene].is_nan()
    }
}

/// One fit of all genes.
struct FitPass {
    estimand_count: usize,
    /// Per gene, one entry per estimand.
    estimates: Vec<UnscaledEstimate>,
    /// `(guide, posterior)` for each guide whose efficiency was estimated.
    efficiencies: Vec<(u32, f32)>,
}

impl FitPass {
    /// If `efficiency_inflation` is given, the efficiencies are estimated too, with that variance inflation.
    fn fit_genes(
        data: &GrowthData,
        genes: &GuideGroups,
        estimands: &[DesignContrast],
        efficiency_inflation: Option<f64>,
    ) -> Self {
        let estimands: Vec<Estimand> =
            estimands.iter().map(|estimand| Estimand::new(data, &estimand.weights)).collect();
        let estimand_count = estimands.len();
        let batch_size = if efficiency_inflation.is_some() { 1 } else { LANE_COUNT };
        let run_task = |(task_index, outputs): (usize, &mut [UnscaledEstimate])| {
            let get_guides = |offset: &usize| &genes[task_index * GENES_PER_TASK + offset];
            let has_reads = |offset: &usize| get_guides(offset).iter().any(|&guide| data.has_reads(guide as usize));
            let mut offsets: Vec<usize> = (0..outputs.len() / estimand_count).filter(has_reads).collect();
            // A batch costs as much as if all its genes had the size of the largest.
            offsets.sort_by_key(|offset| get_guides(offset).len());
            let (mut solver, mut efficiencies) = (Solver::new(data), Vec::new());
            for batch in offsets.chunks(batch_size) {
                solver.fit_genes(batch.iter().map(get_guides), FIT_TOLERANCE);
                if let Some(inflation) = efficiency_inflation {
                    let guides = get_guides(&batch[0]);
                    efficiency::estimate_efficiencies(&mut solver, guides, inflation);
                    efficiencies
                        .extend(guides.iter().copied().zip(solver.guides.iter().map(|term| term.weight[0] as f32)));
                }
                for (index, estimates) in BatchEstimate::from_solver(&solver, &estimands).iter().enumerate() {
                    for (lane, offset) in batch.iter().enumerate() {
                        outputs[offset * estimand_count + index] =
                            estimates.select_lane(lane, get_guides(offset).len());
                    }
                }
            }
            efficiencies
        };
        let mut estimates = vec![UnscaledEstimate::NO_DATA; genes.len() * estimand_count];
        let tasks = estimates.par_chunks_mut(GENES_PER_TASK * estimand_count).with_max_len(1).enumerate();
        let efficiencies = tasks.flat_map_iter(run_task).collect();
        Self { estimand_count, estimates, efficiencies }
    }

    /// Yields one estimate per gene.
    fn iter_estimates(&self, estimand_index: usize) -> impl Iterator<Item = &UnscaledEstimate> + Clone {
        self.estimates.iter().skip(estimand_index).step_by(self.estimand_count)
    }

    fn list_betas(&self, estimand_index: usize) -> Vec<f64> {
        self.iter_estimates(estimand_index).map(|unscaled| unscaled.estimate).collect()
    }

    /// Returns, per gene, the betas of the design columns, which are the first `column_count` estimands.
    fn list_column_betas(&self, column_count: usize) -> Vec<f64> {
        let column_estimates = self.estimates.chunks(self.estimand_count).flat_map(|gene| &gene[..column_count]);
        column_estimates.map(|unscaled| unscaled.estimate).collect()
    }

    fn estimate_variance_inflation(&self, estimand_index: usize, genes: &GuideGroups) -> f64 {
        let heterogeneities = self.iter_estimates(estimand_index).map(|unscaled| unscaled.heterogeneity);
        wald::estimate_variance_inflation(heterogeneities.zip(genes.iter().map(<[_]>::len)))
    }

    /// Applies the corrections and the variance inflation to one estimand, and runs its Wald tests.
    fn build_estimates(
        &self,
        estimand_index: usize,
        estimand: DesignContrast,
        variance_inflation: f64,
        corrections: Option<Vec<f64>>,
        adjustment: AdjustmentMethod,
    ) -> Estimates {
        let mut betas = self.list_betas(estimand_index);
        for (beta, correction) in betas.iter_mut().zip(corrections.iter().flatten()) {
            *beta += correction;
        }
        let standard_errors: Vec<f64> = self
            .iter_estimates(estimand_index)
            .map(|unscaled| (unscaled.variance * variance_inflation).sqrt())
            .collect();
        let z_scores = betas.iter().zip(&standard_errors).map(|(beta, standard_error)| beta / standard_error);
        let wald_p: Vec<f64> = z_scores.map(|z_score| normal::compute_p_value(z_score, Tails::Both)).collect();
        let wald_fdr = adjust::adjust_p_values(&wald_p, adjustment);
        Estimates { estimand, betas, standard_errors, wald_p, wald_fdr, variance_inflation, corrections }
    }
}
