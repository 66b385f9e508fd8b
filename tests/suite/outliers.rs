//! Which guides are outliers, and in which order.

use guidewatch::internal::model::Sample;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::hits::outliers::{CallChange, Reason};

use crate::support::{TestProject, build_noisy_spec};

/// Multiplies the count of `guide` by `factor` in each sample whose name contains `pattern`.
fn scale_counts(screen: &mut SimulatedScreen, pattern: &str, guide: usize, factor: f64) {
    for sample in screen.samples.iter_mut().filter(|sample| sample.name.contains(pattern)) {
        let mut counts = sample.counts.to_vec();
        counts[guide] *= factor;
        *sample = Sample::new(&sample.name, counts);
    }
}

fn build_clean_screen(kind: ScreenKind) -> SimulatedScreen {
    SimulatedScreen::new(ScreenSpec {
        off_target_fraction: 0.0,
        hit_fraction: 0.0,
        log_abundance_sd: 0.1,
        ..build_noisy_spec(kind, 3)
    })
}

#[test]
fn guides_that_agree_on_a_strong_effect_are_not_outliers_despite_a_poor_fit() {
    let mut screen = build_clean_screen(ScreenKind::Sorting);
    for guide in [0, 1, 2, 3, 40] {
        scale_counts(&mut screen, "_A", guide, 8.0);
    }
    let analysis = TestProject::from_screen(&screen, false).compute_analysis();
    let result = &analysis.list_hit_results()[0];
    assert!(result.calls.targets[0].is_hit(0.05));
    assert!((0..4).all(|guide| result.find_outlier(guide).is_none()) && result.find_outlier(40).is_some());
}

#[test]
fn guide_that_hides_a_hit_outranks_a_more_extreme_one() {
    // The enriched guide hides its target only within a range of `depletion` of the other 3 guides.
    let find_hidden_hit = |depletion: f64| {
        let mut screen = build_clean_screen(ScreenKind::Growth);
        for (guide, factor) in [(0, depletion), (1, depletion), (2, depletion), (3, 10.0), (40, 30.0)] {
            scale_counts(&mut screen, "cond", guide, factor);
        }
        let project = TestProject::from_screen(&screen, false);
        let analysis = project.compute_analysis();
        let is_hidden =
            analysis.list_hit_results()[0].find_outlier(3).unwrap().call_change == Some(CallChange::HidesHit);
        is_hidden.then_some((project, analysis))
    };
    let (project, analysis) =
        [0.7, 0.65, 0.6, 0.55, 0.5, 0.45, 0.4, 0.3, 0.2, 0.1].into_iter().rev().find_map(find_hidden_hit).unwrap();
    let result = &analysis.list_hit_results()[0];
    let [influential, extreme] = [3, 40].map(|guide| result.find_outlier(guide).unwrap());
    assert!(extreme.call_change.is_none() && influential.score > extreme.score);
    project
        .write_file("exclusions.tsv", format!("kind\tname\treason\nguide\t{}\ttest\n", &analysis.get_guides().ids[3]));
    assert!(
        !result.calls.targets[0].is_hit(0.05)
            && project.compute_analysis().list_hit_results()[0].calls.targets[0].is_hit(0.05)
    );
}

#[test]
fn only_baseline_is_not_the_jackpot_of_a_depleted_guide() {
    let mut screen = build_clean_screen(ScreenKind::Growth);
    scale_counts(&mut screen, "rep1", 0, 0.2);
    scale_counts(&mut screen, "rep2", 0, 0.01);
    scale_counts(&mut screen, "rep1", 40, 20.0);
    let analysis = TestProject::from_screen(&screen, false).compute_analysis();
    let get_reason = |guide| &analysis.list_hit_results()[0].find_outlier(guide).unwrap().reason;
    assert!(matches!(get_reason(0), Reason::Siblings(_)), "{:?}", get_reason(0));
    assert!(matches!(get_reason(40), Reason::Jackpot { sample, .. } if sample == "cond1_rep1"));
}
