//! Reads the first rows of each table in a file, so that classifying a file does not parse all of it.

use std::io::{BufRead, BufReader, Read};

use flate2::read::MultiGzDecoder;

use super::decode::{GZIP_MAGIC, decode_text};
use super::fasta_reader::is_fasta;
use super::grid::CellGrid;
use super::sheet_tables::read_sheet_tables;
use super::size_limits::check_table_size;
use super::tsv_writer::encode_tsv;
use super::workbook_reader::is_workbook;

/// Text is read in blocks of this size, until it has `MIN_LINE_COUNT` lines or `MAX_BLOCK_COUNT` blocks.
const BLOCK_BYTES: u64 = 256 << 10;
const MIN_LINE_COUNT: usize = 100;
/// This many blocks contain three lines of a transposed table that has the maximum line length.
const MAX_BLOCK_COUNT: usize = 192;
const MAX_SHEET_ROW_COUNT: usize = 2000;

/// The first rows of a table.
pub struct TableExcerpt {
    /// The value under `[sheets]` that selects the table, if the file has several.
    pub sheet_name: Option<String>,
    pub text: Vec<u8>,
}

/// Returns `None` if `file` is unreadable. In a workbook, `sheet_name` selects the tables. A workbook is read
/// completely, because its rows depend on a table of shared strings.
pub fn read_excerpts(file: impl Read, file_size: u64, sheet_name: Option<&str>) -> Option<Vec<TableExcerpt>> {
    check_table_size(file_size).ok()?;
    let mut file = BufReader::new(file);
    let signature = file.fill_buf().ok()?;
    if is_workbook(signature) {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let tables = read_sheet_tables(&bytes, bytes.len(), sheet_name).ok()?;
        let has_several_tables = tables.len() > 1;
        let excerpts = tables.into_iter().map(|(name, grid)| TableExcerpt {
            sheet_name: has_several_tables.then_some(name),
            text: encode_first_rows(&grid),
        });
        return Some(excerpts.collect());
    }
    let text = if signature.starts_with(GZIP_MAGIC) {
        read_first_rows(MultiGzDecoder::new(file))
    } else {
        read_first_rows(file)
    };
    Some(vec![TableExcerpt { sheet_name: None, text: text?.into_bytes() }])
}

/// Returns tab-separated rows of equal width. A worksheet does not store the empty cells at the end of a row.
fn encode_first_rows(grid: &CellGrid) -> Vec<u8> {
    let row_indices = 0..grid.len().min(MAX_SHEET_ROW_COUNT);
    let width = row_indices.clone().map(|row_index| grid.get_row_width(row_index)).max().unwrap_or_default();
    encode_tsv(row_indices.map(|row_index| (0..width).map(move |column_index| grid.get_cell(row_index, column_index))))
}

/// Returns the start of the text, up to the end of a row or a FASTA record.
fn read_first_rows(mut reader: impl Read) -> Option<String> {
    let (mut bytes, mut line_count) = (Vec::new(), 0);
    for _ in 0..MAX_BLOCK_COUNT {
        let offset = bytes.len();
        if (reader.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes).ok()? as u64) < BLOCK_BYTES {
            return Some(decode_text(&bytes).ok()?.text.into_owned());
        }
        line_count += memchr::memchr2_iter(b'\n', b'\r', &bytes[offset..]).count();
        if line_count >= MIN_LINE_COUNT {
            break;
        }
    }
    let text = decode_text(&bytes).ok()?.text;
    let end = text.rfind(if is_fasta(&text) { "\n>" } else { "\n" })?;
    Some(text[..end].to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_one_block_and_ends_at_a_record_boundary() {
        for (record, expected_end) in [("g1\tA\t100\r", "\ng1\tA\t100"), (">guide\nACGTAC\nGT\n", "\nACGTAC\nGT")] {
            let text = record.repeat(200_000);
            let mut remainder = text.as_bytes();
            let excerpt = read_first_rows(&mut remainder).unwrap();
            assert_eq!((text.len() - remainder.len()) as u64, BLOCK_BYTES);
            assert!(excerpt.ends_with(expected_end), "{record}");
        }
    }
}
