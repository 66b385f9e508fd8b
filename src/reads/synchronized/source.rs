//! Joins the records of several files into batches of reads.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::member::Member;
use super::names::{are_records_interleaved, is_same_read};
use super::queue::RecordQueue;
use crate::model::text::{format_thousands, quote_value};
use crate::model::{Diagnostic, Fingerprint};
use crate::reads::batch::{ReadBatch, Segment, SegmentKind};
use crate::reads::source::{Checkpoint, Prefix, ReadLimits, SourceStatus};
use crate::reads::tracked_file::{CacheKey, InputChange};

/// The number of reads that each file queues for one batch.
const BATCH_READ_COUNT: usize = 8192;
/// A prefix ends with the read at which its headers and bases reach this size.
const MAX_PREFIX_BYTES: usize = 48 << 20;
/// A scan has no deadline of its own, so it uses one that is never reached.
const SCAN_TIMEOUT: Duration = Duration::from_hours(24);
const SYNCHRONIZATION_HELP: &str =
    "Mates and index reads must have the same reads in the same order. Copy the files again, or filter them together";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SynchronizationError {
    #[error(
        "read {} is named {}, but its mate in {} is named {}",
        format_thousands(*read_number),
        quote_value(name),
        quote_value(other_path),
        quote_value(other_name)
    )]
    #[diagnostic(code(reads::mismatched_names), help("{SYNCHRONIZATION_HELP}"))]
    MismatchedNames { read_number: u64, name: String, other_path: String, other_name: String },
    #[error("the file ends after {} reads, but {} has more", format_thousands(*read_count), quote_value(other_path))]
    #[diagnostic(code(reads::mismatched_read_counts), help("{SYNCHRONIZATION_HELP}"))]
    MismatchedReadCounts { read_count: u64, other_path: String },
    #[error("the file has interleaved mates, but the last of its {} records has no mate", format_thousands(*record_count))]
    #[diagnostic(code(reads::missing_mate), help("{SYNCHRONIZATION_HELP}"))]
    MissingMate { record_count: u64 },
}

/// A position in every file of a source. The default is the start of any source.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SynchronizedCheckpoint {
    files: Vec<Checkpoint>,
    is_interleaved: bool,
}

impl SynchronizedCheckpoint {
    /// Returns the checkpoint at the start of the same version of the files.
    pub fn rewind_to_start(mut self) -> Self {
        self.files = self.files.into_iter().map(Checkpoint::rewind_to_start).collect();
        self
    }

    fn get_file_checkpoint(&self, file_index: usize) -> Checkpoint {
        self.files.get(file_index).copied().unwrap_or_default()
    }
}

/// The files whose records at the same index are the segments of one read. Its methods have the contracts of
/// [`ReadSource`](crate::reads::source::ReadSource). A single file that is not interleaved bypasses the queues.
pub struct SynchronizedSource {
    /// Not empty. The first is a `Template`.
    members: Vec<Member>,
    uses_queues: bool,
}

impl SynchronizedSource {
    pub fn new(members: Vec<Member>) -> Self {
        Self { uses_queues: members.len() > 1, members }
    }

    pub fn get_members(&self) -> &[Member] {
        &self.members
    }

    fn iter_active(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_active)
    }

    /// Yields the file of each segment.
    fn iter_segment_members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().flat_map(|member| std::iter::repeat_n(member, member.count_segments()))
    }

    /// Stops reading the files that have no segment for which `uses_segment` is true.
    pub fn deactivate_unused_files(&mut self, uses_segment: impl Fn(usize) -> bool) {
        let mut segment_indices = 0..0;
        for member in &mut self.members {
            segment_indices = segment_indices.end..segment_indices.end + member.count_segments();
            if !segment_indices.clone().any(&uses_segment) {
                (member.is_active, member.queue, member.error) = (false, RecordQueue::default(), None);
                member.source.release_buffers();
            }
        }
    }

    /// Returns the number of reads that every active file has queued.
    fn count_queued_reads(&self) -> usize {
        self.iter_active().map(Member::count_queued_reads).min().unwrap_or(0)
    }

    /// Yields the active files that have queued no more reads than any other.
    fn iter_shortest(&self) -> impl Iterator<Item = &Member> {
        let read_count = self.count_queued_reads();
        self.iter_active().filter(move |member| member.count_queued_reads() == read_count)
    }

    /// Returns whether no further read can be joined until a file changes.
    fn is_exhausted(&self) -> bool {
        self.iter_shortest().all(Member::is_exhausted)
    }

    /// The unread bytes of a file that waits for a shorter one count as processed, since they are no pending work.
    pub fn get_status(&self) -> SourceStatus {
        if !self.uses_queues {
            return self.members[0].source.get_status();
        }
        let statuses = Vec::from_iter(self.iter_active().map(|member| member.source.get_status()));
        let size_bytes = statuses.iter().map(|status| status.size_bytes).sum();
        let read_bytes: u64 = statuses.iter().map(|status| status.processed_bytes).sum();
        let needs_verification = statuses.iter().any(|status| status.needs_verification);
        let read_count = self.count_queued_reads();
        let has_surplus = |member: &Member| member.queue.count_records() > read_count * member.count_segments();
        SourceStatus {
            cache_key: self.compute_cache_key(),
            size_bytes,
            processed_bytes: if !needs_verification && self.is_exhausted() { size_bytes } else { read_bytes },
            modified_at: statuses.iter().filter_map(|status| status.modified_at).max(),
            needs_verification,
            is_at_boundary: statuses.iter().all(|status| status.is_at_boundary) && !self.iter_active().any(has_surplus),
            has_buffers: statuses.iter().any(|status| status.has_buffers),
        }
    }

    fn compute_cache_key(&self) -> Option<CacheKey> {
        let keys = self.members.iter().map(|member| member.source.get_status().cache_key);
        keys.collect::<Option<Vec<_>>>()?.into_iter().reduce(|combined, key| CacheKey {
            inode: xxh3_64(bytemuck::cast_slice(&[combined.inode, key.inode])),
            file_probe: Fingerprint::from_hashable(&(combined.file_probe, key.file_probe)),
        })
    }

    pub fn get_checkpoint(&self) -> SynchronizedCheckpoint {
        SynchronizedCheckpoint {
            files: self.members.iter().map(|member| member.source.get_checkpoint()).collect(),
            is_interleaved: self.members[0].is_interleaved,
        }
    }

    pub fn detect_change(&mut self) -> Result<InputChange, Diagnostic> {
        let changes = Vec::from_iter(self.members.iter_mut().map(|member| member.source.detect_change()));
        changes.into_iter().try_fold(InputChange::Unchanged, |largest, change| Ok(largest.max(change?)))
    }

    pub fn compare_checkpoint(&self, checkpoint: &SynchronizedCheckpoint) -> InputChange {
        let changes = (self.members.iter().enumerate())
            .map(|(file_index, member)| member.source.compare_checkpoint(&checkpoint.get_file_checkpoint(file_index)));
        changes.fold(InputChange::Unchanged, Ord::max)
    }

    /// Also reactivates every file.
    pub fn restore_checkpoint(&mut self, checkpoint: &SynchronizedCheckpoint) {
        for (file_index, member) in self.members.iter_mut().enumerate() {
            member.source.restore_checkpoint(checkpoint.get_file_checkpoint(file_index));
            (member.is_active, member.queue, member.error) = (true, RecordQueue::default(), None);
        }
        self.members[0].is_interleaved = checkpoint.is_interleaved;
        self.uses_queues = self.members.len() > 1 || checkpoint.is_interleaved;
    }

    pub fn verify_checkpoint(&mut self, deadline: Option<Instant>) -> Result<bool, Diagnostic> {
        for member in self.members.iter_mut().filter(|member| member.is_active) {
            if member.source.get_status().needs_verification && !member.source.verify_checkpoint(deadline)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn release_buffers(&mut self) {
        for member in &mut self.members {
            member.source.release_buffers();
            member.queue = RecordQueue::default();
        }
    }

    /// `inspect` also receives the kind of each segment.
    pub fn scan_prefix(
        &mut self,
        inspect: &mut dyn FnMut(&Prefix, &[SegmentKind]) -> ControlFlow<()>,
    ) -> Result<(), Diagnostic> {
        if !self.uses_queues {
            self.members[0].source.scan_prefix(&mut |prefix| {
                self.uses_queues = are_records_interleaved(prefix.batch.get_segments(0).iter().copied());
                if self.uses_queues { ControlFlow::Break(()) } else { inspect(prefix, &[SegmentKind::Template]) }
            })?;
            if !self.uses_queues {
                return Ok(());
            }
            self.members[0].read_records(0, Instant::now());
        }
        self.scan_queues(inspect)
    }

    fn scan_queues(
        &mut self,
        inspect: &mut dyn FnMut(&Prefix, &[SegmentKind]) -> ControlFlow<()>,
    ) -> Result<(), Diagnostic> {
        let has_one_template_file = self.members[1..].iter().all(|member| member.kind == SegmentKind::Index);
        loop {
            self.fill_queues((2 * self.count_queued_reads()).max(BATCH_READ_COUNT), Instant::now() + SCAN_TIMEOUT);
            let first_member = &mut self.members[0];
            first_member.is_interleaved =
                has_one_template_file && are_records_interleaved(first_member.queue.iter_records());

            let (mut batch, name_error) = self.join_queues(self.count_queued_reads());
            let size_limit = find_size_limit(&batch);
            batch.truncate_reads(size_limit.unwrap_or(usize::MAX));
            let error = name_error.or_else(|| self.find_file_error());
            let is_last = error.is_some() || size_limit.is_some() || self.is_exhausted();
            let kinds = Vec::from_iter(self.iter_segment_members().map(|member| member.kind));
            if inspect(&Prefix { batch, is_at_size_limit: size_limit.is_some(), is_last }, &kinds).is_break() {
                return Ok(());
            }
            if is_last {
                return error.map_or(Ok(()), Err);
            }
        }
    }

    pub fn read_batches(
        &mut self,
        limits: ReadLimits,
        consume: &mut (dyn FnMut(&ReadBatch) + Send),
    ) -> Result<(), Diagnostic> {
        if !self.uses_queues {
            return self.members[0].source.read_batches(limits, consume);
        }
        loop {
            let max_read_count = limits.max_read_count.saturating_sub(self.count_consumed_reads());
            let read_count = (self.count_queued_reads() as u64).min(max_read_count) as usize;
            let (batch, name_error) = self.join_queues(read_count);
            consume(&batch);
            name_error.map_or(Ok(()), Err)?;
            for member in self.members.iter_mut().filter(|member| member.is_active) {
                member.queue.discard_records(read_count * member.count_segments());
            }
            if read_count as u64 == max_read_count {
                return Ok(());
            }
            self.find_file_error().map_or(Ok(()), Err)?;
            if self.is_exhausted() || Instant::now() >= limits.deadline {
                return Ok(());
            }
            self.fill_queues(BATCH_READ_COUNT, limits.deadline);
        }
    }

    fn fill_queues(&mut self, read_count: usize, deadline: Instant) {
        let members = self.members.par_iter_mut().filter(|member| member.is_active);
        members.for_each(|member| member.fill_queue(read_count, deadline));
    }

    fn count_consumed_reads(&self) -> u64 {
        self.iter_active().next().map_or(0, |member| {
            (member.count_delivered_records() - member.queue.count_records() as u64) / member.count_segments() as u64
        })
    }

    /// Returns the error of a file whose queued reads can all be joined.
    fn find_file_error(&self) -> Option<Diagnostic> {
        self.iter_shortest().find_map(|member| member.error.clone())
    }

    /// Returns the first `read_count` queued reads. If the names of one differ, the batch ends before it, with an error.
    fn join_queues(&self, read_count: usize) -> (ReadBatch<'_>, Option<Diagnostic>) {
        let columns = Vec::from_iter(self.members.iter().flat_map(|member| member.build_columns(read_count)));
        let mut active_columns = self.iter_segment_members().zip(&columns).filter(|(member, _)| member.is_active);
        let first_mismatch = active_columns.next().and_then(|(member, column)| {
            let mismatches = active_columns.filter_map(|(other_member, other_column)| {
                let read_index = column.iter().zip(other_column).position(|(a, b)| !is_same_read(a, b))?;
                let error = SynchronizationError::MismatchedNames {
                    read_number: self.count_consumed_reads() + read_index as u64 + 1,
                    name: format_read_name(&column[read_index]),
                    other_path: other_member.display_name.clone(),
                    other_name: format_read_name(&other_column[read_index]),
                };
                Some((read_index, Diagnostic::from(error).in_file(&member.display_name)))
            });
            mismatches.min_by_key(|(read_index, _)| *read_index)
        });
        let mut batch = ReadBatch::new(columns);
        batch.truncate_reads(first_mismatch.as_ref().map_or(read_count, |(read_index, _)| *read_index));
        (batch, first_mismatch.map(|(_, error)| error))
    }

    pub fn build_truncation_error(&self) -> Diagnostic {
        let is_truncated = |member: &&Member| !member.source.get_status().is_at_boundary;
        let shortest = self.iter_shortest().next().unwrap_or(&self.members[0]);
        let longer = self.iter_active().find(|member| member.count_queued_reads() > shortest.count_queued_reads());
        let error = match (self.iter_shortest().find(is_truncated), longer) {
            (Some(member), _) => return member.source.build_truncation_error(),
            (None, Some(longer)) => SynchronizationError::MismatchedReadCounts {
                read_count: shortest.count_delivered_records() / shortest.count_segments() as u64,
                other_path: longer.display_name.clone(),
            },
            (None, None) => SynchronizationError::MissingMate { record_count: shortest.count_delivered_records() },
        };
        Diagnostic::from(error).in_file(&shortest.display_name)
    }
}

/// Returns the number of reads at which `batch` reaches `MAX_PREFIX_BYTES`.
fn find_size_limit(batch: &ReadBatch) -> Option<usize> {
    let mut byte_count = 0;
    let last_index = (0..batch.count_reads()).position(|read_index| {
        byte_count += batch.iter_read(read_index).map(|segment| segment.header.len() + segment.length).sum::<usize>();
        byte_count >= MAX_PREFIX_BYTES
    });
    last_index.map(|read_index| read_index + 1)
}

fn format_read_name(segment: &Segment) -> String {
    let name = segment.get_template_name();
    String::from_utf8_lossy(name.strip_prefix(b"@").unwrap_or(name)).into_owned()
}
