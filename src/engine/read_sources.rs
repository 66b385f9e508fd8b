//! Assigns a project's read files and run folders to samples, for both counting and the setup.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::run_folders::{RunContext, RunFolderLoader};
use super::tables::TableReader;
use crate::model::{Diagnostics, ReadUnit, RunFolder};
use crate::project::design::DesignTable;
use crate::project::fastq;
use crate::project::sample_sheet::SampleSheet;

/// The inputs that determine which samples have reads.
pub struct ReadSourceQuery<'a> {
    pub read_files: &'a fastq::DiscoveredReadFiles,
    pub sample_sheet: Option<&'a SampleSheet>,
    pub design: Option<&'a DesignTable>,
    /// Replaces the grouping of `read_files`.
    pub given_units: Option<&'a [ReadUnit]>,
    pub state_directory: &'a Path,
}

/// The files and run folders to count.
#[derive(Default)]
pub struct ReadSources {
    pub units: Vec<ReadUnit>,
    pub run_folders: Vec<RunFolder>,
    /// The samples that the tables and the given units name.
    pub expected_samples: Vec<String>,
}

impl ReadSourceQuery<'_> {
    /// Returns `None` if the barcodes of a pool are invalid. Every problem is added to the diagnostics of `reader`.
    pub fn resolve_sources(&self, run_loader: &mut RunFolderLoader, reader: &mut TableReader) -> Option<ReadSources> {
        let (sheet, expected_samples) = (self.sample_sheet, self.list_expected_samples());
        let list_file_samples = |paths: &[PathBuf]| {
            let units = fastq::group_files(paths, sheet, &expected_samples, &mut Diagnostics::default());
            units.into_iter().map(|unit| unit.sample_name).collect()
        };
        let context = RunContext {
            configured_path: reader.settings.files.run.as_deref(),
            discovered_paths: &self.read_files.run_folders,
            state_directory: self.state_directory,
            expected_samples: &expected_samples,
            sample_table: sheet,
            list_file_samples: &list_file_samples,
        };
        let mut read_paths = self.read_files.paths.clone();
        let run_folders = run_loader.load_runs(reader, &context, &mut read_paths);
        let pools = fastq::split_pools(&read_paths, sheet, &expected_samples, !run_folders.is_empty());
        let (pool_units, paths) = reader.diagnostics.record_error(pools)?;
        let group_files = || fastq::group_files(&paths, sheet, &expected_samples, reader.diagnostics);
        let mut units = self.given_units.map_or_else(group_files, <[_]>::to_vec);
        units.extend(pool_units);
        for unit in &mut units {
            unit.is_nanopore_batch = fastq::is_nanopore_batch(&unit.first_path);
        }
        let expected_samples = expected_samples.into_iter().map(str::to_owned).collect();
        Some(ReadSources { units, run_folders, expected_samples })
    }

    fn list_expected_samples(&self) -> Vec<&str> {
        let sheet_names = self.sample_sheet.iter().flat_map(|sheet| &sheet.rows).map(|row| row.name.as_str());
        let design_names = self.design.iter().flat_map(|design| &design.rows).map(|row| row.sample_name.as_str());
        let given_names = self.given_units.into_iter().flatten().map(|unit| unit.sample_name.as_str());
        Vec::from_iter(sheet_names.chain(design_names).chain(given_names).collect::<IndexSet<_>>())
    }
}

impl ReadSources {
    /// Returns the distinct samples that have a source. The name of a pool is not a sample.
    pub fn list_sample_names(&self) -> Vec<String> {
        let mut names = IndexSet::new();
        for unit in self.units.iter().filter(|unit| !unit.is_unassigned) {
            match &unit.barcodes {
                Some(barcodes) => names.extend(barcodes.list_sample_names()),
                None => _ = names.insert(unit.sample_name.as_str()),
            }
        }
        names.extend(self.run_folders.iter().flat_map(RunFolder::iterate_sample_names));
        names.into_iter().map(str::to_owned).collect()
    }
}
