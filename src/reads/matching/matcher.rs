//! Locates and identifies the guide in each read, given the layouts of its source.

use memchr::memmem::Finder;

use super::flank::{EXACT_FLANK_SCORE, Flank, MIN_INFORMATIVE_FLANK_LENGTH};
use super::indel_matcher::{AlignmentBuffers, IndelMatcher};
use super::index::GuideIndex;
use super::outcome::{MatchKind, MatchOutcome};
use super::packed::PackedSequence;
use super::sequence_table::{OneEditLookup, SequenceTable};
use crate::model::GuideLayout;
use crate::reads::batch::Segment;

/// The maximum number of occurrences of a left flank, outside the layout's offsets, that are tried per read.
const MAX_SEARCHED_OFFSETS: usize = 8;
/// The end of the U6 promoter, which locates the guide if no layout could be inferred.
const U6_PROMOTER_END: &[u8] = b"ACACCG";
/// The number of reads whose table entries are prefetched together.
const GROUP_SIZE: usize = 128;

/// A layout with its flanks prepared for comparison.
struct CompiledLayout<'a> {
    layout: &'a GuideLayout,
    left_flank: Flank,
    right_flank: Flank,
    /// Finds the left flank at offsets other than the layout's.
    left_flank_finder: Option<Finder<'a>>,
}

impl<'a> CompiledLayout<'a> {
    fn new(layout: &'a GuideLayout) -> Self {
        let is_searchable = layout.searches_other_offsets && layout.left_flank.len() >= MIN_INFORMATIVE_FLANK_LENGTH;
        Self {
            layout,
            left_flank: Flank::new(&layout.left_flank),
            right_flank: Flank::new(&layout.right_flank),
            left_flank_finder: is_searchable.then(|| Finder::new(&layout.left_flank)),
        }
    }

    /// Yields the layout's offsets, and then other offsets that follow an occurrence of the left flank.
    #[inline(always)]
    fn iterate_offsets(&self, segment: &Segment) -> impl Iterator<Item = usize> {
        let layout_offsets = self.layout.offsets.iter().map(|&offset| usize::from(offset));
        let flank_starts = self.left_flank_finder.iter().flat_map(|finder| finder.find_iter(segment.get_bases()));
        let searched_offsets = flank_starts
            .map(|flank_start| flank_start + self.left_flank.length)
            .filter(|&offset| !self.layout.offsets.iter().any(|&other| usize::from(other) == offset));
        layout_offsets.chain(searched_offsets.take(MAX_SEARCHED_OFFSETS))
    }

    /// Returns whether `segment` covers either flank of a guide at `offset`.
    #[inline(always)]
    fn covers_a_flank(&self, segment: &Segment, offset: usize, guide_length: usize) -> bool {
        let (left_length, right_length) = (self.left_flank.length, self.right_flank.length);
        (left_length > 0 && offset >= left_length)
            || (right_length > 0 && offset + guide_length + right_length <= segment.length)
    }
}

/// The one position that the fast path tries. Nearly every read has its guide there.
#[derive(Clone, Copy)]
struct PrimaryCandidate {
    sequence: PackedSequence,
    offset: usize,
}

/// A position that the full search tries.
#[derive(Clone, Copy)]
struct Candidate {
    /// The sum of both flanks' scores.
    flank_score: u8,
    /// Whether a flank supports the position or the read covers neither, which a match with a mismatch requires.
    is_anchored: bool,
    offset: usize,
    length: usize,
    sequence: PackedSequence,
}

/// Classifies reads by the library sequence that they contain.
pub struct Matcher<'a> {
    table: &'a SequenceTable,
    layouts: Vec<CompiledLayout<'a>>,
    allows_mismatch: bool,
    /// `None` unless a layout allows an indel.
    indels: Option<IndelMatcher<'a>>,
}

impl<'a> Matcher<'a> {
    /// `layouts` has the most frequent first. `max_mismatches` is 0 or 1.
    pub fn new(index: &'a GuideIndex, layouts: &'a [GuideLayout], max_mismatches: u8) -> Self {
        let table = index.get_table(layouts.first().map_or_default(|layout| layout.library_trim));
        let allows_mismatch = max_mismatches > 0;
        let indels = IndelMatcher::new(table, layouts, allows_mismatch);
        Self { table, layouts: layouts.iter().map(CompiledLayout::new).collect(), allows_mismatch, indels }
    }

    #[inline(always)]
    pub fn get_max_guide_length(&self) -> usize {
        self.table.get_guide_lengths()[0]
    }

    /// Writes the outcome of each of `segments` to `outcomes`. Each pass over a group of reads prefetches the table
    /// entries for the next pass, so that no read waits for memory.
    #[inline(always)]
    pub fn match_segments(&self, segments: &[Segment], outcomes: &mut [MatchOutcome]) {
        if let Some(indel_matcher) = &self.indels {
            return self.match_with_indels(indel_matcher, segments, outcomes);
        }
        let mut primaries = [None; GROUP_SIZE];
        let mut unmatched_indices = Vec::with_capacity(GROUP_SIZE);
        let mut candidates = Vec::new();
        for (segments, outcomes) in segments.chunks(GROUP_SIZE).zip(outcomes.chunks_mut(GROUP_SIZE)) {
            for (primary, segment) in primaries.iter_mut().zip(segments) {
                *primary = self.find_primary_candidate(segment);
            }
            for (read_index, (outcome, primary)) in outcomes.iter_mut().zip(&primaries).enumerate() {
                match primary.and_then(|primary| self.match_exactly(primary.sequence, primary.offset)) {
                    Some(exact_outcome) => *outcome = exact_outcome,
                    None => unmatched_indices.push(read_index),
                }
            }
            if self.allows_mismatch {
                for primary in unmatched_indices.iter().filter_map(|&read_index| primaries[read_index]) {
                    self.table.prefetch_mismatch_buckets(primary.sequence);
                }
            }
            for read_index in unmatched_indices.drain(..) {
                outcomes[read_index] =
                    self.search_segment(&segments[read_index], primaries[read_index], &mut candidates);
            }
        }
    }

    /// A read that lacks a flank is matched without indels.
    #[inline(never)]
    fn match_with_indels(&self, indel_matcher: &IndelMatcher<'a>, segments: &[Segment], outcomes: &mut [MatchOutcome]) {
        let (mut buffers, mut candidates) = (AlignmentBuffers::default(), Vec::new());
        for (segment, outcome) in segments.iter().zip(outcomes) {
            *outcome = indel_matcher
                .match_segment(segment, &mut buffers)
                .unwrap_or_else(|| self.search_segment(segment, None, &mut candidates));
        }
    }

    /// Returns the first offset of the first layout that follows the left flank exactly or, without a left flank, the
    /// layout's only offset. With several guide lengths, the right flank must confirm the maximum length.
    #[inline(always)]
    fn find_primary_candidate(&self, segment: &Segment) -> Option<PrimaryCandidate> {
        const NO_OFFSET: usize = usize::MAX;
        let CompiledLayout { layout, left_flank, right_flank, .. } = self.layouts.first()?;
        let mut offset = NO_OFFSET;
        if left_flank.length > 0 {
            // Branchless, because the offset varies from read to read and cannot be predicted.
            for &layout_offset in layout.offsets.iter().rev() {
                let flank_start = usize::from(layout_offset).wrapping_sub(left_flank.length);
                let has_flank = left_flank.compare_at(segment.padded_bases, flank_start) == 0;
                offset = std::hint::select_unpredictable(has_flank, usize::from(layout_offset), offset);
            }
        } else if let [only_offset] = layout.offsets[..] {
            offset = usize::from(only_offset);
        }
        let length = self.get_max_guide_length();
        if offset == NO_OFFSET || offset + length > segment.length {
            return None;
        }
        let has_one_length = self.table.get_guide_lengths().len() == 1;
        if !has_one_length && right_flank.score_at(segment, Some(offset + length)) != EXACT_FLANK_SCORE {
            return None;
        }
        let sequence = PackedSequence::from_segment(segment, offset, length, layout.strand);
        self.table.prefetch_exact_entry(sequence);
        Some(PrimaryCandidate { sequence, offset })
    }

    #[inline(always)]
    fn match_exactly(&self, sequence: PackedSequence, offset: usize) -> Option<MatchOutcome> {
        Some(MatchOutcome::Mapped { sequence_index: self.table.find_exact(sequence)?, offset, kind: MatchKind::Exact })
    }

    /// Classifies a read without an exact match at `primary`. Candidates are tried in descending order of flank score,
    /// and an exact match takes precedence among equal scores. `candidates` is a reusable buffer.
    #[inline(always)]
    fn search_segment(
        &self,
        segment: &Segment,
        primary: Option<PrimaryCandidate>,
        candidates: &mut Vec<Candidate>,
    ) -> MatchOutcome {
        let length = self.get_max_guide_length();
        if let Some(PrimaryCandidate { sequence, offset }) = primary
            && self.allows_mismatch
            && self.layouts[0].right_flank.score_at(segment, Some(offset + length)) == EXACT_FLANK_SCORE
            && let OneEditLookup::Unique { sequence_index } = self.table.find_one_mismatch(sequence)
        {
            return MatchOutcome::Mapped { sequence_index, offset, kind: MatchKind::OneMismatch };
        }
        let is_guide_truncated = self.collect_candidates(segment, candidates);
        for tied_candidates in candidates.chunk_by(|a, b| a.flank_score == b.flank_score) {
            if let Some(outcome) = self.match_tied_candidates(tied_candidates) {
                return outcome;
            }
            // Both flanks locate the guide, so a match at another offset would be that of an overlapping guide.
            if tied_candidates[0].flank_score > EXACT_FLANK_SCORE {
                break;
            }
        }
        match candidates.first() {
            Some(_) if is_guide_truncated => MatchOutcome::TooShort,
            Some(best) if best.flank_score >= EXACT_FLANK_SCORE => MatchOutcome::UnknownGuide { offset: best.offset },
            Some(best) => MatchOutcome::NoGuide { offset: best.offset },
            None if self.layouts.is_empty() && segment.length >= length => {
                match memchr::memmem::find(segment.get_bases(), U6_PROMOTER_END) {
                    Some(start) => MatchOutcome::UnknownGuide { offset: start + U6_PROMOTER_END.len() },
                    None => MatchOutcome::NoGuide { offset: 0 },
                }
            }
            None => MatchOutcome::TooShort,
        }
    }

    /// Returns the first exact match among `candidates`, or else the result of allowing one mismatch at all of them.
    #[inline(always)]
    fn match_tied_candidates(&self, candidates: &[Candidate]) -> Option<MatchOutcome> {
        for candidate in candidates {
            if let Some(outcome) = self.match_exactly(candidate.sequence, candidate.offset) {
                return Some(outcome);
            }
        }
        let (mut lookup, mut offset) = (OneEditLookup::NotFound, 0);
        for candidate in candidates.iter().filter(|candidate| self.allows_mismatch && candidate.is_anchored) {
            if lookup == OneEditLookup::NotFound {
                offset = candidate.offset;
            }
            lookup = lookup.merge_with(self.table.find_one_mismatch(candidate.sequence));
        }
        lookup.to_outcome(MatchKind::OneMismatch, offset)
    }

    /// Fills `candidates` in descending order of flank score and then length. Returns whether an exact left flank is
    /// followed by fewer bases than the shortest guide has.
    #[inline(always)]
    fn collect_candidates(&self, segment: &Segment, candidates: &mut Vec<Candidate>) -> bool {
        let guide_lengths = self.table.get_guide_lengths();
        let mut is_guide_truncated = false;
        candidates.clear();
        for compiled in &self.layouts {
            for offset in compiled.iterate_offsets(segment) {
                let left_score = compiled.left_flank.score_at(segment, offset.checked_sub(compiled.left_flank.length));
                is_guide_truncated |=
                    left_score == EXACT_FLANK_SCORE && offset + self.table.get_min_guide_length() > segment.length;
                for &length in guide_lengths.iter().filter(|&length| offset + length <= segment.length) {
                    let flank_score = left_score + compiled.right_flank.score_at(segment, Some(offset + length));
                    let is_anchored = flank_score > 0 || !compiled.covers_a_flank(segment, offset, length);
                    let sequence = PackedSequence::from_segment(segment, offset, length, compiled.layout.strand);
                    self.table.prefetch_exact_entry(sequence);
                    candidates.push(Candidate { flank_score, is_anchored, offset, length, sequence });
                }
            }
        }
        candidates.sort_by_key(|candidate| std::cmp::Reverse((candidate.flank_score, candidate.length)));
        is_guide_truncated
    }
}

#[cfg(test)]
mod tests {
    use super::super::packed::reverse_complement;
    use super::*;
    use crate::model::LibraryTrim;
    use crate::model::settings::Strand;
    use crate::reads::test_support::{GUIDES, LEFT_FLANK, RIGHT_FLANK, build_amplicon, build_index, build_segments};

    fn build_layout(strand: Strand) -> GuideLayout {
        let (left, right) = match strand {
            Strand::Forward => (LEFT_FLANK.to_owned(), RIGHT_FLANK.to_owned()),
            Strand::Reverse => (reverse_complement(RIGHT_FLANK), reverse_complement(LEFT_FLANK)),
        };
        GuideLayout {
            strand,
            offsets: vec![8, 9],
            left_flank: left,
            right_flank: right,
            searches_other_offsets: true,
            allows_indel: false,
            library_trim: LibraryTrim::default(),
        }
    }

    fn match_read(library: &[&str], layouts: &[GuideLayout], max_mismatches: u8, read: &str) -> MatchOutcome {
        let mut outcomes = [MatchOutcome::Ambiguous];
        let index = build_index(library);
        Matcher::new(&index, layouts, max_mismatches)
            .match_segments(&build_segments(&[read.to_owned()]), &mut outcomes);
        outcomes[0]
    }

    fn match_forward_read(library: &[&str], read: &str) -> MatchOutcome {
        match_read(library, &[build_layout(Strand::Forward)], 1, read)
    }

    fn build_mapped(sequence_index: u32, offset: usize, kind: MatchKind) -> MatchOutcome {
        MatchOutcome::Mapped { sequence_index, offset, kind }
    }

    fn substitute_base(bases: &str, index: usize, base: &str) -> String {
        [&bases[..index], base, &bases[index + 1..]].concat()
    }

    #[test]
    fn matches_on_both_strands_in_either_case_and_at_unlisted_offsets() {
        let layouts = [Strand::Forward, Strand::Reverse].map(build_layout);
        for (read, offset) in [
            (build_amplicon(GUIDES[2], 1), 9),
            (build_amplicon(GUIDES[2], 0).to_lowercase(), 8),
            (build_amplicon(GUIDES[2], 30), 38),
            (reverse_complement(&build_amplicon(GUIDES[2], 3)), 8),
        ] {
            assert_eq!(match_read(&GUIDES, &layouts, 1, &read), build_mapped(2, offset, MatchKind::Exact), "{read}");
        }
    }

    #[test]
    fn allows_one_mismatch_at_every_position_only_if_configured() {
        let layouts = [build_layout(Strand::Forward)];
        for index in 0..20 {
            let read = build_amplicon(&substitute_base(GUIDES[1], index, "N"), 0);
            assert_eq!(match_read(&GUIDES, &layouts, 1, &read), build_mapped(1, 8, MatchKind::OneMismatch));
            assert_eq!(match_read(&GUIDES, &layouts, 0, &read), MatchOutcome::UnknownGuide { offset: 8 });
        }
    }

    #[test]
    fn exact_match_takes_precedence_and_equidistant_guides_are_ambiguous() {
        let [variant, other_variant] = ["C", "G"].map(|base| substitute_base(GUIDES[0], 0, base));
        let library = [GUIDES[0], &variant];
        assert_eq!(match_forward_read(&library, &build_amplicon(&variant, 0)), build_mapped(1, 8, MatchKind::Exact));
        assert_eq!(match_forward_read(&library, &build_amplicon(&other_variant, 0)), MatchOutcome::Ambiguous);
    }

    #[test]
    fn flanks_select_among_overlapping_guides_and_lengths() {
        let shifted_guide = format!("{}{}", &GUIDES[0][1..], &RIGHT_FLANK[..1]);
        let read = build_amplicon(GUIDES[0], 0);
        assert_eq!(match_forward_read(&[&shifted_guide], &read), MatchOutcome::UnknownGuide { offset: 8 });
        let library = [GUIDES[0], &GUIDES[0][..17]];
        assert_eq!(match_forward_read(&library, &read), build_mapped(0, 8, MatchKind::Exact));
        assert_eq!(match_forward_read(&library, &build_amplicon(library[1], 0)), build_mapped(1, 8, MatchKind::Exact));
    }

    #[test]
    fn allows_one_indel_at_every_position_only_in_an_indel_layout() {
        let layouts =
            [Strand::Forward, Strand::Reverse].map(|strand| GuideLayout { allows_indel: true, ..build_layout(strand) });
        let guide = GUIDES[1];
        for index in 1..19 {
            for inserted_bases in ["", &format!("N{}", &guide[index..=index])] {
                let read = build_amplicon(&substitute_base(guide, index, inserted_bases), 0);
                let expected = build_mapped(1, 8, MatchKind::OneIndel);
                assert_eq!(match_read(&GUIDES, &layouts, 1, &read), expected, "{read}");
                assert_eq!(match_read(&GUIDES, &layouts, 1, &reverse_complement(&read)), expected, "{read}");
                assert_ne!(match_forward_read(&GUIDES, &read), expected, "{read}");
            }
        }
        let two_deletions = build_amplicon(&[&guide[..5], &guide[6..12], &guide[13..]].concat(), 0);
        assert_eq!(match_read(&GUIDES, &layouts, 1, &two_deletions), MatchOutcome::UnknownGuide { offset: 8 });
        assert_eq!(match_read(&GUIDES, &layouts, 1, &build_amplicon(guide, 0)[..22]), MatchOutcome::TooShort);

        // Without its first base, the guide is also the next tile without its last base.
        let next_tile = format!("{}{}", &guide[1..], &RIGHT_FLANK[..1]);
        let read = build_amplicon(&guide[1..], 0);
        assert_eq!(match_read(&[guide, &next_tile], &layouts, 1, &read), MatchOutcome::Ambiguous);
    }

    #[test]
    fn classifies_unmapped_reads() {
        let unanchored_read = format!("{0}{1}{0}", "C".repeat(8), substitute_base(GUIDES[0], 5, "N"));
        assert_eq!(match_forward_read(&GUIDES, &unanchored_read), MatchOutcome::NoGuide { offset: 8 });
        assert_eq!(match_forward_read(&GUIDES, &build_amplicon(GUIDES[0], 0)[..27]), MatchOutcome::TooShort);
        assert_eq!(match_forward_read(&GUIDES, &build_amplicon("ACGT", 30)), MatchOutcome::TooShort);
        let unknown_read = build_amplicon(&"T".repeat(20), 2);
        assert_eq!(match_read(&GUIDES, &[], 1, &unknown_read), MatchOutcome::UnknownGuide { offset: 10 });
    }
}
