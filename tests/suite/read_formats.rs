//! Read files: vendors' names, compression formats, SAM and BAM.

use std::fmt::Write as _;
use std::io::Write;

use guidewatch::internal::model::ReadState;
use guidewatch::internal::reads::{CountCache, CountResult, reverse_complement};
use noodles_sam::alignment::io::Write as _;
use proptest::prelude::*;

use crate::reads::{
    build_amplicons, build_library, count_available_bytes, count_project, create_file_counter, create_library_project,
    format_records,
};
use crate::support::{TestProject, build_proptest_config, compress_gzip};

const SAM_HEADER: &str = "@HD\tVN:1.6\n@SQ\tSN:vector\tLN:1000\n@SQ\tSN:other\tLN:1000\n";

fn compress_zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

fn compress_bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// A record with the flag 0x10 stores the reverse complement of `bases`.
fn format_sam_record(name: &str, flags: u16, bases: &str, tags: &str) -> String {
    let bases = if flags & 0x10 == 0 { bases.to_owned() } else { reverse_complement(bases) };
    format!("{name}\t{flags}\tvector\t1\t60\t{}M\t*\t0\t0\t{bases}\t{}{tags}\n", bases.len(), "F".repeat(bases.len()))
}

/// Returns the uncompressed BAM form of `sam_text`.
fn encode_bam(sam_text: &str) -> Vec<u8> {
    let mut reader = noodles_sam::io::Reader::new(sam_text.as_bytes());
    let (header, mut writer) = (reader.read_header().unwrap(), noodles_bam::io::Writer::from(Vec::new()));
    writer.write_header(&header).unwrap();
    for record in reader.record_bufs(&header) {
        writer.write_alignment_record(&header, &record.unwrap()).unwrap();
    }
    writer.into_inner()
}

fn compress_bam(sam_text: &str) -> Vec<u8> {
    encode_bam(sam_text).chunks(5000).chain([&[][..]]).flat_map(compress_gzip).collect()
}

/// Returns `template_count` templates with one guide each, among records that repeat them.
fn build_sam_text(template_count: usize) -> String {
    let (mut text, mut distant_mates, guideless) = (SAM_HEADER.to_owned(), String::new(), "ACGT".repeat(10));
    for (index, bases) in build_amplicons(template_count).iter().enumerate() {
        let format_record = |flags, bases: &str| format_sam_record(&format!("a:{index}"), flags, bases, "");
        let records = match index % 9 {
            0 => [format_record(0x41, &guideless), format_record(0x91, bases)].concat(),
            1 => [format_record(0x81, &guideless), format_record(0x51, bases)].concat(),
            2 => {
                distant_mates += &format_record(0x91, &reverse_complement(bases));
                format_record(0x41, bases)
            }
            3 => format_record(0x49, bases),
            4 => [0x100, 0x10, 0x800].map(|flags| format_record(flags, bases)).concat(),
            5 => format_record(0x404, bases) + &format_sam_record("filtered", 0x204, bases, ""),
            6 => format_sam_record("simplex", 4, bases, "\tdx:i:-1") + &format_record(4, bases),
            _ => format_record(0, bases),
        };
        text += &records;
    }
    text + &distant_mates
}

fn list_mapped_counts(project: &TestProject) -> Vec<String> {
    count_project(project).iter().map(|(name, _, counts)| format!("{name} {}", counts.count_mapped())).collect()
}

fn count_file(project: &TestProject, path: &str) -> CountResult {
    count_available_bytes(&mut create_file_counter(project, &CountCache::default(), path))
}

#[test]
fn lanes_and_batches_join_and_unassigned_reads_are_a_pool() {
    let (project, reads) = (create_library_project(build_library().iter()), build_amplicons(100));
    for path in [
        "L01/V350012345_L01_41_1.fq",
        "L02/V350012345_L02_41_1.fq",
        "L01/V350012345_L01_undecoded_1.fq",
        "L02/V350012345_L02_undecoded_1.fq",
        "one/fastq_pass/PBC012345_pass_2abce119_646d7417_1.fastq",
        "one/fastq_pass/PBC012345_pass_2abce119_646d7417_2.fastq",
        "one/PBC012345_fail_2abce119_646d7417_2.fastq",
        "rep1/low.fq",
        "rep2/low.fq",
        "two/fastq_pass/unclassified/x_0.fastq",
    ] {
        project.write_file(path, format_records(path, &reads));
    }
    for (label, reads) in [("R1", vec!["ACGT".repeat(9); 100]), ("R2", vec!["ACGT".to_owned(); 100]), ("R3", reads)] {
        project.write_file(&format!("umi_S1_L001_{label}_001.fq"), format_records("umi", &reads));
        let text = format_records("u", &reads).replacen(" x", " 1:N:0:GGGG+ACGT", 70).replace(" x", " 1:N:0:ACNT+TTTT");
        project.write_file(&format!("Undetermined_S0_L001_{label}_001.fq"), text);
    }
    project.write_file("Unassigned_R1.fastq.ora", "not readable");
    let expected = ["V350012345_41 200", "PBC012345 200", "rep1_low 100", "rep2_low 100", "umi 100"];
    assert_eq!(list_mapped_counts(&project), expected);

    let pools = project.compute_analysis().inputs.pools.clone();
    let totals = Vec::from_iter(pools.iter().map(|pool| (pool.name.as_str(), pool.undetermined_count)));
    assert_eq!(
        totals,
        [("V350012345_undecoded", 200), ("Unassigned", 0), ("Undetermined", 100), ("unclassified", 100)]
    );
    let indexes = pools[2].unknown_indexes.iter().map(|index| format!("{} {}", index.barcode, index.read_count));
    assert_eq!(Vec::from_iter(indexes), ["GGGG+ACGT 70", "ACNT+TTTT 30"]);
}

#[test]
fn repeated_conversions_and_alignments_of_the_same_reads_count_once() {
    let project = create_library_project(build_library().iter());
    let text = format_records("a", &build_amplicons(450));
    for path in ["first/a_S1_L001_R1_001.fq", "second/a_S1_L001_R1_001.fq"] {
        project.write_file(path, &text);
    }
    project.write_file("aligned/a.sorted.bam", compress_bam(&build_sam_text(450)));
    project.write_file("run/fastq_pass/barcode01/x_0.fq", format_records("b", &build_amplicons(100)));
    project.write_file("run/bam_pass/barcode01/x_0.bam", compress_bam(&build_sam_text(100).replace("a:", "b:")));
    assert_eq!(list_mapped_counts(&project), ["first_a 450", "barcode01 100"]);
    let output = project.run_command("run");
    assert!(output.contains("second/a_S1_L001_R1_001.fq: its reads") && output.contains("a.sorted.bam: its reads"));
}

#[test]
fn unsupported_formats_are_refused_by_name_unless_converted() {
    let project = create_library_project(build_library().iter());
    project.write_file("a_S1_L001_R1_001.fastq", format_records("a", &build_amplicons(100)));
    project.write_file("a_S1_L001_R1_001.fastq.ora", "original");
    assert_eq!(list_mapped_counts(&project), ["a 100"]);
    for (path, name) in [("a_S1_L002_R1_001.fastq.ora", "ORA"), ("b.cram", "CRAM"), ("b.fq.xz", "xz")] {
        project.write_file(path, "content");
        project.assert_command_fails("run", 1, &[path, &format!("{name} files cannot be read")]);
        project.remove_file(path);
    }
}

#[test]
fn alignment_files_count_each_template_once_in_its_sequenced_orientation() {
    let (project, text) = (create_library_project(build_library().iter()), build_sam_text(900));
    project.write_file("a.bam", compress_bam(&text));
    project.write_file("a.sam", &text);
    project.write_file("windows.sam.gz", compress_gzip(text.replace('\n', "\r\n").trim_end()));
    for path in ["a.bam", "a.sam", "windows.sam.gz"] {
        let result = count_file(&project, path);
        assert_eq!(result.samples[0].counts[..], [18.0; 50], "{path}");
        let reads = &result.reads[0];
        assert_eq!((reads.state, reads.stats.mapping_counts.count_total()), (ReadState::Complete, 900), "{path}");
    }
    project.write_file("guidewatch.toml", "[reads]\nstrand = 'forward'\n");
    project.remove_file("a.sam");
    project.remove_file("windows.sam.gz");
    assert_eq!(list_mapped_counts(&project), ["a 900"]);
}

#[test]
fn barcode_names_divide_an_alignment_file_into_samples() {
    let project = create_library_project(build_library().iter());
    let build_bam = |name: &str, tags: &[&str]| {
        let mut text = SAM_HEADER.to_owned();
        for (index, bases) in build_amplicons(7000).iter().enumerate() {
            write!(text, "{}", format_sam_record(&format!("{name}{index}"), 4, bases, tags[index % tags.len()]))
                .unwrap();
        }
        compress_bam(&text)
    };
    let [first, second] = ["\tBC:Z:SQK-NBD114-24_barcode01", "\tBC:Z:SQK-NBD114-24_barcode02"];
    project.write_file("calls.bam", build_bam("a", &[second, first, first, "", "\tBC:Z:unclassified"]));
    project.write_file("day0.bam", build_bam("b", &[first]));
    project.write_file("illumina.bam", build_bam("c", &["\tBC:Z:ACGT-TTGA", "\tBC:Z:ACNT-TTGA"]));
    assert_eq!(list_mapped_counts(&project), ["barcode01 2800", "barcode02 1400", "day0 7000", "illumina 7000"]);
    let pool = project.compute_analysis().inputs.pools[0].clone();
    assert_eq!((pool.name.as_str(), pool.undetermined_count, pool.assigned_count), ("calls", 2800, Some(4200)));
    assert!(project.run_command("count -l library.tsv --fastq calls.bam -n out").contains("7,000 mapped"));
}

#[test]
fn malformed_files_report_their_cause() {
    let encode_fields = |values: &[u32]| {
        [&b"BAM\x01"[..], &Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()))].concat()
    };
    let text = format_records("a", &build_amplicons(100)).into_bytes();
    let corrupt_last_bytes = |mut bytes: Vec<u8>| {
        let length = bytes.len();
        bytes[length - 3] ^= 1;
        bytes
    };
    let (bam, zstd) = (encode_bam(&build_sam_text(20)), compress_zstd(&text));
    for (path, content, expected) in [
        ("a.bam", compress_gzip(&text), "BAM signature"),
        ("a.bam", encode_fields(&[u32::MAX]), "`l_text` is 4294967295"),
        ("a.bam", encode_fields(&[0, u32::MAX]), "`n_ref`"),
        ("a.bam", encode_fields(&[0, 1, 1 << 30]), "`l_name`"),
        ("a.bam", encode_fields(&[0, 0, 1 << 30]), "`block_size`"),
        ("a.bam", encode_fields(&[0, 0, 4, 0]), "record 1 is not"),
        ("a.bam", encode_fields(&[1000]), "truncated"),
        ("a.bam", compress_gzip(&bam[..bam.len() - 1]), "truncated"),
        ("a.sam", format!("{SAM_HEADER}a\t4\t*\n").into_bytes(), "line 4 is not"),
        ("a.sam", b"a\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\tFF\n".to_vec(), "4 bases, but 2 quality scores"),
        ("a.sam", b"a\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\tFF".to_vec(), "truncated"),
        ("a.sam", (build_sam_text(20).replace('\n', "\r") + "\n").into_bytes(), "line 1 is not"),
        ("a.fq.zst", zstd[..zstd.len() - 1].to_vec(), "truncated"),
        ("a.fq.zst", corrupt_last_bytes(zstd), "checksum mismatch"),
        ("a.fq.zst", vec![0x28, 0xb5, 0x2f, 0xfd, 0, 0xf8], "zstd data"),
        ("a.fq.bz2", corrupt_last_bytes(compress_bzip2(&text)), "bzip2 data"),
    ] {
        let project = TestProject::new();
        project.write_file(path, content);
        let result = count_file(&project, path);
        let messages = Vec::from_iter(result.diagnostics.iter().map(ToString::to_string));
        assert!(messages.len() == 1 && messages[0].contains(expected), "{expected}: {messages:?}");
    }
}

/// Returns a file with `read_count` reads that each have a guide.
fn build_file(path: &str, read_count: usize) -> Vec<u8> {
    let text = format_records("a", &build_amplicons(read_count)).into_bytes();
    let skippable_frame = [0x50, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 7, 7];
    match path {
        "a.fq.zst" => {
            text.chunks(200_000).flat_map(|part| [&skippable_frame[..], &compress_zstd(part)].concat()).collect()
        }
        "a.fq.bz2" => text.chunks(200_000).flat_map(compress_bzip2).collect(),
        "a.sam" => build_sam_text(read_count).into_bytes(),
        "raw.bam" => encode_bam(&build_sam_text(read_count)),
        _ => compress_bam(&build_sam_text(read_count)),
    }
}

const PATHS: &[&str] = &["a.fq.zst", "a.fq.bz2", "a.sam", "raw.bam", "a.bam"];

proptest! {
    #![proptest_config(build_proptest_config(15))]

    #[test]
    fn growing_files_count_every_read_once_across_restarts(
        path in prop::sample::select(PATHS),
        read_count in prop::sample::select(&[100, 6000]),
        mut writes in prop::collection::vec((0.0..1.0_f64, any::<bool>(), any::<bool>()), 1..5),
    ) {
        let (project, bytes) = (TestProject::new(), build_file(path, read_count));
        let cache = CountCache::new(project.get_path("cache"));
        let mut file = std::fs::File::create(project.get_path(path)).unwrap();
        let (mut counter, mut written_bytes) = (create_file_counter(&project, &cache, path), 0);
        writes.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (end_fraction, should_restart, ends_at_line) in writes.into_iter().chain([(1.0, false, false)]) {
            let end = (end_fraction * bytes.len() as f64) as usize;
            let line_end = bytes[end..].iter().position(|&byte| byte == b'\n').filter(|_| ends_at_line);
            let end = written_bytes.max(end + line_end.map_or(0, |index| index + 1));
            file.write_all(&bytes[written_bytes..end]).unwrap();
            written_bytes = end;
            count_available_bytes(&mut counter);
            if should_restart {
                counter = create_file_counter(&project, &cache, path);
            }
        }
        let result = count_available_bytes(&mut counter);
        prop_assert_eq!(&result.samples[0].counts[..], [read_count as f64 / 50.0; 50]);
        prop_assert_eq!(result.reads[0].stats.mapping_counts.count_total(), read_count as u64);
        prop_assert_eq!(result.reads[0].state, ReadState::Complete);
    }
}

proptest! {
    #![proptest_config(build_proptest_config(std::env::var("FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap())))]

    #[test]
    fn mutated_files_are_counted_or_reported(
        path in prop::sample::select(&PATHS[..4]),
        mutations in prop::collection::vec((0.0..1.0_f64, 0..3_usize, prop::collection::vec(any::<u8>(), 0..3)), 1..4),
    ) {
        let (project, mut bytes) = (TestProject::new(), build_file(path, 12));
        for (fraction, removed_count, inserted_bytes) in mutations {
            let start = (fraction * fraction * bytes.len() as f64) as usize;
            bytes.splice(start..bytes.len().min(start + removed_count), inserted_bytes);
        }
        project.write_file(path, bytes);
        let result = count_file(&project, path);
        let expected_state = if result.diagnostics.has_errors() { ReadState::Damaged } else { ReadState::Complete };
        prop_assert!(result.reads.iter().all(|reads| reads.state == expected_state));
    }
}
