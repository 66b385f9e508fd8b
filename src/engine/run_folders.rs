//! Selects the run folders to count, so that no read is counted both as base calls and as FASTQ.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::tables::TableReader;
use crate::disk::{self, FileMetadata};
use crate::model::text::{format_count, quote_value};
use crate::model::{Diagnostic, Diagnostics, RUN_INFO_FILE, RunFolder, RunInfo, Severity};
use crate::project::illumina::{self, IlluminaSheet, SAMPLE_SHEET_FILE, SheetRow};
use crate::project::sample_sheet::SampleSheet;
use crate::reads::read_first_header;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum RunFolderProblem {
    #[error("`run` under [files] names a directory that has no RunInfo.xml")]
    #[diagnostic(code(run_folder::missing_run_info), help("Give the path of the run folder, relative to the project"))]
    MissingRunInfo,
    #[error("the project's results and cache would be written inside this run folder")]
    #[diagnostic(code(run_folder::contains_output), help("Move the project, or give another directory with --out"))]
    ContainsOutput,
    #[error("no sample sheet lists the run's indexes, so all its reads count as one sample")]
    #[diagnostic(
        code(run_folder::missing_sheet),
        severity(Warning),
        help("Add SampleSheet.csv to the project, or the columns `index` and `index2` to samples.tsv")
    )]
    MissingSheet,
    #[error("it is a copy of the run in {}, so it is not counted", quote_value(&original.to_string_lossy()))]
    #[diagnostic(code(run_folder::duplicate_run), severity(Warning), help("Remove one of the two"))]
    DuplicateRun { original: PathBuf },
    #[error("its base calls are counted, and not the {} converted from them", format_count(*file_count, "read file"))]
    #[diagnostic(code(run_folder::converted_reads_ignored), severity(Advice))]
    ConvertedReadsIgnored { file_count: usize },
    #[error("its base calls are not counted, because its sample sheet does not give the samples of the read files")]
    #[diagnostic(
        code(run_folder::base_calls_ignored),
        severity(Advice),
        help("To count them, set `run` under [files] in guidewatch.toml")
    )]
    BaseCallsIgnored,
}

fn locate_problem(problem: RunFolderProblem, path: &Path) -> Diagnostic {
    Diagnostic::from(problem).in_file(&path.to_string_lossy())
}

/// What the project has, besides its run folders.
pub struct RunContext<'a> {
    /// `run` under `[files]`, which replaces the discovered run folders.
    pub configured_path: Option<&'a Path>,
    /// Each with whether it has base calls.
    pub discovered_paths: &'a BTreeMap<PathBuf, bool>,
    pub state_directory: &'a Path,
    /// The sample names in the project's tables.
    pub expected_samples: &'a [&'a str],
    /// The `samples` table, whose barcodes replace any `SampleSheet.csv`.
    pub sample_table: Option<&'a SampleSheet>,
    /// Returns the samples that read files give.
    pub list_file_samples: &'a dyn Fn(&[PathBuf]) -> Vec<String>,
}

/// Loads the run folders of one project repeatedly.
#[derive(Default)]
pub struct RunFolderLoader {
    /// The files whose creation or modification requires another load.
    pub watched_paths: Vec<PathBuf>,
    /// The first header of each read file, with the file's metadata at that time.
    header_by_path: foldhash::HashMap<PathBuf, (Option<FileMetadata>, Option<String>)>,
}

impl RunFolderLoader {
    /// Returns the run folders to count, and removes the files that were converted from them from `read_paths`.
    pub fn load_runs(
        &mut self,
        reader: &mut TableReader,
        context: &RunContext,
        read_paths: &mut Vec<PathBuf>,
    ) -> Vec<RunFolder> {
        self.watched_paths.clear();
        let run_paths = context
            .configured_path
            .map_or_else(|| context.discovered_paths.clone(), |path| [(path.into(), true)].into());
        let (has_read_files, mut runs) = (!read_paths.is_empty(), Vec::<RunFolder>::new());
        for (path, has_base_calls) in run_paths {
            let (directory, is_optional) =
                (reader.directory.join(&path), has_read_files && context.configured_path.is_none());
            self.watched_paths.push(directory.join(RUN_INFO_FILE));
            if is_optional && !has_base_calls {
                continue;
            }
            let mut diagnostics = Diagnostics::default();
            let mut run_reader = TableReader { diagnostics: &mut diagnostics, manifest: reader.manifest, ..*reader };
            let shown_path = if path.as_os_str().is_empty() { Path::new(".") } else { &path };
            let run = self.load_run(&mut run_reader, context, shown_path);
            let converted_paths =
                run.as_ref().map_or_default(|run| self.list_converted_files(reader.directory, run, read_paths));
            if is_optional && !run.as_ref().is_some_and(|run| gives_samples(run, &converted_paths, context)) {
                let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
                reader
                    .diagnostics
                    .extend(errors.map(|error| Diagnostic { severity: Severity::Warning, ..error.clone() }));
                reader.diagnostics.push(locate_problem(RunFolderProblem::BaseCallsIgnored, shown_path));
                continue;
            }
            reader.diagnostics.extend(diagnostics.iter().cloned());
            let Some(run) = run else { continue };
            if let Some(original) = runs.iter().find(|other| other.info.flow_cell.is_some() && other.info == run.info) {
                let warning = RunFolderProblem::DuplicateRun { original: original.path.clone() };
                reader.diagnostics.push(locate_problem(warning, shown_path));
                continue;
            }
            if !converted_paths.is_empty() {
                let notice = RunFolderProblem::ConvertedReadsIgnored { file_count: converted_paths.len() };
                reader.diagnostics.push(locate_problem(notice, shown_path));
                read_paths.retain(|path| !converted_paths.contains(path));
            }
            runs.push(run);
        }
        runs
    }

    /// Returns `None` after an error.
    fn load_run(&mut self, reader: &mut TableReader, context: &RunContext, path: &Path) -> Option<RunFolder> {
        let directory = reader.directory.join(path);
        if !illumina::is_run_folder(&directory) {
            reader.diagnostics.push(locate_problem(RunFolderProblem::MissingRunInfo, path));
            return None;
        }
        if disk::resolve_path(context.state_directory).starts_with(disk::resolve_path(&directory)) {
            reader.diagnostics.push(locate_problem(RunFolderProblem::ContainsOutput, path));
            return None;
        }
        let info = reader.parse_file(Some(&path.join(RUN_INFO_FILE)), illumina::read_run_info)?;
        let sheet_path = illumina::find_sample_sheet(reader.directory, path);
        let default_paths = [SAMPLE_SHEET_FILE.into(), path.join(SAMPLE_SHEET_FILE)];
        self.watched_paths.extend(sheet_path.iter().chain(&default_paths).map(|path| reader.directory.join(path)));
        let listed_barcodes = context.sample_table.map_or(Ok(None), IlluminaSheet::from_sample_table);
        let listed_barcodes = reader.diagnostics.record_error(listed_barcodes)?;
        let parsed_sheet = match sheet_path.filter(|_| listed_barcodes.is_none()) {
            Some(sheet_path) => Some(reader.parse_file(Some(&sheet_path), illumina::read_illumina_sheet)?),
            None => None,
        };
        let default_sheet;
        let sheet = listed_barcodes.as_ref().or(parsed_sheet.as_deref()).filter(|sheet| !sheet.rows.is_empty());
        let sheet = if let Some(sheet) = sheet {
            sheet
        } else {
            default_sheet = build_default_sheet(&info, path, reader.diagnostics);
            &default_sheet
        };
        let pools = illumina::build_pools(sheet, &info, context.expected_samples, reader.diagnostics);
        Some(RunFolder {
            path: path.to_owned(),
            pools: reader.diagnostics.record_error(pools)?,
            info: RunInfo::clone(&info),
        })
    }

    /// Returns those of `read_paths` whose first read names the flow cell of `run`, or that lie in its directory.
    fn list_converted_files(
        &mut self,
        project_directory: &Path,
        run: &RunFolder,
        read_paths: &[PathBuf],
    ) -> Vec<PathBuf> {
        let is_converted = |path: &&PathBuf| {
            let full_path = project_directory.join(path);
            let (metadata, entry) =
                (FileMetadata::from_path(&full_path), self.header_by_path.entry(full_path.clone()).or_default());
            if entry.0 != metadata {
                *entry = (metadata, read_first_header(&full_path));
            }
            full_path.starts_with(project_directory.join(&run.path))
                || entry.1.as_ref().is_some_and(|header| illumina::is_read_of_run(header, &run.info))
        };
        read_paths.iter().filter(is_converted).cloned().collect()
    }
}

/// Returns whether `run` has every sample of the files that were converted from it, and any that the project names.
fn gives_samples(run: &RunFolder, converted_paths: &[PathBuf], context: &RunContext) -> bool {
    let has_sample = |name: &str| run.iterate_sample_names().any(|run_name| run_name == name);
    let is_used =
        |name: &&String| context.expected_samples.is_empty() || context.expected_samples.contains(&name.as_str());
    (context.list_file_samples)(converted_paths).iter().filter(is_used).all(|name| has_sample(name))
        && (context.expected_samples.is_empty() || context.expected_samples.iter().any(|name| has_sample(name)))
}

/// Returns a sheet with one sample, which is named after the run.
fn build_default_sheet(info: &RunInfo, path: &Path, diagnostics: &mut Diagnostics) -> IlluminaSheet {
    if info.reads.iter().any(|read| read.is_index) {
        diagnostics.push(locate_problem(RunFolderProblem::MissingSheet, path));
    }
    let name = if info.run_id.is_empty() { "run" } else { &info.run_id };
    IlluminaSheet { file: String::new(), rows: vec![SheetRow::new(name, Default::default())] }
}
