//! Resolves the flags that select samples to a list of comparisons.

use clap::Args;

use crate::cli::mageck_compat::validate_sample_names;
use crate::model::text::{format_count, quote_value};
use crate::model::{Diagnostic, Sample};
use crate::stats::rra::SampleGroups;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum SelectionError {
    #[error("-t is given {}, and -c {}", format_count(*treatment_count, "time"), format_count(*control_count, "time"))]
    #[diagnostic(code(rra::unequal_flag_counts), help("Give -c once, or once for each -t"))]
    UnequalFlagCounts { treatment_count: usize, control_count: usize },

    #[error("{flag} selects every sample, so there is nothing to compare with")]
    #[diagnostic(code(rra::no_other_samples), help("Omit at least one sample from {flag}"))]
    NoOtherSamples { flag: &'static str },

    #[error("sample {} is both a treatment and a control", quote_value(name))]
    #[diagnostic(code(rra::overlapping_groups), help("Remove it from -t or from -c"))]
    OverlappingGroups { name: String },

    #[error(
        "--paired requires equal groups, but the treatment has size {treatment_size} and the control {control_size}"
    )]
    #[diagnostic(code(rra::unpaired_samples), help("List one control for each treatment sample; a control may repeat"))]
    UnpairedSamples { treatment_size: usize, control_size: usize },

    #[error("--variance-estimation-samples selects only 1 sample")]
    #[diagnostic(code(rra::too_few_variance_samples), help("List at least 2 different samples"))]
    TooFewVarianceSamples,

    #[error("sample {} has a total count of 0", quote_value(name))]
    #[diagnostic(code(rra::empty_sample), help("Omit it from the comparison, or check its column"))]
    EmptySample { name: String },

    #[error("two comparisons have the file name {}", quote_value(file_stem))]
    #[diagnostic(code(rra::duplicate_comparison), help("Give each comparison once"))]
    DuplicateComparison { file_stem: String },
}

/// The flags that select the samples.
#[derive(Args)]
pub struct SampleArgs {
    /// Treatment samples, as comma-separated names or zero-based indices. Repeat the flag for several comparisons
    #[arg(short = 't', long, value_name = "SAMPLES", required_unless_present = "day0_label")]
    treatment_id: Vec<String>,
    /// Control samples, once or once for each -t [default: all other samples]
    #[arg(short = 'c', long, value_name = "SAMPLES")]
    control_id: Vec<String>,
    /// Control samples, with which every other sample is compared separately
    #[arg(long, value_name = "SAMPLES", conflicts_with_all = ["treatment_id", "control_id"])]
    day0_label: Option<String>,
    /// Pair the treatment and control samples in order, and rank each pair of each guide separately
    #[arg(long)]
    pub paired: bool,
    /// Samples to estimate the variance from [default: the controls, or both groups if there is one control]
    #[arg(long, value_name = "SAMPLES")]
    variance_estimation_samples: Option<String>,
}

/// A comparison, named `TREATMENT_vs_CONTROL` after the text of its flags.
pub struct NamedComparison {
    pub name: String,
    pub groups: SampleGroups,
}

impl NamedComparison {
    /// Returns the name without path separators, which a sample name may contain.
    pub fn format_file_stem(&self) -> String {
        self.name.replace(|character: char| character == '/' || character.is_control(), "_")
    }
}

impl SampleArgs {
    /// Returns every name or index that the flags list.
    pub fn list_sample_names(&self) -> Vec<String> {
        let lists = self.treatment_id.iter().chain(&self.control_id).chain(&self.day0_label);
        lists.chain(&self.variance_estimation_samples).flat_map(|list| list.split(',')).map(str::to_owned).collect()
    }

    /// Returns whether each comparison has its own files, besides those that are named after the prefix alone.
    pub fn has_separate_outputs(&self) -> bool {
        self.treatment_id.len() != 1
    }

    /// Returns at least one comparison of `samples`.
    pub fn resolve_comparisons(&self, samples: &[Sample]) -> Result<Vec<NamedComparison>, Diagnostic> {
        let names: Vec<&str> = samples.iter().map(|sample| sample.name.as_str()).collect();
        let mut comparisons = match &self.day0_label {
            Some(label) => compare_with_baseline(label, &names)?,
            None => self.pair_group_flags(&names)?,
        };
        let mut variance = Vec::new();
        if let Some(list) = &self.variance_estimation_samples {
            variance = parse_sample_list("--variance-estimation-samples", list, &names)?;
            if variance.iter().all(|&index| index == variance[0]) {
                return Err(SelectionError::TooFewVarianceSamples.into());
            }
        }
        let mut file_stems = foldhash::HashSet::default();
        for comparison in &mut comparisons {
            comparison.groups.variance.clone_from(&variance);
            self.validate_groups(&comparison.groups, samples)?;
            if let Some(file_stem) = file_stems.replace(comparison.format_file_stem()) {
                return Err(SelectionError::DuplicateComparison { file_stem }.into());
            }
        }
        Ok(comparisons)
    }

    /// Returns one comparison for each `-t`.
    fn pair_group_flags(&self, names: &[&str]) -> Result<Vec<NamedComparison>, Diagnostic> {
        let (treatment_count, control_count) = (self.treatment_id.len(), self.control_id.len());
        if control_count > 1 && control_count != treatment_count {
            return Err(SelectionError::UnequalFlagCounts { treatment_count, control_count }.into());
        }
        let mut comparisons = Vec::new();
        for (index, treatment_list) in self.treatment_id.iter().enumerate() {
            let treatment = parse_sample_list("--treatment-id", treatment_list, names)?;
            let (control_label, control) = match self.control_id.get(index).or(self.control_id.first()) {
                Some(list) => (list.as_str(), parse_sample_list("--control-id", list, names)?),
                None => ("rest", list_other_samples("--treatment-id", &treatment, names)?),
            };
            let groups = SampleGroups { control, treatment, variance: Vec::new() };
            comparisons.push(NamedComparison { name: format!("{treatment_list}_vs_{control_label}"), groups });
        }
        Ok(comparisons)
    }

    fn validate_groups(&self, groups: &SampleGroups, samples: &[Sample]) -> Result<(), SelectionError> {
        if let Some(&index) = groups.treatment.iter().find(|index| groups.control.contains(index)) {
            return Err(SelectionError::OverlappingGroups { name: samples[index].name.clone() });
        }
        let (treatment_size, control_size) = (groups.treatment.len(), groups.control.len());
        if self.paired && treatment_size != control_size {
            return Err(SelectionError::UnpairedSamples { treatment_size, control_size });
        }
        match groups.list_sample_indices().into_iter().find(|&index| samples[index].total_count == 0.0) {
            Some(index) => Err(SelectionError::EmptySample { name: samples[index].name.clone() }),
            None => Ok(()),
        }
    }
}

/// Returns one comparison for each sample that is not in `baseline_list`, which contains only names.
fn compare_with_baseline(baseline_list: &str, names: &[&str]) -> Result<Vec<NamedComparison>, Diagnostic> {
    let control = find_sample_indices("--day0-label", baseline_list, names)?;
    let build_comparison = |index: usize| NamedComparison {
        name: format!("{}_vs_{baseline_list}", names[index]),
        groups: SampleGroups { control: control.clone(), treatment: vec![index], variance: Vec::new() },
    };
    Ok(list_other_samples("--day0-label", &control, names)?.into_iter().map(build_comparison).collect())
}

fn list_other_samples(flag: &'static str, selected: &[usize], names: &[&str]) -> Result<Vec<usize>, SelectionError> {
    let indices: Vec<usize> = (0..names.len()).filter(|index| !selected.contains(index)).collect();
    if indices.is_empty() { Err(SelectionError::NoOtherSamples { flag }) } else { Ok(indices) }
}

/// Reads the comma-separated `list` as indices into `names` if every item is one, as MAGeCK does, or else as names.
fn parse_sample_list(flag: &str, list: &str, names: &[&str]) -> Result<Vec<usize>, Diagnostic> {
    let parse_index = |item: &str| item.trim().parse().ok().filter(|&index: &usize| index < names.len());
    let indices: Option<Vec<usize>> = list.split(',').map(parse_index).collect();
    indices.map_or_else(|| find_sample_indices(flag, list, names), Ok)
}

fn find_sample_indices(flag: &str, list: &str, names: &[&str]) -> Result<Vec<usize>, Diagnostic> {
    let items: Vec<String> = list.split(',').map(str::to_owned).collect();
    validate_sample_names(flag, &items, names)?;
    Ok(items.iter().filter_map(|item| names.iter().position(|name| name == item)).collect())
}
