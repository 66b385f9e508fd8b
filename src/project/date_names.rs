//! Detects gene names that a spreadsheet converted to dates: `MARCH3` becomes `3-Mar`, `2023-03-03` or `44988`.

use std::ops::Range;

use crate::model::StringArena;

const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// Excel's serial numbers for the dates from 1998 to 2064.
const DATE_SERIAL_RANGE: Range<u32> = 36_000..60_000;

/// Returns those of `gene_names` that have the form of a date.
pub fn find_date_names(gene_names: &StringArena) -> Vec<&str> {
    let is_integer = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_month = |text: &str| MONTHS.iter().any(|month| month.eq_ignore_ascii_case(text));
    // If at least half of the names are integers, they are database ids and not serial numbers.
    let has_numeric_ids = 2 * gene_names.iter().filter(|name| is_integer(name)).count() >= gene_names.len();
    let is_date = |name: &&str| {
        let iter_parts = || name.split(['-', '/']);
        match iter_parts().count() {
            1 => !has_numeric_ids && name.parse().is_ok_and(|serial| DATE_SERIAL_RANGE.contains(&serial)),
            2 => iter_parts().any(is_month) && iter_parts().any(is_integer),
            3 => iter_parts().all(|part| is_month(part) || is_integer(part)),
            _ => false,
        }
    };
    gene_names.iter().filter(is_date).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_dates_but_not_hyphenated_genes_or_numeric_ids() {
        let names = ["3-Mar", "2023-03-03", "44988", "NKX2-1", "MARCH3", "7157"].into_iter().collect();
        assert_eq!(find_date_names(&names), ["3-Mar", "2023-03-03", "44988"]);
        assert_eq!(find_date_names(&["44988", "7157", "3-Mar"].into_iter().collect()), ["3-Mar"]);
    }
}
