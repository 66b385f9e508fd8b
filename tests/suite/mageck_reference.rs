//! Compares `guidewatch mle` with MAGeCK's outputs in `tests/fixtures/growth`.

use guidewatch::internal::model::settings::Tails;
use guidewatch::internal::stats::numeric::{normal, summary};

use crate::support::{TableRow, TestProject, get_repository_path, join_rows};

const CONDITIONS: [&str; 2] = ["cond1", "cond2"];
const GUIDE_COUNT: f64 = 780.0;
const CONTROL_COUNT: f64 = 30.0;
/// MAGeCK's pseudo-genes per null distribution. Each p-value in the fixtures is a multiple of 2 over this number.
const MAGECK_DRAW_COUNT: f64 = 3020.0;
/// The smallest first batch of our permutation test. Later batches only reduce its error.
const MIN_DRAW_COUNT: f64 = 4096.0;
/// The limit on the difference of two p-values, in Monte Carlo standard errors. Chance exceeds it at a rate of 6e-5.
const MAX_Z_SCORE: f64 = 4.0;

/// Runs `mle` on a copy of the fixtures, with the output prefix `actual`.
fn run_mle(flags: &str) -> TestProject {
    let project = TestProject::copy_from(&get_repository_path("tests/fixtures/growth"));
    project.run_command(&format!("mle -k counts.tsv -d design.tsv -n actual --genes-var 0 {flags}"));
    project
}

/// Returns each row of the `table` of MAGeCK's run `run_name` with ours, after checking that the headers are equal.
fn join_with_mageck(project: &TestProject, run_name: &str, table: &str, key: &str) -> Vec<(TableRow, TableRow)> {
    let [expected_path, actual_path] = [format!("mageck.{run_name}.{table}.txt"), format!("actual.{table}.txt")];
    assert_eq!(project.read_file(&expected_path).lines().next(), project.read_file(&actual_path).lines().next());
    join_rows(project.read_table(&expected_path), project.read_table(&actual_path), &[key])
}

fn get_betas(row: &TableRow) -> [f64; 2] {
    CONDITIONS.map(|condition| row.get_number(&format!("{condition}|beta")))
}

/// MAGeCK draws a pseudo-gene's guides without replacement and we draw with it, so its null distribution is narrower
/// by the finite population correction. Converts our two-sided `p_value` to that null, by the normal approximation.
fn correct_for_finite_pool(p_value: f64, gene_size: f64, pool_size: f64) -> f64 {
    let sd_ratio = ((pool_size - gene_size) / (pool_size - 1.0)).sqrt();
    normal::compute_p_value(normal::compute_quantile(0.5 * p_value) / sd_ratio, Tails::Both)
}

/// Returns the Monte Carlo standard error of the difference of two estimates of the two-sided `p_value`. Each is twice
/// a binomial proportion, with variance `p * (2 - p) / draw_count`.
fn compute_difference_error(p_value: f64) -> f64 {
    (p_value * (2.0 - p_value) * (1.0 / MAGECK_DRAW_COUNT + 1.0 / MIN_DRAW_COUNT)).sqrt()
}

#[test]
fn betas_match_and_p_values_agree_within_monte_carlo_error() {
    for (run_name, flags, pool_size) in [
        ("default", "", GUIDE_COUNT),
        ("norm-total", "--norm-method total", GUIDE_COUNT),
        ("norm-control", "--norm-method control --control-sgrna controls.txt", CONTROL_COUNT),
    ] {
        let project = run_mle(flags);
        assert!(project.read_file("actual.log").contains("Growth screen"));
        for (expected, actual) in join_with_mageck(&project, run_name, "gene_summary", "Gene") {
            for condition in CONDITIONS {
                let get_values =
                    |column| [&expected, &actual].map(|row| row.get_number(&format!("{condition}|{column}")));
                let context = format!("{run_name}, {condition}: {expected:?} {actual:?}");
                let [expected_beta, actual_beta] = get_values("beta");
                assert!((expected_beta - actual_beta).abs() < 1e-4, "{context}");

                let [expected_p, actual_p] = get_values("p-value");
                assert!(actual_p > 0.0, "{context}");
                let corrected_p = correct_for_finite_pool(actual_p, expected.get_number("sgRNA"), pool_size);
                // We count the gene as one more draw, and MAGeCK does not.
                let tolerance =
                    MAX_Z_SCORE * compute_difference_error(expected_p.midpoint(corrected_p)) + 2.0 / MIN_DRAW_COUNT;
                assert!((expected_p - corrected_p).abs() < tolerance, "tolerance {tolerance}, {context}");
            }
        }
    }
}

/// The two programs use different estimators of efficiency, so their results are compared where both are decisive.
#[test]
fn efficiency_update_agrees_with_mageck_on_genes_with_an_effect() {
    let project = run_mle("--update-efficiency --permutation-round 1");
    let guides = join_with_mageck(&project, "update-efficiency", "sgrna_summary", "sgRNA");
    let (mut inactive_guide_count, mut fully_active_gene_count) = (0, 0);
    for (expected, actual) in join_with_mageck(&project, "update-efficiency", "gene_summary", "Gene") {
        if get_betas(&expected).iter().all(|beta| beta.abs() < 0.75) {
            continue;
        }
        let efficiencies: Vec<[f64; 2]> =
            (guides.iter().filter(|(row, _)| row.get_text("Gene") == expected.get_text("Gene")))
                .map(|(expected, actual)| [expected.get_number("eff"), actual.get_number("eff")])
                .collect();
        for [_, actual_efficiency] in efficiencies.iter().filter(|[expected_efficiency, _]| *expected_efficiency < 0.5)
        {
            assert!(*actual_efficiency < 0.1, "{expected:?}: {efficiencies:?}");
            inactive_guide_count += 1;
        }
        if efficiencies.iter().flatten().all(|&efficiency| efficiency > 0.9) {
            let mut beta_pairs = get_betas(&expected).into_iter().zip(get_betas(&actual));
            assert!(beta_pairs.all(|(expected, actual)| (expected - actual).abs() < 0.01), "{expected:?} {actual:?}");
            fully_active_gene_count += 1;
        }
    }
    assert!(
        inactive_guide_count >= 10 && fully_active_gene_count >= 5,
        "{inactive_guide_count}, {fully_active_gene_count}"
    );
}

#[test]
fn efficiency_update_recovers_the_true_betas_as_well_as_mageck() {
    let project = run_mle("--update-efficiency --permutation-round 1");
    let [default_error, mageck_error, actual_error] =
        ["mageck.default", "mageck.update-efficiency", "actual"].map(|prefix| {
            let estimates = project.read_table(&format!("{prefix}.gene_summary.txt"));
            let mut squared_errors = Vec::new();
            for (truth, row) in join_rows(project.read_table("truth.tsv"), estimates, &["Gene"]) {
                let beta_pairs =
                    CONDITIONS.map(|condition| truth.get_number(condition)).into_iter().zip(get_betas(&row));
                squared_errors.extend(beta_pairs.map(|(true_beta, beta)| (true_beta - beta).powi(2)));
            }
            summary::compute_mean(squared_errors).sqrt()
        });
    println!("RMSE: {actual_error:.3}, MAGeCK's {mageck_error:.3}, without the update {default_error:.3}");
    assert!(actual_error < 1.05 * mageck_error && actual_error < 0.95 * default_error);
}
