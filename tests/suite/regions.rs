//! Regions of simulated tiling screens.

use guidewatch::internal::model::Sample;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::numeric::normal::Z_95;

use crate::support::{TestProject, build_noisy_spec};

/// Returns a tiling of 1,600 guides, 25 bases apart, in which `get_effect` of a guide index moves reads between the
/// outermost bins.
fn build_tiling(seed: u64, get_effect: impl Fn(usize) -> f64) -> (SimulatedScreen, TestProject) {
    let mut screen = SimulatedScreen::new(ScreenSpec {
        target_count: 50,
        guides_per_target: 8,
        hit_fraction: 0.0,
        ..build_noisy_spec(ScreenKind::Tiling, seed)
    });
    for sample in &mut screen.samples {
        let slope = f64::from(sample.name.ends_with("_D")) - f64::from(sample.name.ends_with("_A"));
        let counts = sample.counts.iter().enumerate().map(|(guide, count)| count * (slope * get_effect(guide)).exp());
        *sample = Sample::new(&sample.name, counts.collect::<Vec<_>>());
    }
    let project = TestProject::from_screen(&screen, false);
    project.remove_file("elements.bed");
    (screen, project)
}

#[test]
fn nearby_enhancers_on_a_shared_flank_are_split_at_their_summits() {
    let get_enhancer_effect =
        |guide: usize, center: usize| (-0.5 * (guide.abs_diff(center) as f64 / 8.0).powi(2)).exp();
    let (screen, project) = build_tiling(1, |guide| {
        1.2 * get_enhancer_effect(guide, 800)
            + get_enhancer_effect(guide, 845)
            + 0.3 * f64::from((770..875).contains(&guide))
    });
    let analysis = project.compute_analysis();
    let regions = &analysis.list_hit_results()[0].calls.regions;
    assert_eq!(regions.len(), 2, "{regions:?}");
    for (region, center) in regions.iter().zip([800, 845]) {
        assert!(
            region.summit.coordinate.abs_diff(screen.guides.positions[center].unwrap().coordinate) < 100,
            "{region:?}"
        );
        assert_eq!(region.call.guide_count as usize, analysis.get_guides().find_in_interval(region.span).len());
        assert!(region.call.effect > Z_95 * region.call.standard_error && region.call.fdr >= region.call.get_p_value());
    }
}

#[test]
fn null_tilings_seldom_give_a_region() {
    let has_region =
        |&seed: &u64| !build_tiling(seed, |_| 0.0).1.compute_analysis().list_hit_results()[0].calls.regions.is_empty();
    let called_count = (0..100).filter(has_region).count();
    println!("{called_count} of 100 null tilings give a region");
    assert!(called_count <= 8, "{called_count}");
}

#[test]
fn only_the_region_that_an_exclusion_uncovers_is_marked() {
    let is_opposed = |guide: usize| (400..416).contains(&guide) && guide % 2 == 1;
    let (screen, project) = build_tiling(2, |guide| match guide {
        _ if is_opposed(guide) => -1.0,
        400..417 | 1200..1216 => 1.0,
        _ => 0.0,
    });
    let rows: String = (0..1600)
        .filter(|&guide| is_opposed(guide))
        .map(|guide| format!("guide\t{}\ttest\n", &screen.guides.ids[guide]))
        .collect::<Vec<_>>()
        .concat();
    project.write_file("exclusions.tsv", format!("kind\tname\treason\n{rows}"));
    let analysis = project.compute_analysis();
    let result = &analysis.list_hit_results()[0];
    let marks: Vec<bool> = result.calls.regions.iter().map(|region| result.is_region_by_exclusion(region)).collect();
    assert_eq!(marks, [true, false]);
}
