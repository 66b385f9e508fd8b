//! Joins the guides of a count table to the rows of a library, by id or by sequence.

use foldhash::HashMap;
use indexmap::IndexSet;

use super::annotation::Annotation;
use super::inference::is_sequence;
use crate::model::text::{NameList, format_count};
use crate::model::{Diagnostic, Diagnostics, Severity};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum JoinDiagnostic {
    /// An error if the library lacks every guide.
    #[error("the library lacks {} of the count table: {ids}", format_count(.ids.len(), "guide"))]
    #[diagnostic(
        code(guides::not_in_library),
        severity(Warning),
        help("Check that this is the screen's library, and that both files use the same ids or sequences")
    )]
    NotInLibrary { ids: NameList },

    #[error("the ids {ids} each match rows with different annotation, and the count table has another row order")]
    #[diagnostic(
        code(guides::ambiguous_join),
        help("Make the ids unique, add the sequence or gene column to the count table, or restore its row order")
    )]
    AmbiguousIds { ids: NameList },
}

/// Returns `annotation` with the fields that it lacks copied from `library`, which was read from `library_file`.
///
/// Rows with the same id are distinguished by the fields that both tables have, and then by row order. Row order is
/// evidence only if both tables list their guides in the same order.
pub fn join_library(
    annotation: &Annotation,
    library: &Annotation,
    library_file: &str,
    diagnostics: &mut Diagnostics,
) -> Result<Annotation, Diagnostic> {
    let rows_by_key = index_rows(library);
    let mut library_rows = Vec::with_capacity(annotation.ids.len());
    let mut use_counts: HashMap<usize, usize> = HashMap::default();
    let mut ambiguous_ids = IndexSet::new();
    let mut merged_targets: HashMap<usize, String> = HashMap::default();
    for (guide_index, id) in annotation.ids.iter().enumerate() {
        let sequence = annotation.sequences.as_ref().map(|sequences| &sequences[guide_index]);
        let rows = rows_by_key.get(id).or_else(|| rows_by_key.get(sequence?)).map_or_default(Vec::as_slice);
        if rows.len() <= 1 {
            library_rows.push(rows.first().copied());
            continue;
        }
        let mut rows = rows.to_vec();
        for (own_values, values) in
            [(&annotation.sequences, &library.sequences), (&annotation.targets, &library.targets)]
        {
            if let (Some(own_values), Some(values)) = (own_values, values)
                && rows.iter().any(|&row| values[row] == own_values[guide_index])
            {
                rows.retain(|&row| values[row] == own_values[guide_index]);
            }
        }
        let use_count = use_counts.entry(rows[0]).or_default();
        library_rows.push(Some(rows[(*use_count).min(rows.len() - 1)]));
        *use_count += 1;
        if rows.iter().all(|&row| has_equal_annotation(annotation, library, [rows[0], row])) {
            continue;
        }
        // One sequence on several rows is one guide with several genes, as in a Chronos guide map.
        let is_joined_by_sequence = is_sequence(id) || !rows_by_key.contains_key(id);
        match library.targets.as_ref().filter(|_| annotation.targets.is_none() && is_joined_by_sequence) {
            Some(targets) => {
                let names = rows.iter().map(|&row| &targets[row]).filter(|name| !name.is_empty());
                merged_targets.insert(guide_index, Vec::from_iter(names.collect::<IndexSet<_>>()).join(";"));
            }
            None => _ = ambiguous_ids.insert(id),
        }
    }
    if !ambiguous_ids.is_empty() && !library_rows.iter().flatten().is_sorted() {
        let error = JoinDiagnostic::AmbiguousIds { ids: ambiguous_ids.into_iter().collect() };
        return Err(Diagnostic::from(error).in_file(library_file));
    }

    let ids: NameList =
        annotation.ids.iter().zip(&library_rows).filter(|(_, row)| row.is_none()).map(|(id, _)| id).collect();
    if !ids.is_empty() {
        let is_every_id_missing = ids.len() == annotation.ids.len();
        let diagnostic = Diagnostic::from(JoinDiagnostic::NotInLibrary { ids }).in_file(library_file);
        if is_every_id_missing {
            return Err(Diagnostic { severity: Severity::Error, ..diagnostic });
        }
        diagnostics.push(diagnostic);
    }
    let mut joined = annotation.clone().fill_from_library(library, &library_rows);
    if let Some(targets) = joined.targets.as_mut().filter(|_| !merged_targets.is_empty()) {
        let get_name = |index| merged_targets.get(&index).map_or(&targets[index], String::as_str);
        *targets = (0..targets.len()).map(get_name).collect();
    }
    Ok(joined)
}

/// Maps each id and each sequence to its ascending row indices.
fn index_rows(library: &Annotation) -> HashMap<&str, Vec<usize>> {
    let mut rows_by_key: HashMap<&str, Vec<usize>> = HashMap::default();
    for (row_index, id) in library.ids.iter().enumerate() {
        let sequence = library.sequences.as_ref().map(|sequences| &sequences[row_index]);
        for key in [id].into_iter().chain(sequence.filter(|&sequence| sequence != id && !sequence.is_empty())) {
            rows_by_key.entry(key).or_default().push(row_index);
        }
    }
    rows_by_key
}

/// Returns whether two rows of `library` agree in each field that affects results and that `annotation` lacks.
fn has_equal_annotation(annotation: &Annotation, library: &Annotation, [left, right]: [usize; 2]) -> bool {
    let labels = [(&annotation.targets, &library.targets), (&annotation.sublibraries, &library.sublibraries)];
    labels
        .iter()
        .all(|(own, values)| own.is_some() || values.as_ref().is_none_or(|values| values[left] == values[right]))
        && (annotation.is_control.is_some()
            || library.is_control.as_ref().is_none_or(|flags| flags[left] == flags[right]))
        && (annotation.positions.is_some()
            || library.positions.as_ref().is_none_or(|all| all.positions[left] == all.positions[right]))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEQUENCES: [&str; 3] = ["AAAAAAAAAAAA", "CCCCCCCCCCCC", "GGGGGGGGGGGG"];

    fn join_genes(ids: &[&str], sequences: Option<&[&str]>, library_ids: [&str; 3]) -> Result<String, Diagnostic> {
        let library = Annotation {
            ids: library_ids.iter().collect(),
            sequences: Some(SEQUENCES.iter().collect()),
            targets: Some(["A", "B", "C"].iter().collect()),
            ..Annotation::default()
        };
        let sequences = sequences.map(|sequences| sequences.iter().collect());
        let annotation = Annotation { ids: ids.iter().collect(), sequences, ..Annotation::default() };
        let joined = join_library(&annotation, &library, "library.tsv", &mut Diagnostics::default())?;
        Ok(Vec::from_iter(joined.targets.unwrap().iter()).join(" "))
    }

    #[test]
    fn joins_by_sequence_if_the_ids_differ() {
        let [first, _, third] = SEQUENCES;
        assert_eq!(join_genes(&["x", "y"], Some(&[third, first]), ["a", "b", "c"]).as_deref(), Ok("C A"));
        assert_eq!(join_genes(&["x"], None, ["a", "b", "c"]).unwrap_err().code, "guides::not_in_library");
    }

    #[test]
    fn repeated_ids_need_sequences_or_the_same_row_order() {
        let (library_ids, [first, second, third]) = (["dup", "b", "dup"], SEQUENCES);
        assert_eq!(join_genes(&library_ids, None, library_ids).as_deref(), Ok("A B C"));
        let sorted_ids = ["b", "dup", "dup"];
        assert_eq!(join_genes(&sorted_ids, Some(&[second, third, first]), library_ids).as_deref(), Ok("B C A"));
        assert_eq!(join_genes(&sorted_ids, None, library_ids).unwrap_err().code, "guides::ambiguous_join");
    }

    #[test]
    fn a_sequence_on_several_rows_has_each_of_their_genes() {
        let [first, second, _] = SEQUENCES;
        assert_eq!(join_genes(&[second, first], None, [first, second, first]).as_deref(), Ok("B A;C"));

        // PoolQ's counts have construct ids, which the library lacks.
        let build_annotation = |ids: &[&str], sequences: &[&str]| Annotation {
            ids: ids.iter().collect(),
            sequences: Some(sequences.iter().collect()),
            ..Annotation::default()
        };
        let sequences = [first, second, first];
        let library =
            Annotation { targets: Some(["A", "B", "C"].iter().collect()), ..build_annotation(&sequences, &sequences) };
        let counts = build_annotation(&["x", "y"], &[first, second]);
        let joined = join_library(&counts, &library, "library.tsv", &mut Diagnostics::default()).unwrap();
        assert_eq!(Vec::from_iter(joined.targets.unwrap().iter()), ["A;C", "B"]);
    }
}
