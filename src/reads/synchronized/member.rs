//! One file of a synchronized source.

use std::time::Instant;

use super::queue::RecordQueue;
use crate::model::Diagnostic;
use crate::reads::batch::{Segment, SegmentKind};
use crate::reads::source::{ReadLimits, ReadSource, SourceStatus};

/// A file with one segment of each read or, if it is interleaved, with two.
pub struct Member {
    pub source: Box<dyn ReadSource>,
    /// The path as diagnostics show it.
    pub display_name: String,
    pub kind: SegmentKind,
    /// Whether each pair of consecutive records is the two mates of one read.
    pub is_interleaved: bool,
    /// Whether the file is still read. It is false once the layout is final and uses none of the file's segments.
    pub is_active: bool,
    pub(super) queue: RecordQueue,
    /// The error that follows the queued records.
    pub(super) error: Option<Diagnostic>,
}

impl Member {
    pub fn new(source: Box<dyn ReadSource>, display_name: String, kind: SegmentKind) -> Self {
        let queue = RecordQueue::default();
        Self { source, display_name, kind, is_interleaved: false, is_active: true, queue, error: None }
    }

    pub fn count_segments(&self) -> usize {
        1 + usize::from(self.is_interleaved)
    }

    pub(super) fn count_queued_reads(&self) -> usize {
        self.queue.count_records() / self.count_segments()
    }

    /// Returns the number of records that `source` has delivered.
    pub(super) fn count_delivered_records(&self) -> u64 {
        self.source.get_checkpoint().read_count
    }

    /// Returns whether no further record can be queued until the file changes.
    pub(super) fn is_exhausted(&self) -> bool {
        let SourceStatus { processed_bytes, size_bytes, .. } = self.source.get_status();
        self.error.is_some() || processed_bytes >= size_bytes
    }

    /// Queues records until there are at least `read_count` reads, or the available input ends.
    pub(super) fn fill_queue(&mut self, read_count: usize, deadline: Instant) {
        let missing_count = (read_count * self.count_segments()).saturating_sub(self.queue.count_records());
        if missing_count > 0 && !self.is_exhausted() {
            self.read_records(missing_count as u64, deadline);
        }
    }

    /// Queues the records that `source` has buffered, and further ones until there are `min_record_count` new ones.
    pub(super) fn read_records(&mut self, min_record_count: u64, deadline: Instant) {
        let pause_read_count = self.count_delivered_records() + min_record_count;
        let limits = ReadLimits { deadline, pause_read_count, max_read_count: u64::MAX };
        let queue = &mut self.queue;
        self.error = self.source.read_batches(limits, &mut |batch| queue.push_records(batch.get_segments(0))).err();
    }

    /// Returns one column per segment, with the first `read_count` queued reads. An inactive file has empty columns.
    pub(super) fn build_columns(&self, read_count: usize) -> impl Iterator<Item = Vec<Segment<'_>>> {
        let (segment_count, read_count) = (self.count_segments(), if self.is_active { read_count } else { 0 });
        (0..segment_count).map(move |segment_index| {
            let mut column = Vec::with_capacity(read_count);
            column.extend(self.queue.iter_records().skip(segment_index).step_by(segment_count).take(read_count));
            column
        })
    }
}
