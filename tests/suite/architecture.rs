//! The import rules of `docs/architecture.md`, checked on the source text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::get_repository_path;

/// Each layer, and the other layers and the restricted crates that it may import.
const LAYERS: &[(&str, &str)] = &[
    ("model", ""),
    ("worker", ""),
    ("parallel", ""),
    ("disk", "model"),
    ("project", "model disk parallel"),
    ("reads", "model disk"),
    ("stats", "model rand"),
    ("simulate", "model disk project stats rand"),
    ("slurm", "model disk"),
    ("snapshot", "model stats"),
    ("engine", "model disk worker project reads stats slurm snapshot"),
    ("view", "model stats snapshot"),
    ("export", "model disk parallel project stats snapshot view"),
    ("save", "model disk snapshot engine export"),
    ("tui", "model disk worker snapshot view export ratatui crossterm"),
    ("api", "model project stats snapshot engine export save"),
    ("cli", "model disk worker project reads stats simulate slurm snapshot engine view export save tui clap"),
];
const RESTRICTED_CRATES: &[&str] = &["clap", "ratatui", "crossterm", "rand"];
/// The functions of `stats` that `view` may call, for the range and the scale of an axis.
const AXIS_FUNCTIONS: &[&str] = &["compute_min_max", "compute_quantile", "to_log_count"];

/// Returns each source file's code, without comments and unit tests, by its path below `src`.
fn read_sources() -> BTreeMap<PathBuf, String> {
    let root = get_repository_path("src");
    let (mut pending, mut sources) = (vec![root.clone()], BTreeMap::new());
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| !line.starts_with("mod tests"));
            let code: Vec<&str> = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            sources.insert(path.strip_prefix(&root).unwrap().to_owned(), code.join("\n"));
        }
    }
    sources
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Returns the names that follow `prefix` in `code`: `a` for `prefix::a::b`, and `a` and `c` for `prefix::{a::b, c}`.
fn list_imported_names<'a>(code: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    let take_identifier = |text: &'a str| text.trim_start().split(|c| !is_identifier_character(c)).next().unwrap();
    let mut names = BTreeSet::new();
    for (start, matched) in code.match_indices(&format!("{prefix}::")) {
        if code[..start].ends_with(|character| is_identifier_character(character) || character == ':') {
            continue;
        }
        match code[start + matched.len()..].strip_prefix('{') {
            Some(list) => names.extend(list.split('}').next().unwrap().split(',').map(take_identifier)),
            None => names.extend([take_identifier(&code[start + matched.len()..])]),
        }
    }
    names
}

fn get_module_name(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

#[test]
fn layers_import_only_what_they_may() {
    let mut violations = Vec::new();
    for (path, code) in read_sources() {
        let layer = get_module_name(Path::new(path.iter().next().unwrap()));
        if ["lib", "main"].contains(&layer) {
            continue;
        }
        let (_, allowed) = LAYERS.iter().find(|(name, _)| *name == layer).expect("every layer is listed");
        let mut imports = list_imported_names(&code, "crate");
        imports.extend(RESTRICTED_CRATES.iter().filter(|name| !list_imported_names(&code, name).is_empty()));
        let is_allowed = |name: &&str| *name == layer || allowed.split(' ').any(|other| other == *name);
        violations.extend(imports.into_iter().filter(|name| !is_allowed(name)).map(|name| format!("{path:?}: {name}")));
    }
    assert_eq!(violations, [""; 0]);
}

#[test]
fn view_imports_no_statistical_function() {
    let mut violations = Vec::new();
    for (path, code) in read_sources().into_iter().filter(|(path, _)| path.starts_with("view")) {
        for import in code.split("crate::stats::").skip(1).map(|rest| rest.split(';').next().unwrap()) {
            let words = import.split(|c| !is_identifier_character(c) && c != ':');
            // A lower-case last segment is a function or a module, and not a type or a constant.
            let items = words.filter_map(|word| word.rsplit("::").next());
            let functions = items.filter(|item| item.starts_with(char::is_lowercase) && !AXIS_FUNCTIONS.contains(item));
            violations.extend(functions.map(|name| format!("{path:?}: {name}")));
        }
    }
    assert_eq!(violations, [""; 0]);
}

/// Returns the modules of `directory` that each of its modules imports. `mod` stands for the directory's `mod.rs`.
fn build_import_graph<'a>(
    sources: &'a BTreeMap<PathBuf, String>,
    directory: &Path,
) -> BTreeMap<&'a str, BTreeSet<&'a str>> {
    let statements = || sources[&directory.join("mod.rs")].split(';');
    let is_reexport = |statement: &&str| statement.trim_start().starts_with("pub") && statement.contains(" use ");
    let reexports: String = statements().filter(is_reexport).collect();
    let get_member =
        |path: &'a Path| Some(get_module_name(Path::new(path.strip_prefix(directory).ok()?.iter().next()?)));
    let members: BTreeSet<&str> = sources.keys().filter_map(|path| get_member(path)).collect();
    let resolve_name = |name: &str| {
        let defines_name = |member: &&str| *member == name || list_imported_names(&reexports, member).contains(name);
        members.iter().copied().find(defines_name).unwrap_or("mod")
    };
    let absolute_prefix = format!("crate::{}", directory.to_str().unwrap().replace('/', "::"));
    let mut graph: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (path, code) in sources {
        let Some(member) = get_member(path) else { continue };
        let imports = graph.entry(member).or_default();
        if member == "mod" {
            let body: String = statements().filter(|statement| !is_reexport(statement)).collect();
            let is_used = |other: &&str| {
                let mut reexported_names = list_imported_names(&reexports, other).into_iter();
                let has_word = |name| body.split(|c| !is_identifier_character(c)).any(|word| word == name);
                !list_imported_names(&body, other).is_empty() || reexported_names.any(has_word)
            };
            imports.extend(members.iter().copied().filter(is_used));
            continue;
        }
        let is_direct_child = path.parent() == Some(directory) || *path == directory.join(member).join("mod.rs");
        let relative_prefix = if is_direct_child { "super" } else { "super::super" };
        let names =
            [relative_prefix, &absolute_prefix].into_iter().flat_map(|prefix| list_imported_names(code, prefix));
        imports.extend(names.filter(|name| !["", "self", "super"].contains(name)).map(resolve_name));
        imports.remove(member);
    }
    graph
}

#[test]
fn no_modules_import_each_other() {
    let (sources, mut cycles) = (read_sources(), BTreeMap::new());
    for directory in sources.keys().filter(|path| path.ends_with("mod.rs")).map(|path| path.parent().unwrap()) {
        let mut graph = build_import_graph(&sources, directory);
        // A module that imports none of the rest, or that none of them imports, is on no cycle.
        loop {
            let previous = graph.clone();
            graph.retain(|member, imports| {
                imports.retain(|import| previous.contains_key(import));
                !imports.is_empty() && previous.values().any(|others| others.contains(member))
            });
            if graph == previous {
                break;
            }
        }
        cycles.extend((!graph.is_empty()).then_some((directory, graph)));
    }
    assert!(cycles.is_empty(), "{cycles:?}");
}
