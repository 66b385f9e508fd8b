//! Assigns roles to the files whose names do not state one, by their content.

use std::path::{Path, PathBuf};

use super::classification::classify_tables;
use super::output::ProjectScaffold;
use crate::model::Settings;
use crate::model::text::{format_name_list, quote_value};
use crate::project::input_files::{
    FASTA_EXTENSIONS, InputFileRole, InputFiles, SETTINGS_FILE, TABLE_EXTENSIONS, has_extension, has_input_name,
};

const INFERRED_ROLES: [InputFileRole; 5] =
    [InputFileRole::Counts, InputFileRole::Library, InputFileRole::Samples, InputFileRole::Bins, InputFileRole::Design];

/// The entries of `[files]` and `[sheets]` that select the inferred inputs.
#[derive(Default)]
pub struct InferredSettings {
    pub files: toml::Table,
    pub sheets: toml::Table,
}

#[derive(Clone)]
struct ClassifiedTable<'a> {
    file_name: &'a str,
    sheet_name: Option<String>,
    role: InputFileRole,
}

/// Assigns each unassigned role in `files` to the only table whose content is valid for it.
pub fn assign_roles_by_content(
    directory: &Path,
    file_names: &[String],
    settings: &Settings,
    files: &mut InputFiles,
    scaffold: &mut ProjectScaffold,
) -> InferredSettings {
    let is_table_name = |name: &&String| {
        (has_extension(name, TABLE_EXTENSIONS) || has_extension(name, FASTA_EXTENSIONS))
            && !has_input_name(Path::new(name))
    };
    let list_tables = |requested_sheet: Option<&str>| {
        let mut tables = Vec::new();
        for file_name in file_names.iter().filter(is_table_name) {
            let roles = classify_tables(&directory.join(file_name), requested_sheet, &settings.columns);
            tables.extend(roles.into_iter().map(|(role, sheet_name)| ClassifiedTable { file_name, sheet_name, role }));
        }
        tables
    };
    let visible_tables = list_tables(None);
    let mut inferred = InferredSettings::default();
    for role in INFERRED_ROLES {
        if files.get_path(role).is_some() {
            continue;
        }
        let key = role.get_key();
        let mut candidates =
            role.get_sheet_name(settings).map_or_else(|| visible_tables.clone(), |name| list_tables(Some(name)));
        candidates.retain(|table| table.role == role);
        if !candidates.iter().all(is_normalized_copy) {
            candidates.retain(|table| !is_normalized_copy(table));
        }
        let mut candidate_files: Vec<&str> = candidates.iter().map(|table| table.file_name).collect();
        candidate_files.dedup();
        match candidate_files[..] {
            [] => {}
            [name] => {
                scaffold.inferences.push(format!("{} is the {key} file", quote_value(name)));
                inferred.files.insert(key.to_owned(), name.into());
                files.paths_by_role.insert(role, PathBuf::from(name));
                // Among several valid sheets, the table reader selects one or reports them.
                if let [ClassifiedTable { sheet_name: Some(sheet_name), .. }] = &candidates[..] {
                    scaffold.inferences.push(format!("its sheet {} is the {key} table", quote_value(sheet_name)));
                    inferred.sheets.insert(key.to_owned(), sheet_name.as_str().into());
                }
            }
            _ => scaffold.missing_inputs.push(format!(
                "which of {} is the {key} file; set `{key}` under [files] in {SETTINGS_FILE}",
                format_name_list(candidate_files)
            )),
        }
    }
    inferred
}

/// `mageck count` writes a normalized copy beside its count table.
fn is_normalized_copy(table: &ClassifiedTable) -> bool {
    let names = format!("{} {}", table.file_name, table.sheet_name.as_deref().unwrap_or_default()).to_lowercase();
    ["normalized", "normalised"].iter().any(|word| names.contains(word))
}
