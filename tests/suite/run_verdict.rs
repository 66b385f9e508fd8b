//! The verdict of a run in the outputs, the exit code, `--watch` and the workbench.

use std::fs;
use std::ops::ControlFlow;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use guidewatch::internal::engine::{BatchRunner, CountMode, LiveOptions};
use guidewatch::internal::model::{BaseCallFormat, ReadState, SampleReads};
use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen, fastq};
use guidewatch::internal::stats::qc::{DepthBasis, RunFinding, RunStatus};
use rustix::process::{Pid, Signal, kill_process};

use crate::run_folder_support::{LANE_DIRECTORY, build_run_spec, create_run_project, find_run};
use crate::support::{EngineHarness, TestProject, build_small_spec, wait_until};
use crate::terminal::Terminal;

const LAST_SAMPLE_PATH: &str = "fastq/cond1_rep2_S3_L001_R1_001.fastq.gz";
const COMPLETION_MARKER: &str = "fastq/Logs/FastqComplete.txt";

/// Also limits the permutations, on which the verdict does not depend.
fn write_settings(project: &TestProject, text: &str) {
    project.write_file("guidewatch.toml", format!("{text}\n[mle.permutation]\nrounds = 1\n"));
}

fn create_project(depth: f64, as_fastq: bool) -> TestProject {
    let spec = ScreenSpec { reads_per_guide: Some(depth), ..build_small_spec(ScreenKind::Growth) };
    let project = TestProject::from_screen(&SimulatedScreen::new(spec), as_fastq);
    if as_fastq {
        project.remove_file(COMPLETION_MARKER);
    }
    write_settings(&project, "");
    project
}

/// Returns the verdict in `run.json`, followed by the code of each reason.
fn read_verdict(project: &TestProject) -> Vec<String> {
    let manifest = project.read_manifest("results");
    let codes = manifest["verdict_reasons"].as_array().unwrap().iter().map(|reason| &reason["code"]);
    std::iter::once(&manifest["verdict"]).chain(codes).map(|value| value.as_str().unwrap().to_owned()).collect()
}

#[test]
fn depth_determines_the_verdict_and_the_exit_code() {
    for (depth, expected, exit_codes) in [
        (300.0, ["go", "passed"], [0, 0]),
        (100.0, ["warn", "low_depth"], [1, 0]),
        (13.0, ["no-go", "low_depth"], [1, 1]),
    ] {
        let project = create_project(depth, false);
        let label = format!("{}: ", expected[0].to_uppercase());
        assert!(project.run_command("run").starts_with(&label));
        assert_eq!(read_verdict(&project), expected);
        for (level, exit_code) in ["warn", "fail"].into_iter().zip(exit_codes) {
            for flags in ["", "--watch --until-complete"] {
                let output = project.try_run_command(&format!("run {flags} --fail-on {level}"));
                assert_eq!(output.exit_code, Some(exit_code), "{depth} {flags} {level}: {}", output.text);
            }
        }
        project.run_command("report");
        assert!(project.read_file("results/report.html").contains(&label));
    }
}

#[test]
fn shallow_samples_are_still_fitted_and_the_target_is_a_setting() {
    let project = create_project(13.0, false);
    project.run_command("run");
    for row in project.read_table("results/qc.tsv") {
        assert_eq!((row.get_text("level"), row.get_text("excluded").to_lowercase().as_str()), ("warn", "false"));
    }
    write_settings(&project, "[qc]\ntarget_depth = 10");
    project.run_command("run --fail-on warn");
    write_settings(&project, "[qc]\ntarget_depth = 0");
    project.assert_command_fails("run", 1, &["target_depth", "between 1 and"]);
}

#[test]
fn excluded_sample_does_not_affect_the_verdict() {
    let project = create_project(300.0, false);
    project.edit_table("counts.tsv", |rows| rows[1..].iter_mut().for_each(|row| *row.last_mut().unwrap() = "0".into()));
    project.assert_command_fails("run --fail-on fail", 1, &["NO-GO: no reads for `cond1_rep2`"]);
    project.write_file("exclusions.tsv", "kind\tname\nsample\tcond1_rep2\n");
    project.run_command("run --fail-on warn");
}

#[test]
fn missing_sample_is_pending_until_the_run_is_complete() {
    let project = create_project(300.0, true);
    project.remove_file(LAST_SAMPLE_PATH);
    // As after `rsync -a`, the files that have just arrived have an old mtime.
    for entry in project.get_path("fastq").read_dir().unwrap().flatten() {
        fs::File::open(entry.path()).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    write_settings(&project, "[reads]\nquiet_seconds = 3600");
    project.assert_command_fails("run", 1, &["NO-GO: no reads for `cond1_rep2`", "there is no FASTQ file"]);
    assert_eq!(read_verdict(&project), ["no-go", "missing_samples"]);

    let mut engine = EngineHarness::start_engine(&project, LiveOptions::default());
    let snapshot = engine.wait_for_snapshot(|snapshot| !snapshot.is_busy && snapshot.analysis.is_some());
    assert_eq!(snapshot.get_verdict().unwrap().status, RunStatus::Pending);
    project.write_file(COMPLETION_MARKER, "");
    engine.wait_for_snapshot(|snapshot| snapshot.get_verdict().is_some_and(|verdict| verdict.status.is_no_go()));
}

#[test]
fn pause_between_nanopore_batches_does_not_end_the_run() {
    for (batch_path, is_nanopore) in [
        ("fastq/fastq_pass/cond1_rep2/reads.fastq.gz", true),
        ("fastq/PBC012345_pass_cond1_rep2_2abce119_646d7417_0.fastq.gz", true),
        (LAST_SAMPLE_PATH, false),
    ] {
        let project = create_project(13.0, true);
        let reads = fs::read(project.get_path(LAST_SAMPLE_PATH)).unwrap();
        project.remove_file(LAST_SAMPLE_PATH);
        project.write_file(batch_path, reads);
        write_settings(&project, "[reads]\nquiet_seconds = 1");
        let mut engine = EngineHarness::start_engine(&project, LiveOptions::default());
        let snapshot = engine.wait_for_snapshot(|snapshot| {
            let has_stopped = |reads: &SampleReads| matches!(reads.state, ReadState::Quiet | ReadState::Complete);
            snapshot.inputs.as_ref().is_some_and(|inputs| inputs.reads.iter().all(has_stopped))
        });
        assert_eq!(snapshot.get_verdict().unwrap().is_complete, !is_nanopore, "{batch_path}");
        if is_nanopore {
            project.write_file("fastq/final_summary_PBC012345.txt", "");
            engine.wait_for_snapshot(|snapshot| snapshot.get_verdict().is_some_and(|verdict| verdict.is_complete));
        }
    }
}

#[test]
fn lost_sample_is_traced_to_its_index_in_the_undetermined_reads() {
    let project = create_project(300.0, true);
    project.remove_file(LAST_SAMPLE_PATH);
    let record = "@M1:1:FC:1:1101:1:1 1:N:0:AACCGTGA+CTGGTCAA\nACGTACGTACGTACGTACGTACGT\n+\nIIIIIIIIIIIIIIIIIIIIIIII\n";
    project.write_file("fastq/Undetermined_S0_L001_R1_001.fastq", record.repeat(70_000));
    let sheet = "[Data]\nSample_ID,index,index2\nday0,CAGTTCGA,GGATACTC\ncond1_rep2,AACCGTGA,TTGACCAG\n";
    project.write_file("SampleSheet.csv", sheet);
    project.write_file(COMPLETION_MARKER, "");
    let explanation = "that of `cond1_rep2` with i5 reverse-complemented";
    for flags in ["", "--watch --until-complete"] {
        project.assert_command_fails(&format!("run {flags} --fail-on fail"), 1, &[explanation]);
        assert_eq!(read_verdict(&project), ["no-go", "missing_samples", "undetermined", "unknown_index"]);
    }
}

#[test]
fn verdict_command_gets_values_in_its_environment_and_does_not_block_counting() {
    let project = create_project(300.0, true);
    let late_reads = fs::read(project.get_path(LAST_SAMPLE_PATH)).unwrap();
    project.remove_file(LAST_SAMPLE_PATH);
    let sample_name = "$(touch injected)";
    project.write_file("design.tsv", project.read_file("design.tsv").replace("cond1_rep2", sample_name));
    let script = r#"echo "$GUIDEWATCH_PREVIOUS_VERDICT>$GUIDEWATCH_VERDICT $GUIDEWATCH_COMPLETE" >> ../statuses
        echo "$GUIDEWATCH_REASONS" >> ../reasons
        while [ -d "$GUIDEWATCH_PROJECT/fastq" ] && [ ! -e ../resume ]; do sleep 0.05; done"#;
    let mut command = project.build_command("run --watch --until-complete --fail-on warn --on-verdict");
    let mut child = command.arg(script).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the first command", || project.get_path("../reasons").exists());
    fs::write(project.get_path(&LAST_SAMPLE_PATH.replace("cond1_rep2", sample_name)), late_reads).unwrap();
    wait_until("the late sample", || {
        project.get_path("results/run.json").exists() && project.read_manifest("results")["verdict"] == "go"
    });
    project.write_file(COMPLETION_MARKER, "");
    wait_until("final results", || project.read_manifest("results")["provisional"] == false);
    project.write_file("../resume", "");
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(project.read_file("../statuses"), ">pending false\npending>go true\n");
    assert!(project.read_file("../reasons").contains(sample_name));
    assert!(!project.get_path("injected").exists());
}

#[test]
fn signal_before_completion_fails_and_a_failed_command_is_a_warning() {
    let project = create_project(300.0, true);
    write_settings(&project, "[reads]\nquiet_seconds = 3600");
    let mut command = project.build_command("run --watch --until-complete --on-verdict 'exit 3'");
    let log_file = fs::File::create(project.get_path("../log")).unwrap();
    let mut child = command.stdout(Stdio::null()).stderr(log_file).spawn().unwrap();
    wait_until("the warning", || project.read_file("../log").contains("--on-verdict command failed"));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(project.read_file("../log").contains("before the results were complete"));
}

#[test]
fn watch_flags_are_refused_elsewhere() {
    let project = create_project(300.0, false);
    for flags in ["--until-complete", "--on-verdict true", "--slurm --until-complete", "--slurm --on-verdict true"] {
        project.assert_command_fails(&format!("run {flags}"), 2, &[]);
    }
    write_settings(&project, "[qc]\non_verdict = \"true\"");
    project.assert_command_fails("run", 1, &["on_verdict"]);
}

#[test]
fn workbench_rings_the_bell_once_per_change_to_no_go() {
    let project = create_project(13.0, false);
    let set_target = |depth: u32| write_settings(&project, &format!("[qc]\ntarget_depth = {depth}"));
    set_target(10);
    let mut terminal = Terminal::start_program(&project.root, &[], [80, 24]);
    for (target_depth, expected_text, expected_bell_count) in [
        (10, "GO: 3 samples", 0),
        (200, "target 200", 1),
        (300, "target 300", 1),
        (10, "GO: 3 samples", 1),
        (200, "NO-GO ●", 2),
    ] {
        set_target(target_depth);
        terminal.wait_for_text(expected_text);
        while terminal.read_output(Duration::from_millis(100)) {}
        assert_eq!(memchr::memchr_iter(b'\x07', &terminal.output_bytes).count(), expected_bell_count);
    }
}

fn create_run_folder_project(depth: f64) -> TestProject {
    let project = create_run_project(build_run_spec(BaseCallFormat::Cbcl), depth);
    write_settings(&project, "");
    project
}

#[test]
fn depth_is_projected_from_the_first_tile() {
    let project = create_run_folder_project(150.0);
    let mut runner = BatchRunner::new(&project.get_project_paths(), CountMode::Cached);
    runner.load_inputs();
    runner.get_counter().unwrap().count_files(Duration::ZERO, |_| true, |_| ControlFlow::Break(()));
    let verdict = runner.load_inputs().unwrap().verdict.clone().unwrap();
    assert_eq!((verdict.status, verdict.is_complete), (RunStatus::Warn, false));
    let projected_shortfalls = verdict.reasons.iter().find_map(|reason| match &reason.finding {
        RunFinding::LowDepth { shortfalls, basis: DepthBasis::Projected, .. } => Some(shortfalls),
        _ => None,
    });
    let inputs = runner.count_reads(|_, _| {}).unwrap();
    assert_eq!(projected_shortfalls.unwrap().len(), 3);
    for shortfall in projected_shortfalls.unwrap() {
        let sample = inputs.project.samples.iter().find(|sample| sample.name == shortfall.sample_name).unwrap();
        let final_depth = sample.total_count / sample.counts.len() as f64;
        assert!((shortfall.depth / final_depth - 1.0).abs() < 0.15, "{shortfall:?}, {final_depth}");
    }
}

#[test]
fn pooled_reads_are_assessed_before_the_index_cycles() {
    for (depth, has_wrong_library, expected) in [
        (300.0, false, ["pending", "awaiting_cycles"]),
        (13.0, false, ["no-go", "pooled_depth"]),
        (300.0, true, ["no-go", "pooled_mapping"]),
    ] {
        let project = create_run_folder_project(depth);
        let cycle_count = find_run(&project.compute_snapshot()).unwrap().cycle_count;
        // Two index reads of at least 8 cycles end the run.
        for cycle in cycle_count - 15..=cycle_count {
            fs::remove_dir_all(project.get_path(&format!("{LANE_DIRECTORY}/C{cycle}.1"))).unwrap();
        }
        let entries = project.get_path("run").read_dir().unwrap().flatten();
        for marker in entries.filter(|entry| entry.file_name().to_string_lossy().contains("Complete")) {
            fs::remove_file(marker.path()).unwrap();
        }
        if has_wrong_library {
            let sequences = fastq::generate_sequences(1000, 99);
            project.edit_table("library.tsv", |rows| {
                rows[1..].iter_mut().zip(sequences.iter()).for_each(|(row, sequence)| sequence.clone_into(&mut row[2]));
            });
        }
        let output = project.try_run_command("run").text;
        assert_eq!(read_verdict(&project)[..2], expected, "{output}");
    }
}
