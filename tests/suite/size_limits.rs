//! Compressed files that expand to gigabytes are refused under a memory limit.

use std::io::{Cursor, Write};

use guidewatch::internal::simulate::ScreenKind;

use crate::support::{TestProject, build_small_spec, compress_gzip};

const FASTQ_RECORD: &str = "@read\nACGTACGTACGTACGTACGT\n+\nIIIIIIIIIIIIIIIIIIII\n";
const COUNT_COMMAND: &str = "count -l library.tsv --fastq reads.fastq.gz";

/// Returns gzip data that holds `prefix`, followed by `pattern` repeated to at least `mebibyte_count` MiB.
fn build_repetitive_gzip(prefix: &str, pattern: &str, mebibyte_count: usize) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(pattern.repeat((8_usize << 20).div_ceil(pattern.len())).as_bytes()).unwrap();
    [compress_gzip(prefix), encoder.finish().unwrap().repeat(mebibyte_count.div_ceil(8))].concat()
}

fn create_library_project() -> TestProject {
    let project = TestProject::new();
    project
        .write_file("library.tsv", "guide\tsequence\tgene\ng1\tACGTACGTACGTACGTACGT\tA\ng2\tTTGGCCAATTGGCCAATTGG\tB\n");
    project
}

/// Returns the exit code and standard error.
fn run_with_memory_limit(project: &TestProject, command: &str) -> (Option<i32>, String) {
    let output = project.run_after_shell_setup("ulimit -v 1000000", &format!("{command} --threads 2"));
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[track_caller]
fn assert_refused(project: &TestProject, command: &str, file_name: &str, expected_message: &str) {
    let (exit_code, stderr) = run_with_memory_limit(project, command);
    let has_message = stderr.lines().any(|line| line.contains(file_name) && line.contains(expected_message));
    assert!(exit_code == Some(1) && has_message, "{file_name}: exit code {exit_code:?}: {stderr}");
}

#[test]
fn unbounded_fastq_lines_are_refused() {
    let project = create_library_project();
    for (prefix, pattern, expected_message) in [
        ("", "\n", "line 1: consecutive blank lines exceed the limit of 1 MiB"),
        (FASTQ_RECORD, "\r\n", "line 5: consecutive blank lines"),
        (&FASTQ_RECORD.repeat(100_000), "\n", "line 400001: consecutive blank lines"),
        ("", " \n", "line 1: consecutive blank lines"),
        ("", "x\n", "line 1: a record does not start with `@`"),
        ("@", "x", "line 1: the line exceeds the limit of 16 MiB"),
        ("@read\n", "A", "line 2: the line exceeds the limit of 16 MiB"),
        (FASTQ_RECORD.trim_end(), "I", "line 4: the line exceeds the limit of 16 MiB"),
    ] {
        project.write_file("reads.fastq.gz", build_repetitive_gzip(prefix, pattern, 3072));
        for command in [COUNT_COMMAND, "run"] {
            assert_refused(&project, command, "reads.fastq.gz", expected_message);
        }
    }
}

#[test]
fn highly_compressed_fastq_within_the_limits_is_counted() {
    let project = create_library_project();
    // Each record occupies 512 KiB, so layout inference cannot buffer its usual number of reads.
    let padded_record = FASTQ_RECORD.replace("read", &"x".repeat((512 << 10) - FASTQ_RECORD.len() + 4));
    project.write_file("reads.fastq.gz", build_repetitive_gzip("", &padded_record, 1024));
    let (exit_code, stderr) = run_with_memory_limit(&project, &format!("{COUNT_COMMAND} --sample-label a -n out"));
    assert_eq!(exit_code, Some(0), "{stderr}");
    assert_eq!(project.read_table("out.count.txt")[0].get_number("a"), 2048.0);
}

#[test]
fn every_kind_of_table_is_limited() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Tiling));
    let blank_lines = build_repetitive_gzip("", "\n", 3072);
    let names = "counts.tsv bins.tsv library.tsv samples.tsv design.tsv exclusions.tsv elements.bed guidewatch.toml";
    for name in names.split(' ') {
        let original_content = std::fs::read(project.get_path(name));
        project.write_file(name, &blank_lines);
        assert_refused(&project, "run", name, "past the limit of 100 times");
        match original_content {
            Ok(content) => project.write_file(name, content),
            Err(_) => project.remove_file(name),
        }
    }
    for (pattern, expected_message) in [("\n", "20,000,000 lines"), ("x", "1,048,576 bytes")] {
        project.write_file("elements.bed", build_repetitive_gzip("", pattern, 64));
        assert_refused(&project, "run", "elements.bed", expected_message);
    }
    std::fs::File::create(project.get_path("elements.bed")).unwrap().set_len(3 << 30).unwrap();
    assert_refused(&project, "run", "elements.bed", "2 GiB");
}

#[test]
fn workbook_expansion_is_limited() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.remove_file("counts.tsv");

    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("xl/sharedStrings.xml", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(&vec![b' '; 130 << 20]).unwrap();
    project.write_file("counts.xlsx", archive.finish().unwrap().into_inner());
    assert_refused(&project, "run", "counts.xlsx", "past the limit of 100 times");

    let mut workbook = rust_xlsxwriter::Workbook::new();
    let (sheet, shared_string) = (workbook.add_worksheet(), "x".repeat(32_000));
    for row_index in 0..5000 {
        sheet.write_string(row_index, 0, &shared_string).unwrap();
    }
    workbook.save(project.get_path("counts.xlsx")).unwrap();
    assert_refused(&project, "run", "counts.xlsx", "past the limit of 100 times");
}
