//! The current location and the navigation history.

use std::collections::HashMap;

use crate::view::{ItemKey, Page, Tab};

/// What the main area displays.
#[derive(Debug, Clone, PartialEq)]
pub struct Location {
    pub tab: Tab,
    pub page: Page,
    /// The item that the full-screen inspector shows instead of the page.
    pub detail_key: Option<ItemKey>,
    /// The scroll offset of a page of panels, or the page index of the full-screen inspector.
    pub panel_offset: usize,
}

impl Location {
    fn new(tab: Tab, page: Page) -> Self {
        Self { tab, page, detail_key: None, panel_offset: 0 }
    }
}

/// The current location, and the locations that Esc returns to.
pub struct Navigation {
    pub location: Location,
    /// The page that each tab reopens on.
    pub last_page_by_tab: HashMap<Tab, Page>,
    history: Vec<Location>,
}

impl Default for Navigation {
    fn default() -> Self {
        let location = Location::new(Tab::Overview, Page::Samples);
        Self { location, last_page_by_tab: HashMap::new(), history: Vec::new() }
    }
}

impl Navigation {
    /// Opens `page` and clears the history.
    pub fn reset_location(&mut self, tab: Tab, page: Page) {
        self.location = Location::new(tab, page);
        self.history.clear();
    }

    /// Opens `page` and appends the current location to the history.
    pub fn push_location(&mut self, tab: Tab, page: Page) {
        self.history.push(std::mem::replace(&mut self.location, Location::new(tab, page)));
    }

    /// Restores the previous location. Returns false if the history is empty.
    pub fn pop_location(&mut self) -> bool {
        let Some(previous_location) = self.history.pop() else { return false };
        self.location = previous_location;
        true
    }

    /// Returns whether there is a location to return to.
    pub fn has_history(&self) -> bool {
        !self.history.is_empty()
    }
}
