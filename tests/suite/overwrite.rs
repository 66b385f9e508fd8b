//! No output replaces an input or another file that the user owns, and results are never silently outdated.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{TestProject, build_proptest_config, build_small_spec, wait_until};

/// A command line with an `{input}` and an `{output}`, and the files that it writes for that output.
#[derive(Debug, Clone)]
struct CommandCase {
    kind: ScreenKind,
    line: &'static str,
    /// The table that is moved to an output path, and its key under `[files]`.
    input: (&'static str, &'static str),
    written_paths: &'static [&'static str],
}

const COUNTS: (&str, &str) = ("counts.tsv", "counts");
const RESULT_PATHS: &[&str] = &["{output}/hits.tsv", "{output}/qc.tsv", "{output}/run.json", "{output}/report.html"];
const COMMAND_CASES: &[CommandCase] = &[
    CommandCase { kind: ScreenKind::Sorting, line: "run --out {output}", input: COUNTS, written_paths: RESULT_PATHS },
    CommandCase { kind: ScreenKind::Growth, line: "report --out {output}", input: COUNTS, written_paths: RESULT_PATHS },
    CommandCase {
        kind: ScreenKind::Sorting,
        line: "run --out {output}",
        input: ("bins.tsv", "bins"),
        written_paths: &["{output}/guides.tsv", "{output}/elements.tsv"],
    },
    CommandCase { kind: ScreenKind::Sorting, line: "report -o {output}", input: COUNTS, written_paths: &["{output}"] },
    CommandCase {
        kind: ScreenKind::Growth,
        line: "mle -k {input} -d design.tsv -n {output}",
        input: COUNTS,
        written_paths: &["{output}.gene_summary.txt", "{output}.sgrna_summary.txt", "{output}.log"],
    },
    CommandCase {
        kind: ScreenKind::Sorting,
        line: "maude --counts {input} --bins bins.tsv -n {output}",
        input: COUNTS,
        written_paths: &["{output}.guides.tsv", "{output}.elements.tsv"],
    },
];

/// How an input and an output path come to be the same file.
#[derive(Debug, Clone, Copy)]
enum Alias {
    SamePath,
    InputLinksToOutput,
    OutputLinksToInput,
    HardLink,
}

fn read_regular_files(directory: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in directory.read_dir().unwrap().flatten().filter(|entry| entry.file_name() != ".guidewatch") {
        if entry.file_type().unwrap().is_dir() {
            files.extend(read_regular_files(&entry.path()));
        } else if entry.path().is_file() {
            files.insert(entry.path(), fs::read(entry.path()).unwrap());
        }
    }
    files
}

proptest! {
    #![proptest_config(build_proptest_config(48))]

    #[test]
    fn no_command_changes_an_input(
        case in select(COMMAND_CASES),
        output in select(&["out", "./out", "results", "sub/../out", "alias/out", "../out"][..]),
        written_index: Index,
        alias in select(&[Alias::SamePath, Alias::InputLinksToOutput, Alias::OutputLinksToInput, Alias::HardLink][..]),
        has_earlier_outputs: bool,
    ) {
        let project = TestProject::from_spec(ScreenSpec { target_count: 12, control_count: 40, ..build_small_spec(case.kind) });
        fs::create_dir(project.get_path("sub")).unwrap();
        symlink(".", project.get_path("alias")).unwrap();
        let (input_name, settings_key) = case.input;
        let line = case.line.replace("{output}", output);
        if has_earlier_outputs {
            project.run_command(&line.replace("{input}", input_name));
        }

        let written_name = written_index.get(case.written_paths).replace("{output}", output);
        let (written_path, input_path) = (project.get_path(&written_name), project.get_path(input_name));
        fs::create_dir_all(written_path.parent().unwrap()).unwrap();
        _ = fs::remove_file(&written_path);
        let mut input_argument = input_name;
        match alias {
            Alias::SamePath => {
                fs::rename(&input_path, &written_path).unwrap();
                project.write_file("guidewatch.toml", format!("[files]\n{settings_key} = \"{written_name}\"\n"));
                input_argument = &written_name;
            }
            Alias::InputLinksToOutput => {
                fs::rename(&input_path, &written_path).unwrap();
                symlink(&written_path, &input_path).unwrap();
            }
            Alias::OutputLinksToInput => symlink(&input_path, &written_path).unwrap(),
            Alias::HardLink => fs::hard_link(&input_path, &written_path).unwrap(),
        }

        let parent_directory = project.root.parent().unwrap();
        let (before, input_bytes) = (read_regular_files(parent_directory), fs::read(&written_path).unwrap());
        let result = project.try_run_command(&line.replace("{input}", input_argument));
        let after = read_regular_files(parent_directory);
        prop_assert!(fs::read(&written_path).unwrap() == input_bytes);
        prop_assert!(fs::read(project.get_path(input_argument)).unwrap() == input_bytes);
        // `run` writes no report unless one of ours is there.
        if !(case.line.starts_with("run") && written_name.ends_with("report.html")) {
            prop_assert_eq!(result.exit_code, Some(1), "{}", result.text);
            prop_assert!(result.text.contains(&*written_path.file_name().unwrap().to_string_lossy()), "{}", result.text);
            let is_changed = |path: &&PathBuf| before.get(*path) != after.get(*path) && !path.ends_with("run.json");
            prop_assert_eq!(before.keys().chain(after.keys()).find(is_changed), None);
        }
    }
}

#[test]
fn count_refuses_to_replace_its_library_or_reads() {
    let project = TestProject::from_screen(
        &SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(5.0), ..build_small_spec(ScreenKind::Growth) }),
        true,
    );
    let reads = read_regular_files(&project.root).into_keys().find(|path| path.to_string_lossy().contains(".fastq"));
    let reads = reads.unwrap();
    fs::hard_link(project.get_path("library.tsv"), project.get_path("a.count.txt")).unwrap();
    symlink(&reads, project.get_path("b.countsummary.txt")).unwrap();
    let before = read_regular_files(&project.root);
    for prefix in ["a", "b"] {
        let line = format!("count -l library.tsv --fastq {} -n {prefix}", reads.display());
        project.assert_command_fails(&line, 1, &["is the same file as the input"]);
    }
    assert_eq!(read_regular_files(&project.root), before);
}

#[test]
fn output_that_would_become_an_input_is_refused() {
    let project = TestProject::from_screen(
        &SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(5.0), ..build_small_spec(ScreenKind::Growth) }),
        true,
    );
    symlink(".", project.get_path("alias")).unwrap();
    let reserved_paths = [
        "exclusions.csv",
        "Counts.TSV.gz",
        "alias/library.csv",
        "missing/../samples.txt",
        "guidewatch.toml",
        "peaks.bed",
        "fastq/extra.fq",
        "final_summary.html",
        "out/exclusions.tsv",
    ];
    for path in reserved_paths {
        project.assert_command_fails(&format!("report --out out -o {path}"), 1, &[path, "would be read as an input"]);
        assert!(!project.get_path(path).exists());
    }
    for path in ["counts.html", "exports/counts.tsv", "out/library.tsv"] {
        project.run_command(&format!("report --out out -o {path}"));
    }
}

#[test]
fn prefix_in_a_results_directory_replaces_only_its_earlier_outputs() {
    for (kind, command, name) in [
        (ScreenKind::Growth, "mle -k counts.tsv -d design.tsv", "gene_summary.txt"),
        (ScreenKind::Tiling, "maude --counts counts.tsv --bins bins.tsv --elements elements.bed", "guides.tsv"),
    ] {
        let project = TestProject::from_spec(build_small_spec(kind));
        for line in [&format!("{command} -n results/x"), "run", &format!("{command} -n results/x")] {
            project.run_command(line);
        }
        let user_path = format!("results/y.{name}");
        project.write_file(&user_path, "user content");
        project.assert_command_fails(&format!("{command} -n results/y"), 1, &[&user_path, "run.json"]);
        assert_eq!(project.read_file(&user_path), "user content");
    }
}

#[test]
fn results_can_be_saved_twice_into_the_project_directory() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.run_command("run --out .");
    let first_results = project.read_results(".");
    project.run_command("run --out .");
    assert_eq!(project.read_results("."), first_results);
}

#[test]
fn unlisted_file_and_foreign_manifest_are_refused_before_any_write() {
    for name in ["hits.tsv", "run.json"] {
        let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
        project.write_file(&format!("results/{name}"), "{\"owner\": \"user\"}");
        let before = read_regular_files(&project.root);
        project.assert_command_fails("run", 1, &[name, "run.json"]);
        assert_eq!(read_regular_files(&project.root), before);
    }
}

#[test]
fn unrelated_manifest_does_not_hide_reads() {
    let project = TestProject::from_screen(
        &SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(5.0), ..build_small_spec(ScreenKind::Growth) }),
        true,
    );
    let expected = project.run_without_cache();
    project.write_file("fastq/run.json", "{}");
    assert_eq!(project.run_without_cache(), expected);
}

#[test]
fn edited_result_is_kept_as_a_backup() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.run_command("run");
    let original = project.read_file("results/hits.tsv");
    let annotated = format!("{original}my note\n");
    project.write_file("results/hits.tsv", &annotated);
    assert!(project.run_command("run").contains("hits.backup-1.tsv"));
    assert_eq!(
        [project.read_file("results/hits.tsv"), project.read_file("results/hits.backup-1.tsv")],
        [original, annotated]
    );
}

#[test]
fn existing_report_is_refreshed_with_the_tables() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.run_command("report");
    project.write_file("exclusions.tsv", "kind\tname\treason\nguide\tg001\tUNIQUE_REASON\n");
    project.run_command("run");
    assert!(project.read_file("results/report.html").contains("UNIQUE_REASON"));
}

#[test]
fn temporaries_of_a_killed_process_are_removed() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.run_command("run");
    let orphans = [".", "results", ".guidewatch"].map(|directory| format!("{directory}/.guidewatch-abcd1234.tmp"));
    for orphan in &orphans {
        project.write_file(orphan, "partial");
    }
    project.run_command("run");
    assert_eq!(orphans.iter().find(|orphan| project.get_path(orphan).exists()), None);
}

#[test]
fn failed_save_marks_results_stale_and_is_retried() {
    for is_blocking_directory_removed in [true, false] {
        let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
        project.run_command("run");
        project.remove_file("results/qc.tsv");
        fs::create_dir(project.get_path("results/qc.tsv")).unwrap();
        project.edit_table("counts.tsv", |rows| rows[1][3].push('0'));
        let mut watcher =
            project.build_command("run --watch").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("stale results", || project.read_manifest("results")["stale"] == true);
        if is_blocking_directory_removed {
            fs::remove_dir(project.get_path("results/qc.tsv")).unwrap();
            wait_until("a retried save", || project.read_manifest("results")["stale"] == false);
            assert_eq!(project.read_results("results"), project.run_without_cache());
        }
        kill_process(Pid::from_child(&watcher), Signal::TERM).unwrap();
        assert_eq!(watcher.wait().unwrap().code(), Some(i32::from(!is_blocking_directory_removed)));
    }
}
