//! Measures counting a run folder of each format, beside Picard's conversion of it.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use guidewatch::internal::engine::{LiveEngine, LiveOptions, ProjectPaths};
use guidewatch::internal::model::BaseCallFormat;
use guidewatch::internal::reads::reverse_complement;

use crate::measure::{
    ResourceUsage, format_seconds, get_or_create_project, measure_median_with_setup, measure_once, measure_seconds,
    print_header, print_row,
};

/// 80,000 guides with 16 reads in each of 13 samples. With the other clusters, the flow cell has 20 million.
const SIMULATION_FLAGS: &str =
    "--targets 19000 --guides 4 --controls 4000 --conditions 4 --replicates 3 --reads 16 --skew 0.7 --seed 424242";
const PICARD_ARGUMENTS: &str = "IlluminaBasecallsToFastq BASECALLS_DIR=../run/Data/Intensities/BaseCalls LANE=1 \
    READ_STRUCTURE=75T10B10B MULTIPLEX_PARAMS=parameters.tsv MATCH_BARCODES_INLINE=true METRICS_FILE=metrics.txt \
    RUN_BARCODE=1 MACHINE_NAME=m FLOWCELL_BARCODE=f APPLY_EAMSS_FILTER=false INCLUDE_NON_PF_READS=false TMP_DIR=.";

/// Prints the table under "Run folders".
pub fn run_benchmarks(temporary_directory: &Path) {
    print_header(&["`run`, empty cache", "First verdicts", "Picard's conversion", "CPU ratio"]);
    for format in [BaseCallFormat::Cbcl, BaseCallFormat::Bgzf, BaseCallFormat::Bcl] {
        let name = format.get_label();
        let command_line = format!("simulate growth {name} --run-folder {name} {SIMULATION_FLAGS}");
        let project = get_or_create_project(temporary_directory, name, &command_line);
        // Without a design, `run` ends with the counts and their quality control.
        fs::remove_file(project.join("design.tsv")).unwrap();
        let remove_cache = || _ = fs::remove_dir_all(project.join(".guidewatch"));
        let usage = measure_median_with_setup(&project, "run", remove_cache);
        remove_cache();
        let latency = format_seconds(measure_first_verdicts(&project));
        let [picard, ratio] = measure_picard(&project, format)
            .map_or(["not installed".to_owned(), String::new()], |picard| {
                [picard.to_string(), format!("1/{:.0}", picard.cpu_seconds / usage.cpu_seconds)]
            });
        print_row(name, [usage.to_string(), latency, picard, ratio]);
        fs::remove_dir_all(project).unwrap();
    }
}

/// Returns the time from starting the live engine to the first snapshot with the quality control of counted reads.
fn measure_first_verdicts(project: &Path) -> f64 {
    let (sender, snapshots) = crossbeam_channel::unbounded();
    let paths = ProjectPaths { project_directory: project.to_owned(), output_directory: None };
    let mut engine = None;
    let seconds = measure_seconds(|| {
        engine =
            Some(LiveEngine::start_threads(&paths, LiveOptions::default(), move |snapshot| _ = sender.send(snapshot)));
        let mut inputs = snapshots.iter().filter_map(|snapshot| snapshot.inputs.clone());
        inputs.find(|inputs| inputs.project.samples.iter().any(|sample| sample.total_count > 0.0)).unwrap();
    });
    engine.into_iter().for_each(LiveEngine::stop_threads);
    seconds
}

fn measure_picard(project: &Path, format: BaseCallFormat) -> Option<ResourceUsage> {
    let sheet = fs::read_to_string(project.join("run/SampleSheet.csv")).unwrap();
    let mut parameters = "OUTPUT_PREFIX\tBARCODE_1\tBARCODE_2\nunmatched\tN\tN\n".to_owned();
    for row in sheet.lines().skip_while(|line| !line.starts_with("Sample_ID")).skip(1) {
        let [sample, index, index2] = row.split(',').collect::<Vec<_>>()[..] else { panic!("invalid row {row}") };
        let index2 = if format == BaseCallFormat::Bcl { index2.to_owned() } else { reverse_complement(index2) };
        writeln!(parameters, "{sample}\t{index}\t{index2}").unwrap();
    }
    let directory = project.join("picard");
    fs::create_dir(&directory).unwrap();
    fs::write(directory.join("parameters.tsv"), parameters).unwrap();
    measure_once(&directory, "PicardCommandLine", PICARD_ARGUMENTS)
}
