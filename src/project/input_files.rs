//! Assigns a role to each file of a project directory, by its name and the settings.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

pub use crate::model::InputFileRole;
use crate::model::settings::SettingKey;
use crate::model::text::NameList;
use crate::model::{Diagnostic, Diagnostics, Settings};

/// The name of the settings file, which matches in any letter case.
pub const SETTINGS_FILE: &str = "guidewatch.toml";
/// The default output directory, relative to the project directory.
pub const RESULTS_DIRECTORY: &str = "results";
/// The extensions of a table, each of which may be followed by `.gz`.
pub const TABLE_EXTENSIONS: &[&str] = &["tsv", "csv", "txt", "tab", "xlsx", "xls"];
/// The further extensions of a library.
pub(super) const FASTA_EXTENSIONS: &[&str] = &["fasta", "fa", "fna", "fas"];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum InputFileError {
    #[error("the project directory cannot be read: {0}")]
    #[diagnostic(code(files::unreadable_directory), help("Provide the path of a directory"))]
    UnreadableDirectory(io::Error),

    #[error("{file_names} could each be the settings file")]
    #[diagnostic(code(files::ambiguous_settings), help("Keep only one"))]
    AmbiguousSettings { file_names: NameList },

    #[error("{file_names} could each be the {key} file")]
    #[diagnostic(code(files::ambiguous_role), help("Keep only one, or set `{key}` under [files] in guidewatch.toml"))]
    AmbiguousRole { file_names: NameList, key: &'static str },

    #[error("the project has both bins, for a sorting screen, and a design, for a growth screen")]
    #[diagnostic(code(files::bins_and_design), help("Keep only one, or set only one under [files] in guidewatch.toml"))]
    BinsAndDesign,
}

impl InputFileRole {
    /// Returns the path that `settings` assigns to this role. An empty path means that no file has the role.
    pub(super) fn get_configured_path(self, settings: &Settings) -> Option<&Path> {
        list_configured_paths(settings).into_iter().find(|(role, _)| *role == self)?.1
    }

    /// Returns the sheet that `settings` selects for this role.
    pub fn get_sheet_name(self, settings: &Settings) -> Option<&str> {
        let sheets = &settings.sheets;
        match self {
            Self::Counts => sheets.counts.as_deref(),
            Self::Library => sheets.library.as_deref(),
            Self::Samples => sheets.samples.as_deref(),
            Self::Bins => sheets.bins.as_deref(),
            Self::Design => sheets.design.as_deref(),
            Self::CopyNumbers => sheets.cnv.as_deref(),
            Self::Efficiency => sheets.efficiency.as_deref(),
            Self::Essential => sheets.essential.as_deref(),
            Self::Nonessential => sheets.nonessential.as_deref(),
            Self::Controls => sheets.controls.as_deref(),
            Self::Elements | Self::Exclusions | Self::Reviews => None,
        }
    }

    /// Returns the setting that selects the sheet for this role.
    pub fn get_sheet_setting(self) -> SettingKey {
        SettingKey::new("sheets", self.get_key())
    }

    /// Returns whether `file_name` has this role by default.
    pub(super) fn matches_name(self, file_name: &str) -> bool {
        let extensions = match self {
            Self::Elements => &["bed"],
            Self::Library if has_extension(file_name, FASTA_EXTENSIONS) => FASTA_EXTENSIONS,
            // A list of controls changes the results, so it is used only if the settings name it.
            Self::Controls => return false,
            _ => TABLE_EXTENSIONS,
        };
        split_extension(file_name)
            .is_some_and(|(stem, extension)| stem == self.get_key() && extensions.contains(&&*extension))
    }
}

/// Returns every role, with the path that `settings` assigns to it.
fn list_configured_paths(settings: &Settings) -> [(InputFileRole, Option<&Path>); 13] {
    let files = &settings.files;
    [
        (InputFileRole::Counts, &files.counts),
        (InputFileRole::Library, &files.library),
        (InputFileRole::Samples, &files.samples),
        (InputFileRole::Bins, &files.bins),
        (InputFileRole::Design, &files.design),
        (InputFileRole::Elements, &files.elements),
        (InputFileRole::CopyNumbers, &files.cnv),
        (InputFileRole::Efficiency, &files.efficiency),
        (InputFileRole::Essential, &files.essential),
        (InputFileRole::Nonessential, &files.nonessential),
        (InputFileRole::Controls, &settings.controls.file),
        (InputFileRole::Exclusions, &files.exclusions),
        (InputFileRole::Reviews, &files.reviews),
    ]
    .map(|(role, path)| (role, path.as_deref()))
}

/// Returns the first key of `settings` that names `path`.
pub fn find_path_setting(settings: &Settings, path: &Path) -> Option<SettingKey> {
    match list_configured_paths(settings).into_iter().find(|&(_, configured_path)| configured_path == Some(path)) {
        Some((InputFileRole::Controls, _)) => Some(SettingKey::new("controls", "file")),
        Some((role, _)) => Some(SettingKey::new("files", role.get_key())),
        None => settings.files.tracks.iter().any(|track| track == path).then(|| SettingKey::new("files", "tracks")),
    }
}

/// A project's input files. A relative path is relative to the project directory.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct InputFiles {
    pub paths_by_role: BTreeMap<InputFileRole, PathBuf>,
    /// The BED files other than the elements.
    pub track_paths: Vec<PathBuf>,
}

impl InputFiles {
    /// Assigns each role the path in `settings`, or else the only one of `file_names` that matches it.
    pub fn assign_roles(file_names: &[String], settings: &Settings, diagnostics: &mut Diagnostics) -> Self {
        let mut paths_by_role = BTreeMap::new();
        for (role, configured_path) in list_configured_paths(settings) {
            let matches: Vec<&String> = file_names.iter().filter(|name| role.matches_name(name)).collect();
            match (configured_path, &matches[..]) {
                (Some(path), _) if path.is_empty() => {}
                (Some(path), _) => _ = paths_by_role.insert(role, path.to_owned()),
                (None, []) => {}
                (None, [name]) => _ = paths_by_role.insert(role, name.into()),
                (None, _) => {
                    let file_names = matches.into_iter().collect();
                    diagnostics.push(InputFileError::AmbiguousRole { file_names, key: role.get_key() }.into());
                }
            }
        }
        if paths_by_role.contains_key(&InputFileRole::Bins) && paths_by_role.contains_key(&InputFileRole::Design) {
            match (&settings.files.bins, &settings.files.design) {
                (Some(_), None) => _ = paths_by_role.remove(&InputFileRole::Design),
                (None, Some(_)) => _ = paths_by_role.remove(&InputFileRole::Bins),
                _ => diagnostics.push(InputFileError::BinsAndDesign.into()),
            }
        }
        let mut track_paths = Vec::new();
        let bed_names = file_names.iter().filter(|name| has_extension(name, &["bed"]));
        for path in bed_names.map(PathBuf::from).chain(settings.files.tracks.iter().cloned()) {
            if paths_by_role.get(&InputFileRole::Elements) != Some(&path) && !track_paths.contains(&path) {
                track_paths.push(path);
            }
        }
        Self { paths_by_role, track_paths }
    }

    pub fn get_path(&self, role: InputFileRole) -> Option<&Path> {
        self.paths_by_role.get(&role).map(PathBuf::as_path)
    }

    pub fn iter_paths(&self) -> impl Iterator<Item = &Path> {
        self.paths_by_role.values().chain(&self.track_paths).map(PathBuf::as_path)
    }
}

/// Returns the paths in `settings`, and those of `file_names` that match a role, even if another file has that role.
pub fn list_candidate_inputs(file_names: &[String], settings: &Settings) -> Vec<PathBuf> {
    let assigned_files = InputFiles::assign_roles(file_names, settings, &mut Diagnostics::default());
    let roles = list_configured_paths(settings);
    let configured_paths = roles.into_iter().filter_map(|(_, path)| path).filter(|path| !path.is_empty());
    let is_candidate = |name: &&String| {
        name.eq_ignore_ascii_case(SETTINGS_FILE) || roles.iter().any(|(role, _)| role.matches_name(name))
    };
    let matching_paths = file_names.iter().filter(is_candidate).map(Path::new);
    assigned_files.iter_paths().chain(configured_paths).chain(matching_paths).map(Path::to_owned).collect()
}

/// Returns whether `file_name` is the settings file or has the stem of a role, with any extension.
pub fn has_input_name(file_name: &Path) -> bool {
    let is_role_key =
        |stem: &str| list_configured_paths(&Settings::default()).iter().any(|(role, _)| role.get_key() == stem);
    file_name.as_os_str().eq_ignore_ascii_case(SETTINGS_FILE)
        || split_extension(&file_name.to_string_lossy()).is_some_and(|(stem, _)| is_role_key(&stem))
}

/// Returns the stem and the extension of `file_name` in lower case, ignoring a final `.gz`.
pub fn split_extension(file_name: &str) -> Option<(String, String)> {
    let file_name = file_name.to_lowercase();
    let (stem, extension) = file_name.strip_suffix(".gz").unwrap_or(&file_name).rsplit_once('.')?;
    Some((stem.to_owned(), extension.to_owned()))
}

/// Returns whether `file_name` has one of `extensions`, ignoring letter case and a final `.gz`.
pub(super) fn has_extension(file_name: &str, extensions: &[&str]) -> bool {
    split_extension(file_name).is_some_and(|(_, extension)| extensions.contains(&extension.as_str()))
}

/// Returns the sorted names of the entries of `directory`, except hidden ones and those that are not UTF-8.
pub fn list_file_names(directory: &Path) -> Result<Vec<String>, Diagnostic> {
    let entries = directory.read_dir().map_err(|error| {
        Diagnostic::from(InputFileError::UnreadableDirectory(error)).in_file(&directory.to_string_lossy())
    })?;
    let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    Ok(names)
}

/// Returns the settings file among `file_names`. Several that differ in letter case are an error.
pub fn find_settings_file(file_names: &[String]) -> Result<Option<&Path>, Diagnostic> {
    let matches: Vec<&String> = file_names.iter().filter(|name| name.eq_ignore_ascii_case(SETTINGS_FILE)).collect();
    match matches[..] {
        [] => Ok(None),
        [name] => Ok(Some(Path::new(name))),
        _ => Err(InputFileError::AmbiguousSettings { file_names: matches.into_iter().collect() }.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the assigned paths and the codes of the diagnostics.
    fn assign_roles(file_names: &str, settings: &str) -> (String, Vec<String>) {
        let file_names: Vec<String> = file_names.split(' ').map(str::to_owned).collect();
        let mut diagnostics = Diagnostics::default();
        let files = InputFiles::assign_roles(&file_names, &toml::from_str(settings).unwrap(), &mut diagnostics);
        let paths: Vec<_> = files.iter_paths().map(Path::to_string_lossy).collect();
        (paths.join(" "), diagnostics.iter().map(|diagnostic| diagnostic.code.clone()).collect())
    }

    #[test]
    fn assigns_roles_by_name_and_ignores_an_unconfigured_control_list() {
        let (paths, codes) = assign_roles("a.bed controls.txt Counts.CSV.gz elements.bed library.pdf", "");
        assert_eq!((paths.as_str(), codes.len()), ("Counts.CSV.gz elements.bed a.bed", 0));
    }

    #[test]
    fn conflicts_are_errors_unless_the_settings_resolve_them() {
        let file_names = "bins.tsv counts.csv counts.tsv design.tsv";
        assert_eq!(assign_roles(file_names, "").1, ["files::ambiguous_role", "files::bins_and_design"]);
        let (paths, codes) = assign_roles(file_names, "files = { counts = 'counts.csv', design = 'design.tsv' }");
        assert_eq!((paths.as_str(), codes.len()), ("counts.csv design.tsv", 0));
    }
}
