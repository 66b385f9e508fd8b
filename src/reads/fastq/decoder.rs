//! Converts a file's bytes to batches of FASTQ text, by decompression and by conversion from SAM or BAM.

use super::decompressor::{Decompressor, SIGNATURE_BYTES};
use super::error::DecodeError;
use super::line_limits::LineLimits;
use crate::model::ReadFormat;
use crate::reads::alignment::AlignmentConverter;
use crate::reads::tracked_file::FileReader;

/// Small enough for a batch to stay in the CPU cache between decompression and matching.
const BATCH_BYTES: usize = 512 << 10;
/// Decompression pauses at this batch size, because `COMPRESSED_INPUT_BYTES` can expand to 64 MiB or more.
const MAX_BATCH_BYTES: usize = 4 << 20;
const COMPRESSED_INPUT_BYTES: usize = 64 << 10;

/// The decoding state of one file.
pub struct TextDecoder {
    /// `None` for an uncompressed file.
    decompressor: Option<Decompressor>,
    /// `None` for FASTQ.
    converter: Option<Box<AlignmentConverter>>,
    line_limits: LineLimits,
}

impl TextDecoder {
    /// The offset of `reader` must be 0, or one at which `is_at_boundary` was true.
    pub fn new(reader: &FileReader) -> Result<Self, DecodeError> {
        let converter = match ReadFormat::from_path(reader.get_path()) {
            ReadFormat::Fastq => None,
            ReadFormat::Sam => Some(Box::new(AlignmentConverter::for_sam())),
            ReadFormat::Bam => Some(Box::new(AlignmentConverter::for_bam(reader.get_offset() == 0))),
            ReadFormat::Unsupported { name, conversion } => {
                return Err(DecodeError::UnsupportedFormat { name, conversion });
            }
        };
        let decompressor = Decompressor::from_signature(&reader.read_first_bytes(SIGNATURE_BYTES)?);
        Ok(Self { decompressor, converter, line_limits: LineLimits::default() })
    }

    /// Returns whether a new decoder could continue from the current file offset.
    pub fn is_at_boundary(&self) -> bool {
        self.decompressor.as_ref().is_none_or(Decompressor::is_at_boundary)
            && self.converter.as_deref().is_none_or(AlignmentConverter::is_at_boundary)
    }

    pub fn release_spare_buffers(&mut self) {
        if let Some(Decompressor::Gzip(decoder)) = &mut self.decompressor {
            decoder.release_spare_buffers();
        }
    }

    /// Appends about `BATCH_BYTES` to `text`, or less at the end of `reader`.
    pub fn append_batch(&mut self, reader: &mut FileReader, text: &mut Vec<u8>) -> Result<(), DecodeError> {
        let start = text.len();
        let Some(converter) = &mut self.converter else {
            append_decompressed(self.decompressor.as_mut(), reader, text)?;
            return self.line_limits.check_text(text, start).map_err(DecodeError::LineLimit);
        };
        append_decompressed(self.decompressor.as_mut(), reader, converter.get_input_buffer())?;
        converter.convert_records(text)?;
        let may_be_complete =
            !reader.has_unread_bytes() && self.decompressor.as_ref().is_none_or(Decompressor::is_at_boundary);
        if may_be_complete && converter.flush_pending_records(text)? {
            reader.forbid_extension();
        }
        Ok(())
    }
}

/// Appends about `BATCH_BYTES` to `output`, or less at the end of `reader`.
fn append_decompressed(
    mut decompressor: Option<&mut Decompressor>,
    reader: &mut FileReader,
    output: &mut Vec<u8>,
) -> Result<(), DecodeError> {
    let start = output.len();
    let mut input_buffer = Vec::new();
    while reader.has_unread_bytes() && output.len() < start + BATCH_BYTES {
        let consumed_bytes = match &mut decompressor {
            Some(decompressor) => {
                input_buffer.clear();
                let input = reader.peek_bytes(COMPRESSED_INPUT_BYTES, &mut input_buffer)?;
                &input[..decompressor.decompress_input(input, output, start + MAX_BATCH_BYTES)?]
            }
            None => reader.peek_bytes(BATCH_BYTES, output)?,
        };
        reader.consume_bytes(consumed_bytes);
    }
    Ok(())
}
