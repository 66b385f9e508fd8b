//! The MAUDE paper's simulations, its bin designs and its criteria.

use guidewatch::internal::model::GenomicInterval;
use guidewatch::internal::simulate::design::{self, LayoutEvaluation};
use guidewatch::internal::simulate::{EffectModel, ScreenKind, ScreenSpec};
use guidewatch::internal::stats::evaluate;
use guidewatch::internal::stats::numeric::random;
use rand::RngExt;

use crate::support::{TestProject, build_small_spec, compute_matching_fraction, get_repository_path};

#[test]
fn paper_simulations_recover_the_active_elements() {
    for effect_model in [EffectModel::Mean, EffectModel::Proportion] {
        let evaluation = LayoutEvaluation::new(&ScreenSpec { effect_model, ..ScreenSpec::from_paper() }, 10);
        let [true_count, false_count, correlation] =
            [evaluation.true_positives, evaluation.false_positives, evaluation.correlation]
                .map(|estimate| estimate.mean);
        println!("{effect_model:?}: {true_count} true and {false_count} false positives, r = {correlation:.4}");
        assert!(true_count >= 95.0 && false_count <= 2.0 && correlation >= 0.997);
    }
}

#[test]
fn fisher_information_matches_the_paper_and_the_simulated_error() {
    let compute_information = |widths: &[f64]| design::compute_fisher_information(&design::build_mirrored_bins(widths));
    assert!(
        (compute_information(&[0.125; 2]) - 0.879).abs() < 1e-3
            && (compute_information(&[0.25; 2]) - 0.861).abs() < 1e-3
    );
    let [two, four, six] =
        [2, 4, 6].map(|bin_count| design::optimize_layout(&ScreenSpec::from_paper(), bin_count).unwrap());
    assert!((0.24..0.3).contains(&two[0][1]) && compute_information(&[0.25]) > compute_information(&[0.5]));
    let [two, four, six] = [two, four, six].map(|bins| design::compute_fisher_information(&bins));
    assert!(four - two > six - four && six - compute_information(&[0.05, 0.1, 0.2]) < 0.01);
    for widths in [&[0.05][..], &[0.25], &[0.05, 0.1, 0.2]] {
        let spec =
            ScreenSpec { bins: design::build_mirrored_bins(widths), max_effect: 0.1, ..ScreenSpec::from_paper() };
        let (predicted, simulated) = (design::predict_guide_error(&spec), LayoutEvaluation::new(&spec, 10).guide_error);
        assert!(
            (simulated.mean - predicted).abs() < 3.0 * simulated.standard_error,
            "{widths:?}: {predicted} {simulated:?}"
        );
    }
}

#[test]
fn design_reports_ties_and_writes_bins_that_load() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.remove_file("bins.tsv");
    let output = project.run_command("design --bins 4 --elements 100 --runs 3 --write-bins bins.tsv");
    assert!(output.contains(" =1 ") && output.contains("%*") && output.contains("Power of"), "{output}");
    project.run_command("check");
    project.assert_command_fails("design --bins 2 --elements 10 --runs 2 --write-bins bins.tsv", 1, &["bins.tsv"]);
}

#[test]
fn proximity_p_value_is_uniform_for_random_tracks_and_small_for_the_true_one() {
    let analysis = TestProject::from_spec(build_small_spec(ScreenKind::Tiling)).compute_analysis();
    let build_interval = |start: u32| GenomicInterval { chromosome_index: 0, start, end: start + 99 };
    let windows: Vec<GenomicInterval> = [1_002_000, 1_009_000, 1_013_000]
        .into_iter()
        .flat_map(|peak| (0..5).map(move |step| build_interval(peak + 20 * step)))
        .collect();
    let compute_p_value = |features: &[GenomicInterval]| {
        evaluate::test_feature_proximity(&windows, features, analysis.get_guides()).unwrap().p_value
    };
    let mut rng = random::create_rng("tracks");
    let p_values: Vec<f64> = (0..200)
        .map(|_| compute_p_value(&[(); 4].map(|()| build_interval(rng.random_range(1_000_030..1_015_870)))))
        .collect();
    assert!(
        (0.015..0.1).contains(&compute_matching_fraction(&p_values, |&p| p < 0.05))
            && (0.4..0.6).contains(&compute_matching_fraction(&p_values, |&p| p < 0.5))
    );
    assert!(compute_p_value(&[1_002_040, 1_009_040, 1_013_040].map(build_interval)) < 0.01);
}

#[test]
fn documented_commands_reproduce_the_sample_data() {
    let (project, readme) =
        (TestProject::new(), std::fs::read_to_string(get_repository_path("sample_data/README.md")).unwrap());
    let commands: Vec<&str> = readme.lines().filter_map(|line| line.strip_prefix("guidewatch ")).collect();
    assert_eq!(commands.len(), 4);
    for command in commands {
        project.run_command(command);
        let name = command.split(' ').nth(2).unwrap();
        for entry in project.get_path(name).read_dir().unwrap().flatten().filter(|entry| entry.path().is_file()) {
            assert!(
                std::fs::read(entry.path()).unwrap()
                    == std::fs::read(get_repository_path(name).join(entry.file_name())).unwrap(),
                "{entry:?}"
            );
        }
        assert!(
            project
                .run_command(&format!(
                    "run {} --out out",
                    shlex::try_quote(get_repository_path(name).to_str().unwrap()).unwrap()
                ))
                .contains("Hits")
        );
    }
}
