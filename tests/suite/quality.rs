//! Quality control verdicts on normal runs, and on runs with a simulated defect.

use guidewatch::internal::model::Sample;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen, fastq};
use guidewatch::internal::snapshot::ContrastId;
use guidewatch::internal::stats::numeric::random;
use guidewatch::internal::stats::qc::QcStatus;
use rand::RngExt;

use crate::screen::TuiHarness;
use crate::support::{TestProject, build_noisy_spec, build_small_spec};

/// Returns `name: finding` for each sample whose status is at least `min_status`.
pub fn collect_qc_findings(project: &TestProject, min_status: QcStatus) -> Vec<String> {
    let inputs = project.compute_snapshot().inputs.unwrap();
    (inputs.project.samples.iter().zip(&inputs.quality.as_ref().unwrap().samples))
        .filter(|(_, quality)| quality.verdict.status >= min_status)
        .map(|(sample, quality)| format!("{}: {}", sample.name, quality.verdict.finding))
        .collect()
}

#[test]
fn normal_run_has_no_warning_other_than_its_depth() {
    for kind in [ScreenKind::Sorting, ScreenKind::Growth] {
        for depth in [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0] {
            let project = TestProject::from_screen(
                &SimulatedScreen::new(ScreenSpec {
                    reads_per_guide: Some(depth),
                    ..build_noisy_spec(kind, depth as u64)
                }),
                depth < 20.0,
            );
            let mut findings = collect_qc_findings(&project, QcStatus::Warning);
            assert!(depth >= 30.0 || !findings.is_empty(), "{kind:?} at {depth}");
            findings.retain(|finding| depth > 30.0 || !finding.contains("too few reads"));
            assert_eq!(findings, [""; 0], "{kind:?} at {depth}");
        }
    }
}

#[test]
fn strong_selection_does_not_make_a_single_baseline_a_bottleneck() {
    for (hit_fraction, max_effect, negative_fraction) in [(0.3, 4.0, 0.85), (0.05, 7.0, 0.0)] {
        let spec = ScreenSpec {
            hit_fraction,
            max_effect,
            negative_fraction,
            replicate_count: 3,
            ..build_noisy_spec(ScreenKind::Growth, 1)
        };
        assert_eq!(collect_qc_findings(&TestProject::from_spec(spec), QcStatus::Warning), [""; 0]);
    }
}

#[test]
fn detects_a_bottleneck_in_any_role() {
    for (kind, sample) in
        [(ScreenKind::Growth, 0), (ScreenKind::Growth, 1), (ScreenKind::Sorting, 3), (ScreenKind::Sorting, 4)]
    {
        let (mut screen, mut rng) = (SimulatedScreen::new(build_noisy_spec(kind, 2)), random::create_rng(sample));
        let apply_bottleneck =
            |count: &f64| 150.0 * rng.sample::<f64, _>(rand_distr::Poisson::new(count / 150.0 + 1e-9).unwrap());
        screen.samples[sample] = Sample::new(
            &screen.samples[sample].name,
            screen.samples[sample].counts.iter().map(apply_bottleneck).collect::<Vec<_>>(),
        );
        let findings = collect_qc_findings(&TestProject::from_screen(&screen, false), QcStatus::Warning);
        assert!(
            findings.len() == 1 && findings[0].starts_with(&format!("{}: bottleneck", screen.samples[sample].name)),
            "{findings:?}"
        );
    }
}

/// Simulates a screen, exchanges the labels of two samples, and returns the failures.
fn collect_swap_failures(spec: ScreenSpec, first_name: &str, second_name: &str) -> Vec<String> {
    let project = TestProject::from_spec(spec);
    swap_columns(&project, [first_name, second_name]);
    collect_qc_findings(&project, QcStatus::Failure)
}

#[test]
fn identifies_swapped_samples_and_bins() {
    let (growth, sorting) = (
        ScreenSpec { condition_count: 2, replicate_count: 3, ..build_noisy_spec(ScreenKind::Growth, 3) },
        ScreenSpec { target_count: 1000, ..build_noisy_spec(ScreenKind::Sorting, 3) },
    );
    assert_eq!(
        collect_swap_failures(growth, "cond1_rep2", "cond2_rep3"),
        ["cond1_rep2: likely swapped with cond2_rep3", "cond2_rep3: likely swapped with cond1_rep2"]
    );
    assert_eq!(
        collect_swap_failures(build_noisy_spec(ScreenKind::Growth, 3), "day0", "cond1_rep1"),
        ["day0: likely swapped with cond1_rep1", "cond1_rep1: likely swapped with day0"]
    );
    let unreplicated = ScreenSpec { replicate_count: 1, condition_count: 2, ..build_noisy_spec(ScreenKind::Growth, 3) };
    assert_eq!(collect_qc_findings(&TestProject::from_spec(unreplicated.clone()), QcStatus::Warning), [""; 0]);
    assert_eq!(
        collect_swap_failures(unreplicated, "day0", "cond2_rep1"),
        ["day0: likely swapped with cond2_rep1", "cond2_rep1: likely swapped with day0"]
    );
    assert_eq!(
        collect_swap_failures(sorting.clone(), "rep1_D", "rep1_unsorted"),
        ["rep1_D: likely swapped with rep1_unsorted", "rep1_unsorted: likely swapped with rep1_D"]
    );
    assert!(
        collect_swap_failures(sorting.clone(), "rep2_A", "rep2_D")
            .contains(&"rep2_A: bins A and D are likely swapped in rep2 or rep1".to_owned())
    );
    assert_eq!(
        collect_swap_failures(ScreenSpec { replicate_count: 3, ..sorting }, "rep2_A", "rep2_D"),
        ["A", "D"].map(|bin| format!("rep2_{bin}: bins A and D are likely swapped in rep2"))
    );
}

#[test]
fn empty_and_truncated_files_and_the_wrong_library_fail() {
    let project = TestProject::from_screen(
        &SimulatedScreen::new(ScreenSpec { replicate_count: 3, ..build_small_spec(ScreenKind::Growth) }),
        true,
    );
    let truncated_path = "fastq/cond1_rep2_S3_L001_R1_001.fastq.gz";
    project.write_file("fastq/cond1_rep1_S2_L001_R1_001.fastq.gz", "");
    project.write_file(truncated_path, &std::fs::read(project.get_path(truncated_path)).unwrap()[..100_000]);
    assert_eq!(
        collect_qc_findings(&project, QcStatus::Warning),
        [
            "cond1_rep1: empty: it has no reads".to_owned(),
            format!("cond1_rep2: truncated or damaged file: {truncated_path}")
        ]
    );
    project.assert_command_fails("run", 1, &[truncated_path, "the file is truncated"]);
    assert_eq!(project.read_manifest("results")["provisional"], true);
    let foreign_sequences = fastq::generate_sequences(1000, 99);
    project.edit_table("library.tsv", |rows| {
        for (row, sequence) in rows[1..].iter_mut().zip(foreign_sequences.iter()) {
            sequence.clone_into(&mut row[2]);
        }
    });
    assert_eq!(collect_qc_findings(&project, QcStatus::Failure)[0], "day0: likely the wrong library: 0% mapped");
}

/// Returns a growth project with two replicates, of which `cond1_rep2` is a resequenced copy of the baseline.
fn create_contaminated_project() -> TestProject {
    let mut screen = SimulatedScreen::new(ScreenSpec { hit_fraction: 0.3, ..build_noisy_spec(ScreenKind::Growth, 4) });
    let mut rng = random::create_rng("baseline DNA");
    let resample = |count: &f64| rng.sample::<f64, _>(rand_distr::Poisson::new(count + 1e-9).unwrap());
    screen.samples[2] = Sample::new("cond1_rep2", screen.samples[0].counts.iter().map(resample).collect::<Vec<_>>());
    TestProject::from_screen(&screen, false)
}

fn swap_columns(project: &TestProject, names: [&str; 2]) {
    project.edit_table("counts.tsv", |rows| {
        let [first, second] = names.map(|name| rows[0].iter().position(|other| other == name).unwrap());
        rows[0].swap(first, second);
    });
}

#[test]
fn failed_sample_is_excluded_until_it_is_kept() {
    let project = create_contaminated_project();
    let output = project.run_command("run");
    assert!(output.contains("FAIL cond1_rep2 (excluded): likely baseline DNA"), "{output}");
    assert_eq!(collect_qc_findings(&project, QcStatus::Warning).len(), 1);
    assert_eq!(project.read_manifest("results")["excluded_by_qc"][0]["name"], "cond1_rep2");
    let qc_rows = project.read_table("results/qc.tsv");
    let flags: Vec<_> = qc_rows.iter().map(|row| [row.get_text("excluded"), row.get_text("excluded_by_qc")]).collect();
    assert_eq!(flags, [["FALSE"; 2], ["FALSE"; 2], ["TRUE"; 2]]);
    let automatic_hits = project.read_file("results/hits.tsv");
    assert!(project.read_table("results/hits.tsv").iter().all(|row| row.get_text("by_exclusion") == "FALSE"));

    // Excluding it explicitly changes nothing, `by_exclusion` included.
    project.write_file("exclusions.tsv", "kind\tname\nsample\tcond1_rep2\n");
    project.run_command("run");
    assert_eq!(project.read_file("results/hits.tsv"), automatic_hits);
    project.remove_file("exclusions.tsv");

    project.write_file("reviews.tsv", "kind\tname\tdecision\nsample\tcond1_rep2\tkeep\nsample\tabsent\tkeep\n");
    let output = project.run_command("run");
    assert!(output.contains("FAIL cond1_rep2 (kept)") && output.contains("is named `absent`"), "{output}");
    assert_ne!(project.read_file("results/hits.tsv"), automatic_hits);
    project.run_command("mle -k counts.tsv -d design.tsv -n ../given");
    let read_betas =
        |path| Vec::from_iter(project.read_table(path).iter().map(|row| row.get_text("cond1|beta").to_owned()));
    assert_eq!(read_betas("../given.gene_summary.txt"), read_betas("results/mle.gene_summary.txt"));
    project.assert_command_fails("report -o reviews.tsv", 1, &["reviews.tsv"]);
}

#[test]
fn keep_key_records_a_review_and_undo_removes_it() {
    let project = create_contaminated_project();
    let mut workbench = TuiHarness::from_snapshot(&project, project.compute_snapshot(), [80, 24]);
    assert!(workbench.press_keys("K").contains("Select a sample"));
    let frame = workbench.press_keys("G");
    assert!(frame.contains("FAIL, excluded") && frame.contains("K keep"), "{frame}");
    assert!(workbench.press_keys("K").contains("Kept cond1_rep2"));
    assert!(
        project.read_file("reviews.tsv").starts_with("kind\tname\tdecision\tnote\ttime\nsample\tcond1_rep2\tkeep\t")
    );
    assert!(workbench.press_keys("u").contains("No longer keeping cond1_rep2"));
    assert_eq!(project.read_file("reviews.tsv"), "kind\tname\tdecision\tnote\ttime\n");
}

#[test]
fn contrast_without_its_baseline_has_no_calls() {
    let project = TestProject::from_spec(build_noisy_spec(ScreenKind::Growth, 3));
    swap_columns(&project, ["day0", "cond1_rep1"]);
    project.assert_command_fails("run", 1, &["no calls for `cond1`", "likely swapped with", "reviews.tsv"]);
    assert!(!project.get_path("results/hits.tsv").exists() && project.get_path("results/qc.tsv").exists());
}

#[test]
fn empty_condition_loses_only_its_contrast() {
    let mut screen = SimulatedScreen::new(ScreenSpec {
        condition_count: 2,
        replicate_count: 1,
        ..build_noisy_spec(ScreenKind::Growth, 3)
    });
    screen.samples[2] = Sample::new("cond2_rep1", vec![0.0; screen.guides.len()]);
    let project = TestProject::from_screen(&screen, false);
    project.assert_command_fails("run", 1, &["no calls for `cond2`", "empty"]);
    assert_eq!(project.compute_analysis().list_contrast_ids(), ["cond1"].map(ContrastId::new));
}

#[test]
fn swap_of_unknown_direction_has_no_calls_until_it_is_resolved() {
    let project = TestProject::from_spec(ScreenSpec { target_count: 1000, ..build_noisy_spec(ScreenKind::Sorting, 3) });
    swap_columns(&project, ["rep2_A", "rep2_D"]);
    project.assert_command_fails("run", 1, &["no calls for `screen`", "likely swapped"]);
    assert!(!project.get_path("results/hits.tsv").exists());
    for (file_name, content) in [
        ("reviews.tsv", "kind\tname\tdecision\nsample\trep1_A\tkeep\nsample\trep1_D\tkeep\n"),
        ("exclusions.tsv", "kind\tname\nsample\trep2_A\nsample\trep2_D\n"),
    ] {
        project.write_file(file_name, content);
        project.run_command("run");
        let qc_rows = project.read_table("results/qc.tsv");
        let excluded =
            qc_rows.iter().filter(|row| row.get_text("excluded") == "TRUE").map(|row| row.get_text("sample"));
        assert_eq!(Vec::from_iter(excluded), ["rep2_A", "rep2_D"], "{file_name}");
        project.remove_file(file_name);
    }
}

#[test]
fn unequal_depths_fail_no_sample() {
    for kind in [ScreenKind::Sorting, ScreenKind::Growth] {
        for seed in 0..6 {
            let mut screen = SimulatedScreen::new(ScreenSpec {
                hit_fraction: 0.1 * (seed % 3) as f64,
                ..build_noisy_spec(kind, seed)
            });
            let mut rng = random::create_rng(seed);
            for sample in &mut screen.samples {
                let fraction = 10_f64.powf(rng.random_range(-3.5..0.0));
                let subsample =
                    |count: &f64| rng.sample(rand_distr::Binomial::new(*count as u64, fraction).unwrap()) as f64;
                *sample = Sample::new(&sample.name, sample.counts.iter().map(subsample).collect::<Vec<_>>());
            }
            assert_eq!(
                collect_qc_findings(&TestProject::from_screen(&screen, false), QcStatus::Failure),
                [""; 0],
                "{kind:?}, seed {seed}"
            );
        }
    }
}
