//! The interface between an input format and the steps that count its reads.

use std::ops::ControlFlow;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::batch::ReadBatch;
use super::tracked_file::{CacheKey, FileCheckpoint, InputChange};
use crate::model::Diagnostic;

/// A position between two reads, with the data that is needed to validate it against the input later.
/// The default is the start of any input.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub file: FileCheckpoint,
    /// The number of reads before the position.
    pub read_count: u64,
}

impl Checkpoint {
    /// Returns the checkpoint at the start of the same version of the input.
    pub fn rewind_to_start(self) -> Self {
        Self { file: self.file.rewind_to_start(), read_count: 0 }
    }
}

/// The state of a source, as of the last call that accessed its input.
#[derive(Debug, Clone, Copy)]
pub struct SourceStatus {
    /// `None` until the input's metadata has been read.
    pub cache_key: Option<CacheKey>,
    pub size_bytes: u64,
    /// The bytes that have been read or, while `needs_verification` is true, verified.
    pub processed_bytes: u64,
    /// When the content last changed. `None` if that is unknown or predates the monotonic clock.
    pub modified_at: Option<Instant>,
    /// Whether [`ReadSource::verify_checkpoint`] must complete before the position is trusted or advanced.
    pub needs_verification: bool,
    /// Whether the processed bytes end between records and between compressed blocks.
    pub is_at_boundary: bool,
    /// Whether the source holds its decoding state, which includes the reads that were scanned but not consumed.
    pub has_buffers: bool,
}

/// The first reads of a source, which stay unconsumed.
pub struct Prefix<'a> {
    pub batch: ReadBatch<'a>,
    /// Whether `batch` reached the source's memory limit, so that a longer input would give the same batch.
    pub is_at_size_limit: bool,
    /// Whether the available input ends, or has an error, after `batch`.
    pub is_last: bool,
}

/// When [`ReadSource::read_batches`] stops, apart from the end of the available input.
#[derive(Debug, Clone, Copy)]
pub struct ReadLimits {
    /// No input is read after this instant. Reads that are already buffered are still delivered.
    pub deadline: Instant,
    /// Like `deadline`, but reached when this many reads from the start of the input have been delivered.
    pub pause_read_count: u64,
    /// The maximum number of reads from the start of the input.
    pub max_read_count: u64,
}

/// An input that may still be growing, as a sequence of read batches with a resumable position.
///
/// Reads are passed to callbacks a batch at a time, so dynamic dispatch adds no cost per read, and a source can decode
/// the next batch while the callback runs. Each error names the file in which it occurred.
pub trait ReadSource: Send + Sync {
    /// Returns the state without accessing the input.
    fn get_status(&self) -> SourceStatus;

    /// Returns the position after the last consumed read. It is resumable if the status `is_at_boundary`.
    fn get_checkpoint(&self) -> Checkpoint;

    /// Reads the input's metadata, and compares the input with the current position. After an error or
    /// [`InputChange::Replaced`], the caller must call `restore_checkpoint` before it reads.
    fn detect_change(&mut self) -> Result<InputChange, Diagnostic>;

    /// Compares the input with a `checkpoint` that may have been taken by another process or from another path.
    fn compare_checkpoint(&self, checkpoint: &Checkpoint) -> InputChange;

    /// Discards all buffered input and moves to `checkpoint`.
    fn restore_checkpoint(&mut self, checkpoint: Checkpoint);

    /// Continues to checksum the input before the current position, until that is complete or `deadline` has passed.
    /// Returns `false` if the completed checksum differs from the checkpoint's.
    fn verify_checkpoint(&mut self, deadline: Option<Instant>) -> Result<bool, Diagnostic>;

    /// Passes increasingly long prefixes of the input to `inspect`, until it breaks or a prefix `is_last`.
    /// No read may have been consumed. If `inspect` breaks, any error is left for `read_batches` to return.
    fn scan_prefix(&mut self, inspect: &mut dyn FnMut(&Prefix) -> ControlFlow<()>) -> Result<(), Diagnostic>;

    /// Consumes reads within `limits`, and passes them to `consume` in order. The reads before an error are delivered.
    fn read_batches(
        &mut self,
        limits: ReadLimits,
        consume: &mut (dyn FnMut(&ReadBatch) + Send),
    ) -> Result<(), Diagnostic>;

    /// Frees the decoding state. Reading can continue afterwards only from a boundary with every read consumed.
    fn release_buffers(&mut self);

    /// Returns the error for a complete input that does not end at a boundary.
    fn build_truncation_error(&self) -> Diagnostic;
}
