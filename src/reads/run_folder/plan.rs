//! Decides from a sample of reads what can be counted with the cycles so far, and which cycles that needs.

use super::read_block::ReadBlock;
use super::tile_reader::CycleSelection;
use crate::model::{Barcode, Fingerprint, LanePool, MappingCounts, PoolBarcodes, RunStage, SampleBarcode, TileId};
use crate::reads::accumulator::CountAccumulator;
use crate::reads::batch::{ReadBatch, SegmentKind};
use crate::reads::config::CountConfig;
use crate::reads::counts::SourceCounts;
use crate::reads::demultiplexing::{BarcodeLayout, Demultiplexer};
use crate::reads::read_layout::{ReadLayout, infer_read_layout};
use crate::reads::read_matcher::ReadMatcher;

/// The number of reads from which a plan is inferred.
pub const SAMPLE_READ_COUNT: usize = 32 << 10;
/// The number of those whose bases are kept for the pooled quality control.
const KEPT_READ_COUNT: usize = 2000;
/// Staggered primers shift the guide by 1 or 2 bases at a time. If this many cycles after the last known guide end
/// reveal no further offset, all are known.
const STAGGER_MARGIN: usize = 2;
/// With this fraction mapped, no margin is awaited.
const HIGH_MAPPED_FRACTION: f64 = 0.9;
/// The cycles after the guide that are read: a flank of 8 bases, and 4 for insertions before it.
const FLANK_MARGIN: usize = 12;
/// With this fraction mapped, the guide is not divided between mates, so later reads need not be examined.
const SUFFICIENT_MAPPED_FRACTION: f64 = 0.6;
/// The fraction of reads that shows a barcode or a promoter to be located.
const MIN_LOCATED_FRACTION: f64 = 0.3;

/// How the tiles of a pool are counted.
pub struct CountPlan {
    pub stage: RunStage,
    pub layout: ReadLayout,
    /// `None` unless the stage is `Demultiplexed` and the pool has barcodes. Until index 2 exists, they may lack it.
    pub barcodes: Option<PoolBarcodes>,
    pub selection: CycleSelection,
    /// The tile whose unmatched sequences are recorded. Those of every tile would grow with the run.
    pub first_tile: TileId,
    /// Identifies the counts that the plan gives.
    pub fingerprint: Fingerprint,
    /// The cycle by which every guide has been sequenced, if one was found.
    pub pooled_cycle: Option<u16>,
    /// Whether the guide and its flank lie within the cycles of the sample.
    pub covers_flank: bool,
    /// Whether guides and barcodes were found in so many reads that later segments are not needed.
    pub is_sufficient: bool,
    pub first_reads: Vec<String>,
}

pub fn list_kinds(pool: &LanePool) -> Vec<SegmentKind> {
    let kinds = pool.segments.iter().map(|segment| segment.is_index);
    kinds.map(|is_index| if is_index { SegmentKind::Index } else { SegmentKind::Template }).collect()
}

/// Returns `barcodes` without their second indexes, if the first ones alone tell the samples apart.
pub fn remove_second_indexes(barcodes: &PoolBarcodes) -> Option<PoolBarcodes> {
    let mut name_by_index = indexmap::IndexMap::new();
    for SampleBarcode { sample_name, barcode } in &barcodes.entries {
        if *name_by_index.entry(&barcode.index).or_insert(sample_name) != sample_name {
            return None;
        }
    }
    let build_entry = |(index, name): (&String, &String)| SampleBarcode {
        sample_name: name.clone(),
        barcode: Barcode { index: index.clone(), index2: None },
    };
    Some(PoolBarcodes { entries: name_by_index.into_iter().map(build_entry).collect(), ..barcodes.clone() })
}

/// The first reads of a pool.
pub struct ReadSample<'a> {
    pub pool: &'a LanePool,
    pub config: &'a CountConfig,
    pub block: &'a ReadBlock,
    /// The number of cycles that `block` has of each segment.
    pub lengths: &'a [usize],
    pub first_tile: TileId,
}

impl ReadSample<'_> {
    pub fn infer_plan(&self) -> CountPlan {
        let (batch, mut barcodes) = (self.build_batch(self.lengths), self.select_barcodes());
        let mut layout = infer_read_layout(&batch, &list_kinds(self.pool), barcodes.as_ref(), self.config);
        let mapping_counts = self.count_outcomes(&layout, self.lengths);
        let mapped_fraction = mapping_counts.compute_mapped_fraction();
        let has_located_barcodes = barcodes.as_ref().is_some_and(|barcodes| {
            let demultiplexer = Demultiplexer::new(barcodes, layout.barcodes);
            let samples = (0..batch.count_reads()).filter_map(|index| demultiplexer.find_sample(&batch, index));
            samples.count() as f64 >= MIN_LOCATED_FRACTION * batch.count_reads() as f64
        });
        // Barcodes that match few reads are reported once no later cycle can hold them.
        let has_index_reads = self.pool.segments.iter().any(|segment| segment.is_index);
        if !has_located_barcodes && !self.has_all_cycles(has_index_reads) {
            (barcodes, layout.barcodes) = (None, BarcodeLayout::default());
        }

        let guide_ends = self.find_guide_ends(&layout);
        let covers_margin = |margin: usize| {
            let is_covered =
                |&(index, end): &(usize, usize)| self.lengths[index] >= self.limit_length(index, end + margin);
            !guide_ends.is_empty() && guide_ends.iter().all(is_covered)
        };
        let has_guide_cycles = covers_margin(STAGGER_MARGIN)
            || mapped_fraction >= HIGH_MAPPED_FRACTION
            || self.has_all_cycles(false)
            || (guide_ends.is_empty() && self.has_unknown_guides(&layout));
        let stage = match (has_guide_cycles, barcodes.is_some() == self.pool.barcodes.is_some()) {
            (false, _) => RunStage::AwaitingGuides,
            (true, false) => RunStage::Pooled,
            (true, true) => RunStage::Demultiplexed,
        };
        let convert_to_cycle = |&(index, end): &(usize, usize)| {
            self.pool.segments[index].cycles.start + self.limit_length(index, end + STAGGER_MARGIN) as u16 - 1
        };
        let count_lengths = self.select_lengths(&layout, &guide_ends, mapping_counts);
        let selection = CycleSelection::new(&self.pool.segments, &count_lengths);
        let parameters = (self.config.compute_fingerprint(), stage, &layout, &barcodes, &selection, self.first_tile);
        CountPlan {
            stage,
            fingerprint: Fingerprint::from_debug(&parameters),
            pooled_cycle: guide_ends.iter().map(convert_to_cycle).max(),
            covers_flank: covers_margin(FLANK_MARGIN),
            is_sufficient: mapped_fraction >= SUFFICIENT_MAPPED_FRACTION
                && (has_located_barcodes || self.pool.barcodes.is_none()),
            first_reads: list_first_reads(&self.build_batch(&count_lengths), &layout),
            first_tile: self.first_tile,
            layout,
            barcodes,
            selection,
        }
    }

    /// Returns the reads with the first `lengths` cycles of each segment.
    fn build_batch(&self, lengths: &[usize]) -> ReadBatch<'_> {
        let columns = CycleSelection::new(&self.pool.segments, self.lengths).columns_by_segment.into_iter();
        let truncated: Vec<_> = columns.zip(lengths).map(|(range, length)| range.start..range.start + length).collect();
        self.block.build_batch(&truncated, SAMPLE_READ_COUNT)
    }

    fn limit_length(&self, segment_index: usize, length: usize) -> usize {
        length.min(self.pool.segments[segment_index].cycles.len())
    }

    /// Yields whether each index read, or each other read, has all its cycles.
    fn iterate_completeness(&self, is_index: bool) -> impl Iterator<Item = bool> {
        let segments =
            self.pool.segments.iter().zip(self.lengths).filter(move |(segment, _)| segment.is_index == is_index);
        segments.map(|(segment, &length)| length == segment.cycles.len())
    }

    fn has_all_cycles(&self, is_index: bool) -> bool {
        self.iterate_completeness(is_index).all(|is_complete| is_complete)
    }

    /// Returns the barcodes that the complete index reads can hold. Without index reads, they are inline.
    fn select_barcodes(&self) -> Option<PoolBarcodes> {
        let barcodes = self.pool.barcodes.as_ref()?;
        if self.has_all_cycles(true) {
            return Some(barcodes.clone());
        }
        self.iterate_completeness(true).next()?.then(|| remove_second_indexes(barcodes))?
    }

    fn count_outcomes(&self, layout: &ReadLayout, lengths: &[usize]) -> MappingCounts {
        let mut counts = SourceCounts::default();
        CountAccumulator::new(&mut counts, layout, None, self.config).add_batch(&self.build_batch(lengths));
        counts.samples[0].stats.mapping_counts
    }

    /// Returns the index of each segment with a spacer, and the number of its cycles up to the last end of one.
    /// Returns nothing unless every spacer was found.
    fn find_guide_ends(&self, layout: &ReadLayout) -> Vec<(usize, usize)> {
        let (guide_length, mut guide_ends) = (ReadMatcher::new(layout, self.config).get_max_guide_length(), Vec::new());
        for segments in [&layout.guide_segments, &layout.second_spacer_segments] {
            for segment in segments {
                let offsets = segment.inferred.guide_layouts.iter().flat_map(|layout| &layout.offsets);
                let Some(&max_offset) = offsets.max() else { return Vec::new() };
                guide_ends.push((segment.segment_index, usize::from(max_offset) + guide_length));
            }
        }
        guide_ends
    }

    /// Returns whether many reads have the promoter so early that a guide of the library would have been found.
    fn has_unknown_guides(&self, layout: &ReadLayout) -> bool {
        let margin = ReadMatcher::new(layout, self.config).get_max_guide_length() + STAGGER_MARGIN;
        let lengths: Vec<usize> = self.lengths.iter().map(|length| length.saturating_sub(margin)).collect();
        let counts = self.count_outcomes(layout, &lengths);
        self.config.constructs.is_none()
            && counts.unknown_guide as f64 > MIN_LOCATED_FRACTION * counts.count_total() as f64
    }

    /// Returns the number of cycles to count of each segment. A segment ends after its guide's flank, unless that loses
    /// a mapped read of the sample.
    fn select_lengths(&self, layout: &ReadLayout, guide_ends: &[(usize, usize)], counts: MappingCounts) -> Vec<usize> {
        let get_whole_length = |index| if layout.uses_segment(index) { self.lengths[index] } else { 0 };
        let whole_lengths: Vec<usize> = (0..self.lengths.len()).map(get_whole_length).collect();
        let mut lengths = whole_lengths.clone();
        for (index, length) in lengths.iter_mut().enumerate().filter(|(index, _)| !layout.barcodes.uses_segment(*index))
        {
            let ends = guide_ends.iter().filter(|(segment_index, _)| *segment_index == index);
            *length = ends.map(|(_, end)| end + FLANK_MARGIN).max().unwrap_or(usize::MAX).min(*length);
        }
        if self.count_outcomes(layout, &lengths).count_mapped() == counts.count_mapped() {
            lengths
        } else {
            whole_lengths
        }
    }
}

fn list_first_reads(batch: &ReadBatch, layout: &ReadLayout) -> Vec<String> {
    let segments = layout.guide_segments.first().map_or(&[][..], |segment| batch.get_segments(segment.segment_index));
    segments.iter().take(KEPT_READ_COUNT).map(|read| String::from_utf8_lossy(read.get_bases()).into_owned()).collect()
}
