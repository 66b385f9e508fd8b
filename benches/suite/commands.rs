//! Measures each command on screens of three sizes.

use std::path::Path;

use crate::measure::{
    GUIDE_COUNTS, format_simulate_command, get_or_create_project, get_simulated_project, measure_median,
    measure_median_with_setup, print_header, print_row, print_two_thread_speedup,
};

const MAUDE_COMMAND: &str = "maude -k counts.tsv --bins bins.tsv -n out/m";
const MLE_COMMAND: &str = "mle -k counts.tsv -d design.tsv -n out/m";

/// Prints the tables under "Commands".
pub fn run_benchmarks(temporary_directory: &Path) {
    print_header(&["2,000 guides", "80,000 guides", "800,000 guides"]);
    for (name, kind, command_line) in [
        ("`maude`", "sorting", MAUDE_COMMAND),
        ("`mle`", "growth", MLE_COMMAND),
        ("`run`, sorting", "sorting", "run"),
        ("`run`, tiling", "tiling", "run"),
        ("`run`, growth", "growth", "run"),
        ("`report`, sorting", "sorting", "report"),
        ("`evaluate`, tiling", "tiling", "evaluate"),
    ] {
        let measure_size =
            |guide_count| measure_median(&get_simulated_project(temporary_directory, kind, guide_count), command_line);
        print_row(name, GUIDE_COUNTS.map(measure_size));
    }
    let measure_simulation = |guide_count| {
        let command_line = format_simulate_command("sorting", guide_count, "simulated");
        let remove_output = || _ = std::fs::remove_dir_all(temporary_directory.join("simulated"));
        measure_median_with_setup(temporary_directory, &command_line, remove_output)
    };
    print_row("`simulate`", GUIDE_COUNTS.map(measure_simulation));

    println!();
    print_header(&["Cost"]);
    print_row("`design`, defaults", [measure_median(temporary_directory, "design")]);
    for (name, size_flags) in [
        (
            "`mle`, 200,000 guides, 100 samples, 33 conditions",
            "--targets 50000 --guides 4 --controls 0 --conditions 33 --replicates 3",
        ),
        ("`mle`, 4 genes of 5,000 guides", "--targets 4 --guides 5000 --controls 0 --replicates 3"),
    ] {
        let directory_name = size_flags.replace(' ', "");
        let simulation = format!("simulate growth ./{directory_name} {size_flags} --hits 0.1 --reads 300 --skew 0.7");
        let directory = get_or_create_project(temporary_directory, &directory_name, &simulation);
        print_row(name, [measure_median(&directory, &format!("{MLE_COMMAND} --permutation-round 2"))]);
    }
    for (name, kind, command_line) in
        [("`maude`", "sorting", MAUDE_COMMAND), ("`mle`", "growth", MLE_COMMAND), ("`run`", "sorting", "run")]
    {
        let directory = get_simulated_project(temporary_directory, kind, GUIDE_COUNTS[2]);
        print_two_thread_speedup(&format!("{name}, 800,000 guides"), &directory, command_line);
    }
}
