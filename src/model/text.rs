//! Formatting and sanitizing of text for messages, views and exported files.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The number of characters of a value that a message shows.
const MAX_QUOTED_CHARACTERS: usize = 60;
/// The number of names of a list that a message shows.
const MAX_LISTED_NAMES: usize = 6;
/// The minimum normalized Levenshtein similarity of a suggested name.
const MIN_NAME_SIMILARITY: f64 = 0.6;

/// Replaces control characters and bidirectional overrides with U+FFFD, so that a terminal cannot interpret them.
pub fn replace_control_characters(text: &str) -> Cow<'_, str> {
    let is_control = |character: char| {
        character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(is_control) { text.replace(is_control, "\u{fffd}").into() } else { text.into() }
}

/// Returns the letters and digits of `text` in lower case. Headers and keywords are compared in this form.
pub fn normalize_keyword(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Formats `number` with thousands separators, as in `1,234,567`.
pub fn format_thousands(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// Formats `count` with the singular or plural of `noun`, as in `1 guide` and `2,000 guides`.
pub fn format_count(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", format_thousands(count as u64), if count == 1 { "" } else { "s" })
}

/// Returns `value` in backticks, truncated to `MAX_QUOTED_CHARACTERS`.
pub fn quote_value(value: &str) -> String {
    match value.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("`{}...`", &value[..end]),
        None => format!("`{value}`"),
    }
}

/// A list of names as a parameter of a message. It stores the first `MAX_LISTED_NAMES` and the total count.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NameList {
    first_names: Vec<String>,
    total_count: usize,
}

impl NameList {
    /// Returns the number of names, including those that are not stored.
    pub fn len(&self) -> usize {
        self.total_count
    }

    pub fn is_empty(&self) -> bool {
        self.total_count == 0
    }
}

impl<T: AsRef<str>> FromIterator<T> for NameList {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        let mut names = names.into_iter().fuse();
        let first_names: Vec<String> =
            names.by_ref().take(MAX_LISTED_NAMES).map(|name| name.as_ref().to_owned()).collect();
        Self { total_count: first_names.len() + names.count(), first_names }
    }
}

impl fmt::Display for NameList {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted_names: Vec<String> = self.first_names.iter().map(|name| quote_value(name)).collect();
        formatter.write_str(&quoted_names.join(", "))?;
        match self.total_count - self.first_names.len() {
            0 => Ok(()),
            omitted_count => write!(formatter, " and {} more", format_thousands(omitted_count as u64)),
        }
    }
}

/// Formats the first `MAX_LISTED_NAMES` of `names`, followed by the number of other names.
pub fn format_name_list<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    NameList::from_iter(names).to_string()
}

/// Returns the one of `candidates` that is most similar to `name`, if its similarity is at least `MIN_NAME_SIMILARITY`.
pub fn find_closest_name<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = normalize_keyword(name);
    candidates
        .into_iter()
        .map(|candidate| (strsim::normalized_levenshtein(&name, &normalize_keyword(candidate)), candidate))
        .filter(|(similarity, _)| *similarity >= MIN_NAME_SIMILARITY)
        .max_by(|(left, _), (right, _)| left.total_cmp(right))
        .map(|(_, candidate)| candidate)
}

/// Returns whether a spreadsheet would evaluate `cell`. A name such as `-ve_1` calls no function, so it is safe.
pub fn is_formula(cell: &str) -> bool {
    cell.starts_with('=') || (cell.starts_with(['+', '-', '@']) && cell.contains(['(', '|', '!']))
}

/// Prefixes a formula with an apostrophe, so that a spreadsheet displays it as text.
pub fn escape_formula(cell: &str) -> Cow<'_, str> {
    if is_formula(cell) { format!("'{cell}").into() } else { cell.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_list_is_truncated_and_keeps_its_count() {
        let names: NameList = (0..1010).map(|index| index.to_string()).collect();
        assert_eq!((names.len(), names.to_string().as_str()), (1010, "`0`, `1`, `2`, `3`, `4`, `5` and 1,004 more"));
        assert_eq!(format_name_list(["é".repeat(61)]), format!("`{}...`", "é".repeat(60)));
    }
}
