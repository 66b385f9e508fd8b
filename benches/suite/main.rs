//! Measures each feature through each interface, and prints the tables of `docs/performance.md`.
//! `cargo bench` runs every group, and `cargo bench -- NAME...` runs the named groups.

mod commands;
mod live;
mod measure;
mod peers;
mod reads;
mod run_folder;
#[allow(dead_code, reason = "the tests use the remaining methods")]
#[path = "../../tests/suite/terminal.rs"]
mod terminal;
mod wide;
mod workbench;

use std::path::Path;

/// A name, and a function that takes the temporary directory.
type BenchmarkGroup = (&'static str, fn(&Path));

const GROUPS: [BenchmarkGroup; 7] = [
    ("peers", peers::run_benchmarks),
    ("commands", commands::run_benchmarks),
    ("reads", reads::run_benchmarks),
    ("run-folder", run_folder::run_benchmarks),
    ("workbench", workbench::run_benchmarks),
    ("wide", wide::run_benchmarks),
    ("live", live::run_benchmarks),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, program, program_arguments @ ..] = &arguments[..]
        && flag == measure::MEASURE_FLAG
    {
        return measure::measure_child_process(program, program_arguments);
    }
    let requested_names: Vec<&str> =
        arguments.iter().map(String::as_str).filter(|argument| !argument.starts_with('-')).collect();
    let temporary_directory = tempfile::tempdir().unwrap();
    for (name, run_benchmarks) in GROUPS {
        if requested_names.is_empty() || requested_names.contains(&name) {
            println!("\n## {name}\n");
            run_benchmarks(temporary_directory.path());
        }
    }
}
