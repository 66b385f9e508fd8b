//! Parses columns of numbers with any decimal mark and thousands separator.

use super::error::{CellValue, TableError};
use super::input_table::{InputTable, is_missing};
use super::separator::Separator;
use crate::model::{Diagnostic, limits};

/// The kind of value in a column, which determines its range and how `1,234` is interpreted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// From 0 to `MAX_COUNT_VALUE`. Corrected counts may be fractional.
    Count,
    /// An integer that fits in `u32`.
    Coordinate,
    /// Any number. `15%` is 0.15.
    Real,
}

/// The characters that separate thousands and are never a decimal mark.
const THOUSANDS_SEPARATORS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];
/// The number of non-missing cells that `is_numeric_column` examines.
const SAMPLED_CELL_COUNT: usize = 100;
/// One in ten decimal fractions loses a trailing zero, so this many cells with three digits are thousands (p = 0.005).
const MIN_GROUPED_CELL_COUNT: usize = 50;
/// The number of rows in which other columns are searched for thousands separators.
const GROUPING_SAMPLE_ROW_COUNT: usize = 1000;

/// Returns whether `cell` is a finite number with either decimal mark.
pub fn is_finite_number(cell: &str) -> bool {
    parse_number(cell, '.').or_else(|| parse_number(cell, ',')).is_some_and(f64::is_finite)
}

impl InputTable {
    /// Parses a column. A missing value is NaN.
    pub fn parse_numbers(&self, column_index: usize, quantity: Quantity) -> Result<Vec<f64>, Diagnostic> {
        self.check_name_encoding(column_index)?;
        let mut cached_decimal_mark = None;
        let mut values = Vec::with_capacity(self.len());
        for (row_index, cell) in self.iter_column(column_index).enumerate() {
            self.grid.prefetch_column_cells(self.data_row_indices[row_index] as usize, column_index);
            // pandas writes integers as `239.0`, which is unambiguous and much slower to parse as a float.
            let value = if let Ok(integer) = cell.strip_suffix(".0").unwrap_or(cell).parse::<u32>() {
                integer.into()
            } else if is_missing(cell) {
                f64::NAN
            } else {
                let decimal_mark = match cached_decimal_mark {
                    Some(mark) => mark,
                    None => *cached_decimal_mark.insert(self.infer_decimal_mark(column_index, quantity)?),
                };
                parse_bounded_number(cell, decimal_mark, quantity)
                    .map_err(|build_error| self.build_cell_error(row_index, column_index, build_error))?
            };
            values.push(value);
        }
        Ok(values)
    }

    /// As [`Self::parse_numbers`], but a missing value is an error.
    pub fn parse_required_numbers(&self, column_index: usize, quantity: Quantity) -> Result<Vec<f64>, Diagnostic> {
        let values = self.parse_numbers(column_index, quantity)?;
        match values.iter().position(|value| value.is_nan()) {
            Some(row_index) => Err(self.build_cell_error(row_index, column_index, TableError::MissingNumber)),
            None => Ok(values),
        }
    }

    /// Returns whether at least half of the first `SAMPLED_CELL_COUNT` non-missing cells are numbers.
    pub fn is_numeric_column(&self, column_index: usize) -> bool {
        let cells = self.iter_column(column_index).filter(|cell| !is_missing(cell)).take(SAMPLED_CELL_COUNT);
        2 * cells.clone().filter(|cell| is_finite_number(cell)).count() >= cells.count()
    }

    /// Returns the decimal mark of the first cell that parses with only one mark. Without such a cell, `quantity`, the
    /// field separator and the column's integers determine the mark.
    fn infer_decimal_mark(&self, column_index: usize, quantity: Quantity) -> Result<char, Diagnostic> {
        let mut ambiguous_row_index = None;
        let (mut has_small_integers, mut has_large_integers) = (false, false);
        for (row_index, cell) in self.iter_column(column_index).enumerate() {
            match (parse_number(cell, '.'), parse_number(cell, ',')) {
                (Some(_), None) => return Ok('.'),
                (None, Some(_)) => return Ok(','),
                (Some(with_point), Some(with_comma)) if with_point.total_cmp(&with_comma).is_ne() => {
                    ambiguous_row_index.get_or_insert(row_index);
                }
                (Some(value), Some(_)) if value.abs() < 1000.0 => has_small_integers = true,
                (Some(_), Some(_)) => has_large_integers = true,
                (None, None) => {}
            }
        }
        let Some(row_index) = ambiguous_row_index else { return Ok('.') };
        let has_point = self.get_cell(row_index, column_index).contains('.');
        let (observed_mark, other_mark) = if has_point { ('.', ',') } else { (',', '.') };
        // An integer of 1000 or more without a separator shows that the column has no thousands separators.
        let may_separate_thousands = has_small_integers && !has_large_integers && quantity == Quantity::Count;
        match (quantity, observed_mark, self.grid.separator) {
            (Quantity::Coordinate, ..) | (Quantity::Count, ',', Separator::Byte(b',')) => Ok(other_mark),
            (_, '.', Separator::Workbook) => Ok('.'),
            (Quantity::Count, ..) if !has_large_integers && self.has_grouped_counts(column_index, observed_mark) => {
                Ok(other_mark)
            }
            (_, '.', _) if !may_separate_thousands => Ok('.'),
            (Quantity::Real, ',', Separator::Byte(b';')) => Ok(','),
            _ if has_large_integers => Ok(observed_mark),
            _ => Err(self.build_cell_error(row_index, column_index, TableError::AmbiguousNumber)),
        }
    }

    /// Returns whether `mark` separates thousands in the column or in one of the first columns: that column has only
    /// numbers such as `1,043`, and integers below 1000 of which some are not 0.
    fn has_grouped_counts(&self, column_index: usize, mark: char) -> bool {
        let is_usual_separator = mark == ',' && self.grid.separator != Separator::Byte(b';');
        let min_grouped_count = if is_usual_separator { 1 } else { MIN_GROUPED_CELL_COUNT };
        let is_grouped_column = |index: usize, row_count: usize| {
            let (mut grouped_count, mut has_small_counts) = (0, false);
            for cell in self.iter_column(index).take(row_count).filter(|cell| !is_missing(cell)) {
                match (cell.parse::<u32>(), cell.split_once(mark)) {
                    (Ok(count @ ..1000), _) => has_small_counts |= count > 0,
                    (_, Some((_, digits)))
                        if digits.len() == 3 && parse_number(cell, '.').and(parse_number(cell, ',')).is_some() =>
                    {
                        grouped_count += 1;
                    }
                    _ => return false,
                }
            }
            has_small_counts && grouped_count >= min_grouped_count
        };
        is_grouped_column(column_index, self.len())
            || (0..self.count_columns().min(SAMPLED_CELL_COUNT))
                .any(|index| is_grouped_column(index, GROUPING_SAMPLE_ROW_COUNT))
    }
}

/// Parses `cell` and checks the range of `quantity`. On failure, returns the constructor of the error.
fn parse_bounded_number(
    cell: &str,
    decimal_mark: char,
    quantity: Quantity,
) -> Result<f64, fn(CellValue) -> TableError> {
    let Some(value) = parse_number(cell, decimal_mark) else { return Err(TableError::InvalidNumber) };
    match quantity {
        Quantity::Count if !(0.0..=limits::MAX_COUNT_VALUE).contains(&value) || cell.contains('%') => {
            Err(TableError::InvalidCount)
        }
        Quantity::Coordinate if !(0.0..=f64::from(u32::MAX)).contains(&value) || value.fract() != 0.0 => {
            Err(TableError::InvalidCoordinate)
        }
        _ => Ok(value),
    }
}

/// Parses a number with an optional `%` suffix. Thousands separators must delimit groups of three digits.
fn parse_number(cell: &str, decimal_mark: char) -> Option<f64> {
    if decimal_mark == '.'
        && let Ok(value) = cell.parse::<f64>()
    {
        return (!value.is_nan()).then_some(value);
    }
    if let Some(percentage) = cell.strip_suffix('%').filter(|rest| !rest.ends_with('%')) {
        return parse_number(percentage.trim_end(), decimal_mark).map(|value| value / 100.0);
    }
    let (sign, unsigned) = cell.strip_prefix(['-', '\u{2212}']).map_or(("", cell), |rest| ("-", rest));
    let (integer_part, fraction) = unsigned.split_once(decimal_mark).unwrap_or((unsigned, ""));
    let is_thousands_separator = |character: char| {
        THOUSANDS_SEPARATORS.contains(&character) || (matches!(character, '.' | ',') && character != decimal_mark)
    };
    let groups: Vec<&str> = integer_part.split(is_thousands_separator).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
        && (!(1..=3).contains(&first.len()) || first.starts_with('0') || rest.iter().any(|group| group.len() != 3))
    {
        return None;
    }
    let point = if fraction.is_empty() { "" } else { "." };
    format!("{sign}{}{point}{fraction}", groups.concat()).parse().ok().filter(|value: &f64| !value.is_nan())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::table::FileContent;

    fn build_table(delimiter: char, cells: &[&str]) -> InputTable {
        let rows: Vec<String> = cells.iter().map(|cell| format!("g{delimiter}\"{cell}\"")).collect();
        let text = format!("guide{delimiter}value\n{}", rows.join("\n"));
        InputTable::read(FileContent::from_text(&text), &[&["guide"]]).unwrap()
    }

    #[test]
    fn infers_the_decimal_mark_per_column() {
        for (delimiter, quantity, cells, expected) in [
            ('\t', Quantity::Count, ["1,234", "2,5"], [1.234, 2.5]),
            ('\t', Quantity::Count, ["1,234", "1,000,000"], [1234.0, 1e6]),
            ('\t', Quantity::Count, ["1.234", "5000"], [1.234, 5000.0]),
            ('\t', Quantity::Count, ["1 234", "1'000.5"], [1234.0, 1000.5]),
            (',', Quantity::Count, ["1,234", "5"], [1234.0, 5.0]),
            ('\t', Quantity::Count, ["1,043", "845"], [1043.0, 845.0]),
            ('\t', Quantity::Coordinate, ["1.234", "5"], [1234.0, 5.0]),
            (';', Quantity::Real, ["1,234", "5"], [1.234, 5.0]),
            ('\t', Quantity::Real, ["15 %", "\u{2212}2.5"], [0.15, -2.5]),
        ] {
            assert_eq!(build_table(delimiter, &cells).parse_numbers(1, quantity), Ok(expected.to_vec()), "{cells:?}");
        }
    }

    #[test]
    fn thousands_separator_of_one_column_applies_to_the_others() {
        let parse_first_count = |text: &str| {
            let table = InputTable::read(FileContent::from_text(text), &[&["guide"]]).unwrap();
            table.parse_numbers(1, Quantity::Count).map(|counts| counts[0]).map_err(|error| error.code)
        };
        assert_eq!(parse_first_count("guide\ta\tb\ng\t1,043\t2,100\ng\t1,500\t7\n"), Ok(1043.0));
        assert_eq!(parse_first_count(&format!("guide;a;b\n{}", "g;1.043;2.100\ng;1.500;7\n".repeat(50))), Ok(1043.0));
        assert_eq!(parse_first_count("guide;a\ng;1,043\ng;7\n"), Err("table::ambiguous_number".to_owned()));
        assert_eq!(parse_first_count("guide\ta\ng\t1,043\ng\t0\n"), Err("table::ambiguous_number".to_owned()));
    }

    #[test]
    fn reports_an_invalid_number_at_its_cell() {
        for (quantity, cell, expected_code) in [
            (Quantity::Count, "many", "table::invalid_number"),
            (Quantity::Count, "-1", "table::invalid_count"),
            (Quantity::Count, "5%", "table::invalid_count"),
            (Quantity::Count, "1e16", "table::invalid_count"),
            (Quantity::Count, "1.234", "table::ambiguous_number"),
            (Quantity::Coordinate, "2.5", "table::invalid_coordinate"),
            (Quantity::Coordinate, "4294967296", "table::invalid_coordinate"),
            (Quantity::Real, "NA", "table::missing_number"),
        ] {
            let error = build_table('\t', &["5", cell]).parse_required_numbers(1, quantity).unwrap_err();
            assert_eq!(error.code, expected_code, "{cell}");
            let expected_prefix = format!("table.tsv, line 3, column 2: `{cell}` in column `value` ");
            assert!(error.to_string().starts_with(&expected_prefix), "{error}");
        }
    }

    #[test]
    fn missing_values_are_nan_and_not_zero() {
        let values = build_table('\t', &["0", "NA", "", "#n/a", "-"]).parse_numbers(1, Quantity::Count).unwrap();
        assert_eq!(values.iter().map(|value| value.is_nan()).collect::<Vec<_>>(), [false, true, true, true, true]);
    }
}
