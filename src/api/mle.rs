//! MAGeCK-MLE on counts in memory.

use super::counts::{Guide, build_guides, build_sample};
use super::error::Error;
use crate::model::{DesignMatrix, GrowthDesign, Settings};
use crate::project::identifiability::check_identifiability;
use crate::stats::mle::{GrowthFit, run_permutation_tests};

/// The reads of one sample of a growth screen.
#[derive(Debug, Clone, Copy)]
pub struct GrowthSample<'a> {
    /// Its row of the design matrix: a value per condition, without the baseline column. All 0 for a baseline sample.
    pub design_row: &'a [f64],
    /// One count per guide. NaN is a missing value.
    pub counts: &'a [f64],
}

/// MAGeCK-MLE's estimate for one gene in one condition. Its numbers are NaN if the gene has no reads.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct GeneBeta {
    /// The target of its guides.
    pub gene: String,
    /// The index of the condition in `design_row`.
    pub condition_index: usize,
    /// The natural log fold change over the baseline.
    pub beta: f64,
    /// The standard error of `beta`.
    pub standard_error: f64,
    /// The two-sided p-value of the permutation test.
    pub p_value: f64,
    /// The false discovery rate that follows from `p_value`.
    pub fdr: f64,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum DesignError {
    #[error("the design row of samples[{sample_index}] is not {condition_count} finite values")]
    #[diagnostic(code(api::design_row), help("Give every sample one finite value per condition"))]
    InvalidRow { sample_index: usize, condition_count: usize },
    #[error("there is no sample, or no guide has a target")]
    #[diagnostic(code(api::empty_screen), help("Give a baseline sample, another sample, and guides with targets"))]
    EmptyScreen,
}

/// Fits MAGeCK-MLE with the default settings. Returns a row per condition and gene, with genes in order of appearance.
///
/// # Errors
/// If a sample does not have one valid count per guide, or the design has no baseline sample or dependent columns.
///
/// # Examples
/// ```
/// use guidewatch::{GrowthSample, Guide, fit_mle};
///
/// let guides = ["A", "A", "B", "B", "C", "C"].map(|gene| Guide { target: Some(gene), is_control: false });
/// let samples = [
///     GrowthSample { design_row: &[0.0], counts: &[1000.0; 6] },
///     GrowthSample { design_row: &[1.0], counts: &[100.0, 100.0, 1000.0, 1000.0, 1000.0, 1000.0] },
/// ];
/// let betas = fit_mle(&guides, &samples)?;
/// assert_eq!(betas[0].gene, "A");
/// assert!((betas[0].beta - 0.1_f64.ln()).abs() < 0.05);
/// # Ok::<(), guidewatch::Error>(())
/// ```
pub fn fit_mle(guides: &[Guide], samples: &[GrowthSample]) -> Result<Vec<GeneBeta>, Error> {
    let library = build_guides(guides);
    if samples.is_empty() || library.targets.is_empty() {
        return Err(Error::from_problem(DesignError::EmptyScreen));
    }
    let design = build_design(samples)?;
    let convert_sample = |(index, sample): (usize, &GrowthSample)| {
        build_sample(format!("samples[{index}]"), sample.counts, guides.len())
    };
    let samples = samples.iter().enumerate().map(convert_sample).collect::<Result<Vec<_>, _>>()?;
    let growth = GrowthDesign { copy_numbers: vec![None; design.column_names.len()], guide_scores: None, design };
    let settings = Settings::default().mle;
    let fit = GrowthFit::new(&growth, &samples, &library, &vec![false; guides.len()], &settings);
    let tests =
        run_permutation_tests(&fit, &library.is_control, settings.permutation, settings.adjust_method, &|| false);

    let mut betas = Vec::new();
    for (condition_index, (estimates, test)) in fit.estimates.iter().zip(tests.iter().flatten()).enumerate() {
        betas.extend(library.targets.names.iter().enumerate().map(|(gene_index, gene)| GeneBeta {
            gene: gene.to_owned(),
            condition_index,
            beta: estimates.betas[gene_index],
            standard_error: estimates.standard_errors[gene_index],
            p_value: test.p_values[gene_index],
            fdr: test.fdr[gene_index],
        }));
    }
    Ok(betas)
}

/// `samples` must not be empty.
fn build_design(samples: &[GrowthSample]) -> Result<DesignMatrix, Error> {
    let condition_count = samples[0].design_row.len().max(1);
    let is_valid_row = |row: &[f64]| row.len() == condition_count && row.iter().all(|value| value.is_finite());
    if let Some(sample_index) = samples.iter().position(|sample| !is_valid_row(sample.design_row)) {
        return Err(Error::from_problem(DesignError::InvalidRow { sample_index, condition_count }));
    }
    let design = DesignMatrix {
        sample_indices: (0..samples.len()).collect(),
        column_names: (0..condition_count).map(|index| format!("design_row[{index}]")).collect(),
        rows: samples.iter().map(|sample| sample.design_row.to_vec()).collect(),
        contrasts: Vec::new(),
    };
    check_identifiability(&design, "baseline").map_err(Error::from_problem)?;
    Ok(design)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ragged_dependent_and_baseline_free_designs_are_refused() {
        let guides = [Guide { target: Some("A"), is_control: false }; 2];
        let designs: [[&[f64]; 2]; 4] = [[&[0.0], &[]], [&[0.0, 0.0], &[1.0, 1.0]], [&[1.0], &[1.0]], [&[0.0], &[0.0]]];
        for rows in designs {
            let samples = rows.map(|design_row| GrowthSample { design_row, counts: &[5.0, 9.0] });
            assert!(fit_mle(&guides, &samples).is_err(), "{rows:?}");
        }
    }
}
