//! Queries and plots of the signals and tracks within a genomic interval.

use std::ops::Range;
use std::sync::Arc;

use super::signal::{Signal, build_signals};
use super::tracks::{FeatureTrack, build_tracks};
use crate::model::text::format_thousands;
use crate::model::{GenomicInterval, GenomicPosition, Guides, Project};
use crate::snapshot::ContrastResults;
use crate::stats::numeric::summary::{compute_min_max, compute_quantile};
use crate::view::figure::{Axis, Layer, Panel, Plot, Shape, StyleRole};

/// The scale is at most twice this quantile of the absolute values, so that one outlier cannot flatten the rest.
const SCALE_QUANTILE: f64 = 0.995;
const MIN_SCALE: f64 = 0.1;
/// The distance between feature tracks in a plot, as a fraction of the signal's range.
const TRACK_SPACING: f64 = 0.07;

/// The data of the genome browser for one contrast.
pub struct Locus {
    /// The guide library.
    pub guides: Arc<Guides>,
    /// The position of each value of a signal, ascending.
    positions: Vec<GenomicPosition>,
    /// The pooled effect comes first, if there is one.
    pub signals: Vec<Signal>,
    /// The result tracks, followed by the user's BED files.
    pub tracks: Vec<FeatureTrack>,
    /// The absolute value that fills the height of a signal.
    pub max_abs_effect: f64,
}

impl Locus {
    /// Builds the browser for `contrast` of `project`. Without a contrast, it has only the user's tracks.
    #[must_use]
    pub fn new(project: &Project, contrast: Option<&ContrastResults>) -> Self {
        let guides = &project.guides;
        let signals = contrast.map_or_default(build_signals);
        let first_values = signals.first().map_or_default(|signal| signal.values.as_slice());
        let magnitudes = first_values.iter().map(|value| f64::from(value.abs()));
        let [_, max_magnitude] = compute_min_max(magnitudes.clone());
        Self {
            guides: Arc::clone(guides),
            positions: guides
                .indices_by_position
                .iter()
                .filter_map(|&guide| guides.positions[guide as usize])
                .collect(),
            tracks: build_tracks(project, contrast),
            max_abs_effect: max_magnitude.min(2.0 * compute_quantile(magnitudes, SCALE_QUANTILE)).max(MIN_SCALE),
            signals,
        }
    }

    /// Returns the indices of the positions within `interval`.
    fn find_index_range(&self, interval: GenomicInterval) -> Range<usize> {
        let [first, last] = [interval.start, interval.end]
            .map(|coordinate| GenomicPosition { chromosome_index: interval.chromosome_index, coordinate });
        let start = self.positions.partition_point(|&position| position < first);
        start..self.positions.partition_point(|&position| position <= last).max(start)
    }

    /// Returns the interval from the first to the last guide of a chromosome.
    #[must_use]
    pub fn get_chromosome_extent(&self, chromosome_index: u32) -> Option<GenomicInterval> {
        let positions =
            &self.positions[self.find_index_range(GenomicInterval { chromosome_index, start: 0, end: u32::MAX })];
        Some(GenomicInterval::from_endpoints(*positions.first()?, *positions.last()?))
    }

    /// Returns the minimum and maximum of `signal` in `interval`. An average would hide a one-guide spike.
    #[must_use]
    pub fn compute_min_max(&self, signal: &Signal, interval: GenomicInterval) -> Option<[f32; 2]> {
        signal.compute_min_max(self.find_index_range(interval))
    }

    /// Returns the guide in `interval` with the largest absolute value of the first signal. NaN counts as 0.
    #[must_use]
    pub fn find_strongest_guide(&self, interval: GenomicInterval) -> Option<usize> {
        let get_magnitude =
            |index: usize| self.signals.first().map_or(0.0, |signal| signal.values[index].abs().max(0.0));
        let index = self
            .find_index_range(interval)
            .max_by(|&left, &right| get_magnitude(left).total_cmp(&get_magnitude(right)))?;
        Some(self.guides.indices_by_position[index] as usize)
    }

    /// Returns the position of the nearest guide after or before `interval`, on any chromosome.
    #[must_use]
    pub fn find_next_position(&self, interval: GenomicInterval, is_forward: bool) -> Option<GenomicPosition> {
        let indices = self.find_index_range(interval);
        self.positions.get(if is_forward { indices.end } else { indices.start.checked_sub(1)? }).copied()
    }

    /// Returns one plot of `interval` per signal, with the tracks below the first.
    #[must_use]
    pub fn build_panels(&self, interval: GenomicInterval) -> Vec<Panel> {
        let chromosome = &self.guides.chromosomes[interval.chromosome_index as usize];
        let x_label = format!("{chromosome} (kb from {})", format_thousands(interval.start.into()));
        let mut panels = Vec::new();
        for (signal_index, signal) in self.signals.iter().enumerate() {
            let points = self.find_index_range(interval).map(|index| {
                (to_kilobase_offset(interval, self.positions[index].coordinate), f64::from(signal.values[index]))
            });
            let style = signal_index.checked_sub(1).map_or(StyleRole::Plain, StyleRole::Series);
            let mut layers = vec![Layer::new(Shape::Dots, style, points)];
            if signal_index == 0 {
                let signal_range = compute_min_max(layers[0].points.iter().map(|point| point.1));
                layers.extend(self.build_track_layers(interval, signal_range));
            }
            let mut plot = Plot::from_layers("", &signal.label, layers);
            plot.x = Axis::new(&x_label, [0.0, interval.get_length() as f64 / 1e3]);
            panels.push(plot.into_panel(format!(
                "{} along {}",
                signal.label,
                interval.format_label(&self.guides.chromosomes)
            )));
        }
        panels
    }

    /// Returns the features and summits in `interval`, in one row per track below a signal's range.
    fn build_track_layers(&self, interval: GenomicInterval, [min, max]: [f64; 2]) -> Vec<Layer> {
        let mut layers = Vec::new();
        for (track_index, track) in self.tracks.iter().enumerate() {
            let y = min - TRACK_SPACING * (max - min) * (track_index + 1) as f64;
            let to_point = |coordinate: u32| (to_kilobase_offset(interval, coordinate), y);
            let (mut segments, mut summits) = (Vec::new(), Vec::new());
            for feature in track.features.iter().filter(|feature| feature.interval.overlaps_interval(&interval)) {
                segments.extend([to_point(feature.interval.start), to_point(feature.interval.end), (f64::NAN, y)]);
                summits.extend(
                    feature.summit.filter(|summit| (interval.start..=interval.end).contains(summit)).map(to_point),
                );
            }
            let style = StyleRole::Series(track_index);
            layers.push(Layer::new(Shape::Segments, style, segments).with_label(&track.label));
            if !summits.is_empty() {
                layers.push(Layer::new(Shape::Dots, style, summits));
            }
        }
        layers
    }
}

/// Returns the distance of `coordinate`, clamped to `interval`, from its start.
fn to_kilobase_offset(interval: GenomicInterval, coordinate: u32) -> f64 {
    f64::from(coordinate.clamp(interval.start, interval.end) - interval.start) / 1e3
}
