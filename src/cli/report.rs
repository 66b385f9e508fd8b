//! `guidewatch report`: writes a self-contained HTML report.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::batch;
use super::console::{self, print_line};
use super::error::{CommandResult, build_overwrite_error, build_write_error};
use super::project_args::ProjectArgs;
use crate::disk;
use crate::engine::ProjectPaths;
use crate::export::output_files::{check_manifest_listing, write_named_outputs};
use crate::export::report::{self, REPORT_FILE_NAME};
use crate::export::results::OutputContent;
use crate::export::results_directory::ReportPolicy;
use crate::save::save_snapshot;
use crate::snapshot::{Analysis, Snapshot};

/// The arguments of `guidewatch report`.
#[derive(Args)]
pub struct ReportArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Output file [default: report.html in the results directory, which is also updated]
    #[arg(short = 'o', long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl ReportArgs {
    /// Computes the results and writes the report.
    pub fn run_command(self) -> CommandResult {
        let paths = self.project.to_project_paths();
        let (snapshot, analysis) = batch::compute_analysis(&paths)?;
        let mut diagnostics = snapshot.collect_diagnostics();
        let default_path = paths.get_results_directory().join(REPORT_FILE_NAME);
        let path = self.output.unwrap_or_else(|| default_path.clone());
        if is_same_entry(&path, &default_path) {
            diagnostics.extend(save_snapshot(&paths, &snapshot, ReportPolicy::Write)?.iter().cloned());
        } else {
            write_standalone_report(&path, &paths, &snapshot, &analysis)?;
        }
        print_line(format!("Wrote the report to {}", path.display()));
        console::report_diagnostics(&diagnostics)
    }
}

/// Returns whether two paths, which need not exist, name the same entry of the same directory.
fn is_same_entry(first: &Path, second: &Path) -> bool {
    let resolve_parent = |path: &Path| disk::resolve_path(disk::get_parent_directory(path));
    first.file_name() == second.file_name() && resolve_parent(first) == resolve_parent(second)
}

fn write_standalone_report(
    path: &Path,
    paths: &ProjectPaths,
    snapshot: &Snapshot,
    analysis: &Arc<Analysis>,
) -> CommandResult {
    let check_result =
        paths.check_named_output(path, snapshot).and_then(|()| check_manifest_listing(path, report::is_report_file));
    check_result.map_err(|error| build_overwrite_error(error, "-o"))?;
    let outputs = [(REPORT_FILE_NAME.to_owned(), OutputContent::Text(report::render_report(snapshot, analysis)))];
    write_named_outputs(&outputs, &[path.to_owned()]).map_err(|error| build_write_error(path, error))
}
