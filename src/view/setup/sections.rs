//! A setup as titled groups of rows, each with the fields that change it.

use super::field::SetupField;
use super::forms::{get_control_list, get_screen_type_label};
use crate::model::ColumnRole;
use crate::model::setup::{
    ControlList, FileEvidence, SampleSource, ScreenType, Setup, SetupControls, SetupFile, SetupSample, SetupTable,
};
use crate::model::text::{format_count, format_name_list};
use crate::view::figure::{Line, StyleRole};

/// The text of a value that is not set.
const UNSET_TEXT: &str = "-";
/// The text of a value without which there are no results.
const NEEDED_TEXT: &str = "needed";

/// A heading and its rows.
#[derive(Debug, Clone, PartialEq)]
pub struct SetupSection {
    /// The title, followed by the header of each further cell.
    pub headers: Vec<String>,
    /// The rows below the heading.
    pub rows: Vec<SetupRow>,
}

/// One file, column, sample, bin, contrast or setting.
#[derive(Debug, Clone, PartialEq)]
pub struct SetupRow {
    /// The first cell names the row.
    pub cells: Vec<Line>,
    /// Each editable cell's index and field. There is at least one, except in a row that only informs.
    pub fields: Vec<(usize, SetupField)>,
}

impl SetupRow {
    fn new(name: impl Into<String>) -> Self {
        Self { cells: vec![Line::new_plain(name)], fields: Vec::new() }
    }

    /// Creates a row that only offers to add an entry.
    fn new_action(text: &str, field: SetupField) -> Self {
        Self { cells: vec![Line::new(StyleRole::Faint, text)], fields: vec![(0, field)] }
    }

    fn add_field(mut self, cell: Line, field: SetupField) -> Self {
        self.fields.push((self.cells.len(), field));
        self.cells.push(cell);
        self
    }

    fn add_note(mut self, text: impl Into<String>) -> Self {
        self.cells.push(Line::new(StyleRole::Faint, text));
        self
    }

    /// Returns whether the row shows no part of the setup, and only offers to add one.
    #[must_use]
    pub fn is_action(&self) -> bool {
        matches!(self.fields[..], [(_, SetupField::NewFile | SetupField::NewContrast)])
    }

    /// Returns whether the row lacks a value without which there are no results.
    #[must_use]
    pub fn needs_value(&self) -> bool {
        self.cells.iter().any(|cell| cell.style == StyleRole::Warning)
    }

    /// Returns the name of the row's sample, if it is one.
    #[must_use]
    pub fn get_sample_name(&self) -> Option<&String> {
        match &self.fields.first()?.1 {
            SetupField::SampleLabel { sample_names, .. } => sample_names.first(),
            _ => None,
        }
    }
}

impl SetupSection {
    fn new(headers: &[&str], rows: impl IntoIterator<Item = SetupRow>) -> Self {
        Self { headers: headers.iter().map(|&header| header.to_owned()).collect(), rows: rows.into_iter().collect() }
    }

    /// Returns the largest width of each column according to `measure_text`. The last text of a row is not followed by
    /// another, so it widens no column.
    pub fn compute_widths(&self, measure_text: impl Fn(&str) -> usize) -> Vec<usize> {
        let header_texts = self.headers.iter().collect();
        let row_texts = self.rows.iter().map(|row| row.cells.iter().map(|cell| &cell.text).collect::<Vec<_>>());
        let mut widths = Vec::new();
        for texts in row_texts.chain([header_texts]) {
            widths.resize(widths.len().max(texts.len()), 0);
            for (width, text) in widths.iter_mut().zip(&texts[..texts.len() - 1]) {
                *width = measure_text(text).max(*width);
            }
        }
        widths
    }
}

fn format_value(value: &str) -> Line {
    if value.is_empty() { Line::new(StyleRole::Faint, UNSET_TEXT) } else { Line::new(StyleRole::Accent, value) }
}

fn format_required_value(value: &str) -> Line {
    if value.is_empty() { Line::new(StyleRole::Warning, NEEDED_TEXT) } else { format_value(value) }
}

/// Returns the sections that have rows, with the design before the long list of columns.
#[must_use]
pub fn build_sections(setup: &Setup) -> Vec<SetupSection> {
    let mut sections = vec![build_file_section(setup)];
    if !setup.samples.is_empty() {
        sections.extend([build_design_section(setup), build_bin_section(setup), build_contrast_section(setup)]);
        sections.push(build_sample_section(setup));
    }
    sections.extend(setup.controls.as_ref().map(|controls| build_control_section(setup, controls)));
    sections.extend(setup.tables.iter().enumerate().map(|(index, table)| build_column_section(table, index)));
    sections.retain(|section| !section.rows.is_empty());
    sections
}

fn build_file_row(file: &SetupFile) -> SetupRow {
    let (default_role, evidence) = match file.evidence {
        FileEvidence::Name => ("", "its name"),
        FileEvidence::Setting => ("", "set in guidewatch.toml"),
        FileEvidence::Content => ("", "its content (proposed)"),
        FileEvidence::Track => ("track", "its extension"),
        FileEvidence::Unused => ("unused", ""),
    };
    let role = file.role.map_or_else(|| Line::new(StyleRole::Faint, default_role), |role| format_value(role.get_key()));
    let row =
        SetupRow::new(&file.path).add_field(role, SetupField::FileRole { path: file.path.clone() }).add_note(evidence);
    match file.role.filter(|_| file.sheet_names.len() > 1 || file.selected_sheet.is_some()) {
        Some(role) => {
            let sheet = format!("sheet: {}", file.selected_sheet.as_deref().unwrap_or("inferred"));
            row.add_field(format_value(&sheet), SetupField::Sheet(role))
        }
        None => row,
    }
}

fn build_file_section(setup: &Setup) -> SetupSection {
    let mut rows: Vec<SetupRow> = setup.files.iter().map(build_file_row).collect();
    if setup.reads.file_count > 0 {
        rows.push(
            SetupRow::new(format_count(setup.reads.file_count, "FASTQ file")).add_note("reads").add_note("their names"),
        );
    }
    for path in &setup.reads.run_folder_paths {
        rows.push(SetupRow::new(path).add_note("run folder").add_note("its RunInfo.xml"));
    }
    for path in &setup.reads.index_sheet_paths {
        rows.push(SetupRow::new(path).add_note("indexes").add_note("its name"));
    }
    for question in &setup.questions {
        if let Some(field @ SetupField::FileForRole(role)) = SetupField::from_question(setup, question) {
            rows.push(SetupRow::new(format!("({})", role.get_key())).add_field(format_required_value(""), field));
        }
    }
    rows.push(SetupRow::new_action("+ add a file by its path", SetupField::NewFile));
    SetupSection::new(&["Files", "role", "evidence"], rows)
}

fn build_design_section(setup: &Setup) -> SetupSection {
    let screen_type = format_value(get_screen_type_label(setup.screen_type));
    let mut rows = vec![SetupRow::new("type of screen").add_field(screen_type, SetupField::ScreenType)];
    if setup.screen_type == ScreenType::Growth && setup.sample_source != SampleSource::DesignMatrix {
        let conditions = format_required_value(&setup.baseline_conditions.join(", "));
        rows.push(SetupRow::new("baseline").add_field(conditions, SetupField::Baseline));
    }
    SetupSection::new(&["Design"], rows)
}

fn build_bin_section(setup: &Setup) -> SetupSection {
    let (header, separator) = match &setup.bins.bound_names[..] {
        [] => ("quantiles".to_owned(), " to "),
        names => (names.join(", "), ", "),
    };
    let rows = setup.bins.rows.iter().map(|bin| {
        let bounds = format_required_value(&bin.bounds.join(separator));
        SetupRow::new(bin.key.format_label()).add_field(bounds, SetupField::BinBounds(bin.key.clone()))
    });
    SetupSection::new(&["Bins", &header], rows)
}

fn build_contrast_section(setup: &Setup) -> SetupSection {
    let build_row = |(name, formula): (&String, &String)| {
        let row =
            SetupRow { fields: vec![(0, SetupField::ContrastName { name: name.clone() })], ..SetupRow::new(name) };
        let row = row.add_field(format_value(formula), SetupField::ContrastFormula { name: name.clone() });
        if setup.are_contrasts_proposed { row.add_note("proposed") } else { row }
    };
    let action =
        (setup.contrast_terms.len() > 1).then(|| SetupRow::new_action("+ add a contrast", SetupField::NewContrast));
    let headers: &[&str] = if setup.contrasts.is_empty() { &["Contrasts"] } else { &["Contrasts", "formula"] };
    SetupSection::new(headers, setup.contrasts.iter().map(build_row).chain(action))
}

fn build_sample_section(setup: &Setup) -> SetupSection {
    let attributes = setup.screen_type.list_attributes();
    let build_row = |sample: &SetupSample| {
        let mut row = SetupRow::new(&sample.name);
        for &attribute in attributes {
            let field = SetupField::SampleLabel { sample_names: vec![sample.name.clone()], attribute };
            row = row.add_field(format_value(sample.get_label(attribute)), field);
        }
        let is_unused = sample.get_label(setup.screen_type.get_group_attribute()).is_empty();
        row.add_note(match (sample.is_missing, is_unused) {
            (true, _) => "has no counts or reads",
            (false, true) => "unused",
            (false, false) => "",
        })
    };
    let source = match setup.sample_source {
        SampleSource::SampleSheet => "(from the sample sheet)",
        SampleSource::DesignMatrix => "(from the design matrix)",
        SampleSource::CountTable => "(from the sample names)",
        SampleSource::Proposal => "(proposed)",
    };
    let headers =
        ["Samples"].into_iter().chain(attributes.iter().map(|attribute| attribute.get_header())).chain([source]);
    SetupSection::new(&Vec::from_iter(headers), setup.samples.iter().map(build_row))
}

fn build_control_section(setup: &Setup, controls: &SetupControls) -> SetupSection {
    let format_names = |names: Vec<&String>| format_value(&format_name_list(names));
    let genes = controls.targets.iter().filter(|target| target.is_control).map(|target| &target.name).collect();
    let mut rows = vec![SetupRow::new("genes").add_field(format_names(genes), SetupField::ControlTargets)];
    for list in [ControlList::Prefixes, ControlList::Guides] {
        let is_recognized = controls.is_by_name && list == ControlList::Guides;
        let values = if is_recognized { &controls.other_guide_ids } else { get_control_list(setup, list) };
        rows.push(
            SetupRow::new(list.get_key())
                .add_field(format_names(values.iter().collect()), SetupField::ControlList(list)),
        );
    }
    let evidence = if controls.is_by_name { "recognized by name" } else { "from the settings or the control column" };
    SetupSection::new(&["Controls", &format!("{}, {evidence}", format_count(controls.guide_count, "guide"))], rows)
}

fn build_column_section(table: &SetupTable, table_index: usize) -> SetupSection {
    let rows = table.columns.iter().enumerate().map(|(column_index, column)| {
        let name = if column.name.is_empty() { format!("column {}", column_index + 1) } else { column.name.clone() };
        let role = match column.assignment {
            None => Line::new(StyleRole::Warning, "unknown"),
            Some((role @ ColumnRole::Ignored, _)) => Line::new(StyleRole::Faint, role.get_label()),
            Some((role, _)) => format_value(role.get_label()),
        };
        SetupRow::new(name)
            .add_field(role, SetupField::ColumnRole { table_index, column_index })
            .add_note(column.assignment.map_or("", |(_, evidence)| evidence.get_description()))
            .add_note(column.first_values.join(", "))
    });
    SetupSection::new(&["Columns", "role", "evidence", &format!("first values in {}", table.file)], rows)
}
