//! Finds the sample in which a guide has far more reads than in every other.

use std::sync::OnceLock;

use crate::model::Sample;

/// A depth-normalized count this many times that of every other sample is a jackpot.
const MIN_JACKPOT_RATIO: f64 = 4.0;

/// Searches one set of samples. Each guide is searched at most once, however many contrasts share the finder.
pub struct JackpotFinder<'a> {
    samples: Vec<&'a Sample>,
    shared_baseline: Option<&'a str>,
    /// Per guide, the index in `samples` and the ratio of its jackpot.
    cached_results: Vec<OnceLock<Option<(u32, f32)>>>,
}

impl<'a> JackpotFinder<'a> {
    /// `shared_baseline` is the name of a growth screen's only baseline, which is never reported: it has the largest
    /// count of every depleted guide, and cannot make replicates disagree.
    pub fn new(samples: Vec<&'a Sample>, shared_baseline: Option<&'a str>) -> Self {
        let guide_count = samples.first().map_or(0, |sample| sample.counts.len());
        Self { samples, shared_baseline, cached_results: vec![OnceLock::new(); guide_count] }
    }

    /// Returns the sample with a jackpot of `guide`, and its normalized count over the next largest.
    pub(super) fn find_jackpot(&self, guide: usize) -> Option<(&'a Sample, f32)> {
        let (sample_index, ratio) = (*self.cached_results.get(guide)?.get_or_init(|| self.search_samples(guide)))?;
        Some((self.samples[sample_index as usize], ratio))
    }

    fn search_samples(&self, guide: usize) -> Option<(u32, f32)> {
        let fractions = self.samples.iter().map(|sample| (sample.counts[guide] + 1.0) / sample.total_count).zip(0..);
        let mut fractions: Vec<(f64, u32)> = fractions.filter(|(fraction, _)| fraction.is_finite()).collect();
        fractions.sort_by(|(first, _), (second, _)| second.total_cmp(first));
        let [(largest, sample_index), (second_largest, _), _, ..] = fractions[..] else { return None };
        let ratio = largest / second_largest;
        (ratio > MIN_JACKPOT_RATIO && self.shared_baseline != Some(&self.samples[sample_index as usize].name))
            .then_some((sample_index, ratio as f32))
    }
}
