//! Measures the workbench while read files grow, while it is idle, and over a slow connection.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};

use guidewatch::internal::model::Sample;
use guidewatch::internal::model::text::format_thousands;
use guidewatch::internal::simulate::fastq::ReadGenerator;
use guidewatch::internal::stats::numeric::summary;

use crate::measure::{GUIDE_COUNTS, format_seconds, get_simulated_project, measure_seconds, print_header, print_row};
use crate::reads::write_library;
use crate::terminal::{CURSOR_POSITION_QUERY, CURSOR_POSITION_REPLY, Terminal};
use crate::workbench::{TERMINAL_SIZE, open_workbench, read_cpu_seconds, wait_until_idle};

/// Prints the table under "Live runs".
pub fn run_benchmarks(temporary_directory: &Path) {
    print_header(&["Cost"]);
    measure_growing_files(&temporary_directory.join("live"));
    measure_idle_cpu(&temporary_directory.join("idle"));
    measure_slow_link(&get_simulated_project(temporary_directory, "sorting", GUIDE_COUNTS[1]));
}

fn measure_growing_files(project: &Path) {
    const GUIDE_COUNT: usize = 80_000;
    const SAMPLE_COUNT: usize = 24;
    const READS_PER_BATCH: usize = 10_000;
    const BATCH_COUNT: usize = 30;
    let library = write_library(project, GUIDE_COUNT);
    let mut sample_sheet = "sample\tcondition\n".to_owned();
    let mut writers = Vec::new();
    for sample_index in 0..SAMPLE_COUNT {
        let name = format!("s{sample_index:02}");
        writeln!(sample_sheet, "{name}\t{}", ["day0", "a", "b", "c"][sample_index % 4]).unwrap();
        let file = File::create(project.join(format!("{name}.fastq"))).unwrap();
        writers.push((file, ReadGenerator::new(&Sample::new(name, vec![5.0; GUIDE_COUNT]), 1)));
    }
    fs::write(project.join("samples.tsv"), sample_sheet).unwrap();

    let mut terminal = Terminal::start_program(project, &[], TERMINAL_SIZE);
    let (mut qc_latencies, mut key_latencies, mut distinct_headers) = (Vec::new(), Vec::new(), BTreeSet::new());
    for batch_number in 1..=BATCH_COUNT {
        for (file, generator) in &mut writers {
            generator.write_reads(READS_PER_BATCH, &library, file).unwrap();
        }
        let expected_count = format!(" {} ", format_thousands((batch_number * READS_PER_BATCH) as u64));
        let shows_every_sample = |text: &str| text.matches(&expected_count).count() >= SAMPLE_COUNT;
        qc_latencies.push(measure_seconds(|| terminal.wait_until(shows_every_sample)));
        let (key, expected_position) = if batch_number % 2 == 1 { ("j", " 2/24 ") } else { ("k", " 1/24 ") };
        terminal.send_keys(key);
        key_latencies.push(measure_seconds(|| terminal.wait_for_text(expected_position)));
        // The header contains the time of the last fit.
        distinct_headers.insert(terminal.get_text().lines().next().unwrap().to_owned());
    }
    let max_qc_latency = format_seconds(summary::compute_min_max(qc_latencies)[1]);
    let median_key_latency = format_seconds(summary::compute_median(key_latencies.clone()));
    let max_key_latency = format_seconds(summary::compute_min_max(key_latencies)[1]);
    print_row("24 growing files, 80,000 guides: maximum latency of the QC metrics", [max_qc_latency]);
    print_row("In that run: median and maximum key latency", [format!("{median_key_latency} / {max_key_latency}")]);
    print_row("In that run: completed fits displayed", [distinct_headers.len()]);
}

fn measure_idle_cpu(project: &Path) {
    const IDLE_DURATION: Duration = Duration::from_secs(30);
    let library = write_library(project, 1000);
    for file_index in 0..1000 {
        let path = project.join(format!("fastq_pass/barcode{:02}/batch_{file_index}.fastq", file_index % 10));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut generator = ReadGenerator::new(&Sample::new(file_index.to_string(), vec![1.0; 1000]), 1);
        generator.write_reads(200, &library, &mut File::create(path).unwrap()).unwrap();
    }
    fs::write(project.join("final_summary.txt"), "").unwrap();
    let mut terminal = open_workbench(project);
    let (initial_cpu_seconds, start) = (read_cpu_seconds(&terminal), Instant::now());
    while start.elapsed() < IDLE_DURATION {
        terminal.read_output(Duration::from_secs(1));
    }
    let cpu_fraction = (read_cpu_seconds(&terminal) - initial_cpu_seconds) / start.elapsed().as_secs_f64();
    print_row("Idle with 1,000 files: usage of one core", [format!("{:.2}%", 100.0 * cpu_fraction)]);
}

fn measure_slow_link(project: &Path) {
    let ssh_delay = measure_backlog(Terminal::start_over_ssh(project, TERMINAL_SIZE));
    print_row("`j` held for 5 s over SSH at 256 kbit/s: release to the last frame", [format_seconds(ssh_delay)]);
    let unlimited_delay = measure_backlog(Terminal::start_program(project, &[], TERMINAL_SIZE));
    print_row("The same, without flow control", [format_seconds(unlimited_delay)]);
}

/// Holds `j` in the Guides view over a simulated link with an unbounded buffer. Returns the seconds from the release
/// of the key until the remote terminal displays the last frame.
fn measure_backlog(mut terminal: Terminal) -> f64 {
    const KEY_REPEAT_INTERVAL: Duration = Duration::from_millis(33);
    const KEY_PRESS_COUNT: usize = 150;
    const BYTES_PER_INTERVAL: usize = 256_000 / 8 * 33 / 1000;
    terminal.wait_for_text("Hits at FDR");
    terminal.send_keys("3");
    wait_until_idle(&mut terminal);

    let (row_count, column_count) = terminal.parser.screen().size();
    let mut remote_terminal = vt100::Parser::new(row_count, column_count, 0);
    remote_terminal.process(&std::mem::take(&mut terminal.output_bytes));
    let mut delivered_bytes = Vec::new();
    let final_position = format!(" {}/", KEY_PRESS_COUNT + 1);
    for interval_index in 0..30 * KEY_PRESS_COUNT {
        if interval_index < KEY_PRESS_COUNT {
            terminal.send_keys("j");
        }
        let deadline = Instant::now() + KEY_REPEAT_INTERVAL;
        while let Some(timeout) = deadline.checked_duration_since(Instant::now()) {
            terminal.read_output(timeout);
        }
        let byte_count = BYTES_PER_INTERVAL.min(terminal.output_bytes.len());
        for byte in Vec::from_iter(terminal.output_bytes.drain(..byte_count)) {
            delivered_bytes.push(byte);
            remote_terminal.process(&[byte]);
            if delivered_bytes.ends_with(CURSOR_POSITION_QUERY.as_bytes()) {
                terminal.send_keys(CURSOR_POSITION_REPLY);
            }
        }
        if remote_terminal.screen().contents().contains(&final_position) {
            return (interval_index + 1).saturating_sub(KEY_PRESS_COUNT) as f64 * KEY_REPEAT_INTERVAL.as_secs_f64();
        }
    }
    panic!("the remote terminal never displayed {final_position:?}");
}
