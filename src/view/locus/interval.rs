//! Parses the genomic intervals that users type.

use crate::model::{GenomicInterval, Guides, is_same_chromosome};

/// Parses `chr12:9,912,000-9,914,000`, `chr12:9912000` or `chr12`. Returns `None` if `text` is malformed or `guides`
/// lacks the chromosome.
#[must_use]
pub fn parse_interval(text: &str, guides: &Guides) -> Option<GenomicInterval> {
    let text = text.trim();
    let (chromosome, first, last) = match text.rsplit_once(':') {
        Some((chromosome, range)) => {
            let (first, last) = range.split_once(['-', '\u{2013}']).unwrap_or((range, range));
            (chromosome, parse_coordinate(first)?, parse_coordinate(last)?)
        }
        None => (text, 1, u32::MAX),
    };
    let chromosome_index = guides.chromosomes.iter().position(|name| is_same_chromosome(name, chromosome))? as u32;
    Some(GenomicInterval { chromosome_index, start: first.min(last), end: first.max(last) })
}

fn parse_coordinate(text: &str) -> Option<u32> {
    text.replace([',', ' ', '_'], "").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_ranges_single_bases_and_whole_chromosomes() {
        let guides = Guides { chromosomes: ["chr1", "chr12"].into_iter().collect(), ..Guides::default() };
        let parse_fields =
            |text| parse_interval(text, &guides).map(|found| (found.chromosome_index, found.start, found.end));
        assert_eq!(parse_fields(" chr12:9,914,000-9,912,000"), Some((1, 9_912_000, 9_914_000)));
        assert_eq!(parse_fields("chr1:500"), Some((0, 500, 500)));
        assert_eq!(parse_fields("chr12"), Some((1, 1, u32::MAX)));
        assert_eq!(["chr2:1-5", "chr1:1-", "chr1:x"].map(parse_fields), [None; 3]);
    }
}
