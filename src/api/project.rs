//! Opens a project directory and computes its results.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::{Error, Problem};
use crate::engine::{BatchRunner, CountMode, ProjectPaths};
use crate::export::results_directory::ReportPolicy;
use crate::save::save_snapshot;
use crate::snapshot::{Analysis, Snapshot};

/// A project directory, as the `guidewatch` command reads it.
#[derive(Debug, Clone)]
pub struct Project {
    paths: ProjectPaths,
}

/// The results of one run of a project.
#[derive(Debug, Clone)]
pub struct Results {
    paths: ProjectPaths,
    snapshot: Snapshot,
    analysis: Arc<Analysis>,
}

/// The test of one target in one contrast: a row of `hits.tsv`.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct TargetCall<'a> {
    /// The gene or element.
    pub target: &'a str,
    /// The screen, condition or named contrast.
    pub contrast: &'a str,
    /// In SDs of expression for a sorting screen, and as a natural log fold change for a growth screen.
    pub effect: f64,
    /// The standard error of `effect`.
    pub standard_error: f64,
    /// The two-sided p-value.
    pub p_value: f64,
    /// The false discovery rate.
    pub fdr: f64,
    /// Whether `fdr` is below the project's threshold.
    pub is_hit: bool,
}

impl Project {
    /// Checks the inputs in `directory`, reading only the start of any FASTQ file. Writes nothing.
    ///
    /// # Errors
    /// With every problem that prevents the inputs from loading.
    pub fn open_directory(directory: impl AsRef<Path>) -> Result<Self, Error> {
        let paths = ProjectPaths::new(directory.as_ref().to_owned(), None);
        let mut runner = BatchRunner::new(&paths, CountMode::Preview);
        match runner.load_inputs() {
            Some(_) => Ok(Self { paths }),
            None => Err(Error::from_diagnostics(&runner.snapshot.collect_diagnostics())),
        }
    }

    /// Keeps the results and the cache of read counts in `directory`, as `--out` does.
    #[must_use]
    pub fn with_output_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.paths.output_directory = Some(directory.into());
        self
    }

    /// Counts any reads, fits the model and calls hits, on rayon's current thread pool. Writes only the cache of read
    /// counts.
    ///
    /// # Errors
    /// If the inputs do not load. A partial result is `Ok`, with an error among its problems.
    pub fn compute_results(&self) -> Result<Results, Error> {
        let snapshot = BatchRunner::new(&self.paths, CountMode::Cached).run_to_completion(|_, _| {});
        match snapshot.analysis.clone() {
            Some(analysis) => Ok(Results { paths: self.paths.clone(), snapshot, analysis }),
            None => Err(Error::from_diagnostics(&snapshot.collect_diagnostics())),
        }
    }
}

impl Results {
    /// Iterates over the tested targets of each contrast, in the order of the input.
    pub fn iter_calls(&self) -> impl Iterator<Item = TargetCall<'_>> {
        let (target_names, max_fdr) = (&self.analysis.get_guides().targets.names, self.analysis.get_fdr_threshold());
        let called =
            self.analysis.contrasts.iter().filter_map(|contrast| Some((&contrast.id, contrast.hits.as_ref()?)));
        called.flat_map(move |(id, hits)| {
            let tested = target_names.iter().zip(&hits.calls.targets).filter(|(_, call)| call.guide_count > 0);
            tested.map(move |(target, call)| TargetCall {
                target,
                contrast: id.as_str(),
                effect: call.effect,
                standard_error: call.standard_error,
                p_value: call.get_p_value(),
                fdr: call.fdr,
                is_hit: call.is_hit(max_fdr),
            })
        })
    }

    /// Returns the errors, warnings and notes of the run, errors first.
    #[must_use]
    pub fn list_problems(&self) -> Vec<Problem> {
        self.snapshot.collect_diagnostics().iter().cloned().map(Problem).collect()
    }

    /// Writes the files that `guidewatch run` writes, and returns any warnings.
    ///
    /// # Errors
    /// If a file cannot be written, or would replace an input or another of the user's files.
    pub fn save_files(&self) -> Result<Vec<Problem>, Error> {
        let warnings =
            save_snapshot(&self.paths, &self.snapshot, ReportPolicy::RefreshExisting).map_err(Error::from_problem)?;
        Ok(warnings.iter().cloned().map(Problem).collect())
    }
}
