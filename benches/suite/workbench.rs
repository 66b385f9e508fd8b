//! Measures the latency from a key press or a file change to the output of the workbench, in a pseudo-terminal.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use guidewatch::internal::engine::{BatchRunner, CountMode, ProjectPaths};
use guidewatch::internal::model::text::format_thousands;
use guidewatch::internal::stats::numeric::summary;

use crate::measure::{GUIDE_COUNTS, format_seconds, get_simulated_project, measure_seconds, print_header, print_row};
use crate::terminal::Terminal;

/// The columns and the rows of the pseudo-terminal.
pub const TERMINAL_SIZE: [u16; 2] = [160, 45];
/// The unit of the CPU times in `/proc/PID/stat`.
const CLOCK_TICKS_PER_SECOND: f64 = 100.0;
/// The latency that is recorded for a key that produces no output.
const KEY_TIMEOUT: Duration = Duration::from_secs(2);
const HIT_CALLING_STAGES: [&str; 3] = ["guide effects", "call hits", "find outliers"];

/// Prints the tables under "The workbench".
pub fn run_benchmarks(temporary_directory: &Path) {
    print_header(&["2,000 guides", "80,000 guides", "800,000 guides"]);
    for kind in ["sorting", "growth"] {
        let projects = GUIDE_COUNTS.map(|guide_count| get_simulated_project(temporary_directory, kind, guide_count));
        let startup_costs = projects.each_ref().map(|project| measure_startup(project));
        print_row(&format!("Start to first table / hits / all results, {kind}"), startup_costs);
        let refresh_latencies = projects.each_ref().map(|project| format_seconds(measure_refresh_latency(project)));
        print_row(&format!("File change to display, {kind}"), refresh_latencies);
    }

    println!();
    print_header(&["2,000 guides", "80,000 guides", "1,000,000 guides"]);
    let open_terminals = |kind: &str| {
        [GUIDE_COUNTS[0], GUIDE_COUNTS[1], 1_000_000]
            .map(|guide_count| open_workbench(&get_simulated_project(temporary_directory, kind, guide_count)))
    };
    measure_tiling_views(&mut open_terminals("tiling"));
    let mut terminals = open_terminals("growth");
    print_slowest_key(&mut terminals, "Genes", "6", "jjGg");
    print_slowest_key(&mut terminals, "Volcano", "6v", "lhlh");
}

fn measure_tiling_views(terminals: &mut [Terminal]) {
    print_slowest_key(terminals, "Overview", "1", "jjjk");
    print_slowest_key(terminals, "Hits", "2", "jjGg");
    print_slowest_key(terminals, "Guides", "3", "jjGgllsj");
    print_slowest_key(terminals, "Full-screen guide", "3\r", "j..j");
    print_slowest_key(terminals, "Elements", "4", "jjGg");
    print_slowest_key(terminals, "Locus: pan and zoom", "5", "ll++--n");
    print_slowest_key(terminals, "Activity", "8", "jjk");
    print_latencies(terminals, "Sorted rows shown", "3g", |terminal| measure_first_row_change(terminal, "S"));
    print_latencies(terminals, "Filtered rows shown", "g&effect>0.3", |terminal| {
        measure_first_row_change(terminal, "\r")
    });
    print_latencies(terminals, "Match found", "\x7f/g", |terminal| {
        terminal.send_keys("\r");
        measure_seconds(|| terminal.wait_for_text("Match 1 of"))
    });
}

/// Prints a row with the result of `measure_latency` in each terminal, after sending it `setup_keys`.
fn print_latencies(
    terminals: &mut [Terminal],
    name: &str,
    setup_keys: &str,
    measure_latency: impl Fn(&mut Terminal) -> f64,
) {
    let mut cells = Vec::new();
    for terminal in terminals {
        terminal.send_keys(setup_keys);
        wait_until_idle(terminal);
        cells.push(format_seconds(measure_latency(terminal)));
        wait_until_idle(terminal);
    }
    print_row(name, cells);
}

/// Prints the maximum time from one of `keys` to the first output after it.
pub fn print_slowest_key(terminals: &mut [Terminal], view_name: &str, setup_keys: &str, keys: &str) {
    print_latencies(terminals, &format!("Slowest key: {view_name}"), setup_keys, |terminal| {
        let mut max_latency: f64 = 0.0;
        for key in keys.chars() {
            terminal.send_keys(&key.to_string());
            max_latency = max_latency.max(measure_seconds(|| _ = terminal.read_output(KEY_TIMEOUT)));
            while terminal.read_output(Duration::from_millis(80)) {}
        }
        max_latency
    });
}

/// Returns the time from `keys` until the table starts with a different row.
fn measure_first_row_change(terminal: &mut Terminal, keys: &str) -> f64 {
    fn get_first_row_name(text: &str) -> Option<&str> {
        text.lines().nth(3)?.split(' ').next()
    }
    let initial_text = terminal.get_text();
    terminal.send_keys(keys);
    measure_seconds(|| terminal.wait_until(|text| get_first_row_name(text) != get_first_row_name(&initial_text)))
}

/// Returns the times to the sample table, the hits and all results, and the peak memory.
fn measure_startup(project: &Path) -> String {
    let start = Instant::now();
    let mut terminal = Terminal::start_program(project, &[], TERMINAL_SIZE);
    let times = ["verdict", "Hits", "● live"].map(|expected_text| {
        terminal.wait_for_text(expected_text);
        format_seconds(start.elapsed().as_secs_f64())
    });
    wait_until_idle(&mut terminal);
    format!("{} / {:.0} MB", times.join(" / "), terminal.read_memory_kilobytes("VmHWM") / 1e3)
}

/// Returns the user and system CPU time of the process in `terminal`.
pub fn read_cpu_seconds(terminal: &Terminal) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", terminal.child.id())).unwrap();
    // Fields 14 and 15 are `utime` and `stime`.
    stat.split_whitespace().skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / CLOCK_TICKS_PER_SECOND).sum()
}

/// Waits until the process writes no output and uses no CPU time for 150 ms.
pub fn wait_until_idle(terminal: &mut Terminal) {
    loop {
        let initial_cpu_seconds = read_cpu_seconds(terminal);
        while terminal.read_output(Duration::from_millis(150)) {}
        if read_cpu_seconds(terminal) <= initial_cpu_seconds {
            return;
        }
    }
}

/// Starts the workbench, and waits until its results are computed and saved.
pub fn open_workbench(project: &Path) -> Terminal {
    let mut terminal = Terminal::start_program(project, &[], TERMINAL_SIZE);
    terminal.wait_for_text("● live");
    wait_until_idle(&mut terminal);
    terminal
}

/// Returns the median time from saving a changed count until the inspector of the refitted guide displays it.
pub fn measure_refresh_latency(project: &Path) -> f64 {
    let mut terminal = open_workbench(project);
    terminal.send_keys("3\r");
    let path = project.join("counts.tsv");
    let original_table = fs::read_to_string(&path).unwrap();
    let first_guide_end = original_table.match_indices('\n').nth(1).unwrap().0;
    let (leading_rows, remaining_rows) = original_table.split_at(first_guide_end);
    let mut cells: Vec<String> = leading_rows.split('\t').map(str::to_owned).collect();
    let cell_index = cells.len() - 2;
    let measure_change = |count: u64| {
        wait_until_idle(&mut terminal);
        cells[cell_index] = count.to_string();
        fs::write(&path, cells.join("\t") + remaining_rows).unwrap();
        measure_seconds(|| terminal.wait_for_text(&format_thousands(count)))
    };
    let median_latency = summary::compute_median((7771..7774).map(measure_change));
    fs::write(&path, &original_table).unwrap();
    median_latency
}

/// Returns the total time of `HIT_CALLING_STAGES` on one thread.
pub fn measure_hit_calling(project: &Path) -> f64 {
    let paths = ProjectPaths { project_directory: project.to_owned(), output_directory: None };
    let thread_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let snapshot = thread_pool.install(|| BatchRunner::new(&paths, CountMode::Cached).run_to_completion(|_, _| {}));
    let stage_runs = snapshot.stage_runs.iter().filter(|run| HIT_CALLING_STAGES.contains(&&*run.stage));
    stage_runs.map(|run| run.duration.as_secs_f64()).sum()
}

/// Returns the time from confirming an exclusion until its results are displayed.
pub fn measure_exclusion_latency(project: &Path) -> f64 {
    let mut terminal = open_workbench(project);
    terminal.send_keys("3xbenchmark");
    wait_until_idle(&mut terminal);
    terminal.send_keys("\r");
    measure_seconds(|| terminal.wait_for_text("Excluded: benchmark"))
}
