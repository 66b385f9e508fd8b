//! Reads a table that the program also edits, and verifies each edit by parsing its result.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::cell_edit::{CellEdit, EditError};
use super::draft::TableDraft;
use super::{text, workbook};
use crate::model::text::{escape_formula, is_formula};
use crate::model::{Diagnostic, limits};
use crate::project::input_files;
use crate::project::table::content::FileContent;
use crate::project::table::decode;
use crate::project::table::error::TableError;
use crate::project::table::grid::{CellGrid, trim_cell};
use crate::project::table::header::Aliases;
use crate::project::table::input_table::InputTable;
use crate::project::table::separator::Separator;
use crate::project::table::size_limits::check_line_lengths;
use crate::project::table::text_reader::{UndelimitedText, parse_text};
use crate::project::table::workbook_reader::{XLS_MAGIC, is_workbook, read_sheets};

/// When a column is written to the header.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    /// A table without the column is an error.
    Required,
    /// In a new table, and in an existing table once a row has a value for it.
    Default,
    /// Only once a row has a value for it.
    OnDemand,
}

/// A column that the program reads and writes. The table may have others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Column {
    /// The header that is written.
    pub name: &'static str,
    /// The headers that are recognized, which must include `name`.
    pub aliases: Aliases,
    pub presence: Presence,
}

/// The values of a row to append. Other cells are empty.
pub type NewRow = Vec<(Column, String)>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("the file was not changed, because {0}")]
#[diagnostic(
    code(table::edit_rejected),
    help("Edit the file in another program, or save it as tab-separated text with the header on line 1")
)]
struct RejectedEditError(EditError);

enum Format {
    /// Text with only blank lines and comments.
    TextWithoutHeader,
    Text,
    Workbook {
        sheet_name: String,
    },
}

/// A table that both the user and the program edit.
pub struct EditableTable<'a> {
    content: FileContent<'a>,
    columns: &'a [Column],
    format: Format,
    table: InputTable,
}

impl<'a> EditableTable<'a> {
    /// Reads a table that has the required `columns`. A text file with only blank lines and comments has no rows.
    pub fn read(content: FileContent<'a>, columns: &'a [Column]) -> Result<Self, Diagnostic> {
        let (format, table) = read_table(content, columns).map_err(|error| error.in_file(content.name))?;
        Ok(Self { content, columns, format, table })
    }

    pub fn get_table(&self) -> &InputTable {
        &self.table
    }

    /// Returns the cell without the apostrophe that escapes a formula, or "" if `column_index` is `None`.
    pub fn get_value(&self, row_index: usize, column_index: Option<usize>) -> &str {
        let cell = column_index.map_or("", |column_index| self.table.get_cell(row_index, column_index));
        cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
    }

    /// Returns the file's bytes without `removed_rows` and with `new_rows` appended.
    ///
    /// The result is parsed again, and is an error unless every cell has the expected value.
    pub fn encode_edit(&self, removed_rows: &[usize], new_rows: &[NewRow]) -> Result<Vec<u8>, Diagnostic> {
        self.encode_and_verify(&self.build_cell_edit(removed_rows, new_rows)?)
    }

    /// Returns the file's bytes with the cells of `draft`, verified as in [`Self::encode_edit`].
    pub fn encode_draft(&self, draft: TableDraft) -> Result<Vec<u8>, Diagnostic> {
        let TableDraft { header, mut rows, removed_rows, .. } = draft;
        let appended_rows = rows.split_off(self.table.len());
        let is_changed = |(row_index, cells): &(usize, Vec<String>)| {
            !removed_rows.contains(row_index)
                && cells.iter().enumerate().any(|(index, cell)| cell != self.table.get_cell(*row_index, index))
        };
        let changed_rows = rows.into_iter().enumerate().filter(is_changed).collect();
        self.encode_and_verify(&CellEdit { header, removed_rows: &removed_rows, changed_rows, appended_rows })
    }

    fn encode_and_verify(&self, edit: &CellEdit) -> Result<Vec<u8>, Diagnostic> {
        let decompressed = decode::decompress_if_gzipped(self.content.bytes)?;
        let result = self.encode_cell_edit(&decompressed, edit).and_then(|bytes| {
            let edited = EditableTable::read(FileContent { bytes: &bytes, ..self.content }, self.columns);
            let is_exact = edited.is_ok_and(|edited| self.is_result_of_edit(&edited.table, edit));
            if is_exact { Ok(bytes) } else { Err(EditError::RoundTrip) }
        });
        result.map_err(|error| Diagnostic::from(RejectedEditError(error)).in_file(self.content.name))
    }

    fn build_cell_edit<'b>(&self, removed_rows: &'b [usize], new_rows: &[NewRow]) -> Result<CellEdit<'b>, Diagnostic> {
        let mut header = self.table.get_header().to_vec();
        let mut appended_rows = vec![vec![String::new(); header.len()]; new_rows.len()];
        for column in self.columns {
            let find_value = |row: &NewRow| {
                let value = row.iter().find(|(other, _)| other == column).map_or("", |(_, value)| value.trim());
                escape_formula(trim_cell(value)).into_owned()
            };
            let values: Vec<String> = new_rows.iter().map(find_value).collect();
            match self.table.find_column(column.aliases)? {
                Some(index) => appended_rows.iter_mut().zip(values).for_each(|(row, value)| row[index] = value),
                None if values.iter().all(String::is_empty) => {}
                None => {
                    header.push(column.name.to_owned());
                    appended_rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
                }
            }
        }
        Ok(CellEdit { header, removed_rows, changed_rows: BTreeMap::new(), appended_rows })
    }

    /// `decompressed` is the file after decompression.
    fn encode_cell_edit(&self, decompressed: &[u8], edit: &CellEdit) -> Result<Vec<u8>, EditError> {
        // The format of an empty file is determined by its name.
        let extension = input_files::split_extension(self.content.name).map(|(_, extension)| extension);
        let has_gzip_extension =
            Path::new(self.content.name).extension().is_some_and(|last| last.eq_ignore_ascii_case("gz"));
        let edited = match (&self.format, extension.as_deref()) {
            (Format::Workbook { .. }, _) if decompressed.starts_with(XLS_MAGIC) => {
                return Err(EditError::LegacyWorkbook);
            }
            (Format::Workbook { sheet_name }, _) => workbook::edit_sheet(decompressed, sheet_name, &self.table, edit)?,
            (Format::Text, _) => text::edit_table(decompressed, &self.table, edit)?,
            (Format::TextWithoutHeader, Some("xlsx" | "xls")) => return Err(EditError::EmptyWorkbook),
            (Format::TextWithoutHeader, Some("csv")) => text::append_table(decompressed, Separator::Byte(b','), edit)?,
            (Format::TextWithoutHeader, _) => text::append_table(decompressed, Separator::Byte(b'\t'), edit)?,
        };
        if self.content.bytes.starts_with(decode::GZIP_MAGIC) || (self.content.bytes.is_empty() && has_gzip_extension) {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(&edited)?;
            return Ok(encoder.finish()?);
        }
        Ok(edited)
    }

    fn is_result_of_edit(&self, edited: &InputTable, edit: &CellEdit) -> bool {
        let get_cells = |table: &InputTable, row_index| -> Vec<String> {
            (0..edit.header.len()).map(|column_index| table.get_cell(row_index, column_index).to_owned()).collect()
        };
        let kept_rows = (0..self.table.len()).filter(|row_index| !edit.removed_rows.contains(row_index));
        let get_expected_cells =
            |row_index| edit.changed_rows.get(&row_index).cloned().unwrap_or_else(|| get_cells(&self.table, row_index));
        let expected_rows = kept_rows.map(get_expected_cells).chain(edit.appended_rows.iter().cloned());
        edited.get_header() == edit.header && (0..edited.len()).map(|index| get_cells(edited, index)).eq(expected_rows)
    }
}

fn read_table(content: FileContent, columns: &[Column]) -> Result<(Format, InputTable), Diagnostic> {
    let aliases: Vec<Aliases> = columns.iter().map(|column| column.aliases).collect();
    let build_table = |grid| {
        let mut table = InputTable::from_grid(content.name, grid, &aliases)?;
        for column in columns.iter().filter(|column| column.presence == Presence::Required) {
            table.require_column(column.name, column.aliases)?;
        }
        // The optional columns are free text or hints, in which a byte that did not decode changes no result.
        table.grid.has_decoding_errors = false;
        Ok::<_, Diagnostic>(table)
    };
    let decompressed = decode::decompress_if_gzipped(content.bytes)?;
    if is_workbook(&decompressed) {
        return select_sheet(read_sheets(&decompressed, content.bytes.len(), content.sheet_name)?, build_table);
    }
    let decode::DecodedText { text, has_errors } = decode::decode_text(&decompressed)?;
    check_line_lengths(&text, limits::MAX_LINE_BYTES)?;
    if text.lines().all(|line| line.trim().is_empty() || line.starts_with('#')) {
        let default_columns = columns.iter().filter(|column| column.presence != Presence::OnDemand);
        let header = default_columns.map(|column| column.name).collect::<Vec<_>>().join("\t");
        return Ok((Format::TextWithoutHeader, build_table(parse_text(&header, UndelimitedText::SplitAtSpaces)?)?));
    }
    let mut grid = parse_text(&text, UndelimitedText::SplitAtSpaces)?;
    grid.has_decoding_errors = has_errors;
    Ok((Format::Text, build_table(grid)?))
}

/// Selects the only sheet that `build_table` accepts. Size is no criterion, because an edited table may have no rows.
fn select_sheet(
    mut sheets: Vec<(String, CellGrid)>,
    build_table: impl Fn(CellGrid) -> Result<InputTable, Diagnostic>,
) -> Result<(Format, InputTable), Diagnostic> {
    // The largest sheet comes first, so that its error is reported if no sheet is accepted.
    sheets.sort_by_key(|(_, grid)| std::cmp::Reverse(grid.len()));
    let (mut tables, mut first_error) = (Vec::new(), None);
    for (sheet_name, grid) in sheets {
        match build_table(grid) {
            Ok(table) => tables.push((sheet_name, table)),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    if tables.len() > 1 {
        return Err(TableError::AmbiguousSheet { sheet_names: tables.iter().map(|(name, _)| name).collect() }.into());
    }
    let (sheet_name, table) = tables.pop().ok_or_else(|| first_error.unwrap_or_else(|| TableError::NoSheets.into()))?;
    Ok((Format::Workbook { sheet_name }, table))
}
