//! Libraries and reads for the unit tests.

use super::batch::Segment;
use super::matching::GuideIndex;
use crate::model::{Diagnostics, Guides, StringArena};

/// The vector sequence before the guide.
pub const LEFT_FLANK: &str = "AAACACCG";
/// The vector sequence after the guide.
pub const RIGHT_FLANK: &str = "GTTTTAGA";
/// Four guides that differ in their first and last bases, so that no flank consensus extends into them.
pub const GUIDES: [&str; 4] =
    ["ACGTTGCAAGCTTCGATCCA", "CTGGCCAATCGGCTAATTGC", "GATCCGTAGGCTAACGTCAG", "TCAGGACTTACCGATGCAGT"];

pub fn build_guides(sequences: &[&str]) -> Guides {
    let sequences: StringArena = sequences.iter().copied().collect();
    Guides { ids: sequences.clone(), sequences: Some(sequences), ..Guides::default() }
}

pub fn build_index(sequences: &[&str]) -> GuideIndex {
    GuideIndex::new(&build_guides(sequences), "library.tsv", &mut Diagnostics::default()).unwrap()
}

/// Returns `guide` between the flanks, after `stagger` extra bases.
pub fn build_amplicon(guide: &str, stagger: usize) -> String {
    format!("{}{LEFT_FLANK}{guide}{RIGHT_FLANK}", "C".repeat(stagger))
}

pub fn build_segments(reads: &[String]) -> Vec<Segment<'_>> {
    reads
        .iter()
        .map(|bases| Segment { header: b"@read", padded_bases: bases.as_bytes(), length: bases.len(), qualities: b"" })
        .collect()
}
