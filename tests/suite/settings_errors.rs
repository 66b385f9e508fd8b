//! An error in `guidewatch.toml` that only the other inputs reveal is reported at its key.

use guidewatch::internal::engine::LiveOptions;
use guidewatch::internal::simulate::ScreenKind;

use crate::support::{EngineHarness, TestProject, build_small_spec};

#[test]
fn problem_is_located_at_its_key() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "gene").unwrap();
    project.write_file("genes.xlsx", workbook.save_to_buffer().unwrap());
    for (settings, expected) in [
        ("# pos\n[columns]\n  pos = 'absent'", "line 3, column 3: [columns] names `absent`"),
        ("columns.gene = 'absent'", "line 1, column 9: [columns] names `absent`"),
        ("[controls]\nguides = []\nprefixes = ['absent']", "line 3, column 1: `prefixes` under [controls]"),
        ("[controls]\r\nelements = ['absent']", "line 2, column 1: `genes` under [controls]"),
        ("[controls]\nfile = 'absent.txt'", "line 2, column 1: absent.txt: the file cannot be read"),
        ("[contrasts]\na = 'cond1'\n'b.c' = 'cond1 - absent'", "line 3, column 1: contrast `b.c` names no"),
        ("contrasts = { a = 'cond1 - cond1' }", "line 1, column 15: every weight of contrast `a`"),
        ("[files]\n\ncnv = 'absent.tsv'", "line 3, column 1: absent.tsv: the file cannot be read"),
        ("[files]\ntracks = ['absent.bed']", "line 2, column 1: absent.bed: the file cannot be read"),
        (
            "files.essential = 'genes.xlsx'\n[sheets]\nessential = 'a'",
            "line 3, column 1: genes.xlsx: there is no sheet",
        ),
    ] {
        project.write_file("guidewatch.toml", settings);
        let diagnostics = project.compute_snapshot().load_diagnostics;
        let expected = format!("guidewatch.toml, {expected}");
        assert!(
            diagnostics.iter().any(|problem| problem.to_string().starts_with(&expected)),
            "{expected}: {diagnostics:?}"
        );
    }
}

#[test]
fn maude_locates_a_problem_in_its_settings_file_unless_a_flag_causes_it() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("other.toml", "[controls]\nfile = 'absent.txt'\n");
    let command = "maude --counts counts.tsv --bins bins.tsv --settings other.toml";
    project.assert_command_fails(command, 1, &["other.toml, line 2, column 1: absent.txt"]);
    project.assert_command_fails(&format!("{command} --controls flag.txt"), 1, &["error: flag.txt: the file"]);
}

#[test]
fn edited_comment_moves_the_line_of_a_cached_error_and_refits_nothing() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    let valid_settings = "[contrasts]\ndouble = '2 * cond1'\n";
    project.write_file("guidewatch.toml", valid_settings);
    let mut engine = EngineHarness::start_engine(&project, LiveOptions::default());
    engine.wait_for_stage_runs();
    project.write_file("guidewatch.toml", format!("# comment\n{valid_settings}"));
    assert_eq!(engine.wait_for_stage_runs(), ["read guidewatch.toml", "join samples"]);

    for (comment, expected_line) in [("", 2), ("# comment\n", 3)] {
        project.write_file("guidewatch.toml", format!("{comment}[controls]\ngenes = ['absent']\n"));
        engine.wait_for_snapshot(|snapshot| {
            snapshot.load_diagnostics.iter().any(|error| error.is_error() && error.line == Some(expected_line))
        });
    }
}
