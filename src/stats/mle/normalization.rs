//! MAGeCK's size factors, which measure the sequencing depth of each sample.

use rayon::prelude::*;

use crate::model::Sample;
use crate::model::settings::NormalizationMethod;

/// The number of counts that are multiplied before one logarithm is taken. Their product cannot overflow.
const COUNTS_PER_LOGARITHM: usize = 8;
/// MAGeCK uses the totals if a larger fraction of any sample's counts is 0, after the pseudocount is added.
const MAX_ZERO_FRACTION: f64 = 0.45;

/// Returns one size factor per sample, from the counts plus `pseudocount` of the guides that satisfy `is_used`.
pub fn compute_size_factors(
    samples: &[&Sample],
    method: NormalizationMethod,
    pseudocount: f64,
    is_used: impl Fn(usize) -> bool + Sync,
) -> Vec<f64> {
    let guide_count = samples.first().map_or(0, |sample| sample.counts.len());
    let guides: Vec<usize> = (0..guide_count).filter(|&guide| is_used(guide)).collect();
    match method {
        NormalizationMethod::None => vec![1.0; samples.len()],
        NormalizationMethod::Total => compute_total_ratios(samples, &guides, pseudocount),
        NormalizationMethod::Median | NormalizationMethod::Control => {
            compute_median_ratios(samples, &guides, pseudocount)
                .unwrap_or_else(|| compute_total_ratios(samples, &guides, pseudocount))
        }
    }
}

/// Returns each sample's total over the mean total, or 1 for an empty sample.
fn compute_total_ratios(samples: &[&Sample], guides: &[usize], pseudocount: f64) -> Vec<f64> {
    // `max` maps a missing count to 0.
    let compute_total =
        |sample: &&Sample| guides.iter().map(|&guide| (sample.counts[guide] + pseudocount).max(0.0)).sum();
    let totals: Vec<f64> = samples.iter().map(compute_total).collect();
    let mean_total = totals.iter().sum::<f64>() / totals.len() as f64;
    totals.into_iter().map(|total| if total > 0.0 { total / mean_total } else { 1.0 }).collect()
}

/// Returns each sample's upper median of the ratios of its counts to the guides' geometric means. Returns `None` if
/// any sample exceeds `MAX_ZERO_FRACTION` or has no read of most guides, as after strong selection, because that
/// median does not measure depth.
fn compute_median_ratios(samples: &[&Sample], guides: &[usize], pseudocount: f64) -> Option<Vec<f64>> {
    let compute_geometric_mean = |&guide: &usize| {
        let multiply_counts =
            |chunk: &[&Sample]| chunk.iter().map(|sample| sample.counts[guide] + pseudocount + 1.0).product();
        let log_sum: f64 = samples.chunks(COUNTS_PER_LOGARITHM).map(multiply_counts).map(f64::ln).sum();
        let has_reads = samples.iter().any(|sample| sample.counts[guide] + pseudocount > 0.0);
        if has_reads { (log_sum / samples.len() as f64).exp() } else { f64::NAN }
    };
    let means: Vec<f64> = guides.par_iter().with_min_len(8192).map(compute_geometric_mean).collect();
    let compute_median_ratio = |sample: &&Sample| {
        let ratios = guides.iter().zip(&means).map(|(&guide, mean)| (sample.counts[guide] + pseudocount) / mean);
        let mut ratios: Vec<f64> = ratios.filter(|ratio| !ratio.is_nan()).collect();
        let detected_count = guides.iter().filter(|&&guide| sample.counts[guide] > 0.0).count();
        let zero_count = guides.iter().filter(|&&guide| sample.counts[guide] + pseudocount == 0.0).count();
        let has_few_zeros = zero_count as f64 / guides.len() as f64 <= MAX_ZERO_FRACTION;
        let median_index = ratios.len() / 2;
        (!ratios.is_empty() && detected_count > median_index && has_few_zeros)
            .then(|| *ratios.select_nth_unstable_by(median_index, f64::total_cmp).1)
    };
    samples.par_iter().map(compute_median_ratio).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_falls_back_to_totals_at_the_threshold_of_mageck() {
        for (zero_count, pseudocount, expects_totals) in
            [(45, 0.0, false), (46, 0.0, true), (46, 1.0, false), (50, 1.0, true)]
        {
            let counts = (0..100).map(|index| if index < zero_count { 0.0 } else { f64::from(index * index) });
            let samples = [&Sample::new("a", [500.0; 100]), &Sample::new("b", Vec::from_iter(counts))];
            let [median_factors, total_factors] = [NormalizationMethod::Median, NormalizationMethod::Total]
                .map(|method| compute_size_factors(&samples, method, pseudocount, |_| true));
            assert_eq!(median_factors == total_factors, expects_totals, "{zero_count} zeros, {pseudocount}");
        }
    }
}
