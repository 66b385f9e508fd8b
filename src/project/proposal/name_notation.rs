//! Replaces the signs and Roman numerals in sample names with words, where the set of names shows their meaning.

use crate::project::sample_names::{SEPARATORS, is_baseline_word, is_unsorted_word, split_words};

const ROMAN_NUMERALS: [&str; 6] = ["I", "II", "III", "IV", "V", "VI"];

/// Returns the words of each of `names`. Beside `+ drug` or `drug+`, `- drug` and `drug-` become `noDrug`. If no name
/// denotes a baseline, `GFP+` and `GFP-` are bins. Beside `II`, Roman numerals become numbers.
pub fn split_and_expand_names(names: &[String]) -> Vec<Vec<String>> {
    let is_growth_word = |word: &String| is_baseline_word(word) && !is_unsorted_word(word);
    let is_growth_screen = names.iter().any(|name| split_words(name).iter().any(is_growth_word));
    let mut names = names.to_vec();
    for [plus_form, minus_form, subject] in list_signed_forms(&names) {
        let (first, remainder) = subject.split_at(subject.ceil_char_boundary(1));
        let treatment = format!("{}{remainder}", first.to_uppercase());
        let [plus_words, minus_words] = if plus_form.ends_with('+') && !is_growth_screen {
            [format!("_{subject}_pos_"), format!("_{subject}_neg_")]
        } else {
            [format!("_{treatment}_"), format!("_no{treatment}_")]
        };
        for name in &mut names {
            *name = name.replace(&plus_form, &plus_words).replace(&minus_form, &minus_words);
        }
    }
    let mut words: Vec<Vec<String>> = names.iter().map(|name| split_words(name)).collect();
    if ROMAN_NUMERALS[..2].iter().all(|numeral| words.iter().flatten().any(|word| word == numeral)) {
        for word in words.iter_mut().flatten() {
            if let Some(index) = ROMAN_NUMERALS.iter().position(|numeral| numeral == word) {
                *word = (index + 1).to_string();
            }
        }
    }
    words
}

/// Returns the text with `+`, the text with `-` and the word, for each word that occurs with both signs. The `+` of
/// `T14+drug` is a sign only beside `T14-drug`.
fn list_signed_forms(names: &[String]) -> indexmap::IndexSet<[String; 3]> {
    let is_delimiter = |character: char| SEPARATORS.contains(&character) || character == '+';
    let mut forms = indexmap::IndexSet::new();
    for (before, after) in names.iter().filter_map(|name| name.split_once('+')) {
        let previous_word = before.rsplit(is_delimiter).next().unwrap_or_default();
        let gap = &after[..after.len() - after.trim_start_matches([' ', '_']).len()];
        let next_word = after[gap.len()..].split(is_delimiter).next().unwrap_or_default();
        let (prefix, suffix, subject) = match (previous_word, next_word) {
            ("", "") => continue,
            ("", word) => ("", format!("{gap}{word}"), word),
            (word, _) if after.is_empty() || after.starts_with(SEPARATORS) => (word, String::new(), word),
            (previous, word) if names.iter().any(|name| name.contains(&format!("{previous}-{word}"))) => {
                ("", word.to_owned(), word)
            }
            _ => continue,
        };
        let [plus_form, minus_form] = ['+', '-'].map(|sign| format!("{prefix}{sign}{suffix}"));
        if names.iter().any(|name| name.contains(&minus_form)) {
            forms.insert([plus_form, minus_form, subject.to_owned()]);
        }
    }
    forms
}
