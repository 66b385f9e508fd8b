//! Proposes the conditions, the baseline and the contrasts of a growth screen.

use indexmap::{IndexMap, IndexSet};

use super::factors::{NameFactors, extract_replicates};
use super::findings::{Evidence, OpenQuestion};
use super::types::{DesignProposal, GrowthProposal, GrowthSample, ProposedContrast, ProposedDesign};
use crate::project::sample_names::{
    is_baseline_word, is_control_word, is_vehicle_word, parse_numbered_word, parse_time_point, split_trailing_number,
    split_words,
};

/// The condition of a sample whose name is only a replicate label.
const UNNAMED_CONDITION: &str = "endpoint";

/// Groups `factors` into conditions by the words that remain without the replicate label.
pub fn propose_growth_design(mut factors: Vec<NameFactors>) -> DesignProposal {
    let has_donors = has_donor_labels(&factors);
    extract_replicates(&mut factors, has_donors, |_| false);
    let build_sample = |NameFactors { name, words, replicate }| GrowthSample {
        name: name.to_owned(),
        condition: if words.is_empty() { UNNAMED_CONDITION.to_owned() } else { words.join("_") },
        replicate,
    };
    let mut samples: Vec<GrowthSample> = factors.into_iter().map(build_sample).collect();
    // Replicates of one condition have nothing to be compared with, so one of `test1` and `test2` is the baseline.
    if samples.iter().all(|sample| sample.condition == UNNAMED_CONDITION) {
        for sample in &mut samples {
            (sample.condition, sample.replicate) = (sample.name.clone(), None);
        }
    }
    let conditions = split_conditions(&samples);
    let select_conditions = |predicate: &dyn Fn(&[String]) -> bool| -> Vec<String> {
        conditions.iter().filter(|(_, words)| predicate(words)).map(|(&condition, _)| condition.to_owned()).collect()
    };
    let mut baseline_conditions = select_conditions(&|words| {
        words.iter().any(|word| is_baseline_word(word)) && !words.iter().any(|word| parse_time_point(word) > Some(0))
    });
    if baseline_conditions.is_empty() {
        let is_vehicle = select_vehicle_predicate(&conditions);
        let vehicles = select_conditions(&|words| words.iter().any(|word| is_vehicle(word)));
        if vehicles.len() == 1 {
            baseline_conditions = vehicles;
        }
    }
    complete_growth_proposal(samples, baseline_conditions)
}

/// Returns whether `D1` and `D2` are donors: they count from 1, and no name has `D0`. Otherwise they are days.
fn has_donor_labels(factors: &[NameFactors]) -> bool {
    let words = factors.iter().flat_map(|sample| &sample.words);
    let numbers: IndexSet<u8> = words.filter_map(|word| parse_numbered_word(word, &["d"])).collect();
    numbers.len() > 1 && numbers.iter().all(|&number| (1..=numbers.len()).contains(&number.into()))
}

/// The words of each distinct condition.
type ConditionWords<'a> = IndexMap<&'a str, Vec<String>>;

fn split_conditions(samples: &[GrowthSample]) -> ConditionWords<'_> {
    samples.iter().map(|sample| (sample.condition.as_str(), split_words(&sample.condition))).collect()
}

/// Returns the test for the word that marks a vehicle arm. Beside `DMSO`, `control` is more likely a cell line.
fn select_vehicle_predicate(conditions: &ConditionWords) -> fn(&str) -> bool {
    if conditions.values().flatten().any(|word| is_vehicle_word(word)) { is_vehicle_word } else { is_control_word }
}

/// Adds the contrasts, the evidence and the open questions to `samples` and their `baseline_conditions`.
pub fn complete_growth_proposal(samples: Vec<GrowthSample>, baseline_conditions: Vec<String>) -> DesignProposal {
    let mut conditions = split_conditions(&samples);
    let mut evidence = vec![Evidence::Conditions { conditions: conditions.keys().collect() }];
    let (mut contrasts, mut open_questions) = (Vec::new(), Vec::new());
    if baseline_conditions.is_empty() {
        open_questions.push(OpenQuestion::Baseline);
    } else {
        evidence.push(Evidence::Baseline { conditions: baseline_conditions.iter().collect() });
        let is_vehicle = select_vehicle_predicate(&conditions);
        let baseline_words: Vec<String> =
            baseline_conditions.iter().filter_map(|name| conditions.shift_remove(name.as_str())).flatten().collect();
        contrasts = pair_with_vehicles(&conditions, is_vehicle);
        evidence.extend(contrasts.iter().map(|contrast| Evidence::Contrast {
            formula: contrast.format_formula(),
            vehicle: contrast.vehicle.clone(),
        }));
        if contrasts.is_empty() && !baseline_words.iter().any(|word| is_vehicle(word)) {
            open_questions.extend(find_parallel_arms(&conditions, &baseline_words));
        }
    }
    let design = ProposedDesign::Growth(GrowthProposal { samples, baseline_conditions, contrasts });
    DesignProposal { design, evidence, open_questions }
}

/// Pairs each treated condition with the most specific vehicle whose other words, such as a cell line and a time
/// point, it also has. A condition with two such vehicles gets a contrast with each.
fn pair_with_vehicles(conditions: &ConditionWords, is_vehicle: fn(&str) -> bool) -> Vec<ProposedContrast> {
    let (vehicles, treatments): (Vec<_>, Vec<_>) =
        conditions.iter().partition(|(_, words)| words.iter().any(|word| is_vehicle(word)));
    let mut contrasts = Vec::new();
    for (treated, treated_words) in treatments {
        let matches = vehicles.iter().filter(|(_, vehicle_words)| {
            vehicle_words.iter().all(|word| is_vehicle(word) || treated_words.contains(word))
                && treated_words.iter().any(|word| !vehicle_words.contains(word) && parse_time_point(word).is_none())
        });
        let max_word_count = matches.clone().map(|(_, words)| words.len()).max();
        contrasts.extend(
            matches.filter(|(_, words)| Some(words.len()) == max_word_count).map(|(vehicle, _)| ProposedContrast {
                treated: (*treated).to_owned(),
                vehicle: (**vehicle).to_owned(),
            }),
        );
    }
    contrasts
}

/// Asks for the vehicle among the first conditions that share their time point and their `baseline_words`.
fn find_parallel_arms(conditions: &ConditionWords, baseline_words: &[String]) -> Option<OpenQuestion> {
    let all_words = conditions.values().flatten().chain(baseline_words);
    let time_points: IndexSet<u8> = all_words.filter_map(|word| parse_time_point(word)).collect();
    // Beside `D7`, the number of `PLX7` is a time point too.
    let parse_time_suffix =
        |word: &String| split_trailing_number(word).1.parse::<u8>().ok().filter(|number| time_points.contains(number));
    let mut arms: IndexMap<_, Vec<&str>> = IndexMap::new();
    for (condition, words) in conditions {
        let shared_words: Vec<&String> = words.iter().filter(|word| baseline_words.contains(word)).collect();
        let time_point =
            words.iter().find_map(|word| parse_time_point(word)).or_else(|| words.iter().find_map(parse_time_suffix));
        arms.entry((time_point, shared_words)).or_default().push(condition);
    }
    let conditions = arms.into_values().find(|conditions| conditions.len() > 1)?;
    Some(OpenQuestion::Vehicle { conditions: conditions.into_iter().map(str::to_owned).collect() })
}
