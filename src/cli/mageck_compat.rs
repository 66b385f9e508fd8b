//! Flag handling and input loading for `maude`, `mle` and `count`, which take files instead of a project directory.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use super::error::{CommandResult, UsageError, require_value};
use crate::engine::{self, AnalysisScope, InputOverrides, Loader, ProjectPaths};
use crate::model::text::{format_name_list, quote_value};
use crate::model::{Diagnostic, Diagnostics, Settings};
use crate::project::input_files::{InputFileRole, InputFiles};
use crate::snapshot::{Analysis, Inputs};

/// Groups of MAGeCK's long flags, each with the reason why it is not supported.
pub type UnsupportedFlags = &'static [(&'static [&'static str], &'static str)];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("there is no sample {}", quote_value(name))]
#[diagnostic(code(cli::unknown_sample), help("Use one of {}", format_name_list(valid_names)))]
struct UnknownSampleError {
    name: String,
    valid_names: Vec<String>,
}

/// MAGeCK's two ways of listing the control guides.
#[derive(Args)]
pub struct ControlArgs {
    /// List of control guides, for --norm-method control and for the permutation test
    #[arg(long, value_name = "FILE")]
    control_sgrna: Option<PathBuf>,
    /// List of control genes, as an alternative to --control-sgrna
    #[arg(long, value_name = "FILE", conflicts_with = "control_sgrna")]
    control_gene: Option<PathBuf>,
}

impl ControlArgs {
    /// Returns the file that either flag names.
    pub fn get_list_path(&self) -> Option<&PathBuf> {
        self.control_sgrna.as_ref().or(self.control_gene.as_ref())
    }

    /// Returns the settings that all of MAGeCK's commands share: these controls, and its order of columns.
    pub fn build_settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.controls.file = self.get_list_path().cloned();
        settings.columns.expects_mageck_order = true;
        settings
    }
}

/// Checks that each of `names`, which `flag` gave, is in `valid_names`.
pub fn validate_sample_names(flag: &str, names: &[String], valid_names: &[&str]) -> Result<(), Diagnostic> {
    let Some(name) = names.iter().find(|name| !valid_names.contains(&name.as_str())) else { return Ok(()) };
    let valid_names = valid_names.iter().map(ToString::to_string).collect();
    Err(Diagnostic::from(UnknownSampleError { name: name.clone(), valid_names }).in_file(flag))
}

/// Returns the paths that were given, by role.
pub fn collect_input_files<const N: usize>(paths: [(InputFileRole, Option<&PathBuf>); N]) -> InputFiles {
    InputFiles {
        paths_by_role: paths.into_iter().filter_map(|(role, path)| Some((role, path?.clone()))).collect(),
        track_paths: Vec::new(),
    }
}

/// Rejects settings that a flag has set to a value out of range.
pub fn validate_settings(settings: &Settings) -> Result<(), UsageError> {
    match settings.find_range_violation() {
        Some(violation) => Err(UsageError::SettingOutOfRange {
            key: violation.key.to_string(),
            expected: violation.expected.to_string(),
        }),
        None => Ok(()),
    }
}

/// Returns a loader that resolves paths against the working directory.
pub fn create_loader() -> Loader {
    let paths = ProjectPaths { project_directory: PathBuf::new(), output_directory: None };
    Loader::new(paths, AnalysisScope::PublishedMethod)
}

/// Gives access to a result of `Loader::load_files` that has not been cloned.
pub fn get_mutable_inputs(inputs: &mut Arc<Inputs>) -> &mut Inputs {
    Arc::get_mut(inputs).expect("`load_files` drops the loader and its cache")
}

/// Loads `files` and fits only the published method. Also returns the diagnostics of both steps.
pub fn load_and_fit(
    files: &InputFiles,
    settings: Settings,
    overrides: &InputOverrides,
) -> CommandResult<(Arc<Analysis>, Diagnostics)> {
    validate_settings(&settings)?;
    let mut diagnostics = Diagnostics::default();
    let inputs = create_loader().load_files(files, settings, overrides, &mut |_| None, &mut diagnostics);
    let analysis = engine::compute_analysis(require_value(inputs, &diagnostics)?, AnalysisScope::PublishedMethod);
    diagnostics.extend(analysis.diagnostics.iter().cloned());
    Ok((Arc::new(analysis), diagnostics))
}

/// Declares each of `flags` as a hidden argument that is rejected with its reason.
pub fn add_unsupported_flags(mut command: clap::Command, flags: UnsupportedFlags) -> clap::Command {
    for &(names, reason) in flags {
        for &name in names {
            let reject_value = move |_: &str| Err::<String, _>(format!("--{name} is not supported: {reason}"));
            let argument = clap::Arg::new(name).long(name).hide(true).num_args(0..).default_missing_value("");
            command = command.arg(argument.value_parser(reject_value));
        }
    }
    command
}
