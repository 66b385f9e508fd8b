//! The MAUDE fit of a guide.

use super::inspection::Inspection;
use super::likelihood_plot::{
    AXIS_MARGIN_FACTOR, build_curve_layers, build_probe_layer, build_read_bar, plot_read_bars,
};
use crate::snapshot::{ContrastResults, GuideProfiles, MaudeReplicateResult};
use crate::stats::exploration::MeanProfile;
use crate::stats::maude::Flags;
use crate::stats::numeric::summary::compute_min_max;
use crate::view::figure::{Axis, Layer, Line, Panel, Plot, Shape, StyleRole};
use crate::view::format::format_signed;

const MAX_CURVES: usize = 6;
const LIKELIHOOD_STEP_COUNT: usize = 160;
/// The limits of the relative log-likelihood at which the axis ends, before its margin.
const AXIS_MINIMUM_LIMITS: [f64; 2] = [-1e4, -10.0];
/// The gate plot extends this many SDs beyond 0 and beyond the guide's mean.
const DENSITY_HALF_WIDTH: f64 = 3.0;
/// Slightly above the maximum of the standard normal density.
const DENSITY_AXIS_MAXIMUM: f64 = 0.42;

/// A replicate, and the guide's likelihood in it.
type ReplicateProfile<'a> = (&'a MaudeReplicateResult, MeanProfile<'a>);

/// Adds the likelihood, reads and gates of `guide` in a screen, or its effect in each screen of a combination.
pub fn add_guide_fit(inspection: &mut Inspection, contrast: &ContrastResults, guide: usize, probe: Option<f64>) {
    for (screen, hits) in contrast.iter_term_hits() {
        inspection.lines.push(Line::new_plain(format!("{screen}: {}", format_signed(hits.get_guide_effect(guide).0))));
    }
    let guide_profiles = contrast.profile_guide(guide, MAX_CURVES);
    for (index, (replicate, profile)) in guide_profiles.iter().flat_map(|fit| &fit.profiles).enumerate() {
        let [mean, lower, upper] = [profile.best_mean, profile.interval[0], profile.interval[1]].map(format_signed);
        let text = format!("{}: μ {mean} ({lower} to {upper})", replicate.experiment.replicate);
        inspection.lines.push(Line::new(StyleRole::Series(index), text));
    }
    let flags = contrast.merge_fit_flags(guide);
    for (keyword, meaning) in flags.iter_descriptions() {
        inspection.lines.push(Line::new(StyleRole::Faint, format!("{keyword}: {meaning}")));
    }
    if let Some(GuideProfiles { profiles, guide_mean, control_mean }) = guide_profiles {
        inspection.initial_probe = Some(guide_mean);
        inspection.panels.extend([
            plot_likelihoods(&profiles, control_mean, flags, probe),
            plot_bin_reads(&profiles, probe),
            plot_gates(&profiles[0], probe.unwrap_or(guide_mean)),
        ]);
    }
}

/// Plots each replicate's likelihood. The axes include every interval, the controls' mean and the probe.
fn plot_likelihoods(profiles: &[ReplicateProfile], control_mean: f64, flags: Flags, probe: Option<f64>) -> Panel {
    let marked_means = [control_mean, probe.unwrap_or(control_mean)];
    let [min, max] = compute_min_max(profiles.iter().flat_map(|(_, profile)| profile.interval).chain(marked_means));
    // A second maximum may lie anywhere within the search limits.
    let margin = if flags.contains(Flags::TWO_MODES) { f64::INFINITY } else { 0.3 * (max - min) + 0.05 };
    let limits = profiles[0].0.fit.sort.limits;
    let x_range = [(min - margin).max(limits[0]), (max + margin).min(limits[1])];

    let mut marked_values = Vec::new();
    let mut layers = vec![Layer::new_vertical_rule(StyleRole::Faint, control_mean).with_label("controls")];
    layers.extend(build_probe_layer(probe));
    for (index, (replicate, profile)) in profiles.iter().enumerate() {
        let compute_value = |mean| profile.compute_relative_log_likelihood(mean);
        marked_values.extend(marked_means.map(compute_value));
        let line = Layer::from_function(StyleRole::Series(index), x_range, LIKELIHOOD_STEP_COUNT, compute_value);
        layers.extend(build_curve_layers(
            line.with_label(&replicate.experiment.replicate),
            profile.interval,
            profile.best_mean,
        ));
    }
    let [min_value, _] = compute_min_max(marked_values);
    let y_min = AXIS_MARGIN_FACTOR * min_value.clamp(AXIS_MINIMUM_LIMITS[0], AXIS_MINIMUM_LIMITS[1]);
    Plot { x: Axis::new("μ", x_range), y: Axis::new("", [y_min, 0.0]), layers }.into_panel("Log-likelihood")
}

fn plot_bin_reads(profiles: &[ReplicateProfile], probe: Option<f64>) -> Panel {
    let mut bars = Vec::new();
    for (index, (replicate, profile)) in profiles.iter().enumerate() {
        let experiment = &replicate.experiment;
        for reads in profile.compare_reads(probe.unwrap_or(profile.best_mean)) {
            let label = format!("{} {}", experiment.replicate, experiment.bins.names[reads.bin_index]);
            bars.push(build_read_bar(label, reads.observed, reads.expected, StyleRole::Series(index)));
        }
    }
    plot_read_bars("bin", "μ", probe, bars)
}

/// Plots the expression of the controls' cells and of cells with `guide_mean`, with the latter shaded in each bin.
fn plot_gates((replicate, profile): &ReplicateProfile, guide_mean: f64) -> Panel {
    let x_range = [guide_mean.min(0.0) - DENSITY_HALF_WIDTH, guide_mean.max(0.0) + DENSITY_HALF_WIDTH];
    let build_density = |style, range, step_count, mean: f64| {
        Layer::from_function(style, range, step_count, |expression| MeanProfile::compute_cell_density(mean, expression))
    };
    let mut layers = Vec::new();
    for (index, bin) in profile.bins.iter().enumerate() {
        // Adjacent bins alternate between two styles.
        let style = StyleRole::Series(2 + index % 2);
        let bin_range = bin.z_bounds.map(|bound| bound.clamp(x_range[0], x_range[1]));
        layers.push(Layer { shape: Shape::Area, ..build_density(style, bin_range, 30, guide_mean) });
    }
    layers.push(build_density(StyleRole::Faint, x_range, 80, replicate.z_scores.center).with_label("controls"));
    layers.push(build_density(StyleRole::Accent, x_range, 80, guide_mean).with_label("guide"));
    let plot = Plot { x: Axis::new("SDs", x_range), y: Axis::new("", [0.0, DENSITY_AXIS_MAXIMUM]), layers };
    plot.into_panel("Expression and gates")
}
