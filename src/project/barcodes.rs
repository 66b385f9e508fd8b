//! Parses and validates the barcodes of the `samples` table.

use super::sample_sheet::{SampleRow, SampleSheet};
use crate::model::text::quote_value;
use crate::model::{Barcode, Diagnostic, PoolBarcodes, SampleBarcode};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum BarcodeError {
    #[error("{} is not a barcode", quote_value(.0))]
    #[diagnostic(
        code(samples::invalid_barcode),
        help(
            "Give {} to {} of the letters A, C, G and T, with a second index in `index2` or after `+`",
            Barcode::LENGTH_RANGE.start(),
            Barcode::LENGTH_RANGE.end()
        )
    )]
    Invalid(String),
    #[error("sample {} is in a pool, but has no barcode", quote_value(.0))]
    #[diagnostic(code(samples::missing_barcode), help("Fill in its `barcode`, or give it a file of its own"))]
    Missing(String),
    #[error("barcode {barcode} also belongs to sample {} in line {other_line}", quote_value(other_sample))]
    #[diagnostic(
        code(samples::duplicate_barcode),
        help("Correct one of the two. If the samples are in different pools, name each one's files under `fastq`")
    )]
    Duplicate { barcode: Barcode, other_sample: String, other_line: u64 },
}

/// Returns the barcodes of `row`. The `barcode` cell may list several, separated by `,` or `;`.
pub fn parse_barcodes(row: &SampleRow) -> Result<Vec<Barcode>, Diagnostic> {
    let validate_index = |text: &str| {
        let bases = text.trim().to_ascii_uppercase();
        if Barcode::is_valid_index(&bases) { Ok(bases) } else { Err(BarcodeError::Invalid(text.to_owned())) }
    };
    let parse_item = |item: &String| {
        let (index, index2) = match (&row.index2, item.split_once(['+', '-'])) {
            (None, Some((index, index2))) => (index, Some(index2)),
            (index2, _) => (item.as_str(), index2.as_deref()),
        };
        Ok(Barcode { index: validate_index(index)?, index2: index2.map(validate_index).transpose()? })
    };
    row.barcodes.iter().map(parse_item).collect::<Result<_, BarcodeError>>().map_err(Diagnostic::from)
}

/// Returns the barcodes of the pool whose samples are `rows` of `sheet`.
pub fn build_pool_barcodes(sheet: &SampleSheet, rows: &[&SampleRow]) -> Result<PoolBarcodes, Diagnostic> {
    let mut row_by_barcode = indexmap::IndexMap::new();
    for &row in rows {
        if rows.iter().all(|other| other.name != row.name || other.barcodes.is_empty()) {
            return Err(sheet.build_row_error(row, BarcodeError::Missing(row.name.clone())));
        }
        for barcode in parse_barcodes(row).map_err(|error| sheet.build_row_error(row, error))? {
            let other = *row_by_barcode.entry(barcode.clone()).or_insert(row);
            if other.name != row.name {
                let (other_sample, other_line) = (other.name.clone(), other.line);
                return Err(sheet.build_row_error(row, BarcodeError::Duplicate { barcode, other_sample, other_line }));
            }
        }
    }
    let build_entry = |(barcode, row): (Barcode, &SampleRow)| SampleBarcode { sample_name: row.name.clone(), barcode };
    Ok(PoolBarcodes::new(row_by_barcode.into_iter().map(build_entry).collect()))
}
