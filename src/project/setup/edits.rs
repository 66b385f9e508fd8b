//! Translates a correction into changes of the setup files.

use std::path::Path;

use super::bin_rows::{create_bin_table, store_bounds};
use super::contrast_renaming::rename_contrast_terms;
use super::design_matrix::store_condition;
use super::directory::{FileChange, SetupDirectory};
use super::error::SetupEditError;
use super::guide_reader::GuideTables;
use super::sample_rows::{LabelChange, remove_sheet_rows, store_labels};
use crate::model::setup::{FileEvidence, SampleAttribute, SampleSource, ScreenType, Setup, SetupEdit};
use crate::model::text::normalize_keyword;
use crate::model::{ColumnRole, Diagnostic, Diagnostics, InputFileRole};
use crate::project::contrast::parse_design_contrast;
use crate::project::design::DesignTable;
use crate::project::sample_sheet::read_sample_sheet;

/// Returns the changes that apply `edit` to the current files of the directory `root`. `setup` is the interpretation
/// that the user saw, which supplies the proposed values.
pub fn plan_edit(root: &Path, setup: &Setup, edit: &SetupEdit) -> Result<Vec<FileChange>, Diagnostic> {
    let mut directory = SetupDirectory::list_files(root)?;
    directory.load_settings()?;
    let mut editor = SetupEditor { directory, setup };
    editor.store_proposed_files()?;
    editor.apply_edit(edit)?;
    Ok(editor.directory.into_changes())
}

struct SetupEditor<'a> {
    directory: SetupDirectory<'a>,
    setup: &'a Setup,
}

/// Returns the table and the key of the setting that names the file of `role`.
fn get_file_setting(role: InputFileRole) -> (&'static str, &'static str) {
    if role == InputFileRole::Controls { ("controls", "file") } else { ("files", role.get_key()) }
}

impl SetupEditor<'_> {
    fn apply_edit(&mut self, edit: &SetupEdit) -> Result<(), Diagnostic> {
        match edit {
            SetupEdit::AcceptProposal => {
                self.store_samples(&[])?;
                if self.setup.are_contrasts_proposed { self.change_contrasts(None, &[]) } else { Ok(()) }
            }
            SetupEdit::SetFileRole { path, role } => self.set_file_role(path, *role),
            SetupEdit::SetSheet { role, sheet_name } => self.set_setting(("sheets", role.get_key()), sheet_name),
            &SetupEdit::SetColumnRole { table_index, column_index, role } => {
                self.set_column_role(table_index, column_index, role)
            }
            SetupEdit::ToggleControlTarget { name } => self.toggle_control_target(name),
            SetupEdit::SetControlList { list, values } => self.set_list(("controls", list.get_key()), values),
            SetupEdit::SetScreenType(screen_type) => self.set_screen_type(*screen_type),
            SetupEdit::SetSampleLabel { sample_names, attribute, label } => {
                self.set_sample_label(sample_names, *attribute, label)?;
                rename_contrast_terms(&mut self.directory, self.setup, sample_names, *attribute, label)
            }
            SetupEdit::RemoveSamples { sample_names } => self.remove_samples(sample_names),
            SetupEdit::SetBaseline { conditions } => {
                self.store_samples(&[])?;
                self.set_list(("mle", "baseline"), conditions)
            }
            SetupEdit::SetBinBounds { key, bounds } => {
                self.store_proposed_samples()?;
                store_bounds(&mut self.directory, key, Some(bounds))
            }
            SetupEdit::RemoveBin(key) => {
                let members = self.setup.samples.iter().filter(|sample| sample.bin.eq_ignore_ascii_case(&key.name));
                let sample_names: Vec<String> = members.map(|sample| sample.name.clone()).collect();
                let row_count = self.setup.bins.rows.iter().filter(|bin| bin.key.name == key.name).count();
                if row_count == 1 && !sample_names.is_empty() {
                    self.remove_samples(&sample_names)?;
                }
                match self.directory.files.get_path(InputFileRole::Bins) {
                    Some(_) => store_bounds(&mut self.directory, key, None),
                    None => Ok(()),
                }
            }
            SetupEdit::ChangeContrasts { removed_name, added } => {
                self.store_proposed_samples()?;
                self.change_contrasts(removed_name.as_deref(), added)
            }
        }
    }

    fn set_setting(&mut self, (table, key): (&'static str, &str), value: &str) -> Result<(), Diagnostic> {
        self.directory.edit_settings(|document| document.set_value(table, key, value))
    }

    /// An empty list is the default, so its key is removed.
    fn set_list(&mut self, (table, key): (&'static str, &str), values: &[String]) -> Result<(), Diagnostic> {
        if values.is_empty() {
            return self.directory.remove_setting(table, key);
        }
        self.directory.edit_settings(|document| document.set_list(table, key, values))
    }

    fn store_proposed_files(&mut self) -> Result<(), Diagnostic> {
        for file in self.setup.files.iter().filter(|file| file.evidence == FileEvidence::Content) {
            if let Some(role) = file.role.filter(|&role| self.directory.files.get_path(role).is_none()) {
                self.set_setting(get_file_setting(role), &file.path)?;
                if let Some(sheet_name) = &file.selected_sheet {
                    self.set_setting(("sheets", role.get_key()), sheet_name)?;
                }
            }
        }
        Ok(())
    }

    fn set_file_role(&mut self, path: &str, role: Option<InputFileRole>) -> Result<(), Diagnostic> {
        if role.is_some() && !self.directory.root.join(path).is_file() {
            return Err(SetupEditError::MissingFile { path: path.to_owned() }.into());
        }
        // A workbook with several tables can have several roles.
        let keeps_roles =
            role.is_some() && self.setup.files.iter().any(|file| file.path == path && file.sheet_names.len() > 1);
        let roles = self.directory.files.paths_by_role.clone().into_iter().filter(|_| !keeps_roles);
        for (previous_role, _) in roles.filter(|(other, other_path)| Some(*other) != role && other_path == path) {
            let (table, key) = get_file_setting(previous_role);
            self.directory.remove_setting("sheets", previous_role.get_key())?;
            // Without the empty path, the file's name or content would assign the role again.
            if previous_role.matches_name(path) || (role.is_none() && table == "files") {
                self.set_setting((table, key), "")?;
            } else {
                self.directory.remove_setting(table, key)?;
            }
        }
        match role {
            Some(role) if self.directory.files.get_path(role) != Some(Path::new(path)) => {
                self.directory.remove_setting("sheets", role.get_key())?;
                self.set_setting(get_file_setting(role), path)
            }
            _ => Ok(()),
        }
    }

    fn set_column_role(&mut self, table_index: usize, column_index: usize, role: ColumnRole) -> Result<(), Diagnostic> {
        let column = &self.setup.tables[table_index].columns[column_index];
        let (name, previous_role) = (&column.name, column.assignment.map(|(role, _)| role));
        if previous_role == Some(role) {
            return Ok(());
        }
        if let Some(key) = role.get_setting_key() {
            if normalize_keyword(name).is_empty() {
                return Err(SetupEditError::UnnamedColumn { number: column_index + 1 }.into());
            }
            let settings = self.directory.settings.columns.clone();
            for (other_role, header) in settings.iter_roles() {
                if other_role != role && normalize_keyword(header) == normalize_keyword(name) {
                    self.directory.remove_setting("columns", other_role.get_setting_key().unwrap_or_default())?;
                }
            }
            return self.set_setting(("columns", key), name);
        }
        match previous_role.map(|previous_role| (previous_role, previous_role.get_setting_key())) {
            Some((_, Some(key))) => self.set_setting(("columns", key), "")?,
            Some((ColumnRole::Sample, _)) if self.setup.samples.iter().any(|sample| sample.name == *name) => {
                self.remove_samples(std::slice::from_ref(name))?;
            }
            // A numeric column that the sample sheet names is a sample.
            Some((ColumnRole::Ignored, _)) => self.store_samples(&[(name, SampleAttribute::Replicate, "")])?,
            _ => return Err(SetupEditError::FixedColumnRole { name: name.clone() }.into()),
        }
        if role == ColumnRole::Sample
            && !GuideTables::read_tables(&self.directory, &mut Diagnostics::default()).has_sample_column(name)
        {
            return Err(SetupEditError::NotASample { name: name.clone() }.into());
        }
        Ok(())
    }

    /// Any setting under `[controls]` ends recognition by name, so the recognized controls are listed first.
    fn toggle_control_target(&mut self, name: &str) -> Result<(), Diagnostic> {
        let Some(controls) = &self.setup.controls else { return Ok(()) };
        let control_targets = controls.targets.iter().filter(|target| target.is_control);
        let mut genes = self.directory.settings.controls.genes.clone();
        if controls.is_by_name {
            genes.extend(control_targets.clone().map(|target| target.name.clone()));
            self.set_list(("controls", "guides"), &controls.other_guide_ids)?;
        }
        if !genes.iter().chain(control_targets.map(|target| &target.name)).any(|gene| gene == name) {
            genes.push(name.to_owned());
            return self.set_list(("controls", "genes"), &genes);
        }
        genes.retain(|gene| gene != name);
        self.set_list(("controls", "genes"), &genes)?;
        let errors = &mut Diagnostics::default();
        let edited = GuideTables::read_tables(&self.directory, errors).read_controls(&self.directory, errors);
        if edited.iter().flat_map(|edited| &edited.targets).any(|target| target.is_control && target.name == name) {
            return Err(SetupEditError::RemainsControl { name: name.to_owned() }.into());
        }
        Ok(())
    }

    /// Disables the other type's table, and uses each sample's bin as its condition, or the reverse, if it has none.
    fn set_screen_type(&mut self, screen_type: ScreenType) -> Result<(), Diagnostic> {
        if screen_type == self.setup.screen_type {
            return Ok(());
        }
        let (enabled_role, disabled_role) = match screen_type {
            ScreenType::Growth => (InputFileRole::Design, InputFileRole::Bins),
            ScreenType::Sorting => (InputFileRole::Bins, InputFileRole::Design),
        };
        if self.directory.files.get_path(disabled_role).is_some() {
            self.set_setting(get_file_setting(disabled_role), "")?;
        }
        if enabled_role.get_configured_path(&self.directory.settings).is_some_and(Path::is_empty) {
            self.directory.remove_setting("files", enabled_role.get_key())?;
        }
        if self.directory.files.get_path(enabled_role).is_some() {
            return Ok(());
        }
        let (attribute, other_attribute) =
            (screen_type.get_group_attribute(), self.setup.screen_type.get_group_attribute());
        let unlabelled_samples = self.setup.samples.iter().filter(|sample| sample.get_label(attribute).is_empty());
        let changes: Vec<LabelChange> = unlabelled_samples
            .map(|sample| (sample.name.as_str(), attribute, sample.get_label(other_attribute)))
            .collect();
        self.store_samples(&changes)?;
        if screen_type == ScreenType::Sorting { create_bin_table(&mut self.directory) } else { Ok(()) }
    }

    fn set_sample_label(
        &mut self,
        names: &[String],
        attribute: SampleAttribute,
        label: &str,
    ) -> Result<(), Diagnostic> {
        if self.setup.sample_source == SampleSource::DesignMatrix && attribute == SampleAttribute::Condition {
            return store_condition(&mut self.directory, names, label);
        }
        self.store_samples(&names.iter().map(|name| (name.as_str(), attribute, label)).collect::<Vec<_>>())
    }

    /// A sample with data keeps its row in the sheet, which may name its read files.
    fn remove_samples(&mut self, names: &[String]) -> Result<(), Diagnostic> {
        self.set_sample_label(names, self.setup.screen_type.get_group_attribute(), "")?;
        let missing_samples =
            self.setup.samples.iter().filter(|sample| sample.is_missing && names.contains(&sample.name));
        remove_sheet_rows(&mut self.directory, &missing_samples.map(|sample| sample.name.as_str()).collect::<Vec<_>>())
    }

    fn store_proposed_samples(&mut self) -> Result<(), Diagnostic> {
        if self.setup.sample_source == SampleSource::Proposal { self.store_samples(&[]) } else { Ok(()) }
    }

    /// Writes `changes` to the sample sheet, with all other labels if the sheet is not their source yet.
    fn store_samples(&mut self, changes: &[LabelChange]) -> Result<(), Diagnostic> {
        let Setup { samples, sample_source, screen_type, baseline_conditions, .. } = self.setup;
        let mut labels: Vec<LabelChange> = Vec::new();
        if *sample_source == SampleSource::Proposal
            || (*sample_source == SampleSource::CountTable && !changes.is_empty())
        {
            for sample in samples {
                let attributes = screen_type.list_attributes().iter();
                labels.extend(
                    attributes.map(|&attribute| (sample.name.as_str(), attribute, sample.get_label(attribute))),
                );
            }
        }
        for &change in changes {
            match labels.iter_mut().find(|label| (label.0, label.1) == (change.0, change.1)) {
                Some(label) => *label = change,
                None => labels.push(change),
            }
        }
        if labels.is_empty() {
            return Ok(());
        }
        store_labels(&mut self.directory, &labels)?;
        if baseline_conditions.is_empty() { Ok(()) } else { self.keep_baseline() }
    }

    /// Sets `baseline` if the edited sheet would otherwise have another baseline than the one that the user saw. A
    /// baseline condition that no sample has any more is followed to the new condition of its samples.
    fn keep_baseline(&mut self) -> Result<(), Diagnostic> {
        let Ok(Some(sheet)) = self.directory.parse_table(InputFileRole::Samples, read_sample_sheet) else {
            return Ok(());
        };
        let Setup { samples, baseline_conditions, .. } = self.setup;
        let has_condition = |condition: &String| sheet.rows.iter().any(|row| row.condition.as_ref() == Some(condition));
        let mut expected: Vec<String> =
            baseline_conditions.iter().filter(|name| has_condition(name)).cloned().collect();
        if expected.is_empty() {
            let sample = samples.iter().find(|sample| baseline_conditions.contains(&sample.condition));
            let row = sheet.rows.iter().find(|row| sample.is_some_and(|sample| sample.name == row.name));
            let is_new = |condition: &String| samples.iter().all(|sample| sample.condition != *condition);
            expected.extend(row.and_then(|row| row.condition.clone()).filter(is_new));
        }
        let design = DesignTable::from_sample_sheet(&sheet, &self.directory.settings.mle.baseline);
        let is_kept = design.ok().flatten().is_some_and(|design| {
            let mut conditions = sheet.rows.iter().filter_map(|row| row.condition.as_ref());
            conditions.all(|condition| expected.contains(condition) != design.column_names[1..].contains(condition))
        });
        if is_kept { Ok(()) } else { self.set_list(("mle", "baseline"), &expected) }
    }

    /// Stores the proposed contrasts too. The table is written even if it is empty, which ends the proposal.
    fn change_contrasts(&mut self, removed_name: Option<&str>, added: &[(String, String)]) -> Result<(), Diagnostic> {
        for (name, formula) in added {
            parse_design_contrast(name, formula, &self.setup.contrast_terms)?;
        }
        let proposed = self.setup.contrasts.iter().filter(|_| self.setup.are_contrasts_proposed);
        self.directory.edit_settings(|document| {
            document.ensure_table("contrasts")?;
            for (name, formula) in proposed.chain(added.iter().map(|(name, formula)| (name, formula))) {
                document.set_value("contrasts", name, formula)?;
            }
            if let Some(name) = removed_name {
                document.remove_key("contrasts", name);
            }
            Ok(())
        })
    }
}
