//! Recognizes the two spacer columns of a dual-guide library.

use super::assignment::Assignment;
use super::profile::ValueKind;
use crate::model::{ColumnEvidence, ColumnRole};
use crate::project::aliases;

/// The parts by which the headers of the first and the second spacer differ.
const POSITION_MARKERS: [[&str; 2]; 5] = [["1", "2"], ["a", "b"], ["left", "right"], ["first", "second"], ["", "2"]];
/// Without its marker, a header must be an alias of the sequence or contain one of these.
const SPACER_FRAGMENTS: [&str; 4] = ["guide", "grna", "spacer", "crrna"];
/// A longer sequence is a spacer with its context, or a whole oligo.
const MAX_SPACER_LENGTH: usize = 27;

/// Assigns both sequence roles to two columns of spacers whose headers differ only by a position marker.
pub fn assign_spacer_pair(state: &mut Assignment) {
    if !state.needs_role(ColumnRole::SecondSequence) || state.disabled_roles.contains(&ColumnRole::Sequence) {
        return;
    }
    let profile = &state.profile;
    let candidates = state.list_unassigned(|index| {
        state.has_kind(index, ValueKind::Sequence)
            && profile.has_majority(index, |value| value.len() <= MAX_SPACER_LENGTH)
    });
    let configured_column = state.find_column(ColumnRole::Sequence);
    let first_candidates = configured_column.map_or_else(|| candidates.clone(), |index| vec![index]);
    let is_pair = |&(first, second): &(usize, usize)| {
        // One column may repeat the other, with or without the PAM.
        let is_copy = profile.is_substring_column(first, second) || profile.is_substring_column(second, first);
        are_paired_headers(&state.keywords[first], &state.keywords[second]) && !is_copy
    };
    let mut pairs = first_candidates.iter().flat_map(|&first| candidates.iter().map(move |&second| (first, second)));
    if let Some((first, second)) = pairs.find(is_pair) {
        if configured_column.is_none() {
            state.set_role(first, ColumnRole::Sequence, ColumnEvidence::HeaderAndValues);
        }
        state.set_role(second, ColumnRole::SecondSequence, ColumnEvidence::HeaderAndValues);
    }
}

/// Both headers are keywords, as `normalize_keyword` returns them.
fn are_paired_headers(first: &str, second: &str) -> bool {
    POSITION_MARKERS.iter().any(|[first_marker, second_marker]| {
        second.match_indices(second_marker).any(|(start, _)| {
            let (prefix, suffix) = (&second[..start], &second[start + second_marker.len()..]);
            let stem = [prefix, suffix].concat();
            let names_spacer =
                aliases::SEQUENCE.contains(&stem.as_str()) || SPACER_FRAGMENTS.iter().any(|part| stem.contains(part));
            names_spacer && first == [prefix, first_marker, suffix].concat()
        })
    })
}

#[cfg(test)]
mod tests {
    use crate::model::Diagnostics;
    use crate::model::settings::ColumnSettings;
    use crate::project::library::read_library;
    use crate::project::table::FileContent;

    const FIRST: &str = "ACGTTGCAAGCTTCGATCCA";
    const SECOND: &str = "CTGGCCAATCGGCTAATTGC";

    fn read_first_sequence(headers: &str, second: &str, settings: &ColumnSettings) -> String {
        let text = format!("id,{headers},gene\ng1,{FIRST},{second},A\n");
        let library = read_library(FileContent::from_text(&text), settings, &mut Diagnostics::default()).unwrap();
        library.annotation.sequences.unwrap()[0].to_owned()
    }

    #[test]
    fn joins_two_spacer_columns() {
        let settings = ColumnSettings::default();
        for headers in
            ["sequence,sequence2", "protospacer_A,protospacer_B", "sgRNA1_seq,sgRNA2_seq", "Left guide,Right guide"]
        {
            assert_eq!(read_first_sequence(headers, SECOND, &settings), format!("{FIRST};{SECOND}"), "{headers}");
        }
        assert_eq!(read_first_sequence("seq2,seq1", SECOND, &settings), format!("{SECOND};{FIRST}"));
    }

    #[test]
    fn other_columns_of_bases_are_no_second_spacer() {
        let settings = ColumnSettings::default();
        assert_eq!(read_first_sequence("sequence,barcode2", SECOND, &settings), FIRST);
        assert_eq!(read_first_sequence("sequence,sequence2", &format!("{FIRST}AGG"), &settings), FIRST);
    }

    #[test]
    fn setting_selects_or_disables_the_second_spacer() {
        let build_settings =
            |name: &str| ColumnSettings { sequence2: Some(name.to_owned()), ..ColumnSettings::default() };
        assert_eq!(read_first_sequence("sequence,sequence2", SECOND, &build_settings("")), FIRST);
        assert_eq!(
            read_first_sequence("sequence,anchor", SECOND, &build_settings("anchor")),
            format!("{FIRST};{SECOND}")
        );
    }
}
