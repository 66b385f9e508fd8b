//! Exports the displayed table or figures to a file, and the selected row to the clipboard.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use crossbeam_channel::Sender;

use crate::disk::{self, OverwriteError};
use crate::export::{sanitize_file_stem, svg, tsv, workbook};
use crate::model::text::replace_control_characters;
use crate::snapshot::Snapshot;
use crate::tui::event::Event;
use crate::tui::state::State;
use crate::view::PageBody;
use crate::view::figure::{Figure, HeatMap, Line, Panel, StyleRole};
use crate::view::query::QueryResult;
use crate::view::table::{Column, ColumnFormat, ViewTable};

/// The width of an exported figure, in SVG user units.
const SVG_WIDTH: f64 = 800.0;

/// Rejects an export path that is an input of the project, or that would become one.
pub type CheckExportPath = Arc<dyn Fn(&Path, &Snapshot) -> Result<(), OverwriteError> + Send + Sync>;

#[derive(Debug, thiserror::Error)]
enum ExportError {
    #[error("{0}. Choose another name")]
    ProtectedPath(#[from] OverwriteError),
    #[error("a table is exported as .tsv or .xlsx, and a plot as .svg")]
    UnsupportedFormat,
    #[error(transparent)]
    Workbook(#[from] rust_xlsxwriter::XlsxError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Writes export files on background threads.
pub struct Exporter {
    check_path: CheckExportPath,
    event_sender: Sender<Event>,
    threads: Vec<JoinHandle<()>>,
}

impl Exporter {
    /// Each export reports its result to `event_sender` as a status message.
    pub fn new(check_path: CheckExportPath, event_sender: Sender<Event>) -> Self {
        Self { check_path, event_sender, threads: Vec::new() }
    }

    /// Exports what `state` displays, in the format given by the extension of `path_text`. An existing file is never
    /// replaced.
    pub fn start_export(&mut self, state: &State, path_text: &str) {
        let job = ExportJob {
            path: expand_home_directory(path_text),
            snapshot: Arc::clone(&state.snapshot),
            panels: collect_displayed_panels(state),
            page: state.get_built_page().map(|page| (Arc::clone(&page.body), Arc::clone(&page.query_result))),
        };
        let (check_path, event_sender) = (Arc::clone(&self.check_path), self.event_sender.clone());
        self.threads.push(std::thread::spawn(move || {
            let message = match job.write_file(&check_path) {
                Ok(()) => {
                    let absolute_path = job.path.canonicalize().unwrap_or(job.path);
                    Line::new(StyleRole::Good, format!("Saved {}", absolute_path.display()))
                }
                Err(error) => Line::new(StyleRole::Error, format!("Not saved: {error}")),
            };
            _ = event_sender.send(Event::StatusMessage(message));
        }));
    }

    /// Blocks until every export has finished.
    pub fn wait_for_exports(&mut self) {
        for thread in self.threads.drain(..) {
            _ = thread.join();
        }
    }
}

/// The displayed content at the time of the export command.
struct ExportJob {
    path: PathBuf,
    snapshot: Arc<Snapshot>,
    panels: Vec<Panel>,
    page: Option<(Arc<PageBody>, Arc<QueryResult>)>,
}

impl ExportJob {
    fn write_file(&self, check_path: &CheckExportPath) -> Result<(), ExportError> {
        check_path(&self.path, &self.snapshot)?;
        let bytes = self.encode_content()?;
        disk::create_directory_tree(disk::get_parent_directory(&self.path))?;
        Ok(disk::write_new_file(&self.path, &bytes)?)
    }

    fn encode_content(&self) -> Result<Vec<u8>, ExportError> {
        let extension = self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let table = self.page.as_ref().and_then(|(body, query_result)| Some((body.get_table()?, &query_result.rows)));
        match (extension.as_str(), table) {
            ("svg", _) if !self.panels.is_empty() => Ok(svg::render_svg(&self.panels, SVG_WIDTH).into_bytes()),
            ("xlsx", Some((table, rows))) => Ok(workbook::render_workbook(table, rows)?),
            ("tsv" | "txt", Some((table, rows))) => Ok(encode_tsv(table, rows)?),
            _ => Err(ExportError::UnsupportedFormat),
        }
    }
}

fn encode_tsv(table: &ViewTable, rows: &[u32]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    tsv::write_rows(table, rows, true, "NA", &mut bytes)?;
    Ok(bytes)
}

fn expand_home_directory(path_text: &str) -> PathBuf {
    match (path_text.strip_prefix("~/"), std::env::home_dir()) {
        (Some(relative_path), Some(home_directory)) => home_directory.join(relative_path),
        _ => PathBuf::from(path_text),
    }
}

/// Returns the clipboard text: the selected row as TSV with a header, or else the name of the selected item.
pub fn copy_selected_row(state: &mut State) -> Option<String> {
    let text = match state.get_selected_row() {
        Some((table, row)) => encode_tsv(table, &[row as u32]).ok().map(String::from_utf8_lossy_owned),
        None => state.get_selected_key().map(|key| replace_control_characters(&key.name).into_owned()),
    };
    if text.is_some() {
        state.set_status_message(StyleRole::Good, "Copied, if the terminal allows clipboard access (OSC 52)");
    } else {
        state.set_status_message(StyleRole::Faint, "There is no row to copy");
    }
    text
}

/// Returns `PROJECT-SUBJECT[-CONTRAST][-provisional].EXTENSION`.
pub fn suggest_file_name(state: &State) -> String {
    let mut subject = match state.get_detail_key() {
        Some(key) => key.name.to_lowercase(),
        None => state.get_page().get_title().to_lowercase(),
    };
    if state.is_contrast_specific() {
        subject = format!("{subject}-{}", state.get_contrast_name());
    }
    let suffix = if state.snapshot.is_provisional() { "-provisional" } else { "" };
    let is_table = state.get_visible_page().is_some_and(|page| matches!(*page.body, PageBody::Table(..)));
    let extension = if is_table { "tsv" } else { "svg" };
    format!("{}-{}{suffix}.{extension}", sanitize_file_stem(&state.snapshot.name), sanitize_file_stem(&subject))
}

/// Returns the figures of the visible page, or else those of the inspector.
fn collect_displayed_panels(state: &State) -> Vec<Panel> {
    let page_panels = state.get_visible_page().and_then(|page| match &*page.body {
        PageBody::Panels(panels) => Some(panels.clone()),
        PageBody::Scatter(..) => {
            let title = format!("{}: {}", state.get_page().get_title(), state.get_contrast_name());
            Some(vec![page.scatter_plot.clone()?.into_panel(title)])
        }
        PageBody::Locus(locus) => Some(locus.build_panels(state.views.locus.get_window()?.interval)),
        PageBody::Table(_, table) => Some(vec![build_heat_map(table, &page.query_result.rows)?]),
    });
    let inspection_panels = || state.get_inspection().map_or_default(|inspection| inspection.panels.clone());
    let mut panels = page_panels.unwrap_or_else(inspection_panels);
    if state.snapshot.is_provisional() {
        for panel in &mut panels {
            panel.title.push_str(" (provisional)");
        }
    }
    panels
}

/// Returns the shaded columns of `table` as a figure, or `None` if it has none.
fn build_heat_map(table: &ViewTable, rows: &[u32]) -> Option<Panel> {
    let columns: Vec<&Column> =
        table.columns.iter().filter(|column| matches!(column.format, ColumnFormat::Heat(_))).collect();
    let ColumnFormat::Heat(max_abs_value) = columns.first()?.format else { return None };
    let get_row_values = |&row: &u32| columns.iter().map(|column| column.get_number(row as usize)).collect();
    let heat_map = HeatMap {
        row_labels: rows.iter().map(|&row| table.columns[0].get_text(row as usize).into_owned()).collect(),
        column_labels: columns.iter().map(|column| column.name.clone()).collect(),
        values: rows.iter().map(get_row_values).collect(),
        range: [-max_abs_value, max_abs_value],
        is_surface: false,
    };
    Some(Panel::new("Heat map", Figure::HeatMap(heat_map)))
}
