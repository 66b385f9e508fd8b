//! Creates projects with a simulated run folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use guidewatch::internal::engine::{BatchRunner, CountMode};
use guidewatch::internal::model::{BaseCallFormat, SequencingRun};
use guidewatch::internal::simulate::run_folder::RunSpec;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::snapshot::Snapshot;

use crate::support::{TestProject, build_small_spec};

pub const FORMATS: [BaseCallFormat; 4] =
    [BaseCallFormat::Bcl, BaseCallFormat::GzippedBcl, BaseCallFormat::Bgzf, BaseCallFormat::Cbcl];
pub const LANE_DIRECTORY: &str = "run/Data/Intensities/BaseCalls/L001";

pub fn build_run_spec(format: BaseCallFormat) -> RunSpec {
    RunSpec { format, lane_count: 1, is_paired: false }
}

/// Returns a growth screen with 100 guides and 3 samples.
pub fn build_run_screen(reads_per_guide: f64) -> SimulatedScreen {
    SimulatedScreen::new(ScreenSpec {
        target_count: 20,
        control_count: 20,
        reads_per_guide: Some(reads_per_guide),
        ..build_small_spec(ScreenKind::Growth)
    })
}

pub fn create_run_project(spec: RunSpec, reads_per_guide: f64) -> TestProject {
    let project = TestProject::new();
    build_run_screen(reads_per_guide).write_run_project(&project.root, spec, Duration::ZERO).unwrap();
    project
}

/// Counts the reads with the project's cache, without a fit.
pub fn count_project(project: &TestProject) -> Snapshot {
    let mut runner = BatchRunner::new(&project.get_project_paths(), CountMode::Cached);
    runner.count_reads(|_, _| {});
    runner.snapshot
}

/// Returns the content of every file below `directory`, by its relative path.
pub fn read_tree(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let (mut pending, mut files) = (vec![directory.to_owned()], BTreeMap::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            files.insert(path.strip_prefix(directory).unwrap().to_owned(), fs::read(&path).unwrap());
        }
    }
    files
}

pub fn edit_bytes(project: &TestProject, name: &str, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(project.get_path(name)).unwrap();
    edit(&mut bytes);
    project.write_file(name, bytes);
}

/// Returns the guide counts of each sample.
#[track_caller]
pub fn list_counts(snapshot: &Snapshot) -> Vec<Vec<f64>> {
    let inputs = snapshot.inputs.as_ref().unwrap_or_else(|| panic!("{:?}", snapshot.collect_diagnostics()));
    inputs.project.samples.iter().map(|sample| sample.counts.to_vec()).collect()
}

pub fn find_run(snapshot: &Snapshot) -> Option<&SequencingRun> {
    snapshot.inputs.as_ref()?.runs.first()
}

pub fn list_codes(snapshot: &Snapshot) -> Vec<String> {
    let diagnostics = snapshot.collect_diagnostics();
    let codes = diagnostics.iter().map(|diagnostic| diagnostic.code.clone());
    codes.filter(|code| code.starts_with("run_folder")).collect()
}
