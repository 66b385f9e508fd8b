//! Properties that hit calls have in every screen.

use std::collections::BTreeMap;

use guidewatch::internal::model::Sample;
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::numeric::random;
use proptest::prelude::*;
use proptest::sample::select;
use rand::seq::SliceRandom;

use crate::support::{TableRow, TestProject, build_noisy_spec, build_proptest_config};

const KINDS: &[ScreenKind] = &[ScreenKind::Sorting, ScreenKind::Growth];

fn create_project(screen: &SimulatedScreen) -> TestProject {
    let project = TestProject::from_screen(screen, false);
    project.write_file("guidewatch.toml", "[mle.permutation]\nrounds = 1\n");
    project
}

fn read_hits(project: &TestProject) -> BTreeMap<String, TableRow> {
    project.run_command("run");
    project.read_table("results/hits.tsv").into_iter().map(|row| (row.get_text("target").to_owned(), row)).collect()
}

fn build_null_spec(kind: ScreenKind, seed: u64) -> ScreenSpec {
    ScreenSpec { target_count: 300, control_count: 100, hit_fraction: 0.0, ..build_noisy_spec(kind, seed) }
}

proptest! {
    #![proptest_config(build_proptest_config(6))]

    #[test]
    fn stronger_effect_never_gets_a_larger_p_value(kind in select(KINDS), seed in 0..1000_u64, sign in select(&[-1.0, 1.0][..])) {
        let mut p_values = Vec::new();
        for strength in [0.4, 0.8, 1.6, 3.2, 6.4_f64] {
            let mut screen = SimulatedScreen::new(build_null_spec(kind, seed));
            for sample in &mut screen.samples {
                let slopes = [("_A", -0.5), ("_B", -0.2), ("_C", 0.2), ("_D", 0.5), ("cond", 1.0)];
                let slope = slopes.iter().find(|(part, _)| sample.name.contains(part)).map_or(0.0, |entry| entry.1);
                let mut counts = sample.counts.to_vec();
                for count in &mut counts[..4] {
                    *count = (*count * (sign * strength * slope).exp()).round();
                }
                *sample = Sample::new(&sample.name, counts);
            }
            p_values.push(create_project(&screen).compute_analysis().list_hit_results()[0].calls.targets[0].get_p_value());
        }
        prop_assert!(p_values.is_sorted_by(|weaker, stronger| weaker >= stronger) && p_values[4] < 1e-6, "{p_values:?}");
    }

    #[test]
    fn calls_do_not_depend_on_row_order(kind in select(KINDS), seed in 0..1000_u64) {
        let project = create_project(&SimulatedScreen::new(ScreenSpec { target_count: 200, ..build_noisy_spec(kind, seed) }));
        let expected = read_hits(&project);
        project.edit_table("counts.tsv", |rows| rows[1..].shuffle(&mut random::create_rng(seed)));
        for (target, row) in read_hits(&project) {
            for column in ["effect", "se", "p.value", "FDR"] {
                let ratio = row.get_number(column) / expected[&target].get_number(column);
                prop_assert!((ratio - 1.0).abs() < 1e-3, "{column}: {row:?} {:?}", expected[&target]);
            }
        }
    }

    #[test]
    fn columns_of_a_call_agree(kind in select(KINDS), seed in 0..1000_u64) {
        let project = create_project(&SimulatedScreen::new(ScreenSpec { target_count: 200, jackpot_fraction: 0.01, ..build_noisy_spec(kind, seed) }));
        for row in read_hits(&project).values() {
            let effect = row.get_number("effect");
            prop_assert_eq!(effect.abs() > 1.959_964 * row.get_number("se"), row.get_number("p.value") < 0.05, "{:?}", row);
            prop_assert!(row.get_number("FDR") >= row.get_number("p.value"), "{row:?}");
            prop_assert!(row.get_number("supporting_guides") <= row.get_number("guides"), "{row:?}");
            prop_assert_eq!(row.0.keys().filter(|column| column.starts_with("effect.")).count(), 2);
            prop_assert!(kind != ScreenKind::Growth || (row.get_number("log2FC") * 2.0_f64.ln() - effect).abs() < 1e-5);
        }
        let mut effects_by_guide: BTreeMap<String, (Vec<f64>, f64)> = BTreeMap::new();
        for row in project.read_table("results/guide_effects.tsv").iter().filter(|row| row.get_number("effect").is_finite()) {
            let (replicates, pooled) = effects_by_guide.entry(row.get_text("guide").to_owned()).or_default();
            if row.get_text("replicate") == "pooled" { *pooled = row.get_number("effect") } else { replicates.push(row.get_number("effect")) }
        }
        for (replicates, pooled) in effects_by_guide.values() {
            let is_bracketed = replicates.iter().any(|effect| *effect <= pooled + 1e-5) && replicates.iter().any(|effect| *effect >= pooled - 1e-5);
            prop_assert!(is_bracketed, "{pooled} {replicates:?}");
        }
    }
}

#[test]
fn null_screens_seldom_have_a_hit_at_any_depth() {
    let mut hit_counts = Vec::new();
    for (seed, reads) in (1..).zip([0.05, 0.15, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 100.0, 3000.0]) {
        for &kind in KINDS {
            let screen = SimulatedScreen::new(ScreenSpec {
                target_count: 1000,
                reads_per_guide: Some(reads),
                ..build_null_spec(kind, seed)
            });
            let analysis = create_project(&screen).compute_analysis();
            hit_counts
                .push(analysis.list_hit_results()[0].calls.targets.iter().filter(|call| call.is_hit(0.05)).count());
        }
    }
    assert!(hit_counts.iter().sum::<usize>() <= 3, "{hit_counts:?}");
}

#[test]
fn sublibraries_at_different_depths_give_the_same_hits() {
    let project = create_project(&SimulatedScreen::new(ScreenSpec {
        control_count: 0,
        ..build_noisy_spec(ScreenKind::Growth, 3)
    }));
    let count_hits =
        |rows: BTreeMap<String, TableRow>| rows.values().filter(|row| row.get_text("hit") == "TRUE").count();
    let expected_count = count_hits(read_hits(&project));
    project.edit_table("counts.tsv", |rows| {
        for (index, row) in rows[1..].iter_mut().enumerate() {
            let is_deep = index / 4 % 3 == 0;
            let count: f64 = row.last().unwrap().parse().unwrap();
            *row.last_mut().unwrap() = (count * if is_deep { 3.0 } else { 1.0 }).to_string();
            row.push(if is_deep { "deep" } else { "shallow" }.to_owned());
        }
        rows[0].push("sublibrary".to_owned());
    });
    assert!(count_hits(read_hits(&project)).abs_diff(expected_count) <= 3 && expected_count > 30);
}

#[test]
fn exclusion_marks_only_the_call_that_it_made() {
    let mut screen =
        SimulatedScreen::new(ScreenSpec { off_target_fraction: 0.0, ..build_null_spec(ScreenKind::Growth, 5) });
    for sample in &mut screen.samples[1..] {
        let mut counts = sample.counts.to_vec();
        for (count, factor) in counts.iter_mut().zip([0.2, 0.2, 5.0, 5.0]) {
            *count = (*count * factor).round();
        }
        *sample = Sample::new(&sample.name, counts);
    }
    let project = create_project(&screen);
    project.write_file("exclusions.tsv", "kind\tname\nguide\tg0003\nguide\tg0004\n");
    let rows = read_hits(&project);
    let marked: Vec<&String> =
        rows.iter().filter(|(_, row)| row.get_text("by_exclusion") == "TRUE").map(|entry| entry.0).collect();
    assert_eq!(marked, ["GENE001"]);
}
