//! The live engine reruns only the stages whose inputs changed, and its results equal those of an uncached run.

use std::io::Write;

use guidewatch::internal::engine::LiveOptions;
use guidewatch::internal::simulate::ScreenKind;
use guidewatch::internal::snapshot::Snapshot;
use proptest::prelude::*;

use crate::support::{
    EngineHarness, TestProject, build_proptest_config, build_small_spec, save_without_inputs, wait_until,
};

fn start_project(kind: ScreenKind, options: LiveOptions) -> (TestProject, EngineHarness) {
    let project = TestProject::from_spec(build_small_spec(kind));
    let mut engine = EngineHarness::start_engine(&project, options);
    engine.wait_for_stage_runs();
    (project, engine)
}

fn filter_guide_fits(stages: Vec<String>) -> Vec<String> {
    stages.into_iter().filter(|stage| stage.starts_with("fit ") || stage.starts_with("guide effects")).collect()
}

#[test]
fn change_reruns_only_dependent_stages() {
    let (project, mut engine) = start_project(ScreenKind::Tiling, LiveOptions::default());
    project.edit_table("counts.tsv", |rows| rows[3][10].push('0'));
    assert_eq!(filter_guide_fits(engine.wait_for_stage_runs()), ["fit guides rep2", "guide effects rep2"]);
    for (file, content, expected_stage) in [
        ("guidewatch.toml", "[maude]\nwindow = 200\n", "test windows rep1"),
        ("elements.bed", "chr1\t1000000\t1002000\tall\n", "test elements rep2"),
        ("exclusions.tsv", "kind\tname\nguide\tg007\n", "call hits screen"),
    ] {
        project.write_file(file, content);
        let stages = engine.wait_for_stage_runs();
        assert!(
            stages.contains(&expected_stage.to_owned()) && filter_guide_fits(stages.clone()).is_empty(),
            "{file}: {stages:?}"
        );
    }
    // Rewriting identical counts runs no stage, so a new track provides the snapshot to wait for.
    project.write_file("counts.tsv", project.read_file("counts.tsv"));
    project.write_file("peaks.bed", "chr1\t5\t10\n");
    assert_eq!(engine.wait_for_stage_runs(), ["read peaks.bed", "join samples"]);
}

#[test]
fn betas_precede_permutations_and_a_new_seed_refits_no_gene() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    let mut engine = EngineHarness::start_engine(&project, LiveOptions::default());
    assert!(
        engine
            .wait_for_snapshot(|snapshot| snapshot.analysis.is_some())
            .analysis
            .as_ref()
            .unwrap()
            .get_mle_result()
            .unwrap()
            .permutations
            .is_none()
    );
    engine.wait_for_snapshot(|snapshot| !snapshot.is_busy);
    // The watcher reloads new tables once more within this time. That load must not evict any stage.
    std::thread::sleep(std::time::Duration::from_secs(3));
    project.write_file("guidewatch.toml", "[mle.permutation]\nseed = 2\n");
    assert_eq!(engine.wait_for_stage_runs(), ["read guidewatch.toml", "join samples", "permute genes"]);
}

#[test]
fn invalid_input_keeps_the_last_result_and_polling_detects_the_fix() {
    let (project, mut engine) =
        start_project(ScreenKind::Sorting, LiveOptions { ignores_events: true, ..LiveOptions::default() });
    let valid_counts = project.read_file("counts.tsv");
    project.edit_table("counts.tsv", |rows| rows[4][3] = "many".to_owned());
    let stale_snapshot = engine.wait_for_snapshot(|snapshot| snapshot.is_stale);
    let error = stale_snapshot.collect_diagnostics().iter().next().unwrap().clone();
    assert_eq!(
        (&*error.code, error.file.as_deref(), error.line),
        ("table::invalid_number", Some("counts.tsv"), Some(5))
    );
    assert!(stale_snapshot.analysis.is_some());
    project.write_file(".counts.swp", valid_counts.replace("g001", "renamed"));
    std::fs::rename(project.get_path(".counts.swp"), project.get_path("counts.tsv")).unwrap();
    engine.wait_for_stage_runs();
    assert!(
        !engine.last_snapshot.is_stale
            && &engine.last_snapshot.analysis.as_ref().unwrap().get_guides().ids[0] == "renamed"
    );
    assert!(
        engine.last_snapshot.collect_diagnostics().iter().any(|diagnostic| diagnostic.code == "engine::guides_removed")
    );
}

#[test]
fn table_is_not_loaded_while_its_writer_has_it_open() {
    let (project, mut engine) = start_project(ScreenKind::Sorting, LiveOptions::default());
    let content = project.read_file("counts.tsv").replace("g001", "renamed");
    let (mut file, split_offset) =
        (std::fs::File::create(project.get_path("counts.tsv")).unwrap(), content.find("g100").unwrap());
    file.write_all(&content.as_bytes()[..split_offset]).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(1500));
    file.write_all(&content.as_bytes()[split_offset..]).unwrap();
    drop(file);
    engine.wait_for_stage_runs();
    assert_eq!(engine.last_snapshot.analysis.as_ref().unwrap().get_guides().len(), 240);
}

#[test]
fn empty_directory_reports_each_missing_input_until_it_appears() {
    let (project, source_project) = (TestProject::new(), TestProject::from_spec(build_small_spec(ScreenKind::Sorting)));
    let mut engine = EngineHarness::start_engine(&project, LiveOptions::default());
    for (expected_code, file) in [("engine::missing_counts", "counts.tsv"), ("engine::missing_design", "bins.tsv")] {
        engine.wait_for_snapshot(|snapshot| {
            snapshot
                .collect_diagnostics()
                .iter()
                .any(|diagnostic| diagnostic.code == expected_code && diagnostic.is_error())
        });
        project.write_file(file, source_project.read_file(file));
    }
    engine.wait_for_snapshot(|snapshot| {
        snapshot.analysis.as_ref().is_some_and(|analysis| !analysis.list_hit_results().is_empty())
    });
}

#[test]
fn watch_saves_each_change_and_a_follower_takes_over_after_a_kill() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Tiling));
    let mut leader = project
        .build_command("run --watch")
        .stdout(std::process::Stdio::null())
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    wait_until("results", || project.get_path("results/run.json").exists());
    let mut follower = EngineHarness::start_engine(&project, LiveOptions::default());
    assert!(follower.wait_for_snapshot(|snapshot| snapshot.analysis.is_some()).is_follower);
    project.remove_file("elements.bed");
    wait_until("the removal of an obsolete output", || !project.get_path("results/elements.tsv").exists());
    project.write_file("guidewatch.toml", "windw = 1");
    follower.wait_for_snapshot(|snapshot| snapshot.is_stale);
    wait_until("a stale manifest", || project.read_manifest("results")["stale"] == true);
    leader.kill().unwrap();
    leader.wait().unwrap();
    project.remove_file("guidewatch.toml");
    follower.wait_for_snapshot(|snapshot| !snapshot.is_follower && !snapshot.is_stale && !snapshot.is_busy);
}

proptest! {
    #![proptest_config(build_proptest_config(6))]

    #[test]
    fn results_after_any_edits_equal_an_uncached_run(
        is_growth: bool,
        edits in prop::collection::vec((0..5, 1..200_usize), 1..7),
    ) {
        let (kind, sample) = if is_growth { (ScreenKind::Growth, "cond1_rep1") } else { (ScreenKind::Tiling, "rep1_B") };
        let (project, mut engine) = start_project(kind, LiveOptions::default());
        for (step, (edit_kind, row_index)) in edits.into_iter().enumerate() {
            let (window, removes_outliers) = (150 + row_index, row_index % 2 == 0);
            match edit_kind {
                0 => project.edit_table("counts.tsv", |rows| rows[row_index].last_mut().unwrap().push('7')),
                1 => project.edit_table("counts.tsv", |rows| _ = rows.remove(row_index)),
                2 => project.write_file(
                    "guidewatch.toml",
                    format!("# {step}\n[maude]\nwindow = {window}\n[mle]\nremove_outliers = {removes_outliers}\n"),
                ),
                3 => project.write_file("exclusions.tsv", format!("kind\tname\treason\nguide\tg{row_index:03}\t{step}\n")),
                _ => project.write_file("exclusions.tsv", format!("kind\tname\treason\nsample\t{sample}\t{step}\n")),
            }
            engine.wait_for_stage_runs();
        }
        save_without_inputs(&project.get_path("../live"), &engine.last_snapshot);
        prop_assert!(project.read_results("../live") == project.run_without_cache());
    }
}

#[test]
fn temporarily_unfittable_design_causes_no_hit_transitions() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    let (mut engine, counts) =
        (EngineHarness::start_engine(&project, LiveOptions::default()), project.read_file("counts.tsv"));
    let has_hit_results =
        |snapshot: &Snapshot| snapshot.analysis.as_ref().map(|analysis| !analysis.list_hit_results().is_empty());
    engine.wait_for_snapshot(|snapshot| has_hit_results(snapshot) == Some(true));
    project.edit_table("counts.tsv", |rows| rows[1..].iter_mut().for_each(|row| row[2] = "0".to_owned()));
    engine.wait_for_snapshot(|snapshot| has_hit_results(snapshot) == Some(false));
    project.write_file("counts.tsv", counts);
    assert!(engine.wait_for_snapshot(|snapshot| has_hit_results(snapshot) == Some(true)).hit_transitions.is_empty());
}
