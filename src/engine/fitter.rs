//! Turns inputs into an analysis. Each stage declares its inputs, and runs again only when one of them changes.

use std::sync::Arc;
use std::time::Instant;

use indexmap::IndexMap;

use super::fit_diagnostics::FitDiagnostic;
use super::fit_inputs::{list_growth_inputs, prepare_sort_counts};
use super::hit_calling::{call_contrast_hits, call_first_condition};
use super::maude_stages::{build_windows, fit_maude};
use super::scope::AnalysisScope;
use super::stage_cache::{StageCache, StageInput};
use crate::model::settings::{MleSettings, PermutationSettings};
use crate::model::{Diagnostic, Diagnostics, Fingerprint, GrowthDesign, Project, ScreenDesign, Severity};
use crate::snapshot::{Analysis, Inputs, MleResult, ModelFit, StageRun};
use crate::stats::mle::{self, GrowthFit, PermutationTest};

/// From this many conditions and contrasts, a preview takes a small fraction of the time of the whole analysis.
const MIN_PREVIEW_CONTRAST_COUNT: usize = 16;

/// Fits the model and calls hits, reusing the cached stages of earlier inputs.
pub struct Fitter {
    scope: AnalysisScope,
    cache: StageCache,
    /// The inputs of the permutation tests of the newest MAGeCK-MLE fit.
    permutation_inputs: Vec<StageInput>,
    /// The last completed permutation tests, with their inputs. They can be cancelled, so they are not in `cache`.
    cached_permutations: Option<(Vec<StageInput>, Arc<Vec<PermutationTest>>)>,
}

impl Fitter {
    /// Creates a fitter with an empty cache.
    #[must_use]
    pub fn new(scope: AnalysisScope) -> Self {
        Self { scope, cache: StageCache::default(), permutation_inputs: Vec::new(), cached_permutations: None }
    }

    /// Removes and returns the stage runs that were recorded since the last call.
    pub fn take_stage_runs(&self) -> Vec<StageRun> {
        self.cache.take_stage_runs()
    }

    /// Returns an analysis with only the hits of the first condition, if `inputs` has a wide growth design.
    pub fn compute_preview(&self, inputs: &Arc<Inputs>) -> Option<Analysis> {
        let project = &inputs.project;
        let ScreenDesign::Growth(growth) = &project.screen_design else { return None };
        if growth.design.column_names.len() + growth.design.contrasts.len() < MIN_PREVIEW_CONTRAST_COUNT {
            return None;
        }
        let windows = build_windows(&self.cache, project).value;
        let hits_by_id = IndexMap::from([call_first_condition(project, growth, &windows)?]);
        let diagnostics = project.exclusions.failure_diagnostics.iter().cloned().collect();
        Some(Analysis::new(Arc::clone(inputs), windows, ModelFit::MlePending, hits_by_id, diagnostics))
    }

    /// Runs every stage except the permutation tests, which are included only if they are cached.
    pub fn analyze_inputs(&mut self, inputs: Arc<Inputs>) -> Analysis {
        let project = &inputs.project;
        let mut diagnostics = Diagnostics::default();
        let windows = build_windows(&self.cache, project);
        let model = match &project.screen_design {
            ScreenDesign::Sorting(experiments) => {
                let fit_experiment =
                    |experiment| fit_maude(&self.cache, project, experiment, &windows, &mut diagnostics);
                ModelFit::Maude(experiments.iter().filter_map(fit_experiment).collect())
            }
            ScreenDesign::Growth(growth) => {
                Self::check_design(project, &mut diagnostics);
                ModelFit::Mle(self.fit_mle(project, growth, &mut diagnostics))
            }
            ScreenDesign::InsufficientSamples(_) | ScreenDesign::Unspecified => {
                Self::check_design(project, &mut diagnostics);
                ModelFit::Unfitted
            }
        };
        if inputs.is_provisional() {
            diagnostics = diagnostics.iter().map(downgrade_to_notice).collect();
        }
        diagnostics.extend(project.exclusions.failure_diagnostics.iter().cloned());
        let hit_results = match self.scope {
            AnalysisScope::Full => call_contrast_hits(&self.cache, &inputs, &windows, &model, &mut diagnostics),
            AnalysisScope::PublishedMethod => IndexMap::new(),
        };
        self.cache.evict_unused();
        Analysis::new(inputs, windows.value, model, hit_results, diagnostics)
    }

    /// Appends to `diagnostics` the problems of the design that a fit would report, without fitting.
    pub fn check_design(project: &Project, diagnostics: &mut Diagnostics) {
        match &project.screen_design {
            ScreenDesign::Sorting(experiments) => {
                for experiment in experiments {
                    prepare_sort_counts(project, experiment, diagnostics);
                }
            }
            ScreenDesign::Growth(_) => {
                let empty_samples = project.samples.iter().filter(|sample| sample.total_count == 0.0);
                let sample_names: Vec<String> = empty_samples.map(|sample| sample.name.clone()).collect();
                if !sample_names.is_empty() {
                    diagnostics.push(FitDiagnostic::EmptySamples { sample_names }.into());
                }
            }
            // If samples failed QC, their diagnostics already give the cause.
            ScreenDesign::InsufficientSamples(cause) if project.exclusions.failure_diagnostics.is_empty() => {
                diagnostics.push(FitDiagnostic::InsufficientSamples { cause: cause.clone() }.into());
            }
            ScreenDesign::InsufficientSamples(_) | ScreenDesign::Unspecified => {}
        }
    }

    /// Adds the pending permutation tests to `analysis`, which must be the newest that this fitter returned. Leaves it
    /// unchanged if `is_cancelled` returns `true` before they finish.
    pub fn run_permutations(&mut self, analysis: &mut Analysis, is_cancelled: &(dyn Fn() -> bool + Sync)) {
        let ModelFit::Mle(MleResult { fit, permutations: permutations @ None }) = &mut analysis.model else { return };
        let (guides, settings) = (&analysis.inputs.project.guides, &analysis.inputs.project.settings.mle);
        let start_time = Instant::now();
        let tests = mle::run_permutation_tests(
            fit,
            &guides.is_control,
            settings.permutation,
            settings.adjust_method,
            is_cancelled,
        );
        if let Some(tests) = tests.map(Arc::new) {
            self.cache.record_run("permute", "genes", &self.permutation_inputs, start_time);
            self.cached_permutations = Some((self.permutation_inputs.clone(), Arc::clone(&tests)));
            *permutations = Some(tests);
        }
    }

    fn fit_mle(&mut self, project: &Project, growth: &GrowthDesign, diagnostics: &mut Diagnostics) -> MleResult {
        let (guides, settings) = (&project.guides, &project.settings.mle);
        // The betas do not depend on the permutation settings.
        let fit_settings = MleSettings { permutation: PermutationSettings::default(), ..settings.clone() };
        let mut inputs = list_growth_inputs(project, growth);
        inputs.extend([
            ("controls", guides.fingerprints.controls),
            ("exclusions", project.exclusions.guides_fingerprint),
            ("settings", Fingerprint::from_hashable(&fit_settings)),
        ]);
        let fit = self.cache.get_or_compute(("fit genes", "MAGeCK-MLE"), &inputs, || {
            GrowthFit::new(growth, &project.samples, guides, &project.exclusions.is_guide_excluded, settings)
        });

        let genes_without_reads = (0..fit.genes.len()).filter(|&gene| !fit.has_data(gene));
        let gene_names: Vec<String> = genes_without_reads.map(|gene| guides.targets.names[gene].to_owned()).collect();
        if !gene_names.is_empty() {
            diagnostics.push(FitDiagnostic::GenesWithoutReads { gene_names }.into());
        }

        inputs.push(("permutation settings", Fingerprint::from_hashable(&settings.permutation)));
        let permutations = match &self.cached_permutations {
            Some((cached_inputs, tests)) if *cached_inputs == inputs => Some(Arc::clone(tests)),
            _ => None,
        };
        self.permutation_inputs = inputs;
        MleResult { fit: fit.value, permutations }
    }
}

fn downgrade_to_notice(diagnostic: &Diagnostic) -> Diagnostic {
    match diagnostic.severity {
        Severity::Notice => diagnostic.clone(),
        Severity::Error | Severity::Warning => {
            FitDiagnostic::WaitingForReads { message: diagnostic.message.clone() }.into()
        }
    }
}
