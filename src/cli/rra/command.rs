//! Loads the inputs of `guidewatch test`, runs its comparisons, and writes their files.

use std::sync::Arc;

use super::arguments::TestArgs;
use super::comparisons::NamedComparison;
use crate::cli::console;
use crate::cli::error::{CommandResult, require_value};
use crate::cli::mageck_compat;
use crate::cli::mageck_report::{assess_quality, build_report_output};
use crate::cli::output_prefix::{OutputPrefix, build_log_output};
use crate::engine::InputOverrides;
use crate::export::report::REPORT_FILE_NAME;
use crate::export::rra::{self as outputs, GENE_SUMMARY_NAME, GUIDE_SUMMARY_NAME, NORMALIZED_COUNTS_NAME};
use crate::model::settings::NormalizationMethod;
use crate::model::text::{NameList, format_count, quote_value};
use crate::model::{Diagnostic, Diagnostics, Guides, Project, Sample};
use crate::project::copy_numbers::read_copy_numbers;
use crate::project::input_files::{InputFileRole, InputFiles};
use crate::project::read_file;
use crate::snapshot::Inputs;
use crate::stats::rra::{Comparison, ComparisonInputs, RraError};
use crate::view::tables::rra::GuideSummary;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum TestDiagnostic {
    #[error("--norm-method control requires a list of controls")]
    #[diagnostic(code(rra::no_control_list), help("Give it with --control-sgrna or --control-gene"))]
    NoControlList,

    #[error("the list matches only 1 guide, and a null distribution requires at least 2")]
    #[diagnostic(code(rra::too_few_controls), help("Use the guide ids or gene names of the count table"))]
    TooFewControls,

    #[error("no guide has a gene")]
    #[diagnostic(code(rra::no_genes), help("Put the gene names in the second column"))]
    NoGenes,

    #[error("in {}, no guide has a positive median count in the {group} samples", quote_value(comparison))]
    #[diagnostic(code(rra::empty_group), help("Check the columns of those samples"))]
    EmptyGroup { comparison: String, group: &'static str },

    #[error("in {}, every {kind} is removed from the ranking", quote_value(comparison))]
    #[diagnostic(code(rra::no_ranked_guides), help("Check their counts, --remove-zero and --remove-zero-threshold"))]
    NoRankedGuides { comparison: String, kind: &'static str },

    #[error("omitted {} with the id of an earlier row, as MAGeCK does: {ids}", format_count(ids.len(), "row"))]
    #[diagnostic(code(rra::repeated_ids), severity(Warning), help("To include them, make the ids unique"))]
    RepeatedIds { ids: NameList },

    #[error("in {}, the replicates vary no more than Poisson counts", quote_value(comparison))]
    #[diagnostic(
        code(rra::underdispersed_replicates),
        severity(Warning),
        help("If they are technical replicates, sum them into one sample")
    )]
    UnderdispersedReplicates { comparison: String },
}

impl TestDiagnostic {
    fn from_rra_error(comparison: String, error: RraError) -> Self {
        match error {
            RraError::EmptyControlGroup => Self::EmptyGroup { comparison, group: "control" },
            RraError::EmptyTreatmentGroup => Self::EmptyGroup { comparison, group: "treatment" },
            RraError::NoRankedGuides => Self::NoRankedGuides { comparison, kind: "guide" },
            RraError::NoRankedControls => Self::NoRankedGuides { comparison, kind: "control guide" },
        }
    }
}

impl TestArgs {
    /// Runs each comparison and writes the outputs.
    pub fn run_command(self) -> CommandResult {
        let files = mageck_compat::collect_input_files([
            (InputFileRole::Counts, Some(&self.count_table)),
            (InputFileRole::Controls, self.controls.get_list_path()),
        ]);
        let (inputs, mut diagnostics) = self.load_inputs(&files)?;
        let Project { guides, samples, .. } = &inputs.project;
        let comparisons = self.samples.resolve_comparisons(samples)?;
        let output_prefix = OutputPrefix::new(&self.output_prefix, &files, self.cnv_norm.as_deref());
        output_prefix.resolve_paths(self.list_output_names(&comparisons).iter().map(String::as_str))?;

        let shared_inputs = ComparisonInputs {
            samples,
            genes: &guides.targets.guide_groups,
            skipped_genes: &Vec::from_iter(
                self.iter_skipped_genes().filter_map(|name| guides.targets.names.find_index(name)),
            ),
            is_excluded: &mark_repeated_ids(guides, &mut diagnostics),
            is_control: &guides.is_control,
            copy_numbers: self.load_copy_numbers(guides)?,
            options: self.build_options(),
        };
        let (mut messages, mut gene_results, mut final_outputs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, named) in comparisons.iter().enumerate() {
            let (comparison, genes) = (shared_inputs.compare_groups(&named.groups))
                .map_err(|error| TestDiagnostic::from_rra_error(named.name.clone(), error))?;
            messages.push(describe_comparison(&named.name, &comparison, samples));
            if comparison.variance_model.is_underdispersed {
                diagnostics.push(TestDiagnostic::UnderdispersedReplicates { comparison: named.name.clone() }.into());
            }
            let (fdrs, genes) = (comparison.adjust_p_values(self.adjust_method), Arc::new(genes));
            let summary =
                Arc::new(GuideSummary { guides: Arc::clone(guides), comparison, fdrs, is_paired: self.samples.paired });
            // Writing these files now keeps the guide statistics of at most two comparisons in memory.
            if self.samples.has_separate_outputs() {
                let name_prefix = format!("{}.", named.format_file_stem());
                output_prefix.write_outputs(&[
                    outputs::build_guide_output(&name_prefix, &summary),
                    outputs::build_gene_output(&name_prefix, guides, &genes, self.sort_criteria),
                ])?;
            }
            if index == 0 {
                final_outputs.push(outputs::build_guide_output("", &summary));
            }
            if self.normcounts_to_file && index + 1 == comparisons.len() {
                final_outputs.push(outputs::build_normalized_output(&summary, samples));
            }
            gene_results.push((named.name.as_str(), genes));
        }

        final_outputs.push(match gene_results.as_slice() {
            [(_, genes)] => outputs::build_gene_output("", guides, genes, self.sort_criteria),
            _ => outputs::build_merged_gene_output(guides, &gene_results, self.sort_criteria),
        });
        if self.pdf_report {
            final_outputs.push(build_report_output(&inputs, &self.output_prefix, &mut diagnostics));
        }
        final_outputs.push(build_log_output(messages, &diagnostics));
        output_prefix.write_outputs(&final_outputs)?;
        console::report_diagnostics(&diagnostics)
    }

    fn load_inputs(&self, files: &InputFiles) -> CommandResult<(Arc<Inputs>, Diagnostics)> {
        let control_path = self.controls.get_list_path();
        if self.norm_method == NormalizationMethod::Control && control_path.is_none() {
            return Err(TestDiagnostic::NoControlList.into());
        }
        let settings = self.controls.build_settings();
        let overrides = InputOverrides { sample_names: &self.samples.list_sample_names(), ..InputOverrides::default() };
        let mut diagnostics = Diagnostics::default();
        let inputs =
            mageck_compat::create_loader().load_files(files, settings, &overrides, &mut |_| None, &mut diagnostics);
        let mut inputs = require_value(inputs, &diagnostics)?;
        if self.pdf_report {
            assess_quality(mageck_compat::get_mutable_inputs(&mut inputs));
        }

        let guides = &inputs.project.guides;
        if guides.targets.is_empty() {
            return Err(Diagnostic::from(TestDiagnostic::NoGenes).in_file(&self.count_table.to_string_lossy()).into());
        }
        match control_path {
            Some(path) if guides.count_controls() < 2 => {
                return Err(Diagnostic::from(TestDiagnostic::TooFewControls).in_file(&path.to_string_lossy()).into());
            }
            Some(_) => {}
            // Only listed controls are used, so notices about the controls that the loader recognized do not apply.
            None => {
                diagnostics =
                    diagnostics.iter().filter(|notice| !notice.code.starts_with("controls::")).cloned().collect();
            }
        }
        Ok((inputs, diagnostics))
    }

    /// Returns the linear copy number of each guide's gene, if `--cnv-norm` is given.
    fn load_copy_numbers(&self, guides: &Guides) -> Result<Option<Vec<f64>>, Diagnostic> {
        let (Some(path), Some(cell_line)) = (&self.cnv_norm, &self.cell_line) else { return Ok(None) };
        let values = read_file(path, read_copy_numbers)?.select_cell_line(cell_line, guides)?;
        Ok(Some(guides.targets.map_to_guides(&values)))
    }

    /// Returns the name of every output, after the output prefix.
    fn list_output_names(&self, comparisons: &[NamedComparison]) -> Vec<String> {
        let mut names = Vec::from([GENE_SUMMARY_NAME, GUIDE_SUMMARY_NAME, "log"].map(str::to_owned));
        names.extend(self.normcounts_to_file.then(|| NORMALIZED_COUNTS_NAME.to_owned()));
        names.extend(self.pdf_report.then(|| REPORT_FILE_NAME.to_owned()));
        if self.samples.has_separate_outputs() {
            for file_stem in comparisons.iter().map(NamedComparison::format_file_stem) {
                names.extend([GENE_SUMMARY_NAME, GUIDE_SUMMARY_NAME].map(|name| format!("{file_stem}.{name}")));
            }
        }
        names
    }
}

/// Returns whether each guide has the id of an earlier one, and warns of those that do.
fn mark_repeated_ids(guides: &Guides, diagnostics: &mut Diagnostics) -> Vec<bool> {
    let mut is_repeated = vec![false; guides.len()];
    for (&guide_index, &copy_number) in &guides.copy_by_guide {
        is_repeated[guide_index as usize] = copy_number > 1;
    }
    let ids: NameList = guides.ids.iter().zip(&is_repeated).filter(|(_, flag)| **flag).map(|(id, _)| id).collect();
    if !ids.is_empty() {
        diagnostics.push(TestDiagnostic::RepeatedIds { ids }.into());
    }
    is_repeated
}

/// Returns the line of the log for one comparison.
fn describe_comparison(name: &str, comparison: &Comparison, samples: &[Sample]) -> String {
    let Comparison { counts, variance_model, rows } = comparison;
    let format_factor = |(&index, factor): (&usize, &f64)| format!("{} {factor:.4}", samples[index].name);
    let size_factors = Vec::from_iter(counts.sample_indices.iter().zip(&counts.size_factors).map(format_factor));
    format!(
        "{name}: counts divided by {}; variance = mean + {:.4} * mean^{:.4}; ranked {} of {}",
        size_factors.join(", "),
        variance_model.scale,
        variance_model.exponent,
        rows.iter().filter(|row| row.is_ranked).count(),
        format_count(rows.len(), "row"),
    )
}
