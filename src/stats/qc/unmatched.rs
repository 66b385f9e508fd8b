//! Classifies the reads that match no guide.

use serde::{Deserialize, Serialize};

use crate::model::{ReadFile, ReadStats, SampleReads, SettingConflict};

/// A sample with a smaller fraction of mapped reads fails.
pub const MIN_MAPPED_FRACTION: f64 = 0.3;

/// The probable origin of a sequence that matches no guide.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SequenceOrigin {
    /// A run of G, which a two-color sequencer reports for a cluster with no signal.
    NoSignal,
    /// A sequencing adapter.
    AdapterDimer,
    /// The guide scaffold, at the position of the spacer.
    EmptyVector,
    /// The cloning site of a vector that was not digested.
    UncutCloningSite,
    /// Two or more `N`.
    UncalledBases,
    /// None of the above.
    NotInLibrary,
}

/// Three each of the `TruSeq` and the Nextera adapter, so that any 20 of their first 34 bases contain one. The last is
/// the reverse strand of `TruSeq`.
const ADAPTER_SIGNATURES: &[&str] =
    &["AGATCGGAAGAG", "GAGCACACGTCT", "TCTGAACTCCAG", "CTGTCTCTTATA", "ATACACATCTCC", "TCCGAGCCCACG", "CTCTTCCGATCT"];
/// Subsequences that identify an origin, in order of precedence.
const SIGNATURES: [(SequenceOrigin, &[&str]); 4] = [
    (SequenceOrigin::NoSignal, &["GGGGGGGGGGGG"]),
    (SequenceOrigin::AdapterDimer, ADAPTER_SIGNATURES),
    (SequenceOrigin::EmptyVector, &["GTTTTAGAGC", "GTTTAAGAGC", "GCTCTAAAAC", "GCTCTTAAAC"]),
    (SequenceOrigin::UncutCloningSite, &["GAGACGGTTGTA", "GGAGACGGGATA", "GGGTCTTCGAGA"]),
];

/// The main reason why a sample's reads do not map.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum LowMappingCause {
    /// Many more reads would map without a setting.
    Setting(SettingConflict),
    /// The guides are only in the mate that the `mate` setting excludes.
    ExcludedMate,
    /// Most unmapped reads end before the guide does.
    ShortReads,
    /// Most unmapped reads match several guides equally well.
    AmbiguousGuides,
    /// Most unmapped reads have two known spacers that are no construct.
    Recombination,
    /// Most of the recorded unmatched sequences have this origin.
    Artifact(SequenceOrigin),
    /// The mapped fraction is below `MIN_MAPPED_FRACTION`, and nothing above explains it.
    WrongLibrary,
    /// Most unmapped reads have the flanks around a sequence that is not in the library.
    UnknownGuides,
    /// None of the above.
    NoGuide,
}

/// A sample whose mapping fails quality control, for the commands that print no verdicts.
#[derive(Debug, Clone, PartialEq)]
pub enum MappingWarning {
    /// The sample has no reads.
    NoReads { sample: String },
    /// `mapped_fraction` is below `MIN_MAPPED_FRACTION`.
    LowMapping { sample: String, mapped_fraction: f64, cause: LowMappingCause },
}

/// Returns whether `sequence` contains a subsequence that identifies `origin`.
pub(super) fn has_signature(sequence: &str, origin: SequenceOrigin) -> bool {
    let mut signatures = SIGNATURES.iter().filter(|(other, _)| *other == origin).flat_map(|(_, list)| *list);
    signatures.any(|signature| sequence.contains(signature))
}

/// Returns the probable origin of an unmatched `sequence`.
pub fn classify_sequence(sequence: &str) -> SequenceOrigin {
    for (origin, _) in SIGNATURES {
        if has_signature(sequence, origin) {
            return origin;
        }
    }
    if sequence.matches('N').count() > 1 { SequenceOrigin::UncalledBases } else { SequenceOrigin::NotInLibrary }
}

/// Returns the origin other than `NotInLibrary` of more than half of the recorded unmatched reads.
fn find_majority_artifact(stats: &ReadStats) -> Option<SequenceOrigin> {
    let recorded_count: u64 = stats.unmatched_counts.values().sum();
    let is_majority = |origin: &SequenceOrigin| {
        let entries = stats.unmatched_counts.iter().filter(|(sequence, _)| classify_sequence(sequence) == *origin);
        2 * entries.map(|(_, read_count)| read_count).sum::<u64>() > recorded_count
    };
    SIGNATURES.iter().map(|(origin, _)| *origin).chain([SequenceOrigin::UncalledBases]).find(is_majority)
}

/// Rules out the settings first. A PAM or a leading G in the library is no cause, because matching omits it.
pub(super) fn find_main_cause(reads: &SampleReads) -> LowMappingCause {
    let (counted_files, skipped_files): (Vec<_>, Vec<_>) =
        reads.files.iter().partition(|file| file.skip_reason.is_none());
    let has_guides = |file: &&ReadFile| !file.layouts.is_empty();
    if let Some(conflict) = counted_files.iter().find_map(|file| file.setting_conflict) {
        LowMappingCause::Setting(conflict)
    } else if skipped_files.iter().any(has_guides) && !counted_files.iter().any(has_guides) {
        LowMappingCause::ExcludedMate
    } else {
        classify_unmapped_reads(&reads.stats)
    }
}

fn classify_unmapped_reads(stats: &ReadStats) -> LowMappingCause {
    let counts = stats.mapping_counts;
    let is_majority = |count: u64| 2 * count > counts.count_total() - counts.count_mapped();
    if is_majority(counts.too_short) {
        LowMappingCause::ShortReads
    } else if is_majority(counts.ambiguous) {
        LowMappingCause::AmbiguousGuides
    } else if is_majority(counts.recombined) {
        LowMappingCause::Recombination
    } else if let Some(origin) = find_majority_artifact(stats) {
        LowMappingCause::Artifact(origin)
    } else if counts.compute_mapped_fraction() < MIN_MAPPED_FRACTION {
        LowMappingCause::WrongLibrary
    } else if is_majority(counts.unknown_guide) {
        LowMappingCause::UnknownGuides
    } else {
        LowMappingCause::NoGuide
    }
}

/// Returns a warning if the sample has no reads, or a mapped fraction below `MIN_MAPPED_FRACTION`.
pub fn check_mapping(reads: &SampleReads) -> Option<MappingWarning> {
    let (sample, counts) = (reads.sample_name.clone(), reads.stats.mapping_counts);
    if counts.count_total() == 0 {
        return Some(MappingWarning::NoReads { sample });
    }
    let mapped_fraction = counts.compute_mapped_fraction();
    (mapped_fraction < MIN_MAPPED_FRACTION).then(|| MappingWarning::LowMapping {
        sample,
        mapped_fraction,
        cause: find_main_cause(reads),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MappingCounts;

    const ADAPTER: &str = "TTAGATCGGAAGAGCACACG";
    const FOREIGN_GUIDE: &str = "ACGTTGCANCGTTGCAACGT";

    #[test]
    fn classifies_unmatched_sequences() {
        for (sequence, expected) in [
            (ADAPTER, SequenceOrigin::AdapterDimer),
            ("ACGGGGGGGGGGGGGGGGGG", SequenceOrigin::NoSignal),
            ("GTTTTAGAGCTAGAAATAGC", SequenceOrigin::EmptyVector),
            ("GCTATTTCTAGCTCTAAAAC", SequenceOrigin::EmptyVector),
            ("ACGTNGCANCGTTGCAACGT", SequenceOrigin::UncalledBases),
            (FOREIGN_GUIDE, SequenceOrigin::NotInLibrary),
        ] {
            assert_eq!(classify_sequence(sequence), expected, "{sequence}");
        }
    }

    #[test]
    fn every_guide_length_window_of_an_adapter_is_a_dimer() {
        for adapter in ["AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", "CTGTCTCTTATACACATCTCCGAGCCCACGAGAC"] {
            for start in 0..=adapter.len() - 20 {
                assert_eq!(classify_sequence(&adapter[start..start + 20]), SequenceOrigin::AdapterDimer, "{start}");
            }
        }
    }

    #[test]
    fn wrong_library_is_reported_only_without_a_more_specific_cause() {
        let base = MappingCounts { exact: 100, ..MappingCounts::default() };
        let adapter_dimer = LowMappingCause::Artifact(SequenceOrigin::AdapterDimer);
        for (mapping_counts, sequence, expected) in [
            (MappingCounts { too_short: 900, ..base }, ADAPTER, LowMappingCause::ShortReads),
            (MappingCounts { ambiguous: 900, ..base }, FOREIGN_GUIDE, LowMappingCause::AmbiguousGuides),
            (MappingCounts { no_guide: 900, ..base }, ADAPTER, adapter_dimer),
            (MappingCounts { unknown_guide: 900, ..base }, FOREIGN_GUIDE, LowMappingCause::WrongLibrary),
            (MappingCounts { unknown_guide: 100, ..base }, FOREIGN_GUIDE, LowMappingCause::UnknownGuides),
            (MappingCounts { no_guide: 100, ..base }, FOREIGN_GUIDE, LowMappingCause::NoGuide),
        ] {
            let unmatched_counts = [(sequence.to_owned(), 50)].into();
            assert_eq!(
                classify_unmapped_reads(&ReadStats { mapping_counts, unmatched_counts, ..ReadStats::default() }),
                expected
            );
        }
    }
}
