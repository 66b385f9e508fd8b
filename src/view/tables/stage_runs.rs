//! The table of the stages that the engine ran.

use std::sync::Arc;

use crate::snapshot::{Snapshot, StageRun};
use crate::view::format::format_time_of_day;
use crate::view::table::{ColumnId, ColumnReader, Destination, ViewTable};

const COLUMNS: [ColumnReader<Arc<[StageRun]>>; 5] = [
    ColumnReader(ColumnId::StageTime, |runs, row| format_time_of_day(runs[row].time).into()),
    ColumnReader(ColumnId::Stage, |runs, row| runs[row].stage.as_str().into()),
    ColumnReader(ColumnId::StageSubject, |runs, row| runs[row].subject.as_str().into()),
    ColumnReader(ColumnId::StageReason, |runs, row| runs[row].reason.as_str().into()),
    ColumnReader(ColumnId::StageDuration, |runs, row| (1e3 * runs[row].duration.as_secs_f64()).into()),
];

/// Returns the stage runs of `snapshot`, newest first.
#[must_use]
pub fn build_display_table(snapshot: &Snapshot) -> ViewTable {
    let runs: Arc<[StageRun]> = snapshot.stage_runs.iter().rev().cloned().collect();
    let mut table = ViewTable::new(Destination::Display, runs.len());
    table.add_columns(&runs, &COLUMNS);
    table
}
