//! Tracks for genome browsers, with 0-based, half-open and sorted intervals.

use std::fmt::Write;

use crate::model::text::replace_control_characters;
use crate::model::{GenomicInterval, GenomicPosition, Guides, Project};
use crate::snapshot::HitResult;
use crate::stats::hits::Region;

/// The largest value of BED's `score` field.
const MAX_BED_SCORE: f64 = 1000.0;

/// Converts 1-based inclusive limits to BED's. A coordinate of 0 counts as 1.
fn format_bed_range(start: u32, end: u32) -> String {
    format!("{}\t{}", start.saturating_sub(1), end.max(1))
}

/// Renders each interval with its remaining fields, in the order of `bedSort`.
fn render_sorted_rows(guides: &Guides, mut rows: Vec<(GenomicInterval, String)>) -> String {
    // White space in a name would start another field.
    let chromosomes: Vec<String> = guides
        .chromosomes
        .iter()
        .map(|name| replace_control_characters(name).replace(char::is_whitespace, "_"))
        .collect();
    rows.sort_by_key(|(interval, _)| (&chromosomes[interval.chromosome_index as usize], interval.start));
    let mut text = String::new();
    for (interval, fields) in rows {
        let chromosome = &chromosomes[interval.chromosome_index as usize];
        _ = writeln!(text, "{chromosome}\t{}\t{fields}", format_bed_range(interval.start, interval.end));
    }
    text
}

/// Renders the called regions as BED. `score` is `-10 log10(FDR)`, and `thickStart` and `thickEnd` enclose the summit.
pub fn render_region_bed(project: &Project, hits: &HitResult) -> String {
    let build_row = |region: &Region| {
        let direction = if region.call.effect < 0.0 { "down" } else { "up" };
        let suffix = if hits.is_region_by_exclusion(region) { "_by_exclusion" } else { "" };
        let score = (-10.0 * region.call.fdr.log10()).clamp(0.0, MAX_BED_SCORE);
        let summit = format_bed_range(region.summit.coordinate, region.summit.coordinate);
        (region.span, format!("{direction}_{:.2}{suffix}\t{score:.0}\t.\t{summit}", region.call.effect.abs()))
    };
    render_sorted_rows(&project.guides, hits.calls.regions.iter().map(build_row).collect())
}

/// Renders the pooled guide effects as bedGraph. Its intervals may not overlap, so guides at one base are averaged.
pub fn render_effect_bedgraph(project: &Project, hits: &HitResult) -> String {
    let guides = &project.guides;
    let get_position = |&guide: &u32| {
        let position = guides.positions[guide as usize]?;
        Some(GenomicPosition { coordinate: position.coordinate.max(1), ..position })
    };
    let mut rows = Vec::new();
    for group in guides.indices_by_position.chunk_by(|left, right| get_position(left) == get_position(right)) {
        let members = group.iter().map(|&guide| guide as usize);
        let effect = hits.average_guide_effects(members.filter(|&guide| !project.exclusions.is_guide_excluded[guide]));
        if let Some(position) = get_position(&group[0]).filter(|_| effect.is_finite()) {
            rows.push((GenomicInterval::from_endpoints(position, position), format!("{effect:.4}")));
        }
    }
    render_sorted_rows(guides, rows)
}
