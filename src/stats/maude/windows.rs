//! Sliding windows over the guides that have a position.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::model::{GenomicInterval, Guides};

/// Overlapping windows in genome order.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Windows {
    /// The guides that are not controls, in genome order.
    pub tiled_guides: Vec<u32>,
    /// Each window's range in `tiled_guides`. Starts and ends are both increasing.
    pub guide_ranges: Vec<Range<u32>>,
    /// From the first to the last guide of each window.
    pub intervals: Vec<GenomicInterval>,
    /// The largest distance between two guides of a window, in bases.
    pub width: u32,
    /// The minimum number of guides in a window.
    pub min_guides: u32,
}

impl Windows {
    /// Finds every maximal run of at least `min_guides` guides that spans at most `width` bases.
    pub fn new(guides: &Guides, width: u32, min_guides: u32) -> Self {
        let tiled_guides: Vec<u32> =
            guides.filter_targeting(&guides.indices_by_position).map(|guide| guide as u32).collect();
        let positions: Vec<_> = tiled_guides.iter().filter_map(|&guide| guides.positions[guide as usize]).collect();
        let mut windows = Self { tiled_guides, width, min_guides, ..Self::default() };
        let mut end = 0;
        for (start, first) in positions.iter().enumerate() {
            let previous_end = end;
            while positions.get(end).is_some_and(|next| {
                next.chromosome_index == first.chromosome_index && next.coordinate - first.coordinate <= width
            }) {
                end += 1;
            }
            if end > previous_end && end - start >= min_guides as usize {
                windows.guide_ranges.push(start as u32..end as u32);
                windows.intervals.push(GenomicInterval::from_endpoints(*first, positions[end - 1]));
            }
        }
        windows
    }

    /// Returns whether there is no window.
    pub fn is_empty(&self) -> bool {
        self.guide_ranges.is_empty()
    }
}
