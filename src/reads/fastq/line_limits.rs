//! Rejects unbounded lines and unbounded runs of blank lines in FASTQ text, however the text is split into batches.

use super::error::FormatError;
use crate::model::limits;

/// The lengths of the line and of the run of whitespace that end the text checked so far.
#[derive(Default)]
pub struct LineLimits {
    line_bytes: usize,
    blank_bytes: usize,
}

impl LineLimits {
    /// Checks `text[start..]`. On error, truncates `text` inside the line or run that exceeds its limit.
    pub fn check_text(&mut self, text: &mut Vec<u8>, start: usize) -> Result<(), FormatError> {
        // A run strictly inside a chunk is shorter than either limit, so only the ends of each chunk are scanned.
        const CHUNK_BYTES: usize = limits::MAX_FASTQ_BLANK_BYTES;
        const { assert!(CHUNK_BYTES <= limits::MAX_RECORD_BYTES) };
        for chunk_start in (start..text.len()).step_by(CHUNK_BYTES) {
            self.check_chunk(&text[chunk_start..text.len().min(chunk_start + CHUNK_BYTES)])
                .inspect_err(|_| text.truncate(chunk_start))?;
        }
        Ok(())
    }

    fn check_chunk(&mut self, chunk: &[u8]) -> Result<(), FormatError> {
        if extend_run(&mut self.line_bytes, chunk, |byte| byte != b'\n') > limits::MAX_RECORD_BYTES {
            return Err(FormatError::LineTooLong { max_bytes: limits::MAX_RECORD_BYTES });
        }
        if extend_run(&mut self.blank_bytes, chunk, |byte| matches!(byte, b'\n' | b'\r' | b' ' | b'\t'))
            > limits::MAX_FASTQ_BLANK_BYTES
        {
            return Err(FormatError::TooManyBlankLines { max_bytes: limits::MAX_FASTQ_BLANK_BYTES });
        }
        Ok(())
    }
}

/// Returns the length of the run that continues into `chunk`, and sets `run_length` to that of the run that ends it.
fn extend_run(run_length: &mut usize, chunk: &[u8], is_in_run: impl Fn(u8) -> bool) -> usize {
    let prefix_length = chunk.iter().take_while(|&&byte| is_in_run(byte)).count();
    let extended_length = *run_length + prefix_length;
    *run_length = if prefix_length == chunk.len() {
        extended_length
    } else {
        chunk.iter().rev().take_while(|&&byte| is_in_run(byte)).count()
    };
    extended_length
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_in_batches(text: &[u8], batch_bytes: usize) -> Result<(), FormatError> {
        let mut line_limits = LineLimits::default();
        text.chunks(batch_bytes).try_for_each(|batch| line_limits.check_text(&mut batch.to_vec(), 0))
    }

    #[test]
    fn limits_are_exact_for_every_batch_size() {
        let (blank_limit, line_limit) = (limits::MAX_FASTQ_BLANK_BYTES, limits::MAX_RECORD_BYTES);
        for (byte, max_bytes, expected_error) in [
            (b'\n', blank_limit, FormatError::TooManyBlankLines { max_bytes: blank_limit }),
            (b'A', line_limit, FormatError::LineTooLong { max_bytes: line_limit }),
        ] {
            let build_text = |length| {
                let delimiter: &[u8] = if byte == b'A' { b"x\n\n" } else { b"\nxx" };
                [delimiter, &vec![byte; length], &delimiter[1..]].concat()
            };
            for batch_bytes in [1000, blank_limit, usize::MAX] {
                assert_eq!(check_in_batches(&build_text(max_bytes), batch_bytes), Ok(()));
                assert_eq!(check_in_batches(&build_text(max_bytes + 1), batch_bytes), Err(expected_error));
            }
        }
    }
}
