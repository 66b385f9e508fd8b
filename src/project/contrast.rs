//! Parses `[contrasts]`: named weighted sums of design columns or of sorting screens.

use indexmap::IndexSet;

use super::input_files::SETTINGS_FILE;
use crate::model::settings::SettingKey;
use crate::model::text::{NameList, quote_value};
use crate::model::{DesignContrast, Diagnostic, Diagnostics, Experiment, ScreenContrast};

const MINUS_SIGNS: [char; 2] = ['-', '\u{2212}'];
const SIGNS: [char; 3] = ['+', '-', '\u{2212}'];

/// The names that a formula may use.
#[derive(Debug, Clone, Copy)]
struct Terms<'a> {
    /// The singular noun for a term in messages.
    kind: &'static str,
    names: &'a [String],
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum ContrastDiagnostic {
    #[error("contrast {} has the name of a {term_kind}", quote_value(.name))]
    #[diagnostic(code(contrast::name_conflict), help("Rename the contrast"))]
    NameConflict { name: String, term_kind: &'static str },

    #[error("contrast {} names no {term_kind} at {}", quote_value(.name), quote_value(.remainder))]
    #[diagnostic(
        code(contrast::unknown_term),
        help("Write a sum such as `drug - vehicle` of the {term_kind}s {terms}")
    )]
    UnknownTerm { name: String, remainder: String, term_kind: &'static str, terms: NameList },

    #[error("every weight of contrast {} is zero", quote_value(.name))]
    #[diagnostic(
        code(contrast::zero_weights),
        help("Write a sum such as `drug - vehicle` of the {term_kind}s {terms}")
    )]
    ZeroWeights { name: String, term_kind: &'static str, terms: NameList },

    #[error("contrast {} is skipped, because no term of {} is a screen", quote_value(.name), quote_value(.formula))]
    #[diagnostic(
        code(contrast::skipped),
        severity(Warning),
        help("Write a sum of the screens {screens}, or remove it")
    )]
    Skipped { name: String, formula: String, screens: NameList },

    #[error("contrast {} omits {labels}, because another of its screens has no matching replicate", quote_value(.name))]
    #[diagnostic(code(contrast::unmatched_replicates), severity(Advice))]
    UnmatchedReplicates { name: String, labels: NameList },
}

impl ContrastDiagnostic {
    /// Returns a diagnostic about the key `name` under `[contrasts]`.
    fn attribute_to_contrast(self, name: &str) -> Diagnostic {
        Diagnostic::from(self).in_file(SETTINGS_FILE).with_setting(SettingKey::new("contrasts", name))
    }
}

/// Parses a `formula` whose terms are `column_names`.
pub fn parse_design_contrast(name: &str, formula: &str, column_names: &[String]) -> Result<DesignContrast, Diagnostic> {
    let weights = parse_formula(name, formula, Terms { kind: "design column", names: column_names })?;
    Ok(DesignContrast { name: name.to_owned(), weights })
}

/// Parses the `formulas` of a sorting project, by contrast name. Their terms are the screen names of `experiments`.
///
/// A formula that names no screen at all is skipped with a warning, because stored settings may contain the contrasts
/// of a growth design. Any other unknown term is an error.
pub fn parse_screen_contrasts<'a>(
    formulas: impl IntoIterator<Item = (&'a String, &'a String)>,
    experiments: &[Experiment],
    diagnostics: &mut Diagnostics,
) -> Vec<ScreenContrast> {
    let screens: IndexSet<String> = experiments.iter().map(|experiment| experiment.screen.clone()).collect();
    let screens = Vec::from_iter(screens);
    let mut contrasts = Vec::new();
    for (name, formula) in formulas {
        if !screens.iter().any(|screen| contains_term(formula, screen)) {
            let warning = ContrastDiagnostic::Skipped {
                name: name.clone(),
                formula: formula.clone(),
                screens: screens.iter().collect(),
            };
            diagnostics.push(warning.attribute_to_contrast(name));
        } else if let Some(contrast) = diagnostics.record_error(parse_screen_contrast(name, formula, &screens)) {
            diagnostics.extend(report_unmatched_replicates(&contrast, experiments));
            contrasts.push(contrast);
        }
    }
    contrasts
}

/// Returns whether `term` occurs in `formula` with no letter, digit or underscore on either side.
fn contains_term(formula: &str, term: &str) -> bool {
    let is_word_character = |character: char| character.is_alphanumeric() || character == '_';
    formula.match_indices(term).any(|(start, _)| {
        !formula[..start].ends_with(is_word_character) && !formula[start + term.len()..].starts_with(is_word_character)
    })
}

fn parse_screen_contrast(name: &str, formula: &str, screens: &[String]) -> Result<ScreenContrast, Diagnostic> {
    let weights = parse_formula(name, formula, Terms { kind: "screen", names: screens })?;
    let terms = screens.iter().cloned().zip(weights).filter(|(_, weight)| *weight != 0.0).collect();
    Ok(ScreenContrast { name: name.to_owned(), terms })
}

/// Returns a notice that lists the replicates of the screens in `contrast` that have no counterpart in another term.
fn report_unmatched_replicates(contrast: &ScreenContrast, experiments: &[Experiment]) -> Option<Diagnostic> {
    let is_term = |experiment: &&Experiment| contrast.terms.iter().any(|(screen, _)| *screen == experiment.screen);
    let candidates: Vec<&Experiment> = experiments.iter().filter(is_term).collect();
    let matched_indices = contrast.match_replicates(&candidates).concat();
    let labels: NameList = (0..candidates.len())
        .filter(|index| !matched_indices.contains(index))
        .map(|index| candidates[index].format_label())
        .collect();
    (!labels.is_empty()).then(|| ContrastDiagnostic::UnmatchedReplicates { name: contrast.name.clone(), labels }.into())
}

/// Parses a formula such as `drug - vehicle` or `0.5*a + 0.5*b - c`, and returns one weight per entry of `terms`.
fn parse_formula(name: &str, formula: &str, terms: Terms) -> Result<Vec<f64>, Diagnostic> {
    let reject = |error: ContrastDiagnostic| Err(error.attribute_to_contrast(name));
    let (name, term_kind) = (name.to_owned(), terms.kind);
    if terms.names.contains(&name) {
        return reject(ContrastDiagnostic::NameConflict { name, term_kind });
    }
    let mut weights = vec![0.0; terms.names.len()];
    let mut remainder = formula.trim();
    while !remainder.is_empty() {
        let (coefficient, rest) = split_coefficient(remainder);
        let Some((term_index, rest)) = split_term(rest.trim_start(), terms.names) else {
            let (remainder, terms) = (rest.trim().to_owned(), terms.names.iter().collect());
            return reject(ContrastDiagnostic::UnknownTerm { name, remainder, term_kind, terms });
        };
        weights[term_index] += coefficient;
        remainder = rest;
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return reject(ContrastDiagnostic::ZeroWeights { name, term_kind, terms: terms.names.iter().collect() });
    }
    Ok(weights)
}

/// Returns `formula` with the term `old_name` replaced by `new_name`, keeping its spacing. Returns `None` if it is not a
/// sum of `names`, or if it already has the term `new_name`, because two terms would then merge.
pub fn rename_term(formula: &str, names: &[String], old_name: &str, new_name: &str) -> Option<String> {
    let (mut renamed, mut remainder) = (String::new(), formula.trim());
    while !remainder.is_empty() {
        let term_text = split_coefficient(remainder).1.trim_start();
        let (term_index, rest) = split_term(term_text, names)?;
        let name = names[term_index].as_str();
        if name == new_name {
            return None;
        }
        let prefix = &remainder[..remainder.len() - term_text.len()];
        let spacing = &term_text[name.len()..term_text.len() - rest.len()];
        renamed.extend([prefix, if name == old_name { new_name } else { name }, spacing]);
        remainder = rest;
    }
    Some(renamed)
}

/// Parses an optional sign and an optional `<factor> *`. Returns the coefficient and the rest of `text`.
fn split_coefficient(text: &str) -> (f64, &str) {
    let sign = if text.starts_with(MINUS_SIGNS) { -1.0 } else { 1.0 };
    let unsigned = text.strip_prefix(SIGNS).unwrap_or(text);
    if let Some((factor, rest)) = unsigned.split_once('*')
        && let Ok(factor) = factor.trim().parse::<f64>()
        && factor.is_finite()
    {
        return (sign * factor, rest);
    }
    (sign, unsigned)
}

/// Returns the index of the longest of `names` that starts `text` and precedes a sign or the end, and the rest of
/// `text`. Names may therefore contain `-`.
fn split_term<'a>(text: &'a str, names: &[String]) -> Option<(usize, &'a str)> {
    (0..names.len())
        .filter_map(|index| Some((index, text.strip_prefix(&names[index])?.trim_start())))
        .filter(|(_, rest)| rest.is_empty() || rest.starts_with(SIGNS))
        .min_by_key(|(_, rest)| rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_weights(name: &str, formula: &str) -> Result<Vec<f64>, Diagnostic> {
        parse_design_contrast(name, formula, &["anti-PD1", "anti", "PD1"].map(str::to_owned))
            .map(|contrast| contrast.weights)
    }

    #[test]
    fn parses_factors_and_hyphenated_names() {
        assert_eq!(parse_weights("c", "anti-PD1 - anti"), Ok(vec![1.0, -1.0, 0.0]));
        assert_eq!(parse_weights("c", "0.5*anti + 0.5 * PD1-anti-PD1"), Ok(vec![-1.0, 0.5, 0.5]));
    }

    #[test]
    fn renames_whole_terms_only() {
        let names = ["anti-PD1", "anti", "PD1"].map(str::to_owned);
        let rename_anti = |formula, new_name| rename_term(formula, &names, "anti", new_name);
        assert_eq!(rename_anti("anti-PD1 -0.5 * anti + PD1", "IgG").unwrap(), "anti-PD1 -0.5 * IgG + PD1");
        assert_eq!(rename_anti("anti - PD1", "PD1"), None);
        assert_eq!(rename_anti("anti - absent", "IgG"), None);
    }

    #[test]
    fn rejects_invalid_formulas() {
        let error = parse_weights("c", "anti - vehicle").unwrap_err();
        assert!(error.code == "contrast::unknown_term" && error.message.contains("`vehicle`"), "{error}");
        assert_eq!(parse_weights("c", "PD1 - PD1").unwrap_err().code, "contrast::zero_weights");
        assert_eq!(parse_weights("anti", "PD1").unwrap_err().code, "contrast::name_conflict");
    }
}
