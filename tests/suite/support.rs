//! Creates projects in temporary directories, runs the program on them, and reads its tables.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::Receiver;
use guidewatch::internal::disk::OverwriteGuard;
use guidewatch::internal::engine::{BatchRunner, CountMode, LiveEngine, LiveOptions, ProjectPaths};
use guidewatch::internal::export::results_directory::{ReportPolicy, save_results};
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen, design};
use guidewatch::internal::snapshot::{Analysis, Snapshot};

const PROGRAM_PATH: &str = env!("CARGO_BIN_EXE_guidewatch");
/// The timeout for a condition that a test waits for. Only a failing test reaches it.
pub const TEST_TIMEOUT: Duration = Duration::from_secs(120);

pub fn get_repository_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn build_proptest_config(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Returns a screen with library skew, PCR noise, inactive guides and off-target effects.
pub fn build_noisy_spec(kind: ScreenKind, seed: u64) -> ScreenSpec {
    let is_growth = kind == ScreenKind::Growth;
    ScreenSpec {
        kind,
        seed,
        target_count: 500,
        guides_per_target: 4,
        control_count: 300,
        replicate_count: 2,
        hit_fraction: 0.1,
        max_effect: if is_growth { 2.0 } else { 0.6 },
        negative_fraction: if is_growth { 0.85 } else { 0.5 },
        bins: design::build_mirrored_bins(&[0.2, 0.2]),
        cells_per_guide: 200.0,
        reads_per_guide: Some(300.0),
        log_abundance_sd: 0.7,
        amplification_noise: 0.01,
        inactive_fraction: 0.15,
        off_target_fraction: 0.02,
        ..ScreenSpec::from_paper()
    }
}

/// Returns a noisy screen with 40 targets and 80 controls.
pub fn build_small_spec(kind: ScreenKind) -> ScreenSpec {
    ScreenSpec { target_count: 40, control_count: 80, hit_fraction: 0.25, ..build_noisy_spec(kind, 1) }
}

pub struct CommandOutput {
    pub exit_code: Option<i32>,
    /// Standard output, followed by standard error.
    pub text: String,
}

/// A project in a temporary directory, which is removed on drop.
pub struct TestProject {
    pub root: PathBuf,
    _temporary_directory: tempfile::TempDir,
}

impl TestProject {
    pub fn new() -> Self {
        let temporary_directory = tempfile::tempdir().unwrap();
        let root = temporary_directory.path().join("project");
        fs::create_dir(&root).unwrap();
        Self { root, _temporary_directory: temporary_directory }
    }

    /// Copies the files in `source`, but not its subdirectories.
    pub fn copy_from(source: &Path) -> Self {
        let project = Self::new();
        for entry in source.read_dir().unwrap().flatten().filter(|entry| entry.path().is_file()) {
            fs::write(project.root.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
        }
        project
    }

    pub fn from_screen(screen: &SimulatedScreen, as_fastq: bool) -> Self {
        let project = Self::new();
        screen.write_project(&project.root, as_fastq).unwrap();
        project
    }

    pub fn from_spec(spec: ScreenSpec) -> Self {
        Self::from_screen(&SimulatedScreen::new(spec), false)
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn get_project_paths(&self) -> ProjectPaths {
        ProjectPaths { project_directory: self.root.clone(), output_directory: None }
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.get_path(name).parent().unwrap()).unwrap();
        fs::write(self.get_path(name), content).unwrap();
    }

    pub fn read_file(&self, name: &str) -> String {
        fs::read_to_string(self.get_path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn remove_file(&self, name: &str) {
        fs::remove_file(self.get_path(name)).unwrap();
    }

    pub fn read_table(&self, name: &str) -> Vec<TableRow> {
        read_tsv(&self.get_path(name))
    }

    /// Rewrites a TSV file. `edit_rows` receives its rows of cells, including the header.
    pub fn edit_table(&self, name: &str, edit_rows: impl FnOnce(&mut Vec<Vec<String>>)) {
        let mut rows = self.read_file(name).lines().map(|line| line.split('\t').map(str::to_owned).collect()).collect();
        edit_rows(&mut rows);
        self.write_file(name, rows.iter().map(|row| row.join("\t") + "\n").collect::<String>());
    }

    /// Splits `command_line` into arguments with shell quoting rules.
    pub fn build_command(&self, command_line: &str) -> Command {
        let mut command = Command::new(PROGRAM_PATH);
        command.args(shlex::split(command_line).unwrap()).current_dir(&self.root);
        command
    }

    /// Runs the shell commands in `setup` first, for example to set a resource limit or the umask.
    pub fn run_after_shell_setup(&self, setup: &str, command_line: &str) -> std::process::Output {
        let script = format!("{setup}; exec \"$0\" {command_line}");
        Command::new("sh").args(["-c", &script, PROGRAM_PATH]).current_dir(&self.root).output().unwrap()
    }

    pub fn try_run_command(&self, command_line: &str) -> CommandOutput {
        let output = self.build_command(command_line).output().unwrap();
        CommandOutput {
            exit_code: output.status.code(),
            text: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        }
    }

    #[track_caller]
    pub fn run_command(&self, command_line: &str) -> String {
        let output = self.try_run_command(command_line);
        assert_eq!(output.exit_code, Some(0), "{command_line}: {}", output.text);
        output.text
    }

    #[track_caller]
    pub fn assert_command_fails(&self, command_line: &str, expected_code: i32, expected_fragments: &[&str]) {
        let output = self.try_run_command(command_line);
        assert_eq!(output.exit_code, Some(expected_code), "{command_line}: {}", output.text);
        for fragment in expected_fragments {
            assert!(output.text.contains(fragment), "{command_line}: no {fragment:?} in {}", output.text);
        }
    }

    pub fn compute_snapshot(&self) -> Snapshot {
        BatchRunner::new(&self.get_project_paths(), CountMode::Cached).run_to_completion(|_, _| {})
    }

    #[track_caller]
    pub fn compute_analysis(&self) -> Arc<Analysis> {
        let snapshot = self.compute_snapshot();
        snapshot.analysis.clone().unwrap_or_else(|| panic!("{:?}", snapshot.collect_diagnostics()))
    }

    /// Returns the content of every output that the manifest in `directory` lists, by path.
    pub fn read_results(&self, directory: &str) -> BTreeMap<String, String> {
        let outputs = self.read_manifest(directory)["outputs"].as_array().unwrap().clone();
        let names = outputs.iter().map(|output| output["path"].as_str().unwrap().to_owned());
        names.map(|name| (name.clone(), self.read_file(&format!("{directory}/{name}")))).collect()
    }

    pub fn read_manifest(&self, directory: &str) -> serde_json::Value {
        serde_json::from_str(&self.read_file(&format!("{directory}/run.json"))).unwrap()
    }

    /// Returns the results of a single-threaded run with an empty cache.
    pub fn run_without_cache(&self) -> BTreeMap<String, String> {
        _ = fs::remove_dir_all(self.get_path("../uncached"));
        self.run_command("run --out ../uncached --threads 1");
        self.read_results("../uncached")
    }
}

#[derive(Debug, Clone)]
pub struct TableRow(pub BTreeMap<String, String>);

impl TableRow {
    #[track_caller]
    pub fn get_text(&self, column: &str) -> &str {
        self.0.get(column).unwrap_or_else(|| panic!("no {column} in {self:?}"))
    }

    pub fn get_number(&self, column: &str) -> f64 {
        self.get_text(column).parse().unwrap_or(f64::NAN)
    }
}

pub fn read_tsv(path: &Path) -> Vec<TableRow> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .flexible(true)
        .from_path(path)
        .unwrap_or_else(|error| panic!("{path:?}: {error}"));
    reader.deserialize().map(|row| TableRow(row.unwrap())).collect()
}

/// Pairs each of `expected_rows` with the row of `actual_rows` that has the same `key_columns`. Panics if there is none.
#[track_caller]
pub fn join_rows(
    expected_rows: Vec<TableRow>,
    actual_rows: Vec<TableRow>,
    key_columns: &[&str],
) -> Vec<(TableRow, TableRow)> {
    let get_key = |row: &TableRow| key_columns.iter().map(|column| row.get_text(column).to_owned()).collect::<Vec<_>>();
    let actual_rows: BTreeMap<_, _> = actual_rows.into_iter().map(|row| (get_key(&row), row)).collect();
    assert!(!expected_rows.is_empty());
    expected_rows
        .into_iter()
        .map(|row| {
            (
                row.clone(),
                actual_rows.get(&get_key(&row)).unwrap_or_else(|| panic!("no row has the key of {row:?}")).clone(),
            )
        })
        .collect()
}

/// Saves the current analysis of `snapshot`, if it has one, to a directory that contains no input.
pub fn save_without_inputs(directory: &Path, snapshot: &Snapshot) {
    let guard = OverwriteGuard::new(Vec::<PathBuf>::new());
    if let Some(analysis) = snapshot.get_current_analysis() {
        save_results(directory, snapshot, analysis, &guard, ReportPolicy::RefreshExisting).unwrap();
    }
}

pub fn compute_matching_fraction<T>(items: &[T], predicate: impl Fn(&T) -> bool) -> f64 {
    items.iter().filter(|item| predicate(item)).count() as f64 / items.len() as f64
}

pub fn wait_until(description: &str, mut predicate: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !predicate() {
        assert!(start.elapsed() < TEST_TIMEOUT, "timed out waiting for {description}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A live engine on a project, with the snapshots that it publishes.
pub struct EngineHarness {
    engine: Option<LiveEngine>,
    snapshots: Receiver<Arc<Snapshot>>,
    pub last_snapshot: Arc<Snapshot>,
}

impl EngineHarness {
    pub fn start_engine(project: &TestProject, options: LiveOptions) -> Self {
        let (sender, snapshots) = crossbeam_channel::unbounded();
        Self {
            engine: Some(LiveEngine::start_threads(&project.get_project_paths(), options, move |snapshot| {
                _ = sender.send(snapshot);
            })),
            snapshots,
            last_snapshot: Arc::default(),
        }
    }

    #[track_caller]
    pub fn wait_for_snapshot(&mut self, predicate: impl Fn(&Snapshot) -> bool) -> Arc<Snapshot> {
        loop {
            self.last_snapshot = self.snapshots.recv_timeout(TEST_TIMEOUT).unwrap_or_else(|_| {
                panic!("timed out waiting for a snapshot; diagnostics: {:?}", self.last_snapshot.collect_diagnostics())
            });
            if predicate(&self.last_snapshot) {
                return Arc::clone(&self.last_snapshot);
            }
        }
    }

    /// Waits for the next finished analysis, and returns the stages that ran for it.
    #[track_caller]
    pub fn wait_for_stage_runs(&mut self) -> Vec<String> {
        let (previous_run_count, previous_time) =
            (self.last_snapshot.stage_runs.len(), self.last_snapshot.analysis.as_ref().map(|analysis| analysis.time));
        let snapshot = self.wait_for_snapshot(|snapshot| {
            !snapshot.is_busy && snapshot.analysis.as_ref().is_some_and(|analysis| Some(analysis.time) != previous_time)
        });
        snapshot.stage_runs[previous_run_count..].iter().map(|run| format!("{} {}", run.stage, run.subject)).collect()
    }
}

impl Drop for EngineHarness {
    fn drop(&mut self) {
        self.engine.take().into_iter().for_each(LiveEngine::stop_threads);
    }
}
