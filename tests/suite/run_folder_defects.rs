//! Run folders whose files are late, partial, out of order, corrupt or of an unknown variant.

use std::ops::ControlFlow;
use std::process::Stdio;
use std::time::Duration;

use guidewatch::internal::engine::{BatchRunner, CountMode};
use guidewatch::internal::model::BaseCallFormat;
use guidewatch::internal::simulate::run_folder::RunSpec;
use guidewatch::internal::stats::numeric::random::{SeededRng, create_rng, draw_index};
use rand::seq::SliceRandom;

use crate::run_folder_support::{
    FORMATS, LANE_DIRECTORY, build_run_spec, count_project, create_run_project, edit_bytes, find_run, list_counts,
    read_tree,
};
use crate::support::{TestProject, compress_gzip};

fn get_case_count(default_count: usize) -> usize {
    std::env::var("FUZZ_CASES").map_or(default_count, |count| count.parse().unwrap())
}

/// Counts at most `tile_count` tiles with the state that `runner` has kept.
fn count_some_tiles(runner: &mut BatchRunner, mut tile_count: usize) {
    runner.load_inputs();
    if let Some(counter) = runner.get_counter() {
        let stop_after_count = |_: &_| {
            tile_count -= 1;
            if tile_count == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        counter.count_files(Duration::ZERO, |_| true, stop_after_count);
    }
}

/// Returns what a transfer may show of `bytes`: a prefix, which may be followed by preallocated zeros.
fn build_partial_copy(bytes: &[u8], rng: &mut SeededRng) -> Vec<u8> {
    let mut partial_copy = bytes[..draw_index(rng, bytes.len())].to_vec();
    partial_copy.resize([partial_copy.len(), bytes.len()][draw_index(rng, 2)], 0);
    partial_copy
}

#[test]
fn final_counts_do_not_depend_on_arrival_order_or_kills() {
    for case in 0..get_case_count(8).min(500) {
        let mut rng = create_rng(("arrival", case));
        let spec =
            RunSpec { format: FORMATS[case % 4], lane_count: 1 + (case / 4 % 2) as u8, is_paired: case % 3 == 0 };
        let (source, project) = (create_run_project(spec, [20.0, 250.0][draw_index(&mut rng, 2)]), TestProject::new());
        let mut files = Vec::from_iter(read_tree(&source.root));
        files.shuffle(&mut rng);
        // The tables come first. The other files are in random order, or nearly in the order of their tiles.
        let is_ordered = draw_index(&mut rng, 2) == 0;
        files.sort_by_cached_key(|(path, _)| {
            let tile_name = path.file_stem().filter(|_| is_ordered).map(|name| std::cmp::Reverse(name.to_owned()));
            (path.starts_with("run/Data"), tile_name)
        });
        let mut runner = BatchRunner::new(&project.get_project_paths(), CountMode::Cached);
        let (mut remaining_files, mut late_files) = (&files[..], Vec::new());
        while !remaining_files.is_empty() || !late_files.is_empty() {
            // The steps shrink, so that most of them see a nearly complete run.
            let step_files = remaining_files.split_off(..remaining_files.len().div_ceil(2)).unwrap();
            for (path, bytes) in step_files {
                let is_late = draw_index(&mut rng, files.len()) < 4;
                let content = if is_late { build_partial_copy(bytes, &mut rng) } else { bytes.clone() };
                project.write_file(path.to_str().unwrap(), content);
                late_files.extend(is_late.then_some((path, bytes)));
            }
            if draw_index(&mut rng, 4) == 0 {
                let mut process =
                    project.build_command("run --watch").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
                std::thread::sleep(Duration::from_millis(draw_index(&mut rng, 200) as u64));
                process.kill().unwrap();
                process.wait().unwrap();
                runner = BatchRunner::new(&project.get_project_paths(), CountMode::Cached);
            }
            count_some_tiles(&mut runner, 1 + draw_index(&mut rng, 8));
            if let Some((path, bytes)) = late_files.pop_if(|_| step_files.len() < 4) {
                project.write_file(path.to_str().unwrap(), bytes);
            }
        }
        runner.count_reads(|_, _| {});
        let snapshot = runner.snapshot;
        assert!(find_run(&snapshot).unwrap().is_complete, "case {case}: {:?}", snapshot.collect_diagnostics());
        let expected = count_project(&source);
        assert_eq!(list_counts(&snapshot), list_counts(&expected), "case {case}");
        let [actual, expected] = [snapshot, expected].map(|snapshot| snapshot.inputs.unwrap());
        assert!(actual.reads == expected.reads && actual.pools == expected.pools, "case {case}");
    }
}

fn mutate_bytes(bytes: &mut Vec<u8>, is_text: bool, rng: &mut SeededRng) {
    const TEXT_TOKENS: [&[u8]; 12] = [
        b"",
        b"\n",
        b",",
        b"\"",
        b"<",
        b"0",
        b"999",
        b"-",
        b"\xff",
        "é".as_bytes(),
        b"[Data]\n",
        b"\n[Settings]\nOverrideCycles,Y70N5;I8N2;U10\n",
    ];
    const BINARY_TOKENS: [&[u8]; 6] = [b"", b"\0", b"\x01", b"\xff", b"\0\0\0\0", b"\xff\xff\xff\xff"];
    // Most fields of a binary file are in its first bytes.
    let position_count = if is_text || draw_index(rng, 4) == 0 { bytes.len() } else { bytes.len().min(90) };
    let start = draw_index(rng, position_count);
    let tokens = if is_text { &TEXT_TOKENS[..] } else { &BINARY_TOKENS };
    let token = tokens[draw_index(rng, tokens.len())];
    let end = (start + [token.len(), token.len(), 0, 3, bytes.len()][draw_index(rng, 5)]).min(bytes.len());
    bytes.splice(start..end, token.iter().copied());
}

#[test]
fn mutated_run_files_give_the_same_counts_or_an_error() {
    for format in FORMATS {
        let project = create_run_project(build_run_spec(format), 3.0);
        project.remove_file("design.tsv");
        let count_reads = || {
            _ = std::fs::remove_dir_all(project.get_path(".guidewatch"));
            count_project(&project)
        };
        let (expected_counts, files) = (list_counts(&count_reads()), read_tree(&project.root));
        let targets = ["RunInfo", "SampleSheet", "filter", "s_1.bci", "C40.1", "C80.1", "0040.bcl", "0080.bcl"];
        let targets = Vec::from_iter(
            targets.iter().filter_map(|part| files.iter().find(|(path, _)| path.to_string_lossy().contains(part))),
        );
        for case in 0..get_case_count(50) {
            let mut rng = create_rng(("run fuzz", format, case));
            let (path, original) = targets[draw_index(&mut rng, targets.len())];
            let (name, is_text) = (path.to_str().unwrap(), !path.starts_with("run/Data"));
            edit_bytes(&project, name, |bytes| mutate_bytes(bytes, is_text, &mut rng));
            let snapshot = count_reads();
            let has_checksum = [".gz", ".bgzf", ".cbcl"].iter().any(|extension| name.ends_with(extension));
            if has_checksum && !snapshot.collect_diagnostics().has_errors() {
                assert_eq!(list_counts(&snapshot), expected_counts, "{name}, case {case}");
            }
            project.write_file(name, original);
        }
    }
}

#[test]
fn lying_headers_and_unknown_variants_are_refused_under_a_memory_limit() {
    use BaseCallFormat::{Bcl, Bgzf, Cbcl, GzippedBcl};
    const HUGE: &[u8] = &[0xf0, 0xff, 0xff, 0xff];
    for (format, name, offset, replacement, expected_message) in [
        (Bcl, "C40.1/s_1_1102.bcl", 0, HUGE, "cluster count is 4294967280"),
        (Bcl, "s_1_1102.filter", 8, HUGE, "above the limit of 50000000"),
        (Bcl, "s_1_1102.filter", 8, &[0, 0, 0, 2], "ends before the data"),
        (Bcl, "s_1_1102.filter", 4, &[4], "filter version 4 is not supported"),
        (Bgzf, "s_1.filter", 8, HUGE, "cluster count is 4294967280"),
        (Bgzf, "0040.bcl.bgzf", 16, &[0, 0], "no BGZF block at byte 0"),
        (Cbcl, "C40.1/L001_1.cbcl", 0, &[2], "CBCL version 2 is not supported"),
        (Cbcl, "C40.1/L001_1.cbcl", 2, HUGE, "header size is 4294967280"),
        (Cbcl, "C40.1/L001_1.cbcl", 7, &[6], "6 bits per quality score is not supported"),
        (Cbcl, "C40.1/L001_1.cbcl", 8, HUGE, "4294967280 quality bins is not supported"),
        (Cbcl, "C40.1/L001_1.cbcl", 44, HUGE, "tile count is 4294967280"),
        (Cbcl, "C40.1/L001_1.cbcl", 56, HUGE, "block size is 4294967280"),
        (Cbcl, "C40.1/L001_1.cbcl", 60, HUGE, "ends before the data"),
        (GzippedBcl, "C40.1/s_1_1102.bcl.gz", usize::MAX, &[], "more data than its header declares"),
    ] {
        let project = create_run_project(build_run_spec(format), 3.0);
        edit_bytes(&project, &format!("{LANE_DIRECTORY}/{name}"), |bytes| match bytes.get_mut(offset..) {
            Some(field) => field[..replacement.len()].copy_from_slice(replacement),
            // These members expand to 2 GiB.
            None => bytes.extend(compress_gzip(vec![0; 1 << 20]).repeat(2048)),
        });
        let output = project.run_after_shell_setup("ulimit -v 1000000", "run --threads 2");
        let stderr = String::from_utf8_lossy(&output.stderr);
        let has_message = stderr.lines().any(|line| line.contains(name) && line.contains(expected_message));
        assert!(output.status.code() == Some(1) && has_message, "{name}, {expected_message}: {stderr}");
    }
}

#[test]
fn finished_run_names_what_it_lacks() {
    let project = create_run_project(build_run_spec(BaseCallFormat::Bcl), 20.0);
    project.remove_file(&format!("{LANE_DIRECTORY}/C80.1/s_1_2101.bcl"));
    project.assert_command_fails("run", 1, &["C80.1/s_1_2101.bcl: it cannot be read", "3 of 4 tiles counted"]);

    for path in read_tree(&project.root).keys().filter(|path| path.to_string_lossy().contains("2101")) {
        project.remove_file(path.to_str().unwrap());
    }
    assert!(project.try_run_command("run").text.contains("warning: run: only 3 of the 4 tiles"));

    std::fs::remove_dir_all(project.get_path(LANE_DIRECTORY)).unwrap();
    project.assert_command_fails("run", 1, &["has no base calls"]);
    project.write_file(&format!("{LANE_DIRECTORY}/0001.bcl.zst"), "");
    project.assert_command_fails("run", 1, &["`0001.bcl.zst` is not supported"]);
}
