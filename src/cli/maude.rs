//! `guidewatch maude`: fits MAUDE to a count table.

use std::path::PathBuf;

use clap::Args;

use super::error::{CommandError, CommandResult};
use super::output_prefix::OutputPrefix;
use super::{console, mageck_compat};
use crate::engine::InputOverrides;
use crate::export::results;
use crate::model::settings::{CenterStatistic, Tails};
use crate::model::{Diagnostic, Settings};
use crate::project;
use crate::project::input_files::InputFileRole;
use crate::project::settings::SettingsFile;

/// The arguments of `guidewatch maude`.
#[derive(Args)]
pub struct MaudeArgs {
    /// Count table
    #[arg(short = 'k', long, value_name = "FILE")]
    counts: PathBuf,
    /// Table of bin bounds
    #[arg(long, value_name = "FILE")]
    bins: PathBuf,
    /// Write PREFIX.guides.tsv, and PREFIX.elements.tsv and PREFIX.windows.tsv if the guides are annotated
    #[arg(short = 'n', long, value_name = "PREFIX", default_value = "maude")]
    output_prefix: PathBuf,
    /// Library file to join to the count table
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Table of the screen, replicate and bin of each sample, if the sample names do not encode them
    #[arg(long, value_name = "FILE")]
    samples: Option<PathBuf>,
    /// Genomic intervals of the elements
    #[arg(long, value_name = "BED")]
    elements: Option<PathBuf>,
    /// List of control guides or genes
    #[arg(long, value_name = "FILE")]
    controls: Option<PathBuf>,
    /// guidewatch.toml file with column names and other settings
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Maximum window length [default: 500]
    #[arg(long, value_name = "BP")]
    window: Option<u32>,
    /// Minimum number of guides in a window [default: 5]
    #[arg(long, value_name = "N")]
    min_guides: Option<u32>,
    /// Tails of the significance test [default: both]
    #[arg(long)]
    tails: Option<Tails>,
    /// Statistic of the control guides that defines zero effect [default: mean]
    #[arg(long, alias = "center")]
    centre: Option<CenterStatistic>,
    /// Pseudocount per million reads in a bin [default: 10]
    #[arg(long, value_name = "N")]
    pseudocount: Option<f64>,
}

impl MaudeArgs {
    /// Fits the count table and writes the outputs. Flags override the settings file.
    pub fn run_command(self) -> CommandResult {
        let read_settings = |path: &PathBuf| project::read_file(path, SettingsFile::parse_content);
        let settings_file = self.settings.as_ref().map(read_settings).transpose()?;
        let mut settings = settings_file.as_ref().map_or_default(|file| Settings::clone(&file.settings));
        let maude = &mut settings.maude;
        maude.window = self.window.unwrap_or(maude.window);
        maude.min_guides = self.min_guides.unwrap_or(maude.min_guides);
        maude.tails = self.tails.unwrap_or(maude.tails);
        maude.centre = self.centre.unwrap_or(maude.centre);
        maude.pseudocount = self.pseudocount.unwrap_or(maude.pseudocount);
        settings.controls.file = self.controls.clone().or(settings.controls.file);
        let files = mageck_compat::collect_input_files([
            (InputFileRole::Counts, Some(&self.counts)),
            (InputFileRole::Bins, Some(&self.bins)),
            (InputFileRole::Library, self.library.as_ref()),
            (InputFileRole::Samples, self.samples.as_ref()),
            (InputFileRole::Elements, self.elements.as_ref()),
            (InputFileRole::Controls, settings.controls.file.as_ref()),
        ]);
        let locate_diagnostic = |diagnostic: &Diagnostic| {
            // The path of --controls replaces the key of the settings file.
            let is_from_flag = self.controls.as_deref().is_some_and(|path| diagnostic.file.as_deref() == path.to_str());
            let file = settings_file.as_ref().filter(|_| !is_from_flag);
            file.map_or_else(|| diagnostic.clone(), |file| file.locate_diagnostic(diagnostic))
        };
        let (analysis, diagnostics) = match mageck_compat::load_and_fit(&files, settings, &InputOverrides::default()) {
            Err(CommandError::Failed(errors)) => {
                Err(CommandError::Failed(errors.iter().map(locate_diagnostic).collect()))
            }
            result => result,
        }?;
        OutputPrefix::new(&self.output_prefix, &files, self.settings.as_deref())
            .write_outputs(&results::build_maude_outputs(&analysis))?;
        console::report_diagnostics(&diagnostics.iter().map(locate_diagnostic).collect())
    }
}
