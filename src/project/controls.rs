//! Identifies the negative control guides.

use foldhash::HashSet;
use indexmap::IndexSet;

use super::annotation::Annotation;
use super::control_groups::{find_control_groups, iter_likely_controls};
use super::input_files::SETTINGS_FILE;
use crate::model::settings::{ControlSettings, SettingKey};
use crate::model::text::{NameList, format_count};
use crate::model::{Diagnostic, Diagnostics, Targets};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum ControlDiagnostic {
    #[error("`{key}` under [controls] matches no guide")]
    #[diagnostic(code(controls::unmatched_setting), help("Use the guide ids or gene names of the count table"))]
    UnmatchedSetting { key: &'static str },

    #[error("this list of controls matches no guide")]
    #[diagnostic(code(controls::unmatched_list), help("Use the guide ids or gene names of the count table"))]
    UnmatchedList,

    #[error("selected {} by {}", format_count(*.guide_count, "control guide"), .criteria.join(" and "))]
    #[diagnostic(code(controls::selected), severity(Advice))]
    Selected { guide_count: usize, criteria: Vec<String> },

    #[error(
        "these are analyzed as targets, but are likely controls: {names}; if so, list every control under `genes` in [controls]"
    )]
    #[diagnostic(code(controls::likely), severity(Advice))]
    LikelyControls { names: NameList },
}

/// Returns whether each guide is a control, according to the union of the `control` column, `settings` and
/// `control_list`. If there is none of those, controls are recognized by category, name and group size.
pub fn mark_controls(
    annotation: &Annotation,
    targets: &Targets,
    settings: &ControlSettings,
    control_list: Option<&[String]>,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<bool>, Diagnostic> {
    let mut is_control = annotation.is_control.clone().unwrap_or_else(|| vec![false; annotation.ids.len()]);
    let mut criteria = Vec::from_iter(annotation.is_control.is_some().then(|| "the control column".to_owned()));

    let (ids, genes) = (collect_names(&settings.guides), collect_names(&settings.genes));
    let has_prefix = |name: &str| settings.prefixes.iter().any(|prefix| name.starts_with(prefix));
    let rules: [(_, _, &NamePredicate); 3] = [
        ("guides", &settings.guides, &|_, id| ids.contains(id)),
        ("genes", &settings.genes, &|gene, _| genes.contains(gene)),
        ("prefixes", &settings.prefixes, &|gene, id| has_prefix(id) || has_prefix(gene)),
    ];
    for (key, _, predicate) in rules.into_iter().filter(|(_, values, _)| !values.is_empty()) {
        if !mark_matches(annotation, predicate, &mut is_control) {
            let error = Diagnostic::from(ControlDiagnostic::UnmatchedSetting { key }).in_file(SETTINGS_FILE);
            return Err(error.with_setting(SettingKey::new("controls", key)));
        }
        criteria.push(format!("`{key}` under [controls]"));
    }
    if let Some(names) = control_list.map(collect_names) {
        if !mark_matches(annotation, &|gene, id| names.contains(id) || names.contains(gene), &mut is_control) {
            let file = settings.file.as_ref().map_or(SETTINGS_FILE.into(), |path| path.to_string_lossy());
            return Err(Diagnostic::from(ControlDiagnostic::UnmatchedList).in_file(&file));
        }
        criteria.push("the list of controls".to_owned());
    }
    if criteria.is_empty() {
        if let Some(flags) = &annotation.has_control_label {
            is_control.clone_from(flags);
            criteria.push("the labels in the control column".to_owned());
        }
        let matched_names = mark_by_name(annotation, targets, &mut is_control);
        criteria.extend((!matched_names.is_empty()).then(|| format!("name: {matched_names}")));
        let names: NameList = iter_likely_controls(targets, &is_control).collect();
        if !names.is_empty() {
            diagnostics.push(ControlDiagnostic::LikelyControls { names }.into());
        }
    }

    let guide_count = is_control.iter().filter(|&&flag| flag).count();
    if guide_count > 0 {
        diagnostics.push(ControlDiagnostic::Selected { guide_count, criteria }.into());
    }
    Ok(is_control)
}

/// Takes a guide's gene and its id.
type NamePredicate<'a> = dyn Fn(&str, &str) -> bool + 'a;

fn collect_names(names: &[String]) -> HashSet<&str> {
    names.iter().map(String::as_str).collect()
}

/// Yields the gene, or "" if there is none, and the id of each guide.
fn iter_guide_names(annotation: &Annotation) -> impl Iterator<Item = [&str; 2]> {
    let get_gene = |guide_index: usize| annotation.targets.as_ref().map_or("", |targets| &targets[guide_index]);
    annotation.ids.iter().enumerate().map(move |(guide_index, id)| [get_gene(guide_index), id])
}

/// Sets `is_control` for each guide that satisfies `predicate`, and returns whether there is one.
fn mark_matches(annotation: &Annotation, predicate: &NamePredicate, is_control: &mut [bool]) -> bool {
    let mut has_match = false;
    for ([gene, id], flag) in iter_guide_names(annotation).zip(is_control) {
        if predicate(gene, id) {
            (*flag, has_match) = (true, true);
        }
    }
    has_match
}

/// Sets `is_control` for each guide whose gene or id denotes a control, and returns those names.
fn mark_by_name(annotation: &Annotation, targets: &Targets, is_control: &mut [bool]) -> NameList {
    // `NTC20` is a yeast gene, so it is a control only in a library that has other `NTC` names.
    let has_ntc_controls =
        iter_guide_names(annotation).flatten().any(|name| is_ntc_name(name) && !name.contains("NTC20"));
    let is_match = |name: &&str| is_control_name(name) || (has_ntc_controls && is_ntc_name(name));
    let mut matched_names = IndexSet::new();
    for (names, flag) in iter_guide_names(annotation).zip(&mut *is_control) {
        if let Some(name) = names.into_iter().find(is_match) {
            *flag = true;
            matched_names.insert(name);
        }
    }
    for (name, guide_indices) in find_control_groups(&annotation.ids, targets) {
        for index in guide_indices {
            is_control[index as usize] = true;
        }
        matched_names.insert(name);
    }
    matched_names.into_iter().collect()
}

/// Returns whether `name` contains an unambiguous keyword, ignoring letter case. `CTRL`, `NEGR1` and `GFPT1` are
/// genes, and `EGFP` or `LacZ` may be a target, so none of those matches.
fn is_control_name(name: &str) -> bool {
    const KEYWORDS: [&str; 6] = ["nontarget", "notarget", "negativecontrol", "negcontrol", "negctrl", "safeharbo"];
    const MIN_KEYWORD_LENGTH: usize = 7;

    let name = name.as_bytes();
    let is_word_start = |offset: usize| match &name[..offset] {
        prefix if prefix.eq_ignore_ascii_case(b"sg") => true,
        [.., last] => !last.is_ascii_alphabetic() || (last.is_ascii_lowercase() && name[offset].is_ascii_uppercase()),
        [] => true,
    };
    // Punctuation inside a keyword is skipped only if the keyword starts a word. Otherwise `PTEN_on_target` and
    // `ANO1_target` would match.
    let has_keyword_at = |offset: usize, keyword: &str| {
        let letters = name[offset..].iter().filter(|byte| byte.is_ascii_alphanumeric() || !is_word_start(offset));
        letters.map(u8::to_ascii_lowercase).take(keyword.len()).eq(keyword.bytes())
    };
    (0..name.len().saturating_sub(MIN_KEYWORD_LENGTH - 1))
        .filter(|&offset| matches!(name[offset], b'n' | b'N' | b's' | b'S'))
        .any(|offset| KEYWORDS.iter().any(|keyword| has_keyword_at(offset, keyword)))
}

/// Returns whether `name` contains the word `NTC` or `sgNTC`. It is case-sensitive, because `ntc` is a fly gene.
fn is_ntc_name(name: &str) -> bool {
    // Searching the bytes first avoids splitting every name of a library that has no such controls.
    name.as_bytes().array_windows().any(|window| window == b"NTC")
        && name.split(|character: char| !character.is_ascii_alphabetic()).any(|word| matches!(word, "NTC" | "sgNTC"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mark_genes(
        genes: &[&str],
        settings: &ControlSettings,
        list: Option<&[String]>,
    ) -> Result<Vec<bool>, Diagnostic> {
        let ids = (0..genes.len()).map(|index| format!("g{index}")).collect();
        let annotation = Annotation { ids, targets: Some(genes.iter().collect()), ..Annotation::default() };
        let targets = Targets::from_pairs(genes.len(), genes.iter().copied().zip(0..));
        mark_controls(&annotation, &targets, settings, list, &mut Diagnostics::default())
    }

    #[test]
    fn recognizes_ntc_controls_and_rejects_similar_gene_names() {
        let mark_by_default = |genes: &[&str]| mark_genes(genes, &ControlSettings::default(), None).unwrap();
        assert_eq!(mark_by_default(&["NTC", "NTC_7", "sgNTC3", "lib2-NTC", "NTC20"]), [true; 5]);
        assert_eq!(mark_by_default(&["KNTC1", "NTCP", "ntc", "NTC20"]), [false; 4]);
    }

    #[test]
    fn recognizes_only_unambiguous_control_names() {
        for name in
            ["NO-TARGET", "sgNon_targeting_3", "sgnon-targeting", "HUMANNONTARGETING", "lib2_safe harbor", "neg.ctrl"]
        {
            assert!(is_control_name(name), "{name}");
        }
        for name in ["PTEN_on_target", "ANO1_target_2", "NONO-target", "Ccno_target", "NEGR1", "CTRL"] {
            assert!(!is_control_name(name), "{name}");
        }
    }

    #[test]
    fn settings_replace_name_recognition_and_must_each_match() {
        let [guides, genes, prefixes, list] = ["g0", "B", "neg", "D"].map(|name| vec![name.to_owned()]);
        let settings = ControlSettings { guides, genes, prefixes, file: None };
        let flags = mark_genes(&["A", "B", "neg1", "D", "NTC"], &settings, Some(&list));
        assert_eq!(flags, Ok(vec![true, true, true, true, false]));
        assert_eq!(mark_genes(&["A", "B"], &settings, None).unwrap_err().code, "controls::unmatched_setting");
        assert_eq!(mark_genes(&["neg1", "B"], &settings, Some(&list)).unwrap_err().code, "controls::unmatched_list");
    }
}
