//! Reads and edits the exclusions table.

use crate::model::text::normalize_keyword;
use crate::model::{Diagnostic, Exclusion, ExclusionKind, GuideIdentity};
use crate::project::table::{CellValue, Column, EditableTable, FileContent, NewRow, Presence, Quantity};

const KIND: Column = Column { name: "kind", aliases: &["kind", "type"], presence: Presence::Required };
const NAME: Column = Column { name: "name", aliases: &["name", "id"], presence: Presence::Required };
const COPY: Column = Column { name: "copy", aliases: &["copy"], presence: Presence::Default };
const REASON: Column = Column { name: "reason", aliases: &["reason", "note", "comment"], presence: Presence::Default };
const TIME: Column = Column { name: "time", aliases: &["time", "date"], presence: Presence::Default };
const COPY_ANNOTATION: Column =
    Column { name: "copy_annotation", aliases: &["copyannotation"], presence: Presence::OnDemand };
const COPY_COUNTS: Column = Column { name: "copy_counts", aliases: &["copycounts"], presence: Presence::OnDemand };

const COLUMNS: &[Column] = &[KIND, NAME, COPY, REASON, TIME, COPY_ANNOTATION, COPY_COUNTS];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{0} is not a kind of exclusion")]
#[diagnostic(code(exclusions::invalid_kind), help("Write `guide` or `sample`"))]
struct InvalidKindError(CellValue);

/// Parses the exclusions table, in row order.
pub fn read_exclusions(content: FileContent) -> Result<Vec<Exclusion>, Diagnostic> {
    let rows = parse_rows(&EditableTable::read(content, COLUMNS)?)?;
    Ok(rows.into_iter().map(|(_, entry)| entry).collect())
}

/// Returns each entry with its row index. A row whose `kind` starts with `#` is a comment.
fn parse_rows(editable: &EditableTable) -> Result<Vec<(usize, Exclusion)>, Diagnostic> {
    let table = editable.get_table();
    let kind_index = table.require_column(KIND.name, KIND.aliases)?;
    let copies =
        table.find_column(COPY.aliases)?.map(|index| table.parse_numbers(index, Quantity::Coordinate)).transpose()?;
    let [name, reason, time, annotation, counts] =
        [NAME, REASON, TIME, COPY_ANNOTATION, COPY_COUNTS].map(|column| table.find_column(column.aliases));
    let [name, reason, time, annotation, counts] = [name?, reason?, time?, annotation?, counts?];
    let parse_row = |row_index| {
        let get_value = |column_index| editable.get_value(row_index, column_index).to_owned();
        let kind = match normalize_keyword(table.get_cell(row_index, kind_index)).as_str() {
            "guide" | "sgrna" => ExclusionKind::Guide,
            "sample" => ExclusionKind::Sample,
            _ => return Err(table.build_cell_error(row_index, kind_index, InvalidKindError)),
        };
        let entry = Exclusion {
            kind,
            name: get_value(name),
            copy: copies.as_ref().map(|copies| copies[row_index]).filter(|copy| !copy.is_nan()).map(|copy| copy as u32),
            identity: GuideIdentity { annotation: get_value(annotation), counts: get_value(counts) },
            reason: get_value(reason),
            time: get_value(time),
            file: Some(table.get_file_name().to_owned()),
        };
        Ok((row_index, entry))
    };
    (0..table.len())
        .filter(|&row_index| !table.get_cell(row_index, kind_index).starts_with('#'))
        .map(parse_row)
        .collect()
}

fn format_row(entry: &Exclusion) -> NewRow {
    vec![
        (KIND, entry.kind.get_label().to_owned()),
        (NAME, entry.name.clone()),
        (COPY, entry.copy.map_or_default(|copy| copy.to_string())),
        (REASON, entry.reason.clone()),
        (TIME, entry.time.clone()),
        (COPY_ANNOTATION, entry.identity.annotation.clone()),
        (COPY_COUNTS, entry.identity.counts.clone()),
    ]
}

/// The result of [`edit_entries`].
pub struct ExclusionsEdit {
    /// The new content of the file, or `None` if it is unchanged.
    pub bytes: Option<Vec<u8>>,
    /// The requested additions that no row already covered.
    pub added: Vec<Exclusion>,
}

/// Removes the rows that cover an entry of `removed`, and appends the entries of `added` that no row covers.
pub fn edit_entries(
    content: FileContent,
    added: &[Exclusion],
    removed: &[Exclusion],
) -> Result<ExclusionsEdit, Diagnostic> {
    let table = EditableTable::read(content, COLUMNS)?;
    let (removed_rows, kept_rows): (Vec<_>, Vec<_>) =
        parse_rows(&table)?.into_iter().partition(|(_, row)| removed.iter().any(|entry| row.covers_entry(entry)));
    let is_new = |entry: &&Exclusion| {
        // A row without an identity selects its copy in the current row order, as a new entry does.
        let numbered_entry = Exclusion { identity: GuideIdentity::default(), ..(*entry).clone() };
        !kept_rows.iter().any(|(_, row)| row.covers_entry(entry) || row.covers_entry(&numbered_entry))
    };
    let added: Vec<Exclusion> = added.iter().filter(is_new).cloned().collect();
    if added.is_empty() && removed_rows.is_empty() {
        return Ok(ExclusionsEdit { bytes: None, added });
    }
    let removed_indices: Vec<usize> = removed_rows.iter().map(|(row_index, _)| *row_index).collect();
    let new_rows: Vec<NewRow> = added.iter().map(format_row).collect();
    Ok(ExclusionsEdit { bytes: Some(table.encode_edit(&removed_indices, &new_rows)?), added })
}
