//! Fits the negative binomial dispersion as a smooth function of a guide's mean count.

use rayon::prelude::*;

use super::data::GrowthData;
use super::profile::profile_guide_likelihood;
use crate::model::GuideGroups;
use crate::stats::numeric::{solve, summary};

/// The guides are divided by mean count into equal strata, within these limits.
const MAX_STRATUM_COUNT: usize = 24;
const MIN_GUIDES_PER_STRATUM: usize = 30;
/// The floor on the dispersion, which is a coefficient of variation of 1%.
const MIN_DISPERSION: f64 = 1e-4;
/// The estimates in a stratum are capped at this quantile, so that a few outliers do not determine its mean.
const WINSORIZATION_QUANTILE: f64 = 0.98;

/// A moment estimate for one guide or one stratum.
#[derive(Clone, Copy)]
struct DispersionEstimate {
    mean_log_count: f64,
    dispersion: f64,
}

/// Sets `data.dispersions` to the trend `MIN_DISPERSION + a + b / mean_count`, fitted to the residuals at `betas`,
/// which has `data.column_count` values per gene. If the trend cannot be fitted, `data` is unchanged.
pub fn fit_trend(data: &mut GrowthData, genes: &GuideGroups, betas: &[f64]) {
    let mut estimates: Vec<DispersionEstimate> = (betas.par_chunks(data.column_count).enumerate())
        .flat_map_iter(|(gene, gene_betas)| estimate_guide_dispersions(data, &genes[gene], gene_betas))
        .collect();
    estimates.retain(|estimate| !estimate.dispersion.is_nan());
    estimates.sort_by(|first, second| first.mean_log_count.total_cmp(&second.mean_log_count));
    let stratum_size = estimates.len().div_ceil(MAX_STRATUM_COUNT).max(MIN_GUIDES_PER_STRATUM);
    let strata: Vec<DispersionEstimate> = estimates.chunks(stratum_size).map(summarize_stratum).collect();
    let (Some(lowest), Some(highest)) = (strata.first(), strata.last()) else { return };

    // The parameters are `ln(a)` and `ln(b)`. The trend is constant beyond the outermost strata.
    let evaluate_trend = |parameters: &[f64], mean_log_count: f64| {
        let log_count = mean_log_count.clamp(lowest.mean_log_count, highest.mean_log_count);
        MIN_DISPERSION + parameters[0].exp() + (parameters[1] - log_count).exp()
    };
    let compute_cost = |parameters: &[f64]| {
        let compute_residual = |stratum: &DispersionEstimate| {
            evaluate_trend(parameters, stratum.mean_log_count).ln() - stratum.dispersion.ln()
        };
        strata.iter().map(|stratum| compute_residual(stratum).powi(2)).sum()
    };
    let initial_parameters = [highest.dispersion.ln(), lowest.dispersion.ln() + lowest.mean_log_count - 1.0];
    if let Some(parameters) = solve::find_minimum(compute_cost, &initial_parameters, 0.5, 1e-12) {
        let predict_dispersion = |guide| evaluate_trend(&parameters, data.get_mean_log_count(guide)) as f32;
        data.dispersions = (0..data.guide_count()).map(predict_dispersion).collect();
    }
}

/// Yields an estimate for each of one gene's `guides`, or none if the gene has no residual degrees of freedom.
fn estimate_guide_dispersions(
    data: &GrowthData,
    guides: &[u32],
    betas: &[f64],
) -> impl Iterator<Item = DispersionEstimate> {
    let observation_count = (guides.len() * data.slot_count()) as f64;
    let parameter_count = (guides.len() + data.column_count) as f64;
    let residual_fraction = (observation_count - parameter_count) / observation_count;
    guides.iter().filter(move |_| residual_fraction > 0.0).map(move |&guide| {
        let guide = guide as usize;
        let baseline = profile_guide_likelihood(data, guide, betas).baseline;
        let excess_variances = data.groups.iter().flat_map(|group| {
            let normalized_mean = (baseline + group.compute_log_fold_change(betas)).exp();
            group.slots.clone().map(move |slot| {
                let mean = normalized_mean * data.size_factors[slot];
                let relative_residual = f64::from(data.get_counts(guide)[slot]) / mean - 1.0;
                relative_residual.powi(2) / residual_fraction - 1.0 / mean
            })
        });
        let dispersion = summary::compute_mean(excess_variances);
        DispersionEstimate { mean_log_count: data.get_mean_log_count(guide), dispersion }
    })
}

fn summarize_stratum(estimates: &[DispersionEstimate]) -> DispersionEstimate {
    let dispersions = estimates.iter().map(|estimate| estimate.dispersion);
    let max_dispersion = summary::compute_quantile(dispersions.clone(), WINSORIZATION_QUANTILE);
    DispersionEstimate {
        mean_log_count: summary::compute_mean(estimates.iter().map(|estimate| estimate.mean_log_count)),
        dispersion: summary::compute_mean(dispersions.map(|value| value.min(max_dispersion))).max(MIN_DISPERSION),
    }
}
