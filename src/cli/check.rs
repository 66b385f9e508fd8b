//! `guidewatch check`: validates a project, using only the first reads of each file.

use clap::Args;
use unicode_width::UnicodeWidthStr;

use super::console::{self, print_line};
use super::error::CommandResult;
use super::project_args::ProjectArgs;
use crate::engine::{BatchRunner, CountMode, Fitter};
use crate::model::setup::Setup;
use crate::model::text::{format_count, format_name_list};
use crate::model::{Diagnostic, Severity};
use crate::snapshot::Inputs;
use crate::stats::qc::{QcStatus, unmatched};
use crate::view::format::format_percent;
use crate::view::overview;
use crate::view::sequencing_run::describe_run;
use crate::view::setup::{build_sections, describe_questions};

/// The arguments of `guidewatch check`.
#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    project: ProjectArgs,
}

impl CheckArgs {
    /// Prints the interpretation and every diagnostic, and fails if one is an error.
    pub fn run_command(self) -> CommandResult {
        let paths = self.project.to_project_paths();
        let mut runner = BatchRunner::new(&paths, CountMode::Preview);
        let inputs = runner.count_reads(|_, _| {});
        print_setup(&runner.read_setup());
        let mut diagnostics = runner.snapshot.collect_diagnostics();
        if let Some(inputs) = inputs {
            print_input_summary(&inputs);
            diagnostics.extend(inputs.reads.iter().filter_map(unmatched::check_mapping).map(Diagnostic::from));
            diagnostics.extend(inputs.project.exclusions.failure_diagnostics.iter().cloned());
            Fitter::check_design(&inputs.project, &mut diagnostics);
        }
        let result = console::report_diagnostics(&diagnostics);
        let errors = format_count(diagnostics.count_with_severity(Severity::Error), "error");
        let warnings = format_count(diagnostics.count_with_severity(Severity::Warning), "warning");
        print_line(format!("{errors}, {warnings}"));
        result
    }
}

/// Prints the sections of the Setup view as aligned text, followed by the open questions.
fn print_setup(setup: &Setup) {
    for mut section in build_sections(setup) {
        section.rows.retain(|row| !row.is_action());
        if section.rows.is_empty() {
            continue;
        }
        let widths = section.compute_widths(UnicodeWidthStr::width);
        let print_cells = |texts: Vec<&String>| {
            let pad_cell = |(text, width): (&String, &usize)| {
                format!("{text}{}", " ".repeat(width.saturating_sub(text.width()) + 2))
            };
            print_line(texts.into_iter().zip(&widths).map(pad_cell).collect::<String>().trim_end());
        };
        print_cells(section.headers.iter().collect());
        for row in &section.rows {
            print_cells(row.cells.iter().map(|cell| &cell.text).collect());
        }
        print_line("");
    }
    for line in describe_questions(setup) {
        print_line(line.text);
    }
    if setup.has_proposal() {
        print_line("What is proposed is not in effect. To accept it, open the workbench and press `a` in Setup.");
    }
}

fn print_input_summary(inputs: &Inputs) {
    print_line(overview::describe_screen(inputs));
    for line in inputs.runs.iter().flat_map(describe_run) {
        print_line(line.text);
    }
    for reads in &inputs.reads {
        let mapped_percent = format_percent(reads.stats.mapping_counts.compute_mapped_fraction());
        let file_paths = format_name_list(reads.files.iter().map(|file| file.path.as_str()));
        print_line(format!("  {}: {mapped_percent} of the first reads map, in {file_paths}", reads.sample_name));
    }
    for (_, verdict) in overview::list_verdicts(inputs, QcStatus::Failure) {
        print_line(verdict);
    }
}
