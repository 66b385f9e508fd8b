//! A value per guide in genome order, indexed for range queries.

use std::ops::Range;

use crate::model::Project;
use crate::snapshot::ContrastResults;

const BLOCK_LENGTH: usize = 64;

/// One value per guide that has a position, in genome order.
pub struct Signal {
    /// The quantity, with its replicate.
    pub label: String,
    /// NaN for an excluded guide.
    pub(super) values: Vec<f32>,
    /// The minimum and maximum of each `BLOCK_LENGTH` values, so that a whole-genome frame need not visit all values.
    block_ranges: Vec<[f32; 2]>,
}

/// Returns the smallest range that contains `ranges`, ignoring NaN.
fn merge_ranges(ranges: impl Iterator<Item = [f32; 2]>) -> [f32; 2] {
    ranges.fold([f32::NAN; 2], |merged, range| [merged[0].min(range[0]), merged[1].max(range[1])])
}

impl Signal {
    fn new(project: &Project, label: String, get_value: impl Fn(usize) -> f64) -> Self {
        let is_excluded = &project.exclusions.is_guide_excluded;
        let guides = project.guides.indices_by_position.iter().map(|&guide| guide as usize);
        let values: Vec<f32> =
            guides.map(|guide| if is_excluded[guide] { f32::NAN } else { get_value(guide) as f32 }).collect();
        let block_ranges =
            values.chunks(BLOCK_LENGTH).map(|block| merge_ranges(block.iter().map(|&value| [value; 2]))).collect();
        Self { label, values, block_ranges }
    }

    /// Returns the minimum and maximum of the values at `indices`, or `None` if all are NaN.
    pub(super) fn compute_min_max(&self, Range { start, end }: Range<usize>) -> Option<[f32; 2]> {
        let aligned_start = start.next_multiple_of(BLOCK_LENGTH).min(end);
        let aligned_end = (end / BLOCK_LENGTH * BLOCK_LENGTH).max(aligned_start);
        let unaligned_values = self.values[start..aligned_start].iter().chain(&self.values[aligned_end..end]);
        let blocks = &self.block_ranges[aligned_start / BLOCK_LENGTH..aligned_end / BLOCK_LENGTH];
        let range = merge_ranges(unaligned_values.map(|&value| [value; 2]).chain(blocks.iter().copied()));
        (!range[0].is_nan()).then_some(range)
    }
}

/// Returns the pooled effect, if hits were called, then per replicate MAUDE's Z or else the effect.
pub fn build_signals(contrast: &ContrastResults) -> Vec<Signal> {
    let project = contrast.get_project();
    let mut signals = Vec::new();
    if let Some(hits) = contrast.get_hits() {
        signals.push(Signal::new(project, "effect".to_owned(), |guide| hits.get_guide_effect(guide).0));
        if !contrast.is_screen() && hits.effects.replicates.len() > 1 {
            for series in &hits.effects.replicates {
                signals.push(Signal::new(project, series.label.clone(), |guide| {
                    hits.calls.get_guide_effect(series, guide).0
                }));
            }
        }
    }
    for replicate in contrast.iter_maude_replicates() {
        let label = format!("Z {}", replicate.experiment.replicate);
        signals.push(Signal::new(project, label, |guide| replicate.z_scores.z_scores[guide]));
    }
    signals
}
