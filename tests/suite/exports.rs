//! The report, the tracks and the workbench's exports.

use std::os::unix::fs::PermissionsExt;

use calamine::{Data, Reader};
use guidewatch::internal::simulate::ScreenKind;

use crate::screen::TuiHarness;
use crate::support::{TestProject, build_small_spec};

const MARKUP: &str = "<script>alert('x')</script>&";
const FORMULA: &str = "=HYPERLINK(1)";

/// Returns a project whose guide ids, replicate name and exclusion reason contain markup and a formula.
fn create_injection_project() -> TestProject {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Tiling));
    project.write_file(
        "counts.tsv",
        project.read_file("counts.tsv").replace("g001", FORMULA).replace("g002", "MARCH1").replace("rep1", MARKUP),
    );
    project.write_file("exclusions.tsv", format!("kind\tname\treason\nguide\tg003\t{MARKUP}\n"));
    project
}

#[test]
fn report_and_results_escape_markup_and_formulas() {
    let project = create_injection_project();
    project.run_command("run");
    project.run_command("report");
    let report = project.read_file("results/report.html");
    for expected in ["&lt;script&gt;", "Volcano", "Locus", "g003", "de Boer", env!("CARGO_PKG_VERSION")] {
        assert!(report.contains(expected), "{expected}");
    }
    for text in [report, project.read_file("results/guidewatch_mqc.json")] {
        assert!(!text.contains("<script") && !text.contains("src="));
    }
    assert_eq!(project.read_table("results/guides.tsv")[0].get_text("guide"), format!("'{FORMULA}"));
}

#[test]
fn workbench_exports_the_filtered_rows_and_overwrites_nothing() {
    let project = create_injection_project();
    let mut workbench = TuiHarness::from_snapshot(&project, project.compute_snapshot(), [200, 30]);
    let get_path = |name: &str| project.get_path(name).to_string_lossy().into_owned();
    workbench.press_keys("3&pos<1000060\r");
    for name in ["saved.tsv", "saved.xlsx", "saved.svg"] {
        assert!(workbench.export_to_file(&get_path(name)).contains("Saved"));
    }
    assert!(workbench.export_to_file(&get_path("saved.tsv")).contains("already exists"));
    assert!(workbench.export_to_file(&get_path("counts.tsv")).contains("is the same file as the input"));
    for name in ["exclusions.xlsx", "Library.xlsx", "counts.txt"] {
        assert!(workbench.export_to_file(&get_path(name)).contains("would be read as an input"), "{name}");
        assert!(!project.get_path(name).exists());
    }
    assert!((2..=3).contains(&project.read_table("saved.tsv").len()));
    let sheet =
        calamine::open_workbook_auto(project.get_path("saved.xlsx")).unwrap().worksheet_range_at(0).unwrap().unwrap();
    assert_eq!([&sheet[(1, 0)], &sheet[(2, 0)]], [&Data::String(FORMULA.into()), &Data::String("MARCH1".into())]);
    assert!(matches!(sheet[(1, 2)], Data::Float(_)));
    assert!(
        project.read_file("saved.svg").contains("&lt;script") && !project.read_file("saved.svg").contains("<script")
    );
}

#[test]
fn export_does_not_recreate_a_moved_project() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut workbench = TuiHarness::from_snapshot(&project, project.compute_snapshot(), [200, 30]);
    workbench.press_keys("3");
    std::fs::rename(&project.root, project.root.with_file_name("moved")).unwrap();
    assert!(workbench.export_to_file(&project.get_path("saved.tsv").to_string_lossy()).contains("moved or deleted"));
    assert!(!project.root.exists());
}

#[test]
fn tracks_are_zero_based_sorted_and_free_of_overlaps() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Tiling));
    project.edit_table("counts.tsv", |rows| {
        (rows[1][3], rows[2][3]) = ("1000000".to_owned(), "1000000".to_owned());
        rows[1..].reverse();
    });
    project.run_command("run");
    let read_intervals = |name: &str| {
        let text = project.read_file(&format!("results/tracks/screen.{name}"));
        text.lines()
            .map(|line| [1, 2].map(|field| line.split('\t').nth(field).unwrap().parse::<f64>().unwrap()))
            .collect::<Vec<_>>()
    };
    let effects = read_intervals("effects.bedGraph");
    assert_eq!((effects.len(), effects[0]), (639, [999_999.0, 1_000_000.0]));
    assert!(effects.array_windows().all(|[previous, next]| previous[1] <= next[0]));
    let region = &project.read_table("results/regions.tsv")[0];
    assert!(read_intervals("regions.bed").contains(&[region.get_number("start") - 1.0, region.get_number("end")]));
    let summit = region.get_number("summit");
    assert!((region.get_number("start")..=region.get_number("end")).contains(&summit));
    assert!(
        project.read_file("results/tracks/screen.regions.bed").contains(&format!("\t.\t{}\t{summit}\n", summit - 1.0))
    );
}

#[test]
fn results_follow_the_umask_and_the_manifest_has_their_checksums() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    assert!(project.run_after_shell_setup("umask 027", "run").status.success());
    for output in project.read_manifest("results")["outputs"].as_array().unwrap() {
        let path = project.get_path("results").join(output["path"].as_str().unwrap());
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        assert_eq!(output["xxh3"], format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&std::fs::read(path).unwrap())));
    }
}
