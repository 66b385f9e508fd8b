//! Reads and parses each of a project's tables separately, with one cached stage per file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stage_cache::{Fingerprinted, StageCache, StageInput};
use crate::disk::FileMetadata;
use crate::model::{Diagnostic, Diagnostics, Exclusion, Fingerprint, Review, Settings, Severity, Track};
use crate::project::bins::{self, BinTable};
use crate::project::copy_numbers::{self, CopyNumberTable};
use crate::project::counts::{self, CountTable};
use crate::project::design::{self, DesignTable};
use crate::project::guide_scores::{self, GuideScores};
use crate::project::inference::DeclaredSamples;
use crate::project::input_files::{InputFileRole, InputFiles, find_path_setting};
use crate::project::library::{self, Library};
use crate::project::sample_sheet::{self, SampleSheet};
use crate::project::table::FileContent;
use crate::project::{self, bed, exclusions, reviews};
use crate::snapshot::InputFile;

/// The code of the error for a sheet name that the workbook lacks.
const UNKNOWN_SHEET_CODE: &str = "table::unknown_sheet";

/// The files that one load read.
#[derive(Default)]
pub struct LoadManifest {
    pub files: Vec<InputFile>,
    /// Two entries per file, from before and after reading it, so that a write during the read is detected.
    pub file_metadata: Vec<(PathBuf, Option<FileMetadata>)>,
}

/// Reads tables relative to `directory`, and records each in `manifest`.
pub struct TableReader<'a> {
    pub directory: &'a Path,
    pub settings: &'a Settings,
    pub stage_cache: &'a StageCache,
    pub manifest: &'a mut LoadManifest,
    pub diagnostics: &'a mut Diagnostics,
}

/// A file, and the role whose key under `[sheets]` applies if it is a workbook.
#[derive(Clone, Copy)]
struct TableSource<'a> {
    path: &'a Path,
    role: Option<InputFileRole>,
}

/// The parsed tables. A field is `None` if its file is missing or invalid.
pub struct InputTables {
    pub counts: Option<Fingerprinted<CountTable>>,
    pub library: Option<Fingerprinted<Library>>,
    pub sample_sheet: Option<Fingerprinted<SampleSheet>>,
    pub bins: Option<Fingerprinted<BinTable>>,
    pub design: Option<Fingerprinted<DesignTable>>,
    pub copy_numbers: Option<Fingerprinted<CopyNumberTable>>,
    pub scores: Option<Fingerprinted<GuideScores>>,
    pub controls: Option<Fingerprinted<Vec<String>>>,
    pub essential: Option<Fingerprinted<Vec<String>>>,
    pub nonessential: Option<Fingerprinted<Vec<String>>>,
    pub elements: Option<Fingerprinted<Track>>,
    /// The BED tracks, starting with `elements`.
    pub tracks: Vec<Arc<Track>>,
    pub exclusions: Vec<Exclusion>,
    pub reviews: Vec<Review>,
}

impl TableReader<'_> {
    /// Parses every table in `files`. `output_exclusions` and `output_reviews` are in the `--out` directory, and apply
    /// in addition to the project's files. `sample_names` are samples in addition to those that the tables name.
    pub fn read_tables(
        &mut self,
        files: &InputFiles,
        score_columns: Option<[usize; 2]>,
        sample_names: &[String],
        output_exclusions: Option<&Path>,
        output_reviews: Option<&Path>,
    ) -> InputTables {
        let columns = &self.settings.columns;
        let column_inputs = [("settings", Fingerprint::from_debug(columns))];
        let find_source = |role: InputFileRole| Some(TableSource { path: files.get_path(role)?, role: Some(role) });
        let sample_sheet = self.parse_table(find_source(InputFileRole::Samples), sample_sheet::read_sample_sheet);
        let bins = self.parse_file_with_inputs(find_source(InputFileRole::Bins), &column_inputs, |content, _| {
            bins::read_bin_table(content, columns)
        });
        let design = self.parse_table(find_source(InputFileRole::Design), design::read_design_table);
        let declared_samples =
            DeclaredSamples::from_tables(sample_sheet.as_deref(), design.as_deref(), bins.as_deref())
                .add_sample_names(sample_names);
        let mut tables = InputTables {
            counts: self.parse_file_with_inputs(
                find_source(InputFileRole::Counts),
                &[column_inputs[0], ("samples", Fingerprint::from_hashable(&declared_samples))],
                |content, diagnostics| counts::read_count_table(content, columns, &declared_samples, diagnostics),
            ),
            library: self.parse_file_with_inputs(
                find_source(InputFileRole::Library),
                &column_inputs,
                |content, diagnostics| library::read_library(content, columns, diagnostics),
            ),
            sample_sheet,
            bins,
            design,
            copy_numbers: self.parse_table(find_source(InputFileRole::CopyNumbers), copy_numbers::read_copy_numbers),
            scores: self.parse_table(find_source(InputFileRole::Efficiency), |content| {
                guide_scores::read_guide_scores(content, score_columns)
            }),
            controls: self.parse_table(find_source(InputFileRole::Controls), project::read_name_list),
            essential: self.parse_table(find_source(InputFileRole::Essential), project::read_name_list),
            nonessential: self.parse_table(find_source(InputFileRole::Nonessential), project::read_name_list),
            elements: None,
            tracks: Vec::new(),
            exclusions: Vec::new(),
            reviews: Vec::new(),
        };
        if let Some(path) = files.get_path(InputFileRole::Elements) {
            let has_target_column = tables.counts.as_ref().is_some_and(|counts| counts.annotation.targets.is_some())
                || tables.library.as_ref().is_some_and(|library| library.annotation.targets.is_some());
            tables.elements = if has_target_column {
                self.read_display_track(path)
            } else {
                // The track has the same type, so this input keeps the two apart in the cache.
                let inputs = [("use", Fingerprint::from_hashable("elements"))];
                self.parse_file_with_inputs(find_source(InputFileRole::Elements), &inputs, |content, _| {
                    bed::read_elements(content)
                })
            };
        }
        let other_tracks = files.track_paths.iter().filter_map(|path| self.read_display_track(path));
        tables.tracks = tables.elements.clone().into_iter().chain(other_tracks).map(|track| track.value).collect();
        for path in [files.get_path(InputFileRole::Exclusions), output_exclusions] {
            tables
                .exclusions
                .extend(self.parse_file(path, exclusions::read_exclusions).iter().flat_map(|entries| entries.to_vec()));
        }
        for path in [files.get_path(InputFileRole::Reviews), output_reviews] {
            tables.reviews.extend(self.parse_file(path, reviews::read_reviews).iter().flat_map(|rows| rows.to_vec()));
        }
        tables
    }

    /// Reads a BED file that no result depends on, so an error in it is reported as a warning.
    fn read_display_track(&mut self, path: &Path) -> Option<Fingerprinted<Track>> {
        let mut diagnostics = Diagnostics::default();
        let mut reader = TableReader {
            directory: self.directory,
            settings: self.settings,
            stage_cache: self.stage_cache,
            manifest: self.manifest,
            diagnostics: &mut diagnostics,
        };
        let track = reader.parse_file(Some(path), bed::read_track);
        self.diagnostics.extend(diagnostics.iter().map(|error| Diagnostic {
            severity: Severity::Warning,
            message: format!("{}, so the track is not displayed", error.message),
            ..error.clone()
        }));
        track
    }

    /// Reads the file at `path`, and parses it unless the result for the same content is cached.
    pub fn parse_file<T: Send + Sync + 'static>(
        &mut self,
        path: Option<&Path>,
        parse: impl FnOnce(FileContent) -> Result<T, Diagnostic>,
    ) -> Option<Fingerprinted<T>> {
        self.parse_table(path.map(|path| TableSource { path, role: None }), parse)
    }

    /// Like `parse_file`, for a file that may be a workbook.
    fn parse_table<T: Send + Sync + 'static>(
        &mut self,
        source: Option<TableSource>,
        parse: impl FnOnce(FileContent) -> Result<T, Diagnostic>,
    ) -> Option<Fingerprinted<T>> {
        self.parse_file_with_inputs(source, &[], |content, _| parse(content))
    }

    /// Like `parse_table`, for a parser that also depends on `extra_inputs` or reports warnings.
    fn parse_file_with_inputs<T: Send + Sync + 'static>(
        &mut self,
        source: Option<TableSource>,
        extra_inputs: &[StageInput],
        parse: impl FnOnce(FileContent, &mut Diagnostics) -> Result<T, Diagnostic>,
    ) -> Option<Fingerprinted<T>> {
        let TableSource { path, role } = source?;
        let sheet_name = role.and_then(|role| role.get_sheet_name(self.settings));
        let (name, full_path) = (path.to_string_lossy(), self.directory.join(path));
        let metadata_before_read = FileMetadata::from_path(&full_path);
        let bytes = project::read_bytes(&full_path).map_err(|error| Diagnostic {
            setting: find_path_setting(self.settings, path).map(Box::new),
            ..error.in_file(&name)
        });
        self.manifest.file_metadata.extend(
            [metadata_before_read, FileMetadata::from_path(&full_path)].map(|metadata| (full_path.clone(), metadata)),
        );
        let bytes = self.diagnostics.record_error(bytes)?;
        let checksum = Fingerprint::from_bytes(&bytes);
        self.manifest.files.push(InputFile { path: name.to_string(), byte_count: bytes.len() as u64, checksum });
        let inputs = [
            &[("content", checksum), ("role", Fingerprint::from_hashable(&(std::any::type_name::<T>(), sheet_name)))],
            extra_inputs,
        ]
        .concat();
        self.stage_cache.get_or_try_compute(("read", &name), &inputs, self.diagnostics, |diagnostics| {
            parse(FileContent { name: &name, bytes: &bytes, sheet_name }, diagnostics).map_err(|error| match role {
                Some(role) if error.code == UNKNOWN_SHEET_CODE => error.with_setting(role.get_sheet_setting()),
                _ => error,
            })
        })
    }
}
