//! The panels that compare samples and replicates, and essential with non-essential genes.

use std::sync::Arc;

use super::figure::{Bar, BarChart, Figure, HeatMap, Layer, Panel, Plot, Shape, StyleRole};
use super::format::format_decimal;
use crate::model::Project;
use crate::snapshot::{Analysis, ContrastKind, ContrastResults, HitResult, Inputs};
use crate::stats::exploration::SeparationGrade;
use crate::stats::numeric::summary::compute_min_max;
use crate::stats::qc::{Quality, SampleRole};

/// The shading of the correlation matrix starts no higher than this, so that small differences stay faint.
const MAX_SHADING_START: f64 = 0.9;
const MAX_ESSENTIAL_GENE_PLOTS: usize = 4;
const HISTOGRAM_BIN_COUNT: usize = 20;

/// Returns the panels for `inputs` and, if there is one, `analysis`. Inputs without quality metrics have none.
/// The correlation matrix is omitted if there are more than `max_matrix_size` samples.
#[must_use]
pub fn build_panels(inputs: &Inputs, analysis: Option<&Arc<Analysis>>, max_matrix_size: usize) -> Vec<Panel> {
    let Some(quality) = &inputs.quality else { return Vec::new() };
    let contrasts: Vec<_> = analysis.into_iter().flat_map(Analysis::iter_called_contrasts).collect();
    let has_matrix = inputs.project.samples.len() <= max_matrix_size;
    let mut panels = Vec::from_iter(has_matrix.then(|| plot_count_correlations(&inputs.project, quality)));
    panels.extend(plot_replicate_correlations(inputs, &contrasts));
    let conditions =
        contrasts.iter().filter(|(contrast, _)| matches!(contrast.get_kind(), ContrastKind::DesignColumn { .. }));
    panels.extend(
        conditions.take(MAX_ESSENTIAL_GENE_PLOTS).filter_map(|(contrast, hits)| plot_essential_genes(contrast, hits)),
    );
    panels
}

fn plot_count_correlations(project: &Project, quality: &Quality) -> Panel {
    let values: Vec<Vec<f64>> =
        quality.get_correlations(project).iter().map(|row| row.iter().copied().map(f64::from).collect()).collect();
    let [min_correlation, _] = compute_min_max(values.iter().flatten().copied());
    let heat_map = HeatMap {
        row_labels: project
            .samples
            .iter()
            .zip(1..)
            .map(|(sample, number)| format!("{number} {}", sample.name))
            .collect(),
        column_labels: (1..=values.len()).map(|number| number.to_string()).collect(),
        values,
        range: [min_correlation.clamp(0.0, MAX_SHADING_START), 1.0],
        is_surface: false,
    };
    Panel::new("Correlation of log counts", Figure::HeatMap(heat_map))
}

/// Returns a bar per sample role and per contrast, or `None` if nothing is replicated.
fn plot_replicate_correlations(inputs: &Inputs, contrasts: &[(ContrastResults, &HitResult)]) -> Option<Panel> {
    let mut correlations = inputs.average_correlation_by_role(SampleRole::format_label);
    for (contrast, hits) in contrasts {
        correlations.push((format!("effects in {}", contrast.get_id()), hits.average_replicate_correlation()));
    }
    correlations.retain(|(_, correlation)| !correlation.is_nan());
    if correlations.is_empty() {
        return None;
    }
    let bars = correlations.into_iter().map(|(label, correlation)| {
        Bar::new(vec![label, format_decimal(correlation, 2)], correlation, StyleRole::Accent)
    });
    Some(Panel::new("Agreement between replicates", Figure::BarChart(BarChart::new(&["", "r"], bars))))
}

fn plot_essential_genes(contrast: &ContrastResults, hits: &HitResult) -> Option<Panel> {
    let separation = hits.measure_essential_separation(contrast.get_project())?;
    let [essential, nonessential] = separation.build_histograms(HISTOGRAM_BIN_COUNT);
    let layers = vec![
        Layer::from_histogram(Shape::Line, StyleRole::Series(0), &essential).with_label("essential"),
        Layer::from_histogram(Shape::Line, StyleRole::Series(1), &nonessential).with_label("non-essential"),
    ];
    let grade = match separation.get_grade() {
        SeparationGrade::Acceptable => "ok",
        SeparationGrade::Weak => "weak",
        SeparationGrade::Reversed => "reversed: is the baseline swapped?",
    };
    let title = format!("Essential genes in {}: NNMD {:.1}, {grade}", contrast.get_id(), separation.nnmd);
    Some(Plot::from_layers("effect", "genes", layers).into_panel(title))
}
