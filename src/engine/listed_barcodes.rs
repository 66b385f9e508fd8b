//! Finds the barcodes of samples that another program demultiplexed, with which unknown indexes are compared.

use crate::model::{Barcode, SampleBarcode, SampleReads};
use crate::project::barcodes::parse_barcodes;
use crate::project::illumina::IlluminaSheet;
use crate::project::sample_sheet::SampleSheet;

/// Returns `None` unless `index` is valid. An invalid `index2` is omitted.
fn build_entry(sample_name: &str, index: &str, index2: &str) -> Option<SampleBarcode> {
    let [index, index2] =
        [index, index2].map(|bases| Some(bases.to_ascii_uppercase()).filter(|bases| Barcode::is_valid_index(bases)));
    Some(SampleBarcode { sample_name: sample_name.to_owned(), barcode: Barcode { index: index?, index2 } })
}

/// Returns the valid barcodes in the `samples` table.
pub fn list_table_barcodes(sheet: &SampleSheet) -> Vec<SampleBarcode> {
    let mut entries = Vec::new();
    for row in &sheet.rows {
        let barcodes = parse_barcodes(row).unwrap_or_default();
        entries.extend(barcodes.into_iter().map(|barcode| SampleBarcode { sample_name: row.name.clone(), barcode }));
    }
    entries
}

/// Returns the barcodes in a `SampleSheet.csv`. Converters name files after either `Sample_Name` or `Sample_ID`.
pub fn list_illumina_barcodes(sheet: &IlluminaSheet, reads: &[SampleReads]) -> Vec<SampleBarcode> {
    let entries = sheet.rows.iter().filter_map(|row| {
        let is_named = reads.iter().any(|reads| reads.sample_name == row.sample_name);
        build_entry(if is_named { &row.sample_name } else { &row.sample_id }, &row.indexes[0], &row.indexes[1])
    });
    Vec::from_iter(entries.collect::<indexmap::IndexSet<_>>())
}
