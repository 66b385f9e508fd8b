//! The details of one sample: its verdict, reads and counts.

use super::inspection::Inspection;
use crate::model::text::format_count;
use crate::model::{GuideLayout, PoolReads, ReadFile, ReadStats, ReviewKind};
use crate::snapshot::Inputs;
use crate::stats::exploration::{DepthForecast, Histogram, ReadProfile};
use crate::view::figure::{Axis, Bar, BarChart, Figure, Layer, Line, Panel, Plot, Shape, StyleRole};
use crate::view::format::{format_compact, format_percent};
use crate::view::key::ItemKey;
use crate::view::tables::samples::get_status_style;

const MAX_LISTED_FILES: usize = 12;
const MAX_LISTED_SEQUENCES: usize = 6;
const HISTOGRAM_BIN_COUNT: usize = 30;
/// The first outcomes, exact, one mismatch and one indel, are the mapped reads.
const MAPPED_OUTCOME_COUNT: usize = 3;
/// The number of unused offsets that are plotted on each side of the used ones.
const OFFSET_MARGIN: usize = 2;
const OFFSET_BAR_HALF_WIDTH: f64 = 0.4;
const MAX_PHRED_SCORE: f64 = 45.0;

/// Returns the details of the sample `key`, or `None` if `inputs` lack it or its quality metrics.
pub fn inspect_sample(inputs: &Inputs, key: &ItemKey) -> Option<Inspection> {
    let index = key.find_index(&inputs.project)?;
    let quality = &inputs.quality.as_ref()?.samples[index];
    let verdict = &quality.verdict;
    let verdict_text = format!("{}: {}", verdict.status.get_label(), verdict.finding);
    let mut lines = vec![Line::new(get_status_style(verdict.status), verdict_text)];
    lines.extend(describe_decisions(inputs, key).into_iter().map(|text| Line::new(StyleRole::Warning, text)));

    let mut panels = Vec::new();
    if let Some(profile) = inputs.profile_reads(index) {
        panels.extend([
            plot_mapping(profile),
            list_unmatched(profile),
            plot_offsets(profile.stats),
            plot_base_quality(profile),
        ]);
    }
    if let Some(forecast) = inputs.forecast_depth(index) {
        let histogram = inputs.build_count_histogram(index, HISTOGRAM_BIN_COUNT);
        panels.extend([plot_count_histogram(&histogram), plot_saturation(forecast)]);
        lines.push(describe_depth_benefit(forecast));
    }
    if let Some(reads) = inputs.reads.get(index) {
        if inputs.has_construct_reads() {
            let percent = format_percent(reads.stats.mapping_counts.compute_recombination_rate());
            lines.push(Line::new_plain(format!("Recombined: {percent} of the reads with two known spacers.")));
        }
        lines.extend(inputs.pools.iter().filter_map(|pool| describe_pool(pool, &key.name)).map(Line::new_plain));
        lines.extend(
            reads.files.iter().take(MAX_LISTED_FILES).map(|file| Line::new(StyleRole::Faint, describe_file(file))),
        );
        if reads.files.len() > MAX_LISTED_FILES {
            let remainder = format_count(reads.files.len() - MAX_LISTED_FILES, "more file");
            lines.push(Line::new(StyleRole::Faint, format!("and {remainder}")));
        }
    }
    let title = format!("{}  {}", key.name, quality.role.format_label());
    Some(Inspection { title, lines, panels, initial_probe: None })
}

/// Describes the barcodes of `sample_name` and where they were found, if `pool` was demultiplexed and has the sample.
fn describe_pool(pool: &PoolReads, sample_name: &str) -> Option<String> {
    let entries = pool.barcodes.iter().filter(|entry| entry.sample_name == sample_name);
    let barcodes = Vec::from_iter(entries.map(|entry| entry.barcode.to_string()));
    let read_count = pool.assigned_count.filter(|_| !barcodes.is_empty() && !pool.barcode_locations.is_empty())?
        + pool.undetermined_count;
    Some(format!(
        "Barcode {} in pool {} ({}), of which {} is undetermined.",
        barcodes.join(", "),
        pool.name,
        pool.barcode_locations.join("; "),
        format_percent(pool.undetermined_count as f64 / read_count as f64)
    ))
}

/// Describes the exclusion and the reviews of the sample `key`.
fn describe_decisions(inputs: &Inputs, key: &ItemKey) -> Vec<String> {
    let mut decisions = Vec::new();
    if let Some(entry) = key.find_exclusions(&inputs.project).first() {
        decisions.push(format!("Excluded: {}", entry.reason));
    }
    if inputs.project.exclusions.find_failure(&key.name).is_some() {
        decisions.push("Excluded from the results because it failed QC; K keeps it.".to_owned());
    }
    for review in inputs.reviews.iter().filter(|review| review.kind == ReviewKind::Sample && review.name == key.name) {
        let separator = if review.note.is_empty() { "" } else { ": " };
        decisions.push(format!("Reviewed, {}{separator}{}", review.decision.get_label(), review.note));
    }
    decisions
}

/// Returns the path of `file` and its inferred layouts, or why it is not counted.
#[must_use]
pub fn describe_file(file: &ReadFile) -> String {
    let detail = match &file.skip_reason {
        Some(reason) => format!("not counted: {reason}"),
        None if file.read_count == 0 && file.layouts.is_empty() && !file.state.is_final() => "no reads yet".to_owned(),
        None if file.layouts.is_empty() => "no guide found".to_owned(),
        None => file.layouts.iter().map(describe_layout).collect::<Vec<_>>().join("; "),
    };
    format!("{}: {detail}", file.path)
}

fn describe_layout(layout: &GuideLayout) -> String {
    let offsets = match layout.offsets.iter().min().zip(layout.offsets.iter().max()) {
        None => "any offset".to_owned(),
        Some((min, max)) if min == max => format!("offset {min}"),
        Some((min, max)) => format!("offsets {min}-{max}"),
    };
    let GuideLayout { strand, left_flank, right_flank, library_trim, .. } = layout;
    let indel_text = if layout.allows_indel { ", one indel allowed" } else { "" };
    let trim_text = if library_trim.is_empty() { String::new() } else { format!(", without the {library_trim}") };
    format!("{} at {offsets}, {left_flank}[guide]{right_flank}{indel_text}{trim_text}", strand.get_label())
}

fn plot_mapping(profile: ReadProfile) -> Panel {
    let outcomes = profile.stats.mapping_counts.list_labeled_counts();
    let bars = outcomes.into_iter().enumerate().map(|(index, (label, count))| {
        let (percent, count) = (format_percent(profile.compute_read_fraction(count)), count as f64);
        let style = if index < MAPPED_OUTCOME_COUNT { StyleRole::Good } else { StyleRole::Warning };
        Bar::new(vec![label.to_owned(), format_compact(count), percent], count, style)
    });
    Panel::new("Read mapping", Figure::BarChart(BarChart::new(&[], bars)))
}

/// Lists the most frequent unmatched sequences, as percentages of the sampled unmatched reads.
fn list_unmatched(profile: ReadProfile) -> Panel {
    let mut lines = Vec::new();
    for repeat in profile.iter_repeated_sequences().take(MAX_LISTED_SEQUENCES) {
        lines.push(Line::new_plain(format!("{:>3.0}% {} {}", repeat.percent, repeat.sequence, repeat.origin)));
    }
    if lines.is_empty() {
        lines.push(Line::new(StyleRole::Faint, "No sequence is repeated."));
    }
    Panel::new("Top unmatched sequences", Figure::Text(lines))
}

fn plot_offsets(stats: &ReadStats) -> Panel {
    let counts = &stats.mapped_counts_by_offset;
    let first_used = counts.iter().position(|&count| count > 0).unwrap_or(0);
    let last_used = counts.iter().rposition(|&count| count > 0).unwrap_or(0);
    let offsets = first_used.saturating_sub(OFFSET_MARGIN)..(last_used + OFFSET_MARGIN + 1).min(counts.len());
    let outline = offsets.flat_map(|offset| {
        let (left, right) = (offset as f64 - OFFSET_BAR_HALF_WIDTH, offset as f64 + OFFSET_BAR_HALF_WIDTH);
        let height = counts[offset] as f64;
        [(left, 0.0), (left, height), (right, height), (right, 0.0)]
    });
    Plot::from_layers("offset", "reads", vec![Layer::new(Shape::Area, StyleRole::Accent, outline)])
        .into_panel("Guide offset")
}

fn plot_base_quality(profile: ReadProfile) -> Panel {
    let points = (1_u32..).map(f64::from).zip(profile.iter_mean_qualities());
    let mut plot = Plot::from_layers("cycle", "", vec![Layer::new(Shape::Line, StyleRole::Accent, points)]);
    plot.y = Axis::new("Phred", [0.0, MAX_PHRED_SCORE]);
    plot.into_panel("Base quality")
}

fn plot_count_histogram(histogram: &Histogram) -> Panel {
    let layer = Layer::from_histogram(Shape::Area, StyleRole::Accent, histogram);
    let mut plot = Plot::from_layers("reads", "guides", vec![layer]);
    plot.x.is_logarithmic = true;
    plot.into_panel("Counts")
}

fn plot_saturation(forecast: DepthForecast) -> Panel {
    let estimate_percent = |depth_factor| forecast.estimate_detected_percent(depth_factor);
    // Cubic spacing resolves the steep start of the curve.
    let depth_factors = (0..=12).map(|step| (f64::from(step) / 12.0).powi(3));
    let points = depth_factors.map(|depth_factor| (depth_factor, estimate_percent(depth_factor)));
    let layers = vec![
        Layer::new(Shape::Line, StyleRole::Series(0), points).with_label("observed"),
        Layer::from_function(StyleRole::Series(1), [1.0, 2.0], 4, estimate_percent).with_label("projected"),
    ];
    Plot { x: Axis::new("× current depth", [0.0, 2.0]), y: Axis::new("% of guides", [0.0, 100.0]), layers }
        .into_panel("Saturation")
}

fn describe_depth_benefit(forecast: DepthForecast) -> Line {
    let reduction_percent = 100.0 * forecast.estimate_noise_reduction();
    let conclusion = if forecast.needs_more_reads() { "More reads would help" } else { "More reads would add little" };
    let detection = match forecast.estimate_additional_guides() {
        0 => String::new(),
        guide_count => format!(" and detect {}", format_count(guide_count, "more guide")),
    };
    Line::new_plain(format!(
        "{conclusion}: twice as many would reduce a typical guide's noise by {reduction_percent:.0}%{detection}."
    ))
}
