//! Finds where targets with no effect lie in a screen without controls, even if most targets are active.

use super::error::CallError;
use crate::stats::numeric::summary;

/// A second mode competes with the highest if it has this fraction of its density and this many targets.
const MIN_SECONDARY_DENSITY_FRACTION: f64 = 0.15;
const MIN_SECONDARY_TARGET_COUNT: usize = 10;
/// Two modes are distinct if the density between them falls below this fraction of the lower one.
const MAX_VALLEY_FRACTION: f64 = 0.3;
/// The guides of active targets differ in potency, so of two modes the null one has the smaller spread. It must be
/// smaller by this factor.
const MIN_SPREAD_RATIO: f64 = 1.25;

/// The mean and the standard deviation of one target's guide effects.
#[derive(Debug, Clone, Copy)]
pub struct TargetSummary {
    pub mean: f64,
    pub spread: f64,
}

/// The targets whose means lie in an interval of fixed width.
struct Window<'a> {
    targets: &'a [TargetSummary],
    /// The number of targets, where one whose guides disagree counts for less.
    density: f64,
}

impl Window<'_> {
    fn get_center(&self) -> f64 {
        self.targets[self.targets.len() / 2].mean
    }

    fn compute_median_spread(&self) -> f64 {
        summary::compute_median(self.targets.iter().map(|target| target.spread))
    }
}

/// Returns the null mode of `targets`, which must not be empty. `error` is a typical guide's standard deviation.
pub fn find_null_center(mut targets: Vec<TargetSummary>, error: f64) -> Result<f64, CallError> {
    targets.sort_unstable_by(|first, second| first.mean.total_cmp(&second.mean));
    let windows = list_windows(&targets, error);
    let highest_index = (0..windows.len()).max_by(|&a, &b| windows[a].density.total_cmp(&windows[b].density));
    let (below, rest) = windows.split_at(highest_index.unwrap_or(0));
    let highest = &rest[0];
    let secondary_modes = [find_secondary_mode(highest, below.iter().rev()), find_secondary_mode(highest, rest.iter())];
    let Some(secondary) = secondary_modes.into_iter().flatten().max_by(|a, b| a.density.total_cmp(&b.density)) else {
        return Ok(highest.get_center());
    };
    match (highest.compute_median_spread(), secondary.compute_median_spread()) {
        (spread, secondary_spread) if MIN_SPREAD_RATIO * spread < secondary_spread => Ok(highest.get_center()),
        (spread, secondary_spread) if MIN_SPREAD_RATIO * secondary_spread < spread => Ok(secondary.get_center()),
        _ => Err(CallError::AmbiguousCenter { distance: (highest.get_center() - secondary.get_center()).abs() }),
    }
}

/// Returns a window of `±error` around each of `sorted_targets`.
fn list_windows(sorted_targets: &[TargetSummary], error: f64) -> Vec<Window<'_>> {
    let mut cumulative_weights = vec![0.0];
    for target in sorted_targets {
        let weight = 1.0 / (1.0 + (0.5 * target.spread / error).powi(2));
        cumulative_weights.push(cumulative_weights[cumulative_weights.len() - 1] + weight);
    }
    let build_window = |target: &TargetSummary| {
        let start = sorted_targets.partition_point(|other| other.mean < target.mean - error);
        let end = sorted_targets.partition_point(|other| other.mean <= target.mean + error);
        Window { targets: &sorted_targets[start..end], density: cumulative_weights[end] - cumulative_weights[start] }
    };
    sorted_targets.iter().map(build_window).collect()
}

/// Returns the densest competing mode among `windows`, which run outwards from `highest`.
fn find_secondary_mode<'a>(
    highest: &'a Window,
    windows: impl Iterator<Item = &'a Window<'a>>,
) -> Option<&'a Window<'a>> {
    let (mut valley_density, mut previous, mut secondary) = (highest.density, highest, None::<&Window>);
    for window in windows {
        let [range, previous_range] = [window, previous].map(|window| window.targets.as_ptr_range());
        let is_after_gap = range.end <= previous_range.start || previous_range.end <= range.start;
        valley_density = if is_after_gap { 0.0 } else { valley_density.min(window.density) };
        let is_competing = window.targets.len() >= MIN_SECONDARY_TARGET_COUNT
            && window.density >= MIN_SECONDARY_DENSITY_FRACTION * highest.density
            && valley_density < MAX_VALLEY_FRACTION * window.density;
        if is_competing && secondary.is_none_or(|secondary| window.density > secondary.density) {
            secondary = Some(window);
        }
        previous = window;
    }
    secondary
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_cluster(count: u32, center: f64, spread: f64) -> impl Iterator<Item = TargetSummary> {
        (0..count).map(move |index| TargetSummary { mean: center + 0.1 * f64::from(index) / f64::from(count), spread })
    }

    #[test]
    fn minority_with_the_smaller_spread_is_the_null() {
        let targets = build_cluster(20, 2.0, 0.1).chain(build_cluster(80, 0.0, 0.2)).collect();
        assert!((find_null_center(targets, 0.1).unwrap() - 2.05).abs() < 0.05);
    }

    #[test]
    fn two_modes_with_equal_spread_are_refused() {
        let targets = build_cluster(30, 2.0, 0.1).chain(build_cluster(70, 0.0, 0.1)).collect();
        assert!(matches!(find_null_center(targets, 0.1), Err(CallError::AmbiguousCenter { .. })));
    }

    #[test]
    fn small_cluster_of_hits_does_not_compete() {
        let targets = build_cluster(30, 2.0, 0.1).chain(build_cluster(970, 0.0, 0.1)).collect();
        assert!(find_null_center(targets, 0.1).unwrap().abs() < 0.1);
    }
}
