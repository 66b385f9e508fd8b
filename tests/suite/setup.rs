//! The Setup view: from a directory that does not load to a hit list, and corrections with their undo.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use guidewatch::internal::model::{BaseCallFormat, ColumnRole};
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};

use crate::run_folder_support::{build_run_spec, create_run_project};
use crate::screen::TuiHarness;
use crate::support::{TestProject, build_small_spec, wait_until};
use crate::terminal::Terminal;

const GROWTH_SAMPLES: &str = "A.D0 A.D14 B.D14 A.T14 B.T14";

fn create_growth_project() -> TestProject {
    TestProject::from_spec(ScreenSpec { condition_count: 2, ..build_small_spec(ScreenKind::Growth) })
}

/// Returns a directory with only the counts of `source` as `file_name`, whose last columns have `sample_names`.
fn copy_counts(source: &TestProject, file_name: &str, sample_names: &str) -> TestProject {
    source.edit_table("counts.tsv", |rows| {
        let first_index = rows[0].len() - sample_names.split(' ').count();
        rows[0].splice(first_index.., sample_names.split(' ').map(str::to_owned));
    });
    let project = TestProject::new();
    project.write_file(file_name, source.read_file("counts.tsv"));
    project
}

/// Returns the content of every visible file directly in the project.
fn read_files(project: &TestProject) -> BTreeMap<String, Vec<u8>> {
    let paths = project.root.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    paths.map(|path| (path.file_name().unwrap().to_str().unwrap().to_owned(), fs::read(path).unwrap())).collect()
}

fn open_setup(project: &TestProject) -> TuiHarness {
    let mut workbench = TuiHarness::new(project, [80, 24]);
    workbench.press_keys("7");
    workbench
}

/// Opens `project` in a terminal, answers each question with its keys, and checks the hits against `reference`.
fn assert_reaches_reference_hits(project: &TestProject, dialog: &[(&str, &str)], reference: &TestProject) {
    let original_files = read_files(project);
    let mut terminal = Terminal::start_program(&project.root, &[], [80, 24]);
    terminal.wait_for_text("Press a to accept");
    assert_eq!(read_files(project), original_files);
    terminal.send_keys("a");
    for (question, keys) in dialog {
        terminal.wait_for_text(question);
        terminal.send_keys(keys);
    }
    terminal.wait_for_text(" at FDR 0.05: ");
    let expected = reference.run_without_cache().remove("hits.tsv").unwrap();
    assert!(expected.contains("\tTRUE"), "{expected}");
    wait_until("the reference hits", || {
        terminal.read_output(std::time::Duration::from_millis(10));
        fs::read_to_string(project.get_path("results/hits.tsv")).is_ok_and(|hits| hits == expected)
    });
    terminal.send_keys("2");
    terminal.wait_for_text("[Hits]");
}

#[test]
fn drug_screen_reaches_its_hits_from_the_counts_alone() {
    let reference = create_growth_project();
    let project = copy_counts(&reference, "lung.count.txt", GROWTH_SAMPLES);
    let design = "Samples,baseline,D14,T14\nA.D0,1,0,0\nA.D14,1,1,0\nB.D14,1,1,0\nA.T14,1,0,1\nB.T14,1,0,1\n";
    reference.write_file("design.tsv", design.replace(',', "\t"));
    reference.write_file("guidewatch.toml", "[contrasts]\nT14_vs_D14 = 'T14 - D14'\n");
    assert_reaches_reference_hits(&project, &[("Which condition is the vehicle?", "D14\r")], &reference);
}

#[test]
fn sorting_screen_reaches_its_hits_from_the_counts_alone() {
    let reference = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let names = "rep1_neg rep1_lo rep1_mid rep1_hi rep1_input rep2_neg rep2_lo rep2_mid rep2_hi rep2_input";
    let project = copy_counts(&reference, "sorted cells.txt", names);
    reference.write_file("bins.tsv", "Bin\tstartQ\tendQ\nneg\t0\t0.15\nlo\t0.15\t0.3\nmid\t0.7\t0.85\nhi\t0.85\t1\n");
    // The last three answers are typed before their questions appear.
    let dialog = [("Bounds of bin `neg`", "0 15\r"), ("needs a % sign", "%\r15-30%\r0.7 0.85\rtop 15%\r")];
    assert_reaches_reference_hits(&project, &dialog, &reference);
}

/// Returns the name of each sample in the setup, followed by `?` if it has no reads.
fn format_setup_samples(project: &TestProject) -> String {
    let samples = project.get_project_paths().read_setup().samples;
    Vec::from_iter(samples.into_iter().map(|sample| sample.name + if sample.is_missing { "?" } else { "" })).join(" ")
}

#[test]
fn run_folder_gives_the_samples_of_the_setup() {
    let project = create_run_project(build_run_spec(BaseCallFormat::Cbcl), 10.0);
    project.write_file("design.tsv", project.read_file("design.tsv") + "absent\t1\t1\n");
    assert_eq!(format_setup_samples(&project), "day0 cond1_rep1 cond1_rep2 absent?");

    project.remove_file("design.tsv");
    project.write_file("SampleSheet.csv", project.read_file("run/SampleSheet.csv").replace("cond1", "drug"));
    assert_eq!(format_setup_samples(&project), "day0 drug_rep1 drug_rep2");
    let mut workbench = open_setup(&project);
    let frame = workbench.render_text();
    assert!(frame.contains("run folder") && frame.matches("SampleSheet.csv").count() == 1, "{frame}");
    workbench.press_keys("a");
    assert_eq!(project.compute_analysis().list_contrast_ids().len(), 1);
}

#[test]
fn pool_gives_its_barcoded_samples_and_keeps_their_barcodes() {
    let project = TestProject::new();
    project.write_file("library.tsv", "guide\tsequence\tgene\ng1\tACGTTGCAAGCTTAGGCATC\tA\n");
    project.write_file("pool_R1.fastq", "@a\nAACCGGTTACGTTGCAAGCTTAGGCATC\n+\nI\n");
    project.write_file("samples.csv", "sample,barcode\nday0,AACCGGTT\ndrug_rep1,CATGCATG\ndrug_rep2,GGTTAACC\n");
    assert_eq!(format_setup_samples(&project), "day0 drug_rep1 drug_rep2");
    open_setup(&project).press_keys("a");
    assert!(project.read_file("samples.csv").contains("drug_rep1,CATGCATG,drug"));
    assert_eq!(format_setup_samples(&project), "day0 drug_rep1 drug_rep2");
}

#[test]
fn column_can_be_made_the_second_spacer() {
    let project = TestProject::new();
    let rows = "g1,ACGTTGCAAGCTTAGGCATC,TTGACCAGTACGGATCAAGT,A\ng2,GGATCCATTGACGTACCTGA,CATGGTACGATTCAGGCTAA,B\n";
    project.write_file("library.csv", format!("guide,sequence,anchor,gene\n{rows}"));
    open_setup(&project).press_keys("/anchor\r\rsecond\r");
    let column = &project.get_project_paths().read_setup().tables[0].columns[2];
    assert_eq!(column.assignment.map(|(role, _)| role), Some(ColumnRole::SecondSequence));
}

#[test]
fn setup_views_match_snapshots() {
    let names = "D1_CD25_low D1_CD25_high D1_IL2_low D1_IL2_high D1_input D2_CD25_low D2_CD25_high D2_IL2_low D2_IL2_high D2_input";
    let project = copy_counts(&TestProject::from_spec(build_small_spec(ScreenKind::Sorting)), "t.count.txt", names);
    insta::assert_snapshot!("proposal_wide", TuiHarness::new(&project, [180, 30]).render_text());
    let mut workbench = TuiHarness::new(&project, [80, 24]);
    insta::assert_snapshot!("proposal", workbench.render_text());
    for (name, keys) in [("bounds", "a"), ("marked_samples", "\x1b&il2\r\r"), ("columns", "\x1b\x1bG")] {
        insta::assert_snapshot!(name, workbench.press_keys(keys));
    }
}

#[test]
fn undo_restores_every_byte_and_removes_new_files() {
    let project = copy_counts(&create_growth_project(), "counts.tsv", GROWTH_SAMPLES);
    project.write_file("guidewatch.toml", "# run 7\r\n[hits]\r\nfdr = 0.1 # lenient\r\n");
    let original_files = read_files(&project);
    let mut workbench = open_setup(&project);
    workbench.press_keys("&T14\r\rPTX\r&D14\r\rDMSO\ra/prefixes\r\rg00\r");
    assert_eq!(
        project.read_file("guidewatch.toml").replace("\r\n", "|"),
        "# run 7|[hits]|fdr = 0.1 # lenient||[contrasts]|PTX_vs_DMSO = \"PTX - DMSO\"||[controls]|prefixes = [\"g00\"]|"
    );
    assert_eq!(project.compute_analysis().list_contrast_ids().len(), 3);
    assert!(workbench.press_keys("uuuu").contains("Reverted samples.tsv"));
    assert!(workbench.press_keys("u").contains("Nothing to undo"));
    assert_eq!(read_files(&project), original_files);
}

#[test]
fn undo_is_refused_after_another_change_to_the_file() {
    let project = copy_counts(&create_growth_project(), "x.txt", GROWTH_SAMPLES);
    let mut workbench = open_setup(&project);
    workbench.press_keys("a\x1b");
    project.write_file("samples.tsv", project.read_file("samples.tsv") + "# checked\n");
    let edited_files = read_files(&project);
    assert!(workbench.press_keys("u").contains("`samples.tsv` was modified"));
    assert_eq!(read_files(&project), edited_files);
}

#[test]
fn sample_sheet_keeps_its_format_and_other_columns() {
    let project = copy_counts(&create_growth_project(), "counts.tsv", GROWTH_SAMPLES);
    let sheet =
        "# plate 2\r\nSample;note;Treatment\r\nA.D0;;start\r\nA.D14;\"a;b\";veh\r\nB.D14;;Veh\r\nA.T14;;drug\r\n";
    project.write_file("samples.csv", sheet);
    let mut workbench = open_setup(&project);
    assert!(workbench.render_text().contains("`Veh` in column `Treatment`"));
    workbench.press_keys("/B.D14\r\rveh\r/B.T14\r\rdrug\r/baseline\r\rstart\r");
    assert_eq!(project.read_file("samples.csv"), sheet.replace("Veh", "veh") + "B.T14;;drug\r\n");
    assert_eq!(project.compute_analysis().get_project().samples.len(), 5);
    // A label that would make the sheet invalid is refused.
    assert!(workbench.press_keys("/B.T14\r\rdrug.\r").contains("`drug.` in column `Treatment`"));
    workbench.press_keys("/A.D0\r\rpool\r");
    assert!(project.read_file("guidewatch.toml").contains("\"pool\"]"));
}

#[test]
fn design_matrix_rows_follow_edited_conditions() {
    let project = create_growth_project();
    let mut workbench = open_setup(&project);
    workbench.press_keys("&cond2\r\rcond1 + dose=2.5\r/cond1_rep2\rx");
    let expected =
        "Samples,baseline,cond1,cond2,dose\nday0,1,0,,0\ncond1_rep1,1,1,,0\ncond2_rep1,1,1,,2.5\ncond2_rep2,1,1,,2.5\n";
    assert_eq!(project.read_file("design.tsv").replace('\t', ","), expected);
    assert_eq!(project.compute_analysis().get_project().samples.len(), 4);
}

#[test]
fn workbook_cell_is_changed_on_the_selected_sheet() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.remove_file("bins.tsv");
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for sheet_name in ["old", "new"] {
        let rows = [["Bin", "percent", "side"], ["A", "15", "low"], ["D", "15", "high"]];
        workbook.add_worksheet().set_name(sheet_name).unwrap().write_row_matrix(0, 0, rows).unwrap();
    }
    project.write_file("bins.xlsx", workbook.save_to_buffer().unwrap());
    let frame = open_setup(&project).press_keys("/bins.xlsx\rl\rnew\r/D\r\r\x1520 high\r");
    assert!(frame.contains("15, low") && frame.contains("20, high"), "{frame}");
    assert!(format!("{:?}", project.compute_analysis().get_project().screen_design).contains("[0.8, 1.0]"));
}

#[test]
fn ambiguous_column_is_resolved_by_keyboard() {
    let project = create_growth_project();
    project.edit_table("counts.tsv", |rows| {
        rows[0].splice(1..2, ["locus", "family"].map(str::to_owned));
        for (index, row) in rows[1..].iter_mut().enumerate() {
            row.insert(2, format!("F{}", index / 3));
        }
    });
    let mut workbench = TuiHarness::new(&project, [80, 24]);
    assert!(workbench.render_text().contains("`locus`, `family`"));
    workbench.press_keys("j\rgene\r");
    assert!(project.read_file("guidewatch.toml").contains("element = \"locus\""));
    assert!(workbench.reload_project(&project).contains("at FDR 0.05"));
}

#[test]
fn added_control_gene_joins_the_recognized_controls() {
    let project = create_growth_project();
    let count_controls = || project.compute_analysis().get_guides().count_controls();
    let gene = project.read_table("counts.tsv")[0].get_text("Gene").to_owned();
    let guide_count = project.read_table("counts.tsv").iter().filter(|row| row.get_text("Gene") == gene).count();
    let mut workbench = open_setup(&project);
    workbench.press_keys(&format!("/genes\r\r{gene}\r"));
    assert_eq!(count_controls(), 80 + guide_count);
    workbench.press_keys(&format!("\r{gene}\r"));
    assert_eq!(count_controls(), 80);
}

#[test]
fn reads_without_a_library_ask_for_its_path() {
    let project = TestProject::from_screen(&SimulatedScreen::new(build_small_spec(ScreenKind::Growth)), true);
    project.write_file("../vendor.tsv", project.read_file("library.tsv"));
    project.remove_file("library.tsv");
    let mut workbench = TuiHarness::new(&project, [80, 24]);
    assert!(workbench.render_text().contains("Needed: the guide library"));
    assert!(workbench.press_keys("a../absent.tsv\r").contains("is not a file"));
    workbench.press_keys("a../vendor.tsv\r");
    assert!(workbench.reload_project(&project).contains("Hits at FDR"));
}

#[test]
fn reads_without_a_design_open_on_the_proposal() {
    let project = TestProject::from_screen(&SimulatedScreen::new(build_small_spec(ScreenKind::Growth)), true);
    for name in read_files(&project).into_keys().filter(|name| name == "design.tsv" || name == "samples.tsv") {
        project.remove_file(&name);
    }
    assert!(TuiHarness::new(&project, [80, 24]).render_text().contains("Press a to accept"));
}

#[test]
fn library_alone_asks_for_counts_or_reads() {
    let source = TestProject::from_screen(&SimulatedScreen::new(build_small_spec(ScreenKind::Growth)), true);
    let project = TestProject::new();
    project.write_file("vendor.txt", source.read_file("library.tsv"));
    assert!(TuiHarness::new(&project, [80, 24]).render_text().contains("Needed: the count table"));
}

#[test]
fn saved_design_is_not_reported_as_missing_before_the_reload() {
    let project = copy_counts(&create_growth_project(), "counts.tsv", GROWTH_SAMPLES);
    let text = open_setup(&project).press_keys("aD14\r");
    assert!(text.contains("T14 - D14") && !text.contains("nothing to fit"), "{text}");
}

#[test]
fn contrasts_follow_a_renamed_condition() {
    let project = copy_counts(&create_growth_project(), "counts.tsv", GROWTH_SAMPLES);
    project.write_file("guidewatch.toml", "[contrasts]\nhalf = '0.5*T14 - D14' # scaled\nT14_vs_D14 = 'T14 - D14'\n");
    let mut workbench = open_setup(&project);
    workbench.press_keys("a/A.T14\r\rPTX\r");
    assert!(!project.read_file("guidewatch.toml").contains("PTX"));
    workbench.press_keys("/B.T14\r\rPTX\r");
    let expected = "[contrasts]\nhalf = \"0.5*PTX - D14\" # scaled\nPTX_vs_D14 = \"PTX - D14\"\n";
    assert_eq!(project.read_file("guidewatch.toml"), expected);
    assert_eq!(project.compute_analysis().list_contrast_ids().len(), 4);
}

#[test]
fn unknown_cell_line_is_reported_at_its_key() {
    let project = create_growth_project();
    project.write_file("cnv.tsv", "gene\tHL60\nA\t1\n");
    project.write_file("guidewatch.toml", "[mle]\ncell_line = 'K562'\n");
    let diagnostics = project.compute_snapshot().load_diagnostics;
    let error = diagnostics.iter().find(|error| error.code == "copy_numbers::unknown_cell_line").unwrap();
    assert!(error.to_string().contains("guidewatch.toml, line 2"), "{error}");
}

#[test]
fn doses_taken_for_bins_become_conditions() {
    let project = copy_counts(&create_growth_project(), "counts.tsv", "input low_1 low_2 high_1 high_2");
    let mut workbench = open_setup(&project);
    workbench.press_keys("/type of\r\rgrowth\r/+ add a c\r\rhigh\rlow\r");
    assert!(workbench.reload_project(&project).contains("Hits in high_vs_low"));
    assert!(workbench.press_keys("/high_vs\rl\r - mid\r").contains("`mid`"));
    assert!(workbench.press_keys("/type of\r\rsorting\r").contains("Needed: the bounds of `low`, `high`"));
}

#[test]
fn unused_design_file_is_ignored() {
    let project = create_growth_project();
    let frame = open_setup(&project).press_keys("/design.tsv\rx");
    assert!(frame.contains("(proposed)"), "{frame}");
    project.assert_command_fails("check", 1, &["unused", "cond1_rep1  cond1", "neither bins nor a design"]);
}

#[test]
fn read_only_project_is_displayed_and_not_changed() {
    let project = copy_counts(&create_growth_project(), "x.txt", GROWTH_SAMPLES);
    fs::set_permissions(&project.root, fs::Permissions::from_mode(0o555)).unwrap();
    let frame = open_setup(&project).press_keys("a");
    fs::set_permissions(&project.root, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(frame.contains("read-only") && frame.contains("x.txt"), "{frame}");
    assert_eq!(read_files(&project).len(), 1);
}
