//! What sequencing a sample to another depth would change.

use crate::model::Sample;
use crate::stats::qc::{SampleQuality, estimate_detected_guides};

/// The lower limit of the median count, which keeps the counting variance finite.
const MIN_MEDIAN_COUNT: f64 = 0.5;
/// The lower limit of the variance of a log count that does not come from counting.
const MIN_EXTRA_VARIANCE: f64 = 0.005;
/// More sequencing is useful if twice the depth would reduce the noise by at least this fraction.
const MIN_USEFUL_NOISE_REDUCTION: f64 = 0.1;

/// Extrapolates one sample to other depths.
#[derive(Debug, Clone, Copy)]
pub struct DepthForecast<'a> {
    sample: &'a Sample,
    quality: &'a SampleQuality,
}

impl<'a> DepthForecast<'a> {
    /// `quality` must describe `sample`.
    #[must_use]
    pub fn new(sample: &'a Sample, quality: &'a SampleQuality) -> Self {
        Self { sample, quality }
    }

    /// Returns the percentage of guides that would have a read at `depth_factor` times the current depth.
    #[must_use]
    pub fn estimate_detected_percent(&self, depth_factor: f64) -> f64 {
        let detected_count = estimate_detected_guides(self.sample, depth_factor);
        (100.0 * detected_count / self.sample.counts.len() as f64).clamp(0.0, 100.0)
    }

    /// Returns how many guides without a read would have one at twice the depth.
    #[must_use]
    pub fn estimate_additional_guides(&self) -> usize {
        let increase = estimate_detected_guides(self.sample, 2.0) - estimate_detected_guides(self.sample, 1.0);
        increase.clamp(0.0, self.quality.metrics.zero_guide_count as f64).round() as usize
    }

    /// Returns whether twice the depth would reduce the noise by at least `MIN_USEFUL_NOISE_REDUCTION`.
    #[must_use]
    pub fn needs_more_reads(&self) -> bool {
        self.estimate_noise_reduction() >= MIN_USEFUL_NOISE_REDUCTION
    }

    /// Returns the fraction by which twice the depth would reduce the SD of a median guide's log count. It halves
    /// only the variance that comes from counting.
    #[must_use]
    pub fn estimate_noise_reduction(&self) -> f64 {
        let counting_variance = 1.0 / self.quality.metrics.median_count.max(MIN_MEDIAN_COUNT);
        // `noise` is the variance of a difference between two samples.
        let extra_variance = (0.5 * self.quality.noise).max(MIN_EXTRA_VARIANCE);
        1.0 - ((0.5 * counting_variance + extra_variance) / (counting_variance + extra_variance)).sqrt()
    }
}
