//! Seeks in a BGZF file by the sizes that its blocks declare. Unlike the offsets in a `.bgzf.bci` file, those are
//! verified when the blocks are decompressed.

use super::byte_stream::{BinaryFile, MAX_BLOCK_BYTES, get_u32};
use super::error::{BaseCallError, check_limit};

const HEADER_BYTES: u64 = 18;
/// The CRC and the decompressed size.
const TRAILER_BYTES: u64 = 8;

/// The start of a block.
#[derive(Debug, Clone, Copy, Default)]
pub struct BlockPosition {
    pub compressed_offset: u64,
    pub decompressed_offset: u64,
}

impl BlockPosition {
    /// Moves to the block that holds the byte before `decompressed_offset`, which must be positive. It continues from
    /// the current block if it can, so that seeking to every tile in order reads each block header once.
    pub fn seek_to_offset(&mut self, file: &BinaryFile, decompressed_offset: u64) -> Result<(), BaseCallError> {
        if self.decompressed_offset >= decompressed_offset {
            *self = Self::default();
        }
        loop {
            let next = self.find_next_block(file)?;
            if next.decompressed_offset >= decompressed_offset {
                return Ok(());
            }
            *self = next;
        }
    }

    fn find_next_block(self, file: &BinaryFile) -> Result<Self, BaseCallError> {
        let offset = self.compressed_offset;
        let block_bytes = match file.read_range(offset, HEADER_BYTES)?[..] {
            [0x1f, 0x8b, 8, 4, .., b'B', b'C', 2, 0, low, high] => u64::from(u16::from_le_bytes([low, high])) + 1,
            [0x1f, 0x8b, ..] if offset == 0 => {
                return Err(BaseCallError::UnsupportedFormat { variant: "gzip without BGZF block sizes".to_owned() });
            }
            _ => 0,
        };
        if block_bytes < HEADER_BYTES + TRAILER_BYTES {
            return Err(BaseCallError::InvalidBlock { offset });
        }
        let decompressed_bytes = get_u32(&file.read_range(offset + block_bytes - 4, 4)?, 0);
        check_limit("decompressed block size", decompressed_bytes, MAX_BLOCK_BYTES)?;
        Ok(Self {
            compressed_offset: offset + block_bytes,
            decompressed_offset: self.decompressed_offset + decompressed_bytes,
        })
    }
}
