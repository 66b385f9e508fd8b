//! The report: one self-contained HTML page.

use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::markup::escape_markup;
use super::svg::render_svg;
use super::tsv::iter_exported_columns;
use crate::model::text::format_count;
use crate::snapshot::{Analysis, ContrastResults, HitResult, Method, Snapshot};
use crate::view::figure::{Line, Panel, StyleRole};
use crate::view::locus::Locus;
use crate::view::table::{Column, ViewTable};
use crate::view::tables::hits::CallUnit;
use crate::view::tables::{exclusions, guides, hits, samples};
use crate::view::{calibration, methods, overview, run_verdict, sample_agreement, scatter};

/// The name of the report in a results directory.
pub const REPORT_FILE_NAME: &str = "report.html";
/// The end of a report's title, which occurs within its first `SIGNATURE_SEARCH_BYTES`.
const TITLE_SIGNATURE: &str = ": guidewatch report</title>";
const SIGNATURE_SEARCH_BYTES: u64 = 4096;
const MAX_HIT_ROWS: usize = 3000;
/// Later contrasts get no figures and `MAX_BRIEF_HIT_ROWS` rows, so that a browser can open the page.
const MAX_DETAILED_CONTRASTS: usize = 24;
const MAX_BRIEF_HIT_ROWS: usize = 20;
const MAX_OUTLIER_ROWS: usize = 20;
const MAX_HEAT_MAP_SAMPLES: usize = 100;
/// In pixels. Two figures of half this width fit side by side.
const FULL_WIDTH: f64 = 1060.0;
const HALF_WIDTH: f64 = FULL_WIDTH / 2.0;

/// Returns whether `path` is a page that [`render_report`] produced.
#[must_use]
pub fn is_report_file(path: &Path) -> bool {
    let mut head = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(SIGNATURE_SEARCH_BYTES).read_to_end(&mut head)).is_ok()
        && memchr::memmem::find(&head, TITLE_SIGNATURE.as_bytes()).is_some()
}

/// Returns the report of `analysis`, with the name, diagnostics and QC table of `snapshot`.
#[must_use]
pub fn render_report(snapshot: &Snapshot, analysis: &Arc<Analysis>) -> String {
    let mut html = HtmlWriter::new(&snapshot.name);
    html.write_element("h1", "", &snapshot.name);
    if let Some(verdict) = &analysis.inputs.verdict {
        _ = write!(html.markup, "<section class=\"verdict {}\">", verdict.status.get_label());
        html.write_lines(run_verdict::describe_verdict(verdict, None));
        html.markup.push_str("</section>\n");
    }
    if analysis.inputs.is_provisional() {
        html.write_element("p", "banner", "Provisional: some FASTQ files are incomplete.");
    }
    html.write_element("p", "", &overview::describe_screen(&analysis.inputs));
    html.write_lines(overview::list_diagnostic_lines(snapshot));
    write_quality_section(&mut html, snapshot, analysis);
    for (index, (contrast, hits)) in analysis.iter_called_contrasts().enumerate() {
        write_contrast_section(&mut html, snapshot, &contrast, hits, index < MAX_DETAILED_CONTRASTS);
    }
    write_exclusion_section(&mut html, analysis);
    write_methods_section(&mut html, analysis);
    html.markup + "</body></html>\n"
}

fn write_quality_section(html: &mut HtmlWriter, snapshot: &Snapshot, analysis: &Arc<Analysis>) {
    html.write_element("h2", "", "Quality");
    if let Some(table) = samples::build_display_table(snapshot) {
        html.write_table(&table, &table.rows);
    }
    let panels = sample_agreement::build_panels(&analysis.inputs, Some(analysis), MAX_HEAT_MAP_SAMPLES);
    html.write_panels(panels, HALF_WIDTH);
}

fn write_contrast_section(
    html: &mut HtmlWriter,
    snapshot: &Snapshot,
    contrast: &ContrastResults,
    hits: &HitResult,
    is_detailed: bool,
) {
    html.write_element("h2", "", &format!("Hits: {}", contrast.get_id()));
    html.write_lines([overview::describe_hit_count(snapshot, contrast, hits)]);
    html.write_lines(overview::describe_qc_failures(&contrast.get_analysis().inputs));

    let [mut targets, regions] = [CallUnit::Targets, CallUnit::Regions]
        .map(|unit| hits::build_display_table(contrast, hits, unit, &Arc::default()));
    let volcano = scatter::build_volcano(contrast, Method::HitCaller)
        .filter(|_| is_detailed && !targets.rows.is_empty())
        .map(|volcano| volcano.build_plot(&targets.rows).into_panel("Volcano"));
    targets.retain_rows(|target| contrast.is_hit(target));
    for (table, file_name) in [(targets, "hits.tsv"), (regions, "regions.tsv")] {
        if !table.rows.is_empty() {
            html.write_truncated_table(&table, if is_detailed { MAX_HIT_ROWS } else { MAX_BRIEF_HIT_ROWS }, file_name);
        }
    }
    if !is_detailed {
        let note =
            format!("Only the first {MAX_DETAILED_CONTRASTS} contrasts have figures here. The workbench has all.");
        return html.write_element("p", "faint", &note);
    }
    // Reversed, so that the plots stand side by side and the text comes last.
    let calibration_panels = calibration::build_panels(contrast, hits).into_iter().rev();
    html.write_panels(volcano.into_iter().chain(calibration_panels), HALF_WIDTH);

    write_locus_section(html, contrast, hits);
    if !hits.outliers.is_empty() {
        html.write_element("h3", "", "Outlier guides");
        html.write_truncated_table(&guides::build_outlier_table(contrast, hits), MAX_OUTLIER_ROWS, "guide_effects.tsv");
    }
}

/// Plots the chromosome of the most significant region, or else the first, and then that region with its flanks.
fn write_locus_section(html: &mut HtmlWriter, contrast: &ContrastResults, hits: &HitResult) {
    let locus = Locus::new(contrast.get_project(), Some(contrast));
    let top_region = hits.calls.regions.iter().min_by(|left, right| left.call.log_p.total_cmp(&right.call.log_p));
    let top_interval = top_region.map(|region| region.span);
    let Some(extent) = locus.get_chromosome_extent(top_interval.map_or(0, |interval| interval.chromosome_index)) else {
        return;
    };
    html.write_element("h3", "", "Locus");
    let flanked_interval = top_interval.map(|interval| interval.expand_by((interval.get_length() / 2) as u32));
    for interval in std::iter::once(extent).chain(flanked_interval) {
        html.write_panels(locus.build_panels(interval).into_iter().take(1), FULL_WIDTH);
    }
}

fn write_exclusion_section(html: &mut HtmlWriter, analysis: &Analysis) {
    html.write_element("h2", "", "Exclusions");
    let table = exclusions::build_display_table(analysis.get_project());
    if table.rows.is_empty() {
        html.write_element("p", "", "Nothing was excluded.");
    } else {
        html.write_table(&table, &table.rows);
    }
}

fn write_methods_section(html: &mut HtmlWriter, analysis: &Analysis) {
    html.write_element("h2", "", "Methods");
    let (paragraph, citations) = methods::describe_methods(analysis);
    html.write_element("p", "", &paragraph);
    for citation in citations {
        html.write_element("p", "faint", citation);
    }
    let mut provenance = toml::to_string(&analysis.get_project().settings).unwrap_or_default();
    for file in &analysis.inputs.files {
        _ = write!(provenance, "\n# {} xxh3 {}", file.path, file.checksum);
    }
    // Escaping replaces line breaks, so each line is escaped separately.
    let escaped_text = provenance.lines().map(escape_markup).collect::<Vec<_>>().join("\n");
    _ = write!(html.markup, "<details><summary>All settings and inputs</summary><pre>{escaped_text}</pre></details>");
}

fn get_css_class(style: StyleRole) -> &'static str {
    match style {
        StyleRole::Faint | StyleRole::Excluded => "faint",
        StyleRole::Warning => "warning",
        StyleRole::Error => "error",
        _ => "",
    }
}

/// Appends elements to a page, and escapes their text.
struct HtmlWriter {
    markup: String,
}

impl HtmlWriter {
    /// Starts a page, up to the opening of its body.
    fn new(project_name: &str) -> Self {
        let markup = format!(
            "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width\">\
             <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
             <title>{}{TITLE_SIGNATURE}<style>{}</style></head><body>\n",
            escape_markup(project_name),
            include_str!("report.css")
        );
        Self { markup }
    }

    fn write_element(&mut self, tag: &str, class: &str, text: &str) {
        _ = writeln!(self.markup, "<{tag} class=\"{class}\">{}</{tag}>", escape_markup(text));
    }

    fn write_lines(&mut self, lines: impl IntoIterator<Item = Line>) {
        for line in lines {
            self.write_element("p", get_css_class(line.style), &line.text);
        }
    }

    fn write_panels(&mut self, panels: impl IntoIterator<Item = Panel>, width: f64) {
        for panel in panels {
            self.markup.push_str(&render_svg(&[panel], width));
        }
    }

    fn write_table(&mut self, table: &ViewTable, rows: &[u32]) {
        let get_column_class = |column: &Column| if column.format.is_number() { "number" } else { "" };
        self.markup.push_str("<div class=\"scroll\"><table><tr>");
        for column in iter_exported_columns(table) {
            let (class, help, name) =
                (get_column_class(column), escape_markup(column.help), escape_markup(&column.name));
            _ = write!(self.markup, "<th class=\"{class}\" title=\"{help}\">{name}</th>");
        }
        for row in rows.iter().map(|&row| row as usize) {
            _ = write!(self.markup, "</tr><tr class=\"{}\">", get_css_class((table.row_style)(row)));
            for column in iter_exported_columns(table) {
                self.write_element("td", get_column_class(column), &column.get_text(row));
            }
        }
        self.markup.push_str("</tr></table></div>\n");
    }

    /// Writes at most `max_row_count` rows, and refers to the result file `file_name` for the rest.
    fn write_truncated_table(&mut self, table: &ViewTable, max_row_count: usize, file_name: &str) {
        self.write_table(table, &table.rows[..table.rows.len().min(max_row_count)]);
        if table.rows.len() > max_row_count {
            let total = format_count(table.rows.len(), "row");
            let note =
                format!("The first {max_row_count} of {total}. `guidewatch run` writes them all to {file_name}.");
            self.write_element("p", "faint", &note);
        }
    }
}
