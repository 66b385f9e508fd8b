//! Tables whose cells are computed on demand, so that a frame costs only its visible rows.

mod cell;
mod column;
mod column_id;
mod view_table;

pub use cell::{Cell, ColumnFormat};
pub use column::{Column, ColumnReader};
pub use column_id::{ColumnId, Destination};
pub use view_table::{SortOrder, ViewTable};
