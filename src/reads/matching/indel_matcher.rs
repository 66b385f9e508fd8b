//! Matches reads whose errors include insertions and deletions, such as those of Nanopore.
//!
//! Both flanks are aligned to the read, and the bases between them are looked up with at most one edit. The flanks alone
//! decide the guide's boundaries, so an indel does not shift the match to an overlapping guide of a tiling library.

use std::ops::Range;

use memchr::memmem::Finder;

use super::flank::{FlankAligner, MIN_INFORMATIVE_FLANK_LENGTH};
use super::outcome::{MatchKind, MatchOutcome};
use super::packed::{MAX_SEQUENCE_LENGTH, PackedSequence};
use super::sequence_table::{OneEditLookup, SequenceTable};
use crate::model::GuideLayout;
use crate::reads::batch::Segment;

/// The maximum number of edits in both flanks together.
const MAX_FLANK_EDITS: u8 = 3;
/// Flanks with more edits occur in long reads by chance, so they are no evidence of an unknown guide.
const MAX_CONCLUSIVE_FLANK_EDITS: u8 = 2;
/// How far the distance between the flanks may differ from the guide lengths. It exceeds 1, so that a guide with two
/// indels is located and rejected.
const MAX_LENGTH_DIFFERENCE: usize = 2;
/// The bases on each side of an exact flank that are aligned first. They cover the guide and the other flank.
const WINDOW_MARGIN: usize = MAX_SEQUENCE_LENGTH + 16;

struct AlignedLayout<'a> {
    layout: &'a GuideLayout,
    finders: [Finder<'a>; 2],
    left_aligner: FlankAligner,
    /// Aligns the reversed right flank to the reversed read.
    right_aligner: FlankAligner,
}

/// The bases of a read between an alignment of each flank.
#[derive(Clone, Copy)]
struct Span<'a> {
    layout: &'a GuideLayout,
    start: usize,
    length: usize,
    flank_edits: u8,
}

/// Allocations that are reused between reads.
#[derive(Default)]
pub struct AlignmentBuffers<'a> {
    left_edits: Vec<u8>,
    reversed_right_edits: Vec<u8>,
    spans: Vec<Span<'a>>,
}

pub struct IndelMatcher<'a> {
    table: &'a SequenceTable,
    layouts: Vec<AlignedLayout<'a>>,
    allows_mismatch: bool,
}

impl<'a> IndelMatcher<'a> {
    /// Returns whether both flanks of `layout` are long enough to be aligned.
    pub fn supports_layout(layout: &GuideLayout) -> bool {
        layout.left_flank.len().min(layout.right_flank.len()) >= MIN_INFORMATIVE_FLANK_LENGTH
    }

    /// Returns `None` if none of `layouts` allows an indel.
    pub fn new(table: &'a SequenceTable, layouts: &'a [GuideLayout], allows_mismatch: bool) -> Option<Self> {
        let align_layout = |layout: &'a GuideLayout| AlignedLayout {
            layout,
            finders: [&layout.left_flank, &layout.right_flank].map(Finder::new),
            left_aligner: FlankAligner::new(layout.left_flank.bytes()),
            right_aligner: FlankAligner::new(layout.right_flank.bytes().rev()),
        };
        let layouts: Vec<_> = layouts.iter().filter(|layout| layout.allows_indel).map(align_layout).collect();
        (!layouts.is_empty()).then_some(Self { table, layouts, allows_mismatch })
    }

    /// Returns `None` if `segment` does not have both flanks.
    pub fn match_segment(&self, segment: &Segment, buffers: &mut AlignmentBuffers<'a>) -> Option<MatchOutcome> {
        // Most reads have one exact flank, and then only a window around it needs to be aligned.
        buffers.spans.clear();
        for aligned in &self.layouts {
            if let Some(start) = aligned.finders.iter().find_map(|finder| finder.find(segment.get_bases())) {
                let end = segment.length.min(start + aligned.layout.left_flank.len() + WINDOW_MARGIN);
                self.collect_spans(aligned, segment, start.saturating_sub(WINDOW_MARGIN)..end, buffers);
            }
        }
        if let Some(outcome) = self.match_spans(segment, &mut buffers.spans) {
            return Some(outcome);
        }
        for aligned in &self.layouts {
            self.collect_spans(aligned, segment, 0..segment.length, buffers);
        }
        let best = *buffers.spans.iter().min_by_key(|span| span.flank_edits)?;
        let unknown_guide = MatchOutcome::UnknownGuide { offset: best.start };
        self.match_spans(segment, &mut buffers.spans)
            .or((best.flank_edits <= MAX_CONCLUSIVE_FLANK_EDITS).then_some(unknown_guide))
    }

    /// Appends to `buffers.spans` each span in `window` whose flanks have at most `MAX_FLANK_EDITS`.
    fn collect_spans(
        &self,
        aligned: &AlignedLayout<'a>,
        segment: &Segment,
        window: Range<usize>,
        buffers: &mut AlignmentBuffers<'a>,
    ) {
        let (layout, bases) = (aligned.layout, &segment.get_bases()[window.clone()]);
        aligned.left_aligner.compute_edit_counts(bases.iter(), &mut buffers.left_edits);
        aligned.right_aligner.compute_edit_counts(bases.iter().rev(), &mut buffers.reversed_right_edits);
        let min_length = self.table.get_min_guide_length() - MAX_LENGTH_DIFFERENCE;
        let max_length = self.table.get_guide_lengths()[0] + MAX_LENGTH_DIFFERENCE;
        for (index, &left_edits) in buffers.left_edits.iter().enumerate() {
            let start = window.start + index;
            let is_listed = |&offset: &u16| usize::from(offset) == start;
            if left_edits > MAX_FLANK_EDITS || !(layout.searches_other_offsets || layout.offsets.iter().any(is_listed))
            {
                continue;
            }
            for length in min_length..=max_length.min(bases.len() - index) {
                let flank_edits = left_edits + buffers.reversed_right_edits[bases.len() - index - length];
                if flank_edits <= MAX_FLANK_EDITS {
                    buffers.spans.push(Span { layout, start, length, flank_edits });
                }
            }
        }
    }

    /// Tries each group of overlapping `spans`, in ascending order of flank edits. Empties `spans` if none matches.
    fn match_spans(&self, segment: &Segment, spans: &mut Vec<Span>) -> Option<MatchOutcome> {
        while let Some(&best) = spans.iter().min_by_key(|span| span.flank_edits) {
            let overlaps_best = |span: &Span| span.start.abs_diff(best.start) < best.length;
            // The flanks and the guide together may have one edit more than the best flanks alone. With two more, a
            // guide that is not within one edit of any span could explain the read equally well.
            for max_edits in [best.flank_edits, best.flank_edits + 1] {
                let group = spans.iter().filter(|span| overlaps_best(span));
                let (lookup, Some((kind, offset))) = self.look_up_spans(segment, group.clone(), max_edits) else {
                    continue;
                };
                if kind == MatchKind::Exact {
                    return lookup.to_outcome(kind, offset);
                }
                // Errors at the guide's ends can favor an overlapping guide, so a shifted span must be two edits worse.
                let shifted_spans = group.filter(|span| (span.start, span.length) != (best.start, best.length));
                let (shifted_lookup, _) = self.look_up_spans(segment, shifted_spans, max_edits + 1);
                return lookup.merge_with(shifted_lookup).to_outcome(kind, offset);
            }
            spans.retain(|span| !overlaps_best(span));
        }
        None
    }

    /// Returns the guides that have `edit_count` edits together with the flanks of one of `spans`, and the kind and the
    /// offset of the closest match.
    fn look_up_spans<'b>(
        &self,
        segment: &Segment,
        spans: impl Iterator<Item = &'b Span<'b>>,
        edit_count: u8,
    ) -> (OneEditLookup, Option<(MatchKind, usize)>) {
        let (mut union, mut closest) = (OneEditLookup::NotFound, None);
        for span in spans.filter(|span| span.length <= MAX_SEQUENCE_LENGTH) {
            let mut add_lookup = |kind: MatchKind, lookup: OneEditLookup| {
                union = union.merge_with(lookup);
                if lookup != OneEditLookup::NotFound && closest.is_none_or(|(closest_kind, _)| kind < closest_kind) {
                    closest = Some((kind, span.start));
                }
            };
            let sequence = PackedSequence::from_segment(segment, span.start, span.length, span.layout.strand);
            if span.flank_edits == edit_count {
                add_lookup(MatchKind::Exact, self.table.find_exact(sequence).into());
            } else if span.flank_edits + 1 == edit_count {
                if self.allows_mismatch {
                    add_lookup(MatchKind::OneMismatch, self.table.find_one_mismatch(sequence));
                }
                add_lookup(MatchKind::OneIndel, self.table.find_one_indel(sequence));
            }
        }
        (union, closest)
    }
}
