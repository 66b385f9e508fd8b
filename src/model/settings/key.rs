//! The name of one setting.

use serde::{Deserialize, Serialize};

/// Identifies a key of `guidewatch.toml` independently of its position in the file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SettingKey {
    /// The dotted name of the table.
    pub table: String,
    /// The key within `table`, in the spelling of the schema and not that of an alias.
    pub name: String,
}

impl SettingKey {
    /// Creates the key `name` of `table`.
    pub fn new(table: &str, name: &str) -> Self {
        Self { table: table.to_owned(), name: name.to_owned() }
    }

    /// Returns the other spelling that the schema accepts for this key, if there is one.
    pub fn get_alias(&self) -> Option<&'static str> {
        match (self.table.as_str(), self.name.as_str()) {
            ("columns", "element") => Some("gene"),
            ("controls", "genes") => Some("elements"),
            _ => None,
        }
    }
}
