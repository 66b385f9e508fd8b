//! The HTML report that stands in for MAGeCK's `--pdf-report`.

use std::path::Path;
use std::sync::Arc;

use crate::engine::{self, AnalysisScope};
use crate::export::report::{REPORT_FILE_NAME, render_report};
use crate::export::results::{Output, OutputContent};
use crate::model::Diagnostics;
use crate::snapshot::{Inputs, Snapshot};
use crate::stats::qc::Quality;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("--pdf-report writes the HTML report {prefix}.{REPORT_FILE_NAME} instead of a PDF")]
#[diagnostic(code(cli::html_report), severity(Advice))]
struct HtmlReportNotice {
    prefix: String,
}

/// Adds the quality control that the report shows. It excludes no sample.
pub fn assess_quality(inputs: &mut Inputs) {
    inputs.quality = Some(Arc::new(Quality::new(&inputs.project, &inputs.reads)));
}

/// Returns `PREFIX.report.html`, and adds the notice that it is not a PDF.
pub fn build_report_output(inputs: &Arc<Inputs>, prefix: &Path, diagnostics: &mut Diagnostics) -> Output {
    let analysis = Arc::new(engine::compute_analysis(Arc::clone(inputs), AnalysisScope::Full));
    let snapshot = Snapshot {
        name: prefix.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        inputs: Some(Arc::clone(inputs)),
        analysis: Some(Arc::clone(&analysis)),
        load_diagnostics: diagnostics.clone(),
        ..Snapshot::default()
    };
    diagnostics.push(HtmlReportNotice { prefix: prefix.to_string_lossy().into_owned() }.into());
    (REPORT_FILE_NAME.to_owned(), OutputContent::Text(render_report(&snapshot, &analysis)))
}
