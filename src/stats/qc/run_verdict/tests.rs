use std::assert_matches;

use super::index_origin::classify_index;
use super::input::{RunSample, select_depth_basis};
use super::*;
use crate::model::{
    Barcode, Fingerprint, MappingCounts, PoolReads, ReadFile, ReadState, ReadStats, SampleBarcode, SampleReads,
    UnknownIndex,
};
use crate::stats::qc::finding::{QcFinding, QcStatus, Verdict};

const GUIDE_COUNT: usize = 1000;
const SAMPLE_NAMES: [&str; 3] = ["a", "b", "c"];
const LISTED_BARCODES: [&str; 3] = ["AACCGTGA+TTGACCAG", "CAGTTCGA+GGATACTC", "TGCAATCC+ACTGGTCA"];
static PASSED: Verdict = Verdict { status: QcStatus::Good, finding: QcFinding::Passed };

fn parse_barcode(text: &str) -> Barcode {
    let mut parts = text.split('+').map(str::to_owned);
    Barcode { index: parts.next().unwrap(), index2: parts.next() }
}

fn list_barcodes() -> Vec<SampleBarcode> {
    let build_entry =
        |(name, text): (&str, _)| SampleBarcode { sample_name: name.into(), barcode: parse_barcode(text) };
    SAMPLE_NAMES.into_iter().zip(LISTED_BARCODES).map(build_entry).collect()
}

/// Returns samples with `depths`, 80% of whose reads map. A sample with depth 0 has no file.
fn build_reads(depths: [u64; 3], state: ReadState) -> Vec<SampleReads> {
    let build_sample = |(name, depth): (&str, u64)| {
        let exact = depth * GUIDE_COUNT as u64;
        let mapping_counts = MappingCounts { exact, no_guide: exact / 4, ..MappingCounts::default() };
        let file = ReadFile {
            path: format!("{name}.fastq"),
            state,
            size_bytes: 1,
            read_count: mapping_counts.count_total(),
            counts_checksum: Fingerprint::default(),
            layouts: Vec::new(),
            setting_conflict: None,
            skip_reason: None,
        };
        let stats = ReadStats { mapping_counts, ..ReadStats::default() };
        SampleReads { sample_name: name.to_owned(), state, files: Vec::from_iter((depth > 0).then_some(file)), stats }
    };
    SAMPLE_NAMES.into_iter().zip(depths).map(build_sample).collect()
}

fn build_input(reads: &[SampleReads]) -> RunQcInput<'_> {
    let samples = reads.iter().map(|reads| RunSample {
        name: &reads.sample_name,
        verdict: &PASSED,
        depth: reads.stats.mapping_counts.exact as f64 / GUIDE_COUNT as f64,
        read_count: reads.stats.mapping_counts.count_total() as f64,
        is_sorted_bin: false,
        is_kept: false,
    });
    RunQcInput {
        samples: samples.collect(),
        reads,
        pools: &[],
        runs: &[],
        unused_missing_names: Vec::new(),
        depth_basis: select_depth_basis(reads, &[], &[]),
        guide_count: GUIDE_COUNT,
        target_depth: 200.0,
    }
}

/// Returns a pool of `reads` in which `fraction` of all reads have `unknown_barcode`.
fn build_pool(reads: &[SampleReads], unknown_barcode: &str, fraction: f64) -> PoolReads {
    let assigned_count: u64 = reads.iter().map(|reads| reads.stats.mapping_counts.count_total()).sum();
    let read_count = (assigned_count as f64 * fraction / (1.0 - fraction)).round() as u64;
    PoolReads {
        name: "pool".to_owned(),
        undetermined_count: read_count,
        assigned_count: Some(assigned_count),
        has_open_file: false,
        barcodes: list_barcodes(),
        barcode_locations: Vec::new(),
        unknown_indexes: vec![UnknownIndex { barcode: parse_barcode(unknown_barcode), read_count }],
    }
}

#[test]
fn status_follows_depth_and_completion() {
    for (depths, expected_live, expected_complete) in [
        ([200, 300, 400], RunStatus::Go, RunStatus::Go),
        ([199, 300, 400], RunStatus::Pending, RunStatus::Warn),
        ([30, 30, 30], RunStatus::Pending, RunStatus::Warn),
        ([13, 300, 400], RunStatus::Pending, RunStatus::NoGo),
        ([0, 300, 400], RunStatus::Pending, RunStatus::NoGo),
        ([0, 0, 0], RunStatus::Pending, RunStatus::Pending),
    ] {
        for (state, expected) in [(ReadState::Quiet, expected_live), (ReadState::Complete, expected_complete)] {
            let verdict = build_input(&build_reads(depths, state)).compute_verdict();
            assert_eq!(verdict.status, expected, "{depths:?}, {state:?}: {verdict:?}");
            assert!(!(verdict.is_complete && verdict.status == RunStatus::Pending));
        }
    }
}

#[test]
fn missing_read_count_allows_for_unmapped_reads() {
    let verdict = build_input(&build_reads([300, 120, 40], ReadState::Complete)).compute_verdict();
    let RunFinding::LowDepth { shortfalls, .. } = &verdict.reasons[0].finding else { panic!("{verdict:?}") };
    let missing_counts = shortfalls.iter().map(|entry| (entry.sample_name.as_str(), entry.missing_read_count));
    assert_eq!(Vec::from_iter(missing_counts), [("c", 200_000.0), ("b", 100_000.0)]);
    assert_matches!(verdict.reasons[1].finding, RunFinding::Imbalance { depth_ratio: 7.5, .. });
}

#[test]
fn imbalance_above_the_target_needs_no_action() {
    let verdict = build_input(&build_reads([8000, 250, 260], ReadState::Complete)).compute_verdict();
    assert_matches!(verdict.reasons[0].finding, RunFinding::Passed { sample_count: 3, min_depth: 250.0, .. });
    assert_matches!(verdict.reasons[1], RunReason { status: RunStatus::Go, finding: RunFinding::Imbalance { .. } });
}

#[test]
fn shallow_bin_fails_the_run_only_if_every_bin_is_shallow() {
    for (depths, expected) in [([5, 300, 300], RunStatus::Warn), ([13, 13, 13], RunStatus::NoGo)] {
        let reads = build_reads(depths, ReadState::Complete);
        let mut input = build_input(&reads);
        for sample in &mut input.samples {
            sample.is_sorted_bin = true;
        }
        assert_eq!(input.compute_verdict().status, expected);
    }
}

#[test]
fn failed_sample_is_a_warning_once_it_is_kept() {
    let reads = build_reads([300; 3], ReadState::Growing);
    let failure = Verdict::new(QcStatus::Failure, QcFinding::BaselineContamination { selection_ratio: 0.2 });
    let mut input = build_input(&reads);
    input.samples[1].verdict = &failure;
    assert_eq!(input.compute_verdict().status, RunStatus::NoGo);
    input.samples[1].is_kept = true;
    assert_eq!(input.compute_verdict().status, RunStatus::Warn);
}

#[test]
fn undetermined_reads_are_assessed_by_fraction_origin_and_depth() {
    const UNLISTED: &str = "CTCTCTAT+ATATGAGA";
    const PHIX: &str = "GGGGGGGG+AGATCTCG";
    for (depth, barcode, fraction, expected) in [
        (300, UNLISTED, 0.1, RunStatus::Go),
        (300, UNLISTED, 0.33, RunStatus::Warn),
        (300, PHIX, 0.33, RunStatus::Go),
        (300, PHIX, 0.6, RunStatus::Warn),
        (300, UNLISTED, 0.6, RunStatus::Warn),
        (100, UNLISTED, 0.6, RunStatus::NoGo),
        (300, "AACCGTGA+GGATACTC", 0.005, RunStatus::Go),
        (300, "AACCGTGA+GGATACTC", 0.1, RunStatus::Warn),
    ] {
        let reads = build_reads([depth; 3], ReadState::Complete);
        let pools = [build_pool(&reads, barcode, fraction)];
        let verdict = RunQcInput { pools: &pools, ..build_input(&reads) }.compute_verdict();
        assert_eq!(verdict.status, expected, "{depth}, {barcode}, {fraction}: {verdict:?}");
    }
}

#[test]
fn pool_of_another_program_is_assessed_once_all_files_are_complete() {
    for (state, expected) in [(ReadState::Growing, RunStatus::Go), (ReadState::Complete, RunStatus::Warn)] {
        let reads = build_reads([300; 3], state);
        let pools = [PoolReads { assigned_count: None, ..build_pool(&reads, "CTCTCTAT", 0.25) }];
        let verdict = RunQcInput { pools: &pools, ..build_input(&reads) }.compute_verdict();
        assert_eq!(verdict.status, expected);
        if state == ReadState::Complete {
            assert_matches!(verdict.reasons[0].finding, RunFinding::Undetermined { read_fraction: 0.25, .. });
        }
    }
}

#[test]
fn run_is_open_until_its_undetermined_reads_are_counted() {
    let pools = [PoolReads { has_open_file: true, ..PoolReads::default() }];
    assert_eq!(select_depth_basis(&build_reads([300; 3], ReadState::Complete), &pools, &[]), DepthBasis::Partial);
}

#[test]
fn unknown_index_is_traced_to_a_listed_barcode() {
    use Orientation::{AsListed, Complemented, ReverseComplemented, Reversed};
    let build_transformed = |is_swapped, orientations| IndexOrigin::Transformed {
        sample_name: "a".to_owned(),
        transform: IndexTransform { is_swapped, orientations },
    };
    for (sequenced, expected) in [
        ("AACCGTGA+CTGGTCAA", build_transformed(false, (AsListed, Some(ReverseComplemented)))),
        ("TCACGGTTAT+TTGACCAGGT", build_transformed(false, (ReverseComplemented, Some(AsListed)))),
        ("AGTGCCAA", build_transformed(false, (Reversed, None))),
        ("TTGGCACT", build_transformed(false, (Complemented, None))),
        ("TTGACCAG+AACCGTGA", build_transformed(true, (AsListed, Some(AsListed)))),
        ("TTGACCAG+TCACGGTT", build_transformed(true, (ReverseComplemented, Some(AsListed)))),
        ("AACGCTGA+TTGACCAG", IndexOrigin::Mistyped { sample_name: "a".to_owned(), mismatch_count: 2 }),
        ("CAGTTCGA+GGATACAA", IndexOrigin::Unlisted),
        ("CAGTTCGA+ACTGGTCA", IndexOrigin::Recombined { sample_names: ["b", "c"].map(str::to_owned) }),
    ] {
        let origin = classify_index(&parse_barcode(sequenced), &list_barcodes(), |name| name == "a");
        assert_eq!(origin, expected, "{sequenced}");
    }
}
