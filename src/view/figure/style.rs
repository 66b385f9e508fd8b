//! Style roles, and styled text.

/// The meaning of a color. Every use also has a sign, a word or a shape, so that color is never the only signal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StyleRole {
    /// Ordinary content.
    #[default]
    Plain,
    /// Secondary content.
    Faint,
    /// A row that is excluded from the results.
    Excluded,
    /// The main content.
    Accent,
    /// A positive effect.
    Up,
    /// A negative effect.
    Down,
    /// A passed check.
    Good,
    /// A warning.
    Warning,
    /// An error or a failed check.
    Error,
    /// The replicate, guide or track with this index in a figure.
    Series(usize),
}

impl StyleRole {
    /// Returns `Down` for a negative `value`, and otherwise `Up`.
    #[must_use]
    pub fn from_sign(value: f64) -> Self {
        if value < 0.0 { Self::Down } else { Self::Up }
    }
}

/// One paragraph of text in one style.
#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    /// May contain the user's text, unescaped.
    pub text: String,
    /// The style of the whole text.
    pub style: StyleRole,
}

impl Line {
    /// Creates a line in `style`.
    pub fn new(style: StyleRole, text: impl Into<String>) -> Self {
        Self { text: text.into(), style }
    }

    /// Creates a line in [`StyleRole::Plain`].
    pub fn new_plain(text: impl Into<String>) -> Self {
        Self::new(StyleRole::Plain, text)
    }
}
