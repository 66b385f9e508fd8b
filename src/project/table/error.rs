//! Errors in the encoding, the structure and the numbers of a table.

use std::{fmt, io};

use crate::model::text::{NameList, format_count, quote_value};

/// The cell that an error refers to. It is displayed as the subject of the message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CellValue {
    pub value: String,
    /// Empty if the column has no header.
    pub column_name: String,
}

impl fmt::Display for CellValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value.as_str() {
            "" => formatter.write_str("the empty cell")?,
            value => formatter.write_str(&quote_value(value))?,
        }
        match self.column_name.as_str() {
            "" => Ok(()),
            name => write!(formatter, " in column {}", quote_value(name)),
        }
    }
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum TableError {
    #[error("the gzip stream is corrupt or truncated ({0})")]
    #[diagnostic(code(table::corrupt_gzip), help("Copy the file again"))]
    CorruptGzip(io::Error),

    #[error("the file is not UTF-8 text")]
    #[diagnostic(code(table::invalid_encoding), help("Save it as UTF-8 (\"CSV UTF-8\" in Excel)"))]
    InvalidEncoding,

    #[error("the row cannot be parsed ({0})")]
    #[diagnostic(code(table::invalid_row), help("Correct or remove the row"))]
    InvalidRow(csv::Error),

    #[error("an unterminated quoted field starts on this line")]
    #[diagnostic(code(table::unterminated_quote), help("Add the closing `\"`, or remove the opening one"))]
    UnterminatedQuote,

    #[error("the workbook cannot be read ({0})")]
    #[diagnostic(code(table::invalid_workbook), help("Save it again as .xlsx or .csv"))]
    InvalidWorkbook(calamine::Error),

    #[error("the workbook has no visible worksheet")]
    #[diagnostic(code(table::no_sheets), help("Save it again as .xlsx or .csv"))]
    NoSheets,

    #[error("the sheets or ranges {sheet_names} could each be the table")]
    #[diagnostic(
        code(table::ambiguous_sheet),
        help("Name one under [sheets] in guidewatch.toml, as in `counts = \"Sheet1\"`, or save it as a separate file")
    )]
    AmbiguousSheet { sheet_names: NameList },

    #[error("there is no sheet {} among {sheet_names}", quote_value(.name))]
    #[diagnostic(code(table::unknown_sheet), help("Correct the name under [sheets] in guidewatch.toml"))]
    UnknownSheet { name: String, sheet_names: NameList },

    #[error("no table starts at cell {}; the sheet has {table_names}", quote_value(.cell))]
    #[diagnostic(code(table::unknown_sheet_table), help("Name one of those under [sheets] in guidewatch.toml"))]
    UnknownSheetTable { cell: String, table_names: NameList },

    #[error("reading sheet {}; name another under [sheets] in guidewatch.toml", quote_value(.name))]
    #[diagnostic(code(table::inferred_sheet), severity(Advice))]
    InferredSheet { name: String },

    #[error("the table is read as transposed, with one column per guide")]
    #[diagnostic(code(table::transposed), severity(Advice))]
    Transposed,

    #[error("the genes are taken from the FASTA deflines, as in {} for {}", quote_value(.gene), quote_value(.id))]
    #[diagnostic(code(table::fasta_genes), severity(Advice))]
    FastaGenes { id: String, gene: String },

    #[error("the FASTA record {} has no sequence", quote_value(.defline))]
    #[diagnostic(code(table::empty_fasta_record), help("Add its sequence, or remove the line"))]
    EmptyFastaRecord { defline: String },

    #[error("{} is neither a sequence nor a FASTA defline", quote_value(.value))]
    #[diagnostic(code(table::invalid_fasta_sequence), help("Start each record with `>`, and put only bases below it"))]
    InvalidFastaSequence { value: String },

    #[error("{0} contains bytes that are not UTF-8")]
    #[diagnostic(code(table::undecodable_cell), help("Save the file as UTF-8 (\"CSV UTF-8\" in Excel)"))]
    UndecodableCell(CellValue),

    #[error("the file contains no table")]
    #[diagnostic(code(table::no_header), help("Add a header line, and rows below it"))]
    NoHeader,

    #[error("this row has {}, but the header has {header_width}", format_count(*.row_width, "cell"))]
    #[diagnostic(code(table::row_too_wide), help("Name every column, and quote any value that contains the separator"))]
    RowTooWide { row_width: usize, header_width: usize },

    #[error("two columns are named {}", quote_value(.name))]
    #[diagnostic(code(table::duplicate_column), help("Rename or remove one"))]
    DuplicateColumn { name: String },

    #[error("there is no `{name}` column among {header}")]
    #[diagnostic(code(table::missing_column), help("Add one, or rename a column to `{name}`"))]
    MissingColumn { name: &'static str, header: NameList },

    #[error("{0} is not a number")]
    #[diagnostic(code(table::invalid_number), help("Correct it, or write NA if the value is unknown"))]
    InvalidNumber(CellValue),

    #[error("{0} is not a number")]
    #[diagnostic(code(table::missing_number), help("Enter a value: this column requires one in every row"))]
    MissingNumber(CellValue),

    #[error("{0} could contain either a decimal mark or a thousands separator")]
    #[diagnostic(code(table::ambiguous_number), help("Save the numbers without thousands separators"))]
    AmbiguousNumber(CellValue),

    #[error("{0} is not a valid count")]
    #[diagnostic(code(table::invalid_count), help("Provide counts from 0 to 1e15, not log-transformed"))]
    InvalidCount(CellValue),

    #[error("{0} is not a valid position")]
    #[diagnostic(code(table::invalid_coordinate), help("Provide an integer from 0 to 4,294,967,295"))]
    InvalidCoordinate(CellValue),
}
