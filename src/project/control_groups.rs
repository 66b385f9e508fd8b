//! Recognizes groups of controls whose name could also be a gene, from the name and the size of the group together.

use foldhash::HashMap;

use crate::model::{StringArena, Targets};

/// Words that are not gene names.
const CONTROL_WORDS: &[&str] =
    &["control", "controls", "safe", "intergenic", "scramble", "scrambled", "nosite", "nongene", "noncutting"];
/// Words that are also gene names, or parts of one.
const AMBIGUOUS_WORDS: &[&str] = &["ctrl", "ctl", "neg", "negative", "nt", "ntc", "ntg", "nc", "scr", "random", "none"];
/// Words that may accompany the others, as in `ONE_INTERGENIC_SITE_7`.
const NEUTRAL_WORDS: &[&str] =
    &["sg", "sgrna", "grna", "guide", "one", "site", "targeting", "human", "mouse", "pool", "guides"];
/// Reporters and safe loci, which are controls in most screens and targets in some.
const LIKELY_CONTROLS: &[&str] =
    &["lacz", "egfp", "gfp", "luciferase", "luc", "fluc", "renilla", "mcherry", "bfp", "rfp", "aavs1", "rosa26"];
/// The minimum number of guides in a group with an ambiguous name.
const MIN_GROUP_SIZE: usize = 10;
/// A target with an ambiguous name is a control if it has this multiple of the median guide count.
const MIN_SIZE_RATIO: usize = 3;
/// A target with any name is a likely control if it has this multiple of the median guide count.
const MIN_UNNAMED_SIZE_RATIO: usize = 20;
/// The minimum length of a series of one-guide targets that has no control word.
const MIN_SERIES_LENGTH: usize = 20;
/// In a library with at least this median guide count, one-guide targets are unusual.
const MIN_GUIDES_PER_GENE: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum NameKind {
    Control,
    Ambiguous,
    Other,
}

/// Returns the name and the guide indices of each group of controls. A guide without a target is named by its id.
pub fn find_control_groups<'a>(ids: &'a StringArena, targets: &'a Targets) -> Vec<(&'a str, Vec<u32>)> {
    let median_size = compute_median_size(targets);
    let series_stems = find_series_stems(targets, median_size);
    let named_groups = targets.names.iter().zip(targets.guide_groups.iter());
    let mut candidates: Vec<(&str, NameKind, Vec<u32>)> = Vec::new();
    for (name, guide_indices) in named_groups {
        let is_in_series = split_serial_number(name).is_some_and(|(stem, _)| series_stems.contains(&stem));
        let kind = if is_in_series { NameKind::Control } else { classify_name(name) };
        candidates.extend((kind != NameKind::Other).then(|| (name, kind, guide_indices.to_vec())));
    }
    for ((index, id), _) in
        (0..).zip(ids.iter()).zip(&targets.target_index_by_guide).filter(|(_, target)| target.is_none())
    {
        let kind = classify_name(id);
        candidates.extend((kind != NameKind::Other).then(|| (id, kind, vec![index])));
    }
    // A numbered name belongs to the family of its stem. `CTRL` has no number, so it is not in that of `CTRL00012`.
    let get_key = |name: &'a str| split_serial_number(name).map_or((name, false), |(stem, _)| (stem, true));
    let mut family_sizes: HashMap<(&str, bool), usize> = HashMap::default();
    for (name, ..) in &candidates {
        *family_sizes.entry(get_key(name)).or_default() += 1;
    }
    candidates.retain(|(name, kind, guide_indices)| {
        *kind == NameKind::Control
            || family_sizes[&get_key(name)] >= MIN_GROUP_SIZE
            || guide_indices.len() >= MIN_GROUP_SIZE.max(MIN_SIZE_RATIO * median_size)
    });
    // A word that most guides share, such as `intergenic` in a tiling screen, describes the targets.
    if 2 * candidates.iter().map(|(.., guide_indices)| guide_indices.len()).sum::<usize>() > ids.len() {
        return Vec::new();
    }
    candidates.into_iter().map(|(name, _, guide_indices)| (name, guide_indices)).collect()
}

/// Yields the targets that are not controls, but are named after a reporter or have far more guides than the others.
pub fn iter_likely_controls<'a>(targets: &'a Targets, is_control: &'a [bool]) -> impl Iterator<Item = &'a str> {
    let min_size = MIN_UNNAMED_SIZE_RATIO * compute_median_size(targets).max(MIN_GUIDES_PER_GENE);
    (targets.names.iter().zip(targets.guide_groups.iter()))
        .filter(move |(name, indices)| is_one_of(name, LIKELY_CONTROLS) || indices.len() >= min_size)
        .filter(|(_, indices)| indices.iter().any(|&index| !is_control[index as usize]))
        .map(|(name, _)| name)
}

fn compute_median_size(targets: &Targets) -> usize {
    let mut sizes: Vec<usize> = targets.guide_groups.iter().map(<[u32]>::len).collect();
    sizes.len().checked_sub(1).map_or(1, |last_index| *sizes.select_nth_unstable(last_index / 2).1)
}

/// Returns the stems of consecutively numbered one-guide targets, in a library whose genes have several guides. Gene
/// families such as `ZNF` have more guides per member, and gaps in their numbers.
fn find_series_stems(targets: &Targets, median_size: usize) -> Vec<&str> {
    let mut members_by_stem: HashMap<&str, Vec<(u64, usize)>> = HashMap::default();
    for (name, indices) in targets.names.iter().zip(targets.guide_groups.iter()) {
        if let Some((stem, number)) = split_serial_number(name) {
            members_by_stem.entry(stem).or_default().push((number, indices.len()));
        }
    }
    let is_series = |members: &[(u64, usize)]| {
        let numbers = members.iter().map(|&(number, _)| number);
        let number_range = numbers.clone().max().unwrap_or_default() - numbers.min().unwrap_or_default();
        median_size >= MIN_GUIDES_PER_GENE
            && members.len() >= MIN_SERIES_LENGTH
            && members.iter().all(|&(_, size)| size == 1)
            && number_range < 2 * members.len() as u64
    };
    members_by_stem.into_iter().filter(|(_, members)| is_series(members)).map(|(stem, _)| stem).collect()
}

fn split_serial_number(name: &str) -> Option<(&str, u64)> {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    (!stem.is_empty()).then_some((stem, name[stem.len()..].parse().ok()?))
}

/// Every word must be recognized, so that `positive_control` and `intergenic_enhancer` are `Other`.
fn classify_name(name: &str) -> NameKind {
    let mut words = name.split(|character: char| !character.is_alphabetic()).flat_map(split_camel_case);
    let (mut has_control_word, mut has_ambiguous_word, mut has_single_letter) = (false, false, false);
    while let Some(word) = words.next() {
        let word = word.strip_prefix("sg").filter(|rest| rest.len() > 1 && *rest != "RNA").unwrap_or(word);
        let is_negation = is_one_of(word, &["no", "non"]);
        if is_one_of(word, CONTROL_WORDS)
            || (is_negation && words.next().is_some_and(|next| is_one_of(next, &["site", "gene", "cutting"])))
        {
            has_control_word = true;
        } else if is_one_of(word, AMBIGUOUS_WORDS) {
            has_ambiguous_word = true;
        } else if word.len() == 1 {
            has_single_letter = true;
        } else if !is_one_of(word, NEUTRAL_WORDS) {
            return NameKind::Other;
        }
    }
    // `NT5E` is a gene.
    match (has_control_word, has_ambiguous_word && !has_single_letter) {
        (true, _) => NameKind::Control,
        (false, true) => NameKind::Ambiguous,
        (false, false) => NameKind::Other,
    }
}

/// Splits `letters` before each capitalized word, as in `NT|Control` and `Safe|Targeting`.
fn split_camel_case(mut letters: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_word_start = |[upper, lower]: &[u8; 2]| upper.is_ascii_uppercase() && lower.is_ascii_lowercase();
        let offset = letters.as_bytes().get(1..)?.array_windows().position(is_word_start);
        let (word, remainder) = letters.split_at(offset.map_or(letters.len(), |offset| offset + 1));
        letters = remainder;
        Some(word)
    })
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns 100 genes and `CTRL`, with four guides each, followed by `guide_count` guides. `#` is a serial number.
    fn build_library(id_pattern: &str, gene_pattern: &str, guide_count: usize) -> (StringArena, Targets) {
        let genes = (0..404).map(|index| if index < 4 { "CTRL".to_owned() } else { format!("ZNF{}", index / 4) });
        let expand =
            |pattern: &str| Vec::from_iter((1..=guide_count).map(|number| pattern.replace('#', &number.to_string())));
        let ids: StringArena = (0..404).map(|index| format!("g{index}")).chain(expand(id_pattern)).collect();
        let genes: Vec<String> = genes.chain(expand(gene_pattern)).collect();
        let pairs = genes.iter().map(String::as_str).zip(0..).filter(|(gene, _)| !gene.is_empty());
        let targets = Targets::from_pairs(ids.len(), pairs);
        (ids, targets)
    }

    #[test]
    fn recognizes_controls_by_word_and_group_size() {
        for (id_pattern, gene_pattern, guide_count, is_expected) in [
            ("x#", "NO_SITE_#", 5, true),
            ("x#", "ONE_NON-GENE_SITE_#", 5, true),
            ("x#", "INTERGENIC", 5, true),
            ("0Safe_safe_A_#", "", 5, true),
            ("CTRL000#", "", 30, true),
            ("x#", "neg#", 30, true),
            ("x#", "sgCtrl", 30, true),
            ("x#", "NTControl", 5, true),
            ("x#", "SafeTargeting", 5, true),
            ("x#", "IntergenicControl#", 5, true),
            ("x#", "Ctrl_pool", 30, true),
            ("x#", "PositiveControl", 30, false),
            ("x#", "dummy_#", 30, true),
            ("x#", "LOC#007", 30, false),
            ("x#", "NEG#", 2, false),
            ("x#", "NT5E", 30, false),
            ("x#", "positive_control", 30, false),
            ("x#", "LacZ", 96, false),
            ("intergenic_#", "", 1000, false),
        ] {
            let (ids, targets) = build_library(id_pattern, gene_pattern, guide_count);
            let indices = find_control_groups(&ids, &targets).into_iter().flat_map(|(_, indices)| indices);
            let expected_indices = (404..ids.len() as u32).filter(|_| is_expected);
            assert!(indices.eq(expected_indices), "{id_pattern} {gene_pattern}");
        }
    }

    #[test]
    fn reporters_and_oversized_targets_are_only_likely_controls() {
        for (gene, guide_count, is_expected) in [("EGFP", 4, true), ("chr10", 100, true), ("KMT2C", 60, false)] {
            let (ids, targets) = build_library("x#", gene, guide_count);
            assert!(iter_likely_controls(&targets, &vec![false; ids.len()]).eq(is_expected.then_some(gene)), "{gene}");
            assert_eq!(iter_likely_controls(&targets, &vec![true; ids.len()]).count(), 0);
        }
    }
}
