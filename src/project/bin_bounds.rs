//! Parses the bounds in the `bins` table: quantiles, Z scores, cell fractions with a side, or a sorter's gates.

use super::table::{Aliases, CellValue, InputTable, Quantity, matches_alias};
use crate::model::text::{NameList, normalize_keyword};
use crate::model::{BinBounds, Diagnostic, Gate};

pub const START_Q: Aliases = &["binstartq", "startq", "qstart", "lowerquantile"];
pub const END_Q: Aliases = &["binendq", "endq", "qend", "upperquantile"];
const START_Z: Aliases = &["binstartz", "startz", "zstart"];
const END_Z: Aliases = &["binendz", "endz", "zend"];
const FRACTION: Aliases = &["fraction", "share", "proportion"];
const PERCENT: Aliases = &["percent", "percentage"];
const SIDE: Aliases = &["side", "tail"];
const ORDER: Aliases = &["order", "rank"];
const CELL_COUNT: Aliases = &["count", "cells", "events"];
const MIN: Aliases = &["min", "minimum", "lower"];
const MAX: Aliases = &["max", "maximum", "upper"];
/// The labels of a gate table's row for the parent population.
const TOTAL_ROW: Aliases = &["total", "all", "allevents", "sortpop", "parent"];

/// The columns that identify the header row.
pub const BOUND_ALIASES: [Aliases; 10] =
    [START_Q, END_Q, START_Z, END_Z, FRACTION, PERCENT, SIDE, CELL_COUNT, MIN, MAX];

/// Returns whether a column named `header` specifies bounds.
pub fn is_bound_header(header: &str) -> bool {
    BOUND_ALIASES.iter().chain(&[ORDER]).any(|aliases| matches_alias(header, aliases))
}

/// Rounded fractions can sum to slightly more than 1.
const MAX_FRACTION_SUM: f64 = 1.02;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
enum BoundError {
    #[error("the columns {header} specify no bin bounds")]
    #[diagnostic(
        code(bins::no_bound_columns),
        help("Provide binStartQ and binEndQ; binStartZ and binEndZ; fraction and side; or Count, Min and Max")
    )]
    NoBoundColumns { header: NameList },

    #[error("{0} is not a quantile from 0 to 1")]
    #[diagnostic(code(bins::invalid_quantile), help("Write 15% as 0.15"))]
    InvalidQuantile(CellValue),

    #[error("{0} is not greater than the start of the bin")]
    #[diagnostic(code(bins::empty_range), help("Correct the bounds"))]
    EmptyRange(CellValue),

    #[error("{0} is not a cell fraction above 0 and at most 1")]
    #[diagnostic(code(bins::invalid_fraction), help("Write 15% as 0.15 or 15%"))]
    InvalidFraction(CellValue),

    #[error("{0} may be formatted as a percentage, which cannot be read from an .xls workbook")]
    #[diagnostic(code(bins::ambiguous_percentage), help("Save the workbook as .xlsx"))]
    AmbiguousPercentage(CellValue),

    #[error("the cell fractions sum to {sum:.3}, which is more than 1")]
    #[diagnostic(code(bins::fraction_sum), help("Correct them, or provide quantiles"))]
    FractionSum { sum: f64 },

    #[error("cell fractions without a `side` column do not determine the bin bounds")]
    #[diagnostic(code(bins::no_side_column), help("Add a `side` column with the values `low` and `high`"))]
    NoSideColumn,

    #[error("{0} is not a valid side")]
    #[diagnostic(code(bins::invalid_side), help("Write `low` or `high`"))]
    InvalidSide(CellValue),

    #[error("the order of the bins is ambiguous")]
    #[diagnostic(
        code(bins::ambiguous_order),
        help("Provide an `order` column that numbers the bins 1, 2, 3... from lowest to highest expression")
    )]
    AmbiguousOrder,

    #[error("{0} is an empty gate")]
    #[diagnostic(code(bins::empty_gate), help("Provide a Count above 0, and a positive Max above Min"))]
    EmptyGate(CellValue),

    #[error("{gate} has {cell_count} cells, but the total is {total_cell_count}")]
    #[diagnostic(code(bins::gate_exceeds_total), help("Correct the Count of the gate or of the total"))]
    GateExceedsTotal { gate: CellValue, cell_count: f64, total_cell_count: f64 },
}

/// The columns that specify the bounds, with one entry per table row.
pub enum BoundColumns {
    Quantiles(Vec<[f64; 2]>),
    ZScores(Vec<[f64; 2]>),
    Fractions(Vec<TailFraction>),
    Gates(Vec<Gate>),
}

/// A bin that is specified by its fraction of the cells and its tail of the distribution.
#[derive(Clone, Copy)]
pub struct TailFraction {
    fraction: f64,
    is_high: bool,
    /// Increases with expression. Without an `order` column, it is 0 for `low` and 1 for `high`.
    rank: f64,
}

impl BoundColumns {
    /// Reads the first form whose columns `table` has: quantiles, Z scores, gates, then fractions.
    pub fn read(table: &InputTable) -> Result<Self, Diagnostic> {
        let has_column = |aliases| table.find_column(aliases).map(|column_index| column_index.is_some());
        if has_column(START_Q)? || has_column(END_Q)? {
            read_quantiles(table).map(Self::Quantiles)
        } else if has_column(START_Z)? || has_column(END_Z)? {
            let columns = [table.require_column("binStartZ", START_Z)?, table.require_column("binEndZ", END_Z)?];
            read_ranges(table, columns).map(Self::ZScores)
        } else if has_column(CELL_COUNT)? && (has_column(MIN)? || has_column(MAX)?) {
            read_gates(table).map(Self::Gates)
        } else if let Some(column_index) = table.find_column(FRACTION)?.or(table.find_column(PERCENT)?) {
            read_fractions(table, column_index, !has_column(FRACTION)?).map(Self::Fractions)
        } else {
            Err(table.build_header_error(BoundError::NoBoundColumns { header: table.get_header().iter().collect() }))
        }
    }

    /// Returns the bounds of one experiment's rows. Removes the total rows of a gate table from `row_indices`.
    pub fn build_bounds(
        &self,
        table: &InputTable,
        name_column: usize,
        row_indices: &mut Vec<usize>,
    ) -> Result<BinBounds, Diagnostic> {
        let select_rows = |ranges: &[[f64; 2]]| row_indices.iter().map(|&row_index| ranges[row_index]).collect();
        match self {
            Self::Quantiles(ranges) => Ok(BinBounds::Quantiles(select_rows(ranges))),
            Self::ZScores(ranges) => Ok(BinBounds::ZScores(select_rows(ranges))),
            Self::Fractions(bins) => convert_to_quantiles(table, row_indices, bins).map(BinBounds::Quantiles),
            Self::Gates(gates) => select_gates(table, name_column, row_indices, gates),
        }
    }
}

/// Returns the columns of the form that [`BoundColumns::read`] selects, or none if `table` has no complete form.
pub fn list_bound_columns(table: &InputTable) -> Vec<usize> {
    let forms: [&[Aliases]; 4] =
        [&[START_Q, END_Q], &[START_Z, END_Z], &[CELL_COUNT, MIN, MAX], &[FRACTION, PERCENT, SIDE, ORDER]];
    let find_columns = |form: &[Aliases]| -> Vec<usize> {
        form.iter().filter_map(|aliases| table.find_column(aliases).ok().flatten()).collect()
    };
    forms.into_iter().map(find_columns).find(|columns| columns.len() > 1).unwrap_or_default()
}

fn read_ranges(table: &InputTable, [start_column, end_column]: [usize; 2]) -> Result<Vec<[f64; 2]>, Diagnostic> {
    let starts = table.parse_required_numbers(start_column, Quantity::Real)?;
    let ends = table.parse_required_numbers(end_column, Quantity::Real)?;
    match (0..table.len()).find(|&row_index| starts[row_index] >= ends[row_index]) {
        Some(row_index) => Err(table.build_cell_error(row_index, end_column, BoundError::EmptyRange)),
        None => Ok(starts.into_iter().zip(ends).map(Into::into).collect()),
    }
}

fn read_quantiles(table: &InputTable) -> Result<Vec<[f64; 2]>, Diagnostic> {
    let columns = [table.require_column("binStartQ", START_Q)?, table.require_column("binEndQ", END_Q)?];
    let ranges = read_ranges(table, columns)?;
    for (row_index, range) in ranges.iter().enumerate() {
        if let Some(bound_index) = range.iter().position(|quantile| !(0.0..=1.0).contains(quantile)) {
            return Err(table.build_cell_error(row_index, columns[bound_index], BoundError::InvalidQuantile));
        }
    }
    Ok(ranges)
}

fn read_gates(table: &InputTable) -> Result<Vec<Gate>, Diagnostic> {
    let cell_counts = table.parse_required_numbers(table.require_column("Count", CELL_COUNT)?, Quantity::Count)?;
    let minima = table.parse_numbers(table.require_column("Min", MIN)?, Quantity::Real)?;
    let maxima = table.parse_numbers(table.require_column("Max", MAX)?, Quantity::Real)?;
    let build_gate = |index: usize| Gate { cell_count: cell_counts[index], min: minima[index], max: maxima[index] };
    Ok((0..table.len()).map(build_gate).collect())
}

fn read_fractions(table: &InputTable, column_index: usize, is_percent: bool) -> Result<Vec<TailFraction>, Diagnostic> {
    let mut fractions = table.parse_required_numbers(column_index, Quantity::Real)?;
    let is_below_one_percent =
        |row_index: usize| fractions[row_index] < 1.0 && !table.get_cell(row_index, column_index).ends_with('%');
    if is_percent
        && table.lacks_number_formats()
        && let Some(row_index) = (0..table.len()).find(|&index| is_below_one_percent(index))
    {
        return Err(table.build_cell_error(row_index, column_index, BoundError::AmbiguousPercentage));
    }
    for (row_index, fraction) in fractions.iter_mut().enumerate() {
        if is_percent && !table.get_cell(row_index, column_index).ends_with('%') {
            *fraction /= 100.0;
        }
        if *fraction <= 0.0 || *fraction > 1.0 {
            return Err(table.build_cell_error(row_index, column_index, BoundError::InvalidFraction));
        }
    }
    let side_column = table.find_column(SIDE)?.ok_or_else(|| table.build_header_error(BoundError::NoSideColumn))?;
    let mut bins = Vec::new();
    for (row_index, fraction) in fractions.into_iter().enumerate() {
        let is_high = match normalize_keyword(table.get_cell(row_index, side_column)).as_str() {
            "low" | "lower" | "bottom" => false,
            "high" | "upper" | "top" => true,
            _ => return Err(table.build_cell_error(row_index, side_column, BoundError::InvalidSide)),
        };
        bins.push(TailFraction { fraction, is_high, rank: f64::from(u8::from(is_high)) });
    }
    if let Some(order_column) = table.find_column(ORDER)? {
        for (bin, rank) in bins.iter_mut().zip(table.parse_required_numbers(order_column, Quantity::Real)?) {
            bin.rank = rank;
        }
    }
    Ok(bins)
}

/// Returns the quantile range of each of `row_indices`. The bins of one side are contiguous, starting at its tail.
fn convert_to_quantiles(
    table: &InputTable,
    row_indices: &[usize],
    bins: &[TailFraction],
) -> Result<Vec<[f64; 2]>, Diagnostic> {
    let sum: f64 = row_indices.iter().map(|&row_index| bins[row_index].fraction).sum();
    if sum > MAX_FRACTION_SUM {
        return Err(table.build_row_error(row_indices[0], BoundError::FractionSum { sum }));
    }
    let mut ranges = Vec::new();
    for &row_index in row_indices {
        let bin = bins[row_index];
        // The fraction of cells between this bin and the end of its tail.
        let mut outer_fraction = 0.0;
        for other in row_indices.iter().filter(|&&index| index != row_index).map(|&index| bins[index]) {
            let (is_above, is_below) = (other.rank > bin.rank, other.rank < bin.rank);
            // Ranks must increase across both sides, so that their direction is unambiguous.
            if !(is_above || is_below) || (is_above && bin.is_high && !other.is_high) {
                return Err(table.build_row_error(row_index, BoundError::AmbiguousOrder));
            }
            if other.is_high == bin.is_high && is_above == bin.is_high {
                outer_fraction += other.fraction;
            }
        }
        let inner_fraction = f64::min(outer_fraction + bin.fraction, 1.0);
        ranges.push(if bin.is_high {
            [1.0 - inner_fraction, 1.0 - outer_fraction]
        } else {
            [outer_fraction, inner_fraction]
        });
    }
    Ok(ranges)
}

/// Validates the gates of `row_indices`, after removing the total rows from it.
fn select_gates(
    table: &InputTable,
    name_column: usize,
    row_indices: &mut Vec<usize>,
    gates: &[Gate],
) -> Result<BinBounds, Diagnostic> {
    let is_total_row = |row_index: &mut usize| {
        (0..table.count_columns())
            .any(|column_index| matches_alias(table.get_cell(*row_index, column_index), TOTAL_ROW))
    };
    // Of several nested parent populations, the smallest is the one that was sorted.
    let total_cell_count =
        row_indices.extract_if(.., is_total_row).map(|row_index| gates[row_index].cell_count).min_by(f64::total_cmp);
    for &row_index in row_indices.iter() {
        let Gate { cell_count, min, max } = gates[row_index];
        // A missing bound is NaN, which fails these comparisons.
        let is_valid = min < max && max > 0.0 && cell_count > 0.0;
        if !is_valid {
            return Err(table.build_cell_error(row_index, name_column, BoundError::EmptyGate));
        }
        if let Some(total_cell_count) = total_cell_count.filter(|&total| cell_count > total) {
            let build_error = |gate| BoundError::GateExceedsTotal { gate, cell_count, total_cell_count };
            return Err(table.build_cell_error(row_index, name_column, build_error));
        }
    }
    Ok(BinBounds::Gates { gates: row_indices.iter().map(|&row_index| gates[row_index]).collect(), total_cell_count })
}
