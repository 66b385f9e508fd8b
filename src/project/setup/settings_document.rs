//! Edits `guidewatch.toml`, keeping its comments, its order and its line endings.

use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

use super::error::SetupEditError;
use crate::model::Diagnostic;
use crate::project::table::{FileContent, decode_file_text};

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// The table, the key and its alternative spelling. A file that has both spellings is invalid.
const KEY_ALIASES: [(&str, &str, &str); 2] = [("columns", "element", "gene"), ("controls", "genes", "elements")];

/// A settings file with its formatting.
pub struct SettingsDocument {
    document: DocumentMut,
    has_byte_order_mark: bool,
    has_crlf: bool,
}

impl SettingsDocument {
    pub fn read_content(content: FileContent) -> Result<Self, Diagnostic> {
        let text = decode_file_text(content)?;
        Ok(Self {
            document: text.parse().map_err(SetupEditError::InvalidToml)?,
            has_byte_order_mark: content.bytes.starts_with(BYTE_ORDER_MARK.as_bytes()),
            has_crlf: content.bytes.contains(&b'\r'),
        })
    }

    /// Returns the document in UTF-8, which TOML requires.
    pub fn encode_bytes(&self) -> Vec<u8> {
        let mut text = self.document.to_string();
        if self.has_crlf {
            text = text.replace('\n', "\r\n");
        }
        [if self.has_byte_order_mark { BYTE_ORDER_MARK } else { "" }, &text].concat().into_bytes()
    }

    pub fn contains_table(&self, table: &str) -> bool {
        self.document.contains_key(table)
    }

    /// Returns `table`, which is appended below the final comments if it is missing.
    pub fn ensure_table(&mut self, table: &'static str) -> Result<&mut dyn TableLike, Diagnostic> {
        let trailing_text = self.document.trailing().as_str().unwrap_or_default().trim_end();
        // Those comments may be disabled keys of the last table, or the heading of the file.
        if !trailing_text.is_empty() && !self.contains_table(table) {
            let mut new_table = Table::new();
            new_table.decor_mut().set_prefix(format!("{trailing_text}\n\n"));
            self.document.set_trailing("");
            self.document.insert(table, Item::Table(new_table));
        }
        let item = self.document.entry(table).or_insert_with(|| Item::Table(Table::new()));
        // A table that only has subtables, as `[mle.permutation]` implies, needs a header of its own.
        if let Some(table) = item.as_table_mut() {
            table.set_implicit(false);
        }
        item.as_table_like_mut().ok_or_else(|| SetupEditError::NotATable { table }.into())
    }

    /// Returns the spelling of `key` that the document uses.
    fn resolve_key<'a>(&self, table: &str, key: &'a str) -> &'a str {
        let alias = KEY_ALIASES.iter().find(|entry| (entry.0, entry.1) == (table, key)).map(|entry| entry.2);
        alias.filter(|alias| self.document.get(table).is_some_and(|item| item.get(alias).is_some())).unwrap_or(key)
    }

    /// Sets `key` to `value`. The comments around an existing value are kept.
    pub fn set_value(&mut self, table: &'static str, key: &str, value: impl Into<Value>) -> Result<(), Diagnostic> {
        let (key, mut value) = (self.resolve_key(table, key), value.into());
        let entries = self.ensure_table(table)?;
        if let Some(previous) = entries.get_mut(key).and_then(Item::as_value_mut) {
            *value.decor_mut() = previous.decor().clone();
            *previous = value;
        } else {
            entries.insert(key, Item::Value(value));
        }
        Ok(())
    }

    /// Sets `key` to a list of `values`. The elements that an existing list has in common keep their comments.
    pub fn set_list(&mut self, table: &'static str, key: &str, values: &[String]) -> Result<(), Diagnostic> {
        let previous = self.document.get(table).and_then(|item| item.get(self.resolve_key(table, key))?.as_array());
        let mut array: Array = previous.cloned().unwrap_or_default();
        array.retain(|element| values.iter().any(|value| element.as_str() == Some(value)));
        for value in values {
            if !array.iter().any(|element| element.as_str() == Some(value)) {
                array.push(value);
            }
        }
        self.set_value(table, key, array)
    }

    /// Removes `key`. Its comments move above the table's header or, without one, to the end of the file.
    pub fn remove_key(&mut self, table: &str, key: &str) {
        let key = self.resolve_key(table, key);
        let Some(item) = self.document.get_mut(table) else { return };
        let Some(entries) = item.as_table_like_mut() else { return };
        let leading_text = entries.key(key).map_or_default(|key| get_prefix(key.leaf_decor()).to_owned());
        let Some(Item::Value(value)) = entries.remove(key) else { return };
        let trailing_text = value.decor().suffix().and_then(RawString::as_str).unwrap_or_default();
        let lines = leading_text.lines().chain(trailing_text.lines()).map(str::trim);
        let comments: String = lines.filter(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect();
        match item.as_table_mut().filter(|table| !table.is_dotted()) {
            _ if comments.is_empty() => {}
            Some(table) => {
                let prefix = [get_prefix(table.decor()), &comments].concat();
                table.decor_mut().set_prefix(prefix);
            }
            None => {
                let trailing = [&comments, self.document.trailing().as_str().unwrap_or_default()].concat();
                self.document.set_trailing(trailing);
            }
        }
    }
}

fn get_prefix(decor: &Decor) -> &str {
    decor.prefix().and_then(RawString::as_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit_text(text: &str, edit: impl FnOnce(&mut SettingsDocument)) -> String {
        let mut document = SettingsDocument::read_content(FileContent::from_text(text)).unwrap();
        edit(&mut document);
        String::from_utf8(document.encode_bytes()).unwrap()
    }

    #[test]
    fn replaced_value_keeps_comments_spelling_and_line_endings() {
        let text = "\u{feff}# run 7\r\n[columns]\r\n# checked\r\ngene = 'a' # symbol\r\n";
        let edited = edit_text(text, |document| document.set_value("columns", "element", "b").unwrap());
        assert_eq!(edited, text.replace("'a'", "\"b\""));
    }

    #[test]
    fn new_table_follows_the_final_comments() {
        for text in ["# run 7\n", "[mle]\n# cell_line = 'x'\n"] {
            let edited = edit_text(text, |document| document.set_value("files", "counts", "a").unwrap());
            assert_eq!(edited, format!("{text}\n[files]\ncounts = \"a\"\n"));
        }
    }

    #[test]
    fn removed_key_leaves_its_comments() {
        let remove_contrast = |text| edit_text(text, |document| document.remove_key("contrasts", "a"));
        assert_eq!(
            remove_contrast("[contrasts]\n# one\na = 'x' # two\nb = 'y'\n"),
            "# one\n# two\n[contrasts]\nb = 'y'\n"
        );
        assert_eq!(remove_contrast("# one\ncontrasts.a = 'x'\n"), "# one\n");
    }

    #[test]
    fn list_keeps_the_comments_of_its_remaining_elements() {
        let text = "[controls]\ngenes = [\n  # safe harbour\n  'A',\n  'B',\n]\n";
        let values = ["A", "C"].map(str::to_owned);
        let edited = edit_text(text, |document| document.set_list("controls", "genes", &values).unwrap());
        assert!(edited.contains("# safe harbour\n  'A',"), "{edited}");
        assert_eq!(toml::from_str::<crate::model::Settings>(&edited).unwrap().controls.genes, values);
    }

    #[test]
    fn value_is_added_to_inline_and_implied_tables() {
        for text in ["mle = { cell_line = 'x' }\n", "[mle.permutation]\nseed = 2\n", "mle.cell_line = 'x'\n"] {
            let edited = edit_text(text, |document| document.set_list("mle", "baseline", &["T0".into()]).unwrap());
            assert_eq!(toml::from_str::<crate::model::Settings>(&edited).unwrap().mle.baseline, ["T0"], "{edited}");
        }
    }
}
