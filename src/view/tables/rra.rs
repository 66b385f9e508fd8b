//! The tables of robust rank aggregation, in the layouts of `mageck test`.

use std::borrow::Cow;
use std::sync::Arc;

use crate::model::{Guides, Sample};
use crate::snapshot::{Analysis, ContrastResults, Method, TargetScores};
use crate::stats::rra::{Comparison, Direction, DirectionResult, GeneResults, GuideResult};
use crate::view::table::{Cell, ColumnId, ColumnReader, Destination, ViewTable};

/// The gene that MAGeCK's files give to a guide without one.
const MISSING_GENE: &str = "NA";

type DirectionSource = (Arc<GeneResults>, Direction);

const SCORE: ColumnReader<DirectionSource> =
    ColumnReader(ColumnId::RraScore, |source, gene| read_direction(source, gene, |result| result.score));
const DIRECTION_COLUMNS: [ColumnReader<DirectionSource>; 6] = [
    SCORE,
    ColumnReader(ColumnId::RraPValue, |source, gene| read_direction(source, gene, |result| result.p_value)),
    ColumnReader(ColumnId::RraFdr, |source, gene| read_direction(source, gene, |result| result.fdr)),
    ColumnReader(ColumnId::RraRank, |source, gene| read_direction(source, gene, |result| result.rank.into())),
    ColumnReader(ColumnId::RraGoodGuideCount, |source, gene| {
        read_direction(source, gene, |result| result.good_guide_count.into())
    }),
    ColumnReader(ColumnId::RraFoldChange, |source, gene| {
        read_direction(source, gene, |result| result.log2_fold_change)
    }),
];

fn read_direction(source: &DirectionSource, gene: usize, get_value: fn(&DirectionResult) -> f64) -> Cell<'static> {
    let (results, direction) = source;
    results[gene].as_ref().map_or(f64::NAN, |result| get_value(result.get_direction(*direction))).into()
}

/// Appends the scores and the two-sided FDR of `contrast` to a table of genes, if it compares two groups.
pub(super) fn add_display_columns(table: &mut ViewTable, contrast: &ContrastResults) {
    const FDR: ColumnReader<TargetScores> =
        ColumnReader(ColumnId::RraTwoSidedFdr, |scores, gene| scores.get_fdr(gene).into());
    let (Some(results), Some(scores)) = (contrast.compute_rra_results(), contrast.get_target_scores(Method::Rra))
    else {
        return;
    };
    for direction in Direction::ALL {
        table.add_qualified_columns(direction.get_label(), &(Arc::clone(&results), direction), &[SCORE]);
    }
    table.add_columns(&scores, &[FDR]);
}

/// Returns `gene_summary.txt`, with a row for each gene that any of `comparisons` tests. Each comparison has a prefix
/// for its column names. The rows are sorted by the first comparison's rank in `sort_direction`.
#[must_use]
pub fn build_gene_summary(
    guides: &Arc<Guides>,
    comparisons: &[(String, Arc<GeneResults>)],
    sort_direction: Direction,
) -> ViewTable {
    const GENE: ColumnReader<Arc<Guides>> =
        ColumnReader(ColumnId::RraGene, |guides, gene| guides.targets.names[gene].into());
    const GUIDE_COUNT: ColumnReader<Vec<u32>> =
        ColumnReader(ColumnId::RraGuideCount, |counts, gene| counts[gene].into());

    let count_guides =
        |gene: usize| comparisons.iter().find_map(|(_, results)| results[gene]).map_or(0, |result| result.guide_count);
    let guide_counts: Vec<u32> = (0..guides.targets.len()).map(count_guides).collect();
    let mut table = ViewTable::new(Destination::File, guide_counts.len());
    table.retain_rows(|gene| guide_counts[gene] > 0);
    table.rows.sort_by_cached_key(|&gene| {
        let result = comparisons[0].1[gene as usize];
        result.map_or(u32::MAX, |result| result.get_direction(sort_direction).rank)
    });
    table.add_columns(guides, &[GENE]);
    table.add_columns(&guide_counts, &[GUIDE_COUNT]);
    for (prefix, results) in comparisons {
        for direction in Direction::ALL {
            let qualifier = format!("{prefix}{}", direction.get_label());
            table.add_qualified_columns(&qualifier, &(Arc::clone(results), direction), &DIRECTION_COLUMNS);
        }
    }
    table
}

/// Like [`build_gene_summary`], with each comparison's name and `|` as its prefix.
#[must_use]
pub fn build_merged_gene_summary(
    guides: &Arc<Guides>,
    comparisons: &[(&str, Arc<GeneResults>)],
    sort_direction: Direction,
) -> ViewTable {
    let prefixed = Vec::from_iter(comparisons.iter().map(|(name, results)| (format!("{name}|"), Arc::clone(results))));
    build_gene_summary(guides, &prefixed, sort_direction)
}

/// Returns a project's `rra.gene_summary.txt`, or `None` if no contrast compares two groups.
#[must_use]
pub fn build_project_summary(analysis: &Analysis) -> Option<ViewTable> {
    let (guides, comparisons) = (&analysis.get_project().guides, analysis.compute_all_rra_results());
    (!comparisons.is_empty()).then(|| build_merged_gene_summary(guides, &comparisons, Direction::Negative))
}

/// The guide statistics of one comparison, with the names that its tables need.
pub struct GuideSummary {
    /// The library.
    pub guides: Arc<Guides>,
    /// The counts and the statistics.
    pub comparison: Comparison,
    /// One adjusted p-value per row of `comparison`.
    pub fdrs: Vec<f64>,
    /// Whether each row is one pair of samples, so that its id has the suffix `_r0`, `_r1` and so on.
    pub is_paired: bool,
}

impl GuideSummary {
    fn get_row(&self, row: usize) -> &GuideResult {
        &self.comparison.rows[row]
    }

    fn get_guide_id(&self, row: usize) -> &str {
        &self.guides.ids[self.comparison.counts.get_guide_index(row)]
    }

    fn format_row_id(&self, row: usize) -> Cow<'_, str> {
        let (id, pair_index) = (self.get_guide_id(row), row % self.comparison.counts.rows_per_guide);
        if self.is_paired { format!("{id}_r{pair_index}").into() } else { id.into() }
    }
}

type GuideColumn = ColumnReader<Arc<GuideSummary>>;

const GUIDE_GENE: GuideColumn = ColumnReader(ColumnId::RraGuideGene, |summary, row| {
    let guide_index = summary.comparison.counts.get_guide_index(row);
    summary.guides.targets.get_name_for_guide(guide_index).unwrap_or(MISSING_GENE).into()
});
const GUIDE_COLUMNS: [GuideColumn; 15] = [
    ColumnReader(ColumnId::RraGuide, |summary, row| Cell::Text(summary.format_row_id(row))),
    GUIDE_GENE,
    ColumnReader(ColumnId::ControlCounts, |summary, row| {
        join_counts(summary.comparison.counts.get_control_counts(row))
    }),
    ColumnReader(ColumnId::TreatmentCounts, |summary, row| {
        join_counts(summary.comparison.counts.get_treatment_counts(row))
    }),
    ColumnReader(ColumnId::ControlMean, |summary, row| summary.get_row(row).control_mean.into()),
    ColumnReader(ColumnId::TreatmentMean, |summary, row| summary.get_row(row).treatment_mean.into()),
    ColumnReader(ColumnId::RraGuideFoldChange, |summary, row| summary.get_row(row).log2_fold_change.into()),
    ColumnReader(ColumnId::ObservedVariance, |summary, row| summary.get_row(row).observed_variance.into()),
    ColumnReader(ColumnId::ModelVariance, |summary, row| summary.get_row(row).model_variance.into()),
    ColumnReader(ColumnId::RraGuideScore, |summary, row| summary.get_row(row).score.abs().into()),
    ColumnReader(ColumnId::LowerPValue, |summary, row| summary.get_row(row).lower_p_value.into()),
    ColumnReader(ColumnId::UpperPValue, |summary, row| summary.get_row(row).upper_p_value.into()),
    ColumnReader(ColumnId::TwoSidedPValue, |summary, row| summary.get_row(row).compute_two_sided_p_value().into()),
    ColumnReader(ColumnId::RraGuideFdr, |summary, row| summary.fdrs[row].into()),
    ColumnReader(ColumnId::HighInTreatment, |summary, row| {
        let result = summary.get_row(row);
        if result.treatment_mean > result.control_mean { "True" } else { "False" }.into()
    }),
];

/// Joins `counts` with slashes, each with about 7 significant digits.
fn join_counts(counts: &[f64]) -> Cell<'static> {
    const MAX_BYTES_PER_COUNT: usize = 16;
    let (mut text, mut buffer) = (String::with_capacity(MAX_BYTES_PER_COUNT * counts.len()), zmij::Buffer::new());
    for &count in counts {
        text.push_str(buffer.format(count as f32));
        text.push('/');
    }
    text.pop();
    text.into()
}

/// Returns `sgrna_summary.txt`, sorted by descending absolute score.
#[must_use]
pub fn build_guide_summary(summary: &Arc<GuideSummary>) -> ViewTable {
    let mut table = ViewTable::new(Destination::File, summary.comparison.rows.len());
    table.add_columns(summary, &GUIDE_COLUMNS);
    table.sort_by_column(ColumnId::RraGuideScore, true);
    table
}

/// Returns `normalized.txt`, with one row per guide. The comparison's sample indices refer to `samples`.
#[must_use]
pub fn build_normalized_table(summary: &Arc<GuideSummary>, samples: &[Sample]) -> ViewTable {
    const GUIDE: GuideColumn = ColumnReader(ColumnId::MageckGuide, |summary, row| summary.get_guide_id(row).into());
    const COUNT: ColumnReader<(Arc<GuideSummary>, usize)> =
        ColumnReader(ColumnId::RraNormalizedCount, |(summary, column), row| {
            summary.comparison.counts.get_guide_counts(row)[*column].into()
        });
    let counts = &summary.comparison.counts;
    let mut table = ViewTable::new(Destination::File, counts.count_rows());
    table.retain_rows(|row| row % counts.rows_per_guide == 0);
    table.add_columns(summary, &[GUIDE, GUIDE_GENE]);
    for (column, &sample_index) in counts.sample_indices.iter().enumerate() {
        table.add_qualified_columns(&samples[sample_index].name, &(Arc::clone(summary), column), &[COUNT]);
    }
    table
}
