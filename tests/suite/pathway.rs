//! Compares `guidewatch pathway` with MAGeCK's outputs in `tests/fixtures/pathway`.

use crate::support::{TestProject, get_repository_path, join_rows};

const COMMAND: &str = "pathway --gene-ranking ranking.txt --gmt-file sets.gmt";
/// MAGeCK's draws per null distribution: `--permutation` of the GSEA fixtures, and the minimum of its RRA program.
const DRAW_COUNT: f64 = 100_000.0;
/// The limit on the difference of two p-values, in Monte Carlo standard errors.
const MAX_Z_SCORE: f64 = 4.0;

fn create_project() -> TestProject {
    TestProject::copy_from(&get_repository_path("tests/fixtures/pathway"))
}

#[test]
fn both_methods_match_mageck() {
    for (run_name, flags, p_value_column) in [
        ("gsea", "--permutation 100000", "p-value"),
        ("gsea-single", "--permutation 100000 --single-ranking --ranking-column 8", "p_permutation"),
        ("rra", "--method rra --sort-criteria pos", "p-value"),
        ("rra-single", "--method rra --single-ranking --ranking-column pos|score --pathway-alpha 0.01", "p"),
    ] {
        let project = create_project();
        project.run_command(&format!("{COMMAND} {flags}"));
        let (expected_path, actual_path) = (format!("mageck.{run_name}.txt"), "sample1.pathway_summary.txt");
        let expected_text = project.read_file(&expected_path);
        assert_eq!(expected_text.lines().next(), project.read_file(actual_path).lines().next());
        let id_column = expected_text.split('\t').next().unwrap();
        let (mut expected_rows, actual_rows) = (project.read_table(&expected_path), project.read_table(actual_path));
        // MAGeCK reports the genes that are in no set as one more set.
        expected_rows.retain(|row| row.get_text(id_column) != "NA");
        assert_eq!(expected_rows.len(), actual_rows.len(), "{run_name}");
        assert_eq!(expected_rows[0].get_text(id_column), actual_rows[0].get_text(id_column), "{run_name}");

        for (expected_row, actual_row) in join_rows(expected_rows, actual_rows, &[id_column]) {
            for column in expected_row.0.keys().filter(|column| *column != id_column) {
                let [expected, actual] = [&expected_row, &actual_row].map(|row| row.get_number(column));
                let tolerance = match column.rsplit('|').next().unwrap() {
                    name if name == p_value_column => {
                        let p_value = expected.midpoint(actual);
                        MAX_Z_SCORE * (2.0 * p_value * (1.0 - p_value) / DRAW_COUNT).sqrt() + 2.0 / DRAW_COUNT
                    }
                    // These follow from the p-values, and from the set `NA`.
                    "fdr" | "FDR" => 0.1 * expected + 1e-3,
                    "rank" | "Ranking" => 2.0,
                    // MAGeCK prints at least 5 digits, and truncates the series of its beta function.
                    _ => 5e-5 * expected.abs() + 1e-10,
                };
                assert!(
                    (expected - actual).abs() <= tolerance,
                    "{run_name}, {column}: {expected_row:?} {actual_row:?}"
                );
            }
        }
    }
}

#[test]
fn output_is_reproducible_and_the_log_is_extended() {
    let project = create_project();
    project.write_file("a.log", "earlier line\n");
    project.run_command(&format!("{COMMAND} -n a --threads 1 --keep-tmp"));
    project.run_command(&format!("{COMMAND} -n b --threads 3"));
    project.run_command(&format!("{COMMAND} -n c --single-ranking"));
    assert_eq!(project.read_file("a.pathway_summary.txt"), project.read_file("b.pathway_summary.txt"));
    assert_eq!(project.read_file("a.pathway.low.txt"), project.read_file("c.pathway_summary.txt"));
    assert!(project.read_file("a.log").starts_with("earlier line\nguidewatch "));
}

#[test]
fn invalid_inputs_are_named_and_never_replaced() {
    let project = create_project();
    project.assert_command_fails(&format!("{COMMAND} --ranking-column-2 14"), 1, &["ranking.txt, line 1", "`14`"]);
    project.assert_command_fails(&format!("{COMMAND} --permutation 0"), 2, &["--permutation"]);
    project.write_file("a.pathway_summary.txt", project.read_file("ranking.txt"));
    let command = "pathway --gene-ranking a.pathway_summary.txt --gmt-file sets.gmt -n a";
    project.assert_command_fails(command, 1, &["Nothing was written"]);
}
