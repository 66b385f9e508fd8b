//! The exclusions table: its formats, its edits and its effect on the results.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use guidewatch::internal::engine::ProjectPaths;
use guidewatch::internal::model::{Exclusion, ExclusionKind};
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec};
use guidewatch::internal::view::ItemKey;

use crate::screen::TuiHarness;
use crate::support::{TestProject, build_noisy_spec, build_small_spec, compress_gzip};

fn build_entry(name: &str) -> Exclusion {
    Exclusion { reason: "=1+1".to_owned(), time: "now".to_owned(), ..Exclusion::new(ExclusionKind::Guide, name) }
}

#[test]
fn concurrent_edits_preserve_existing_rows_columns_and_comments() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("exclusions.tsv", "# checked on Monday\nname,kind,who\r\ng001,guide,someone\r\n");
    let paths = &project.get_project_paths();
    std::thread::scope(|scope| {
        for number in 2..10 {
            scope.spawn(move || paths.edit_exclusions(&[build_entry(&format!("g00{number}"))], &[]).unwrap());
        }
    });
    paths.edit_exclusions(&[], &[build_entry("g002")]).unwrap();
    let text = project.read_file("exclusions.tsv");
    assert!(
        text.starts_with("# checked on Monday\nname,kind,who,reason,time\r\ng001,guide,someone,,\r\n")
            && text.contains(",'=1+1,"),
        "{text}"
    );
    let entries = project.compute_analysis().get_project().exclusions.entries.clone();
    assert_eq!((entries.len(), &entries[1].reason[..]), (8, "=1+1"));
}

#[test]
fn hit_that_depends_on_an_exclusion_is_flagged() {
    let project = TestProject::from_spec(ScreenSpec { hit_fraction: 0.1, ..build_noisy_spec(ScreenKind::Growth, 1) });
    project.edit_table("counts.tsv", |rows| {
        for (row, final_count) in rows[1..=4].iter_mut().zip(["680", "680", "1400", "1400"]) {
            row[2..].clone_from_slice(&["1000", final_count, final_count].map(String::from));
        }
    });
    let run_and_read_first_gene = || {
        project.run_command("run");
        let row =
            project.read_table("results/hits.tsv").into_iter().find(|row| row.get_text("target") == "GENE001").unwrap();
        ["guides", "hit", "by_exclusion"].map(|column| row.get_text(column).to_owned())
    };
    assert_eq!(run_and_read_first_gene(), ["4", "FALSE", "FALSE"]);
    project.get_project_paths().edit_exclusions(&[build_entry("g0003"), build_entry("g0004")], &[]).unwrap();
    assert_eq!(run_and_read_first_gene(), ["2", "TRUE", "TRUE"]);
    assert_eq!(project.read_table("results/guide_effects.tsv")[2].get_text("excluded"), "TRUE");
    assert_eq!(project.read_manifest("results")["exclusions"][0]["name"], "g0003");
}

#[test]
fn read_only_project_requires_an_output_directory() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let set_mode = |mode| std::fs::set_permissions(&project.root, std::fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    project.assert_command_fails("run", 1, &["read-only", "--out"]);
    assert!(project.get_project_paths().edit_exclusions(&[build_entry("g001")], &[]).is_err());
    ProjectPaths { output_directory: Some(project.get_path("../out")), ..project.get_project_paths() }
        .edit_exclusions(&[build_entry("g001")], &[])
        .unwrap();
    project.run_command("run --out ../out");
    assert_eq!(project.read_table("../out/guides.tsv")[0].get_text("flags"), "excluded");
    assert_eq!(project.root.read_dir().unwrap().count(), 4);
    set_mode(0o755);
}

fn list_entry_names(project: &TestProject) -> Vec<String> {
    project.compute_analysis().get_project().exclusions.entries.iter().map(|entry| entry.name.clone()).collect()
}

#[test]
fn every_table_name_and_format_is_loaded_and_kept_by_edits() {
    let text = "kind,name,who\nguide,g001,Zoë\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, text.lines().map(|line| line.split(','))).unwrap();
    for (name, bytes, settings) in [
        ("Exclusions.CSV", text.into(), ""),
        ("exclusions.txt", utf16, ""),
        ("exclusions.tsv.gz", compress_gzip(text.replace(',', "\t")), ""),
        ("exclusions.xlsx", workbook.save_to_buffer().unwrap(), ""),
        ("../dropped.csv", text.into(), "[files]\nexclusions = \"../dropped.csv\""),
    ] {
        let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
        project.write_file(name, &bytes);
        project.write_file("guidewatch.toml", settings);
        project.get_project_paths().edit_exclusions(&[build_entry("g002")], &[]).unwrap();
        assert_eq!(list_entry_names(&project), ["g001", "g002"], "{name}");
        project.get_project_paths().edit_exclusions(&[], &[build_entry("g001"), build_entry("g002")]).unwrap();
        assert!(list_entry_names(&project).is_empty(), "{name}");
        assert_eq!(fs::read(project.get_path(name)).unwrap()[..2], bytes[..2], "{name}");
        assert!(!project.get_path("exclusions.tsv").exists(), "{name}");
    }
}

#[test]
fn ambiguous_or_missing_file_is_an_error_for_loading_and_editing() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let assert_both_fail = |expected: &str| {
        project.assert_command_fails("check", 1, &[expected]);
        let error = project.get_project_paths().edit_exclusions(&[build_entry("g001")], &[]).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        assert!(!project.get_path("exclusions.tsv").exists() && !project.get_path("typo.csv").exists());
    };
    project.write_file("exclusions.csv", "kind,name\n");
    project.write_file("exclusions.txt", "kind,name\n");
    assert_both_fail("could each be the exclusions file");
    project.write_file("guidewatch.toml", "[files]\nexclusions = \"typo.csv\"");
    assert_both_fail("typo.csv");
}

#[test]
fn commented_row_is_ignored_and_warning_names_the_file() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("exclusions.csv", "kind,name\n#guide,g001\nguide,absent\n");
    assert_eq!(list_entry_names(&project), ["absent"]);
    assert!(
        project.run_command("check").contains("exclusions.csv: no guide or sample of the project is named `absent`")
    );
}

#[test]
fn edit_follows_a_link_but_never_replaces_another_input() {
    // An empty file is a valid exclusions table, so only the overwrite guard protects these.
    for input_name in ["essential.txt", "guidewatch.toml", "peaks.bed", "fastq/a_R1.fastq"] {
        let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
        project.write_file(input_name, "");
        symlink(input_name, project.get_path("exclusions.tsv")).unwrap();
        let error = project.get_project_paths().edit_exclusions(&[build_entry("g001")], &[]).unwrap_err().to_string();
        assert!(
            error.contains("exclusions.tsv is the same file as the input") && error.contains(input_name),
            "{error}"
        );
        assert_eq!(project.read_file(input_name), "");
    }
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("../shared.tsv", "");
    project.write_file("guidewatch.toml", "[files]\nexclusions = \"../shared.tsv\"\nessential = \"../shared.tsv\"");
    assert!(project.get_project_paths().edit_exclusions(&[build_entry("g001")], &[]).is_err());
    project.remove_file("guidewatch.toml");
    symlink("../shared.tsv", project.get_path("exclusions.tsv")).unwrap();
    project.get_project_paths().edit_exclusions(&[build_entry("g001")], &[]).unwrap();
    assert!(project.get_path("exclusions.tsv").is_symlink() && project.read_file("../shared.tsv").contains("g001"));
}

#[test]
fn moved_project_is_reported_and_not_recreated() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    let mut workbench = TuiHarness::from_snapshot(&project, project.compute_snapshot(), [250, 30]);
    fs::rename(&project.root, project.root.with_file_name("moved")).unwrap();
    let frame = workbench.press_keys("3x\r");
    assert!(frame.contains("was moved or deleted") && !frame.contains("Excluded"), "{frame}");
    let paths = ProjectPaths { output_directory: Some(project.get_path("out")), ..project.get_project_paths() };
    assert!(paths.edit_exclusions(&[build_entry("g001")], &[]).is_err());
    assert!(!project.root.exists());
}

#[test]
fn entry_in_the_output_directory_is_loaded_and_removed() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.write_file("../out/exclusions.csv", "kind,name\nguide,g001\n");
    project.run_command("run --out ../out");
    assert_eq!(project.read_manifest("../out")["exclusions"][0]["name"], "g001");
    let paths = ProjectPaths { output_directory: Some(project.get_path("../out")), ..project.get_project_paths() };
    paths.edit_exclusions(&[], &[build_entry("g001")]).unwrap();
    assert_eq!(project.read_file("../out/exclusions.csv"), "kind,name\n");
}

/// Returns a growth project where the guides of `row_numbers` have the id `dup`. Four consecutive rows share a gene.
fn create_project_with_repeated_id(row_numbers: &[usize]) -> TestProject {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    project.edit_table("counts.tsv", |rows| row_numbers.iter().for_each(|&number| rows[number][0] = "dup".to_owned()));
    project
}

fn exclude_guide_index(project: &TestProject, guide_index: usize) -> Vec<Exclusion> {
    let inputs = project.compute_analysis().inputs.clone();
    let entry = ItemKey::from_guide(&inputs.project.guides, guide_index).build_exclusion(&inputs).unwrap();
    project.get_project_paths().edit_exclusions(&[entry], &[]).unwrap()
}

/// Returns the indices of the excluded guides, after checking that the views show the same ones as excluded.
fn list_excluded_indices(project: &TestProject) -> Vec<usize> {
    let analysis = project.compute_analysis();
    let (guides, flags) = (analysis.get_guides(), &analysis.get_project().exclusions.is_guide_excluded);
    for (index, &flag) in flags.iter().enumerate() {
        assert_eq!(
            !ItemKey::from_guide(guides, index).find_exclusions(analysis.get_project()).is_empty(),
            flag,
            "guide {index}"
        );
    }
    (0..flags.len()).filter(|&index| flags[index]).collect()
}

#[test]
fn repeated_id_keeps_its_exclusion_after_sorting_and_is_restored_in_the_workbench() {
    let project = create_project_with_repeated_id(&[1, 2]);
    assert!(
        TuiHarness::from_snapshot(&project, project.compute_snapshot(), [100, 30])
            .press_keys("3x\r")
            .contains("Excluded dup")
    );
    assert_eq!(list_excluded_indices(&project), [0]);
    project.edit_table("counts.tsv", |rows| rows.swap(1, 2));
    assert_eq!(list_excluded_indices(&project), [1]);

    let mut workbench = TuiHarness::from_snapshot(&project, project.compute_snapshot(), [100, 30]);
    assert!(workbench.press_keys("3jx\r").contains("Already excluded"));
    assert!(workbench.press_keys("kx\r").contains("Excluded dup"));
    assert_eq!(list_excluded_indices(&project), [0, 1]);
    assert!(workbench.press_keys("ju").contains("Restored dup"));
    assert_eq!(list_excluded_indices(&project), [0]);
}

#[test]
fn annotation_identifies_a_copy_after_a_recount_and_a_deleted_copy_matches_no_other() {
    let project = create_project_with_repeated_id(&[1, 5]);
    exclude_guide_index(&project, 0);
    project.edit_table("counts.tsv", |rows| {
        rows[1][2].push('0');
        rows.swap(1, 5);
    });
    assert_eq!(list_excluded_indices(&project), [4]);
    project.edit_table("counts.tsv", |rows| _ = rows.remove(5));
    assert_eq!(list_excluded_indices(&project), [0; 0]);
    assert!(project.run_command("check").contains("no guide with the id `dup` matches"));
    assert_eq!(exclude_guide_index(&project, 0).len(), 1);
    assert_eq!(list_excluded_indices(&project), [0]);
}

#[test]
fn copy_number_applies_without_an_identity_or_with_a_warning_if_that_is_outdated() {
    let project = create_project_with_repeated_id(&[1, 2]);
    project.write_file("exclusions.tsv", "kind\tname\tcopy\tgene\nguide\tdup\t2\ta user's column\n");
    assert_eq!(list_excluded_indices(&project), [1]);
    assert_eq!(exclude_guide_index(&project, 1), []);
    project.remove_file("exclusions.tsv");
    exclude_guide_index(&project, 1);
    project.edit_table("counts.tsv", |rows| rows[2][2].push('0'));
    assert_eq!(list_excluded_indices(&project), [1]);
    assert!(project.run_command("check").contains("`copy` selects the guide by row order"));
}

#[test]
fn copy_numbers_count_identical_rows_that_are_merged() {
    let project = create_project_with_repeated_id(&[1, 3, 4]);
    project.edit_table("counts.tsv", |rows| rows[2] = rows[1].clone());
    project.write_file("exclusions.tsv", "kind\tname\tcopy\nguide\tdup\t3\n");
    assert_eq!(list_excluded_indices(&project), [1]);
}

#[test]
fn indistinguishable_rows_keep_the_number_of_excluded_copies() {
    let project = create_project_with_repeated_id(&[1, 4]);
    project.edit_table("counts.tsv", |rows| (2..=3).for_each(|number| rows[number] = rows[1].clone()));
    // An ignored column prevents the rows from being merged.
    project.edit_table("counts.tsv", |rows| {
        (0..)
            .zip(rows)
            .for_each(|(number, row)| row.push(if number == 0 { "note".to_owned() } else { format!("n{number}") }));
    });
    exclude_guide_index(&project, 0);
    exclude_guide_index(&project, 1);
    assert_eq!(list_excluded_indices(&project), [0, 1]);
    project.edit_table("counts.tsv", |rows| rows.swap(1, 4));
    assert_eq!(list_excluded_indices(&project), [1, 2]);
}
