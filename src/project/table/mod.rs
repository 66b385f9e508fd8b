//! The table reader: converts delimited text or a workbook, gzipped or not, to a header and rows of text.

mod content;
mod decode;
mod edit;
mod error;
mod excerpt;
mod fasta_reader;
mod grid;
mod grid_reader;
mod header;
mod input_table;
mod numbers;
mod separator;
mod sheet_selection;
mod sheet_tables;
mod size_limits;
mod text_reader;
mod transposition;
mod tsv_writer;
mod workbook_reader;

pub use content::FileContent;
pub use decode::decode_file_text;
pub(super) use decode::{DecodedText, decode_file_lossily};
pub use edit::{Column, EditableTable, NewRow, Presence, TableDraft};
pub(super) use error::{CellValue, TableError};
pub(super) use excerpt::read_excerpts;
pub(super) use grid_reader::list_visible_sheets;
pub use header::{Aliases, matches_alias};
pub use input_table::{InputTable, is_missing};
pub use numbers::{Quantity, is_finite_number};
pub(super) use size_limits::check_table_size;
pub use tsv_writer::encode_tsv;
