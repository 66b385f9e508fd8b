//! `guidewatch init`: generates the configuration files that a project lacks.

use std::io::ErrorKind;
use std::path::PathBuf;

use clap::Args;

use super::console::print_line;
use super::error::{CommandResult, build_write_error};
use crate::disk;
use crate::engine::draft_project;
use crate::model::Diagnostic;
use crate::project::illumina;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("it is a run folder, which is only read")]
#[diagnostic(
    code(cli::init_in_run_folder),
    help("Create a project directory, and link the run folder into it with `ln -s`")
)]
struct RunFolderError;

/// The arguments of `guidewatch init`.
#[derive(Args)]
pub struct InitArgs {
    /// Directory with the count table or the read files
    #[arg(default_value = ".", value_name = "DIR")]
    directory: PathBuf,
}

impl InitArgs {
    /// Writes each generated file that does not exist yet.
    pub fn run_command(self) -> CommandResult {
        if illumina::is_run_folder(&self.directory) {
            return Err(Diagnostic::from(RunFolderError).in_file(&self.directory.to_string_lossy()).into());
        }
        let scaffold = draft_project(&self.directory)?;
        for inference in &scaffold.inferences {
            print_line(format!("Inferred: {inference}."));
        }
        for (file_name, content) in &scaffold.files {
            let path = self.directory.join(file_name);
            match disk::write_new_file(&path, content) {
                Ok(()) => print_line(format!("Wrote {file_name}.")),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    print_line(format!("Skipped {file_name}, which already exists."));
                }
                Err(error) => return Err(build_write_error(&path, error)),
            }
        }
        for missing_input in &scaffold.missing_inputs {
            print_line(format!("Needed: {missing_input}."));
        }
        print_line("Next: review the files, and run `guidewatch check`.");
        Ok(())
    }
}
