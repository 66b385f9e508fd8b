//! Incremental decompression of concatenated bzip2 streams, from input that may end at any byte.

use std::io;

use bzip2::{Decompress, Status};

const OUTPUT_STEP_BYTES: usize = 256 << 10;

/// A push-based decoder. Between streams it has no state.
#[derive(Default)]
pub struct Bzip2Decoder {
    current_stream: Option<Decompress>,
}

impl Bzip2Decoder {
    pub fn is_between_streams(&self) -> bool {
        self.current_stream.is_none()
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
        // With no input left, the current block is drained regardless: there may be no further call.
        while if remaining.is_empty() { !self.is_between_streams() } else { output.len() < max_output_length } {
            let stream = self.current_stream.get_or_insert_with(|| Decompress::new(false));
            let (previous_input_bytes, previous_length) = (stream.total_in(), output.len());
            output.resize(previous_length + OUTPUT_STEP_BYTES, 0);
            let previous_output_bytes = stream.total_out();
            let result = stream.decompress(remaining, &mut output[previous_length..]);
            output.truncate(previous_length + (stream.total_out() - previous_output_bytes) as usize);
            remaining = &remaining[(stream.total_in() - previous_input_bytes) as usize..];
            match result.map_err(io::Error::other)? {
                Status::StreamEnd => self.current_stream = None,
                Status::MemNeeded => return Err(io::ErrorKind::OutOfMemory.into()),
                _ if remaining.is_empty() && output.len() == previous_length => break,
                _ => {}
            }
        }
        Ok(input.len() - remaining.len())
    }
}
