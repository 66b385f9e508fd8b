//! Matches a second guide from a separate library at a given position, so that any combination of two is counted.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::batch::Segment;
use super::matching::{GuideIndex, MatchOutcome, Matcher, PackedSequence};
use crate::model::settings::Strand;
use crate::model::{GuideLayout, LibraryTrim};

/// The position from which the window of a second guide is measured.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum WindowOrigin {
    /// The end of the first guide, whose length is `guide_lengths[sequence_index]`.
    FirstGuideEnd { guide_lengths: Arc<[usize]> },
    /// The start of mate 2.
    SecondMate,
}

/// The library and the position of the second guide.
#[derive(Debug, Clone)]
pub struct SecondGuide {
    pub index: Arc<GuideIndex>,
    pub origin: WindowOrigin,
    /// The guide's bases, relative to `origin`.
    pub window: Range<u16>,
    pub strand: Strand,
}

impl SecondGuide {
    pub(super) fn is_in_second_mate(&self) -> bool {
        self.origin == WindowOrigin::SecondMate
    }

    /// Returns the layout of the guide in a segment that starts at `origin`.
    pub(super) fn build_layout(&self) -> GuideLayout {
        GuideLayout {
            strand: self.strand,
            offsets: vec![self.window.start],
            left_flank: String::new(),
            right_flank: String::new(),
            searches_other_offsets: false,
            allows_indel: false,
            library_trim: LibraryTrim::default(),
        }
    }

    /// Cuts each of `segments` before its last exact match, if the two guides are in one mate. Otherwise, the layout
    /// of the first guide could be inferred from second guides that are in both libraries.
    pub(super) fn remove_matches<'a>(&self, segments: &[Segment<'a>]) -> Vec<Segment<'a>> {
        let (table, length) = (self.index.get_table(LibraryTrim::default()), self.window.len());
        let cut_segment = |segment: &Segment<'a>| {
            let is_match = |&start: &usize| {
                table.find_exact(PackedSequence::from_segment(segment, start, length, self.strand)).is_some()
            };
            let last_start = (0..(segment.length + 1).saturating_sub(length)).rfind(is_match);
            slice_segment(segment, 0..last_start.unwrap_or(segment.length))
        };
        if self.is_in_second_mate() { segments.to_vec() } else { segments.iter().map(cut_segment).collect() }
    }

    /// Returns the read index and both sequence indices of each read in which both guides match. Each read has an
    /// entry of `segments`, which holds the second guide, and the outcome of its first guide in `first_outcomes`.
    pub(super) fn match_pairs(
        &self,
        segments: &[Segment],
        first_outcomes: &[MatchOutcome],
        max_mismatches: u8,
    ) -> Vec<(usize, [u32; 2])> {
        let (mut first_matches, mut windows) = (Vec::new(), Vec::new());
        for (read_index, outcome) in first_outcomes.iter().enumerate() {
            let &MatchOutcome::Mapped { sequence_index, offset, .. } = outcome else { continue };
            let origin = match &self.origin {
                WindowOrigin::FirstGuideEnd { guide_lengths } => offset + guide_lengths[sequence_index as usize],
                WindowOrigin::SecondMate => 0,
            };
            first_matches.push((read_index, sequence_index));
            windows.push(slice_segment(&segments[read_index], origin..origin + usize::from(self.window.end)));
        }
        let guide_layouts = [self.build_layout()];
        let matcher = Matcher::new(&self.index, &guide_layouts, max_mismatches);
        let mut outcomes = vec![MatchOutcome::TooShort; windows.len()];
        dispatch!(Level::new(), _ => matcher.match_segments(&windows, &mut outcomes));
        let combine_matches = |((read_index, first_index), outcome)| match outcome {
            MatchOutcome::Mapped { sequence_index, .. } => Some((read_index, [first_index, sequence_index])),
            _ => None,
        };
        first_matches.into_iter().zip(outcomes).filter_map(combine_matches).collect()
    }
}

/// Returns the bases of `segment` that are in `range`, without their qualities.
fn slice_segment<'a>(segment: &Segment<'a>, range: Range<usize>) -> Segment<'a> {
    let [start, end] = [range.start, range.end].map(|offset| offset.min(segment.length));
    Segment { padded_bases: &segment.padded_bases[start..], length: end - start, qualities: &[], ..*segment }
}
