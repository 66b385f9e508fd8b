//! Selects the decompression of a file by its first bytes.

use super::bzip2::Bzip2Decoder;
use super::error::DecodeError;
use super::gzip::GzipDecoder;
use super::zstd::ZstdDecoder;

/// The number of bytes that identify a compression format.
pub const SIGNATURE_BYTES: usize = 4;

/// The decompression state of one file.
pub enum Decompressor {
    Gzip(GzipDecoder),
    Zstd(ZstdDecoder),
    Bzip2(Bzip2Decoder),
}

impl Decompressor {
    /// Returns `None` for an uncompressed file. `signature` is shorter than `SIGNATURE_BYTES` only if the file is.
    pub fn from_signature(signature: &[u8]) -> Option<Self> {
        let matches_magic = |magic: &[u8]| signature.iter().zip(magic).all(|(actual, expected)| actual == expected);
        // pzstd starts a file with a skippable frame.
        let is_skippable_frame = (0x50..=0x5f).any(|first_byte| matches_magic(&[first_byte, 0x2a, 0x4d, 0x18]));
        if matches_magic(&[0x1f]) {
            Some(Self::Gzip(GzipDecoder::default()))
        } else if matches_magic(&[0x28, 0xb5, 0x2f, 0xfd]) || is_skippable_frame {
            Some(Self::Zstd(ZstdDecoder::default()))
        } else if matches_magic(b"BZh") {
            Some(Self::Bzip2(Bzip2Decoder::default()))
        } else {
            None
        }
    }

    /// Returns whether a new decompressor could continue after the consumed input.
    pub fn is_at_boundary(&self) -> bool {
        match self {
            Self::Gzip(decoder) => decoder.is_between_members(),
            Self::Zstd(decoder) => decoder.is_between_frames(),
            Self::Bzip2(decoder) => decoder.is_between_streams(),
        }
    }

    /// Appends the decompressed `input` to `output`, and pauses once `output` has at least `max_output_length` bytes.
    /// Returns the number of consumed input bytes.
    pub fn decompress_input(
        &mut self,
        input: &[u8],
        output: &mut Vec<u8>,
        max_output_length: usize,
    ) -> Result<usize, DecodeError> {
        match self {
            Self::Gzip(decoder) => {
                decoder.decompress_input(input, output, max_output_length).map_err(DecodeError::CorruptGzip)
            }
            Self::Zstd(decoder) => {
                decoder.decompress_input(input, output, max_output_length).map_err(DecodeError::CorruptZstd)
            }
            Self::Bzip2(decoder) => {
                decoder.decompress_input(input, output, max_output_length).map_err(DecodeError::CorruptBzip2)
            }
        }
    }
}
