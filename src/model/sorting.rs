//! The design of a sorting screen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// One row of a sorter's gate table.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    pub cell_count: f64,
    /// The lower fluorescence bound, on a linear scale.
    pub min: f64,
    /// The upper fluorescence bound, on a linear scale.
    pub max: f64,
}

/// The bounds of an experiment's bins in the form of the input, with one entry per bin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum BinBounds {
    /// The start and end quantiles, from 0 to 1.
    Quantiles(Vec<[f64; 2]>),
    /// The start and end on the standard normal scale.
    ZScores(Vec<[f64; 2]>),
    /// A sorter's gates, and the cell count of their parent population if the table has one.
    Gates { gates: Vec<Gate>, total_cell_count: Option<f64> },
}

/// The names and the bounds of an experiment's bins, in the same order.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BinSet {
    pub names: Vec<String>,
    pub bounds: BinBounds,
}

/// One replicate of one screen.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    pub screen: String,
    pub replicate: String,
    pub bins: BinSet,
    /// Indices into `Project::samples`: none for a bin that was not sequenced, and several for technical replicates.
    pub sample_indices_by_bin: Vec<Vec<usize>>,
    pub unsorted_sample_indices: Vec<usize>,
}

impl Experiment {
    /// The screen name of samples that have no screen label.
    pub const DEFAULT_SCREEN: &str = "screen";

    /// Returns the replicate name, preceded by the screen name unless that is the default.
    pub fn format_label(&self) -> String {
        match self.screen.as_str() {
            Self::DEFAULT_SCREEN => self.replicate.clone(),
            screen => format!("{screen} {}", self.replicate),
        }
    }

    /// Yields the sorted samples in bin order, then the unsorted samples.
    pub fn iter_sample_indices(&self) -> impl Iterator<Item = usize> {
        self.sample_indices_by_bin.iter().flatten().chain(&self.unsorted_sample_indices).copied()
    }
}

/// A named weighted sum of sorting screens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScreenContrast {
    pub name: String,
    /// Each screen's name and its non-zero weight.
    pub terms: Vec<(String, f64)>,
}

impl ScreenContrast {
    /// Returns the contrast's replicates, each as one index into `experiments` per term.
    ///
    /// Replicates that have the same name in every screen are matched first, so that donor-specific deviations cancel.
    /// The others are independent, and are matched in order of name until a screen has none left.
    pub fn match_replicates(&self, experiments: &[&Experiment]) -> Vec<Vec<usize>> {
        let index_replicates = |(screen, _): &(String, f64)| -> BTreeMap<&str, usize> {
            let members = experiments.iter().zip(0..).filter(|(experiment, _)| experiment.screen == *screen);
            members.map(|(experiment, index)| (experiment.replicate.as_str(), index)).collect()
        };
        let mut unmatched: Vec<BTreeMap<&str, usize>> = self.terms.iter().map(index_replicates).collect();
        let mut matches = Vec::new();
        for name in experiments.iter().map(|experiment| experiment.replicate.as_str()) {
            if unmatched.iter().all(|replicates| replicates.contains_key(name)) {
                matches.push(unmatched.iter_mut().filter_map(|replicates| replicates.remove(name)).collect());
            }
        }
        for _ in 0..unmatched.iter().map(BTreeMap::len).min().unwrap_or(0) {
            matches.push(unmatched.iter_mut().filter_map(BTreeMap::pop_first).map(|(_, index)| index).collect());
        }
        matches
    }
}
