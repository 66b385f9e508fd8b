//! The tables of MAUDE's tests of elements and windows.

use std::sync::Arc;

use super::flags::join_flags;
use super::guide_columns::EXPERIMENT_COLUMNS;
use crate::model::GenomicInterval;
use crate::snapshot::{ContrastResults, GuideGrouping, MaudeReplicateResult, TargetScores};
use crate::stats::maude::GroupTest;
use crate::view::key::ItemKey;
use crate::view::table::{ColumnId, ColumnReader, Destination, ViewTable};

/// The elements or the windows of one screen.
#[derive(Clone)]
struct GroupRows {
    screen: ContrastResults,
    grouping: GuideGrouping,
}

impl GroupRows {
    fn get_window(&self, row: usize) -> GenomicInterval {
        self.screen.get_analysis().windows.intervals[row]
    }

    fn build_key(&self, row: usize) -> ItemKey {
        match self.grouping {
            GuideGrouping::Elements => ItemKey::from_target(self.screen.get_guides(), row),
            GuideGrouping::Windows => ItemKey::from_interval(self.screen.get_guides(), self.get_window(row), row),
        }
    }

    fn average_mean_z(&self, row: usize) -> f64 {
        self.screen.average_mean_z(self.grouping, row)
    }

    fn is_reproducible(&self, row: usize) -> bool {
        self.screen.is_reproducible(self.grouping, row)
    }

    fn has_expression_scale(&self) -> bool {
        self.screen.get_project().settings.maude.expression.is_some()
    }
}

type GroupColumn = ColumnReader<GroupRows>;
type ScoreColumn = ColumnReader<TargetScores>;
type TestColumn = ColumnReader<Arc<Vec<GroupTest>>>;

const ELEMENT: GroupColumn =
    ColumnReader(ColumnId::Element, |groups, row| groups.screen.get_guides().targets.names[row].into());
const WINDOW: GroupColumn = ColumnReader(ColumnId::Window, |groups, row| groups.build_key(row).name.into());
const INTERVAL_COLUMNS: [GroupColumn; 3] = [
    ColumnReader(ColumnId::Chromosome, |groups, row| {
        groups.screen.get_guides().chromosomes[groups.get_window(row).chromosome_index as usize].into()
    }),
    ColumnReader(ColumnId::Start, |groups, row| groups.get_window(row).start.into()),
    ColumnReader(ColumnId::End, |groups, row| groups.get_window(row).end.into()),
];
const AVERAGE_MEAN_Z: GroupColumn =
    ColumnReader(ColumnId::AverageMeanZ, |groups, row| groups.average_mean_z(row).into());
const REPRODUCIBLE: GroupColumn =
    ColumnReader(ColumnId::Reproducible, |groups, row| groups.is_reproducible(row).into());
const FLAGS: GroupColumn = ColumnReader(ColumnId::MaudeFlags, |groups, row| {
    let is_by_exclusion = groups.grouping == GuideGrouping::Elements && groups.screen.is_hit_by_exclusion(row);
    join_flags([(groups.is_reproducible(row), "reproducible"), (is_by_exclusion, "by_exclusion")])
});
const AVERAGE_PERCENT_EXPRESSION: GroupColumn = ColumnReader(ColumnId::PercentExpression, |groups, row| {
    groups.screen.convert_to_percent_expression(groups.average_mean_z(row)).into()
});
const PERCENT_EXPRESSION: ColumnReader<(ContrastResults, TargetScores)> =
    ColumnReader(ColumnId::PercentExpression, |(screen, scores), row| {
        screen.convert_to_percent_expression(scores.get_effect(row)).into()
    });

const GUIDE_COUNT: ScoreColumn = ColumnReader(ColumnId::MaudeGuideCount, |scores, row| scores.count_guides(row).into());
const MEAN_Z: ScoreColumn = ColumnReader(ColumnId::MeanZ, |scores, row| scores.get_effect(row).into());
const P_VALUE: ScoreColumn = ColumnReader(ColumnId::MaudePValue, |scores, row| scores.get_p_value(row).into());
const FDR: ScoreColumn = ColumnReader(ColumnId::MaudeFdr, |scores, row| scores.get_fdr(row).into());
const STOUFFER_Z: TestColumn = ColumnReader(ColumnId::StoufferZ, |tests, row| tests[row].compute_stouffer_z().into());
const SIGNIFICANCE_Z: TestColumn = ColumnReader(ColumnId::SignificanceZ, |tests, row| tests[row].significance_z.into());

/// Returns the groups that any replicate of `screen` tested, by the FDR in its first replicate. Returns `None` if
/// MAUDE does not fit this contrast.
#[must_use]
pub fn build_display_table(screen: &ContrastResults, grouping: GuideGrouping) -> Option<ViewTable> {
    let replicates = screen.iter_maude_replicates();
    let first_scores = replicates.clone().next()?.get_scores(grouping);
    let add_replicate_columns = |table: &mut ViewTable, reader: ScoreColumn| {
        let readers = [reader];
        for replicate in replicates.clone() {
            table.add_qualified_columns(&replicate.experiment.replicate, &replicate.get_scores(grouping), &readers);
        }
    };
    let groups = GroupRows { screen: screen.clone(), grouping };
    let mut table = ViewTable::new(Destination::Display, first_scores.count_targets());
    table.set_row_key(&groups, GroupRows::build_key);
    table.add_columns(&groups, &[if grouping == GuideGrouping::Elements { ELEMENT } else { WINDOW }]);
    table.add_columns(&first_scores, &[GUIDE_COUNT]);
    table.add_columns(&groups, &[AVERAGE_MEAN_Z]);
    add_replicate_columns(&mut table, FDR);
    table.add_columns(&groups, &[FLAGS]);
    if groups.has_expression_scale() {
        table.add_columns(&groups, &[AVERAGE_PERCENT_EXPRESSION]);
    }
    add_replicate_columns(&mut table, MEAN_Z);
    for replicate in replicates.clone() {
        table.add_qualified_columns(&replicate.experiment.replicate, replicate.get_tests(grouping), &[SIGNIFICANCE_Z]);
    }
    table.retain_rows(|row| replicates.clone().any(|replicate| !replicate.get_tests(grouping)[row].mean_z.is_nan()));
    table.sort_by_column(ColumnId::MaudeFdr, false);
    Some(table)
}

/// Returns the part of `elements.tsv` or `windows.tsv` for one `replicate` of `screen`.
#[must_use]
pub fn build_export_table(
    screen: &ContrastResults,
    replicate: &MaudeReplicateResult,
    grouping: GuideGrouping,
) -> ViewTable {
    let (groups, scores) = (GroupRows { screen: screen.clone(), grouping }, replicate.get_scores(grouping));
    let mut table = ViewTable::new(Destination::File, scores.count_targets());
    table.retain_rows(|row| !scores.get_effect(row).is_nan());
    match grouping {
        GuideGrouping::Elements => table.add_columns(&groups, &[ELEMENT]),
        GuideGrouping::Windows => table.add_columns(&groups, &INTERVAL_COLUMNS),
    }
    table.add_columns(&replicate.experiment, &EXPERIMENT_COLUMNS);
    table.add_columns(&scores, &[GUIDE_COUNT, MEAN_Z]);
    table.add_columns(replicate.get_tests(grouping), &[STOUFFER_Z, SIGNIFICANCE_Z]);
    table.add_columns(&scores, &[P_VALUE, FDR]);
    table.add_columns(&groups, &[REPRODUCIBLE]);
    if groups.has_expression_scale() {
        table.add_columns(&(screen.clone(), scores), &[PERCENT_EXPRESSION]);
    }
    table
}
