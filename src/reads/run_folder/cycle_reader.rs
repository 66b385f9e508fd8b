//! Decodes one cycle of one tile, in any format, to the BCL bytes of the passing clusters.

use std::path::Path;

use super::bgzf::BlockPosition;
use super::byte_stream::{BinaryFile, ByteStream, get_u32};
use super::cbcl::find_tile_block;
use super::error::{BaseCallError, check_field};
use super::filter::{ClusterFilter, LaneRange};
use crate::model::BaseCallFormat;

/// The cluster count that precedes the calls of a BCL stream.
const BCL_HEADER_BYTES: u64 = 4;

enum CallEncoding {
    /// One byte per cluster: the base in bits 0 and 1, and the quality score above.
    Bytes,
    /// Two clusters per byte, low nibble first.
    Nibbles { calls_by_byte: Box<[[u8; 2]; 256]>, is_filtered: bool, pending_call: Option<u8> },
}

/// The base calls of one cycle of one tile.
pub struct CycleReader {
    stream: ByteStream,
    encoding: CallEncoding,
    /// Whether the stream continues with another tile.
    has_following_tile: bool,
}

impl CycleReader {
    /// Opens a file that is not BGZF, and validates its header against `filter`.
    pub fn open_tile(
        path: &Path,
        format: BaseCallFormat,
        tile_number: u32,
        filter: &ClusterFilter,
    ) -> Result<Self, BaseCallError> {
        let (file, cluster_count) = (BinaryFile::open_path(path)?, filter.flags.len() as u64);
        if format == BaseCallFormat::Cbcl {
            let block = find_tile_block(&file, tile_number)?;
            let expected_count = if block.is_filtered { filter.passing_count } else { cluster_count };
            check_field("cluster count", block.cluster_count, expected_count)?;
            let decode_byte = |byte: usize| [block.call_by_nibble[byte & 15], block.call_by_nibble[byte >> 4]];
            let calls_by_byte = Box::new(std::array::from_fn(decode_byte));
            let encoding = CallEncoding::Nibbles { calls_by_byte, is_filtered: block.is_filtered, pending_call: None };
            return Ok(Self {
                stream: ByteStream::new(path, block.byte_range, true),
                encoding,
                has_following_tile: false,
            });
        }
        let stream = open_bcl_stream(path, &file, format == BaseCallFormat::GzippedBcl, cluster_count)?;
        if format == BaseCallFormat::Bcl {
            file.check_size(BCL_HEADER_BYTES + cluster_count)?;
        }
        Ok(Self { stream, encoding: CallEncoding::Bytes, has_following_tile: false })
    }

    /// Opens the clusters in `range` of a BGZF file. `position` is the result of the last seek in the same file.
    pub fn open_lane_range(path: &Path, range: LaneRange, position: &mut BlockPosition) -> Result<Self, BaseCallError> {
        let (file, offset) = (BinaryFile::open_path(path)?, BCL_HEADER_BYTES + range.first_cluster);
        position.seek_to_offset(&file, offset)?;
        open_bcl_stream(path, &file, true, range.lane_cluster_count)?;
        let mut stream = ByteStream::new(path, position.compressed_offset..file.size, true);
        stream.take_bytes((offset - position.decompressed_offset) as usize)?;
        let has_following_tile = range.first_cluster + range.cluster_count < range.lane_cluster_count;
        Ok(Self { stream, encoding: CallEncoding::Bytes, has_following_tile })
    }

    /// Replaces `calls` with those of the passing clusters among the next `flags.len()`, which number `passing_count`.
    pub fn read_calls(&mut self, flags: &[u8], passing_count: usize, calls: &mut Vec<u8>) -> Result<(), BaseCallError> {
        calls.clear();
        match &mut self.encoding {
            CallEncoding::Bytes => calls.extend_from_slice(self.stream.take_bytes(flags.len())?),
            CallEncoding::Nibbles { calls_by_byte, is_filtered, pending_call } => {
                let stored_count = if *is_filtered { passing_count } else { flags.len() };
                calls.extend(pending_call.take());
                let start = calls.len();
                let bytes = self.stream.take_bytes(stored_count.saturating_sub(start).div_ceil(2))?;
                calls.resize(start + 2 * bytes.len(), 0);
                for (pair, &byte) in calls[start..].as_chunks_mut().0.iter_mut().zip(bytes) {
                    *pair = calls_by_byte[usize::from(byte)];
                }
                if calls.len() > stored_count {
                    *pending_call = calls.pop();
                }
            }
        }
        if calls.len() > passing_count {
            retain_passing_calls(calls, flags);
        }
        Ok(())
    }

    /// Verifies the checksum of the calls, all of which must have been read.
    pub fn verify_checksum(&mut self) -> Result<(), BaseCallError> {
        if self.has_following_tile { self.stream.verify_block() } else { self.stream.verify_end() }
    }
}

/// Returns the stream after its header, which must declare `cluster_count`.
fn open_bcl_stream(
    path: &Path,
    file: &BinaryFile,
    is_gzipped: bool,
    cluster_count: u64,
) -> Result<ByteStream, BaseCallError> {
    let mut stream = ByteStream::new(path, 0..file.size, is_gzipped);
    check_field("cluster count", get_u32(stream.take_bytes(BCL_HEADER_BYTES as usize)?, 0), cluster_count)?;
    Ok(stream)
}

/// Branchless, because the flags cannot be predicted.
fn retain_passing_calls(calls: &mut Vec<u8>, flags: &[u8]) {
    let (slice, mut passing_count) = (&mut calls[..flags.len()], 0);
    for (index, &flag) in flags.iter().enumerate() {
        slice[passing_count] = slice[index];
        passing_count += usize::from(flag);
    }
    calls.truncate(passing_count);
}
