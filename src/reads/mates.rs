//! Selects which mates of a pair of files are counted, from the first reads of each file alone.

use super::config::CountConfig;
use super::layout_inference::InferredLayout;
use super::read_layout::select_guide_mates;

/// Which files of a read unit are counted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MateSelection {
    /// The first reads of a file have not been read yet.
    Undecided,
    /// One file is counted. `mate_index` is 0 or 1.
    Only { mate_index: usize },
    /// All files of the unit are read in step, as one source.
    Synchronized,
    /// The two files are separate samples.
    Unpaired,
}

impl MateSelection {
    /// Returns whether file `mate_index` is counted as a source of its own.
    pub fn includes_mate(self, mate_index: usize) -> bool {
        self == Self::Unpaired || self == Self::Only { mate_index }
    }
}

/// `may_be_unpaired` is true if the file names also fit two samples.
pub fn select_mates(layouts: [&InferredLayout; 2], may_be_unpaired: bool, config: &CountConfig) -> MateSelection {
    if may_be_unpaired && are_reads_unpaired(layouts) {
        return MateSelection::Unpaired;
    }
    match select_guide_mates(&layouts, config.settings.mate)[..] {
        [mate_index] if !config.requires_both_mates() => MateSelection::Only { mate_index },
        _ => MateSelection::Synchronized,
    }
}

fn are_reads_unpaired(layouts: [&InferredLayout; 2]) -> bool {
    let [first, second] = layouts;
    let (mut double_match_count, mut same_guide_count) = (0, 0);
    for (first_match, second_match) in first.first_matches.iter().zip(&second.first_matches) {
        if first_match.is_some() && second_match.is_some() {
            double_match_count += 1;
            same_guide_count += usize::from(first_match == second_match);
        }
    }
    let names_differ = matches!((first.first_read_name, second.first_read_name), (Some(a), Some(b)) if a != b);
    let [first_strand, second_strand] = layouts.map(|layout| layout.guide_layouts.first().map(|layout| layout.strand));
    // Mates that both cover the guide read it from opposite strands, or at least agree on it.
    names_differ || (2 * same_guide_count < double_match_count && first_strand == second_strand)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::settings::ReadSettings;
    use crate::reads::layout_inference::infer_layout;
    use crate::reads::test_support::{GUIDES, build_amplicon, build_index, build_segments};

    /// Returns the layout of 200 reads, of which read `index` has the guide `select_guide(index)`.
    fn build_layout(select_guide: impl Fn(usize) -> Option<usize>) -> InferredLayout {
        let build_read =
            |index| select_guide(index).map_or("T".repeat(40), |guide| build_amplicon(GUIDES[guide % 4], 0));
        let reads = Vec::from_iter((0..200).map(build_read));
        infer_layout(&build_segments(&reads), &build_index(&GUIDES), &ReadSettings::default())
    }

    #[test]
    fn selects_the_mates_that_hold_the_guides() {
        let (all, none, shifted) = (build_layout(Some), build_layout(|_| None), build_layout(|index| Some(index + 1)));
        let [even, odd] = [0, 1].map(|parity| build_layout(|index| (index / 4 % 2 == parity).then_some(index)));
        let [first, second] = [0, 1].map(|mate_index| MateSelection::Only { mate_index });
        for (layouts, may_be_unpaired, mate, expected) in [
            ([&all, &none], true, None, first),
            ([&none, &none], true, None, first),
            ([&none, &all], true, None, second),
            ([&all, &none], true, Some(2), second),
            ([&all, &all], true, Some(1), first),
            ([&all, &all], true, None, MateSelection::Synchronized),
            ([&even, &odd], true, None, MateSelection::Synchronized),
            ([&all, &shifted], true, None, MateSelection::Unpaired),
            ([&all, &shifted], false, None, MateSelection::Synchronized),
        ] {
            let config =
                CountConfig::new(build_index(&GUIDES).into(), ReadSettings { mate, ..ReadSettings::default() });
            assert_eq!(select_mates(layouts, may_be_unpaired, &config), expected);
        }
    }
}
