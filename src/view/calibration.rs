//! The panels that show whether a contrast's calls are calibrated and its replicates agree.

use super::figure::{Figure, Layer, Line, Panel, Plot, Shape, StyleRole};
use super::format::{format_decimal, format_percent};
use crate::model::Project;
use crate::model::text::format_count;
use crate::snapshot::{ContrastResults, HitResult};
use crate::stats::exploration::ReplicateComparison;
use crate::stats::hits::{Calibration, Series};

const MAX_REPLICATE_PLOTS: usize = 4;
/// The fraction of control p-values below this level is reported.
const NOMINAL_LEVEL: f64 = 0.05;
/// The diagonal of the Q-Q plot ends at this `-log10 p`.
const DIAGONAL_END: f64 = 3.3;

/// Returns a text panel, the Q-Q plot of the controls, and a plot per pair of consecutive replicates.
#[must_use]
pub fn build_panels(contrast: &ContrastResults, hits: &HitResult) -> Vec<Panel> {
    let (project, calibration) = (contrast.get_project(), contrast.measure_calibration());
    let mut lines = match &calibration {
        Some(calibration) => describe_controls(calibration, project.settings.hits.fdr),
        None => vec![Line::new(StyleRole::Faint, "Controls: at least 60 are needed to test a held-out set.")],
    };
    lines.push(describe_nonessential_genes(project, hits));
    lines.push(Line::new_plain(format!(
        "Null model: the typical guide's standard error is {}, and the correlation of sibling guides is {}.",
        format_decimal(hits.calls.get_typical_error(), 2),
        format_decimal(hits.calls.get_sibling_correlation(), 2)
    )));
    if let Some(ratio) = hits.effects.growth_ratio {
        lines
            .push(Line::new_plain(format!("The reference arm is scaled by {ratio:.2} to correct for unequal growth.")));
    }
    let mut panels = vec![Panel::new("Calibration", Figure::Text(lines))];
    panels.extend(calibration.as_ref().map(plot_control_p_values));
    for (replicates, comparison) in hits.compare_replicates(project).take(MAX_REPLICATE_PLOTS) {
        panels.push(plot_replicate_comparison(project, hits, replicates, &comparison));
    }
    panels
}

fn get_rate_style(hit_fraction: f64, max_fdr: f64) -> StyleRole {
    if hit_fraction > max_fdr { StyleRole::Warning } else { StyleRole::Good }
}

fn describe_controls(calibration: &Calibration, max_fdr: f64) -> Vec<Line> {
    let Calibration { control_count, guides_per_target, p_values, hit_fraction } = calibration;
    let rates = format!(
        "Controls: {} are called at FDR {max_fdr}, and {} have p < {NOMINAL_LEVEL}.",
        format_percent(*hit_fraction),
        format_percent(calibration.compute_fraction_below(NOMINAL_LEVEL))
    );
    let method = format!(
        "They are tested as {} of {}, drawn from {} held out of the fit.",
        format_count(p_values.len(), "pseudo-target"),
        format_count(*guides_per_target, "guide"),
        format_count(*control_count, "control")
    );
    vec![Line::new(get_rate_style(*hit_fraction, max_fdr), rates), Line::new(StyleRole::Faint, method)]
}

fn describe_nonessential_genes(project: &Project, hits: &HitResult) -> Line {
    let counts = hits.count_hits(project, project.reference_genes.nonessential.iter().map(|&gene| gene as usize));
    let (hit_count, gene_count) = (counts.count_total(), counts.tested_count);
    let Some(hit_fraction) = counts.compute_hit_fraction() else {
        return Line::new(StyleRole::Faint, "Non-essential genes: none are known. List them in nonessential.txt.");
    };
    Line::new(
        get_rate_style(hit_fraction, project.settings.hits.fdr),
        format!("Non-essential genes: {hit_count} of {gene_count} are called ({}).", format_percent(hit_fraction)),
    )
}

/// Plots the p-values of `calibration` against the quantiles of a uniform distribution.
fn plot_control_p_values(calibration: &Calibration) -> Panel {
    let layers = vec![
        Layer::new(Shape::Line, StyleRole::Faint, [(0.0, 0.0), (DIAGONAL_END, DIAGONAL_END)]),
        Layer::new(Shape::Dots, StyleRole::Accent, calibration.iter_quantile_pairs()),
    ];
    Plot::from_layers("expected -log10 p", "observed", layers).into_panel("Held-out controls")
}

fn plot_replicate_comparison(
    project: &Project,
    hits: &HitResult,
    [first, second]: &[Series; 2],
    comparison: &ReplicateComparison,
) -> Panel {
    let (mut hit_points, mut other_points) = (Vec::new(), Vec::new());
    for (index, &point) in comparison.points.iter().enumerate() {
        let is_hit = comparison.is_per_target && hits.calls.targets[index].is_hit(project.settings.hits.fdr);
        if is_hit { &mut hit_points } else { &mut other_points }.push(point);
    }
    let layers = vec![
        Layer::new(Shape::Dots, StyleRole::Faint, other_points),
        Layer::new(Shape::Dots, StyleRole::Accent, hit_points),
    ];
    let noun = if comparison.is_per_target { "Targets" } else { "Guides" };
    let title = format!("{noun} in two replicates: r = {}", format_decimal(comparison.correlation, 2));
    Plot::from_layers(&first.label, &second.label, layers).into_panel(title)
}
