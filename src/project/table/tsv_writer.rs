//! Encodes rows as tab-separated text.

/// Returns `rows` as tab-separated text. A cell is quoted if it contains a tab, a quotation mark or a line terminator.
#[allow(clippy::missing_panics_doc, reason = "writing to a `Vec` cannot fail")]
pub fn encode_tsv<Row: IntoIterator<Item: AsRef<[u8]>>>(rows: impl IntoIterator<Item = Row>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').flexible(true).from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).expect("writing to a `Vec` cannot fail");
    }
    writer.into_inner().unwrap_or_default()
}
