//! The rules that turn one sample's metrics into a verdict, allowing for its depth and its role.
//!
//! Depths are in reads per guide. Noise is a squared coefficient of variation, less counting noise.

use super::finding::{QcFinding, QcStatus, SwapFinding, Verdict};
use super::metrics::SampleMetrics;
use super::roles::SampleRole;
use super::unmatched::{MIN_MAPPED_FRACTION, find_main_cause};
use crate::model::{ReadState, SampleReads};
use crate::stats::numeric::{normal, summary};

/// The read count from which a growing sample's mapped fraction is assessed. Its standard error is then at most 2.2%.
const MIN_READS_FOR_MAPPING: u64 = 500;
/// A smaller mapped fraction is a warning. This is the customary minimum for a pooled screen.
const WARNING_MAPPED_FRACTION: f64 = 0.65;

/// A sample below this depth does not pass. `docs/methods.md` has the hits that real screens lose at each depth.
const MIN_USABLE_DEPTH: f64 = 30.0;
/// Below this depth, counting noise hides uneven abundance.
const MIN_ASSESSED_DEPTH: f64 = 10.0;

/// Limits on a sample's noise over that of its peers. Usable published bins and drug arms reach 3.
const WARNING_NOISE_RATIO: f64 = 2.5;
const FAILURE_NOISE_RATIO: f64 = 10.0;
/// The noise that a bottleneck must also exceed, which equals that of sampling 10 and 5 cells per guide.
const WARNING_NOISE: f64 = 0.1;
const FAILURE_NOISE: f64 = 0.2;
/// The floor on the denominator of the noise ratio, which equals the noise of sampling 50 cells per guide.
const MIN_PEER_NOISE: f64 = 0.02;

/// The SD of log abundance in the least even acceptable library, whose 90th percentile is 10 times its 10th.
const MAX_LOG_ABUNDANCE_SD: f64 = 0.9;
/// The distance from the 10th to the 90th percentile of a normal distribution, in SDs.
const INTERDECILE_RANGE: f64 = 2.563;
/// The variance of a log count at the 10th percentile, times the depth, that is allowed for counting noise.
const COUNTING_VARIANCE_FACTOR: f64 = 5.0;
/// The factor by which the skew must exceed that of the least even acceptable library.
const SKEW_MARGIN: f64 = 1.1;
/// The number of quantiles over which the expected fraction of zero counts is integrated.
const ABUNDANCE_QUANTILE_COUNT: u32 = 200;
/// Limits on the fraction of guides with no read, beyond twice the expected fraction.
const WARNING_ZERO_FRACTION: f64 = 0.01;
const FAILURE_ZERO_FRACTION: f64 = 0.15;
/// A guide is dominant above this fraction of the reads and this multiple of the median count. The second limit
/// exempts libraries of a few guides.
const DOMINANT_READ_FRACTION: f64 = 0.1;
const DOMINANT_MEDIAN_RATIO: f64 = 100.0;

/// Everything that the rules read about one sample.
pub struct SampleQcInput<'a> {
    pub role: &'a SampleRole,
    pub metrics: SampleMetrics,
    /// `None` for a count table.
    pub reads: Option<&'a SampleReads>,
    pub noise: f64,
    /// The median noise of comparable samples, or NaN if there are none.
    pub peer_noise: f64,
    pub swap: Option<&'a SwapFinding>,
    pub selection_verdict: Option<&'a Verdict>,
    /// The fraction of guides with no read in any sample, such as the half of a library that was not used.
    pub undetected_fraction: f64,
    pub target_depth: f64,
}

/// Returns the depth below which a sample does not pass. A lower `target_depth` states that the user accepts less.
pub fn get_min_usable_depth(target_depth: f64) -> f64 {
    MIN_USABLE_DEPTH.min(target_depth)
}

impl SampleQcInput<'_> {
    /// Returns the most severe finding. Among equally severe ones, the earliest rule takes precedence.
    pub fn compute_verdict(&self) -> Verdict {
        let verdicts = [
            self.check_files(),
            self.check_mapping(),
            self.swap.map(|swap| Verdict::new(QcStatus::Failure, QcFinding::Swap(swap.clone()))),
            self.selection_verdict.cloned(),
            self.check_bottleneck(),
            self.check_evenness(),
        ];
        let most_severe = verdicts.into_iter().flatten().rev().max_by_key(|verdict| verdict.status);
        most_severe.unwrap_or_else(|| self.classify_depth())
    }

    fn is_complete(&self) -> bool {
        self.reads.is_none_or(|reads| reads.state == ReadState::Complete)
    }

    fn check_files(&self) -> Option<Verdict> {
        let mut files = self.reads.iter().flat_map(|reads| &reads.files).filter(|file| file.skip_reason.is_none());
        if let Some(file) = files.clone().find(|file| file.state == ReadState::Damaged) {
            return Some(Verdict::new(QcStatus::Failure, QcFinding::DamagedFile { path: file.path.clone() }));
        }
        if self.reads.map_or(self.metrics.depth == 0.0, |reads| reads.stats.mapping_counts.count_total() == 0) {
            let is_complete = self.is_complete();
            let status = if is_complete { QcStatus::Failure } else { QcStatus::Pending };
            return Some(Verdict::new(status, QcFinding::NoReads { is_complete }));
        }
        let empty_file = files.find(|file| file.state == ReadState::Complete && file.read_count == 0)?;
        Some(Verdict::new(QcStatus::Warning, QcFinding::EmptyFile { path: empty_file.path.clone() }))
    }

    fn check_mapping(&self) -> Option<Verdict> {
        let reads = self.reads?;
        let stats = &reads.stats;
        let read_count = stats.mapping_counts.count_total();
        let mapped_fraction = stats.mapping_counts.compute_mapped_fraction();
        let has_enough_reads = read_count >= MIN_READS_FOR_MAPPING || (read_count > 0 && self.is_complete());
        let status = if mapped_fraction < MIN_MAPPED_FRACTION { QcStatus::Failure } else { QcStatus::Warning };
        (has_enough_reads && mapped_fraction < WARNING_MAPPED_FRACTION)
            .then(|| Verdict::new(status, QcFinding::LowMapping { cause: find_main_cause(reads), mapped_fraction }))
    }

    fn check_bottleneck(&self) -> Option<Verdict> {
        if self.peer_noise.is_nan() {
            return None;
        }
        let noise_ratio = self.noise / self.peer_noise.max(MIN_PEER_NOISE);
        let status = if self.noise > FAILURE_NOISE && noise_ratio > FAILURE_NOISE_RATIO {
            QcStatus::Failure
        } else if self.noise > WARNING_NOISE && noise_ratio > WARNING_NOISE_RATIO {
            QcStatus::Warning
        } else {
            return None;
        };
        Some(Verdict::new(status, QcFinding::Bottleneck { noise_ratio, cells_per_guide: 1.0 / self.noise }))
    }

    /// Applies only to unselected samples, because selection removes some guides and enriches others.
    fn check_evenness(&self) -> Option<Verdict> {
        let SampleMetrics { depth, zero_fraction, skew, max_read_fraction, max_count, median_count, .. } = self.metrics;
        if !self.role.is_unselected() || depth < MIN_ASSESSED_DEPTH {
            return None;
        }
        let expected_fraction = compute_expected_zero_fraction(depth);
        let lost_fraction = (zero_fraction - self.undetected_fraction) / (1.0 - self.undetected_fraction);
        if lost_fraction > FAILURE_ZERO_FRACTION + 2.0 * expected_fraction {
            return Some(Verdict::new(QcStatus::Failure, QcFinding::LostGuides { zero_fraction, expected_fraction }));
        }
        let max_log_count_sd = (MAX_LOG_ABUNDANCE_SD.powi(2) + COUNTING_VARIANCE_FACTOR / depth).sqrt();
        let max_skew = (INTERDECILE_RANGE * max_log_count_sd).exp();
        let finding = if has_excess_zero_counts(&self.metrics) {
            QcFinding::ExcessZeroCounts { zero_fraction, expected_fraction }
        } else if max_read_fraction > DOMINANT_READ_FRACTION && max_count > DOMINANT_MEDIAN_RATIO * median_count {
            QcFinding::DominantGuide { read_fraction: max_read_fraction }
        } else if skew > SKEW_MARGIN * max_skew {
            QcFinding::HighSkew { skew }
        } else {
            return None;
        };
        Some(Verdict::new(QcStatus::Warning, finding))
    }

    /// Returns the verdict of a sample that triggered no rule.
    fn classify_depth(&self) -> Verdict {
        let (depth, is_complete) = (self.metrics.depth, self.is_complete());
        if depth < get_min_usable_depth(self.target_depth) {
            // A failure would exclude the sample, whose reads are still evidence.
            let status = if is_complete { QcStatus::Warning } else { QcStatus::Pending };
            Verdict::new(status, QcFinding::InsufficientDepth { depth, is_complete })
        } else if !is_complete {
            Verdict::new(QcStatus::Good, QcFinding::PassedSoFar)
        } else if depth < self.target_depth {
            Verdict::new(QcStatus::Good, QcFinding::PassedAtLowDepth { depth })
        } else {
            Verdict::new(QcStatus::Good, QcFinding::Passed)
        }
    }
}

/// Returns whether more guides have no read than the depth explains.
pub fn has_excess_zero_counts(metrics: &SampleMetrics) -> bool {
    metrics.depth >= MIN_ASSESSED_DEPTH
        && metrics.zero_fraction > WARNING_ZERO_FRACTION + 2.0 * compute_expected_zero_fraction(metrics.depth)
}

/// Returns the fraction of guides with no read at `depth`, for Poisson reads of the least even acceptable library.
fn compute_expected_zero_fraction(depth: f64) -> f64 {
    let compute_zero_probability = |rank: u32| {
        let z_score = normal::compute_quantile((f64::from(rank) + 0.5) / f64::from(ABUNDANCE_QUANTILE_COUNT));
        let relative_abundance = (MAX_LOG_ABUNDANCE_SD * z_score - 0.5 * MAX_LOG_ABUNDANCE_SD.powi(2)).exp();
        (-depth * relative_abundance).exp()
    };
    summary::compute_mean((0..ABUNDANCE_QUANTILE_COUNT).map(compute_zero_probability))
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;
    use crate::model::{MappingCounts, ReadStats, Sample};

    /// Returns a baseline of 1,000 guides, whose counts `get_count` gives.
    fn build_input<'a>(get_count: impl Fn(u32) -> f64) -> SampleQcInput<'a> {
        SampleQcInput {
            role: &SampleRole::Baseline,
            metrics: SampleMetrics::from_sample(&Sample::new("day0", Vec::from_iter((0..1000).map(get_count))), 1000),
            reads: None,
            noise: 0.0,
            peer_noise: 0.1,
            swap: None,
            selection_verdict: None,
            undetected_fraction: 0.0,
            target_depth: 200.0,
        }
    }

    fn build_input_with_zeros<'a>(zero_count: u32, count: f64) -> SampleQcInput<'a> {
        build_input(|guide| if guide < zero_count { 0.0 } else { count })
    }

    fn assess_reads(state: ReadState, exact: u64, no_guide: u64) -> Verdict {
        let mapping_counts = MappingCounts { exact, no_guide, ..MappingCounts::default() };
        let stats = ReadStats { mapping_counts, ..ReadStats::default() };
        let reads = SampleReads { sample_name: "day0".to_owned(), state, files: Vec::new(), stats };
        SampleQcInput { reads: Some(&reads), ..build_input(|_| exact as f64 / 1000.0) }.compute_verdict()
    }

    #[test]
    fn guides_missing_from_every_sample_do_not_fail_the_baseline() {
        let input = build_input_with_zeros(500, 300.0);
        assert_eq!(input.compute_verdict().status, QcStatus::Failure);
        assert_eq!(SampleQcInput { undetected_fraction: 0.49, ..input }.compute_verdict().status, QcStatus::Warning);
    }

    #[test]
    fn zero_counts_are_compared_with_the_depth() {
        assert_matches!(
            build_input_with_zeros(30, 11.0).compute_verdict().finding,
            QcFinding::InsufficientDepth { .. }
        );
        assert_matches!(
            build_input_with_zeros(30, 300.0).compute_verdict().finding,
            QcFinding::ExcessZeroCounts { .. }
        );
    }

    #[test]
    fn only_a_severe_bottleneck_fails() {
        for (noise, expected) in [(0.2, QcStatus::Good), (0.4, QcStatus::Warning), (1.2, QcStatus::Failure)] {
            let input = SampleQcInput { noise, ..build_input(|_| 300.0) };
            assert_eq!(input.compute_verdict().status, expected, "noise {noise}");
            assert_eq!(SampleQcInput { peer_noise: f64::NAN, ..input }.compute_verdict().status, QcStatus::Good);
        }
    }

    #[test]
    fn uneven_counts_are_reported_only_in_unselected_samples() {
        let dominated = build_input(|guide| if guide == 0 { 199_800.0 } else { 200.0 });
        let skewed = build_input(|guide| if guide < 500 { 30.0 } else { 600.0 });
        let condition = SampleRole::Condition("drug".to_owned());
        for (input, expected) in
            [(dominated, QcFinding::DominantGuide { read_fraction: 0.5 }), (skewed, QcFinding::HighSkew { skew: 20.0 })]
        {
            assert_eq!(input.compute_verdict(), Verdict::new(QcStatus::Warning, expected));
            assert_eq!(SampleQcInput { role: &condition, ..input }.compute_verdict().finding, QcFinding::Passed);
        }
    }

    #[test]
    fn mapping_is_assessed_once_the_sample_has_enough_reads_or_is_complete() {
        for (state, mapped_count, unmapped_count, expected) in [
            (ReadState::Growing, 0, 0, QcStatus::Pending),
            (ReadState::Complete, 0, 0, QcStatus::Failure),
            (ReadState::Growing, 10, 400, QcStatus::Pending),
            (ReadState::Complete, 10, 400, QcStatus::Failure),
            (ReadState::Growing, 290, 710, QcStatus::Failure),
            (ReadState::Growing, 640, 360, QcStatus::Warning),
            (ReadState::Growing, 66_000, 34_000, QcStatus::Good),
        ] {
            let verdict = assess_reads(state, mapped_count, unmapped_count);
            assert_eq!(verdict.status, expected, "{state:?}, {mapped_count} mapped: {verdict:?}");
        }
    }

    #[test]
    fn passing_verdict_reflects_depth_and_completion() {
        assert_eq!(assess_reads(ReadState::Growing, 300_000, 0).finding, QcFinding::PassedSoFar);
        assert_eq!(assess_reads(ReadState::Complete, 300_000, 0).finding, QcFinding::Passed);
        assert_eq!(assess_reads(ReadState::Complete, 50_000, 0).finding, QcFinding::PassedAtLowDepth { depth: 50.0 });
        assert_eq!(assess_reads(ReadState::Growing, 13_000, 0).status, QcStatus::Pending);
        let too_shallow = QcFinding::InsufficientDepth { depth: 13.0, is_complete: true };
        assert_eq!(assess_reads(ReadState::Complete, 13_000, 0), Verdict::new(QcStatus::Warning, too_shallow));
        let accepted = SampleQcInput { target_depth: 10.0, ..build_input(|_| 13.0) };
        assert_eq!(accepted.compute_verdict().finding, QcFinding::Passed);
    }

    #[test]
    fn most_severe_finding_takes_precedence_and_then_the_earliest_rule() {
        let swap = SwapFinding::Samples { other_sample: "day14".to_owned() };
        let weak_selection = Verdict::new(QcStatus::Warning, QcFinding::NoSelection);
        let input = SampleQcInput { noise: 1.2, selection_verdict: Some(&weak_selection), ..build_input(|_| 300.0) };
        assert_matches!(input.compute_verdict().finding, QcFinding::Bottleneck { .. });
        assert_matches!(SampleQcInput { swap: Some(&swap), ..input }.compute_verdict().finding, QcFinding::Swap(_));
    }
}
