//! How well a contrast separates known essential genes from non-essential ones.

use super::histogram::Histogram;
use crate::stats::numeric::summary::drop_nan_values;
use crate::stats::qc::compute_nnmd;

/// The minimum number of measured genes in each reference list.
const MIN_GENE_COUNT: usize = 5;
/// The customary limit: a screen passes if its NNMD is below this.
const MAX_ACCEPTABLE_NNMD: f64 = -1.25;

/// The interpretation of an NNMD.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SeparationGrade {
    /// Essential genes are depleted beyond the limit.
    Acceptable,
    /// Essential genes differ little from non-essential ones.
    Weak,
    /// Essential genes are enriched beyond the limit, as when the baseline is swapped with a condition.
    Reversed,
}

/// The effects of the reference genes in one contrast.
#[derive(Debug)]
pub struct EssentialSeparation {
    /// The effect of each measured essential gene.
    essential_effects: Vec<f64>,
    /// The effect of each measured non-essential gene.
    nonessential_effects: Vec<f64>,
    /// The null-normalized median difference between them.
    pub nnmd: f64,
}

impl EssentialSeparation {
    /// Ignores NaN effects, and returns `None` if either list then has fewer than 5.
    pub fn new(essential: impl Iterator<Item = f64>, nonessential: impl Iterator<Item = f64>) -> Option<Self> {
        let (essential_effects, nonessential_effects) = (drop_nan_values(essential), drop_nan_values(nonessential));
        if essential_effects.len().min(nonessential_effects.len()) < MIN_GENE_COUNT {
            return None;
        }
        let nnmd = compute_nnmd(essential_effects.iter().copied(), nonessential_effects.iter().copied());
        Some(Self { essential_effects, nonessential_effects, nnmd })
    }

    /// Returns the histograms of the essential and of the non-essential genes' effects.
    #[must_use]
    pub fn build_histograms(&self, bin_count: usize) -> [Histogram; 2] {
        [&self.essential_effects, &self.nonessential_effects]
            .map(|effects| Histogram::new(effects.iter().copied(), bin_count))
    }

    /// Compares `nnmd` with the limit of -1.25.
    #[must_use]
    pub fn get_grade(&self) -> SeparationGrade {
        if self.nnmd < MAX_ACCEPTABLE_NNMD {
            SeparationGrade::Acceptable
        } else if self.nnmd > -MAX_ACCEPTABLE_NNMD {
            SeparationGrade::Reversed
        } else {
            SeparationGrade::Weak
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NULL_EFFECTS: [f64; 5] = [-0.2, -0.1, 0.0, 0.1, 0.2];

    #[test]
    fn grade_follows_the_shift_of_essential_genes() {
        let grades = [-1.0, -0.05, 1.0].map(|shift| {
            let essential = NULL_EFFECTS.into_iter().map(|effect| effect + shift);
            EssentialSeparation::new(essential, NULL_EFFECTS.into_iter()).unwrap().get_grade()
        });
        assert_eq!(grades, [SeparationGrade::Acceptable, SeparationGrade::Weak, SeparationGrade::Reversed]);
    }

    #[test]
    fn unmeasured_genes_do_not_count_toward_the_minimum() {
        let essential = [-1.0, -1.0, -1.0, -1.0, f64::NAN];
        assert!(EssentialSeparation::new(essential.into_iter(), NULL_EFFECTS.into_iter()).is_none());
    }
}
