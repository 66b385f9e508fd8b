//! The interval tracks of the genome browser: called regions, reproducible windows and the user's BED files.

use crate::model::text::format_thousands;
use crate::model::{GenomicInterval, Project};
use crate::snapshot::{ContrastResults, HitResult};
use crate::stats::hits::Region;
use crate::view::figure::StyleRole;

/// One interval of a track.
pub struct TrackFeature {
    /// Its extent.
    pub interval: GenomicInterval,
    /// The coordinate of a region's summit.
    pub summit: Option<u32>,
    /// Its style.
    pub style: StyleRole,
    /// May be empty.
    pub name: String,
}

/// A labeled row of intervals.
pub struct FeatureTrack {
    /// The name of the track.
    pub label: String,
    /// Sorted by interval.
    pub features: Vec<TrackFeature>,
}

impl FeatureTrack {
    fn new(label: &str, features: impl Iterator<Item = TrackFeature>) -> Self {
        let mut features: Vec<TrackFeature> = features.collect();
        features.sort_by_key(|feature| feature.interval);
        Self { label: label.to_owned(), features }
    }
}

/// Returns the result tracks of `contrast`, followed by the tracks of `project`.
pub fn build_tracks(project: &Project, contrast: Option<&ContrastResults>) -> Vec<FeatureTrack> {
    let mut tracks = Vec::new();
    if let Some(contrast) = contrast.filter(|contrast| !contrast.get_analysis().windows.is_empty()) {
        if let Some(hits) = contrast.get_hits() {
            tracks.push(FeatureTrack::new(
                "regions",
                hits.calls.regions.iter().map(|region| describe_region(hits, region)),
            ));
        }
        if contrast.is_screen() {
            let features = contrast.list_reproducible_windows().into_iter().map(|(interval, mean_z)| TrackFeature {
                interval,
                summit: None,
                style: StyleRole::from_sign(mean_z),
                name: String::new(),
            });
            tracks.push(FeatureTrack::new("windows", features));
        }
    }
    for track in &project.tracks {
        let features = track.resolve_features(&project.guides.chromosomes).map(|(interval, feature)| TrackFeature {
            interval,
            summit: None,
            style: StyleRole::Accent,
            name: feature.name.clone(),
        });
        tracks.push(FeatureTrack::new(&track.name, features));
    }
    tracks
}

fn describe_region(hits: &HitResult, region: &Region) -> TrackFeature {
    let (effect, summit) = (region.call.effect, region.summit.coordinate);
    let (style, note) = if hits.is_region_by_exclusion(region) {
        (StyleRole::Warning, ", by exclusion")
    } else {
        (StyleRole::from_sign(effect), "")
    };
    let name = format!("region {effect:+.2}{note}, summit {}", format_thousands(summit.into()));
    TrackFeature { interval: region.span, summit: Some(summit), style, name }
}
