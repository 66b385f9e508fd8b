//! Infers the constant bases around the matches of one strand, and measures their errors.

use foldhash::HashMap;

use super::scan::ExactMatch;
use crate::model::GuideLayout;
use crate::reads::matching::{MAX_FLANK_LENGTH, reverse_complement};

/// A shorter consensus is not used as a flank.
const MIN_FLANK_LENGTH: usize = 4;
/// A consensus base must occur in at least this many reads.
const MIN_CONSENSUS_READ_COUNT: usize = 10;
/// It must also occur in this percentage of the reads that have the consensus so far, and in half of all reads.
const MIN_CONSENSUS_PERCENT: usize = 80;
/// An overlapping guide includes bases of a flank, so a larger shift has a probability below 4^-6.
const MAX_OVERLAP_SHIFT: usize = 6;
/// Reads have an indel error profile if each flank has an indel in this percentage of them. One flank is not enough,
/// because it may be part of a primer, whose synthesis deletes bases.
const MIN_INDEL_PERCENT: usize = 1;
const MIN_INDEL_READ_COUNT: usize = 2;

/// A side of the guide, in the orientation of the read.
#[derive(Clone, Copy)]
pub enum Side {
    Left,
    Right,
}

impl ExactMatch<'_> {
    /// Returns the uppercase base on `side` of the match, at the 0-based `distance`.
    fn get_flank_base(&self, side: Side, distance: usize) -> Option<u8> {
        let index = match side {
            Side::Left => self.start.checked_sub(distance + 1)?,
            Side::Right => self.end + distance,
        };
        self.bases.get(index).map(u8::to_ascii_uppercase)
    }

    /// Returns whether a flank is adjacent to the match, or the read covers neither flank. Any other match is due to an
    /// overlapping guide or to chance.
    pub fn is_consistent_with_flanks(&self, left_flank: &str, right_flank: &str) -> bool {
        let left = self.compare_flank(left_flank, self.start.checked_sub(left_flank.len()));
        let right = self.compare_flank(right_flank, Some(self.end));
        matches!((left, right), (None, None) | (Some(true), _) | (_, Some(true)))
    }

    /// Returns whether the match overlaps the guide position of `layout`, which is a layout of the other strand.
    pub fn overlaps_guide_of(&self, layout: &GuideLayout) -> bool {
        let (left, right) = (&layout.left_flank, &layout.right_flank);
        let is_near = |flank: &str, end: usize| {
            let mut ends = end.saturating_sub(MAX_OVERLAP_SHIFT)..=end + MAX_OVERLAP_SHIFT;
            ends.any(|end| self.compare_flank(flank, end.checked_sub(flank.len())) == Some(true))
        };
        // Palindromic flanks are the same on both strands.
        *left != reverse_complement(right) && (is_near(left, self.start) || is_near(right, self.end + right.len()))
    }

    /// Returns `None` if `flank` is empty, or the read does not cover it at `start`.
    fn compare_flank(&self, flank: &str, start: Option<usize>) -> Option<bool> {
        let observed = self.bases.get(start?..start? + flank.len())?;
        (!flank.is_empty()).then(|| observed.eq_ignore_ascii_case(flank.as_bytes()))
    }

    /// Returns whether one indel explains the flank on `side`, and one mismatch does not. Returns `None` if the read
    /// does not cover the flank.
    fn has_flank_indel(&self, side: Side, layout: &GuideLayout) -> Option<bool> {
        let expected: Vec<u8> = match side {
            Side::Left => layout.left_flank.bytes().rev().collect(),
            Side::Right => layout.right_flank.bytes().collect(),
        };
        let observed: Vec<u8> =
            (0..=expected.len()).map(|distance| self.get_flank_base(side, distance)).collect::<Option<_>>()?;
        let Some(index) = expected.iter().zip(&observed).position(|(a, b)| a != b) else { return Some(false) };
        let is_mismatch = observed[index + 1..].starts_with(&expected[index + 1..]);
        let is_insertion = observed[index + 1..].starts_with(&expected[index..]);
        let is_deletion = observed[index..].starts_with(&expected[index + 1..]);
        Some(!is_mismatch && (is_insertion || is_deletion))
    }
}

/// Returns the consensus on `side` of `matches`, or an empty string if it has fewer than `MIN_FLANK_LENGTH` bases.
pub fn infer_flank(matches: &[&ExactMatch], side: Side) -> String {
    // Each position is judged by the reads that agree so far, because an indel shifts all later bases of a read.
    let mut agreeing_matches = exclude_shifted_matches(matches);
    let min_count = MIN_CONSENSUS_READ_COUNT.max(agreeing_matches.len().div_ceil(2));
    let mut consensus = Vec::new();
    for distance in 0..MAX_FLANK_LENGTH {
        let observed_bases: Vec<u8> =
            agreeing_matches.iter().filter_map(|exact_match| exact_match.get_flank_base(side, distance)).collect();
        let is_consensus = |&base: &u8| {
            let count = memchr::memchr_iter(base, &observed_bases).count();
            count >= min_count && 100 * count >= MIN_CONSENSUS_PERCENT * observed_bases.len()
        };
        let Some(base) = b"ACGT".iter().copied().find(is_consensus) else { break };
        agreeing_matches.retain(|exact_match| exact_match.get_flank_base(side, distance) == Some(base));
        consensus.push(char::from(base));
    }
    if matches!(side, Side::Left) {
        consensus.reverse();
    }
    if consensus.len() >= MIN_FLANK_LENGTH { consensus.into_iter().collect() } else { String::new() }
}

/// Returns the matches that have the context of a majority on either side, or all if no context has a majority. The
/// others are overlapping guides in reads whose own guide is not in the library.
fn exclude_shifted_matches<'a, 'b>(matches: &[&'a ExactMatch<'b>]) -> Vec<&'a ExactMatch<'b>> {
    let mut count_by_context: HashMap<_, usize> = HashMap::default();
    for context in matches.iter().flat_map(|exact_match| exact_match.get_contexts().into_iter().enumerate()) {
        *count_by_context.entry(context).or_default() += 1;
    }
    count_by_context.retain(|(_, bases), count| !bases.is_empty() && 2 * *count > matches.len());
    let is_unshifted = |exact_match: &&ExactMatch| {
        let mut contexts = exact_match.get_contexts().into_iter().enumerate();
        count_by_context.is_empty() || contexts.any(|context| count_by_context.contains_key(&context))
    };
    matches.iter().copied().filter(is_unshifted).collect()
}

/// Returns whether the flanks around `matches` show that the sequencer inserts and deletes bases. Indels inside guides
/// are no evidence of that, since the synthesis of a library causes them too.
pub fn has_indel_errors(matches: &[ExactMatch], layouts: &[GuideLayout]) -> bool {
    [Side::Left, Side::Right].into_iter().all(|side| {
        let (mut indel_count, mut read_count) = (0, 0);
        for layout in layouts {
            // The other flank confirms that the match is not an overlapping guide, whose flanks are shifted.
            let is_anchored = |exact_match: &&ExactMatch| {
                exact_match.strand == layout.strand
                    && exact_match.is_consistent_with_flanks(&layout.left_flank, &layout.right_flank)
            };
            for has_indel in matches.iter().filter(is_anchored).filter_map(|read| read.has_flank_indel(side, layout)) {
                indel_count += usize::from(has_indel);
                read_count += 1;
            }
        }
        indel_count >= MIN_INDEL_READ_COUNT && 100 * indel_count >= MIN_INDEL_PERCENT * read_count
    })
}
