//! Column roles and controls, as the commands infer and report them.

use crate::support::TestProject;

fn create_sorting_project(header: &str, format_annotation: impl Fn(usize) -> String) -> TestProject {
    let project = TestProject::new();
    let rows = (0..240)
        .map(|index| format!("{}\t{}\t{}\n", format_annotation(index), 500 + index * 37 % 90, 500 + index * 53 % 90));
    project.write_file("counts.tsv", format!("{header}\tlow\tpos\n{}", rows.collect::<String>()));
    project.write_file("bins.tsv", "Bin\tbinStartQ\tbinEndQ\nlow\t0\t0.2\npos\t0.8\t1\n");
    project
}

#[test]
fn check_prints_column_roles_and_likely_controls() {
    let project = create_sorting_project("guide\tgene", |index| match index {
        0..4 => format!("g{index}\tLacZ"),
        4..200 => format!("g{index}\tGENE{}", index / 4),
        _ => format!("g{index}\tneg{index}"),
    });
    let output = project.run_command("check").split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    for expected_text in [
        "guide guide id header and values g0, g1, g2",
        "pos sample named in the bins, design or samples",
        "selected 40 control guides",
        "likely controls: `LacZ`",
    ] {
        assert!(output.contains(expected_text), "{expected_text} is not in {output}");
    }
}

#[test]
fn positions_are_read_from_guide_ids() {
    let project = create_sorting_project("Coordinates", |index| match index {
        0..200 => format!("chr2:{}-{}:+", 1000 + 40 * index, 1020 + 40 * index),
        _ => format!("NT_{index}"),
    });
    let analysis = project.compute_analysis();
    let guides = analysis.get_guides();
    assert_eq!((&guides.chromosomes[0], guides.positions[1].unwrap().coordinate), ("chr2", 1050));
    assert_eq!((guides.indices_by_position.len(), guides.is_control.iter().filter(|&&flag| flag).count()), (200, 40));
}

#[test]
fn mle_flags_declare_a_sample_whose_name_is_that_of_an_annotation() {
    let project = create_sorting_project("guide\tgene", |index| format!("g{index}\tGENE{}", index / 4));
    project.write_file("matrix.txt", "Samples baseline drug\nlow 1 0\npos 1 1\n");
    for flags in ["-d matrix.txt", "-d 1,0;1,1 -i low,pos", "--day0-label pos"] {
        project.run_command(&format!("mle -k counts.tsv --permutation-round 1 {flags}"));
        assert_eq!(project.read_table("sample1.gene_summary.txt").len(), 60, "{flags}");
    }
}

#[test]
fn each_condition_is_fitted_with_its_own_bins() {
    let project = TestProject::new();
    let format_row = |index: usize| {
        let (condition, guide_index) = (["IFN", "mock"][index / 100], index % 100);
        format!("g{guide_index},G{},CD69,{condition},{},500,1000\n", guide_index / 4, 400 + guide_index * 37 % 90)
    };
    let rows: String = (0..200).map(format_row).collect();
    project.write_file("counts.csv", format!("guide,gene,screen,condition,low,high,NS\n{rows}"));
    project.write_file(
        "bins.csv",
        "condition,Bin,binStartQ,binEndQ\nIFN,low,0,0.1\nIFN,high,0.9,1\nmock,low,0,0.4\nmock,high,0.6,1\n",
    );
    project.run_command("run");
    let hits = project.read_table("results/hits.tsv");
    let sum_effects = |contrast: &str| -> f64 {
        hits.iter().filter(|row| row.get_text("contrast") == contrast).map(|row| row.get_number("effect").abs()).sum()
    };
    // The same read ratio implies a smaller shift if the bins are further into the tails.
    assert!(sum_effects("CD69_IFN") > 0.0 && 1.5 * sum_effects("CD69_IFN") < sum_effects("CD69_mock"));
}

#[test]
fn init_keeps_a_bin_whose_name_is_that_of_an_annotation() {
    let project = create_sorting_project("guide\tgene", |index| format!("g{index}\tGENE{}", index / 4));
    project.run_command("init");
    assert!(project.read_file("samples.tsv").ends_with("pos\t\t\tpos\n"));
}

#[test]
fn a_category_column_adds_to_the_controls_that_names_identify() {
    let project = create_sorting_project("guide\tgene\tType", |index| match index {
        0..10 => format!("g{index}\tNTC\tother"),
        10..40 => format!("g{index}\tSITE{}\tNegative control", index / 4),
        _ => format!("g{index}\tGENE{}\t{}", index / 4, ["targeting", "positive control"][index / 200]),
    });
    assert!(project.run_command("check").contains("(40 controls)"));
    project.write_file("guidewatch.toml", "[controls]\ngenes = ['NTC']\n");
    assert!(project.run_command("check").contains("(10 controls)"));
}
