//! `run --slurm` and `--follow`, against the mock commands in `tests/fixtures/slurm`. `.ci/slurm` uses a real Slurm.

use std::fs;
use std::process::Command;

use guidewatch::internal::model::BaseCallFormat;
use guidewatch::internal::simulate::run_folder::RunSpec;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::slurm::Submission;

use crate::run_folder_support::{build_run_spec, create_run_project};
use crate::support::{TestProject, build_small_spec, get_repository_path};
use crate::terminal::Terminal;

/// A project of three FASTQ files, and the state of the mock scheduler.
struct MockCluster {
    project: TestProject,
    scheduler: TestProject,
}

impl MockCluster {
    fn new() -> Self {
        let project = TestProject::from_screen(
            &SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(20.0), ..build_small_spec(ScreenKind::Growth) }),
            true,
        );
        Self { project, scheduler: TestProject::new() }
    }

    fn build_environment(&self) -> [(&str, String); 2] {
        let path =
            format!("{}:{}", get_repository_path("tests/fixtures/slurm").display(), std::env::var("PATH").unwrap());
        [("PATH", path), ("MOCK_DIRECTORY", self.scheduler.root.display().to_string())]
    }

    /// Returns the exit code, and the standard output followed by the standard error.
    fn run_command(&self, command: &mut Command, variables: &[(&str, &str)]) -> (Option<i32>, String) {
        let output = command.env_clear().envs(self.build_environment()).envs(variables.to_vec()).output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    #[track_caller]
    fn submit_jobs(&self, arguments: &str, variables: &[(&str, &str)], expected_code: i32) -> String {
        let (code, output) =
            self.run_command(&mut self.project.build_command(&format!("run --slurm {arguments}")), variables);
        assert_eq!(code, Some(expected_code), "{output}");
        output
    }

    fn read_arguments(&self, job: u32) -> Vec<String> {
        self.scheduler.read_file(&format!("{job}.arguments")).lines().map(str::to_owned).collect()
    }

    /// Returns the values of every `--name=VALUE` argument of `job`.
    fn read_option_values(&self, job: u32, name: &str) -> Vec<String> {
        let prefix = format!("--{name}=");
        self.read_arguments(job).iter().filter_map(|argument| Some(argument.strip_prefix(&prefix)?.into())).collect()
    }

    fn read_array(&self, job: u32) -> String {
        self.scheduler.read_file(&format!("{job}.array"))
    }

    /// Runs the script of `job`, as the array task `index` if one is given.
    fn run_job(&self, job: u32, index: Option<usize>) -> (Option<i32>, String) {
        let (script, index) = (self.read_arguments(job).pop().unwrap(), index.map(|index| index.to_string()));
        let variable = index.as_deref().map(|index| ("SLURM_ARRAY_TASK_ID", index));
        self.run_command(
            Command::new("sh").args(["-c", &script]).current_dir(&self.scheduler.root),
            variable.as_slice(),
        )
    }

    #[track_caller]
    fn complete_job(&self, job: u32, index: Option<usize>) {
        let (code, output) = self.run_job(job, index);
        assert_eq!(code, Some(0), "{output}");
    }

    fn start_follower(&self) -> Terminal {
        let command = pty_process::blocking::Command::new(env!("CARGO_BIN_EXE_guidewatch")).arg("--follow");
        let command = command.env_clear().envs(self.build_environment()).env("SQUEUE_PARTITION", "other");
        Terminal::spawn_command(command, &self.project.root, [200, 40])
    }
}

#[test]
fn a_run_folder_is_split_by_lane_and_tile() {
    let project = create_run_project(RunSpec { lane_count: 2, ..build_run_spec(BaseCallFormat::Bgzf) }, 40.0);
    let cluster = MockCluster { project, scheduler: TestProject::new() };
    let expected = cluster.project.run_without_cache();
    assert!(cluster.submit_jobs("", &[], 0).contains("Submitted job 1: 8 tasks"));
    for index in [7, 0, 3, 1, 6, 2, 4] {
        cluster.complete_job(1, Some(index));
    }
    let (code, output) = cluster.run_job(2, None);
    assert!(code == Some(1) && output.contains("left 1 file uncounted: `run/tile_2_1102`"), "{output}");
    cluster.complete_job(1, Some(5));
    cluster.complete_job(2, None);
    assert_eq!(cluster.project.read_results("results"), expected);
}

#[test]
fn a_failed_task_is_reported_and_a_second_submission_counts_only_its_file() {
    let cluster = MockCluster::new();
    let (expected, directory) = (cluster.project.run_without_cache(), "../it's a $(touch x) project");
    fs::rename(&cluster.project.root, cluster.project.root.with_file_name(&directory[3..])).unwrap();
    fs::create_dir(&cluster.project.root).unwrap();
    let arguments = format!("{} -- --time=5", shlex::try_quote(directory).unwrap());

    assert!(cluster.submit_jobs(&arguments, &[], 0).contains("Submitted job 1: 3 tasks"));
    cluster.complete_job(1, Some(0));
    cluster.complete_job(1, Some(2));
    cluster.scheduler.write_file("squeue.output", "1_0|COMPLETED|None\n1_1|TIMEOUT|TimeLimit\n1_2|COMPLETED|None\n");
    let (code, log) = cluster.run_job(2, None);
    assert_eq!(code, Some(1));
    assert!(log.contains("left 1 file uncounted: `fastq/cond1_rep2") && log.contains("`1_1` timed out"), "{log}");

    assert!(cluster.submit_jobs(&arguments, &[], 0).contains("1 task for 1 uncounted file"));
    cluster.complete_job(3, None);
    cluster.complete_job(4, None);
    assert_eq!(cluster.project.read_results(&format!("{directory}/results")), expected);
    assert!(!cluster.scheduler.get_path("x").exists());
    assert!((1..=4).all(|job| cluster.read_option_values(job, "time") == ["5"]));
}

#[test]
fn the_array_throttle_applies_only_to_the_counting_job() {
    for (arguments, variable) in [("--array=0-99%2", ""), ("-a %2", "0-9%7"), ("", "5-9%2")] {
        let cluster = MockCluster::new();
        cluster.submit_jobs(&format!("-- {arguments}"), &[("SBATCH_ARRAY_INX", variable)], 0);
        assert_eq!([cluster.read_array(1), cluster.read_array(2)], ["0-2%2", ""], "{arguments}");
        assert!(!cluster.read_arguments(2).contains(&"-a".to_owned()));
    }
}

#[test]
fn more_files_than_max_array_size_are_all_counted() {
    for (max_array_size, expected_array, indexes) in [("2", "0-1", vec![Some(0), Some(1)]), ("0", "", vec![None])] {
        let cluster = MockCluster::new();
        cluster.submit_jobs("", &[("MOCK_MAX_ARRAY_SIZE", max_array_size)], 0);
        assert_eq!(cluster.read_array(1), expected_array);
        for index in indexes {
            cluster.complete_job(1, index);
        }
        cluster.complete_job(2, None);
        assert_eq!(cluster.project.read_results("results"), cluster.project.run_without_cache());
    }
}

#[test]
fn the_fit_job_and_the_queries_go_to_the_cluster_of_the_counting_job() {
    for (arguments, variable) in [("-- -M east,west", ""), ("", "east,west")] {
        let cluster = MockCluster::new();
        let variables = [("SBATCH_CLUSTERS", variable), ("MOCK_BANNER", "Account: lab")];
        assert!(cluster.submit_jobs(arguments, &variables, 0).contains("job 1 on cluster west"));
        assert_eq!(cluster.read_option_values(2, "clusters"), ["west"]);
        assert_eq!(cluster.read_option_values(2, "dependency"), ["afterany:1"]);
        cluster.scheduler.write_file("squeue.output", "CLUSTER: west\n2|CANCELLED|None\n");
        cluster.start_follower().wait_for_text("`2` was cancelled");
        assert!(cluster.scheduler.read_file("squeue.calls").contains("--jobs=1,2 --clusters=west"));
    }
}

#[test]
fn fail_on_applies_to_the_fit_job() {
    let cluster = MockCluster::new();
    cluster.project.run_command("run");
    cluster.submit_jobs("--fail-on fail", &[], 0);
    let (code, output) = cluster.run_job(1, None);
    assert!(code == Some(1) && output.contains("the verdict of the run is no-go"), "{output}");
}

#[test]
fn the_first_job_gets_the_dependency_and_the_last_job_gets_wait() {
    let cluster = MockCluster::new();
    let arguments = "-- -d afterok:70?afterok:71 --wait";
    cluster.submit_jobs(arguments, &[("SBATCH_WAIT", "1")], 0);
    cluster.project.run_command("run");
    cluster.submit_jobs(arguments, &[], 0);
    for (job, dependency, waits) in
        [(1, "afterok:70?afterok:71", false), (2, "afterany:1", true), (3, "afterok:70?afterok:71", true)]
    {
        assert_eq!(cluster.read_option_values(job, "dependency"), [dependency]);
        assert_eq!(cluster.read_arguments(job).contains(&"--wait".to_owned()), waits);
    }
    let has_variable = |job: u32| cluster.scheduler.read_file(&format!("{job}.environment")).contains("SBATCH_WAIT");
    assert_eq!([1, 2].map(has_variable), [false, true]);
}

#[test]
fn an_empty_job_id_is_an_error() {
    let cluster = MockCluster::new();
    let output = cluster.submit_jobs("-- --test-only", &[], 1);
    assert!(output.contains("no job id: sbatch: Job 1 to start at") && !output.contains("Submitted"), "{output}");
    assert!(!cluster.project.get_project_paths().get_snapshot_path().exists());

    let output = cluster.submit_jobs("", &[("MOCK_IS_SILENT", "1")], 1);
    assert!(output.contains("no job id") && !output.contains("Submitted"), "{output}");
    assert!(!cluster.scheduler.get_path("2.arguments").exists());
}

#[test]
fn quiet_does_not_hide_the_job_id() {
    let cluster = MockCluster::new();
    cluster.submit_jobs("-- --quiet -Q", &[], 0);
    assert_eq!(cluster.read_option_values(2, "dependency"), ["afterany:1"]);
}

#[test]
fn the_thread_count_reaches_both_jobs_and_is_the_default_cpu_count() {
    let cluster = MockCluster::new();
    cluster.submit_jobs("--threads 3 -- --cpus-per-task=4", &[("SLURM_CPUS_PER_TASK", "32")], 0);
    for job in [1, 2] {
        let script = shlex::split(&cluster.read_arguments(job).pop().unwrap()).unwrap();
        assert!(script.contains(&"--threads=3".to_owned()), "{script:?}");
        assert_eq!(cluster.read_option_values(job, "cpus-per-task"), ["3", "4"]);
        assert!(!cluster.scheduler.read_file(&format!("{job}.environment")).contains("SLURM_CPUS_PER_TASK"));
    }
    cluster.complete_job(1, Some(0));
}

#[test]
fn the_default_thread_count_is_limited_to_the_allocated_cpus() {
    let cluster = MockCluster::new();
    // A follower computes nothing, so only the size of the global thread pool varies.
    let count_threads = |arguments: &[&str], variables: &[(&str, &str)]| {
        let command = pty_process::blocking::Command::new(env!("CARGO_BIN_EXE_guidewatch")).arg("--follow");
        let command = command.args(arguments).env_clear().envs(variables.to_vec());
        let mut terminal = Terminal::spawn_command(command, &cluster.project.root, [100, 30]);
        terminal.wait_for_text("following");
        fs::read_dir(format!("/proc/{}/task", terminal.child.id())).unwrap().count()
    };
    let expected = count_threads(&["--threads=1"], &[]);
    assert_eq!(count_threads(&[], &[("SLURM_CPUS_ON_NODE", "1")]), expected);
    assert_eq!(count_threads(&[], &[("SLURM_CPUS_ON_NODE", "1"), ("SLURM_CPUS_PER_TASK", "8")]), expected);
    assert_eq!(count_threads(&[], &[("SLURM_CPUS_ON_NODE", "8"), ("SLURM_CPUS_PER_TASK", "1")]), expected);
    assert_eq!(count_threads(&["--threads=3"], &[("SLURM_CPUS_ON_NODE", "1")]), expected + 2);
}

#[test]
fn a_follower_shows_a_refused_job_until_the_project_is_computed() {
    let cluster = MockCluster::new();
    cluster.submit_jobs("", &[("MOCK_REFUSED_JOB", "1")], 1);
    let mut follower = cluster.start_follower();
    follower.wait_for_text("sbatch refused the job");

    cluster.scheduler.write_file("squeue.output", "1_0|RUNNING|None\n");
    assert!(cluster.submit_jobs("", &[("MOCK_REFUSED_JOB", "2")], 1).contains("Job 1 still counts"));
    cluster.complete_job(1, Some(0));
    follower.wait_for_text("no fit job was submitted");

    cluster.project.run_command("run");
    follower.wait_until(|screen| screen.contains("following") && !screen.contains("sbatch"));
}

#[test]
fn a_follower_shows_why_a_job_ended_or_cannot_start() {
    let cluster = MockCluster::new();
    cluster.submit_jobs("", &[], 0);
    for (file_name, content, expected) in [
        ("squeue.output", "1_[0-2]|CANCELLED|None\n2|CANCELLED|None\n", "`1_[0-2]`, `2` was cancelled"),
        ("squeue.output", "1_1|OUT_OF_MEMORY|OutOfMemory\n2|PENDING|Dependency\n", "`1_1` ran out of memory"),
        ("squeue.output", "1_[0-2]|PENDING|DependencyNeverSatisfied\n2|PENDING|Dependency\n", "will never start"),
        ("sacct.output", "1_0|COMPLETED\n2|CANCELLED by 1000\n", "`2` was cancelled"),
        ("squeue.error", "Unable to contact slurm controller", "is unknown, because squeue failed: Unable to contact"),
        ("unused", "", "job 2 ended without saving results"),
    ] {
        cluster.scheduler.write_file(file_name, content);
        cluster.start_follower().wait_for_text(expected);
        cluster.scheduler.remove_file(file_name);
    }

    let directory = cluster.project.get_project_paths().get_slurm_directory();
    let submission = Submission::load_from(&directory).unwrap();
    Submission { user_id: submission.user_id + 1, ..submission }.store_in(&directory).unwrap();
    cluster.start_follower().wait_for_text("`PrivateData` hides it");
}

#[test]
fn a_follower_polls_until_the_job_times_out_and_keeps_the_state_of_purged_tasks() {
    let cluster = MockCluster::new();
    cluster.submit_jobs("", &[], 0);
    cluster.scheduler.write_file("squeue.output", "1_0|NODE_FAIL|NodeDown\n2|RUNNING|None\n");
    let mut follower = cluster.start_follower();
    follower.wait_for_text("`1_0` ended in a node failure");
    cluster.scheduler.write_file("squeue.output", "2|TIMEOUT|TimeLimit\n");
    follower.wait_until(|screen| screen.contains("`2` timed out") && screen.contains("`1_0` ended in a node failure"));
}
