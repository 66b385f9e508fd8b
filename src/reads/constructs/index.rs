//! Indexes a library whose entries have one spacer each, or two.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::model::text::{NameList, format_count, quote_value};
use crate::model::{Diagnostic, Diagnostics, Fingerprint, Guides, SPACER_SEPARATOR, StringArena};
use crate::reads::matching::GuideIndex;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum ConstructProblem {
    #[error(
        "guide {} has {}, but the constructs of a dual-guide library must have 2",
        quote_value(guide_id),
        format_count(*spacer_count, "spacer")
    )]
    #[diagnostic(
        code(reads::invalid_construct),
        help("Give both spacers of every construct, in `sequence` and `sequence2` or joined by `{SPACER_SEPARATOR}`")
    )]
    InvalidSpacerCount { guide_id: String, spacer_count: usize },
    #[error("both spacers of an earlier construct are repeated by {}: {pairs}", format_count(pairs.len(), "construct"))]
    #[diagnostic(
        code(reads::duplicate_construct),
        severity(Warning),
        help("Each of these constructs gets all reads of the pair, so their effects are not independent")
    )]
    DuplicateConstructs { pairs: NameList },
}

/// The indexes with which reads are matched against one library.
#[derive(Debug)]
pub struct LibraryIndex {
    /// The guides, or the first spacers of the constructs.
    pub guides: Arc<GuideIndex>,
    /// `None` for a library of single guides.
    pub constructs: Option<Arc<ConstructIndex>>,
}

impl LibraryIndex {
    /// Indexes `guides`, which were read from `file_name`. Adds a warning for duplicate sequences.
    ///
    /// # Errors
    ///
    /// Fails if a sequence is missing or invalid, or if only some of the guides have two spacers.
    pub fn new(guides: &Guides, file_name: &str, diagnostics: &mut Diagnostics) -> Result<Self, Diagnostic> {
        let Some(sequences) = guides.sequences.as_ref().filter(|_| guides.has_constructs()) else {
            return Ok(Self { guides: Arc::new(GuideIndex::new(guides, file_name, diagnostics)?), constructs: None });
        };
        let constructs = ConstructIndex::new(&guides.ids, sequences, file_name, diagnostics)?;
        Ok(Self { guides: Arc::clone(&constructs.spacer_indexes[0]), constructs: Some(Arc::new(constructs)) })
    }
}

/// An index of a library's distinct pairs of spacers. A construct index numbers them in order of first occurrence.
#[derive(Debug)]
pub struct ConstructIndex {
    /// The distinct spacers of the first and of the second position.
    pub spacer_indexes: [Arc<GuideIndex>; 2],
    /// Whether any spacer occurs in both positions.
    pub has_shared_spacers: bool,
    index_by_spacers: HashMap<[u32; 2], u32>,
    index_by_guide: Vec<u32>,
    /// The fingerprint of all sequences, in library order.
    pub fingerprint: Fingerprint,
}

/// The distinct spacers of one position, and the id of the first construct with each, which errors name.
#[derive(Default)]
struct SpacerSet<'a> {
    sequences: IndexSet<String>,
    guide_ids: Vec<&'a str>,
}

impl<'a> SpacerSet<'a> {
    /// Returns the sequence index of `spacer`.
    fn insert_spacer(&mut self, spacer: &str, guide_id: &'a str) -> u32 {
        let (sequence_index, is_new) = self.sequences.insert_full(spacer.replace('U', "T"));
        self.guide_ids.extend(is_new.then_some(guide_id));
        sequence_index as u32
    }

    fn build_index(&self, file_name: &str, diagnostics: &mut Diagnostics) -> Result<Arc<GuideIndex>, Diagnostic> {
        let ids = self.guide_ids.iter().copied().collect();
        let sequences = Some(self.sequences.iter().map(String::as_str).collect());
        GuideIndex::new(&Guides { ids, sequences, ..Guides::default() }, file_name, diagnostics).map(Arc::new)
    }
}

impl ConstructIndex {
    fn new(
        ids: &StringArena,
        sequences: &StringArena,
        file_name: &str,
        diagnostics: &mut Diagnostics,
    ) -> Result<Self, Diagnostic> {
        let locate_problem = |problem: ConstructProblem| Diagnostic::from(problem).in_file(file_name);
        let [mut first_set, mut second_set] = [SpacerSet::default(), SpacerSet::default()];
        let (mut index_by_spacers, mut index_by_guide) = (HashMap::default(), Vec::new());
        let (mut first_guide_ids, mut duplicate_pairs) = (Vec::new(), Vec::new());
        for (guide_id, sequence) in ids.iter().zip(sequences.iter()) {
            let spacers = Vec::from_iter(sequence.split(SPACER_SEPARATOR).filter(|spacer| !spacer.is_empty()));
            let [first, second] = spacers[..] else {
                let (guide_id, spacer_count) = (guide_id.to_owned(), spacers.len());
                return Err(locate_problem(ConstructProblem::InvalidSpacerCount { guide_id, spacer_count }));
            };
            let key = [first_set.insert_spacer(first, guide_id), second_set.insert_spacer(second, guide_id)];
            let construct_index = *index_by_spacers.entry(key).or_insert(first_guide_ids.len() as u32);
            match first_guide_ids.get(construct_index as usize) {
                Some(first_id) => duplicate_pairs.push(format!("{first_id} = {guide_id}")),
                None => first_guide_ids.push(guide_id),
            }
            index_by_guide.push(construct_index);
        }
        if !duplicate_pairs.is_empty() {
            let pairs = duplicate_pairs.into_iter().collect();
            diagnostics.push(locate_problem(ConstructProblem::DuplicateConstructs { pairs }));
        }
        Ok(Self {
            spacer_indexes: [
                first_set.build_index(file_name, diagnostics)?,
                second_set.build_index(file_name, diagnostics)?,
            ],
            has_shared_spacers: !first_set.sequences.is_disjoint(&second_set.sequences),
            index_by_spacers,
            index_by_guide,
            fingerprint: Fingerprint::from_hashable(sequences),
        })
    }

    /// Returns the number of distinct constructs.
    pub fn count_constructs(&self) -> usize {
        self.index_by_spacers.len()
    }

    /// Returns the index of the construct whose spacers have these sequence indices.
    #[inline(always)]
    pub fn find_construct(&self, sequence_indices: [u32; 2]) -> Option<u32> {
        self.index_by_spacers.get(&sequence_indices).copied()
    }

    /// Converts a count per distinct construct to a count per guide.
    pub fn expand_to_guides(&self, construct_counts: &[u64]) -> Vec<f64> {
        self.index_by_guide.iter().map(|&index| construct_counts[index as usize] as f64).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reads::test_support::{GUIDES, build_guides};

    #[test]
    fn rejects_constructs_without_two_valid_spacers() {
        let [a, b, ..] = GUIDES;
        for (sequence, expected_code) in [
            (a.to_owned(), "reads::invalid_construct"),
            (format!("{a};"), "reads::invalid_construct"),
            (format!("{a};{b};{a}"), "reads::invalid_construct"),
            (format!("{a};ACGT"), "reads::invalid_sequence"),
        ] {
            let guides = build_guides(&[&format!("{a};{b}"), &sequence]);
            let error = LibraryIndex::new(&guides, "a.tsv", &mut Diagnostics::default()).unwrap_err();
            assert_eq!(error.code, expected_code, "{sequence}");
        }
    }

    #[test]
    fn only_a_repeated_pair_is_a_duplicate() {
        let [a, b, c, _] = GUIDES;
        let sequences = [(a, b), (a, c), (b, a), (a, c)].map(|(first, second)| format!("{first};{second}"));
        let mut diagnostics = Diagnostics::default();
        let index = LibraryIndex::new(&build_guides(&sequences.each_ref().map(String::as_str)), "", &mut diagnostics);
        assert_eq!(index.unwrap().constructs.unwrap().expand_to_guides(&[1, 2, 3]), [1.0, 2.0, 3.0, 2.0]);
        assert_eq!(Vec::from_iter(diagnostics.iter().map(|warning| &*warning.code)), ["reads::duplicate_construct"]);
    }
}
