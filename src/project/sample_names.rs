//! Splits a sample name into words, and recognizes the words for replicates, time points, bins and vehicles.

use super::aliases;
use super::table::{Aliases, matches_alias};
use crate::model::text::normalize_keyword;

/// The characters that separate the words of a sample name.
pub const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];

/// In bytes. It bounds the recursion depth of `split_compound_word`.
const MAX_COMPOUND_LENGTH: usize = 64;
/// The words for sorted bins, grouped in order of increasing expression.
const BIN_WORDS_BY_RANK: [Aliases; 5] = [
    &["neg", "negative", "vlow"],
    &["low", "lo", "bottom", "bot", "dim"],
    &["mid", "med", "medium", "middle"],
    &["high", "hi", "top", "bright", "pos", "positive"],
    &["vhigh"],
];
/// Each may be followed by a number or a letter.
const BIN_PREFIXES: Aliases = &["bin", "gate"];
/// Each may be followed by a number or a letter.
const REPLICATE_PREFIXES: Aliases =
    &["rep", "replicate", "biorep", "techrep", "donor", "mouse", "expt", "experiment", "test", "trial", "batch"];
/// Each may be followed only by a number, because with a letter it is often a gene or a drug, as `RB` is.
const SHORT_REPLICATE_PREFIXES: Aliases = &["r", "br", "exp", "run"];
const TIME_UNITS: Aliases = &["t", "d", "day", "days", "time", "tp", "w", "wk", "week", "weeks"];
/// These only follow the number, because `H1299` is a cell line.
const HOUR_UNITS: Aliases = &["h", "hr", "hrs"];
const VEHICLE_WORDS: Aliases =
    &["vehicle", "veh", "dmso", "untreated", "untr", "unt", "nodrug", "mock", "pbs", "etoh", "ethanol", "saline"];
/// These denote the vehicle arm only if no condition has one of `VEHICLE_WORDS`.
const CONTROL_WORDS: Aliases = &["control", "ctrl", "ctl"];

/// Returns the 1-based ordinal of a label that is one letter or an integer from 0 to 255.
pub fn parse_ordinal(label: &str) -> Option<u8> {
    match label.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => Some(letter.to_ascii_lowercase() - b'a' + 1),
        _ => label.parse().ok(),
    }
}

/// Returns the number in `word` if it is one of `prefixes` followed by an integer from 0 to 255.
pub fn parse_numbered_word(word: &str, prefixes: &[&str]) -> Option<u8> {
    let (stem, number) = split_trailing_number(word);
    number.parse().ok().filter(|_| prefixes.iter().any(|prefix| prefix.eq_ignore_ascii_case(stem)))
}

/// Returns `word` without its trailing digits, and those digits.
pub fn split_trailing_number(word: &str) -> (&str, &str) {
    word.split_at(word.trim_end_matches(|character: char| character.is_ascii_digit()).len())
}

/// Returns whether `word` is one of `prefixes` followed by a number or a letter.
fn has_ordinal_suffix(word: &str, prefixes: Aliases) -> bool {
    let word = normalize_keyword(word);
    prefixes.iter().any(|prefix| word.strip_prefix(prefix).and_then(parse_ordinal).is_some())
}

/// Returns whether `word` is an explicit replicate label, such as `rep2`, `RepA` or `test1`.
pub fn is_replicate_word(word: &str) -> bool {
    has_ordinal_suffix(word, REPLICATE_PREFIXES) || parse_numbered_word(word, SHORT_REPLICATE_PREFIXES).is_some()
}

/// Returns the number in a time point such as `T14`, `day0` or `48h`, without its unit.
pub fn parse_time_point(word: &str) -> Option<u8> {
    let unit = word.trim_start_matches(|character: char| character.is_ascii_digit());
    let is_unit =
        matches_alias(unit, HOUR_UNITS) || (matches_alias(unit, TIME_UNITS) && !unit.eq_ignore_ascii_case("t"));
    parse_numbered_word(word, TIME_UNITS).or_else(|| word[..word.len() - unit.len()].parse().ok().filter(|_| is_unit))
}

pub fn is_unsorted_word(word: &str) -> bool {
    matches_alias(word, aliases::UNSORTED)
}

/// Returns the rank by expression of a word such as `low` or `top10`.
pub fn find_bin_rank(word: &str) -> Option<usize> {
    BIN_WORDS_BY_RANK.iter().position(|words| matches_alias(split_trailing_number(word).0, words))
}

/// Returns whether `word` enumerates a bin, as `bin3`, `BinA` and `Q4` do.
pub fn is_enumerated_bin_word(word: &str) -> bool {
    has_ordinal_suffix(word, BIN_PREFIXES) || parse_numbered_word(word, &["q"]).is_some()
}

pub fn is_sorted_bin_word(word: &str) -> bool {
    find_bin_rank(word).is_some() || is_enumerated_bin_word(word)
}

/// Returns whether `word` denotes the initial sample of a growth screen, as `day0` and `plasmid` do.
pub fn is_baseline_word(word: &str) -> bool {
    matches_alias(word, aliases::BASELINE) || parse_time_point(word) == Some(0)
}

/// Returns whether `word` names a vehicle or, as `noDox` does, the absence of a treatment.
pub fn is_vehicle_word(word: &str) -> bool {
    let treatment = word.strip_prefix("no").or_else(|| word.strip_prefix("No"));
    matches_alias(word, VEHICLE_WORDS) || treatment.is_some_and(|name| name.starts_with(char::is_uppercase))
}

pub fn is_control_word(word: &str) -> bool {
    matches_alias(word, CONTROL_WORDS)
}

/// Returns the words of `name`. `day_0`, `Rep A` and `0.5uM` are one word each, and `CD25hi` and `T18A` are two.
pub fn split_words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut follows_period = false;
    for part in name.split_inclusive(SEPARATORS) {
        let word = part.trim_end_matches(SEPARATORS);
        let is_fraction = follows_period && word.starts_with(|character: char| character.is_ascii_digit());
        match words.last_mut() {
            _ if word.is_empty() => {}
            Some(previous) if is_fraction && previous.parse::<u32>().is_ok() => previous.extend([".", word]),
            Some(previous) if is_label_of(previous, word) => previous.push_str(word),
            _ => words.push(word.to_owned()),
        }
        follows_period = part.ends_with('.');
    }
    words.iter().flat_map(|word| split_compound_word(word)).map(str::to_owned).collect()
}

/// Returns whether `label` is the number or the letter of a preceding `keyword` such as `rep` or `day`.
fn is_label_of(keyword: &str, label: &str) -> bool {
    let is_time_unit = keyword.len() > 1 && matches_alias(keyword, TIME_UNITS);
    let takes_ordinal = matches_alias(keyword, REPLICATE_PREFIXES) || matches_alias(keyword, BIN_PREFIXES);
    (is_time_unit && label.parse::<u8>().is_ok()) || (takes_ordinal && parse_ordinal(label).is_some())
}

/// Splits `word` before a trailing keyword, and after a leading time point.
fn split_compound_word(word: &str) -> Vec<&str> {
    let is_boundary = |&offset: &usize| {
        let (head, tail) = word.split_at(offset);
        let (Some(last), Some(first)) = (head.chars().next_back(), tail.chars().next()) else { return false };
        let follows_number = last.is_ascii_digit() && first.is_alphabetic();
        let changes_case = (last.is_lowercase() && first.is_uppercase())
            || (head.chars().count() > 1
                && last.is_uppercase()
                && first.is_alphabetic()
                && tail.contains(char::is_lowercase));
        let is_keyword = is_sorted_bin_word(tail)
            || is_unsorted_word(split_trailing_number(tail).0)
            || (is_baseline_word(tail) && parse_time_point(tail).is_none())
            || has_ordinal_suffix(tail, REPLICATE_PREFIXES);
        ((follows_number || changes_case) && is_keyword) || (follows_number && parse_time_point(head).is_some())
    };
    if is_replicate_word(word) || word.len() > MAX_COMPOUND_LENGTH {
        return vec![word];
    }
    match word.char_indices().map(|(offset, _)| offset).find(is_boundary) {
        Some(offset) => [split_compound_word(&word[..offset]), split_compound_word(&word[offset..])].concat(),
        None => vec![word],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_compound_words_and_joins_labels() {
        for (name, expected) in [
            ("CD25hi_1.count", "CD25 hi 1 count"),
            ("CD69high2", "CD69 high2"),
            ("CD69baseline", "CD69 baseline"),
            ("GFPlow", "GFP low"),
            ("HAP1_T18A", "HAP1 T18 A"),
            ("Day 14 Rep A", "Day14 RepA"),
            ("DMSORep1", "DMSO Rep1"),
            ("drug_0.5uM-BioRep2", "drug 0.5uM BioRep2"),
            ("Thigh_H1299_Ähi", "Thigh H1299 Ähi"),
        ] {
            assert_eq!(split_words(name).join(" "), expected);
        }
    }

    #[test]
    fn parses_time_points_but_not_cell_lines() {
        let words = ["T00", "day21", "48h", "7d", "H23", "T47D", "293T", "d"];
        assert_eq!(words.map(parse_time_point), [Some(0), Some(21), Some(48), Some(7), None, None, None, None]);
    }
}
