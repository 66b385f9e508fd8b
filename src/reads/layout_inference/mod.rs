//! Infers the strand, offsets and flanks of the guide from the first reads of a source. It uses nothing else, so the
//! result does not depend on when the bytes arrived.

mod flanks;
mod guide_layouts;
mod scan;
mod setting_conflicts;

use serde::{Deserialize, Serialize};

use self::guide_layouts::build_guide_layouts;
use self::scan::Scan;
use self::setting_conflicts::find_setting_conflict;
use super::batch::Segment;
use super::matching::GuideIndex;
use crate::model::settings::ReadSettings;
use crate::model::{Fingerprint, GuideLayout, LibraryTrim, SettingConflict};

/// The number of reads whose match is recorded for mate selection.
const RECORDED_READ_COUNT: usize = 400;
/// The number of reads on which alternative library trims and settings are compared.
const PROBE_READ_COUNT: usize = 1000;
/// A trim of the library is used if it multiplies the number of matches by more than this factor.
const MIN_TRIM_GAIN: usize = 2;

/// What the first reads of a source show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct InferredLayout {
    /// One layout per strand in use, the most frequent first.
    pub guide_layouts: Vec<GuideLayout>,
    /// Whether enough reads were scanned that further reads are ignored.
    pub is_final: bool,
    /// The fraction of the scanned reads that contain a library sequence exactly.
    pub matched_fraction: f64,
    /// The hash of the first read's template name.
    pub first_read_name: Option<Fingerprint>,
    /// The sequence index that each of the first `RECORDED_READ_COUNT` reads matched.
    pub first_matches: Vec<Option<u32>>,
    pub setting_conflict: Option<SettingConflict>,
}

/// Infers the layout from `segments`, which must start at the first read. Values in `settings` override inferred ones.
pub fn infer_layout(segments: &[Segment], index: &GuideIndex, settings: &ReadSettings) -> InferredLayout {
    let (scan, guide_layouts) = infer_guide_layouts(segments, index, settings);
    let mut first_matches = vec![None; scan.read_count.min(RECORDED_READ_COUNT)];
    for exact_match in scan.matches.iter().take_while(|exact_match| exact_match.read_index < RECORDED_READ_COUNT) {
        first_matches[exact_match.read_index] = Some(exact_match.sequence_index);
    }
    let probe_segments = &segments[..scan.read_count.min(PROBE_READ_COUNT)];
    InferredLayout {
        setting_conflict: find_setting_conflict(probe_segments, &guide_layouts, index, settings),
        guide_layouts,
        is_final: scan.is_final,
        matched_fraction: scan.matches.len() as f64 / scan.read_count.max(1) as f64,
        first_read_name: segments.first().map(|segment| Fingerprint::from_hashable(segment.get_template_name())),
        first_matches,
    }
}

fn infer_guide_layouts<'a>(
    segments: &[Segment<'a>],
    index: &GuideIndex,
    settings: &ReadSettings,
) -> (Scan<'a>, Vec<GuideLayout>) {
    let library_trim = select_library_trim(&segments[..segments.len().min(PROBE_READ_COUNT)], index, settings);
    let scan = Scan::new(segments, index.get_table(library_trim), settings);
    let layouts = build_guide_layouts(&scan, library_trim, settings);
    (scan, layouts)
}

/// A trimmed sequence matches every read that the listed one matches, so only a large gain shows that the reads lack
/// the trimmed bases.
fn select_library_trim(segments: &[Segment], index: &GuideIndex, settings: &ReadSettings) -> LibraryTrim {
    let mut selected_trim = LibraryTrim::default();
    if index.iterate_trims().next().is_none() {
        return selected_trim;
    }
    let mut match_count = Scan::new(segments, index.get_table(selected_trim), settings).matches.len();
    for trim in index.iterate_trims() {
        if MIN_TRIM_GAIN * match_count >= segments.len() {
            break;
        }
        let scan = Scan::new(segments, index.get_table(trim), settings);
        if scan.matches.len() > MIN_TRIM_GAIN * match_count && scan.is_significant_for_strand(scan.matches.len() / 2) {
            (selected_trim, match_count) = (trim, scan.matches.len());
        }
    }
    selected_trim
}

#[cfg(test)]
mod tests {
    use super::super::test_support::{GUIDES, LEFT_FLANK, RIGHT_FLANK, build_amplicon, build_index, build_segments};
    use super::scan::SUFFICIENT_MATCH_COUNT;
    use super::*;
    use crate::model::settings::Strand;
    use crate::reads::matching::reverse_complement;

    /// Returns reads that cycle through the guides and through `staggers`.
    fn build_reads(read_count: usize, staggers: &[usize]) -> Vec<String> {
        (0..read_count).map(|index| build_amplicon(GUIDES[index % 4], staggers[index % staggers.len()])).collect()
    }

    fn infer_from_reads(reads: &[String], settings: &ReadSettings) -> InferredLayout {
        infer_layout(&build_segments(reads), &build_index(&GUIDES), settings)
    }

    #[test]
    fn infers_flanks_and_orders_offsets_by_frequency() {
        let layout = infer_from_reads(&build_reads(300, &[0, 3, 3]), &ReadSettings::default());
        let expected = GuideLayout {
            strand: Strand::Forward,
            offsets: vec![11, 8],
            left_flank: LEFT_FLANK.to_owned(),
            right_flank: RIGHT_FLANK.to_owned(),
            searches_other_offsets: true,
            allows_indel: false,
            library_trim: LibraryTrim::default(),
        };
        assert_eq!(layout.guide_layouts, [expected]);
        assert_eq!((layout.is_final, layout.matched_fraction), (false, 1.0));
        assert_eq!(layout.first_matches[..4], [0, 1, 2, 3].map(Some));
    }

    #[test]
    fn keeps_a_second_strand_from_five_percent_of_matches() {
        for (forward_count, expected) in [(10, &[Strand::Reverse, Strand::Forward][..]), (9, &[Strand::Reverse])] {
            let mut reads = build_reads(200, &[0]);
            for read in &mut reads[forward_count..] {
                *read = reverse_complement(read);
            }
            let layouts = infer_from_reads(&reads, &ReadSettings::default()).guide_layouts;
            assert_eq!(layouts.iter().map(|layout| layout.strand).collect::<Vec<_>>(), expected);
            assert_eq!(layouts[0].left_flank, reverse_complement(RIGHT_FLANK));
        }
    }

    #[test]
    fn ignores_rare_offsets_and_matches_without_a_flank() {
        let mut reads = build_reads(1000, &[0]);
        reads.extend(build_reads(4, &[2]));
        reads.extend(vec![format!("{0}{1}{0}", "C".repeat(15), GUIDES[0]); 50]);
        assert_eq!(infer_from_reads(&reads, &ReadSettings::default()).guide_layouts[0].offsets, [8]);
    }

    #[test]
    fn final_layout_ignores_later_reads() {
        let mut reads = build_reads(SUFFICIENT_MATCH_COUNT, &[0]);
        let expected = infer_from_reads(&reads, &ReadSettings::default());
        assert!(expected.is_final && !infer_from_reads(&reads[1..], &ReadSettings::default()).is_final);
        reads.extend(build_reads(6000, &[5]));
        assert_eq!(infer_from_reads(&reads, &ReadSettings::default()), expected);
    }

    #[test]
    fn settings_give_a_layout_without_any_match() {
        let reads = vec!["T".repeat(40); 20];
        assert_eq!(infer_from_reads(&reads, &ReadSettings::default()).guide_layouts, []);
        let settings = ReadSettings {
            strand: Some(Strand::Reverse),
            offsets: vec![7],
            before: Some("ttgaaacaccg".to_owned()),
            ..ReadSettings::default()
        };
        let expected = GuideLayout {
            strand: Strand::Reverse,
            offsets: vec![7],
            left_flank: String::new(),
            right_flank: "CGGTGTTT".to_owned(),
            searches_other_offsets: false,
            allows_indel: false,
            library_trim: LibraryTrim::default(),
        };
        assert_eq!(infer_from_reads(&reads, &settings).guide_layouts, [expected]);
    }
}
