//! Combines the matches of a read's segments into one outcome: a guide in either mate, or both spacers of a construct.

use fearless_simd::{Level, dispatch};

use super::batch::{ReadBatch, Segment};
use super::config::CountConfig;
use super::constructs::ConstructIndex;
use super::matching::{GuideIndex, MatchOutcome, Matcher};
use super::read_layout::{ReadLayout, SegmentLayout};
use super::second_guide::SecondGuide;

/// What a [`MatchOutcome`] of a whole read does not express.
#[derive(Debug, Clone, Copy)]
pub struct MatchDetail {
    /// The segment to which the outcome's offset refers.
    pub segment_index: u8,
    /// Whether both spacers are in the library, but in no construct together. The outcome is then not `Mapped`.
    pub is_recombined: bool,
}

/// Searches segments for one spacer, in order, until one of them matches.
struct SpacerMatcher<'a> {
    /// Not empty.
    matchers: Vec<(u8, Matcher<'a>)>,
}

impl<'a> SpacerMatcher<'a> {
    fn new(index: &'a GuideIndex, segments: &'a [SegmentLayout], max_mismatches: u8) -> Self {
        let build_matcher = |segment: &'a SegmentLayout| {
            (segment.segment_index as u8, Matcher::new(index, &segment.inferred.guide_layouts, max_mismatches))
        };
        Self { matchers: segments.iter().map(build_matcher).collect() }
    }

    fn get_default_detail(&self) -> MatchDetail {
        MatchDetail { segment_index: self.matchers[0].0, is_recombined: false }
    }

    fn match_reads(&self, batch: &ReadBatch, start: usize, outcomes: &mut [MatchOutcome], details: &mut [MatchDetail]) {
        let read_range = start..start + outcomes.len();
        let get_segments = |segment_index: u8| &batch.get_segments(segment_index.into())[read_range.clone()];
        let (first_segment_index, first_matcher) = &self.matchers[0];
        run_matcher(first_matcher, get_segments(*first_segment_index), outcomes);
        for (segment_index, matcher) in &self.matchers[1..] {
            let (read_indices, segments): (Vec<usize>, Vec<Segment>) = (0..)
                .zip(get_segments(*segment_index).iter().copied())
                .filter(|&(read_index, _)| !matches!(outcomes[read_index], MatchOutcome::Mapped { .. }))
                .unzip();
            let mut mate_outcomes = vec![MatchOutcome::TooShort; segments.len()];
            run_matcher(matcher, &segments, &mut mate_outcomes);
            for (read_index, outcome) in read_indices.into_iter().zip(mate_outcomes) {
                if rank_outcome(outcome) > rank_outcome(outcomes[read_index]) {
                    outcomes[read_index] = outcome;
                    details[read_index].segment_index = *segment_index;
                }
            }
        }
    }
}

fn run_matcher(matcher: &Matcher, segments: &[Segment], outcomes: &mut [MatchOutcome]) {
    dispatch!(Level::new(), _ => matcher.match_segments(segments, outcomes));
}

/// The mate with the highest rank, which is the one that shows the most of the guide, classifies its pair.
fn rank_outcome(outcome: MatchOutcome) -> u8 {
    match outcome {
        MatchOutcome::TooShort | MatchOutcome::NoGuide { .. } => 0,
        MatchOutcome::UnknownGuide { .. } => 1,
        MatchOutcome::Ambiguous => 2,
        MatchOutcome::Mapped { .. } => 3,
    }
}

/// Classifies whole reads. With a dual-guide library, a `Mapped` outcome has the index of the construct.
pub struct ReadMatcher<'a> {
    first_spacer: SpacerMatcher<'a>,
    second_spacer: Option<(SpacerMatcher<'a>, &'a ConstructIndex)>,
    /// With the index of the segment that holds it.
    second_guide: Option<(&'a SecondGuide, usize)>,
    max_mismatches: u8,
}

impl<'a> ReadMatcher<'a> {
    pub fn new(layout: &'a ReadLayout, config: &'a CountConfig) -> Self {
        let max_mismatches = config.settings.mismatches;
        let build_second = |constructs: &'a ConstructIndex| {
            let index = &constructs.spacer_indexes[1];
            (SpacerMatcher::new(index, &layout.second_spacer_segments, max_mismatches), constructs)
        };
        let locate_second_guide = |guide: &'a SecondGuide| {
            let segments =
                if guide.is_in_second_mate() { &layout.second_spacer_segments } else { &layout.guide_segments };
            Some((guide, segments.first()?.segment_index))
        };
        Self {
            second_guide: config.second_guide.as_ref().and_then(locate_second_guide),
            max_mismatches,
            first_spacer: SpacerMatcher::new(&config.index, &layout.guide_segments, max_mismatches),
            second_spacer: config.constructs.as_deref().map(build_second),
        }
    }

    pub fn get_max_guide_length(&self) -> usize {
        self.first_spacer.matchers[0].1.get_max_guide_length()
    }

    /// Returns the value with which the `details` of `match_reads` must be initialized.
    pub fn get_default_detail(&self) -> MatchDetail {
        self.first_spacer.get_default_detail()
    }

    /// Returns the read index and both sequence indices of each read that also has the second guide of the
    /// configuration. `outcomes` are those of `match_reads` for all of `batch`.
    pub fn match_guide_pairs(&self, batch: &ReadBatch, outcomes: &[MatchOutcome]) -> Vec<(usize, [u32; 2])> {
        self.second_guide.map_or_default(|(guide, segment_index)| {
            guide.match_pairs(batch.get_segments(segment_index), outcomes, self.max_mismatches)
        })
    }

    /// Classifies the reads of `batch` from index `start`, one per entry of `outcomes` and `details`.
    pub fn match_reads(
        &self,
        batch: &ReadBatch,
        start: usize,
        outcomes: &mut [MatchOutcome],
        details: &mut [MatchDetail],
    ) {
        self.first_spacer.match_reads(batch, start, outcomes, details);
        let Some((matcher, constructs)) = &self.second_spacer else { return };
        let mut second_outcomes = vec![MatchOutcome::TooShort; outcomes.len()];
        let mut second_details = vec![matcher.get_default_detail(); outcomes.len()];
        matcher.match_reads(batch, start, &mut second_outcomes, &mut second_details);
        let second_matches = second_outcomes.into_iter().zip(second_details);
        for ((outcome, detail), second_match) in outcomes.iter_mut().zip(details).zip(second_matches) {
            (*outcome, *detail) = combine_spacers((*outcome, *detail), second_match, constructs);
        }
    }
}

/// Returns the match of the construct that has both spacers or, if a spacer is unmatched, that spacer's outcome.
#[inline(always)]
fn combine_spacers(
    first: (MatchOutcome, MatchDetail),
    second: (MatchOutcome, MatchDetail),
    constructs: &ConstructIndex,
) -> (MatchOutcome, MatchDetail) {
    let (MatchOutcome::Mapped { sequence_index: first_index, offset, kind }, detail) = first else { return first };
    let MatchOutcome::Mapped { sequence_index: second_index, offset: second_offset, kind: second_kind } = second.0
    else {
        return second;
    };
    // A spacer that the library lists in both positions is found by both searches, even if the other one is missing.
    if (detail.segment_index, offset) == (second.1.segment_index, second_offset) {
        return (MatchOutcome::NoGuide { offset }, detail);
    }
    match constructs.find_construct([first_index, second_index]) {
        Some(sequence_index) => (MatchOutcome::Mapped { sequence_index, offset, kind: kind.max(second_kind) }, detail),
        None => (MatchOutcome::UnknownGuide { offset }, MatchDetail { is_recombined: true, ..detail }),
    }
}
