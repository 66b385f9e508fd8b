//! Parses and validates `guidewatch.toml`, and locates diagnostics in it.

use std::sync::Arc;

use toml::de::DeTable;

use super::input_files::SETTINGS_FILE;
use super::table::{FileContent, decode_file_text};
use crate::model::settings::{RangeViolation, SettingKey};
use crate::model::{Diagnostic, Settings};

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SettingsError {
    /// A syntax error, an unknown key or a value of the wrong type.
    #[error("{message}")]
    #[diagnostic(code(settings::invalid_toml), help("Correct or remove the line; docs/settings.md lists the keys"))]
    InvalidToml { message: String },

    #[error("`{}` under [{}] must be {}", .0.key, .0.table, .0.expected)]
    #[diagnostic(code(settings::out_of_range), help("Correct or remove the line"))]
    OutOfRange(RangeViolation),
}

/// The parsed settings, with the text in which a diagnostic is located.
#[derive(Debug)]
pub struct SettingsFile {
    pub settings: Arc<Settings>,
    name: String,
    text: String,
}

impl SettingsFile {
    /// Parses the settings. An error has the line and column that the TOML parser reports for its key or value.
    pub fn parse_content(content: FileContent) -> Result<Self, Diagnostic> {
        let text = decode_file_text(content)?;
        let settings = toml::from_str(&text).map_err(|error| {
            let message = error.message().trim().replace('\n', ", ");
            let diagnostic = Diagnostic::from(SettingsError::InvalidToml { message }).in_file(content.name);
            match error.span() {
                Some(span) => set_position(diagnostic, &text, span.start),
                None => diagnostic,
            }
        })?;
        let file = Self { settings: Arc::new(settings), name: content.name.to_owned(), text };
        let Some(violation) = file.settings.find_range_violation() else { return Ok(file) };
        let error = Diagnostic::from(SettingsError::OutOfRange(violation)).in_file(content.name);
        Err(file.locate_diagnostic(&error.with_setting(SettingKey::new(violation.table, violation.key))))
    }

    /// Returns `diagnostic` at the line and column of its `setting`, or unchanged if this file has no such key. If it
    /// names another file, that name moves into the message.
    pub fn locate_diagnostic(&self, diagnostic: &Diagnostic) -> Diagnostic {
        let mut located = diagnostic.clone();
        let Some(offset) = diagnostic.setting.as_deref().and_then(|key| self.find_key_offset(key)) else {
            return located;
        };
        if let Some(file) =
            located.file.replace(self.name.clone()).filter(|file| *file != self.name && file != SETTINGS_FILE)
        {
            located.message = format!("{file}: {}", located.message);
        }
        set_position(located, &self.text, offset)
    }

    /// Returns the byte offset of `key` in `text`.
    fn find_key_offset(&self, key: &SettingKey) -> Option<usize> {
        let document = DeTable::parse(&self.text).ok()?;
        let mut table = document.get_ref();
        for name in key.table.split('.') {
            table = table.get(name)?.get_ref().as_table()?;
        }
        let (spanned_key, _) =
            table.get_key_value(key.name.as_str()).or_else(|| table.get_key_value(key.get_alias()?))?;
        Some(spanned_key.span().start)
    }
}

/// Parses the settings, for a caller that locates no later diagnostic.
pub fn read_settings(content: FileContent) -> Result<Settings, Diagnostic> {
    SettingsFile::parse_content(content).map(|file| Arc::unwrap_or_clone(file.settings))
}

/// Sets the line and column of `diagnostic` to those of `byte_offset` in `text`.
fn set_position(diagnostic: Diagnostic, text: &str, byte_offset: usize) -> Diagnostic {
    let Some(preceding_text) = text.get(..byte_offset) else { return diagnostic };
    let line = preceding_text.matches('\n').count() as u64 + 1;
    let column = preceding_text.chars().rev().take_while(|&character| character != '\n').count() + 1;
    diagnostic.at_line(line).at_column(column)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_error_at(text: &str, expected_code: &str, line: u64, column: u32) {
        let error = read_settings(FileContent::from_text(text)).unwrap_err();
        assert_eq!(error.code, expected_code, "{text}");
        assert_eq!((error.line, error.column.map(u32::from)), (Some(line), Some(column)), "{text}");
    }

    #[test]
    fn range_error_is_located_at_its_key_and_not_at_an_earlier_substring() {
        for (text, line, column) in [
            ("[maude]\nreplicate_fdr = 0.01\n[hits]\nfdr = 0.9\n", 4, 1),
            ("# the window size\r\n[maude]\r\n  window = 0\r\n", 3, 3),
            ("[contrasts]\nrounds = 'a'\n[mle]\npermutation.rounds = 0\n", 4, 13),
            ("mle = { cell_line = 'µ', permutation = { 'max_guides' = 0 } }", 1, 42),
            ("# expression\n[maude.expression]\nmean = 1\nsd = 0\nwild_type = 1\nnull = 0\n", 2, 8),
        ] {
            assert_error_at(text, "settings::out_of_range", line, column);
        }
    }

    #[test]
    fn every_other_range_is_checked_under_its_own_key() {
        for (table, entry) in [
            ("reads", "mismatches = 2"),
            ("reads", "mate = 3"),
            ("reads", "before = 'ACG'"),
            ("reads", "after = 'ACGN'"),
            ("maude", "pseudocount = nan"),
            ("maude", "limits = [1, 4]"),
            ("maude", "min_guides = 0"),
            ("maude", "replicate_fdr = 1"),
        ] {
            assert_error_at(&format!("# {entry}\n[{table}]\n{entry}"), "settings::out_of_range", 3, 1);
        }
    }

    #[test]
    fn unknown_keys_and_wrong_types_are_located() {
        assert_error_at("\n[maude]\nwindw = 1\n", "settings::invalid_toml", 3, 1);
        assert_error_at("[hits]\nfdr = 'low'\n", "settings::invalid_toml", 2, 7);
    }

    #[test]
    fn omitted_keys_have_their_defaults() {
        assert_eq!(read_settings(FileContent::from_text("\u{feff}[maude]\n")), Ok(Settings::default()));
    }
}
