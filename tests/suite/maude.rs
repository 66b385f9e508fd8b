//! MAUDE, against R's outputs and with each input format.

use std::path::Path;

use guidewatch::internal::simulate::ScreenKind;
use guidewatch::internal::snapshot::ContrastId;
use guidewatch::internal::stats::numeric::summary;

use crate::support::{
    TableRow, TestProject, build_small_spec, compute_matching_fraction, get_repository_path, join_rows,
};

/// Returns whether R's row and ours agree to 0.001 in all `columns`.
fn is_close((expected, actual): &(TableRow, TableRow), columns: &[&str]) -> bool {
    columns.iter().all(|column| (expected.get_number(column) - actual.get_number(column)).abs() < 1e-3)
}

/// Compares a fit of the screen in `directory` with R MAUDE's tables there. Returns the number of guide fits that
/// differ, each of which must have a higher likelihood than R's.
pub fn compare_with_r(directory: &Path) -> usize {
    let project = TestProject::copy_from(directory);
    project.run_command("maude -k counts.tsv --bins bins.tsv --window 200 -n actual");
    let join_tables = |name: &str, keys: &[&str]| {
        let [expected, actual] = ["maude", "actual"].map(|prefix| project.read_table(&format!("{prefix}.{name}.tsv")));
        assert!(name == "guides" || expected.len() == actual.len(), "{name}");
        join_rows(expected, actual, keys)
    };
    let mut differing_guides = join_tables("guides", &["guide", "replicate"]);
    differing_guides.retain(|pair| !is_close(pair, &["mean", "Z"]));
    for (expected, actual) in &differing_guides {
        assert!(actual.get_number("llRatio") > expected.get_number("llRatio"), "{expected:?} {actual:?}");
    }
    for (name, keys) in
        [("elements", &["element", "replicate"][..]), ("windows", &["chr", "start", "end", "replicate"])]
    {
        if !project.get_path(&format!("maude.{name}.tsv")).exists() {
            continue;
        }
        let pairs = join_tables(name, keys);
        let matching_fraction =
            compute_matching_fraction(&pairs, |pair| is_close(pair, &["meanZ", "stoufferZ", "numGuides"]));
        assert!(
            matching_fraction >= if differing_guides.is_empty() { 1.0 } else { 0.99 },
            "{name}: {matching_fraction}"
        );
        for (expected, actual) in pairs.iter().filter(|pair| is_close(pair, &["stoufferZ"])) {
            // R estimates the null SD by resampling the controls.
            let ratio = expected.get_number("significanceZ") / actual.get_number("significanceZ");
            assert!(
                expected.get_number("stoufferZ").abs() <= 0.05 || (ratio - 1.0).abs() < 0.15,
                "{expected:?} {actual:?}"
            );
        }
    }
    differing_guides.len()
}

#[test]
fn reference_screen_matches_r() {
    assert_eq!(compare_with_r(&get_repository_path("tests/fixtures/sort")), 0);
}

/// Returns the Z of every guide in every replicate.
fn compute_z_scores(project: &TestProject) -> Vec<f64> {
    let analysis = project.compute_analysis();
    analysis.get_maude_replicates().iter().flat_map(|replicate| replicate.z_scores.z_scores.clone()).collect()
}

#[test]
fn all_bin_formats_give_the_same_z_scores() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let expected = compute_z_scores(&project);
    for bins in [
        "Bin\tbinStartZ\tbinEndZ\nA\t-Inf\t-0.841621\nB\t-0.841621\t-0.253347\nC\t0.253347\t0.841621\nD\t0.841621\tInf\n",
        "bin,fraction,side,order\nD,0.2,high,4\nA,0.2,low,1\nC,0.2,high,3\nB,0.2,low,2\n",
        "Gate\tCount\tMin\tMax\nA\t2000\t0\t431.01\nB\t2000\t431.01\t776.20\nC\t2000\t1288.33\t2320.12\nD\t2000\t2320.12\t1e9\nTotal\t10000\t0\t1e9\n",
    ] {
        project.write_file("bins.tsv", bins);
        assert!(
            compute_z_scores(&project).iter().zip(&expected).all(|(actual, expected)| (actual - expected).abs() < 1e-3),
            "{bins}"
        );
    }
    project.write_file("bins.tsv", "bin\tfraction\nA\t0.2\nB\t0.2\nC\t0.2\nD\t0.2\n");
    project.assert_command_fails("run", 1, &["bins.tsv", "side"]);
}

#[test]
fn loads_the_stacked_format_of_r_maude() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let expected = compute_z_scores(&project);
    project.edit_table("counts.tsv", |rows| {
        let select_rows = |replicate: usize| {
            rows[1..]
                .iter()
                .map(move |row| [&row[..2], &[format!("rep{replicate}")], &row[5 * replicate - 3..][..5]].concat())
        };
        let header = ["gID", "element", "expt", "A", "B", "C", "D", "NS"].map(String::from).to_vec();
        *rows = [header].into_iter().chain(select_rows(1)).chain(select_rows(2)).collect();
    });
    assert_eq!(compute_z_scores(&project), expected);
}

#[test]
fn fits_without_an_unsorted_sample_or_controls() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let expected = compute_z_scores(&project);
    project.edit_table("counts.tsv", |rows| rows.iter_mut().for_each(|row| *row = [&row[..6], &row[7..11]].concat()));
    project.write_file("counts.tsv", project.read_file("counts.tsv").replace("non-targeting", "other"));
    assert!(project.run_command("run").contains("median of all guides"));
    assert!(summary::compute_correlation(compute_z_scores(&project).into_iter().zip(expected)) > 0.98);
}

#[test]
fn screens_share_an_unsorted_sample() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let format_rows = |(screen, replicate): (&str, u8)| {
        ["A", "B", "C", "D"].map(|bin| format!("rep{replicate}_{bin}\t{screen}\tdonor\t{bin}\n")).concat()
    };
    project.write_file(
        "samples.tsv",
        format!(
            "sample\tscreen\treplicate\tbin\nrep1_unsorted\t\tdonor\tunsorted\n{}",
            [("CD25", 1), ("CTLA4", 2)].map(format_rows).concat()
        ),
    );
    let analysis = project.compute_analysis();
    assert_eq!(analysis.list_contrast_ids(), ["CD25", "CTLA4"].map(ContrastId::new));
    assert!(
        analysis.get_maude_replicates().iter().all(|replicate| replicate
            .fit
            .sort
            .unsorted
            .as_ref()
            .unwrap()
            .sample
            .name
            == "rep1_unsorted")
    );
}

#[test]
fn extreme_and_missing_counts_get_finite_fits_and_flags() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.edit_table("counts.tsv", |rows| {
        rows[1][2..7].fill("9000000".to_owned());
        (rows[2][6], rows[3][3]) = ("0".to_owned(), "NA".to_owned());
    });
    assert!(project.run_command("run").contains("has no count for 1 guide"));
    for (row, flag) in project.read_table("results/guides.tsv").iter().zip(["dominant", "few_reads", "missing"]) {
        assert!(row.get_number("mean").is_finite() && row.get_text("flags").contains(flag), "{row:?}");
    }
}

#[test]
fn applies_tails_and_expression_scale_settings() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file(
        "guidewatch.toml",
        "[maude]\ntails = 'upper'\nexpression = { mean = 3, sd = 0.5, wild_type = 3, null = 1 }\n",
    );
    project.run_command("run");
    for row in project.read_table("results/elements.tsv") {
        assert_eq!(row.get_number("p.value") < 0.5, row.get_number("meanZ") > 0.0);
        let percent = 100.0 * (10_f64.powf(0.5 * row.get_number("meanZ") + 3.0) - 10.0) / 990.0;
        assert!((row.get_number("percentExpression") - percent).abs() < 1e-3);
    }
}
