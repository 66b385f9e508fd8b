//! Runs the fit and then the permutation test, for every command.

use std::sync::Arc;

use super::fitter::Fitter;
use super::scope::AnalysisScope;
use crate::snapshot::{Analysis, Inputs};

/// Fits `inputs`, and then runs the permutations that are not cached, unless `is_cancelled` becomes true.
/// `before_permutations` receives the partial analysis if there are permutations to run.
pub(super) fn fit_and_permute(
    fitter: &mut Fitter,
    inputs: Arc<Inputs>,
    is_cancelled: &(dyn Fn() -> bool + Sync),
    before_permutations: impl FnOnce(&Fitter, &Analysis),
) -> Analysis {
    let mut analysis = fitter.analyze_inputs(inputs);
    if !analysis.is_finished() {
        before_permutations(fitter, &analysis);
        fitter.run_permutations(&mut analysis, is_cancelled);
    }
    analysis
}

/// Returns the finished analysis of `inputs`, without a stage cache from earlier runs.
pub fn compute_analysis(inputs: Arc<Inputs>, scope: AnalysisScope) -> Analysis {
    fit_and_permute(&mut Fitter::new(scope), inputs, &|| false, |_, _| {})
}
