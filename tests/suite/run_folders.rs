//! Counting an Illumina run folder: its stages, its samples, and its relation to the rest of a project.

use std::fs;
use std::os::unix::fs::symlink;

use guidewatch::internal::engine::LiveOptions;
use guidewatch::internal::model::{BaseCallFormat, RunStage};
use guidewatch::internal::simulate::fastq::generate_sequences;
use guidewatch::internal::simulate::run_folder::RunSpec;
use guidewatch::internal::stats::qc::PooledQuality;

use crate::run_folder_support::{
    FORMATS, LANE_DIRECTORY, build_run_screen, build_run_spec, count_project, create_run_project, edit_bytes, find_run,
    list_codes, list_counts, read_tree,
};
use crate::support::{EngineHarness, TestProject};

fn create_cbcl_project() -> TestProject {
    create_run_project(build_run_spec(BaseCallFormat::Cbcl), 40.0)
}

#[test]
fn every_format_gives_the_simulated_counts() {
    // Each tile has two blocks of clusters, and the BGZF file has three blocks.
    let reads_per_guide = 400.0;
    let snapshots = FORMATS.map(|format| count_project(&create_run_project(build_run_spec(format), reads_per_guide)));
    for (snapshot, format) in snapshots.iter().zip(FORMATS) {
        let run = find_run(snapshot).unwrap();
        assert_eq!((run.format, run.is_complete, run.counted_tile_count, run.tile_count), (Some(format), true, 4, 4));
        assert_eq!((list_counts(snapshot), list_codes(snapshot)), (list_counts(&snapshots[0]), Vec::new()));
    }
    for (counts, sample) in list_counts(&snapshots[0]).iter().zip(build_run_screen(reads_per_guide).samples) {
        assert!(counts.iter().zip(sample.counts.iter()).all(|(count, simulated)| count <= simulated));
        assert!(counts.iter().sum::<f64>() > 0.99 * sample.total_count);
    }
}

#[test]
fn results_appear_as_soon_as_their_cycles_exist() {
    let (project, spec) = (TestProject::new(), RunSpec { is_paired: true, ..build_run_spec(BaseCallFormat::Cbcl) });
    let (run, directory) = (build_run_screen(100.0).prepare_run(&project.root, spec).unwrap(), project.get_path("run"));
    run.write_metadata(&directory).unwrap();
    let (mut engine, mut written_count) = (EngineHarness::start_engine(&project, LiveOptions::default()), 0);
    let mut advance_to_cycle = |cycle: u16, stage: RunStage, tile_count: usize| {
        (written_count + 1..=cycle).for_each(|cycle| run.write_cycle(&directory, cycle).unwrap());
        written_count = cycle;
        engine.wait_for_snapshot(|snapshot| {
            find_run(snapshot).is_some_and(|run| {
                (run.current_cycle, run.stage, run.counted_tile_count, run.is_complete)
                    == (cycle, stage, tile_count, cycle >= 95)
            })
        })
    };
    advance_to_cycle(0, RunStage::AwaitingGuides, 0);
    // Half of the staggered guides are complete, which must not be reported as a low mapped fraction.
    advance_to_cycle(48, RunStage::AwaitingGuides, 0);
    project.assert_command_fails("run --out ../early", 1, &["cycle 48 of 170", "results are partial"]);

    let snapshot = advance_to_cycle(52, RunStage::Pooled, 4);
    let progress = find_run(&snapshot).unwrap();
    let quality = PooledQuality::from_reads(progress.pooled_reads.as_ref().unwrap());
    assert!(quality.mapped_fraction > 0.9 && (0.003..0.02).contains(&quality.dimer_fraction), "{quality:?}");
    assert!((0.002..0.008).contains(&quality.empty_vector_fraction), "{quality:?}");
    assert_eq!((progress.samples_cycle, list_counts(&snapshot).concat().iter().sum()), (85, 0.0));
    assert!(!snapshot.collect_diagnostics().has_errors(), "{:?}", snapshot.collect_diagnostics());

    advance_to_cycle(84, RunStage::Pooled, 4);
    assert!(advance_to_cycle(85, RunStage::Demultiplexed, 4).is_provisional());
    let snapshot = advance_to_cycle(95, RunStage::Demultiplexed, 4);
    assert_eq!(list_counts(&snapshot), list_counts(&count_project(&create_run_project(spec, 100.0))));
}

#[test]
fn wrong_library_is_reported_before_the_index_cycles() {
    let project = TestProject::new();
    let run = build_run_screen(40.0).prepare_run(&project.root, build_run_spec(BaseCallFormat::Bgzf)).unwrap();
    let other_sequences = generate_sequences(101, 99);
    project.edit_table("library.tsv", |rows| {
        rows.iter_mut().zip(other_sequences.iter()).skip(1).for_each(|(row, sequence)| row[2] = sequence.to_owned());
    });
    run.write_metadata(&project.get_path("run")).unwrap();
    (1..=56).for_each(|cycle| run.write_cycle(&project.get_path("run"), cycle).unwrap());
    project.assert_command_fails("run", 1, &["0% map (wrong library", "Samples and hits at cycle 85"]);
}

#[test]
fn guide_in_the_second_read_is_found() {
    let project = create_run_project(RunSpec { is_paired: true, ..build_run_spec(BaseCallFormat::Bcl) }, 40.0);
    let forward_total: f64 = list_counts(&count_project(&project)).concat().iter().sum();
    edit_bytes(&project, "run/SampleSheet.csv", |bytes| {
        bytes.extend(b"[Settings]\nOverrideCycles,Y20N55;I10;I10;Y75\n");
    });
    let snapshot = count_project(&project);
    assert!((list_counts(&snapshot).concat().iter().sum::<f64>() / forward_total - 1.0).abs() < 0.01);
    assert_eq!(find_run(&snapshot).unwrap().pooled_cycle, Some(95 + 62));
}

#[test]
fn only_the_needed_cycles_and_uncounted_tiles_are_read() {
    let project = create_run_project(RunSpec { is_paired: true, ..build_run_spec(BaseCallFormat::Bcl) }, 500.0);
    let expected_counts = list_counts(&count_project(&project));
    let erase_calls = |cycle: u16| {
        let name = format!("{LANE_DIRECTORY}/C{cycle}.1/s_1_2102.bcl");
        let modified = project.get_path(&name).metadata().unwrap().modified().unwrap();
        edit_bytes(&project, &name, |bytes| bytes[4..].fill(0));
        fs::File::options().write(true).open(project.get_path(&name)).unwrap().set_modified(modified).unwrap();
    };
    (65..=75)
        .chain(96..=170)
        .for_each(|cycle| project.remove_file(&format!("{LANE_DIRECTORY}/C{cycle}.1/s_1_2102.bcl")));
    fs::remove_dir_all(project.get_path(".guidewatch")).unwrap();
    assert_eq!(list_counts(&count_project(&project)), expected_counts);
    (40..45).for_each(erase_calls);
    assert_eq!(list_counts(&count_project(&project)), expected_counts, "the tile's counts are cached");
    edit_bytes(&project, &format!("{LANE_DIRECTORY}/C40.1/s_1_2102.bcl"), |_| {});
    assert_ne!(list_counts(&count_project(&project)), expected_counts, "a modified tile is counted again");
}

#[test]
fn samples_and_lanes_of_other_projects_are_left_out() {
    let project = create_run_project(RunSpec { lane_count: 2, ..build_run_spec(BaseCallFormat::Cbcl) }, 40.0);
    let whole_run = count_project(&project);
    let sheet = project.read_file("run/SampleSheet.csv");
    let rows: Vec<&str> = sheet.lines().skip_while(|line| !line.starts_with("Sample_ID")).skip(1).collect();
    project.edit_table("design.tsv", |rows| _ = rows.pop());
    let lane_rows = rows.iter().map(|row| format!("1,{row}\n")).collect::<Vec<_>>().concat();
    project.write_file("samplesheet.csv", format!("[Data]\nLane,Sample_ID,index,index2\n{lane_rows}2,other,AAAAAA,\n"));
    let snapshot = count_project(&project);
    let (counts, pool) = (list_counts(&snapshot), &snapshot.inputs.as_ref().unwrap().pools[0]);
    assert_eq!((counts.len(), pool.barcodes.len(), find_run(&snapshot).unwrap().tile_count), (2, 2, 4));
    let lane_fraction = counts[0].iter().sum::<f64>() / list_counts(&whole_run)[0].iter().sum::<f64>();
    assert!((0.45..0.55).contains(&lane_fraction), "{lane_fraction}");
    assert!(20 * pool.undetermined_count < pool.assigned_count.unwrap(), "{pool:?}");
}

#[test]
fn run_without_a_sheet_is_one_sample() {
    let project = create_cbcl_project();
    project.remove_file("run/SampleSheet.csv");
    project.remove_file("design.tsv");
    let snapshot = count_project(&project);
    assert_eq!(
        (list_counts(&snapshot).len(), list_codes(&snapshot)),
        (1, vec!["run_folder::missing_sheet".to_owned()])
    );
}

#[test]
fn converted_reads_are_never_counted_with_the_base_calls() {
    let project = create_cbcl_project();
    let expected_counts = list_counts(&count_project(&project));
    let (sequence, sample) = (project.read_table("library.tsv")[0].get_text("sequence").to_owned(), "cond1_rep1");
    let write_fastq = |sample: &str, flow_cell: &str| {
        let record = format!("@M1:1:{flow_cell}:1:1101:1:1\n{sequence}\n+\n{}\n", "F".repeat(sequence.len()));
        project.write_file(&format!("fastq/{sample}_S1_L001_R1_001.fastq"), record.repeat(100));
    };
    write_fastq(sample, "SIMULATED");
    let snapshot = count_project(&project);
    assert_eq!(list_counts(&snapshot), expected_counts);
    assert_eq!(list_codes(&snapshot), ["run_folder::converted_reads_ignored"]);

    write_fastq(sample, "TOPUP");
    assert_eq!(list_counts(&count_project(&project))[1][0], expected_counts[1][0] + 100.0);

    // The reads were converted with another sheet.
    project.remove_file("design.tsv");
    write_fastq("renamed", "SIMULATED");
    let snapshot = count_project(&project);
    assert_eq!(list_counts(&snapshot).concat().iter().sum::<f64>(), 200.0);
    assert_eq!(list_codes(&snapshot), ["run_folder::base_calls_ignored"]);
}

#[test]
fn run_folder_is_counted_once_by_any_path() {
    let project = create_cbcl_project();
    let (expected_counts, files) = (list_counts(&count_project(&project)), read_tree(&project.get_path("run")));
    for (path, bytes) in files {
        project.write_file(&format!("backup/{}", path.display()), bytes);
    }
    let snapshot = count_project(&project);
    assert_eq!(
        (list_counts(&snapshot), list_codes(&snapshot)),
        (expected_counts.clone(), vec!["run_folder::duplicate_run".to_owned()])
    );

    fs::remove_dir_all(project.get_path("backup")).unwrap();
    fs::rename(project.get_path("run"), project.get_path("../instrument")).unwrap();
    project.write_file("guidewatch.toml", "files.run = '..'");
    project.assert_command_fails("run", 1, &["has no RunInfo.xml"]);
    project.write_file("guidewatch.toml", "files.run = '../instrument'");
    assert_eq!(list_counts(&count_project(&project)), expected_counts);
    project.remove_file("guidewatch.toml");
    symlink("../instrument", project.get_path("link")).unwrap();
    assert_eq!(list_counts(&count_project(&project)), expected_counts);
}

#[test]
fn nothing_is_written_in_a_run_folder() {
    let project = create_cbcl_project();
    for name in ["library.tsv", "design.tsv"] {
        project.write_file(&format!("run/{name}"), project.read_file(name));
    }
    let files = read_tree(&project.get_path("run"));
    project.run_command("run");
    project.run_command("check");
    project.assert_command_fails("run --out run/results", 1, &["inside this run folder"]);
    project.assert_command_fails("report --output run/report.html", 1, &["run folder"]);
    project.assert_command_fails("init run", 1, &["run folder"]);
    project.run_command("run run");
    assert_eq!(project.read_file("run.guidewatch/reads.count.txt"), project.read_file("results/reads.count.txt"));
    assert!(read_tree(&project.get_path("run")) == files && !project.get_path("run/.guidewatch").exists());
}

#[test]
fn init_drafts_a_design_from_the_sheet() {
    let project = create_cbcl_project();
    project.remove_file("design.tsv");
    assert!(project.run_command("init").contains("3 samples from 1 run folder"));
}

#[test]
fn barcodes_in_the_sample_table_replace_the_sheet() {
    let project = create_cbcl_project();
    let (expected_counts, sheet) = (list_counts(&count_project(&project)), project.read_file("run/SampleSheet.csv"));
    project.write_file("samples.csv", sheet[sheet.find("Sample_ID").unwrap()..].replace("Sample_ID", "sample"));
    project.write_file("run/SampleSheet.csv", "[Data]\nSample_ID,index\nwrong,ACGTACGT\n");
    assert_eq!(list_counts(&count_project(&project)), expected_counts);
}
