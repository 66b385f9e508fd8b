//! Validates and numbers the library's sequences, and indexes them as listed and as trimmed.

use super::hash_tables::SlotTable;
use super::library_trims::{TrimmedLibrary, list_trimmed_libraries};
use super::packed::{MAX_SEQUENCE_LENGTH, PackedSequence};
use super::sequence_table::SequenceTable;
use crate::model::text::{format_count, format_name_list, quote_value};
use crate::model::{Diagnostic, Diagnostics, Fingerprint, Guides, LibraryTrim};

const MIN_SEQUENCE_LENGTH: usize = 8;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum LibraryProblem {
    #[error("the library has no sequences to count reads with")]
    #[diagnostic(code(reads::missing_sequences), help("Add a `sequence` column"))]
    MissingSequences,
    #[error("guide {} has the invalid sequence {}", quote_value(guide_id), quote_value(sequence))]
    #[diagnostic(
        code(reads::invalid_sequence),
        help(
            "Give {MIN_SEQUENCE_LENGTH} to {MAX_SEQUENCE_LENGTH} of the letters A, C, G and T, without the vector's flanks"
        )
    )]
    InvalidSequence { guide_id: String, sequence: String },
    #[error(
        "the sequence of an earlier guide is repeated by {}: {}",
        format_count(pairs.len(), "guide"),
        format_name_list(pairs)
    )]
    #[diagnostic(
        code(reads::duplicate_sequence),
        severity(Warning),
        help("Each of these guides gets all reads of the sequence, so their genes' effects are not independent")
    )]
    DuplicateSequences { pairs: Vec<String> },
}

/// An index of a library's distinct sequences. A sequence index numbers them in order of first occurrence.
#[derive(Debug)]
pub struct GuideIndex {
    table: SequenceTable,
    trimmed_tables: Vec<(LibraryTrim, SequenceTable)>,
    distinct_sequence_count: usize,
    /// The sequences that a trim makes identical. Group `i` has the sequence index `distinct_sequence_count + i`.
    shared_spacer_groups: Vec<Vec<u32>>,
    sequence_index_by_guide: Vec<u32>,
    /// The fingerprint of all sequences, in library order.
    pub fingerprint: Fingerprint,
}

impl GuideIndex {
    /// Indexes the sequences of `guides`, which were read from `file_name`. Adds a warning for duplicate sequences.
    ///
    /// # Errors
    ///
    /// Fails if `guides` has no sequences, or if one has an unsupported length or character.
    pub fn new(guides: &Guides, file_name: &str, diagnostics: &mut Diagnostics) -> Result<Self, Diagnostic> {
        let locate_problem = |problem: LibraryProblem| Diagnostic::from(problem).in_file(file_name);
        let sequences = guides.sequences.as_ref().ok_or_else(|| locate_problem(LibraryProblem::MissingSequences))?;
        let mut exact_table = SlotTable::new(sequences.len());
        let (mut distinct_sequences, mut first_guide_indices) = (Vec::new(), Vec::new());
        let (mut sequence_index_by_guide, mut duplicate_pairs) = (Vec::new(), Vec::new());
        for (guide_index, bases) in sequences.iter().enumerate() {
            let sequence = pack_library_sequence(bases).ok_or_else(|| {
                let guide_id = guides.ids[guide_index].to_owned();
                locate_problem(LibraryProblem::InvalidSequence { guide_id, sequence: bases.to_owned() })
            })?;
            let sequence_index = exact_table.get_or_insert(sequence.to_key(), distinct_sequences.len() as u32);
            if let Some(&first_guide_index) = first_guide_indices.get(sequence_index as usize) {
                let [first, second] = [first_guide_index, guide_index].map(|index| format_guide(guides, index));
                duplicate_pairs.push(format!("{first} = {second}"));
            } else {
                distinct_sequences.push((sequence, sequence_index));
                first_guide_indices.push(guide_index);
            }
            sequence_index_by_guide.push(sequence_index);
        }
        if !duplicate_pairs.is_empty() {
            diagnostics.push(locate_problem(LibraryProblem::DuplicateSequences { pairs: duplicate_pairs }));
        }
        let mut index = Self {
            table: SequenceTable::new(exact_table, &distinct_sequences),
            trimmed_tables: Vec::new(),
            distinct_sequence_count: distinct_sequences.len(),
            shared_spacer_groups: Vec::new(),
            sequence_index_by_guide,
            fingerprint: Fingerprint::from_hashable(sequences),
        };
        let packed_sequences: Vec<_> = distinct_sequences.into_iter().map(|(sequence, _)| sequence).collect();
        for library in list_trimmed_libraries(&packed_sequences) {
            index.add_trimmed_table(&library);
        }
        Ok(index)
    }

    fn add_trimmed_table(&mut self, library: &TrimmedLibrary) {
        let mut indexed_spacers: Vec<(PackedSequence, u32)> = library.spacers.iter().copied().zip(0..).collect();
        indexed_spacers.sort_by_key(|(spacer, _)| spacer.to_key());
        let (mut exact_table, mut entries) = (SlotTable::new(indexed_spacers.len()), Vec::new());
        for group in indexed_spacers.chunk_by(|a, b| a.0 == b.0) {
            let (spacer, mut sequence_index) = group[0];
            if group.len() > 1 {
                sequence_index = self.get_sequence_count() as u32;
                self.shared_spacer_groups.push(group.iter().map(|&(_, member_index)| member_index).collect());
            }
            entries.push((spacer, exact_table.get_or_insert(spacer.to_key(), sequence_index)));
        }
        self.trimmed_tables.push((library.trim, SequenceTable::new(exact_table, &entries)));
    }

    /// Returns the number of sequence indices.
    pub(in crate::reads) fn get_sequence_count(&self) -> usize {
        self.distinct_sequence_count + self.shared_spacer_groups.len()
    }

    /// Returns the sequence index of the guide at `guide_index`.
    pub fn get_sequence_index(&self, guide_index: usize) -> u32 {
        self.sequence_index_by_guide[guide_index]
    }

    /// Returns, for each sequence index, the index of the first guide that has the sequence.
    pub fn list_first_guides(&self) -> Vec<usize> {
        let mut guide_indices = vec![0; self.distinct_sequence_count];
        for (guide_index, &sequence_index) in self.sequence_index_by_guide.iter().enumerate().rev() {
            guide_indices[sequence_index as usize] = guide_index;
        }
        for group in &self.shared_spacer_groups {
            guide_indices.push(guide_indices[group[0] as usize]);
        }
        guide_indices
    }

    /// Yields the trims that fit the library. One that removes a subset of another's bases precedes it.
    pub(in crate::reads) fn iterate_trims(&self) -> impl Iterator<Item = LibraryTrim> {
        self.trimmed_tables.iter().map(|(trim, _)| *trim)
    }

    /// Returns the sequences after `trim`, or as listed if it is not one of `iterate_trims`.
    pub(in crate::reads) fn get_table(&self, trim: LibraryTrim) -> &SequenceTable {
        self.trimmed_tables.iter().find(|(other, _)| *other == trim).map_or(&self.table, |(_, table)| table)
    }

    /// Converts a count per sequence index to a count per guide. Guides with the same spacer each get its count.
    pub(in crate::reads) fn expand_to_guides(&self, sequence_counts: &[u64]) -> Vec<f64> {
        let (distinct_counts, shared_counts) = sequence_counts.split_at(self.distinct_sequence_count);
        let mut totals = distinct_counts.to_vec();
        for (group, shared_count) in self.shared_spacer_groups.iter().zip(shared_counts) {
            for &sequence_index in group {
                totals[sequence_index as usize] += shared_count;
            }
        }
        self.sequence_index_by_guide.iter().map(|&index| totals[index as usize] as f64).collect()
    }
}

/// Reads `U` as `T`. Returns `None` for an unsupported length or character.
fn pack_library_sequence(bases: &str) -> Option<PackedSequence> {
    if !(MIN_SEQUENCE_LENGTH..=MAX_SEQUENCE_LENGTH).contains(&bases.len()) {
        return None;
    }
    let bases = if bases.contains('U') { &bases.replace('U', "T") } else { bases };
    Some(PackedSequence::new(bases.as_bytes(), bases.len())).filter(|sequence| !sequence.has_unknown_bases())
}

fn format_guide(guides: &Guides, guide_index: usize) -> String {
    format!("{} ({})", &guides.ids[guide_index], guides.targets.get_name_for_guide(guide_index).unwrap_or("no gene"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reads::test_support::build_guides;

    #[test]
    fn rejects_unsupported_lengths_and_characters() {
        for sequence in ["ACGTACG", "ACGTACGN", &"A".repeat(32)] {
            let error = GuideIndex::new(&build_guides(&[sequence]), "a.tsv", &mut Diagnostics::default()).unwrap_err();
            assert_eq!(error.code, "reads::invalid_sequence");
        }
    }
}
