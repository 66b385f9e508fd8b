//! Counting: layouts, file formats, growth and the cache.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use guidewatch::internal::engine::{BatchRunner, CountMode, LiveOptions};
use guidewatch::internal::model::settings::ReadSettings;
use guidewatch::internal::model::{Diagnostics, Guides, MappingCounts, ReadState, ReadUnit, StringArena};
use guidewatch::internal::reads::{
    Completion, CountCache, CountConfig, CountResult, GuideIndex, ReadCounter, reverse_complement,
};
use guidewatch::internal::simulate::{ScreenKind, SimulatedScreen, fastq};
use proptest::prelude::*;

use crate::support::{EngineHarness, TestProject, build_proptest_config, build_small_spec, compress_gzip};

const GUIDE_COUNT: usize = 50;

pub fn build_library() -> StringArena {
    fastq::generate_sequences(GUIDE_COUNT, 1)
}

fn build_amplicon(guide: &str, stagger: usize) -> String {
    format!("{}GAAACACCG{guide}GTTTTAGAGCTA", &"TCAGTCCA"[..stagger % 8])
}

/// Returns `read_count` reads that cycle through the guides and through seven stagger lengths.
pub fn build_amplicons(read_count: usize) -> Vec<String> {
    let library = build_library();
    (0..read_count).map(|index| build_amplicon(&library[index % GUIDE_COUNT], index % 7)).collect()
}

pub fn format_records(run_name: &str, reads: &[String]) -> String {
    reads
        .iter()
        .enumerate()
        .map(|(index, bases)| format!("@{run_name}:{index} x\n{bases}\n+\n{}\n", "@".repeat(bases.len())))
        .collect::<Vec<_>>()
        .concat()
}

pub fn create_library_project(sequences: impl Iterator<Item = impl AsRef<str>>) -> TestProject {
    let project = TestProject::new();
    let rows: String = sequences
        .enumerate()
        .map(|(index, bases)| format!("g{index}\t{}\tgene{}\n", bases.as_ref(), index / 5))
        .collect::<Vec<_>>()
        .concat();
    project.write_file("library.tsv", format!("guide\tsequence\tgene\n{rows}"));
    project
}

/// Returns each sample's name, guide counts and mapping counts.
#[track_caller]
pub fn count_project(project: &TestProject) -> Vec<(String, Vec<f64>, MappingCounts)> {
    let inputs = project.compute_analysis().inputs.clone();
    inputs
        .project
        .samples
        .iter()
        .zip(&inputs.reads)
        .map(|(sample, reads)| (sample.name.clone(), sample.counts.to_vec(), reads.stats.mapping_counts))
        .collect()
}

#[test]
fn infers_strand_mate_and_compression() {
    let (project, reads) = (create_library_project(build_library().iter()), build_amplicons(1000));
    let (reversed, guideless): (Vec<_>, _) =
        (reads.iter().map(|read| reverse_complement(read)).collect(), vec!["ACGT".repeat(12); 1000]);
    let interleave_reads = |a: &[String], b: &[String]| {
        (0..1000).map(|index| if index % 3 == 0 { a[index].clone() } else { b[index].clone() }).collect::<Vec<_>>()
    };
    let members: Vec<u8> = format_records("m", &reads)
        .as_bytes()
        .chunks(5000)
        .flat_map(|part| [compress_gzip(part), compress_gzip("")].concat())
        .collect();
    project.write_file("members.fq.gz", members);
    project.write_file("windows.fastq", format_records("w", &reads).to_lowercase().replace('\n', "\r\n").trim_end());
    project.write_file("reverse.fq", format_records("r", &reversed));
    for (sample, first, second) in [
        ("second", &guideless, &reversed),
        ("both", &reads, &reversed),
        ("either", &interleave_reads(&reads, &guideless), &interleave_reads(&guideless, &reads)),
    ] {
        project.write_file(&format!("{sample}_S1_L001_R1_001.fastq.gz"), compress_gzip(format_records(sample, first)));
        project.write_file(&format!("{sample}_S1_L001_R2_001.fastq.gz"), compress_gzip(format_records(sample, second)));
    }
    let long_reads: Vec<_> = interleave_reads(&reads, &reversed)
        .iter()
        .enumerate()
        .map(|(index, bases)| "ACTTG".repeat(60)[..index * 7 % 300].to_owned() + bases)
        .collect();
    project.write_file("fastq_pass/barcode01/a_0.fastq.gz", compress_gzip(format_records("n0", &long_reads[..500])));
    project.write_file("fastq_pass/barcode01/a_1.fastq.gz", compress_gzip(format_records("n1", &long_reads[500..])));
    for ignored_path in [
        "fastq_fail/barcode01/a_0.fastq",
        ".reverse.fq.Ab12Cd",
        "Undetermined_S0_L001_R1_001.fastq",
        "both_S1_L001_I1_001.fastq",
    ] {
        project.write_file(ignored_path, format_records("x", &reads));
    }
    let samples = count_project(&project);
    assert_eq!(samples.len(), 7);
    for (name, counts, mapping_counts) in samples {
        assert_eq!((counts, mapping_counts.count_total()), (vec![20.0; GUIDE_COUNT], 1000), "{name}");
    }
}

#[test]
fn classifies_each_match_outcome() {
    let mut sequences: Vec<String> = build_library().iter().map(str::to_owned).collect();
    let build_variant = |prefix: &str| format!("{prefix}{}", &"ACGTTGCAAGCTTCGATCCA"[prefix.len()..]);
    sequences.extend([
        build_variant("AA"),
        build_variant("CC"),
        sequences[0].clone(),
        sequences[1][3..].to_owned(),
        sequences[2][..17].to_owned(),
    ]);
    let project = create_library_project(sequences.iter());
    let special_guides = [
        build_variant("AC"),
        build_variant("AN"),
        build_variant("AA"),
        "T".repeat(20),
        sequences[53].clone(),
        sequences[54].clone(),
    ];
    let mut reads = build_amplicons(500);
    reads.extend(special_guides.iter().map(|guide| build_amplicon(guide, 2)).chain([
        build_amplicon(&sequences[9], 7),
        "GAAACACCGACGT".to_owned(),
        "CT".repeat(25),
    ]));
    project.write_file("a.fq", format_records("a", &reads));
    let (_, counts, mapping_counts) = count_project(&project).remove(0);
    assert_eq!(
        mapping_counts,
        MappingCounts {
            exact: 504,
            one_mismatch: 1,
            one_indel: 0,
            ambiguous: 1,
            too_short: 1,
            unknown_guide: 1,
            no_guide: 1,
            recombined: 0
        }
    );
    assert_eq!(
        [&counts[..3], &counts[9..10], &counts[50..]].concat(),
        [10.0, 10.0, 10.0, 11.0, 2.0, 0.0, 10.0, 1.0, 1.0]
    );
    assert!(project.run_command("run").contains("g0 (gene0) = g52 (gene10)"));
}

#[test]
fn numbered_replicates_stay_separate_and_duplicate_files_count_once() {
    let (project, reads) = (create_library_project(build_library().iter()), build_amplicons(1000));
    project.write_file("rep_1.fq", format_records("one", &reads));
    project.write_file("rep_2.fq", format_records("two", &reads));
    let lanes = [format_records("lane1", &reads[..500]), format_records("lane2", &reads[500..])];
    project.write_file("s_S1_L001_R1_001.fastq", &lanes[0]);
    project.write_file("s_S1_L002_R1_001.fastq", &lanes[1]);
    project.write_file("merged/s_S1_R1_001.fastq.gz", compress_gzip(lanes.concat()));
    let mut totals: Vec<_> = count_project(&project)
        .into_iter()
        .map(|(name, _, mapping_counts)| (name, mapping_counts.count_mapped()))
        .collect();
    totals.sort();
    assert_eq!(totals, [("rep_1".to_owned(), 1000), ("rep_2".to_owned(), 1000), ("s".to_owned(), 1000)]);
    assert!(
        project
            .run_command("run")
            .contains("s_S1_L002_R1_001.fastq: its reads are also in `merged/s_S1_R1_001.fastq.gz`")
    );
}

fn create_counter(project: &TestProject, cache: &CountCache) -> ReadCounter {
    create_file_counter(project, cache, "a.fq")
}

pub fn create_file_counter(project: &TestProject, cache: &CountCache, path: &str) -> ReadCounter {
    let guides = Guides { ids: build_library(), sequences: Some(build_library()), ..Guides::default() };
    let index = Arc::new(GuideIndex::new(&guides, "", &mut Diagnostics::default()).unwrap());
    let mut counter = ReadCounter::new(&project.root, CountConfig::new(index, ReadSettings::default()), cache.clone());
    counter.set_files(
        vec![ReadUnit { sample_name: "a".into(), first_path: path.into(), ..ReadUnit::default() }],
        Completion::AllFiles,
    );
    counter
}

pub fn count_available_bytes(counter: &mut ReadCounter) -> CountResult {
    counter.refresh_metadata(true);
    counter.count_files(Duration::from_millis(1), |_| true, |_| ControlFlow::Continue(()));
    counter.build_result(&[])
}

/// Returns the first offset from `start` at which a record ends or a gzip member starts.
fn find_boundary(bytes: &[u8], start: usize) -> Option<usize> {
    let is_boundary = |suffix: &[u8]| suffix.starts_with(b"\n@a:") || suffix.starts_with(&[0x1f, 0x8b, 8, 0]);
    (start..bytes.len()).find(|&offset| is_boundary(&bytes[offset..]))
}

proptest! {
    #![proptest_config(build_proptest_config(24))]

    #[test]
    fn counts_do_not_depend_on_write_boundaries_or_restarts(
        mut writes in prop::collection::vec((0.0..1.0_f64, any::<bool>(), any::<bool>()), 1..8),
        member_size in prop::option::of(prop::sample::select(vec![60_000, usize::MAX])),
        read_count in prop::sample::select(vec![300, 14_000]),
    ) {
        // The later reads have another layout, which timing-dependent inference would pick up.
        let mut reads = build_amplicons(read_count);
        for read in reads[read_count * 2 / 3..].iter_mut().step_by(2) {
            *read = reverse_complement(read);
        }
        let text = format_records("a", &reads).into_bytes();
        let bytes = member_size.map_or(text.clone(), |size| text.chunks(size).flat_map(compress_gzip).collect());
        let project = TestProject::new();
        let cache = CountCache::new(project.get_path("cache"));
        let mut file = std::fs::File::create(project.get_path("a.fq")).unwrap();
        let (mut counter, mut written_bytes) = (create_counter(&project, &cache), 0);
        writes.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (end_fraction, should_restart, ends_at_boundary) in writes.into_iter().chain([(1.0, false, false)]) {
            let end = (end_fraction * bytes.len() as f64) as usize;
            let end = find_boundary(&bytes, end).filter(|_| ends_at_boundary).unwrap_or(end).max(written_bytes);
            file.write_all(&bytes[written_bytes..end]).unwrap();
            written_bytes = end;
            count_available_bytes(&mut counter);
            if should_restart {
                counter = create_counter(&project, &cache);
            }
        }
        let actual = count_available_bytes(&mut counter);
        let expected = count_available_bytes(&mut create_counter(&project, &CountCache::default()));
        prop_assert_eq!(expected.reads[0].stats.mapping_counts.count_total(), read_count as u64);
        prop_assert_eq!(&actual.samples[0].counts, &expected.samples[0].counts);
        prop_assert_eq!(actual.reads, expected.reads);
    }
}

#[test]
fn damaged_files_report_their_code_and_line_after_a_cached_prefix() {
    // The layout is provisional with 100 reads, and final with 6000.
    for read_count in [100, 6000] {
        let text = format_records("a", &build_amplicons(read_count));
        let next_line = 4 * read_count as u64 + 1;
        let mut corrupt_member = compress_gzip("@a\nAC\n+\nII\n");
        *corrupt_member.last_mut().unwrap() ^= 1;
        for (suffix, expected_code, expected_line) in [
            (compress_gzip(">a\n"), "fastq::missing_header", Some(next_line)),
            (compress_gzip("@a\nAC\nGT\n"), "fastq::missing_separator", Some(next_line + 2)),
            (compress_gzip("@a\nAC"), "fastq::truncated", Some(next_line)),
            (compress_gzip("@a\rAC\r+\rII\r"), "fastq::bare_carriage_return", Some(next_line)),
            (corrupt_member, "fastq::corrupt_gzip", None),
        ] {
            let project = TestProject::new();
            let cache = CountCache::new(project.get_path("cache"));
            project.write_file("a.fq", compress_gzip(&text));
            count_available_bytes(&mut create_counter(&project, &cache));
            project.write_file("a.fq", [compress_gzip(&text), suffix].concat());
            let result = count_available_bytes(&mut create_counter(&project, &cache));
            let error = result.diagnostics.iter().next().unwrap();
            assert_eq!((&*error.code, error.file.as_deref(), error.line), (expected_code, Some("a.fq"), expected_line));
            assert_eq!(result.reads[0].state, ReadState::Damaged);
        }
    }
}

#[test]
fn preview_of_a_file_with_a_provisional_layout_reports_no_truncation() {
    // More reads than the preview counts, but too few bases and matches for a final layout.
    let project = create_library_project(build_library().iter());
    project.write_file("a.fq", format_records("a", &vec!["ACGT".repeat(6); 12_000]));
    let inputs = BatchRunner::new(&project.get_project_paths(), CountMode::Preview).count_reads(|_, _| {}).unwrap();
    assert_eq!((inputs.reads[0].state, inputs.reads[0].files[0].read_count), (ReadState::Complete, 10_000));
}

#[test]
fn restart_uses_the_cache_unless_it_is_damaged_or_outdated() {
    let project = create_library_project(build_library().iter());
    project.write_file("a.fq", format_records("a", &build_amplicons(1000)));
    let cache = CountCache::new(project.get_path("cache"));
    let needs_reading = || {
        let mut counter = create_counter(&project, &cache);
        counter.refresh_metadata(true);
        let has_pending_work = counter.has_pending_work();
        assert_eq!(count_available_bytes(&mut counter).samples[0].total_count, 1000.0);
        has_pending_work
    };
    assert!(needs_reading() && !needs_reading());
    for entry in project.get_path("cache").read_dir().unwrap() {
        std::fs::write(entry.unwrap().path(), "damaged").unwrap();
    }
    assert!(needs_reading() && !needs_reading());

    assert_eq!(count_project(&project)[0].2.count_mapped(), 1000);
    project.edit_table("library.tsv", |rows| rows[1][1] = "A".repeat(20));
    assert_eq!(count_project(&project)[0].2.count_mapped(), 980);
}

#[test]
fn live_counts_track_appends_replacement_and_removal() {
    let (project, text) = (create_library_project(build_library().iter()), format_records("a", &build_amplicons(1000)));
    project.write_file("samples.tsv", "sample\na\n");
    let mut engine = EngineHarness::start_engine(&project, LiveOptions::default());
    let mut wait_for_reads = |expected_total: u64, expected_states: &[ReadState]| {
        engine.wait_for_snapshot(|snapshot| {
            snapshot.inputs.as_ref().is_some_and(|inputs| {
                inputs.reads[0].stats.mapping_counts.count_total() == expected_total
                    && expected_states.contains(&inputs.reads[0].state)
            })
        })
    };
    let incomplete_states = [ReadState::Growing, ReadState::Quiet];
    wait_for_reads(0, &[ReadState::Waiting]);
    let split_offset = text.find("@a:400").unwrap() + 20;
    project.write_file("a.fq", &text[..split_offset]);
    assert!(wait_for_reads(400, &incomplete_states).is_provisional());
    std::fs::File::options()
        .append(true)
        .open(project.get_path("a.fq"))
        .unwrap()
        .write_all(&text.as_bytes()[split_offset..])
        .unwrap();
    wait_for_reads(1000, &incomplete_states);
    project.write_file("a.fq", format_records("b", &build_amplicons(1100)));
    wait_for_reads(1100, &incomplete_states);
    project.write_file("Logs/FastqComplete.txt", "");
    wait_for_reads(1100, &[ReadState::Complete]);
    project.remove_file("a.fq");
    wait_for_reads(0, &[ReadState::Waiting]);
}

#[test]
fn simulated_reads_map_to_their_guides() {
    let screen = SimulatedScreen::new(build_small_spec(ScreenKind::Growth));
    for ((_, counts, _), simulated) in
        count_project(&TestProject::from_screen(&screen, true)).iter().zip(&screen.samples)
    {
        assert!(
            counts.iter().sum::<f64>() > 0.99 * simulated.total_count
                && counts.iter().zip(simulated.counts.iter()).all(|(count, simulated_count)| count <= simulated_count)
        );
    }
}

#[test]
fn count_command_writes_mageck_files_and_rejects_unsupported_input() {
    let (project, reads) = (create_library_project(build_library().iter()), build_amplicons(700));
    project.write_file("a.fq", format_records("a", &reads));
    project.write_file("b.fq", format_records("b", &[&reads[..], &[build_amplicon(&"T".repeat(20), 0)]].concat()));
    project
        .run_command("count -l library.tsv --fastq a.fq,b.fq a.fq --sample-label both,one -n out --unmapped-to-file");
    assert_eq!(
        project.read_file("out.count.txt").lines().take(2).collect::<Vec<_>>(),
        ["sgRNA\tGene\tboth\tone", "g0\tgene0\t28\t14"]
    );
    assert!(
        project
            .read_table("out.count_normalized.txt")
            .iter()
            .all(|row| (row.get_number("both") - row.get_number("one")).abs() < 1e-4)
    );
    assert!((project.read_table("out.countsummary.txt")[0].get_number("Percentage") - 1400.0 / 1401.0).abs() < 1e-6);
    assert!(
        project.read_file("out.unmapped.txt").ends_with("TTTT\t1\n")
            && project.read_file("out.log").contains("offsets 9-15")
    );
    assert!(project.run_command("count -l library.tsv --fastq a.fq --trim-5 9,10 -n out").contains("200 mapped"));
    assert!(project.run_command("count -l library.tsv --fastq a.fq --reverse-complement -n out").contains(" 0 mapped"));
    project.assert_command_fails("count -l library.tsv --fastq a.fq --umi auto", 2, &["UMIs"]);
    project.assert_command_fails("count -l library.tsv --fastq absent.fq", 1, &["absent.fq"]);
    let compressed = compress_gzip(format_records("a", &reads));
    project.write_file("cut.fq.gz", &compressed[..compressed.len() - 3]);
    project.assert_command_fails("count -l library.tsv --fastq cut.fq.gz", 1, &["cut.fq.gz", "the file is truncated"]);
    project.write_file("fasta.fq", ">a\nACGT\n");
    project.assert_command_fails("count -l library.tsv --fastq fasta.fq", 1, &["fasta.fq, line 1"]);
}
