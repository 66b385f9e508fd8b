//! Tests `init`, usage errors and exit codes.

use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};

use crate::support::{TestProject, build_small_spec};

#[test]
fn init_generates_valid_growth_project_without_overwriting() {
    let project = TestProject::from_screen(
        &SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(20.0), ..build_small_spec(ScreenKind::Growth) }),
        true,
    );
    let design = project.read_file("design.tsv");
    project.remove_file("design.tsv");
    std::fs::rename(project.get_path("library.tsv"), project.get_path("my guides.txt")).unwrap();
    assert!(project.run_command("init").contains("`my guides.txt` is the library file"));
    let collect_lines = |text: &str| text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(collect_lines(&project.read_file("design.tsv")), collect_lines(&design));
    assert!(project.run_command("check").contains("0 errors"));
    let edited_settings = project.read_file("guidewatch.toml") + "# mine\n";
    project.write_file("guidewatch.toml", &edited_settings);
    project.run_command("init");
    assert_eq!(project.read_file("guidewatch.toml"), edited_settings);
}

#[test]
fn init_reports_missing_bin_bounds() {
    let project = TestProject::new();
    project
        .write_file("screen.csv", "id,gene,CD4Low_1.n,CD4High_1.n,CD4Low_2.n,CD4High2.n\na,A,5,6,7,8\nb,B,9,8,7,6\n");
    assert!(project.run_command("init").contains("Needed: each bin's quantiles"));
    project.assert_command_fails("check", 1, &["bins.tsv, line 2"]);
    project.write_file("bins.tsv", "Bin\tbinStartQ\tbinEndQ\nLow\t0\t0.2\nHigh\t0.8\t1\n");
    assert!(project.run_command("run").contains("2 sorts"));
}

#[test]
fn usage_errors_exit_with_2_and_input_errors_with_1() {
    let project = TestProject::new();
    project.assert_command_fails("run --threads 0", 2, &["--threads"]);
    project.assert_command_fails("maude -k a --bins b --window 0", 2, &["window"]);
    project.assert_command_fails("--ascii run", 2, &["after its name"]);
    project.assert_command_fails("run absent", 1, &["absent"]);
    project.assert_command_fails("run", 1, &["neither counts nor reads"]);
    assert!(!project.get_path("absent").exists() && !project.get_path("results").exists());
    assert!(
        project.run_command("completions bash").contains("--permutation-round")
            && project.run_command("man").contains(".TH guidewatch")
    );
}

#[test]
fn capitalized_settings_file_is_never_shadowed() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("Guidewatch.toml", "[hits]\nfdr = 0.2\n");
    project.run_command("init");
    assert!(project.run_command("run").contains("FDR 0.2"));
    project.write_file("guidewatch.toml", "");
    project.assert_command_fails("run", 1, &["`Guidewatch.toml`, `guidewatch.toml`"]);
}
