//! Tests the peaks of a tiled locus, with a false discovery rate that counts regions and not windows.

use std::f64::consts::{FRAC_1_PI, SQRT_2};
use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::effects::Series;
use super::null_model::NullModel;
use super::peaks::{Peak, TiledGuide, find_peaks};
use crate::model::{GenomicInterval, GenomicPosition, Guides};
use crate::stats::maude::Windows;
use crate::stats::numeric::normal;

/// A peak of a tiled locus, with its test.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Region {
    pub span: GenomicInterval,
    /// The guide position with the largest smoothed effect.
    pub summit: GenomicPosition,
    /// The guides in `span`, tested as one target. Only its FDR allows for the search that chose `span`.
    pub call: Call,
    /// The log p-value of the best window over `summit`, which the FDR is computed from.
    pub scan_log_p: f64,
}

impl Region {
    /// Returns whether `other` overlaps this region and has an effect of the same sign.
    pub fn matches_region(&self, other: &Self) -> bool {
        self.span.overlaps_interval(&other.span) && self.call.effect * other.call.effect > 0.0
    }
}

/// The windows that have enough usable guides.
struct WindowScan {
    /// Each window's span and its range in the usable guides. Starts and ends are both non-decreasing.
    windows: Vec<(GenomicInterval, Range<usize>)>,
    /// The sum over consecutive windows of the arc cosine of their correlation.
    path_length: f64,
}

impl WindowScan {
    fn new(windows: &Windows, guides: &[TiledGuide]) -> Self {
        let ranges = windows.intervals.iter().map(|&span| (span, find_guide_range(guides, span)));
        let windows: Vec<_> = ranges.filter(|(_, range)| range.len() >= windows.min_guides.max(1) as usize).collect();
        let (mut path_length, mut previous) = (0.0, 0..0_usize);
        for (_, range) in &windows {
            let shared_count = previous.end.saturating_sub(range.start) as f64;
            path_length += (shared_count / (previous.len().max(1) as f64 * range.len() as f64).sqrt()).min(1.0).acos();
            previous = range.clone();
        }
        Self { windows, path_length }
    }

    fn iter_windows_over(&self, position: GenomicPosition) -> impl Iterator<Item = Range<usize>> {
        let GenomicPosition { chromosome_index: chromosome, coordinate: base } = position;
        let first = self.windows.partition_point(|(span, _)| (span.chromosome_index, span.end) < (chromosome, base));
        let windows = self.windows[first..].iter();
        windows
            .take_while(move |(span, _)| span.chromosome_index == chromosome && span.start <= base)
            .map(|(_, range)| range.clone())
    }

    /// Returns an upper bound on the expected number of runs of null windows that reach `p_value`: the smaller of
    /// Bonferroni's bound and Rice's bound on the upcrossings of a Gaussian sequence.
    fn bound_false_peak_count(&self, p_value: f64) -> f64 {
        let z_score = normal::compute_quantile(0.5 * p_value);
        let upcrossing_count = self.path_length * FRAC_1_PI * (-0.5 * z_score * z_score).exp();
        upcrossing_count.min(self.windows.len() as f64 * p_value)
    }
}

fn find_guide_range(guides: &[TiledGuide], span: GenomicInterval) -> Range<usize> {
    let get_position = |base: u32| GenomicPosition { chromosome_index: span.chromosome_index, coordinate: base };
    guides.partition_point(|guide| guide.position < get_position(span.start))
        ..guides.partition_point(|guide| guide.position <= get_position(span.end))
}

/// Returns the peaks whose own p-value is below `max_fdr`, in genome order, each with its FDR.
pub fn test_peaks(
    null: &NullModel,
    series: &Series,
    guides: &Guides,
    windows: &Windows,
    is_usable: impl Fn(usize) -> bool,
    max_fdr: f64,
) -> Vec<Region> {
    if windows.is_empty() {
        return Vec::new();
    }
    let locate_guide = |&guide: &u32| {
        let position = guides.positions[guide as usize].filter(|_| is_usable(guide as usize))?;
        let (effect, error) = null.get_guide_effect(series, guide as usize);
        let weight = SQRT_2 / (error / null.typical_error).hypot(1.0);
        Some((guide, TiledGuide { position, effect, error, weight }))
    };
    let (guide_indices, tiled_guides): (Vec<u32>, Vec<TiledGuide>) =
        windows.tiled_guides.iter().filter_map(locate_guide).unzip();
    // An element narrower than a window is diluted by its flanks, so windows of half the width are scanned too.
    let narrow_windows = Windows::new(guides, windows.width / 2, windows.min_guides);
    let scans = [windows, &narrow_windows].map(|windows| WindowScan::new(windows, &tiled_guides));
    let peaks = find_peaks(&tiled_guides, windows.width);
    let test_peak = |(index, peak): (usize, &Peak)| {
        let test_range = |range: Range<usize>| {
            Some(Call::from_guides(null, series, &guide_indices[range])).filter(|call| call.effect * peak.height > 0.0)
        };
        let call =
            test_range(find_guide_range(&tiled_guides, peak.span)).filter(|call| call.get_p_value() < max_fdr)?;
        let bounds = find_guide_range(&tiled_guides, find_search_span(&peaks, index, windows.width));
        let ranges = scans.iter().flat_map(|scan| scan.iter_windows_over(peak.summit));
        let window_calls =
            ranges.filter_map(|range| test_range(range.start.max(bounds.start)..range.end.min(bounds.end)));
        let scan_log_p = window_calls.map(|call| call.log_p).min_by(f64::total_cmp)?;
        Some(Region { span: peak.span, summit: peak.summit, call, scan_log_p })
    };
    let mut regions: Vec<Region> = peaks.par_iter().enumerate().filter_map(test_peak).collect();
    assign_false_discovery_rates(&mut regions, &scans);
    regions
}

/// Returns the bases within `radius` of the summit of `peaks[index]`, cut off at any higher peak, whose guides must
/// not count as evidence for this one.
fn find_search_span(peaks: &[Peak], index: usize, radius: u32) -> GenomicInterval {
    let peak = &peaks[index];
    let span = GenomicInterval::from_endpoints(peak.summit, peak.summit).expand_by(radius);
    let is_near = |other: &&Peak| other.span.overlaps_interval(&span);
    let is_higher = |other: &&Peak| other.height / peak.height > 1.0;
    let left = peaks[..index].iter().rev().take_while(is_near).find(is_higher);
    let right = peaks[index + 1..].iter().take_while(is_near).find(is_higher);
    GenomicInterval {
        start: left.map_or(span.start, |other| other.span.end + 1),
        end: right.map_or(span.end, |other| other.span.start - 1),
        ..span
    }
}

/// Benjamini-Hochberg's step-up rule, with the expected number of false peaks in place of that of false tests.
fn assign_false_discovery_rates(regions: &mut [Region], scans: &[WindowScan]) {
    let mut ranked_regions: Vec<&mut Region> = regions.iter_mut().collect();
    ranked_regions.sort_by(|a, b| a.scan_log_p.total_cmp(&b.scan_log_p));
    let mut min_rate = 1.0_f64;
    for (index, region) in ranked_regions.into_iter().enumerate().rev() {
        let p_value = Call { log_p: region.scan_log_p, ..region.call }.get_p_value();
        let false_peak_count: f64 = scans.iter().map(|scan| scan.bound_false_peak_count(p_value)).sum();
        min_rate = min_rate.min(false_peak_count / (index + 1) as f64);
        region.call.fdr = min_rate.max(region.call.get_p_value());
    }
}
