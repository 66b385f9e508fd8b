//! Selects the sequence, guide id and target columns, whose headers are the least reliable.

use super::assignment::{Assignment, TableKind, narrow_candidates};
use super::profile::ValueKind;
use crate::model::{ColumnEvidence, ColumnRole, Diagnostic};
use crate::project::aliases;
use crate::project::coordinates::parse_coordinate;

/// A column without a recognized header is a candidate only among this many leading text columns.
const MAX_TEXT_COLUMN_COUNT: usize = 3;
/// A longer sequence is a guide with its context, or a whole oligo.
const MAX_GUIDE_LENGTH: usize = 27;
/// Parts of a header that refer to a guide.
const GUIDE_FRAGMENTS: &[&str] = &["guide", "grna", "spacer", "construct"];
/// The headers under which unique numbers are guide ids, in a table that has no other ids.
const NUMERIC_ID_HEADERS: &[&str] = &["construct", "constructid", "oligo", "barcodeid", "guidenumber"];
/// Parts of a header that refer to a gene.
const GENE_FRAGMENTS: &[&str] = &["gene", "symbol", "hgnc", "entrez"];
/// Parts of a header that refer to a property of a gene, or to a gene that is not the target.
const GENE_PROPERTY_FRAGMENTS: &[&str] =
    &["nearest", "closest", "offtarget", "type", "class", "descr", "strand", "genera", "genet"];

/// Selects among the columns of bases that vary between guides.
pub fn assign_sequence(state: &mut Assignment) -> Result<(), Diagnostic> {
    if !state.needs_role(ColumnRole::Sequence) {
        return Ok(());
    }
    let profile = &state.profile;
    let mut candidates = profile.filter_most_distinct(
        &state.list_unassigned(|index| state.has_kind(index, ValueKind::Sequence) && !profile.is_constant(index)),
    );
    let named_columns = state.list_named(aliases::SEQUENCE)?;
    // Without an alternative, a named column of short or invalid sequences is kept, so that its cells are reported.
    let is_valid = |index: &usize| {
        candidates.contains(index) || (candidates.is_empty() && state.has_kind(*index, ValueKind::Text))
    };
    if let Some(index) = named_columns.into_iter().find(is_valid) {
        state.set_role(index, ColumnRole::Sequence, ColumnEvidence::HeaderAndValues);
        return Ok(());
    }
    narrow_candidates(&mut candidates, |index| profile.has_majority(index, |value| value.len() <= MAX_GUIDE_LENGTH));
    narrow_candidates(&mut candidates, |index| state.has_fragment(index, GUIDE_FRAGMENTS));
    let all_candidates = candidates.clone();
    let is_in_every_candidate = |index| all_candidates.iter().all(|&other| profile.is_substring_column(index, other));
    narrow_candidates(&mut candidates, is_in_every_candidate);
    let Some(&index) = candidates.first() else { return Ok(()) };
    // The sequences of a count table are not matched to reads, and a table without a header cannot be configured.
    if state.kind == TableKind::Library && !state.keywords[index].is_empty() && !is_in_every_candidate(index) {
        return Err(state.build_ambiguity_error(ColumnRole::Sequence, &candidates));
    }
    state.set_role(index, ColumnRole::Sequence, ColumnEvidence::Values);
    Ok(())
}

/// Selects the first nearly unique column: by alias, then by a part of its header, then by position. If that is the
/// sequence column, no column receives the role.
pub fn assign_guide_id(state: &mut Assignment) -> Result<(), Diagnostic> {
    if !state.needs_role(ColumnRole::GuideId) {
        return Ok(());
    }
    let sequence_column = state.find_column(ColumnRole::Sequence);
    let named_columns = state.list_named(aliases::GUIDE)?;
    let mut candidates = named_columns.clone();
    candidates.extend(sequence_column.filter(|&index| state.has_alias(index, aliases::GUIDE)));
    candidates.sort_by_key(|&index| aliases::GUIDE.iter().position(|alias| *alias == state.keywords[index]));
    let has_alias = !candidates.is_empty();
    let is_text = |index| state.has_kind(index, ValueKind::Text) && !is_gene_header(state, index);
    let is_id_header = |index: usize| {
        state.has_fragment(index, GUIDE_FRAGMENTS)
            && ["id", "ids", "name"].iter().any(|suffix| state.keywords[index].ends_with(suffix))
    };
    candidates.extend(state.list_unassigned(|index| is_text(index) && is_id_header(index)));
    let named_count = candidates.len();
    if !has_alias {
        let leading_columns = list_leading_text_columns(state);
        candidates.extend(leading_columns.into_iter().filter(|&index| !is_gene_header(state, index)));
    }
    candidates.extend(sequence_column);
    if candidates.is_empty() {
        // The remaining text column may be named after genes, as in a table with one row per gene.
        candidates.extend(
            list_leading_text_columns(state).into_iter().filter(|&index| !state.has_alias(index, aliases::TARGET)),
        );
    }
    if candidates.is_empty() {
        // featureCounts calls its ids `Geneid`, and a column named after guides may have numeric ids.
        let profile = &state.profile;
        candidates.extend(state.list_unassigned(|index| {
            (state.keywords[index] == "geneid" || state.has_alias(index, NUMERIC_ID_HEADERS))
                && profile.count_distinct_values(index) == profile.row_indices.len()
        }));
    }
    let distinct_columns = state.profile.filter_most_distinct(&candidates);
    let Some(&index) = distinct_columns.first() else { return Ok(()) };
    if Some(index) != sequence_column {
        let is_named = candidates[..named_count].contains(&index);
        let evidence = if is_named { ColumnEvidence::HeaderAndValues } else { ColumnEvidence::Values };
        state.set_role(index, ColumnRole::GuideId, evidence);
    }
    // Without a gene column, ids that repeat per gene remain candidates for it.
    if !state.list_unassigned(|index| is_gene_header(state, index)).is_empty() {
        for index in named_columns.into_iter().filter(|index| !distinct_columns.contains(index)) {
            state.set_role(index, ColumnRole::Ignored, ColumnEvidence::RepeatedValues);
        }
    }
    Ok(())
}

/// Selects the column that groups a few guides per value: by alias, then by a part of its header, then by its values.
pub fn assign_target(state: &mut Assignment) -> Result<(), Diagnostic> {
    if !state.needs_role(ColumnRole::Target) {
        return Ok(());
    }
    let profile = &state.profile;
    let mut named_columns = state.list_named(aliases::TARGET)?;
    let mut partial_matches =
        state.list_unassigned(|index| is_gene_header(state, index) && !state.has_alias(index, aliases::TARGET));
    partial_matches.sort_by_key(|&index| !state.has_fragment(index, &["symbol", "name"]));
    named_columns.extend(partial_matches);
    named_columns.retain(|&index| !state.has_kind(index, ValueKind::Sequence));

    let id_column = state.find_column(ColumnRole::GuideId);
    let is_in_id = |index| id_column.is_some_and(|id_column| profile.is_substring_column(index, id_column));
    let mut unnamed_columns = list_leading_text_columns(state);
    unnamed_columns.retain(|&index| !named_columns.contains(&index) && can_contain_genes(state, index));

    if let Some(&first) = named_columns.first() {
        // A tiling screen has few genes, so a column with few values is rejected only for a better one.
        let is_better = |&index: &usize| {
            !profile.is_category(index) && (named_columns.contains(&index) || (is_in_id(index) && !is_in_id(first)))
        };
        let mut alternatives = named_columns.iter().chain(&unnamed_columns).copied();
        match profile.is_category(first).then(|| alternatives.find(is_better)).flatten() {
            None => state.set_role(first, ColumnRole::Target, ColumnEvidence::HeaderAndValues),
            Some(index) if is_in_id(first) || !(is_in_id(index) || state.has_fragment(index, GENE_FRAGMENTS)) => {
                return Err(state.build_ambiguity_error(ColumnRole::Target, &[first, index]));
            }
            Some(index) => {
                state.set_role(first, ColumnRole::Ignored, ColumnEvidence::FewValues);
                state.set_role(index, ColumnRole::Target, ColumnEvidence::Values);
            }
        }
        return Ok(());
    }
    let mut candidates = unnamed_columns;
    // Text after the last count is a remark, and must not take precedence over the genes of a library.
    let precedes_number = |index: usize| profile.kinds[index..].contains(&ValueKind::Number);
    candidates.retain(|&index| state.kind == TableKind::Library || precedes_number(index) || is_in_id(index));
    narrow_candidates(&mut candidates, |index| !profile.is_category(index));
    narrow_candidates(&mut candidates, is_in_id);
    narrow_candidates(&mut candidates, |index| {
        profile.count_distinct_values(index) < profile.iter_values(index).count()
    });
    let Some(&index) = candidates.first() else { return Ok(()) };
    // Columns with equally many values, such as a symbol and an accession, are taken to be the same grouping.
    let is_equivalent = |&other: &usize| profile.count_distinct_values(other) == profile.count_distinct_values(index);
    if !state.keywords[index].is_empty() && !candidates.iter().all(is_equivalent) {
        return Err(state.build_ambiguity_error(ColumnRole::Target, &candidates));
    }
    state.set_role(index, ColumnRole::Target, ColumnEvidence::Values);
    Ok(())
}

/// Returns whether the header refers to a gene. A numeric column could be a sample, so it must name a gene id.
pub fn is_gene_header(state: &Assignment, index: usize) -> bool {
    state.has_alias(index, aliases::TARGET)
        || if state.has_kind(index, ValueKind::Number) {
            state.has_fragment(index, &["geneid", "entrez"])
        } else {
            state.has_fragment(index, GENE_FRAGMENTS) && !state.has_fragment(index, GENE_PROPERTY_FRAGMENTS)
        }
}

/// Returns whether the values are other than strands, flags, coordinates or a copy of the guide ids.
pub fn can_contain_genes(state: &Assignment, index: usize) -> bool {
    let profile = &state.profile;
    let is_other_annotation = |value: &str| {
        matches!(value, "+" | "TRUE" | "FALSE" | "True" | "False" | "sense" | "antisense")
            || (state.has_alias(index, aliases::POSITION) && parse_coordinate(value).is_some())
    };
    let is_id_copy = |id_column| profile.iter_values(index).eq(profile.iter_values(id_column));
    let is_unnamed_id_copy = state.keywords[index].is_empty()
        && index == 0
        && state.find_column(ColumnRole::GuideId).is_some_and(is_id_copy);
    !state.has_alias(index, aliases::CONDITION)
        && !profile.has_majority(index, is_other_annotation)
        && !is_unnamed_id_copy
}

/// Returns the columns of text without a role, among the first `MAX_TEXT_COLUMN_COUNT` that could identify a guide.
fn list_leading_text_columns(state: &Assignment) -> Vec<usize> {
    let is_counted = |&index: &usize| {
        matches!(state.profile.kinds[index], ValueKind::Text | ValueKind::Sequence)
            && !state.has_alias(index, aliases::IGNORED)
            && !matches!(state.roles[index], Some((ColumnRole::Screen | ColumnRole::Replicate, _)))
    };
    let columns = (0..state.roles.len()).filter(is_counted).take(MAX_TEXT_COLUMN_COUNT);
    columns.filter(|&index| state.roles[index].is_none() && state.has_kind(index, ValueKind::Text)).collect()
}
