//! MAGeCK-MLE on screens with known effects, and its design inputs.

use std::fmt::Write;

use guidewatch::internal::simulate::{GuideArtifact, ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::numeric::summary;

use crate::support::{TestProject, build_noisy_spec, build_small_spec, compute_matching_fraction};

#[test]
fn all_design_formats_give_the_same_betas() {
    let spec = ScreenSpec { replicate_count: 1, condition_count: 2, ..build_small_spec(ScreenKind::Growth) };
    let project = TestProject::from_spec(spec);
    let fit_betas = |flags: &str, column: &str| -> Vec<String> {
        project.run_command(&format!("mle -k counts.tsv -n actual --permutation-round 1 {flags}"));
        let rows = project.read_table("actual.gene_summary.txt");
        rows.iter().map(|row| format!("{:.3}", row.get_number(&format!("{column}|beta")))).collect()
    };
    let expected = fit_betas("-d design.tsv", "cond2");
    assert_eq!(fit_betas("-d '1,0,0;1,1,0;1,0,1'", "beta_2"), expected);
    assert_eq!(fit_betas("-d '1,0,1;1,0,0;1,1,0' -i cond2_rep1,day0,cond1_rep1 -b base,x,y", "y"), expected);
    assert_eq!(fit_betas("--day0-label day0", "cond2_rep1"), expected);

    project.remove_file("design.tsv");
    project.write_file("samples.tsv", "sample\tcondition\ncond1_rep1\tvehicle\ncond2_rep1\tdrug\nday0\tDay 0\n");
    project.write_file("guidewatch.toml", "[contrasts]\nresponse = 'drug - vehicle'\n");
    project.run_command("run");
    for (row, expected) in project.read_table("results/mle.gene_summary.txt").iter().zip(expected) {
        let [response, drug, vehicle] = ["response|beta", "drug|beta", "vehicle|beta"].map(|name| row.get_number(name));
        assert_eq!(format!("{drug:.3}"), expected);
        assert!((response - (drug - vehicle)).abs() < 1e-5, "{row:?}");
        assert!(row.get_number("response|wald-p-value") > 0.0, "{row:?}");
    }
    assert!(project.read_table("results/hits.tsv").iter().any(|row| row.get_text("contrast") == "response"));
}

#[test]
fn rejects_linearly_dependent_design_and_fits_the_corrected_one() {
    let project = TestProject::new();
    let mut counts = "sgRNA\tGene\tA1\tA2\tB1\tB2\ns0\tg1\t100\t110\t900\t950\ns1\tg1\t80\t90\t850\t800\n".to_owned();
    for guide in 2..8 {
        let (gene, count) = (guide / 2 + 1, 90 + 5 * guide);
        writeln!(counts, "s{guide}\tg{gene}\t{count}\t{count}\t{count}\t{count}").unwrap();
    }
    project.write_file("counts.tsv", counts);
    project.write_file("design.tsv", "Samples  d0 d1 d2\nA1  1 1 0\nA2  1 1 0\nB1  1 0 1\nB2  1 0 1\n");
    project.assert_command_fails("run", 1, &["design.tsv", "`d0`, `d1`, `d2`"]);
    project.write_file("design.tsv", "Samples  d0 d2\nA1  1 0\nA2  1 0\nB1  1 1\nB2  1 1\n");
    project.run_command("run");
    assert!(project.read_table("results/mle.gene_summary.txt")[0].get_number("d2|beta") > 2.0);
    project.write_file("design.tsv", "Samples  d0 d2\nA1  1 0\nB3  1 1\n");
    project.assert_command_fails("check", 1, &["design.tsv, line 3", "`B3`"]);
}

#[test]
fn wald_and_permutation_tests_are_calibrated_on_a_null_screen() {
    let spec = ScreenSpec {
        target_count: 2000,
        hit_fraction: 0.0,
        off_target_fraction: 0.0,
        ..build_noisy_spec(ScreenKind::Growth, 3)
    };
    let analysis = TestProject::from_spec(spec).compute_analysis();
    let result = analysis.get_mle_result().unwrap();
    for p_values in [&result.fit.estimates[0].wald_p, &result.permutations.as_ref().unwrap()[0].p_values] {
        let rejection_rate = compute_matching_fraction(p_values, |&p_value| p_value < 0.05);
        assert!((0.03..0.07).contains(&rejection_rate), "{rejection_rate}");
    }
}

/// Returns the Jaccard index of the permutation test's hits under two seeds.
pub fn measure_seed_agreement(project: &TestProject) -> f64 {
    let [first_rates, second_rates] = [1, 2].map(|seed| {
        project.write_file("guidewatch.toml", format!("[mle.permutation]\nseed = {seed}\n"));
        project.compute_analysis().get_mle_result().unwrap().permutations.as_ref().unwrap()[0].fdr.clone()
    });
    assert_ne!(first_rates, second_rates);
    let hits: Vec<_> =
        first_rates.into_iter().zip(second_rates).filter(|(first, second)| first.min(*second) < 0.05).collect();
    compute_matching_fraction(&hits, |(first, second)| first.max(*second) < 0.05)
}

#[test]
fn permutation_hits_agree_between_seeds() {
    let project = TestProject::from_spec(ScreenSpec { target_count: 3000, ..build_noisy_spec(ScreenKind::Growth, 4) });
    assert!(measure_seed_agreement(&project) >= 0.98);
}

#[test]
fn efficiency_separates_inactive_from_active_guides() {
    let screen = SimulatedScreen::new(ScreenSpec { hit_fraction: 0.3, ..build_noisy_spec(ScreenKind::Growth, 5) });
    let project = TestProject::from_screen(&screen, false);
    project.run_command("mle -k counts.tsv -d design.tsv -n actual --update-efficiency --permutation-round 1");
    let rows = project.read_table("actual.sgrna_summary.txt");
    let has_strong_target = |guide: usize| {
        let target = screen.guides.targets.target_index_by_guide[guide];
        target.is_some_and(|target| screen.target_effects[0][target as usize].abs() > 0.5)
    };
    let [active, inactive] = [None, Some(GuideArtifact::Inactive)].map(|artifact| {
        let guides = (0..rows.len()).filter(|&guide| has_strong_target(guide) && screen.artifacts[guide] == artifact);
        guides.map(|guide| rows[guide].get_number("eff")).collect::<Vec<_>>()
    });
    assert!(summary::compute_auroc(active, inactive) > 0.95);
}

#[test]
fn outlier_guide_is_removed_and_gene_without_reads_has_no_beta() {
    let project = TestProject::from_spec(ScreenSpec { hit_fraction: 0.0, ..build_small_spec(ScreenKind::Growth) });
    project.edit_table("counts.tsv", |rows| {
        rows[1][3..].fill("90000".to_owned());
        for row in &mut rows[5..9] {
            row[2..].fill("0".to_owned());
        }
    });
    let [default_betas, robust_betas] = ["", "--remove-outliers"].map(|flags| {
        assert!(project.run_command(&format!("mle -k counts.tsv -d design.tsv -n actual {flags}")).contains("no data"));
        project.read_table("actual.gene_summary.txt").iter().map(|row| row.get_number("cond1|beta")).collect::<Vec<_>>()
    });
    assert!(default_betas[0] > 0.3 && default_betas[1].is_nan(), "{default_betas:?}");
    assert!(robust_betas[0].abs() < 0.3, "{robust_betas:?}");
    assert!(project.read_file("actual.log").contains("removed as an outlier: g001"));
    assert!(project.compute_analysis().list_hit_results()[0].calls.targets[1].fdr.is_nan());
}

#[test]
fn copy_number_corrects_betas_and_calls() {
    const AMPLIFIED_GENE_COUNT: usize = 50;
    let spec = ScreenSpec { hit_fraction: 0.0, off_target_fraction: 0.0, ..build_noisy_spec(ScreenKind::Growth, 6) };
    let project = TestProject::from_spec(spec.clone());
    project.edit_table("counts.tsv", |rows| {
        for count in rows[1..=AMPLIFIED_GENE_COUNT * spec.guides_per_target].iter_mut().flat_map(|row| &mut row[3..]) {
            *count = (count.parse::<u32>().unwrap() / 3).to_string();
        }
    });
    let measure_hits_and_beta = || {
        let analysis = project.compute_analysis();
        let hit_count = analysis.list_hit_results()[0].calls.targets.iter().filter(|call| call.is_hit(0.05)).count();
        let betas = &analysis.get_mle_result().unwrap().fit.estimates[0].betas[..AMPLIFIED_GENE_COUNT];
        (hit_count, summary::compute_mean(betas.iter().copied()))
    };
    let (hit_count, mean_beta) = measure_hits_and_beta();
    assert!(hit_count >= 45 && mean_beta < -0.9, "uncorrected: {hit_count} hits, mean beta {mean_beta}");

    let mut copy_numbers = "SYMBOL\tcond1\n".to_owned();
    for gene in 1..=spec.target_count {
        writeln!(copy_numbers, "GENE{gene:03}\t{}", if gene <= AMPLIFIED_GENE_COUNT { 2 } else { 0 }).unwrap();
    }
    project.write_file("cnv.tsv", copy_numbers);
    let (hit_count, mean_beta) = measure_hits_and_beta();
    assert!(hit_count <= 2 && mean_beta.abs() < 0.1, "corrected: {hit_count} hits, mean beta {mean_beta}");
}

#[test]
fn rejects_unsupported_flags_and_control_lists_without_a_match() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    project.assert_command_fails("mle -k counts.tsv -d design.tsv --bayes", 2, &["--bayes"]);
    project.assert_command_fails("mle -k counts.tsv -d design.tsv --no-such-flag", 2, &["--no-such-flag"]);
    project.write_file("none.txt", "nothing\n");
    let command = "mle -k counts.tsv -d design.tsv --control-gene none.txt";
    project.assert_command_fails(command, 1, &["none.txt", "matches no guide"]);
}
