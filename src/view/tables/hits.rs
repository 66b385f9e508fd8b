//! The tables of the hit caller's targets and regions.

use std::sync::Arc;

use indexmap::IndexSet;

use super::flags::join_flags;
use crate::snapshot::{Analysis, ContrastResults, HitResult, HitTransitions, TargetScores};
use crate::stats::hits::{Call, Region};
use crate::stats::numeric::summary::compute_min_max;
use crate::view::figure::StyleRole;
use crate::view::key::ItemKey;
use crate::view::screen_terms::ScreenTerms;
use crate::view::table::{Cell, ColumnId, ColumnReader, Destination, ViewTable};

/// The strip chart spans this multiple of the largest effect, since single guides exceed their target's effect.
const CHART_EFFECT_FACTOR: f64 = 1.3;
/// It spans at least this many typical guide errors, so that noise looks small.
const MIN_CHART_STANDARD_ERRORS: f64 = 4.0;

/// What the rows of a hit table are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallUnit {
    /// The genes or elements that have a usable guide.
    Targets,
    /// The called regions.
    Regions,
}

/// The calls of one contrast for one [`CallUnit`].
#[derive(Clone)]
struct CallRows {
    contrast: ContrastResults,
    hits: HitResult,
    unit: CallUnit,
}

impl CallRows {
    /// Creates a table of the rows that have a guide, and returns it with the sources of its columns.
    fn create_table(
        contrast: &ContrastResults,
        hits: &HitResult,
        unit: CallUnit,
        destination: Destination,
    ) -> (ViewTable, Self, TargetScores) {
        let scores = match unit {
            CallUnit::Targets => hits.get_target_scores(),
            CallUnit::Regions => hits.get_region_scores(),
        };
        let mut table = ViewTable::new(destination, scores.count_targets());
        table.retain_rows(|row| scores.count_guides(row) > 0);
        (table, Self { contrast: contrast.clone(), hits: hits.clone(), unit }, scores)
    }

    fn get_region(&self, row: usize) -> &Region {
        &self.hits.calls.regions[row]
    }

    fn get_call(&self, row: usize) -> &Call {
        match self.unit {
            CallUnit::Targets => &self.hits.calls.targets[row],
            CallUnit::Regions => &self.get_region(row).call,
        }
    }

    fn build_key(&self, row: usize) -> ItemKey {
        match self.unit {
            CallUnit::Targets => ItemKey::from_target(self.contrast.get_guides(), row),
            CallUnit::Regions => ItemKey::from_interval(self.contrast.get_guides(), self.get_region(row).span, row),
        }
    }

    fn read_name(&self, row: usize) -> Cell<'_> {
        match self.unit {
            CallUnit::Targets => self.contrast.get_guides().targets.names[row].into(),
            CallUnit::Regions => self.build_key(row).name.into(),
        }
    }

    fn is_hit(&self, row: usize) -> bool {
        self.get_call(row).is_hit(self.contrast.get_analysis().get_fdr_threshold())
    }

    fn is_hit_by_exclusion(&self, row: usize) -> bool {
        match self.unit {
            CallUnit::Targets => self.contrast.is_hit_by_exclusion(row),
            CallUnit::Regions => self.hits.is_region_by_exclusion(self.get_region(row)),
        }
    }
}

type ScoreColumn = ColumnReader<TargetScores>;
type CallColumn = ColumnReader<CallRows>;

const EFFECT: ScoreColumn = ColumnReader(ColumnId::Effect, |scores, row| scores.get_effect(row).into());
const LOG2_FOLD_CHANGE: ScoreColumn =
    ColumnReader(ColumnId::Log2FoldChange, |scores, row| scores.compute_log2_fold_change(row).into());
const STANDARD_ERROR: ScoreColumn =
    ColumnReader(ColumnId::StandardError, |scores, row| scores.get_standard_error(row).into());
const LOWER_LIMIT: ScoreColumn =
    ColumnReader(ColumnId::LowerLimit, |scores, row| scores.compute_confidence_interval(row)[0].into());
const UPPER_LIMIT: ScoreColumn =
    ColumnReader(ColumnId::UpperLimit, |scores, row| scores.compute_confidence_interval(row)[1].into());
const P_VALUE: ScoreColumn = ColumnReader(ColumnId::PValue, |scores, row| scores.get_p_value(row).into());
const FDR: ScoreColumn = ColumnReader(ColumnId::Fdr, |scores, row| scores.get_fdr(row).into());
const GUIDE_COUNT: ScoreColumn = ColumnReader(ColumnId::GuideCount, |scores, row| scores.count_guides(row).into());

const CONTRAST: CallColumn = ColumnReader(ColumnId::Contrast, |calls, _| calls.contrast.get_id().as_str().into());
const HIT: CallColumn = ColumnReader(ColumnId::Hit, |calls, row| calls.is_hit(row).into());
const BY_EXCLUSION: CallColumn =
    ColumnReader(ColumnId::ByExclusion, |calls, row| calls.is_hit_by_exclusion(row).into());
const SUPPORTING_GUIDE_COUNT: CallColumn =
    ColumnReader(ColumnId::SupportingGuideCount, |calls, row| calls.get_call(row).supporting_guide_count.into());
const SUMMIT: CallColumn = ColumnReader(ColumnId::Summit, |calls, row| calls.get_region(row).summit.coordinate.into());
const INTERVAL_COLUMNS: [CallColumn; 3] = [
    ColumnReader(ColumnId::Chromosome, |calls, row| {
        calls.contrast.get_guides().chromosomes[calls.get_region(row).span.chromosome_index as usize].into()
    }),
    ColumnReader(ColumnId::Start, |calls, row| calls.get_region(row).span.start.into()),
    ColumnReader(ColumnId::End, |calls, row| calls.get_region(row).span.end.into()),
];
const GUIDE_EFFECT_CHART: CallColumn = ColumnReader(ColumnId::GuideEffectChart, |calls, row| {
    let project = calls.contrast.get_project();
    let members = calls.build_key(row).list_guides(project);
    let guides =
        project.guides.filter_targeting(&members).filter(|&guide| !project.exclusions.is_guide_excluded[guide]);
    Cell::Values(guides.map(|guide| calls.hits.get_guide_effect(guide).0 as f32).collect())
});
const CALL: ColumnReader<(CallRows, Arc<HitTransitions>)> =
    ColumnReader(ColumnId::Call, |(calls, transitions), row| {
        let is_hit = calls.is_hit(row);
        let has_changed = calls.unit == CallUnit::Targets
            && !transitions.is_empty()
            && transitions.contains_key(&(calls.contrast.get_id().clone(), calls.build_key(row).name));
        join_flags([
            (is_hit, if calls.get_call(row).effect < 0.0 { "down" } else { "up" }),
            (has_changed, if is_hit { "new" } else { "gone" }),
            (calls.is_hit_by_exclusion(row), "by_exclusion"),
        ])
    });
/// The source holds the replicate index, or `None` if this contrast lacks the replicate.
const REPLICATE_EFFECT: ColumnReader<(CallRows, Option<usize>)> =
    ColumnReader(ColumnId::ReplicateEffect, |(calls, replicate_index), target| {
        let estimate_effect = |index| calls.hits.estimate_replicate_effect(calls.contrast.get_project(), target, index);
        replicate_index.map_or(f64::NAN, estimate_effect).into()
    });

/// Returns the calls among `hits` of `contrast`, by ascending FDR and then p-value.
#[must_use]
pub fn build_display_table(
    contrast: &ContrastResults,
    hits: &HitResult,
    unit: CallUnit,
    transitions: &Arc<HitTransitions>,
) -> ViewTable {
    let (mut table, calls, scores) = CallRows::create_table(contrast, hits, unit, Destination::Display);
    table.set_row_key(&calls, CallRows::build_key);
    table.set_row_style(&calls, |calls, row| if calls.is_hit(row) { StyleRole::Plain } else { StyleRole::Faint });
    let name_column = match unit {
        CallUnit::Targets => ScreenTerms::from_project(contrast.get_project()).target_column,
        CallUnit::Regions => ColumnId::Region,
    };
    table.add_columns(&calls, &[ColumnReader(name_column, CallRows::read_name)]);
    table.add_columns(&scores, &[EFFECT, FDR]);
    table.add_columns(&(calls.clone(), Arc::clone(transitions)), &[CALL]);
    if unit == CallUnit::Regions {
        table.add_columns(&calls, &[SUMMIT]);
    }
    table.add_columns(&scores, &[LOWER_LIMIT, UPPER_LIMIT]);
    table.add_columns(&calls, &[GUIDE_EFFECT_CHART]);
    table.add_columns(&scores, &[GUIDE_COUNT]);
    table.add_columns(&calls, &[SUPPORTING_GUIDE_COUNT]);
    table.add_columns(&scores, &[P_VALUE]);
    table.set_chart_scale(choose_chart_scale(hits));
    table.sort_by_column(ColumnId::PValue, false);
    table.sort_by_column(ColumnId::Fdr, false);
    table
}

/// Returns one scale for the targets and the regions of a contrast.
fn choose_chart_scale(hits: &HitResult) -> f64 {
    let (target_scores, region_scores) = (hits.get_target_scores(), hits.get_region_scores());
    let effects = target_scores.iter_effects().chain(region_scores.iter_effects());
    let [_, max_abs_effect] = compute_min_max(effects.map(f64::abs));
    (CHART_EFFECT_FACTOR * max_abs_effect).max(MIN_CHART_STANDARD_ERRORS * hits.calls.get_typical_error())
}

/// Returns the parts of `hits.tsv` or `regions.tsv`: one per called contrast, by ascending p-value.
#[must_use]
pub fn build_export_tables(analysis: &Arc<Analysis>, unit: CallUnit) -> Vec<ViewTable> {
    // The parts share one header, so each has a column for the replicates of every contrast.
    let all_labels: IndexSet<String> =
        analysis.iter_called_contrasts().flat_map(|(contrast, hits)| list_replicate_labels(&contrast, hits)).collect();
    analysis
        .iter_called_contrasts()
        .map(|(contrast, hits)| build_export_part(&contrast, hits, unit, &all_labels))
        .collect()
}

fn build_export_part(
    contrast: &ContrastResults,
    hits: &HitResult,
    unit: CallUnit,
    all_labels: &IndexSet<String>,
) -> ViewTable {
    let (mut table, calls, scores) = CallRows::create_table(contrast, hits, unit, Destination::File);
    if unit == CallUnit::Regions {
        table.add_columns(&calls, &INTERVAL_COLUMNS);
    }
    table.add_columns(&calls, &[ColumnReader(ColumnId::Target, CallRows::read_name), CONTRAST]);
    table.add_columns(&scores, &[GUIDE_COUNT, EFFECT, STANDARD_ERROR, P_VALUE, FDR]);
    table.add_columns(&calls, &[HIT, BY_EXCLUSION]);
    if unit == CallUnit::Regions {
        table.add_columns(&calls, &[SUMMIT]);
    }
    table.add_columns(&calls, &[SUPPORTING_GUIDE_COUNT]);
    if contrast.is_growth() {
        table.add_columns(&scores, &[LOG2_FOLD_CHANGE]);
    }
    if unit == CallUnit::Targets {
        let contrast_labels = list_replicate_labels(contrast, hits);
        for label in all_labels {
            let replicate_index = contrast_labels.iter().position(|contrast_label| contrast_label == label);
            table.add_qualified_columns(label, &(calls.clone(), replicate_index), &[REPLICATE_EFFECT]);
        }
    }
    table.sort_by_column(ColumnId::PValue, false);
    table
}

/// A growth screen's replicates are samples, whose names differ between contrasts, so they are numbered from 1.
fn list_replicate_labels(contrast: &ContrastResults, hits: &HitResult) -> Vec<String> {
    let replicates = &hits.effects.replicates;
    if contrast.is_growth() {
        (1..=replicates.len()).map(|number| number.to_string()).collect()
    } else {
        replicates.iter().map(|series| series.label.clone()).collect()
    }
}
