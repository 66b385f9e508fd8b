//! Transposes base calls, which are stored by cycle, to reads.

use rayon::prelude::*;

use crate::reads::batch::{ReadBatch, Segment};

/// The side of the squares that are transposed in registers.
const SQUARE_SIZE: usize = 8;
/// The reads of one task fit in the L2 cache.
const READS_PER_TASK: usize = 1024;
/// The bytes after the last read, which a fixed-size load may cover.
const PADDING_BYTES: usize = 64;
const PHRED_OFFSET: u8 = b'!';
/// The quality score that converters report for a no-call.
const NO_CALL_QUALITY: u8 = 2;

/// Consecutive reads of a tile, one per row. A row holds the segments in order.
#[derive(Default)]
pub struct ReadBlock {
    bases: Vec<u8>,
    qualities: Vec<u8>,
    row_bytes: usize,
    read_count: usize,
}

impl ReadBlock {
    pub fn get_read_count(&self) -> usize {
        self.read_count
    }

    pub fn clear_reads(&mut self) {
        self.read_count = 0;
    }

    /// Appends `read_count` reads from `columns`, which have the BCL bytes of one cycle each. Pads the columns.
    pub fn append_columns(&mut self, columns: &mut [Vec<u8>], read_count: usize) {
        self.row_bytes = columns.len().next_multiple_of(SQUARE_SIZE);
        let padded_count = read_count.next_multiple_of(SQUARE_SIZE);
        for column in &mut *columns {
            column.resize(padded_count, 0);
        }
        let byte_range = self.read_count * self.row_bytes..(self.read_count + padded_count) * self.row_bytes;
        for bytes in [&mut self.bases, &mut self.qualities] {
            bytes.resize(bytes.len().max(byte_range.end + PADDING_BYTES), 0);
        }
        let (row_bytes, task_bytes) = (self.row_bytes, READS_PER_TASK * self.row_bytes);
        let base_chunks = self.bases[byte_range.clone()].par_chunks_mut(task_bytes);
        let tasks = base_chunks.zip(self.qualities[byte_range].par_chunks_mut(task_bytes)).enumerate();
        tasks.for_each(|(task_index, (bases, qualities))| {
            transpose_calls(columns, task_index * READS_PER_TASK, bases, row_bytes);
            decode_calls(bases, qualities);
        });
        self.read_count += read_count;
    }

    /// Returns the first `max_read_count` reads. Each of `segments` is a range of the columns.
    pub fn build_batch(&self, segments: &[std::ops::Range<usize>], max_read_count: usize) -> ReadBatch<'_> {
        let build_column = |columns: &std::ops::Range<usize>| {
            let build_segment = |read_index: usize| {
                let (start, length) = (read_index * self.row_bytes + columns.start, columns.len());
                let qualities = &self.qualities[start..start + length];
                Segment { header: &[], padded_bases: &self.bases[start..], length, qualities }
            };
            (0..self.read_count.min(max_read_count)).map(build_segment).collect()
        };
        ReadBatch::new(segments.iter().map(build_column).collect())
    }
}

/// Fills `rows` with the calls of the reads from `first_read`. Their number is a multiple of `SQUARE_SIZE`.
fn transpose_calls(columns: &[Vec<u8>], first_read: usize, rows: &mut [u8], row_bytes: usize) {
    let read_range = first_read..first_read + rows.len() / row_bytes;
    for (group_index, group) in columns.chunks(SQUARE_SIZE).enumerate() {
        // The last group repeats its last column in the rows' padding.
        let words: [&[[u8; SQUARE_SIZE]]; SQUARE_SIZE] =
            std::array::from_fn(|index| group[index.min(group.len() - 1)][read_range.clone()].as_chunks().0);
        for (square_index, square_rows) in rows.chunks_exact_mut(SQUARE_SIZE * row_bytes).enumerate() {
            let square = transpose_square(words.map(|column| u64::from_le_bytes(column[square_index])));
            for (row_index, word) in square.into_iter().enumerate() {
                let start = row_index * row_bytes + group_index * SQUARE_SIZE;
                square_rows[start..start + SQUARE_SIZE].copy_from_slice(&word.to_le_bytes());
            }
        }
    }
}

/// Transposes an 8×8 matrix of bytes, by swapping the off-diagonal blocks of side 4, 2 and 1.
#[inline(always)]
fn transpose_square(mut words: [u64; SQUARE_SIZE]) -> [u64; SQUARE_SIZE] {
    for (side, mask) in [(4, 0x0000_0000_ffff_ffff), (2, 0x0000_ffff_0000_ffff), (1, 0x00ff_00ff_00ff_00ff_u64)] {
        for index in (0..SQUARE_SIZE).filter(|index| index & side == 0) {
            let difference = ((words[index] >> (8 * side)) ^ words[index + side]) & mask;
            words[index] ^= difference << (8 * side);
            words[index + side] ^= difference;
        }
    }
    words
}

/// Replaces each BCL byte of `calls` with its base, and writes its Phred+33 score. It uses no table, so it vectorizes.
fn decode_calls(calls: &mut [u8], qualities: &mut [u8]) {
    for (call, quality) in calls.iter_mut().zip(qualities) {
        let (score, is_odd) = (*call >> 2, *call & 1 != 0);
        let (low_base, high_base) = if is_odd { (b'C', b'T') } else { (b'A', b'G') };
        let base = if *call & 2 == 0 { low_base } else { high_base };
        *quality = PHRED_OFFSET + if score == 0 { NO_CALL_QUALITY } else { score };
        *call = if score == 0 { b'N' } else { base };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transposes_blocks_of_any_shape() {
        let get_call = |read: usize, cycle: usize| (read * 31 + cycle * 7 + read / 256) as u8;
        for (cycle_count, read_counts) in [(1, [1, 0]), (8, [8, 8]), (19, [READS_PER_TASK + 3, 13])] {
            let mut block = ReadBlock::default();
            for read_count in read_counts {
                let reads = block.get_read_count()..block.get_read_count() + read_count;
                let build_column = |cycle| reads.clone().map(|read| get_call(read, cycle)).collect();
                block.append_columns(&mut (0..cycle_count).map(build_column).collect::<Vec<_>>(), read_count);
            }
            let batch = block.build_batch(&[0..0, 0..cycle_count], usize::MAX);
            assert_eq!(batch.get_segments(1).len(), read_counts.iter().sum::<usize>());
            for (read, segment) in batch.get_segments(1).iter().enumerate() {
                for cycle in 0..cycle_count {
                    let expected = match get_call(read, cycle) {
                        0..4 => (b'N', b'#'),
                        call => (b"ACGT"[usize::from(call & 3)], b'!' + (call >> 2)),
                    };
                    assert_eq!((segment.get_bases()[cycle], segment.qualities[cycle]), expected);
                }
            }
        }
    }
}
