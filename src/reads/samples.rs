//! Sums the counts of sources into samples, so that no read is counted twice.

use std::path::Path;

use indexmap::IndexMap;

use super::alignment::strip_kit_name;
use super::config::CountConfig;
use super::counted_source::CountedSource;
use super::counts::SampleCounts;
use super::pools::summarize_pools;
use super::trim_notice::report_library_trim;
use crate::model::text::quote_value;
use crate::model::{
    Diagnostic, Diagnostics, Fingerprint, OTHER_PROJECTS_SAMPLE, PoolReads, ReadFile, ReadFormat, ReadState, ReadStats,
    Sample, SampleReads, SequencingRun, Severity,
};

/// The number of a sample's largest files with which other files are compared. A batch directory holds thousands of
/// files, and a file that contains another is among the largest.
const MAX_COMPARED_FILES: usize = 32;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum DuplicateReadsWarning {
    #[error("its reads are also in {}, so it is not counted", quote_value(containing_path))]
    #[diagnostic(code(reads::duplicate_file), severity(Warning), help("Remove one of the two files"))]
    WithinSample { containing_path: String },
    #[error(
        "it has the same reads as {}, which belongs to sample {}",
        quote_value(other_path),
        quote_value(other_sample)
    )]
    #[diagnostic(
        code(reads::duplicate_sample),
        severity(Warning),
        help("Remove the copy: the two samples are not independent")
    )]
    AcrossSamples { other_path: String, other_sample: String },
}

/// The counts of every sample at one moment.
#[derive(Debug, Default)]
pub struct CountResult {
    /// The count of each guide, per sample.
    pub samples: Vec<Sample>,
    /// The files and read statistics of each entry of `samples`.
    pub reads: Vec<SampleReads>,
    /// The undetermined reads of each multiplexed input.
    pub pools: Vec<PoolReads>,
    /// The progress of each run folder.
    pub runs: Vec<SequencingRun>,
    /// Damaged and duplicated files.
    pub diagnostics: Diagnostics,
}

impl CountResult {
    /// Returns a fingerprint of the counts and of the files' states.
    pub fn compute_fingerprint(&self) -> Fingerprint {
        let states: Vec<_> = self
            .reads
            .iter()
            .map(|reads| (&reads.sample_name, reads.state, reads.stats.mapping_counts, &reads.files))
            .collect();
        let sample_fingerprints: Vec<_> = self.samples.iter().map(|sample| sample.fingerprint).collect();
        let runs = Vec::from_iter(self.runs.iter().map(SequencingRun::compute_fingerprint));
        Fingerprint::from_debug(&(states, sample_fingerprints, &self.pools, runs))
    }
}

/// The reads of one sample in one source.
struct SamplePart<'a> {
    source: &'a CountedSource<'a>,
    counts: &'a SampleCounts,
    /// Why the reads are not added to the sample.
    skip_reason: Option<String>,
}

impl<'a> SamplePart<'a> {
    fn get_path(&self) -> &'a str {
        &self.source.files[0].path
    }

    fn iter_files(&self) -> impl Iterator<Item = ReadFile> {
        let counts_checksum = Fingerprint::from_hashable(&self.counts.sequence_counts.list_nonzero());
        self.source.files.iter().map(move |file| ReadFile {
            read_count: self.counts.get_read_count(),
            counts_checksum,
            skip_reason: self.skip_reason.clone().or_else(|| file.skip_reason.clone()),
            ..file.clone()
        })
    }
}

/// Groups the reads of `sources` by sample and sums their counts. `expected_samples` come first, even without a source.
pub fn combine_sources(sources: &[CountedSource], expected_samples: &[String], config: &CountConfig) -> CountResult {
    let empty_counts = SampleCounts::default();
    let mut parts_by_sample: IndexMap<String, Vec<SamplePart>> =
        expected_samples.iter().map(|name| (name.clone(), Vec::new())).collect();
    let split_sources = sources.iter().filter(|source| source.is_split_by_barcode_names(expected_samples));
    let has_several_pools = split_sources.map(|source| source.name).collect::<foldhash::HashSet<_>>().len() > 1;
    for source in sources.iter().filter(|source| !source.is_unassigned()) {
        let samples = list_samples(source, expected_samples, has_several_pools).into_iter();
        for (sample_name, sample_index) in samples.filter(|(name, _)| name != OTHER_PROJECTS_SAMPLE) {
            let counts = source.counts.samples.get(sample_index).unwrap_or(&empty_counts);
            let skip_reason = source.is_unused_mate.then(|| "the guide is read from its mate".to_owned());
            parts_by_sample.entry(sample_name).or_default().push(SamplePart { source, counts, skip_reason });
        }
    }
    let mut result = CountResult::default();
    remove_copied_samples(&mut parts_by_sample, expected_samples.len(), &mut result.diagnostics);
    skip_duplicate_parts(&mut parts_by_sample, &mut result.diagnostics);
    for source in sources {
        // No count depends on unassigned reads.
        let select_severity =
            |error: &Diagnostic| if source.is_unassigned() { Severity::Warning } else { error.severity };
        result
            .diagnostics
            .extend(source.error.clone().map(|error| Diagnostic { severity: select_severity(&error), ..error }));
    }
    result.pools = summarize_pools(sources, expected_samples, &mut result.diagnostics);
    for (sample_name, parts) in parts_by_sample {
        let (sequence_counts, stats) = sum_counts(&parts, config.get_sequence_count());
        result.samples.push(Sample::new(&sample_name, config.expand_to_guides(&sequence_counts)));
        result.reads.push(SampleReads {
            sample_name,
            state: parts.iter().map(|part| part.source.state).max().unwrap_or(ReadState::Waiting),
            files: parts.iter().flat_map(SamplePart::iter_files).collect(),
            stats,
        });
    }
    result.diagnostics.extend(report_library_trim(&result.reads));
    result
}

/// Returns the name and the index in `source.counts.samples` of each part of a sample. If `has_several_pools`, a barcode
/// name is prefixed with its pool's name, unless it is among `expected_samples`.
fn list_samples(source: &CountedSource, expected_samples: &[String], has_several_pools: bool) -> Vec<(String, usize)> {
    if let Some(barcodes) = source.barcodes {
        return barcodes.list_sample_names().into_iter().map(str::to_owned).zip(0..).collect();
    }
    let barcode_names = source.counts.barcode_names.iter().map(|name| strip_kit_name(name).to_owned());
    if source.is_split_by_barcode_names(expected_samples) {
        let qualify_name = |name: String| {
            if has_several_pools && !expected_samples.contains(&name) {
                format!("{}_{name}", source.name)
            } else {
                name
            }
        };
        let mut samples = Vec::from_iter(barcode_names.map(qualify_name).zip(1..));
        samples.sort();
        return samples;
    }
    let has_only_named_reads = barcode_names.len() > 0 && source.counts.samples[0].get_read_count() == 0;
    (usize::from(has_only_named_reads)..=barcode_names.len()).map(|index| (source.name.to_owned(), index)).collect()
}

/// Removes each sample after the first `expected_count` that only repeats another's reads: as a file of the same name in
/// another directory, or as the alignment of a FASTQ file.
fn remove_copied_samples(
    parts_by_sample: &mut IndexMap<String, Vec<SamplePart>>,
    expected_count: usize,
    diagnostics: &mut Diagnostics,
) {
    fn describe_part<'a>(part: &SamplePart<'a>) -> (&'a Path, bool, &'a SampleCounts) {
        let path = Path::new(part.get_path());
        (path, ReadFormat::from_path(path).is_alignment(), part.counts)
    }
    let describe_parts = |parts: &Vec<_>| {
        let counted_parts = parts.iter().filter(|part: &&SamplePart| part.skip_reason.is_none());
        Vec::from_iter(counted_parts.take(MAX_COMPARED_FILES + 1).map(describe_part))
    };
    let mut files_by_sample = Vec::from_iter(parts_by_sample.values().map(describe_parts));
    for sample_index in (expected_count..files_by_sample.len()).rev() {
        let files = files_by_sample.remove(sample_index);
        let find_original = |&(path, is_alignment, counts): &(&Path, bool, &SampleCounts)| {
            let (original_path, ..) =
                files_by_sample.iter().flatten().find(|(other_path, is_other_alignment, other)| {
                    let has_same_name = path != *other_path && path.file_name() == other_path.file_name();
                    (has_same_name || (is_alignment && !is_other_alignment)) && counts.is_contained_in(other)
                })?;
            let warning = DuplicateReadsWarning::WithinSample { containing_path: original_path.display().to_string() };
            Some(Diagnostic::from(warning).in_file(&path.to_string_lossy()))
        };
        let is_comparable = (1..=MAX_COMPARED_FILES).contains(&files.len());
        if is_comparable && let Some(warnings) = files.iter().map(find_original).collect::<Option<Vec<_>>>() {
            diagnostics.extend(warnings);
            parts_by_sample.shift_remove_index(sample_index);
        } else {
            files_by_sample.insert(sample_index, files);
        }
    }
}

/// Returns the count of each library sequence, and the read statistics, over the `parts` that are not skipped.
fn sum_counts(parts: &[SamplePart], sequence_count: usize) -> (Vec<u64>, ReadStats) {
    let (mut sequence_counts, mut stats) = (vec![0; sequence_count], ReadStats::default());
    for part in parts.iter().filter(|part| part.skip_reason.is_none()) {
        for (sequence_index, read_count) in part.counts.sequence_counts.iter_addends() {
            sequence_counts[sequence_index as usize] += read_count;
        }
        stats.merge_from(&part.counts.stats);
    }
    (sequence_counts, stats)
}

/// A part with which smaller parts, and the parts of later samples, are compared.
struct ReferencePart<'a> {
    sample_name: &'a str,
    path: &'a str,
    counts: &'a SampleCounts,
}

/// Skips each part whose reads are in a larger part of its sample, such as a lane beside the merged lanes or a repeated
/// conversion. Only warns of files that are duplicated across samples.
fn skip_duplicate_parts(parts_by_sample: &mut IndexMap<String, Vec<SamplePart>>, diagnostics: &mut Diagnostics) {
    let mut other_references: Vec<ReferencePart> = Vec::new();
    let mut reported_paths = foldhash::HashSet::default();
    for (sample_name, parts) in parts_by_sample {
        let mut largest_first = Vec::from_iter(parts.iter_mut().filter(|part| part.skip_reason.is_none()));
        largest_first.sort_by_key(|part| std::cmp::Reverse(part.counts.get_read_count()));
        let mut references: Vec<ReferencePart> = Vec::new();
        for part in largest_first {
            let (path, counts) = (part.get_path(), part.counts);
            if let Some(reference) = references.iter().find(|reference| counts.is_contained_in(reference.counts)) {
                // A duplicated pool is reported once, not for each of its samples.
                if reported_paths.insert(path) {
                    let warning = DuplicateReadsWarning::WithinSample { containing_path: reference.path.to_owned() };
                    diagnostics.push(Diagnostic::from(warning).in_file(path));
                }
                part.skip_reason = Some(format!("its reads are also in {}", quote_value(reference.path)));
            } else if references.len() < MAX_COMPARED_FILES {
                let has_same_reads = |other: &&ReferencePart| {
                    counts.is_contained_in(other.counts) || other.counts.is_contained_in(counts)
                };
                // Barcodes assign each read of a pool to one sample.
                let candidates = if part.source.barcodes.is_some() { &[] } else { other_references.as_slice() };
                if let Some(other) = candidates.iter().find(has_same_reads) {
                    let (other_path, other_sample) = (other.path.to_owned(), other.sample_name.to_owned());
                    let warning = DuplicateReadsWarning::AcrossSamples { other_path, other_sample };
                    diagnostics.push(Diagnostic::from(warning).in_file(path));
                }
                references.push(ReferencePart { sample_name, path, counts });
            }
        }
        other_references.append(&mut references);
    }
}
