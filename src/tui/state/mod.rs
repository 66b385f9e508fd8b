//! The state of the workbench. Handlers modify it, and screens render from a shared reference to it.

mod choice_list;
mod locus_viewport;
mod mode;
mod navigation;
mod setup;
mod views;

use std::sync::Arc;

pub use choice_list::{ChoiceList, ChoicePurpose};
pub use locus_viewport::{LocusViewport, LocusWindow};
pub use mode::{Mode, Prompt, PromptKind};
pub use navigation::Navigation;
pub use setup::SetupState;
pub use views::{Probe, TableState, ViewStates};

use super::appearance::Appearance;
use super::page_builder::{BuiltInspection, BuiltPage, InspectionRequest, PageRequest, SnapshotHandle};
use super::widgets::table::TableScroll;
use crate::snapshot::{ContrastId, Snapshot};
use crate::view::figure::{Line, StyleRole};
use crate::view::inspect::Inspection;
use crate::view::locus::Locus;
use crate::view::table::ViewTable;
use crate::view::{ItemKey, Page, PageBody, Subject, Tab};

/// The value of `visible_row_count` before the first frame.
const DEFAULT_VISIBLE_ROW_COUNT: usize = 10;

/// Everything that determines a frame, apart from the terminal size.
pub struct State {
    pub appearance: Appearance,
    pub mode: Mode,
    pub navigation: Navigation,
    pub views: ViewStates,
    /// The snapshot on display.
    pub snapshot: Arc<Snapshot>,
    /// The newest snapshot while the display is frozen, and `None` otherwise.
    pub pending_snapshot: Option<Arc<Snapshot>>,
    /// The selected screen, condition or contrast.
    pub contrast: Option<ContrastId>,
    /// The last page received. After navigation it is outdated until the next one arrives.
    pub built_page: Option<BuiltPage>,
    /// The last inspection received.
    pub built_inspection: Option<BuiltInspection>,
    pub marked_keys: Vec<ItemKey>,
    pub status_message: Option<Line>,
    /// The distance that Page Up and Page Down move.
    pub visible_row_count: usize,
    /// Whether the outcome of the first load still selects the tab.
    pub is_initial_tab_pending: bool,
}

/// The size of a frame's scrollable area, and its scroll offset after clamping to the content.
#[derive(Debug, Clone, Copy)]
pub enum Viewport {
    Help { scroll_offset: usize, row_count: usize },
    Table { scroll: TableScroll, row_count: usize },
    Panels { scroll_offset: usize, row_count: usize },
    Locus { column_count: u64 },
    Setup { scroll_offset: usize, row_count: usize },
}

impl State {
    /// Starts in the Overview, with an empty snapshot.
    pub fn new(appearance: Appearance) -> Self {
        Self {
            appearance,
            mode: Mode::Browse,
            navigation: Navigation::default(),
            views: ViewStates::default(),
            snapshot: Arc::new(Snapshot { is_busy: true, ..Snapshot::default() }),
            pending_snapshot: None,
            contrast: None,
            built_page: None,
            built_inspection: None,
            marked_keys: Vec::new(),
            status_message: None,
            visible_row_count: DEFAULT_VISIBLE_ROW_COUNT,
            is_initial_tab_pending: true,
        }
    }

    /// Stores what the last frame measured, so that the next movement starts from what is displayed.
    pub fn apply_viewport(&mut self, viewport: Viewport) {
        match viewport {
            Viewport::Help { scroll_offset, row_count } => {
                self.mode = Mode::Help { scroll_offset };
                self.visible_row_count = row_count;
            }
            Viewport::Table { scroll, row_count } => {
                self.get_table_state_mut().scroll = scroll;
                self.visible_row_count = row_count;
            }
            Viewport::Panels { scroll_offset, row_count } => {
                self.navigation.location.panel_offset = scroll_offset;
                self.visible_row_count = row_count;
            }
            Viewport::Setup { scroll_offset, row_count } => {
                self.views.setup.scroll_offset = scroll_offset;
                self.visible_row_count = row_count;
            }
            Viewport::Locus { column_count } => self.views.locus.column_count = column_count,
        }
    }

    /// Replaces the footer with `text` until the next key press.
    pub fn set_status_message(&mut self, style: StyleRole, text: impl Into<String>) {
        self.status_message = Some(Line::new(style, text));
    }

    /// Returns the current page.
    pub fn get_page(&self) -> &Page {
        &self.navigation.location.page
    }

    /// Returns the item that the full-screen inspector shows, if it is open.
    pub fn get_detail_key(&self) -> Option<&ItemKey> {
        self.navigation.location.detail_key.as_ref()
    }

    /// Returns the query, cursor and scroll offsets of the current page.
    pub fn get_table_state(&self) -> &TableState {
        self.views.get_table_state(self.get_page())
    }

    /// Like [`Self::get_table_state`], for modification.
    pub fn get_table_state_mut(&mut self) -> &mut TableState {
        self.views.get_table_state_mut(&self.navigation.location.page)
    }

    /// Returns the content of the current page, or `None` until it is built.
    pub fn get_built_page(&self) -> Option<&BuiltPage> {
        self.built_page.as_ref().filter(|built_page| built_page.request.page == *self.get_page())
    }

    /// Returns the content of the current page, unless the full-screen inspector hides it.
    pub fn get_visible_page(&self) -> Option<&BuiltPage> {
        self.get_built_page().filter(|_| self.get_detail_key().is_none())
    }

    /// Returns whether the built rows match the current page, contrast and query. Their snapshot may be older.
    pub fn has_requested_rows(&self) -> bool {
        self.get_built_page().is_some_and(|BuiltPage { request, .. }| {
            request.contrast == self.contrast && request.query == self.get_table_state().query
        })
    }

    /// Returns the table of the current page, if it has one.
    pub fn get_table(&self) -> Option<&ViewTable> {
        self.get_built_page()?.body.get_table()
    }

    /// Returns the locus of the current page, if it has one.
    pub fn get_locus(&self) -> Option<&Locus> {
        match &*self.get_built_page()?.body {
            PageBody::Locus(locus) => Some(locus),
            _ => None,
        }
    }

    /// Returns the table and the source row under the cursor.
    pub fn get_selected_row(&self) -> Option<(&ViewTable, usize)> {
        let row = self.get_built_page()?.query_result.rows.get(self.get_table_state().cursor_index)?;
        Some((self.get_table()?, *row as usize))
    }

    /// Returns the item under the cursor. In a locus, it is the guide with the largest effect in the cursor column.
    pub fn get_selected_key(&self) -> Option<ItemKey> {
        if let Some(key) = self.get_detail_key() {
            return Some(key.clone());
        }
        if let Some(locus) = self.get_locus() {
            let guide_index = locus.find_strongest_guide(self.views.locus.get_window()?.get_cursor_interval())?;
            return Some(ItemKey::from_guide(&locus.guides, guide_index));
        }
        self.get_selected_row().map(|(table, row)| (table.row_key)(row))
    }

    /// Returns the items to which an edit applies.
    pub fn list_marked_or_selected_keys(&self) -> Vec<ItemKey> {
        if self.marked_keys.is_empty() { Vec::from_iter(self.get_selected_key()) } else { self.marked_keys.clone() }
    }

    /// Returns whether `key` is a sample that is excluded because it failed QC.
    pub fn is_failed_sample(&self, key: &ItemKey) -> bool {
        let exclusions = self.snapshot.inputs.as_ref().map(|inputs| &inputs.project.exclusions);
        key.subject == Subject::Sample && exclusions.is_some_and(|resolved| resolved.find_failure(&key.name).is_some())
    }

    /// Returns the selected item, if an inspector is visible.
    fn get_inspected_key(&self) -> Option<ItemKey> {
        self.get_selected_key().filter(|_| self.views.inspector.is_visible || self.get_detail_key().is_some())
    }

    /// Returns the inspection to display. It describes the previous selection until the next one is built.
    pub fn get_inspection(&self) -> Option<&Inspection> {
        self.get_inspected_key()?;
        self.built_inspection.as_ref()?.inspection.as_ref()
    }

    /// Returns the tabs that have at least one available page.
    pub fn list_available_tabs(&self) -> Vec<Tab> {
        Tab::ALL.into_iter().filter(|tab| !tab.list_pages(&self.snapshot).is_empty()).collect()
    }

    /// Returns the ids of the screens, conditions and contrasts.
    pub fn list_contrast_ids(&self) -> Vec<ContrastId> {
        self.snapshot.analysis.as_ref().map_or_default(|analysis| analysis.list_contrast_ids())
    }

    /// Returns the name of the selected contrast, which is empty until there are results.
    pub fn get_contrast_name(&self) -> &str {
        self.contrast.as_ref().map_or("", ContrastId::as_str)
    }

    /// Returns whether the current page shows one of several contrasts.
    pub fn is_contrast_specific(&self) -> bool {
        let ignores_contrast = matches!(
            self.get_page(),
            Page::Samples | Page::Agreement | Page::Exclusions | Page::StageRuns | Page::Problems | Page::HeatMap
        );
        !ignores_contrast && self.list_contrast_ids().len() > 1
    }

    /// Returns the request for the current page.
    pub fn build_page_request(&self) -> PageRequest {
        PageRequest {
            snapshot: SnapshotHandle(Arc::clone(&self.snapshot)),
            page: self.get_page().clone(),
            contrast: self.contrast.clone(),
            query: self.get_table_state().query.clone(),
        }
    }

    /// Returns the request for the selected item, or `None` if no inspection is needed.
    pub fn build_inspection_request(&self) -> Option<InspectionRequest> {
        let key = self.get_inspected_key()?;
        Some(InspectionRequest {
            snapshot: SnapshotHandle(Arc::clone(&self.snapshot)),
            contrast: self.contrast.clone(),
            probe_value: self.views.inspector.get_probe_value(&key),
            key,
        })
    }
}
