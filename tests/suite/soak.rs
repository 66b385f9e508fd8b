//! Appends to, truncates and removes input files while the workbench receives random keys and window sizes.
//! `SOAK_SECONDS` sets the duration.

use std::io::Write;
use std::time::{Duration, Instant};

use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::numeric::{random, summary};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::support::{TestProject, build_small_spec, wait_until};
use crate::terminal::Terminal;

/// Key sequences that neither quit nor export a file.
const KEY_SEQUENCES: &[&str] = &[
    "j",
    "k",
    "h",
    "l",
    "g",
    "G",
    "\x1b[6~",
    "\t",
    "1",
    "2",
    "3",
    "4",
    "5",
    "7",
    "v",
    "V",
    "\r",
    "\r",
    "\x7f",
    "s",
    "S",
    "n",
    "N",
    "+",
    "-",
    ",",
    ".",
    "i",
    "o",
    "O",
    " ",
    "u",
    "ff",
    "y",
    "c",
    "?\x7f",
    "/g1\r",
    "&FDR<0.5\r",
    ":g100\r",
    ":chr1:1-9999999\r",
    ":x\r",
    "3x\r\x7f",
];

#[test]
fn soak_ends_with_the_tables_of_an_uncached_run() {
    let seconds = std::env::var("SOAK_SECONDS").map_or(8, |seconds| seconds.parse().unwrap());
    let project = TestProject::from_screen(
        &SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(30.0), ..build_small_spec(ScreenKind::Tiling) }),
        true,
    );
    project.remove_file("fastq/Logs/FastqComplete.txt");
    let mut paths: Vec<_> = project
        .get_path("fastq")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_file())
        .collect();
    paths.sort();
    let mut files: Vec<_> = paths.into_iter().map(|path| (std::fs::read(&path).unwrap(), usize::MAX, path)).collect();
    let (mut terminal, mut random, start) =
        (Terminal::start_program(&project.root, &[], [100, 30]), random::create_rng("soak"), Instant::now());
    terminal.wait_for_text("Overview");
    let mut rss_samples = Vec::new();
    while start.elapsed() < Duration::from_secs(seconds) {
        let (bytes, written_bytes, path) = &mut files[random.random_range(0..10)];
        match random.random_range(0..100) {
            0 => (_, *written_bytes) = (std::fs::remove_file(&path), 0),
            1 => (_, *written_bytes) = (std::fs::write(&path, &bytes[..1000]), 1000),
            2 => {
                project
                    .write_file("guidewatch.toml", format!("[maude]\nwindow = {}\n", random.random_range(-100..600)));
            }
            3..=5 => terminal.resize_window([random.random_range(20..=300), random.random_range(5..=100)]),
            6..=35 if *written_bytes < bytes.len() => {
                let end = bytes.len().min(*written_bytes + random.random_range(1..300_000));
                std::fs::File::options()
                    .create(true)
                    .append(true)
                    .open(&path)
                    .unwrap()
                    .write_all(&bytes[*written_bytes..end])
                    .unwrap();
                *written_bytes = end;
            }
            _ => terminal.send_keys(KEY_SEQUENCES.choose(&mut random).unwrap()),
        }
        while terminal.read_output(Duration::from_millis(5)) {}
        assert!(
            terminal.child.try_wait().unwrap().is_none(),
            "{}",
            String::from_utf8_lossy(&terminal.output_bytes[terminal.output_bytes.len().saturating_sub(600)..])
        );
        terminal.output_bytes.drain(..terminal.output_bytes.len().saturating_sub(1000));
        rss_samples.push(terminal.read_memory_kilobytes("VmRSS"));
    }
    for (bytes, _, path) in &files {
        std::fs::write(path, bytes).unwrap();
    }
    project.write_file("guidewatch.toml", "");
    project.write_file("fastq/Logs/FastqComplete.txt", "");
    while terminal.read_output(Duration::from_millis(500)) {}
    let expected = project.run_without_cache();
    wait_until("the tables of an uncached run", || {
        while terminal.read_output(Duration::ZERO) {}
        expected.iter().all(|(name, expected_text)| {
            std::fs::read_to_string(project.get_path("results").join(name)).is_ok_and(|actual| actual == *expected_text)
        })
    });
    let quarters: Vec<f64> = rss_samples
        .chunks(rss_samples.len().div_ceil(4))
        .map(|part| summary::compute_median(part.iter().copied()) / 1024.0)
        .collect();
    println!("{} steps; memory by quarter, in MB: {quarters:.0?}", rss_samples.len());
    assert!(quarters[3] < 1.2 * quarters[1] + 30.0, "{quarters:?}");
}
