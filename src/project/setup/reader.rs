//! Interprets a project directory as far as its files are valid.

use std::path::{Path, PathBuf};

use super::design_reader::{DesignReader, read_sheet};
use super::directory::SetupDirectory;
use super::guide_reader::GuideTables;
use super::loaded_tables::LoadedTables;
use crate::model::setup::{FileEvidence, Setup, SetupFile, SetupQuestion, SetupReads};
use crate::model::{InputFileRole, Sample, Settings};
use crate::project::design::{DesignTable, read_design_table};
use crate::project::input_files::{FASTA_EXTENSIONS, TABLE_EXTENSIONS, has_extension};
use crate::project::proposal::SampleCorrelations;
use crate::project::sample_sheet::SampleSheet;
use crate::project::scaffold::{ProjectScaffold, assign_roles_by_content, list_samples};
use crate::project::table::list_visible_sheets;

/// Returns the interpretation of the directory `root`. `compute_correlations` is called only to propose a design,
/// and `list_reads` only if there is no count table.
pub fn read_setup(
    root: &Path,
    loaded: LoadedTables,
    compute_correlations: impl FnOnce(&[Sample]) -> SampleCorrelations,
    list_reads: impl FnOnce(&Settings, Option<&SampleSheet>, Option<&DesignTable>) -> SetupReads,
) -> Setup {
    let mut setup = Setup::default();
    let Some(mut directory) = setup.errors.record_error(SetupDirectory::list_files(root)) else { return setup };
    setup.save_error = directory.load_settings().err();
    let proposed_roles = if setup.save_error.is_none() { propose_file_roles(&mut directory) } else { Vec::new() };
    setup.files = list_files(&directory, &proposed_roles);
    if setup.save_error.is_some() {
        return setup;
    }

    // The load did not use the files whose roles are only proposed.
    let loaded = if proposed_roles.is_empty() { loaded } else { LoadedTables::default() };
    let tables = GuideTables::complete_tables(&directory, loaded, &mut setup.errors);
    tables.add_columns(&directory, &mut setup);
    setup.controls = tables.read_controls(&directory, &mut setup.errors);
    let sheet = read_sheet(&directory, &mut setup.errors);
    let sample_names: Vec<String> = if directory.files.get_path(InputFileRole::Counts).is_some() {
        tables.counts.as_deref().into_iter().flat_map(list_samples).map(|sample| sample.name).collect()
    } else {
        let design = directory.parse_table(InputFileRole::Design, read_design_table).unwrap_or_default();
        setup.reads = list_reads(&directory.settings, sheet.as_ref(), design.as_ref());
        setup.files.retain(|file| file.role.is_some() || !setup.reads.index_sheet_paths.contains(&file.path));
        let has_reads = setup.reads.file_count > 0 || !setup.reads.run_folder_paths.is_empty();
        if directory.files.get_path(InputFileRole::Library).is_none() {
            setup.questions.push(if has_reads { SetupQuestion::Library } else { SetupQuestion::CountTable });
        } else if !has_reads && proposed_roles.contains(&InputFileRole::Library) {
            setup.questions.push(SetupQuestion::CountTable);
        }
        setup.reads.sample_names.clone()
    };
    DesignReader {
        directory: &directory,
        counts: tables.counts.as_deref(),
        sample_names: &sample_names,
        sheet: sheet.as_ref(),
    }
    .add_design(&mut setup, compute_correlations);
    setup.questions.sort_by_key(|question| !question.is_blocking());
    setup
}

/// If the project lacks its guides or its design, assigns roles by content. Returns those roles.
fn propose_file_roles(directory: &mut SetupDirectory) -> Vec<InputFileRole> {
    use InputFileRole::{Bins, Counts, Design, Library, Samples};
    let has_any_role = |roles: &[InputFileRole]| roles.iter().any(|&role| directory.files.get_path(role).is_some());
    if has_any_role(&[Counts, Library]) && has_any_role(&[Samples, Bins, Design]) {
        return Vec::new();
    }
    let is_unassigned = |name: &&String| !directory.files.iter_paths().any(|path| path == Path::new(name));
    let names: Vec<String> = directory.file_names.iter().filter(is_unassigned).cloned().collect();
    let mut files = directory.files.clone();
    let inferred = assign_roles_by_content(
        directory.root,
        &names,
        &directory.settings,
        &mut files,
        &mut ProjectScaffold::default(),
    );
    // A role that is set to "" stays unassigned, and so does one that several files contest by name.
    files.paths_by_role.retain(|&role, _| {
        role.get_configured_path(&directory.settings).is_none()
            && !directory.file_names.iter().any(|name| role.matches_name(name))
    });
    let mut sheets = toml::Table::try_from(&directory.settings.sheets).expect("sheet names are strings");
    sheets.extend(inferred.sheets);
    directory.settings.sheets = sheets.try_into().expect("every inferred role has a key under [sheets]");
    let roles = files.paths_by_role.keys().copied().collect();
    directory.files.paths_by_role.extend(files.paths_by_role);
    roles
}

/// Returns the files that have a role, followed by the tracks and the other tables.
fn list_files(directory: &SetupDirectory, proposed_roles: &[InputFileRole]) -> Vec<SetupFile> {
    let build_file = |path: &PathBuf, evidence| SetupFile {
        path: path.to_string_lossy().into_owned(),
        role: None,
        evidence,
        sheet_names: Vec::new(),
        selected_sheet: None,
    };
    let mut files = Vec::new();
    for (&role, path) in &directory.files.paths_by_role {
        let evidence = match role.get_configured_path(&directory.settings) {
            Some(_) => FileEvidence::Setting,
            None if proposed_roles.contains(&role) => FileEvidence::Content,
            None => FileEvidence::Name,
        };
        let mut file = SetupFile { role: Some(role), ..build_file(path, evidence) };
        let has_sheet_key = !matches!(role, InputFileRole::Exclusions | InputFileRole::Reviews);
        if has_sheet_key && has_extension(&file.path, &["xlsx", "xls"]) {
            file.sheet_names = directory.parse_table(role, list_visible_sheets).ok().flatten().unwrap_or_default();
            file.selected_sheet = role.get_sheet_name(&directory.settings).map(str::to_owned);
        }
        files.push(file);
    }
    files.extend(directory.files.track_paths.iter().map(|path| build_file(path, FileEvidence::Track)));
    for name in &directory.file_names {
        let is_table = has_extension(name, TABLE_EXTENSIONS) || has_extension(name, FASTA_EXTENSIONS);
        if is_table && !files.iter().any(|file| file.path == *name) {
            files.push(build_file(&name.into(), FileEvidence::Unused));
        }
    }
    files
}
