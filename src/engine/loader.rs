//! Loads the input files into validated inputs with their quality control, reusing the stages that did not change.

use std::path::PathBuf;
use std::sync::Arc;

use super::count_job::CountJob;
use super::listed_barcodes;
use super::load_problem::LoadProblem;
use super::project_paths::ProjectPaths;
use super::read_sources::{ReadSourceQuery, ReadSources};
use super::run_folders::RunFolderLoader;
use super::sample_qc::{SampleQc, list_sample_reads};
use super::scope::AnalysisScope;
use super::stage_cache::{Fingerprinted, StageCache, get_input_fingerprint};
use super::tables::{InputTables, LoadManifest, TableReader};
use crate::disk::FileMetadata;
use crate::model::{
    Diagnostic, Diagnostics, Exclusion, FailedSample, Fingerprint, Guides, ReadUnit, SampleBarcode, ScreenDesign,
    Settings,
};
use crate::project::counts::CountTable;
use crate::project::design::DesignTable;
use crate::project::guides::GuideSources;
use crate::project::input_files::{self, InputFileRole, InputFiles};
use crate::project::settings::SettingsFile;
use crate::project::setup::LoadedTables;
use crate::project::{self, ProjectSources, fastq, reviews};
use crate::reads::{Completion, CountConfig, CountResult, LibraryIndex};
use crate::snapshot::{Inputs, StageRun};

/// Returns the counts for a job, or `None` if they are not available yet.
pub type CountReads<'a> = &'a mut dyn FnMut(CountJob) -> Option<Arc<CountResult>>;
/// Builds a design for the samples of a count table.
pub type BuildDesign<'a> = &'a dyn Fn(&CountTable) -> Result<DesignTable, Diagnostic>;

/// Inputs that come from a command's flags instead of a project's files.
#[derive(Default)]
pub struct InputOverrides<'a> {
    /// Replaces the design table.
    pub design: Option<BuildDesign<'a>>,
    /// The samples that `design` names, which are samples even if their headers are also those of annotation.
    pub sample_names: &'a [String],
    /// The indices of the guide column and the score column in the efficiency table.
    pub score_columns: Option<[usize; 2]>,
    /// Replaces the discovery and grouping of read files.
    pub units: Option<&'a [ReadUnit]>,
}

/// What a load would read now.
pub struct WatchedInputs {
    pub table_paths: Vec<PathBuf>,
    /// Whether there is no count table, so that read files are counted.
    pub counts_reads: bool,
}

/// Loads one project repeatedly, with a cache of the parsing and joining stages.
pub struct Loader {
    paths: ProjectPaths,
    scope: AnalysisScope,
    stage_cache: StageCache,
    /// Quality control runs inside the stage that joins the samples. In `stage_cache`, a load that reuses that stage
    /// would evict its results as unused.
    quality_cache: StageCache,
    /// The last settings that loaded without an error.
    settings: Arc<Settings>,
    manifest: LoadManifest,
    run_folders: RunFolderLoader,
    last_guides: Option<Arc<Guides>>,
    removed_guides_warning: Option<Diagnostic>,
    /// What the last load parsed without an error.
    pub(super) loaded_tables: LoadedTables,
}

impl Loader {
    /// Creates a loader with an empty cache.
    pub fn new(paths: ProjectPaths, scope: AnalysisScope) -> Self {
        Self {
            paths,
            scope,
            stage_cache: StageCache::default(),
            quality_cache: StageCache::default(),
            settings: Arc::default(),
            manifest: LoadManifest::default(),
            run_folders: RunFolderLoader::default(),
            last_guides: None,
            removed_guides_warning: None,
            loaded_tables: LoadedTables::default(),
        }
    }

    /// Returns the stages that ran since the last call.
    pub(super) fn take_stage_runs(&self) -> Vec<StageRun> {
        let mut stage_runs = self.quality_cache.take_stage_runs();
        stage_runs.extend(self.stage_cache.take_stage_runs());
        stage_runs.sort_by_key(|stage_run| stage_run.time);
        stage_runs
    }

    pub(super) fn list_watched_inputs(&self) -> WatchedInputs {
        let names = input_files::list_file_names(&self.paths.project_directory).unwrap_or_default();
        let files = InputFiles::assign_roles(&names, &self.settings, &mut Diagnostics::default());
        let paths = input_files::list_candidate_inputs(&names, &self.settings)
            .into_iter()
            .map(|path| self.paths.project_directory.join(path))
            .chain(self.paths.find_output_exclusions(&files).ok().flatten())
            .chain(self.paths.find_output_reviews(&files).ok().flatten())
            .chain(self.run_folders.watched_paths.iter().cloned());
        WatchedInputs { table_paths: paths.collect(), counts_reads: files.get_path(InputFileRole::Counts).is_none() }
    }

    /// Returns whether a table was modified during or after the last load.
    pub(super) fn is_outdated(&self) -> bool {
        self.get_file_metadata().iter().any(|(path, metadata)| FileMetadata::from_path(path) != *metadata)
    }

    /// Returns the metadata of each table of the last load, from before and after it was read.
    pub(super) fn get_file_metadata(&self) -> &[(PathBuf, Option<FileMetadata>)] {
        &self.manifest.file_metadata
    }

    /// Loads the project directory. Returns `None` after an error, or without one if `count_reads` returned `None`.
    pub(super) fn load_directory(
        &mut self,
        read_files: &fastq::DiscoveredReadFiles,
        count_reads: CountReads,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Inputs>> {
        self.manifest = LoadManifest::default();
        self.loaded_tables = LoadedTables::default();
        let names = diagnostics.record_error(input_files::list_file_names(&self.paths.project_directory))?;
        let settings_path = diagnostics.record_error(input_files::find_settings_file(&names))?;
        let settings_file = self.create_reader(diagnostics).parse_file(settings_path, SettingsFile::parse_content);
        if diagnostics.has_errors() {
            return None;
        }
        self.settings = settings_file.as_ref().map_or_default(|file| Arc::clone(&file.settings));
        let files = InputFiles::assign_roles(&names, &self.settings, diagnostics);
        let has_reads = !read_files.paths.is_empty() || names.iter().any(|name| fastq::is_fastq_name(name));
        if files.get_path(InputFileRole::Counts).is_some() && has_reads {
            diagnostics.push(LoadProblem::ReadsIgnored.into());
        }
        let inputs = self.load_inputs(&files, &InputOverrides::default(), read_files, count_reads, diagnostics);
        self.stage_cache.evict_unused();
        if let Some(file) = settings_file {
            *diagnostics = diagnostics.iter().map(|diagnostic| file.locate_diagnostic(diagnostic)).collect();
        }
        inputs
    }

    /// Loads `files` with `settings`, for a command that has no project directory. Returns `None` after an error.
    pub fn load_files(
        mut self,
        files: &InputFiles,
        settings: Settings,
        overrides: &InputOverrides,
        count_reads: CountReads,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Inputs>> {
        self.settings = Arc::new(settings);
        self.load_inputs(files, overrides, &fastq::DiscoveredReadFiles::default(), count_reads, diagnostics)
    }

    fn create_reader<'a>(&'a mut self, diagnostics: &'a mut Diagnostics) -> TableReader<'a> {
        TableReader {
            directory: &self.paths.project_directory,
            settings: &self.settings,
            stage_cache: &self.stage_cache,
            manifest: &mut self.manifest,
            diagnostics,
        }
    }

    fn load_inputs(
        &mut self,
        files: &InputFiles,
        overrides: &InputOverrides,
        read_files: &fastq::DiscoveredReadFiles,
        count_reads: CountReads,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Inputs>> {
        let output_exclusions = diagnostics.record_error(self.paths.find_output_exclusions(files)).flatten();
        let output_reviews = diagnostics.record_error(self.paths.find_output_reviews(files)).flatten();
        let tables = self.create_reader(diagnostics).read_tables(
            files,
            overrides.score_columns,
            overrides.sample_names,
            output_exclusions.as_deref(),
            output_reviews.as_deref(),
        );
        if files.get_path(InputFileRole::Counts).or(files.get_path(InputFileRole::Library)).is_none() {
            let problem = match read_files.paths.first().or(read_files.run_folders.keys().next()).or(self
                .settings
                .files
                .run
                .as_ref())
            {
                Some(path) => LoadProblem::MissingLibrary { read_path: path.to_string_lossy().into_owned() },
                None => LoadProblem::MissingCounts,
            };
            diagnostics.push(problem.into());
        }
        if files.get_path(InputFileRole::Counts).is_some() && tables.counts.is_none() {
            return None;
        }
        let guides = self.join_guides(&tables, diagnostics)?;
        self.loaded_tables = LoadedTables {
            counts: tables.counts.clone().map(|counts| counts.value),
            library: tables.library.clone().map(|library| library.value),
            // The setup lists the targets without those of the BED file.
            guides: tables.elements.is_none().then(|| Arc::clone(&guides.value)),
        };
        self.warn_of_removed_guides(&guides.value, diagnostics);
        let count_result = if tables.counts.is_some() {
            None
        } else {
            let job = self.build_count_job(&tables, &guides, overrides.units, read_files, diagnostics)?;
            Some(count_reads(job)?)
        };
        if diagnostics.has_errors() {
            return None;
        }
        let barcodes = count_result.as_deref().map_or_default(|result| self.list_external_barcodes(&tables, result));
        let inputs = self.join_samples(
            &tables,
            &guides.value,
            count_result.as_deref(),
            &barcodes,
            overrides.design,
            diagnostics,
        );
        diagnostics.extend(count_result.iter().flat_map(|result| result.diagnostics.iter().cloned()));
        if matches!(inputs.as_ref()?.project.screen_design, ScreenDesign::Unspecified)
            && self.scope == AnalysisScope::Full
        {
            let problem = if count_result.is_some() { LoadProblem::CountsOnly } else { LoadProblem::MissingDesign };
            diagnostics.push(problem.into());
        }
        inputs
    }

    /// Assembles the guides from the rows of the count table or, without one, of the library.
    fn join_guides(&self, tables: &InputTables, diagnostics: &mut Diagnostics) -> Option<Fingerprinted<Guides>> {
        let (file, annotation) = match tables.counts.as_deref() {
            Some(counts) => (&counts.file, &counts.annotation),
            None => tables.library.as_deref().map(|library| (&library.file, &library.annotation))?,
        };
        let sources = GuideSources {
            file,
            annotation,
            library: tables.library.as_deref().filter(|_| tables.counts.is_some()),
            elements: tables.elements.as_deref(),
            controls: &self.settings.controls,
            control_list: tables.controls.as_deref().map(Vec::as_slice),
        };
        let inputs = [
            ("guides", tables.counts.as_ref().map_or_default(|counts| counts.annotation_fingerprint)),
            ("library", get_input_fingerprint(tables.library.as_ref())),
            ("elements", get_input_fingerprint(tables.elements.as_ref())),
            (
                "controls",
                Fingerprint::from_debug(&(&self.settings.controls, get_input_fingerprint(tables.controls.as_ref()))),
            ),
        ];
        self.stage_cache.get_or_try_compute(("join", "guides"), &inputs, diagnostics, |diagnostics| {
            project::guides::assemble_guides(&sources, diagnostics)
        })
    }

    /// Returns `None` if `diagnostics` has any error, so that no long count precedes a failure.
    fn build_count_job(
        &mut self,
        tables: &InputTables,
        guides: &Fingerprinted<Guides>,
        given_units: Option<&[ReadUnit]>,
        read_files: &fastq::DiscoveredReadFiles,
        diagnostics: &mut Diagnostics,
    ) -> Option<CountJob> {
        let query = ReadSourceQuery {
            read_files,
            sample_sheet: tables.sample_sheet.as_deref(),
            design: tables.design.as_deref(),
            given_units,
            state_directory: &self.paths.get_state_directory(),
        };
        let mut run_loader = std::mem::take(&mut self.run_folders);
        let sources = query.resolve_sources(&mut run_loader, &mut self.create_reader(diagnostics));
        self.run_folders = run_loader;
        let ReadSources { units, run_folders, expected_samples } = sources?;
        let file = &tables.library.as_ref()?.file;
        let index = self.stage_cache.get_or_try_compute(
            ("index", file),
            &[("library", guides.input_fingerprint)],
            diagnostics,
            |diagnostics| LibraryIndex::new(guides, file, diagnostics),
        )?;
        if units.iter().all(|unit| unit.is_unassigned)
            && run_folders.is_empty()
            && !diagnostics.has_errors()
            && expected_samples.is_empty()
        {
            diagnostics.push(LoadProblem::MissingReads.into());
        }
        (!diagnostics.has_errors()).then(|| CountJob {
            config: CountConfig::from_library(&index.value, self.settings.reads.clone()),
            units,
            completion: Completion::MarkedDirectories(read_files.completed_directories.clone()),
            run_folders,
            expected_samples,
        })
    }

    /// Returns the listed barcodes if another program demultiplexed a pool. They only explain its unknown indexes, so
    /// an invalid `SampleSheet.csv` is no error.
    fn list_external_barcodes(&mut self, tables: &InputTables, count_result: &CountResult) -> Vec<SampleBarcode> {
        if count_result.pools.iter().all(|pool| !pool.barcodes.is_empty()) {
            return Vec::new();
        }
        let barcodes = tables.sample_sheet.as_deref().map_or_default(listed_barcodes::list_table_barcodes);
        if !barcodes.is_empty() {
            return barcodes;
        }
        let path = std::path::Path::new(project::illumina::SAMPLE_SHEET_FILE);
        let full_path = self.paths.project_directory.join(path);
        let existing_path = full_path.is_file().then_some(path);
        self.run_folders.watched_paths.push(full_path);
        let sheet = self
            .create_reader(&mut Diagnostics::default())
            .parse_file(existing_path, project::illumina::read_illumina_sheet);
        sheet.map_or_default(|sheet| listed_barcodes::list_illumina_barcodes(&sheet, &count_result.reads))
    }

    /// Joins the counts with the other tables. Returns the same allocation while no input has changed.
    fn join_samples(
        &self,
        tables: &InputTables,
        guides: &Arc<Guides>,
        count_result: Option<&CountResult>,
        external_barcodes: &[SampleBarcode],
        build_design: Option<BuildDesign>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Arc<Inputs>> {
        let compute_inputs = |diagnostics: &mut Diagnostics| {
            let read_count_table = count_result
                .zip(tables.library.as_deref())
                .map(|(result, library)| CountTable::from_read_counts(library, &result.samples));
            let Some(counts) = read_count_table.as_ref().or(tables.counts.as_deref()) else { return Ok(None) };
            let given_design = build_design.map(|build| build(counts)).transpose()?;
            let assemble_project =
                |exclusions: &[Exclusion], failed_samples: &[FailedSample], diagnostics: &mut Diagnostics| {
                    let sources = ProjectSources {
                        settings: Arc::clone(&self.settings),
                        counts,
                        library: tables.library.as_deref(),
                        guides: Arc::clone(guides),
                        sample_sheet: tables.sample_sheet.as_deref(),
                        bins: tables.bins.as_deref(),
                        design: given_design.as_ref().or(tables.design.as_deref()),
                        copy_numbers: tables.copy_numbers.as_deref(),
                        guide_scores: tables.scores.as_deref(),
                        essential: tables.essential.as_deref().map(Vec::as_slice),
                        nonessential: tables.nonessential.as_deref().map(Vec::as_slice),
                        tracks: tables.tracks.clone(),
                        exclusions,
                        failed_samples,
                    };
                    project::assemble_project(sources, diagnostics)
                };
            let sample_qc = SampleQc {
                stage_cache: &self.quality_cache,
                count_result,
                external_barcodes,
                reviews: &tables.reviews,
                assemble_project: &assemble_project,
            };
            let inputs = self.build_inputs(&sample_qc, &tables.exclusions, diagnostics);
            self.quality_cache.evict_unused();
            Ok(inputs.map(Arc::new))
        };
        let inputs = [
            ("files", Fingerprint::from_hashable(&self.manifest.files)),
            ("reads", count_result.map_or_default(CountResult::compute_fingerprint)),
        ];
        Option::clone(
            &self.stage_cache.get_or_try_compute(("join", "samples"), &inputs, diagnostics, compute_inputs)?.value,
        )
    }

    fn build_inputs(
        &self,
        sample_qc: &SampleQc,
        exclusions: &[Exclusion],
        diagnostics: &mut Diagnostics,
    ) -> Option<Inputs> {
        let (project, quality, project_without_exclusions) = if self.scope == AnalysisScope::Full {
            let checked = sample_qc.check_project(exclusions, diagnostics)?;
            (checked.project, Some(checked.quality), checked.project_without_exclusions)
        } else {
            ((sample_qc.assemble_project)(exclusions, &[], diagnostics)?, None, None)
        };
        diagnostics.extend(reviews::check_review_names(sample_qc.reviews, &project.samples));
        let (reads, reviews) = (list_sample_reads(&project, sample_qc.count_result), sample_qc.reviews.to_vec());
        let verdict = quality.as_ref().map(|quality| sample_qc.assess_run(&project, quality));
        Some(Inputs {
            runs: sample_qc.count_result.map_or_default(|result| result.runs.clone()),
            pools: sample_qc.count_result.map_or_default(|result| result.pools.clone()),
            project,
            project_without_exclusions,
            reads,
            quality,
            verdict,
            reviews,
            files: self.manifest.files.clone(),
        })
    }

    /// Warns of guides that the previous load had. That is the only sign of a table truncated at a line boundary.
    fn warn_of_removed_guides(&mut self, guides: &Arc<Guides>, diagnostics: &mut Diagnostics) {
        if let Some(previous) = self.last_guides.replace(Arc::clone(guides))
            && previous.fingerprints.ids != guides.fingerprints.ids
        {
            let current_ids: foldhash::HashSet<&str> = guides.ids.iter().collect();
            let guide_ids: Vec<String> =
                previous.ids.iter().filter(|id| !current_ids.contains(id)).map(str::to_owned).collect();
            self.removed_guides_warning =
                (!guide_ids.is_empty()).then(|| LoadProblem::GuidesRemoved { guide_ids }.into());
        }
        diagnostics.extend(self.removed_guides_warning.clone());
    }
}
