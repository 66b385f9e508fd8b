//! Parses the list of guide pairs that a paired-guide screen was designed with.

use foldhash::HashMap;

use super::table::{FileContent, InputTable};
use crate::model::text::{NameList, format_count};
use crate::model::{Diagnostic, Diagnostics, StringArena};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum GuidePairProblem {
    #[error("no row has a guide of the first library and then one of the second")]
    #[diagnostic(code(guide_pairs::no_pairs), help("Give two guide ids per line, separated by a tab"))]
    NoPairs,

    #[error("skipped {} with a guide that is not in its library: {pairs}", format_count(pairs.len(), "pair"))]
    #[diagnostic(code(guide_pairs::unknown_guides), severity(Warning), help("Use the guide ids of the libraries"))]
    UnknownGuides { pairs: NameList },
}

/// Returns the index of each listed guide in its entry of `library_ids`. A first row with no known id is a header.
pub fn read_guide_pairs(
    content: FileContent,
    library_ids: [&StringArena; 2],
    diagnostics: &mut Diagnostics,
) -> Result<Vec<[usize; 2]>, Diagnostic> {
    let table = InputTable::read(content, &[])?.use_header_as_data();
    let index_by_id = library_ids.map(|ids| ids.iter().zip(0..).collect::<HashMap<&str, usize>>());
    let (mut pairs, mut unknown_pairs) = (Vec::new(), Vec::new());
    for row_index in 0..table.len() {
        let ids = [0, 1].map(|column_index| table.get_cell(row_index, column_index));
        match [0, 1].map(|position| index_by_id[position].get(ids[position])) {
            [Some(&first), Some(&second)] => pairs.push([first, second]),
            [None, None] if row_index == 0 => {}
            _ => unknown_pairs.push(ids.join(" ")),
        }
    }
    if pairs.is_empty() {
        return Err(Diagnostic::from(GuidePairProblem::NoPairs).in_file(content.name));
    }
    if !unknown_pairs.is_empty() {
        let warning = GuidePairProblem::UnknownGuides { pairs: unknown_pairs.iter().collect() };
        diagnostics.push(Diagnostic::from(warning).in_file(content.name));
    }
    Ok(pairs)
}
