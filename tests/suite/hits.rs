//! The hit caller on screens with known effects, including noise that its model does not assume.

use guidewatch::internal::model::Sample;
use guidewatch::internal::simulate::{GuideArtifact, ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::hits::outliers::Outlier;
use guidewatch::internal::stats::numeric::random::{self, SeededRng};
use rand::RngExt;
use rand_distr::{Binomial, Gamma, StudentT};

use crate::support::{TestProject, build_noisy_spec, compute_matching_fraction};

/// Returns the recall and the false discovery proportion at FDR 0.05, pooled over `screens`.
fn measure_accuracy(screens: impl IntoIterator<Item = SimulatedScreen>) -> (f64, f64) {
    let (mut active_count, mut hit_count, mut true_hit_count) = (0.0, 0.0, 0.0);
    for screen in screens {
        let project = TestProject::from_screen(&screen, false);
        project.write_file("guidewatch.toml", "[mle.permutation]\nrounds = 1\n");
        let analysis = project.compute_analysis();
        for (call, &effect) in analysis.list_hit_results()[0].calls.targets.iter().zip(&screen.target_effects[0]) {
            let (is_active, is_hit) = (effect != 0.0, call.is_hit(0.05));
            active_count += f64::from(is_active);
            hit_count += f64::from(is_hit);
            true_hit_count += f64::from(is_active && is_hit);
        }
    }
    (true_hit_count / active_count, (hit_count - true_hit_count) / hit_count)
}

/// Simulates a screen, and multiplies each count by `get_factor` of its sample name and its guide index.
fn simulate_scaled(spec: ScreenSpec, get_factor: impl Fn(&str, usize, &mut SeededRng) -> f64) -> SimulatedScreen {
    let (mut rng, mut screen) = (random::create_rng(spec.seed), SimulatedScreen::new(spec));
    for sample in &mut screen.samples {
        let counts =
            sample.counts.iter().enumerate().map(|(guide, count)| count * get_factor(&sample.name, guide, &mut rng));
        *sample = Sample::new(&sample.name, counts.collect::<Vec<_>>());
    }
    screen
}

/// Returns the change in a sample's log count per unit of effect.
fn get_slope(sample_name: &str) -> f64 {
    let slopes = [("_A", -1.4), ("_B", -0.5), ("_C", 0.5), ("_D", 1.4), ("cond", 2.5)];
    slopes.into_iter().find(|(pattern, _)| sample_name.contains(pattern)).map_or(0.0, |(_, slope)| slope)
}

#[test]
fn few_calls_are_false_under_each_kind_of_noise() {
    let draw_guide_effect = |guide: usize| {
        0.05 * random::create_rng(guide).sample::<f64, _>(StudentT::new(2.5).unwrap()).clamp(-30.0, 30.0)
    };
    let cases: [(&str, &dyn Fn(ScreenSpec) -> SimulatedScreen); 13] = [
        ("usual", &SimulatedScreen::new),
        ("one replicate, no controls", &|spec| {
            SimulatedScreen::new(ScreenSpec { replicate_count: 1, control_count: 0, ..spec })
        }),
        ("two guides", &|spec| {
            SimulatedScreen::new(ScreenSpec {
                target_count: 1000,
                guides_per_target: 2,
                off_target_fraction: 0.01,
                ..spec
            })
        }),
        ("target offsets", &|spec| {
            SimulatedScreen::new(ScreenSpec { target_offset_sd: 0.04 * spec.max_effect, ..spec })
        }),
        ("one-sided off-targets", &|spec| {
            SimulatedScreen::new(ScreenSpec { has_one_sided_off_targets: true, off_target_fraction: 0.04, ..spec })
        }),
        ("80% hits, no controls", &|spec| {
            SimulatedScreen::new(ScreenSpec { hit_fraction: 0.8, negative_fraction: 1.0, control_count: 0, ..spec })
        }),
        ("jackpots", &|spec| SimulatedScreen::new(ScreenSpec { jackpot_fraction: 0.03, ..spec })),
        ("one direction", &|spec| SimulatedScreen::new(ScreenSpec { negative_fraction: 1.0, ..spec })),
        ("40% hits", &|spec| SimulatedScreen::new(ScreenSpec { hit_fraction: 0.4, negative_fraction: 1.0, ..spec })),
        ("many guides", &|spec| {
            SimulatedScreen::new(ScreenSpec { target_count: 150, guides_per_target: 30, hit_fraction: 0.3, ..spec })
        }),
        ("heavy tails", &|spec| {
            simulate_scaled(spec, |sample, guide, _| (get_slope(sample) * draw_guide_effect(guide)).exp())
        }),
        ("shifted controls", &|spec| {
            simulate_scaled(spec, |sample, guide, _| if guide >= 2000 { (0.12 * get_slope(sample)).exp() } else { 1.0 })
        }),
        ("unequal replicates", &|spec| {
            simulate_scaled(
                spec,
                |sample, _, rng| {
                    if sample.contains("rep2") { rng.sample(Gamma::new(4.0, 0.1).unwrap()) } else { 1.0 }
                },
            )
        }),
    ];
    for kind in [ScreenKind::Sorting, ScreenKind::Growth] {
        for (name, simulate) in cases {
            let (recall, false_fraction) =
                measure_accuracy((11..17).map(|seed| simulate(build_noisy_spec(kind, seed))));
            println!("{kind:?}, {name}: recall {recall:.2}, false {false_fraction:.3}");
            assert!(false_fraction <= 0.1 && recall > 0.5, "{kind:?}, {name}: {recall} {false_fraction}");
        }
    }
}

#[test]
fn few_calls_are_false_where_one_side_is_shallow() {
    let simulate_subsampled = |seed: u64, prefix: &str| {
        let (mut rng, mut screen) =
            (random::create_rng(seed), SimulatedScreen::new(build_noisy_spec(ScreenKind::Growth, seed)));
        for sample in screen.samples.iter_mut().filter(|sample| sample.name.starts_with(prefix)) {
            let subsample_count = |&count: &f64| rng.sample(Binomial::new(count as u64, 0.015).unwrap()) as f64;
            *sample = Sample::new(&sample.name, sample.counts.iter().map(subsample_count).collect::<Vec<_>>());
        }
        screen
    };
    let simulate_enriched = |seed| {
        SimulatedScreen::new(ScreenSpec {
            max_effect: 10.0,
            negative_fraction: 0.0,
            replicate_count: 1,
            ..build_noisy_spec(ScreenKind::Growth, seed)
        })
    };
    let cases: [(&str, &dyn Fn(u64) -> SimulatedScreen); 3] = [
        ("day 0", &|seed| simulate_subsampled(seed, "day0")),
        ("late", &|seed| simulate_subsampled(seed, "cond")),
        ("dominated by hits", &simulate_enriched),
    ];
    for (name, simulate) in cases {
        let (recall, false_fraction) = measure_accuracy((11..21).map(simulate));
        println!("shallow {name}: recall {recall:.2}, false {false_fraction:.3}");
        assert!(false_fraction <= 0.1 && recall > 0.2, "{name}: {recall} {false_fraction}");
    }
}

#[test]
fn unequal_growth_is_corrected_unless_disabled() {
    let spec = ScreenSpec {
        hit_fraction: 0.2,
        max_effect: 3.0,
        negative_fraction: 1.0,
        replicate_count: 4,
        ..build_noisy_spec(ScreenKind::Growth, 1)
    };
    let mut screen = SimulatedScreen::new(spec);
    for sample in &mut screen.samples[3..] {
        let slower_counts =
            sample.counts.iter().zip(&screen.guide_effects[0]).map(|(count, effect)| count * (-0.4 * effect).exp());
        *sample = Sample::new(&sample.name, slower_counts.collect::<Vec<_>>());
    }
    let project = TestProject::from_screen(&screen, false);
    let run_contrast = |design_rows: [&str; 2], settings: &str| {
        let samples = (1..=4).map(|replicate| format!("cond1_rep{replicate},1,{}\n", design_rows[(replicate - 1) / 2]));
        let columns = if settings.contains("[contrasts]") { "vehicle,drug" } else { "growth,response" };
        project.write_file(
            "design.tsv",
            format!("Samples,baseline,{columns}\nday0,1,0,0\n{}", samples.collect::<String>()),
        );
        project.write_file("guidewatch.toml", settings);
        let output = project.run_command("run");
        let rows = project.read_table("results/hits.tsv");
        (
            rows.iter().filter(|row| row.get_text("contrast") == "response" && row.get_text("hit") == "TRUE").count(),
            output,
        )
    };
    let contrast = "[contrasts]\nresponse = 'drug - vehicle'\n";
    for (design_rows, settings) in [(["1,0", "0,1"], contrast), (["1,0", "1,1"], "")] {
        let (hit_count, output) = run_contrast(design_rows, settings);
        let factor: f64 = output.split("growth factor ").nth(1).unwrap()[..4].parse().unwrap();
        assert!(hit_count < 4 && (factor - 0.6).abs() < 0.03, "{hit_count} {output}");
    }
    let (hit_count, output) = run_contrast(["1,0", "0,1"], &format!("{contrast}[hits]\ncorrect_growth = false\n"));
    assert!(hit_count > 40 && !output.contains("growth factor"), "{hit_count} {output}");
}

#[test]
fn null_screens_seldom_have_a_hit() {
    let has_hit = |&seed: &u64| {
        let kind = if seed.is_multiple_of(2) { ScreenKind::Sorting } else { ScreenKind::Growth };
        let spec =
            ScreenSpec { hit_fraction: 0.0, replicate_count: 1 + seed as usize % 3, ..build_noisy_spec(kind, seed) };
        let (_, false_fraction) = measure_accuracy([SimulatedScreen::new(spec)]);
        false_fraction > 0.0
    };
    let screen_count = (100..300).filter(has_hit).count();
    println!("{screen_count} of 200 null screens have a hit");
    assert!(screen_count <= 20, "{screen_count}");
}

#[test]
fn calls_targets_with_one_guide_and_with_thousands() {
    let spec = build_noisy_spec(ScreenKind::Growth, 1);
    let single_guide =
        ScreenSpec { target_count: 2000, guides_per_target: 1, off_target_fraction: 0.0, ..spec.clone() };
    let (recall, false_fraction) = measure_accuracy([SimulatedScreen::new(single_guide)]);
    assert!(recall > 0.3 && false_fraction < 0.1, "recall {recall}, false {false_fraction}");
    let many_guides = ScreenSpec { target_count: 6, guides_per_target: 5000, hit_fraction: 0.34, ..spec };
    assert_eq!(measure_accuracy([SimulatedScreen::new(many_guides)]), (1.0, 0.0));
}

#[test]
fn strong_hits_are_not_tied_and_their_effects_are_unbiased() {
    let screen = SimulatedScreen::new(ScreenSpec {
        guides_per_target: 40,
        target_count: 1000,
        hit_fraction: 0.05,
        ..ScreenSpec::from_paper()
    });
    let project = TestProject::from_screen(&screen, false);
    project.run_command("run");
    let rows = project.read_table("results/hits.tsv");
    let p_values: Vec<f64> = rows[..45].iter().map(|row| row.get_number("p.value")).collect();
    assert!(p_values[0] > 0.0 && p_values.is_sorted_by(|first, second| first < second), "{p_values:?}");
    for row in &rows[..45] {
        let target = screen.guides.targets.names.find_index(row.get_text("target")).unwrap();
        assert!((row.get_number("effect") - screen.target_effects[0][target]).abs() < 0.04, "{row:?}");
    }
}

#[test]
fn few_regions_miss_every_active_element() {
    let (mut is_true_region, mut is_called_element) = (Vec::new(), Vec::new());
    for seed in 0..20 {
        let screen = SimulatedScreen::new(ScreenSpec {
            target_count: 100,
            guides_per_target: 8,
            hit_fraction: 0.2,
            ..build_noisy_spec(ScreenKind::Tiling, seed)
        });
        let active: Vec<_> = (0..100)
            .filter(|&target| screen.target_effects[0][target] != 0.0)
            .filter_map(|target| screen.get_target_interval(target))
            .collect();
        let project = TestProject::from_screen(&screen, false);
        project.remove_file("elements.bed");
        let called_regions = project.compute_analysis().list_hit_results()[0].calls.regions.clone();
        is_true_region
            .extend(called_regions.iter().map(|region| active.iter().any(|span| span.overlaps_interval(&region.span))));
        is_called_element
            .extend(active.iter().map(|span| called_regions.iter().any(|region| span.overlaps_interval(&region.span))));
    }
    let (false_fraction, recall) = (
        compute_matching_fraction(&is_true_region, |is_real| !is_real),
        compute_matching_fraction(&is_called_element, |&is_called| is_called),
    );
    println!("{} regions: false {false_fraction:.3}, recall {recall:.2}", is_true_region.len());
    assert!(false_fraction <= 0.07 && recall > 0.6);
}

#[test]
fn simulated_artifacts_rank_first_among_outliers() {
    for kind in [ScreenKind::Sorting, ScreenKind::Growth] {
        let screen = SimulatedScreen::new(ScreenSpec {
            target_count: 2000,
            replicate_count: 3,
            jackpot_fraction: 0.01,
            ..build_noisy_spec(kind, 7)
        });
        let mut outliers =
            (*TestProject::from_screen(&screen, false).compute_analysis().list_hit_results()[0].outliers).clone();
        outliers.sort_by(|first, second| second.score.total_cmp(&first.score));
        let is_artifact = |outlier: &Outlier| {
            matches!(screen.artifacts[outlier.guide as usize], Some(GuideArtifact::OffTarget | GuideArtifact::Jackpot))
        };
        let compute_recall = |artifact: GuideArtifact| {
            let guides: Vec<usize> =
                (0..screen.artifacts.len()).filter(|&guide| screen.artifacts[guide] == Some(artifact)).collect();
            compute_matching_fraction(&guides, |&guide| outliers.iter().any(|outlier| outlier.guide as usize == guide))
        };
        let [top_precision, precision, off_target, jackpot] = [
            compute_matching_fraction(&outliers[..100], is_artifact),
            compute_matching_fraction(&outliers, is_artifact),
            compute_recall(GuideArtifact::OffTarget),
            compute_recall(GuideArtifact::Jackpot),
        ];
        println!(
            "{kind:?}: precision {top_precision:.2} in the first 100, {precision:.2} in all {}; recall {off_target:.2} off-target, {jackpot:.2} jackpots",
            outliers.len()
        );
        assert!(top_precision >= 0.9 && off_target > 0.3 && jackpot > 0.7);
    }
}
