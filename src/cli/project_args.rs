//! The arguments that select a project.

use std::path::PathBuf;

use clap::Args;

use crate::engine::ProjectPaths;

/// The arguments of every command that operates on a project directory.
#[derive(Args, Clone)]
pub struct ProjectArgs {
    /// Project directory
    #[arg(default_value = ".", value_name = "DIR")]
    project_directory: PathBuf,
    /// Directory for the results and the cache, and for exclusions if DIR is read-only [default: DIR/results]
    #[arg(long = "out", value_name = "OUT")]
    output_directory: Option<PathBuf>,
}

impl ProjectArgs {
    /// Returns the paths as given, which may be relative.
    pub fn to_project_paths(&self) -> ProjectPaths {
        ProjectPaths::new(self.project_directory.clone(), self.output_directory.clone())
    }
}
