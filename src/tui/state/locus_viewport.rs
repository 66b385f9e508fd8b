//! The genomic interval that the Locus view displays, and its mapping to terminal columns.

use crate::model::GenomicInterval;
use crate::view::locus::Locus;

/// The number of bases displayed on each side of an item after a jump to it.
const JUMP_MARGIN: u32 = 1000;
/// The value of `column_count` before the first frame.
const DEFAULT_COLUMN_COUNT: u64 = 70;

/// The state of the Locus view.
#[derive(Debug, Clone, Copy)]
pub struct LocusViewport {
    /// The displayed interval and the cursor coordinate. `None` until a locus is displayed.
    position: Option<(GenomicInterval, u32)>,
    /// The track width in the last frame.
    pub column_count: u64,
}

impl Default for LocusViewport {
    fn default() -> Self {
        Self { position: None, column_count: DEFAULT_COLUMN_COUNT }
    }
}

impl LocusViewport {
    /// Returns the displayed interval, or `None` until a locus is displayed.
    pub fn get_window(&self) -> Option<LocusWindow> {
        let (interval, cursor_coordinate) = self.position?;
        Some(LocusWindow { interval, cursor_coordinate, column_count: self.column_count })
    }

    /// Displays `interval`, with the cursor at `cursor_coordinate`.
    pub fn set_position(&mut self, interval: GenomicInterval, cursor_coordinate: u32) {
        self.position = Some((interval, cursor_coordinate));
    }

    /// Displays exactly `interval`, with the cursor at its midpoint.
    pub fn show_interval(&mut self, interval: GenomicInterval) {
        self.set_position(interval, interval.start.midpoint(interval.end));
    }

    /// Displays `interval` and `JUMP_MARGIN` bases on each side, with the cursor at its midpoint.
    pub fn show_with_margin(&mut self, interval: GenomicInterval) {
        self.set_position(interval.expand_by(JUMP_MARGIN), interval.start.midpoint(interval.end));
    }

    /// Clamps the interval to the guides of its chromosome plus a margin, and to at least one base per column.
    /// Resets the position if there is none, or if its chromosome has no guides.
    pub fn clamp_to_locus(&mut self, locus: &Locus) {
        if let Some((interval, cursor_coordinate)) = self.position
            && let Some(extent) = locus.get_chromosome_extent(interval.chromosome_index)
        {
            let margin = (self.column_count as u32).max(extent.get_length() as u32 / 100);
            let bounds = extent.expand_by(margin);
            let max_length = bounds.get_length().max(self.column_count);
            let length = interval.get_length().clamp(self.column_count, max_length) as u32;
            let start = interval.start.min(bounds.end.saturating_sub(length - 1)).max(bounds.start);
            let end = start.saturating_add(length - 1);
            self.set_position(GenomicInterval { start, end, ..interval }, cursor_coordinate.clamp(start, end));
        } else {
            self.position = find_initial_position(locus);
        }
    }
}

/// Returns the extent of the first chromosome with guides, and the coordinate of its guide with the largest effect.
fn find_initial_position(locus: &Locus) -> Option<(GenomicInterval, u32)> {
    let chromosome_count = locus.guides.chromosomes.len() as u32;
    let extent = (0..chromosome_count).find_map(|chromosome_index| locus.get_chromosome_extent(chromosome_index))?;
    let guide_position = locus.guides.positions[locus.find_strongest_guide(extent)?]?;
    Some((extent, guide_position.coordinate))
}

/// A genomic interval that is divided into `column_count` terminal columns.
#[derive(Debug, Clone, Copy)]
pub struct LocusWindow {
    pub interval: GenomicInterval,
    pub cursor_coordinate: u32,
    pub column_count: u64,
}

impl LocusWindow {
    /// Returns the bases that map to `column`.
    pub fn get_column_interval(&self, column: u64) -> GenomicInterval {
        let get_first_coordinate = |column: u64| {
            let offset = (column * self.interval.get_length()).div_ceil(self.column_count);
            u32::try_from(u64::from(self.interval.start) + offset).unwrap_or(u32::MAX)
        };
        let (start, end) = (get_first_coordinate(column), get_first_coordinate(column + 1).saturating_sub(1));
        GenomicInterval { start, end, ..self.interval }
    }

    /// Returns the column that contains `coordinate`, or the nearest column if it is outside the interval.
    pub fn get_column(&self, coordinate: u32) -> u64 {
        let offset = coordinate.clamp(self.interval.start, self.interval.end) - self.interval.start;
        u64::from(offset) * self.column_count / self.interval.get_length().max(1)
    }

    /// Returns the column that contains the cursor.
    pub fn get_cursor_column(&self) -> u64 {
        self.get_column(self.cursor_coordinate)
    }

    /// Returns the bases that map to the cursor column.
    pub fn get_cursor_interval(&self) -> GenomicInterval {
        self.get_column_interval(self.get_cursor_column())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_partition_the_interval() {
        let interval = GenomicInterval { chromosome_index: 0, start: 1001, end: 1997 };
        let window = LocusWindow { interval, cursor_coordinate: interval.start, column_count: 70 };
        let mut expected_start = interval.start;
        for column in 0..window.column_count {
            let GenomicInterval { start, end, .. } = window.get_column_interval(column);
            assert_eq!(start, expected_start);
            assert_eq!([window.get_column(start), window.get_column(end)], [column; 2]);
            expected_start = end + 1;
        }
        assert_eq!(expected_start, interval.end + 1);
    }
}
