//! The display options, and their defaults from the terminal's environment variables.

use super::theme::Theme;
use crate::model::Diagnostic;

/// The options that affect how a frame is displayed.
#[derive(Debug, Clone)]
pub struct Appearance {
    /// The colors and text attributes.
    pub theme: Theme,
    /// Whether frames contain only ASCII characters.
    pub is_ascii: bool,
    /// Whether the mouse wheel is captured.
    pub uses_mouse: bool,
}

impl Appearance {
    /// Uses the environment to choose a theme if `theme_name` is `None`, and to detect an ASCII-only terminal.
    ///
    /// # Errors
    ///
    /// Fails if the theme cannot be loaded.
    pub fn from_environment(theme_name: Option<&str>, is_ascii: bool, uses_mouse: bool) -> Result<Self, Diagnostic> {
        // An explicit theme overrides NO_COLOR, which crossterm would otherwise apply by resetting every style.
        crossterm::style::force_color_output(true);
        let theme = Theme::load_by_name(theme_name.unwrap_or_else(|| get_default_theme_name()))?;
        Ok(Self { theme, is_ascii: is_ascii || is_ascii_terminal(), uses_mouse })
    }
}

/// Treats an empty value as unset.
fn read_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn get_default_theme_name() -> &'static str {
    if read_variable("NO_COLOR").is_some() {
        "mono"
    } else if read_variable("TERM").is_some_and(|name| name.contains("256")) || read_variable("COLORTERM").is_some() {
        "dark"
    } else {
        "16-colour"
    }
}

fn is_ascii_terminal() -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(read_variable);
    locale.is_some_and(|locale| !locale.to_lowercase().contains("utf"))
        || read_variable("TERM").is_some_and(|name| name == "linux" || name.starts_with("vt"))
}
