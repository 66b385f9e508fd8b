//! Selects the inspector for an item's kind.

use super::group::inspect_group;
use super::guide::inspect_guide;
use super::inspection::Inspection;
use super::sample::inspect_sample;
use crate::snapshot::{ContrastId, Snapshot};
use crate::stats::qc::QcStatus;
use crate::view::key::{ItemKey, Subject};
use crate::view::outliers::describe_outlier;

/// Returns the details of `key` in the contrast `contrast_id`, or `None` if `snapshot` has none. `probe` is a value of
/// a guide's mean or beta at which to show its expected reads.
#[must_use]
pub fn inspect_item(
    snapshot: &Snapshot,
    key: &ItemKey,
    contrast_id: Option<&ContrastId>,
    probe: Option<f64>,
) -> Option<Inspection> {
    let analysis = snapshot.analysis.as_ref();
    let contrast = analysis.zip(contrast_id).and_then(|(analysis, id)| analysis.find_contrast(id));
    match key.subject {
        Subject::Sample => inspect_sample(snapshot.inputs.as_deref()?, key),
        Subject::Guide(_) => inspect_guide(analysis?.get_project(), key, contrast.as_ref(), probe),
        Subject::Target | Subject::Interval(_) => Some(inspect_group(analysis?.get_project(), key, contrast.as_ref())),
        Subject::Row => None,
    }
}

/// Returns why a guide is an outlier, or a sample's QC warning or failure.
#[must_use]
pub fn describe_finding(snapshot: &Snapshot, key: &ItemKey, contrast_id: Option<&ContrastId>) -> Option<String> {
    match key.subject {
        Subject::Guide(_) => {
            let analysis = snapshot.analysis.as_ref()?;
            let guide = key.find_index(analysis.get_project())?;
            analysis.find_hit_result(contrast_id?)?.find_outlier(guide).map(describe_outlier)
        }
        Subject::Sample => {
            let inputs = snapshot.inputs.as_ref()?;
            let verdict = &inputs.quality.as_ref()?.samples[key.find_index(&inputs.project)?].verdict;
            (verdict.status >= QcStatus::Warning).then(|| verdict.finding.to_string())
        }
        Subject::Target | Subject::Interval(_) | Subject::Row => None,
    }
}
