//! Chooses the kind of screen, and checks the proposed grouping.

use indexmap::IndexSet;

use super::agreement::{GroupMember, SampleCorrelations};
use super::factors::{NameFactors, split_names};
use super::findings::Evidence;
use super::growth::{complete_growth_proposal, propose_growth_design};
use super::sorting::{complete_sorting_proposal, propose_sorting_design};
use super::types::{DesignProposal, GrowthSample, ProposedDesign, SortingSample};
use crate::project::design::DesignTable;
use crate::project::sample_names::{is_sorted_bin_word, is_unsorted_word, is_vehicle_word};
use crate::project::sample_sheet::{SampleRow, SampleSheet};

/// Proposes a design for `sample_names`. `known_bins` are the names in the project's bin table, if it has one.
/// `correlations` is `None` if the samples are not counted yet.
pub fn propose_from_names(
    sample_names: &[String],
    known_bins: &[String],
    correlations: Option<&SampleCorrelations>,
) -> DesignProposal {
    let factors = split_names(sample_names);
    let mut proposal = if !known_bins.is_empty() || is_sorting_screen(&factors) {
        propose_sorting_design(factors, known_bins, correlations)
    } else {
        propose_growth_design(factors)
    };
    let members = list_group_members(&proposal.design);
    let replicates: IndexSet<&str> = members.iter().filter_map(|member| member.replicate).collect();
    if !replicates.is_empty() {
        proposal.evidence.push(Evidence::Replicates { replicates: replicates.into_iter().collect() });
    }
    if let Some(correlations) = correlations {
        let (evidence, open_questions) = correlations.check_grouping(&members);
        proposal.evidence.extend(evidence);
        proposal.open_questions.extend(open_questions);
    }
    proposal
}

/// Completes the design in `sheet` with its bins or its contrasts. Returns `None` if no row has a bin or a condition.
/// `baseline_conditions` is the `baseline` setting.
pub fn propose_from_sample_sheet(
    sheet: &SampleSheet,
    known_bins: &[String],
    baseline_conditions: &[String],
) -> Option<DesignProposal> {
    if sheet.rows.iter().any(|row| row.bin.is_some()) {
        let build_sample = |row: &SampleRow| SortingSample {
            name: row.name.clone(),
            screens: row.screens.clone(),
            replicate: row.replicate.clone(),
            bin: row.resolve_bin(|bin| known_bins.iter().any(|known| known.eq_ignore_ascii_case(bin))),
        };
        return Some(complete_sorting_proposal(sheet.rows.iter().map(build_sample).collect(), !known_bins.is_empty()));
    }
    let build_sample = |row: &SampleRow| {
        Some(GrowthSample {
            name: row.name.clone(),
            condition: row.condition.clone()?,
            replicate: row.replicate.clone(),
        })
    };
    let samples: Vec<GrowthSample> = sheet.rows.iter().filter_map(build_sample).collect();
    let conditions: IndexSet<&String> = samples.iter().map(|sample| &sample.condition).collect();
    let baseline_conditions = match DesignTable::from_sample_sheet(sheet, baseline_conditions).transpose()? {
        Ok(table) => conditions.into_iter().filter(|name| !table.column_names[1..].contains(name)).cloned().collect(),
        Err(_) => Vec::new(),
    };
    Some(complete_growth_proposal(samples, baseline_conditions))
}

/// Returns whether two names have a bin word. Beside a vehicle that has none, and with no unsorted sample, `low` and
/// `high` are doses.
fn is_sorting_screen(factors: &[NameFactors]) -> bool {
    let has_word = |sample: &NameFactors, test: fn(&str) -> bool| sample.words.iter().any(|word| test(word));
    let sorted_count = factors.iter().filter(|sample| has_word(sample, is_sorted_bin_word)).count();
    let has_unsorted = factors.iter().any(|sample| has_word(sample, is_unsorted_word));
    let has_vehicle_arm =
        factors.iter().any(|sample| has_word(sample, is_vehicle_word) && !has_word(sample, is_sorted_bin_word));
    if has_unsorted { sorted_count > 0 } else { sorted_count > 1 && !has_vehicle_arm }
}

fn list_group_members(design: &ProposedDesign) -> Vec<GroupMember<'_>> {
    match design {
        ProposedDesign::Growth(growth) => (growth.samples.iter())
            .map(|GrowthSample { name, condition, replicate }| GroupMember {
                name,
                screens: &[],
                group: Some(condition),
                replicate: replicate.as_deref(),
            })
            .collect(),
        ProposedDesign::Sorting(sorting) => (sorting.samples.iter())
            .map(|SortingSample { name, screens, replicate, bin }| GroupMember {
                name,
                screens,
                group: bin.as_deref(),
                replicate: replicate.as_deref(),
            })
            .collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::project::proposal::findings::OpenQuestion;
    use crate::project::proposal::types::ProposedContrast;

    fn split_list(names: &str) -> Vec<String> {
        names.split_whitespace().map(str::to_owned).collect()
    }

    fn build_proposal(names: &str) -> DesignProposal {
        propose_from_names(&split_list(names), &[], None)
    }

    /// Formats each sample as `screens/group/replicate`, without the empty parts.
    fn format_samples(proposal: &DesignProposal) -> String {
        let format_member = |member: &GroupMember| {
            let screens = member.screens.join("+");
            let parts = [&screens, member.group.unwrap_or("?"), member.replicate.unwrap_or_default()];
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/")
        };
        list_group_members(&proposal.design).iter().map(format_member).collect::<Vec<_>>().join(" ")
    }

    /// Returns correlations in which the samples with the same one of `true_groups` are the most similar.
    fn build_correlations(true_groups: &[u8]) -> SampleCorrelations {
        let build_row = |first| true_groups.iter().map(|second| if first == second { 0.9 } else { 0.8 }).collect();
        SampleCorrelations { matrix: true_groups.iter().map(build_row).collect(), guide_count: 5000 }
    }

    #[test]
    fn finds_conditions_and_replicates() {
        for (names, expected) in [
            ("T0 T15_A_control T15_B_control T15_A_drug", "T0 T15_control/A T15_control/B T15_drug/A"),
            ("plasmid HT29_RepA HT29_RepB", "plasmid HT29/RepA HT29/RepB"),
            ("test1.D0 test1.T14 test3.D0 test3.T14", "D0/test1 T14/test1 D0/test3 T14/test3"),
            ("HAP1_T0 HAP1_T18A HAP1_T18B", "T0 T18/A T18/B"),
            ("day_0 rep1 rep2", "day0 endpoint/rep1 endpoint/rep2"),
            ("T0 DMSO1 DMSO2 PTX1 PTX2", "T0 DMSO/1 DMSO/2 PTX/1 PTX/2"),
            ("T0 Drug_1 drug_2", "T0 Drug/1 Drug/2"),
            ("T0 cond1 cond2", "T0 cond1 cond2"),
            ("T0 drug_1 drug_5 drug_10", "T0 drug_1 drug_5 drug_10"),
            ("T0 drug_A_r1 drug_B_r1", "T0 drug_A/r1 drug_B/r1"),
            ("ctrl_1_S1 ctrl_2_S2 drug_7_S3 drug_8_S4", "ctrl/1 ctrl/2 drug/7 drug/8"),
            ("D1_day0 D1_day9 D2_day0 D2_day9", "day0/D1 day9/D1 day0/D2 day9/D2"),
            ("T0 NT_I NT_II NT_III Cis_I Cis_II", "T0 NT/1 NT/2 NT/3 Cis/1 Cis/2"),
            ("T0 Dox+_1 Dox-_1 Dox+_2 Dox-_2", "T0 Dox/1 noDox/1 Dox/2 noDox/2"),
            ("T0 DMSO drug+IR-1 drug+IR-2", "T0 DMSO drug+IR/1 drug+IR/2"),
            ("T0 DMSO drug_low drug_high", "T0 DMSO drug_low drug_high"),
        ] {
            assert_eq!(format_samples(&build_proposal(names)), expected);
        }
    }

    #[test]
    fn finds_screens_bins_and_replicates() {
        for (names, expected) in [
            ("CD25back_1.count CD25hi_1.count CD25hi2.count", "back/1 hi/1 hi/2"),
            ("T_D1_GFP T_D1_CD25_high T_D1_CD25_low T_D2_IL2_low", "unsorted/D1 CD25/high/D1 CD25/low/D1 IL2/low/D2"),
            ("D1_Low D1_Low_Mid D2_Mid_High plasmid", "Low/D1 Low_Mid/D1 Mid_High/D2 ?"),
            ("back_1 baseline_1 high_1 high_2", "back/1 baseline/1 high/1 high/2"),
            ("GFP+_1 GFP-_1 GFP+_2 GFP-_2", "pos/1 neg/1 pos/2 neg/2"),
            ("top10_r1 bottom10_r1 bin_A_r2", "top10/r1 bottom10/r1 binA/r2"),
            ("wt_x_lo wt_y_lo ko_x_lo wt_input", "wt_x/lo wt_y/lo ko_x/lo wt_x+wt_y/input"),
        ] {
            assert_eq!(format_samples(&build_proposal(names)), expected);
        }
        let proposal = propose_from_names(&split_list("1_A 1_B 2_A 2_B"), &split_list("A B"), None);
        assert_eq!(format_samples(&proposal), "A/1 B/1 A/2 B/2");
    }

    #[test]
    fn pairs_each_treatment_with_its_own_vehicle() {
        for (names, expected_baseline, expected_formulas) in [
            ("pDNA D8_+_drug D8_-_drug", "pDNA", "D8_Drug - D8_noDrug"),
            ("T0 T14+IFN T14-IFN", "T0", "T14_IFN - T14_noIFN"),
            ("T0 DMSO PTX", "T0", "PTX - DMSO"),
            ("T0 T7_ctrl T7_drug T14_ctrl T14_drug T21_drug", "T0", "T7_drug - T7_ctrl,T14_drug - T14_ctrl"),
            ("pDNA ctrl_DMSO ctrl_drug KO_DMSO KO_drug", "pDNA", "ctrl_drug - ctrl_DMSO,KO_drug - KO_DMSO"),
            ("untreated_1 untreated_2 drug_1", "untreated", ""),
            ("wt_DMSO wt_drug ko_DMSO ko_drug", "", ""),
            ("input_T0 input_T9 other", "input_T0", ""),
        ] {
            let ProposedDesign::Growth(growth) = build_proposal(names).design else { panic!("{names}") };
            let formulas: Vec<String> = growth.contrasts.iter().map(ProposedContrast::format_formula).collect();
            assert_eq!(
                [growth.baseline_conditions.join(","), formulas.join(",")],
                [expected_baseline, expected_formulas]
            );
        }
    }

    #[test]
    fn asks_for_what_names_do_not_determine() {
        let conditions = split_list("T14 D14");
        assert_eq!(build_proposal("D0 T14 D14").open_questions, [OpenQuestion::Vehicle { conditions }]);
        let conditions = split_list("D7 PLX7");
        assert_eq!(build_proposal("plasmid D7 PLX7 D14 PLX14").open_questions, [OpenQuestion::Vehicle { conditions }]);
        assert_eq!(format_samples(&build_proposal("test1 test2")), "test1 test2");
        assert_eq!(build_proposal("S1 S2").open_questions, [OpenQuestion::Baseline]);
        assert_eq!(build_proposal("low high input").open_questions, [OpenQuestion::BinBounds]);
        assert_eq!(build_proposal("T0 T7 T14").open_questions, []);
        assert_eq!(build_proposal("HL60.initial KBM7.initial HL60.final KBM7.final").open_questions, []);
    }

    #[test]
    fn reports_the_replicate_that_correlations_contradict() {
        let names = split_list("T0_A T0_B T0_C T9_A T9_B T9_C");
        let check = |true_groups: &[u8]| propose_from_names(&names, &[], Some(&build_correlations(true_groups)));
        let proposal = check(&[0, 0, 0, 1, 1, 1]);
        assert!(proposal.evidence.contains(&Evidence::ReplicateAgreement { agreeing_count: 3, comparison_count: 3 }));
        assert_eq!(proposal.open_questions, []);
        let samples = ["T0_B", "T9_B"].map(str::to_owned);
        assert_eq!(check(&[0, 1, 0, 1, 0, 1]).open_questions, [OpenQuestion::PossibleSwap { samples }]);
    }

    #[test]
    fn dissimilar_sample_is_not_assumed_to_be_unsorted() {
        let proposal = propose_from_names(&split_list("low high water"), &[], Some(&build_correlations(&[0, 0, 1])));
        assert_eq!(format_samples(&proposal), "low high ?");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_sample_is_proposed_once(names in prop::collection::vec("(hi|rep|T|D|DMSO|é|[0-2A_. ]){0,6}", 0..8)) {
            let proposal = propose_from_names(&names, &[], None);
            let members = list_group_members(&proposal.design);
            prop_assert_eq!(members.iter().map(|member| member.name).collect::<Vec<_>>(), names);
        }
    }
}
