//! Bar charts and heat maps.

use super::style::StyleRole;
use crate::stats::numeric::summary::compute_min_max;

/// One row of a [`BarChart`].
#[derive(Debug, Clone)]
pub struct Bar {
    /// The text columns before the bar.
    pub cells: Vec<String>,
    /// The bar extends from 0 to this value.
    pub value: f64,
    /// A reference value, drawn as a tick across the bar.
    pub expected: Option<f64>,
    /// The style of the bar.
    pub style: StyleRole,
}

impl Bar {
    /// Creates a bar without a reference value.
    #[must_use]
    pub fn new(cells: Vec<String>, value: f64, style: StyleRole) -> Self {
        Self { cells, value, expected: None, style }
    }
}

/// Horizontal bars, each after its text columns.
#[derive(Debug, Clone, Default)]
pub struct BarChart {
    /// One heading per entry of [`Bar::cells`], or none.
    pub headings: Vec<String>,
    /// The bars, from the top.
    pub rows: Vec<Bar>,
    /// The axis covers at least this range, so that small values get short bars.
    pub min_range: [f64; 2],
}

impl BarChart {
    /// Creates a chart whose axis covers only `rows` and 0.
    pub fn new(headings: &[&str], rows: impl IntoIterator<Item = Bar>) -> Self {
        Self {
            headings: headings.iter().map(|&heading| heading.to_owned()).collect(),
            rows: rows.into_iter().collect(),
            min_range: [0.0; 2],
        }
    }

    /// Returns a non-empty range that includes 0, `min_range` and every bar.
    #[must_use]
    pub fn compute_range(&self) -> [f64; 2] {
        let values = self.rows.iter().flat_map(|bar| [bar.value, bar.expected.unwrap_or(0.0)]);
        let [min, max] = compute_min_max(values.chain(self.min_range));
        if max > min { [min, max] } else { [0.0, 1.0] }
    }
}

/// A matrix whose cells are shaded by value.
#[derive(Debug, Clone)]
pub struct HeatMap {
    /// One label per row.
    pub row_labels: Vec<String>,
    /// One label per column.
    pub column_labels: Vec<String>,
    /// By row, then column.
    pub values: Vec<Vec<f64>>,
    /// The range of the shading; see [`compute_shade`].
    pub range: [f64; 2],
    /// Whether the cells sample a continuous surface, whose values are not printed.
    pub is_surface: bool,
}

/// Returns the intensity of `value` from 0 to 1, and its style. A range that spans 0 has one style per sign.
#[must_use]
pub fn compute_shade(value: f64, [min, max]: [f64; 2]) -> (f64, StyleRole) {
    let (intensity, style) = if min < 0.0 && max > 0.0 {
        (value.abs() / max.max(-min), StyleRole::from_sign(value))
    } else {
        ((value - min) / (max - min), StyleRole::Accent)
    };
    (if intensity.is_nan() { 0.0 } else { intensity.clamp(0.0, 1.0) }, style)
}
