//! Compares with the reference programs that are installed, and measures the published screens in `GUIDEWATCH_DATA`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::measure::{
    ResourceUsage, format_seconds, get_simulated_project, measure_median, measure_once, print_header, print_row,
};
use crate::{reads, workbench};

/// The CPU time of R MAUDE on CD69, on a 2.6 GHz Xeon. It is in no package registry, so the benchmark does not run it.
const R_MAUDE_CPU_SECONDS: f64 = 63.0;
/// The CPU time of `mageck2 mle` on HAP1, on the same machine. It is too slow to run in every benchmark.
const MAGECK_CPU_SECONDS: f64 = 939.0;

/// Prints the table under "Comparison with other programs".
pub fn run_benchmarks(temporary_directory: &Path) {
    print_header(&["guidewatch", "Peer", "Wall / CPU ratio"]);
    compare_counting(temporary_directory);

    let command_line = "mle -k counts.tsv -d design.tsv --permutation-round 2 -n growth";
    let project = get_simulated_project(temporary_directory, "growth", 4_000);
    let usage = measure_median(&project, command_line);
    print_comparison(
        "`mle` against `mageck2 mle`, 4,000 guides",
        usage,
        measure_once(&project, "mageck2", command_line),
    );

    if let Some(cd69) = find_published_screen("cd69") {
        let command_line =
            format!("maude -k {0}/counts.tsv --bins {0}/bins.tsv --window 200 -n out/m", quote_path(&cd69));
        let usage = measure_median(temporary_directory, &command_line);
        print_recorded_comparison("`maude` on CD69 against R MAUDE", usage, R_MAUDE_CPU_SECONDS);
        let latency = workbench::measure_refresh_latency(&copy_project(&cd69, temporary_directory));
        print_duration("File change to display on CD69", latency);
    }
    if let Some(hap1) = find_published_screen("hap1") {
        let command_line =
            format!("mle -k {0}/counts.txt -d {0}/design.txt --permutation-round 2 -n out/m", quote_path(&hap1));
        let usage = measure_median(temporary_directory, &command_line);
        print_recorded_comparison("`mle` on HAP1 against `mageck2 mle`", usage, MAGECK_CPU_SECONDS);
        let command_line = format!("test -k {}/counts.txt -t 1,2,3 -c 0 -n out/t", quote_path(&hap1));
        let usage = measure_median(temporary_directory, &command_line);
        let peer_usage = measure_once(temporary_directory, "mageck2", &command_line);
        print_comparison("`test` on HAP1 against `mageck2 test`", usage, peer_usage);
        let project = copy_project(&hap1, temporary_directory);
        print_duration("Hit calls on HAP1, one thread", workbench::measure_hit_calling(&project));
        print_duration("Exclusion to new call on HAP1", workbench::measure_exclusion_latency(&project));
    }
}

fn compare_counting(temporary_directory: &Path) {
    let project = match std::env::var_os("GUIDEWATCH_READS") {
        Some(directory) => std::path::absolute(directory).unwrap(),
        None => reads::get_reads_project(temporary_directory, "forward", 80_000, str::to_owned),
    };
    let [library, fastq] = ["library.tsv", "reads.fastq.gz"].map(|name| quote_path(&project.join(name)));
    let usage = measure_median(temporary_directory, &format!("count -l {library} --fastq {fastq} -n out/c"));
    let peer_usage =
        measure_once(temporary_directory, "guide-counter", &format!("count -l {library} -i {fastq} -o out/g"));
    print_comparison("`count` against guide-counter", usage, peer_usage);
    let inflate_seconds = reads::measure_median_inflate_time(&project.join("reads.fastq.gz"));
    let ratio = format!("1 / {:.1} in CPU", usage.cpu_seconds / inflate_seconds);
    print_row("`count` against inflating alone", [usage.to_string(), format_seconds(inflate_seconds), ratio]);
}

fn print_comparison(name: &str, usage: ResourceUsage, peer_usage: Option<ResourceUsage>) {
    let Some(peer_usage) = peer_usage else { return print_row(name, [&usage.to_string(), "not installed", ""]) };
    let wall_ratio = peer_usage.wall_seconds / usage.wall_seconds;
    let cpu_ratio = peer_usage.cpu_seconds / usage.cpu_seconds;
    print_row(name, [usage.to_string(), peer_usage.to_string(), format!("{wall_ratio:.1}× / {cpu_ratio:.1}×")]);
}

fn print_recorded_comparison(name: &str, usage: ResourceUsage, peer_cpu_seconds: f64) {
    let ratio = format!("{:.0}× in CPU", peer_cpu_seconds / usage.cpu_seconds);
    print_row(name, [usage.to_string(), format_seconds(peer_cpu_seconds), ratio]);
}

fn print_duration(name: &str, seconds: f64) {
    print_row(name, [&format_seconds(seconds), "", ""]);
}

fn find_published_screen(name: &str) -> Option<PathBuf> {
    std::path::absolute(PathBuf::from(std::env::var_os("GUIDEWATCH_DATA")?).join(name)).ok()
}

fn quote_path(path: &Path) -> String {
    shlex::try_quote(&path.to_string_lossy()).unwrap().into_owned()
}

/// Copies the contents but not the permissions of the files in `source`, so that the copies are writable.
fn copy_project(source: &Path, temporary_directory: &Path) -> PathBuf {
    let destination = temporary_directory.join(source.file_name().unwrap());
    fs::create_dir_all(&destination).unwrap();
    for entry in source.read_dir().unwrap().flatten() {
        fs::write(destination.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
    }
    destination
}
