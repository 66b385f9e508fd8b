//! The quality control tables, with one row per sample.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::snapshot::{Inputs, Snapshot};
use crate::stats::qc::{QcStatus, Quality, SampleQuality};
use crate::view::figure::StyleRole;
use crate::view::key::{ItemKey, Subject};
use crate::view::table::{Cell, ColumnId, ColumnReader, Destination, ViewTable};

/// The number of bars in the rate chart.
const RATE_CHART_LENGTH: usize = 8;

/// The samples of inputs that have quality metrics.
#[derive(Clone)]
struct SampleRows {
    inputs: Arc<Inputs>,
    quality: Arc<Quality>,
}

impl SampleRows {
    fn new(inputs: &Arc<Inputs>) -> Option<Self> {
        Some(Self { inputs: Arc::clone(inputs), quality: inputs.quality.clone()? })
    }

    fn get_name(&self, row: usize) -> &str {
        &self.inputs.project.samples[row].name
    }

    fn get_quality(&self, row: usize) -> &SampleQuality {
        &self.quality.samples[row]
    }

    fn is_excluded(&self, row: usize) -> bool {
        self.inputs.project.exclusions.is_sample_excluded[row]
    }

    fn is_excluded_by_qc(&self, row: usize) -> bool {
        self.inputs.project.exclusions.find_failure(self.get_name(row)).is_some()
    }

    fn get_style(&self, row: usize) -> StyleRole {
        match self.get_quality(row).verdict.status {
            _ if self.is_excluded_by_qc(row) => StyleRole::Error,
            _ if self.is_excluded(row) => StyleRole::Excluded,
            QcStatus::Good | QcStatus::Pending => StyleRole::Plain,
            status => get_status_style(status),
        }
    }

    /// Returns the QC status and whether the sample is used: `ok`, `excluded`, `FAIL, excluded` or `FAIL, kept`.
    fn get_status_label(&self, row: usize) -> &'static str {
        match self.get_quality(row).verdict.status {
            _ if self.is_excluded_by_qc(row) => "FAIL, excluded",
            _ if self.is_excluded(row) => "excluded",
            QcStatus::Failure => "FAIL, kept",
            status => status.get_label(),
        }
    }
}

/// Returns the style of text that reports `status`.
#[must_use]
pub fn get_status_style(status: QcStatus) -> StyleRole {
    match status {
        QcStatus::Good => StyleRole::Good,
        QcStatus::Pending => StyleRole::Faint,
        QcStatus::Warning => StyleRole::Warning,
        QcStatus::Failure => StyleRole::Error,
    }
}

type SampleColumn = ColumnReader<SampleRows>;
type ReadRates = BTreeMap<String, Vec<f32>>;

const SAMPLE: SampleColumn = ColumnReader(ColumnId::Sample, |samples, row| samples.get_name(row).into());
const ROLE: SampleColumn =
    ColumnReader(ColumnId::Role, |samples, row| samples.get_quality(row).role.format_label().into());
const READ_STATE: SampleColumn = ColumnReader(ColumnId::ReadState, |samples, row| {
    samples.inputs.reads.get(row).map_or("complete", |reads| reads.state.get_label()).into()
});
const READ_COUNT: SampleColumn =
    ColumnReader(ColumnId::ReadCount, |samples, row| match samples.inputs.reads.get(row) {
        Some(reads) => (reads.stats.mapping_counts.count_total() as f64).into(),
        None => samples.inputs.project.samples[row].total_count.round().into(),
    });
const MAPPED_FRACTION: SampleColumn = ColumnReader(ColumnId::MappedFraction, |samples, row| {
    samples.inputs.reads.get(row).map_or(f64::NAN, |reads| reads.stats.mapping_counts.compute_mapped_fraction()).into()
});
const RECOMBINATION_RATE: SampleColumn = ColumnReader(ColumnId::RecombinationRate, |samples, row| {
    samples
        .inputs
        .reads
        .get(row)
        .map_or(f64::NAN, |reads| reads.stats.mapping_counts.compute_recombination_rate())
        .into()
});
const METRIC_COLUMNS: [SampleColumn; 5] = [
    ColumnReader(ColumnId::Depth, |samples, row| samples.get_quality(row).metrics.depth.into()),
    ColumnReader(ColumnId::ZeroFraction, |samples, row| samples.get_quality(row).metrics.zero_fraction.into()),
    ColumnReader(ColumnId::Gini, |samples, row| samples.get_quality(row).metrics.gini.into()),
    ColumnReader(ColumnId::Skew, |samples, row| samples.get_quality(row).metrics.skew.into()),
    ColumnReader(ColumnId::ReplicateCorrelation, |samples, row| samples.get_quality(row).replicate_correlation.into()),
];
const VERDICT: SampleColumn = ColumnReader(ColumnId::Verdict, |samples, row| {
    format!("{}: {}", samples.get_status_label(row), samples.get_quality(row).verdict.finding).into()
});
/// The parts of [`VERDICT`], as separate columns for a file.
const VERDICT_PARTS: [SampleColumn; 4] = [
    ColumnReader(ColumnId::QcStatus, |samples, row| {
        samples.get_quality(row).verdict.status.get_label().to_lowercase().into()
    }),
    ColumnReader(ColumnId::QcFinding, |samples, row| samples.get_quality(row).verdict.finding.to_string().into()),
    ColumnReader(ColumnId::Excluded, |samples, row| samples.is_excluded(row).into()),
    ColumnReader(ColumnId::ExcludedByQc, |samples, row| samples.is_excluded_by_qc(row).into()),
];
const RATE_CHART: ColumnReader<(SampleRows, ReadRates)> =
    ColumnReader(ColumnId::RateChart, |(samples, all_rates), row| {
        let rates = all_rates.get(samples.get_name(row)).map_or_default(Vec::as_slice);
        let recent_rates = &rates[rates.len().saturating_sub(RATE_CHART_LENGTH)..];
        let padding = std::iter::repeat_n(0.0, RATE_CHART_LENGTH - recent_rates.len());
        Cell::Values(padding.chain(recent_rates.iter().copied()).collect())
    });

/// Returns the samples of the newest inputs, or `None` if they have no quality metrics.
#[must_use]
pub fn build_display_table(snapshot: &Snapshot) -> Option<ViewTable> {
    let samples = SampleRows::new(snapshot.inputs.as_ref()?)?;
    let has_read_files = !samples.inputs.reads.is_empty();
    let mut table = ViewTable::new(Destination::Display, samples.inputs.project.samples.len());
    table.set_row_key(&samples, |samples, row| ItemKey::new(Subject::Sample, samples.get_name(row), row));
    table.set_row_style(&samples, SampleRows::get_style);
    table.add_columns(&samples, &[SAMPLE, VERDICT]);
    if has_read_files {
        table.add_columns(&samples, &[READ_STATE]);
    }
    table.add_columns(&samples, &[READ_COUNT]);
    if snapshot.read_rates.values().any(|rates| !rates.is_empty()) {
        table.add_columns(&(samples.clone(), snapshot.read_rates.clone()), &[RATE_CHART]);
    }
    if has_read_files {
        table.add_columns(&samples, &[MAPPED_FRACTION]);
    }
    if samples.inputs.has_construct_reads() {
        table.add_columns(&samples, &[RECOMBINATION_RATE]);
    }
    table.add_columns(&samples, &METRIC_COLUMNS);
    table.add_columns(&samples, &[ROLE]);
    Some(table)
}

/// Returns `qc.tsv`, or `None` if `inputs` have no quality metrics.
#[must_use]
pub fn build_export_table(inputs: &Arc<Inputs>) -> Option<ViewTable> {
    let samples = SampleRows::new(inputs)?;
    let mut table = ViewTable::new(Destination::File, inputs.project.samples.len());
    table.add_columns(&samples, &[SAMPLE, ROLE, READ_STATE, READ_COUNT, MAPPED_FRACTION]);
    table.add_columns(&samples, &METRIC_COLUMNS);
    table.add_columns(&samples, &VERDICT_PARTS);
    if inputs.has_construct_reads() {
        table.add_columns(&samples, &[RECOMBINATION_RATE]);
    }
    Some(table)
}
