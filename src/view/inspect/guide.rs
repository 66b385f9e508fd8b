//! The details of one guide, in either kind of screen.

use super::group::{describe_hit_by_exclusion, format_call, plot_guide_effects};
use super::inspection::Inspection;
use super::{growth, sorting};
use crate::model::text::format_thousands;
use crate::model::{GenomicInterval, Guides, Project};
use crate::snapshot::ContrastResults;
use crate::stats::hits::Call;
use crate::view::figure::{Line, Panel, StyleRole};
use crate::view::format::{format_decimal, format_probability, format_signed};
use crate::view::key::ItemKey;
use crate::view::outliers::describe_outlier;

/// A guide without a target is compared with the guides within this distance.
const NEIGHBOR_DISTANCE_BP: u32 = 150;

/// Returns the effect, the influence and the model fit of the guide `key`, or `None` if `project` lacks it.
pub fn inspect_guide(
    project: &Project,
    key: &ItemKey,
    contrast: Option<&ContrastResults>,
    probe: Option<f64>,
) -> Option<Inspection> {
    let (guides, guide) = (&project.guides, key.find_index(project)?);
    let mut inspection = Inspection { title: format_title(guides, guide), ..Inspection::default() };
    let exclusion_reason = key.find_exclusions(project).first().map(|entry| &entry.reason);
    inspection
        .lines
        .extend(exclusion_reason.map(|reason| Line::new(StyleRole::Warning, format!("Excluded: {reason}"))));
    let Some(contrast) = contrast else { return Some(inspection) };

    let peers = find_peer_guides(guides, guide);
    if let Some(hits) = contrast.get_hits() {
        // The finding is the default reason of an exclusion, and is then already shown.
        let finding =
            hits.find_outlier(guide).map(describe_outlier).filter(|finding| Some(finding) != exclusion_reason);
        inspection.lines.extend(finding.map(|finding| Line::new(StyleRole::Warning, format!("{finding}."))));
        let (effect, standard_error) = hits.get_guide_effect(guide);
        let label = if guides.is_control[guide] { "Control guide. Effect" } else { "Effect" };
        let text = format!("{label} {} ± {}", format_signed(effect), format_decimal(standard_error, 2));
        inspection.lines.push(Line::new_plain(text));
    }
    if let Some((_, members)) = peers.filter(|_| !guides.is_control[guide]) {
        inspection.lines.extend(describe_leave_one_out(contrast, guide, members));
    }
    match contrast.get_mle_estimates() {
        Some(estimates) => growth::add_guide_fit(&mut inspection, project, estimates, guide, probe),
        None => sorting::add_guide_fit(&mut inspection, contrast, guide, probe),
    }
    if let Some((hits, (title, members))) = contrast.get_hits().zip(peers) {
        inspection.panels.push(Panel::new(title, plot_guide_effects(project, hits, members, Some(guide))));
    }
    Some(inspection)
}

/// Joins the id, the target and the position of `guide`.
fn format_title(guides: &Guides, guide: usize) -> String {
    let position = guides.positions[guide].map(|position| {
        let chromosome = &guides.chromosomes[position.chromosome_index as usize];
        format!("{chromosome}:{}", format_thousands(position.coordinate.into()))
    });
    let mut parts = vec![&guides.ids[guide]];
    parts.extend(guides.targets.get_name_for_guide(guide));
    parts.extend(position.as_deref());
    parts.join("  ")
}

/// Returns the guides of the target of `guide` or else its neighbors, including itself, with a panel title.
fn find_peer_guides(guides: &Guides, guide: usize) -> Option<(&'static str, &[u32])> {
    if let Some(target) = guides.targets.target_index_by_guide[guide] {
        return Some(("Sibling guides", &guides.targets.guide_groups[target as usize]));
    }
    let position = guides.positions[guide]?;
    let interval = GenomicInterval::from_endpoints(position, position).expand_by(NEIGHBOR_DISTANCE_BP);
    Some(("Neighbouring guides", guides.find_in_interval(interval)))
}

/// Describes the call of `peers` with and without `guide`.
fn describe_leave_one_out(contrast: &ContrastResults, guide: usize, peers: &[u32]) -> Vec<Line> {
    let Some([with_guide, without_guide]) = contrast.call_with_and_without(guide, peers) else { return Vec::new() };
    let Some(target) = contrast.get_guides().targets.target_index_by_guide[guide] else {
        // Neighbors are not a tested target, so they have no FDR.
        let format_test =
            |call: &Call| format!("{}, p {}", format_signed(call.effect), format_probability(call.get_p_value()));
        return vec![
            Line::new_plain(format!("Locus with it: {}", format_test(&with_guide))),
            Line::new_plain(format!("Without it: {}", format_test(&without_guide))),
        ];
    };
    let max_fdr = contrast.get_analysis().get_fdr_threshold();
    let changes_call = with_guide.is_hit(max_fdr) != without_guide.is_hit(max_fdr);
    let style = if changes_call { StyleRole::Warning } else { StyleRole::Plain };
    let mut lines = vec![
        Line::new_plain(format!("With it: {}", format_call(&with_guide, max_fdr))),
        Line::new(style, format!("Without it: {}", format_call(&without_guide, max_fdr))),
    ];
    lines.extend(contrast.is_hit_by_exclusion(target as usize).then(describe_hit_by_exclusion));
    lines
}
