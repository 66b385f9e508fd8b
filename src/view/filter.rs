//! Parses a filter such as `FDR<0.05 |effect|>1 !control` into conditions on a table's rows.

use std::cmp::Ordering;

use super::table::{Cell, Column, ColumnFormat, ViewTable};
use crate::model::text::{format_name_list, normalize_keyword, quote_value};

/// Why a filter is invalid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FilterError {
    /// No text or numeric column has the name, or has it as a word.
    #[error("no column is named {}; the columns are {}", quote_value(.name), format_name_list(.column_names))]
    UnknownColumn {
        /// The name as typed.
        name: String,
        /// The headers of the table.
        column_names: Vec<String>,
    },
    /// A numeric column is compared with text.
    #[error("{} is not a number", quote_value(.value))]
    InvalidNumber {
        /// The value as typed.
        value: String,
    },
    /// A text column is compared with `<` or `>`.
    #[error("{} is a text column; use = or !=", quote_value(.column_name))]
    OrderedText {
        /// The header of the column.
        column_name: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Comparison {
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

/// In order of precedence: an operator comes before those that are part of it.
const OPERATORS: [(&str, Comparison); 7] = [
    ("<=", Comparison::LessOrEqual),
    (">=", Comparison::GreaterOrEqual),
    ("!=", Comparison::NotEqual),
    ("==", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
    ("=", Comparison::Equal),
];

impl Comparison {
    fn accepts_ordering(self, ordering: Ordering) -> bool {
        match self {
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Greater => ordering.is_gt(),
            Self::GreaterOrEqual => ordering.is_ge(),
            Self::Equal => ordering.is_eq(),
            Self::NotEqual => ordering.is_ne(),
        }
    }
}

enum Predicate {
    /// Must hold in every column, as in every replicate. A missing value fails every comparison.
    Number { comparison: Comparison, limit: f64, is_absolute: bool },
    /// Must hold in any column, ignoring ASCII case.
    Equals(String),
    /// Must hold in any column, ignoring ASCII case.
    Contains(String),
}

/// One term of a filter, bound to the columns of a table.
pub struct Condition<'a> {
    columns: Vec<&'a Column>,
    predicate: Predicate,
    is_negated: bool,
}

/// Returns one condition per term of `filter`. A row must match all of them.
pub fn parse_filter<'a>(table: &'a ViewTable, filter: &str) -> Result<Vec<Condition<'a>>, FilterError> {
    split_terms(filter).iter().map(|term| parse_term(table, term)).collect()
}

/// Splits `filter` at white space, except around an operator.
fn split_terms(filter: &str) -> Vec<String> {
    let mut terms: Vec<String> = Vec::new();
    for word in filter.split_whitespace() {
        let starts_with_operator = OPERATORS.iter().any(|(symbol, _)| word.starts_with(symbol));
        match terms.last_mut() {
            Some(term) if starts_with_operator || term.ends_with(['<', '>', '=']) => term.push_str(word),
            _ => terms.push(word.to_owned()),
        }
    }
    terms
}

fn parse_term<'a>(table: &'a ViewTable, term: &str) -> Result<Condition<'a>, FilterError> {
    let parts = OPERATORS.into_iter().find_map(|(symbol, comparison)| Some((comparison, term.split_once(symbol)?)));
    let Some((comparison, (name, value))) = parts else {
        return Ok(match term.strip_prefix('!') {
            Some(substring) => Condition { is_negated: true, ..Condition::from_substring(table, substring) },
            None => Condition::from_substring(table, term),
        });
    };
    let columns = resolve_typed_name(table, name);
    let Some(&first_column) = columns.first() else {
        let column_names = table.columns.iter().map(|column| column.name.clone()).collect();
        return Err(FilterError::UnknownColumn { name: name.to_owned(), column_names });
    };
    if first_column.format.is_number() {
        let Ok(number) = value.trim_end_matches('%').parse::<f64>() else {
            return Err(FilterError::InvalidNumber { value: value.to_owned() });
        };
        let limit = if first_column.format == ColumnFormat::Percent { number / 100.0 } else { number };
        let predicate = Predicate::Number { comparison, limit, is_absolute: name.starts_with('|') };
        return Ok(Condition { columns, predicate, is_negated: false });
    }
    if !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
        return Err(FilterError::OrderedText { column_name: first_column.name.clone() });
    }
    let is_negated = comparison == Comparison::NotEqual;
    Ok(Condition { columns, predicate: Predicate::Equals(value.to_owned()), is_negated })
}

/// Returns the columns whose header is `name` or, if there are none, those whose header has it as a word. Case and
/// punctuation are ignored.
fn resolve_typed_name<'a>(table: &'a ViewTable, name: &str) -> Vec<&'a Column> {
    let keyword = normalize_keyword(name);
    let candidates = table.columns.iter().filter(|column| !column.format.is_chart());
    let exact_matches: Vec<&Column> =
        candidates.clone().filter(|column| normalize_keyword(&column.name) == keyword).collect();
    if !exact_matches.is_empty() {
        return exact_matches;
    }
    candidates.filter(|column| column.name.split(' ').any(|word| normalize_keyword(word) == keyword)).collect()
}

impl<'a> Condition<'a> {
    /// Matches the rows in which a text column of `table` contains `substring`.
    pub fn from_substring(table: &'a ViewTable, substring: &str) -> Self {
        let columns = table.columns.iter().filter(|column| column.format.is_text()).collect();
        Self { columns, predicate: Predicate::Contains(substring.to_owned()), is_negated: false }
    }

    /// Returns whether `row` satisfies the condition.
    pub fn matches_row(&self, row: usize) -> bool {
        let is_match = match &self.predicate {
            Predicate::Equals(expected) => self.has_matching_text(row, |text| text.eq_ignore_ascii_case(expected)),
            Predicate::Contains(substring) => {
                self.has_matching_text(row, |text| contains_ignoring_case(text, substring))
            }
            Predicate::Number { comparison, limit, is_absolute } => self.columns.iter().all(|column| {
                let value = if *is_absolute { column.get_number(row).abs() } else { column.get_number(row) };
                value.partial_cmp(limit).is_some_and(|ordering| comparison.accepts_ordering(ordering))
            }),
        };
        is_match != self.is_negated
    }

    fn has_matching_text(&self, row: usize, predicate: impl Fn(&str) -> bool) -> bool {
        self.columns.iter().any(|column| matches!(column.get_cell(row), Cell::Text(text) if predicate(&text)))
    }
}

/// An empty `substring` matches nothing, so that a lone `!` keeps every row while the user is typing.
fn contains_ignoring_case(text: &str, substring: &str) -> bool {
    let mut windows = text.as_bytes().windows(substring.len().max(1));
    windows.any(|window| window.eq_ignore_ascii_case(substring.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::table::{ColumnId, ColumnReader, Destination};

    fn build_table() -> ViewTable {
        let mut table = ViewTable::new(Destination::Display, 4);
        for (id, values) in
            [(ColumnId::Gene, ["TP53", "TP53BP1", "MYC", "NT1"]), (ColumnId::GeneFlags, ["hit", "", "hit", "control"])]
        {
            table.add_columns(&values, &[ColumnReader(id, |values, row| values[row].into())]);
        }
        for (id, qualifier, values) in [
            (ColumnId::Effect, "", [-2.0, 0.5, 1.0, f64::NAN]),
            (ColumnId::MappedFraction, "", [0.9, 0.5, 0.7, 0.1]),
            (ColumnId::GuideZ, "rep1", [1.0, 1.0, -1.0, 0.0]),
            (ColumnId::GuideZ, "rep2", [2.0, -1.0, 3.0, 0.0]),
            (ColumnId::MaudeFdr, "rep1", [0.9; 4]),
            (ColumnId::Fdr, "", [0.01, 0.5, 0.04, f64::NAN]),
        ] {
            table.add_qualified_columns(
                qualifier,
                &values,
                &[ColumnReader::<[f64; 4]>(id, |values, row| values[row].into())],
            );
        }
        table
    }

    fn select_rows(filter: &str) -> Result<Vec<usize>, FilterError> {
        let table = build_table();
        let conditions = parse_filter(&table, filter)?;
        Ok((0..4).filter(|&row| conditions.iter().all(|condition| condition.matches_row(row))).collect())
    }

    #[track_caller]
    fn assert_selections(cases: &[(&str, &[usize])]) {
        for &(filter, expected_rows) in cases {
            assert_eq!(select_rows(filter).unwrap(), expected_rows, "{filter}");
        }
    }

    #[test]
    fn each_operator_compares_numbers_and_rejects_missing_values() {
        assert_selections(&[
            ("effect<0.5", &[0]),
            ("effect<=0.5", &[0, 1]),
            ("effect>0.5", &[2]),
            ("effect>=0.5", &[1, 2]),
            ("effect=0.5", &[1]),
            ("effect==0.5", &[1]),
            ("effect!=0.5", &[0, 2]),
            ("|effect|>0.5", &[0, 2]),
        ]);
    }

    #[test]
    fn terms_combine_and_allow_spaces_around_operators() {
        assert_selections(&[("", &[0, 1, 2, 3]), ("FDR < 0.05  effect> 0", &[2]), ("hit gene != myc", &[0])]);
    }

    #[test]
    fn exact_header_takes_precedence_over_a_word_of_several() {
        assert_selections(&[("fdr<5e-2", &[0, 2]), ("Z>0", &[0]), ("z_rep2>0", &[0, 2]), ("rep2>0", &[0, 2])]);
    }

    #[test]
    fn percent_column_takes_percentages() {
        assert_selections(&[("mapped>65%", &[0, 2]), ("mapped>65", &[0, 2])]);
    }

    #[test]
    fn text_matches_whole_or_by_substring() {
        assert_selections(&[("gene=tp53", &[0]), ("tp53", &[0, 1]), ("!control", &[0, 1, 2]), ("!", &[0, 1, 2, 3])]);
    }

    #[test]
    fn invalid_terms_report_their_kind() {
        assert!(matches!(select_rows("size>1"), Err(FilterError::UnknownColumn { name, .. }) if name == "size"));
        assert_eq!(select_rows("effect>big"), Err(FilterError::InvalidNumber { value: "big".to_owned() }));
        assert_eq!(select_rows("gene<5"), Err(FilterError::OrderedText { column_name: "gene".to_owned() }));
    }
}
