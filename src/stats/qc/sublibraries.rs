//! Removes depth differences between sublibraries, which comparisons of samples would take for biology or noise.

use super::pairs::compute_capped_depth;
use crate::model::{Sample, Sublibraries};
use crate::stats::numeric::summary;

/// Scales each sample's pools down to the depth of its shallowest, so that counting noise is never underestimated.
/// The counts of a pool with no reads become missing.
pub fn equalize_pool_depths(samples: &[Sample], sublibraries: &Sublibraries) -> Vec<Sample> {
    if sublibraries.count_pools() == 1 {
        return samples.to_vec();
    }
    let pools = sublibraries.group_guides(samples.first().map_or(0, |sample| sample.counts.len()));
    let scale_sample = |sample: &Sample| {
        let compute_depth = |guides: &Vec<usize>| {
            compute_capped_depth(&Sample::new("", Vec::from_iter(guides.iter().map(|&guide| sample.counts[guide]))))
        };
        let depths: Vec<f64> = pools.iter().map(compute_depth).collect();
        let min_depth = summary::compute_min_max(depths.iter().copied().filter(|&depth| depth > 0.0))[0];
        let scale_count = |(guide, count): (usize, &f64)| match depths[sublibraries.get_pool_index(guide)] {
            0.0 => f64::NAN,
            depth => count * min_depth / depth,
        };
        Sample::new(&sample.name, Vec::from_iter(sample.counts.iter().enumerate().map(scale_count)))
    };
    samples.iter().map(scale_sample).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pools_are_scaled_to_the_shallowest_with_reads() {
        let sublibraries = Sublibraries::from_labels(["a", "a", "b", "b", "c"].into_iter());
        let scaled = equalize_pool_depths(&[Sample::new("day0", [1.0, 3.0, 2.0, 6.0, 0.0])], &sublibraries);
        assert_eq!(scaled[0].counts[..4], [1.0, 3.0, 1.0, 3.0]);
        assert!(scaled[0].counts[4].is_nan());
    }
}
