//! `guidewatch mle`, with the flags and the output files of `mageck mle`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::console;
use super::error::CommandResult;
use super::inline_design::{apply_beta_labels, parse_inline_design};
use super::mageck_compat::{self, ControlArgs, UnsupportedFlags, validate_sample_names};
use super::output_prefix::{OutputPrefix, build_log_output};
use crate::engine::InputOverrides;
use crate::export::results;
use crate::model::settings::{AdjustmentMethod, MleSettings, NormalizationMethod, PermutationSettings};
use crate::model::{Diagnostic, Settings};
use crate::project::counts::CountTable;
use crate::project::design::{self, DesignTable};
use crate::project::input_files::InputFileRole;
use crate::project::read_file;
use crate::view::overview;

/// The flags of `mageck mle` that are rejected.
const UNSUPPORTED_FLAGS: UnsupportedFlags = &[
    (&["cnv-est"], "copy numbers are not estimated; give them with --cnv-norm"),
    (&["bayes", "PPI-prior", "PPI-weighting", "negative-control"], "the Bayesian mode is not implemented"),
    (&["debug-gene"], "open the project directory in the workbench to inspect a gene"),
];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("--cell-line has no effect without --cnv-norm")]
#[diagnostic(code(cli::unused_cell_line), severity(Warning), help("Give the copy numbers with --cnv-norm"))]
struct UnusedCellLineWarning;

/// Declares the flags of `mageck mle` that are rejected, with their short names.
pub fn add_unsupported_flags(command: clap::Command) -> clap::Command {
    mageck_compat::add_unsupported_flags(command, UNSUPPORTED_FLAGS)
        .mut_arg("PPI-prior", |flag| flag.short('p'))
        .mut_arg("PPI-weighting", |flag| flag.short('w'))
        .mut_arg("negative-control", |flag| flag.short('e'))
}

/// The arguments of `guidewatch mle`.
#[derive(Args)]
#[command(infer_long_args = true, args_override_self = true)]
#[allow(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct MleArgs {
    /// Count table with the columns guide, gene, and one per sample
    #[arg(short = 'k', long, value_name = "FILE")]
    count_table: PathBuf,
    /// Design matrix file, or an inline matrix such as "1,0;1,1"
    #[arg(
        short = 'd',
        long,
        value_name = "DESIGN",
        required_unless_present = "day0_label",
        conflicts_with = "day0_label"
    )]
    design_matrix: Option<String>,
    /// Baseline samples. Every other sample becomes a separate condition
    #[arg(long, value_delimiter = ',', value_name = "SAMPLES")]
    day0_label: Vec<String>,
    /// Write `PREFIX.gene_summary.txt`, `PREFIX.sgrna_summary.txt` and `PREFIX.log`
    #[arg(short = 'n', long, value_name = "PREFIX", default_value = "sample1")]
    output_prefix: PathBuf,
    /// Samples to use, in the row order of an inline matrix
    #[arg(short = 'i', long, value_delimiter = ',', value_name = "SAMPLES")]
    include_samples: Vec<String>,
    /// Names of the design matrix columns, starting with the baseline
    #[arg(short = 'b', long, value_delimiter = ',', value_name = "NAMES")]
    beta_labels: Vec<String>,
    /// Normalisation method
    #[arg(long, default_value = "median")]
    norm_method: NormalizationMethod,
    #[command(flatten)]
    controls: ControlArgs,
    /// Number of permuted pseudo-genes per gene [default: adaptive, for the precision of the p-values]
    #[arg(long, value_name = "N")]
    permutation_round: Option<u32>,
    /// Use one null distribution for all genes, regardless of their number of guides
    #[arg(long)]
    no_permutation_by_group: bool,
    /// Genes with more than N guides use the null distribution for N guides
    #[arg(long, value_name = "N", default_value_t = 40)]
    max_sgrnapergene_permutation: u32,
    /// If above 0, model the dispersion as a function of the mean count
    #[arg(long, value_name = "N", default_value_t = 0)]
    genes_varmodeling: u32,
    /// Multiple testing correction
    #[arg(long, default_value = "fdr")]
    adjust_method: AdjustmentMethod,
    /// Predicted scores, used as the initial guide efficiencies
    #[arg(long, value_name = "FILE")]
    sgrna_efficiency: Option<PathBuf>,
    /// Zero-based index of the guide column in --sgrna-efficiency
    #[arg(long, value_name = "N", default_value_t = 0)]
    sgrna_eff_name_column: usize,
    /// Zero-based index of the score column in --sgrna-efficiency
    #[arg(long, value_name = "N", default_value_t = 1)]
    sgrna_eff_score_column: usize,
    /// Estimate the efficiency of each guide
    #[arg(long)]
    update_efficiency: bool,
    /// Remove guides that are outliers within their gene
    #[arg(long)]
    remove_outliers: bool,
    /// Log2 copy numbers, with a row per gene and a column per cell line
    #[arg(long, value_name = "FILE")]
    cnv_norm: Option<PathBuf>,
    /// Column of --cnv-norm for every design column [default: the one with the design column's name]
    #[arg(long, value_name = "NAME")]
    cell_line: Option<String>,
    #[arg(long = "debug", hide = true)]
    _debug: bool,
}

impl MleArgs {
    /// Fits the count table and writes the outputs.
    pub fn run_command(self) -> CommandResult {
        let files = mageck_compat::collect_input_files([
            (InputFileRole::Counts, Some(&self.count_table)),
            (InputFileRole::Controls, self.controls.get_list_path()),
            (InputFileRole::Efficiency, self.sgrna_efficiency.as_ref()),
            (InputFileRole::CopyNumbers, self.cnv_norm.as_ref()),
        ]);
        let file_design = self.get_design_path().map(|path| self.read_design_file(path)).transpose()?;
        let file_sample_names = file_design.iter().flat_map(|table| &table.rows).map(|row| &row.sample_name);
        let sample_names =
            Vec::from_iter(file_sample_names.chain(&self.include_samples).chain(&self.day0_label).cloned());
        let overrides = InputOverrides {
            design: Some(&|counts| self.build_design_table(counts, file_design.as_ref())),
            sample_names: &sample_names,
            score_columns: Some([self.sgrna_eff_name_column, self.sgrna_eff_score_column]),
            units: None,
        };
        let (analysis, mut diagnostics) = mageck_compat::load_and_fit(&files, self.build_settings(), &overrides)?;
        if self.cell_line.is_some() && self.cnv_norm.is_none() {
            diagnostics.push(UnusedCellLineWarning.into());
        }

        let mut messages = vec![overview::describe_screen(&analysis.inputs)];
        for &guide_index in analysis.get_mle_result().into_iter().flat_map(|result| &result.fit.outlier_guides) {
            messages.push(format!("removed as an outlier: {}", &analysis.get_guides().ids[guide_index as usize]));
        }
        let mut outputs = results::build_mle_outputs(&analysis);
        outputs.push(build_log_output(messages, &diagnostics));
        let design_path = self.design_matrix.as_ref().map(Path::new);
        OutputPrefix::new(&self.output_prefix, &files, design_path).write_outputs(&outputs)?;
        console::report_diagnostics(&diagnostics)
    }

    fn build_settings(&self) -> Settings {
        let mut settings = self.controls.build_settings();
        settings.mle = MleSettings {
            norm_method: self.norm_method,
            dispersion_trend: self.genes_varmodeling > 0,
            update_efficiency: self.update_efficiency,
            remove_outliers: self.remove_outliers,
            cell_line: self.cell_line.clone(),
            overrides_cell_lines: self.cell_line.is_some(),
            adjust_method: self.adjust_method,
            permutation: PermutationSettings {
                rounds: self.permutation_round,
                by_size: !self.no_permutation_by_group,
                max_guides: self.max_sgrnapergene_permutation,
                from_controls: settings.controls.file.is_some(),
                ..PermutationSettings::default()
            },
            ..MleSettings::default()
        };
        settings
    }

    /// Returns `--design-matrix`, unless it is an inline matrix.
    fn get_design_path(&self) -> Option<&Path> {
        let text = self.design_matrix.as_ref()?;
        Some(Path::new(text)).filter(|path| !text.contains([',', ';']) || path.exists())
    }

    /// Returns the design that `file_design`, an inline matrix or `--day0-label` specifies.
    fn build_design_table(
        &self,
        counts: &CountTable,
        file_design: Option<&DesignTable>,
    ) -> Result<DesignTable, Diagnostic> {
        let sample_names: Vec<&str> = if self.include_samples.is_empty() {
            counts.columns.iter().filter(|column| column.is_numeric).map(|column| column.name.as_str()).collect()
        } else {
            self.include_samples.iter().map(String::as_str).collect()
        };
        let mut table = match (file_design, &self.design_matrix) {
            (Some(table), _) => table.clone(),
            (None, Some(text)) => parse_inline_design(text, &sample_names)?,
            (None, None) => {
                validate_sample_names("--day0-label", &self.day0_label, &sample_names)?;
                let conditions: Vec<(&str, &str)> = sample_names.iter().map(|&name| (name, name)).collect();
                let is_baseline = |name: &str| self.day0_label.iter().any(|label| label == name);
                DesignTable::from_conditions("--day0-label", &conditions, is_baseline)
            }
        };
        apply_beta_labels(&mut table, &self.beta_labels)?;
        table.check_distinct_columns()
    }

    /// Reads the rows of `--include-samples`, or every row if that flag is absent.
    fn read_design_file(&self, path: &Path) -> Result<DesignTable, Diagnostic> {
        let mut table = read_file(path, design::read_design_table)?;
        if !self.include_samples.is_empty() {
            let sample_names: Vec<&str> = table.rows.iter().map(|row| row.sample_name.as_str()).collect();
            validate_sample_names("--include-samples", &self.include_samples, &sample_names)?;
            table.rows.retain(|row| self.include_samples.contains(&row.sample_name));
        }
        Ok(table)
    }
}
