//! `guidewatch evaluate`: applies the MAUDE paper's evaluation criteria to a sorting screen.

use clap::Args;

use super::batch;
use super::console::{self, print_line};
use super::error::CommandResult;
use super::project_args::ProjectArgs;
use crate::model::text::format_name_list;
use crate::snapshot::ContrastResults;
use crate::view::evaluation;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum EvaluateError {
    #[error("the evaluation criteria apply only to sorting screens")]
    #[diagnostic(code(cli::not_a_sorting_screen), help("Give a project with a bins file"))]
    NotSortingScreen,
    #[error("no guide matches {}", format_name_list(names))]
    #[diagnostic(code(cli::unknown_positives), help("Give an element, a guide id or chr:start-end"))]
    UnknownPositives { names: Vec<String> },
}

/// The arguments of `guidewatch evaluate`.
#[derive(Args)]
pub struct EvaluateArgs {
    #[command(flatten)]
    project: ProjectArgs,
    /// Regions (chr12:9,912,997-9,913,996), elements or guides with a known effect [default: `evaluate.positives`]
    #[arg(long, num_args = 1.., value_name = "NAME")]
    positives: Vec<String>,
}

impl EvaluateArgs {
    /// Prints the evaluation of each screen.
    pub fn run_command(self) -> CommandResult {
        let (snapshot, analysis) = batch::compute_analysis(&self.project.to_project_paths())?;
        let mut diagnostics = snapshot.collect_diagnostics();
        let project = analysis.get_project();
        let positives = if self.positives.is_empty() { &project.settings.evaluate.positives } else { &self.positives };
        let (_, unknown_names) = evaluation::mark_positive_guides(analysis.get_guides(), positives);
        if analysis.get_maude_replicates().is_empty() {
            diagnostics.push(EvaluateError::NotSortingScreen.into());
        } else if !unknown_names.is_empty() {
            let names = unknown_names.iter().map(ToString::to_string).collect();
            diagnostics.push(EvaluateError::UnknownPositives { names }.into());
        } else {
            for screen in analysis.iter_contrasts().filter(ContrastResults::is_screen) {
                print_line(format!("{} {}", snapshot.name, screen.get_id()));
                for line in evaluation::describe_evaluation(&screen, positives) {
                    print_line(line.text);
                }
            }
        }
        console::report_diagnostics(&diagnostics)
    }
}
