//! Compares a flank with a read, at one position or by alignment.

use super::packed::ASCII_CASE_BIT;
use crate::reads::batch::Segment;

/// The maximum number of bases of a flank that are compared, which is the size of a `u64`.
pub const MAX_FLANK_LENGTH: usize = 8;
/// A shorter flank occurs by chance too often to be searched for, or to be allowed a mismatch.
pub const MIN_INFORMATIVE_FLANK_LENGTH: usize = 6;
/// The score of a flank that matches exactly. With one mismatch the score is 1, and otherwise 0.
pub const EXACT_FLANK_SCORE: u8 = 2;

/// A flank as one little-endian word.
#[derive(Debug, Clone, Copy)]
pub struct Flank {
    word: u64,
    /// Covers the flank's bytes, without their ASCII case bits.
    mask: u64,
    pub length: usize,
}

impl Flank {
    pub fn new(bases: &str) -> Self {
        let mut bytes = [0; MAX_FLANK_LENGTH];
        bytes[..bases.len()].copy_from_slice(bases.as_bytes());
        let mask_bytes = bytes.map(|byte| if byte == 0 { 0 } else { !ASCII_CASE_BIT });
        Self { word: u64::from_le_bytes(bytes), mask: u64::from_le_bytes(mask_bytes), length: bases.len() }
    }

    /// Returns a word with a nonzero byte for each base that differs from `text[start..]`.
    #[inline(always)]
    pub fn compare_at(self, text: &[u8], start: usize) -> u64 {
        let word = text.get(start..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u64::from_le_bytes(*bytes));
        (word ^ self.word) & self.mask
    }

    /// Returns the flank's score at `start`, which is 0 if it is empty or does not fit in `segment`.
    #[inline]
    pub fn score_at(self, segment: &Segment, start: Option<usize>) -> u8 {
        let Some(start) = start.filter(|start| self.length > 0 && start + self.length <= segment.length) else {
            return 0;
        };
        let differences = self.compare_at(segment.padded_bases, start);
        if differences == 0 {
            return EXACT_FLANK_SCORE;
        }
        let first_mismatch_shift = differences.trailing_zeros() & !7;
        let has_one_mismatch = differences >> first_mismatch_shift <= 0xff;
        u8::from(self.length >= MIN_INFORMATIVE_FLANK_LENGTH && has_one_mismatch)
    }
}

/// Aligns a flank to every position of a read, by the bit-vector algorithm of Myers (1999).
pub struct FlankAligner {
    /// For each byte, bit `i` is set if base `i` of the flank equals it, in either case.
    match_bits_by_byte: [u8; 256],
    length: u8,
}

impl FlankAligner {
    /// `bases` must have 1 to `MAX_FLANK_LENGTH` letters.
    pub fn new(bases: impl Iterator<Item = u8>) -> Self {
        let mut aligner = Self { match_bits_by_byte: [0; 256], length: 0 };
        for base in bases {
            for byte in [base | ASCII_CASE_BIT, base & !ASCII_CASE_BIT] {
                aligner.match_bits_by_byte[usize::from(byte)] |= 1 << aligner.length;
            }
            aligner.length += 1;
        }
        aligner
    }

    /// Sets `edit_counts[i]` to the smallest edit distance between the flank and a suffix of the first `i` of `bases`.
    pub fn compute_edit_counts<'a>(&self, bases: impl Iterator<Item = &'a u8>, edit_counts: &mut Vec<u8>) {
        let (mut vertical_plus, mut vertical_minus, mut edit_count) = (u8::MAX, 0_u8, self.length);
        let last_row = self.length - 1;
        edit_counts.clear();
        edit_counts.push(edit_count);
        edit_counts.extend(bases.map(|&base| {
            let match_bits = self.match_bits_by_byte[usize::from(base)];
            let carry_bits = (match_bits & vertical_plus).wrapping_add(vertical_plus) ^ vertical_plus;
            let diagonal_zero = carry_bits | match_bits | vertical_minus;
            let horizontal_plus = vertical_minus | !(diagonal_zero | vertical_plus);
            let horizontal_minus = vertical_plus & diagonal_zero;
            edit_count = edit_count + (horizontal_plus >> last_row & 1) - (horizontal_minus >> last_row & 1);
            vertical_plus = horizontal_minus << 1 | !(diagonal_zero | horizontal_plus << 1);
            vertical_minus = horizontal_plus << 1 & diagonal_zero;
            edit_count
        }));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn edit_counts_equal_the_minimum_levenshtein_distance(flank in "[ACGT]{1,8}", read in "[ACGTN]{0,24}") {
            let mut edit_counts = Vec::new();
            let aligner = FlankAligner::new(flank.bytes());
            aligner.compute_edit_counts(read.to_lowercase().as_bytes().iter(), &mut edit_counts);
            let compute_minimum =
                |end| (0..=end).map(|start| strsim::levenshtein(&flank, &read[start..end]) as u8).min().unwrap();
            prop_assert_eq!(edit_counts, (0..=read.len()).map(compute_minimum).collect::<Vec<_>>());
        }
    }
}
