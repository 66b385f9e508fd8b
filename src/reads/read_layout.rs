//! Infers which segments of a read hold its guides and barcodes, from the first reads of a source.

use serde::{Deserialize, Serialize};

use super::batch::{INFERENCE_READ_COUNT, ReadBatch, SegmentKind};
use super::config::CountConfig;
use super::constructs::infer_spacer_layouts;
use super::demultiplexing::{BarcodeLayout, infer_barcode_layout};
use super::layout_inference::{InferredLayout, infer_layout};
use crate::model::{GuideLayout, PoolBarcodes, SettingConflict};

/// A mate is searched for guides if its matched fraction exceeds this multiple of the best mate's.
const MIN_RELATIVE_MATCHED_FRACTION: f64 = 0.02;
/// A later mate is searched first only if its matched fraction exceeds the earlier mate's by this factor.
const MIN_LATER_MATE_RATIO: f64 = 1.1;

/// The position of a guide in one segment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SegmentLayout {
    pub segment_index: usize,
    pub inferred: InferredLayout,
}

/// What the header of a read says about its sample.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HeaderRole {
    #[default]
    None,
    /// The header may have the name of a barcode, which separates the samples of a SAM or BAM file.
    BarcodeName,
    /// The read belongs to no sample, and the header may have its index.
    UnknownIndex,
}

/// Where the guides and barcodes are in the reads of a source.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadLayout {
    /// The segments that are searched for the guide, or for a construct's first spacer, until one matches.
    /// Empty only before inference.
    pub guide_segments: Vec<SegmentLayout>,
    /// The same for a construct's second spacer, or for a second guide in mate 2. Otherwise empty.
    pub second_spacer_segments: Vec<SegmentLayout>,
    pub barcodes: BarcodeLayout,
    /// Follows from the file's name, and is not inferred.
    pub header_role: HeaderRole,
    pub segment_kinds: Vec<SegmentKind>,
    /// Whether enough reads were scanned that further reads are ignored.
    pub is_final: bool,
}

impl ReadLayout {
    /// Returns whether counting reads segment `segment_index`. The column of any other segment may be empty.
    pub fn uses_segment(&self, segment_index: usize) -> bool {
        self.iter_segments().any(|segment| segment.segment_index == segment_index)
            || self.barcodes.uses_segment(segment_index)
    }

    /// Returns the guide layouts in the segments whose index satisfies `predicate`.
    pub fn list_guide_layouts(&self, predicate: impl Fn(usize) -> bool) -> Vec<GuideLayout> {
        let segments = self.iter_segments().filter(|segment| predicate(segment.segment_index));
        segments.flat_map(|segment| &segment.inferred.guide_layouts).cloned().collect()
    }

    /// Returns the first conflict between the settings and the reads.
    pub fn find_setting_conflict(&self) -> Option<SettingConflict> {
        self.iter_segments().find_map(|segment| segment.inferred.setting_conflict)
    }

    fn iter_segments(&self) -> impl Iterator<Item = &SegmentLayout> {
        self.guide_segments.iter().chain(&self.second_spacer_segments)
    }
}

/// Infers the layout from `prefix`, which must start at the first read. `kinds` has one entry per segment, of which at
/// least one is a `Template`. `barcodes` is `None` unless the reads are a pool.
pub fn infer_read_layout(
    prefix: &ReadBatch,
    kinds: &[SegmentKind],
    barcodes: Option<&PoolBarcodes>,
    config: &CountConfig,
) -> ReadLayout {
    let mate_indices: Vec<usize> = (0..kinds.len()).filter(|&index| kinds[index] == SegmentKind::Template).collect();
    let mates: Vec<_> = mate_indices.iter().map(|&index| prefix.get_segments(index)).collect();
    let infer_mate_layout = |segments: &&[_]| {
        let cut_segments = config.second_guide.as_ref().map(|second_guide| second_guide.remove_matches(segments));
        infer_layout(cut_segments.as_deref().unwrap_or(segments), &config.index, &config.settings)
    };
    let [first_layouts, second_layouts] = match &config.constructs {
        Some(constructs) => infer_spacer_layouts(&mates, constructs, &config.settings),
        None => [mates.iter().map(infer_mate_layout).collect(), Vec::new()],
    };
    let read_count = prefix.count_reads().min(INFERENCE_READ_COUNT);
    let is_final = first_layouts.iter().chain(&second_layouts).all(|layout| layout.is_final)
        && (barcodes.is_none() || read_count == INFERENCE_READ_COUNT);

    let select_segments = |layouts: Vec<InferredLayout>, configured_mate: Option<u8>| {
        let selected = select_guide_mates(&Vec::from_iter(&layouts), configured_mate).into_iter();
        selected
            .map(|mate| SegmentLayout { segment_index: mate_indices[mate], inferred: layouts[mate].clone() })
            .collect()
    };
    let mut second_spacer_segments: Vec<SegmentLayout> = select_segments(second_layouts, None);
    if let Some(second_guide) = config.second_guide.as_ref().filter(|guide| guide.is_in_second_mate())
        && let Some(&segment_index) = mate_indices.get(1)
    {
        let inferred = InferredLayout { guide_layouts: vec![second_guide.build_layout()], ..InferredLayout::default() };
        second_spacer_segments.push(SegmentLayout { segment_index, inferred });
    }
    ReadLayout {
        guide_segments: select_segments(first_layouts, config.settings.mate),
        second_spacer_segments,
        barcodes: barcodes.map_or_default(|barcodes| infer_barcode_layout(prefix, read_count, kinds, barcodes)),
        header_role: HeaderRole::None,
        segment_kinds: kinds.to_vec(),
        is_final,
    }
}

/// Returns the indices of the mates that hold guides, in the order in which they are searched. `layouts` has one entry
/// per mate. `configured_mate` is the 1-based `mate` setting, which is ignored if there is no such mate.
pub fn select_guide_mates(layouts: &[&InferredLayout], configured_mate: Option<u8>) -> Vec<usize> {
    if let Some(mate) = configured_mate.map(usize::from).filter(|mate| (1..=layouts.len()).contains(mate)) {
        return vec![mate - 1];
    }
    let get_fraction = |mate_index: usize| layouts[mate_index].matched_fraction;
    let select_better =
        |best, next| if get_fraction(next) > MIN_LATER_MATE_RATIO * get_fraction(best) { next } else { best };
    let Some(best_index) = (0..layouts.len()).reduce(select_better) else { return Vec::new() };
    let holds_guides = |&mate_index: &usize| {
        mate_index != best_index
            && !layouts[mate_index].guide_layouts.is_empty()
            && get_fraction(mate_index) > MIN_RELATIVE_MATCHED_FRACTION * get_fraction(best_index)
    };
    [best_index].into_iter().chain((0..layouts.len()).filter(holds_guides)).collect()
}
