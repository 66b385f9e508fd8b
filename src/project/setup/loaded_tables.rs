//! The results of a load that an interpretation reuses.

use std::sync::Arc;

use crate::model::Guides;
use crate::project::counts::CountTable;
use crate::project::library::Library;

/// What a load has just computed from the same files. A field that is `None` is computed again.
#[derive(Clone, Default)]
pub struct LoadedTables {
    pub counts: Option<Arc<CountTable>>,
    pub library: Option<Arc<Library>>,
    pub guides: Option<Arc<Guides>>,
}
