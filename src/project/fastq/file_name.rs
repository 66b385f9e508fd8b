//! Parses the path of a read file, such as `sample_S1_L001_R1_001.fastq.gz` or `fastq_pass/barcode01/x.bam`.

use std::path::{Path, PathBuf};

use super::nanopore_names::find_nanopore_sample;
use crate::model::ReadFormat;

const READ_LABELS: [&str; 4] = ["R1", "R2", "I1", "I2"];
/// These are read labels only in a converter's names, since they otherwise number replicates.
const LATER_READ_LABELS: [&str; 2] = ["R3", "R4"];
/// The words by which demultiplexers name the reads that belong to no sample.
const UNASSIGNED_WORDS: [&str; 5] = ["undetermined", "unassigned", "undecoded", "unclassified", "unmatched"];
/// The minimum length of a flow cell id.
const MIN_FLOW_CELL_LENGTH: usize = 9;

/// The read of a fragment that a file contains.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReadKind {
    /// The first mate, or an unpaired read.
    First,
    Second,
    Index,
}

/// The fields of a read file's path.
#[derive(Debug)]
pub struct FastqName {
    /// The file name without its extensions.
    pub stem: String,
    pub format: ReadFormat,
    pub sample_name: String,
    pub lane: Option<u32>,
    /// The path without its read label, which is equal for the two files of a pair.
    pub pair_key: PathBuf,
    /// Such as `R1`, `I2` or `1`. Empty if there is none.
    pub read_label: String,
    pub read_kind: ReadKind,
    /// Whether the read label is a bare `1` or `2` with no lane, which could also be a replicate number.
    pub has_ambiguous_label: bool,
    /// Whether the reads belong to no sample.
    pub is_unassigned: bool,
}

impl FastqName {
    /// A name among `expected_samples` is a sample, even if it contains a lane or a word for unassigned reads.
    pub fn from_path(path: &Path, expected_samples: &[&str]) -> Self {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, format) = ReadFormat::split_file_name(&file_name).unwrap_or((&file_name, ReadFormat::Fastq));

        // Illumina's fields are removed from the end: chunk, read label, lane and sample number.
        let is_label = |word: &str| READ_LABELS.contains(&word) || LATER_READ_LABELS.contains(&word);
        let has_chunk_position = stem.rsplit('_').nth(1).is_some_and(is_label);
        let (rest, chunk) =
            split_last_word(stem, |word| has_chunk_position && word.len() == 3 && is_numbered(word, ""));
        let previous_word = rest.rsplit('_').nth(1).unwrap_or_default();
        let (before_label, label) = split_last_word(rest, |word| match word {
            // In MGI's `FLOWCELL_L01_1`, the number is a barcode.
            "1" | "2" => {
                !matches!(rest.split('_').collect::<Vec<_>>()[..], [id, lane, _] if is_flow_cell(id) && is_padded_lane(lane))
            }
            _ => READ_LABELS.contains(&word) || (is_label(word) && (chunk.is_some() || is_padded_lane(previous_word))),
        });
        let (rest, illumina_lane) = split_last_word(before_label, |word| word.len() == 4 && is_numbered(word, "L"));
        let is_illumina_name = chunk.is_some() || illumina_lane.is_some();
        let (name, _) = split_last_word(rest, |word| is_illumina_name && is_numbered(word, "S"));
        let vendor_fields = (illumina_lane.is_none() && !expected_samples.contains(&name))
            .then(|| split_vendor_lane(name, path))
            .flatten();
        let (sample_name, lane) =
            vendor_fields.map_or((name.to_owned(), illumina_lane), |(name, lane)| (name, Some(lane)));

        // In a Nanopore run, a final number counts batches and is not a read label.
        let nanopore_sample = find_nanopore_sample(path, stem);
        let (pair_stem, label) = match label {
            Some(label) if nanopore_sample.is_none() => (before_label, label),
            _ => (stem, ""),
        };
        let sample_name = nanopore_sample.unwrap_or(sample_name);
        let extensions = &file_name[stem.len()..];
        Self {
            stem: stem.to_owned(),
            format,
            lane: lane.and_then(|word| word[1..].parse().ok()),
            pair_key: path.with_file_name(format!("{pair_stem} {} {extensions}", chunk.unwrap_or_default())),
            read_label: label.to_owned(),
            read_kind: match label {
                "I1" | "I2" => ReadKind::Index,
                "R2" | "R3" | "R4" | "2" => ReadKind::Second,
                _ => ReadKind::First,
            },
            has_ambiguous_label: label.len() == 1 && !is_illumina_name && lane.is_none(),
            is_unassigned: is_unassigned_name(&sample_name) && !expected_samples.contains(&sample_name.as_str()),
            sample_name,
        }
    }
}

/// Returns whether `name` has a word for reads that belong to no sample.
fn is_unassigned_name(name: &str) -> bool {
    name.split(['_', '.', '-']).any(|word| UNASSIGNED_WORDS.iter().any(|other| word.eq_ignore_ascii_case(other)))
}

/// Splits off the last word of `text` if it satisfies `predicate` and is not the only word.
fn split_last_word(text: &str, predicate: impl Fn(&str) -> bool) -> (&str, Option<&str>) {
    match text.rsplit_once(['_', '.']) {
        Some((rest, word)) if !rest.is_empty() && predicate(word) => (rest, Some(word)),
        _ => (text, None),
    }
}

/// Returns `name` without its lane, and the lane. `L1` could be a bin, so it is a lane only after a flow cell id or in
/// Element's `Samples` directory.
fn split_vendor_lane<'a>(name: &'a str, path: &Path) -> Option<(String, &'a str)> {
    let is_element_path = path.ancestors().any(|ancestor| ancestor.ends_with("Samples"));
    let mut words = Vec::from_iter(name.split('_'));
    let is_lane = |&index: &usize| {
        let is_expected = is_flow_cell(words[index - 1]) || (is_element_path && index + 1 == words.len());
        is_padded_lane(words[index]) || (is_expected && words[index].len() == 2 && is_numbered(words[index], "L"))
    };
    let lane_index = (1..words.len()).rfind(is_lane)?;
    let lane = words.remove(lane_index);
    Some((words.join("_"), lane))
}

/// Returns whether `word` is a lane such as `L01` or `L001`.
pub fn is_padded_lane(word: &str) -> bool {
    ["L0", "L00"].iter().any(|prefix| word.len() == prefix.len() + 1 && is_numbered(word, prefix))
}

fn is_flow_cell(word: &str) -> bool {
    word.len() >= MIN_FLOW_CELL_LENGTH
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        && word.contains(|character: char| character.is_ascii_uppercase())
        && word.contains(|character: char| character.is_ascii_digit())
}

/// Returns whether `file_name` has the extension of a read format, whether or not that is supported.
pub fn is_fastq_name(file_name: &str) -> bool {
    ReadFormat::split_file_name(file_name).is_some()
}

/// Returns whether `word` is `prefix` followed by one or more digits.
pub fn is_numbered(word: &str, prefix: &str) -> bool {
    word.strip_prefix(prefix)
        .is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_sample_names_and_read_labels() {
        for (path, sample_name, read_kind, has_ambiguous_label) in [
            ("day_7_S12_L001_R2_001.fastq.gz", "day_7", ReadKind::Second, false),
            ("a_S1_I2_001.FQ.GZ", "a", ReadKind::Index, false),
            ("a_S1_L001_R3_001.fq.zst", "a", ReadKind::Second, false),
            ("a_R3.fq", "a_R3", ReadKind::First, false),
            ("a_S1_R1.fq", "a_S1", ReadKind::First, false),
            ("a_001.fq", "a_001", ReadKind::First, false),
            ("SRR1.2.fq", "SRR1", ReadKind::Second, true),
            ("R2.fq", "R2", ReadKind::First, false),
            ("V350012345_L01_41_2.fq.gz", "V350012345_41", ReadKind::Second, false),
            ("V350012345_L01_2.fq.gz", "V350012345_2", ReadKind::First, false),
            ("a_HGK2TDSX3_L2_1.fq.gz", "a_HGK2TDSX3", ReadKind::First, false),
            ("Samples/P/a/a_L1_R1.fastq.gz", "a", ReadKind::First, false),
            ("sort_L1_R1.fq", "sort_L1", ReadKind::First, false),
            ("expected_L01_R1.fq", "expected_L01", ReadKind::First, false),
            ("run/fastq_pass/barcode01/x_2.fastq", "barcode01", ReadKind::First, false),
            ("bam_pass/day0/x_2.bam", "day0", ReadKind::First, false),
            ("fastq_pass/PBC012345_pass_2abce119_64607417_2.fastq.gz", "PBC012345", ReadKind::First, false),
            ("FAX1_pass_barcode07_2abce119_2.fastq.gz", "barcode07", ReadKind::First, false),
            ("a_20240101_2.fq", "a_20240101", ReadKind::Second, true),
        ] {
            let name = FastqName::from_path(Path::new(path), &["expected_L01"]);
            let fields = (name.sample_name.as_str(), name.read_kind, name.has_ambiguous_label);
            assert_eq!(fields, (sample_name, read_kind, has_ambiguous_label), "{path}");
        }
    }

    #[test]
    fn recognizes_unassigned_reads_unless_they_are_an_expected_sample() {
        for (path, expected) in [
            ("Undetermined_S0_L001_R1_001.fastq.gz", true),
            ("Samples/Unassigned/Unassigned_R1.fastq.gz", true),
            ("V350012345_L01_undecoded_1.fq.gz", true),
            ("fastq_pass/unclassified/x_0.fastq", true),
            ("unmatched.R1.fq.gz", true),
            ("unmatched_donor.fq", false),
            ("unsorted.fq", false),
        ] {
            assert_eq!(FastqName::from_path(Path::new(path), &["unmatched_donor"]).is_unassigned, expected, "{path}");
        }
    }
}
