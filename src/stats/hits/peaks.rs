//! Smooths guide effects along the genome, and finds the peaks of that profile.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::constants::{MIN_VALLEY_Z_SCORE, PEAK_HEIGHT_FRACTION};
use crate::model::{GenomicInterval, GenomicPosition};

/// A usable guide that has a position, with its effect and the standard error of that.
#[derive(Debug, Clone, Copy)]
pub struct TiledGuide {
    pub position: GenomicPosition,
    pub effect: f64,
    pub error: f64,
    /// 1 for a guide of typical precision.
    pub weight: f64,
}

/// A local extremum of the smoothed effects, of either sign.
#[derive(Debug, Clone, Copy)]
pub struct Peak {
    pub span: GenomicInterval,
    pub summit: GenomicPosition,
    /// The smoothed effect at `summit`.
    pub height: f64,
}

#[derive(Clone, Copy)]
struct ProfilePoint {
    position: GenomicPosition,
    height: f64,
    variance: f64,
}

/// Returns disjoint peaks in genome order. `guides` must be in genome order. No peak spans a gap over `kernel_radius`.
pub fn find_peaks(guides: &[TiledGuide], kernel_radius: u32) -> Vec<Peak> {
    let is_contiguous = |left: &TiledGuide, right: &TiledGuide| {
        left.position.chromosome_index == right.position.chromosome_index
            && right.position.coordinate - left.position.coordinate <= kernel_radius
    };
    let find_segment_peaks = |segment: &[TiledGuide]| split_profile(&smooth_effects(segment, kernel_radius));
    guides.par_chunk_by(is_contiguous).flat_map_iter(find_segment_peaks).collect()
}

/// Returns the mean effect under a triweight kernel at each distinct position of `guides`, which share a chromosome.
fn smooth_effects(guides: &[TiledGuide], kernel_radius: u32) -> Vec<ProfilePoint> {
    let inverse_radius = 1.0 / (f64::from(kernel_radius) + 1.0);
    let smooth_position = |coincident_guides: &[TiledGuide]| {
        let position = coincident_guides[0].position;
        let start = guides
            .partition_point(|guide| guide.position.coordinate < position.coordinate.saturating_sub(kernel_radius));
        let end = guides
            .partition_point(|guide| guide.position.coordinate <= position.coordinate.saturating_add(kernel_radius));
        let weighted_guides = guides[start..end].iter().map(|guide| {
            let distance = f64::from(guide.position.coordinate.abs_diff(position.coordinate)) * inverse_radius;
            (guide.weight * (1.0 - distance * distance).powi(3), guide)
        });
        // One prior guide with no effect keeps an isolated guide from being a summit.
        let (mut total_weight, mut weighted_sum) = (1.0_f64, 0.0);
        for (weight, guide) in weighted_guides.clone() {
            total_weight += weight;
            weighted_sum += weight * guide.effect;
        }
        let height = weighted_sum / total_weight;
        // Guides in a peak differ in efficiency, so their scatter can exceed their errors.
        let (mut null_variance, mut scatter) = (0.0, 0.0);
        for (weight, guide) in weighted_guides {
            null_variance += (weight * guide.error).powi(2);
            scatter += (weight * (guide.effect - height)).powi(2);
        }
        ProfilePoint { position, height, variance: f64::max(null_variance, scatter) / total_weight.powi(2) }
    };
    guides.par_chunk_by(|left, right| left.position == right.position).map(smooth_position).collect()
}

/// Returns whether `points`, which lead away from `summit`, reach a valley or their end before one that is higher.
/// `wins_ties` makes an equal height count as lower.
fn is_separated<'a>(summit: &ProfilePoint, points: impl Iterator<Item = &'a ProfilePoint>, wins_ties: bool) -> bool {
    for point in points {
        let depth = summit.height.signum() * (summit.height - point.height);
        if depth < 0.0 || (depth == 0.0 && !wins_ties) {
            return false;
        }
        let min_significant_depth = MIN_VALLEY_Z_SCORE * (summit.variance + point.variance).sqrt();
        if depth > min_significant_depth.min((1.0 - PEAK_HEIGHT_FRACTION) * summit.height.abs()) {
            return true;
        }
    }
    true
}

fn split_profile(profile: &[ProfilePoint]) -> Vec<Peak> {
    let is_summit = |&index: &usize| {
        let point = &profile[index];
        point.height != 0.0
            && is_separated(point, profile[..index].iter().rev(), false)
            && is_separated(point, profile[index + 1..].iter(), true)
    };
    let summits: Vec<usize> = (0..profile.len()).filter(is_summit).collect();
    let find_valley = |left: usize, right: usize| {
        (left + 1..right).min_by(|&a, &b| profile[a].height.abs().total_cmp(&profile[b].height.abs()))
    };
    let build_peak = |(rank, &summit): (usize, &usize)| {
        let first = rank
            .checked_sub(1)
            .map_or(0, |previous| find_valley(summits[previous], summit).map_or(summit, |valley| valley + 1));
        let last = summits
            .get(rank + 1)
            .map_or(profile.len() - 1, |&next| find_valley(summit, next).map_or(summit, |valley| valley - 1));
        measure_peak(profile, summit, first..=last)
    };
    summits.iter().enumerate().map(build_peak).collect()
}

/// Extends a peak from the index `summit` while it keeps `PEAK_HEIGHT_FRACTION` of its height, within `bounds`.
fn measure_peak(profile: &[ProfilePoint], summit: usize, bounds: RangeInclusive<usize>) -> Peak {
    let ProfilePoint { position, height, .. } = profile[summit];
    let is_inside = |&index: &usize| profile[index].height / height >= PEAK_HEIGHT_FRACTION;
    let first = (*bounds.start()..summit).rev().take_while(is_inside).last().unwrap_or(summit);
    let last = (summit..=*bounds.end()).take_while(is_inside).last().unwrap_or(summit);
    Peak {
        span: GenomicInterval::from_endpoints(profile[first].position, profile[last].position),
        summit: position,
        height,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the peaks of guides 10 bases apart, with noise of ±0.2 on Gaussian `(center, height)` elements.
    fn find_element_peaks(elements: &[(u32, f64)]) -> Vec<Peak> {
        let build_guide = |index: u32| {
            let base = 10 * index;
            let get_effect = |&(center, height): &(u32, f64)| {
                height * (-0.5 * (f64::from(base.abs_diff(center)) / 200.0).powi(2)).exp()
            };
            let effect = elements.iter().map(get_effect).sum::<f64>() + 0.4 * f64::from(index % 2) - 0.2;
            TiledGuide {
                position: GenomicPosition { chromosome_index: 0, coordinate: base },
                effect,
                error: 0.2,
                weight: 1.0,
            }
        };
        let mut peaks = find_peaks(&(0..600).map(build_guide).collect::<Vec<_>>(), 500);
        assert!(peaks.array_windows().all(|[left, right]| left.span.end < right.span.start));
        peaks.retain(|peak| peak.height.abs() > 0.1);
        peaks
    }

    #[test]
    fn peak_spans_its_width_at_half_height() {
        let [peak] = find_element_peaks(&[(3000, -2.0)])[..] else { panic!("expected 1 peak") };
        assert_eq!((peak.summit.coordinate, peak.span.start + peak.span.end), (3000, 6000));
        // The SDs of the element and the kernel add in quadrature to 260 bases.
        assert!(peak.span.get_length().abs_diff(612) < 40 && peak.height < 0.0, "{peak:?}");
    }

    #[test]
    fn significant_valley_splits_peaks_and_a_shallow_one_does_not() {
        assert_eq!(find_element_peaks(&[(3000, 2.0), (3750, 2.0)]).len(), 2);
        assert_eq!(find_element_peaks(&[(3000, 0.3), (3650, 0.3)]).len(), 1);
        assert_eq!(find_element_peaks(&[(3000, 1.0), (3400, -1.0)]).len(), 2);
    }
}
