//! The name and the content of each result file.

use std::collections::HashSet;
use std::sync::Arc;

use super::file_name::sanitize_file_stem;
use super::tsv::Tsv;
use super::{multiqc, tracks};
use crate::model::settings::NormalizationMethod;
use crate::snapshot::{Analysis, ContrastId, GuideGrouping, Inputs};
use crate::view::table::ViewTable;
use crate::view::tables::hits::CallUnit;
use crate::view::tables::{genes, guides, hits, maude, reads, rra, samples};

const PROVISIONAL_NOTICE: &str =
    "These results are from FASTQ files that are incomplete. This file is removed when they are complete.\n";

/// The names of the tables of `mageck count`, after the output prefix.
pub const COUNT_FILE_NAMES: [&str; 3] = ["count.txt", "count_normalized.txt", "countsummary.txt"];

/// The content of an output file.
pub enum OutputContent {
    /// Tables, which are formatted while they are written.
    Table(Tsv),
    /// Finished text.
    Text(String),
}

/// The relative path of a file, and its content.
pub type Output = (String, OutputContent);

/// Returns `None` if there are no `parts`.
fn create_table_output(name: &str, parts: impl IntoIterator<Item = ViewTable>) -> Option<Output> {
    let tsv = Tsv::new(parts);
    (!tsv.is_empty()).then(|| (name.to_owned(), OutputContent::Table(tsv)))
}

/// Returns `table` as the file `name`, with missing values as in MAGeCK's files.
#[must_use]
pub fn create_mageck_output(name: &str, table: ViewTable) -> Output {
    (name.to_owned(), OutputContent::Table(Tsv::for_mageck(table)))
}

fn create_text_output(name: impl Into<String>, text: String) -> Output {
    (name.into(), OutputContent::Text(text))
}

/// Returns MAUDE's tables of guides, elements and windows, or none for a growth screen.
#[must_use]
pub fn build_maude_outputs(analysis: &Arc<Analysis>) -> Vec<Output> {
    let replicates = analysis.get_maude_replicates();
    let build_test_tables = |grouping| {
        replicates.iter().filter_map(move |replicate| {
            let screen = analysis.find_contrast(&ContrastId::new(&replicate.experiment.screen))?;
            Some(maude::build_export_table(&screen, replicate, grouping))
        })
    };
    let guide_tables = replicates.iter().map(|replicate| guides::build_fit_export_table(analysis, replicate));
    let mut outputs = Vec::from_iter(create_table_output("guides.tsv", guide_tables));
    if !analysis.get_guides().targets.is_empty() {
        outputs.extend(create_table_output("elements.tsv", build_test_tables(GuideGrouping::Elements)));
    }
    if !analysis.get_guides().indices_by_position.is_empty() {
        outputs.extend(create_table_output("windows.tsv", build_test_tables(GuideGrouping::Windows)));
    }
    outputs
}

/// Returns the two tables of `mageck mle`, or none for a sorting screen.
#[must_use]
pub fn build_mle_outputs(analysis: &Arc<Analysis>) -> Vec<Output> {
    let Some(mle) = analysis.get_mle_result() else { return Vec::new() };
    vec![
        create_mageck_output("gene_summary.txt", genes::build_gene_summary(analysis, mle)),
        create_mageck_output("sgrna_summary.txt", genes::build_guide_summary(analysis, mle)),
    ]
}

/// Returns the tables of [`COUNT_FILE_NAMES`]. Depletion is tested against the samples in `baseline_names`.
#[must_use]
pub fn build_count_outputs(inputs: &Inputs, method: NormalizationMethod, baseline_names: &[String]) -> Vec<Output> {
    let tables = [
        reads::build_count_table(&inputs.project, None),
        reads::build_count_table(&inputs.project, Some(&inputs.normalize_counts(method))),
        reads::build_count_summary(inputs, &inputs.test_essential_depletion(baseline_names)),
    ];
    COUNT_FILE_NAMES.into_iter().zip(tables).map(|(name, table)| create_mageck_output(name, table)).collect()
}

/// Returns the table of sequences that match no guide.
#[must_use]
pub fn build_unmatched_output(inputs: &Inputs) -> Output {
    ("unmapped.txt".to_owned(), OutputContent::Table(Tsv::new([reads::build_unmatched_table(inputs)])))
}

/// Returns every file of the results directory, apart from the report and the manifest.
#[must_use]
pub fn build_all_outputs(analysis: &Arc<Analysis>) -> Vec<Output> {
    let mut outputs = build_maude_outputs(analysis);
    outputs.extend(build_mle_outputs(analysis).into_iter().map(|(name, content)| (format!("mle.{name}"), content)));
    outputs.extend(create_table_output("rra.gene_summary.txt", rra::build_project_summary(analysis)));
    outputs.extend(build_hit_outputs(analysis));
    outputs.extend(build_sample_outputs(&analysis.inputs));
    if !analysis.get_guides().indices_by_position.is_empty() {
        outputs.extend(build_track_outputs(analysis));
    }
    if analysis.inputs.is_provisional() {
        outputs.push(create_text_output("PROVISIONAL.txt", PROVISIONAL_NOTICE.to_owned()));
    }
    outputs
}

fn build_hit_outputs(analysis: &Arc<Analysis>) -> Vec<Output> {
    let mut outputs =
        Vec::from_iter(create_table_output("hits.tsv", hits::build_export_tables(analysis, CallUnit::Targets)));
    if !analysis.windows.is_empty() {
        outputs.extend(create_table_output("regions.tsv", hits::build_export_tables(analysis, CallUnit::Regions)));
    }
    let effect_tables = analysis
        .iter_called_contrasts()
        .flat_map(|(contrast, hits)| guides::build_effect_export_tables(&contrast, hits));
    outputs.extend(create_table_output("guide_effects.tsv", effect_tables));
    outputs
}

fn build_sample_outputs(inputs: &Arc<Inputs>) -> Vec<Output> {
    let mut outputs = Vec::new();
    if let Some(qc_table) = samples::build_export_table(inputs) {
        let content = multiqc::render_custom_content(&qc_table, inputs.is_provisional());
        outputs.push(create_text_output("guidewatch_mqc.json", content));
        outputs.extend(create_table_output("qc.tsv", [qc_table]));
    }
    if !inputs.reads.is_empty() {
        outputs.push(create_mageck_output("reads.count.txt", reads::build_count_table(&inputs.project, None)));
        outputs.push(create_mageck_output("reads.countsummary.txt", reads::build_count_summary(inputs, &[])));
    }
    outputs
}

fn build_track_outputs(analysis: &Arc<Analysis>) -> Vec<Output> {
    let project = analysis.get_project();
    let mut used_stems = HashSet::new();
    let mut outputs = Vec::new();
    for (index, (contrast, hits)) in analysis.iter_called_contrasts().enumerate() {
        let stem = sanitize_file_stem(contrast.get_id().as_str());
        // A sanitized stem has no period, so the numbered one is unique.
        let stem = if used_stems.insert(stem.clone()) { stem } else { format!("{stem}.{index}") };
        let bedgraph = tracks::render_effect_bedgraph(project, hits);
        outputs.push(create_text_output(format!("tracks/{stem}.effects.bedGraph"), bedgraph));
        outputs
            .push(create_text_output(format!("tracks/{stem}.regions.bed"), tracks::render_region_bed(project, hits)));
    }
    outputs
}
