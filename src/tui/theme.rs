//! Loads themes: TOML files that map each style role to a style, and may inherit from another theme.

use std::io;
use std::path::PathBuf;

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;

use crate::model::Diagnostic;
use crate::model::text::{format_name_list, quote_value};
use crate::view::figure::StyleRole;

/// The name and the TOML source of each built-in theme.
const BUILT_IN_THEMES: [(&str, &str); 5] = [
    ("dark", include_str!("../../themes/dark.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("16-colour", include_str!("../../themes/16-colour.toml")),
    ("colour-blind", include_str!("../../themes/colour-blind.toml")),
    ("mono", include_str!("../../themes/mono.toml")),
];
/// The parent of a theme without an `inherits` key.
const DEFAULT_PARENT_THEME: &str = "16-colour";
/// The number of themes that are merged, which also terminates an inheritance cycle.
const MAX_INHERITANCE_DEPTH: usize = 8;

/// Returns the names of the built-in themes.
pub fn list_built_in_themes() -> impl Iterator<Item = &'static str> {
    BUILT_IN_THEMES.into_iter().map(|(name, _)| name)
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum ThemeError {
    #[error("cannot read the theme {}: {source}", quote_value(name))]
    #[diagnostic(
        code(theme::unreadable),
        help("Give the path of a theme file, or one of {}", format_name_list(list_built_in_themes()))
    )]
    Unreadable { name: String, source: io::Error },
    #[error("{}", details.trim().replace('\n', " "))]
    #[diagnostic(
        code(theme::invalid),
        help("Correct the theme file, or use one of {}", format_name_list(list_built_in_themes()))
    )]
    Invalid { details: String },
}

/// A word in a style specification that is not recognized.
#[derive(Debug, thiserror::Error)]
#[error("{} is neither a colour nor a text attribute", quote_value(word))]
pub struct StyleParseError {
    word: String,
}

/// A style that is parsed from a specification such as `yellow on 236 bold`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct StyleSpec(pub Style);

impl TryFrom<String> for StyleSpec {
    type Error = StyleParseError;

    fn try_from(specification: String) -> Result<Self, StyleParseError> {
        let parse_color = |word: &str| word.parse::<Color>().map_err(|_| StyleParseError { word: word.to_owned() });
        let mut style = Style::new();
        let mut words = specification.split_whitespace();
        while let Some(word) = words.next() {
            style = match Modifier::from_name(&word.to_uppercase()) {
                Some(modifier) => style.add_modifier(modifier),
                None if word == "on" => style.bg(parse_color(words.next().unwrap_or_default())?),
                None => style.fg(parse_color(word)?),
            };
        }
        Ok(Self(style))
    }
}

/// The styles of the workbench. The field names are the keys of users' theme files.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Theme {
    text: StyleSpec,
    faint: StyleSpec,
    accent: StyleSpec,
    up: StyleSpec,
    down: StyleSpec,
    good: StyleSpec,
    warning: StyleSpec,
    error: StyleSpec,
    /// The style of panel borders.
    pub border: StyleSpec,
    /// The style of titles and column headers.
    pub heading: StyleSpec,
    /// The style of the selected row.
    pub cursor: StyleSpec,
    /// The style of the current tab.
    pub tab: StyleSpec,
    series: Vec<StyleSpec>,
}

impl Theme {
    /// Loads a built-in theme, a theme in the user's `guidewatch/themes` directory, or the file at the path `name`.
    ///
    /// # Errors
    ///
    /// Fails if the theme or one of its ancestors is unreadable or invalid.
    pub fn load_by_name(name: &str) -> Result<Self, Diagnostic> {
        Self::merge_with_ancestors(name).map_err(|error| Diagnostic::from(error).in_file(name))
    }

    fn merge_with_ancestors(name: &str) -> Result<Self, ThemeError> {
        let mut merged_table = toml::Table::new();
        let mut name = name.to_owned();
        for _ in 0..MAX_INHERITANCE_DEPTH {
            let text = read_theme_source(&name).map_err(|source| ThemeError::Unreadable { name, source })?;
            let mut table: toml::Table =
                toml::from_str(&text).map_err(|error| ThemeError::Invalid { details: error.message().to_owned() })?;
            let parent = table.remove("inherits");
            name = parent.as_ref().and_then(toml::Value::as_str).unwrap_or(DEFAULT_PARENT_THEME).into();
            table.extend(merged_table);
            merged_table = table;
        }
        merged_table.try_into().map_err(|error: toml::de::Error| ThemeError::Invalid { details: error.to_string() })
    }

    /// Returns the style for `role`.
    #[must_use]
    pub fn get_style(&self, role: StyleRole) -> Style {
        match role {
            StyleRole::Plain => self.text.0,
            StyleRole::Faint => self.faint.0,
            StyleRole::Excluded => self.faint.0.add_modifier(Modifier::CROSSED_OUT),
            StyleRole::Accent => self.accent.0,
            StyleRole::Up => self.up.0,
            StyleRole::Down => self.down.0,
            StyleRole::Good => self.good.0,
            StyleRole::Warning => self.warning.0,
            StyleRole::Error => self.error.0,
            StyleRole::Series(index) => self.series.get(index % self.series.len().max(1)).unwrap_or(&self.text).0,
        }
    }
}

fn read_theme_source(name: &str) -> io::Result<String> {
    let canonical_name = name.replace("color", "colour");
    if let Some((_, text)) = BUILT_IN_THEMES.into_iter().find(|(built_in_name, _)| *built_in_name == canonical_name) {
        return Ok(text.to_owned());
    }
    let config_directory =
        std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".config")));
    let installed_path = config_directory.map(|directory| directory.join(format!("guidewatch/themes/{name}.toml")));
    let bytes = std::fs::read(installed_path.filter(|path| path.exists()).unwrap_or_else(|| name.into()))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}
