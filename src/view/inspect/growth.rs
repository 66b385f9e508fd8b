//! The MAGeCK-MLE fit of a guide or a gene.

use super::inspection::Inspection;
use super::likelihood_plot::{
    AXIS_MARGIN_FACTOR, build_curve_layers, build_probe_layer, build_read_bar, plot_read_bars,
};
use crate::model::{Project, ScreenDesign};
use crate::snapshot::MleEstimates;
use crate::stats::exploration::{BetaCurve, GuideGroupProfile, to_log_count};
use crate::stats::mle::GrowthFit;
use crate::view::figure::{Axis, Bar, BarChart, Figure, HeatMap, Layer, Line, Panel, Plot, Shape, StyleRole};
use crate::view::format::{format_decimal, format_probability, format_signed};

const MAX_CURVES: usize = 4;
const MAX_PLOTTED_GUIDES: usize = 12;
const MAX_EFFICIENCY_BARS: usize = 100;
/// The number of counts that one figure may evaluate, so that a large gene or design lowers the resolution instead of
/// delaying the figure.
const MAX_COUNT_EVALUATIONS: usize = 300_000;
/// The likelihood axis extends at least down to this value.
const MAX_AXIS_MINIMUM: f64 = -8.0;
/// The shaded range of the relative log-likelihood surface.
const SURFACE_RANGE: [f64; 2] = [-9.0, 0.0];

/// Adds the likelihood of `guide` and of its gene, and the guide's observed and expected reads.
pub fn add_guide_fit(
    inspection: &mut Inspection,
    project: &Project,
    estimates: MleEstimates,
    guide: usize,
    probe: Option<f64>,
) {
    let MleEstimates { result: mle, estimate_index } = estimates;
    let Some(guide_profile) = mle.profile_guide(guide) else {
        return inspection.lines.push(Line::new(StyleRole::Warning, "It has no reads in any sample."));
    };
    let gene = project.guides.targets.target_index_by_guide[guide].map(|gene| gene as usize);
    let gene_profile = gene.and_then(|gene| mle.profile_gene(gene));
    let mut curves = vec![("guide", guide_profile.build_curve(estimate_index))];
    curves.extend(gene_profile.as_ref().map(|profile| ("gene", profile.build_curve(estimate_index))));

    inspection.initial_probe = Some(curves[0].1.best_beta);
    for (index, (label, curve)) in curves.iter().enumerate() {
        let text = format!("{label}: beta {}", format_signed(curve.best_beta));
        inspection.lines.push(Line::new(StyleRole::Series(index), text));
    }
    let guide_count = gene.filter(|_| gene_profile.is_some()).map_or(1, |gene| mle.fit.genes[gene].len());
    let plot = plot_likelihoods(&curves, probe, count_affordable_points(&mle.fit, guide_count));
    inspection.panels.push(plot.into_panel("Log-likelihood"));

    let reads = guide_profile.compare_reads(guide, probe.map(|beta| (estimate_index, beta)));
    let bars = list_slot_names(project, &mle.fit)
        .into_iter()
        .zip(reads)
        .map(|(name, (observed, expected))| build_read_bar(name, observed, expected, StyleRole::Series(0)));
    inspection.panels.push(plot_read_bars("sample", "beta", probe, bars.collect()));
}

/// Adds the betas, counts, likelihood and guide efficiencies of `gene`, starting with the contrast of `selected`.
pub fn add_gene_fit(inspection: &mut Inspection, project: &Project, selected: MleEstimates, gene: usize) {
    let mle = selected.result;
    let Some(profile) = mle.profile_gene(gene) else {
        return inspection.lines.push(Line::new(StyleRole::Warning, "No data: none of its guides has a read."));
    };
    let mut curves = Vec::new();
    for (index, estimates) in mle.iter_estimates_from(selected.estimate_index).take(MAX_CURVES).enumerate() {
        inspection.lines.push(Line::new(StyleRole::Series(index), describe_beta(estimates, gene)));
        curves.push((estimates.get_name(), profile.build_curve(estimates.estimate_index)));
    }
    inspection.lines.push(Line::new(
        StyleRole::Faint,
        "Both are natural log fold changes: the effect is of the active guides, and beta of all.",
    ));

    let members = &mle.fit.genes[gene];
    let point_count = count_affordable_points(&mle.fit, members.len());
    inspection.panels.push(plot_counts(&profile, members));
    inspection.panels.push(plot_likelihoods(&curves, None, point_count).into_panel("Profile likelihood"));
    if let [x_curve, y_curve, ..] = &curves[..]
        && mle.fit.data.column_count > 1
    {
        inspection.panels.push(plot_likelihood_surface(x_curve, y_curve, point_count));
    }
    inspection.panels.push(plot_efficiencies(project, &mle.fit, members));
}

fn describe_beta(estimates: MleEstimates, gene: usize) -> String {
    let scores = estimates.get_permutation_scores();
    let corrections = estimates.get_values().corrections.as_ref();
    format!(
        "MLE {}: beta {}{}, FDR {}",
        estimates.get_name(),
        format_signed(scores.get_effect(gene)),
        corrections.map_or_default(|corrections| format!(" ({} for copy number)", format_signed(corrections[gene]))),
        format_probability(scores.get_fdr(gene))
    )
}

/// Returns how many likelihood evaluations of `guide_count` guides fit in `MAX_COUNT_EVALUATIONS`.
fn count_affordable_points(fit: &GrowthFit, guide_count: usize) -> usize {
    MAX_COUNT_EVALUATIONS / (guide_count * fit.data.row_by_slot.len()).max(1)
}

/// Returns the sample name of each slot of `fit`.
fn list_slot_names(project: &Project, fit: &GrowthFit) -> Vec<String> {
    let ScreenDesign::Growth(growth) = &project.screen_design else { return Vec::new() };
    fit.data.row_by_slot.iter().map(|&row| project.samples[growth.design.sample_indices[row]].name.clone()).collect()
}

/// Plots labeled `curves`. The vertical axis includes the value of the first at a beta of 0.
fn plot_likelihoods(curves: &[(&str, BetaCurve)], probe: Option<f64>, point_count: usize) -> Plot {
    let step_count = (point_count / MAX_CURVES).clamp(12, 80);
    let x = Axis::from_values("beta", curves.iter().flat_map(|(_, curve)| curve.range).chain([0.0]).chain(probe));
    let mut layers = vec![Layer::new_vertical_rule(StyleRole::Faint, 0.0)];
    layers.extend(build_probe_layer(probe));
    for (index, (label, curve)) in curves.iter().enumerate() {
        let compute_value = |beta| curve.compute_relative_log_likelihood(beta);
        let line =
            Layer::from_function(StyleRole::Series(index), x.range, step_count, compute_value).with_label(*label);
        layers.extend(build_curve_layers(line, curve.find_interval(), curve.best_beta));
    }
    let y_min = MAX_AXIS_MINIMUM.min(AXIS_MARGIN_FACTOR * curves[0].1.compute_relative_log_likelihood(0.0));
    Plot { x, y: Axis::new("", [y_min, 0.0]), layers }
}

/// Plots each guide's normalized counts as a digit or letter, over a line of its fitted counts.
fn plot_counts(profile: &GuideGroupProfile, members: &[u32]) -> Panel {
    let to_point = |slot: usize, count: f64| ((slot + 1) as f64, to_log_count(count));
    let (mut fitted_layers, mut observed_layers) = (Vec::new(), Vec::new());
    for (index, &guide) in members.iter().take(MAX_PLOTTED_GUIDES).enumerate() {
        let counts = profile.compare_normalized_counts(guide as usize).enumerate();
        let (observed_points, fitted_points): (Vec<_>, Vec<_>) =
            counts.map(|(slot, (observed, expected))| (to_point(slot, observed), to_point(slot, expected))).unzip();
        let mark = char::from_digit(index as u32 + 1, 36).unwrap_or('•');
        fitted_layers.push(Layer::new(Shape::Line, StyleRole::Series(index), fitted_points));
        observed_layers.push(Layer::new(Shape::Marks(mark), StyleRole::Series(index), observed_points));
    }
    let mut plot = Plot::from_layers("sample", "", [fitted_layers, observed_layers].concat());
    plot.y.is_logarithmic = true;
    plot.into_panel("Normalised counts, and the fit")
}

fn plot_likelihood_surface(
    (x_label, x_curve): &(&str, BetaCurve),
    (y_label, y_curve): &(&str, BetaCurve),
    point_count: usize,
) -> Panel {
    // An odd size puts the maximum on the grid.
    let surface = x_curve.compute_surface(y_curve, point_count.isqrt().clamp(5, 25) | 1);
    let heat_map = HeatMap {
        row_labels: surface.y_betas.into_iter().map(format_signed).collect(),
        column_labels: surface.x_betas.into_iter().map(format_signed).collect(),
        values: surface.values,
        range: SURFACE_RANGE,
        is_surface: true,
    };
    Panel::new(format!("Likelihood: {y_label} against {x_label}"), Figure::HeatMap(heat_map))
}

fn plot_efficiencies(project: &Project, fit: &GrowthFit, members: &[u32]) -> Panel {
    let bars = members.iter().take(MAX_EFFICIENCY_BARS).map(|&guide| {
        let efficiency = f64::from(fit.data.efficiencies[guide as usize]);
        let cells = vec![project.guides.ids[guide as usize].to_owned(), format_decimal(efficiency, 2)];
        Bar::new(cells, efficiency, StyleRole::Accent)
    });
    let has_efficiencies =
        project.settings.mle.update_efficiency || fit.data.efficiencies.iter().any(|&efficiency| efficiency < 1.0);
    let title = if has_efficiencies { "Efficiency" } else { "Efficiency (taken as 1; see update_efficiency)" };
    Panel::new(title, Figure::BarChart(BarChart::new(&[], bars)))
}
