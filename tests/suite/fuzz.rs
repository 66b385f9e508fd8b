//! Mutated inputs produce results or an error, and never a panic. `FUZZ_CASES` sets the number of cases.

use guidewatch::internal::export::report;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use proptest::prelude::*;

use crate::support::{TestProject, build_proptest_config, build_small_spec, save_without_inputs};

const REPLACED_LENGTHS: &[Option<usize>] = &[None, Some(0), Some(1), Some(30), Some(100_000)];
/// The strings that mutations insert.
const TOKENS: &[&str] = &[
    "",
    "\t",
    "\n",
    "\r",
    "\"",
    ",",
    ";",
    " ",
    "#",
    "-1",
    "0",
    "NA",
    "1e300",
    "1e15",
    "nan",
    "inf",
    "0.5",
    "4294967295",
    "\u{feff}",
    "é",
    "\0",
    "@",
    "+",
    "\t\t\t",
    "\n\n",
    "guide",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scenario {
    Tiling,
    Growth,
    Reads,
}

/// Returns a valid project, and the files to mutate. A file that is listed twice is selected twice as often.
fn create_project(scenario: Scenario) -> (TestProject, Vec<&'static str>) {
    let spec = ScreenSpec {
        target_count: 6,
        control_count: 12,
        reads_per_guide: Some(if scenario == Scenario::Reads { 3.0 } else { 100.0 }),
        ..build_small_spec(if scenario == Scenario::Tiling { ScreenKind::Tiling } else { ScreenKind::Growth })
    };
    let project = TestProject::from_screen(&SimulatedScreen::new(spec), scenario == Scenario::Reads);
    project.write_file("exclusions.tsv", "kind\tname\tcopy\treason\nguide\tg01\t1\twhy\n");
    project.write_file("guidewatch.toml", "[maude]\nwindow = 200\nlimits = [-4, 4]\n[mle]\nupdate_efficiency = true\ndispersion_trend = true\nremove_outliers = true\npermutation.rounds = 1\n");
    let scenario_files: &[&str] = match scenario {
        Scenario::Tiling => &["counts.tsv", "counts.tsv", "bins.tsv", "elements.bed"],
        Scenario::Growth => {
            project.write_file("cnv.tsv", "gene\tcond1\nGENE1\t1\nGENE2\t-1\nGENE3\t0.5\n");
            project.write_file("efficiency.tsv", "guide\tscore\ng01\t0.1\ng02\t-2\n");
            &["counts.tsv", "counts.tsv", "design.tsv", "cnv.tsv", "efficiency.tsv"]
        }
        Scenario::Reads => {
            let bases = &project.read_table("library.tsv")[0].0["sequence"];
            project.write_file(
                "day0.fq",
                (0..12)
                    .map(|index| format!("@{index}\nCACCG{bases}GTTT\n+\n{}\n", "I".repeat(29)))
                    .collect::<Vec<_>>()
                    .concat(),
            );
            project.write_file("samples.tsv", "sample\tfastq\nday0\tday0.fq\ncond1_rep1\t\ncond1_rep2\t\n");
            &["library.tsv", "day0.fq", "samples.tsv", "fastq/cond1_rep1_S2_L001_R1_001.fastq.gz"]
        }
    };
    (project, [scenario_files, &["exclusions.tsv", "guidewatch.toml"]].concat())
}

/// Replaces `length` bytes with `token`, or a whole cell if `length` is `None`. The offset is the square of `fraction`
/// times the file size, which concentrates mutations in the header.
fn mutate_bytes(bytes: &mut Vec<u8>, fraction: f64, length: Option<usize>, token: &str) {
    let offset = (fraction * fraction * bytes.len() as f64) as usize;
    let cell_start = bytes[..offset].iter().rposition(u8::is_ascii_whitespace).map_or(0, |index| index + 1);
    let cell_end = offset + bytes[offset..].iter().position(u8::is_ascii_whitespace).unwrap_or(0);
    let range = length.map_or(cell_start..cell_end, |length| offset..bytes.len().min(offset + length));
    bytes.splice(range, token.bytes());
}

proptest! {
    #![proptest_config(build_proptest_config(std::env::var("FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap())))]

    #[test]
    fn mutated_inputs_produce_results_or_an_error(
        scenario in prop::sample::select(&[Scenario::Tiling, Scenario::Growth, Scenario::Reads]),
        file_index: prop::sample::Index,
        mutations in prop::collection::vec(
            (0.0..1.0_f64, prop::sample::select(REPLACED_LENGTHS), prop::sample::select(TOKENS)),
            1..4,
        ),
    ) {
        let (project, file_names) = create_project(scenario);
        let file_name = file_index.get(&file_names);
        let mut bytes = std::fs::read(project.get_path(file_name)).unwrap();
        for (fraction, length, token) in mutations {
            mutate_bytes(&mut bytes, fraction, length, token);
        }
        project.write_file(file_name, bytes);
        let snapshot = project.compute_snapshot();
        prop_assert!(snapshot.analysis.is_some() || snapshot.collect_diagnostics().has_errors());
        if let Some(analysis) = &snapshot.analysis {
            save_without_inputs(&project.get_path("results"), &snapshot);
            prop_assert!(report::render_report(&snapshot, analysis).contains("Methods"));
            crate::screen::TuiHarness::from_snapshot(&project, snapshot, [80, 24]).press_keys("\r\x1bvv2\r\r\r+3j\r.\x1bv4v5n-6\rv\x1bvvvv");
        }
    }
}
