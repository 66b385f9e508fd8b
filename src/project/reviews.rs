//! Reads and edits the reviews table.

use super::table::{CellValue, Column, EditableTable, FileContent, NewRow, Presence};
use crate::model::text::{normalize_keyword, quote_value};
use crate::model::{Diagnostic, Review, ReviewDecision, ReviewKind, Sample};

const KIND: Column = Column { name: "kind", aliases: &["kind", "type"], presence: Presence::Required };
const NAME: Column = Column { name: "name", aliases: &["name", "id"], presence: Presence::Required };
const DECISION: Column = Column { name: "decision", aliases: &["decision"], presence: Presence::Required };
const NOTE: Column = Column { name: "note", aliases: &["note", "reason", "comment"], presence: Presence::Default };
const TIME: Column = Column { name: "time", aliases: &["time", "date"], presence: Presence::Default };

const COLUMNS: &[Column] = &[KIND, NAME, DECISION, NOTE, TIME];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum ReviewDiagnostic {
    #[error("{0} is not a kind of review")]
    #[diagnostic(code(reviews::invalid_kind), help("Write `sample`"))]
    InvalidKind(CellValue),

    #[error("{0} is not a decision")]
    #[diagnostic(code(reviews::invalid_decision), help("Write `keep` or `flag`"))]
    InvalidDecision(CellValue),

    #[error("no sample of the project is named {}", quote_value(.name))]
    #[diagnostic(code(reviews::unknown_sample), severity(Warning), help("Correct the name, or remove the row"))]
    UnknownSample { name: String },
}

/// Parses the reviews table, in row order.
pub fn read_reviews(content: FileContent) -> Result<Vec<Review>, Diagnostic> {
    let rows = parse_rows(&EditableTable::read(content, COLUMNS)?)?;
    Ok(rows.into_iter().map(|(_, review)| review).collect())
}

/// Returns each review with its row index. A row whose `kind` starts with `#` is a comment.
fn parse_rows(editable: &EditableTable) -> Result<Vec<(usize, Review)>, Diagnostic> {
    let table = editable.get_table();
    let [kind_index, name_index, decision_index] =
        [KIND, NAME, DECISION].map(|column| table.require_column(column.name, column.aliases));
    let [kind_index, name_index, decision_index] = [kind_index?, name_index?, decision_index?];
    let [note_index, time_index] = [table.find_column(NOTE.aliases)?, table.find_column(TIME.aliases)?];
    let parse_row = |row_index| {
        let get_value = |column_index| editable.get_value(row_index, column_index).to_owned();
        let kind = match normalize_keyword(table.get_cell(row_index, kind_index)).as_str() {
            "sample" => ReviewKind::Sample,
            _ => return Err(table.build_cell_error(row_index, kind_index, ReviewDiagnostic::InvalidKind)),
        };
        let decision = match normalize_keyword(table.get_cell(row_index, decision_index)).as_str() {
            "keep" => ReviewDecision::Keep,
            "flag" => ReviewDecision::Flag,
            _ => return Err(table.build_cell_error(row_index, decision_index, ReviewDiagnostic::InvalidDecision)),
        };
        let review = Review {
            kind,
            name: get_value(Some(name_index)),
            decision,
            note: get_value(note_index),
            time: get_value(time_index),
            file: Some(table.get_file_name().to_owned()),
        };
        Ok((row_index, review))
    };
    (0..table.len())
        .filter(|&row_index| !table.get_cell(row_index, kind_index).starts_with('#'))
        .map(parse_row)
        .collect()
}

fn format_row(review: &Review) -> NewRow {
    vec![
        (KIND, review.kind.get_label().to_owned()),
        (NAME, review.name.clone()),
        (DECISION, review.decision.get_label().to_owned()),
        (NOTE, review.note.clone()),
        (TIME, review.time.clone()),
    ]
}

/// Removes the rows with a decision of `removed`, and appends the reviews of `added` whose decision no row has.
/// Returns the new content of the file, or `None` if it is unchanged, and the appended reviews.
pub fn edit_reviews(
    content: FileContent,
    added: &[Review],
    removed: &[Review],
) -> Result<(Option<Vec<u8>>, Vec<Review>), Diagnostic> {
    let table = EditableTable::read(content, COLUMNS)?;
    let (removed_rows, kept_rows): (Vec<_>, Vec<_>) =
        parse_rows(&table)?.into_iter().partition(|(_, row)| removed.iter().any(|review| row.is_same_decision(review)));
    let is_new = |review: &&Review| !kept_rows.iter().any(|(_, row)| row.is_same_decision(review));
    let added: Vec<Review> = added.iter().filter(is_new).cloned().collect();
    if added.is_empty() && removed_rows.is_empty() {
        return Ok((None, added));
    }
    let removed_indices: Vec<usize> = removed_rows.iter().map(|(row_index, _)| *row_index).collect();
    let new_rows: Vec<NewRow> = added.iter().map(format_row).collect();
    Ok((Some(table.encode_edit(&removed_indices, &new_rows)?), added))
}

/// Returns a warning for each review that names none of `samples`.
pub fn check_review_names(reviews: &[Review], samples: &[Sample]) -> Vec<Diagnostic> {
    let is_unknown = |review: &&Review| samples.iter().all(|sample| sample.name != review.name);
    let build_warning = |review: &Review| Diagnostic {
        file: review.file.clone(),
        ..ReviewDiagnostic::UnknownSample { name: review.name.clone() }.into()
    };
    reviews.iter().filter(is_unknown).map(build_warning).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_content(text: &str) -> FileContent<'_> {
        FileContent::new("reviews.csv", text.as_bytes())
    }

    #[test]
    fn edit_preserves_other_rows_and_is_reversible() {
        let original = "kind,name,decision,note,owner\r\nsample,a,flag,resequence,lab\r\n";
        let keep = [Review::new(ReviewKind::Sample, "a", ReviewDecision::Keep)];
        let edited = String::from_utf8(edit_reviews(build_content(original), &keep, &[]).unwrap().0.unwrap()).unwrap();
        assert_eq!(edited, format!("{original}sample,a,keep,,\r\n"));
        assert_eq!(edit_reviews(build_content(&edited), &keep, &[]).unwrap(), (None, Vec::new()));
        assert_eq!(edit_reviews(build_content(&edited), &[], &keep).unwrap().0.unwrap(), original.as_bytes());
    }

    #[test]
    fn invalid_decision_is_refused_with_its_line() {
        let error = read_reviews(build_content("kind,name,decision\nsample,a,KEEP\nsample,b,drop\n")).unwrap_err();
        assert_eq!((error.line, error.code.as_str()), (Some(3), "reviews::invalid_decision"));
    }
}
