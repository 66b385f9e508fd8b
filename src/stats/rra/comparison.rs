//! Runs one comparison, from counts to gene tests.

use super::adjustment::adjust_as_mageck;
use super::copy_number::compute_score_corrections;
use super::counts::{NormalizedCounts, SampleGroups};
use super::error::RraError;
use super::gene_test::{GeneResults, GeneTester};
use super::guide_test::{GuideResult, test_guides};
use super::options::RraOptions;
use super::variance_model::VarianceModel;
use crate::model::settings::AdjustmentMethod;
use crate::model::{GuideGroups, Sample};

/// The data that the comparisons of one screen share.
pub struct ComparisonInputs<'a> {
    pub samples: &'a [Sample],
    /// The guide indices of each gene.
    pub genes: &'a GuideGroups,
    /// The indices of the genes that get a p-value of 1.
    pub skipped_genes: &'a [usize],
    /// One per guide.
    pub is_excluded: &'a [bool],
    /// One per guide.
    pub is_control: &'a [bool],
    /// The linear copy number of each guide's gene, or NaN.
    pub copy_numbers: Option<Vec<f64>>,
    pub options: RraOptions,
}

/// The guide statistics of one comparison.
#[derive(Debug)]
pub struct Comparison {
    pub counts: NormalizedCounts,
    pub variance_model: VarianceModel,
    /// One per row of `counts`.
    pub rows: Vec<GuideResult>,
}

impl Comparison {
    /// Returns the two-sided p-value of each row, adjusted by `method`.
    pub fn adjust_p_values(&self, method: AdjustmentMethod) -> Vec<f64> {
        adjust_as_mageck(&Vec::from_iter(self.rows.iter().map(GuideResult::compute_two_sided_p_value)), method)
    }
}

impl ComparisonInputs<'_> {
    /// Compares `groups`, whose control and treatment must not be empty, and must be equally large if they are paired.
    pub fn compare_groups(&self, groups: &SampleGroups) -> Result<(Comparison, GeneResults), RraError> {
        let counts = NormalizedCounts::new(self.samples, groups, self.is_excluded, self.is_control, &self.options);
        let (mut rows, variance_model) = test_guides(&counts, &self.options)?;
        if let Some(copy_numbers) = &self.copy_numbers {
            let scores: Vec<f64> = rows.iter().map(|row| row.score).collect();
            let copy_numbers: Vec<f64> = (0..rows.len()).map(|row| copy_numbers[counts.get_guide_index(row)]).collect();
            for (row, correction) in rows.iter_mut().zip(compute_score_corrections(&scores, &copy_numbers)) {
                row.score += correction;
            }
        }
        let genes = self.create_gene_tester(&counts, &rows)?.test_genes();
        Ok((Comparison { counts, variance_model, rows }, genes))
    }

    fn create_gene_tester<'a>(
        &'a self,
        counts: &NormalizedCounts,
        rows: &'a [GuideResult],
    ) -> Result<GeneTester<'a>, RraError> {
        if !rows.iter().any(|row| row.is_ranked) {
            return Err(RraError::NoRankedGuides);
        }
        let rows_per_guide = counts.rows_per_guide as u32;
        let mut row_ranges = vec![0..0; self.is_excluded.len()];
        for (index, &guide) in (0..).zip(&counts.guide_indices) {
            row_ranges[guide as usize] = index * rows_per_guide..(index + 1) * rows_per_guide;
        }
        let iter_ranked_rows = |guide: usize| row_ranges[guide].clone().filter(|&row| rows[row as usize].is_ranked);

        let mut rows_by_gene = GuideGroups::default();
        for guides in self.genes.iter() {
            rows_by_gene.push_group(guides.iter().flat_map(|&guide| iter_ranked_rows(guide as usize)));
        }
        let null_guides =
            (0..row_ranges.len()).filter(|&guide| self.options.has_control_null && self.is_control[guide]);
        let control_rows: Vec<u32> = null_guides.flat_map(iter_ranked_rows).collect();
        if self.options.has_control_null && control_rows.is_empty() {
            return Err(RraError::NoRankedControls);
        }
        Ok(GeneTester { rows, rows_by_gene, control_rows, skipped_genes: self.skipped_genes, options: &self.options })
    }
}
