//! The barcode names by which Dorado assigns the reads of one file to samples.

use super::templates::MATE_DESCRIPTIONS;

/// Returns the `BC` tag in the `header` of a converted record, unless it is empty, `unclassified`, or the bases of index
/// reads, which is its meaning in the SAM specification.
pub fn find_barcode_name(header: &[u8]) -> Option<&[u8]> {
    let tag_value = header.get(memchr::memchr(b' ', header)? + MATE_DESCRIPTIONS[0].len()..)?;
    is_barcode_name(tag_value).then_some(tag_value)
}

pub(super) fn is_barcode_name(tag_value: &[u8]) -> bool {
    tag_value != b"unclassified" && !tag_value.iter().all(|byte| b"ACGTN+-".contains(byte))
}

/// Returns `barcode01` for `SQK-NBD114-24_barcode01`, as `MinKNOW` names its directory. An alias is unchanged.
pub fn strip_kit_name(barcode_name: &str) -> &str {
    barcode_name.rfind("_barcode").map_or(barcode_name, |index| &barcode_name[index + 1..])
}
