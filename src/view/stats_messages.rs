//! The text of every finding, flag and error that `stats` returns as a typed value.
//!
//! The text is attached through `Display` and `miette::Diagnostic`, so a layer that only passes a message on, as the
//! engine does, needs no import from `view`.

use std::error::Error;
use std::fmt::{self, Display, Formatter};

use miette::Severity;

use crate::model::SettingConflict;
use crate::model::settings::Strand;
use crate::model::text::{format_count, format_name_list, quote_value};
use crate::stats::hits::CallError;
use crate::stats::maude::bins::BinError;
use crate::stats::maude::{EmptySamplesWarning, Flags, MIN_CONTROL_COUNT, SortError};
use crate::stats::qc::unmatched::{LowMappingCause, MappingWarning, SequenceOrigin};
use crate::stats::qc::{QcFinding, QcStatus, SampleRole, SwapFinding};

/// Each MAUDE flag with its name in result tables and its description.
const FLAG_DESCRIPTIONS: [(Flags, &str, &str); 6] = [
    (Flags::BOUND, "bound", "the mean is at a limit of the search interval, so the true effect may be larger"),
    (Flags::TWO_MODES, "two_modes", "the likelihood has a second local maximum of similar height"),
    (Flags::FEW_READS, "few_reads", "the read count is low enough for the pseudocounts to bias the fit"),
    (Flags::POOR_FIT, "poor_fit", "the bin counts deviate from the fitted model by more than noise explains"),
    (Flags::DOMINANT, "dominant", "the guide has over 25% of the reads of a sample"),
    (Flags::MISSING, "missing", "the count is missing in at least one sample"),
];

impl Flags {
    /// Yields the name and the description of each flag that is set.
    pub fn iter_descriptions(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let set_flags = FLAG_DESCRIPTIONS.into_iter().filter(move |(flag, ..)| self.contains(*flag));
        set_flags.map(|(_, name, description)| (name, description))
    }
}

impl QcStatus {
    /// Returns the keyword that precedes a finding.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Good => "ok",
            Self::Pending => "wait",
            Self::Warning => "warn",
            Self::Failure => "FAIL",
        }
    }
}

impl SampleRole {
    /// Returns the role as tables show it, which is empty for an unknown role.
    pub fn format_label(&self) -> String {
        match self {
            Self::Baseline => "baseline".to_owned(),
            Self::Condition(name) => name.clone(),
            Self::Unsorted => "unsorted".to_owned(),
            Self::Bin { name, .. } => format!("bin {name}"),
            Self::Unknown => String::new(),
        }
    }
}

/// Formats a fraction as a percentage, with the precision of the format specifier.
struct Percent(f64);

impl Display for Percent {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:.*}%", f.precision().unwrap_or(0), 100.0 * self.0)
    }
}

impl Display for QcFinding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => write!(f, "passed"),
            Self::PassedAtLowDepth { depth } => write!(f, "passed, low depth ({depth:.0} reads per guide)"),
            Self::PassedSoFar => write!(f, "passed so far"),
            Self::InsufficientDepth { is_complete: false, .. } => write!(f, "too few reads so far"),
            Self::InsufficientDepth { depth, is_complete: true } => write!(f, "too few reads ({depth:.1} per guide)"),
            Self::NoReads { is_complete: false } => write!(f, "no reads yet"),
            Self::NoReads { is_complete: true } => write!(f, "empty: it has no reads"),
            Self::DamagedFile { path } => write!(f, "truncated or damaged file: {path}"),
            Self::EmptyFile { path } => write!(f, "empty file: {path}"),
            Self::LowMapping { cause, mapped_fraction } => write!(f, "{cause}: {} mapped", Percent(*mapped_fraction)),
            Self::Swap(swap) => swap.fmt(f),
            Self::BaselineContamination { selection_ratio } => {
                write!(f, "likely baseline DNA: {} of its replicates' selection", Percent(*selection_ratio))
            }
            Self::WeakSelection { selection_ratio } => {
                write!(f, "weak selection: {} of its replicates' selection", Percent(*selection_ratio))
            }
            Self::NoEssentialDropout => write!(f, "no dropout of essential genes in any replicate"),
            Self::NoSelection => write!(f, "no selection detected in any replicate"),
            Self::Bottleneck { noise_ratio, cells_per_guide } => {
                let cells = format_count(cells_per_guide.round().max(1.0) as usize, "cell");
                write!(
                    f,
                    "bottleneck: {noise_ratio:.0} times the variance of comparable samples, about {cells} per guide"
                )
            }
            Self::LostGuides { zero_fraction, expected_fraction }
            | Self::ExcessZeroCounts { zero_fraction, expected_fraction } => {
                let prefix = if matches!(self, Self::LostGuides { .. }) { "bottleneck: " } else { "" };
                let (observed, expected) = (Percent(*zero_fraction), Percent(*expected_fraction));
                write!(f, "{prefix}{observed:.1} of guides have no read, expected {expected:.1} at this depth")
            }
            Self::DominantGuide { read_fraction } => {
                write!(f, "one guide has {} of the reads", Percent(*read_fraction))
            }
            Self::HighSkew { skew } => write!(f, "high skew: the 90th percentile count is {skew:.0} times the 10th"),
        }
    }
}

impl Display for SwapFinding {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Samples { other_sample } => write!(f, "likely swapped with {other_sample}"),
            Self::Mislabeled { matching_sample, replicate } => {
                write!(f, "possibly mislabelled: it matches {matching_sample}, not {replicate}")
            }
            Self::Bins { experiment, low_bin, high_bin, alternative_experiment, .. } => {
                write!(f, "bins {low_bin} and {high_bin} are likely swapped in {experiment}")?;
                alternative_experiment.iter().try_for_each(|alternative| write!(f, " or {alternative}"))
            }
        }
    }
}

impl Display for SequenceOrigin {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoSignal => "no signal from the cluster",
            Self::AdapterDimer => "adapter or primer dimer",
            Self::EmptyVector => "vector with no guide",
            Self::UncutCloningSite => "uncut cloning site",
            Self::UncalledBases => "uncalled bases",
            Self::NotInLibrary => "not in library",
        })
    }
}

impl Display for LowMappingCause {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Artifact(origin) => return origin.fmt(f),
            Self::Setting(SettingConflict::Offsets { observed_range }) => {
                f.write_str("the `offsets` setting (--trim-5) excludes guides")?;
                return match observed_range {
                    Some([min, max]) if min == max => write!(f, " at offset {min}"),
                    Some([min, max]) => write!(f, " at offsets {min}-{max}"),
                    None => Ok(()),
                };
            }
            Self::Setting(SettingConflict::Strand { observed_strand: Strand::Forward }) => {
                "the `strand` setting (--reverse-complement) excludes guides on the forward strand"
            }
            Self::Setting(SettingConflict::Strand { observed_strand: Strand::Reverse }) => {
                "the `strand` setting excludes guides on the reverse strand"
            }
            Self::Setting(SettingConflict::Flanks) => "the `before` or `after` setting differs from the reads' flanks",
            Self::ExcludedMate => "the `mate` setting excludes the mate that has the guides",
            Self::ShortReads => "reads too short",
            Self::AmbiguousGuides => "reads match several guides",
            Self::Recombination => "many reads have recombined spacers",
            Self::WrongLibrary => "likely the wrong library",
            Self::UnknownGuides => "many guides are not in the library",
            Self::NoGuide => "many reads contain no guide",
        })
    }
}

impl Display for MappingWarning {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoReads { sample } => write!(f, "sample {} has no reads", quote_value(sample)),
            Self::LowMapping { sample, mapped_fraction, cause } => {
                write!(f, "only {} of the reads of {} map: {cause}", Percent(*mapped_fraction), quote_value(sample))
            }
        }
    }
}

impl Error for MappingWarning {}

impl miette::Diagnostic for MappingWarning {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(match self {
            Self::NoReads { .. } => "qc::no_reads",
            Self::LowMapping { .. } => "qc::low_mapping",
        }))
    }

    fn severity(&self) -> Option<Severity> {
        Some(Severity::Warning)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(match self {
            Self::LowMapping { cause: LowMappingCause::Setting(_) | LowMappingCause::ExcludedMate, .. } => {
                "Remove it from [reads] or from the command line, so that its value is inferred from the reads"
            }
            _ => "Check that the library and the read files belong to this screen",
        }))
    }
}

impl Display for BinError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::EmptyBin { name, cell_fraction } => {
                write!(f, "bin {} has cell fraction {cell_fraction} (expected > 0)", quote_value(name))
            }
            Self::TooFewGates { gate_count } => write!(
                f,
                "the gaps around {} cannot be estimated (minimum 2 gates with a `Total` row, or 3 without one)",
                format_count(*gate_count, "gate")
            ),
            Self::GateFitFailed => write!(f, "the log-normal fit to the gates' cell counts did not converge"),
        }
    }
}

impl Display for SortError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidBins { experiment, cause } => {
                write!(
                    f,
                    "cannot convert the bin bounds of experiment {} to quantiles: {cause}",
                    quote_value(experiment)
                )
            }
            Self::TooFewSamples { experiment, sample_count } => write!(
                f,
                "experiment {} has too few samples to fit: {sample_count} with reads (minimum 2)",
                quote_value(experiment)
            ),
            Self::TooFewGuides { guide_count } => {
                write!(f, "cannot fit a library of {} (minimum 2)", format_count(*guide_count, "guide"))
            }
        }
    }
}

impl Error for SortError {}

impl miette::Diagnostic for SortError {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(match self {
            Self::InvalidBins { cause: BinError::EmptyBin { .. }, .. } => "maude::empty_bin",
            Self::InvalidBins { cause: BinError::TooFewGates { .. }, .. } => "maude::too_few_gates",
            Self::InvalidBins { cause: BinError::GateFitFailed, .. } => "maude::gate_fit_failed",
            Self::TooFewSamples { .. } => "maude::too_few_samples",
            Self::TooFewGuides { .. } => "maude::too_few_guides",
        }))
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(match self {
            Self::InvalidBins { cause: BinError::EmptyBin { .. }, .. } => "Correct that bin's bounds or cell count",
            Self::InvalidBins { .. } => "Add a `Total` row to the gate table, or give the bins as quantiles",
            Self::TooFewSamples { .. } => "Provide reads for two bins, or for one bin and an unsorted sample",
            Self::TooFewGuides { .. } => "Provide the counts of the whole library",
        }))
    }
}

impl Display for EmptySamplesWarning {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (experiment, samples) = (quote_value(&self.experiment), format_name_list(&self.sample_names));
        write!(f, "the fit of experiment {experiment} omits samples with a total count of 0: {samples}")
    }
}

impl Error for EmptySamplesWarning {}

impl miette::Diagnostic for EmptySamplesWarning {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new("maude::empty_samples"))
    }

    fn severity(&self) -> Option<Severity> {
        Some(Severity::Warning)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new("Check the counts of those samples"))
    }
}

impl Display for CallError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooFewNullGuides => write!(
                f,
                "too few guides are available to estimate the null distribution (minimum {MIN_CONTROL_COUNT} controls, \
                 or several inactive targets with 2 or more guides)"
            ),
            Self::AmbiguousCenter { distance } => write!(
                f,
                "its targets form two groups {distance:.2} apart, and without controls either could be the null group"
            ),
        }
    }
}

impl Error for CallError {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Diagnostic, Severity};

    #[test]
    fn findings_state_their_values() {
        let lost_guides = QcFinding::LostGuides { zero_fraction: 0.4, expected_fraction: 0.0123 };
        assert_eq!(lost_guides.to_string(), "bottleneck: 40.0% of guides have no read, expected 1.2% at this depth");
        let cause = LowMappingCause::Artifact(SequenceOrigin::AdapterDimer);
        let low_mapping = QcFinding::LowMapping { cause, mapped_fraction: 0.123 };
        assert_eq!(low_mapping.to_string(), "adapter or primer dimer: 12% mapped");
    }

    #[test]
    fn sort_error_converts_to_a_diagnostic_with_its_code() {
        let cause = BinError::EmptyBin { name: "high".to_owned(), cell_fraction: 0.0 };
        let diagnostic = Diagnostic::from(SortError::InvalidBins { experiment: "rep1".to_owned(), cause });
        assert_eq!((diagnostic.code.as_str(), diagnostic.severity), ("maude::empty_bin", Severity::Error));
        assert!(diagnostic.to_string().contains("`rep1` to quantiles: bin `high` has cell fraction 0"), "{diagnostic}");
    }
}
