//! Growth screens with more conditions and samples than are compared exhaustively.

use guidewatch::internal::engine::LiveOptions;
use guidewatch::internal::model::Sample;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::numeric::random;
use guidewatch::internal::stats::qc::QcStatus;
use guidewatch::internal::view::{Tab, build_page};
use rand::RngExt;

use crate::quality::collect_qc_findings;
use crate::support::{EngineHarness, TestProject, build_noisy_spec, build_small_spec};

fn create_project(condition_count: usize) -> TestProject {
    let project = TestProject::from_spec(ScreenSpec { condition_count, ..build_small_spec(ScreenKind::Growth) });
    project.write_file("guidewatch.toml", "[mle.permutation]\nrounds = 1\n");
    project
}

#[test]
fn first_condition_is_published_before_the_fit_with_its_final_hits() {
    let project = create_project(16);
    let mut engine = EngineHarness::start_engine(&project, LiveOptions::default());
    let preview_snapshot = engine.wait_for_snapshot(|snapshot| snapshot.analysis.is_some());
    let preview = preview_snapshot.analysis.as_ref().unwrap();
    assert!(preview_snapshot.is_busy && preview.get_mle_result().is_none());
    assert_eq!(preview.list_hit_results().len(), 1);
    for page in Tab::ALL.into_iter().flat_map(|tab| tab.list_pages(&preview_snapshot)) {
        for contrast in &preview.contrasts[..2] {
            _ = build_page(&preview_snapshot, &page, Some(&contrast.id));
        }
    }

    let analysis = engine.wait_for_snapshot(|snapshot| !snapshot.is_busy).analysis.clone().unwrap();
    assert_eq!(analysis.list_contrast_ids(), preview.list_contrast_ids());
    assert_eq!(analysis.list_hit_results().len(), 16);
    assert_eq!(format!("{:?}", analysis.contrasts[0].hits), format!("{:?}", preview.contrasts[0].hits));

    project.edit_table("counts.tsv", |rows| rows[3][4].push('0'));
    let refitted = engine.wait_for_snapshot(|snapshot| snapshot.analysis.as_ref().unwrap().time != analysis.time);
    assert_eq!(refitted.analysis.as_ref().unwrap().list_hit_results().len(), 16);
}

#[test]
fn swap_and_bottleneck_are_found_among_more_than_100_samples() {
    let spec = ScreenSpec { condition_count: 36, replicate_count: 3, ..build_noisy_spec(ScreenKind::Growth, 7) };
    let (mut screen, mut rng) = (SimulatedScreen::new(spec), random::create_rng("wide bottleneck"));
    let names = [4, 50, 90].map(|index| screen.samples[index].name.clone());
    let [first, second] = [4, 90].map(|index| screen.samples[index].counts.clone());
    (screen.samples[4], screen.samples[90]) = (Sample::new(&names[0], second), Sample::new(&names[2], first));
    let apply_bottleneck =
        |count: &f64| 150.0 * rng.sample::<f64, _>(rand_distr::Poisson::new(count / 150.0 + 1e-9).unwrap());
    screen.samples[50] = Sample::new(&names[1], Vec::from_iter(screen.samples[50].counts.iter().map(apply_bottleneck)));
    let project = TestProject::from_screen(&screen, false);
    project.write_file("guidewatch.toml", "[mle.permutation]\nrounds = 1\n");

    let findings = collect_qc_findings(&project, QcStatus::Warning);
    let flagged_names: Vec<&str> = findings.iter().map(|finding| finding.split_once(':').unwrap().0).collect();
    assert_eq!(flagged_names, names, "{findings:?}");
    assert!(findings[0].contains(&names[2]) && findings[1].contains("bottleneck"), "{findings:?}");
}

#[test]
fn report_lists_every_contrast_and_plots_the_first_24() {
    let project = create_project(26);
    project.run_command("report");
    let report = project.read_file("results/report.html");
    let has_figures: Vec<bool> = report.split(">Hits: ").skip(1).map(|section| section.contains("<svg")).collect();
    assert_eq!(has_figures, [vec![true; 24], vec![false; 2]].concat());
}
