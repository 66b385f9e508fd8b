//! Checks on published screens, which are not in the repository. `docs/architecture.md` says how to run them.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use guidewatch::internal::model::settings::ColumnSettings;
use guidewatch::internal::snapshot::ContrastId;
use guidewatch::internal::stats::mle::ProfileLikelihood;
use guidewatch::internal::stats::numeric::{random, summary};
use guidewatch::internal::stats::qc::QcStatus;
use guidewatch::internal::view::evaluation;
use rand::seq::SliceRandom;

use crate::support::{TableRow, TestProject, compute_matching_fraction, join_rows};

pub fn get_data_path(name: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("GUIDEWATCH_DATA").expect("GUIDEWATCH_DATA must name the directory of the published screens"),
    )
    .join(name)
}

fn copy_screen(name: &str) -> TestProject {
    TestProject::copy_from(&get_data_path(name))
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn maude_matches_r_except_for_bimodal_guides() {
    assert_eq!(["cd69", "tcell-cd25"].map(|name| crate::maude::compare_with_r(&get_data_path(name))), [10, 0]);
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn il2ra_is_a_top_hit_in_a_screen_with_no_unsorted_sample() {
    let project = copy_screen("tcell-four-bins");
    project.run_command("run");
    let negative = project.read_table("results/hits.tsv").into_iter().filter(|row| row.get_number("effect") < 0.0);
    assert!(negative.take(3).any(|row| row.get_text("target") == "IL2RA"));
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn empty_rare_bins_do_not_give_extreme_effects_in_il2ra() {
    let analysis = copy_screen("il2ra-tiling").compute_analysis();
    let effects: Vec<f64> = analysis.list_hit_results()[0].effects.pooled.iter().collect();
    assert!(compute_matching_fraction(&effects, |&effect| effect < -1.0) <= 0.01);
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn contrast_between_sorts_calls_each_marker_gene() {
    let project = copy_screen("tcell-four-markers");
    project.write_file("guidewatch.toml", "[contrasts]\nspecific = \"CD25 - IL2\"\n");
    let analysis = project.compute_analysis();
    for (gene, expected_sign) in [("IL2RA", -1.0), ("IL2", 1.0)] {
        let target = analysis.get_guides().targets.names.find_index(gene).unwrap();
        let call = analysis.find_hit_result(&ContrastId::new("specific")).unwrap().calls.targets[target];
        assert!(call.is_hit(0.001) && expected_sign * call.effect > 0.3, "{gene}: effect {}", call.effect);
    }
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn betas_match_mageck_or_have_a_higher_likelihood() {
    for name in ["hap1", "leukemia", "a2780"] {
        let project = copy_screen(name);
        let analysis = project.compute_analysis();
        let fit = &analysis.get_mle_result().unwrap().fit;
        let gene_by_name: HashMap<&str, usize> = analysis.get_guides().targets.names.iter().zip(0..).collect();
        let check_gene = |row: &TableRow| {
            let gene = gene_by_name[row.get_text("Gene")];
            let mageck_betas: Vec<f64> = fit
                .estimates
                .iter()
                .map(|estimates| row.get_number(&format!("{}|beta", estimates.estimand.name)))
                .collect();
            let is_close = fit
                .estimates
                .iter()
                .zip(&mageck_betas)
                .all(|(estimates, beta)| (estimates.betas[gene] - beta).abs() < 0.01);
            let profile = ProfileLikelihood::new(&fit.data, fit.genes[gene].to_vec());
            assert!(
                is_close
                    || profile.compute_log_likelihood(&profile.betas) > profile.compute_log_likelihood(&mageck_betas),
                "{row:?}"
            );
            is_close
        };
        assert!(
            compute_matching_fraction(&project.read_table("mageck.gene_summary.txt"), check_gene) >= 0.99,
            "{name}"
        );
    }
    let agreement = crate::mle::measure_seed_agreement(&copy_screen("hap1"));
    println!("two seeds agree on {agreement:.3} of their calls");
    assert!(agreement >= 0.98);
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn copy_number_correction_leaves_no_more_variance_than_mageck() {
    let project = copy_screen("leukemia");
    project.run_command("mle -k counts.csv -d design.txt -n plain --permutation-round 1");
    project.run_command("mle -k counts.csv -d design.txt -n ours --permutation-round 1 --cnv-norm cnv_data.txt");
    // Each program's correction is added to our uncorrected betas, so that only the corrections differ.
    let compute_corrected_sd = |uncorrected_prefix: &str, corrected_prefix: &str| {
        let read_table = |prefix: &str| project.read_table(&format!("{prefix}.gene_summary.txt"));
        let get_beta = |row: &TableRow| row.get_number("HL60_HAEMATOPOIETIC_AND_LYMPHOID_TISSUE|beta");
        let [uncorrected_rows, corrected_rows] = [uncorrected_prefix, corrected_prefix]
            .map(|prefix| join_rows(read_table("plain"), read_table(prefix), &["Gene"]));
        let betas = (uncorrected_rows.iter().zip(&corrected_rows)).map(|((plain, uncorrected), (_, corrected))| {
            get_beta(plain) + get_beta(corrected) - get_beta(uncorrected)
        });
        summary::compute_sd(betas)
    };
    let (actual_sd, mageck_sd) = (compute_corrected_sd("plain", "ours"), compute_corrected_sd("mageck", "mageck.cnv"));
    println!("SD of corrected betas: {actual_sd:.5}, MAGeCK's {mageck_sd:.5}");
    assert!(actual_sd <= mageck_sd);
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn counts_match_mageck() {
    let project = copy_screen("reads-demo");
    project.run_command(
        "count -l library.txt --fastq test1.fastq test2.fastq --sample-label L1,CTRL --mismatches 0 -n ours",
    );
    let [actual, expected] = ["ours.count.txt", "mageck.count.txt"]
        .map(|name| project.read_file(name).lines().map(str::to_owned).collect::<BTreeSet<_>>());
    assert_eq!(actual, expected);
    let project = copy_screen("reads-tkov2");
    assert!(
        project
            .run_command("count -l library.tsv.gz --fastq sample.fastq.gz --mismatches 0 -n ours")
            .contains("1,070 mapped")
    );
    assert!(project.read_file("ours.log").contains("forward at offset 19,"));
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn published_screens_have_no_failing_sample() {
    for name in ["hap1", "cd69", "tcell-cd25"] {
        assert_eq!(crate::quality::collect_qc_findings(&copy_screen(name), QcStatus::Failure), [""; 0]);
    }
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn essential_genes_are_called_and_others_are_not() {
    let project = copy_screen("hap1");
    project.run_command("run");
    let hits = project.read_table("results/hits.tsv");
    let called: BTreeSet<&str> = hits
        .iter()
        .filter(|row| row.get_number("FDR") < 0.05 && row.get_number("effect") < 0.0)
        .map(|row| row.get_text("target"))
        .collect();
    let [essential_count, nonessential_count] = ["CEGv2.txt", "NEGv1.txt"].map(|list| {
        project
            .read_file(list)
            .lines()
            .filter(|line| line.split('\t').next().is_some_and(|gene| called.contains(gene)))
            .count()
    });
    println!("{essential_count} essential and {nonessential_count} non-essential genes called");
    assert!(essential_count >= 615 && nonessential_count <= 8);
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn controls_relabelled_as_genes_are_seldom_called() {
    let count_false_hits = |seed: u32| {
        let project = copy_screen("tcell-cd25");
        project.edit_table("counts.tsv", |rows| {
            let mut controls: Vec<_> = rows.iter_mut().filter(|row| row[2].eq_ignore_ascii_case("true")).collect();
            controls.shuffle(&mut random::create_rng(seed));
            for (index, row) in controls[..240].iter_mut().enumerate() {
                row[1..3].clone_from_slice(&[format!("FAKE{}", index / 4), "FALSE".to_owned()]);
            }
        });
        project.run_command("run");
        let pseudo_genes: Vec<_> = project
            .read_table("results/hits.tsv")
            .into_iter()
            .filter(|row| row.get_text("target").starts_with("FAKE"))
            .collect();
        assert_eq!(pseudo_genes.len(), 60);
        pseudo_genes.iter().filter(|row| row.get_number("FDR") < 0.05).count()
    };
    let total: usize = (0..10).map(count_false_hits).sum();
    println!("{total} of 600 relabelled genes called");
    assert!(total <= 6);
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn cd69_reproduces_the_criteria_of_the_paper() {
    let (analysis, promoter) = (copy_screen("cd69").compute_analysis(), ["chr12:9,912,997-9,913,996".to_owned()]);
    let (is_positive, _) = evaluation::mark_positive_guides(analysis.get_guides(), &promoter);
    let methods = analysis.iter_contrasts().next().unwrap().evaluate_scorings(&is_positive);
    let criteria: Vec<[f64; 3]> = methods
        .iter()
        .map(|(_, actual)| [actual.replicate_correlation, actual.adjacent_auroc, actual.positive_auroc])
        .collect();
    for (actual, expected) in criteria.iter().zip([[0.284, 0.546, 0.783], [0.386, 0.552, 0.806], [0.659, 0.559, 0.855]])
    {
        assert!(actual.iter().zip(expected).all(|(actual, expected)| (actual - expected).abs() < 0.005), "{actual:?}");
    }
    assert!(criteria[3].iter().zip([0.74, 0.565, 0.86]).all(|(actual, minimum)| *actual >= minimum), "{criteria:?}");
    assert!(
        analysis.list_hit_results()[0]
            .calls
            .regions
            .iter()
            .any(|region| region.span.start < 9_913_500 && region.span.end > 9_913_500)
    );
}

#[test]
#[ignore = "needs GUIDEWATCH_DATA"]
fn loads_published_files_unmodified() {
    let create_project = |role: &str, file: &str, settings: &str| {
        let project = TestProject::new();
        project.write_file(
            "guidewatch.toml",
            format!("[files]\n{role} = {:?}\n{settings}", get_data_path("as-saved").join(file)),
        );
        project
    };
    for (file, guides) in [
        ("Human_GeCKOv2_Library_A_09Mar2015.csv", "65,383"),
        ("broadgpp-dolcetto-targets-seta.txt", "57,050"),
        ("Human_TKO_version3_addgene90294.xlsx", "71,090"),
    ] {
        let project = create_project("library", file, "");
        project.write_file("a.fq", "@a\nACGT\n+\nIIII\n");
        assert!(project.run_command("check").contains(&format!("{guides} guides")), "{file}");
    }
    for (file, guides) in [
        ("cd69_grna_counts.txt", 10_650),
        ("tcell_four_markers.count.txt", 5998),
        ("HT29-Brunello_counts.tsv", 77_441),
        // 72 of its 26,001 rows are identical to an earlier row.
        ("count-DLD1-Cont2_P10.13-i.f-excel.csv", 25_929),
    ] {
        let inputs = create_project("counts", file, "").compute_snapshot().inputs.unwrap();
        assert!(
            inputs.project.guides.len() == guides
                && inputs.project.samples.iter().all(|sample| sample.total_count > 1e5),
            "{file}"
        );
    }
    let gates = std::fs::read(get_data_path("as-saved/Swap-seq_TDL_1.csv")).unwrap();
    let bins = guidewatch::internal::project::bins::read_bin_table(
        guidewatch::internal::project::table::FileContent::new("", &gates),
        &ColumnSettings::default(),
    )
    .unwrap();
    assert!(guidewatch::internal::stats::maude::bins::resolve_bounds(&bins.groups[0].bins).unwrap().len() >= 4);
}
