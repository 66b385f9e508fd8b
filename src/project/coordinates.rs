//! Parses genomic coordinates inside text, such as the guide id `chr1:1000-1020:+`.

/// Returns the chromosome and the coordinate, which for an interval is its midpoint.
pub fn parse_coordinate(text: &str) -> Option<(&str, u32)> {
    let is_word_start = |offset: usize| !text[..offset].ends_with(|character: char| character.is_ascii_alphanumeric());
    let Some((offset, _)) = text.match_indices("chr").find(|&(offset, _)| is_word_start(offset)) else {
        return parse_unprefixed_interval(text);
    };
    let text = &text[offset..];
    // An underscore separates the fields only without a colon, because `chr1_KI270706v1_random` is a chromosome.
    let (chromosome, rest) = text.split_once(':').or_else(|| text.split_once('_')).or_else(|| text.split_once('.'))?;
    let (start, rest) = split_number(rest)?;
    let end = rest.strip_prefix(['-', '_']).and_then(split_number).map(|(end, _)| end).filter(|&end| end >= start);
    (chromosome.len() > "chr".len()).then(|| (chromosome, start.midpoint(end.unwrap_or(start))))
}

/// Parses Ensembl's notation, as in `12:1000-1020`. Without `chr`, only an interval is distinct from other ids.
fn parse_unprefixed_interval(text: &str) -> Option<(&str, u32)> {
    let (chromosome, rest) = text.split_once(':')?;
    let (start, rest) = split_number(rest)?;
    let (end, _) = split_number(rest.strip_prefix('-')?)?;
    let is_chromosome = matches!(chromosome, "X" | "Y" | "MT") || chromosome.parse::<u8>().is_ok();
    (is_chromosome && end > start).then(|| (chromosome, start.midpoint(end)))
}

/// Splits `text` after its leading integer, which may have thousands separators.
fn split_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit() || character == ',');
    Some((text[..text.len() - rest.len()].replace(',', "").parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_points_and_intervals() {
        for (text, expected) in [
            ("chr1:1000-1020:+", Some(("chr1", 1010))),
            ("sg_chrX_5000_2", Some(("chrX", 5000))),
            ("chr19:1,000-1,020_A1BG_-", Some(("chr19", 1010))),
            ("chr1_KI270706v1_random:70", Some(("chr1_KI270706v1_random", 70))),
            ("chr12.9000.plus", Some(("chr12", 9000))),
            ("12:1000-1020(+)", Some(("12", 1010))),
            ("12:4", None),
            ("TP53:10-30", None),
            ("Mchr1_2", None),
            ("chr1:99999999999", None),
            ("NT_600", None),
        ] {
            assert_eq!(parse_coordinate(text), expected, "{text}");
        }
    }
}
