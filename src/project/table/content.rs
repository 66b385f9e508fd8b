//! The input of every parser.

/// The name and the bytes of an input file.
#[derive(Debug, Clone, Copy)]
pub struct FileContent<'a> {
    /// The path that diagnostics show.
    pub name: &'a str,
    /// The content as stored, which may be compressed.
    pub bytes: &'a [u8],
    /// The sheet to read if the file is a workbook. With `None`, it is inferred.
    pub sheet_name: Option<&'a str>,
}

impl<'a> FileContent<'a> {
    /// Returns the content with no sheet selected.
    pub fn new(name: &'a str, bytes: &'a [u8]) -> Self {
        Self { name, bytes, sheet_name: None }
    }

    /// Returns `text` as the content of `table.tsv`.
    #[cfg(test)]
    pub fn from_text(text: &'a str) -> Self {
        Self::new("table.tsv", text.as_bytes())
    }
}
