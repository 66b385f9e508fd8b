//! Assigns roles by MAGeCK's column order, unless the headers or the values contradict that order.

use super::assignment::{Assignment, TableKind};
use super::identifiers::{can_contain_genes, is_gene_header};
use super::profile::ValueKind;
use crate::model::{ColumnEvidence, ColumnRole, Diagnostic};
use crate::project::aliases;
use crate::project::table::Aliases;

/// The headers that exclude a column from being the gene column.
const OTHER_ANNOTATION_ALIASES: [Aliases; 7] = [
    aliases::CHROMOSOME,
    aliases::POSITION,
    aliases::CONTROL,
    aliases::SUBLIBRARY,
    aliases::SCREEN,
    aliases::REPLICATE,
    aliases::IGNORED,
];
/// Most genomic coordinates exceed this value, and most read counts do not.
const MIN_TYPICAL_COORDINATE: f64 = 1e5;
/// The number of leading rows in which adjacent values are compared.
const COMPARED_ROW_COUNT: usize = 1000;
/// With two guides per gene, half of the adjacent rows have the same gene.
const MIN_EQUAL_GENE_FRACTION: f64 = 0.4;
/// The coordinates of a tiling library ascend, apart from the first guide of each locus.
const MIN_ASCENDING_COORDINATE_FRACTION: f64 = 0.9;
/// The values below this one repeat in adjacent rows of a shallow sample, so they are no evidence of gene ids.
const MIN_INFORMATIVE_GENE_ID: f64 = 3.0;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("the header has {header_width} names, and the first row has {row_width} cells")]
#[diagnostic(code(counts::shifted_header), help("Give one name for each column: guide, gene, and then the samples"))]
struct ShiftedHeaderError {
    header_width: usize,
    row_width: usize,
}

/// Assigns the roles that MAGeCK's order implies, if the table has that order.
pub fn assign_mageck_order(state: &mut Assignment) -> Result<(), Diagnostic> {
    if state.roles.len() < 3 || state.roles[0].is_some() || state.has_alias(0, aliases::TARGET) {
        return Ok(());
    }
    match state.kind {
        TableKind::Counts => {
            check_header_alignment(state)?;
            assign_count_columns(state);
        }
        TableKind::Library => assign_library_columns(state),
    }
    Ok(())
}

/// Rejects a header that puts the name of the gene column above counts.
fn check_header_alignment(state: &Assignment) -> Result<(), Diagnostic> {
    let table = state.profile.table;
    let is_gene_name_above_numbers =
        |index| state.has_alias(index, aliases::TARGET) && state.has_kind(index, ValueKind::Number);
    let header_width = table.get_header().iter().filter(|name| !name.is_empty()).count();
    let row_width = table.get_row_width(0);
    let lacks_gene_cells = row_width < header_width && !table.is_worksheet() && is_gene_name_above_numbers(1);
    let lacks_sample_name = state.keywords[0].is_empty()
        && state.has_kind(0, ValueKind::Text)
        && state.profile.count_distinct_values(1) < state.profile.count_distinct_values(0)
        && is_gene_name_above_numbers(2);
    if lacks_gene_cells || lacks_sample_name {
        return Err(table.build_header_error(ShiftedHeaderError { header_width, row_width }));
    }
    Ok(())
}

/// The order is guide id, gene, and the samples.
fn assign_count_columns(state: &mut Assignment) {
    let has_only_samples = (2..state.roles.len()).all(|index| {
        matches!(state.profile.kinds[index], ValueKind::Number | ValueKind::Missing)
            && !state.has_alias(index, aliases::CHROMOSOME)
    });
    let has_row_numbers = state.keywords[0].is_empty() && state.has_kind(0, ValueKind::Number);
    let has_genes = is_gene_header(state, 1)
        || match state.profile.kinds[1] {
            ValueKind::Number => has_numeric_gene_ids(state, 1),
            _ => state.profile.count_distinct_values(1) < state.profile.count_distinct_values(0),
        };
    if !has_only_samples || has_row_numbers || !has_genes || !assign_id_and_gene(state, 1) {
        return;
    }
    let is_sample = |index| state.has_kind(index, ValueKind::Number) && !is_numeric_annotation(state, index);
    for index in state.list_unassigned(is_sample) {
        state.set_role(index, ColumnRole::Sample, ColumnEvidence::ColumnOrder);
    }
}

/// The order is guide id, sequence and gene. The sequence is left to inference, which also finds a second spacer.
fn assign_library_columns(state: &mut Assignment) {
    let has_other_candidate =
        (3..state.roles.len()).any(|index| is_gene_header(state, index) || state.has_kind(index, ValueKind::Text));
    let has_fractions = state.has_kind(2, ValueKind::Number)
        && state.profile.has_majority(2, |value| value.parse().is_ok_and(|number: f64| number.fract() != 0.0));
    if state.has_kind(1, ValueKind::Sequence)
        && !state.has_kind(0, ValueKind::Sequence)
        && !state.has_alias(2, aliases::GUIDE)
        && !has_other_candidate
        && !has_fractions
    {
        assign_id_and_gene(state, 2);
    }
}

/// Assigns column 0 and `gene_column`, and returns true, if their values permit those roles.
fn assign_id_and_gene(state: &mut Assignment, gene_column: usize) -> bool {
    let is_valid = state.roles[gene_column].is_none()
        && !state.has_kind(gene_column, ValueKind::Sequence)
        && !OTHER_ANNOTATION_ALIASES.iter().any(|aliases| state.has_alias(gene_column, aliases))
        && can_contain_genes(state, gene_column)
        && state.profile.is_nearly_unique(0);
    if is_valid {
        state.set_role(0, ColumnRole::GuideId, ColumnEvidence::ColumnOrder);
        state.set_role(gene_column, ColumnRole::Target, ColumnEvidence::ColumnOrder);
    }
    is_valid
}

/// Returns whether the numbers of the column group adjacent guides, or are part of their ids.
fn has_numeric_gene_ids(state: &Assignment, index: usize) -> bool {
    let is_informative = |value: f64| value >= MIN_INFORMATIVE_GENE_ID;
    compute_adjacent_fraction(state, index, |value, next| is_informative(value) && value == next)
        >= MIN_EQUAL_GENE_FRACTION
        || (state.profile.is_substring_column(index, 0) && state.profile.has_majority(index, |value| value.len() > 1))
}

/// Returns whether a numeric column has both the header and the values of an annotation.
fn is_numeric_annotation(state: &Assignment, index: usize) -> bool {
    let has_values_above =
        |limit: f64| state.profile.has_majority(index, |cell| cell.parse().is_ok_and(|value: f64| value > limit));
    let has_coordinates = || {
        has_values_above(MIN_TYPICAL_COORDINATE)
            || compute_adjacent_fraction(state, index, |value, next| value < next) >= MIN_ASCENDING_COORDINATE_FRACTION
    };
    state.keywords[index].is_empty()
        || state.has_fragment(index, &["geneid", "entrez"])
        || state.has_alias(index, aliases::SUBLIBRARY)
        || (state.has_alias(index, aliases::CONTROL) && !has_values_above(1.0))
        || ((state.has_alias(index, aliases::POSITION) || state.has_alias(index, aliases::INTERVAL))
            && has_coordinates())
}

/// Returns the fraction of the pairs of adjacent leading rows whose numbers satisfy `predicate`, or NaN without a pair.
fn compute_adjacent_fraction(state: &Assignment, index: usize, predicate: impl Fn(f64, f64) -> bool) -> f64 {
    let cells = state.profile.table.iter_column(index).take(COMPARED_ROW_COUNT);
    let values: Vec<f64> = cells.filter_map(|cell| cell.parse().ok()).collect();
    let pairs = values.array_windows();
    pairs.clone().filter(|&&[value, next]| predicate(value, next)).count() as f64 / pairs.len() as f64
}
