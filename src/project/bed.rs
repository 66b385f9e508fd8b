//! Parses BED files, converting their 0-based, half-open intervals to 1-based, inclusive ones.

use super::table::{CellValue, DecodedText, FileContent, TableError, decode_file_lossily};
use crate::model::text::{format_count, quote_value};
use crate::model::{Diagnostic, Feature, Track, normalize_chromosome};

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
enum BedError {
    #[error("this row has {}, but BED requires a chromosome, a start and an end", format_count(*.field_count, "field"))]
    #[diagnostic(code(bed::too_few_fields), help("Separate the fields with tabs"))]
    TooFewFields { field_count: usize },

    #[error("{} is not a valid position", quote_value(.value))]
    #[diagnostic(code(bed::invalid_coordinate), help("Provide an integer from 0 to 4,294,967,294"))]
    InvalidCoordinate { value: String },

    #[error("the end, {end}, is less than the start, {start}")]
    #[diagnostic(code(bed::reversed_interval), help("Swap them"))]
    ReversedInterval { start: u32, end: u32 },
}

/// Parses a BED file for display. The track is named after the file, without its directory and extensions.
pub fn read_track(content: FileContent) -> Result<Track, Diagnostic> {
    parse_track(content, &decode_file_lossily(content)?.text, false)
}

/// Parses a BED file that defines the elements. A name that different intervals share gets each one's coordinates.
pub fn read_elements(content: FileContent) -> Result<Track, Diagnostic> {
    let DecodedText { text, has_errors } = decode_file_lossily(content)?;
    let mut track = parse_track(content, &text, has_errors)?;
    let (mut first_interval_by_name, mut shared_names) = (foldhash::HashMap::default(), foldhash::HashSet::default());
    for feature in &track.features {
        let interval = (normalize_chromosome(&feature.chromosome), feature.start, feature.end);
        if *first_interval_by_name.entry(&feature.name).or_insert_with(|| interval.clone()) != interval {
            shared_names.insert(feature.name.clone());
        }
    }
    for feature in track.features.iter_mut().filter(|feature| shared_names.contains(&feature.name)) {
        feature.name = format!("{}@{}:{}-{}", feature.name, feature.chromosome, feature.start - 1, feature.end);
    }
    Ok(track)
}

/// With `rejects_replacements`, U+FFFD in one of the first four fields is an error.
fn parse_track(content: FileContent, text: &str, rejects_replacements: bool) -> Result<Track, Diagnostic> {
    let mut features = Vec::new();
    for (line, row) in (1..).zip(text.lines()) {
        let first_word = row.split_whitespace().next();
        if first_word.is_none_or(|word| word.starts_with('#') || word == "track" || word == "browser") {
            continue;
        }
        // BED allows any white space as the separator. In a row with tabs, a name may contain spaces.
        let fields: Vec<&str> =
            if row.contains('\t') { row.split('\t').collect() } else { row.split_whitespace().collect() };
        let fields: Vec<&str> = fields.into_iter().map(|field| field.trim().trim_matches('"')).collect();
        let is_header =
            features.is_empty() && fields.get(1).is_some_and(|field| field.to_lowercase().ends_with("start"));
        if !is_header {
            let is_undecodable = |field: &&str| rejects_replacements && field.contains(char::REPLACEMENT_CHARACTER);
            if let Some(index) = fields.iter().take(4).position(is_undecodable) {
                let cell = CellValue { value: fields[index].to_owned(), column_name: String::new() };
                let error = Diagnostic::from(TableError::UndecodableCell(cell));
                return Err(error.in_file(content.name).at_line(line).at_column(index + 1));
            }
            let feature = parse_feature(&fields);
            features.push(feature.map_err(|error| Diagnostic::from(error).in_file(content.name).at_line(line))?);
        }
    }
    let file_name = content.name.rsplit('/').next().unwrap_or_default();
    let name = file_name.trim_end_matches(".gz").rsplit_once('.').map_or(file_name, |(stem, _)| stem);
    Ok(Track { name: name.to_owned(), features })
}

fn parse_feature(fields: &[&str]) -> Result<Feature, BedError> {
    let [chromosome, start, end, optional_fields @ ..] = fields else {
        return Err(BedError::TooFewFields { field_count: fields.len() });
    };
    let (start, end) = (parse_coordinate(start)?, parse_coordinate(end)?);
    if end < start {
        return Err(BedError::ReversedInterval { start, end });
    }
    let name = match optional_fields.first() {
        None | Some(&("" | ".")) => format!("{chromosome}:{start}-{end}"),
        Some(&name) => name.to_owned(),
    };
    Ok(Feature { name, chromosome: (*chromosome).to_owned(), start: start + 1, end })
}

/// Accepts `1e+05`, which R writes, and `100,000`, which genome browsers display.
fn parse_coordinate(field: &str) -> Result<u32, BedError> {
    match field.replace(',', "").parse::<f64>() {
        Ok(value) if value.fract() == 0.0 && (0.0..f64::from(u32::MAX)).contains(&value) => Ok(value as u32),
        _ => Err(BedError::InvalidCoordinate { value: field.to_owned() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_intervals_and_skips_headers() {
        let text =
            "track name=x\n# comment\nchrom\tchromStart\tchromEnd\nchr1\t0\t1e+02\tan enhancer\n2 1,000 2,000 .\n";
        let track = read_track(FileContent::new("data/peaks.bed.gz", text.as_bytes())).unwrap();
        let features: Vec<_> =
            track.features.iter().map(|feature| (&*feature.name, feature.start, feature.end)).collect();
        assert_eq!(track.name, "peaks");
        assert_eq!(features, [("an enhancer", 1, 100), ("2:1000-2000", 1001, 2000)]);
    }

    #[test]
    fn elements_with_one_name_are_separate_unless_their_intervals_are_equal() {
        let text = "chr1 0 5 peak\nchr1 10 15 peak\nchr2 0 5 E1\n2 0 5 E1\n";
        let features = read_elements(FileContent::from_text(text)).unwrap().features;
        let names = Vec::from_iter(features.iter().map(|feature| &feature.name));
        assert_eq!(names, ["peak@chr1:0-5", "peak@chr1:10-15", "E1", "E1"]);
    }

    #[test]
    fn undecodable_name_is_an_error_only_for_an_element() {
        let content = FileContent::new("a.bed", b"1 0 5 E1 \xb5\n1 5 9 5\x92UTR\n");
        assert_eq!(read_track(content).unwrap().features[1].name, "5\u{fffd}UTR");
        assert!(read_elements(content).unwrap_err().to_string().starts_with("a.bed, line 2, column 4: "));
    }

    #[test]
    fn rejects_invalid_rows() {
        assert_eq!(parse_feature(&["chr1", "5"]), Err(BedError::TooFewFields { field_count: 2 }));
        assert_eq!(parse_feature(&["chr1", "9", "3"]), Err(BedError::ReversedInterval { start: 9, end: 3 }));
        for value in ["-1", "1.5", "x", "4294967295"] {
            assert_eq!(parse_feature(&["chr1", "0", value]), Err(BedError::InvalidCoordinate { value: value.into() }));
        }
        assert_eq!(read_track(FileContent::from_text("1\t0\t5\n\n1\t9\t3\n")).unwrap_err().line, Some(3));
    }
}
