//! Prints results, diagnostics and progress, and converts a command's result to an exit code.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};

use super::error::{CommandError, CommandResult, build_write_error};
use crate::model::text::replace_control_characters;
use crate::model::{Diagnostic, Diagnostics};

const PROGRESS_TEMPLATE: &str = "counting {wide_bar} {bytes}/{total_bytes}, {eta} left";

/// Prints the error in `result`, if there is one, and returns the exit code.
pub fn report_exit_code(result: CommandResult) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(CommandError::Failed(diagnostics)) => {
            print_diagnostics(diagnostics.iter());
            ExitCode::FAILURE
        }
        Err(CommandError::Usage(error)) => {
            let message = format!("{}\n", replace_control_characters(&error.to_string()));
            clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message).exit()
        }
    }
}

/// Writes `bytes` to standard output. A closed pipe, as with `head`, is not an error.
pub fn print_bytes(bytes: &[u8]) -> CommandResult {
    match io::stdout().write_all(bytes) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(build_write_error(Path::new("standard output"), error))
        }
        _ => Ok(()),
    }
}

/// Prints `line` to standard output, with its control characters replaced. Write errors are ignored.
pub fn print_line(line: impl AsRef<str>) {
    _ = writeln!(io::stdout(), "{}", replace_control_characters(line.as_ref()));
}

/// Returns `diagnostic` prefixed with its severity.
pub fn format_diagnostic(diagnostic: &Diagnostic) -> String {
    format!("{}: {diagnostic}", diagnostic.severity.get_label())
}

/// Prints `diagnostic` to standard error.
pub fn print_diagnostic(diagnostic: &Diagnostic) {
    _ = writeln!(io::stderr(), "{}", format_diagnostic(diagnostic));
}

/// Prints in order of increasing severity, so that errors are nearest to the shell prompt.
fn print_diagnostics<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>) {
    let mut diagnostics: Vec<&Diagnostic> = diagnostics.collect();
    diagnostics.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    diagnostics.into_iter().for_each(print_diagnostic);
}

/// Prints `diagnostics`, and fails if any of them is an error.
pub fn report_diagnostics(diagnostics: &Diagnostics) -> CommandResult {
    print_diagnostics(diagnostics.iter());
    if diagnostics.has_errors() { Err(CommandError::Failed(Vec::new())) } else { Ok(()) }
}

/// Returns a callback that takes the processed and the total byte count. From its first call, it displays a progress
/// bar if standard error is a terminal.
pub fn create_progress_reporter() -> impl FnMut((u64, u64)) {
    let mut progress_bar = None;
    move |(processed_bytes, total_bytes)| {
        let progress_bar = progress_bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(PROGRESS_TEMPLATE).expect("PROGRESS_TEMPLATE is valid");
            ProgressBar::new(total_bytes).with_style(style)
        });
        progress_bar.set_length(total_bytes);
        if processed_bytes < total_bytes {
            progress_bar.set_position(processed_bytes);
        } else {
            progress_bar.finish_and_clear();
        }
    }
}
