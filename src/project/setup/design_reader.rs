//! Reads the samples' labels, the bins and the contrasts, and proposes those that the setup files lack.

use indexmap::IndexSet;

use super::bin_rows::read_bin_rows;
use super::design_matrix::list_conditions;
use super::directory::SetupDirectory;
use super::sample_rows::{merge_rows, read_unchecked_sheet};
use crate::model::setup::{
    BinKey, FileEvidence, SampleAttribute, SampleSource, ScreenType, Setup, SetupBin, SetupQuestion, SetupSample,
};
use crate::model::text::{NameList, normalize_keyword};
use crate::model::{Diagnostics, InputFileRole, Sample};
use crate::project::bin_names::BinNames;
use crate::project::bins::read_bin_table;
use crate::project::counts::CountTable;
use crate::project::design::read_design_table;
use crate::project::proposal::{
    DesignProposal, OpenQuestion, ProposedDesign, SampleCorrelations, propose_from_names, propose_from_sample_sheet,
};
use crate::project::sample_sheet::{SampleRow, SampleSheet, read_sample_sheet};
use crate::project::scaffold::list_samples;

/// The inputs from which the design part of a [`Setup`] is read.
pub struct DesignReader<'a> {
    pub directory: &'a SetupDirectory<'a>,
    pub counts: Option<&'a CountTable>,
    /// The samples that have counts or reads.
    pub sample_names: &'a [String],
    pub sheet: Option<&'a SampleSheet>,
}

/// Returns the sample sheet, unless it is missing or unreadable. One with inconsistent labels is also an error.
pub fn read_sheet(directory: &SetupDirectory, errors: &mut Diagnostics) -> Option<SampleSheet> {
    let sheet = errors.record_error(directory.parse_table(InputFileRole::Samples, read_sample_sheet));
    sheet.unwrap_or_else(|| directory.parse_table(InputFileRole::Samples, read_unchecked_sheet).unwrap_or_default())
}

impl DesignReader<'_> {
    /// Adds the screen type, the samples, the bins, the contrasts and their questions to `setup`.
    pub fn add_design(&self, setup: &mut Setup, compute_correlations: impl FnOnce(&[Sample]) -> SampleCorrelations) {
        let settings = &self.directory.settings;
        let bins = self.directory.parse_table(InputFileRole::Bins, |content| read_bin_rows(content, &settings.columns));
        setup.bins = setup.errors.record_error(bins).flatten().unwrap_or_default();
        setup.contrasts = settings.contrasts.clone();
        let known_bins: Vec<String> = setup.bins.rows.iter().map(|bin| bin.key.name.clone()).collect();
        let sheet_rows = self.sheet.map_or(&[][..], |sheet| &sheet.rows);
        let has_conditions = sheet_rows.iter().any(|row| row.condition.is_some());
        let has_sheet_bins = sheet_rows.iter().any(|row| row.bin.is_some());
        let has_bin_table = self.has_file(InputFileRole::Bins);
        if has_bin_table || (has_sheet_bins && !has_conditions && !self.has_file(InputFileRole::Design)) {
            setup.screen_type = ScreenType::Sorting;
        }

        let is_sorting = setup.screen_type == ScreenType::Sorting;
        if !is_sorting && self.has_file(InputFileRole::Design) {
            self.add_design_matrix(setup, sheet_rows);
        } else if if is_sorting { has_sheet_bins } else { has_conditions } {
            self.add_sheet(setup, sheet_rows, &known_bins);
        } else if let Some(rows) = self.derive_sorted_rows(setup) {
            (setup.sample_source, setup.samples) = (SampleSource::CountTable, merge_rows(&rows));
        } else if !self.sample_names.is_empty() && self.sheet.is_some() == self.has_file(InputFileRole::Samples) {
            let correlations = self.counts.map(|counts| compute_correlations(&list_samples(counts)));
            let proposal = propose_from_names(self.sample_names, &known_bins, correlations.as_ref());
            self.add_proposed_samples(setup, proposal, has_bin_table);
        }
        self.match_sample_names(setup);
        match setup.screen_type {
            ScreenType::Sorting => complete_sorting_setup(setup),
            ScreenType::Growth if setup.sample_source == SampleSource::DesignMatrix => {}
            ScreenType::Growth => {
                let conditions = setup.list_labels(SampleAttribute::Condition).into_iter().map(str::to_owned);
                setup.contrast_terms = conditions.filter(|name| !setup.baseline_conditions.contains(name)).collect();
            }
        }
    }

    fn has_file(&self, role: InputFileRole) -> bool {
        self.directory.files.get_path(role).is_some()
    }

    fn add_design_matrix(&self, setup: &mut Setup, sheet_rows: &[SampleRow]) {
        setup.sample_source = SampleSource::DesignMatrix;
        let table = self.directory.parse_table(InputFileRole::Design, read_design_table);
        let Some(table) = setup.errors.record_error(table).flatten() else { return };
        let build_row = |(name, condition): (&str, String)| SampleRow {
            name: name.to_owned(),
            condition: Some(condition),
            ..SampleRow::default()
        };
        let design_rows = list_conditions(&table).into_iter().map(build_row);
        let replicate_rows = sheet_rows.iter().map(|row| SampleRow { condition: None, ..row.clone() });
        setup.samples = merge_rows(&design_rows.chain(replicate_rows).collect::<Vec<_>>());
        setup.contrast_terms = table.column_names[1..].to_vec();
    }

    fn add_sheet(&self, setup: &mut Setup, rows: &[SampleRow], known_bins: &[String]) {
        let is_known_bin = |bin: &str| known_bins.iter().any(|known| known.eq_ignore_ascii_case(bin));
        let mut rows: Vec<SampleRow> =
            rows.iter().map(|row| SampleRow { bin: row.resolve_bin(is_known_bin), ..row.clone() }).collect();
        setup.samples = merge_rows(&rows);
        let unsorted_keyword = self.directory.settings.columns.unsorted.as_deref().map(normalize_keyword);
        for row in &mut rows {
            if setup.screen_type == ScreenType::Growth {
                row.bin = None;
            } else if row.bin.is_some() && row.bin.as_deref().map(normalize_keyword) == unsorted_keyword {
                row.bin = Some("unsorted".to_owned());
            }
        }
        let sheet = SampleSheet { file: String::new(), rows };
        if let Some(proposal) = propose_from_sample_sheet(&sheet, known_bins, &self.directory.settings.mle.baseline) {
            self.add_proposed_details(setup, proposal);
        }
    }

    /// Returns the rows that the loader derives from a valid bin table without a sample sheet, if any is sorted.
    fn derive_sorted_rows(&self, setup: &Setup) -> Option<Vec<SampleRow>> {
        let settings = &self.directory.settings.columns;
        if let Some(rows) = self.counts.and_then(|counts| counts.implied_sample_rows.as_ref())
            && setup.screen_type == ScreenType::Sorting
        {
            return Some(rows.clone());
        }
        // Names split into factors are the better proposal, so the suffix rule is shown only where it is in effect.
        if setup
            .files
            .iter()
            .any(|file| file.role == Some(InputFileRole::Bins) && file.evidence == FileEvidence::Content)
        {
            return None;
        }
        let bins =
            self.directory.parse_table(InputFileRole::Bins, |content| read_bin_table(content, settings)).ok()??;
        let bin_names = BinNames::new(&bins, settings);
        let rows: Vec<SampleRow> =
            self.sample_names.iter().filter_map(|name| bin_names.parse_sample_name(name)).collect();
        rows.iter().filter_map(|row| row.bin.as_deref()).any(|bin| !bin_names.is_unsorted(bin)).then_some(rows)
    }

    fn add_proposed_samples(&self, setup: &mut Setup, proposal: DesignProposal, has_bin_table: bool) {
        setup.sample_source = SampleSource::Proposal;
        match &proposal.design {
            // The bin table has no rows yet, so the labels are the user's to enter.
            ProposedDesign::Growth(_) if has_bin_table => return,
            ProposedDesign::Growth(growth) => setup.samples.extend(growth.samples.iter().map(|sample| SetupSample {
                name: sample.name.clone(),
                condition: sample.condition.clone(),
                replicate: sample.replicate.clone().unwrap_or_default(),
                ..SetupSample::default()
            })),
            ProposedDesign::Sorting(sorting) => {
                setup.screen_type = ScreenType::Sorting;
                setup.samples.extend(sorting.samples.iter().map(|sample| SetupSample {
                    name: sample.name.clone(),
                    screen: sample.screens.join(","),
                    replicate: sample.replicate.clone().unwrap_or_default(),
                    bin: sample.bin.clone().unwrap_or_default(),
                    ..SetupSample::default()
                }));
            }
        }
        setup.evidence = proposal.evidence.iter().map(ToString::to_string).collect();
        self.add_proposed_details(setup, proposal);
    }

    /// Adds the baseline, the contrasts, the missing bins and the questions of `proposal`.
    fn add_proposed_details(&self, setup: &mut Setup, proposal: DesignProposal) {
        // An empty `[contrasts]` table records that the user has declined the proposed ones.
        let has_contrast_table =
            self.directory.read_settings_document().is_ok_and(|document| document.contains_table("contrasts"));
        match proposal.design {
            ProposedDesign::Growth(growth) => {
                setup.baseline_conditions = growth.baseline_conditions;
                if !has_contrast_table && !growth.contrasts.is_empty() {
                    setup
                        .contrasts
                        .extend(growth.contrasts.iter().map(|pair| (pair.format_name(), pair.format_formula())));
                    setup.are_contrasts_proposed = true;
                }
            }
            ProposedDesign::Sorting(sorting) => add_missing_bins(setup, sorting.bins.into_iter().map(|bin| bin.name)),
        }
        setup.questions.extend(proposal.open_questions.into_iter().filter_map(|question| match question {
            OpenQuestion::Baseline => Some(SetupQuestion::Baseline),
            OpenQuestion::Vehicle { conditions } => {
                (!has_contrast_table).then_some(SetupQuestion::Vehicle { conditions })
            }
            // `complete_sorting_setup` asks for each bin that lacks bounds.
            OpenQuestion::BinBounds => None,
            OpenQuestion::UnsortedSample => Some(SetupQuestion::UnsortedSample),
            OpenQuestion::AssumedUnsorted { samples } => Some(SetupQuestion::AssumedUnsorted { samples }),
            OpenQuestion::UnassignedSamples { samples } => Some(SetupQuestion::UnassignedSamples { samples }),
            OpenQuestion::ScreensOrReplicates { screens } => Some(SetupQuestion::ScreensOrReplicates { screens }),
            OpenQuestion::PossibleSwap { samples } => Some(SetupQuestion::PossibleSwap { samples }),
        }));
    }

    /// Flags the samples that have no data, and appends those with data that no setup file names.
    fn match_sample_names(&self, setup: &mut Setup) {
        for sample in &mut setup.samples {
            let has_data = self.sample_names.iter().any(|name| name.eq_ignore_ascii_case(&sample.name))
                || self.counts.is_some_and(|counts| counts.columns.iter().any(|column| column.name == sample.name));
            sample.is_missing = !has_data && !self.sample_names.is_empty();
        }
        let listed_names: IndexSet<String> = setup.samples.iter().map(|sample| sample.name.to_lowercase()).collect();
        let other_names = self.sample_names.iter().filter(|name| !listed_names.contains(&name.to_lowercase()));
        setup.samples.extend(other_names.map(|name| SetupSample { name: name.clone(), ..SetupSample::default() }));
    }
}

/// Adds a row without bounds to each experiment of the bin table, for each of `bin_names` that the table lacks.
fn add_missing_bins(setup: &mut Setup, bin_names: impl Iterator<Item = String>) {
    let rows = &mut setup.bins.rows;
    let mut groups: IndexSet<_> = rows.iter().map(|bin| (bin.key.screen.clone(), bin.key.replicate.clone())).collect();
    if groups.is_empty() {
        groups.insert(Default::default());
    }
    for name in bin_names {
        if !rows.iter().any(|bin| bin.key.name.eq_ignore_ascii_case(&name)) {
            rows.extend(groups.iter().cloned().map(|(screen, replicate)| SetupBin {
                key: BinKey { name: name.clone(), screen, replicate },
                bounds: Vec::new(),
            }));
        }
    }
}

/// Lists the screens as contrast terms, and asks for the bounds that are unknown.
fn complete_sorting_setup(setup: &mut Setup) {
    let screens = setup.list_labels(SampleAttribute::Screen).into_iter().flat_map(|label| label.split(','));
    setup.contrast_terms = screens.collect::<IndexSet<_>>().into_iter().map(str::to_owned).collect();
    let bins: NameList =
        setup.bins.rows.iter().filter(|bin| bin.bounds.is_empty()).map(|bin| bin.key.format_label()).collect();
    if !bins.is_empty() {
        setup.questions.push(SetupQuestion::BinBounds { bins });
    }
}
