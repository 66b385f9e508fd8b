//! Killed processes, failed writes and concurrent runs leave no partly written file.

use std::process::Stdio;
use std::time::Instant;

use guidewatch::internal::simulate::{ScreenKind, ScreenSpec, SimulatedScreen};
use guidewatch::internal::stats::numeric::random;
use rand::RngExt;

use crate::support::{TestProject, build_small_spec};
use crate::terminal::Terminal;

#[test]
fn killing_concurrent_runs_leaves_complete_files_and_correct_counts() {
    let project = TestProject::from_screen(
        &SimulatedScreen::new(ScreenSpec { reads_per_guide: Some(30.0), ..build_small_spec(ScreenKind::Sorting) }),
        true,
    );
    let (start, expected, mut random) = (Instant::now(), project.run_without_cache(), random::create_rng("kills"));
    let run_duration = start.elapsed();
    for round in 0..50 {
        if round % 3 == 0 {
            _ = std::fs::remove_dir_all(project.get_path(".guidewatch/reads"));
        }
        for mut child in
            [(); 2].map(|()| project.build_command("run").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        {
            std::thread::sleep(run_duration.mul_f64(random.random_range(0.0..0.7)));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        for (name, expected_text) in &expected {
            assert!(
                std::fs::read_to_string(project.get_path("results").join(name))
                    .map_or(true, |actual| actual == *expected_text),
                "{name} is partly written"
            );
        }
    }
    project.run_command("run");
    assert_eq!(project.read_results("results"), expected);
}

#[test]
fn confirmed_exclusion_survives_a_kill() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    for guide in 1..=5 {
        let mut terminal = Terminal::start_program(&project.root, &[], [100, 30]);
        terminal.wait_for_text("Hits at FDR");
        terminal.send_keys(&format!(":g00{guide}\rxwhy\r"));
        terminal.wait_for_text("u undoes it");
        drop(terminal);
        assert_eq!(project.read_table("exclusions.tsv").last().unwrap().get_text("name"), format!("g00{guide}"));
    }
    assert_eq!(project.read_table("exclusions.tsv").len(), 5);
}

/// A file size limit makes a write fail partway, as a full disk does.
#[test]
fn failed_write_leaves_the_previous_results_intact() {
    let project = TestProject::from_spec(build_small_spec(ScreenKind::Sorting));
    project.run_command("run");
    let original_results = project.read_results("results");
    project.edit_table("counts.tsv", |rows| rows[1][3].push('0'));
    let output = project.run_after_shell_setup("trap '' XFSZ; ulimit -f 20", "run");
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("results cannot be saved")
    );
    assert_eq!(project.read_results("results"), original_results);
    assert!(
        project.get_path("results").read_dir().unwrap().all(|entry| !entry
            .unwrap()
            .file_name()
            .to_string_lossy()
            .starts_with('.'))
    );
}
