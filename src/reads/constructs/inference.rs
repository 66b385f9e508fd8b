//! Infers the layout of each spacer of a construct. If the library uses a spacer in both positions, its sequence does
//! not tell which position a match is in, so the matches of the other position are masked first.

use std::ops::Range;

use super::index::ConstructIndex;
use crate::model::LibraryTrim;
use crate::model::settings::{ReadSettings, Strand};
use crate::reads::batch::{INFERENCE_READ_COUNT, Segment};
use crate::reads::layout_inference::{InferredLayout, infer_layout};
use crate::reads::matching::{GuideIndex, PackedSequence};

/// Bounds the pairs that are compared in a read that repeats a spacer.
const MAX_MATCHES_PER_MATE: usize = 8;

/// An exact occurrence of a spacer in one mate of a read.
#[derive(PartialEq)]
struct SpacerMatch {
    mate_index: usize,
    range: Range<usize>,
    strand: Strand,
    sequence_index: u32,
}

impl SpacerMatch {
    fn overlaps_match(&self, other: &Self) -> bool {
        self.mate_index == other.mate_index && self.range.start < other.range.end && other.range.start < self.range.end
    }

    /// Returns whether `self` is upstream of `other` in the vector. Of two mates, the forward one is upstream.
    fn is_upstream_of(&self, other: &Self) -> bool {
        let is_forward = self.strand == Strand::Forward;
        if self.mate_index == other.mate_index {
            (self.range.start < other.range.start) == is_forward
        } else if self.strand == other.strand {
            self.mate_index < other.mate_index
        } else {
            is_forward
        }
    }
}

/// The matches of the first and of the second spacers in one read.
type ReadMatches = [Vec<SpacerMatch>; 2];

/// Returns, for each of the two spacers, one layout per entry of `mates`. The settings that locate a guide apply to the
/// first spacer only.
pub fn infer_spacer_layouts(
    mates: &[&[Segment]],
    constructs: &ConstructIndex,
    settings: &ReadSettings,
) -> [Vec<InferredLayout>; 2] {
    let second_settings =
        ReadSettings { mismatches: settings.mismatches, indels: settings.indels, ..ReadSettings::default() };
    let infer_spacer_layout = |segments: &[Segment], spacer: usize| {
        infer_layout(segments, &constructs.spacer_indexes[spacer], [settings, &second_settings][spacer])
    };
    if !constructs.has_shared_spacers {
        return [0, 1].map(|spacer| mates.iter().map(|mate| infer_spacer_layout(mate, spacer)).collect());
    }

    let read_count = mates[0].len().min(INFERENCE_READ_COUNT);
    let matches: Vec<ReadMatches> = (0..read_count)
        .map(|read_index| constructs.spacer_indexes.each_ref().map(|index| find_matches(mates, read_index, index)))
        .collect();
    let is_first_upstream = infer_spacer_order(&matches, constructs);
    let infer_masked_layout = |mate_index: usize, spacer: usize| {
        let segments = &mates[mate_index][..read_count];
        let masked_reads: Vec<Vec<u8>> = (segments.iter().zip(&matches))
            .map(|(segment, matches)| mask_other_matches(segment, mate_index, matches, spacer, is_first_upstream))
            .collect();
        let masked_segments: Vec<Segment> = segments
            .iter()
            .zip(&masked_reads)
            .map(|(segment, bases)| Segment { padded_bases: bases, ..*segment })
            .collect();
        InferredLayout { is_final: read_count == INFERENCE_READ_COUNT, ..infer_spacer_layout(&masked_segments, spacer) }
    };
    [0, 1].map(|spacer| (0..mates.len()).map(|mate_index| infer_masked_layout(mate_index, spacer)).collect())
}

fn find_matches(mates: &[&[Segment]], read_index: usize, index: &GuideIndex) -> Vec<SpacerMatch> {
    let (table, mut matches) = (index.get_table(LibraryTrim::default()), Vec::new());
    for (mate_index, mate) in mates.iter().enumerate() {
        let (segment, max_match_count) = (&mate[read_index], matches.len() + MAX_MATCHES_PER_MATE);
        for &length in table.get_guide_lengths() {
            for start in 0..(segment.length + 1).saturating_sub(length) {
                for strand in [Strand::Forward, Strand::Reverse] {
                    let sequence_index = table.find_exact(PackedSequence::from_segment(segment, start, length, strand));
                    if let Some(sequence_index) = sequence_index.filter(|_| matches.len() < max_match_count) {
                        matches.push(SpacerMatch { mate_index, range: start..start + length, strand, sequence_index });
                    }
                }
            }
        }
    }
    matches
}

/// Yields each combination of a first and a second spacer at different positions.
fn iter_pairs([first_matches, second_matches]: &ReadMatches) -> impl Iterator<Item = [&SpacerMatch; 2]> {
    let pairs = first_matches.iter().flat_map(move |first| second_matches.iter().map(move |second| [first, second]));
    pairs.filter(|[first, second]| !first.overlaps_match(second))
}

/// Returns whether the first spacer is upstream of the second, which holds unless the opposite order explains more than
/// twice as many listed constructs. A library that lists each pair in both orders fits both equally.
fn infer_spacer_order(matches: &[ReadMatches], constructs: &ConstructIndex) -> bool {
    let (upstream_pairs, downstream_pairs): (Vec<_>, Vec<_>) = (matches.iter().flat_map(iter_pairs))
        .filter(|pair| constructs.find_construct(pair.map(|spacer| spacer.sequence_index)).is_some())
        .partition(|[first, second]| first.is_upstream_of(second));
    downstream_pairs.len() <= 2 * upstream_pairs.len()
}

/// Returns the bases of `segment` with `N` in place of each match of position `spacer` that may be in the other position.
fn mask_other_matches(
    segment: &Segment,
    mate_index: usize,
    matches: &ReadMatches,
    spacer: usize,
    is_first_upstream: bool,
) -> Vec<u8> {
    // Two mates that overlap show one spacer twice, which must not be taken for a pair. The same mate is unambiguous.
    let ordered_pairs =
        || iter_pairs(matches).filter(|[first, second]| first.is_upstream_of(second) == is_first_upstream);
    let has_pair_in_mate = ordered_pairs().any(|pair| pair.iter().all(|spacer| spacer.mate_index == mate_index));
    let is_in_position = |candidate: &SpacerMatch| {
        let is_eligible = |pair: &[&SpacerMatch; 2]| !has_pair_in_mate || pair[0].mate_index == pair[1].mate_index;
        ordered_pairs().filter(is_eligible).any(|pair| pair[spacer] == candidate)
    };
    let mut bases = segment.get_bases().to_vec();
    for candidate in matches[spacer].iter().filter(|candidate| candidate.mate_index == mate_index) {
        if matches[1 - spacer].iter().any(|other| other.overlaps_match(candidate)) && !is_in_position(candidate) {
            bases[candidate.range.clone()].fill(b'N');
        }
    }
    bases
}
