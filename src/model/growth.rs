//! The design of a growth screen.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// The design matrix without its baseline column, which is 1 for every sample.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DesignMatrix {
    /// The index in `Project::samples` of each row.
    pub sample_indices: Vec<usize>,
    pub column_names: Vec<String>,
    /// Each has one value per entry of `column_names`.
    pub rows: Vec<Vec<f64>>,
    pub contrasts: Vec<DesignContrast>,
}

/// A weighted sum of the design's columns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DesignContrast {
    pub name: String,
    /// One per design column.
    pub weights: Vec<f64>,
}

impl DesignMatrix {
    /// Returns the quantities that are estimated: each column as a contrast with a single weight, then `contrasts`.
    pub fn list_estimands(&self) -> Vec<DesignContrast> {
        let build_column_contrast = |(column_index, name): (usize, &String)| {
            let mut weights = vec![0.0; self.column_names.len()];
            weights[column_index] = 1.0;
            DesignContrast { name: name.clone(), weights }
        };
        self.column_names.iter().enumerate().map(build_column_contrast).chain(self.contrasts.iter().cloned()).collect()
    }

    /// Returns whether every value of the row is 0.
    pub fn is_baseline_row(&self, row_index: usize) -> bool {
        self.rows[row_index].iter().all(|&value| value == 0.0)
    }

    /// Groups the indices of equal rows, which are replicates, in order of first appearance.
    pub fn group_replicate_rows(&self) -> Vec<Vec<usize>> {
        let mut groups: IndexMap<Vec<(usize, u64)>, Vec<usize>> = IndexMap::new();
        for (row_index, values) in self.rows.iter().enumerate() {
            let terms = values.iter().enumerate().filter(|&(_, &value)| value != 0.0);
            groups.entry(terms.map(|(column, value)| (column, value.to_bits())).collect()).or_default().push(row_index);
        }
        groups.into_values().collect()
    }

    /// Formats the non-zero values of a row, as in `drug` or `drug + day=7`. A row of zeros is `baseline`.
    pub fn format_row_label(&self, row_index: usize) -> String {
        let format_term = |(name, &value): (&String, &f64)| match value {
            0.0 => None,
            1.0 => Some(name.clone()),
            _ => Some(format!("{name}={value}")),
        };
        let terms: Vec<String> = self.column_names.iter().zip(&self.rows[row_index]).filter_map(format_term).collect();
        if terms.is_empty() { "baseline".to_owned() } else { terms.join(" + ") }
    }
}

/// The design matrix of a growth screen, and the covariates of its fit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GrowthDesign {
    /// Has no rows for empty or excluded samples.
    pub design: DesignMatrix,
    /// Per design column, each gene's copy number relative to the genome's, or NaN.
    pub copy_numbers: Vec<Option<Vec<f64>>>,
    /// Each guide's predicted score, or NaN.
    pub guide_scores: Option<Vec<f64>>,
}
