//! MAUDE on counts in memory.

use super::counts::{Guide, build_sample};
use super::error::Error;
use crate::model::{BinBounds, BinSet, Experiment, Settings};
use crate::stats::maude::{GuideZScores, SortCounts, SortFit};

/// The reads of one bin of a sort.
#[derive(Debug, Clone, Copy)]
pub struct BinCounts<'a> {
    /// The quantiles of expression at which the bin starts and ends, from 0 to 1.
    pub quantiles: [f64; 2],
    /// One count per guide. NaN is a missing value.
    pub counts: &'a [f64],
}

/// MAUDE's estimate for one guide, in SDs of expression. NaN if the guide has a count in fewer than 2 samples.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct GuideMean {
    /// The maximum-likelihood mean expression of its cells.
    pub mean: f64,
    /// `mean` less that of the controls, or less the median of all guides if there are fewer than 10 controls.
    pub z_score: f64,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("a quantile of bins[{index}] is not between 0 and 1")]
#[diagnostic(code(api::quantile_range), help("Give fractions, not percentages"))]
struct QuantileRangeError {
    index: usize,
}

/// Fits MAUDE to one replicate of a sort with the default settings, and returns an estimate per guide.
///
/// # Errors
/// If a sample does not have one valid count per guide, a bin's quantiles are invalid, or there are fewer than 2
/// samples or 2 guides.
///
/// # Examples
/// ```
/// use guidewatch::{BinCounts, Guide, fit_maude};
///
/// // The first guide has 3 times as many reads in the top 20% of cells as in the bottom 20%: a shift of 0.39 SDs.
/// let guides = [Guide { target: None, is_control: false }; 1000];
/// let (mut low, mut high) = ([1000.0; 1000], [1000.0; 1000]);
/// (low[0], high[0]) = (540.0, 1620.0);
/// let bins = [BinCounts { quantiles: [0.0, 0.2], counts: &low }, BinCounts { quantiles: [0.8, 1.0], counts: &high }];
/// let means = fit_maude(&guides, &bins, Some(&[1000.0; 1000]))?;
/// assert!((means[0].z_score - 0.39).abs() < 0.02 && means[1].z_score.abs() < 0.01);
/// # Ok::<(), guidewatch::Error>(())
/// ```
pub fn fit_maude(guides: &[Guide], bins: &[BinCounts], unsorted: Option<&[f64]>) -> Result<Vec<GuideMean>, Error> {
    let is_in_range = |bin: &BinCounts| bin.quantiles.iter().all(|quantile| (0.0..=1.0).contains(quantile));
    if let Some(index) = bins.iter().position(|bin| !is_in_range(bin)) {
        return Err(Error::from_problem(QuantileRangeError { index }));
    }
    let bin_names: Vec<String> = (0..bins.len()).map(|index| format!("bins[{index}]")).collect();
    let mut samples = Vec::new();
    for (name, bin) in bin_names.iter().zip(bins) {
        samples.push(build_sample(name.clone(), bin.counts, guides.len())?);
    }
    samples.extend(unsorted.map(|counts| build_sample("unsorted".to_owned(), counts, guides.len())).transpose()?);
    let experiment = Experiment {
        screen: Experiment::DEFAULT_SCREEN.to_owned(),
        replicate: "1".to_owned(),
        bins: BinSet { names: bin_names, bounds: BinBounds::Quantiles(bins.iter().map(|bin| bin.quantiles).collect()) },
        sample_indices_by_bin: (0..bins.len()).map(|index| vec![index]).collect(),
        unsorted_sample_indices: (bins.len()..samples.len()).collect(),
    };
    let settings = Settings::default().maude;
    let counts = SortCounts::new(&experiment, |index| samples.get(index), settings.pseudocount, settings.limits);
    let fit = SortFit::new(counts.map_err(Error::from_problem)?);
    let is_control: Vec<bool> = guides.iter().map(|guide| guide.is_control).collect();
    let scores = GuideZScores::new(&fit, &is_control, &vec![false; guides.len()], settings.centre);
    Ok(fit.guides.iter().zip(scores.z_scores).map(|(guide, z_score)| GuideMean { mean: guide.mean, z_score }).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_quantiles_are_refused() {
        let guides = [Guide { target: None, is_control: false }; 2];
        for quantiles in [[0.3, 0.1], [0.2, 0.2], [-0.5, 0.2], [0.0, 20.0], [f64::NAN, 0.2]] {
            let bins = [quantiles, [0.8, 1.0]].map(|quantiles| BinCounts { quantiles, counts: &[5.0, 9.0] });
            assert!(fit_maude(&guides, &bins, None).is_err(), "{quantiles:?}");
        }
    }
}
