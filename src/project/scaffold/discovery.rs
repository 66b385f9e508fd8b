//! Finds the inputs and the samples of a directory that is not set up yet.

use std::path::Path;

use super::classification::list_samples;
use super::file_roles::assign_roles_by_content;
use super::output::ProjectScaffold;
use super::proposal_files::{encode_bin_table, encode_design_table, encode_sample_sheet};
use crate::model::setup::SetupReads;
use crate::model::text::format_count;
use crate::model::{Diagnostic, Diagnostics, Sample, Settings};
use crate::project::bins::read_bin_table;
use crate::project::counts::read_count_table;
use crate::project::file_reader::{read_file, read_sheet};
use crate::project::inference::DeclaredSamples;
use crate::project::input_files::{self, InputFileRole, InputFiles, SETTINGS_FILE};
use crate::project::proposal::{
    DesignProposal, ProposedDesign, SampleCorrelations, propose_from_names, propose_from_sample_sheet,
};
use crate::project::sample_sheet::{SampleSheet, read_sample_sheet};
use crate::project::settings::read_settings;

const CONTRASTS_EXAMPLE: &str = "# [contrasts]\n# drug_vs_vehicle = \"drug - vehicle\"\n";

/// Returns the setup files that `directory` lacks. Writes nothing.
pub fn build_scaffold(
    directory: &Path,
    compute_correlations: impl FnOnce(&[Sample]) -> SampleCorrelations,
    list_reads: impl FnOnce(&Settings, Option<&SampleSheet>) -> SetupReads,
) -> Result<ProjectScaffold, Diagnostic> {
    let file_names = input_files::list_file_names(directory)?;
    let settings_file = input_files::find_settings_file(&file_names)?;
    let settings =
        settings_file.map(|name| read_file(&directory.join(name), read_settings)).transpose()?.unwrap_or_default();
    let mut files = InputFiles::assign_roles(&file_names, &settings, &mut Diagnostics::default());
    let mut scaffold = ProjectScaffold::default();
    let inferred = assign_roles_by_content(directory, &file_names, &settings, &mut files, &mut scaffold);
    let get_sheet_name =
        |role: InputFileRole| role.get_sheet_name(&settings).or_else(|| inferred.sheets.get(role.get_key())?.as_str());

    let mut contrasts = toml::Table::new();
    if let Some(proposal) =
        propose_design(directory, &files, &settings, get_sheet_name, compute_correlations, list_reads, &mut scaffold)
    {
        add_proposal(&mut scaffold, &proposal, &files);
        if let ProposedDesign::Growth(growth) = &proposal.design {
            contrasts.extend(growth.contrasts.iter().map(|pair| (pair.format_name(), pair.format_formula().into())));
        }
        scaffold.proposal = Some(proposal);
    }

    if settings_file.is_none() {
        let contrasts =
            if contrasts.is_empty() { CONTRASTS_EXAMPLE.to_owned() } else { format!("[contrasts]\n{contrasts}") };
        let sheets =
            if inferred.sheets.is_empty() { String::new() } else { format!("[sheets]\n{}\n", inferred.sheets) };
        let text =
            format!("[files]\n{}\n{sheets}{contrasts}{}", inferred.files, include_str!("settings_template.toml"));
        scaffold.files.insert(0, (SETTINGS_FILE, text.into_bytes()));
        return Ok(scaffold);
    }
    for (key, entries) in [("files", &inferred.files), ("sheets", &inferred.sheets)] {
        if !entries.is_empty() {
            scaffold.missing_inputs.push(format!("the names of those {key} under [{key}] in {SETTINGS_FILE}"));
        }
    }
    if !contrasts.is_empty() && settings.contrasts.is_empty() {
        scaffold.missing_inputs.push(format!("those contrasts under [contrasts] in {SETTINGS_FILE}"));
    }
    Ok(scaffold)
}

/// Proposes a design from the sample sheet, or else from the sample names. Returns `None` if there are no samples, if
/// the design is complete, or if a table that it depends on is invalid, which `check` reports.
fn propose_design<'a>(
    directory: &Path,
    files: &InputFiles,
    settings: &Settings,
    get_sheet_name: impl Fn(InputFileRole) -> Option<&'a str>,
    compute_correlations: impl FnOnce(&[Sample]) -> SampleCorrelations,
    list_reads: impl FnOnce(&Settings, Option<&SampleSheet>) -> SetupReads,
    scaffold: &mut ProjectScaffold,
) -> Option<DesignProposal> {
    let get_path = |role| files.get_path(role).map(|path| directory.join(path));
    let bin_table = get_path(InputFileRole::Bins).map(|path| {
        read_sheet(&path, get_sheet_name(InputFileRole::Bins), |content| read_bin_table(content, &settings.columns))
    });
    let declared_samples = DeclaredSamples::from_tables(None, None, bin_table.iter().flatten().next());
    let count_table = get_path(InputFileRole::Counts).map(|path| {
        read_sheet(&path, get_sheet_name(InputFileRole::Counts), |content| {
            read_count_table(content, &settings.columns, &declared_samples, &mut Diagnostics::default())
        })
    });
    let sheet = get_path(InputFileRole::Samples)
        .map(|path| read_sheet(&path, get_sheet_name(InputFileRole::Samples), read_sample_sheet).ok());
    let (samples, sample_names) = match &count_table {
        Some(Err(error)) => {
            scaffold.missing_inputs.push(format!("a valid count table: {}", error.to_string().trim_end_matches('.')));
            return None;
        }
        Some(Ok(table)) => {
            let samples = list_samples(table);
            let sample_names = samples.iter().map(|sample| sample.name.clone()).collect();
            (Some(samples), sample_names)
        }
        None => {
            let reads = list_reads(settings, sheet.iter().flatten().next());
            (None, record_read_samples(reads, get_path(InputFileRole::Library).is_some(), scaffold))
        }
    };
    if sample_names.is_empty() {
        let description = "a count table with one column per sample, or FASTQ files and a library";
        scaffold.missing_inputs.push(description.to_owned());
        return None;
    }
    if get_path(InputFileRole::Design).is_some() {
        return None;
    }
    let bin_groups = bin_table.transpose().ok()?.into_iter().flat_map(|table| table.groups);
    let known_bins: Vec<String> = bin_groups.flat_map(|group| group.bins.names).collect();
    if let Some(sheet) = sheet {
        return propose_from_sample_sheet(&sheet?, &known_bins, &settings.mle.baseline);
    }
    // R MAUDE's layout already assigns each sample to an experiment and a bin.
    if !known_bins.is_empty() && matches!(&count_table, Some(Ok(table)) if table.implied_sample_rows.is_some()) {
        return None;
    }
    let correlations = samples.as_deref().map(compute_correlations);
    Some(propose_from_names(&sample_names, &known_bins, correlations.as_ref()))
}

/// Adds the messages of `proposal`, and its tables that `files` lacks.
fn add_proposal(scaffold: &mut ProjectScaffold, proposal: &DesignProposal, files: &InputFiles) {
    scaffold.inferences.extend(proposal.evidence.iter().map(ToString::to_string));
    scaffold.missing_inputs.extend(proposal.open_questions.iter().map(ToString::to_string));
    let has_sample_sheet = files.get_path(InputFileRole::Samples).is_some();
    if !has_sample_sheet {
        scaffold.files.push(("samples.tsv", encode_sample_sheet(&proposal.design)));
    }
    match &proposal.design {
        ProposedDesign::Sorting(sorting) if files.get_path(InputFileRole::Bins).is_none() => {
            scaffold.files.push(("bins.tsv", encode_bin_table(sorting)));
        }
        ProposedDesign::Growth(growth) if !has_sample_sheet => {
            if let Some(content) = encode_design_table(growth) {
                scaffold.inferences.push("the design matrix; the fit uses design.tsv, not samples.tsv".to_owned());
                scaffold.files.push(("design.tsv", content));
            }
        }
        _ => {}
    }
}

/// Returns the samples of `reads`, and adds their origin and a missing library to `scaffold`.
fn record_read_samples(reads: SetupReads, has_library: bool, scaffold: &mut ProjectScaffold) -> Vec<String> {
    let sample_names = reads.sample_names;
    let files = if reads.run_folder_paths.is_empty() {
        format_count(reads.file_count, "FASTQ file")
    } else {
        format_count(reads.run_folder_paths.len(), "run folder")
    };
    if !sample_names.is_empty() {
        let samples = format_count(sample_names.len(), "sample");
        scaffold.inferences.push(format!("{samples} from {files}"));
        if !has_library {
            scaffold.missing_inputs.push("library.tsv, with the columns guide, sequence and gene".to_owned());
        }
    }
    sample_names
}
