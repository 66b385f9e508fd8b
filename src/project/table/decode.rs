//! Decompresses a file and decodes it to text.

use std::borrow::Cow;
use std::io::Read;

use flate2::read::MultiGzDecoder;

use super::content::FileContent;
use super::error::TableError;
use super::size_limits::{ExpansionBudget, SizeLimitError, check_line_count, check_line_lengths};
use crate::model::{Diagnostic, limits};

pub const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];

/// Text with LF line terminators.
pub struct DecodedText<'a> {
    pub text: Cow<'a, str>,
    /// Whether `text` has U+FFFD in place of bytes that did not decode.
    pub has_errors: bool,
}

/// Returns the text of a file that is not read as a table. Every byte must decode.
pub fn decode_file_text(content: FileContent) -> Result<String, Diagnostic> {
    let DecodedText { text, has_errors } = decode_file_lossily(content)?;
    if has_errors {
        reject_character(&text, char::REPLACEMENT_CHARACTER).map_err(|error| error.in_file(content.name))?;
    }
    Ok(text.into_owned())
}

/// As [`decode_file_text`], for a caller that checks the fields that it uses.
pub fn decode_file_lossily(content: FileContent) -> Result<DecodedText<'static>, Diagnostic> {
    let result = decompress_if_gzipped(content.bytes).and_then(|bytes| {
        let DecodedText { text, has_errors } = decode_text(&bytes)?;
        check_line_lengths(&text, limits::MAX_LINE_BYTES)?;
        Ok(DecodedText { text: text.into_owned().into(), has_errors })
    });
    result.map_err(|error| error.in_file(content.name))
}

/// Returns `bytes`, decompressed if they start with the gzip signature.
pub fn decompress_if_gzipped(bytes: &[u8]) -> Result<Cow<'_, [u8]>, Diagnostic> {
    if !bytes.starts_with(GZIP_MAGIC) {
        return Ok(bytes.into());
    }
    // The first pass only measures the output, so that rejecting an oversized table allocates no memory.
    let mut budget = ExpansionBudget::new(bytes.len());
    let size = budget.measure_output(MultiGzDecoder::new(bytes)).map_err(TableError::CorruptGzip)?;
    budget.add_bytes(size)?;
    let mut output = Vec::new();
    output.try_reserve_exact(size as usize).map_err(|_| SizeLimitError::OutOfMemory { requested_bytes: size })?;
    MultiGzDecoder::new(bytes).read_to_end(&mut output).map_err(TableError::CorruptGzip)?;
    Ok(output.into())
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark, and converts every line terminator to LF.
pub fn decode_text(bytes: &[u8]) -> Result<DecodedText<'_>, Diagnostic> {
    check_line_count(bytes)?;
    let (mut text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    // NUL is valid UTF-8, but indicates binary data or UTF-16 without a byte-order mark.
    reject_character(&text, '\0')?;
    Ok(DecodedText { text, has_errors })
}

/// Returns an encoding error at the first line of `text` that contains `character`.
fn reject_character(text: &str, character: char) -> Result<(), Diagnostic> {
    let Some(offset) = text.find(character) else { return Ok(()) };
    Err(Diagnostic::from(TableError::InvalidEncoding).at_line(text[..offset].matches('\n').count() as u64 + 1))
}
