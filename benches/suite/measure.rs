//! Measures the time and the memory of whole processes, creates their inputs, and prints Markdown tables.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use guidewatch::internal::stats::numeric::summary;
use wait4::Wait4;

/// The sizes of the simulated screens.
pub const GUIDE_COUNTS: [usize; 3] = [2_000, 80_000, 800_000];
/// The first argument that makes this executable call [`measure_child_process`].
pub const MEASURE_FLAG: &str = "--measure";
const PROGRAM_PATH: &str = env!("CARGO_BIN_EXE_guidewatch");
/// The flags of `simulate` that give a screen realistic noise.
pub const NOISE_FLAGS: &str =
    "--seed 424242 --hits 0.1 --cells 200 --reads 300 --skew 0.7 --pcr 0.01 --dead 0.15 --off-target 0.02";
/// A command is repeated until it reaches either limit.
const MAX_RUN_COUNT: usize = 11;
const MAX_TOTAL_SECONDS: f64 = 3.0;
const SPEEDUP_PAIR_COUNT: usize = 7;

/// The cost of one process.
#[derive(Clone, Copy)]
pub struct ResourceUsage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_megabytes: f64,
}

impl fmt::Display for ResourceUsage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [wall_time, cpu_time] = [self.wall_seconds, self.cpu_seconds].map(format_seconds);
        write!(formatter, "{wall_time} / {cpu_time} / {:.0} MB", self.peak_megabytes)
    }
}

/// Formats a duration in milliseconds or seconds.
pub fn format_seconds(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", 1e3 * seconds),
        ..1.0 => format!("{:.0} ms", 1e3 * seconds),
        _ => format!("{seconds:.1} s"),
    }
}

/// Returns the wall time of `operation`.
pub fn measure_seconds(operation: impl FnOnce()) -> f64 {
    let start = Instant::now();
    operation();
    start.elapsed().as_secs_f64()
}

/// Runs `program` in `directory`, or returns `None` if it is not installed.
///
/// A child process inherits its parent's peak memory, so a new instance of this executable spawns it.
pub fn measure_once(directory: &Path, program: &str, command_line: &str) -> Option<ResourceUsage> {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([MEASURE_FLAG, program]).args(shlex::split(command_line).unwrap()).current_dir(directory);
    let output = command.output().unwrap();
    assert!(output.status.success(), "`{program} {command_line}` failed");
    let [wall_seconds, cpu_seconds, peak_megabytes] = serde_json::from_slice(&output.stdout).ok()?;
    Some(ResourceUsage { wall_seconds, cpu_seconds, peak_megabytes })
}

/// Runs `program` and prints its resource usage as a JSON array. Prints nothing if it cannot be spawned.
pub fn measure_child_process(program: &str, arguments: &[String]) {
    let start = Instant::now();
    if let Ok(child) = Command::new(program).args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
        let result = child.wait4().unwrap();
        assert!(result.status.success());
        let cpu_time = result.rusage.utime + result.rusage.stime;
        println!("{:?}", [start.elapsed().as_secs_f64(), cpu_time.as_secs_f64(), result.rusage.maxrss as f64 / 1e6]);
    }
}

/// Runs guidewatch repeatedly, with `setup` before each run, and returns the run with the median CPU time.
pub fn measure_median_with_setup(directory: &Path, command_line: &str, setup: impl Fn()) -> ResourceUsage {
    let mut runs: Vec<ResourceUsage> = Vec::new();
    while runs.len() < MAX_RUN_COUNT && runs.iter().map(|run| run.wall_seconds).sum::<f64>() < MAX_TOTAL_SECONDS {
        setup();
        runs.push(measure_once(directory, PROGRAM_PATH, command_line).unwrap());
    }
    runs.sort_by(|first, second| first.cpu_seconds.total_cmp(&second.cpu_seconds));
    runs[runs.len() / 2]
}

/// Like [`measure_median_with_setup`], without a setup step.
pub fn measure_median(directory: &Path, command_line: &str) -> ResourceUsage {
    measure_median_with_setup(directory, command_line, || {})
}

/// Prints the speedup of two threads over one. Runs alternate, so that drift in machine speed affects both equally.
pub fn print_two_thread_speedup(name: &str, directory: &Path, command_line: &str) {
    let measure_wall_time = |thread_count: usize| {
        measure_once(directory, PROGRAM_PATH, &format!("{command_line} --threads {thread_count}")).unwrap().wall_seconds
    };
    let speedup = summary::compute_median((0..SPEEDUP_PAIR_COUNT).map(|_| measure_wall_time(1) / measure_wall_time(2)));
    print_row(&format!("{name}: two threads against one"), [format!("{speedup:.2}×")]);
}

/// Returns the arguments that simulate a screen of `guide_count` guides, 5% of which are controls.
pub fn format_simulate_command(kind: &str, guide_count: usize, directory_name: &str) -> String {
    let control_count = guide_count / 20;
    let (guides_per_target, design_flags) = match kind {
        "growth" => (4, "--guides 4 --conditions 4 --replicates 3 --max-effect 2"),
        "tiling" => (40, "--guides 10 --replicates 3 --bins 20/20"),
        _ => (4, "--guides 4 --replicates 3 --bins 20/20"),
    };
    let size_flags =
        format!("--targets {} --controls {control_count}", (guide_count - control_count) / guides_per_target);
    format!("simulate {kind} {directory_name} {size_flags} {design_flags} {NOISE_FLAGS}")
}

/// Returns the directory of a simulated project, which is created on first use.
pub fn get_simulated_project(temporary_directory: &Path, kind: &str, guide_count: usize) -> PathBuf {
    let name = format!("{kind}{guide_count}");
    get_or_create_project(temporary_directory, &name, &format_simulate_command(kind, guide_count, &name))
}

/// Returns the subdirectory `name`, after running `command_line` to create it if it does not exist.
pub fn get_or_create_project(temporary_directory: &Path, name: &str, command_line: &str) -> PathBuf {
    let directory = temporary_directory.join(name);
    if !directory.exists() {
        measure_once(temporary_directory, PROGRAM_PATH, command_line);
    }
    directory
}

/// Prints a table row.
pub fn print_row(name: &str, cells: impl IntoIterator<Item = impl fmt::Display>) {
    print!("| {name} |");
    for cell in cells {
        print!(" {cell} |");
    }
    println!();
}

/// Prints a table header with right-aligned columns.
pub fn print_header(column_names: &[&str]) {
    print_row("", column_names);
    println!("|---|{}", "--:|".repeat(column_names.len()));
}
