//! Joins a project's parsed files and validates them against each other.

use super::contrast::parse_screen_contrasts;
use super::design::DesignTable;
use super::exclusions::match_entries;
use super::experiments::build_experiments;
use super::failed_samples::remove_lost_experiments;
use super::growth_design::build_growth_design;
use super::input_files::SETTINGS_FILE;
use super::reference_genes::find_reference_genes;
use super::sample_selector::SampleSelector;
use super::sources::ProjectSources;
use crate::model::settings::SettingKey;
use crate::model::text::{normalize_keyword, quote_value};
use crate::model::{Diagnostic, Diagnostics, Project, ScreenDesign, TableInterpretation};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("[columns] names {}, which is in neither the count table nor the library", quote_value(.name))]
#[diagnostic(code(settings::unknown_column), help("Use the name in the table's header"))]
struct UnknownColumnError {
    name: String,
}

/// Returns `None` if and only if `diagnostics` then has an error: a fit without the invalid input would be misleading.
pub fn assemble_project(sources: ProjectSources, diagnostics: &mut Diagnostics) -> Option<Project> {
    diagnostics.record_error(check_configured_columns(&sources));
    let mut selector = SampleSelector::new(sources.counts);
    let mut failure_diagnostics = Vec::new();
    let screen_design = build_screen_design(&sources, &mut selector, &mut failure_diagnostics, diagnostics);
    let mut screen_design = diagnostics.record_error(screen_design)?;
    let mut screen_contrasts = match &screen_design {
        ScreenDesign::Sorting(experiments) => {
            parse_screen_contrasts(&sources.settings.contrasts, experiments, diagnostics)
        }
        _ => Vec::new(),
    };
    let reference_genes =
        find_reference_genes(&sources.guides.targets.names, sources.essential, sources.nonessential, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }

    let samples = selector.into_samples(diagnostics);
    let mut exclusions = match_entries(sources.exclusions, &sources.guides, &samples, diagnostics);
    exclusions.failed_samples = sources.failed_samples.to_vec();
    for (index, sample) in samples.iter().enumerate() {
        exclusions.is_sample_excluded[index] |= exclusions.find_failure(&sample.name).is_some();
    }
    if let ScreenDesign::Sorting(experiments) = &mut screen_design {
        failure_diagnostics = remove_lost_experiments(experiments, &mut screen_contrasts, &samples, &exclusions);
    }
    exclusions.failure_diagnostics = failure_diagnostics;
    let ProjectSources { settings, guides, tracks, .. } = sources;
    Some(Project { settings, guides, samples, screen_design, screen_contrasts, tracks, exclusions, reference_genes })
}

/// Uses the bins, or else the design table, or else the conditions of the sample sheet.
fn build_screen_design(
    sources: &ProjectSources,
    selector: &mut SampleSelector,
    failure_diagnostics: &mut Vec<Diagnostic>,
    diagnostics: &mut Diagnostics,
) -> Result<ScreenDesign, Diagnostic> {
    if let Some(bins) = sources.bins {
        return build_experiments(sources, bins, selector, diagnostics).map(ScreenDesign::Sorting);
    }
    let derived_table = match (sources.design, sources.sample_sheet) {
        (None, Some(sheet)) => DesignTable::from_sample_sheet(sheet, &sources.settings.mle.baseline)?,
        _ => None,
    };
    if let Some(table) = sources.design.or(derived_table.as_ref()) {
        return build_growth_design(sources, table, selector, failure_diagnostics, diagnostics);
    }
    selector.select_numeric_columns(diagnostics);
    Ok(ScreenDesign::Unspecified)
}

/// Yields the column roles of the count table and of the library.
fn iter_interpretations<'a>(sources: &ProjectSources<'a>) -> impl Iterator<Item = &'a TableInterpretation> + use<'a> {
    sources.counts.interpretation.iter().chain(sources.library.map(|library| &library.interpretation))
}

/// Checks that each header under `[columns]` occurs in the count table or the library.
fn check_configured_columns(sources: &ProjectSources) -> Result<(), Diagnostic> {
    let is_header = |name: &str| {
        let mut columns = iter_interpretations(sources).flat_map(|table| &table.columns);
        columns.any(|column| normalize_keyword(&column.name) == normalize_keyword(name))
    };
    let mut roles = sources.settings.columns.iter_roles();
    let Some((role, name)) = roles.find(|(_, name)| !name.is_empty() && !is_header(name)) else { return Ok(()) };
    let error = Diagnostic::from(UnknownColumnError { name: name.to_owned() }).in_file(SETTINGS_FILE);
    Err(error.with_setting(SettingKey::new("columns", role.get_setting_key().unwrap_or_default())))
}
