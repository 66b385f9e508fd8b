//! Projects and themes that earlier releases stored, which must open with nothing lost.

use std::fs;
use std::path::Path;

use guidewatch::internal::model::{Exclusion, ExclusionKind};
use guidewatch::internal::tui::Theme;
use guidewatch::internal::view::figure::StyleRole;
use ratatui::style::{Color, Style};
use serde_json::Value;

use crate::support::{TestProject, get_repository_path};

const RELEASE_DIRECTORY: &str = "tests/fixtures/released/0.1.1";

fn copy_tree(source: &Path, destination: &Path) {
    fs::create_dir_all(destination).unwrap();
    for entry in source.read_dir().unwrap().map(Result::unwrap) {
        let path = destination.join(entry.file_name());
        if entry.path().is_dir() {
            copy_tree(&entry.path(), &path);
        } else {
            fs::write(path, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

/// Asserts that `actual` has every value of `expected`. Its objects may have further keys.
#[track_caller]
fn assert_contains_json(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            for (key, value) in expected {
                let actual = actual.get(key).unwrap_or_else(|| panic!("{path}.{key} is missing"));
                assert_contains_json(actual, value, &format!("{path}.{key}"));
            }
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            actual.iter().zip(expected).for_each(|(actual, expected)| assert_contains_json(actual, expected, path));
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

/// Returns the sorted, distinct `columns` of the rows of `table_name` that are flagged as excluded.
fn list_excluded(project: &TestProject, table_name: &str, columns: &[&str]) -> Vec<String> {
    let rows = project.read_table(table_name).into_iter().filter(|row| row.get_text("excluded") == "TRUE");
    let labels = rows.map(|row| columns.iter().map(|column| row.get_text(column)).collect::<Vec<_>>().join(" "));
    labels.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

fn assert_project_opens(name: &str, excluded_sample: &str) {
    let (release, project) = (get_repository_path(RELEASE_DIRECTORY), TestProject::new());
    copy_tree(&release.join(name), &project.root);
    project.write_file("../genes.bed", fs::read(release.join("genes.bed")).unwrap());
    let expected: Value =
        serde_json::from_slice(&fs::read(release.join(format!("expected/{name}/run.json"))).unwrap()).unwrap();
    let assert_stored_values_apply = |added_guides: &[&str]| {
        project.run_command("run");
        let mut manifest = project.read_manifest("results");
        let entries = manifest["exclusions"].as_array_mut().unwrap();
        entries.truncate(entries.len() - added_guides.len());
        for key in ["settings", "exclusions"] {
            assert_contains_json(&manifest[key], &expected[key], key);
        }
        for input in expected["inputs"].as_array().unwrap() {
            let is_same_path = |other: &Value| other["path"] == input["path"];
            assert!(manifest["inputs"].as_array().unwrap().iter().any(is_same_path), "{input} was not read");
        }
        assert_eq!(list_excluded(&project, "results/qc.tsv", &["sample"]), [excluded_sample]);
        let guides = list_excluded(&project, "results/guide_effects.tsv", &["guide"]);
        // Result tables escape text that a spreadsheet would evaluate.
        assert_eq!(guides, [&["'+g(3)", "dup", "g010"], added_guides].concat());
        let mut copies = list_excluded(&project, "results/guide_effects.tsv", &["guide", "target"]);
        copies.retain(|label| label.starts_with("dup "));
        assert_eq!(copies, ["dup T10"]);
    };
    assert_stored_values_apply(&[]);

    let original = project.read_file("exclusions.tsv");
    let entries = [Exclusion::new(ExclusionKind::Guide, "g050")];
    project.get_project_paths().edit_exclusions(&entries, &[]).unwrap();
    assert_eq!(project.read_file("exclusions.tsv"), format!("{original}guide\tg050\t\t\t\n"));
    assert_stored_values_apply(&["g050"]);

    project.get_project_paths().edit_exclusions(&[], &entries).unwrap();
    assert_eq!(project.read_file("exclusions.tsv"), original);
    assert_stored_values_apply(&[]);
    assert_eq!(
        project.read_file("guidewatch.toml"),
        fs::read_to_string(release.join(name).join("guidewatch.toml")).unwrap()
    );
}

#[test]
fn growth_project_keeps_settings_and_exclusions() {
    assert_project_opens("growth", "b_2x");
}

#[test]
fn sorting_project_keeps_settings_and_exclusions() {
    assert_project_opens("sorting", "CD69_m1_low");
}

#[test]
fn reads_project_keeps_settings_and_exclusions() {
    assert_project_opens("reads", "b_2x");
}

#[test]
fn themes_keep_every_style() {
    let load_theme =
        |name: &str| Theme::load_by_name(get_repository_path(RELEASE_DIRECTORY).join(name).to_str().unwrap()).unwrap();
    let (theme, plain) = (load_theme("themes/complete.toml"), Style::new());
    for (actual, expected) in [
        (theme.get_style(StyleRole::Plain), plain.white()),
        (theme.get_style(StyleRole::Faint), plain.fg(Color::Indexed(245))),
        (theme.get_style(StyleRole::Accent), plain.fg(Color::Rgb(0, 0xd7, 0xff))),
        (theme.get_style(StyleRole::Up), plain.red().bold()),
        (theme.get_style(StyleRole::Down), plain.blue().italic()),
        (theme.get_style(StyleRole::Good), plain.green()),
        (theme.get_style(StyleRole::Warning), plain.yellow().underlined()),
        (theme.get_style(StyleRole::Error), plain.fg(Color::Indexed(203)).bg(Color::Indexed(16))),
        (theme.get_style(StyleRole::Series(0)), plain.fg(Color::Indexed(80))),
        (theme.get_style(StyleRole::Series(1)), plain.magenta()),
        (theme.border.0, plain.fg(Color::Indexed(240))),
        (theme.heading.0, plain.bold()),
        (theme.cursor.0, plain.bg(Color::Indexed(238))),
        (theme.tab.0, plain.reversed()),
    ] {
        assert_eq!(actual, expected);
    }
    let theme = load_theme("themes/inheriting.toml");
    assert_eq!(theme.cursor.0, plain.black().bg(Color::Rgb(0xff, 0xd7, 0x5f)).bold());
    assert_eq!(theme.get_style(StyleRole::Up), Theme::load_by_name("dark").unwrap().get_style(StyleRole::Up));
}
