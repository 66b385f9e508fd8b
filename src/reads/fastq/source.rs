//! Combines change detection, decompression and parsing into the [`ReadSource`] for one FASTQ file.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use super::decoder::TextDecoder;
use super::error::{DecodeError, FormatError};
use super::parser::{RecordParser, get_next_line_number};
use crate::model::{Diagnostic, ReadFormat};
use crate::reads::batch::ReadBatch;
use crate::reads::source::{Checkpoint, Prefix, ReadLimits, ReadSource, SourceStatus};
use crate::reads::tracked_file::{FileReader, InputChange, TrackedFile};

/// A batch starts with this many blank lines, which the previous batch's remainder overwrites without moving the text.
const REMAINDER_CAPACITY: usize = 4096;
/// An underestimate of a record's size, for preallocating the segments of a batch.
const ESTIMATED_RECORD_BYTES: usize = 128;
/// The number of batches by which a scan first extends the prefix. It doubles with each extension.
const INITIAL_PREFIX_BATCH_COUNT: usize = 4;
/// A prefix ends with the first read whose bases start at or after this offset. That bounds the buffered text if
/// headers or blank lines dominate it.
const MAX_PREFIX_BYTES: usize = 32 << 20;

/// One FASTQ file, as a source of reads with one segment.
pub struct FastqSource {
    file: TrackedFile,
    /// The path as diagnostics show it.
    display_name: String,
    /// `None` before the first read and after `release_buffers`.
    stream: Option<RecordStream>,
    position: StreamPosition,
}

/// How far the decoded text has been parsed.
#[derive(Default)]
struct StreamPosition {
    consumed_count: u64,
    /// The records that a scan has parsed beyond the consumed ones.
    scanned_count: u64,
    is_inside_record: bool,
}

impl FastqSource {
    /// Does not access `path`.
    pub fn new(path: PathBuf, display_name: String) -> Self {
        Self { file: TrackedFile::new(path), display_name, stream: None, position: StreamPosition::default() }
    }

    /// Opens the file, runs `operation` on the stream, and updates the file's checkpoint.
    fn run_with_stream(
        &mut self,
        operation: impl FnOnce(&mut RecordStream, &mut FileReader, &mut StreamPosition) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let run_operation = || {
            let mut reader = self.file.open_reader().map_err(DecodeError::Unreadable)?;
            let stream = match &mut self.stream {
                Some(stream) => stream,
                None => self.stream.insert(RecordStream::new(TextDecoder::new(&reader)?)),
            };
            let result = operation(stream, &mut reader, &mut self.position);
            stream.decoder.release_spare_buffers();
            reader.finish_reading().map_err(DecodeError::Unreadable)?;
            result
        };
        run_operation().map_err(|error: Diagnostic| error.in_file(&self.display_name))
    }

    fn build_io_error(&self, error: std::io::Error) -> Diagnostic {
        Diagnostic::from(DecodeError::Unreadable(error)).in_file(&self.display_name)
    }
}

impl ReadSource for FastqSource {
    fn get_status(&self) -> SourceStatus {
        let is_decoder_at_boundary = self.stream.as_ref().is_none_or(|stream| stream.decoder.is_at_boundary());
        SourceStatus {
            cache_key: self.file.get_cache_key(),
            size_bytes: self.file.get_size(),
            processed_bytes: self.file.get_processed_bytes(),
            modified_at: self.file.get_modification_time(),
            needs_verification: self.file.needs_verification(),
            is_at_boundary: is_decoder_at_boundary && !self.position.is_inside_record,
            has_buffers: self.stream.is_some(),
        }
    }

    fn get_checkpoint(&self) -> Checkpoint {
        Checkpoint { file: self.file.get_checkpoint(), read_count: self.position.consumed_count }
    }

    fn detect_change(&mut self) -> Result<InputChange, Diagnostic> {
        self.file.detect_change().map_err(|error| self.build_io_error(error))
    }

    fn compare_checkpoint(&self, checkpoint: &Checkpoint) -> InputChange {
        self.file.compare_checkpoint(&checkpoint.file)
    }

    fn restore_checkpoint(&mut self, checkpoint: Checkpoint) {
        self.file.restore_checkpoint(checkpoint.file);
        self.stream = None;
        self.position = StreamPosition { consumed_count: checkpoint.read_count, ..StreamPosition::default() };
    }

    fn verify_checkpoint(&mut self, deadline: Option<Instant>) -> Result<bool, Diagnostic> {
        self.file.verify_checkpoint(deadline).map_err(|error| self.build_io_error(error))
    }

    fn scan_prefix(&mut self, inspect: &mut dyn FnMut(&Prefix) -> ControlFlow<()>) -> Result<(), Diagnostic> {
        self.run_with_stream(|stream, reader, position| stream.scan_prefix(reader, position, inspect))
    }

    fn read_batches(
        &mut self,
        limits: ReadLimits,
        consume: &mut (dyn FnMut(&ReadBatch) + Send),
    ) -> Result<(), Diagnostic> {
        self.run_with_stream(|stream, reader, position| stream.read_batches(reader, position, limits, consume))
    }

    fn release_buffers(&mut self) {
        self.stream = None;
    }

    fn build_truncation_error(&self) -> Diagnostic {
        let line_number = get_next_line_number(self.position.consumed_count + self.position.scanned_count);
        let error = Diagnostic::from(FormatError::Truncated).in_file(&self.display_name);
        if ReadFormat::from_path(self.display_name.as_ref()).is_alignment() {
            error
        } else {
            error.at_line(line_number)
        }
    }
}

/// The decoding state between two calls.
struct RecordStream {
    decoder: TextDecoder,
    /// Decoded text that has not been consumed: an incomplete record, or the whole prefix during scanning.
    pending_text: Vec<u8>,
    /// The error that follows `pending_text`. It is returned after the records before it have been delivered.
    decode_error: Option<DecodeError>,
}

impl RecordStream {
    fn new(decoder: TextDecoder) -> Self {
        Self { decoder, pending_text: Vec::new(), decode_error: None }
    }

    fn scan_prefix(
        &mut self,
        reader: &mut FileReader,
        position: &mut StreamPosition,
        inspect: &mut dyn FnMut(&Prefix) -> ControlFlow<()>,
    ) -> Result<(), Diagnostic> {
        let mut batch_count = INITIAL_PREFIX_BATCH_COUNT;
        loop {
            let result = (0..batch_count).try_for_each(|_| self.decoder.append_batch(reader, &mut self.pending_text));
            self.decode_error = result.err();
            batch_count *= 2;

            let mut parser = RecordParser::new(&self.pending_text);
            let (mut segments, mut is_at_size_limit) = (Vec::new(), false);
            while !is_at_size_limit && let Some(segment) = parser.next() {
                is_at_size_limit = self.pending_text.len() - segment.padded_bases.len() >= MAX_PREFIX_BYTES;
                segments.push(segment);
            }
            position.scanned_count = segments.len() as u64;
            position.is_inside_record = parser.is_inside_record();
            let has_error = self.decode_error.is_some() || parser.get_error(position.scanned_count).is_some();
            let is_last = has_error || is_at_size_limit || !reader.has_unread_bytes();
            if inspect(&Prefix { batch: ReadBatch::new(vec![segments]), is_at_size_limit, is_last }).is_break() {
                return Ok(());
            }
            if is_last {
                return check_errors(self.decode_error.take(), &parser, position.scanned_count);
            }
        }
    }

    /// Each batch is decoded while the previous one is parsed and consumed.
    fn read_batches(
        &mut self,
        reader: &mut FileReader,
        position: &mut StreamPosition,
        limits: ReadLimits,
        consume: &mut (dyn FnMut(&ReadBatch) + Send),
    ) -> Result<(), Diagnostic> {
        let (mut text, mut next_text) = (std::mem::take(&mut self.pending_text), Vec::new());
        let mut decode_error = self.decode_error.take();
        position.scanned_count = 0;
        loop {
            let max_record_count = limits.max_read_count.saturating_sub(position.consumed_count) as usize;
            let has_next_batch = decode_error.is_none()
                && reader.has_unread_bytes()
                && max_record_count > 0
                && position.consumed_count < limits.pause_read_count
                && Instant::now() < limits.deadline;
            let mut parser = RecordParser::new(&text);
            let decode_next_batch = || {
                next_text.clear();
                next_text.resize(REMAINDER_CAPACITY, b'\n');
                if has_next_batch { self.decoder.append_batch(reader, &mut next_text).err() } else { None }
            };
            let consume_batch = || {
                let mut segments = Vec::with_capacity(text.len() / ESTIMATED_RECORD_BYTES);
                segments.extend(parser.by_ref().take(max_record_count));
                position.consumed_count += segments.len() as u64;
                consume(&ReadBatch::new(vec![segments]));
            };
            let (next_error, ()) = rayon::join(decode_next_batch, consume_batch);
            decode_error = decode_error.or(next_error);
            position.is_inside_record = parser.is_inside_record();

            let remainder = parser.get_remainder();
            if !has_next_batch || parser.get_error(position.consumed_count).is_some() {
                self.pending_text = remainder.to_vec();
                return check_errors(decode_error, &parser, position.consumed_count);
            }
            let overwritten_range = REMAINDER_CAPACITY.saturating_sub(remainder.len())..REMAINDER_CAPACITY;
            next_text.splice(overwritten_range, remainder.iter().copied());
            std::mem::swap(&mut text, &mut next_text);
        }
    }
}

/// Returns the error to report after `parser` has stopped with `record_count` records before its remainder.
fn check_errors(decode_error: Option<DecodeError>, parser: &RecordParser, record_count: u64) -> Result<(), Diagnostic> {
    match (decode_error, parser.get_error(record_count)) {
        (None, None) => Ok(()),
        // A malformed record precedes a line limit, at which the text ends.
        (None | Some(DecodeError::LineLimit(_)), Some((error, line_number))) => {
            Err(Diagnostic::from(error).at_line(line_number))
        }
        (Some(DecodeError::LineLimit(error)), None) => {
            Err(Diagnostic::from(error).at_line(parser.get_last_line_number(record_count)))
        }
        // Corrupt input is also the cause of any malformed record.
        (Some(error), _) => Err(error.into()),
    }
}
