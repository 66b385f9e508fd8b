//! Compares read names, to check that files are in step and to detect interleaved mates.

use crate::reads::batch::Segment;

/// The number of records at the start of a file that determine whether it is interleaved.
const INTERLEAVING_RECORD_COUNT: usize = 16;

/// Returns whether two segments have the name of the same read.
#[inline]
pub fn is_same_read(first: &Segment, second: &Segment) -> bool {
    // Most headers differ only after the name, which saves searching both for its end.
    let name_length = memchr::memchr(b' ', first.header).map_or(first.header.len(), |index| index + 1);
    let has_same_prefix = second.header.get(..name_length) == Some(&first.header[..name_length]);
    (has_same_prefix && (first.header[..name_length].ends_with(b" ") || second.header.len() == name_length))
        || strip_segment_number(first) == strip_segment_number(second)
}

/// Returns the template name. With index reads, a name's suffix numbers up to four segments.
fn strip_segment_number<'a>(segment: &Segment<'a>) -> &'a [u8] {
    match segment.get_template_name() {
        [stem @ .., b'/', b'3' | b'4'] => stem,
        [stem @ .., b'.', b'3' | b'4'] if stem.contains(&b'.') => stem,
        name => name,
    }
}

/// Returns whether the first of `records` form pairs with one name each, and consecutive pairs differ in name.
pub fn are_records_interleaved<'a>(records: impl Iterator<Item = Segment<'a>>) -> bool {
    let names = Vec::from_iter(records.take(INTERLEAVING_RECORD_COUNT).map(|record| record.get_template_name()));
    names.len() >= 2 && names.array_windows().enumerate().all(|(index, [a, b])| (a == b) == index.is_multiple_of(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_segment(header: &str) -> Segment<'_> {
        Segment { header: header.as_bytes(), padded_bases: b"", length: 0, qualities: b"" }
    }

    #[test]
    fn names_match_without_their_description_and_segment_number() {
        for (first, second, expected) in [
            ("@a:1 1:N:0", "@a:1 2:N:0", true),
            ("@a:1 1:N:0", "@a:12 2:N:0", false),
            ("@a:1", "@a:12", false),
            ("@a:1", "@a:1 x\r", true),
            ("@a/1", "@a/3", true),
            ("@SRR1.7.1 x", "@SRR1.7.3 x", true),
            ("@SRR1.1", "@SRR1.3", false),
        ] {
            assert_eq!(is_same_read(&build_segment(first), &build_segment(second)), expected, "{first} {second}");
        }
    }

    #[test]
    fn detects_interleaving_only_from_alternating_names() {
        for (headers, expected) in [
            (&["@a/1", "@a/2", "@b/1", "@b/2", "@c/1"][..], true),
            (&["@a", "@a", "@b", "@b"], true),
            (&["@a", "@a", "@a", "@a"], false),
            (&["@a/1", "@a/2", "@a/3", "@a/4"], false),
            (&["@a/1", "@b/1"], false),
            (&["@a/1"], false),
        ] {
            assert_eq!(are_records_interleaved(headers.iter().copied().map(build_segment)), expected, "{headers:?}");
        }
    }
}
