//! The columns that identify a guide or an experiment, which several tables share.

use std::sync::Arc;

use crate::model::{Experiment, Guides};
use crate::view::table::{Cell, ColumnId, ColumnReader};

type LibraryColumn = ColumnReader<Arc<Guides>>;

pub const GUIDE: LibraryColumn = ColumnReader(ColumnId::Guide, |guides, guide| guides.ids[guide].into());
pub const MAGECK_GUIDE: LibraryColumn = ColumnReader(ColumnId::MageckGuide, GUIDE.1);
pub const CONTROL: LibraryColumn = ColumnReader(ColumnId::Control, |guides, guide| guides.is_control[guide].into());
pub const CHROMOSOME: LibraryColumn = ColumnReader(ColumnId::Chromosome, |guides, guide| {
    guides.positions[guide].map_or("", |position| &guides.chromosomes[position.chromosome_index as usize]).into()
});
pub const POSITION: LibraryColumn = ColumnReader(ColumnId::Position, |guides, guide| {
    guides.positions[guide].map_or(f64::NAN, |position| position.coordinate.into()).into()
});

/// The screen and the replicate, which are the same in every row.
pub const EXPERIMENT_COLUMNS: [ColumnReader<Experiment>; 2] = [
    ColumnReader(ColumnId::Screen, |experiment, _| experiment.screen.as_str().into()),
    ColumnReader(ColumnId::Replicate, |experiment, _| experiment.replicate.as_str().into()),
];

/// Returns the name of the target of `guide`, or an empty cell. The column id depends on the table.
pub fn read_target_name(guides: &Arc<Guides>, guide: usize) -> Cell<'_> {
    guides.targets.get_name_for_guide(guide).unwrap_or_default().into()
}
