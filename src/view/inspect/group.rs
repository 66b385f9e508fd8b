//! The details of a target, a window or a region.

use super::growth;
use super::inspection::Inspection;
use crate::model::Project;
use crate::model::text::format_count;
use crate::snapshot::{ContrastResults, GuideGrouping, HitResult};
use crate::stats::hits::Call;
use crate::view::figure::{Bar, BarChart, Figure, Layer, Line, Panel, Plot, Shape, StyleRole};
use crate::view::format::{format_probability, format_signed};
use crate::view::key::{ItemKey, Subject};

/// The effects of more guides than this are plotted instead of listed.
const MAX_LISTED_GUIDES: usize = 10;
/// More guides than this are plotted as dots instead of characters.
const MAX_MARKED_GUIDES: usize = 60;
/// The bar chart spans at least this many typical guide errors on each side, so that noise looks small.
const MIN_CHART_STANDARD_ERRORS: f64 = 4.0;

/// Formats the effect and the FDR of `call`, and whether it is a hit at `max_fdr`.
pub fn format_call(call: &Call, max_fdr: f64) -> String {
    if call.guide_count == 0 {
        return "no guides to test".to_owned();
    }
    let outcome = if call.is_hit(max_fdr) { "hit" } else { "no hit" };
    format!("{}, FDR {}, {outcome}", format_signed(call.effect), format_probability(call.fdr))
}

/// Returns the warning for a call that depends on exclusions.
pub fn describe_hit_by_exclusion() -> Line {
    Line::new(StyleRole::Warning, "It is a hit only because of exclusions.")
}

/// Returns the calls, the guide effects and the model fit of the target or interval `key`.
pub fn inspect_group(project: &Project, key: &ItemKey, contrast: Option<&ContrastResults>) -> Inspection {
    let (members, target) = (key.list_guides(project), key.find_index(project));
    let title = format!("{}  {}", key.name, format_count(members.len(), "guide"));
    let mut inspection = Inspection { title, ..Inspection::default() };
    let Some(contrast) = contrast else { return inspection };
    if let Some(hits) = contrast.get_hits() {
        inspection.lines = describe_call(project, hits, key.subject, target);
        let outlier_count = members.iter().filter(|&&guide| hits.find_outlier(guide as usize).is_some()).count();
        if outlier_count > 0 {
            inspection.lines.push(Line::new(StyleRole::Warning, format_count(outlier_count, "outlier guide")));
        }
        inspection.panels.push(Panel::new("Guide effects", plot_guide_effects(project, hits, &members, None)));
    }
    let Some(target) = target else { return inspection };
    for (screen, hits) in contrast.iter_term_hits() {
        let call = format_call(&hits.calls.targets[target], project.settings.hits.fdr);
        inspection.lines.push(Line::new_plain(format!("{screen}: {call}")));
    }
    for replicate in contrast.iter_maude_replicates() {
        let scores = replicate.get_scores(GuideGrouping::Elements);
        let (mean_z, fdr) = (format_signed(scores.get_effect(target)), format_probability(scores.get_fdr(target)));
        inspection
            .lines
            .push(Line::new_plain(format!("MAUDE {}: Z {mean_z}, FDR {fdr}", replicate.experiment.replicate)));
    }
    if let Some(estimates) = contrast.get_mle_estimates() {
        growth::add_gene_fit(&mut inspection, project, estimates, target);
    }
    inspection
}

/// Describes the call of `target` or else that of the first region that overlaps `subject`.
fn describe_call(project: &Project, hits: &HitResult, subject: Subject, target: Option<usize>) -> Vec<Line> {
    let max_fdr = project.settings.hits.fdr;
    let (noun, call, is_by_exclusion) = if let Some(target) = target {
        ("Effect", &hits.calls.targets[target], hits.is_hit_by_exclusion(target, max_fdr))
    } else if let Subject::Interval(interval) = subject
        && let Some(region) = hits.calls.regions.iter().find(|region| interval.overlaps_interval(&region.span))
    {
        ("Region", &region.call, hits.is_region_by_exclusion(region))
    } else {
        return Vec::new();
    };
    let mut lines = vec![Line::new(StyleRole::Accent, format!("{noun} {}", format_call(call, max_fdr)))];
    lines.extend(is_by_exclusion.then(describe_hit_by_exclusion));
    lines
}

/// Returns the effects of the guides `members`, with `selected_guide` highlighted.
pub fn plot_guide_effects(
    project: &Project,
    hits: &HitResult,
    members: &[u32],
    selected_guide: Option<usize>,
) -> Figure {
    let guides: Vec<usize> = members.iter().map(|&guide| guide as usize).collect();
    if guides.len() <= MAX_LISTED_GUIDES {
        Figure::BarChart(build_effect_bars(project, hits, &guides, selected_guide))
    } else {
        Figure::Plot(build_effect_plot(project, hits, &guides, selected_guide))
    }
}

fn build_effect_bars(project: &Project, hits: &HitResult, guides: &[usize], selected_guide: Option<usize>) -> BarChart {
    let build_bar = |&guide: &usize| {
        let (effect, _) = hits.get_guide_effect(guide);
        let (note, style) = if project.exclusions.is_guide_excluded[guide] {
            ("excluded", StyleRole::Faint)
        } else {
            (hits.find_outlier(guide).map_or("", |_| "outlier"), StyleRole::from_sign(effect))
        };
        let pointer = if Some(guide) == selected_guide { '▸' } else { ' ' };
        let label = format!("{pointer}{}", &project.guides.ids[guide]);
        Bar::new(vec![label, format_signed(effect), note.to_owned()], effect, style)
    };
    let min_half_range = MIN_CHART_STANDARD_ERRORS * hits.calls.get_typical_error();
    BarChart { min_range: [-min_half_range, min_half_range], ..BarChart::new(&[], guides.iter().map(build_bar)) }
}

/// Plots effects by position if every guide has one, and otherwise in order.
fn build_effect_plot(project: &Project, hits: &HitResult, guides: &[usize], selected_guide: Option<usize>) -> Plot {
    let coordinates: Option<Vec<u32>> =
        guides.iter().map(|&guide| Some(project.guides.positions[guide]?.coordinate)).collect();
    let (x_label, x_values): (_, Vec<f64>) = if let Some(coordinates) = coordinates {
        let start = coordinates.iter().copied().min().unwrap_or(0);
        ("bp", coordinates.iter().map(|coordinate| f64::from(coordinate - start)).collect())
    } else {
        ("guide", (0..guides.len()).map(|index| index as f64).collect())
    };
    let (mut included, mut excluded, mut selected) = (Vec::new(), Vec::new(), Vec::new());
    for (&guide, &x) in guides.iter().zip(&x_values) {
        let point = (x, hits.get_guide_effect(guide).0);
        if project.exclusions.is_guide_excluded[guide] { &mut excluded } else { &mut included }.push(point);
        if Some(guide) == selected_guide {
            selected.push(point);
        }
    }
    let max_x = x_values.iter().copied().fold(0.0, f64::max);
    let included_shape = if guides.len() > MAX_MARKED_GUIDES { Shape::Dots } else { Shape::Marks('•') };
    let mut layers = vec![
        Layer::new(Shape::Line, StyleRole::Faint, [(0.0, 0.0), (max_x, 0.0)]),
        Layer::new(included_shape, StyleRole::Plain, included),
        Layer::new(Shape::Marks('×'), StyleRole::Warning, excluded).with_label("excluded"),
        Layer::new(Shape::Marks('◆'), StyleRole::Accent, selected).with_label("this guide"),
    ];
    layers.retain(|layer| !layer.points.is_empty());
    Plot::from_layers(x_label, "effect", layers)
}
