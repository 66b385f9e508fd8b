//! `guidewatch test` against MAGeCK's outputs in `tests/fixtures/rra`, and robust rank aggregation in projects.

use std::collections::HashSet;

use crate::support::{TableRow, TestProject, get_repository_path, join_rows};

/// The relative rounding error of MAGeCK's 5 significant digits, plus that of ours.
const RELATIVE_TOLERANCE: f64 = 5.1e-5;
/// The minimum number of scores that MAGeCK draws for each null distribution.
const MAGECK_DRAW_COUNT: f64 = 100_000.0;
/// The limit on the error of MAGeCK's p-values, in Monte Carlo standard errors.
const MAX_Z_SCORE: f64 = 4.0;
const MAX_FDR_ERROR: f64 = 0.05;
const DEFAULT_COMMAND: &str = "test -k counts.tsv -t t1,t2 -c c1,c2";

fn copy_fixtures() -> TestProject {
    TestProject::copy_from(&get_repository_path("tests/fixtures/rra"))
}

/// Runs each line of `runs.tsv`, and returns every row of MAGeCK's `table` with its run's name and our row.
fn join_all_runs(table: &str, key: &str) -> Vec<(String, TableRow, TableRow)> {
    let project = copy_fixtures();
    let mut rows = Vec::new();
    for run in project.read_table("runs.tsv") {
        let name = run.get_text("name");
        project.run_command(&format!("test -k counts.tsv -n {name} {}", run.get_text("flags")));
        let paths = [format!("mageck.{name}.{table}.txt"), format!("{name}.{table}.txt")];
        assert_eq!(project.read_file(&paths[0]).lines().next(), project.read_file(&paths[1]).lines().next());
        let [expected_rows, actual_rows] = paths.map(|path| project.read_table(&path));
        if table == "gene_summary" {
            assert_eq!(expected_rows.len(), actual_rows.len(), "{name}");
        }
        let pairs = join_rows(expected_rows, actual_rows, &[key]);
        rows.extend(pairs.into_iter().map(|(expected, actual)| (name.to_owned(), expected, actual)));
    }
    rows
}

/// Compares text exactly, and each of the slash-separated numbers of a cell to MAGeCK's precision.
fn is_equal_as_printed(expected: &str, actual: &str, absolute_tolerance: f64) -> bool {
    let is_close = |(expected, actual): (&str, &str)| match (expected.parse::<f64>(), actual.parse::<f64>()) {
        (Ok(expected), Ok(actual)) => {
            (expected - actual).abs() <= RELATIVE_TOLERANCE * expected.abs() + absolute_tolerance
        }
        _ => expected == actual,
    };
    expected.split('/').count() == actual.split('/').count() && expected.split('/').zip(actual.split('/')).all(is_close)
}

#[test]
fn guide_statistics_equal_those_of_mageck() {
    for (name, expected, actual) in join_all_runs("sgrna_summary", "sgrna") {
        for (column, expected_text) in &expected.0 {
            // MAGeCK interpolates the normal quantile in a table.
            let tolerance = if column == "score" { 1e-6 } else { 1e-300 };
            let is_equal = is_equal_as_printed(expected_text, actual.get_text(column), tolerance);
            assert!(is_equal, "{name}, {column}: {expected:?} and {actual:?}");
        }
    }
}

#[test]
fn gene_scores_equal_those_of_mageck_and_p_values_agree_within_its_error() {
    let rows = join_all_runs("gene_summary", "id");
    for (name, expected, actual) in &rows {
        for (column, expected_text) in &expected.0 {
            let (expected_value, actual_value) = (expected.get_number(column), actual.get_number(column));
            let (qualifier, statistic) = column.rsplit_once('|').unwrap_or_default();
            let [score_column, p_column] = ["score", "p-value"].map(|suffix| format!("{qualifier}|{suffix}"));
            let compute_p_tolerance = |p_value: f64| {
                MAX_Z_SCORE * (p_value * (1.0 - p_value) / MAGECK_DRAW_COUNT).sqrt() + 3.0 / MAGECK_DRAW_COUNT
            };
            let run_rows = rows.iter().filter(|row| row.0 == *name).map(|row| &row.1);
            let is_equal = match statistic {
                "p-value" => (expected_value - actual_value).abs() <= compute_p_tolerance(actual_value),
                // Pounds's FDR depends on the order of the p-values near 1, which MAGeCK's sampling does not resolve.
                "fdr" if name == "controls" && expected.get_number(&p_column) > 1.0 - 3.0 / MAGECK_DRAW_COUNT => {
                    actual_value <= expected_value + MAX_FDR_ERROR
                }
                // An adjustment multiplies the error of a p-value by at most the number of genes.
                "fdr" if expected_text != "NA" => {
                    let tolerance = run_rows.count() as f64 * compute_p_tolerance(actual.get_number(&p_column));
                    (expected_value - actual_value).abs() <= tolerance.min(MAX_FDR_ERROR)
                }
                "rank" => {
                    let tie_count =
                        run_rows.filter(|row| row.get_text(&score_column) == expected.get_text(&score_column));
                    (expected_value - actual_value).abs() < tie_count.count() as f64
                }
                _ => is_equal_as_printed(expected_text, actual.get_text(column), 1e-12),
            };
            assert!(is_equal, "{name}, {column}: {expected:?} and {actual:?}");
        }
    }
}

#[test]
fn strong_genes_have_distinct_p_values_with_any_number_of_threads() {
    let project = TestProject::new();
    let format_row = |guide: usize| {
        let treatment_count = if guide < 100 { guide + 1 } else { 400 + guide * 37 % 211 };
        format!("g{guide}\tG{}\t500\t{treatment_count}\n", guide / 5)
    };
    project.write_file("counts.tsv", format!("sgRNA\tGene\tc\tt\n{}", (0..12_000).map(format_row).collect::<String>()));
    project.write_file("controls.txt", "G100\nG101\nG102\nG103\n");
    for flags in ["", "--control-gene controls.txt"] {
        for thread_count in [1, 3] {
            project.run_command(&format!("test -k counts.tsv -t t {flags} --threads {thread_count} -n {thread_count}"));
        }
        assert_eq!(project.read_file("1.gene_summary.txt"), project.read_file("3.gene_summary.txt"));
        let rows = project.read_table("1.gene_summary.txt");
        let p_values: Vec<f64> = rows[..20].iter().map(|row| row.get_number("neg|p-value")).collect();
        assert!(p_values[0] > 0.0 && p_values[19] < 1e-8 && p_values.is_sorted_by(|a, b| a < b), "{p_values:?}");
    }
}

#[test]
fn each_of_several_comparisons_equals_a_separate_run() {
    let project = copy_fixtures();
    project.run_command("test -k counts.tsv -t t1,t2 -c c1 -t 4 -c 1 --sort-criteria pos --normcounts-to-file -n both");
    project.run_command("test -k counts.tsv -t u -c c2 --sort-criteria pos -n second");
    for table in ["gene_summary.txt", "sgrna_summary.txt"] {
        assert_eq!(project.read_file(&format!("both.4_vs_1.{table}")), project.read_file(&format!("second.{table}")));
    }
    assert_eq!(project.read_file("both.sgrna_summary.txt"), project.read_file("both.t1,t2_vs_c1.sgrna_summary.txt"));
    assert_eq!(project.read_table("both.gene_summary.txt")[1].get_text("t1,t2_vs_c1|pos|rank"), "2");
    let normalized = join_rows(project.read_table("both.normalized.txt"), project.read_table("counts.tsv"), &["sgRNA"]);
    let ratios = normalized.iter().map(|(scaled, raw)| scaled.get_number("u") / raw.get_number("u"));
    let ratios: HashSet<String> = ratios.filter(|ratio| ratio.is_finite()).map(|ratio| format!("{ratio:.4}")).collect();
    assert_eq!(ratios.len(), 1, "{ratios:?}");
}

#[test]
fn rows_with_missing_counts_or_repeated_ids_are_omitted_with_a_warning() {
    let project = copy_fixtures();
    project.run_command(&format!("{DEFAULT_COMMAND} -n clean"));
    let extra_rows = "g001\tG01\t900\t800\t1\t2\t3\ng999\tG02\t900\tNA\t1\t2\t3\n";
    project.write_file("counts.tsv", project.read_file("counts.tsv") + extra_rows);
    let output = project.run_command(&format!("{DEFAULT_COMMAND} -n extended"));
    assert!(output.contains("g001") && output.contains("g999"), "{output}");
    assert_eq!(project.read_file("clean.gene_summary.txt"), project.read_file("extended.gene_summary.txt"));
}

#[test]
fn columns_are_read_by_position_and_pdf_report_writes_html() {
    let project = copy_fixtures();
    project.run_command(&format!("{DEFAULT_COMMAND} -n expected"));
    project.edit_table("counts.tsv", |rows| rows[0][2] = "pos".to_owned());
    let output = project.run_command("test -k counts.tsv -t 2,3 -c 0,1 --keep-tmp --pdf-report -n actual");
    assert!(output.contains("actual.report.html") && project.read_file("actual.report.html").contains("<html"));
    assert_eq!(project.read_file("expected.gene_summary.txt"), project.read_file("actual.gene_summary.txt"));
}

#[test]
fn invalid_comparisons_are_refused() {
    let project = copy_fixtures();
    project.write_file("one.txt", "g000\n");
    project.write_file("empty.tsv", "sgRNA\tGene\ta\tb\ng1\tA\t50\t0\ng2\tA\t70\t0\n");
    for (flags, expected_code, expected_fragment) in [
        ("-t t3", 1, "there is no sample `t3`"),
        ("-t 5", 1, "there is no sample `5`"),
        ("-t t1 -c t1,c1", 1, "both a treatment and a control"),
        ("-t 0,1,2,3,4", 1, "selects every sample"),
        ("-t t1 -c c1 -c c2", 1, "once for each -t"),
        ("-t t1 -t t1", 1, "t1_vs_rest"),
        ("-t t1,t2 -c c1 --paired", 1, "equal groups"),
        ("-t t1 --variance-estimation-samples c1,c1", 1, "at least 2"),
        ("-t t1 --norm-method control", 1, "--control-sgrna"),
        ("-t t1 --control-sgrna one.txt", 1, "only 1 guide"),
        ("-t t1 --remove-zero-threshold 1e9", 1, "every guide is removed"),
        ("-t t1 --cnv-norm copy_numbers.tsv --cell-line other", 1, "there is no cell line"),
        ("-k empty.tsv -t b", 1, "total count of 0"),
        ("-t t1 --cnv-norm copy_numbers.tsv", 2, "--cell-line"),
        ("-t t1 --cnv-est genes.bed", 2, "--cnv-est is not supported"),
        ("-t t1 --additional-rra-parameters '-P 0.1'", 2, "`-P` is not supported"),
        ("-t t1 --gene-test-fdr-threshold 2", 2, "from 0 to 1"),
    ] {
        project.assert_command_fails(&format!("test -k counts.tsv {flags}"), expected_code, &[expected_fragment]);
    }
    assert!(!project.get_path("sample1.gene_summary.txt").exists());
}

#[test]
fn projects_report_the_contrasts_that_compare_two_groups() {
    let project = TestProject::new();
    project.write_file("counts.tsv", copy_fixtures().read_file("counts.tsv"));
    project.write_file(
        "design.tsv",
        "Samples baseline t u\nc1 1 0 0\nc2 1 0 0\nt1 1 1 0\nt2 1 1 0\nu 1 0 1\n".replace(' ', "\t"),
    );
    project.write_file(
        "guidewatch.toml",
        "[contrasts]\ndifference = 'u - t'\nsum = 'u + t'\n[mle.permutation]\nrounds = 1\n",
    );
    project.run_command("run");
    assert!(!project.read_file("results/rra.gene_summary.txt").contains("sum|"));
    for (contrast, flags) in [("t", "-t t1,t2 -c c1,c2"), ("u", "-t u -c c1,c2"), ("difference", "-t u -c t1,t2")] {
        project.run_command(&format!("test -k counts.tsv {flags} -n ../expected"));
        let [expected_rows, actual_rows] =
            ["../expected.gene_summary.txt", "results/rra.gene_summary.txt"].map(|path| project.read_table(path));
        for (expected, actual) in join_rows(expected_rows, actual_rows, &["id"]) {
            for (column, text) in expected.0.iter().filter(|(column, _)| column.contains('|')) {
                assert_eq!(text, actual.get_text(&format!("{contrast}|{column}")), "{contrast}|{column}");
            }
        }
    }
}
