//! Matches the design table of a growth screen to the project's samples.

use super::contrast::parse_design_contrast;
use super::design::DesignTable;
use super::failed_samples::report_lost_contrasts;
use super::identifiability::check_identifiability;
use super::sample_selector::SampleSelector;
use super::sources::ProjectSources;
use crate::model::settings::NormalizationMethod;
use crate::model::text::quote_value;
use crate::model::{
    DesignMatrix, Diagnostic, Diagnostics, ExclusionKind, GrowthDesign, Sample, ScreenDesign, Settings,
};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum GrowthDesignError {
    #[error("no guide has a gene")]
    #[diagnostic(code(design::no_genes), help("Add a `gene` column to the count table or to the library"))]
    NoGenes,

    #[error("`{key}` requires control guides, but there are none")]
    #[diagnostic(
        code(design::no_controls),
        help("List them under [controls], or with --control-sgrna or --control-gene")
    )]
    NoControls { key: &'static str },

    #[error("sample {} has more than one row", quote_value(.name))]
    #[diagnostic(code(design::duplicate_sample), help("Remove one"))]
    DuplicateSample { name: String },
}

/// Returns the design without the empty, excluded and failed samples. Adds an error to `failure_diagnostics` for the
/// contrasts that cannot be estimated without the failed samples.
pub fn build_growth_design(
    sources: &ProjectSources,
    table: &DesignTable,
    selector: &mut SampleSelector,
    failure_diagnostics: &mut Vec<Diagnostic>,
    diagnostics: &mut Diagnostics,
) -> Result<ScreenDesign, Diagnostic> {
    check_guides(sources)?;
    let full_design = build_design_matrix(table, selector, &sources.settings, diagnostics)?;
    let samples = selector.get_selected_samples();
    let is_excluded = |sample: &Sample| {
        sample.total_count == 0.0
            || sources.exclusions.iter().any(|entry| entry.kind == ExclusionKind::Sample && entry.name == sample.name)
    };
    let is_failed = |sample: &Sample| sources.failed_samples.iter().any(|failure| failure.name == sample.name);

    let design = select_rows(&full_design, |index| !is_excluded(&samples[index]) && !is_failed(&samples[index]));
    let identifiability = check_identifiability(&design, "baseline");
    if !sources.failed_samples.is_empty() {
        let with_failed =
            select_rows(&full_design, |index| !is_excluded(&samples[index]) || is_failed(&samples[index]));
        let remaining = identifiability.is_ok().then_some(&design);
        failure_diagnostics.extend(report_lost_contrasts(&with_failed, remaining, sources.failed_samples));
    }
    if let Err(error) = identifiability {
        return Ok(ScreenDesign::InsufficientSamples(error));
    }

    let copy_numbers = match sources.copy_numbers {
        Some(copy_numbers) => {
            copy_numbers.match_to_design(&design, &sources.settings.mle, &sources.guides, diagnostics)?
        }
        None => vec![None; design.column_names.len()],
    };
    let guide_scores = sources.guide_scores.map(|scores| scores.match_to_guides(&sources.guides)).transpose()?;
    Ok(ScreenDesign::Growth(GrowthDesign { design, copy_numbers, guide_scores }))
}

/// Checks that the guides have genes, and include controls if a setting requires them.
fn check_guides(sources: &ProjectSources) -> Result<(), Diagnostic> {
    if sources.guides.targets.is_empty() {
        return Err(Diagnostic::from(GrowthDesignError::NoGenes).in_file(&sources.counts.file));
    }
    let settings = &sources.settings.mle;
    let key = if settings.norm_method == NormalizationMethod::Control {
        Some("norm_method = \"control\"")
    } else {
        settings.permutation.from_controls.then_some("from_controls")
    };
    match key {
        Some(key) if sources.guides.count_controls() == 0 => Err(GrowthDesignError::NoControls { key }.into()),
        _ => Ok(()),
    }
}

/// Selects the sample of each row of `table`, and parses the contrasts. A row whose sample cannot be selected is
/// reported in `diagnostics` and omitted.
fn build_design_matrix(
    table: &DesignTable,
    selector: &mut SampleSelector,
    settings: &Settings,
    diagnostics: &mut Diagnostics,
) -> Result<DesignMatrix, Diagnostic> {
    let mut design = DesignMatrix {
        sample_indices: Vec::new(),
        column_names: table.column_names[1..].to_vec(),
        rows: table.rows.iter().map(|row| row.values.clone()).collect(),
        contrasts: Vec::new(),
    };
    // All rows are checked, so that a misspelled sample name causes no second error.
    let identifiability = check_identifiability(&design, &table.column_names[0]);
    design.rows.clear();
    for row in &table.rows {
        let selection = selector.select_sample(&row.sample_name).map_err(|error| table.build_row_error(row, error));
        let Some(sample_index) = diagnostics.record_error(selection) else { continue };
        if design.sample_indices.contains(&sample_index) {
            diagnostics
                .push(table.build_row_error(row, GrowthDesignError::DuplicateSample { name: row.sample_name.clone() }));
        }
        design.sample_indices.push(sample_index);
        design.rows.push(row.values.clone());
    }
    identifiability.map_err(|error| Diagnostic::from(error).in_file(&table.file))?;
    for (name, formula) in &settings.contrasts {
        design.contrasts.extend(diagnostics.record_error(parse_design_contrast(name, formula, &design.column_names)));
    }
    Ok(design)
}

/// Returns the rows whose sample index satisfies `predicate`. A column that is then all zero is removed, with the
/// contrasts that use it.
fn select_rows(full_design: &DesignMatrix, predicate: impl Fn(usize) -> bool) -> DesignMatrix {
    let mut design = full_design.clone();
    let rows = design.sample_indices.into_iter().zip(design.rows);
    (design.sample_indices, design.rows) = rows.filter(|&(sample_index, _)| predicate(sample_index)).unzip();
    for column_index in (0..design.column_names.len()).rev() {
        if design.rows.iter().all(|row| row[column_index] == 0.0) {
            design.column_names.remove(column_index);
            for row in &mut design.rows {
                row.remove(column_index);
            }
            design.contrasts.retain_mut(|contrast| contrast.weights.remove(column_index) == 0.0);
        }
    }
    design
}
