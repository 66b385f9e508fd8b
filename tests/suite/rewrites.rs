//! A rewrite that preserves size and mtime is detected, and a metadata change causes no recount.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::ops::ControlFlow;
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use guidewatch::internal::engine::{BatchRunner, CountMode, LiveOptions};
use guidewatch::internal::simulate::ScreenKind;
use guidewatch::internal::snapshot::Snapshot;

use crate::support::{EngineHarness, TestProject, build_small_spec};

const SEQUENCES: [&str; 2] = ["ACGTTGCAAGCTTCGATGCA", "TTGGCCAATCGGCTAATTGC"];
const READ_COUNT: usize = 40_000;
const ORIGINAL_COUNTS: [f64; 2] = [40_000.0, 0.0];
const REWRITTEN_COUNTS: [f64; 2] = [39_999.0, 1.0];

fn format_record(guide_index: usize) -> String {
    format!("@read\n{}\n+\n{}\n", SEQUENCES[guide_index], "I".repeat(20))
}

fn set_fixed_mtime(file: &File) {
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_600_000_000)).unwrap();
}

/// Preserves the inode and the size, and sets the fixed mtime.
fn overwrite_bytes(path: &Path, offset: usize, bytes: &[u8]) {
    let file = File::options().write(true).open(path).unwrap();
    file.write_all_at(bytes, offset as u64).unwrap();
    set_fixed_mtime(&file);
}

fn create_fastq_project(read_count: usize) -> TestProject {
    let project = TestProject::new();
    project.write_file(
        "library.tsv",
        format!("guide\tsequence\tgene\ng0\t{}\tA\ng1\t{}\tB\n", SEQUENCES[0], SEQUENCES[1]),
    );
    project.write_file("a.fq", format_record(0).repeat(read_count));
    set_fixed_mtime(&File::open(project.get_path("a.fq")).unwrap());
    project
}

/// Changes one read that is far from both ends of the file.
fn rewrite_middle_read(project: &TestProject, read_count: usize) {
    let record = format_record(1);
    overwrite_bytes(&project.get_path("a.fq"), read_count / 2 * record.len(), record.as_bytes());
}

fn append_read(project: &TestProject) {
    File::options()
        .append(true)
        .open(project.get_path("a.fq"))
        .unwrap()
        .write_all(format_record(1).as_bytes())
        .unwrap();
}

fn get_counts(snapshot: &Snapshot) -> Vec<f64> {
    snapshot.inputs.as_ref().map_or_default(|inputs| inputs.project.samples[0].counts.to_vec())
}

/// Asserts that a new run loads `expected_counts` from the cache before it counts, and that it ends with them.
#[track_caller]
fn assert_cache_hit(project: &TestProject, expected_counts: [f64; 2]) {
    let mut runner = BatchRunner::new(&project.get_project_paths(), CountMode::Cached);
    runner.load_inputs();
    assert_eq!(get_counts(&runner.snapshot), expected_counts);
    runner.count_reads(|_, snapshot| assert!(snapshot.is_none_or(|snapshot| get_counts(snapshot) == expected_counts)));
    assert_eq!(get_counts(&runner.snapshot), expected_counts);

    let mut next_runner = BatchRunner::new(&project.get_project_paths(), CountMode::Cached);
    next_runner.load_inputs();
    assert!(!next_runner.get_counter().unwrap().has_pending_work(), "the verified metadata was not cached");
}

#[test]
fn read_cache_detects_a_rewrite() {
    for read_count in [1000, READ_COUNT] {
        let project = create_fastq_project(read_count);
        assert_eq!(get_counts(&project.compute_snapshot()), [read_count as f64, 0.0]);
        rewrite_middle_read(&project, read_count);
        assert_eq!(get_counts(&project.compute_snapshot()), [read_count as f64 - 1.0, 1.0]);
    }
}

#[test]
fn read_cache_detects_a_rewrite_followed_by_an_append() {
    let project = create_fastq_project(READ_COUNT);
    assert_eq!(get_counts(&project.compute_snapshot()), ORIGINAL_COUNTS);
    rewrite_middle_read(&project, READ_COUNT);
    append_read(&project);
    assert_eq!(get_counts(&project.compute_snapshot()), [39_999.0, 2.0]);
    assert_cache_hit(&project, [39_999.0, 2.0]);
}

#[test]
fn read_cache_survives_chmod_rename_and_copy() {
    let project = create_fastq_project(READ_COUNT);
    assert_eq!(get_counts(&project.compute_snapshot()), ORIGINAL_COUNTS);
    fs::set_permissions(project.get_path("a.fq"), Permissions::from_mode(0o440)).unwrap();
    assert_cache_hit(&project, ORIGINAL_COUNTS);
    fs::rename(project.get_path("a.fq"), project.get_path("b.fq")).unwrap();
    assert_cache_hit(&project, ORIGINAL_COUNTS);
    fs::copy(project.get_path("b.fq"), project.get_path("c.fq")).unwrap();
    project.remove_file("b.fq");
    // A run that only loads, as Slurm submission does, must leave the unverified entry in the cache.
    BatchRunner::new(&project.get_project_paths(), CountMode::Cached).load_inputs();
    assert_cache_hit(&project, ORIGINAL_COUNTS);
}

#[test]
fn verification_reads_the_file_without_recounting_it() {
    let project = create_fastq_project(READ_COUNT);
    assert_eq!(get_counts(&project.compute_snapshot()), ORIGINAL_COUNTS);
    append_read(&project);
    assert_eq!(get_counts(&project.compute_snapshot()), [40_000.0, 1.0]);
    fs::set_permissions(project.get_path("a.fq"), Permissions::from_mode(0o440)).unwrap();
    let mut runner = BatchRunner::new(&project.get_project_paths(), CountMode::Cached);
    runner.load_inputs();
    let counter = runner.get_counter().unwrap();
    let mut step_count = 0;
    while counter.has_pending_work() {
        counter.count_files(Duration::ZERO, |_| true, |_| ControlFlow::Break(()));
        assert_eq!(counter.build_result(&[]).samples[0].total_count, 40_001.0);
        step_count += 1;
        // The file has 2 MB, and an expired deadline limits each step to 1 MiB.
        assert!(step_count <= 2);
    }
    assert_eq!(step_count, 2);
}

#[test]
fn watcher_detects_a_rewritten_fastq_file() {
    for ignores_events in [false, true] {
        let project = create_fastq_project(READ_COUNT);
        let mut engine =
            EngineHarness::start_engine(&project, LiveOptions { ignores_events, ..LiveOptions::default() });
        engine.wait_for_snapshot(|snapshot| get_counts(snapshot) == ORIGINAL_COUNTS);
        rewrite_middle_read(&project, READ_COUNT);
        engine.wait_for_snapshot(|snapshot| get_counts(snapshot) == REWRITTEN_COUNTS);
    }
}

#[test]
fn polling_detects_a_rewritten_table() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Growth));
    project.edit_table("counts.tsv", |rows| rows[1][2] = "77777".to_owned());
    let (path, offset) = (project.get_path("counts.tsv"), project.read_file("counts.tsv").find("77777").unwrap());
    overwrite_bytes(&path, offset, b"77777");
    let mut engine =
        EngineHarness::start_engine(&project, LiveOptions { ignores_events: true, ..LiveOptions::default() });
    engine.wait_for_snapshot(|snapshot| get_counts(snapshot).first() == Some(&77_777.0));
    // The watcher reloads recently changed tables once more, which would hide a missed change.
    std::thread::sleep(Duration::from_secs(4));
    overwrite_bytes(&path, offset, b"88888");
    engine.wait_for_snapshot(|snapshot| get_counts(snapshot).first() == Some(&88_888.0));
}
