//! Finds the PAMs and leading Gs that a library's sequences may have in addition to their spacers.

use super::packed::{MAX_SEQUENCE_LENGTH, PackedSequence};
use crate::model::{LibraryTrim, Pam};

/// A motif is trimmed from the sequences of one length if this percentage of them has it. The others are usually
/// controls that were padded to the same length.
const MIN_MOTIF_PERCENT: usize = 75;
/// No trim leaves fewer bases.
const MIN_SPACER_LENGTH: usize = 16;

/// A library's sequences after `trim`, in their original order.
pub struct TrimmedLibrary {
    pub trim: LibraryTrim,
    pub spacers: Vec<PackedSequence>,
}

/// Returns each trim that fits `sequences`. One that removes a subset of another's bases precedes it.
pub fn list_trimmed_libraries(sequences: &[PackedSequence]) -> Vec<TrimmedLibrary> {
    let mut libraries = list_leading_g_trims(sequences, None);
    for pam in [Pam::Ngg, Pam::Nngrrt, Pam::Tttv] {
        let (motif, is_prefix) = (pam.get_motif().as_bytes(), pam == Pam::Tttv);
        let lengths = find_motif_lengths(sequences, motif, is_prefix);
        if lengths.is_empty() {
            continue;
        }
        let trim_pam = |&sequence: &PackedSequence| {
            let trimmed_count = if lengths.contains(&sequence.get_length()) { motif.len() } else { 0 };
            sequence.extract_range(if is_prefix { trimmed_count } else { 0 }, sequence.get_length() - trimmed_count)
        };
        let spacers: Vec<_> = sequences.iter().map(trim_pam).collect();
        let combined_trims = if is_prefix { Vec::new() } else { list_leading_g_trims(&spacers, Some(pam)) };
        libraries.push(TrimmedLibrary { trim: LibraryTrim { pam: Some(pam), leading_g_min_length: None }, spacers });
        libraries.extend(combined_trims);
    }
    libraries
}

/// A library adds a G either to every spacer, or only to those without one, which are then its longest sequences.
fn list_leading_g_trims(sequences: &[PackedSequence], pam: Option<Pam>) -> Vec<TrimmedLibrary> {
    let lengths = find_motif_lengths(sequences, b"G", true);
    let mut min_lengths: Vec<usize> = lengths.last().into_iter().chain(lengths.first()).copied().collect();
    min_lengths.dedup();
    let build_library = |min_length: usize| {
        let trim_g = |&sequence: &PackedSequence| {
            let is_trimmed = sequence.get_length() >= min_length && sequence.get_base(0) == b'G';
            if is_trimmed { sequence.remove_base(0) } else { sequence }
        };
        let trim = LibraryTrim { pam, leading_g_min_length: Some(min_length as u8) };
        TrimmedLibrary { trim, spacers: sequences.iter().map(trim_g).collect() }
    };
    min_lengths.into_iter().map(build_library).collect()
}

/// Returns the lengths, in ascending order, at which `MIN_MOTIF_PERCENT` of the sequences start (if `is_prefix`) or end
/// with the IUPAC `motif`.
fn find_motif_lengths(sequences: &[PackedSequence], motif: &[u8], is_prefix: bool) -> Vec<usize> {
    let mut counts_by_length = [[0_usize; 2]; MAX_SEQUENCE_LENGTH + 1];
    for sequence in sequences.iter().filter(|sequence| sequence.get_length() >= MIN_SPACER_LENGTH + motif.len()) {
        let start = if is_prefix { 0 } else { sequence.get_length() - motif.len() };
        let has_motif = (start..).zip(motif).all(|(index, &code)| matches_code(sequence.get_base(index), code));
        let [motif_count, sequence_count] = &mut counts_by_length[sequence.get_length()];
        *motif_count += usize::from(has_motif);
        *sequence_count += 1;
    }
    let is_frequent = |&length: &usize| {
        let [motif_count, sequence_count] = counts_by_length[length];
        motif_count > 0 && 100 * motif_count >= MIN_MOTIF_PERCENT * sequence_count
    };
    (0..counts_by_length.len()).filter(is_frequent).collect()
}

fn matches_code(base: u8, iupac_code: u8) -> bool {
    match iupac_code {
        b'N' => true,
        b'R' => matches!(base, b'A' | b'G'),
        b'V' => base != b'T',
        _ => base == iupac_code,
    }
}
