//! Tests whether a `[reads]` setting prevents reads from mapping.

use super::infer_guide_layouts;
use crate::model::settings::ReadSettings;
use crate::model::{GuideLayout, SettingConflict};
use crate::reads::batch::Segment;
use crate::reads::matching::{GuideIndex, MatchOutcome, Matcher};

/// A conflict must lose this percentage of the reads that map without the settings.
const MIN_LOST_PERCENT_OF_MAPPED: usize = 25;
/// It must also lose this percentage of all reads.
const MIN_LOST_PERCENT_OF_READS: usize = 2;

/// Returns the setting at fault if many more of `segments` map with inferred layouts than with `layouts`.
pub fn find_setting_conflict(
    segments: &[Segment],
    layouts: &[GuideLayout],
    index: &GuideIndex,
    settings: &ReadSettings,
) -> Option<SettingConflict> {
    let unpinned = ReadSettings { offsets: Vec::new(), strand: None, before: None, after: None, ..settings.clone() };
    if unpinned == *settings {
        return None;
    }
    let count_mapped = |layouts: &[GuideLayout]| {
        let mut outcomes = vec![MatchOutcome::TooShort; segments.len()];
        Matcher::new(index, layouts, settings.mismatches).match_segments(segments, &mut outcomes);
        outcomes.iter().filter(|outcome| matches!(outcome, MatchOutcome::Mapped { .. })).count()
    };
    let (_, inferred_layouts) = infer_guide_layouts(segments, index, &unpinned);
    let dominant_layout = inferred_layouts.first()?;
    let mappable_count = count_mapped(&inferred_layouts);
    let lost_count = mappable_count.saturating_sub(count_mapped(layouts));
    if 100 * lost_count < (MIN_LOST_PERCENT_OF_MAPPED * mappable_count).max(MIN_LOST_PERCENT_OF_READS * segments.len())
    {
        return None;
    }
    let is_excluded = |layout: &&GuideLayout| settings.strand.is_some_and(|strand| strand != layout.strand);
    let offsets = &dominant_layout.offsets;
    let has_all_offsets = !offsets.is_empty() && offsets.iter().all(|offset| settings.offsets.contains(offset));
    let has_flanks = settings.before.is_some() || settings.after.is_some();
    Some(if let Some(layout) = inferred_layouts.iter().find(is_excluded) {
        SettingConflict::Strand { observed_strand: layout.strand }
    } else if has_flanks && (settings.offsets.is_empty() || has_all_offsets) {
        SettingConflict::Flanks
    } else {
        let observed_range = offsets.iter().min().zip(offsets.iter().max()).map(|(&min, &max)| [min, max]);
        SettingConflict::Offsets { observed_range }
    })
}
