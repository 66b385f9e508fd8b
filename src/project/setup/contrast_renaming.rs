//! Keeps the stored contrasts valid when a condition or a screen is renamed.

use super::directory::SetupDirectory;
use crate::model::Diagnostic;
use crate::model::setup::{SampleAttribute, ScreenType, Setup, SetupSample};
use crate::project::contrast::rename_term;

/// Returns the terms of a `label`, which may be a list of screens or a row of a design matrix.
fn split_terms(label: &str) -> impl Iterator<Item = &str> {
    label.split(',').flat_map(|part| part.split(" + ")).map(|term| term.split_once('=').map_or(term, |(name, _)| name))
}

/// Replaces each term that no sample has any more, now that `sample_names` have `label` as their `attribute`. A name
/// of the form `a_vs_b` follows its formula `a - b`.
pub fn rename_contrast_terms(
    directory: &mut SetupDirectory,
    setup: &Setup,
    sample_names: &[String],
    attribute: SampleAttribute,
    label: &str,
) -> Result<(), Diagnostic> {
    let term_attribute = match setup.screen_type {
        ScreenType::Growth => SampleAttribute::Condition,
        ScreenType::Sorting => SampleAttribute::Screen,
    };
    let is_baseline = label == "baseline" || setup.baseline_conditions.iter().any(|condition| condition == label);
    if attribute != term_attribute || label.is_empty() || is_baseline || split_terms(label).ne([label]) {
        return Ok(());
    }
    let is_replaced = |term: &&String| {
        let has_term = |sample: &&SetupSample| split_terms(sample.get_label(attribute)).any(|other| other == *term);
        let mut members = setup.samples.iter().filter(has_term).peekable();
        members.peek().is_some()
            && members.all(|sample| sample.get_label(attribute) == *term && sample_names.contains(&sample.name))
    };
    let replaced_terms = Vec::from_iter(setup.contrast_terms.iter().filter(is_replaced));
    let format_default_name = |formula: &str| formula.replace(" - ", "_vs_");
    for (name, formula) in directory.settings.contrasts.clone() {
        let mut renamed_formulas =
            replaced_terms.iter().filter_map(|term| rename_term(&formula, &setup.contrast_terms, term, label));
        let Some(renamed) = renamed_formulas.find(|renamed| renamed != formula.trim()) else { continue };
        let default_name = format_default_name(&renamed);
        let follows_formula =
            name == format_default_name(&formula) && !directory.settings.contrasts.contains_key(&default_name);
        directory.edit_settings(|document| {
            if follows_formula {
                document.remove_key("contrasts", &name);
            }
            document.set_value("contrasts", if follows_formula { &default_name } else { &name }, renamed)
        })?;
    }
    Ok(())
}
