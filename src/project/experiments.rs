//! Groups the samples of a sorting screen into experiments, one per screen and replicate.

use std::cmp::Reverse;

use indexmap::IndexSet;

use super::bin_names::BinNames;
use super::bins::BinTable;
use super::sample_selector::SampleSelector;
use super::sample_sheet::SampleRow;
use super::sources::ProjectSources;
use crate::model::text::{NameList, quote_value};
use crate::model::{Diagnostic, Diagnostics, Experiment, Sample};

const DEFAULT_REPLICATE: &str = "rep1";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum ExperimentDiagnostic {
    #[error("no sample belongs to any of the bins {bins}; the samples are {samples}")]
    #[diagnostic(
        code(experiments::no_sorted_samples),
        help("Name samples `<replicate>_<bin>`, or list them in samples.tsv with `replicate` and `bin` columns")
    )]
    NoSortedSamples { bins: NameList, samples: NameList },

    #[error("no row specifies the bins of screen {}, replicate {}", quote_value(.screen), quote_value(.replicate))]
    #[diagnostic(code(experiments::no_bins), help("Add them, with the same labels as the samples"))]
    NoBins { screen: String, replicate: String },

    #[error("{} is not a bin", quote_value(.name))]
    #[diagnostic(code(experiments::unknown_bin), help("Use `unsorted` or one of {bins}"))]
    UnknownBin { name: String, bins: NameList },

    #[error("{} has no sample for bin {bins}, and is fitted on the other bins", quote_value(.label))]
    #[diagnostic(
        code(experiments::missing_bins),
        severity(Warning),
        help("If it was sequenced, check the sample's name")
    )]
    MissingBins { label: String, bins: NameList },

    #[error("{samples} are in the same bin of {}, so their counts are summed", quote_value(.label))]
    #[diagnostic(
        code(experiments::summed_samples),
        severity(Warning),
        help("If they are not technical replicates, assign each a different `replicate` in samples.tsv")
    )]
    SummedSamples { label: String, samples: NameList },
}

/// Returns one experiment per screen and replicate that has a sorted sample, and selects its samples.
pub fn build_experiments(
    sources: &ProjectSources,
    bins: &BinTable,
    selector: &mut SampleSelector,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Experiment>, Diagnostic> {
    let bin_names = BinNames::new(bins, &sources.settings.columns);
    let rows = list_sample_rows(sources, selector, &bin_names, diagnostics);
    let (unsorted_rows, sorted_rows): (Vec<_>, Vec<_>) =
        rows.iter().partition(|row| bin_names.is_unsorted(get_bin(row)));
    if sorted_rows.is_empty() {
        let samples = selector.iter_column_names().collect();
        let error = ExperimentDiagnostic::NoSortedSamples { bins: bin_names.list_sorted_bins(), samples };
        return Err(Diagnostic::from(error).in_file(&bins.file));
    }

    let keys: IndexSet<(&str, &str)> = sorted_rows.iter().flat_map(|row| iter_experiment_keys(row)).collect();
    let mut experiments = Vec::new();
    for key @ (screen, replicate) in keys {
        let screen_row = sorted_rows.iter().find(|row| row.screens == [screen]);
        let screen_labels = screen_row.map_or_default(|row| row.screen_labels.as_slice());
        let Some(bin_set) = bins.find_bins(screen, screen_labels, replicate) else {
            let error = ExperimentDiagnostic::NoBins { screen: screen.to_owned(), replicate: replicate.to_owned() };
            diagnostics.push(Diagnostic::from(error).in_file(&bins.file));
            continue;
        };
        let find_sorted_rows = |bin: &String| {
            let is_member = |row: &&SampleRow| {
                get_bin(row).eq_ignore_ascii_case(bin) && iter_experiment_keys(row).any(|other| other == key)
            };
            sorted_rows.iter().copied().filter(is_member).collect()
        };
        let mut select_samples = |rows: Vec<&SampleRow>| {
            let indices = rows.iter().filter_map(|row| diagnostics.record_error(selector.select_sample(&row.name)));
            Vec::from_iter(indices.collect::<IndexSet<usize>>())
        };
        let experiment = Experiment {
            screen: screen.to_owned(),
            replicate: replicate.to_owned(),
            sample_indices_by_bin: bin_set.names.iter().map(find_sorted_rows).map(&mut select_samples).collect(),
            unsorted_sample_indices: select_samples(find_unsorted_rows(&unsorted_rows, key, &bin_names)),
            bins: bin_set.clone(),
        };
        check_missing_bins(&experiment, diagnostics);
        if !rows.iter().any(|row| row.is_flow_fish) {
            check_summed_samples(&experiment, selector.get_selected_samples(), diagnostics);
        }
        experiments.push(experiment);
    }
    Ok(experiments)
}

/// Returns the samples that have a bin: from the sample sheet, or else from R MAUDE's layout, or else by name.
fn list_sample_rows(
    sources: &ProjectSources,
    selector: &SampleSelector,
    bin_names: &BinNames,
    diagnostics: &mut Diagnostics,
) -> Vec<SampleRow> {
    if let Some(sheet) = sources.sample_sheet.filter(|sheet| sheet.rows.iter().any(|row| row.bin.is_some())) {
        let validate_row = |row: &SampleRow| {
            selector.find_column(&row.name).map_err(|error| sheet.build_row_error(row, error))?;
            if !bin_names.contains_bin(get_bin(row)) {
                let (name, bins) = (get_bin(row).to_owned(), bin_names.list_sorted_bins());
                return Err(sheet.build_row_error(row, ExperimentDiagnostic::UnknownBin { name, bins }));
            }
            Ok(row.clone())
        };
        let resolve_row = |row: &SampleRow| {
            Some(SampleRow { bin: Some(row.resolve_bin(|bin| bin_names.contains_bin(bin))?), ..row.clone() })
        };
        let rows = sheet.rows.iter().filter_map(resolve_row);
        rows.filter_map(|row| diagnostics.record_error(validate_row(&row))).collect()
    } else if let Some(rows) = &sources.counts.implied_sample_rows {
        rows.iter().filter(|row| bin_names.contains_bin(get_bin(row))).cloned().collect()
    } else {
        selector.iter_column_names().filter_map(|name| bin_names.parse_sample_name(name)).collect()
    }
}

fn get_bin(row: &SampleRow) -> &str {
    row.bin.as_deref().unwrap_or_default()
}

/// Yields the screen and replicate of each experiment that a sorted sample belongs to.
fn iter_experiment_keys(row: &SampleRow) -> impl Iterator<Item = (&str, &str)> {
    let default_screen = row.screens.is_empty().then_some(Experiment::DEFAULT_SCREEN);
    let replicate = row.replicate.as_deref().unwrap_or(DEFAULT_REPLICATE);
    row.screens.iter().map(String::as_str).chain(default_screen).map(move |screen| (screen, replicate))
}

/// Returns the most specific of `unsorted_rows` that match an experiment. A row without a screen or a replicate matches
/// every screen or replicate.
fn find_unsorted_rows<'a>(
    unsorted_rows: &[&'a SampleRow],
    (screen, replicate): (&str, &str),
    bin_names: &BinNames,
) -> Vec<&'a SampleRow> {
    let is_match = |row: &&SampleRow| {
        (row.screens.is_empty() || row.screens.iter().any(|name| name == screen))
            && row.replicate.as_ref().is_none_or(|name| name == replicate)
    };
    let get_specificity = |row: &SampleRow| {
        (row.replicate.is_some(), !row.screens.is_empty(), Reverse(bin_names.find_unsorted_rank(get_bin(row))))
    };
    let matches = unsorted_rows.iter().copied().filter(is_match);
    let max_specificity = matches.clone().map(get_specificity).max();
    matches.filter(|row| Some(get_specificity(row)) == max_specificity).collect()
}

/// Warns of the bins that have no sample.
fn check_missing_bins(experiment: &Experiment, diagnostics: &mut Diagnostics) {
    let bins: NameList = (experiment.bins.names.iter().zip(&experiment.sample_indices_by_bin))
        .filter(|(_, indices)| indices.is_empty())
        .map(|(name, _)| name)
        .collect();
    if !bins.is_empty() {
        diagnostics.push(ExperimentDiagnostic::MissingBins { label: experiment.format_label(), bins }.into());
    }
}

/// Warns of each bin that has several samples.
fn check_summed_samples(experiment: &Experiment, samples: &[Sample], diagnostics: &mut Diagnostics) {
    for indices in experiment.sample_indices_by_bin.iter().chain([&experiment.unsorted_sample_indices]) {
        if indices.len() > 1 {
            let samples = indices.iter().map(|&index| &samples[index].name).collect();
            diagnostics.push(ExperimentDiagnostic::SummedSamples { label: experiment.format_label(), samples }.into());
        }
    }
}
