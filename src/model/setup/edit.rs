//! The corrections to a setup, and the messages between the workbench and the thread that stores them.

use std::sync::Arc;

use super::interpretation::{BinKey, SampleAttribute, ScreenType, Setup};
use crate::model::{ColumnRole, Diagnostic, InputFileRole};

/// One correction. It also stores the parts of the proposal that it depends on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SetupEdit {
    AcceptProposal,
    /// `None` makes the file unused.
    SetFileRole {
        path: String,
        role: Option<InputFileRole>,
    },
    SetSheet {
        role: InputFileRole,
        sheet_name: String,
    },
    /// Indexes `Setup::tables` and that table's columns.
    SetColumnRole {
        table_index: usize,
        column_index: usize,
        role: ColumnRole,
    },
    ToggleControlTarget {
        name: String,
    },
    SetControlList {
        list: ControlList,
        values: Vec<String>,
    },
    SetScreenType(ScreenType),
    /// An empty `label` clears it.
    SetSampleLabel {
        sample_names: Vec<String>,
        attribute: SampleAttribute,
        label: String,
    },
    /// Removes the samples from the fit.
    RemoveSamples {
        sample_names: Vec<String>,
    },
    SetBaseline {
        conditions: Vec<String>,
    },
    /// `bounds` has one cell per bound column.
    SetBinBounds {
        key: BinKey,
        bounds: Vec<String>,
    },
    RemoveBin(BinKey),
    /// `added` has the name and the formula of each contrast to add or replace.
    ChangeContrasts {
        removed_name: Option<String>,
        added: Vec<(String, String)>,
    },
}

/// A list under `[controls]` that is edited as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ControlList {
    Prefixes,
    Guides,
}

impl ControlList {
    pub fn get_key(self) -> &'static str {
        match self {
            Self::Prefixes => "prefixes",
            Self::Guides => "guides",
        }
    }
}

/// A request from the workbench. Each but `StopWatching` receives one response, in order.
#[derive(Debug, Clone)]
pub enum SetupRequest {
    /// Reads the setup now, and again whenever a file changes.
    StartWatching,
    StopWatching,
    /// Applies the edit to the setup that the user saw.
    Edit(Arc<Setup>, SetupEdit),
    /// Reverts the last edit that is not reverted yet.
    Undo,
}

/// The setup after a request, or after a change on disk.
#[derive(Debug, Clone)]
pub struct SetupResponse {
    pub setup: Arc<Setup>,
    pub outcome: SetupOutcome,
}

/// What caused a [`SetupResponse`].
#[derive(Debug, Clone, PartialEq)]
pub enum SetupOutcome {
    /// A file changed on disk. This is the only outcome without a request.
    Changed,
    Read,
    /// The paths that the edit changed, which may be none.
    Saved(Vec<String>),
    /// The paths that were restored or removed. Empty if there was no edit to revert.
    Reverted(Vec<String>),
    Failed(Diagnostic),
}
