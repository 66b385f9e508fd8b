//! The text that describes a run folder: its cycle, what can be known when, and the pooled quality control.

use super::figure::{Line, StyleRole};
use super::format::{format_compact, format_decimal, format_duration, format_percent};
use crate::model::text::format_count;
use crate::model::{RunStage, SequencingRun};
use crate::stats::qc::PooledQuality;
use crate::stats::qc::unmatched::MIN_MAPPED_FRACTION;

/// Returns when `cycle` completes, as in `at cycle 85, in 2.0 h`.
fn describe_cycle(run: &SequencingRun, cycle: u16) -> String {
    match (cycle.saturating_sub(run.current_cycle), run.seconds_per_cycle) {
        (0, _) => format!("once the files up to cycle {cycle} are complete"),
        (_, None) => format!("at cycle {cycle}"),
        (cycle_count, Some(seconds)) => {
            format!("at cycle {cycle}, in {}", format_duration(f64::from(cycle_count) * seconds))
        }
    }
}

fn describe_progress(run: &SequencingRun) -> Line {
    let name = if run.run_id.is_empty() { &run.path } else { &run.run_id };
    let tiles = format_count(run.tile_count, "tile");
    let counting = if run.counted_tile_count == 0 {
        String::new()
    } else {
        format!(", {} of {tiles} counted", run.counted_tile_count)
    };
    Line::new(StyleRole::Accent, format!("Run {name}: cycle {} of {}{counting}", run.current_cycle, run.cycle_count))
}

fn describe_schedule(run: &SequencingRun) -> Option<Line> {
    let samples = describe_cycle(run, run.samples_cycle);
    Some(Line::new_plain(match (run.stage, run.pooled_cycle) {
        (RunStage::AwaitingGuides, None) => {
            format!("Pooled QC once the guide is sequenced; samples and hits {samples}")
        }
        (RunStage::AwaitingGuides, Some(cycle)) => {
            format!("Pooled QC {}; samples and hits {samples}", describe_cycle(run, cycle))
        }
        (RunStage::Pooled, _) => format!("Samples and hits {samples}"),
        (RunStage::Demultiplexed, _) => return None,
    }))
}

fn describe_pooled_quality(quality: &PooledQuality) -> [Line; 2] {
    let [mapped, dimers, empty_vector] =
        [quality.mapped_fraction, quality.dimer_fraction, quality.empty_vector_fraction].map(format_percent);
    let (style, library) = match (quality.mapped_fraction < MIN_MAPPED_FRACTION, quality.suggests_other_library()) {
        (false, _) => (StyleRole::Plain, "to the library"),
        (true, false) => (StyleRole::Warning, "(low)"),
        (true, true) => (StyleRole::Warning, "(wrong library, or a shared lane?)"),
    };
    let metrics = &quality.metrics;
    [
        Line::new(style, format!("Pooled: {mapped} map {library}; {dimers} dimers, {empty_vector} empty vector")),
        Line::new_plain(format!(
            "Evenness: {} of guides unseen at {} reads each; Gini {}{}",
            format_percent(metrics.zero_fraction),
            format_compact(metrics.depth),
            format_decimal(metrics.gini, 2),
            if metrics.skew.is_nan() { String::new() } else { format!(", skew {}", format_decimal(metrics.skew, 1)) },
        )),
    ]
}

/// Returns the progress of `run`, the cycles of its next stages, and its pooled quality control. The evenness is
/// omitted once each sample has its own.
#[must_use]
pub fn describe_run(run: &SequencingRun) -> Vec<Line> {
    let mut lines = vec![describe_progress(run)];
    lines.extend(describe_schedule(run));
    if let Some(reads) = run.pooled_reads.as_ref().filter(|reads| reads.stats.mapping_counts.count_total() > 0) {
        let [mapping, evenness] = describe_pooled_quality(&PooledQuality::from_reads(reads));
        lines.push(mapping);
        lines.extend((run.stage == RunStage::Pooled && reads.guide_counts.total_count > 0.0).then_some(evenness));
    }
    lines
}
