//! Proposes the screens, the replicates and the bins of a sorting screen.

use indexmap::IndexSet;

use super::agreement::SampleCorrelations;
use super::factors::{NameFactors, extract_replicates};
use super::findings::{Evidence, OpenQuestion};
use super::types::{DesignProposal, ProposedBin, ProposedDesign, SortingProposal, SortingSample};
use crate::project::sample_names::{
    find_bin_rank, is_baseline_word, is_sorted_bin_word, is_unsorted_word, split_words,
};

const UNSORTED_BIN: &str = "unsorted";

/// Assigns `factors` to experiments and bins. `known_bins` are the names in an existing bin table.
pub fn propose_sorting_design(
    mut factors: Vec<NameFactors>,
    known_bins: &[String],
    correlations: Option<&SampleCorrelations>,
) -> DesignProposal {
    let known_words: Vec<String> = known_bins.iter().flat_map(|bin| split_words(bin)).collect();
    let is_known_word = |word: &str| known_words.iter().any(|known| known.eq_ignore_ascii_case(word));
    let is_bin_word = |word: &str| is_known_word(word) || is_sorted_bin_word(word);
    extract_replicates(&mut factors, true, is_known_word);

    // A screen is the words beside a sorted bin.
    let screens: IndexSet<Vec<&String>> = (factors.iter())
        .filter(|sample| sample.words.iter().any(|word| is_bin_word(word)))
        .map(|sample| sample.words.iter().filter(|word| !is_bin_word(word)).collect())
        .collect();
    let format_words = |words: &[&String]| words.iter().map(|word| word.as_str()).collect::<Vec<_>>().join("_");
    let (mut samples, mut unrecognized_indices) = (Vec::new(), Vec::new());
    for (index, NameFactors { name, words, replicate }) in factors.iter().enumerate() {
        let (screen_words, bin_words): (Vec<_>, Vec<_>) =
            words.iter().partition(|word| screens.iter().any(|screen| screen.contains(word)));
        let is_sorted = bin_words.iter().any(|word| is_bin_word(word));
        let mut sample_screens: Vec<String> = (screens.iter())
            .filter(|screen| screen_words.iter().all(|word| screen.contains(word)))
            .filter(|screen| !is_sorted || screen.len() == screen_words.len())
            .map(|screen| format_words(screen))
            .collect();
        if sample_screens.len() == screens.len() {
            sample_screens.clear();
        }
        let unsorted_word = bin_words.iter().find(|word| !is_sorted && is_unsorted_word(word));
        if !is_sorted && unsorted_word.is_none() {
            unrecognized_indices.push(index);
        }
        let bin = unsorted_word.map_or_else(|| format_words(&bin_words), |word| (*word).clone());
        let bin =
            known_bins.iter().find(|known| split_words(known).join("_").eq_ignore_ascii_case(&bin)).unwrap_or(&bin);
        let (name, replicate) = ((*name).to_owned(), replicate.clone());
        samples.push(SortingSample { name, screens: sample_screens, replicate, bin: Some(bin.clone()) });
    }

    let (evidence, mut open_questions) =
        resolve_unrecognized_bins(&mut samples, unrecognized_indices, !known_bins.is_empty(), correlations);
    if screens.len() > 1 && samples.iter().all(|sample| sample.replicate.is_none()) {
        let screens = screens.iter().map(|screen| format_words(screen)).collect();
        open_questions.push(OpenQuestion::ScreensOrReplicates { screens });
    }
    let mut proposal = complete_sorting_proposal(samples, !known_bins.is_empty());
    proposal.evidence.extend(evidence);
    proposal.open_questions.extend(open_questions);
    proposal
}

/// Decides on the samples at `indices`, whose `bin` is no known word. A single such label is the unsorted sample if
/// there is no other and `correlations` do not contradict it. Otherwise a label is a further bin, unless
/// `has_bin_table` already lists the bins.
fn resolve_unrecognized_bins(
    samples: &mut [SortingSample],
    indices: Vec<usize>,
    has_bin_table: bool,
    correlations: Option<&SampleCorrelations>,
) -> (Option<Evidence>, Vec<OpenQuestion>) {
    let has_unsorted = samples.iter().any(is_unsorted_sample);
    let sorted_indices: Vec<usize> = (0..samples.len()).filter(|index| !indices.contains(index)).collect();
    // A plasmid or day 0 sample belongs to no replicate of the sort.
    let (mut unassigned_indices, indices): (Vec<usize>, Vec<usize>) = indices.into_iter().partition(|&index| {
        samples[index].replicate.is_none() && samples[index].bin.as_deref().is_some_and(is_baseline_word)
    });
    let label_count = indices.iter().map(|&index| &samples[index].bin).collect::<IndexSet<_>>().len();
    let (mut evidence, mut open_questions) = (None, Vec::new());
    if label_count == 1 && !has_unsorted {
        let is_central = correlations.map(|correlations| {
            correlations.compute_mean(&indices, &sorted_indices)
                > correlations.compute_mean(&sorted_indices, &sorted_indices)
        });
        if is_central == Some(false) {
            unassigned_indices.extend(indices);
        } else {
            let list_names = || indices.iter().map(|&index| &samples[index].name).collect();
            evidence = is_central.map(|_| Evidence::UnsortedCorrelation { samples: list_names() });
            open_questions.push(OpenQuestion::AssumedUnsorted { samples: list_names() });
            for index in indices {
                samples[index].bin = Some(UNSORTED_BIN.to_owned());
            }
        }
    } else {
        let is_unassigned = |&index: &usize| has_bin_table || samples[index].bin.as_deref() == Some("");
        unassigned_indices.extend(indices.into_iter().filter(is_unassigned));
    }
    for &index in &unassigned_indices {
        samples[index].bin = None;
    }
    if !unassigned_indices.is_empty() {
        let samples = unassigned_indices.iter().map(|&index| &samples[index].name).collect();
        open_questions.push(OpenQuestion::UnassignedSamples { samples });
    }
    (evidence, open_questions)
}

fn is_unsorted_sample(sample: &SortingSample) -> bool {
    sample.bin.as_deref().is_some_and(is_unsorted_word)
}

/// Adds the bins, the evidence and the open questions to `samples`.
pub fn complete_sorting_proposal(samples: Vec<SortingSample>, has_bin_table: bool) -> DesignProposal {
    let sorted_samples = samples.iter().filter(|sample| !is_unsorted_sample(sample));
    let mut bin_names: IndexSet<&String> = sorted_samples.clone().filter_map(|sample| sample.bin.as_ref()).collect();
    bin_names.sort_by_cached_key(|name| compute_sort_key(name));
    let screens: IndexSet<&String> = sorted_samples.flat_map(|sample| &sample.screens).collect();

    let mut evidence = vec![Evidence::Bins { bins: bin_names.iter().collect() }];
    evidence.extend((!screens.is_empty()).then(|| Evidence::Screens { screens: screens.iter().collect() }));
    let mut open_questions = Vec::from_iter((!has_bin_table).then_some(OpenQuestion::BinBounds));
    open_questions.extend((!samples.iter().any(is_unsorted_sample)).then_some(OpenQuestion::UnsortedSample));
    let bins = bin_names.into_iter().map(|name| ProposedBin { name: name.clone(), quantiles: None }).collect();
    DesignProposal { design: ProposedDesign::Sorting(SortingProposal { samples, bins }), evidence, open_questions }
}

/// Returns twice the mean rank of the words of `bin`, so that `Low_Mid` sorts between `Low` and `Mid`.
fn compute_sort_key(bin: &str) -> Option<usize> {
    let ranks: Vec<usize> = split_words(bin).iter().filter_map(|word| find_bin_rank(word)).collect();
    (2 * ranks.iter().sum::<usize>()).checked_div(ranks.len())
}
