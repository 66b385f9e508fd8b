//! Builds the layout of each strand from the matches of a scan and from the settings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::flanks::{Side, has_indel_errors, infer_flank};
use super::scan::{ExactMatch, STRANDS, Scan};
use crate::model::settings::{ReadSettings, Strand};
use crate::model::{GuideLayout, LibraryTrim};
use crate::reads::matching::{IndelMatcher, MAX_FLANK_LENGTH, reverse_complement};

/// A strand gets a layout if it has at least this percentage of the matches.
const MIN_STRAND_PERCENT: usize = 5;
const MAX_OFFSET_COUNT: usize = 24;
/// An offset is kept if it has more than this fraction of its strand's matches.
const MIN_OFFSET_FRACTION: f64 = 0.005;

/// Returns a layout for each strand in use or, if the matches give none, the layout that `settings` alone give.
pub fn build_guide_layouts(scan: &Scan, library_trim: LibraryTrim, settings: &ReadSettings) -> Vec<GuideLayout> {
    let mut matches_by_strand = STRANDS.map(|strand| {
        (strand, scan.matches.iter().filter(|exact_match| exact_match.strand == strand).collect::<Vec<_>>())
    });
    matches_by_strand.sort_by_key(|(_, strand_matches)| Reverse(strand_matches.len()));
    let mut layouts = Vec::new();
    for (strand, mut matches) in matches_by_strand {
        matches.retain(|exact_match| !layouts.iter().any(|layout| exact_match.overlaps_guide_of(layout)));
        if 100 * matches.len() >= MIN_STRAND_PERCENT * scan.matches.len()
            && scan.is_significant_for_strand(matches.len())
        {
            layouts.extend(build_strand_layout(strand, &matches, scan, settings));
        }
    }
    if layouts.is_empty() {
        layouts.extend(build_strand_layout(settings.strand.unwrap_or(Strand::Forward), &[], scan, settings));
    }
    let allows_indel =
        settings.indels.unwrap_or_else(|| settings.mismatches > 0 && has_indel_errors(&scan.matches, &layouts));
    for layout in &mut layouts {
        layout.allows_indel = allows_indel && IndelMatcher::supports_layout(layout);
        layout.library_trim = library_trim;
    }
    layouts
}

/// Returns `None` if there is neither an offset nor a left flank by which to locate the guide.
fn build_strand_layout(
    strand: Strand,
    matches: &[&ExactMatch],
    scan: &Scan,
    settings: &ReadSettings,
) -> Option<GuideLayout> {
    let (configured_left, configured_right) = orient_configured_flanks(strand, settings);
    let has_configured_left = configured_left.is_some();
    let left = configured_left.unwrap_or_else(|| infer_flank(matches, Side::Left));
    let right = configured_right.unwrap_or_else(|| infer_flank(matches, Side::Right));

    let mut count_by_offset: BTreeMap<u16, usize> = settings.offsets.iter().map(|&offset| (offset, 0)).collect();
    for exact_match in matches.iter().filter(|exact_match| exact_match.is_consistent_with_flanks(&left, &right)) {
        if let Ok(offset) = u16::try_from(exact_match.start) {
            *count_by_offset.entry(offset).or_default() += 1;
        }
    }
    let infers_offsets = settings.offsets.is_empty();
    if infers_offsets {
        let count_threshold = MIN_OFFSET_FRACTION * matches.len() as f64;
        count_by_offset.retain(|_, count| *count as f64 > count_threshold && scan.is_significant_for_offset(*count));
    }
    let mut offsets: Vec<u16> = count_by_offset.keys().copied().collect();
    offsets.sort_by_key(|offset| Reverse(count_by_offset[offset]));
    offsets.truncate(MAX_OFFSET_COUNT.max(settings.offsets.len()));

    let is_usable = has_configured_left || !offsets.is_empty() || !left.is_empty();
    is_usable.then_some(GuideLayout {
        strand,
        offsets,
        left_flank: left,
        right_flank: right,
        searches_other_offsets: infers_offsets,
        allows_indel: false,
        library_trim: LibraryTrim::default(),
    })
}

/// Returns the `before` and `after` settings as the left and right flank of a read on `strand`, each cut to the
/// `MAX_FLANK_LENGTH` bases next to the guide.
fn orient_configured_flanks(strand: Strand, settings: &ReadSettings) -> (Option<String>, Option<String>) {
    let (before, after) = (settings.before.as_deref(), settings.after.as_deref());
    let (left, right) = match strand {
        Strand::Forward => (before.map(str::to_uppercase), after.map(str::to_uppercase)),
        Strand::Reverse => (after.map(reverse_complement), before.map(reverse_complement)),
    };
    (
        left.map(|flank| flank[flank.len().saturating_sub(MAX_FLANK_LENGTH)..].to_owned()),
        right.map(|flank| flank[..flank.len().min(MAX_FLANK_LENGTH)].to_owned()),
    )
}
