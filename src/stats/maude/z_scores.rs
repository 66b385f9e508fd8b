//! Centers the guides' fitted means on the controls.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::enrichment::BinEnrichments;
use super::fit::SortFit;
use crate::model::settings::CenterStatistic;
use crate::stats::numeric::summary;

/// With fewer controls, whose SD would have a relative error above 24%, all guides are used instead.
pub const MIN_CONTROL_COUNT: usize = 10;

/// MAUDE's guide-level statistics for one experiment.
#[derive(Debug, Serialize, Deserialize)]
pub struct GuideZScores {
    /// The fitted mean of a guide with no effect.
    pub center: f64,
    /// The SD of the fitted means of guides with no effect.
    pub null_sd: f64,
    /// Whether `center` and `null_sd` come from the controls. Otherwise they are the median and MAD of all guides.
    pub uses_controls: bool,
    /// Per guide, its mean less `center`, in SDs of expression.
    pub z_scores: Vec<f64>,
    /// Per guide, its maximum log-likelihood less that at `center`.
    pub log_likelihood_ratios: Vec<f32>,
}

impl GuideZScores {
    /// Excluded guides get a score, but do not contribute to `center` or `null_sd`.
    pub fn new(fit: &SortFit, is_control: &[bool], is_excluded: &[bool], statistic: CenterStatistic) -> Self {
        let included_guides = (0..fit.guides.len()).filter(|&guide| !is_excluded[guide]);
        let get_mean = |guide: usize| fit.guides[guide].mean;
        let control_means =
            summary::drop_nan_values(included_guides.clone().filter(|&guide| is_control[guide]).map(get_mean));
        let uses_controls = control_means.len() >= MIN_CONTROL_COUNT;
        let (center, null_sd) = if uses_controls {
            let center = match statistic {
                CenterStatistic::Mean => summary::compute_mean(control_means.iter().copied()),
                CenterStatistic::Median => summary::compute_median(control_means.iter().copied()),
            };
            (center, summary::compute_sd(control_means))
        } else {
            let (median, mad) = summary::compute_median_and_mad(included_guides.map(get_mean));
            (median, summary::MAD_TO_SD * mad)
        };

        let null_enrichments = BinEnrichments::from_mean(&fit.sort.list_bins(), center);
        let compute_ratio = |guide: usize| {
            fit.sort.build_likelihood(guide).map_or(f32::NAN, |likelihood| {
                (fit.guides[guide].log_likelihood - likelihood.compute_value(&null_enrichments)).max(0.0) as f32
            })
        };
        Self {
            center,
            null_sd,
            uses_controls,
            z_scores: fit.guides.iter().map(|guide| guide.mean - center).collect(),
            log_likelihood_ratios: (0..fit.guides.len())
                .into_par_iter()
                .with_min_len(8192)
                .map(compute_ratio)
                .collect(),
        }
    }
}
