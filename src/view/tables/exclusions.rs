//! The table of excluded guides and samples.

use std::sync::Arc;

use crate::model::{Exclusion, ExclusionKind, Project};
use crate::view::key::{ItemKey, Subject};
use crate::view::table::{ColumnId, ColumnReader, Destination, ViewTable};

const COLUMNS: [ColumnReader<Arc<[Exclusion]>>; 4] = [
    ColumnReader(ColumnId::ExclusionName, |entries, row| entries[row].name.as_str().into()),
    ColumnReader(ColumnId::ExclusionKind, |entries, row| entries[row].kind.get_label().into()),
    ColumnReader(ColumnId::ExclusionReason, |entries, row| entries[row].reason.as_str().into()),
    ColumnReader(ColumnId::ExclusionTime, |entries, row| entries[row].time.as_str().into()),
];

/// Returns the user's exclusions, followed by the samples that are excluded because they failed QC.
#[must_use]
pub fn build_display_table(project: &Project) -> ViewTable {
    let exclusions = &project.exclusions;
    let failed_samples = exclusions.failed_samples.iter().map(|failure| Exclusion {
        reason: format!("failed QC: {}", failure.reason),
        ..Exclusion::new(ExclusionKind::Sample, &failure.name)
    });
    let entries: Arc<[Exclusion]> = exclusions.entries.iter().cloned().chain(failed_samples).collect();
    let mut table = ViewTable::new(Destination::Display, entries.len());
    table.add_columns(&entries, &COLUMNS);
    table.set_row_key(&(entries, exclusions.current_copies.clone()), |(entries, current_copies), row| {
        let subject = match entries[row].kind {
            ExclusionKind::Guide => Subject::Guide(current_copies[row]),
            ExclusionKind::Sample => Subject::Sample,
        };
        ItemKey::new(subject, &entries[row].name, row)
    });
    table
}
