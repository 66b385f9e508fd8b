//! The tables of read counts, in MAGeCK's layouts.

use std::sync::Arc;

use super::guide_columns::MAGECK_GUIDE;
use crate::model::{Guides, Project, SampleReads};
use crate::snapshot::Inputs;
use crate::stats::exploration::{CountSummary, NormalizedCounts};
use crate::stats::qc::DepletionTest;
use crate::view::table::{ColumnId, ColumnReader, Destination, ViewTable};

const GENE: ColumnReader<Arc<Guides>> =
    ColumnReader(ColumnId::Gene, |guides, guide| guides.targets.get_name_for_guide(guide).unwrap_or("NA").into());
const COUNT: ColumnReader<Arc<[f64]>> = ColumnReader(ColumnId::Count, |counts, guide| counts[guide].into());
const NORMALIZED_COUNT: ColumnReader<NormalizedCounts> =
    ColumnReader(ColumnId::NormalizedCount, |counts, guide| counts.get_count(guide).into());

/// Returns `count.txt` or, with one entry of `normalized_counts` per sample, `count_normalized.txt`.
#[must_use]
pub fn build_count_table(project: &Project, normalized_counts: Option<&[NormalizedCounts]>) -> ViewTable {
    let mut table = ViewTable::new(Destination::File, project.guides.len());
    table.add_columns(&project.guides, &[MAGECK_GUIDE, GENE]);
    for (index, sample) in project.samples.iter().enumerate() {
        if let Some(normalized_counts) = normalized_counts {
            table.add_qualified_columns(&sample.name, &normalized_counts[index], &[NORMALIZED_COUNT]);
        } else {
            table.add_qualified_columns(&sample.name, &sample.counts, &[COUNT]);
        }
    }
    table
}

/// One row of `pg_count.txt`.
pub struct GuidePairCounts {
    pub ids: String,
    pub genes: String,
    /// One per sample.
    pub counts: Vec<u64>,
}

/// Returns `pg_count.txt`.
#[must_use]
pub fn build_pair_table(samples: &[SampleReads], pairs: &Arc<[GuidePairCounts]>) -> ViewTable {
    const LABELS: [ColumnReader<Arc<[GuidePairCounts]>>; 2] = [
        ColumnReader(ColumnId::PairIds, |pairs, row| pairs[row].ids.as_str().into()),
        ColumnReader(ColumnId::PairGenes, |pairs, row| pairs[row].genes.as_str().into()),
    ];
    let mut table = ViewTable::new(Destination::File, pairs.len());
    table.add_columns(pairs, &LABELS);
    for (index, reads) in samples.iter().enumerate() {
        let counts = pairs.iter().map(|pair| pair.counts[index] as f64).collect();
        table.add_qualified_columns(&reads.sample_name, &counts, &[COUNT]);
    }
    table
}

/// One row of `countsummary.txt`.
struct SampleSummary {
    files: String,
    label: String,
    guide_count: u32,
    counts: CountSummary,
    depletion: DepletionTest,
}

const SUMMARY_COLUMNS: [ColumnReader<Arc<[SampleSummary]>>; 13] = [
    ColumnReader(ColumnId::SummaryFiles, |samples, row| samples[row].files.as_str().into()),
    ColumnReader(ColumnId::SummaryLabel, |samples, row| samples[row].label.as_str().into()),
    ColumnReader(ColumnId::SummaryReadCount, |samples, row| samples[row].counts.read_count.into()),
    ColumnReader(ColumnId::SummaryMappedCount, |samples, row| samples[row].counts.mapped_count.into()),
    ColumnReader(ColumnId::SummaryMappedFraction, |samples, row| samples[row].counts.mapped_fraction.into()),
    ColumnReader(ColumnId::SummaryGuideCount, |samples, row| samples[row].guide_count.into()),
    ColumnReader(ColumnId::SummaryZeroCount, |samples, row| samples[row].counts.zero_count.into()),
    ColumnReader(ColumnId::SummaryGini, |samples, row| samples[row].counts.gini_index.into()),
    ColumnReader(ColumnId::DepletionScore, |samples, row| samples[row].depletion.score.into()),
    ColumnReader(ColumnId::DepletionPValue, |samples, row| samples[row].depletion.p_value.into()),
    ColumnReader(ColumnId::DepletionPermutationPValue, |samples, row| samples[row].depletion.p_value.into()),
    ColumnReader(ColumnId::DepletionFdr, |samples, row| samples[row].depletion.fdr.into()),
    ColumnReader(ColumnId::DepletionGeneCount, |samples, row| (samples[row].depletion.gene_count as f64).into()),
];

/// Returns `countsummary.txt`. `depletion_tests` has one entry per sample, or none if there is no baseline sample.
#[must_use]
pub fn build_count_summary(inputs: &Inputs, depletion_tests: &[DepletionTest]) -> ViewTable {
    let mut summaries = Vec::new();
    for (index, sample) in inputs.project.samples.iter().enumerate() {
        summaries.push(SampleSummary {
            files: inputs.reads.get(index).map_or_else(|| sample.name.clone(), join_counted_paths),
            label: sample.name.clone(),
            guide_count: sample.counts.len() as u32,
            counts: inputs.summarize_counts(index),
            depletion: depletion_tests.get(index).copied().unwrap_or_default(),
        });
    }
    let mut table = ViewTable::new(Destination::File, summaries.len());
    table.add_columns(&summaries.into(), &SUMMARY_COLUMNS);
    table
}

fn join_counted_paths(reads: &SampleReads) -> String {
    let counted_files = reads.files.iter().filter(|file| file.skip_reason.is_none());
    counted_files.map(|file| file.path.as_str()).collect::<Vec<_>>().join(",")
}

/// Returns the unmatched sequences of all samples, by descending read count.
#[must_use]
pub fn build_unmatched_table(inputs: &Inputs) -> ViewTable {
    type SequenceCounts = Arc<[(String, u64)]>;
    const COLUMNS: [ColumnReader<SequenceCounts>; 2] = [
        ColumnReader(ColumnId::UnmatchedSequence, |sequences, row| sequences[row].0.as_str().into()),
        ColumnReader(ColumnId::ReadCount, |sequences, row| (sequences[row].1 as f64).into()),
    ];
    let merged_stats = inputs.merge_read_stats();
    let sequences = merged_stats.sort_unmatched_by_count();
    let mut table = ViewTable::new(Destination::File, sequences.len());
    table.add_columns(&sequences.into_iter().map(|(sequence, count)| (sequence.to_owned(), count)).collect(), &COLUMNS);
    table
}
