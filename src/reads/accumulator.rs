//! Demultiplexes, matches and counts batches of reads, for every kind of source.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::alignment::find_barcode_name;
use super::batch::{ReadBatch, Segment};
use super::config::CountConfig;
use super::counts::{SampleCounts, SourceCounts};
use super::demultiplexing::{Demultiplexer, parse_header_barcode};
use super::matching::{MatchKind, MatchOutcome};
use super::read_layout::{HeaderRole, ReadLayout};
use super::read_matcher::{MatchDetail, ReadMatcher};
use crate::model::{PoolBarcodes, ReadStats};

/// The size of the histogram of guide offsets. Its last bin also holds all larger offsets.
const OFFSET_BIN_COUNT: usize = 300;
/// The number of cycles for which base quality is recorded.
const MAX_QUALITY_CYCLES: usize = 300;
/// Base quality is sampled from one in this many reads of a sample.
const QUALITY_STRIDE: u64 = 128;
/// The character that encodes a Phred score of 0.
const PHRED_OFFSET: u8 = b'!';
/// Only the reads of this many library sequences are hashed into the sketch, which suffices to identify a file.
const SKETCHED_SEQUENCE_COUNT: u32 = 4000;
/// The samples of a pool share `max_unmatched_reads`, but each records at least this many unmatched reads.
const MIN_UNMATCHED_READS_PER_SAMPLE: u64 = 200;
const READS_PER_TASK: usize = 256;
/// How many reads ahead a sequence's counter is prefetched.
const PREFETCH_DISTANCE: usize = 16;

/// Adds reads to a [`SourceCounts`].
pub struct CountAccumulator<'a> {
    counts: &'a mut SourceCounts,
    matcher: ReadMatcher<'a>,
    /// `None` unless the source is a pool.
    demultiplexer: Option<Demultiplexer>,
    /// One per entry of `counts.samples`.
    sampling_states: Vec<SamplingState>,
    header_role: HeaderRole,
    sequence_count: usize,
    /// The number of unmatched sequences that are recorded per sample.
    unmatched_capacity: u64,
}

/// Determines which reads of a sample have their qualities and unmatched sequences recorded.
struct SamplingState {
    read_count: u64,
    remaining_unmatched_capacity: u64,
}

impl<'a> CountAccumulator<'a> {
    /// `layout` must be the result of `infer_read_layout` for the same `barcodes` and `config`.
    pub fn new(
        counts: &'a mut SourceCounts,
        layout: &'a ReadLayout,
        barcodes: Option<&PoolBarcodes>,
        config: &'a CountConfig,
    ) -> Self {
        let entry_count =
            barcodes.map_or(1 + counts.barcode_names.len(), |barcodes| barcodes.list_sample_names().len() + 1);
        let unmatched_capacity = (config.max_unmatched_reads / barcodes.map_or(1, |_| entry_count as u64))
            .max(MIN_UNMATCHED_READS_PER_SAMPLE.min(config.max_unmatched_reads));
        counts.samples.resize_with(entry_count, SampleCounts::default);
        let mut accumulator = Self {
            matcher: ReadMatcher::new(layout, config),
            demultiplexer: barcodes.map(|barcodes| Demultiplexer::new(barcodes, layout.barcodes)),
            sampling_states: Vec::new(),
            header_role: layout.header_role,
            sequence_count: config.get_sequence_count(),
            unmatched_capacity,
            counts,
        };
        accumulator.prepare_new_samples();
        accumulator
    }

    /// Allocates the counters and the sampling state of each sample that has none.
    fn prepare_new_samples(&mut self) {
        for sample in &mut self.counts.samples[self.sampling_states.len()..] {
            sample.sequence_counts.allocate_counters(self.sequence_count);
            sample.stats.mapped_counts_by_offset.resize(OFFSET_BIN_COUNT, 0);
            let recorded_count = sample.stats.unmatched_counts.values().sum();
            self.sampling_states.push(SamplingState {
                read_count: sample.get_read_count(),
                remaining_unmatched_capacity: self.unmatched_capacity.saturating_sub(recorded_count),
            });
        }
    }

    /// Sets the sample index of each read that has a barcode name, and adds a sample for each new name.
    fn assign_barcode_names(&mut self, segments: &[Segment], sample_indices: &mut [u32]) {
        for (segment, sample_index) in segments.iter().zip(sample_indices) {
            let Some(name) = find_barcode_name(segment.header) else { continue };
            let SourceCounts { barcode_names, samples, .. } = &mut *self.counts;
            let name_index = barcode_names.iter().position(|other| other.as_bytes() == name).unwrap_or_else(|| {
                barcode_names.push(String::from_utf8_lossy(name).into_owned());
                samples.push(SampleCounts::default());
                barcode_names.len() - 1
            });
            *sample_index = 1 + name_index as u32;
        }
        self.prepare_new_samples();
    }

    /// Records the number and the indexes of reads that belong to no sample, without matching them.
    fn add_unassigned_reads(&mut self, segments: &[Segment]) {
        self.counts.samples[0].stats.mapping_counts.no_guide += segments.len() as u64;
        for segment in segments {
            self.counts.unknown_indexes.record_read(|| parse_header_barcode(segment.header));
        }
    }

    /// Counts each read of `batch` once. Matching is split into tasks, so a thread that has finished decoding joins in.
    pub fn add_batch(&mut self, batch: &ReadBatch) {
        if self.header_role == HeaderRole::UnknownIndex {
            return self.add_unassigned_reads(batch.get_segments(0));
        }
        let read_count = batch.count_reads();
        let mut outcomes = vec![MatchOutcome::TooShort; read_count];
        let mut details = vec![self.matcher.get_default_detail(); read_count];
        let mut sample_indices = vec![0; read_count];
        if self.header_role == HeaderRole::BarcodeName {
            self.assign_barcode_names(batch.get_segments(0), &mut sample_indices);
        }
        let undetermined_index = self.counts.samples.len() as u32 - 1;
        let tasks = (
            outcomes.par_chunks_mut(READS_PER_TASK),
            details.par_chunks_mut(READS_PER_TASK),
            sample_indices.par_chunks_mut(READS_PER_TASK),
        );
        tasks.into_par_iter().enumerate().with_max_len(1).for_each(|(task_index, (outcomes, details, samples))| {
            let start = task_index * READS_PER_TASK;
            self.matcher.match_reads(batch, start, outcomes, details);
            if let Some(demultiplexer) = &self.demultiplexer {
                dispatch!(Level::new(), _ => for (read_index, sample_index) in (start..).zip(samples) {
                    *sample_index = demultiplexer.find_sample(batch, read_index).unwrap_or(undetermined_index);
                });
            }
        });

        for (read_index, pair) in self.matcher.match_guide_pairs(batch, &outcomes) {
            *self.counts.samples[sample_indices[read_index] as usize].stats.pair_counts.entry(pair).or_default() += 1;
        }
        let max_guide_length = self.matcher.get_max_guide_length();
        for read_index in 0..read_count {
            if let Some(&MatchOutcome::Mapped { sequence_index, .. }) = outcomes.get(read_index + PREFETCH_DISTANCE) {
                let sample = &self.counts.samples[sample_indices[read_index + PREFETCH_DISTANCE] as usize];
                sample.sequence_counts.prefetch_counter(sequence_index);
            }
            let (sample_index, detail) = (sample_indices[read_index] as usize, details[read_index]);
            let segment = &batch.get_segments(detail.segment_index.into())[read_index];
            let (sample, state) = (&mut self.counts.samples[sample_index], &mut self.sampling_states[sample_index]);
            if state.read_count.is_multiple_of(QUALITY_STRIDE) {
                record_qualities(&mut sample.stats, segment);
            }
            state.read_count += 1;
            if let Some(offset) = record_outcome(sample, segment, outcomes[read_index], detail)
                && state.remaining_unmatched_capacity > 0
            {
                state.remaining_unmatched_capacity -= 1;
                record_unmatched_sequence(&mut sample.stats, segment, offset, max_guide_length);
            }
        }
        if let Some(demultiplexer) = &self.demultiplexer {
            for read_index in (0..read_count).filter(|&read_index| sample_indices[read_index] == undetermined_index) {
                self.counts.unknown_indexes.record_read(|| demultiplexer.extract_barcode(batch, read_index));
            }
        }
    }
}

impl Drop for CountAccumulator<'_> {
    fn drop(&mut self) {
        for sample in &mut self.counts.samples {
            sample.sequence_counts.shrink_counters(sample.stats.mapping_counts.count_mapped());
        }
    }
}

fn record_qualities(stats: &mut ReadStats, segment: &Segment) {
    let sums = &mut stats.quality_sums_by_cycle;
    sums.resize(sums.len().max(segment.length.min(MAX_QUALITY_CYCLES)), [0; 2]);
    for ([score_sum, score_count], character) in sums.iter_mut().zip(segment.qualities) {
        *score_sum += u64::from(character.saturating_sub(PHRED_OFFSET));
        *score_count += 1;
    }
}

/// Returns the offset of the read's unmatched sequence, if it has one.
#[inline(always)]
fn record_outcome(
    sample: &mut SampleCounts,
    segment: &Segment,
    outcome: MatchOutcome,
    detail: MatchDetail,
) -> Option<usize> {
    let mapping_counts = &mut sample.stats.mapping_counts;
    match outcome {
        MatchOutcome::Mapped { sequence_index, offset, kind } => {
            mapping_counts.exact += u64::from(kind == MatchKind::Exact);
            mapping_counts.one_mismatch += u64::from(kind == MatchKind::OneMismatch);
            mapping_counts.one_indel += u64::from(kind == MatchKind::OneIndel);
            sample.sequence_counts.increment_count(sequence_index);
            sample.stats.mapped_counts_by_offset[offset.min(OFFSET_BIN_COUNT - 1)] += 1;
            // Without a name, a read does not identify its source.
            if sequence_index < SKETCHED_SEQUENCE_COUNT && !segment.header.is_empty() {
                sample.insert_hash(xxh3_64_with_seed(segment.get_template_name(), sequence_index.into()));
            }
        }
        _ if detail.is_recombined => mapping_counts.recombined += 1,
        MatchOutcome::Ambiguous => mapping_counts.ambiguous += 1,
        MatchOutcome::TooShort => mapping_counts.too_short += 1,
        MatchOutcome::UnknownGuide { offset } => {
            mapping_counts.unknown_guide += 1;
            return Some(offset);
        }
        MatchOutcome::NoGuide { offset } => {
            mapping_counts.no_guide += 1;
            return Some(offset);
        }
    }
    None
}

fn record_unmatched_sequence(stats: &mut ReadStats, segment: &Segment, offset: usize, guide_length: usize) {
    let bases = &segment.get_bases()[offset..segment.length.min(offset + guide_length)];
    *stats.unmatched_counts.entry(String::from_utf8_lossy(bases).to_ascii_uppercase()).or_default() += 1;
}
