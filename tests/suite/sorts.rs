//! Sublibraries in sorting screens, and contrasts between sorts.

use std::collections::BTreeSet;
use std::fmt::Write;

use guidewatch::internal::simulate::{ScreenKind, ScreenSpec};
use guidewatch::internal::snapshot::ContrastId;
use guidewatch::internal::stats::numeric::summary;
use guidewatch::internal::view::outliers::describe_outlier;

use crate::screen::TuiHarness;
use crate::support::{TestProject, build_noisy_spec, build_small_spec};

/// Creates a project with screens `first` and `second`, whose true effects are equal, and their `difference`.
/// `assignments` has the screen and the replicate name of each simulated replicate.
fn create_contrast_project(kind: ScreenKind, assignments: &[(&str, &str)]) -> TestProject {
    let project =
        TestProject::from_spec(ScreenSpec { replicate_count: assignments.len() as _, ..build_noisy_spec(kind, 1) });
    let mut sheet = "sample\tscreen\treplicate\tbin\n".to_owned();
    for (number, (screen, replicate)) in (1..).zip(assignments) {
        for bin in ["A", "B", "C", "D", "unsorted"] {
            writeln!(sheet, "rep{number}_{bin}\t{screen}\t{replicate}\t{bin}").unwrap();
        }
    }
    project.write_file("samples.tsv", sheet);
    project.write_file("guidewatch.toml", "[contrasts]\ndifference = \"first - second\"\n");
    project
}

const PAIRED_DONORS: [(&str, &str); 4] = [("first", "D1"), ("first", "D2"), ("second", "D1"), ("second", "D2")];

fn read_hits(project: &TestProject, contrast: &str) -> BTreeSet<String> {
    let rows = project.read_table("results/hits.tsv");
    assert!(rows.iter().any(|row| row.get_text("contrast") == contrast), "hits.tsv has no contrast {contrast}");
    let hits = rows.iter().filter(|row| row.get_text("contrast") == contrast && row.get_number("FDR") < 0.05);
    hits.map(|row| row.get_text("target").to_owned()).collect()
}

#[test]
fn contrast_calls_only_the_targets_that_differ() {
    let project = create_contrast_project(ScreenKind::Sorting, &PAIRED_DONORS);
    project.run_command("run");
    assert!(read_hits(&project, "first").len() > 20);
    assert_eq!(read_hits(&project, "difference"), BTreeSet::new());

    let mut changed_target = String::new();
    project.edit_table("counts.tsv", |rows| {
        let columns = ["rep1_D", "rep2_D"].map(|name| rows[0].iter().position(|header| header == name).unwrap());
        changed_target = rows[1][1].clone();
        for row in rows.iter_mut().filter(|row| row[1] == changed_target) {
            for column in columns {
                row[column] = (4.0 * row[column].parse::<f64>().unwrap()).to_string();
            }
        }
    });
    project.run_command("report");
    assert_eq!(read_hits(&project, "difference"), BTreeSet::from([changed_target]));
    assert!(project.read_file("results/report.html").contains("Hits: difference"));
}

#[test]
fn contrast_reports_a_jackpot_in_one_of_its_sorts() {
    let project = create_contrast_project(ScreenKind::Sorting, &PAIRED_DONORS);
    project.edit_table("counts.tsv", |rows| {
        let column = rows[0].iter().position(|header| header == "rep3_D").unwrap();
        rows[1][column] = (30.0 * rows[1][column].parse::<f64>().unwrap()).to_string();
    });
    let analysis = project.compute_analysis();
    let description =
        describe_outlier(analysis.find_hit_result(&ContrastId::new("difference")).unwrap().find_outlier(0).unwrap());
    assert!(description.starts_with("Jackpot in rep3_D"), "{description}");
}

#[test]
fn contrast_matches_replicates_by_name_and_reports_the_omitted() {
    let assignments = [("first", "D1"), ("first", "D2"), ("first", "D4"), ("second", "D3"), ("second", "D2")];
    let project = create_contrast_project(ScreenKind::Sorting, &assignments);
    assert!(project.run_command("check").contains("omits `first D4`"));
    let analysis = project.compute_analysis();
    let replicates = &analysis.find_hit_result(&ContrastId::new("difference")).unwrap().effects.replicates;
    assert_eq!(replicates.iter().map(|series| series.label.as_str()).collect::<Vec<_>>(), ["D2", "D1/D3"]);
}

#[test]
fn workbench_shows_every_page_of_a_contrast() {
    for kind in [ScreenKind::Sorting, ScreenKind::Tiling] {
        let project = create_contrast_project(kind, &PAIRED_DONORS);
        let mut workbench = TuiHarness::from_snapshot(&project, project.compute_snapshot(), [160, 40]);
        assert!(workbench.press_keys("2:contrast difference\r").contains("c: difference"));
        assert!(workbench.press_keys("3").contains("D2"));
        assert!(workbench.press_keys("\r").contains("second: "));
        assert!(workbench.press_keys("\x1b4").contains("MAUDE tests each screen separately"));
        workbench.press_keys("vvv2vvvv3vv5");
    }
}

#[test]
fn pooled_guide_effects_lie_within_the_range_of_their_replicates() {
    let analysis =
        TestProject::from_spec(ScreenSpec { cells_per_guide: 20.0, ..build_noisy_spec(ScreenKind::Sorting, 1) })
            .compute_analysis();
    let effects = &analysis.list_hit_results()[0].effects;
    for (guide, pooled) in effects.pooled.iter().enumerate().filter(|(_, pooled)| !pooled.is_nan()) {
        let [min, max] = summary::compute_min_max(effects.replicates.iter().map(|series| series.get_value(guide)));
        assert!((min - 1e-6..=max + 1e-6).contains(&pooled), "guide {guide}: {pooled} is outside {min}..{max}");
    }
}

#[test]
fn rejects_contrast_with_unknown_screen() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("guidewatch.toml", "[contrasts]\nresponse = \"screen - missing\"\n");
    for command in ["check", "run"] {
        project.assert_command_fails(command, 1, &["`response`", "names no screen", "`missing`"]);
    }
    project.write_file("guidewatch.toml", "[contrasts]\nresponse = \"drug - screen_2\"\n");
    assert!(project.run_command("check").contains("contrast `response` is skipped"));
}

#[test]
fn reads_sublibrary_column_from_counts_or_library() {
    for (counts, library) in [
        ("guide,gene,Sub-library,s1\na,A,2,5\nb,B,1,6\nc,C,2,7\n", None),
        ("guide,s1\na,5\nb,6\nc,7\n", Some("guide,sublibrary,gene\nb,1,B\nc,2,C\na,2,A\n")),
    ] {
        let project = TestProject::new();
        project.write_file("counts.csv", counts);
        library.inspect(|content| project.write_file("library.csv", content));
        let snapshot = project.compute_snapshot();
        let loaded = &snapshot.inputs.as_ref().unwrap().project;
        assert_eq!(loaded.guides.sublibraries.group_guides(3), [vec![1], vec![0, 2]]);
        assert_eq!(loaded.samples.len(), 1);
        assert!(
            snapshot.collect_diagnostics().iter().any(|diagnostic| diagnostic.message.contains("fewer than 20 guides"))
        );
    }
}
