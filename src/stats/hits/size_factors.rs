//! The depth of each sample of a growth screen, measured on guides with no effect, separately in each sub-library.

use rayon::prelude::*;

use crate::model::settings::NormalizationMethod;
use crate::model::{Guides, Sample};
use crate::stats::maude::MIN_CONTROL_COUNT;
use crate::stats::mle::normalization;
use crate::stats::numeric::summary;

const ITERATION_COUNT: usize = 6;
/// A guide has half weight where its squared log ratio to its expected count is about this, beyond counting noise.
const HALF_WEIGHT_SQUARED_LOG_RATIO: f64 = 0.1;
/// The allowance for counting noise in that limit, in variances of the difference, which is 2 SDs.
const HALF_WEIGHT_COUNTING_VARIANCES: f64 = 4.0;

/// Returns, per sample, one size factor per sub-library. In each sub-library their geometric mean is 1.
pub fn estimate_size_factors(samples: &[&Sample], guides: &Guides) -> Vec<Vec<f64>> {
    let pools = guides.sublibraries.group_guides(guides.len());
    let by_pool: Vec<Vec<f64>> = pools.iter().map(|pool| estimate_pool_size_factors(samples, guides, pool)).collect();
    (0..samples.len()).map(|sample| by_pool.iter().map(|sizes| sizes[sample]).collect()).collect()
}

/// Starts from the median ratio of the controls, or of all guides, and moves to the nearest mode of the ratios. Each
/// step is a ratio of weighted sums, which unlike a median has no bias at a read or less per guide.
fn estimate_pool_size_factors(samples: &[&Sample], guides: &Guides, pool: &[usize]) -> Vec<f64> {
    let has_controls = pool.iter().filter(|&&guide| guides.is_control[guide]).count() >= MIN_CONTROL_COUNT;
    let mut is_initial_guide = vec![false; guides.len()];
    for &guide in pool {
        is_initial_guide[guide] = guides.is_control[guide] || !has_controls;
    }
    let mut sizes =
        normalization::compute_size_factors(samples, NormalizationMethod::Median, 0.0, |guide| is_initial_guide[guide]);
    let totals: Vec<f64> =
        pool.par_iter().map(|&guide| samples.iter().map(|sample| sample.counts[guide]).sum()).collect();
    for _ in 0..ITERATION_COUNT {
        let total_size: f64 = sizes.iter().sum();
        sizes.par_iter_mut().zip(samples).for_each(|(size, sample)| {
            // Half a read on each side keeps the size of an empty sample positive.
            let (mut observed_sum, mut expected_sum) = (0.5, 0.5);
            for (&guide, total) in pool.iter().zip(&totals).filter(|(_, total)| !total.is_nan()) {
                let (observed, expected) = (sample.counts[guide], total * *size / total_size);
                let tolerance = HALF_WEIGHT_SQUARED_LOG_RATIO * observed * expected
                    + HALF_WEIGHT_COUNTING_VARIANCES * (observed + expected + 1.0);
                let weight = tolerance / (tolerance + (observed - expected).powi(2));
                observed_sum += weight * observed;
                expected_sum += weight * expected;
            }
            *size *= observed_sum / expected_sum;
        });
    }
    let geometric_mean = summary::compute_mean(sizes.iter().map(|size| size.ln())).exp();
    sizes.into_iter().map(|size| size / geometric_mean).collect()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::Poisson;

    use super::*;
    use crate::model::Sublibraries;
    use crate::stats::numeric::random;

    const GUIDE_COUNT: usize = 6000;

    fn build_guides(control_count: usize) -> Guides {
        Guides {
            ids: (0..GUIDE_COUNT).map(|guide| format!("g{guide}")).collect(),
            is_control: (0..GUIDE_COUNT).map(|guide| guide >= GUIDE_COUNT - control_count).collect(),
            ..Guides::default()
        }
    }

    /// Returns, per sublibrary, the size factor of a sample with Poisson counts of `get_mean` over that of a sample
    /// with 300 reads per guide.
    fn estimate_size_ratios(guides: &Guides, get_mean: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut rng = random::create_rng("size factors");
        let mut draw_sample = |get_mean: &dyn Fn(usize) -> f64| {
            let counts = (0..GUIDE_COUNT).map(|guide| rng.sample(Poisson::new(get_mean(guide)).unwrap()));
            Sample::new("", counts.collect::<Vec<f64>>())
        };
        let sizes = estimate_size_factors(&[&draw_sample(&|_| 300.0), &draw_sample(&get_mean)], guides);
        assert!(sizes[0].iter().zip(&sizes[1]).all(|(first, second)| (first * second - 1.0).abs() < 1e-9));
        sizes[0].iter().zip(&sizes[1]).map(|(first, second)| second / first).collect()
    }

    #[test]
    fn controls_select_the_mode_when_most_guides_are_depleted() {
        let get_mean = |guide| if guide < 4000 { 6.0 } else { 600.0 };
        let [with_controls, without_controls] =
            [100, 0].map(|count| estimate_size_ratios(&build_guides(count), get_mean)[0]);
        // The modes are at 2 and 0.02. Depleted guides keep a small weight, which lowers the estimate to about 1.7.
        // That shifts all effects equally, and the null model's center removes the shift.
        assert!((1.5..2.1).contains(&with_controls), "{with_controls}");
        assert!(without_controls < 0.1, "{without_controls}");
    }

    #[test]
    fn size_is_unbiased_below_one_read_per_guide() {
        let ratio = estimate_size_ratios(&build_guides(0), |_| 0.6)[0];
        assert!((ratio / 0.002 - 1.0).abs() < 0.1, "{ratio}");
    }

    #[test]
    fn each_sublibrary_has_its_own_size() {
        let labels = (0..GUIDE_COUNT).map(|guide| if guide < 2000 { "a" } else { "b" });
        let guides = Guides { sublibraries: Sublibraries::from_labels(labels), ..build_guides(0) };
        let ratios = estimate_size_ratios(&guides, |guide| if guide < 2000 { 150.0 } else { 900.0 });
        assert!((ratios[0] - 0.5).abs() < 0.01 && (ratios[1] - 3.0).abs() < 0.03, "{ratios:?}");
    }
}
