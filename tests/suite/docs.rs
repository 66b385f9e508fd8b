//! The manual agrees with the program.

use std::collections::HashSet;
use std::fs;

use guidewatch::internal::model::Settings;
use guidewatch::internal::tui::commands::COMMANDS;

use crate::support::get_repository_path;

fn read_page(name: &str) -> String {
    fs::read_to_string(get_repository_path(name)).unwrap()
}

fn list_nested_keys(value: &serde_json::Value) -> Vec<String> {
    let mut keys = Vec::new();
    for (key, inner_value) in value.as_object().into_iter().flatten() {
        keys.push(key.clone());
        keys.extend(list_nested_keys(inner_value));
    }
    keys
}

#[test]
fn keys_page_matches_the_command_table() {
    let mut rows = Vec::new();
    for command in COMMANDS {
        let keys: Vec<String> = command.keys.split_whitespace().map(|key| format!("`{key}`")).collect();
        rows.push(format!("| {} | `:{}` | {} |", keys.join(" "), command.name, command.help));
    }
    let expected_table = rows.join("\n");
    assert!(read_page("docs/keys.md").contains(&expected_table), "docs/keys.md should contain:\n{expected_table}");
    let all_keys: Vec<&str> = COMMANDS.iter().flat_map(|command| command.keys.split_whitespace()).collect();
    assert_eq!(all_keys.iter().collect::<HashSet<_>>().len(), all_keys.len(), "a key is bound to two commands");
}

#[test]
fn settings_page_parses_and_names_every_key() {
    let text = read_page("docs/settings.md");
    let example = text.split("```").nth(1).unwrap().trim_start_matches("toml");
    assert_eq!(toml::from_str::<Settings>(example).unwrap().find_range_violation(), None);
    for key in list_nested_keys(&serde_json::to_value(Settings::default()).unwrap()) {
        assert!(example.contains(&format!("{key} = ")) || example.contains(&format!("{key}]")), "{key}");
    }
}

#[test]
fn documentation_links_resolve() {
    let entries = get_repository_path("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = entries.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    for path in pages.chain([get_repository_path("README.md")]) {
        let text = fs::read_to_string(&path).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(link.starts_with("http") || path.with_file_name(link).exists(), "{}: {link}", path.display());
        }
    }
}
