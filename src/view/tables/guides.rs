//! The tables with one row per guide.

use std::sync::Arc;

use super::flags::join_flags;
use super::guide_columns::{CHROMOSOME, CONTROL, EXPERIMENT_COLUMNS, GUIDE, POSITION, read_target_name};
use crate::model::Project;
use crate::snapshot::{Analysis, ContrastId, ContrastResults, HitResult, MaudeReplicateResult};
use crate::stats::hits::Series;
use crate::stats::maude::{Flags, GuideZScores, SortFit};
use crate::stats::mle::GrowthFit;
use crate::view::figure::StyleRole;
use crate::view::key::ItemKey;
use crate::view::outliers::{describe_call_change, describe_outlier, get_reason_keyword};
use crate::view::screen_terms::ScreenTerms;
use crate::view::table::{Cell, ColumnId, ColumnReader, Destination, ViewTable};

const MAX_REPLICATE_COLUMNS: usize = 6;
const MAX_CHART_SAMPLES: usize = 16;

/// One series of guide effects of a contrast.
#[derive(Clone)]
struct EffectSeries {
    hits: HitResult,
    /// `None` selects the pooled effects.
    replicate_index: Option<usize>,
}

impl EffectSeries {
    fn new(hits: &HitResult, replicate_index: Option<usize>) -> Self {
        Self { hits: hits.clone(), replicate_index }
    }

    fn get_series(&self) -> &Series {
        self.replicate_index.map_or(&self.hits.effects.pooled, |index| &self.hits.effects.replicates[index])
    }

    fn get_effect_and_error(&self, guide: usize) -> (f64, f64) {
        self.hits.calls.get_guide_effect(self.get_series(), guide)
    }
}

const EFFECT: ColumnReader<EffectSeries> =
    ColumnReader(ColumnId::GuideEffect, |series, guide| series.get_effect_and_error(guide).0.into());
const REPLICATE_EFFECT: ColumnReader<EffectSeries> = ColumnReader(ColumnId::GuideReplicateEffect, EFFECT.1);
const STANDARD_ERROR: ColumnReader<EffectSeries> =
    ColumnReader(ColumnId::StandardError, |series, guide| series.get_effect_and_error(guide).1.into());
const REPLICATE: ColumnReader<EffectSeries> =
    ColumnReader(ColumnId::Replicate, |series, _| series.get_series().label.as_str().into());
const CONTRAST: ColumnReader<ContrastId> = ColumnReader(ColumnId::Contrast, |id, _| id.as_str().into());

const OUTLIER_SCORE: ColumnReader<HitResult> = ColumnReader(ColumnId::OutlierScore, |hits, guide| {
    hits.find_outlier(guide).map_or(0.0, |outlier| outlier.score).into()
});
const OUTLIER_KIND: ColumnReader<HitResult> = ColumnReader(ColumnId::OutlierKind, |hits, guide| {
    hits.find_outlier(guide).map_or("", |outlier| get_reason_keyword(&outlier.reason)).into()
});
const CALL_CHANGE: ColumnReader<HitResult> = ColumnReader(ColumnId::CallChange, |hits, guide| {
    hits.find_outlier(guide).and_then(|outlier| outlier.call_change).map_or("", describe_call_change).into()
});
const OUTLIER_DESCRIPTION: ColumnReader<ContrastResults> =
    ColumnReader(ColumnId::OutlierDescription, |contrast, guide| {
        let prefix = if contrast.get_project().exclusions.is_guide_excluded[guide] { "(excluded) " } else { "" };
        let outlier = contrast.get_hits().and_then(|hits| hits.find_outlier(guide));
        outlier.map_or_default(|outlier| format!("{prefix}{}", describe_outlier(outlier))).into()
    });
const TARGET_FDR: ColumnReader<ContrastResults> = ColumnReader(ColumnId::TargetFdr, |contrast, guide| {
    let hits_and_target = contrast.get_hits().zip(contrast.get_guides().targets.target_index_by_guide[guide]);
    hits_and_target.map_or(f64::NAN, |(hits, target)| hits.calls.targets[target as usize].fdr).into()
});
const EXCLUDED: ColumnReader<Arc<Analysis>> = ColumnReader(ColumnId::Excluded, |analysis, guide| {
    analysis.get_project().exclusions.is_guide_excluded[guide].into()
});

const MEAN: ColumnReader<Arc<SortFit>> = ColumnReader(ColumnId::GuideMean, |fit, guide| fit.guides[guide].mean.into());
const Z_SCORE: ColumnReader<Arc<GuideZScores>> =
    ColumnReader(ColumnId::GuideZ, |scores, guide| scores.z_scores[guide].into());
const LOG_LIKELIHOOD_RATIO: ColumnReader<Arc<GuideZScores>> =
    ColumnReader(ColumnId::LogLikelihoodRatio, |scores, guide| scores.log_likelihood_ratios[guide].into());

const BIN_CHART: ColumnReader<ContrastResults> =
    ColumnReader(ColumnId::BinChart, |contrast, guide| Cell::Values(contrast.sum_read_fractions(guide)));
const COUNT_CHART: ColumnReader<Arc<GrowthFit>> = ColumnReader(ColumnId::CountChart, |fit, guide| {
    let slots = 0..fit.data.row_by_slot.len().min(MAX_CHART_SAMPLES);
    Cell::Values(slots.map(|slot| fit.data.get_normalized_count(guide, slot) as f32).collect())
});

const DISPLAY_FLAGS: ColumnReader<(Arc<Analysis>, Option<ContrastResults>)> =
    ColumnReader(ColumnId::GuideFlags, |(analysis, contrast), guide| {
        let hits = contrast.as_ref().and_then(ContrastResults::get_hits);
        let result_flags = [
            (hits.is_some_and(|hits| hits.find_outlier(guide).is_some()), "outlier"),
            (analysis.get_mle_result().is_some_and(|mle| mle.is_removed_outlier(guide)), "removed"),
        ];
        let fit_flags = contrast.as_ref().map_or(Flags::empty(), |contrast| contrast.merge_fit_flags(guide));
        let status_flags = list_status_flags(analysis.get_project(), guide);
        join_flags(status_flags.into_iter().chain(result_flags).chain(iter_fit_flags(fit_flags)))
    });
/// Omits `control`, which has its own column in the file.
const FILE_FLAGS: ColumnReader<(Arc<Analysis>, Arc<SortFit>)> =
    ColumnReader(ColumnId::GuideFlags, |(analysis, fit), guide| {
        let [excluded, _, shared_sequence] = list_status_flags(analysis.get_project(), guide);
        join_flags([excluded, shared_sequence].into_iter().chain(iter_fit_flags(fit.guides[guide].flags)))
    });

fn list_status_flags(project: &Project, guide: usize) -> [(bool, &'static str); 3] {
    [
        (project.exclusions.is_guide_excluded[guide], "excluded"),
        (project.guides.is_control[guide], "control"),
        (project.guides.has_duplicate_sequence(guide), "shared_sequence"),
    ]
}

fn iter_fit_flags(flags: Flags) -> impl Iterator<Item = (bool, &'static str)> {
    flags.iter_descriptions().map(|(keyword, _)| (true, keyword))
}

/// Creates a table with one row per guide, and the guide's id.
fn create_guide_table(analysis: &Arc<Analysis>, destination: Destination) -> ViewTable {
    let guides = &analysis.get_project().guides;
    let mut table = ViewTable::new(destination, guides.len());
    table.set_row_key(guides, |guides, guide| ItemKey::from_guide(guides, guide));
    table.set_row_style(analysis, |analysis, guide| {
        if analysis.get_project().exclusions.is_guide_excluded[guide] { StyleRole::Excluded } else { StyleRole::Plain }
    });
    table.add_columns(guides, &[GUIDE]);
    table
}

/// Adds the gene or element column, if the library has targets.
fn add_target_column(table: &mut ViewTable, project: &Project) {
    if !project.guides.targets.is_empty() {
        let id = ScreenTerms::from_project(project).target_column;
        table.add_columns(&project.guides, &[ColumnReader(id, read_target_name)]);
    }
}

/// Adds the pooled effect, then one column per replicate, then a chart of the counts.
fn add_effect_columns(table: &mut ViewTable, contrast: &ContrastResults) {
    if let Some(hits) = contrast.get_hits() {
        table.add_columns(&EffectSeries::new(hits, None), &[EFFECT]);
    }
    if contrast.iter_maude_replicates().next().is_some() {
        for replicate in contrast.iter_maude_replicates() {
            table.add_qualified_columns(&replicate.experiment.replicate, &replicate.z_scores, &[Z_SCORE]);
        }
        table.add_columns(contrast, &[BIN_CHART]);
    } else if let Some(hits) = contrast.get_hits() {
        for (index, series) in hits.effects.replicates.iter().enumerate().take(MAX_REPLICATE_COLUMNS) {
            table.add_qualified_columns(&series.label, &EffectSeries::new(hits, Some(index)), &[REPLICATE_EFFECT]);
        }
    }
    if let Some(estimates) = contrast.get_mle_estimates() {
        table.add_columns(&estimates.result.fit, &[COUNT_CHART]);
    }
}

/// Returns all guides in input order. Without a `contrast`, the table has only the library's columns.
#[must_use]
pub fn build_display_table(analysis: &Arc<Analysis>, contrast: Option<&ContrastResults>) -> ViewTable {
    let project = analysis.get_project();
    let mut table = create_guide_table(analysis, Destination::Display);
    add_target_column(&mut table, project);
    if let Some(contrast) = contrast {
        add_effect_columns(&mut table, contrast);
    }
    table.add_columns(&(Arc::clone(analysis), contrast.cloned()), &[DISPLAY_FLAGS]);
    if let Some(contrast) = contrast
        && let Some(hits) = contrast.get_hits()
    {
        table.add_columns(&EffectSeries::new(hits, None), &[STANDARD_ERROR]);
        table.add_columns(contrast, &[TARGET_FDR]);
    }
    if !project.guides.indices_by_position.is_empty() {
        table.add_columns(&project.guides, &[CHROMOSOME, POSITION]);
    }
    for replicate in contrast.into_iter().flat_map(ContrastResults::iter_maude_replicates) {
        table.add_qualified_columns(&replicate.experiment.replicate, &replicate.z_scores, &[LOG_LIKELIHOOD_RATIO]);
    }
    table
}

/// Returns the outliers among `hits` of `contrast`, by descending score.
#[must_use]
pub fn build_outlier_table(contrast: &ContrastResults, hits: &HitResult) -> ViewTable {
    let mut table = create_guide_table(contrast.get_analysis(), Destination::Display);
    table.rows = hits.outliers.iter().map(|outlier| outlier.guide).collect();
    table.add_columns(hits, &[OUTLIER_SCORE]);
    table.add_columns(contrast, &[OUTLIER_DESCRIPTION]);
    if hits.outliers.iter().any(|outlier| outlier.call_change.is_some()) {
        table.add_columns(hits, &[CALL_CHANGE]);
    }
    table.add_columns(&EffectSeries::new(hits, None), &[EFFECT]);
    // The target comes last, so that a narrow terminal drops it before the reason.
    add_target_column(&mut table, contrast.get_project());
    table.sort_by_column(ColumnId::OutlierScore, true);
    table
}

/// Returns the part of `guides.tsv` for one `replicate`.
#[must_use]
pub fn build_fit_export_table(analysis: &Arc<Analysis>, replicate: &MaudeReplicateResult) -> ViewTable {
    let mut table = create_guide_table(analysis, Destination::File);
    table.add_columns(&replicate.experiment, &EXPERIMENT_COLUMNS);
    table.add_columns(&replicate.fit, &[MEAN]);
    table.add_columns(&replicate.z_scores, &[LOG_LIKELIHOOD_RATIO, Z_SCORE]);
    table.add_columns(&(Arc::clone(analysis), Arc::clone(&replicate.fit)), &[FILE_FLAGS]);
    table.add_columns(&analysis.get_project().guides, &[ColumnReader(ColumnId::Element, read_target_name), CONTROL]);
    table
}

/// Returns the parts of `guide_effects.tsv` for `hits` of `contrast`: one per replicate, then the pooled effects.
#[must_use]
pub fn build_effect_export_tables(contrast: &ContrastResults, hits: &HitResult) -> Vec<ViewTable> {
    let build_part = |replicate_index: Option<usize>| {
        let mut table = create_guide_table(contrast.get_analysis(), Destination::File);
        table.add_columns(&contrast.get_project().guides, &[ColumnReader(ColumnId::Target, read_target_name)]);
        table.add_columns(contrast.get_id(), &[CONTRAST]);
        table.add_columns(&EffectSeries::new(hits, replicate_index), &[REPLICATE, EFFECT, STANDARD_ERROR]);
        table.add_columns(hits, &[OUTLIER_SCORE, OUTLIER_KIND]);
        table.add_columns(contrast.get_analysis(), &[EXCLUDED]);
        table
    };
    (0..hits.effects.replicates.len()).map(Some).chain([None]).map(build_part).collect()
}
