//! Separates the replicate label of each sample name from the words that describe the sample.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::name_notation::split_and_expand_names;
use crate::project::sample_names::{
    find_bin_rank, is_baseline_word, is_control_word, is_enumerated_bin_word, is_replicate_word, is_unsorted_word,
    is_vehicle_word, parse_numbered_word, parse_ordinal, parse_time_point, split_trailing_number,
};

/// The number of replicates that may be absent from a series of labels that starts at 1 or A.
const MAX_MISSING_REPLICATES: usize = 2;

/// The factors of one sample name.
#[derive(Debug, Clone)]
pub struct NameFactors<'a> {
    pub name: &'a str,
    /// Without the replicate label and the words that every name has.
    pub words: Vec<String>,
    pub replicate: Option<String>,
}

/// Splits `names` into words, each with the letter case of its first occurrence. Removes the words that every name
/// has and a sequencer's sample numbers, unless that leaves a name empty.
pub fn split_names(names: &[String]) -> Vec<NameFactors<'_>> {
    let mut spellings = HashMap::default();
    let mut samples = Vec::new();
    for (name, words) in names.iter().zip(split_and_expand_names(names)) {
        let words = words.into_iter();
        let words = words.map(|word| spellings.entry(word.to_lowercase()).or_insert(word).clone()).collect();
        samples.push(NameFactors { name, words, replicate: None });
    }
    let mut name_counts: HashMap<String, usize> = HashMap::default();
    for word in samples.iter().flat_map(|sample| sample.words.iter().collect::<HashSet<_>>()) {
        *name_counts.entry(word.clone()).or_default() += 1;
    }
    let is_sample_number = |word: &String| name_counts[word] == 1 && parse_numbered_word(word, &["s"]).is_some();
    if samples.iter().all(|sample| sample.words.iter().any(is_sample_number)) {
        remove_words(&mut samples, is_sample_number);
    }
    remove_words(&mut samples, |word| name_counts[word] == names.len());
    samples
}

/// Removes the words that satisfy `predicate`, unless one of `samples` has no other word.
fn remove_words(samples: &mut [NameFactors], predicate: impl Fn(&String) -> bool) {
    if !samples.iter().any(|sample| sample.words.iter().all(&predicate)) {
        for sample in samples {
            sample.words.retain(|word| !predicate(word));
        }
    }
}

/// Moves each sample's replicate label from `words` to `replicate`. `D1` is a donor if `has_donors`, or else a day. A
/// word that satisfies `is_reserved` is never a label.
pub fn extract_replicates(samples: &mut [NameFactors], has_donors: bool, is_reserved: impl Fn(&str) -> bool) {
    let is_donor = |word: &str| has_donors && parse_numbered_word(word, &["d"]).is_some_and(|number| number > 0);
    for sample in samples.iter_mut() {
        let is_label = |word: &mut String| !is_reserved(word) && (is_replicate_word(word) || is_donor(word));
        let labels: Vec<String> = sample.words.extract_if(.., is_label).collect();
        sample.replicate = (!labels.is_empty()).then(|| labels.join("_"));
    }

    let mut series: IndexMap<Vec<String>, Vec<(usize, ImplicitLabel)>> = IndexMap::new();
    for (index, sample) in samples.iter().enumerate().filter(|(_, sample)| sample.replicate.is_none()) {
        if let Some((words, label)) = split_implicit_label(&sample.words, &is_reserved) {
            series.entry(words).or_default().push((index, label));
        }
    }
    series.retain(|_, members| is_replicate_series(members));
    // `cond1` and `cond2` may be conditions, but not if another stem is numbered too, as in `DMSO1`, `PTX1`.
    let numbered_stems: HashSet<&str> = (series.values().filter(|members| members.len() > 1).flatten())
        .filter_map(|(_, label)| label.stem.as_deref())
        .collect();
    for (words, members) in &series {
        for (index, label) in members {
            let is_replicated = |stem: &str| numbered_stems.len() > 1 && numbered_stems.contains(stem);
            if label.stem.as_deref().is_none_or(|stem| is_role_word(stem) || is_replicated(stem)) {
                samples[*index].words.clone_from(words);
                samples[*index].replicate = Some(label.text.clone());
            }
        }
    }
}

/// A number or a letter that may be a replicate label, although no keyword says so.
struct ImplicitLabel {
    text: String,
    ordinal: usize,
    /// The word that the label is attached to, as `DMSO` is in `DMSO2`.
    stem: Option<String>,
}

/// Returns `words` without the last separate number or letter, or else without the last attached number.
fn split_implicit_label(words: &[String], is_reserved: impl Fn(&str) -> bool) -> Option<(Vec<String>, ImplicitLabel)> {
    let mut words = words.to_vec();
    let ordinal_index = words.iter().rposition(|word| parse_ordinal(word).is_some() && !is_reserved(word));
    let (text, stem) = if let Some(index) = ordinal_index {
        (words.remove(index), None)
    } else {
        let word = words.iter_mut().rfind(|word| {
            let is_keyword = is_reserved(word) || parse_time_point(word).is_some() || is_enumerated_bin_word(word);
            !is_keyword && !split_trailing_number(word).1.is_empty()
        })?;
        let number = word.split_off(split_trailing_number(word).0.len());
        (number, Some(word.clone()))
    };
    Some((words, ImplicitLabel { ordinal: parse_ordinal(&text)?.into(), text, stem }))
}

/// Returns whether the labels count from 1 or A, or are consecutive separate numbers. Doses of 1, 5, 10 are neither.
fn is_replicate_series(members: &[(usize, ImplicitLabel)]) -> bool {
    let ordinals = members.iter().map(|(_, label)| label.ordinal);
    let (min, max) = (ordinals.clone().min().unwrap_or(0), ordinals.max().unwrap_or(0));
    let is_separate_number = |label: &ImplicitLabel| label.stem.is_none() && label.text.parse::<u8>().is_ok();
    let is_consecutive = members.len() > 1
        && max - min + 1 == members.len()
        && members.iter().all(|(_, label)| is_separate_number(label));
    min > 0 && (max <= members.len() + MAX_MISSING_REPLICATES || is_consecutive)
}

/// Returns whether `word` alone determines a sample's role, so that a number after it is a replicate.
fn is_role_word(word: &str) -> bool {
    find_bin_rank(word).is_some()
        || [is_unsorted_word, is_baseline_word, is_vehicle_word, is_control_word].iter().any(|test| test(word))
}
