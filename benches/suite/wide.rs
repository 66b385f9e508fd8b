//! Measures growth screens with hundreds of conditions, samples or contrasts.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::measure::{NOISE_FLAGS, format_seconds, get_or_create_project, measure_median, print_header, print_row};
use crate::terminal::Terminal;
use crate::workbench::{TERMINAL_SIZE, open_workbench, print_slowest_key};

/// The dimensions of a simulated screen, which has one baseline sample.
#[derive(Clone, Copy)]
struct ScreenSize {
    guides: usize,
    conditions: usize,
    replicates: usize,
    contrasts: usize,
}

const PANEL: ScreenSize = ScreenSize { guides: 20_000, conditions: 333, replicates: 3, contrasts: 0 };
const ALL_PAIRS: ScreenSize = ScreenSize { guides: 4000, conditions: 30, replicates: 3, contrasts: 430 };
const REPLICATED: ScreenSize = ScreenSize { guides: 4000, conditions: 3, replicates: 330, contrasts: 0 };

/// Prints the tables under "Wide designs".
pub fn run_benchmarks(temporary_directory: &Path) {
    print_header(&["A tenth", "All", "CPU ratio"]);
    for (name, sizes) in [
        ("333 conditions, 1,000 samples, 20,000 guides", [ScreenSize { conditions: 33, ..PANEL }, PANEL]),
        ("990 samples in 3 conditions, 4,000 guides", [ScreenSize { replicates: 33, ..REPLICATED }, REPLICATED]),
        ("430 contrasts of 30 conditions, 4,000 guides", [ScreenSize { contrasts: 43, ..ALL_PAIRS }, ALL_PAIRS]),
    ] {
        let [small, large] = sizes.map(|size| {
            let project = get_project(temporary_directory, size);
            let usage = measure_median(&project, "run --out ../wide-results");
            fs::remove_dir_all(temporary_directory.join("wide-results")).unwrap();
            usage
        });
        let cpu_ratio = format!("{:.1}×", large.cpu_seconds / small.cpu_seconds);
        print_row(&format!("`run`, {name}"), [small.to_string(), large.to_string(), cpu_ratio]);
    }

    println!();
    print_header(&["Time"]);
    let first_hits_seconds = measure_first_hits(&get_project(temporary_directory, PANEL));
    print_row("Start to the first condition's hits, 333 conditions", [format_seconds(first_hits_seconds)]);
    let mut terminals = [open_workbench(&get_project(temporary_directory, ALL_PAIRS))];
    print_slowest_key(&mut terminals, "Overview, 430 contrasts", "1", "jjGg");
    print_slowest_key(&mut terminals, "Hits, 430 contrasts", "2", "jGccc");
    print_slowest_key(&mut terminals, "Genes, 430 contrasts", "6", "jGllcc");
}

/// Returns the time from starting the workbench until it displays a hit count.
fn measure_first_hits(project: &Path) -> f64 {
    let start = Instant::now();
    let mut terminal = Terminal::start_program(project, &[], TERMINAL_SIZE);
    terminal.wait_for_text("Hits in cond1 ");
    start.elapsed().as_secs_f64()
}

/// Returns the directory of a simulated project, whose contrasts are differences of two conditions.
fn get_project(temporary_directory: &Path, size: ScreenSize) -> PathBuf {
    let ScreenSize { guides, conditions, replicates, contrasts } = size;
    let (name, control_count) = (format!("wide-{guides}-{conditions}-{replicates}-{contrasts}"), guides / 40);
    let command_line = format!(
        "simulate growth {name} --targets {} --guides 4 --controls {control_count} --conditions {conditions} \
         --replicates {replicates} --max-effect 2 {NOISE_FLAGS}",
        (guides - control_count) / 4
    );
    let project = get_or_create_project(temporary_directory, &name, &command_line);
    let pairs = (1..=conditions).flat_map(|first| (1..first).map(move |second| (first, second))).take(contrasts);
    let lines: Vec<String> =
        pairs.map(|(first, second)| format!("d{first}_{second} = 'cond{first} - cond{second}'")).collect();
    fs::write(project.join("guidewatch.toml"), format!("[contrasts]\n{}\n", lines.join("\n"))).unwrap();
    project
}
