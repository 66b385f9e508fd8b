//! A table with an identified header row.

use super::content::FileContent;
use super::error::{CellValue, TableError};
use super::grid::{CellGrid, HEADER_SEARCH_ROW_COUNT};
use super::grid_reader::{TableKind, read_grid};
use super::header::{Aliases, find_header, is_known_name};
use super::separator::{SAMPLED_LINE_COUNT, Separator};
use crate::model::Diagnostic;
use crate::model::text::normalize_keyword;

/// The headers that R, readr and pandas give to row numbers that were saved and read again, normalized.
const ROW_NUMBER_HEADERS: Aliases = &["", "x", "x1", "1", "unnamed0", "unnamed01", "index", "level0"];

/// Returns whether `cell` is empty or a marker of a missing value, such as `NA`.
pub fn is_missing(cell: &str) -> bool {
    const MARKERS: [&str; 8] = ["", "NA", "N/A", "#N/A", "NaN", "NULL", "-", "."];
    cell.len() <= 4 && MARKERS.iter().any(|marker| marker.eq_ignore_ascii_case(cell))
}

/// A header and data rows. Row indices count the data rows from 0, skipping blank lines and comments.
#[derive(Debug)]
pub struct InputTable {
    file_name: String,
    pub(super) grid: CellGrid,
    header: Vec<String>,
    /// The index of the header in `grid`.
    pub(super) header_row_index: usize,
    /// The index of each data row in `grid`.
    pub(super) data_row_indices: Vec<u32>,
}

impl InputTable {
    /// Reads a table. The header is the row with the most cells that match `known_columns`, or else the first row in
    /// which more than half of the cells are filled.
    pub fn read(content: FileContent, known_columns: &[Aliases]) -> Result<Self, Diagnostic> {
        Self::read_kind(content, TableKind::Table, known_columns)
    }

    /// As [`Self::read`], for a count table or a library, which may also be transposed or in FASTA format. The first of
    /// `known_columns` must be the guide id.
    pub fn read_guide_table(content: FileContent, known_columns: &[Aliases]) -> Result<Self, Diagnostic> {
        Self::read_kind(content, TableKind::GuideTable, known_columns)
    }

    fn read_kind(content: FileContent, kind: TableKind, known_columns: &[Aliases]) -> Result<Self, Diagnostic> {
        let mut table = read_grid(content, kind, known_columns)
            .and_then(|grid| Self::from_grid(content.name, grid, known_columns))
            .map_err(|error| error.in_file(content.name))?;
        let first_name = table.header[0].trim_start_matches('#').trim_start().to_owned();
        table.header[0] = first_name;
        let row_number_column_count = table.count_row_number_columns();
        table.header[..row_number_column_count].iter_mut().for_each(String::clear);
        Ok(table)
    }

    /// Returns the number of leading columns that contain the row numbers of an R or pandas data frame: distinct
    /// integers below a generated header, before a column of text. Their names in the header are empty.
    pub fn count_row_number_columns(&self) -> usize {
        let has_row_numbers = |&column_index: &usize| {
            let name = &self.header[column_index];
            let mut numbers = foldhash::HashSet::default();
            let mut cells = self.iter_column(column_index).take(SAMPLED_LINE_COUNT);
            name != "1"
                && ROW_NUMBER_HEADERS.contains(&normalize_keyword(name).as_str())
                && cells.all(|cell| cell.parse::<u32>().is_ok_and(|number| numbers.insert(number)))
        };
        let column_count = (0..self.header.len()).take_while(has_row_numbers).count();
        let mut next_cells = self.iter_column(column_count).take(SAMPLED_LINE_COUNT);
        if next_cells.any(|cell| !is_missing(cell) && cell.parse::<f64>().is_err()) { column_count } else { 0 }
    }

    /// Returns a notice for each inference about the layout of the file: its sheet, its orientation and FASTA genes.
    pub fn list_layout_notices(&self) -> Vec<Diagnostic> {
        let has_fasta_genes = self.grid.separator == Separator::Fasta && self.header.len() > 2;
        let notices = [
            self.grid.inferred_sheet_name.clone().map(|name| TableError::InferredSheet { name }),
            self.grid.line_by_column.is_some().then_some(TableError::Transposed),
            has_fasta_genes.then(|| TableError::FastaGenes {
                id: self.get_cell(0, 0).to_owned(),
                gene: self.get_cell(0, 2).to_owned(),
            }),
        ];
        notices.into_iter().flatten().map(|notice| Diagnostic::from(notice).in_file(&self.file_name)).collect()
    }

    /// Returns whether a cell that is displayed as `15%` is read as `0.15`, as in an `.xls` workbook.
    pub fn lacks_number_formats(&self) -> bool {
        self.grid.lacks_number_formats
    }

    /// Returns an error at the first cell of the column that contains bytes that did not decode.
    pub fn check_column_encoding(&self, column_index: usize) -> Result<(), Diagnostic> {
        if self.grid.has_decoding_errors
            && let Some(row_index) = self.iter_column(column_index).position(|cell| self.grid.is_undecodable(cell))
        {
            return Err(self.build_cell_error(row_index, column_index, TableError::UndecodableCell));
        }
        Ok(())
    }

    /// Returns an error if the name of the column contains bytes that did not decode.
    pub(super) fn check_name_encoding(&self, column_index: usize) -> Result<(), Diagnostic> {
        let name = &self.header[column_index];
        if !self.grid.is_undecodable(name) {
            return Ok(());
        }
        let error = TableError::UndecodableCell(CellValue { value: name.clone(), column_name: String::new() });
        Err(self.locate_error(error, self.header_row_index, Some(column_index)))
    }

    /// Returns the values below the first header that matches `known_columns`, or else the first cell of every row.
    pub fn read_list(content: FileContent, known_columns: &[Aliases]) -> Result<Vec<String>, Diagnostic> {
        let grid = read_grid(content, TableKind::List, known_columns).map_err(|error| error.in_file(content.name))?;
        let is_header = |cell: &str| is_known_name(cell, known_columns);
        let (first_row_index, column_index) = (0..grid.len().min(HEADER_SEARCH_ROW_COUNT))
            .find_map(|row_index| Some((row_index + 1, grid.iter_row(row_index).position(is_header)?)))
            .unwrap_or_default();
        let mut values = Vec::new();
        for row_index in first_row_index..grid.len() {
            let value = grid.get_cell(row_index, column_index).to_owned();
            if value.is_empty() || value.starts_with('#') {
                continue;
            }
            if grid.is_undecodable(&value) {
                let error = TableError::UndecodableCell(CellValue { value, column_name: String::new() });
                return Err(grid.locate_error(error.into(), row_index, Some(column_index)).in_file(content.name));
            }
            values.push(value);
        }
        Ok(values)
    }

    pub(super) fn from_grid(file_name: &str, grid: CellGrid, known_columns: &[Aliases]) -> Result<Self, Diagnostic> {
        grid.check_width()?;
        let (header_row_index, mut header) = find_header(&grid, known_columns).ok_or(TableError::NoHeader)?;
        let is_comment = |row_index: usize| {
            grid.get_cell(row_index, 0).starts_with('#') && grid.get_filled_width(row_index) < header.len()
        };
        let data_row_indices: Vec<u32> =
            (header_row_index + 1..grid.len()).filter(|&index| !is_comment(index)).map(|index| index as u32).collect();

        // R's `write.table` omits the column of row names from the header.
        let get_width = |row_index: u32| grid.get_filled_width(row_index as usize);
        let is_wider = |&index: &u32| grid.get_row_width(index as usize) > header.len();
        let count_full_rows = || data_row_indices.iter().filter(|&&index| get_width(index) == header.len() + 1).count();
        // The last column may have empty cells, if it is filled in most rows.
        if data_row_indices.iter().all(is_wider) && 2 * count_full_rows() > data_row_indices.len() {
            header.insert(0, String::new());
        }
        if let Some(&row_index) = data_row_indices.iter().find(|&&index| get_width(index) > header.len()) {
            let error = TableError::RowTooWide { row_width: get_width(row_index), header_width: header.len() };
            return Err(Diagnostic::from(error).at_line(grid.get_line(row_index as usize)));
        }
        Ok(Self { file_name: file_name.to_owned(), grid, header, header_row_index, data_row_indices })
    }

    /// Makes the header row the first data row, and clears the column names.
    #[must_use]
    pub fn use_header_as_data(mut self) -> Self {
        self.data_row_indices.insert(0, self.header_row_index as u32);
        self.header.iter_mut().for_each(String::clear);
        self
    }

    pub fn get_file_name(&self) -> &str {
        &self.file_name
    }

    pub fn get_header(&self) -> &[String] {
        &self.header
    }

    pub fn count_columns(&self) -> usize {
        self.header.len()
    }

    /// Returns the number of data rows.
    pub fn len(&self) -> usize {
        self.data_row_indices.len()
    }

    pub fn is_empty(&self) -> bool {
        self.data_row_indices.is_empty()
    }

    /// Returns whether the table is a worksheet, which does not store the empty cells at the end of a row.
    pub fn is_worksheet(&self) -> bool {
        self.grid.separator == Separator::Workbook
    }

    /// Removes the data rows at `row_indices`, which must be ascending.
    pub fn remove_rows(&mut self, row_indices: &[usize]) {
        let mut all_indices = 0..;
        self.data_row_indices
            .retain(|_| all_indices.next().is_some_and(|index| row_indices.binary_search(&index).is_err()));
    }

    /// Returns the trimmed cell, or "" if the row ends before `column_index`.
    #[inline]
    pub fn get_cell(&self, row_index: usize, column_index: usize) -> &str {
        self.grid.get_cell(self.data_row_indices[row_index] as usize, column_index)
    }

    /// Returns the cell, or `None` if `column_index` is `None` or the cell marks a missing value.
    pub fn get_value(&self, row_index: usize, column_index: Option<usize>) -> Option<&str> {
        Some(self.get_cell(row_index, column_index?)).filter(|cell| !is_missing(cell))
    }

    pub fn iter_column(&self, column_index: usize) -> impl Iterator<Item = &str> + Clone {
        (0..self.len()).map(move |row_index| self.get_cell(row_index, column_index))
    }

    /// Returns the number of cells in the row, including empty ones.
    pub fn get_row_width(&self, row_index: usize) -> usize {
        self.grid.get_row_width(self.data_row_indices[row_index] as usize)
    }

    /// Returns the column with the first of `aliases` that occurs in the header. It is an error if that occurs twice,
    /// or if one of its cells did not decode.
    pub fn find_column(&self, aliases: &[&str]) -> Result<Option<usize>, Diagnostic> {
        let names: Vec<String> = self.header.iter().map(|name| normalize_keyword(name)).collect();
        for alias in aliases {
            let mut column_indices = (0..names.len()).filter(|&index| names[index] == *alias);
            match (column_indices.next(), column_indices.next()) {
                (Some(index), None) => return self.check_column_encoding(index).map(|()| Some(index)),
                (Some(index), Some(_)) => return Err(self.build_duplicate_column_error(index)),
                (None, _) => {}
            }
        }
        Ok(None)
    }

    /// Returns the column named `configured_name` in the settings if the table has it, or else searches `aliases`.
    pub fn find_configured_column(
        &self,
        configured_name: Option<&str>,
        aliases: Aliases,
    ) -> Result<Option<usize>, Diagnostic> {
        if let Some(name) = configured_name
            && let Some(column_index) = self.find_column(&[&normalize_keyword(name)])?
        {
            return Ok(Some(column_index));
        }
        self.find_column(aliases)
    }

    /// As [`Self::find_column`], but a missing column is an error, which refers to it as `name`.
    pub fn require_column(&self, name: &'static str, aliases: Aliases) -> Result<usize, Diagnostic> {
        self.find_column(aliases)?.ok_or_else(|| {
            self.build_header_error(TableError::MissingColumn { name, header: self.header.iter().collect() })
        })
    }

    pub fn get_header_line(&self) -> u64 {
        self.grid.get_line(self.header_row_index)
    }

    /// Returns the 1-based number of the line on which the data row starts.
    pub fn get_line(&self, row_index: usize) -> u64 {
        self.grid.get_line(self.data_row_indices[row_index] as usize)
    }

    pub fn build_duplicate_column_error(&self, column_index: usize) -> Diagnostic {
        let error = TableError::DuplicateColumn { name: self.header[column_index].clone() };
        self.locate_error(error, self.header_row_index, Some(column_index))
    }

    /// Returns `error` with the file and line of the header.
    pub fn build_header_error(&self, error: impl Into<Diagnostic>) -> Diagnostic {
        self.locate_error(error, self.header_row_index, None)
    }

    /// Returns `error` with the file and line of a data row.
    pub fn build_row_error(&self, row_index: usize, error: impl Into<Diagnostic>) -> Diagnostic {
        self.locate_error(error, self.data_row_indices[row_index] as usize, None)
    }

    /// Passes a cell to `build_error`, and returns the result with the cell's file, line and column.
    pub fn build_cell_error<E: Into<Diagnostic>>(
        &self,
        row_index: usize,
        column_index: usize,
        build_error: impl FnOnce(CellValue) -> E,
    ) -> Diagnostic {
        let value = self.get_cell(row_index, column_index).to_owned();
        let cell = CellValue { value, column_name: self.header[column_index].clone() };
        let error: Diagnostic = if self.grid.is_undecodable(&cell.value) {
            TableError::UndecodableCell(cell).into()
        } else {
            build_error(cell).into()
        };
        self.locate_error(error, self.data_row_indices[row_index] as usize, Some(column_index))
    }

    fn locate_error(
        &self,
        error: impl Into<Diagnostic>,
        grid_row_index: usize,
        column_index: Option<usize>,
    ) -> Diagnostic {
        self.grid.locate_error(error.into().in_file(&self.file_name), grid_row_index, column_index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_table(text: &str) -> Result<InputTable, Diagnostic> {
        InputTable::read(FileContent::from_text(text), &[&["guide"]])
    }

    #[test]
    fn finds_the_header_and_keeps_line_numbers() {
        for (text, expected_header, expected_line) in [
            ("guide,a,b\r\ng1,1,2\r\n", &["guide", "a", "b"][..], 2),
            ("Title\n\nx;y;z\nguide;a;b\n# comment\ng1;1;2\n", &["guide", "a", "b"], 6),
            ("# comment\n#oligo\ta\tb\ng1\t1\t2\n", &["oligo", "a", "b"], 3),
            ("# guide a b\ng1\t1\t2\n", &["guide", "a", "b"], 2),
            ("# guide a b\ng1 1 2\n", &["guide", "a", "b"], 2),
            ("guide  day 0  day 7\t\t\ng1\t1\t2\n", &["guide", "day 0", "day 7"], 2),
            ("guide a b\ng1\t1\t2\n", &["guide", "a", "b"], 2),
            ("\"a\" \"b c\"\n\"g1\" 1 2\n", &["", "a", "b c"], 2),
            ("guide,\"a\nb\",c\n \"g1\" ,1,2", &["guide", "a\nb", "c"], 3),
        ] {
            let table = read_table(text).unwrap();
            assert_eq!(table.get_header(), expected_header, "{text:?}");
            assert_eq!((table.len(), table.get_line(0)), (1, expected_line), "{text:?}");
            assert_eq!([0, 1, 2].map(|column_index| table.get_cell(0, column_index)), ["g1", "1", "2"], "{text:?}");
        }
    }

    #[test]
    fn rejects_malformed_tables() {
        for (bytes, expected_code, expected_line) in [
            (&b"\n\n"[..], "table::no_header", None),
            (b"guide,a\ng1,1\ng2,1,2\n", "table::row_too_wide", Some(3)),
            (b"guide,a\ng1,1\n\"g2,1\ng3,1\n", "table::unterminated_quote", Some(3)),
            (b"g\0u\0", "table::invalid_encoding", Some(1)),
            (b"\x1f\x8b\x08", "table::corrupt_gzip", None),
            (b"PK\x03\x04", "table::invalid_workbook", None),
        ] {
            let error = InputTable::read(FileContent::new("a.csv", bytes), &[&["guide"]]).unwrap_err();
            assert_eq!((&*error.code, error.line), (expected_code, expected_line));
            assert_eq!(error.file.as_deref(), Some("a.csv"));
        }
    }

    #[test]
    fn finds_columns_by_precedence_and_rejects_duplicates() {
        let table = read_table("Name,Guide ID,a,A\nx,g1,1,2\n").unwrap();
        assert_eq!(table.find_column(&["guideid", "name"]), Ok(Some(1)));
        assert_eq!(table.find_configured_column(Some("NAME"), &["guideid"]), Ok(Some(0)));
        assert_eq!(table.find_configured_column(Some("absent"), &["guideid"]), Ok(Some(1)));
        assert_eq!(table.find_column(&["a"]).unwrap_err().code, "table::duplicate_column");
        assert_eq!(table.require_column("b", &["b"]).unwrap_err().code, "table::missing_column");
    }

    #[test]
    fn identifies_row_numbers() {
        for (text, expected_header, expected_count) in [
            ("guide,a\n1,g1,5\n2,g2,\n3,g3,6\n", ",guide,a", 1),
            (",Unnamed: 0,guide\n0,7,g1\n1,3,g2\n", ",,guide", 2),
            ("...1,guide\n1,g1\n2,g2\n", ",guide", 1),
            ("X,guide\n5,g1\n5,g2\n", "X,guide", 0),
            ("index,a\n1,5\n2,6\n", "index,a", 0),
        ] {
            let table = read_table(text).unwrap();
            assert_eq!(table.get_header().join(","), expected_header);
            assert_eq!(table.count_row_number_columns(), expected_count, "{text}");
        }
    }

    #[test]
    fn undecodable_bytes_are_an_error_only_in_a_column_that_is_used() {
        let content = FileContent::new("a.csv", b"# \xb5\nguide,note,5\xb5M\ng1,,1\ng2,5 \xb5M,2\n");
        let table = InputTable::read(content, &[&["guide"]]).unwrap();
        assert_eq!(table.find_column(&["guide"]), Ok(Some(0)));
        let message = table.find_column(&["note"]).unwrap_err().to_string();
        assert!(message.starts_with("a.csv, line 4, column 2: `5 \u{fffd}M` in column `note` contains"), "{message}");
        assert!(table.check_name_encoding(2).unwrap_err().to_string().starts_with("a.csv, line 2, column 3: "));
        assert_eq!(read_table("guide,a\n\u{fffd},1\n").unwrap().find_column(&["guide"]), Ok(Some(0)));
    }

    #[test]
    fn transposed_table_may_exceed_the_line_limit_and_keeps_cell_locations() {
        let ids: Vec<String> = (0..40_000).map(|index| format!("g{index:030}")).collect();
        let text = format!(",{}\nday0{counts}\nday7{counts}\n", ids.join(","), counts = ",1".repeat(ids.len()));
        let table = InputTable::read_guide_table(FileContent::from_text(&text), &[&["guide"]]).unwrap();
        assert_eq!((table.len(), table.get_header().join(",")), (40_000, ",day0,day7".to_owned()));
        let message = table.build_cell_error(9, 2, TableError::InvalidNumber).to_string();
        assert!(message.starts_with("table.tsv, line 3, column 11: "), "{message}");
    }

    #[test]
    fn reads_a_list_with_or_without_a_header() {
        let read_list = |text| InputTable::read_list(FileContent::from_text(text), &[&["gene"]]).unwrap();
        assert_eq!(read_list("# comment\nsafe harbor\nB\n"), ["safe harbor", "B"]);
        assert_eq!(read_list("rank,Gene\n1,A\n2,\n3,B\n"), ["A", "B"]);
    }
}
