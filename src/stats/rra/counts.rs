//! The normalized counts of one comparison.

use super::options::RraOptions;
use crate::model::Sample;
use crate::model::settings::NormalizationMethod;
use crate::stats::mle::normalization::compute_size_factors;

/// The sample indices of a comparison. A group may repeat a sample, as when paired samples share their control.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SampleGroups {
    pub control: Vec<usize>,
    pub treatment: Vec<usize>,
    /// The samples that the variance is estimated from, or empty for the default.
    pub variance: Vec<usize>,
}

impl SampleGroups {
    /// Returns the control samples, the treatment samples, and the variance samples that are in neither group.
    pub fn list_sample_indices(&self) -> Vec<usize> {
        let mut indices = [self.control.as_slice(), &self.treatment].concat();
        for &index in &self.variance {
            if !indices.contains(&index) {
                indices.push(index);
            }
        }
        indices
    }
}

/// The normalized counts of the included guides. A row of a comparison is a guide or, if the samples are paired, one
/// pair of one guide.
#[derive(Debug)]
pub struct NormalizedCounts {
    /// The ascending indices of the included guides.
    pub guide_indices: Vec<u32>,
    /// The sample index of each column.
    pub sample_indices: Vec<usize>,
    /// One per column.
    pub size_factors: Vec<f64>,
    /// One value per column, for each of `guide_indices`.
    values: Vec<f64>,
    control_count: usize,
    treatment_count: usize,
    variance_columns: Vec<usize>,
    /// The number of pairs, or 1 if the samples are not paired.
    pub rows_per_guide: usize,
}

impl NormalizedCounts {
    /// Normalizes the samples of `groups`. Omits the guides that are excluded or have a missing count in one of them.
    pub(super) fn new(
        samples: &[Sample],
        groups: &SampleGroups,
        is_excluded: &[bool],
        is_control: &[bool],
        options: &RraOptions,
    ) -> Self {
        let sample_indices = groups.list_sample_indices();
        let samples: Vec<&Sample> = sample_indices.iter().map(|&index| &samples[index]).collect();
        let is_included =
            |guide: usize| !is_excluded[guide] && samples.iter().all(|sample| !sample.counts[guide].is_nan());
        let is_reference = |guide: usize| options.norm_method != NormalizationMethod::Control || is_control[guide];
        let size_factors =
            compute_size_factors(&samples, options.norm_method, 0.0, |guide| is_reference(guide) && is_included(guide));

        let guide_indices: Vec<u32> =
            (0..is_excluded.len() as u32).filter(|&guide| is_included(guide as usize)).collect();
        let mut values = Vec::with_capacity(guide_indices.len() * samples.len());
        for &guide in &guide_indices {
            values.extend(
                samples.iter().zip(&size_factors).map(|(sample, factor)| sample.counts[guide as usize] / factor),
            );
        }
        let is_variance_column = |&column: &usize| groups.variance.contains(&sample_indices[column]);
        Self {
            variance_columns: (0..samples.len()).filter(is_variance_column).collect(),
            control_count: groups.control.len(),
            treatment_count: groups.treatment.len(),
            rows_per_guide: if options.is_paired { groups.control.len() } else { 1 },
            guide_indices,
            sample_indices,
            size_factors,
            values,
        }
    }

    /// Returns the number of rows.
    pub fn count_rows(&self) -> usize {
        self.guide_indices.len() * self.rows_per_guide
    }

    /// Returns the index in the library of the guide of `row`.
    pub fn get_guide_index(&self, row: usize) -> usize {
        self.guide_indices[row / self.rows_per_guide] as usize
    }

    /// Returns the count in each column of the guide of `row`.
    pub fn get_guide_counts(&self, row: usize) -> &[f64] {
        let column_count = self.sample_indices.len();
        &self.values[row / self.rows_per_guide * column_count..][..column_count]
    }

    /// Returns the counts of `row` in its control samples.
    pub fn get_control_counts(&self, row: usize) -> &[f64] {
        self.select_pair(&self.get_guide_counts(row)[..self.control_count], row)
    }

    /// Returns the counts of `row` in its treatment samples.
    pub fn get_treatment_counts(&self, row: usize) -> &[f64] {
        self.select_pair(&self.get_guide_counts(row)[self.control_count..][..self.treatment_count], row)
    }

    fn select_pair<'a>(&self, group_counts: &'a [f64], row: usize) -> &'a [f64] {
        if self.rows_per_guide > 1 { &group_counts[row % self.rows_per_guide..][..1] } else { group_counts }
    }

    /// Returns whether the variance model uses the treatment samples, because no other group has replicates.
    pub(super) fn has_pooled_variance(&self) -> bool {
        self.variance_columns.len() < 2 && self.control_count == self.rows_per_guide
    }

    /// Replaces the contents of `buffer` with the counts of `row` that the variance model is fitted to.
    pub(super) fn copy_variance_counts(&self, row: usize, buffer: &mut Vec<f64>) {
        buffer.clear();
        if self.variance_columns.len() > 1 {
            let counts = self.get_guide_counts(row);
            buffer.extend(self.variance_columns.iter().map(|&column| counts[column]));
        } else {
            buffer.extend_from_slice(self.get_control_counts(row));
        }
        if self.has_pooled_variance() {
            buffer.extend_from_slice(self.get_treatment_counts(row));
        }
    }
}
