//! Counts one source incrementally: change detection, layout inference, matching and caching, in that order.

use std::ops::ControlFlow;
use std::time::Instant;

use super::accumulator::CountAccumulator;
use super::cache::{CacheEntry, CountCache};
use super::config::CountConfig;
use super::counted_source::CountedSource;
use super::counts::SourceCounts;
use super::read_layout::{HeaderRole, ReadLayout, infer_read_layout};
use super::source::{ReadLimits, SourceStatus};
use super::synchronized::SynchronizedSource;
use super::tracked_file::InputChange;
use crate::model::{Diagnostic, Fingerprint, PoolBarcodes, ReadFile, ReadState};

/// How much of a source is required.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CountGoal {
    /// Only the reads that determine the layout, for a mate that is not counted.
    Layout,
    AllReads,
}

/// A source and the results for the reads that it has delivered.
pub struct SourceCounter {
    source: SynchronizedSource,
    /// `None` unless the source is a pool.
    barcodes: Option<PoolBarcodes>,
    layout: ReadLayout,
    counts: SourceCounts,
    /// Stops reading until the input changes.
    error: Option<Diagnostic>,
    /// The goal of the last count, if its results have not been cached.
    unsaved_goal: Option<CountGoal>,
}

impl SourceCounter {
    pub fn new(source: SynchronizedSource, barcodes: Option<PoolBarcodes>, header_role: HeaderRole) -> Self {
        Self {
            source,
            barcodes,
            layout: ReadLayout { header_role, ..ReadLayout::default() },
            counts: SourceCounts::default(),
            error: None,
            unsaved_goal: None,
        }
    }

    pub fn get_status(&self) -> SourceStatus {
        self.source.get_status()
    }

    pub fn get_layout(&self) -> &ReadLayout {
        &self.layout
    }

    pub fn has_error(&self) -> bool {
        self.error.is_some()
    }

    /// Returns the results so far, for the sample or pool `name`.
    pub fn build_counted_source<'a>(&'a self, name: &'a str, state: ReadState) -> CountedSource<'a> {
        let (mut files, mut segment_indices) = (Vec::new(), 0..0);
        for member in self.source.get_members() {
            segment_indices = segment_indices.end..segment_indices.end + member.count_segments();
            files.push(ReadFile {
                path: member.display_name.clone(),
                state,
                size_bytes: member.source.get_status().size_bytes,
                read_count: 0,
                counts_checksum: Fingerprint::default(),
                layouts: self.layout.list_guide_layouts(|segment_index| segment_indices.contains(&segment_index)),
                setting_conflict: self.layout.find_setting_conflict(),
                skip_reason: (!member.is_active).then(|| "it holds neither a guide nor a barcode".to_owned()),
            });
        }
        let build_error = || self.error.clone().unwrap_or_else(|| self.source.build_truncation_error());
        CountedSource {
            name,
            barcodes: self.barcodes.as_ref(),
            layout: &self.layout,
            counts: &self.counts,
            state,
            files,
            error: (state == ReadState::Damaged).then(build_error),
            is_unused_mate: false,
        }
    }

    pub fn needs_verification(&self) -> bool {
        !self.has_error() && self.get_status().needs_verification
    }

    pub fn has_unread_bytes(&self) -> bool {
        let status = self.get_status();
        !self.has_error() && status.processed_bytes < status.size_bytes
    }

    /// Returns whether `config.read_limit` ends the count before the input does.
    pub fn is_at_read_limit(&self, config: &CountConfig) -> bool {
        self.layout.is_final && self.counts.get_read_count() >= config.read_limit
    }

    /// Returns whether `count_reads` can make progress toward `goal`.
    pub fn has_pending_work(&self, config: &CountConfig, goal: CountGoal) -> bool {
        let is_goal_reached = self.is_at_read_limit(config) || (goal == CountGoal::Layout && self.layout.is_final);
        self.needs_verification() || (self.has_unread_bytes() && !is_goal_reached)
    }

    /// Checks the input for changes, and returns whether there were any. If the current results no longer apply, they
    /// are replaced by cached ones or discarded.
    pub fn refresh_metadata(&mut self, config: &CountConfig, cache: &CountCache) -> bool {
        match self.source.detect_change() {
            Ok(InputChange::Unchanged) => false,
            Ok(change) => {
                let can_extend = self.layout.is_final || self.get_status().has_buffers;
                if self.has_error() || !are_results_reusable(change, can_extend) {
                    self.restore_entry(self.find_cached_entry(config, cache).unwrap_or_default());
                }
                true
            }
            Err(error) => {
                let is_new_error = self.error.as_ref() != Some(&error);
                self.restore_entry(CacheEntry::default());
                self.error = Some(error);
                is_new_error
            }
        }
    }

    fn compute_fingerprint(&self, config: &CountConfig) -> Fingerprint {
        let kinds = Vec::from_iter(self.source.get_members().iter().map(|member| member.kind));
        Fingerprint::from_hashable(&(config.compute_fingerprint(), kinds, &self.barcodes, self.layout.header_role))
    }

    fn deactivate_unused_files(&mut self) {
        if self.layout.is_final {
            self.source.deactivate_unused_files(|segment_index| self.layout.uses_segment(segment_index));
        }
    }

    fn find_cached_entry(&self, config: &CountConfig, cache: &CountCache) -> Option<CacheEntry> {
        cache.load_candidates(self.get_status().cache_key?, self.compute_fingerprint(config)).find(|entry| {
            are_results_reusable(self.source.compare_checkpoint(&entry.checkpoint), entry.layout.is_final)
        })
    }

    fn restore_entry(&mut self, entry: CacheEntry) {
        self.source.restore_checkpoint(&entry.checkpoint);
        self.layout = ReadLayout { header_role: self.layout.header_role, ..entry.layout };
        self.deactivate_unused_files();
        self.counts = entry.counts;
        self.error = None;
        self.unsaved_goal = None;
    }

    /// Reads toward `goal` until the available input ends or `deadline` passes. Layout inference ignores `deadline`.
    pub fn count_reads(&mut self, config: &CountConfig, goal: CountGoal, deadline: Instant) {
        if let Err(error) = self.try_count_reads(config, goal, deadline) {
            self.error = Some(error);
            self.source.release_buffers();
        }
        self.unsaved_goal = Some(goal);
    }

    fn try_count_reads(&mut self, config: &CountConfig, goal: CountGoal, deadline: Instant) -> Result<(), Diagnostic> {
        if self.needs_verification() {
            // A source without a final layout is small, and mate selection needs its result after one call.
            if !self.source.verify_checkpoint(self.layout.is_final.then_some(deadline))? {
                self.restore_entry(CacheEntry::default());
            }
            if self.needs_verification() || !self.has_unread_bytes() {
                return Ok(());
            }
        }
        if !self.layout.is_final {
            self.update_layout(config)?;
            self.deactivate_unused_files();
        }
        if self.layout.is_final {
            let deadline = if goal == CountGoal::AllReads { deadline } else { Instant::now() };
            self.consume_batches(config, deadline)?;
        }
        Ok(())
    }

    /// Infers the layout from the first reads, and discards the counts made with an earlier layout. If the input is too
    /// short for a final layout, counts it provisionally without consuming it, so that it can be counted again.
    fn update_layout(&mut self, config: &CountConfig) -> Result<(), Diagnostic> {
        self.counts = SourceCounts::default();
        let barcodes = self.barcodes.as_ref();
        self.source.scan_prefix(&mut |prefix, kinds| {
            let layout = infer_read_layout(&prefix.batch, kinds, barcodes, config);
            self.layout = ReadLayout { header_role: self.layout.header_role, ..layout };
            self.layout.is_final |= prefix.is_at_size_limit;
            if self.layout.is_final {
                return ControlFlow::Break(());
            }
            if prefix.is_last {
                let batch = prefix.batch.copy_first_reads(config.read_limit.try_into().unwrap_or(usize::MAX));
                CountAccumulator::new(&mut self.counts, &self.layout, barcodes, config).add_batch(&batch);
            }
            ControlFlow::Continue(())
        })
    }

    fn consume_batches(&mut self, config: &CountConfig, deadline: Instant) -> Result<(), Diagnostic> {
        let mut accumulator = CountAccumulator::new(&mut self.counts, &self.layout, self.barcodes.as_ref(), config);
        let limits = ReadLimits { deadline, pause_read_count: u64::MAX, max_read_count: config.read_limit };
        self.source.read_batches(limits, &mut |batch| accumulator.add_batch(batch))
    }

    /// Caches the results if the input has been read up to a boundary at its end. If `releases_buffers`, it then frees
    /// the source's buffers.
    pub fn save_checkpoint(&mut self, config: &CountConfig, cache: &CountCache, releases_buffers: bool) {
        let status = self.get_status();
        let Some(key) = status.cache_key else { return };
        if status.needs_verification || self.has_error() {
            return;
        }
        let checkpoint = self.source.get_checkpoint();
        if self.has_unread_bytes() {
            // With the layout alone, the next run does not have to read a mate that is not counted.
            if self.layout.is_final && self.unsaved_goal.take_if(|goal| *goal == CountGoal::Layout).is_some() {
                let (checkpoint, layout) = (checkpoint.rewind_to_start(), self.layout.clone());
                cache.store_entry(
                    key,
                    &CacheEntry { checkpoint, layout, counts: SourceCounts::default() },
                    self.compute_fingerprint(config),
                );
            }
        } else if status.is_at_boundary {
            if self.unsaved_goal.take().is_some() {
                let entry = CacheEntry { checkpoint, layout: self.layout.clone(), counts: self.counts.clone() };
                cache.store_entry(key, &entry, self.compute_fingerprint(config));
            }
            if releases_buffers {
                self.source.release_buffers();
            }
        }
    }
}

/// Returns whether earlier results may still apply after `change`. `can_extend` is false if the layout is provisional
/// and the first reads are not buffered: more input may change the layout, which requires counting those reads again.
fn are_results_reusable(change: InputChange, can_extend: bool) -> bool {
    match change {
        InputChange::Unchanged | InputChange::MetadataChanged => true,
        InputChange::Extended => can_extend,
        InputChange::Replaced => false,
    }
}
