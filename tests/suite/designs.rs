//! Tests the designs that `init` drafts, the sample sheets of other pipelines, and the validation of a design.

use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};

use crate::support::{TestProject, build_small_spec};

fn build_growth_spec() -> ScreenSpec {
    ScreenSpec { replicate_count: 2, condition_count: 2, ..build_small_spec(ScreenKind::Growth) }
}

/// Returns a growth project with no design, after `replacements` in its sample names.
fn create_unconfigured_project(replacements: &[(&str, &str)]) -> TestProject {
    let project = TestProject::from_spec(build_growth_spec());
    project.remove_file("design.tsv");
    project.edit_table("counts.tsv", |rows| {
        for name in &mut rows[0] {
            *name = replacements.iter().fold(name.clone(), |name, (old, new)| name.replace(old, new));
        }
    });
    project
}

fn read_betas(project: &TestProject, condition: &str) -> Vec<f64> {
    project.run_command("run");
    let rows = project.read_table("results/mle.gene_summary.txt");
    rows.iter().map(|row| row.get_number(&format!("{condition}|beta"))).collect()
}

fn assert_betas_equal(actual: &[f64], expected: &[f64]) {
    assert!(!actual.is_empty() && actual.len() == expected.len());
    assert!(actual.iter().zip(expected).all(|(first, second)| (first - second).abs() < 1e-3), "{actual:?}");
}

#[test]
fn init_drafts_the_vehicle_contrast_and_ignores_result_files() {
    let project = create_unconfigured_project(&[("cond1", "T15.DMSO"), ("cond2", "T15.drug")]);
    project.run_command("mle -k counts.tsv --day0-label day0 -n earlier --permutation-round 1");
    std::fs::rename(project.get_path("counts.tsv"), project.get_path("screen.count.txt")).unwrap();
    project.write_file("screen.count_normalized.txt", project.read_file("screen.count.txt"));
    let output = project.run_command("init");
    assert!(output.contains("`screen.count.txt` is the counts file") && !output.contains("Needed"), "{output}");
    project.run_command("run");
    let hits = project.read_table("results/hits.tsv");
    assert!(hits.iter().any(|row| row.get_text("contrast") == "T15_drug_vs_T15_DMSO"));
}

#[test]
fn init_reports_labels_that_the_correlations_contradict() {
    let project =
        create_unconfigured_project(&[("cond1_rep2", "x"), ("cond2_rep2", "cond1_rep2"), ("x", "cond2_rep2")]);
    let output = project.run_command("init");
    assert!(output.contains("labels of `cond1_rep2` and `cond2_rep2`"), "{output}");
}

#[test]
fn jacks_replicate_map_gives_the_betas_of_its_design_matrix() {
    let project = create_unconfigured_project(&[]);
    project.write_file("design.tsv", "Samples baseline drug\ncond1_rep1 1 0\ncond2_rep1 1 1\ncond2_rep2 1 1\n");
    let expected = read_betas(&project, "drug");
    project.remove_file("design.tsv");
    project.write_file("repmap.txt", "Replicate\tSample\ncond1_rep1\tCTRL\ncond2_rep1\tdrug\ncond2_rep2\tdrug\n");
    project.run_command("init");
    assert_betas_equal(&read_betas(&project, "drug"), &expected);
}

#[test]
fn flow_fish_sheet_sums_pcr_replicates() {
    let project = TestProject::new();
    project.write_file("counts.tsv", "guide,gene,s1,s2,s3,s4,s5\na,A,50,60,70,80,1\nb,B,90,80,70,60,0\n");
    project.write_file(
        "SampleSheet.csv",
        "SampleID,Bin,FlowFISHRep,PCRRep\ns1,A,1,1\ns2,A,1,2\ns3,B,1,1\ns4,All,1,1\ns5,Neg,,1\n",
    );
    project.run_command("init");
    assert_eq!(project.read_file("bins.tsv"), "Bin\tbinStartQ\tbinEndQ\nA\t\t\nB\t\t\n");
    project.write_file("bins.tsv", "Bin,binStartQ,binEndQ\nA,0,0.2\nB,0.8,1\n");
    let output = project.run_command("check");
    assert!(output.contains("no fit uses 1 column: `s5`") && !output.contains("summed"), "{output}");
}

#[test]
fn betas_do_not_depend_on_the_order_of_design_rows() {
    let project = TestProject::from_spec(build_growth_spec());
    let expected = read_betas(&project, "cond2");
    project.edit_table("design.tsv", |rows| rows[1..].reverse());
    assert_betas_equal(&read_betas(&project, "cond2"), &expected);
}

#[test]
fn invalid_design_is_rejected_before_counting() {
    let screen = SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(20.0), ..build_growth_spec() });
    let project = TestProject::from_screen(&screen, true);
    for (design, expected_fragment) in [
        ("Samples baseline a b\ncond1_rep1 1 1 0\ncond2_rep1 1 0 1\n", "`baseline`, `a`, `b`"),
        ("Samples baseline a b\nday0 1 0 0\ncond1_rep1 1 1 1\ncond2_rep1 1 1 1\n", "`a`, `b`"),
        ("Samples baseline a\nday0 1 0\nabsent 1 1\n", "`absent`"),
    ] {
        project.write_file("design.tsv", design);
        project.assert_command_fails("run", 1, &[expected_fragment]);
        let cache_entry_count = project.get_path(".guidewatch/reads").read_dir().map_or(0, Iterator::count);
        assert_eq!(cache_entry_count, 0, "{design}");
    }
    project.write_file("design.tsv", "Samples baseline a\nday0 1 0\ncond1_rep1 1 1\n");
    project.run_command("run");
    assert!(project.get_path(".guidewatch/reads").read_dir().unwrap().count() > 0);
}

#[test]
fn repeated_mle_runs_are_identical() {
    let project = TestProject::from_spec(build_growth_spec());
    project.run_command("mle -k counts.tsv -d design.tsv -n first");
    project.run_command("mle -k counts.tsv -d design.tsv -n second");
    assert_eq!(project.read_file("first.gene_summary.txt"), project.read_file("second.gene_summary.txt"));
}

#[test]
fn held_out_controls_measure_calibration() {
    let analysis = TestProject::from_spec(build_small_spec(ScreenKind::Growth)).compute_analysis();
    let calibration = analysis.iter_contrasts().next().unwrap().measure_calibration().unwrap();
    assert!((1..80).contains(&calibration.control_count) && !calibration.p_values.is_empty());
    assert!(calibration.hit_fraction <= analysis.get_fdr_threshold(), "{calibration:?}");
}
