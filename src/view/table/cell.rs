//! The value of one table cell, and the formats of a column.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::view::format::{format_decimal, format_integer, format_percent, format_probability, format_signed};

/// The values of a chart that fits in one cell.
pub type ChartValues = SmallVec<f32, 16>;

/// The content of one cell.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell<'a> {
    /// Text, which may be the user's.
    Text(Cow<'a, str>),
    /// NaN is a missing value.
    Number(f64),
    /// The data of a chart.
    Values(ChartValues),
}

impl From<f64> for Cell<'_> {
    #[inline]
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<f32> for Cell<'_> {
    #[inline]
    fn from(value: f32) -> Self {
        Self::Number(value.into())
    }
}

impl From<u32> for Cell<'_> {
    #[inline]
    fn from(value: u32) -> Self {
        Self::Number(value.into())
    }
}

/// Spelled as R reads a logical value.
impl From<bool> for Cell<'_> {
    #[inline]
    fn from(value: bool) -> Self {
        if value { "TRUE" } else { "FALSE" }.into()
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell<'_> {
    #[inline]
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

/// How the cells of a column are presented.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ColumnFormat {
    /// A name or a keyword.
    Text,
    /// A sentence, which gets more width than a name.
    LongText,
    /// A non-negative number, rounded and with thousands separators.
    Integer,
    /// A number with this many decimals.
    Decimal(usize),
    /// A number with its sign and two decimals.
    Signed,
    /// A p-value or an FDR.
    Probability,
    /// A fraction, shown as a percentage.
    Percent,
    /// A signed number with a shade that saturates at this absolute value.
    Heat(f64),
    /// A chart with one bar per value.
    Sparkline,
    /// A chart with one point per value, on an axis from minus this value to plus it.
    Strip(f64),
}

impl ColumnFormat {
    /// Returns whether the cells are [`Cell::Number`].
    #[must_use]
    pub fn is_number(self) -> bool {
        !self.is_text() && !self.is_chart()
    }

    /// Returns whether the cells are [`Cell::Text`].
    #[must_use]
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::LongText)
    }

    /// Returns whether the cells are [`Cell::Values`].
    #[must_use]
    pub fn is_chart(self) -> bool {
        matches!(self, Self::Sparkline | Self::Strip(_))
    }

    /// Formats `value` for display.
    #[must_use]
    pub fn format_value(self, value: f64) -> String {
        match self {
            Self::Signed | Self::Heat(_) => format_signed(value),
            Self::Probability => format_probability(value),
            Self::Percent => format_percent(value),
            Self::Decimal(decimal_count) => format_decimal(value, decimal_count),
            Self::Integer | Self::Text | Self::LongText | Self::Sparkline | Self::Strip(_) => format_integer(value),
        }
    }
}
