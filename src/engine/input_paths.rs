//! Lists the files that a project reads, so that no output replaces one or becomes one.

use std::path::{Path, PathBuf};

use super::exclusion_store::EXCLUSIONS;
use super::project_paths::ProjectPaths;
use super::review_store::REVIEWS;
use crate::disk::{self, OverwriteError, OverwriteGuard};
use crate::model::Settings;
use crate::project::{self, fastq, input_files};
use crate::snapshot::Snapshot;

impl ProjectPaths {
    /// Returns the files that `snapshot` was computed from, and the tables that the project names now. The second set
    /// is read from disk, because a table may have become an input since the snapshot was computed.
    pub fn list_input_paths(&self, snapshot: &Snapshot) -> Vec<PathBuf> {
        let names = input_files::list_file_names(&self.project_directory).unwrap_or_default();
        let mut paths = input_files::list_candidate_inputs(&names, &self.read_settings_or_default(&names));
        for inputs in snapshot.inputs.iter().chain(snapshot.analysis.iter().map(|analysis| &analysis.inputs)) {
            paths.extend(inputs.files.iter().map(|file| PathBuf::from(&file.path)));
            paths.extend(inputs.reads.iter().flat_map(|reads| &reads.files).map(|file| PathBuf::from(&file.path)));
        }
        paths.iter().map(|path| self.project_directory.join(path)).collect()
    }

    /// Refuses an output `path` that the user named, if it is an input, would become one, is in a run folder, or would
    /// recreate the project.
    ///
    /// # Errors
    ///
    /// Returns the first of those conditions that holds.
    pub fn check_named_output(&self, path: &Path, snapshot: &Snapshot) -> Result<(), OverwriteError> {
        OverwriteGuard::new(self.list_input_paths(snapshot)).check_output(path)?;
        // A project that the user has put below a run folder keeps its own results directory.
        if !disk::resolve_path(path).starts_with(disk::resolve_path(&self.get_results_directory())) {
            project::illumina::check_outside_run_folder(path)?;
        }
        let (output, project) = (path.to_owned(), self.project_directory.clone());
        if self.require_project().is_err() && disk::resolve_path(path).starts_with(disk::resolve_path(&project)) {
            return Err(OverwriteError::MissingProject { output, project });
        }
        if self.would_become_input(path, snapshot) {
            return Err(OverwriteError::ReservedInputName { output, project });
        }
        Ok(())
    }

    /// Returns whether a file at `path` would take or contest a role, or change which reads are counted.
    fn would_become_input(&self, path: &Path, snapshot: &Snapshot) -> bool {
        let (path, project) = (disk::resolve_path(path), disk::resolve_path(&self.project_directory));
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let settings =
            self.read_settings_or_default(&input_files::list_file_names(&self.project_directory).unwrap_or_default());
        let candidates = input_files::list_candidate_inputs(std::slice::from_ref(&name), &settings);
        let has_role = candidates.iter().any(|candidate| disk::resolve_path(&project.join(candidate)) == path);

        let is_output_table = self.output_directory.as_deref().map(disk::resolve_path).as_deref() == path.parent()
            && [EXCLUSIONS, REVIEWS].iter().any(|table| table.matches_file_name(&name));

        let is_scanned =
            path.starts_with(&project) && !path.starts_with(disk::resolve_path(&self.get_default_results_directory()));
        let has_reads = snapshot.inputs.as_ref().is_none_or(|inputs| !inputs.reads.is_empty());
        let affects_reads = fastq::is_fastq_name(&name) || (has_reads && fastq::is_completion_marker(&name));
        has_role || is_output_table || (is_scanned && affects_reads)
    }

    /// Reads the settings file among the project's entry `names`. Returns the defaults if it is missing or invalid.
    fn read_settings_or_default(&self, names: &[String]) -> Settings {
        let read_settings =
            |name| project::read_file(&self.project_directory.join(name), project::settings::read_settings).ok();
        input_files::find_settings_file(names).ok().flatten().and_then(read_settings).unwrap_or_default()
    }
}
