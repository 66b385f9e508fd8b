//! Infers the field separator of a text table.

use crate::model::SPACER_SEPARATOR;

/// The number of leading lines from which the separator and the modal row width are inferred.
pub const SAMPLED_LINE_COUNT: usize = 200;

/// What separates the cells of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Runs of white space.
    Spaces,
    /// The file is a workbook.
    Workbook,
    /// The cells are the fields of FASTA records.
    Fasta,
}

/// Returns the delimiter that occurs outside quotes on the most sampled lines, or `None` if none occurs on at least
/// 40% of them.
pub fn infer_delimiter(text: &str) -> Option<u8> {
    /// A tie selects the later entry, which is less likely to occur inside a value.
    const CANDIDATES: [u8; 4] = *b"|,;\t";

    let is_data = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let lines: Vec<&str> = text.lines().filter(is_data).take(SAMPLED_LINE_COUNT).collect();
    let count_lines = |delimiter: u8| {
        let contains_delimiter =
            |part: &str| part.match_indices(char::from(delimiter)).any(|(index, _)| !is_between_spacers(part, index));
        let has_delimiter = |line: &str| line.split('"').step_by(2).any(contains_delimiter);
        lines.iter().filter(|line| has_delimiter(line)).count()
    };
    let delimiter = CANDIDATES.into_iter().max_by_key(|&delimiter| count_lines(delimiter))?;
    let line_count = count_lines(delimiter);
    (line_count > 0 && 5 * line_count >= 2 * lines.len()).then_some(delimiter)
}

/// Returns whether byte `index` of `text` joins the two spacers of a dual-guide construct.
fn is_between_spacers(text: &str, index: usize) -> bool {
    const MIN_SPACER_LENGTH: usize = 12;

    let are_bases = |bytes: &[u8; MIN_SPACER_LENGTH]| bytes.iter().all(|base| b"ACGTacgt".contains(base));
    let (before, after) = (&text.as_bytes()[..index], &text.as_bytes()[index + 1..]);
    text[index..].starts_with(SPACER_SEPARATOR)
        && before.last_chunk().is_some_and(are_bases)
        && after.first_chunk().is_some_and(are_bases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selects_the_most_frequent_unquoted_delimiter() {
        for (text, expected) in [
            ("a;b\n1,5;2\n", Some(b';')),
            ("a,b\tc\n", Some(b'\t')),
            ("\"a\tb\",c\n\"d\te\",f\n", Some(b',')),
            ("# a,b\n# c,d\ne|f\n", Some(b'|')),
            ("a b\nc d\ne,f g\n", None),
            ("ACGTACGTACGT;TTGGCCAATTGG,id\n", Some(b',')),
            ("ACGTACGTACGT;TTGGCCAATTGG;a,b\n", Some(b';')),
            ("", None),
        ] {
            assert_eq!(infer_delimiter(text), expected, "{text:?}");
        }
    }
}
