//! The format-independent description of an edit, and the reasons that it can fail.

use std::collections::BTreeMap;

/// An edit in terms of cells.
pub struct CellEdit<'a> {
    /// The table's header, followed by the added columns.
    pub header: Vec<String>,
    pub removed_rows: &'a [usize],
    /// The new cells of existing rows, by row index, with one per column of `header`.
    pub changed_rows: BTreeMap<usize, Vec<String>>,
    /// Each has one cell per column of `header`.
    pub appended_rows: Vec<Vec<String>>,
}

/// Why an edit cannot be written without changing other content of the file.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("the edited table would not read back with the same values")]
    RoundTrip,
    #[error("cell {reference} holds a formula")]
    Formula { reference: String },
    #[error("the file is empty, so it is not a workbook")]
    EmptyWorkbook,
    #[error("an .xls workbook cannot be edited")]
    LegacyWorkbook,
    #[error("bytes that do not decode would be lost")]
    UndecodableBytes,
    #[error("the workbook has no {part}")]
    MissingPart { part: String },
    #[error("the workbook part {part} is larger than {max_byte_count} bytes")]
    PartTooLarge { part: String, max_byte_count: u64 },
    #[error(transparent)]
    Zip(#[from] zip::result::ZipError),
    #[error(transparent)]
    Xml(#[from] roxmltree::Error),
    #[error(transparent)]
    Csv(#[from] csv::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
