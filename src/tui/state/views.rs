//! The state that each view retains while other views are displayed.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::locus_viewport::LocusViewport;
use super::setup::SetupState;
use crate::tui::widgets::table::TableScroll;
use crate::view::query::Query;
use crate::view::{ItemKey, Page};

/// The state of a page with rows: a table or a scatter plot.
#[derive(Default)]
pub struct TableState {
    pub query: Query,
    /// The item that the cursor follows when results are refreshed. If `None`, the cursor keeps `cursor_index`.
    pub cursor_key: Option<ItemKey>,
    /// An index into the filtered and sorted rows.
    pub cursor_index: usize,
    /// The index of the selected column.
    pub column_index: usize,
    pub scroll: TableScroll,
    /// Whether the cursor moves to the first search match when the query result arrives.
    pub is_search_pending: bool,
}

/// A value of a guide's mean or beta at which the inspector shows the expected read counts.
pub struct Probe {
    pub key: ItemKey,
    pub value: f64,
}

/// The state of the inspector.
pub struct InspectorState {
    /// Whether the inspector is displayed next to a page.
    pub is_visible: bool,
    pub probe: Option<Probe>,
}

impl Default for InspectorState {
    fn default() -> Self {
        Self { is_visible: true, probe: None }
    }
}

impl InspectorState {
    /// Returns the value of the probe, if it was set on `key`.
    pub fn get_probe_value(&self, key: &ItemKey) -> Option<f64> {
        self.probe.as_ref().filter(|probe| probe.key == *key).map(|probe| probe.value)
    }
}

/// The state of every view.
#[derive(Default)]
pub struct ViewStates {
    pub locus: LocusViewport,
    pub inspector: InspectorState,
    pub setup: SetupState,
    tables: HashMap<Page, TableState>,
}

impl ViewStates {
    /// Returns the state of `page`, which is the default until it is modified.
    pub fn get_table_state(&self, page: &Page) -> &TableState {
        static DEFAULT_STATE: LazyLock<TableState> = LazyLock::new(TableState::default);
        self.tables.get(page).unwrap_or_else(|| &DEFAULT_STATE)
    }

    /// Returns the state of `page` for modification.
    pub fn get_table_state_mut(&mut self, page: &Page) -> &mut TableState {
        self.tables.entry(page.clone()).or_default()
    }

    /// Discards the states of the per-item pages, whose number is unbounded.
    pub fn discard_item_pages(&mut self) {
        self.tables.retain(|page, _| !matches!(page, Page::GuidesOf(_)));
    }
}
