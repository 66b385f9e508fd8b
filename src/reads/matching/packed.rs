//! A short sequence as two bit planes, so that a comparison takes a few instructions.

pub use crate::model::reverse_complement;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x32};

use crate::model::settings::Strand;
use crate::reads::batch::Segment;

/// A key uses one bit of a 32-bit plane to mark the length.
pub const MAX_SEQUENCE_LENGTH: usize = 31;
/// The bit by which a lowercase ASCII letter differs from its uppercase form.
pub const ASCII_CASE_BIT: u8 = 0x20;

/// Up to `MAX_SEQUENCE_LENGTH` bases. Bit `i` of `(high_bits, low_bits)` encodes base `i`: A 00, C 01, G 10, T 11.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PackedSequence {
    high_bits: u32,
    low_bits: u32,
    /// The positions that hold a byte other than A, C, G or T.
    unknown_bits: u32,
    length: u32,
}

impl PackedSequence {
    /// Packs the first `length` bytes of `text`, in either case. It is fastest if `text` has at least 32 bytes.
    #[inline(always)]
    pub fn new(text: &[u8], length: usize) -> Self {
        let bytes: [u8; 32] = text.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; 32];
            padded[..text.len()].copy_from_slice(text);
            padded
        });
        let length = length as u32;
        let mask = (1 << length) - 1;
        let [is_a, is_c, is_g, is_t] = dispatch!(Level::baseline(), simd => {
            let lowercase = u8x32::load_array(simd, bytes) | ASCII_CASE_BIT;
            [
                lowercase.simd_eq(b'a').to_bitmask() as u32 & mask,
                lowercase.simd_eq(b'c').to_bitmask() as u32 & mask,
                lowercase.simd_eq(b'g').to_bitmask() as u32 & mask,
                lowercase.simd_eq(b't').to_bitmask() as u32 & mask,
            ]
        });
        let unknown_bits = mask & !(is_a | is_c | is_g | is_t);
        Self { high_bits: is_g | is_t, low_bits: is_c | is_t, unknown_bits, length }
    }

    /// Packs `length` bases from `start` of a `segment` on `strand`, in the library's orientation.
    #[inline(always)]
    pub fn from_segment(segment: &Segment, start: usize, length: usize, strand: Strand) -> Self {
        let sequence = Self::new(&segment.padded_bases[start..], length);
        if strand == Strand::Reverse { sequence.reverse_complement() } else { sequence }
    }

    #[inline(always)]
    pub fn has_unknown_bases(self) -> bool {
        self.unknown_bits != 0
    }

    pub fn get_length(self) -> usize {
        self.length as usize
    }

    /// Returns the base at `index` in uppercase. An unknown base is returned as `A`.
    pub fn get_base(self, index: usize) -> u8 {
        b"ACGT"[((self.high_bits >> index & 1) << 1 | self.low_bits >> index & 1) as usize]
    }

    /// Returns `length` bases from `start`.
    pub fn extract_range(self, start: usize, length: usize) -> Self {
        self.map_planes(length as u32, |bits| bits >> start & ((1 << length) - 1))
    }

    pub fn remove_base(self, index: usize) -> Self {
        let prefix_mask = (1 << index) - 1;
        self.map_planes(self.length - 1, |bits| bits & prefix_mask | bits >> 1 & !prefix_mask)
    }

    /// Inserts the base with the 2-bit `base_code` before `index`.
    pub fn insert_base(self, index: usize, base_code: u32) -> Self {
        let prefix_mask = (1 << index) - 1;
        let mut sequence = self.map_planes(self.length + 1, |bits| bits & prefix_mask | (bits & !prefix_mask) << 1);
        sequence.high_bits |= (base_code >> 1) << index;
        sequence.low_bits |= (base_code & 1) << index;
        sequence
    }

    fn map_planes(self, length: u32, map_bits: impl Fn(u32) -> u32) -> Self {
        let [high_bits, low_bits, unknown_bits] = [self.high_bits, self.low_bits, self.unknown_bits].map(map_bits);
        Self { high_bits, low_bits, unknown_bits, length }
    }

    #[inline(always)]
    fn reverse_complement(self) -> Self {
        let reverse_plane = |bits: u32| bits.reverse_bits() >> (32 - self.length);
        Self {
            high_bits: reverse_plane(!self.high_bits),
            low_bits: reverse_plane(!self.low_bits),
            unknown_bits: reverse_plane(self.unknown_bits),
            length: self.length,
        }
    }

    /// Returns both planes in one word, with bit `length` set. A key is therefore never 0.
    #[inline(always)]
    pub fn to_key(self) -> u64 {
        u64::from(self.high_bits) << 32 | u64::from(self.low_bits | 1 << self.length)
    }

    /// Returns the keys of the bases at even and at odd positions. One mismatch leaves one of them unchanged. Unlike a
    /// prefix and a suffix, neither collides among guides that share their first bases.
    #[inline]
    pub fn to_half_keys(self) -> [u64; 2] {
        let length_bit = 1 << self.length;
        [0x5555_5555_5555_5555, 0xaaaa_aaaa_aaaa_aaaa].map(|position_mask| self.to_key() & (position_mask | length_bit))
    }

    /// Returns whether the sequence of `key` has the same length and differs at exactly one position.
    /// An unknown base always differs.
    #[inline(always)]
    pub fn has_one_mismatch(self, key: u64) -> bool {
        let differing_bits = self.to_key() ^ key;
        let mismatch_bits = (differing_bits >> 32) as u32 | differing_bits as u32 | self.unknown_bits;
        mismatch_bits.is_power_of_two() && key as u32 >> self.length == 1
    }
}
