//! Parses the header of a CBCL file.

use std::ops::Range;

use super::byte_stream::{BinaryFile, get_u32};
use super::error::{BaseCallError, check_field, check_limit};
use crate::model::limits::MAX_RUN_TILES;

/// The version, the header size, the bits per base and per quality, and the bin count.
const FIXED_FIELD_BYTES: usize = 12;
const BIN_COUNT: usize = 4;
const BIN_RECORD_BYTES: usize = 8;
const TILE_RECORD_BYTES: usize = 16;
/// The largest quality score that a BCL byte holds.
const MAX_QUALITY: u64 = 63;

/// The base calls of one tile in a CBCL file.
pub struct CbclBlock {
    /// The gzip member, which holds one nibble per cluster.
    pub byte_range: Range<u64>,
    pub cluster_count: u64,
    /// Whether only the clusters that pass the filter are stored.
    pub is_filtered: bool,
    /// The BCL byte of each nibble.
    pub call_by_nibble: [u8; 16],
}

/// Validates the header against the file's size, and returns the block of the tile with `tile_number`.
pub fn find_tile_block(file: &BinaryFile, tile_number: u32) -> Result<CbclBlock, BaseCallError> {
    let fields = file.read_range(0, FIXED_FIELD_BYTES as u64)?;
    let build_unsupported_error = |variant| Err(BaseCallError::UnsupportedFormat { variant });
    match (u16::from_le_bytes([fields[0], fields[1]]), fields[6], fields[7]) {
        // A preallocated file holds zeros.
        (version @ 0, ..) | (version @ 1, 2, 2) => check_field("version", version.into(), 1)?,
        (1, base_bits, quality_bits) => {
            return build_unsupported_error(format!(
                "CBCL with {base_bits} bits per base and {quality_bits} bits per quality score"
            ));
        }
        (version, ..) => return build_unsupported_error(format!("CBCL version {version}")),
    }
    let (header_bytes, bin_count) = (get_u32(&fields, 2), get_u32(&fields, 8));
    if bin_count != BIN_COUNT as u64 {
        return build_unsupported_error(format!("CBCL with {bin_count} quality bins"));
    }
    let records_offset = FIXED_FIELD_BYTES + BIN_COUNT * BIN_RECORD_BYTES + size_of::<u32>();
    let fields = file.read_range(0, records_offset as u64)?;
    let tile_count = get_u32(&fields, records_offset - size_of::<u32>());
    check_limit("tile count", tile_count, MAX_RUN_TILES as u64)?;
    let record_bytes = tile_count * TILE_RECORD_BYTES as u64;
    check_field("header size", header_bytes, records_offset as u64 + record_bytes + 1)?;

    let bytes = file.read_range(records_offset as u64, record_bytes + 1)?;
    let (records, filter_flag) = bytes.as_chunks::<TILE_RECORD_BYTES>();
    check_limit("filter flag", filter_flag[0].into(), 1)?;
    let (mut block, mut offset) = (None, header_bytes);
    for record in records {
        let byte_range = offset..offset + get_u32(record, 12);
        offset = byte_range.end;
        if get_u32(record, 0) == u64::from(tile_number) {
            let cluster_count = get_u32(record, 4);
            check_field("decompressed block size", get_u32(record, 8), cluster_count.div_ceil(2))?;
            let call_by_nibble = build_call_table(&fields[FIXED_FIELD_BYTES..]);
            block = Some(CbclBlock { byte_range, cluster_count, is_filtered: filter_flag[0] == 1, call_by_nibble });
        }
    }
    file.check_size(offset)?;
    block.ok_or(BaseCallError::MissingTile { number: tile_number })
}

/// Bin 0 is a no-call, which BCL encodes as 0.
fn build_call_table(bin_records: &[u8]) -> [u8; 16] {
    std::array::from_fn(|nibble| {
        let (base, bin) = (nibble as u8 & 3, nibble >> 2);
        let quality = get_u32(bin_records, bin * BIN_RECORD_BYTES + 4).clamp(1, MAX_QUALITY) as u8;
        if bin == 0 { 0 } else { (quality << 2) | base }
    })
}
