//! Parses both versions of Illumina's `SampleSheet.csv`.

use crate::model::Diagnostic;
use crate::model::limits::MAX_SHEET_ROWS;
use crate::model::text::{normalize_keyword, quote_value};
use crate::project::barcodes::parse_barcodes;
use crate::project::sample_sheet::SampleSheet;
use crate::project::table::{FileContent, decode_file_lossily};

/// The names of the sections, after `normalize_keyword`, in versions 1 and 2.
const DATA_SECTIONS: [&str; 2] = ["data", "bclconvertdata"];
const SETTINGS_SECTIONS: [&str; 2] = ["settings", "bclconvertsettings"];
const DEFAULT_INDEX_MISMATCHES: u8 = 1;
const MAX_INDEX_MISMATCHES: u8 = 2;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SheetError {
    #[error("it is not valid CSV: {0}")]
    #[diagnostic(code(sample_sheet::invalid_csv), help("Save the sheet as comma-separated text"))]
    InvalidCsv(csv::Error),
    #[error("unterminated quoted field")]
    #[diagnostic(code(sample_sheet::unterminated_quote), help("Add the closing `\"` or remove the opening one"))]
    UnterminatedQuote,
    #[error("the header of the data section has no `Sample_ID` column")]
    #[diagnostic(code(sample_sheet::missing_column), help("Add the column, and separate columns with commas"))]
    MissingIdColumn,
    #[error("`{name}` is {} (expected {expected})", quote_value(value))]
    #[diagnostic(code(sample_sheet::invalid_value), help("Correct the value"))]
    InvalidValue { name: &'static str, value: String, expected: &'static str },
    #[error("it has more than {MAX_SHEET_ROWS} samples")]
    #[diagnostic(code(sample_sheet::too_large), help("Keep only the rows of this project's lanes"))]
    TooManyRows,
}

/// One row of the data section, with the settings that apply to it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SheetRow {
    pub line: u64,
    pub sample_id: String,
    /// May be empty.
    pub sample_name: String,
    /// Empty means every lane.
    pub lanes: Vec<u8>,
    /// In upper case. Either may be empty.
    pub indexes: [String; 2],
    /// Empty if it is not set.
    pub override_cycles: String,
    pub max_index_mismatches: [u8; 2],
}

impl SheetRow {
    /// Returns a row that covers every lane, with the default settings.
    pub fn new(sample_id: &str, indexes: [String; 2]) -> Self {
        let max_index_mismatches = [DEFAULT_INDEX_MISMATCHES; 2];
        Self { sample_id: sample_id.to_owned(), indexes, max_index_mismatches, ..Self::default() }
    }
}

/// The samples of a `SampleSheet.csv`.
#[derive(Debug, Default)]
pub struct IlluminaSheet {
    pub file: String,
    pub rows: Vec<SheetRow>,
}

impl IlluminaSheet {
    /// Returns the barcodes of the `samples` table, for the samples that name no read file. Returns `None` if none of
    /// those has a valid barcode, as in a column of row numbers.
    pub fn from_sample_table(table: &SampleSheet) -> Result<Option<Self>, Diagnostic> {
        let table_rows = || table.rows.iter().filter(|row| row.fastq_patterns.is_empty() && !row.barcodes.is_empty());
        if table_rows().all(|row| parse_barcodes(row).is_err()) {
            return Ok(None);
        }
        let mut rows = Vec::new();
        for row in table_rows() {
            for barcode in parse_barcodes(row).map_err(|error| table.build_row_error(row, error))? {
                let indexes = [barcode.index, barcode.index2.unwrap_or_default()];
                rows.push(SheetRow { line: row.line, ..SheetRow::new(&row.name, indexes) });
            }
        }
        Ok(Some(Self { file: table.file.clone(), rows }))
    }
}

/// The line number and the trimmed cells of a row.
type Record = (u64, Vec<String>);

/// Parses the sheet. One that has no data section has no rows.
pub fn read_illumina_sheet(content: FileContent) -> Result<IlluminaSheet, Diagnostic> {
    let text = decode_file_lossily(content)?.text;
    let rows = parse_rows(&text).map_err(|error| error.in_file(content.name))?;
    Ok(IlluminaSheet { file: content.name.to_owned(), rows })
}

/// Returns the non-empty records of the settings section and of the data section.
fn split_sections(text: &str) -> Result<[Vec<Record>; 2], Diagnostic> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder.has_headers(false).flexible(true).trim(csv::Trim::All).from_reader(text.as_bytes());
    let [mut settings, mut data] = [Vec::new(), Vec::new()];
    // A sheet without sections is a data section.
    let mut section = None;
    for record in reader.into_records() {
        let record = record.map_err(SheetError::InvalidCsv)?;
        // The position of a record precedes the blank lines before it.
        let (line, start) = record.position().map_or_default(|position| (position.line(), position.byte() as usize));
        let line = line + text.bytes().skip(start).take_while(|&byte| byte == b'\n').count() as u64;
        if record.iter().any(|cell| cell.contains('\n')) {
            return Err(Diagnostic::from(SheetError::UnterminatedQuote).at_line(line));
        }
        if let Some(name) = record.get(0).and_then(|cell| cell.strip_circumfix('[', ']')) {
            let name = normalize_keyword(name);
            if section.is_none() || DATA_SECTIONS.contains(&name.as_str()) {
                data.clear();
            }
            section = Some(name);
        } else if record.iter().any(|cell| !cell.is_empty()) {
            let records = match section.as_deref() {
                Some(name) if SETTINGS_SECTIONS.contains(&name) => &mut settings,
                Some(name) if !DATA_SECTIONS.contains(&name) => continue,
                _ => &mut data,
            };
            if records.len() > MAX_SHEET_ROWS {
                return Err(SheetError::TooManyRows.into());
            }
            records.push((line, record.iter().map(str::to_owned).collect()));
        }
    }
    Ok([settings, data])
}

fn parse_rows(text: &str) -> Result<Vec<SheetRow>, Diagnostic> {
    let [settings, data] = split_sections(text)?;
    let Some(((header_line, header), records)) = data.split_first() else { return Ok(Vec::new()) };
    let column_by_name: foldhash::HashMap<String, usize> =
        header.iter().map(|name| normalize_keyword(name)).zip(0..).collect();
    if !column_by_name.contains_key("sampleid") {
        return Err(Diagnostic::from(SheetError::MissingIdColumn).at_line(*header_line));
    }
    let setting_by_name: foldhash::HashMap<String, (u64, &str)> = settings
        .iter()
        .filter_map(|(line, cells)| Some((normalize_keyword(&cells[0]), (*line, cells.get(1)?.as_str()))))
        .collect();
    let parse_record = |(line, cells): &Record| {
        parse_row(*line, &|name| {
            let key = normalize_keyword(name);
            let cell = column_by_name.get(&key).and_then(|&index| cells.get(index)).filter(|cell| !cell.is_empty());
            cell.map(|cell| (*line, cell.as_str())).or(setting_by_name.get(&key).copied()).unwrap_or((*line, ""))
        })
    };
    records.iter().map(parse_record).collect()
}

/// `get_field` returns the line and the value of a column or, if the cell is empty, of the setting with that name.
fn parse_row<'a>(line: u64, get_field: &dyn Fn(&str) -> (u64, &'a str)) -> Result<SheetRow, Diagnostic> {
    let build_error = |name: &'static str, expected: &'static str| {
        let (line, value) = get_field(name);
        Diagnostic::from(SheetError::InvalidValue { name, value: value.to_owned(), expected }).at_line(line)
    };
    let get_value = |name| get_field(name).1;
    let parse_index = |name| {
        // A trailing run of N stands for unused or UMI cycles, and BCL Convert writes `na` for no index.
        let index = get_value(name).to_ascii_uppercase();
        let index = if index == "NA" { "" } else { index.trim_end_matches('N') };
        let is_valid = index.bytes().all(|base| b"ACGT".contains(&base));
        is_valid.then(|| index.to_owned()).ok_or_else(|| build_error(name, "a sequence of A, C, G and T"))
    };
    let parse_mismatches = |name| match get_value(name) {
        "" | "na" | "NA" => Ok(DEFAULT_INDEX_MISMATCHES),
        value => {
            let count = value.parse().ok().filter(|&count| count <= MAX_INDEX_MISMATCHES);
            count.ok_or_else(|| build_error(name, "0, 1 or 2"))
        }
    };
    let parse_lane = |lane: &str| lane.parse().map_err(|_| build_error("Lane", "a lane number"));
    let lanes = get_value("Lane").split([',', ';', '+', ' ']).filter(|lane| !lane.is_empty());
    let sample_id = [get_value("Sample_ID"), get_value("Sample_Name")].into_iter().find(|name| !name.is_empty());
    Ok(SheetRow {
        line,
        sample_id: sample_id.ok_or_else(|| build_error("Sample_ID", "a name"))?.to_owned(),
        sample_name: get_value("Sample_Name").to_owned(),
        lanes: lanes.map(parse_lane).collect::<Result<_, _>>()?,
        indexes: [parse_index("Index")?, parse_index("Index2")?],
        override_cycles: get_value("OverrideCycles").to_owned(),
        max_index_mismatches: [
            parse_mismatches("BarcodeMismatchesIndex1")?,
            parse_mismatches("BarcodeMismatchesIndex2")?,
        ],
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_version_1() {
        let text = "[Header],,\nDate,today,\n,,\n[Reads]\n75\n\n[data],,\nLane,Sample_ID,Sample_Name,index\n\n2,1,low,acgtNN,\n";
        let expected = SheetRow {
            line: 10,
            sample_name: "low".to_owned(),
            lanes: vec![2],
            ..SheetRow::new("1", ["ACGT".to_owned(), String::new()])
        };
        assert_eq!(parse_rows(text).unwrap(), [expected]);
        assert_eq!(parse_rows("[Header]\nDate,today\n").unwrap(), []);
        assert_eq!(parse_rows("Sample_ID,index\na,AC\n").unwrap()[0].indexes[0], "AC");
    }

    #[test]
    fn version_2_columns_override_settings() {
        let text = "[Header]\nFileFormatVersion,2\n[BCLConvert_Settings]\nOverrideCycles,Y75;I8N2;I8N2\n\
                    BarcodeMismatchesIndex2,0\n[BCLConvert_Data]\nSample_ID,Index,Index2,OverrideCycles\n\
                    a,AA,CC,\nb,GG,na,Y75;I10;N10\n[Cloud_Data]\nSample_ID,ProjectName\nc,p\n";
        let rows = parse_rows(text).unwrap();
        let values: Vec<_> = rows.iter().map(|row| (&*row.override_cycles, &*row.indexes[1])).collect();
        assert_eq!(values, [("Y75;I8N2;I8N2", "CC"), ("Y75;I10;N10", "")]);
        assert_eq!(rows[0].max_index_mismatches, [1, 0]);
    }

    #[test]
    fn errors_name_the_line() {
        for (text, expected_code, expected_line) in [
            ("[Data]\nSample_ID;index\na;AC\n", "sample_sheet::missing_column", 2),
            ("[Data]\nSample_ID,index\na,SI-TT-A1\n", "sample_sheet::invalid_value", 3),
            ("[Data]\nSample_ID,index\n,AC\n", "sample_sheet::invalid_value", 3),
            ("[Data]\nSample_ID,Lane\na,x\n", "sample_sheet::invalid_value", 3),
            ("[Settings]\nBarcodeMismatchesIndex1,3\n[Data]\nSample_ID\na\n", "sample_sheet::invalid_value", 2),
            ("[Data]\nSample_ID,index\n\"a,AC\nb,GT\n", "sample_sheet::unterminated_quote", 3),
        ] {
            let error = parse_rows(text).unwrap_err();
            assert_eq!((error.code.as_str(), error.line), (expected_code, Some(expected_line)), "{text}");
        }
    }
}
