//! Finds the library sequences in the first reads of a source, and selects one per read.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::model::settings::{ReadSettings, Strand};
use crate::reads::batch::Segment;
use crate::reads::matching::{PackedSequence, SequenceTable};

/// The scan is final after this many reads with a match, or after `MAX_SCANNED_BASES`.
pub const SUFFICIENT_MATCH_COUNT: usize = 5000;
const MAX_SCANNED_BASES: usize = 4_000_000;
/// A shorter read counts as this many bases toward `MAX_SCANNED_BASES`, which bounds the number of reads.
const MIN_BASES_PER_READ: usize = 50;
/// The scan is also final if this many first reads are empty, as the second mates of an unpaired BAM file are.
const ABSENT_MATE_READ_COUNT: usize = 1000;
/// Bounds the memory for a repetitive read.
const MAX_MATCHES_PER_READ: usize = 64;
/// The number of bases on each side of a match that identify its flanks.
const CONTEXT_LENGTH: usize = 4;
/// A match count is significant if it exceeds the Poisson expectation by this many standard deviations.
const MIN_Z_SCORE: f64 = 5.0;

pub const STRANDS: [Strand; 2] = [Strand::Forward, Strand::Reverse];

/// A library sequence at `bases[start..end]`.
#[derive(Clone, Copy)]
pub struct ExactMatch<'a> {
    pub read_index: usize,
    pub sequence_index: u32,
    pub strand: Strand,
    pub bases: &'a [u8],
    pub start: usize,
    pub end: usize,
}

/// A property that all reads of one layout share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Feature<'a> {
    LeftContext(&'a [u8]),
    RightContext(&'a [u8]),
    Offset(usize),
}

impl<'a> ExactMatch<'a> {
    /// Returns up to `CONTEXT_LENGTH` bases before and after the match.
    pub fn get_contexts(&self) -> [&'a [u8]; 2] {
        let left = &self.bases[self.start.saturating_sub(CONTEXT_LENGTH)..self.start];
        [left, &self.bases[self.end..self.bases.len().min(self.end + CONTEXT_LENGTH)]]
    }

    fn list_features(&self) -> [(Strand, Feature<'a>); 3] {
        let [left, right] = self.get_contexts();
        [Feature::LeftContext(left), Feature::RightContext(right), Feature::Offset(self.start)]
            .map(|feature| (self.strand, feature))
    }

    /// Returns how many of the match's contexts are those of the usual vector: the U6 promoter and the Cas9 scaffold.
    fn count_vector_contexts(&self) -> usize {
        let expected = if self.strand == Strand::Forward { [b"ACCG", b"GTTT"] } else { [b"AAAC", b"CGGT"] };
        self.get_contexts().iter().zip(expected).filter(|(context, bases)| context.eq_ignore_ascii_case(*bases)).count()
    }
}

/// The matches in a prefix of the reads.
pub struct Scan<'a> {
    /// At most one per read, in read order.
    pub matches: Vec<ExactMatch<'a>>,
    pub read_count: usize,
    /// Whether further reads would be ignored.
    pub is_final: bool,
    /// The number of positions per strand that were looked up.
    position_count: usize,
    chance_probability: f64,
}

impl<'a> Scan<'a> {
    /// Scans `segments` at the offsets and strands that `settings` allow.
    pub fn new(segments: &[Segment<'a>], table: &SequenceTable, settings: &ReadSettings) -> Self {
        let (mut matches, mut matched_count, mut base_count) = (Vec::new(), 0, 0);
        let (mut read_count, mut position_count, mut is_final) = (0, 0, false);
        for segment in segments {
            let previous_length = matches.len();
            append_matches(segment, read_count, table, settings, &mut matches);
            matched_count += usize::from(matches.len() > previous_length);
            read_count += 1;
            position_count += if settings.offsets.is_empty() { segment.length } else { settings.offsets.len() };
            base_count += segment.length.max(MIN_BASES_PER_READ);
            let is_absent_mate =
                || read_count == ABSENT_MATE_READ_COUNT && segments[..read_count].iter().all(|read| read.length == 0);
            is_final = matched_count >= SUFFICIENT_MATCH_COUNT || base_count >= MAX_SCANNED_BASES || is_absent_mate();
            if is_final {
                break;
            }
        }
        if matches.len() > matched_count {
            matches = select_matches(&matches);
        }
        Self { matches, read_count, is_final, position_count, chance_probability: table.get_chance_probability() }
    }

    /// Returns whether random reads would not have `match_count` matches on one strand.
    pub fn is_significant_for_strand(&self, match_count: usize) -> bool {
        self.exceeds_chance(match_count, self.position_count)
    }

    /// Returns whether random reads would not have `match_count` matches at one offset of one strand.
    pub fn is_significant_for_offset(&self, match_count: usize) -> bool {
        self.exceeds_chance(match_count, self.read_count)
    }

    fn exceeds_chance(&self, match_count: usize, trial_count: usize) -> bool {
        let expected_count = trial_count as f64 * self.chance_probability;
        match_count as f64 > expected_count + MIN_Z_SCORE * expected_count.sqrt()
    }
}

fn append_matches<'a>(
    segment: &Segment<'a>,
    read_index: usize,
    table: &SequenceTable,
    settings: &ReadSettings,
    matches: &mut Vec<ExactMatch<'a>>,
) {
    let is_allowed_offset = |start: &usize| {
        settings.offsets.is_empty() || settings.offsets.iter().any(|&offset| usize::from(offset) == *start)
    };
    let (bases, max_length) = (segment.get_bases(), matches.len() + MAX_MATCHES_PER_READ);
    for &length in table.get_guide_lengths() {
        for strand in STRANDS.into_iter().filter(|&strand| settings.strand.is_none_or(|allowed| allowed == strand)) {
            for start in (0..(segment.length + 1).saturating_sub(length)).filter(is_allowed_offset) {
                let sequence = PackedSequence::from_segment(segment, start, length, strand);
                if let Some(sequence_index) = table.find_exact(sequence) {
                    matches.push(ExactMatch { read_index, sequence_index, strand, bases, start, end: start + length });
                    if matches.len() == max_length {
                        return;
                    }
                }
            }
        }
    }
}

/// Selects from each read the match whose flanks and offset occur with the most library sequences. An overlapping guide
/// shares its shifted flanks with few others, and a library sequence inside the vector with none.
///
/// Ties go to the usual vector's flanks, which orient a library that lists both strands of every site, and then to the
/// longest match, the forward strand and the smallest offset.
fn select_matches<'a>(matches: &[ExactMatch<'a>]) -> Vec<ExactMatch<'a>> {
    let mut observed_pairs = HashSet::default();
    let mut sequence_count_by_feature: HashMap<_, usize> = HashMap::default();
    for exact_match in matches {
        for feature in exact_match.list_features() {
            let is_new_sequence = observed_pairs.insert((feature, exact_match.sequence_index));
            *sequence_count_by_feature.entry(feature).or_default() += usize::from(is_new_sequence);
        }
    }
    let compute_rank = |exact_match: &&ExactMatch<'a>| {
        let support: usize = exact_match.list_features().iter().map(|feature| sequence_count_by_feature[feature]).sum();
        Reverse((support, exact_match.count_vector_contexts()))
    };
    let matches_by_read = matches.chunk_by(|a, b| a.read_index == b.read_index);
    matches_by_read.filter_map(|read_matches| read_matches.iter().min_by_key(compute_rank)).copied().collect()
}
