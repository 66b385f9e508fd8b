//! Derives the conditions of a sample sheet that has the time point in a column of its own.

use foldhash::HashMap;

use super::sample_names::parse_time_point;
use super::table::{Aliases, InputTable, is_finite_number, matches_alias};
use crate::model::Diagnostic;

const TIME_POINT: Aliases = &["timepoint", "day", "days", "time", "week"];

/// Updates `conditions`, which has one entry per row. Without a `treatment_column`, a series that includes time 0 gives
/// the conditions. A treatment that occurs at several time points is joined with each, except that time 0 replaces it.
pub fn apply_time_points(
    table: &InputTable,
    treatment_column: Option<usize>,
    conditions: &mut [Option<String>],
) -> Result<(), Diagnostic> {
    let Some(time_column) = table.find_column(TIME_POINT)? else { return Ok(()) };
    let header = &table.get_header()[time_column];
    let unit = if matches_alias(header, &["timepoint", "time"]) { "T" } else { header.trim_end_matches('s') };
    let format_label = |cell: &str| if is_finite_number(cell) { format!("{unit}{cell}") } else { cell.to_owned() };
    let labels: Vec<Option<String>> =
        (0..table.len()).map(|row_index| table.get_value(row_index, Some(time_column)).map(format_label)).collect();
    let mut first_labels = HashMap::default();
    let has_several_time_points = (conditions.iter().zip(&labels).filter(|(_, label)| label.is_some()))
        .any(|(condition, label)| *first_labels.entry(condition.clone()).or_insert(label) != label);
    let is_initial = |label: &String| parse_time_point(label) == Some(0);
    let is_factor =
        if treatment_column.is_some() { has_several_time_points } else { labels.iter().flatten().any(is_initial) };
    if !is_factor {
        return Ok(());
    }
    for (condition, label) in conditions.iter_mut().zip(labels) {
        let Some(label) = label else { continue };
        *condition = Some(match condition {
            Some(treatment) if !is_initial(&label) => format!("{treatment}_{label}"),
            _ => label,
        });
    }
    Ok(())
}
