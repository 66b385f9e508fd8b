//! Incremental decompression of concatenated Zstandard frames (RFC 8878), from input that may end at any byte.

use std::io;

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const MAGIC_BYTES: usize = 4;
const BLOCK_HEADER_BYTES: usize = 3;
const CHECKSUM_BYTES: usize = 4;
const SKIPPABLE_HEADER_BYTES: usize = 8;

#[derive(Default)]
enum State {
    #[default]
    BetweenFrames,
    InSkippableFrame {
        remaining_bytes: usize,
    },
    InFrame {
        decoder: Box<FrameDecoder>,
        has_checksum: bool,
    },
}

/// A push-based decoder. `FrameDecoder` cannot resume inside a header or a block, so each is collected first.
#[derive(Default)]
pub struct ZstdDecoder {
    state: State,
    /// An incomplete frame header or block.
    pending_input: Vec<u8>,
}

impl ZstdDecoder {
    pub fn is_between_frames(&self) -> bool {
        matches!(self.state, State::BetweenFrames) && self.pending_input.is_empty()
    }

    /// Appends the decompressed `input` to `output`, and pauses once `output` has at least `max_output_length` bytes.
    /// Returns the number of consumed input bytes.
    pub fn decompress_input(
        &mut self,
        input: &[u8],
        output: &mut Vec<u8>,
        max_output_length: usize,
    ) -> io::Result<usize> {
        let mut remaining = input;
        while !remaining.is_empty() && output.len() < max_output_length {
            if let State::InSkippableFrame { remaining_bytes } = self.state {
                let skipped_bytes = remaining_bytes.min(remaining.len());
                remaining = &remaining[skipped_bytes..];
                self.start_skipping(remaining_bytes - skipped_bytes);
                continue;
            }
            let missing_bytes = self.compute_required_length() - self.pending_input.len();
            let (head, tail) = remaining.split_at(missing_bytes.min(remaining.len()));
            self.pending_input.extend_from_slice(head);
            remaining = tail;
            if self.pending_input.len() == self.compute_required_length() {
                self.decode_pending_input(output)?;
                self.pending_input.clear();
            }
        }
        Ok(input.len() - remaining.len())
    }

    fn start_skipping(&mut self, remaining_bytes: usize) {
        self.state =
            if remaining_bytes == 0 { State::BetweenFrames } else { State::InSkippableFrame { remaining_bytes } };
    }

    /// Returns the length of the header or block that `pending_input` starts, as far as its bytes determine it.
    fn compute_required_length(&self) -> usize {
        match (&self.state, &self.pending_input[..]) {
            (State::InFrame { has_checksum, .. }, &[low, middle, high, ..]) => {
                let header = u32::from_le_bytes([low, middle, high, 0]) as usize;
                let (is_last, is_run_length_encoded) = (header & 1 == 1, header >> 1 & 3 == 1);
                let content_bytes = if is_run_length_encoded { 1 } else { header >> 3 };
                BLOCK_HEADER_BYTES + content_bytes + if is_last && *has_checksum { CHECKSUM_BYTES } else { 0 }
            }
            (State::InFrame { .. }, _) => BLOCK_HEADER_BYTES,
            (_, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]) => SKIPPABLE_HEADER_BYTES,
            (_, &[_, _, _, _, descriptor, ..]) => {
                let is_single_segment = descriptor & 0x20 != 0;
                let dictionary_id_bytes = [0, 1, 2, 4][usize::from(descriptor & 3)];
                let content_size_bytes = [usize::from(is_single_segment), 2, 4, 8][usize::from(descriptor >> 6)];
                MAGIC_BYTES + 1 + usize::from(!is_single_segment) + dictionary_id_bytes + content_size_bytes
            }
            _ => MAGIC_BYTES + 1,
        }
    }

    fn decode_pending_input(&mut self, output: &mut Vec<u8>) -> io::Result<()> {
        match (&mut self.state, &self.pending_input[..]) {
            (State::InFrame { decoder, has_checksum }, block) => {
                let is_last =
                    decoder.decode_blocks(block, BlockDecodingStrategy::UptoBlocks(1)).map_err(io::Error::other)?;
                decoder.collect_to_writer(output)?;
                if is_last {
                    if *has_checksum && decoder.get_checksum_from_data() != decoder.get_calculated_checksum() {
                        return Err(io::Error::other("checksum mismatch"));
                    }
                    self.state = State::BetweenFrames;
                }
            }
            (_, &[0x50..=0x5f, 0x2a, 0x4d, 0x18, a, b, c, d]) => {
                self.start_skipping(u32::from_le_bytes([a, b, c, d]) as usize);
            }
            (_, header) => {
                let mut decoder = Box::new(FrameDecoder::new());
                decoder.init(header).map_err(io::Error::other)?;
                self.state = State::InFrame { decoder, has_checksum: header[MAGIC_BYTES] & 4 != 0 };
            }
        }
        Ok(())
    }
}
