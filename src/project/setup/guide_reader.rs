//! Reads the columns and the controls of a count table and a library, as far as they are valid.

use std::sync::Arc;

use super::directory::SetupDirectory;
use super::loaded_tables::LoadedTables;
use crate::model::setup::{Setup, SetupColumn, SetupControls, SetupQuestion, SetupTable, SetupTarget};
use crate::model::{ColumnRole, Diagnostic, Diagnostics, Guides, InputFileRole, TableInterpretation};
use crate::project::annotation::ANNOTATION_ALIASES;
use crate::project::bins::read_bin_table;
use crate::project::counts::{CountTable, read_count_table};
use crate::project::design::read_design_table;
use crate::project::file_reader::read_name_list;
use crate::project::guides::{GuideSources, assemble_guides};
use crate::project::inference::{DeclaredSamples, FIRST_VALUE_COUNT, TableKind, infer_columns};
use crate::project::library::{Library, read_library};
use crate::project::sample_sheet::read_sample_sheet;
use crate::project::table::InputTable;

/// The tables that describe the guides. A field is `None` if its file is missing or invalid.
pub struct GuideTables {
    pub counts: Option<Arc<CountTable>>,
    library: Option<Arc<Library>>,
    /// `None` unless a load has assembled them.
    guides: Option<Arc<Guides>>,
}

fn read_declared_samples(directory: &SetupDirectory) -> DeclaredSamples {
    let sheet = directory.parse_table(InputFileRole::Samples, read_sample_sheet);
    let design = directory.parse_table(InputFileRole::Design, read_design_table);
    let bins =
        directory.parse_table(InputFileRole::Bins, |content| read_bin_table(content, &directory.settings.columns));
    let (sheet, design, bins) = (sheet.unwrap_or_default(), design.unwrap_or_default(), bins.unwrap_or_default());
    DeclaredSamples::from_tables(sheet.as_ref(), design.as_ref(), bins.as_ref())
}

fn convert_interpretation(table: &TableInterpretation) -> SetupTable {
    let columns = table.columns.iter().map(|column| SetupColumn {
        name: column.name.clone(),
        assignment: Some((column.role, column.evidence)),
        first_values: column.first_values.clone(),
    });
    SetupTable { file: table.file.clone(), columns: columns.collect() }
}

/// Returns the columns of an invalid table, with their roles unless inference is what fails.
fn read_invalid_table(directory: &SetupDirectory, role: InputFileRole) -> Option<SetupTable> {
    let table = directory.parse_table(role, |content| InputTable::read_guide_table(content, &ANNOTATION_ALIASES));
    let table = table.ok().flatten()?;
    let kind = if role == InputFileRole::Counts { TableKind::Counts } else { TableKind::Library };
    let (settings, declared_samples) = (&directory.settings.columns, read_declared_samples(directory));
    if let Ok(interpretation) = infer_columns(&table, kind, settings, &declared_samples, &mut Diagnostics::default()) {
        return Some(convert_interpretation(&interpretation));
    }
    let columns = table.get_header().iter().enumerate().map(|(index, name)| SetupColumn {
        name: name.clone(),
        assignment: None,
        first_values: table.iter_column(index).take(FIRST_VALUE_COUNT).map(str::to_owned).collect(),
    });
    (!table.is_empty()).then(|| SetupTable { file: table.get_file_name().to_owned(), columns: columns.collect() })
}

impl GuideTables {
    /// Parses both tables, and adds their errors to `errors`.
    pub fn read_tables(directory: &SetupDirectory, errors: &mut Diagnostics) -> Self {
        Self::complete_tables(directory, LoadedTables::default(), errors)
    }

    /// Parses the tables that `loaded` lacks, and adds their errors to `errors`.
    pub fn complete_tables(directory: &SetupDirectory, loaded: LoadedTables, errors: &mut Diagnostics) -> Self {
        let (settings, warnings) = (&directory.settings.columns, &mut Diagnostics::default());
        let counts = loaded.counts.or_else(|| {
            let counts = directory.parse_table(InputFileRole::Counts, |content| {
                read_count_table(content, settings, &read_declared_samples(directory), warnings)
            });
            errors.record_error(counts).flatten().map(Arc::new)
        });
        let library = loaded.library.or_else(|| {
            let library =
                directory.parse_table(InputFileRole::Library, |content| read_library(content, settings, warnings));
            errors.record_error(library).flatten().map(Arc::new)
        });
        Self { counts, library, guides: loaded.guides }
    }

    /// Returns whether the count table has a sample column with the header `name`.
    pub fn has_sample_column(&self, name: &str) -> bool {
        let mut columns = self.counts.iter().flat_map(|counts| &counts.interpretation).flat_map(|table| &table.columns);
        columns.any(|column| column.name == name && column.role == ColumnRole::Sample)
    }

    /// Adds the columns of both tables to `setup`, with a question for each whose roles are undetermined.
    pub fn add_columns(&self, directory: &SetupDirectory, setup: &mut Setup) {
        for (role, interpretation) in [
            (InputFileRole::Counts, self.counts.as_ref().and_then(|counts| counts.interpretation.as_ref())),
            (InputFileRole::Library, self.library.as_ref().map(|library| &library.interpretation)),
        ] {
            let table = interpretation.map(convert_interpretation).or_else(|| read_invalid_table(directory, role));
            let Some(table) = table else { continue };
            if table.columns.iter().any(|column| column.assignment.is_none()) {
                setup.questions.push(SetupQuestion::ColumnRoles { file: table.file.clone() });
            }
            setup.tables.push(table);
        }
    }

    /// Returns `None` if neither table is valid. If `[controls]` is invalid, its error is added to `errors`, and the
    /// result still has the settings, so that they can be corrected.
    pub fn read_controls(&self, directory: &SetupDirectory, errors: &mut Diagnostics) -> Option<SetupControls> {
        let settings = &directory.settings.controls;
        let mut controls = SetupControls { settings: settings.clone(), ..SetupControls::default() };
        let (file, annotation) = match &self.counts {
            Some(counts) => (&counts.file, &counts.annotation),
            None => self.library.as_ref().map(|library| (&library.file, &library.annotation))?,
        };
        let control_list =
            errors.record_error(directory.parse_table(InputFileRole::Controls, read_name_list)).flatten();
        let library = self.library.as_deref().filter(|_| self.counts.is_some());
        let sources = GuideSources {
            file,
            annotation,
            library,
            elements: None,
            controls: settings,
            control_list: control_list.as_deref(),
        };
        let assemble_from_sources = || assemble_guides(&sources, &mut Diagnostics::default()).map(Arc::new);
        let guides: Result<_, Diagnostic> = self.guides.clone().map_or_else(assemble_from_sources, Ok);
        let Some(guides) = errors.record_error(guides) else { return Some(controls) };

        let has_control_column =
            annotation.is_control.is_some() || library.is_some_and(|library| library.annotation.is_control.is_some());
        controls.is_by_name = !has_control_column && *settings == SetupControls::default().settings;
        controls.guide_count = guides.count_controls();
        let groups = guides.targets.names.iter().zip(guides.targets.guide_groups.iter());
        controls.targets.extend(groups.map(|(name, members)| SetupTarget {
            name: name.to_owned(),
            guide_count: members.len(),
            is_control: guides.filter_targeting(members).next().is_none(),
        }));
        for index in (0..guides.len()).filter(|&index| guides.is_control[index]) {
            let target_index = guides.targets.target_index_by_guide[index];
            if target_index.is_none_or(|target_index| !controls.targets[target_index as usize].is_control) {
                controls.other_guide_ids.push(guides.ids[index].to_owned());
            }
        }
        Some(controls)
    }
}
